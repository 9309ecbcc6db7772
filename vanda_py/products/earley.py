"""The input product for strings: Earley's algorithm (1970) over a trie, against a weighted automaton.

There are three kinds of item, where i, j and k are states of the automaton:

    [A, i]           a call: derivations of the grammar's state A are wanted from i on
    [A → u •, i, j]  a dotted item, which is a node of the trie: the start u of an image leads from i to j
    [A, i, j]        a complete item: a derivation of A leads from i to j

The chart is filled from an agenda, in no particular order of spans, so empty images, unary cycles
and cyclic automata need no special case. Only what the goal uses is then unpacked into edges.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from vanda_py.core import limits
from vanda_py.core.automaton import StringAutomaton
from vanda_py.core.forest import Forest, Graph
from vanda_py.core.grammar import Grammar
from vanda_py.core.vocabulary import ANY_WORD_ID
from vanda_py.products.trie import needed_words, trie_for
from vanda_py.products.unpacking import Unpacked, chart_refusal, forest_node, unpack
from vanda_py.runtime.arrays import NONE, OUT_OF_SPACE, Array, Scratch, record
from vanda_py.runtime.hashing import clear, find_slot, mix
from vanda_py.runtime.jit import inline, kernel
from vanda_py.runtime.machine import int64

_CALL, _DOTTED, _COMPLETE = map(int64, range(3))
_ITEM = record(
    kind=np.int8,
    subject=np.int32,  # The trie node of a dotted item, and the grammar's state of any other.
    start=np.int32,
    stop=np.int32,
    link=np.int32,  # The ways to derive the item; for a call, the dotted items that wait on it.
    next=np.int32,  # Chains a call to the complete items that answer it.
    node=np.int32,  # A complete item's node in the forest.
)
# `cause` is the complete item or the `~arc` read after `item`; for a waiting item, its next trie node.
_LINK = record(item=np.int32, cause=np.int32, next=np.int32)
_TALLY = record(items=np.int64, links=np.int64, is_full=np.bool_)
_WRITTEN = record(edges=np.int64, tails=np.int64, arcs=np.int64)


class _Chart(NamedTuple):
    items: Array
    links: Array
    table: Array
    tally: Array


class _Input(NamedTuple):
    arcs: Array
    first_arcs: Array
    words: Array
    """The grammar's number for the word on each arc."""
    regions: Array
    """For each word of the grammar, a bit for each region of the input from which a rule can reach it."""
    needed: Array
    """For each state of the grammar, a word without which it need not be called."""
    span: int
    within: Array
    """Which states lie within the span limit of one another; empty if their numbers say so."""


class _Scores(NamedTuple):
    rules: Array
    arcs: Array
    finals: Array


def _allocate(size: int, links_each: int) -> _Chart:
    links = np.empty(links_each * size, _LINK)
    return _Chart(np.empty(size, _ITEM), links, np.empty(2 * size, np.int32), np.empty(1, _TALLY))


_CHARTS = Scratch(_allocate, 1 << 12)
_REGIONS, _EVERYWHERE = 16, 0xFFFF  # A region is as long as the span limit. In a long sentence, they share bits.
_FEW_WORDS = 8
_BY_POSITION = np.zeros((0, 0), bool)


def earley_product(grammar: Grammar, automaton: StringAutomaton, on: str, max_span: int | None) -> Forest:
    """Return the forest of the derivations whose string in `on` the automaton accepts."""
    grammar, trie = trie_for(grammar, automaton, on, max_span)
    input, finals = _numbered(grammar, automaton, on, max_span), np.array(grammar.finals, np.int64)
    scores = _Scores(trie.rule_list.scores, *automaton.scores(grammar.weights))

    def parse(chart: _Chart) -> tuple[Graph, Array, Array] | None:
        if not _recognize(trie.nodes, finals, input, chart):
            return None
        path, written = np.empty(trie.depth + 1, np.int32), np.empty(1, _WRITTEN)
        return unpack(lambda space: _unpack(trie.nodes, len(finals), scores, chart, path, space, written))

    # Under a span limit, links grow only as the input does, so more of them are allowed.
    links_each = 2 if max_span else 1
    graph, matches, read_arcs = _CHARTS.run(parse, links_each, limit=limits.CHART_SIZE, refusal=chart_refusal(max_span))
    return Forest(grammar, automaton, on, trie.rule_list, graph, matches, read_arcs)


def _numbered(grammar: Grammar, automaton: StringAutomaton, on: str, max_span: int | None) -> _Input:
    known = grammar.interpretations[on].words.ids
    words = np.array([known.get(word, NONE) for word in automaton.words], np.int32)
    span = min(max_span or limits.INPUT_STATES, limits.INPUT_STATES)
    within = _BY_POSITION if automaton.features is None or max_span is None else automaton.within(span)
    regions = np.zeros(len(known) + 1, np.uint16)
    regions[ANY_WORD_ID] = _EVERYWHERE
    if automaton.features is None and len(words) > 4 * span:
        own = automaton.arcs["source"] // span
        np.bitwise_or.at(regions, words, (1 << own % _REGIONS | 1 << (own - 1) % _REGIONS).astype(np.uint16))
    else:
        regions[words] = _EVERYWHERE
    return _Input(automaton.arcs, automaton.first_arcs, words, regions, needed_words(grammar, on), span, within)


@kernel
def _recognize(trie: Array, finals: Array, input: _Input, chart: _Chart) -> bool:
    """Fill the chart, and say whether it was large enough. Its first items are the axioms."""
    tally, index = chart.tally[0], int64(0)
    tally.items, tally.links, tally.is_full = 0, 0, False
    clear(chart.table)
    # ------  S is final
    # [S, 0]
    for state in finals:
        _item(chart, _CALL, state, int64(0), int64(0))
    while index < tally.items and not tally.is_full:
        item = chart.items[index]
        if item.kind == _CALL:
            _predict(chart, item)
        elif item.kind == _DOTTED:
            _finish(trie, chart, item, index)
            _call(trie, input, chart, item, index)
            _scan(trie, input, chart, item, index)
        else:
            _complete(trie, input, chart, item, index)
        index += 1
    return not tally.is_full


#     [A, i]
# -------------  glue rules only if i = 0
# [A → •, i, i]
@inline
def _predict(chart: _Chart, call: Any) -> None:
    for glue in range(2 if call.start == 0 else 1):
        _item(chart, _DOTTED, 2 * call.subject + glue, int64(call.start), int64(call.start))


# [A → u •, i, j]
# ---------------  u is the whole image of some rules
#    [A, i, j]
@inline
def _finish(trie: Array, chart: _Chart, item: Any, index: int) -> None:
    node = trie[item.subject]
    if node.size > 0:
        _link(chart, _item(chart, _COMPLETE, _head_of(node), int64(item.start), int64(item.stop)), index, int64(NONE))


# [A → u •, i, j]
# ---------------  an image goes on with B
#     [B, j]
@inline
def _call(trie: Array, input: _Input, chart: _Chart, item: Any, index: int) -> None:
    """The item then waits on the call, and moves on over the answers that it already has."""
    node = trie[item.subject]
    region = _EVERYWHERE if _is_glue(node) else 1 << item.stop // input.span % _REGIONS
    for following in range(int64(node.first_arc), int64(node.first_word)):
        state = ~int64(trie[following].symbol)
        if not (input.regions[input.needed[state]] and _may_go_on(trie, input.regions, region, following)):
            continue
        call = _item(chart, _CALL, state, int64(item.stop), int64(item.stop))
        _link(chart, call, index, following)
        answer = int64(chart.items[call].next)
        while answer != NONE:
            _advance(trie, input, chart, index, following, int64(chart.items[answer].stop), answer)
            answer = int64(chart.items[answer].next)


#  [A → u •, i, j]
# -----------------  an arc reads w from j to k
# [A → u w •, i, k]
@inline
def _scan(trie: Array, input: _Input, chart: _Chart, item: Any, index: int) -> None:
    for arc in range(input.first_arcs[item.stop], input.first_arcs[item.stop + 1]):
        for word in _readings(input, arc):
            following = _after_word(trie, int64(item.subject), word)
            if following != NONE:
                _advance(trie, input, chart, index, following, int64(input.arcs[arc].target), ~arc)


# [A → u •, i, j]   [B, j, k]
# ---------------------------
#      [A → u B •, i, k]
@inline
def _complete(trie: Array, input: _Input, chart: _Chart, item: Any, index: int) -> None:
    call = chart.items[_item(chart, _CALL, int64(item.subject), int64(item.start), int64(item.start))]
    item.next, call.next = call.next, index
    waiting = call.link
    while waiting != NONE:
        link = chart.links[waiting]
        _advance(trie, input, chart, int64(link.item), int64(link.cause), int64(item.stop), index)
        waiting = link.next


@inline
def _advance(trie: Array, input: _Input, chart: _Chart, item: int, node: int, stop: int, cause: int) -> None:
    """Move an item's dot to a trie node, if the span limit allows and that is no dead end."""
    start = int64(chart.items[item].start)
    fits = _is_glue(trie[node]) or (input.within[start, stop] if len(input.within) else stop - start <= input.span)
    if fits and _goes_on(trie, input, node, stop):
        _link(chart, _item(chart, _DOTTED, node, start, stop), item, cause)


@inline
def _may_go_on(trie: Array, regions: Array, region: int, node: int) -> bool:
    """Say whether what a trie node needs next lies within reach. Where there are many states, it seldom does."""
    following, stop = int64(trie[node].first_word), trie[node + 1].first_arc
    if not _needs_word(trie[node]) or stop - following > _FEW_WORDS:
        return True
    while following < stop and not regions[trie[following].symbol] & region:
        following += 1
    return bool(following < stop)


@inline
def _goes_on(trie: Array, input: _Input, node: int, position: int) -> bool:
    """Look one word ahead."""
    if not _needs_word(trie[node]):
        return True
    for arc in range(input.first_arcs[position], input.first_arcs[position + 1]):
        for word in _readings(input, arc):
            if _after_word(trie, node, word) != NONE:
                return True
    return False


@inline
def _readings(input: _Input, arc: int) -> tuple[int, int]:
    return int64(input.words[arc]), int64(ANY_WORD_ID if input.arcs[arc].copyable else NONE)


@inline
def _head_of(node: Any) -> int:
    return int64(node.root >> 1)  # type: ignore[no-any-return]


@inline
def _is_glue(node: Any) -> bool:
    return bool(node.root & 1)


@inline
def _needs_word(node: Any) -> bool:
    return bool(node.size == 0 and node.first_arc == node.first_word)


@inline
def _after_word(trie: Array, node: int, word: int) -> int:
    low, stop = int64(trie[node].first_word), int64(trie[node + 1].first_arc)
    high = stop
    while low < high and trie[low].symbol < word:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if trie[middle].symbol < word else (low + 1, middle)
    return low if low < stop and trie[low].symbol == word else NONE


@inline
def _is_item(index: int, wanted: tuple[Array, int, int, int, int]) -> bool:
    items, kind, subject, start, stop = wanted
    item = items[index]
    return bool(item.subject == subject and item.start == start and item.stop == stop and item.kind == kind)


@inline
def _item(chart: _Chart, kind: int, subject: int, start: int, stop: int) -> int:
    """Find an item, putting it on the agenda if it is new."""
    items, table, tally = chart.items, chart.table, chart.tally[0]
    slot = find_slot(table, mix(mix(mix(kind, subject), start), stop), _is_item, (items, kind, subject, start, stop))
    if table[slot] == NONE:
        if tally.items == len(items):
            tally.is_full = True
            return 0
        item, table[slot] = items[tally.items], tally.items
        item.kind, item.subject, item.start, item.stop = kind, subject, start, stop
        item.link = item.next = NONE
        tally.items += 1
    return int64(table[slot])  # type: ignore[no-any-return]


@inline
def _link(chart: _Chart, owner: int, item: int, cause: int) -> None:
    tally = chart.tally[0]
    if tally.links == len(chart.links):
        tally.is_full = True
        return
    link = chart.links[tally.links]
    link.item, link.cause, link.next = item, cause, chart.items[owner].link
    chart.items[owner].link = tally.links
    tally.links += 1


@kernel
def _unpack(
    trie: Array, final_count: int, scores: _Scores, chart: _Chart, path: Array, space: Unpacked, counts: Array
) -> tuple[int, int, int, int]:
    """Write an edge for each chain of links that the goal, node 0, reaches. Return the counts that `unpack` needs."""
    items, links, written = chart.items, chart.links, counts[0]
    written.edges, written.tails, written.arcs, space.queue[0] = 0, 0, 0, 1
    for index in range(chart.tally[0].items):
        items[index].node = NONE
    for call in range(final_count):
        answer = int64(items[call].next)
        while answer != NONE:
            if written.edges == len(space.edges):
                return OUT_OF_SPACE, 0, 0, 0
            _write_goal_edge(items, answer, scores.finals[items[answer].stop], space, written)
            answer = int64(items[answer].next)
    head = int64(1)
    while head < space.queue[0]:
        # A depth-first walk: `path` holds the links from the complete item back to a root of the trie.
        path[0], depth = items[space.queue[head]].link, 0
        while depth >= 0:
            if path[depth] == NONE:
                depth -= 1
            elif items[links[path[depth]].item].link != NONE:
                path[depth + 1] = items[links[path[depth]].item].link
                depth += 1
                continue
            elif written.edges == len(space.edges) or max(written.tails, written.arcs) + depth > len(space.tails):
                return OUT_OF_SPACE, 0, 0, 0
            else:
                _write_edge(trie, scores, chart, path[: depth + 1], head, space, written)
            if depth >= 0:
                path[depth] = links[path[depth]].next
        head += 1
    return written.edges, written.tails, head, written.arcs


@inline
def _write_goal_edge(items: Array, answer: int, score: float, space: Unpacked, written: Any) -> None:
    if score > -np.inf:
        edge, match = space.edges[written.edges], space.matches[written.edges]
        edge.head, edge.first_tail, edge.rank, edge.first_rule, edge.size = 0, written.tails, 1, 0, 1
        edge.match, edge.score = written.edges, score
        match.start, match.stop, match.first_read = 0, items[answer].stop, 0
        match.words, match.arc, match.score = 0, NONE, score
        space.tails[written.tails] = forest_node(items, space.queue, answer)
        written.edges, written.tails = written.edges + 1, written.tails + 1


@inline
def _write_edge(
    trie: Array, scores: _Scores, chart: _Chart, path: Array, head: int, space: Unpacked, written: Any
) -> None:
    items, links = chart.items, chart.links
    finished, edge, match = items[links[path[0]].item], space.edges[written.edges], space.matches[written.edges]
    match.start, match.stop, match.first_read = finished.start, finished.stop, written.arcs
    match.words, match.arc, match.score = 0, NONE, 0.0
    for step in range(len(path) - 1, 0, -1):
        cause, node = int64(links[path[step]].cause), trie[items[links[path[step - 1]].item].subject]
        if cause >= 0:
            space.tails[written.tails + node.child] = forest_node(items, space.queue, cause)
        else:
            space.read_arcs[written.arcs + match.words] = ~cause
            match.words, match.score = match.words + 1, match.score + scores.arcs[~cause]
            match.arc = ~cause if node.symbol == ANY_WORD_ID else match.arc
    bundle = trie[finished.subject]
    edge.head, edge.first_tail, edge.rank = head, written.tails, bundle.rank
    edge.first_rule, edge.size, edge.match = bundle.first_rule, bundle.size, written.edges
    edge.score = match.score + scores.rules[bundle.first_rule]
    written.edges += 1
    written.tails += bundle.rank
    written.arcs += match.words
