"""Decomposition automata: all the terms that have a given value (Koller and Kuhlmann 2011).

An automaton is kept as facts about the value and a scheme that says how each operation combines
them, as in Datalog (Kanazawa 2007). A string's automaton then has one fact a word, not one rule
for each split of each span, and the scheme is compiled once a grammar.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from vanda_py.core import limits
from vanda_py.core.automaton import StringAutomaton
from vanda_py.core.terms import Image
from vanda_py.core.vocabulary import Vocabulary
from vanda_py.errors import LimitError, VandaError
from vanda_py.runtime.arrays import NONE, Array

RELATION, ARC, FINAL, PART, VALUES = range(5)
"""The columns of a table of facts.

ARC is the input word that the fact reads, FINAL the state in which it ends, and PART the part of a graph that it
uses up. The fact's numbers start at VALUES.
"""

Relation = tuple[Hashable, ...]
ANY_LEAF: Relation = ("any leaf",)
"""What a wildcard matches. It is relation 0 of every automaton."""

SAME: Relation = ("same",)
"""Holds of each number and itself. The facts for an `ImageScheme` must include it."""

Atom = tuple[int | Relation, Sequence[Hashable]]
"""An argument, by its index, or a relation, and a variable for each of its numbers."""

_NO_GRAPH = np.zeros((0, 0), np.int64)


def goal_relation(width: int) -> Relation:
    """Return the relation that holds of the final states with that many numbers."""
    return ("goal", width)


class Clause(NamedTuple):
    """The state `result` follows from the states and facts of `body`, if equal variables agree."""

    result: Sequence[Hashable]
    body: Sequence[Atom]
    closed: Collection[Hashable] = ()
    """The nodes of a graph that become inner ones. The body must use up all their edges."""


class Operation(NamedTuple):
    """The rules for one symbol.

    A body names each argument once and in order. Without variables, an argument may be any term.
    """

    clauses: Sequence[Clause]
    gather: Sequence[Clause] = ()
    """Binary clauses that first fold all arguments, from the left, into argument 0."""


class SortedClause(NamedTuple):
    """The clause of a whole image. Its body names each child once, in any order, and starts with its rarest facts."""

    sort: Hashable
    clause: Clause
    is_last_resort: bool = False
    """Whether it counts only if the rule has no other clause for any sorts of its children."""


class Scheme:
    """The part of an algebra's automata that does not depend on the value. Equal schemes are compiled once."""

    def goal(self, sort: Hashable, width: int) -> Clause | None:
        """Return the clause that accepts a state of some sort with `width` numbers, or None if none is final."""
        return Clause((), [(0, range(width)), (goal_relation(width), range(width))])


class OperationScheme(Scheme, ABC):
    """A scheme with clauses for each operation. A state's sort is how many numbers it has."""

    widths: ClassVar[tuple[int, ...]]

    @abstractmethod
    def operation(self, label: str, arity: int) -> Operation:
        """Return the rules for a symbol."""


class ImageScheme(Scheme, ABC):
    """A scheme with one clause for a rule's whole image. Which sorts of states there are depends on the grammar."""

    @abstractmethod
    def clause(self, image: Image, sorts: Mapping[int, Hashable]) -> SortedClause | None:
        """Return an image's clause, given the sort of each child that it uses, or None if it matches nothing."""


class Facts:
    """Collects facts of at most `width` numbers."""

    def __init__(self, width: int = 4) -> None:
        self.relations: Vocabulary[Relation] = Vocabulary([ANY_LEAF])
        self._columns, self._zeros = VALUES + width, (0,) * width
        self._cells: list[int] = []
        self._tables: list[Array] = []
        self._scores: dict[int, float] = {}

    def add(
        self, relation: Relation, *numbers: int, arc: int = NONE, final: int = NONE, part: int = NONE, score: float = 0
    ) -> None:
        """State one fact about some numbers."""
        if score:
            self._scores[len(self._cells) // self._columns] = score
        self._cells += (self.relations.add(relation), arc, final, part) + numbers + self._zeros[len(numbers) :]  # noqa: RUF005
        if len(self._cells) > limits.DECOMPOSITION_FACTS * self._columns:
            self.require_room(0)

    def require_room(self, count: int) -> None:
        """Refuse the input if that many further facts are too many."""
        if len(self._cells) // self._columns + count > limits.DECOMPOSITION_FACTS:
            raise LimitError(f"the input's automaton has more than {limits.DECOMPOSITION_FACTS:,} parts")

    def add_columns(self, relation: Relation, *columns: Array) -> None:
        """State many facts that read no word and have no score."""
        table = np.zeros((len(columns[0]), self._columns), np.int32)
        table[:, :VALUES] = self.relations.add(relation), NONE, NONE, NONE
        for index, column in enumerate(columns):
            table[:, VALUES + index] = column
        self._tables.append(table)

    def decomposition(
        self, scheme: Scheme, input: StringAutomaton | None = None, incident: Array = _NO_GRAPH
    ) -> Decomposition:
        """Return the automaton. `input` has the words that the facts read."""
        table = np.array(self._cells, np.int32).reshape(-1, self._columns)
        table, scores = np.concatenate([table, *self._tables]) if self._tables else table, None
        if self._scores:
            scores = np.zeros(len(table))
            scores[list(self._scores)] = list(self._scores.values())
        words = input or StringAutomaton.from_sentence([])
        return Decomposition(scheme, self.relations.names, table, scores, words, incident)


@dataclass(frozen=True)
class ListedRules(OperationScheme):
    """The scheme of an automaton whose rules are given one by one. Facts tie each rule to its states."""

    shown: Callable[[str], str] = str
    widths = (1,)

    def operation(self, label: str, arity: int) -> Operation:
        symbol = self.shown(label), arity
        body: list[Atom] = []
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
    incident: Array
    """For each node of a graph, the bits of its label and edges among the graph's parts. Part `i` is node `i` itself.

    A parse uses up every part exactly once. Other inputs have no parts.
    """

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
        return listed_rules(numbered, map(number, finals), str)

    @staticmethod
    def explore(value: Hashable, splits: Callable[[Any], Iterable[tuple[str, Sequence[Hashable]]]]) -> Decomposition:
        """Build a value's automaton top-down. `splits(value)` yields each (label, arguments) that gives that value."""

        def rules() -> Iterable[tuple[Hashable, str, Sequence[Hashable]]]:
            values = Vocabulary([value])
            for whole in values.names:
                for label, parts in splits(whole):
                    yield values.ids[whole], label, [values.add(part) for part in parts]

        return Decomposition.from_rules(rules(), [0])


def listed_rules(
    rules: Iterable[tuple[int, str, list[int], float]], finals: Iterable[int], shown: Callable[[str], str]
) -> Decomposition:
    """Return the automaton of (state, label, children, score) rules. An image's label counts as `shown` has it."""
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
