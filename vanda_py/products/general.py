"""The input product for any algebra: inverse homomorphism and intersection in one bottom-up pass.

An item is a kind with a state of the decomposition. Items find their partners through an index on
the numbers that must agree (Groschwitz, Koller and Johnson 2016, "Efficient techniques for parsing
with tree automata"), so no pair is tried in vain.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from vanda_py.core import limits
from vanda_py.core.decomposition import ARC, FINAL, RELATION, VALUES, WIDTH, Decomposition
from vanda_py.core.forest import Forest, MatchValues
from vanda_py.core.grammar import Grammar
from vanda_py.core.weights import INPUT_SCORE, weight_of
from vanda_py.errors import VandaError
from vanda_py.products.joins import GOAL_KIND, TRUTH, Program, program_of
from vanda_py.products.unpacking import CHART_TOO_LARGE, Unpacked, forest_node, unpack
from vanda_py.runtime.arrays import NONE, OUT_OF_SPACE, Array, Scratch, record
from vanda_py.runtime.jit import inline, kernel
from vanda_py.runtime.machine import int64, scramble

Result = TypeVar("Result")

# An entry of the index is an item too. Its kind is a port, and its numbers are the key.
_ITEM = record(
    kind=np.int32,
    link=np.int32,  # The ways to derive the item; for an entry of the index, the items that it lists.
    node=np.int32,  # A state's node in the forest; for an entry of the index, the items that wait on it.
    words=np.int32,  # With `start` and `stop`, the input that its first derivation reads.
    start=np.int32,
    stop=np.int32,
)
_LINK = record(left=np.int32, right=np.int32, cause=np.int32, next=np.int32)  # `cause` is a join or `~fact`.
_ITEMS, _LINKS, _FULL = range(3)
_FAR = 1 << 30


class _Chart(NamedTuple):
    items: Array
    numbers: Array
    """Those of each item. The row after the last item's is where a new one is put together."""
    links: Array
    table: Array
    counts: Array


_CHARTS = Scratch(
    lambda size: _Chart(
        np.empty(size, _ITEM),
        np.empty((size + 1, WIDTH), np.int32),
        np.empty(size, _LINK),
        np.empty(2 * size, np.int32),
        np.empty(3, int),
    ),
    1 << 10,
)


def general_product(grammar: Grammar, decomposition: Decomposition, on: str, max_span: int | None) -> Forest:
    """Return the forest of the derivations whose image in `on` the decomposition accepts."""
    program, facts = program_of(grammar, on, decomposition.scheme), decomposition.facts
    scores = own = np.zeros(len(facts))
    if decomposition.scores is not None:
        own, scores = decomposition.scores, decomposition.scores * weight_of(grammar.weights, INPUT_SCORE)
    if decomposition.input.features is not None:
        arc_scores, final_scores = decomposition.input.scores(grammar.weights)
        scores = scores + np.append(arc_scores, 0.0)[facts[:, ARC]] + np.append(final_scores, 0.0)[facts[:, FINAL]]
    given = facts, scores, own

    def read(chart: _Chart) -> Forest:
        own_scores = np.zeros(0)

        def fill(space: Unpacked) -> tuple[int, int, int, int]:
            nonlocal own_scores
            own_scores, path = np.empty(len(space.edges)), np.empty((2, program.largest + 1), np.int32)
            rules = program.joins.values, program.slots, program.rule_list.scores, program.state_kinds
            items = chart.items[: chart.counts[_ITEMS]]
            return _unpack(*rules, *given, items, chart.numbers, chart.links, path, own_scores, *space)

        graph, matches, read_arcs = unpack(fill)
        scorers = (
            (MatchValues([INPUT_SCORE], own_scores[: len(matches), None].copy()),)
            if decomposition.scores is not None
            else ()
        )
        return Forest(grammar, decomposition.input, on, program.rule_list, graph, matches, read_arcs, scorers)

    return _with_chart(program, decomposition, max_span, read)


def covered_spans(grammar: Grammar, decomposition: Decomposition, on: str, max_span: int | None) -> Array:
    """Return a row (start, stop, state) for each stretch of the input that some state derives without a gap."""
    program = program_of(grammar, on, decomposition.scheme)

    def read(chart: _Chart) -> Array:
        items = chart.items[: chart.counts[_ITEMS]]
        is_whole = (items["words"] > 0) & (items["words"] >= items["stop"] - items["start"])
        items = items[(items["kind"] > GOAL_KIND) & (items["kind"] < program.state_kinds) & is_whole]
        states = (items["kind"] - 1) // (len(decomposition.scheme.widths) + 1)
        return np.column_stack([items["start"], items["stop"], states])

    return _with_chart(program, decomposition, max_span, read)


def _with_chart(
    program: Program, decomposition: Decomposition, max_span: int | None, read: Callable[[_Chart], Result]
) -> Result:
    if max_span is not None and decomposition.input.features is not None:
        raise VandaError("a span limit cannot be applied to an automaton over this algebra")
    kinds = np.array([program.relations.get(relation, NONE) for relation in decomposition.relations], np.int32)
    given: tuple[Any, ...] = decomposition.facts, kinds, program.relations.get(TRUTH, NONE), decomposition.input.arcs
    rules: tuple[Any, ...] = (
        *program.joins,
        *program.ports,
        program.picks,
        program.state_kinds,
        min(max_span or _FAR, _FAR),
    )

    def attempt(chart: _Chart) -> Result | None:
        _recognize(*given, *rules, *chart)  # type: ignore[call-arg]
        return None if chart.counts[_FULL] else read(chart)

    result: Result = _CHARTS.run(attempt, limit=limits.CHART_SIZE, refusal=CHART_TOO_LARGE)
    return result


@inline
def _item(chart: _Chart, kind: int, words: int, start: int, stop: int) -> int:
    """Find the item whose numbers have been put together, putting it on the agenda if it is new."""
    items, numbers, _, table, counts = chart
    index: int = counts[_ITEMS]
    key = kind
    for place in range(WIDTH):
        key = key * 0x2545F4914F6CDD1D + numbers[index, place]
    slot = scramble(key) & (len(table) - 1)
    while table[slot] != NONE:
        same = items[table[slot]].kind == kind
        for place in range(WIDTH):
            same &= numbers[table[slot], place] == numbers[index, place]
        if same:
            return int64(table[slot])  # type: ignore[no-any-return]
        slot = (slot + 1) & (len(table) - 1)
    if index == len(items):
        counts[_FULL] = True
        return 0
    counts[_ITEMS] += 1
    table[slot] = index
    item = items[index]
    item.kind, item.link, item.node, item.words, item.start, item.stop = kind, NONE, NONE, words, start, stop
    return index


@inline
def _put_together(chart: _Chart, picks: Array, row: int, left: int, right: int) -> None:
    for place in range(WIDTH):
        pick = picks[row, place]
        number = chart.numbers[left if pick < WIDTH else right, pick & (WIDTH - 1)]
        chart.numbers[chart.counts[_ITEMS], place] = 0 if pick == NONE else number


@inline
def _link(chart: _Chart, left: int, right: int, cause: int, following: int) -> int:
    """Return a new link in front of a chain."""
    index: int = chart.counts[_LINKS]
    if index == len(chart.links):
        chart.counts[_FULL] = True
        return following
    link = chart.links[index]
    link.left, link.right, link.cause, link.next = left, right, cause, following
    chart.counts[_LINKS] += 1
    return index


@inline
def _join(chart: _Chart, rules: tuple[Array, Array, int, int], number: int, own: int, other: int) -> None:
    joins, picks, state_kinds, span = rules
    join, items = joins[number], chart.items
    left, right = (own, other) if join.is_left else (other, own)
    words, start, stop = int64(items[left].words), int64(items[left].start), int64(items[left].stop)
    if right != NONE:
        words, start, stop = words + items[right].words, min(start, items[right].start), max(stop, items[right].stop)
    if GOAL_KIND < join.result < state_kinds and (0 < start < _FAR if join.glue else words > span):
        return
    _put_together(chart, picks, int64(join.pick), left, right)
    item = items[_item(chart, int64(join.result), words, start, stop)]
    item.link = _link(chart, left, right, number, int64(item.link))


@inline
def _entry(chart: _Chart, picks: Array, port: Any, item: int) -> Any:
    _put_together(chart, picks, int64(port.key), item, item)
    return chart.items[_item(chart, int64(port.port), int64(0), int64(0), int64(0))]


@kernel
def _recognize(
    facts: Array,
    kinds: Array,
    truth: int,
    arcs: Array,
    first_joins: Array,
    joins: Array,
    first_ports: Array,
    ports: Array,
    picks: Array,
    state_kinds: int,
    span: int,
    items: Array,
    numbers: Array,
    links: Array,
    table: Array,
    counts: Array,
) -> None:
    """Fill the chart. Its first item is the goal, which has links only if the input has a parse."""
    chart, rules, none = _Chart(items, numbers, links, table, counts), (joins, picks, state_kinds, span), int64(NONE)
    for slot in range(len(table)):
        table[slot] = NONE
    counts[_ITEMS] = counts[_LINKS] = counts[_FULL] = 0
    for fact in range(-2, len(facts)):
        kind = int64(kinds[facts[fact, RELATION]] if fact >= 0 else truth if fact == -1 else GOAL_KIND)
        if kind != NONE and not counts[_FULL]:
            for place in range(WIDTH):
                numbers[counts[_ITEMS], place] = facts[fact, VALUES + place] if fact >= 0 else 0
            words, start, stop = int64(0), int64(_FAR), int64(0)
            if fact >= 0 and facts[fact, ARC] != NONE:
                words, start, stop = 1, arcs[facts[fact, ARC]].source, arcs[facts[fact, ARC]].target
            item = items[_item(chart, kind, words, start, stop)]
            if fact >= -1:
                item.link = _link(chart, none, none, ~fact if fact >= 0 else ~len(facts), int64(item.link))
    index = int64(1)
    while index < counts[_ITEMS] and not counts[_FULL]:
        kind = int64(items[index].kind)
        if kind < len(first_joins) - 1:
            for port in range(first_ports[kind], first_ports[kind + 1]):
                entry = _entry(chart, picks, ports[port], index)
                if counts[_FULL]:
                    return
                entry.link = _link(chart, index, none, none, int64(entry.link))
                waiting = entry.node
                while waiting != NONE:
                    _join(chart, rules, int64(links[waiting].cause), int64(links[waiting].left), index)
                    waiting = links[waiting].next
            for number in range(first_joins[kind], first_joins[kind + 1]):
                if joins[number].port == NONE:
                    _join(chart, rules, number, index, none)
                    continue
                entry = _entry(chart, picks, joins[number], index)
                if counts[_FULL]:
                    return
                entry.node = _link(chart, index, none, number, int64(entry.node))
                listed = entry.link
                while listed != NONE:
                    _join(chart, rules, number, index, int64(links[listed].left))
                    listed = links[listed].next
        index += 1


@kernel
def _unpack(
    joins: Array,
    slots: Array,
    rule_scores: Array,
    state_kinds: int,
    facts: Array,
    scores: Array,
    fact_scores: Array,
    items: Array,
    numbers: Array,
    links: Array,
    path: Array,
    own_scores: Array,
    edges: Array,
    tails: Array,
    matches: Array,
    queue: Array,
    read_arcs: Array,
) -> tuple[int, int, int, int]:
    """Write an edge for each choice of links between a state that the goal reaches and the states below it.

    The choices are counted through like an odometer. Return the counts of edges, tails, nodes and arcs.
    """
    edge_count = tail_count = arc_count = head = 0
    queue[0] = 1
    while head < queue[0]:
        top = queue[head] if head else 0
        link, chosen = items[top].link, 0
        while link != NONE:
            bundle = joins[links[link].cause]
            if edge_count == len(edges) or max(tail_count, arc_count) + path.shape[1] > len(tails):
                return OUT_OF_SPACE, 0, 0, 0
            edge, match = edges[edge_count], matches[edge_count]
            match.start = items[top].start if items[top].words else numbers[top, 0]
            match.stop = items[top].stop if items[top].words else match.start
            match.first_read, match.words, match.arc, match.score = arc_count, 0, NONE, 0.0
            path[0, 0], waiting, passed, child, own_scores[edge_count] = links[link].left, 1, 0, 0, 0.0
            while waiting > 0:
                waiting -= 1
                item = path[0, waiting]
                if items[item].kind < state_kinds:
                    tails[tail_count + slots[bundle.first_slot + child]] = forest_node(items, queue, item)
                    child += 1
                    continue
                if passed == chosen:
                    path[1, chosen] = items[item].link
                    chosen += 1
                way = links[path[1, passed]]
                passed += 1
                for part in (way.right, way.left):
                    path[0, waiting] = part
                    waiting += part != NONE
                if 0 <= ~way.cause < len(facts):
                    fact = ~way.cause
                    match.score += scores[fact]
                    own_scores[edge_count] += fact_scores[fact]
                    if facts[fact, FINAL] != NONE:
                        match.start, match.stop = 0, facts[fact, FINAL]
                    if facts[fact, ARC] != NONE:
                        read_arcs[arc_count] = facts[fact, ARC]
                        match.words += 1
                        arc_count += 1
                        if facts[fact, RELATION] == 0:  # A wildcard read it.
                            match.arc = facts[fact, ARC]
            edge.head, edge.first_tail, edge.rank = head, tail_count, bundle.rank
            edge.first_rule, edge.size, edge.match = bundle.first_rule, bundle.size, edge_count
            edge.score = match.score + rule_scores[bundle.first_rule]
            edge_count += 1
            tail_count += bundle.rank
            while chosen > 0 and links[path[1, chosen - 1]].next == NONE:
                chosen -= 1
            if chosen > 0:
                path[1, chosen - 1] = links[path[1, chosen - 1]].next
            else:
                link = links[link].next
        head += 1
    return edge_count, tail_count, head, arc_count
