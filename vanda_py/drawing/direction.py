"""Scripts that are written from right to left."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable

# Unicode's isolates. To the text around them, they and all that they enclose are one neutral character.
LEFTWARDS, BY_FIRST_LETTER, END = "\u2067", "\u2068", "\u2069"

_SIGNS = {"L": 1, "R": -1, "AL": -1}


def _sign(word: str) -> int:
    kinds = map(unicodedata.bidirectional, word)
    return next((_SIGNS[kind] for kind in kinds if kind in _SIGNS), 0)


def runs_leftwards(words: Iterable[str]) -> bool:
    """Say whether most of the words are in a script such as Arabic or Hebrew."""
    return sum(map(_sign, words)) < 0


def has_leftward_letter(text: str) -> bool:
    """Say whether a text could take its neighbours along to the left."""
    return not text.isascii() and any(_sign(character) < 0 for character in text)
