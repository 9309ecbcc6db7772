"""Fills the chart of the general input product, bottom-up.

An item is a kind, some numbers and, for a graph, the set of parts that it covers. Items find their partners through
an index on the numbers that must agree (Groschwitz, Koller and Johnson 2016, "Efficient techniques for parsing with
tree automata"). Where a join makes a node an inner one, the two items must split its edges between them, so these
boundary edges are part of the key (Groschwitz, Koller and Teichmann 2015, "Graph parsing with s-graph grammars").
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from vanda_py.core.decomposition import ARC, PART, RELATION, VALUES
from vanda_py.products.join_table import GOAL_KIND, Joins
from vanda_py.runtime.arrays import NONE, Array, Scratch, record
from vanda_py.runtime.hashing import clear, find_slot, mix
from vanda_py.runtime.jit import inline, kernel
from vanda_py.runtime.machine import int64

FAR = 1 << 30
"""Where an item without words starts, and the span limit if there is none."""

# An entry of the index is an item too. Its kind is a port, and its numbers and cover are the key.
_ITEM = record(
    kind=np.int32,
    link=np.int32,  # The ways to derive the item; for an entry of the index, the items that it lists.
    node=np.int32,  # A state's node in the forest; for an entry of the index, the items that wait on it.
    words=np.int32,  # With `start` and `stop`, the input that its first derivation reads.
    start=np.int32,
    stop=np.int32,
)
_LINK = record(left=np.int32, right=np.int32, cause=np.int32, next=np.int32)  # `cause` is a join or `~fact`.
_COUNTS = record(items=np.int64, links=np.int64, is_full=np.bool_)


class Chart(NamedTuple):
    """Item 0 is the goal, which has links only if the input has a parse. The items are also the agenda."""

    items: Array
    numbers: Array
    covers: Array
    """With `numbers`, a row for each item. The row after the last item's is the draft of the next."""
    links: Array
    table: Array
    counts: Array


class Given(NamedTuple):
    """What the kernels need of an input."""

    facts: Array
    kinds: Array
    """That of each relation, or NONE if no rule asks for it."""
    truth: int
    """The kind of `TRUTH`, or NONE."""
    arcs: Array
    span: int
    incident: Array
    has_distinct_nodes: bool
    """Whether the numbers of an item are nodes that no rule fuses."""


def _allocate(size: int, width: int, cover_words: int) -> Chart:
    numbers, covers = np.empty((size + 1, width), np.int32), np.empty((size + 1, cover_words), np.int64)
    links, table = np.empty(size, _LINK), np.empty(2 * size, np.int32)
    return Chart(np.empty(size, _ITEM), numbers, covers, links, table, np.empty(1, _COUNTS))


CHARTS = Scratch(_allocate, 1 << 10)


@inline
def _draft(chart: Chart) -> int:
    return chart.counts[0].items  # type: ignore[no-any-return]


@inline
def _is_draft(item: int, wanted: tuple[Chart, int]) -> bool:
    chart, kind = wanted
    same: bool = chart.items[item].kind == kind
    for place in range(chart.numbers.shape[1]):
        same &= chart.numbers[item, place] == chart.numbers[_draft(chart), place]
    for word in range(chart.covers.shape[1]):
        same &= chart.covers[item, word] == chart.covers[_draft(chart), word]
    return same


@inline
def _item(chart: Chart, kind: int) -> int:
    """Return the item of some kind that equals the draft. If there is none, the draft becomes one."""
    draft, table, code = _draft(chart), chart.table, kind
    for place in range(chart.numbers.shape[1]):
        code = mix(code, chart.numbers[draft, place])
    for word in range(chart.covers.shape[1]):
        code = mix(code ^ code >> 32, chart.covers[draft, word])
    slot = find_slot(table, code, _is_draft, (chart, kind))
    if table[slot] != NONE:
        return int64(table[slot])  # type: ignore[no-any-return]
    if draft == len(chart.items):
        chart.counts[0].is_full = True
        return 0
    chart.counts[0].items += 1
    table[slot] = draft
    item = chart.items[draft]
    item.kind, item.link, item.node, item.words, item.start, item.stop = kind, NONE, NONE, 0, FAR, 0
    return draft


@inline
def _link(chart: Chart, left: int, right: int, cause: int, following: int) -> int:
    """Return a new link in front of a chain."""
    counts = chart.counts[0]
    if counts.links == len(chart.links):
        counts.is_full = True
        return following
    link = chart.links[counts.links]
    link.left, link.right, link.cause, link.next = left, right, cause, following
    counts.links += 1
    return counts.links - 1  # type: ignore[no-any-return]


@inline
def _picked(chart: Chart, pick: int, left: int, right: int) -> int:
    return int64(chart.numbers[right if pick & 1 else left, pick >> 1])  # type: ignore[no-any-return]


@inline
def _draft_numbers(chart: Chart, picks: Array, row: int, left: int, right: int) -> None:
    for place in range(picks.shape[1]):
        pick = int64(picks[row, place])
        chart.numbers[_draft(chart), place] = NONE if pick == NONE else _picked(chart, pick, left, right)


@inline
def _repeats_a_node(chart: Chart) -> bool:
    draft, repeats = _draft(chart), False
    for place in range(1, chart.numbers.shape[1]):
        for earlier in range(place):
            repeats |= NONE != chart.numbers[draft, place] == chart.numbers[draft, earlier]
    return repeats


@inline
def _use_up(chart: Chart, part: int) -> bool:
    """Add a part to the draft's cover, and say whether it was still free."""
    before = chart.covers[_draft(chart), part >> 6]
    chart.covers[_draft(chart), part >> 6] = before | 1 << (part & 63)
    return before >> (part & 63) & 1 == 0  # type: ignore[no-any-return]


@inline
def _draft_cover(chart: Chart, rules: Joins, given: Given, join: Any, left: int, right: int) -> bool:
    """Unite two covers and close the join's nodes. Say whether they were disjoint and had all those nodes' edges."""
    covers, draft, clashes = chart.covers, _draft(chart), 0
    for word in range(covers.shape[1]):
        other = 0 if right == NONE else covers[right, word]
        clashes |= covers[left, word] & other
        covers[draft, word] = covers[left, word] | other
    for place in range(rules.picks.shape[1]):
        if clashes or rules.picks[join.closed, place] == NONE:
            break
        node = _picked(chart, int64(rules.picks[join.closed, place]), left, right)
        for word in range(covers.shape[1]):
            clashes |= given.incident[node, word] & ~covers[draft, word]
        clashes |= not _use_up(chart, node)
    return clashes == 0


@inline
def _join(chart: Chart, rules: Joins, given: Given, number: int, own: int, other: int) -> None:
    """From the items (B, x, S) and (C, y, T) whose keys agree, derive (A, picks of x and y, S + T + closed nodes)."""
    join, items = rules.joins[number], chart.items
    left, right = (own, other) if join.is_left else (other, own)
    words, start, stop = int64(items[left].words), int64(items[left].start), int64(items[left].stop)
    if right != NONE:
        words, start, stop = words + items[right].words, min(start, items[right].start), max(stop, items[right].stop)
    if join.size and join.result != GOAL_KIND and (0 < start < FAR if join.glue else words > given.span):
        return
    is_graph = chart.covers.shape[1] > 0
    if is_graph and not _draft_cover(chart, rules, given, join, left, right):
        return
    _draft_numbers(chart, rules.picks, int64(join.pick), left, right)
    if given.has_distinct_nodes and _repeats_a_node(chart):
        return
    item = items[_item(chart, int64(join.result))]
    if item.link == NONE:
        item.words, item.start, item.stop = words, start, stop
    elif is_graph and join.is_ground:
        return  # A symmetric constant matches the same parts in several ways.
    item.link = _link(chart, left, right, number, int64(item.link))


@inline
def _entry(chart: Chart, rules: Joins, given: Given, port: Any, item: int, asks: bool) -> Any:
    """Return the entry of the index that lists an item or, if the item `asks`, its partners.

    The key has the item's own edges at the nodes where the two meet or, if it asks, all the others there.
    """
    draft = _draft(chart)
    _draft_numbers(chart, rules.picks, int64(port.key), item, item)
    for word in range(chart.covers.shape[1]):
        boundary = 0
        for place in range(port.meeting):
            boundary |= given.incident[chart.numbers[draft, place], word]
        chart.covers[draft, word] = boundary & (~chart.covers[item, word] if asks else chart.covers[item, word])
    return chart.items[_item(chart, int64(port.port))]


@inline
def _offer(chart: Chart, rules: Joins, given: Given, port: Any, item: int) -> None:
    """List an item in the index, and join it with those that wait for it."""
    entry = _entry(chart, rules, given, port, item, False)
    entry.link = _link(chart, item, int64(NONE), int64(NONE), int64(entry.link))
    waiting = entry.node
    while waiting != NONE and not chart.counts[0].is_full:
        link = chart.links[waiting]
        _join(chart, rules, given, int64(link.cause), int64(link.left), item)
        waiting = link.next


@inline
def _ask(chart: Chart, rules: Joins, given: Given, number: int, item: int) -> None:
    """Join an item with the partners that the index lists, and let it wait for more."""
    entry = _entry(chart, rules, given, rules.joins[number], item, True)
    entry.node = _link(chart, item, int64(NONE), number, int64(entry.node))
    listed = entry.link
    while listed != NONE and not chart.counts[0].is_full:
        _join(chart, rules, given, number, item, int64(chart.links[listed].left))
        listed = chart.links[listed].next


@inline
def _clear_draft(chart: Chart) -> None:
    for place in range(chart.numbers.shape[1]):
        chart.numbers[_draft(chart), place] = NONE
    for word in range(chart.covers.shape[1]):
        chart.covers[_draft(chart), word] = 0


@inline
def _add_goal(chart: Chart, given: Given) -> None:
    """The goal covers every part. Other items of its kind lead nowhere."""
    _clear_draft(chart)
    for node in range(len(given.incident)):
        _use_up(chart, node)
        for word in range(chart.covers.shape[1]):
            chart.covers[0, word] |= given.incident[node, word]
    _item(chart, int64(GOAL_KIND))


@inline
def _add_fact(chart: Chart, given: Given, kind: int, fact: int) -> None:
    """Make an item of a fact. The one after the last is `TRUTH`."""
    facts, arc = given.facts, int64(NONE)
    _clear_draft(chart)
    if fact < len(facts):
        arc = int64(facts[fact, ARC])
        for place in range(min(chart.numbers.shape[1], facts.shape[1] - VALUES)):
            chart.numbers[_draft(chart), place] = facts[fact, VALUES + place]
        if facts[fact, PART] != NONE:
            _use_up(chart, int64(facts[fact, PART]))
    item = chart.items[_item(chart, kind)]
    if arc != NONE:
        item.words, item.start, item.stop = 1, given.arcs[arc].source, given.arcs[arc].target
    item.link = _link(chart, int64(NONE), int64(NONE), ~fact, int64(item.link))


@kernel
def fill_chart(chart: Chart, rules: Joins, given: Given) -> bool:
    """Derive all items, and say whether there was room for them."""
    counts = chart.counts[0]
    counts.items, counts.links, counts.is_full = 0, 0, False
    clear(chart.table)
    _add_goal(chart, given)
    for fact in range(len(given.facts) + 1):
        kind = int64(given.kinds[given.facts[fact, RELATION]]) if fact < len(given.facts) else given.truth
        if kind != NONE:
            _add_fact(chart, given, kind, fact)
    item = int64(1)
    while item < counts.items and not counts.is_full:
        kind = int64(chart.items[item].kind)
        if kind < len(rules.states):
            for port in range(rules.first_ports[kind], rules.first_ports[kind + 1]):
                _offer(chart, rules, given, rules.ports[port], item)
            for number in range(rules.first_joins[kind], rules.first_joins[kind + 1]):
                if rules.joins[number].port == NONE:
                    _join(chart, rules, given, number, item, int64(NONE))
                else:
                    _ask(chart, rules, given, number, item)
        item += 1
    return not counts.is_full
