"""Decomposition automata: all the terms that have a given value (Koller and Kuhlmann 2011).

An automaton is kept as facts about the value and a scheme that says how each operation combines
them, as in Datalog (Kanazawa 2007). A string's automaton then has one fact a word, not one rule
for each split of each span, and the scheme is compiled once a grammar.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from vanda_py.core import limits
from vanda_py.core.automaton import StringAutomaton
from vanda_py.core.vocabulary import Vocabulary
from vanda_py.errors import LimitError, VandaError
from vanda_py.runtime.arrays import NONE, Array

if TYPE_CHECKING:
    from vanda_py.core.grammar import Grammar

WIDTH = 4
"""The most numbers in a state or a fact."""

RELATION, ARC, FINAL, VALUES = range(4)
"""The columns of a table of facts. ARC is the input word that the fact reads, FINAL the state in which it ends."""

_COLUMNS = VALUES + WIDTH

Relation = tuple[Hashable, ...]
ANY_LEAF: Relation = ("any leaf",)
"""What a wildcard matches. It is relation 0 of every automaton."""


def goal_relation(width: int) -> Relation:
    """Return the relation that holds of the final states with that many numbers."""
    return ("goal", width)


class Clause(NamedTuple):
    """The state `result` follows from the states and facts of `body`, if equal variables agree.

    The body names each argument, by its index, once and in order. Without variables, an argument may be any term.
    """

    result: Sequence[Hashable]
    body: Sequence[tuple[int | Relation, Sequence[Hashable]]]


class Operation(NamedTuple):
    """The rules for one symbol."""

    clauses: Sequence[Clause]
    gather: Sequence[Clause] = ()
    """Binary clauses that first fold all arguments, from the left, into argument 0."""


class Scheme(ABC):
    """The part of an algebra's automata that does not depend on the value. Equal schemes are compiled once."""

    widths: ClassVar[tuple[int, ...]]
    """How many numbers a state may have: one width for each sort of value."""

    @abstractmethod
    def operation(self, label: str, arity: int) -> Operation:
        """Return the rules for a symbol."""


class Facts:
    """Collects facts."""

    def __init__(self) -> None:
        self.relations: Vocabulary[Relation] = Vocabulary([ANY_LEAF])
        self._cells: list[int] = []
        self._tables: list[Array] = []
        self._scores: dict[int, float] = {}

    def add(
        self,
        relation: Relation,
        a: int = 0,
        b: int = 0,
        c: int = 0,
        d: int = 0,
        *,
        arc: int = NONE,
        final: int = NONE,
        score: float = 0.0,
    ) -> None:
        """State one fact about some numbers."""
        if score:
            self._scores[len(self._cells) // _COLUMNS] = score
        self._cells += self.relations.add(relation), arc, final, a, b, c, d
        if len(self._cells) > limits.DECOMPOSITION_FACTS * _COLUMNS:
            self.require_room(0)

    def require_room(self, count: int) -> None:
        """Refuse the input if that many further facts are too many."""
        if len(self._cells) // _COLUMNS + count > limits.DECOMPOSITION_FACTS:
            raise LimitError(f"the input's automaton has more than {limits.DECOMPOSITION_FACTS:,} parts")

    def add_columns(self, relation: Relation, *columns: Array) -> None:
        """State many facts that read no word and have no score."""
        table = np.zeros((len(columns[0]), _COLUMNS), np.int32)
        table[:, :VALUES] = self.relations.add(relation), NONE, NONE
        for index, column in enumerate(columns):
            table[:, VALUES + index] = column
        self._tables.append(table)

    def decomposition(self, scheme: Scheme, input: StringAutomaton | None = None) -> Decomposition:
        """Return the automaton. `input` has the words that the facts read."""
        table = np.array(self._cells, np.int32).reshape(-1, _COLUMNS)
        table, scores = np.concatenate([table, *self._tables]) if self._tables else table, None
        if self._scores:
            scores = np.zeros(len(table))
            scores[list(self._scores)] = list(self._scores.values())
        return Decomposition(scheme, self.relations.names, table, scores, input or StringAutomaton.from_sentence([]))


@dataclass(frozen=True)
class ListedRules(Scheme):
    """The scheme of an automaton whose rules are given one by one. Facts tie each rule to its states."""

    shown: Callable[[str], str] = str
    widths = (1,)

    def operation(self, label: str, arity: int) -> Operation:
        symbol = self.shown(label), arity
        body: list[tuple[int | Relation, Sequence[Hashable]]] = []
        for child in range(arity):
            body += [(("child", *symbol, child), ("rule", child)), (child, (child,))]
        return Operation([Clause("q", [*body, (("head", *symbol), ("rule", "q"))])])


@dataclass(frozen=True, eq=False)
class Decomposition:
    """A weighted tree automaton over an algebra's operations. `input_product` takes one as its input."""

    scheme: Scheme
    relations: Sequence[Relation]
    facts: Array
    scores: Array | None
    input: StringAutomaton
    """The words of the value, if it has any."""

    @staticmethod
    def from_rules(
        rules: Iterable[tuple[Hashable, str, Sequence[Hashable]] | tuple[Hashable, str, Sequence[Hashable], float]],
        finals: Iterable[Hashable],
    ) -> Decomposition:
        """Build an automaton from (state, label, children's states) rules, each with an optional score.

        States are any hashable values.
        """
        number = Vocabulary[Hashable]().add
        numbered = ((number(q), label, [*map(number, parts)], sum(score)) for q, label, parts, *score in rules)
        return _listed(numbered, map(number, finals), str)

    @staticmethod
    def of_automaton(automaton: Grammar, shown: Callable[[str], str] = str) -> Decomposition:
        """Accept the derivation trees of a grammar, with their scores. An image's label counts as `shown` has it."""
        labels = map(automaton.label, range(len(automaton)))
        rules = zip(automaton.heads.tolist(), labels, automaton.children.rows(), automaton.scores.tolist(), strict=True)
        return _listed(rules, automaton.finals, shown)

    @staticmethod
    def explore(value: Hashable, splits: Callable[[Any], Iterable[tuple[str, Sequence[Hashable]]]]) -> Decomposition:
        """Build a value's automaton top-down. `splits(value)` yields each (label, arguments) that gives that value."""

        def rules() -> Iterable[tuple[Hashable, str, Sequence[Hashable]]]:
            values = Vocabulary([value])
            for whole in values.names:
                for label, parts in splits(whole):
                    yield values.ids[whole], label, [values.add(part) for part in parts]

        return Decomposition.from_rules(rules(), [0])


def _listed(
    rules: Iterable[tuple[int, str, list[int], float]], finals: Iterable[int], shown: Callable[[str], str]
) -> Decomposition:
    facts = Facts()
    for state in set(finals):
        facts.add(goal_relation(1), state)
    for rule, (state, label, children, score) in enumerate(rules):
        if not math.isfinite(score):
            raise VandaError("the scores of an automaton must be finite")
        facts.add(("head", label, len(children)), rule, state, score=score)
        for index, child in enumerate(children):
            facts.add(("child", label, len(children), index), rule, child)
    return facts.decomposition(ListedRules(shown))
