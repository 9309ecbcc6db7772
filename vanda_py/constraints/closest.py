"""Keeps the derivations whose output begins most like some typed words (González-Rubio et al. 2013).

The typed words make an automaton. State p has read p of them, and the last state reads whatever follows.
A word of the output leads from one state to another at a cost, which is 0 if it is the next typed word.

A row holds the least costs at which a word, or a node of the forest, leads from one state to each other. The rows of
nodes are computed from the goal down, as far as they are needed. An item is an entry of such a row, and a node of
the new forest. From the last state on nothing is required, so there the old nodes stay, with their bundles.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from vanda_py.constraints.bundles import with_edges
from vanda_py.core import limits
from vanda_py.core.forest import EDGE, GOAL_RULE, Forest
from vanda_py.core.unbundling import distinct_bundles
from vanda_py.core.vocabulary import ANY_WORD_ID
from vanda_py.errors import LimitError
from vanda_py.runtime.arrays import NONE, OUT_OF_SPACE, Array, Ragged, Scratch, offsets_of, record
from vanda_py.runtime.jit import inline, kernel
from vanda_py.runtime.machine import int64

NEVER = 1 << 28
"""The cost of what cannot happen."""

_COPIED = 1 << 30  # In an image, the word that the wildcard reads.
_ALWAYS = 1 << 30  # The round of a row that never changes.
_DONE = -2
_ROW = record(base=np.int64, low=np.int32, high=np.int32, round=np.int32)  # State q has the cost at `base + q`.
_CALL = record(row=np.int64, edge=np.int64)
_ITEM = record(row=np.int64, stop=np.int64, node=np.int64)
_PLACE = record(low=np.int64, high=np.int64, start=np.int64, stop=np.int64)
_TALLY = record(costs=np.int64, items=np.int64, edges=np.int64, tails=np.int64, round=np.int64, has_changed=np.bool_)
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


class _Task(NamedTuple):
    edges: Array
    """Sorted by their heads."""
    first_edges: Array
    tails: Array
    copied: Array
    """For each edge, the code of the word that its wildcard reads."""
    first_images: Array
    """For each edge, where the images of its bundle start."""
    starts: Array
    symbols: Array
    """With `starts`, the images, with codes for words."""
    twins: Array
    """For each image, the next one in its bundle with the same codes, or NONE."""
    is_first: Array
    scores: Array
    first_node: int
    """The rows of node v come after those of all codes, from `(first_node + v) * states` on."""
    states: int
    progress: int
    beam: int


class _Chart(NamedTuple):
    rows: Array
    calls: Array
    sums: Array
    """For each call, the row so far."""
    fronts: Array
    """For each place in an image, the least cost of reaching each state."""
    marks: Array
    """For each place, the states from which the rest of the image reaches an item at its least cost."""
    places: Array
    tally: Array


class _Space(NamedTuple):
    costs: Array
    nodes: Array
    """For each cost, the node of its item, or NONE."""
    items: Array
    edges: Array
    tails: Array


def _allocate(size: int, rank: int) -> _Space:
    return _Space(
        *np.empty((2, size), np.int32), np.empty(size, _ITEM), np.empty(size, EDGE), np.empty(size * rank, np.int32)
    )


_SPACE = Scratch(_allocate, 1 << 16)


def closest_product(forest: Forest, automaton_for: Callable[[list[str]], Automaton], on: str) -> Forest:
    """Return the derivations that an automaton accepts at the least cost. If that is 0, the beam loses none."""
    task, automaton = _task(forest, automaton_for, on)
    states, moves, goal = task.states, automaton.moves.ravel(), forest.node_count - 1
    if (task.first_node + forest.node_count) * states > limits.CHART_SIZE:
        raise LimitError(_TOO_LARGE.format(limit=limits.CHART_SIZE))

    def attempt(space: _Space) -> Forest | None:
        chart = _empty_chart(task, automaton.moves.shape[2], forest.node_count)
        tally, top = chart.tally[0], (task.first_node + goal) * states
        space.costs[: len(moves)], tally["costs"] = moves, len(moves)
        # Where a node needs its own row, it takes that of the round before.
        while tally["round"] == 0 or (tally["has_changed"] and forest.is_cyclic):
            if _fill(task, chart, space, top) == OUT_OF_SPACE:
                return None
        base, low, high, _ = chart.rows[top].tolist()
        totals = space.costs[base + low : base + high] + automaton.endings[low:high]
        stops = low + np.flatnonzero(totals == totals.min())
        if _unpack(task, chart, space, top, stops, len(forest.graph.tails)) == OUT_OF_SPACE:
            return None
        edges, tails = space.edges[: tally["edges"]], space.tails[: tally["tails"]]
        both = np.concatenate([task.edges.view(np.uint8), edges.view(np.uint8)]).view(EDGE)
        # The first items are all the new goal, which must be the last node.
        node_count = forest.node_count + int(tally["items"]) + 1
        both["head"][both["head"] == NONE] = node_count - 1
        return with_edges(forest, both, np.append(forest.graph.tails, tails), node_count)

    rank = max(1, forest.grammar.max_rank)
    return _SPACE.run(attempt, rank, at_least=len(moves), limit=limits.CHART_SIZE, refusal=_TOO_LARGE)  # type: ignore[no-any-return]


def _task(forest: Forest, automaton_for: Callable[[list[str]], Automaton], on: str) -> tuple[_Task, Automaton]:
    old, interpretation = forest.graph.edges, forest.grammar.interpretation(on)
    edges = old.take(np.argsort(old["head"], kind="stable"))
    bundles, numbers = distinct_bundles(edges)
    rules = forest.rule_list.rules[bundles.values]
    assert rules[0] == GOAL_RULE
    images = Ragged.stack([Ragged.from_rows([[~0]]), interpretation.yields.take(rules[1:])])
    is_word, codes = images.values >= 0, np.zeros(len(interpretation.words), np.int32)
    codes[images.values[is_word]] = True
    used, names = np.flatnonzero(codes[1:]) + 1, interpretation.words.names
    automaton = automaton_for([*forest.input.words, *[names[word] for word in used.tolist()]])
    found = np.array([*automaton.codes, 0], np.int32)
    codes[used], codes[ANY_WORD_ID] = found[len(forest.input.words) : -1], _COPIED
    images.values[is_word] = codes[images.values[is_word]]
    twins, is_first = np.full(len(rules), NONE, np.int32), np.ones(len(rules), bool)
    _find_twins(bundles.offsets, *images, twins, is_first)
    first_edges = offsets_of(np.bincount(edges["head"], minlength=forest.node_count))
    by_edge = found[forest.matches["arc"][edges["match"]]], bundles.offsets[numbers]
    # A beam would keep the rounds over a cycle from settling.
    settings = *automaton.moves.shape[:2], automaton.progress, NEVER // 2 if forest.is_cyclic else automaton.beam
    scores = forest.rule_list.scores
    return _Task(
        edges, first_edges, forest.graph.tails, *by_edge, *images, twins, is_first, scores, *settings
    ), automaton


def _empty_chart(task: _Task, reach: int, node_count: int) -> _Chart:
    """Return a chart that has the rows of the words, whose costs are the automaton's moves."""
    rows, numbers = (
        np.zeros((task.first_node + node_count) * task.states, _ROW),
        np.arange(task.first_node * task.states),
    )
    words, starts = rows[: len(numbers)], numbers % task.states
    words["base"], words["round"] = numbers * reach - starts, _ALWAYS
    words["low"], words["high"] = starts, np.minimum(starts + reach, task.states)
    depth, places = node_count + 1, int(np.diff(task.starts).max()) + 1
    if task.beam >= NEVER // 2:
        depth *= task.states
    sums, fronts = np.empty((depth, task.states), np.int32), np.empty((places, task.states), np.int32)
    marks = np.empty(fronts.shape, bool)
    return _Chart(rows, np.empty(depth, _CALL), sums, fronts, marks, np.empty(places, _PLACE), np.zeros(1, _TALLY))


@kernel
def _find_twins(bundles: Array, starts: Array, symbols: Array, twins: Array, is_first: Array) -> None:
    """Most rules of a bundle differ only in words that nobody has typed."""
    for bundle in range(len(bundles) - 1):
        for number in range(bundles[bundle], bundles[bundle + 1]):
            image = symbols[starts[number] : starts[number + 1]]
            for other in range(bundles[bundle], number):
                if is_first[other] and _are_equal(image, symbols[starts[other] : starts[other + 1]]):
                    is_first[number], twins[number], twins[other] = False, twins[other], number
                    break


@inline
def _are_equal(first: Array, second: Array) -> bool:
    if len(first) != len(second):
        return False
    place = 0
    while place < len(first) and first[place] == second[place]:
        place += 1
    return place == len(first)


@inline
def _row_of(task: _Task, edge: int, symbol: int, state: int) -> int:
    """In the last state, a child is as free as any word."""
    if symbol >= 0:
        owner = int64(task.copied[edge]) if symbol == _COPIED else symbol
    else:
        owner = task.first_node + task.tails[task.edges[edge].first_tail + ~symbol] if state < task.states - 1 else 0
    return owner * task.states + state  # type: ignore[no-any-return]


@inline
def _narrow(task: _Task, costs: Array, low: int, high: int) -> tuple[int, int]:
    """Drop the entries outside the beam, and return the range of those that are left."""
    best, first, stop = NEVER, high, low
    for state in range(low, high):
        best = min(best, costs[state] - task.progress * state)
    for state in range(low, high):
        if costs[state] < NEVER and (costs[state] == 0 or costs[state] - task.progress * state <= best + task.beam):
            first, stop = min(first, state), state + 1
        else:
            costs[state] = NEVER
    return min(first, stop), stop


@inline
def _read(task: _Task, chart: _Chart, costs: Array, edge: int, image: Array, start: int) -> int:
    """Fill the fronts for an image. Return _DONE, or a row that has to be computed first."""
    low, high = start, start + 1
    chart.fronts[0, start], chart.places[0].low, chart.places[0].high = 0, low, high
    for place in range(len(image)):
        before, after, reached = chart.fronts[place], chart.fronts[place + 1], low
        for state in range(low, high):
            if before[state] == NEVER:
                continue
            number = _row_of(task, edge, int64(image[place]), state)
            row = chart.rows[number]
            if row.round < chart.tally[0].round:
                return number
            while reached < row.high:
                after[reached], reached = NEVER, reached + 1
            for stop in range(int64(row.low), int64(row.high)):
                after[stop] = min(after[stop], before[state] + costs[row.base + stop])
        low, high = _narrow(task, after, low, reached)
        chart.places[place + 1].low, chart.places[place + 1].high = low, high
    return _DONE


@kernel
def _fill(task: _Task, chart: _Chart, space: _Space, top: int) -> int:
    """Compute a row and all that it needs, depth first. Return _DONE or OUT_OF_SPACE."""
    tally, depth, wanted = chart.tally[0], -1, top
    tally.round, tally.has_changed = tally.round + 1, False
    while wanted != _DONE or depth >= 0:
        if wanted != _DONE:
            depth += 1
            chart.calls[depth].row, chart.rows[wanted].round = wanted, tally.round
            chart.calls[depth].edge = task.first_edges[wanted // task.states - task.first_node]
            for state in range(task.states):
                chart.sums[depth, state] = NEVER
        call = chart.calls[depth]
        wanted = _add_edges(task, chart, space.costs, call, chart.sums[depth])
        if wanted == _DONE:
            if tally.costs + task.states > len(space.costs):
                return OUT_OF_SPACE
            _store(task, chart.rows[call.row], chart.sums[depth], space.costs, tally)
            depth -= 1
    return _DONE


@inline
def _add_edges(task: _Task, chart: _Chart, costs: Array, call: Any, sums: Array) -> int:
    """Go on with the edges of a call's node. Return _DONE, or a row that has to be computed first."""
    node, start = call.row // task.states - task.first_node, call.row % task.states
    while call.edge < task.first_edges[node + 1]:
        first = task.first_images[call.edge]
        for number in range(first, first + task.edges[call.edge].size):
            if task.is_first[number]:
                image = task.symbols[task.starts[number] : task.starts[number + 1]]
                missing = _read(task, chart, costs, call.edge, image, start)
                if missing != _DONE:
                    return missing
                for state in range(chart.places[len(image)].low, chart.places[len(image)].high):
                    sums[state] = min(sums[state], chart.fronts[len(image), state])
        call.edge += 1
    return _DONE


@inline
def _store(task: _Task, row: Any, sums: Array, costs: Array, tally: Any) -> None:
    low, high = _narrow(task, sums, int64(0), task.states)
    if low != row.low or high != row.high or not _are_equal(sums[low:high], costs[row.base + low : row.base + high]):
        row.base, row.low, row.high, tally.has_changed = tally.costs - low, low, high, True
        for state in range(low, high):
            costs[row.base + state] = sums[state]
        tally.costs += high - low


@kernel
def _unpack(task: _Task, chart: _Chart, space: _Space, top: int, stops: Array, first_tail: int) -> int:
    """Write the edges that derive some items of a row at their least costs, and so on down. Their head is NONE."""
    tally, done = chart.tally[0], 0
    for index in range(tally.costs):
        space.nodes[index] = NONE
    for stop in stops:
        item = space.items[tally.items]
        item.row, item.stop, item.node, tally.items = top, stop, NONE, tally.items + 1
    while done < tally.items:
        item, done = space.items[done], done + 1
        node, cost = item.row // task.states - task.first_node, space.costs[chart.rows[item.row].base + item.stop]
        for edge in range(task.first_edges[node], task.first_edges[node + 1]):
            for number in range(task.first_images[edge], task.first_images[edge] + task.edges[edge].size):
                if not task.is_first[number]:
                    continue
                image = task.symbols[task.starts[number] : task.starts[number + 1]]
                _read(task, chart, space.costs, edge, image, item.row % task.states)
                end = chart.places[len(image)]
                fits = end.low <= item.stop < end.high and chart.fronts[len(image), item.stop] == cost
                if fits and not _walk_back(task, chart, space, edge, number, item, first_tail):
                    return OUT_OF_SPACE
    return _DONE


@inline
def _walk_back(task: _Task, chart: _Chart, space: _Space, edge: int, number: int, item: Any, first_tail: int) -> bool:
    """Write edges for each best way to share an item's typed words among the children of an image.

    Say whether there was space. `places[i]` has the states between which symbol i stands, if that is a child.
    """
    image = task.symbols[task.starts[number] : task.starts[number + 1]]
    place, is_new = len(image), True
    _mark_only(chart, place, item.stop)
    while place <= len(image):
        if place == 0:
            if not _write_edges(task, chart, space, edge, number, item.node, first_tail):
                return False
            place, is_new = 1, False
        elif _step_back(task, chart, space.costs, edge, int64(image[place - 1]), place - 1, is_new):
            place, is_new = place - 1, True
        else:
            place, is_new = place + 1, False
    return True


@inline
def _mark_only(chart: _Chart, place: int, marked: int) -> None:
    for state in range(chart.places[place].low, chart.places[place].high):
        chart.marks[place, state] = state == marked


@inline
def _step_back(task: _Task, chart: _Chart, costs: Array, edge: int, symbol: int, place: int, is_new: bool) -> bool:
    """Mark all the states before a word, or the next choice of one before a child. Say whether there was any left."""
    here, there = chart.places[place], chart.places[place + 1]
    if symbol >= 0 and not is_new:
        return False
    first_start, first_stop = (here.low, there.low) if is_new else (here.start, here.stop + 1)
    _mark_only(chart, place, int64(NONE))
    for start in range(first_start, here.high):
        row = chart.rows[_row_of(task, edge, symbol, start)]
        low = max(int64(row.low), first_stop if start == first_start else there.low)
        for stop in range(low, min(int64(row.high), there.high) if chart.fronts[place, start] < NEVER else low):
            cost = chart.fronts[place, start] + costs[row.base + stop]
            if chart.marks[place + 1, stop] and cost == chart.fronts[place + 1, stop]:
                chart.marks[place, start], here.start, here.stop = True, start, stop
                if symbol < 0:
                    return True
    return symbol >= 0


@inline
def _write_edges(task: _Task, chart: _Chart, space: _Space, edge: int, number: int, head: int, first_tail: int) -> bool:
    """Write an edge for an image and for each of its twins, all with the same tails. Say whether there was space."""
    old, image, tally = task.edges[edge], task.symbols[task.starts[number] : task.starts[number + 1]], chart.tally[0]
    if max(tally.edges + old.size, tally.items + old.rank) > len(space.edges):
        return False
    for child in range(old.rank):
        space.tails[tally.tails + child] = task.tails[old.first_tail + child]
    for place in range(len(image)):
        own = chart.places[place]
        if image[place] < 0 and own.start < task.states - 1:
            row = _row_of(task, edge, int64(image[place]), own.start)
            space.tails[tally.tails + ~image[place]] = _node_of(task, chart, space, row, own.stop)
    while number != NONE:
        space.edges[tally.edges] = old
        new, position = space.edges[tally.edges], old.first_rule + number - task.first_images[edge]
        new.head, new.first_tail, new.first_rule = head, first_tail + tally.tails, position
        new.size, new.score = old.size == 1, old.score + task.scores[position] - task.scores[old.first_rule]
        tally.edges, number = tally.edges + 1, int64(task.twins[number])
    tally.tails += old.rank
    return True


@inline
def _node_of(task: _Task, chart: _Chart, space: _Space, row: int, stop: int) -> int:
    index, tally = chart.rows[row].base + stop, chart.tally[0]
    if space.nodes[index] == NONE:
        item = space.items[tally.items]
        item.row, item.stop, item.node = row, stop, len(task.first_edges) - 1 + tally.items
        space.nodes[index], tally.items = item.node, tally.items + 1
    return int64(space.nodes[index])  # type: ignore[no-any-return]
