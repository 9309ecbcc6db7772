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
from vanda_py.runtime.sorting import sort_by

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
        self._space = np.zeros(0)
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
            while (needed := _rank(machine, edges, matches, *self._source, self.ranks, self._space)) > 0:
                self._space = np.empty(2 * needed)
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


@kernel
def _rank(
    machine: Machine, edges: Array, matches: Array, old_rules: Array, old_scores: Array, ranks: Ranks, space: Array
) -> int:
    """Return 0 when done, NOT_FINITE, or the length that `space` must have."""
    for edge in edges:
        first, size = int64(edge.first_rule), int64(edge.size)
        if ranks.bundles[first].ranked:
            continue
        if 2 * size > len(space):
            return 2 * size  # type: ignore[no-any-return]
        costs, folded, leader = space[:size], space[size:], _leader(machine, int64(old_rules[first]))
        for offset in range(size):
            rule = int64(old_rules[first + offset])
            folded[offset], guess = _estimate(machine, rule, edge, matches[edge.match], old_scores[first + offset])
            costs[offset], ranks.rules[first + offset] = -(folded[offset] + guess), offset
            if not np.isfinite(costs[offset]):
                return NOT_FINITE
            leader = leader if leader == _leader(machine, rule) else NONE
        sort_by(ranks.rules, first, first + size, costs)
        bundle = ranks.bundles[first]
        bundle.gain = -costs[ranks.rules[first]] - old_scores[first]
        for position in range(first, first + size):
            offset = ranks.rules[position]
            ranks.rules[position], ranks.scores[position] = old_rules[first + offset], folded[offset]
            ranks.unfolded[position] = old_scores[first + offset]
        bundle.ranked, bundle.leader = True, leader
    _prefetch_best_rules(machine, edges, ranks)
    return 0


@inline
def _estimate(machine: Machine, rule: int, edge: Any, match: Any, score: float) -> tuple[float, float]:
    """Return a rule's score with the stateless features, and what the others guess that they will add."""
    guess = 0.0
    for child in range(edge.rank):
        machine.children[child] = 0
    place(machine, rule, int64(edge.rank), match, False)
    machine.call[0].is_guess = True
    for feature in range(len(machine.slots) if rule != GOAL_RULE else 0):
        slot = machine.slots[feature]
        if feature >= machine.stateful or slot.guesses:
            value = step_feature(machine, feature, int64(NONE), False)
            value = 0.0 if value == -np.inf and feature < machine.stateful else slot.weight * value
            score, guess = (score + value, guess) if feature >= machine.stateful else (score, guess + value)
    machine.call[0].is_guess = False
    return score, guess


@inline
def _leader(machine: Machine, rule: int) -> int:
    """Return the child with which a rule's image begins, or NONE."""
    if rule == GOAL_RULE:
        return 0
    first = machine.offsets[rule]
    child: int = ~int64(machine.symbols[first]) if first < machine.offsets[rule + 1] else NONE
    return child if 0 <= child < 1 << 15 else NONE


@inline
def _prefetch_best_rules(machine: Machine, edges: Array, ranks: Ranks) -> None:
    """The search would wait for these one after another."""
    for edge in edges:
        prefetch(ranks.scores, int64(edge.first_rule))
        prefetch(machine.offsets, int64(ranks.rules[edge.first_rule]))
    for edge in edges:
        prefetch(machine.symbols, machine.offsets[max(0, ranks.rules[edge.first_rule])])
