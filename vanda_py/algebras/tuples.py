"""Tuples of strings or of trees: linear context-free rewriting systems, and multi bottom-up tree transducers."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

import numpy as np

from vanda_py.algebras.siblings import Siblings, place_nodes, tree_facts
from vanda_py.algebras.spans import Spans, gapped_facts, string_facts
from vanda_py.algebras.strings import StringAlgebra
from vanda_py.algebras.trees import TreeAlgebra
from vanda_py.core import limits
from vanda_py.core.algebra import Algebra, DiscontinuousAlgebra, Pieces, SortedAlgebra
from vanda_py.core.automaton import StringAutomaton
from vanda_py.core.decomposition import (
    SAME,
    Atom,
    Clause,
    Decomposition,
    ImageScheme,
    OperationScheme,
    SortedClause,
    goal_relation,
)
from vanda_py.core.terms import Image, Term, Variable, rewrite
from vanda_py.errors import GrammarError, LimitError, VandaError

Component = TypeVar("Component")

_TUPLE = "**"
_PROJECTION = re.compile(r"proj_([0-9]{1,4})")


class Components(tuple[Any, ...]):
    """A value that has several components, printed as `[first / second]`."""

    def __str__(self) -> str:
        return f"[{' / '.join(map(str, self))}]"


def _components(value: Any) -> Sequence[Any]:
    return value if isinstance(value, Components) else (value,)


@functools.lru_cache(1 << 12)
def _picked(label: str) -> int | None:
    match = _PROJECTION.fullmatch(label)
    return int(match[1]) - 1 if match else None


def _operate(
    label: str, arguments: Sequence[Sequence[Component]], apply: Callable[[str, list[Component]], Component]
) -> list[Component] | None:
    """Apply an operation on tuples, given those on components."""
    if arguments and label == _TUPLE:
        return [component for argument in arguments for component in argument]
    if arguments and (index := _picked(label)) is not None:
        return [arguments[0][index]] if 0 <= index < len(arguments[0]) else None
    return [apply(label, [argument[0] for argument in arguments])]


class _TupleAlgebra(SortedAlgebra, DiscontinuousAlgebra):
    """`**` puts tuples side by side, and `proj_i` picks a component. Other operations are those of `base`."""

    base: ClassVar[Algebra]

    def evaluate(self, label: str, arguments: Sequence[Any]) -> Any:
        result = _operate(label, list(map(_components, arguments)), self.base.evaluate)
        return result and (Components(result) if len(result) > 1 else result[0])

    def evaluate_sort(self, label: str, sorts: Sequence[int]) -> int | None:
        result = _operate(label, [range(fan_out) for fan_out in sorts], lambda *_: 0)
        return None if result is None else min(len(result), limits.FAN_OUT)

    def pieces(self, label: str, arguments: Sequence[Pieces], words: list[Any]) -> Pieces | None:
        return _operate(label, arguments, lambda _, parts: list(itertools.chain(words, *parts)))

    def component(self, label: str) -> int | None:
        return _picked(label)

    def read(self, text: str) -> Any:
        return self.base.read(text)

    def words(self, leaf: str) -> list[str]:
        return self.base.words(leaf)

    def words_of(self, value: Any) -> list[str]:
        return [word for component in _components(value) for word in self.base.words_of(component)]


class LcfrsAlgebra(_TupleAlgebra):
    """Tuples of strings: `**` makes one, `proj_i` picks a component, and `*` concatenates.

    A value is a `str` or, if it has several components, a `Components`.
    """

    name = "lcfrs"
    alto_class = "de.up.ling.irtg.algebra.LcfrsAlgebra"
    base, reads_sentences = StringAlgebra(), True

    def decompose(self, value: Any) -> Decomposition:
        if isinstance(value, Components):
            facts, automaton = gapped_facts(value)
        else:
            facts = string_facts(automaton := StringAutomaton.of(value))
        places = np.arange(len(automaton.first_arcs) - 1)
        facts.add_columns(SAME, places, places)
        return facts.decomposition(_Tuples(Spans()), automaton)


class MbotAlgebra(_TupleAlgebra):
    """Tuples of trees: `**` makes one, `proj_i` picks a component, and any other label is a node.

    A value is a `Term` or, if it has several components, a `Components`.
    """

    name = "mbot"
    alto_class = "de.up.ling.irtg.algebra.RightMbotAlgebra"
    base = TreeAlgebra()

    def decompose(self, value: Any) -> Decomposition:
        trees = tuple(_components(value))
        if not all(isinstance(tree, Term) for tree in trees):
            raise VandaError(f"the {self.name} algebra cannot take a {type(value).__name__} as its input")
        nodes = list(place_nodes(trees))
        facts, words = tree_facts(nodes, max(4, 2 * len(trees)))
        facts.add(goal_relation(2 * len(trees)), *(place + side for place in range(len(trees)) for side in (0, 1)))
        places = np.arange(2 * len(nodes) + 1)
        facts.add_columns(SAME, places, places)
        return facts.decomposition(_Tuples(Siblings(self.base)), words)


@dataclass(frozen=True)
class _Tuples(ImageScheme):
    """A state is the places before and after each component. Its sort is how many components it has."""

    base: OperationScheme
    """Has one clause an operation, in which the arguments lie side by side."""

    def clause(self, image: Image, sorts: Mapping[int, Any]) -> SortedClause | None:
        # In the components' terms, a variable stands for one component of a child.
        numbers = itertools.count()
        children = {child: [Variable(next(numbers)) for _ in range(fan_out)] for child, fan_out in sorts.items()}

        def operate(node: Image, arguments: list[Any]) -> Sequence[Image] | None:
            if isinstance(node, Variable):
                return children[node.child]
            return None if None in arguments else _operate(node.label, arguments, Term)

        components = rewrite(image, operate)
        if components is None:
            return None
        if len(components) > limits.FAN_OUT:
            raise LimitError(f"the grammar makes tuples of more than {limits.FAN_OUT} components")
        body, ends = self._place(components)
        if len(ends) < next(numbers):
            raise GrammarError("drops a component of a child")
        body += [(child, [place for each in own for place in ends[each]]) for child, own in children.items()]
        return SortedClause(len(components), Clause(range(2 * len(components)), body))

    def _place(self, components: Sequence[Image]) -> tuple[list[Atom], dict[Variable, tuple[int, int]]]:
        """Return the facts that some terms need, and the places of their variables. Term i lies from 2i to 2i + 1."""
        fresh: Iterator[int] = itertools.count(2 * len(components))
        atoms: list[Atom] = []
        ends: dict[Variable, tuple[int, int]] = {}
        pending = [(term, (2 * index, 2 * index + 1)) for index, term in enumerate(components)]
        while pending:
            term, span = pending.pop()
            if isinstance(term, Variable):
                if term in ends:
                    raise GrammarError("uses a component of a child twice")
                ends[term] = span
                continue
            (clause,) = self.base.operation(term.label, len(term.children)).clauses
            places = dict(zip(clause.result, span, strict=True))
            for source, names in clause.body:
                own = [places.setdefault(name, next(fresh)) for name in names]
                if isinstance(source, int):
                    cuts = [own[0], *itertools.islice(fresh, len(term.children) - 1), own[1]]
                    pending += zip(term.children, itertools.pairwise(cuts), strict=True)
                else:
                    atoms.append((source, own))
        return atoms, ends
