"""Draws derivations in proportion to their weights, top-down by inside weights."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from vanda_py.core import limits
from vanda_py.core.derivation import Derivation
from vanda_py.core.forest import Forest
from vanda_py.runtime.arrays import OUT_OF_SPACE, Array, Ragged, copy_records
from vanda_py.runtime.jit import inline, kernel
from vanda_py.search.inside_outside import InsideOutside
from vanda_py.search.knuth import STEP_SPACE, TOO_MANY_RULES, require_derivation


def sample(
    forest: Forest, count: int = 1, *, scale: float = 1.0, seed: int | np.random.Generator | None = None
) -> Iterator[Derivation]:
    """Yield `count` independent derivations, each with a probability proportional to `exp(scale * score)`.

    Raises `NoDerivationError` for an empty forest, and `CycleError` if the weights have no finite sum.
    """
    require_derivation(forest)
    sums, (edges, tails, _) = InsideOutside(forest, scale), forest.graph
    order = np.argsort(edges["head"], kind="stable")
    by_head = Ragged.from_owners(edges["head"][order], order, forest.node_count)
    edge_shares = np.append(0, np.cumsum(np.exp(sums.edge_inside - sums.inside[edges["head"]])[order]))
    choices = *by_head, edge_shares, sums.bundle_of, sums.bundles.offsets, np.append(0, np.cumsum(sums.rule_shares))
    random = np.random.default_rng(seed)

    def draw(start: int) -> Derivation:
        # A retry with more space repeats the same draws, so large derivations are as likely as they should be.
        def attempt(space: tuple[Array, Array]) -> Derivation | None:
            size, score = _draw(edges, tails, forest.rule_list.rules, forest.rule_list.scores, *choices, start, *space)
            return None if size == OUT_OF_SPACE else Derivation(forest, copy_records(space[0][:size]), score)

        derivation: Derivation = STEP_SPACE.run(attempt, limit=limits.DERIVATION_RULES, refusal=TOO_MANY_RULES)
        return derivation

    return (draw(int(random.integers(1 << 62))) for _ in range(count))


@inline
def _choose(shares: Array, first: int, stop: int, counter: int) -> int:
    """Pick from `first` to `stop` by cumulative shares. The random number is SplitMix64 of the counter."""
    bits = np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    point = shares[first] + (shares[stop] - shares[first]) * ((bits ^ bits >> np.uint64(31)) / 2.0**64)
    while stop - first > 1:
        middle = (first + stop) >> 1
        first, stop = (middle, stop) if shares[middle] <= point else (first, middle)
    return first


@kernel
def _draw(
    edges: Array,
    tails: Array,
    rules: Array,
    scores: Array,
    first_edges: Array,
    by_head: Array,
    edge_shares: Array,
    bundle_of: Array,
    first_rules: Array,
    rule_shares: Array,
    start: int,
    steps: Array,
    pending: Array,
) -> tuple[int, float]:
    pending[0] = len(first_edges) - 2
    count, waiting, score = 0, 1, 0.0
    while waiting > 0:
        waiting -= 1
        node = pending[waiting]
        index = by_head[_choose(edge_shares, first_edges[node], first_edges[node + 1], start + 2 * count)]
        edge, first = edges[index], first_rules[bundle_of[index]]
        position = edge.first_rule + _choose(rule_shares, first, first + edge.size, start + 2 * count + 1) - first
        if count + waiting + edge.rank >= len(steps):
            return OUT_OF_SPACE, 0.0
        step = steps[count]
        step.rule, step.rank, step.match = rules[position], edge.rank, edge.match
        score += edge.score + scores[position] - scores[edge.first_rule]
        count += 1
        for child in range(edge.rank - 1, -1, -1):
            pending[waiting] = tails[edge.first_tail + child]
            waiting += 1
    return count, score
