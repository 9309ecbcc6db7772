"""The apply-modify algebra (Groschwitz et al. 2017, "A constrained graph algebra for semantic parsing with AMRs")."""

from __future__ import annotations

import functools
import graphlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from vanda_py.algebras.gluing import Boundary, Gluing, Sort
from vanda_py.algebras.graphs import GraphAlgebra, read_constant
from vanda_py.algebras.s_graph import ROOT, TYPE_MARK, SGraph, parse_graph
from vanda_py.core.decomposition import Atom, Relation
from vanda_py.core.term_syntax import read_term
from vanda_py.core.terms import Term
from vanda_py.errors import VandaError

_UNIFY, _COREFERENCE, _MARKER = "_UNIFY_", "COREF_", "MARKER_"

_Request = tuple[str, str, str]


@dataclass(frozen=True)
class GraphType:
    """The sources that a graph wants filled. A graph that wants nothing has the type None."""

    sources: frozenset[str]
    requests: frozenset[_Request]
    """(a, b, c): what fills the source `a` must have a source `b`, which becomes this graph's `c`."""

    def renaming(self, source: str) -> dict[str, str]:
        """Return what becomes of the sources of the graph that fills a source."""
        return {theirs: ours for holder, theirs, ours in self.requests if holder == source}

    def is_ready(self, source: str) -> bool:
        """Say whether a source can be filled now, since no other's filler will bring it along."""
        return source in self.sources and all(ours != source for _, _, ours in self.requests)

    def request(self, source: str) -> GraphType | None:
        """Return the type of the graph that may fill a source."""
        names = {ours: theirs for theirs, ours in self.renaming(source).items()}
        requests = {(names[a], b, names[c]) for a, b, c in self.requests if a in names}
        return _type(set(names.values()), requests)

    def without(self, source: str) -> GraphType | None:
        """Return the type once a source that is ready has been filled."""
        return _type(set(self.sources - {source}), {each for each in self.requests if each[0] != source})

    def __str__(self) -> str:
        def spelled(source: str) -> str:
            below = sorted(self.renaming(source).items())
            return f"{source}({', '.join(f'{b}{_UNIFY}' * (b != c) + spelled(c) for b, c in below)})"

        return f"({', '.join(spelled(source) for source in sorted(self.sources) if self.is_ready(source))})"


def _type(sources: set[str], requests: set[_Request]) -> GraphType | None:
    return GraphType(frozenset(sources), frozenset(requests)) if sources else None


def _read_type(text: str) -> GraphType | None:
    """Read a type such as `(s, o(s), o2(s_UNIFY_o))`."""
    try:
        top = read_term("type" + text.replace("()", "").strip())
    except VandaError:
        raise VandaError(f"not a type: {text!r}; write one as (subj, obj(subj))") from None
    below: dict[str, dict[str, str]] = {}
    pending: list[tuple[str | None, Any]] = [(None, child) for child in top.children]
    while pending:
        holder, node = pending.pop()
        assert isinstance(node, Term)
        theirs, ours = node.label.partition(_UNIFY)[0], node.label.rpartition(_UNIFY)[2]
        below.setdefault(ours, {})
        if holder is not None and below[holder].setdefault(ours, theirs) != theirs:
            raise VandaError(f"not a type: {text!r} gives {ours} two names under {holder}")
        pending += [(ours, child) for child in node.children]
    try:
        for source in graphlib.TopologicalSorter(below).static_order():
            # A filler brings along what its own fillers will.
            below[source] = {further: further for ours in below[source] for further in below[ours]} | below[source]
    except graphlib.CycleError:
        raise VandaError(f"not a type: in {text!r}, a source asks for itself") from None
    if any(len(set(names.values())) < len(names) for names in below.values()):
        raise VandaError(f"not a type: {text!r} asks for one source twice")
    return _type(set(below), {(holder, theirs, ours) for holder in below for ours, theirs in below[holder].items()})


@functools.lru_cache(1 << 17)
def _read_typed_constant(leaf: str) -> SGraph:
    if leaf.startswith(_COREFERENCE):
        return SGraph([None], (), {ROOT: 0, "COREF" + leaf.removeprefix(_COREFERENCE): 0})
    graph, _, type = (leaf.split("_", 2)[-1] if leaf.startswith(_MARKER) else leaf).partition(TYPE_MARK)
    return replace(read_constant(graph), type=_read_type(type))


class ApplyModifyGraphAlgebra(GraphAlgebra):
    """A leaf is `graph--TYPE--type`. `APP_a(f, x)` fills f's source `a` with x; `MOD_a(h, m)` fills m's with h.

    A value is an `SGraph`. A term whose types do not fit has none.
    """

    name = "apply-modify-graph"
    alto_class = "de.up.ling.irtg.algebra.graph.ApplyModifyGraphAlgebra"
    operations = "APP_source(head, argument) and MOD_source(head, modifier)"

    def constant(self, leaf: str) -> SGraph:
        return _read_typed_constant(leaf)

    def operation(self, label: str, arity: int) -> tuple[str, list[str]] | None:
        kind, _, source = label.partition("_")
        return (kind, [source]) if kind in ("APP", "MOD") and source and arity == 2 else None

    def operate(self, gluing: Gluing, kind: str, names: list[str], arguments: Sequence[Boundary]) -> Boundary | None:
        return (_apply if kind == "APP" else _modify)(gluing, names[0], *arguments)

    def read(self, text: str) -> SGraph:
        written, _, type = text.partition(TYPE_MARK)
        graph = parse_graph(written)
        return replace(graph, sources={ROOT: 0, **graph.sources}, type=_read_type(type) if type else None)

    def goal_facts(self, graph: SGraph) -> list[tuple[Relation, int]]:
        roots = [graph.sources[ROOT]] if ROOT in graph.sources else range(len(graph.labels))
        return [((ROOT, graph.type), root) for root in roots]

    def goal_atoms(self, sort: Sort) -> list[Atom] | None:
        """A parse has the input's root and type."""
        return [((ROOT, sort.type), (node,)) for node, names in enumerate(sort.nodes) if ROOT in names] or None


def _apply(gluing: Gluing, source: str, head: Boundary, argument: Boundary) -> Boundary | None:
    type = head.type
    if not isinstance(type, GraphType) or not type.is_ready(source) or type.request(source) != argument.type:
        return None
    names = {theirs: ours for theirs, ours in type.renaming(source).items() if theirs in argument.sources}
    renamed = gluing.rename(argument, names | {ROOT: source})
    return renamed and gluing.forget(gluing.merge(head, renamed), [source])._replace(type=type.without(source))


def _modify(gluing: Gluing, source: str, head: Boundary, modifier: Boundary) -> Boundary | None:
    type = modifier.type
    if not isinstance(type, GraphType) or not type.is_ready(source) or type.request(source):
        return None
    rest, own = type.without(source), head.type
    if rest and not (isinstance(own, GraphType) and rest.sources <= own.sources and rest.requests <= own.requests):
        return None
    renamed = gluing.rename(gluing.forget(modifier, {ROOT} & modifier.sources.keys()), {source: ROOT})
    return renamed and gluing.merge(head, renamed)
