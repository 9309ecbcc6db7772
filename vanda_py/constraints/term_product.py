"""Keeps the derivations in which each term is read whole by one rule, which writes one of its forms for it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from vanda_py.constraints.bundles import with_edges
from vanda_py.core.forest import EDGE, NO_GRAPH, Forest, Graph
from vanda_py.runtime.arrays import NONE, Array, Ragged, record
from vanda_py.runtime.jit import inline, kernel
from vanda_py.runtime.machine import int64

_FREE, _INSIDE, _BARRED = -1, -2, -3
"""What an arc is if it does not begin a term: no part of one, a later word of one, or another reading of its words."""

_TERM = record(length=np.int32, first_form=np.int32, stop_form=np.int32)
_UNKNOWN_WORD = 1 << 30


class Demand(NamedTuple):
    """The tokens of an input from `start` to `stop` must become one of some rows of words."""

    start: int
    stop: int
    forms: Sequence[Sequence[str]]


class _Terms(NamedTuple):
    of_arcs: Array
    """The term that each arc begins, or what else it is."""
    entries: Array
    forms: Ragged


class _Rules(NamedTuple):
    numbers: Array
    """With `scores`, the rule list."""
    scores: Array
    sources: Ragged
    targets: Ragged
    links: Ragged
    has_links: bool
    is_reversed: bool


def term_product(forest: Forest, demands: Sequence[Demand], on: str) -> Forest:
    """Return the derivations that meet some demands, which must not overlap."""
    grammar, graph = forest.grammar, forest.graph
    source, target = (grammar.interpretation(side).yields for side in (forest.source, on))
    linked = list(grammar.interpretations)[:2]
    has_links, is_reversed = {forest.source, on} == set(linked), forest.source != linked[0]
    rules = _Rules(
        forest.rule_list.rules, forest.rule_list.scores, source, target, grammar.links, has_links, is_reversed
    )
    edges, derived = np.empty(graph.edges["size"].sum(), EDGE), np.zeros(forest.node_count, bool)
    count = _filter(graph, forest.matches, forest.read_arcs, rules, _numbered(forest, demands, on), derived, edges)
    return (
        with_edges(forest, edges[:count], graph.tails, len(derived)) if derived[-1] else replace(forest, graph=NO_GRAPH)
    )


def _numbered(forest: Forest, demands: Sequence[Demand], on: str) -> _Terms:
    roles = {place: _INSIDE for start, stop, _ in demands for place in range(start, stop)}
    roles |= {demand.start: number for number, demand in enumerate(demands)}
    of_arcs, last = [], NONE
    for place in forest.input.positions or range(len(forest.input.words)):
        # A token's own word comes before its other readings.
        of_arcs.append(_FREE if place not in roles else _BARRED if place == last else roles[place])
        last = place
    known = forest.grammar.interpretation(on).words.ids
    forms = [[known.get(word, _UNKNOWN_WORD) for word in form] for demand in demands for form in demand.forms]
    ends = accumulate(len(demand.forms) for demand in demands)
    entries = [(stop - start, end - len(own), end) for (start, stop, own), end in zip(demands, ends, strict=True)]
    return _Terms(np.array(of_arcs, np.int32), np.array(entries, _TERM), Ragged.from_rows(forms))


@kernel
def _filter(
    graph: Graph, matches: Array, read_arcs: Array, rules: _Rules, terms: _Terms, derived: Array, kept: Array
) -> int:
    """Write the edges that stay, mark the nodes that still have a derivation, and return the number of edges."""
    count = 0
    for group in range(len(graph.groups) - 1):
        first_kept, has_grown = count, True
        while has_grown:
            count, has_grown = first_kept, False
            for edge in graph.edges[graph.groups[group].first_edge : graph.groups[group + 1].first_edge]:
                match, before = matches[edge.match], count
                if _all_derived(graph.tails[edge.first_tail : edge.first_tail + edge.rank], derived):
                    count = _keep(
                        edge, read_arcs[match.first_read : match.first_read + match.words], rules, terms, kept, count
                    )
                if count > before and not derived[edge.head]:
                    derived[edge.head], has_grown = True, graph.groups[group].cyclic
    return count


@inline
def _all_derived(nodes: Array, derived: Array) -> bool:
    result = True
    for node in nodes:
        result &= derived[node]
    return result


@inline
def _keep(edge: Any, arcs: Array, rules: _Rules, terms: _Terms, kept: Array, count: int) -> int:
    """Write an edge whole, or else an edge for each of its rules that obeys. Return the new number of edges."""
    is_free, first = True, count
    for arc in arcs:
        is_free &= terms.of_arcs[arc] == _FREE
    for position in range(edge.first_rule, edge.first_rule + (0 if is_free else edge.size)):
        if _obeys(int64(rules.numbers[position]), arcs, rules, terms):
            kept[count] = edge
            kept[count].first_rule, kept[count].size = position, 0
            kept[count].score += rules.scores[position] - rules.scores[edge.first_rule]
            count += 1
    if is_free or count - first == edge.size:
        kept[first], count = edge, first + 1
    return count


@inline
def _obeys(rule: int, arcs: Array, rules: _Rules, terms: _Terms) -> bool:
    offsets, symbols = rules.sources
    source, read, term_stop = symbols[offsets[rule] : offsets[rule + 1]], 0, 0
    for place in range(len(source)):
        role = terms.of_arcs[arcs[read]] if source[place] >= 0 else _FREE
        read += source[place] >= 0
        if role == _BARRED or (role == _INSIDE) != (place < term_stop):
            return False
        if role >= 0:
            term_stop = place + terms.entries[role].length
            if not _writes_form(rule, place, terms.entries[role], rules, terms.forms):
                return False
    return term_stop <= len(source)


@inline
def _writes_form(rule: int, place: int, term: Any, rules: _Rules, forms: Ragged) -> bool:
    """Say whether a rule has a form of a term, with both ends linked to that term."""
    offsets, symbols = rules.targets
    target = symbols[offsets[rule] : offsets[rule + 1]]
    for number in range(term.first_form, term.stop_form):
        form = forms.values[forms.offsets[number] : forms.offsets[number + 1]]
        for start in range(len(target) - len(form) + 1):
            length = 0
            while length < len(form) and target[start + length] == form[length]:
                length += 1
            if length == len(form) and (
                _is_linked(rule, place, term, start, rules) and _is_linked(rule, place, term, start + length - 1, rules)
            ):
                return True
    return False


@inline
def _is_linked(rule: int, place: int, term: Any, word: int, rules: _Rules) -> bool:
    """A rule without links of its own links each of its words to each."""
    links = rules.links.values[rules.links.offsets[rule] : rules.links.offsets[rule + 1]]
    for link in links:
        here, there = (link.target, link.source) if rules.is_reversed else (link.source, link.target)
        if there == word and place <= here < place + term.length:
            return True
    return len(links) == 0 or not rules.has_links
