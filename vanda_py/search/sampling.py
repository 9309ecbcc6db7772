"""Draws derivations in proportion to their weights, top-down by inside weights."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vanda_py.core.derivation import Derivation
from vanda_py.core.forest import Forest, Graph
from vanda_py.runtime.arrays import Array, Ragged, record
from vanda_py.runtime.jit import inline, kernel
from vanda_py.search.inside_outside import InsideOutside
from vanda_py.search.knuth import require_derivation
from vanda_py.search.unfolding import Page, one_by_one, to_node, unfold

_DRAW = record(counter=np.int64, score=np.float64)


class _Odds(NamedTuple):
    """The cumulative shares of each node's edges, and of each bundle's rules."""

    by_head: Ragged
    edge_shares: Array
    bundle_of: Array
    first_rules: Array
    rule_shares: Array


def sample(
    forest: Forest, count: int = 1, *, scale: float = 1.0, seed: int | np.random.Generator | None = None
) -> Iterator[Derivation]:
    """Yield `count` independent derivations, each with a probability proportional to `exp(scale * score)`.

    Raises `NoDerivationError` for an empty forest, and `CycleError` if the weights have no finite sum.
    """
    require_derivation(forest)
    sums, edges = InsideOutside(forest, scale), forest.graph.edges
    order = np.argsort(edges["head"], kind="stable")
    by_head = Ragged.from_owners(edges["head"][order], order, forest.node_count)
    edge_shares = np.append(0, np.cumsum(np.exp(sums.edge_inside - sums.inside[edges["head"]])[order]))
    odds = _Odds(by_head, edge_shares, sums.bundle_of, sums.bundles.offsets, np.append(0, np.cumsum(sums.rule_shares)))
    random, rules, scores = np.random.default_rng(seed), forest.rule_list.rules, forest.rule_list.scores

    def draw(start: int) -> Derivation:
        state = np.empty(1, _DRAW)
        (steps,) = one_by_one(lambda _, page: _draw(forest.graph, rules, scores, odds, start, state, page), 1)
        return Derivation(forest, steps, float(state["score"][0]))

    return (draw(int(random.integers(1 << 62))) for _ in range(count))


@inline
def _pick(shares: Array, first: int, stop: int, counter: int) -> int:
    """Pick from `first` to `stop` by cumulative shares. The random number is SplitMix64 of the counter."""
    bits = np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    point = shares[first] + (shares[stop] - shares[first]) * ((bits ^ bits >> np.uint64(31)) / 2.0**64)
    while stop - first > 1:
        middle = (first + stop) >> 1
        first, stop = (middle, stop) if shares[middle] <= point else (first, middle)
    return first


@inline
def _choose_at_random(guide: tuple[Array, Array, _Odds, Array], node: int) -> tuple[int, int]:
    edges, scores, odds, states = guide
    (first_edges, by_head), state = odds.by_head, states[0]
    index = by_head[_pick(odds.edge_shares, first_edges[node], first_edges[node + 1], state.counter)]
    edge, first = edges[index], odds.first_rules[odds.bundle_of[index]]
    offset = _pick(odds.rule_shares, first, first + edge.size, state.counter + 1) - first
    state.counter += 2
    state.score += edge.score + scores[edge.first_rule + offset] - scores[edge.first_rule]
    return index, offset


@kernel
def _draw(graph: Graph, rules: Array, scores: Array, odds: _Odds, start: int, state: Array, page: Page) -> int:
    # A retry on a larger page repeats the same draws, so large derivations are as likely as they should be.
    state[0].counter, state[0].score = start, 0.0
    guide, goal = (graph.edges, scores, odds, state), len(odds.by_head.offsets) - 2
    return int(unfold(graph, rules, _choose_at_random, to_node, guide, goal, page, 0))
