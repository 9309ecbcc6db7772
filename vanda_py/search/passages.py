"""The best translations of several sentences in a row, from those of each."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from vanda_py.core.derivation import Derivation


class Passage(NamedTuple):
    """One derivation for each sentence of a text."""

    derivations: tuple[Derivation, ...]

    @staticmethod
    def of(found: Derivation | Passage) -> Passage:
        """Return a passage as it is, and a derivation as a passage of one sentence."""
        return found if isinstance(found, Passage) else Passage((found,))

    @property
    def score(self) -> float:
        """The sum over the sentences."""
        return sum(derivation.score for derivation in self.derivations)


def best_passages(lists: Sequence[Sequence[Derivation]], k: int) -> list[Passage]:
    """Return the `k` best ways to take one derivation from each list. Each list keeps its order, whatever made it."""
    best: list[tuple[float, tuple[Derivation, ...]]] = [(0.0, ())]
    for derivations in lists:
        ranked = list(zip(accumulate((each.score for each in derivations), min), derivations, strict=True))
        # The i-th of one list with the j-th of the other has i * j combinations that are at least as good.
        longer = [
            (total + score, (*chosen, derivation))
            for rank, (total, chosen) in enumerate(best, 1)
            for score, derivation in ranked[: k // rank]
        ]
        best = sorted(longer, key=lambda pair: -pair[0])[:k]
    return [Passage(chosen) for _, chosen in best]
