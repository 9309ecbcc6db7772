"""Graphs with labelled nodes and edges, in which some nodes have names called sources."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import eq
from typing import TYPE_CHECKING, NamedTuple

from vanda_py.algebras.penman_text import INVERSE, Edge, GraphParts, Node, format_nodes, read_graphs, variable_names
from vanda_py.core.display import Displayed

if TYPE_CHECKING:
    import networkx as nx

ROOT = "root"
TYPE_MARK = "--TYPE--"

_COLOUR_ROUNDS = 3


class Branch(NamedTuple):
    """An edge as it is written under one of its ends."""

    label: str
    node: int
    """The other end."""
    is_inverse: bool
    """Whether the edge comes from that end."""
    opens: bool
    """Whether that end is written out here."""


class Layout(NamedTuple):
    """A spanning tree of each connected part of a graph."""

    tops: list[int]
    branches: list[list[Branch]]
    order: list[int]
    """The nodes as they are written, which is in preorder."""


@dataclass(frozen=True, eq=False, repr=False)
class SGraph(Displayed):
    """A directed graph whose nodes are numbered from 0. `str` gives it on one line in PENMAN notation.

    Graphs are equal if they are isomorphic, with their labels and sources. The source `root` does not count
    for that: it says which node is written first.
    """

    labels: Sequence[str | None]
    edges: Sequence[Edge] = ()
    """Each is (node, label, node), and none occurs twice."""
    sources: Mapping[str, int] = field(default_factory=dict)
    literals: Mapping[int, str] = field(default_factory=dict)
    """How the nodes were spelled that had no variable, such as `"Ann"` in `:op1 "Ann"`."""
    type: Hashable = None
    """In the apply-modify algebra, what the graph still asks for."""

    @cached_property
    def layout(self) -> Layout:
        """How the graph is written. Edges point down the trees wherever they can."""
        leaving: list[list[Edge]] = [[] for _ in self.labels]
        entering: list[list[Edge]] = [[] for _ in self.labels]
        for edge in sorted(self.edges, key=lambda edge: edge[1]):
            leaving[edge[0]].append(edge)
            entering[edge[2]].append(edge)
        tops, opened_by = self._spanning_trees(leaving, entering)
        inverted = {edge for node, edge in opened_by.items() if edge and edge[0] == node}
        branches = [
            [Branch(edge[1], edge[2], False, opened_by[edge[2]] == edge) for edge in out if edge not in inverted]
            + [Branch(edge[1], edge[0], True, True) for edge in into if edge in inverted]
            for out, into in zip(leaving, entering, strict=True)
        ]
        order, pending = [], tops[::-1]
        while pending:
            order.append(node := pending.pop())
            pending += [branch.node for branch in reversed(branches[node]) if branch.opens]
        return Layout(tops, branches, order)

    def _spanning_trees(
        self, leaving: list[list[Edge]], entering: list[list[Edge]]
    ) -> tuple[list[int], dict[int, Edge | None]]:
        """Search breadth-first, and go against an edge only when no other is left."""
        tops, opened_by = [], dict[int, Edge | None]()
        nodes = sorted(range(len(self.labels)), key=lambda n: (n != self.sources.get(ROOT), bool(entering[n])))
        for top in (node for node in nodes if node not in opened_by):
            tops.append(top)
            along, against = deque[tuple[int, Edge | None]]([(top, None)]), deque[tuple[int, Edge | None]]()
            while along or against:
                node, edge = (along or against).popleft()
                if node not in opened_by:
                    opened_by[node] = edge
                    along += [(edge[2], edge) for edge in leaving[node]]
                    against += [(edge[0], edge) for edge in entering[node]]
        return tops, opened_by

    def sources_at(self, node: int) -> list[str]:
        """Return the names of a node's sources."""
        return sorted(name for name, holder in self.sources.items() if holder == node)

    def format(self, indent: int | None = None) -> str:
        """Write the graph in PENMAN notation, on several lines with `indent`. A lone source `root` is left out."""
        (tops, branches, order), marks = self.layout, self.sources.keys() != {ROOT}
        shared = {branch.node for each in branches for branch in each if not branch.opens or branch.is_inverse}
        shared.update(tops, self.sources.values())
        literals = {node: text for node, text in self.literals.items() if node not in shared and not branches[node]}
        names = variable_names({node: self.labels[node] for node in order if node not in literals}) | literals
        written: dict[int, Node] = {}
        for node in reversed(order):
            edges = [
                (label + INVERSE * is_inverse, written[end] if opens and end not in literals else names[end])
                for label, end, is_inverse, opens in branches[node]
            ]
            written[node] = Node(names[node], self.sources_at(node) if marks else [], self.labels[node], edges)
        return format_nodes([written[top] for top in tops], indent) + (f"{TYPE_MARK}{self.type}" if self.type else "")

    def to_networkx(self) -> nx.MultiDiGraph[int]:
        """Return the graph with the attribute `label` on its edges, and `label` and `sources` on its nodes."""
        import networkx as nx

        graph: nx.MultiDiGraph[int] = nx.MultiDiGraph()
        for node, label in enumerate(self.labels):
            graph.add_node(node, label=label, sources=self.sources_at(node))
        graph.add_edges_from((start, end, {"label": label}) for start, label, end in self.edges)
        return graph

    @staticmethod
    def from_networkx(graph: nx.DiGraph[Hashable]) -> SGraph:
        """Return the graph of a directed NetworkX graph that has the attributes of `to_networkx`."""
        numbers = {node: number for number, node in enumerate(graph)}
        edges = ((numbers[start], own.get("label", ""), numbers[end]) for start, end, own in graph.edges(data=True))
        sources = {name: numbers[node] for node in graph for name in graph.nodes[node].get("sources", ())}
        return SGraph([graph.nodes[node].get("label") for node in graph], list(dict.fromkeys(edges)), sources)

    @cached_property
    def _looks(self) -> list[Hashable]:
        """What an isomorphism must keep of each node: its label and sources, and a hash of its surroundings."""
        own = [(label, *(s for s in self.sources_at(node) if s != ROOT)) for node, label in enumerate(self.labels)]
        colours = list(map(hash, own))
        for _ in range(_COLOUR_ROUNDS):
            before = colours.copy()
            for start, label, end in self.edges:
                colours[start] += hash((label, before[end], 0))
                colours[end] += hash((label, before[start], 1))
        return list(zip(own, colours, strict=True))

    def _simple(self) -> nx.DiGraph[int]:
        import networkx as nx

        graph: nx.DiGraph[int] = nx.DiGraph()
        graph.add_nodes_from((node, {"look": look}) for node, look in enumerate(self._looks))
        for start, label, end in self.edges:
            graph.add_edge(start, end)
            graph.edges[start, end][label,] = True  # type: ignore[index]
        return graph

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, SGraph) or hash(self) != hash(other) or self.type != other.type:
            return False
        if len(set(self._looks)) == len(self.labels) == len(other.labels):
            # The nodes all look different, which leaves one way to match them.
            ours, theirs = ({(g._looks[a], label, g._looks[b]) for a, label, b in g.edges} for g in (self, other))
            return ours == theirs and set(self._looks) == set(other._looks)
        import networkx as nx

        return nx.is_isomorphic(self._simple(), other._simple(), node_match=eq, edge_match=eq)

    def __hash__(self) -> int:
        return hash(sum(map(hash, self._looks)))

    def __str__(self) -> str:
        return self.format()

    def __repr__(self) -> str:
        return f"<SGraph {self}>"


def parse_graph(text: str) -> SGraph:
    """Read a graph in PENMAN notation, such as `(w / want :ARG0 (b / boy))`.

    Sources follow a variable, as in `(b<subj>)`. If there are none, the first node is the source `root`.
    """
    parts: GraphParts = read_graphs(text)
    return SGraph(parts.labels, list(parts.edges), parts.sources or {ROOT: 0}, parts.literals)
