"""Glues graphs together at their sources. This serves to evaluate terms, and to turn them into clauses."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple

from vanda_py.algebras.penman_text import Edge
from vanda_py.algebras.s_graph import SGraph


class Boundary(NamedTuple):
    """What further operations see of a graph in a `Gluing`."""

    sources: Mapping[str, int]
    type: Hashable = None


class Sort(NamedTuple):
    """A boundary apart from any graph."""

    nodes: tuple[tuple[str, ...], ...]
    """The sources of each node that has some, in the order of the alphabet."""
    type: Hashable


class Gluing:
    """Graphs side by side, some of whose nodes have been fused."""

    def __init__(self) -> None:
        self.labels: list[str | None] = []
        self.edges: list[Edge] = []
        self.literals: dict[int, str] = {}
        self._fused_with: list[int] = []
        self.is_tidy = True
        """Whether no absent source was forgotten, and none was renamed to a name in use. Alto parses no others."""

    def add(self, graph: SGraph) -> Boundary:
        """Add a copy of a graph."""
        first = len(self.labels)
        self.labels += graph.labels
        self._fused_with += range(first, len(self.labels))
        self.edges += [(first + start, label, first + end) for start, label, end in graph.edges]
        self.literals.update((first + node, text) for node, text in graph.literals.items())
        return Boundary({name: first + node for name, node in graph.sources.items()}, graph.type)

    def add_sort(self, sort: Sort) -> Boundary:
        """Add only the source nodes of some graph."""
        sources = {name: node for node, names in enumerate(sort.nodes) for name in names}
        return self.add(SGraph([None] * len(sort.nodes), (), sources, type=sort.type))

    def node(self, node: int) -> int:
        """Return the node that stands for all that are fused with a given one."""
        while self._fused_with[node] != node:
            node = self._fused_with[node]
        return node

    def merge(self, first: Boundary, second: Boundary) -> Boundary:
        """Fuse the nodes that have the same source. Of two labels, the one that was added later stays."""
        for name in sorted(first.sources.keys() & second.sources.keys()):
            kept, fused = self.node(first.sources[name]), self.node(second.sources[name])
            if kept != fused:
                self._fused_with[fused] = kept
        return Boundary({**first.sources, **second.sources}, first.type)

    def rename(self, boundary: Boundary, names: Mapping[str, str]) -> Boundary | None:
        """Rename some sources at once, all of which must be there. A node whose source's name is taken loses it."""
        if not names.keys() <= boundary.sources.keys():
            return None
        sources = {name: node for name, node in boundary.sources.items() if name not in names}
        sources |= {new: boundary.sources[old] for old, new in names.items()}
        self.is_tidy &= len(sources) == len(boundary.sources)
        return Boundary(sources, boundary.type)

    def forget(self, boundary: Boundary, names: Iterable[str]) -> Boundary:
        """Take some sources away."""
        sources = dict(boundary.sources)
        for name in names:
            self.is_tidy &= sources.pop(name, None) is not None
        return Boundary(sources, boundary.type)

    def sort(self, boundary: Boundary) -> Sort:
        """Return the sort of a graph."""
        names: dict[int, list[str]] = {}
        for name in sorted(boundary.sources):
            names.setdefault(self.node(boundary.sources[name]), []).append(name)
        return Sort(tuple(map(tuple, names.values())), boundary.type)

    def graph(self, boundary: Boundary) -> SGraph:
        """Return all that has been added as one graph."""
        kept: dict[int, int] = {}
        numbers = [kept.setdefault(self.node(node), len(kept)) for node in range(len(self.labels))]
        labels: list[str | None] = [None] * len(kept)
        for number, label in zip(numbers, self.labels, strict=True):
            if label is not None:
                labels[number] = label
        edges = dict.fromkeys((numbers[start], label, numbers[end]) for start, label, end in self.edges)
        sources = {name: numbers[node] for name, node in boundary.sources.items()}
        literals = {numbers[node]: text for node, text in self.literals.items()}
        return SGraph(labels, list(edges), sources, literals, boundary.type)
