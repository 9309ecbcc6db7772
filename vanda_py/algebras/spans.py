"""Decompositions of strings and of pairs of strings. A state is the input states at the ends of each string."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vanda_py.core.automaton import StringAutomaton
from vanda_py.core.decomposition import ANY_LEAF, Clause, Facts, Operation, OperationScheme, Relation, goal_relation
from vanda_py.core.interpretation import WILDCARD
from vanda_py.core.vocabulary import tokenize

EMPTY = ("empty",)
CONCATENATE = Clause("ac", [(0, "ab"), (1, "bc")])


@dataclass(frozen=True)
class Spans(OperationScheme):
    """Every operation concatenates."""

    widths = (2,)

    def operation(self, label: str, arity: int) -> Operation:
        return Operation([Clause("ab", [(0, "ab")])], [CONCATENATE]) if arity else Operation([spell(label)])


def spell(leaf: str) -> Clause:
    """Return the clause for a leaf of any number of words."""
    words: Sequence[Relation] = (
        [ANY_LEAF] if leaf == WILDCARD.label else [("word", word) for word in tokenize(leaf)] or [EMPTY]
    )
    return Clause((0, len(words)), [(word, (at, at + 1)) for at, word in enumerate(words)])


def string_facts(automaton: StringAutomaton, width: int = 4) -> Facts:
    """Return the facts about an automaton's words, empty strings and ends."""
    facts = Facts(width)
    for arc, (word, (source, target, copyable)) in enumerate(
        zip(automaton.words, automaton.arcs.tolist(), strict=True)
    ):
        facts.add(("word", word), source, target, arc=arc)
        if copyable:
            facts.add(ANY_LEAF, source, target, arc=arc)
    for final in automaton.finals:
        facts.add(goal_relation(2), 0, final, final=final)
    states = np.arange(len(automaton.first_arcs) - 1)
    facts.add_columns(EMPTY, states, states)
    return facts


def gapped_facts(strings: Sequence[str]) -> tuple[Facts, StringAutomaton]:
    """Return the facts about a tuple of strings, and their automaton, in which no arc crosses a gap."""
    arcs: list[tuple[int, str, dict[str, float], int]] = []
    ends: list[int] = []
    for gaps, words in enumerate(map(tokenize, strings)):
        start = len(arcs) + gaps
        arcs += [(place, word, {}, place + 1) for place, word in enumerate(words, start)]
        ends += start, start + len(words)
    automaton = StringAutomaton.from_arcs(arcs, {ends[-1]: {}})
    facts = string_facts(automaton, max(4, len(ends)))
    facts.add(goal_relation(len(ends)), *ends, final=ends[-1])
    return facts, automaton
