"""Weighted string automata: the input of the input product. A sentence is the simplest one."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from vanda_py.core import limits
from vanda_py.core.arrays import Array, offsets_of, record
from vanda_py.core.errors import LimitError, VandaError
from vanda_py.core.vocabulary import tokenize

INPUT_SCORE = "InputScore"
"""The feature under which a derivation reports the score of its path through the input."""

ARC = record(source=np.int32, target=np.int32, score=np.float64)


@dataclass(frozen=True, eq=False)
class StringAutomaton:
    """States are numbered from 0, the initial one. Scores add up along a path."""

    words: Sequence[str]
    """The word on each arc."""
    arcs: Array
    """Sorted by source state."""
    first_arcs: Array
    """Where the arcs of each state start."""
    final_scores: Array
    """-inf for a state that is not final."""
    is_sentence: bool = False

    @staticmethod
    def from_sentence(sentence: str | Sequence[str]) -> StringAutomaton:
        """Return the automaton of one sentence: a list of words, or a string split at spaces and tabs."""
        words = tokenize(sentence.rstrip("\r\n")) if isinstance(sentence, str) else list(sentence)
        if len(words) > limits.INPUT_WORDS:
            raise LimitError(f"the input has {len(words):,} words; the limit is {limits.INPUT_WORDS:,}")
        if not all(words):
            raise VandaError("a word of the input is empty")
        positions = np.arange(len(words) + 2)
        arcs = np.zeros(len(words), ARC)
        arcs["source"], arcs["target"] = positions[:-2], positions[1:-1]
        positions[-1] = len(words)
        final_scores = np.full(len(words) + 1, -math.inf)
        final_scores[-1] = 0.0
        return StringAutomaton(words, arcs, positions, final_scores, is_sentence=True)

    @staticmethod
    def from_arcs(arcs: Iterable[tuple[int, str, float, int]], finals: Mapping[int, float]) -> StringAutomaton:
        """Build an automaton, cyclic or not, from (source, word, score, target) arcs and final scores."""
        ordered = sorted(arcs, key=lambda arc: arc[0])
        states = [0, *finals, *(arc[0] for arc in ordered), *(arc[3] for arc in ordered)]
        if max(states) > limits.INPUT_WORDS:
            raise LimitError(f"the input has a state {max(states):,}; the limit is {limits.INPUT_WORDS:,}")
        if min(states) < 0:
            raise VandaError("the states of an automaton are numbered from 0")
        if not all(arc[1] for arc in ordered):
            raise VandaError("an arc has no word; remove epsilon arcs first")
        if not all(map(math.isfinite, [*finals.values(), *(arc[2] for arc in ordered)])):
            raise VandaError("the scores of an automaton must be finite")
        table = np.array([(source, target, score) for source, _, score, target in ordered], ARC)
        final_scores = np.full(max(states) + 1, -math.inf)
        final_scores[list(finals)] = list(finals.values())
        first_arcs = offsets_of(np.bincount(table["source"], minlength=len(final_scores)))
        return StringAutomaton([arc[1] for arc in ordered], table, first_arcs, final_scores)

    def within(self, span: int) -> Array:
        """Return the matrix that says whether at most `span` arcs lead from one state to another."""
        import networkx as nx

        graph: nx.DiGraph[int] = nx.DiGraph(self.arcs[["source", "target"]].tolist())
        close = np.eye(len(self.final_scores), dtype=bool)
        for source, distances in nx.all_pairs_shortest_path_length(graph, cutoff=span):
            close[source, list(distances)] = True
        return close


Input = str | Sequence[str] | StringAutomaton
