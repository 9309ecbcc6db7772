"""The prefix trie of a grammar's input images, and the bundles of rules at its nodes."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vanda_py.core.forest import GOAL_RULE, RuleList
from vanda_py.core.grammar import Grammar
from vanda_py.core.vocabulary import ANY_WORD_ID
from vanda_py.errors import GrammarError
from vanda_py.runtime.arrays import Array, Ragged, record, run_starts

_FEW_STATES, _LEVELS = 16, 8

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


def _paths(grammar: Grammar, on: str) -> tuple[Array, Array, Ragged, int]:
    """Return each path's rule, root and symbols, and the number of states.

    A child that an image omits may be any derivation. It becomes a silent copy of its state at
    the end of the image, and every rule gets a silent copy that reads nothing.
    """
    deleting = grammar.nonlinear(on)[0]
    images, children, state_count = grammar.interpretation(on).yields, grammar.children, len(grammar.states)
    stride = max(1, grammar.max_rank)
    if 2 * state_count * stride >= 1 << 31:
        raise GrammarError(f"{state_count:,} states are too many for rules of rank {stride:,}")

    # Child i in state q has the symbol ~(q * stride + i).
    child_symbols = ~(children.values * stride + np.arange(len(children.values)) - children.offsets[children.owners])
    symbols = images.values.copy()
    mentions = np.flatnonzero(symbols < 0)
    mentioned = children.offsets[images.owners[mentions]] + ~symbols[mentions]
    symbols[mentions] = child_symbols[mentioned]
    rules, roots = np.arange(len(grammar), dtype=np.int32), 2 * grammar.heads + grammar.glue
    paths = Ragged(images.offsets, symbols)
    if not len(deleting):
        return rules, roots, paths, state_count
    silent = Ragged(children.offsets, (child_symbols - state_count * stride).astype(np.int32))
    omitted = np.ones(len(children.values), bool)
    omitted[mentioned] = False
    paths = Ragged.stack([paths.beside(silent.where(omitted)), silent])
    return (
        np.tile(rules, 2),
        np.concatenate([roots, 2 * (grammar.heads + state_count)]),
        paths,
        2 * state_count,
    )


def _build(grammar: Grammar, on: str) -> Trie:
    rules, roots, paths, state_count = _paths(grammar, on)
    root_count = 2 * state_count
    ends, lengths = roots.astype(np.int64), paths.lengths
    keys, node_roots = [np.full(root_count, -1 << 32)], [np.arange(root_count)]
    level_start, node_count = 0, root_count
    growing = np.flatnonzero(lengths)
    while len(growing):
        depth = len(keys) - 1
        symbols = paths.values[paths.offsets[growing] + depth].astype(np.int64)
        level, places = np.unique((ends[growing] << 32) + symbols + (1 << 31), return_inverse=True)
        ends[growing] = node_count + places
        keys.append(level)
        node_roots.append(node_roots[-1][(level >> 32) - level_start])
        level_start, node_count = node_count, node_count + len(level)
        growing = growing[lengths[growing] > depth + 1]

    all_keys = np.concatenate(keys)
    symbols = (all_keys & 0xFFFFFFFF) - (1 << 31)
    states, children = np.divmod(~symbols, max(1, grammar.max_rank))
    nodes = np.zeros(node_count + 1, TRIE_NODE)
    nodes["symbol"][root_count:-1] = np.where(symbols < 0, ~states, symbols)[root_count:]
    nodes["child"][root_count:-1] = np.where(symbols < 0, children, 0)[root_count:]
    nodes["root"][:-1] = np.concatenate(node_roots)
    parents = np.arange(node_count + 1) << 32
    nodes["first_arc"] = np.searchsorted(all_keys, parents)
    nodes["first_word"] = np.searchsorted(all_keys, parents + (1 << 31))

    scores = grammar.scores[rules]
    order = np.lexsort((-scores, ends))
    starts = run_starts(ends[order])
    bundles = ends[order[starts]]
    nodes["first_rule"][bundles] = starts + 1
    nodes["size"][bundles] = np.diff(starts, append=len(order))
    nodes["rank"][bundles] = grammar.children.lengths[rules[order[starts]]]
    rule_list = RuleList(np.insert(rules[order], 0, GOAL_RULE), np.insert(scores[order], 0, 0.0))
    return Trie(nodes, rule_list, root_count, len(keys))
