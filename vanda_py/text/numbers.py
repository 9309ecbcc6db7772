# ruff: noqa: RUF001
"""Numbers keep their value. The grammar translates only how they are written, such as `⟦9,999⟧` to `⟦9.999⟧`."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from vanda_py.text.scripts import kind_of
from vanda_py.text.steps import Step
from vanda_py.text.tokens import Reading, Sentence, Token, mask, tie

IN_WORDS = "NumberInWords"

_GROUPED = re.compile(r"(?!0)(\d{1,3}([,.'’\u00a0\u202f٬])\d{3}(?:\2\d{3})*)(?:(?!\2)([.,٫])(\d+))?")
_PLAIN = re.compile(r"(\d+)()(?:([.,٫])(\d+))?")
_LONGEST_SHAPE = 4


class _Number(NamedTuple):
    whole: str
    """With `fraction`, in ASCII digits."""
    fraction: str
    separator: str
    point: str
    zero: int
    """The code of the script's digit 0."""

    @staticmethod
    def of(text: str) -> _Number | None:
        if not (match := _GROUPED.fullmatch(text) or _PLAIN.fullmatch(text)):
            return None
        whole, separator, point, fraction = match.groups("")
        return _Number(digits(whole), digits(fraction), separator, point, ord(text[0]) - unicodedata.decimal(text[0]))

    @property
    def shape(self) -> str:
        """The mask. Words agree with 1, and the length tells a year from a day."""
        length = _LONGEST_SHAPE if self.separator else 1 if self.point else min(len(self.whole), _LONGEST_SHAPE)
        whole = "1" if (self.whole, self.fraction) == ("1", "") else "9" * length
        return mask(self.written(self._replace(whole=whole, fraction="9" * bool(self.point))))

    def written(self, value: _Number) -> str:
        """Return another number in the style of this one."""
        first = len(value.whole) % 3 or 3
        groups = [value.whole[:first], *(value.whole[at : at + 3] for at in range(first, len(value.whole), 3))]
        text = self.separator.join(groups) + ((self.point or value.point) + value.fraction if value.fraction else "")
        return text.translate({ord("0") + digit: self.zero + digit for digit in range(10)})


def digits(text: str) -> str:
    """Return the digits of a text, in ASCII."""
    return "".join(str(unicodedata.decimal(each)) for each in text if each.isdecimal())


def _numbers(sentence: Sentence) -> dict[Token, _Number]:
    """Find the numbers of a sentence."""
    found = {}
    for token in sentence.tokens:
        if token.word[0].isdecimal() and token.kind == "word" and (number := _Number.of(token.word)):
            token.kind, found[token] = "number", number
    return found


@dataclass(frozen=True)
class Numbers(Step, kind="numbers"):
    """Masks numbers, and puts their digits back."""

    in_words: Sequence[str] = ()
    """The numbers that the corpus also translates by a word, such as `two` or `April`."""

    @property
    def feature_names(self) -> Sequence[str]:  # type: ignore[override]
        return (IN_WORDS,) if self.in_words else ()

    def prepare(self, sentence: Sentence) -> None:
        for token, number in _numbers(sentence).items():
            if token.word in self.in_words:
                token.readings = [Reading((token.word,), {IN_WORDS: 1.0})]
            token.word = number.shape

    def prepare_target(self, sentence: Sentence) -> None:
        for token, number in _numbers(sentence).items():
            token.word = number.shape

    def prepare_pair(self, source: Sentence, target: Sentence) -> None:
        """Only a number that both sides have is masked."""
        ours, theirs = _numbers(source), _numbers(target)
        if ours and theirs:
            tie(*({token: number[:2] for token, number in side.items()} for side in (ours, theirs)))
            for token in (token for token in theirs if token.sources):
                token.word, token.sources[0].word = theirs[token].shape, ours[token.sources[0]].shape

    def finish(self, words: list[Token], sentence: Sentence) -> None:
        for word in [word for word in words if word.kind == "number" and kind_of(word.word) == "number"]:
            source = next((token for token in word.sources if token.kind == "number"), None)
            style, value = _Number.of(word.word[1:-1]), source and _Number.of(source.text)
            if source and style and value:
                word.text = source.text if word.word == value.shape else style.written(value)
            elif sentence.tokens:
                word.text = word.gap = ""
