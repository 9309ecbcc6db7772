"""What Unicode says about characters, as far as the text steps need it."""

from __future__ import annotations

import functools
from typing import Any

from vanda_py.text.tokens import MASK_OPEN, Kind

UNSPACED = (
    r"[[\p{Line_Break=SA}\p{Han}\p{Hiragana}\p{Katakana}\p{Bopomofo}\p{Yi}\p{Tibetan}\p{Javanese}\p{Balinese}ーｰ〆]"
    r"&&[\p{L}\p{M}\p{Nl}\u0f0b]]"
)
"""The letters of scripts that put no blanks between words."""

EXTENDING = r"[\p{GCB=Extend}\p{GCB=SpacingMark}\p{GCB=ZWJ}]"
"""What belongs to the grapheme cluster before it."""

ESCAPED_QUOTE = "&quot;"
"""The quote of text that Moses has tokenised."""

APOSTROPHES = "'\u2019"

WIDE_MARK = r"[[\p{East_Asian_Width=W}\p{East_Asian_Width=F}\p{East_Asian_Width=H}]&&[\p{P}\p{Sm}]]"
"""Punctuation that brings its own space."""


@functools.cache
def compiled(pattern: str) -> Any:
    """Return a pattern with Unicode properties and operations on sets, compiled when it is first needed."""
    import regex

    return regex.compile(pattern, regex.VERSION1)


@functools.lru_cache(1 << 16)
def kind_of(word: str) -> Kind:
    """Return the kind of a token that is not known to be a span or a number."""
    if word.startswith(MASK_OPEN):
        return "number" if word[1:2].isdecimal() else "span"
    if word == ESCAPED_QUOTE:
        return "mark"
    if compiled(UNSPACED).match(word):
        return "unspaced"
    if any(map(str.isalnum, word)):
        return "word"
    return "wide mark" if compiled(WIDE_MARK).match(word) else "mark"


def clusters(text: str) -> list[str]:
    """Return the grapheme clusters of a text: what a reader takes for its characters."""
    found: list[str] = compiled(r"\X").findall(text)
    return found
