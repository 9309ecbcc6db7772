"""Keeps the derivations whose output begins most like some typed words.

The typed words make an automaton. State p has read p of them, and the last state reads whatever follows.
A word of the output leads from one state to another at a cost, which is 0 if it is the next typed word.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vanda_py.constraints.bundles import with_edges
from vanda_py.constraints.chart import COPIED, NEVER, NO_BEAM, SPACE, Space, Task, are_equal, empty_chart, fill
from vanda_py.constraints.unpacking import unpack
from vanda_py.core import limits
from vanda_py.core.forest import EDGE, NO_GRAPH, Forest
from vanda_py.core.unbundling import distinct_bundles
from vanda_py.core.vocabulary import ANY_WORD_ID
from vanda_py.errors import LimitError
from vanda_py.runtime.arrays import NONE, OUT_OF_SPACE, Array, Ragged, offsets_of
from vanda_py.runtime.jit import kernel

_SMALL_FOREST = 200  # Edges.
_TOO_LARGE = "the product with the prefix has more than {limit:,} entries"


class Automaton(NamedTuple):
    """The typed words, for the words that an output may have. Words that behave alike have one code."""

    codes: Sequence[int]
    moves: Array
    """At `[code, p, d]`, the cost of going from state p to state p + d."""
    endings: Array
    """For each state, the cost of an output that ends there."""
    progress: int
    """What reading one more typed word is worth, when costs at different states are compared."""
    beam: int
    """How far an entry that is not free may then lag behind the best of its row."""
    slight: int
    """The highest cost of a move that is nearly right."""


AutomatonFor = Callable[[list[str]], Automaton]


def closest_product(forest: Forest, automaton_for: AutomatonFor, on: str) -> Forest:
    """Return the derivations that an automaton accepts at the least cost. If that is 0, none is lost.

    Rules with children make up most of a large forest. So there they may only be slightly wrong, and the others take
    the blame for the rest, unless that leaves nothing.
    """
    is_large = forest.edge_count > _SMALL_FOREST
    result = _product(forest, *_task(forest, automaton_for, on, is_large))
    return result or _product(forest, *_task(forest, automaton_for, on, False))


def _product(forest: Forest, task: Task, automaton: Automaton) -> Forest:
    moves, top = automaton.moves.ravel(), (task.first_node + forest.node_count - 1) * task.states
    if top > limits.CHART_SIZE:
        raise LimitError(_TOO_LARGE.format(limit=limits.CHART_SIZE))

    def attempt(space: Space) -> Forest | None:
        chart = empty_chart(task, automaton.moves)
        tally = chart.tally[0]
        space.costs[: len(moves)], tally["costs"] = moves, len(moves)
        # Where a node needs its own row, it takes that of the round before.
        while tally["round"] == 0 or (tally["has_changed"] and forest.is_cyclic):
            if fill(task, chart, space, top) == OUT_OF_SPACE:
                return None
        base, low, high, _ = chart.rows[top].tolist()
        if low == high:
            return replace(forest, graph=NO_GRAPH)
        totals = space.costs[base + low : base + high] + automaton.endings[low:high]
        stops = low + np.flatnonzero(totals == totals.min())
        if unpack(task, chart, space, top, stops, len(task.tails)) == OUT_OF_SPACE:
            return None
        both = np.concatenate([task.edges.view(np.uint8), space.edges[: tally["edges"]].view(np.uint8)]).view(EDGE)
        goal = forest.node_count + int(tally["items"])
        both["head"][both["head"] == NONE] = goal
        return with_edges(forest, both, np.append(task.tails, space.tails[: tally["tails"]]), goal + 1)

    rank = max(1, forest.grammar.max_rank)
    result: Forest = SPACE.run(attempt, rank, at_least=len(moves), limit=limits.CHART_SIZE, refusal=_TOO_LARGE)
    return result


def _task(forest: Forest, automaton_for: AutomatonFor, on: str, is_strict: bool) -> tuple[Task, Automaton]:
    edges = forest.graph.edges.take(np.argsort(forest.graph.edges["head"], kind="stable"))
    bundles, numbers = distinct_bundles(edges)
    rules = forest.rule_list.rules[bundles.values[1:]]  # The goal's comes first, and has only its child.
    images = Ragged.stack([Ragged.from_rows([[~0]]), forest.grammar.interpretation(on).yields.take(rules)])
    automaton, arc_codes = _encode(images.values, forest, automaton_for, on)
    if is_strict:
        automaton = _with_strict_codes(images, automaton)
    twins, others = np.full((2, images.size), NONE, np.int32)
    _find_twins(bundles.offsets, *images, twins, others)
    task = Task(
        edges,
        offsets_of(np.bincount(edges["head"], minlength=forest.node_count)),
        forest.graph.tails,
        arc_codes[forest.matches["arc"][edges["match"]]],
        bundles.offsets[numbers],
        *images,
        twins,
        others,
        forest.rule_list.scores,
        first_node=automaton.moves.shape[0],
        states=automaton.moves.shape[1],
        progress=automaton.progress,
        # A beam would keep the rounds over a cycle from settling.
        beam=NO_BEAM if forest.is_cyclic else automaton.beam,
    )
    return task, automaton


def _encode(symbols: Array, forest: Forest, automaton_for: AutomatonFor, on: str) -> tuple[Automaton, Array]:
    """Put codes in place of the words of some images. Return the automaton, and a code for each arc and for none."""
    names, arcs = forest.grammar.interpretation(on).words.names, len(forest.input.words)
    is_word, codes = symbols >= 0, np.zeros(len(names), np.int32)
    codes[symbols[is_word]], codes[ANY_WORD_ID] = True, False
    used = np.flatnonzero(codes)
    automaton = automaton_for([*forest.input.words, *[names[word] for word in used.tolist()]])
    codes[used], codes[ANY_WORD_ID] = automaton.codes[arcs:], COPIED
    symbols[is_word] = codes[symbols[is_word]]
    return automaton, np.array([*automaton.codes[:arcs], 0], np.int32)


def _with_strict_codes(images: Ragged, automaton: Automaton) -> Automaton:
    """Give the words of the images with children codes of their own, which have only the slight moves."""
    symbols, owners, moves = images.values, images.owners, automaton.moves
    has_child = np.zeros(images.size, bool)
    has_child[owners[symbols < 0]] = True
    symbols[has_child[owners] & (symbols >= 0) & (symbols != COPIED)] += len(moves)
    return automaton._replace(moves=np.concatenate([moves, np.where(moves <= automaton.slight, moves, NEVER)]))


@kernel
def _find_twins(bundles: Array, starts: Array, symbols: Array, twins: Array, others: Array) -> None:
    """Most rules of a bundle differ only in words that nobody has typed."""
    for bundle in range(len(bundles) - 1):
        for number in range(bundles[bundle] + 1, bundles[bundle + 1]):
            image, other, last = symbols[starts[number] : starts[number + 1]], bundles[bundle], bundles[bundle]
            while other != NONE and not are_equal(image, symbols[starts[other] : starts[other + 1]]):
                last, other = other, others[other]
            if other == NONE:
                others[last] = number
            else:
                twins[number], twins[other] = twins[other], number
