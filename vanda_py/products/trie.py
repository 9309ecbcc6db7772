"""The prefix trie of a grammar's input images, and the bundles of rules at its nodes."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from vanda_py.core.automaton import StringAutomaton
from vanda_py.core.forest import GOAL_RULE, RuleList
from vanda_py.core.grammar import Grammar
from vanda_py.core.vocabulary import ANY_WORD_ID
from vanda_py.errors import GrammarError
from vanda_py.runtime.arrays import Array, copy_records, record, run_starts
from vanda_py.runtime.jit import inline, kernel
from vanda_py.runtime.machine import int64
from vanda_py.runtime.sorting import sort_by

_FEW_STATES, _LEVELS = 16, 8
_ORDER, _KEY, _END = range(3)
_ENDED = -(1 << 31)

TRIE_NODE = record(
    symbol=np.int32,  # What leads here: a word, or `~state`.
    child=np.int32,  # For a state, which child of the rule it is.
    root=np.int32,  # Each state has two roots: `2 * state`, and the next for its glue rules.
    first_arc=np.int32,  # The nodes that follow this one, sorted by symbol, up to the next node's `first_arc`.
    first_word=np.int32,  # The first of those that a word leads to.
    first_rule=np.int32,  # The bundle of rules whose image ends here.
    size=np.int32,
    rank=np.int32,
)


class Trie(NamedTuple):
    """Rules with the same head, children and input image end at the same node and form a bundle."""

    nodes: Array
    """Roots first. The last entry only marks the end."""
    rule_list: RuleList
    root_count: int
    depth: int


def trie_of(grammar: Grammar, on: str, stored: Trie | None = None) -> Trie:
    """Return the trie of one interpretation. It is built once a grammar, unless a stored one is given."""
    return grammar.derived(("trie", on), lambda: stored or _build(grammar, on))


def trie_for(grammar: Grammar, input: StringAutomaton, on: str, max_span: int | None) -> tuple[Grammar, Trie]:
    """Return a grammar and a trie with the rules for one input, which are all unless the grammar looks them up."""
    if not grammar.is_looked_up(on):
        return grammar, trie_of(grammar, on)
    assert grammar.lookup
    grammar, rule_list, firsts, sizes = grammar.lookup.find(input, max_span)
    nodes, ends, depth = _nodes(grammar, on, rule_list.rules[firsts])
    nodes["first_rule"][ends], nodes["size"][ends] = firsts, sizes
    return grammar, Trie(nodes, rule_list, 2 * len(grammar.states), depth)


def needed_words(grammar: Grammar, on: str) -> Array:
    """Return for each state of the trie a rare word that all its derivations have, or the wildcard.

    Binarization makes many states of one rule each, and few of them are worth predicting for a given input.
    """

    def compute() -> Array:
        count, yields = len(grammar.states), grammar.interpretation(on).yields
        if count <= _FEW_STATES:
            return np.full(2 * count, ANY_WORD_ID, np.int32)
        rules = np.flatnonzero(np.bincount(grammar.heads, minlength=count)[grammar.heads] == 1)
        own, unknown = yields.take(rules), 1 << 62
        rarest, heads = np.full(2 * count, unknown), grammar.heads[rules][own.owners]
        if (is_word := own.values > ANY_WORD_ID).any():
            words, is_child = own.values[is_word], own.values < 0
            np.minimum.at(rarest, heads[is_word], np.bincount(yields.values.clip(0))[words] << 32 | words)
            below = grammar.children.values[
                grammar.children.offsets[rules][own.owners[is_child]] + ~own.values[is_child]
            ]
            for _ in range(_LEVELS):
                np.minimum.at(rarest, heads[is_child], rarest[below])
        needed: Array = (rarest & 0xFFFFFFFF).astype(np.int32)
        return needed

    return grammar.derived(("needed words", on), compute)


def _build(grammar: Grammar, on: str) -> Trie:
    """A child that an image omits may be any derivation, so then every rule gets a silent copy that reads nothing."""
    copies = 2 if len(grammar.nonlinear(on)[0]) else 1
    rules = np.tile(np.arange(len(grammar), dtype=np.int32), copies)
    nodes, ends, depth = _nodes(grammar, on, rules, np.arange(len(rules)) >= len(grammar))
    scores = grammar.scores[rules]
    order = np.lexsort((-scores, ends))
    starts = run_starts(ends[order])
    bundles = ends[order[starts]]
    nodes["first_rule"][bundles], nodes["size"][bundles] = starts + 1, np.diff(starts, append=len(order))
    rule_list = RuleList(np.insert(rules[order], 0, GOAL_RULE), np.insert(scores[order], 0, 0.0))
    return Trie(nodes, rule_list, 2 * copies * len(grammar.states), depth)


class _Rules(NamedTuple):
    """What the paths of rules are made of. Child `i` in state `q` has the symbol `~(q * stride + i)`."""

    heads: Array
    glue: Array
    child_offsets: Array
    children: Array
    yield_offsets: Array
    yields: Array
    states: int
    stride: int


def _nodes(grammar: Grammar, on: str, rules: Array, silent: Array | None = None) -> tuple[Array, Array, int]:
    """Return the nodes for some rules, still without bundles, then the node of each rule, and the depth."""
    silent = np.zeros(len(rules), bool) if silent is None else silent
    states, stride, yields = len(grammar.states), max(1, grammar.max_rank), grammar.interpretation(on).yields
    root_count = (4 if len(silent) and silent[-1] else 2) * states
    if 2 * states * stride >= 1 << 31:
        raise GrammarError(f"{states:,} states are too many for rules of rank {stride:,}")
    table = _Rules(grammar.heads, grammar.glue, *grammar.children, *yields, states, stride)
    # No path is longer than its image and its children together.
    size = _count_symbols(table, rules)
    offsets, symbols = np.empty(len(rules) + 1, np.int64), np.empty(size, np.int32)
    nodes, work = np.empty(root_count + size + 1, TRIE_NODE), np.empty((3, len(rules)), np.int32)
    count, depth = _grow(table, rules, silent, offsets, symbols, root_count, nodes, work)
    return copy_records(nodes[: count + 1]), work[_END], depth


@kernel
def _count_symbols(table: _Rules, rules: Array) -> int:
    count = 0
    for rule in rules:
        count += table.yield_offsets[rule + 1] - table.yield_offsets[rule]
        count += table.child_offsets[rule + 1] - table.child_offsets[rule]
    return count


@inline
def _write_path(table: _Rules, rule: int, silent: bool, symbols: Array, start: int) -> int:
    """Write a rule's image, then the silent copy of each child that it omits. Return where that ends."""
    first_child, stop = table.child_offsets[rule], start
    for position in range(table.yield_offsets[rule], table.yield_offsets[rule + (not silent)]):
        symbol = table.yields[position]
        symbols[stop] = symbol if symbol >= 0 else ~(table.children[first_child + ~symbol] * table.stride + ~symbol)
        stop += 1
    image_stop = stop
    for child in range(table.child_offsets[rule + 1] - first_child):
        symbol, is_omitted = ~(table.children[first_child + child] * table.stride + child), True
        for position in range(start, image_stop):
            is_omitted &= symbols[position] != symbol
        if is_omitted:
            symbols[stop] = symbol - table.states * table.stride
            stop += 1
    return stop


@inline
def _open_node(node: Any, root: int, first: int, stop: int, depth: int) -> None:
    """Until it is expanded, a node holds its depth, and which run of the sorted paths goes through it."""
    node.symbol, node.child, node.root, node.first_rule, node.size, node.rank = 0, 0, root, first, stop, depth


@inline
def _run_end(order: Array, keys: Array, first: int, stop: int, key: int) -> int:
    while first < stop and keys[order[first]] == key:
        first += 1
    return first


@kernel
def _grow(
    table: _Rules, rules: Array, silent: Array, offsets: Array, symbols: Array, roots: int, nodes: Array, work: Array
) -> tuple[int, int]:
    """Sort the paths level by level, with a node for each run of equal symbols. Return the count and the depth."""
    order, keys, ends = work[_ORDER], work[_KEY], work[_END]
    offsets[0] = 0
    for path, rule in enumerate(rules):
        offsets[path + 1] = _write_path(table, rule, silent[path], symbols, offsets[path])
        order[path] = path
        keys[path] = 2 * table.heads[rule] + (2 * table.states if silent[path] else table.glue[rule])
    sort_by(order, 0, len(order), keys)
    stop = 0
    for root in range(roots):
        first, stop = stop, _run_end(order, keys, stop, len(order), root)
        _open_node(nodes[root], root, first, stop, 0)
    number, count, depth = 0, roots, 0
    while number < count:
        node = nodes[number]
        first, stop, depth = int64(node.first_rule), int64(node.size), int64(node.rank)
        node.first_arc, node.first_word, node.first_rule, node.size, node.rank = count, count, 0, 0, 0
        for path in order[first:stop]:
            has_ended = offsets[path] + depth == offsets[path + 1]
            keys[path], ends[path] = _ENDED if has_ended else symbols[offsets[path] + depth], number
            if has_ended:
                node.rank = table.child_offsets[rules[path] + 1] - table.child_offsets[rules[path]]
        sort_by(order, first, stop, keys)
        first = _run_end(order, keys, first, stop, _ENDED)
        while first < stop:
            symbol, following = keys[order[first]], nodes[count]
            _open_node(following, node.root, first, _run_end(order, keys, first, stop, symbol), depth + 1)
            following.symbol, first, count = symbol, following.size, count + 1
            if symbol < 0:
                following.symbol, following.child = ~(~symbol // table.stride), ~symbol % table.stride
                node.first_word = count
        number += 1
    _open_node(nodes[count], 0, 0, 0, 0)
    nodes[count].first_arc = nodes[count].first_word = count
    return count, depth + 1
