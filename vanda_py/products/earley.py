"""The input product for strings: Earley's algorithm (1970) over a trie, against a weighted automaton.

The chart is filled from an agenda, in no particular order of spans, so empty images, unary cycles
and cyclic automata need no special case. Only what the goal uses is then unpacked into edges.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vanda_py.core import limits
from vanda_py.core.automaton import StringAutomaton
from vanda_py.core.forest import Forest, Graph
from vanda_py.core.grammar import Grammar
from vanda_py.core.vocabulary import ANY_WORD_ID
from vanda_py.products.trie import needed_words, trie_of
from vanda_py.products.unpacking import CHART_TOO_LARGE, forest_node, unpack
from vanda_py.runtime.arrays import NONE, OUT_OF_SPACE, Array, Scratch, record
from vanda_py.runtime.jit import inline, kernel
from vanda_py.runtime.machine import int64, scramble

# An item's kind is a trie node for a dotted item, `len(trie) + 2 * state` for a complete state,
# and one more than that for the call of a state at a position.
_ITEM = record(
    kind=np.int32,
    start=np.int32,
    stop=np.int32,
    link=np.int32,  # The ways to derive the item; for a call, the dotted items that wait on it.
    next=np.int32,  # Chains a call to the complete items that answer it.
    node=np.int32,  # A complete item's node in the forest.
)
# `cause` is the complete item or the `~arc` read after `item`; for a waiting item, its next trie node.
_LINK = record(item=np.int32, cause=np.int32, next=np.int32)
_ITEMS, _LINKS, _FULL = range(3)


class _Chart(NamedTuple):
    items: Array
    links: Array
    table: Array
    counts: Array


_CHARTS = Scratch(
    lambda size: _Chart(np.empty(size, _ITEM), np.empty(size, _LINK), np.empty(2 * size, np.int32), np.empty(3, int)),
    1 << 12,
)
_BY_POSITION = np.zeros((0, 0), bool)


def earley_product(grammar: Grammar, automaton: StringAutomaton, on: str, max_span: int | None) -> Forest:
    """Return the forest of the derivations whose string in `on` the automaton accepts."""
    trie = trie_of(grammar, on)
    known = grammar.interpretations[on].words.ids
    words = np.array([known.get(word, NONE) for word in automaton.words], np.int32)
    finals, present = np.array(grammar.finals, np.int32), np.zeros(len(known) + 1, bool)
    present[words] = present[ANY_WORD_ID] = True
    callable_states = present[needed_words(grammar, on)]
    span, scores = min(max_span or limits.INPUT_STATES, limits.INPUT_STATES), automaton.scores(grammar.weights)
    within = _BY_POSITION if automaton.features is None or max_span is None else automaton.within(span)

    def parse(chart: _Chart) -> tuple[Graph, Array, Array] | None:
        _recognize(
            trie.nodes, callable_states, finals, automaton.arcs, automaton.first_arcs, words, span, within, *chart
        )
        if chart.counts[_FULL]:
            return None
        rules, items = (trie.nodes, trie.root_count, trie.rule_list.scores), chart.items[: chart.counts[_ITEMS]]
        path = np.empty(trie.depth + 1, np.int32)
        return unpack(lambda space: _unpack(*rules, len(finals), *scores, items, chart.links, path, *space))

    graph, matches, read_arcs = _CHARTS.run(parse, limit=limits.CHART_SIZE, refusal=CHART_TOO_LARGE)
    return Forest(grammar, automaton, on, trie.rule_list, graph, matches, read_arcs)


@inline
def _item(chart: _Chart, kind: int, start: int, stop: int) -> int:
    """Find an item, putting it on the agenda if it is new."""
    items, _, table, counts = chart
    slot = scramble(kind << 32 | start << 16 | stop) & (len(table) - 1)
    while table[slot] != NONE:
        item = items[table[slot]]
        if item.kind == kind and item.start == start and item.stop == stop:
            return int64(table[slot])  # type: ignore[no-any-return]
        slot = (slot + 1) & (len(table) - 1)
    index: int = counts[_ITEMS]
    if index == len(items):
        counts[_FULL] = True
        return 0
    counts[_ITEMS] += 1
    table[slot] = index
    item = items[index]
    item.kind, item.start, item.stop = kind, start, stop
    item.link = item.next = NONE
    return index


@inline
def _link(chart: _Chart, owner: int, item: int, cause: int) -> None:
    items, links, _, counts = chart
    if counts[_LINKS] == len(links):
        counts[_FULL] = True
        return
    link = links[counts[_LINKS]]
    link.item, link.cause, link.next = item, cause, items[owner].link
    items[owner].link = counts[_LINKS]
    counts[_LINKS] += 1


@inline
def _advance(chart: _Chart, rules: tuple[Array, int, Array], item: int, node: int, stop: int, cause: int) -> None:
    """Move an item's dot to a trie node, if the span limit allows."""
    trie, span, within = rules
    start = int64(chart.items[item].start)
    if trie[node].root & 1 or (within[start, stop] if len(within) else stop - start <= span):
        _link(chart, _item(chart, node, start, stop), item, cause)


@inline
def _after_word(trie: Array, node: int, word: int) -> int:
    low, high = int64(trie[node].first_word), int64(trie[node + 1].first_arc)
    stop = high
    while low < high:
        middle = (low + high) >> 1
        if trie[middle].symbol < word:
            low = middle + 1
        else:
            high = middle
    return low if low < stop and trie[low].symbol == word else NONE


@kernel
def _recognize(
    trie: Array,
    callable_states: Array,
    finals: Array,
    arcs: Array,
    first_arcs: Array,
    words: Array,
    span: int,
    within: Array,
    items: Array,
    links: Array,
    table: Array,
    counts: Array,
) -> None:
    """Fill the chart. Its first items are the calls of the final states at the initial position."""
    chart, rules, states = _Chart(items, links, table, counts), (trie, span, within), len(trie)
    for slot in range(len(table)):
        table[slot] = NONE
    counts[_ITEMS] = counts[_LINKS] = counts[_FULL] = 0
    for state in finals:
        _item(chart, states + 2 * state + 1, int64(0), int64(0))
    index = int64(0)
    while index < counts[_ITEMS] and not counts[_FULL]:
        item = items[index]
        kind, start, stop = int64(item.kind), int64(item.start), int64(item.stop)
        if kind < states:
            node = trie[kind]
            if node.size > 0:
                _link(chart, _item(chart, states + (node.root & ~1), start, stop), index, int64(NONE))
            for following in range(int64(node.first_arc), int64(node.first_word)):
                if not callable_states[~trie[following].symbol]:
                    continue
                call = _item(chart, states + 2 * ~trie[following].symbol + 1, stop, stop)
                _link(chart, call, index, following)
                answer = int64(items[call].next)
                while answer != NONE:
                    _advance(chart, rules, index, following, int64(items[answer].stop), answer)
                    answer = int64(items[answer].next)
            for arc in range(first_arcs[stop], first_arcs[stop + 1]):  # Scan.
                for word in (int64(words[arc]), int64(ANY_WORD_ID if arcs[arc].copyable else NONE)):
                    following = _after_word(trie, kind, word)
                    if following != NONE:
                        _advance(chart, rules, index, following, int64(arcs[arc].target), ~arc)
        elif (kind - states) & 1:  # Predict. Glue rules start only at the initial position.
            root = kind - states - 1
            for following in range(root, root + (2 if start == 0 else 1)):
                _item(chart, following, start, start)
        else:  # Complete.
            call = _item(chart, kind + 1, start, start)
            item.next, items[call].next = items[call].next, index
            waiting = items[call].link
            while waiting != NONE:
                _advance(chart, rules, int64(links[waiting].item), int64(links[waiting].cause), stop, index)
                waiting = links[waiting].next
        index += 1


@kernel
def _unpack(
    trie: Array,
    root_count: int,
    rule_scores: Array,
    final_count: int,
    arc_scores: Array,
    final_scores: Array,
    items: Array,
    links: Array,
    path: Array,
    edges: Array,
    tails: Array,
    matches: Array,
    queue: Array,
    read_arcs: Array,
) -> tuple[int, int, int, int]:
    """Write an edge for each chain of links that the goal, node 0, reaches. Return the counts."""
    edge_count = tail_count = arc_count = 0
    queue[0] = 1
    for item in items:
        item.node = NONE
    for call in range(final_count):
        answer = items[call].next
        while answer != NONE:
            score = final_scores[items[answer].stop]
            if score > -np.inf:
                if edge_count == len(edges):
                    return OUT_OF_SPACE, 0, 0, 0
                edge, match = edges[edge_count], matches[edge_count]
                edge.head, edge.first_tail, edge.rank, edge.first_rule, edge.size = 0, tail_count, 1, 0, 1
                edge.match, edge.score = edge_count, score
                match.start, match.stop, match.first_read = 0, items[answer].stop, 0
                match.words, match.arc, match.score = 0, NONE, score
                tails[tail_count] = forest_node(items, queue, answer)
                edge_count += 1
                tail_count += 1
            answer = items[answer].next

    head = 1
    while head < queue[0]:
        complete = items[queue[head]]
        path[0], depth = complete.link, 0
        while depth >= 0:
            if path[depth] == NONE:
                depth -= 1
            elif items[links[path[depth]].item].kind >= root_count:
                path[depth + 1] = items[links[path[depth]].item].link
                depth += 1
                continue
            else:
                bundle = trie[items[links[path[0]].item].kind]
                if edge_count == len(edges) or max(tail_count, arc_count) + depth > len(tails):
                    return OUT_OF_SPACE, 0, 0, 0
                edge, match = edges[edge_count], matches[edge_count]
                match.start, match.stop, match.first_read = complete.start, complete.stop, arc_count
                match.words, match.arc, match.score = 0, NONE, 0.0
                for step in range(depth, 0, -1):
                    cause, node = links[path[step]].cause, trie[items[links[path[step - 1]].item].kind]
                    if cause >= 0:
                        tails[tail_count + node.child] = forest_node(items, queue, cause)
                    else:
                        match.words += 1
                        match.score += arc_scores[~cause]
                        read_arcs[arc_count] = ~cause
                        arc_count += 1
                        if node.symbol == ANY_WORD_ID:
                            match.arc = ~cause
                edge.head, edge.first_tail, edge.rank = head, tail_count, bundle.rank
                edge.first_rule, edge.size, edge.match = bundle.first_rule, bundle.size, edge_count
                edge.score = match.score + rule_scores[bundle.first_rule]
                edge_count += 1
                tail_count += bundle.rank
            if depth >= 0:
                path[depth] = links[path[depth]].next
        head += 1
    return edge_count, tail_count, head, arc_count
