"""From tokens and their other readings to the automaton that the grammar parses."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np

from vanda_py.core.automaton import ARC, StringAutomaton, checked_words
from vanda_py.runtime.arrays import offsets_of
from vanda_py.text.tokens import Sentence, Token

_MOST_INNER_STATES = 500  # The work of parsing grows with the square of the states.
_NO_FEATURES: Mapping[str, float] = {}


def automaton_of(sentences: Sequence[Sentence]) -> StringAutomaton:
    """Return one automaton for some sentences in a row. Only their own words can be passed through."""
    tokens = [token for sentence in sentences for token in sentence.tokens]
    words = [token.word for token in tokens]
    states: Sequence[int] = range(len(tokens) + 1)
    if any(token.readings for token in tokens):
        checked_words(words)
        automaton, states = _lattice(tokens)
    else:
        automaton = StringAutomaton.from_sentence(words)
    zones = [zone for sentence in sentences for zone in sentence.zones]
    starts = [token.start for token in tokens] if zones else []
    return replace(
        automaton,
        sentences=sentences,
        zones=[(states[bisect_left(starts, start)], states[bisect_left(starts, stop)]) for start, stop in zones],
        walls=[states[count] for count in accumulate(len(sentence.tokens) for sentence in sentences[:-1])],
    )


def _lattice(tokens: Sequence[Token]) -> tuple[StringAutomaton, list[int]]:
    """Return the automaton, and the state before each token and after the last."""
    arcs: list[tuple[int, int, bool, str, Mapping[str, float], int]] = []
    states = [0]
    for position, token in enumerate(tokens):
        start, inner = states[-1], states[-1] + 1
        readings = token.readings if start - position < _MOST_INNER_STATES else ()
        stop = inner + sum(len(reading.words) - 1 for reading in readings) if readings else inner
        arcs.append((start, stop, True, token.word, _NO_FEATURES, position))
        later = []
        for words, features in readings:
            path = [*range(inner, inner + len(words) - 1), stop]
            arcs.append((start, path[0], False, words[0], features, position))
            later += [(path[i], path[i + 1], False, word, _NO_FEATURES, position) for i, word in enumerate(words[1:])]
            inner += len(words) - 1
        arcs += later
        states.append(stop)
    table = np.array([arc[:3] for arc in arcs], ARC)
    _, _, _, labels, values, positions = map(list, zip(*arcs, strict=True))
    first_arcs = offsets_of(np.bincount(table["source"], minlength=states[-1] + 1))
    return StringAutomaton(labels, table, first_arcs, {states[-1]: {}}, values, positions), states
