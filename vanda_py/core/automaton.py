"""Weighted string automata: the input of the input product. A sentence is the simplest one."""

from __future__ import annotations

import functools
import math
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from vanda_py.core import limits
from vanda_py.core.vocabulary import tokenize
from vanda_py.core.weights import INPUT_SCORE, weight_of
from vanda_py.errors import LimitError, VandaError
from vanda_py.runtime.arrays import Array, offsets_of, record
from vanda_py.runtime.jit import kernel

ARC = record(source=np.int32, target=np.int32, copyable=np.bool_)  # A wildcard reads only copyable arcs.

Values = Mapping[str, float]


@dataclass(frozen=True, eq=False)
class StringAutomaton:
    """States are numbered from 0, the initial one. Feature values add up along a path."""

    words: Sequence[str]
    """The word on each arc."""
    arcs: Array
    """Sorted by source state."""
    first_arcs: Array
    """Where the arcs of each state start."""
    finals: Mapping[int, Values]
    features: Sequence[Values] | None = None
    """Those of each arc, or None for a sentence."""
    positions: Sequence[int] | None = None
    """If the automaton lists readings of a sentence, the word of the sentence behind each arc."""
    sentences: Sequence[Any] = ()
    """If text steps prepared this input, its `Sentence`s: the raw text, the tokens and the steps' notes."""
    zones: Sequence[tuple[int, int]] = ()
    """Pairs of states. A rule other than glue that covers a part of what lies between them and more, covers it all."""
    walls: Sequence[int] = ()
    """States across which only glue applies."""
    requirements: Sequence[Any] = ()
    """In a forest, what constraints have required of this input. Each finishes an output, after the text steps."""

    @staticmethod
    def of(input: Input) -> StringAutomaton:
        """Return an automaton as it is, and that of anything else as `from_sentence` does."""
        if not isinstance(input, StringAutomaton | Iterable):
            raise VandaError(f"a string algebra cannot take a {type(input).__name__} as its input")
        return input if isinstance(input, StringAutomaton) else StringAutomaton.from_sentence(input)

    @staticmethod
    def from_sentence(sentence: str | Sequence[str]) -> StringAutomaton:
        """Return the automaton of one sentence: a list of words, or a string split at spaces and tabs."""
        words = checked_words(sentence)
        return StringAutomaton(words, *_chain(len(words)), {len(words): {}})

    @staticmethod
    def from_arcs(
        arcs: Iterable[tuple[int, str, float | Values, int]], finals: Mapping[int, float | Values]
    ) -> StringAutomaton:
        """Build an automaton, cyclic or not, from (source, word, features, target) arcs and final states.

        Features are a mapping from names to values, or a plain score.
        """
        ordered = sorted(arcs, key=lambda arc: arc[0])
        states = [0, *finals, *(arc[0] for arc in ordered), *(arc[3] for arc in ordered)]
        if max(states) > limits.INPUT_STATES:
            raise LimitError(f"the input has a state {max(states):,}; the limit is {limits.INPUT_STATES:,}")
        if min(states) < 0:
            raise VandaError("the states of an automaton are numbered from 0")
        if not all(arc[1] for arc in ordered):
            raise VandaError("an arc has no word; remove epsilon arcs first")
        table = np.array([(source, target, True) for source, _, _, target in ordered], ARC)
        return StringAutomaton(
            [arc[1] for arc in ordered],
            table,
            offsets_of(np.bincount(table["source"], minlength=max(states) + 1)),
            {state: _named(values) for state, values in finals.items()},
            [_named(arc[2]) for arc in ordered],
        )

    def copying_none_of(self, words: Container[str]) -> StringAutomaton:
        """Return this automaton with no wildcard allowed to read the given words."""
        arcs = self.arcs.copy()
        arcs["copyable"] &= np.array([word not in words for word in self.words], bool)
        return replace(self, arcs=arcs)

    def scores(self, weights: Values) -> tuple[Array, Array]:
        """Return the score of each arc, and the final score of each state, which is -inf if it is not final."""

        def score(values: Values) -> float:
            return sum(value * weight_of(weights, name) for name, value in values.items())

        final_scores = np.full(len(self.first_arcs) - 1, -math.inf)
        for state, values in self.finals.items():
            final_scores[state] = score(values)
        arc_scores = (
            np.zeros(len(self.arcs)) if self.features is None else np.array([*map(score, self.features)], float)
        )
        return arc_scores, final_scores

    def within(self, span: int) -> Array:
        """Return the matrix that says whether at most `span` arcs lead from one state to another."""
        count = len(self.first_arcs) - 1
        close = np.zeros((count, count), bool)
        _search_breadth_first(self.arcs, self.first_arcs, span, close, np.empty((count, 2), np.int64))
        return close


def checked_words(sentence: str | Sequence[str]) -> list[str]:
    """Return the words of a sentence, unless they are too many or one of them cannot be a word."""
    words = tokenize(sentence.rstrip("\r\n")) if isinstance(sentence, str) else list(sentence)
    if len(words) > limits.INPUT_WORDS:
        raise LimitError(f"the input has {len(words):,} words; the limit is {limits.INPUT_WORDS:,}")
    if not all(words):
        raise VandaError("a word of the input is empty")
    if not isinstance(sentence, str) and " " in "".join(words):
        raise VandaError("a list is the words of one sentence, but one has a blank; use decode_all for many sentences")
    return words


@functools.lru_cache(256)
def _chain(length: int) -> tuple[Array, Array]:
    """Return the arcs of a sentence, and where those of each state start."""
    positions, arcs = np.arange(length + 2), np.empty(length, ARC)
    arcs["source"], arcs["target"], arcs["copyable"] = positions[:-2], positions[1:-1], True
    return arcs, positions.clip(max=length)


def _named(values: float | Values) -> Values:
    named = values if isinstance(values, Mapping) else {INPUT_SCORE: values}
    if not all(map(math.isfinite, named.values())):
        raise VandaError("the scores of an automaton must be finite")
    return named


@kernel
def _search_breadth_first(arcs: Array, first_arcs: Array, span: int, close: Array, queue: Array) -> None:
    for start in range(len(close)):
        close[start, start], queue[0, 0], queue[0, 1] = True, start, 0
        done, queued = 0, 1
        while done < queued and queue[done, 1] < span:
            for arc in range(first_arcs[queue[done, 0]], first_arcs[queue[done, 0] + 1]):
                if not close[start, arcs[arc].target]:
                    close[start, arcs[arc].target] = True
                    queue[queued, 0], queue[queued, 1] = arcs[arc].target, queue[done, 1] + 1
                    queued += 1
            done += 1


Input = str | Sequence[str] | StringAutomaton
