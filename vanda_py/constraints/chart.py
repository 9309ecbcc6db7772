"""The least costs at which the nodes of a forest lead from one state of a weighted automaton to another.

A row holds those costs for one word or node and one first state. The rows of nodes are computed from the goal down,
as far as they are needed. A move never leads back, and the last state reads anything at no cost.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from vanda_py.core.forest import EDGE
from vanda_py.runtime.arrays import NONE, OUT_OF_SPACE, Array, Scratch, record
from vanda_py.runtime.jit import inline, kernel
from vanda_py.runtime.machine import int64

NEVER = 1 << 28
"""The cost of what cannot happen."""

NO_BEAM = NEVER // 2

COPIED = 1 << 30  # In an image, the word that the wildcard reads.
_ALWAYS = 1 << 30  # The round of a row that never changes.
DONE = -2
_ROW = record(base=np.int64, low=np.int32, high=np.int32, round=np.int32)  # State q has the cost at `base + q`.
_CALL = record(row=np.int64, edge=np.int64)
_ITEM = record(row=np.int64, stop=np.int64, node=np.int64)
_PLACE = record(low=np.int64, high=np.int64, start=np.int64, stop=np.int64)
_TALLY = record(costs=np.int64, items=np.int64, edges=np.int64, tails=np.int64, round=np.int64, has_changed=np.bool_)


class Task(NamedTuple):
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
    others: Array
    """For each image that is the first with its codes, the next such one in its bundle, or NONE."""
    scores: Array
    first_node: int
    """The rows of node v come after those of all codes, from `(first_node + v) * states` on."""
    states: int
    progress: int
    beam: int


class Chart(NamedTuple):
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


class Space(NamedTuple):
    costs: Array
    nodes: Array
    """For each cost, the node of its item, or NONE."""
    items: Array
    edges: Array
    tails: Array


def _allocate(size: int, rank: int) -> Space:
    costs, nodes = np.empty((2, size), np.int32)
    return Space(costs, nodes, np.empty(size, _ITEM), np.empty(size, EDGE), np.empty(size * rank, np.int32))


SPACE = Scratch(_allocate, 1 << 16)


def empty_chart(task: Task, moves: Array) -> Chart:
    """Return a chart that has the rows of the words. Their costs are `moves`, by code, first state and distance."""
    node_count, reach = len(task.first_edges) - 1, moves.shape[2]
    rows = np.zeros((task.first_node + node_count) * task.states, _ROW)
    possible = moves.reshape(-1, reach) < NEVER
    words, numbers = rows[: len(possible)], np.arange(len(possible))
    starts = numbers % task.states
    words["base"], words["round"] = numbers * reach - starts, _ALWAYS
    words["low"] = starts
    words["high"] = starts + (possible * np.arange(1, reach + 1)).max(axis=1)
    # Only a cycle can call one node again.
    depth = node_count * (task.states if task.beam == NO_BEAM else 1) + 1
    places = int(np.diff(task.starts).max()) + 1
    sums, fronts = np.empty((depth, task.states), np.int32), np.empty((places, task.states), np.int32)
    marks = np.empty(fronts.shape, bool)
    return Chart(rows, np.empty(depth, _CALL), sums, fronts, marks, np.empty(places, _PLACE), np.zeros(1, _TALLY))


@inline
def are_equal(first: Array, second: Array) -> bool:
    """Compare two rows of numbers."""
    if len(first) != len(second):
        return False
    place = 0
    while place < len(first) and first[place] == second[place]:
        place += 1
    return place == len(first)


@inline
def row_of(task: Task, edge: int, symbol: int, state: int) -> int:
    """In the last state, a child is as free as any word."""
    if symbol >= 0:
        owner = int64(task.copied[edge]) if symbol == COPIED else symbol
    else:
        owner = task.first_node + task.tails[task.edges[edge].first_tail + ~symbol] if state < task.states - 1 else 0
    return owner * task.states + state


@inline
def _narrow(task: Task, costs: Array, low: int, high: int) -> tuple[int, int]:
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
def read_image(task: Task, chart: Chart, costs: Array, edge: int, image: Array, start: int) -> int:
    """Fill the fronts for an image. Return DONE, or a row that has to be computed first."""
    low, high = start, start + 1
    chart.fronts[0, start], chart.places[0].low, chart.places[0].high = 0, low, high
    for place in range(len(image)):
        before, after, reached = chart.fronts[place], chart.fronts[place + 1], low
        for state in range(low, high):
            if before[state] == NEVER:
                continue
            number = row_of(task, edge, int64(image[place]), state)
            row = chart.rows[number]
            if row.round < chart.tally[0].round:
                return number
            while reached < row.high:
                after[reached], reached = NEVER, reached + 1
            for stop in range(int64(row.low), int64(row.high)):
                after[stop] = min(after[stop], before[state] + costs[row.base + stop])
        if reached == low:
            chart.places[len(image)].low = chart.places[len(image)].high = 0
            break
        low, high = _narrow(task, after, low, reached)
        chart.places[place + 1].low, chart.places[place + 1].high = low, high
    return DONE


@kernel
def fill(task: Task, chart: Chart, space: Space, top: int) -> int:
    """Compute a row and all that it needs, depth first. Return DONE or OUT_OF_SPACE."""
    tally, depth, wanted = chart.tally[0], -1, top
    tally.round, tally.has_changed = tally.round + 1, False
    while wanted != DONE or depth >= 0:
        if wanted != DONE:
            depth += 1
            chart.calls[depth].row, chart.rows[wanted].round = wanted, tally.round
            chart.calls[depth].edge = task.first_edges[wanted // task.states - task.first_node]
            for state in range(task.states):
                chart.sums[depth, state] = NEVER
        call = chart.calls[depth]
        wanted = _add_edges(task, chart, space.costs, call, chart.sums[depth])
        if wanted == DONE:
            if tally.costs + task.states > len(space.costs):
                return OUT_OF_SPACE
            _store(task, chart.rows[call.row], chart.sums[depth], space.costs, tally)
            depth -= 1
    return DONE


@inline
def _add_edges(task: Task, chart: Chart, costs: Array, call: Any, sums: Array) -> int:
    """Go on with the edges of a call's node. Return DONE, or a row that has to be computed first."""
    node, start = call.row // task.states - task.first_node, call.row % task.states
    while call.edge < task.first_edges[node + 1]:
        number = task.first_images[call.edge]
        while number != NONE:
            image = task.symbols[task.starts[number] : task.starts[number + 1]]
            missing = read_image(task, chart, costs, call.edge, image, start)
            if missing != DONE:
                return missing
            for state in range(chart.places[len(image)].low, chart.places[len(image)].high):
                sums[state] = min(sums[state], chart.fronts[len(image), state])
            number = task.others[number]
        call.edge += 1
    return DONE


@inline
def _store(task: Task, row: Any, sums: Array, costs: Array, tally: Any) -> None:
    low, high = _narrow(task, sums, int64(0), task.states)
    if low != row.low or high != row.high or not are_equal(sums[low:high], costs[row.base + low : row.base + high]):
        row.base, row.low, row.high, tally.has_changed = tally.costs - low, low, high, True
        for state in range(low, high):
            costs[row.base + state] = sums[state]
        tally.costs += high - low
