"""Joshua's names for the characters that its rule tables cannot hold."""

from __future__ import annotations

import re
from dataclasses import dataclass

from vanda_py.text.steps import Step
from vanda_py.text.tokens import Sentence, Token

_UNESCAPED = {"-lsb-": "[", "-rsb-": "]", "-pipe-": "|"}
_ESCAPING = str.maketrans({character: name for name, character in _UNESCAPED.items()})


@dataclass(frozen=True)
class JoshuaEscapes(Step, kind="joshua escapes"):
    """Spells brackets and bars as Joshua does."""

    one_way = False

    def prepare(self, sentence: Sentence) -> None:
        for token in sentence.tokens:
            token.word = token.word.translate(_ESCAPING)

    prepare_target = prepare

    def finish(self, words: list[Token], sentence: Sentence) -> None:
        for word in words:
            word.text = re.sub("|".join(_UNESCAPED), lambda match: _UNESCAPED[match[0]], word.text)
