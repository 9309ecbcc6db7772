"""Finds the pairs that hold a phrase. A set of pairs is a number with a bit for each."""

from __future__ import annotations

import functools
import operator
from collections.abc import Iterable, Sequence


class PhraseIndex:
    """Searches one side of some pairs, and remembers what it found."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts
        self._numbers: dict[str, list[int]] = {"": list(range(len(texts)))}
        self.holders = functools.cache(self._holders)

    def _holders(self, phrase: str) -> int:
        """Return the texts that hold a phrase. Only those that hold its longest known start are searched."""
        known = len(phrase)
        while phrase[:known] not in self._numbers:
            known -= 1
        self._numbers[phrase] = [number for number in self._numbers[phrase[:known]] if phrase in self._texts[number]]
        return sum(1 << number for number in self._numbers[phrase])

    def count(self, phrases: Iterable[str]) -> int:
        """Return how many texts hold all of the phrases."""
        return functools.reduce(operator.and_, map(self.holders, phrases), self.holders("")).bit_count()
