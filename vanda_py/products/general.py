"""The input product for any algebra: inverse homomorphism and intersection in one bottom-up pass.

`joins` compiles the grammar, `chart` runs the joins on an input's facts, and this module reads off the forest.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from vanda_py.core import limits
from vanda_py.core.decomposition import ARC, FINAL, RELATION, SAME, Decomposition
from vanda_py.core.forest import Forest, MatchValues
from vanda_py.core.grammar import Grammar
from vanda_py.core.weights import INPUT_SCORE, weight_of
from vanda_py.errors import VandaError
from vanda_py.products.chart import CHARTS, FAR, Chart, Given, fill_chart
from vanda_py.products.join_table import TRUTH, Joins, Program
from vanda_py.products.joins import program_of
from vanda_py.products.unpacking import CHART_TOO_LARGE, Unpacked, forest_node, unpack
from vanda_py.runtime.arrays import NONE, OUT_OF_SPACE, Array, record
from vanda_py.runtime.jit import inline, kernel
from vanda_py.runtime.machine import int64

Result = TypeVar("Result")

_GRAPH_TOO_DENSE = "the chart has more than {limit:,} entries; the graph has a node with too many edges"
_WILDCARD_RELATION = 0

_WRITTEN = record(edges=np.int64, tails=np.int64, arcs=np.int64, choices=np.int64)


class _Reading(NamedTuple):
    """What it takes to turn the links below an item into edges."""

    facts: Array
    scores: Array
    """Those of the facts, weighted and with their arcs'."""
    own_scores: Array
    """Those that the decomposition gives its facts."""
    edge_scores: Array
    """Receives the sum of `own_scores` for each edge."""
    pending: Array
    """A stack of items."""
    choices: Array
    """The link that is taken at each item between the edge's head and its tails, in preorder."""
    written: Array


def general_product(grammar: Grammar, decomposition: Decomposition, on: str, max_span: int | None) -> Forest:
    """Return the forest of the derivations whose image in `on` the decomposition accepts."""
    program = program_of(grammar, on, decomposition.scheme)
    scored = decomposition.facts, *_fact_scores(grammar, decomposition)

    def read(chart: Chart) -> Forest:
        edge_scores = np.zeros(0)

        def fill(space: Unpacked) -> tuple[int, int, int, int]:
            nonlocal edge_scores
            edge_scores = np.empty(len(space.edges))
            pending, choices = np.empty((2, program.largest + 1), np.int32)
            reading = _Reading(*scored, edge_scores, pending, choices, np.zeros(1, _WRITTEN))
            return _unpack(chart, program.joins, reading, space)

        graph, matches, read_arcs = unpack(fill)
        is_weighted = decomposition.scores is not None
        scorers = (MatchValues([INPUT_SCORE], edge_scores[: len(matches), None].copy()),) if is_weighted else ()
        return Forest(grammar, decomposition.input, on, program.rule_list, graph, matches, read_arcs, scorers)

    return _with_chart(program, decomposition, max_span, read)


def covered_spans(grammar: Grammar, decomposition: Decomposition, on: str, max_span: int | None) -> Array:
    """Return a row (start, stop, state) for each stretch of the input that some state derives without a gap."""
    program = program_of(grammar, on, decomposition.scheme)

    def read(chart: Chart) -> Array:
        items = chart.items[: chart.counts["items"][0]]
        items = items[(items["words"] > 0) & (items["words"] >= items["stop"] - items["start"])]
        states = program.joins.states[items["kind"]]
        spans: Array = np.column_stack([items["start"], items["stop"], states])[states != NONE]
        return spans

    return _with_chart(program, decomposition, max_span, read)


def _fact_scores(grammar: Grammar, decomposition: Decomposition) -> tuple[Array, Array]:
    facts = decomposition.facts
    scores = own = np.zeros(len(facts))
    if decomposition.scores is not None:
        own, scores = decomposition.scores, decomposition.scores * weight_of(grammar.weights, INPUT_SCORE)
    if decomposition.input.features is not None:
        arc_scores, final_scores = decomposition.input.scores(grammar.weights)
        scores = scores + np.append(arc_scores, 0.0)[facts[:, ARC]] + np.append(final_scores, 0.0)[facts[:, FINAL]]
    return scores, own


def _with_chart(
    program: Program, decomposition: Decomposition, max_span: int | None, read: Callable[[Chart], Result]
) -> Result:
    if max_span is not None and decomposition.input.features is not None:
        raise VandaError("a span limit cannot be applied to an automaton over this algebra")
    width, cover_words = program.joins.picks.shape[1], decomposition.incident.shape[1]
    given = Given(
        facts=decomposition.facts,
        kinds=np.array([program.relations.get(relation, NONE) for relation in decomposition.relations], np.int32),
        truth=program.relations.get(TRUTH, NONE),
        arcs=decomposition.input.arcs,
        span=min(max_span or FAR, FAR),
        incident=decomposition.incident,
        has_distinct_nodes=cover_words > 0 and SAME not in program.relations,
    )

    def attempt(chart: Chart) -> Result | None:
        return read(chart) if fill_chart(chart, program.joins, given) else None

    # Wide items take the room of several.
    limit = limits.CHART_SIZE >> ((width + 2 * cover_words) // 8).bit_length()
    refusal = _GRAPH_TOO_DENSE if cover_words else CHART_TOO_LARGE
    result: Result = CHARTS.run(attempt, width, cover_words, limit=limit, refusal=refusal)
    return result


@inline
def _read_fact(reading: _Reading, forest: Unpacked, fact: int) -> None:
    """Add a fact's score and word to the edge that is being written."""
    written, arc = reading.written[0], reading.facts[fact, ARC]
    match = forest.matches[written.edges]
    match.score += reading.scores[fact]
    reading.edge_scores[written.edges] += reading.own_scores[fact]
    if reading.facts[fact, FINAL] != NONE:
        match.start, match.stop = 0, reading.facts[fact, FINAL]
    if arc != NONE:
        forest.read_arcs[written.arcs] = arc
        match.words += 1
        written.arcs += 1
        if reading.facts[fact, RELATION] == _WILDCARD_RELATION:
            match.arc = arc


@inline
def _follow_choices(chart: Chart, rules: Joins, reading: _Reading, forest: Unpacked, link: Any) -> None:
    """Walk from a rule's link down to its states and facts. Where no link is chosen yet, choose the first."""
    written, pending = reading.written[0], reading.pending
    pending[0], waiting, passed, slot = link.left, 1, 0, int64(rules.joins[link.cause].first_slot)
    while waiting > 0:
        waiting -= 1
        item = pending[waiting]
        if rules.states[chart.items[item].kind] != NONE:
            forest.tails[written.tails + rules.slots[slot]] = forest_node(chart.items, forest.queue, item)
            slot += 1
            continue
        if passed == written.choices:
            reading.choices[passed] = chart.items[item].link
            written.choices += 1
        way = chart.links[reading.choices[passed]]
        passed += 1
        for part in (way.right, way.left):
            pending[waiting] = part
            waiting += part != NONE
        if 0 <= ~way.cause < len(reading.facts):
            _read_fact(reading, forest, int64(~way.cause))


@inline
def _write_edge(chart: Chart, rules: Joins, reading: _Reading, forest: Unpacked, head: int, link: Any) -> None:
    top, written, bundle = forest.queue[head] if head else 0, reading.written[0], rules.joins[link.cause]
    item, edge, match = chart.items[top], forest.edges[written.edges], forest.matches[written.edges]
    match.start = item.start if item.words else max(chart.numbers[top, 0], 0)
    match.stop = item.stop if item.words else match.start
    match.first_read, match.words, match.arc, match.score = written.arcs, 0, NONE, 0.0
    reading.edge_scores[written.edges] = 0.0
    _follow_choices(chart, rules, reading, forest, link)
    edge.head, edge.first_tail, edge.rank = head, written.tails, bundle.rank
    edge.first_rule, edge.size, edge.match = bundle.first_rule, bundle.size, written.edges
    edge.score = match.score + rules.rule_scores[bundle.first_rule]
    written.edges += 1
    written.tails += bundle.rank


@inline
def _next_choices(chart: Chart, reading: _Reading) -> bool:
    """Advance the choices like an odometer, and say whether there were further ones."""
    written, choices = reading.written[0], reading.choices
    while written.choices > 0:
        following = chart.links[choices[written.choices - 1]].next
        if following != NONE:
            choices[written.choices - 1] = following
            return True
        written.choices -= 1
    return False


@kernel
def _unpack(chart: Chart, rules: Joins, reading: _Reading, forest: Unpacked) -> tuple[int, int, int, int]:
    """Write an edge for each choice of links between a state that the goal reaches and the states below it.

    Return the counts of edges, tails, nodes and arcs.
    """
    written, head = reading.written[0], int64(0)
    forest.queue[0] = 1
    while head < forest.queue[0]:
        link = chart.items[forest.queue[head] if head else 0].link
        while link != NONE:
            room = len(forest.tails) - max(written.tails, written.arcs)
            if written.edges == len(forest.edges) or room < len(reading.pending):
                for node in range(1, forest.queue[0]):  # The next attempt numbers the nodes anew.
                    chart.items[forest.queue[node]].node = NONE
                return OUT_OF_SPACE, 0, 0, 0
            _write_edge(chart, rules, reading, forest, head, chart.links[link])
            if not _next_choices(chart, reading):
                link = chart.links[link].next
        head += 1
    return written.edges, written.tails, head, written.arcs
