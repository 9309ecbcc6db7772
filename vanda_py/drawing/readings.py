"""The words that the model read in place of those that were typed, such as the parts of a compound."""

from __future__ import annotations

from itertools import groupby
from typing import NamedTuple

from vanda_py.core.derivation import Derivation


class Reading(NamedTuple):
    """A typed word, and what was read for it."""

    typed: str
    words: list[str]
    places: list[int]
    """Where those words stand among all that were read."""

    def __str__(self) -> str:
        return f"“{self.typed}” is read as “{' '.join(self.words)}”"


def readings(derivation: Derivation) -> list[Reading]:
    """Return the readings that a derivation chose and that differ from the sentence."""
    input = derivation.origin.input
    if input.positions is None:
        return []
    positions = input.positions
    # The first arc of each position is the sentence's own word.
    typed = dict(zip(reversed(positions), reversed(input.words), strict=True))
    arcs = sorted(derivation.origin.arcs(derivation.steps).values.tolist(), key=lambda arc: (positions[arc], arc))
    found = []
    for position, group in groupby(range(len(arcs)), lambda place: positions[arcs[place]]):
        places = list(group)
        found.append(Reading(typed[position], [input.words[arcs[place]] for place in places], places))
    return [reading for reading in found if reading.words != [reading.typed]]
