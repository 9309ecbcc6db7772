"""The words that the model read in place of those that were typed, such as the parts of a compound, or a mask."""

from __future__ import annotations

from itertools import groupby
from typing import NamedTuple

from vanda_py.core.derivation import Derivation
from vanda_py.text.tokens import JOINER


class Reading(NamedTuple):
    """A typed word, and what was read for it."""

    typed: str
    words: list[str]
    places: list[int]
    """Where those words stand among all that were read."""

    def __str__(self) -> str:
        return f"“{self.typed}” is read as “{' '.join(self.words)}”"


def readings(derivation: Derivation) -> list[Reading]:
    """Return the words of a derivation that differ from the typed ones by more than their case and spacing."""
    input = derivation.origin.input
    tokens = [token for sentence in input.sentences for token in sentence.tokens]
    if not tokens:
        return []
    positions = input.positions or range(len(tokens))
    arcs = sorted(derivation.origin.arcs(derivation.steps).values.tolist(), key=lambda arc: (positions[arc], arc))
    found = []
    for position, group in groupby(range(len(arcs)), lambda place: positions[arcs[place]]):
        token, places = tokens[position], list(group)
        words = [input.words[arcs[place]] for place in places]
        if words != [token.word] or token.word.strip(JOINER).casefold() != token.text.casefold():
            found.append(Reading(token.text, [word.strip(JOINER) for word in words], places))
    return found
