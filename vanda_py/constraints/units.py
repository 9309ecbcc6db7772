"""Compares raw text, whatever its case and its script, and however a model cuts it into tokens."""

from __future__ import annotations

import functools
import unicodedata
from typing import NamedTuple

from vanda_py.text.accents import INVISIBLE
from vanda_py.text.scripts import UNSPACED, compiled

_UNIT = rf"(?:(?=[[\w{INVISIBLE}]--{UNSPACED}])\X)+|(?![\s\u200b])\X"
_SAME = str.maketrans("\u2019\u0131", "'i", INVISIBLE)  # The curly apostrophe, and i without its dot.


class Unit(NamedTuple):
    """A word, a mark, or one character of a script without blanks."""

    key: str
    start: int
    stop: int


def folded(text: str) -> str:
    """Return what all spellings of a text have in common."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", text.casefold()).translate(_SAME).replace("i\u0307", "i")


def units(text: str) -> list[Unit]:
    """Cut a text into units."""
    return [Unit(folded(match[0]), *match.span()) for match in compiled(_UNIT).finditer(text)]


units_of_token = functools.lru_cache(1 << 16)(units)
