"""The algebra of s-graphs (Koller 2015, "Semantic construction with graph grammars").

To parse a graph, an image becomes one clause whose variables are its nodes, and whose body lists its labels, edges
and children. The input's labels and edges are facts, each of which a parse must use exactly once.
"""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from vanda_py.algebras.gluing import Boundary, Gluing, Sort
from vanda_py.algebras.penman_text import read_graphs, require_size
from vanda_py.algebras.s_graph import ROOT, SGraph, parse_graph
from vanda_py.core.algebra import SortedAlgebra
from vanda_py.core.automaton import StringAutomaton
from vanda_py.core.decomposition import (
    ANY_LEAF,
    SAME,
    Atom,
    Clause,
    Decomposition,
    Facts,
    ImageScheme,
    Relation,
    SortedClause,
)
from vanda_py.core.interpretation import WILDCARD
from vanda_py.core.terms import Image, Variable, rewrite
from vanda_py.errors import VandaError
from vanda_py.runtime.arrays import Array

_NODE: Relation = ("node",)


@functools.lru_cache(1 << 17)
def read_constant(text: str) -> SGraph:
    """Read the graph of a leaf. As in Alto, a word is one node, and what follows the last bracket does not count."""
    if not text.lstrip().startswith("("):
        return SGraph([text])
    parts = read_graphs(text, only_first=True)
    return SGraph(parts.labels, list(parts.edges), parts.sources, parts.literals)


class GraphAlgebra(SortedAlgebra):
    """A leaf is a graph with sources. `merge` fuses equal sources, `r_a_b` renames one, and `f_a` forgets one.

    A value is an `SGraph`. Its words are the labels of its nodes.
    """

    name = "graph"
    alto_class = "de.up.ling.irtg.algebra.graph.GraphAlgebra"
    keeps_order = False
    operations = "merge(a, b), merge_old_new(a, b), r_new(a), r_old_new(a), s_one_other(a) and f_name(a)"

    def constant(self, leaf: str) -> SGraph:
        """Return the graph of a leaf, or raise a `VandaError`."""
        return read_constant(leaf)

    def operation(self, label: str, arity: int) -> tuple[str, list[str]] | None:
        """Return the kind of an operation and the sources that it names, or None if there is no such operation."""
        kind, *names = label.split("_")
        is_known = {
            "merge": arity == 2 and len(names) in (0, 2),
            "r": arity == 1 and len(names) in (1, 2),
            "s": arity == 1 and len(names) in (1, 2),
            "f": arity == 1 and len(names) > 0,
        }
        return (kind, [ROOT, *names] if len(names) == 1 and kind != "f" else names) if is_known.get(kind) else None

    def operate(self, gluing: Gluing, kind: str, names: list[str], arguments: Sequence[Boundary]) -> Boundary | None:
        """Apply what `operation` returned."""
        if kind == "f":
            return gluing.forget(arguments[0], names)
        renaming = dict(zip(names[: 1 + (kind == "s")], reversed(names), strict=False))
        renamed = gluing.rename(arguments[-1], renaming)
        return gluing.merge(arguments[0], renamed) if renamed and kind == "merge" else renamed

    def check(self, label: str, arity: int) -> None:
        if not arity:
            self.constant(label)
        elif not self.operation(label, arity):
            raise VandaError(f"the operations on graphs are {self.operations}")

    def glue(self, gluing: Gluing, label: str, arguments: Sequence[Boundary]) -> Boundary | None:
        """Apply a symbol to graphs in a gluing."""
        if arguments:
            operation = self.operation(label, len(arguments))
            return operation and self.operate(gluing, *operation, arguments)
        graph = self._leaf(label)
        return gluing.add(graph) if graph else None

    def _leaf(self, leaf: str) -> SGraph | None:
        try:
            return self.constant(leaf)
        except VandaError:
            return None

    def evaluate(self, label: str, arguments: Sequence[SGraph]) -> SGraph | None:
        gluing = Gluing()
        boundary = self.glue(gluing, label, [gluing.add(argument) for argument in arguments])
        return boundary and gluing.graph(boundary)

    def evaluate_sort(self, label: str, sorts: Sequence[Sort]) -> Sort | None:
        gluing = Gluing()
        boundary = self.glue(gluing, label, [gluing.add_sort(sort) for sort in sorts])
        return boundary and gluing.sort(boundary)

    def words(self, leaf: str) -> list[str]:
        graph = self._leaf(leaf)
        return [label for label in graph.labels if label] if graph else []

    def words_of(self, value: SGraph) -> list[str]:
        return [label for node in value.layout.order if (label := value.labels[node])]

    def with_words(self, leaf: str, words: Sequence[str]) -> SGraph | None:
        graph, others = self._leaf(leaf), iter(words)
        return graph and replace(graph, labels=[label and next(others) for label in graph.labels], literals={})

    def read(self, text: str) -> SGraph:
        return parse_graph(text)

    def goal_facts(self, graph: SGraph) -> list[tuple[Relation, int]]:
        """Return the facts about an input that `goal_atoms` asks for."""
        return []

    def goal_atoms(self, sort: Sort) -> list[Atom] | None:
        """Return what must hold of the nodes of a final state. Here, the input's sources do not matter."""
        return []

    def decompose(self, value: Any) -> Decomposition:
        if not isinstance(value, SGraph):
            raise VandaError(f"a graph algebra cannot take a {type(value).__name__} as its input")
        nodes = len(value.labels)
        require_size(nodes + len(value.edges))
        facts, words, incident = Facts(2), list[str](), [0] * nodes
        for node, label in enumerate(value.labels):
            if label:
                facts.add(("label", label), node, arc=len(words), part=nodes + len(words))
                facts.add(ANY_LEAF, node, arc=len(words), part=nodes + len(words))
                incident[node] = 1 << nodes + len(words)
                words.append(label)
        for part, (start, label, end) in enumerate(value.edges, nodes + len(words)):
            facts.add(("edge", label), start, end, part=part)
            if start == end:
                facts.add(("loop", label), start, part=part)
            incident[start] |= 1 << part
            incident[end] |= 1 << part
        for relation, node in self.goal_facts(value):
            facts.add(relation, node)
        every = np.arange(nodes)
        facts.add_columns(_NODE, every)
        facts.add_columns(SAME, every, every)
        bits = _bit_rows(incident, nodes + len(words) + len(value.edges))
        return facts.decomposition(_Subgraphs(self), StringAutomaton.from_sentence(words), bits)


def _bit_rows(sets: list[int], bits: int) -> Array:
    words = bits // 64 + 1
    packed = bytearray().join(each.to_bytes(8 * words, "little") for each in sets)
    return np.frombuffer(packed, "<i8").astype(np.int64, copy=False).reshape(len(sets), words)


@dataclass(frozen=True)
class _Subgraphs(ImageScheme):
    """A state is the input's nodes at the sources of a subgraph, in the order of its `Sort`."""

    algebra: GraphAlgebra

    def goal(self, sort: Any, width: int) -> Clause | None:
        atoms = self.algebra.goal_atoms(sort)
        return None if atoms is None else Clause((), [(0, range(width)), *atoms], closed=range(width))

    def clause(self, image: Image, sorts: Mapping[int, Any]) -> SortedClause | None:
        gluing = Gluing()
        children = {child: gluing.add_sort(sort) for child, sort in sorts.items()}

        def glue(node: Image, arguments: list[Any]) -> Boundary | None:
            if isinstance(node, Variable):
                return children[node.child]
            return None if None in arguments else self.algebra.glue(gluing, node.label, arguments)

        def nodes(boundary: Boundary, sort: Sort) -> list[int]:
            return [gluing.node(boundary.sources[names[0]]) for names in sort.nodes]

        boundary = rewrite(image, glue)
        if boundary is None:
            return None
        body = _facts_of(gluing) + [(child, nodes(children[child], sort)) for child, sort in sorts.items()]
        every = set(map(gluing.node, range(len(gluing.labels))))
        body += [(_NODE, (node,)) for node in every.difference(*(names for _, names in body))]
        sort = gluing.sort(boundary)
        result = nodes(boundary, sort)
        clause = Clause(result, body, every.difference(result))
        return SortedClause(sort, clause, not gluing.is_tidy) if _is_connected(body) else None


def _facts_of(gluing: Gluing) -> list[Atom]:
    atoms: list[Atom] = [
        (ANY_LEAF if label == WILDCARD.label else ("label", label), (gluing.node(node),))
        for node, label in enumerate(gluing.labels)
        if label
    ]
    for first, label, last in gluing.edges:
        start, end = gluing.node(first), gluing.node(last)
        atoms.append((("loop", label), (start,)) if start == end else (("edge", label), (start, end)))
    return atoms


def _is_connected(body: Sequence[Atom]) -> bool:
    """A graph has few connected subgraphs, but very many others."""
    reached, waiting = set(body[0][1]), body[1:]
    while joined := [names for _, names in waiting if not reached.isdisjoint(names)]:
        waiting = [atom for atom in waiting if reached.isdisjoint(atom[1])]
        reached.update(*joined)
    return not waiting
