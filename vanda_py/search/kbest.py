"""The k best derivations of a forest, found as they are asked for."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from vanda_py.core import limits
from vanda_py.core.components import sort_graph
from vanda_py.core.derivation import Derivation
from vanda_py.core.forest import Forest
from vanda_py.core.readout import Origin
from vanda_py.core.vocabulary import Vocabulary
from vanda_py.errors import warn
from vanda_py.runtime.arrays import OUT_OF_SPACE, Array, Ragged
from vanda_py.search.enumeration import SPACE, Outputs, Space, Task, find_derivations, write_derivations
from vanda_py.search.knuth import best_edges
from vanda_py.search.unfolding import one_by_one

_ONLY_TIES = 1e-200  # A loss below this is a sum of `LEAST_LOSS`.
_FIRST_BUDGET = 1024
_LONGEST_LIST = 1 << 20
_NO_OUTLINES = Ragged.from_rows([])


class _Found(NamedTuple):
    steps: Array
    loss: float
    fingerprint: int


def k_best(forest: Forest, k: int, *, unique: bool = False, on: str | None = None) -> Iterator[Derivation]:
    """Yield at most `k` derivations, best first. The work grows with how many are taken, not with `k`.

    With `unique`, yield only the best derivation of each value in the interpretation `on`, by
    default the first one other than the input's.
    """
    on = on or forest.grammar.other_than(forest.source)
    if not forest or not unique or forest.grammar.interpretation(on).algebra.has_outlines:
        return _ranked(forest, k, unique, on)
    return _with_distinct_values(forest, k, on)


def best_list(forest: Forest, k: int, *, unique: bool = False, on: str | None = None) -> list[Derivation]:
    """Return all that `k_best` yields. A `k` past 2**20 is refused at once, unless the forest soon runs out."""
    if forest and k > _LONGEST_LIST:
        search = _Search(forest, unique, on or forest.grammar.other_than(forest.source))
        refusal = "there are too many derivations to list them all; ask for at most {limit:,}"
        search.run(k, lambda space, found: True, _LONGEST_LIST, refusal)
    return list(k_best(forest, k, unique=unique, on=on))


def _with_distinct_values(forest: Forest, k: int, on: str) -> Iterator[Derivation]:
    """In some algebras, different terms have one value, which only evaluating them shows."""
    seen: set[object] = set()
    identity = forest.grammar.interpretation(on).algebra.identity
    most = limits.TERMS_FOR_A_VALUE * k
    for count, derivation in enumerate(_ranked(forest, most, True, on, 4 * k), 1):
        if (value := identity(derivation.value(on))) not in seen:
            seen.add(value)
            yield derivation
        if len(seen) == k:
            return
        if count == most:
            warn(f"the {most:,} best derivations have only {len(seen):,} distinct values, and no more were tried")


def _ranked(forest: Forest, k: int, unique: bool, on: str, first_budget: int = _FIRST_BUDGET) -> Iterator[Derivation]:
    if not forest:
        return
    search = _Search(forest, unique, on)
    best_score = float(search.task.best.scores[-1])
    # The search is repeated with a larger budget when more is asked of it. Ties may then fall
    # differently in a cyclic forest, so derivations are told apart by content.
    given: set[bytes | int] = set()
    budget = min(k, first_budget, _FIRST_BUDGET)
    while len(given) < k:
        found = search.best(budget)
        scored = [(steps, best_score - (loss if loss > _ONLY_TIES else 0.0)) for steps, loss, _ in found]
        for derivation, each in zip(Derivation.of_one_search(forest, scored), found, strict=True):
            identity = each.fingerprint if unique else each.steps.tobytes()
            if len(given) < k and identity not in given:
                given.add(identity)
                yield derivation
        if len(found) < budget or budget == k:
            return
        budget = min(k, budget * 8)


class _Search:
    """A forest, set up for the kernel."""

    def __init__(self, forest: Forest, unique: bool, on: str) -> None:
        graph, count = forest.graph, forest.node_count
        if np.any(np.diff(graph.groups["first_node"]) > 1):
            # A product keeps the coarse groups of its input; each node needs a queue of its own.
            graph = sort_graph(graph.edges, graph.tails, count, count - 1)
        best = best_edges(replace(forest, graph=graph))
        self.task = Task(graph, forest.rule_list.rules, forest.rule_list.scores, best)
        self._rank = max(1, forest.grammar.max_rank)
        self._outputs = Outputs(False, _NO_OUTLINES, forest.matches, np.zeros(0, np.int64))
        if unique:
            arc_words = Origin.of(forest).number_words(forest.input.words, on, Vocabulary())
            self._outputs = Outputs(True, forest.grammar.interpretation(on).outlines, forest.matches, arc_words)

    def best(self, k: int) -> list[_Found]:
        def read(space: Space, found: Array) -> list[_Found]:
            steps = one_by_one(lambda first, page: write_derivations(self.task, space, found[first:], page), len(found))
            losses, fingerprints = (space.candidates[name][found].tolist() for name in ("loss", "fingerprint"))
            return list(map(_Found, steps, losses, fingerprints))

        refusal = "the k-best search needs more than {limit:,} candidates; ask for fewer derivations"
        listed: list[_Found] = self.run(k, read, limits.K_BEST_CANDIDATES, refusal)
        return listed

    def run(self, k: int, read: Callable[[Space, Array], Any], limit: int, refusal: str) -> Any:
        """Return what `read` makes of the candidates that are the k best derivations."""

        def attempt(space: Space) -> Any:
            found = np.empty(min(k, len(space.candidates)), np.int64)
            count = find_derivations(self.task, self._outputs, space, found)
            return None if count == OUT_OF_SPACE else read(space, found[:count])

        return SPACE.run(attempt, self._rank, at_least=len(self.task.best.scores) + 1, limit=limit, refusal=refusal)
