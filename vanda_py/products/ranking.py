"""Sorts the rules of each bundle by what features expect of them, and folds in stateless features.

A bundle is ranked when an input first uses it, so a large grammar costs nothing up front. A model
directory has them all ranked.
"""

from __future__ import annotations

import threading
from typing import Any, NamedTuple

import numpy as np

from vanda_py.core.forest import EDGE, GOAL_RULE, MATCH, RuleList
from vanda_py.core.grammar import Grammar
from vanda_py.features.protocol import Hadamard
from vanda_py.features.scoring import NOT_FINITE, BoundScoring, Machine, Scoring, place, step_feature
from vanda_py.products.trie import Trie
from vanda_py.runtime.arrays import NONE, Array, record
from vanda_py.runtime.jit import inline, kernel
from vanda_py.runtime.machine import int64, prefetch

# Kept at a bundle's first position.
BUNDLE = record(
    ranked=np.bool_,
    leader=np.int16,  # The child with which all its images begin, or NONE.
    gain=np.float32,  # What features are expected to add to an edge's score.
)

_RANKINGS_KEPT = 4
_cache_lock = threading.Lock()


class Ranks(NamedTuple):
    """An entry for each position of a rule list."""

    rules: Array
    scores: Array
    unfolded: Array
    """The scores without stateless features, for where those must be run anew."""
    bundles: Array


RANK_TYPES: tuple[Any, ...] = (np.int32, np.float64, np.float64, BUNDLE)


class Ranking:
    """A rule list in which the bundles that have been ranked are in their new order."""

    def __init__(self, rule_list: RuleList, scoring: Scoring, ranks: Ranks | None = None) -> None:
        self.scoring = scoring
        self.ranks = ranks or Ranks(*(np.zeros(len(rule_list.rules), dtype) for dtype in RANK_TYPES))
        self.rule_list = RuleList(self.ranks.rules, self.ranks.scores)
        self._source = rule_list.rules, rule_list.scores
        self._estimates = np.zeros(0)
        self._lock = threading.RLock()

    @staticmethod
    def of(rule_list: RuleList, features: Hadamard, grammar: Grammar, on: str, stored: Ranks | None = None) -> Ranking:
        """Return the ranking for some features, which may have been stored. The last few are kept."""
        with _cache_lock:
            kept = rule_list.cache.setdefault(Ranking, {})
            ranking: Ranking = kept.pop((features, on), None) or Ranking(
                rule_list, Scoring(features, grammar, on), stored
            )
            kept[features, on] = ranking
            if len(kept) > _RANKINGS_KEPT:
                del kept[next(iter(kept))]
        return ranking

    def rank(self, edges: Array, matches: Array, bound: BoundScoring, machine: Machine) -> None:
        """Rank the bundles of these edges."""
        with self._lock:
            while (needed := _rank(machine, edges, matches, *self._source, *self.ranks, self._estimates)) > 0:
                self._estimates = np.empty(2 * needed)
        if needed == NOT_FINITE:
            bound.fail()

    def rank_all(self, trie: Trie, grammar: Grammar, on: str) -> Array:
        """Rank all the bundles of a trie over `on`, and return their nodes."""
        nodes = trie.nodes[trie.nodes["size"] > 0]
        edges, yields = np.zeros(len(nodes), EDGE), grammar.interpretation(on).yields
        for name in ("first_rule", "size", "rank"):
            edges[name] = nodes[name]
        # Match n reads n words, and the silent copies of rules read none.
        words = yields.where(yields.values >= 0).lengths[trie.rule_list.rules[nodes["first_rule"]]]
        edges["match"] = words * (nodes["root"] < 2 * len(grammar.states))
        matches = np.zeros(words.max(initial=0) + 1, MATCH)
        matches["words"] = np.arange(len(matches))
        bound = self.scoring.bind(None, None)
        self.rank(edges, matches, bound, bound.machine())
        return nodes


@inline
def _sort_by_estimate(order: Array, first: int, size: int, estimates: Array) -> None:
    """Shell sort of `order[first:first + size]`, best first, and by the old order in a tie."""
    gap = size
    while gap > 1:
        gap = gap * 5 // 11 if gap > 4 else 1
        for index in range(first + gap, first + size):
            moving, hole = order[index], index
            while hole - gap >= first:
                other = order[hole - gap]
                if estimates[other] > estimates[moving] or (estimates[other] == estimates[moving] and other < moving):
                    break
                order[hole] = other
                hole -= gap
            order[hole] = moving


@kernel
def _rank(
    machine: Machine,
    edges: Array,
    matches: Array,
    old_rules: Array,
    old_scores: Array,
    rules: Array,
    scores: Array,
    unfolded: Array,
    bundles: Array,
    estimates: Array,
) -> int:
    """Return 0 when done, or the length that `estimates` must have."""
    for edge in edges:
        first, size = int64(edge.first_rule), int64(edge.size)
        if bundles[first].ranked:
            continue
        if 2 * size > len(estimates):
            return 2 * size  # type: ignore[no-any-return]
        leader = NONE
        for child in range(edge.rank):
            machine.children[child] = 0
        for offset in range(size):
            rule, score, guess = int64(old_rules[first + offset]), old_scores[first + offset], 0.0
            opening = ~0
            if rule != GOAL_RULE:
                place(machine, rule, int64(edge.rank), matches[edge.match], False)
                for feature in range(len(machine.slots)):
                    slot = machine.slots[feature]
                    if feature >= machine.stateful or slot.guesses:
                        value = slot.weight * step_feature(machine, feature, int64(NONE), False)
                        score += value if feature >= machine.stateful else 0.0
                        guess += value if feature < machine.stateful else 0.0
                is_empty = machine.offsets[rule] == machine.offsets[rule + 1]
                opening = 0 if is_empty else machine.symbols[machine.offsets[rule]]
            if not np.isfinite(score + guess):
                return NOT_FINITE
            leader = ~opening if -(1 << 15) < opening < 0 and (offset == 0 or leader == ~opening) else NONE
            estimates[offset], estimates[size + offset], rules[first + offset] = score + guess, score, offset
        _sort_by_estimate(rules, first, size, estimates)
        bundles[first].gain = estimates[rules[first]] - old_scores[first]
        for position in range(first, first + size):
            offset = rules[position]
            rules[position], scores[position] = old_rules[first + offset], estimates[size + offset]
            unfolded[position] = old_scores[first + offset]
        bundles[first].ranked, bundles[first].leader = True, leader
    # The search would wait for these one after another.
    for edge in edges:
        prefetch(scores, int64(edge.first_rule))
        prefetch(machine.offsets, int64(rules[edge.first_rule]))
    for edge in edges:
        prefetch(machine.symbols, machine.offsets[max(0, rules[edge.first_rule])])
    return 0
