"""One spelling for what Unicode can write in several ways."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from vanda_py.text.steps import Step
from vanda_py.text.tokens import Sentence

INVISIBLE = "\u00ad\u2060\ufeff"
"""The soft hyphen and the word joiners, which only say where a line may break."""

Form = Literal["NFC", "NFD"]

_FORMS: tuple[Form, ...] = ("NFC", "NFD")
_ANY_INVISIBLE = re.compile(f"[{INVISIBLE}]")


def normalized(text: str, form: Form = "NFC") -> str:
    """Return a word in a normal form and without invisible hyphens, unless nothing would be left."""
    return text if text.isascii() else unicodedata.normalize(form, _ANY_INVISIBLE.sub("", text) or text)


@dataclass(frozen=True)
class Accents(Step, kind="accents"):
    """Normalises the words of a model that cuts text nowhere but at blanks."""

    form: Form = "NFC"
    """That of the grammar's words."""
    kept: Sequence[str] = ()
    """The grammar's words that are spelled otherwise."""
    one_way = False

    @staticmethod
    def of(words: Iterable[str]) -> Accents:
        """Return the step for a grammar whose source words were not normalised when it was made."""
        accented = [word for word in words if not word.isascii()]
        odd = {form: [word for word in accented if normalized(word, form) != word] for form in _FORMS}
        form = min(odd, key=lambda form: len(odd[form]))
        usual = set(accented)
        return Accents(form, [word for word in odd[form] if normalized(word, form) not in usual])

    def prepare(self, sentence: Sentence) -> None:
        for token in () if sentence.raw.isascii() else sentence.tokens:
            if (word := normalized(token.word, self.form)) != token.word and token.word not in self.kept:
                token.word, token.text = word, normalized(token.text)

    prepare_target = prepare
