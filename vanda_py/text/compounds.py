"""Compounds of the target language, written as their parts so that the grammar can make new ones (Stymne 2009)."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from vanda_py.text.subwords import TargetCutter, can_be_cut
from vanda_py.text.tokens import GOES_ON

_SHORTEST_PART, _LONGEST_LINKER, _LEAST_COUNT = 4, 2, 3


@dataclass(frozen=True, eq=False)
class TargetCompounds(TargetCutter, kind="target compounds"):
    """The last part is a word as it stands alone, so it shares its rules and n-grams with that word."""

    counts: Mapping[str, int]
    """Of the words that may be parts."""

    @classmethod
    def learn(cls, counts: Mapping[str, int], names: Iterable[str]) -> Self:
        common = (word for word, count in counts.items() if count >= _LEAST_COUNT and len(word) >= _SHORTEST_PART)
        return cls({word: counts[word] for word in common if can_be_cut(word) and word[1:].islower()})

    def cut(self, word: str) -> tuple[str, ...]:
        """Cut where both parts are commonest, if their geometric mean is above the word's own count."""
        if len(word) < 2 * _SHORTEST_PART or not can_be_cut(word) or not word[1:].islower():
            return (word,)
        best, parts = self.counts.get(word, 0) ** 2, None
        for place in range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1):
            head = word[place:].capitalize() if word[0].isupper() else word[place:]
            if head in self.counts and self.joined(word[:place], head) == word:
                stems = (word[: place - linker] for linker in range(_LONGEST_LINKER + 1))
                product = self.counts[head] * max(self.counts.get(stem, 0) for stem in stems)
                if product > best:
                    best, parts = product, (word[:place] + GOES_ON, head)
        return (parts[0], *self.cut(parts[1])) if parts else (word,)

    def joined(self, start: str, piece: str) -> str | None:
        is_part = len(piece) >= _SHORTEST_PART and can_be_cut(piece) and piece[1:].islower()
        return start + piece.lower() if is_part and piece[0].isupper() == start[0].isupper() else None
