"""Reads the cheapest derivations off a chart, as the edges of a new forest.

An item is an entry of a node's row, and a node of the new forest. From the last state on nothing is required, so
there the old nodes stay, with their bundles.
"""

from __future__ import annotations

from typing import Any

from vanda_py.constraints.chart import DONE, NEVER, Chart, Space, Task, read_image, row_of
from vanda_py.runtime.arrays import NONE, OUT_OF_SPACE, Array
from vanda_py.runtime.jit import inline, kernel
from vanda_py.runtime.machine import int64


@kernel
def unpack(task: Task, chart: Chart, space: Space, top: int, stops: Array, first_tail: int) -> int:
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
            number = task.first_images[edge]
            while number != NONE:
                image = task.symbols[task.starts[number] : task.starts[number + 1]]
                read_image(task, chart, space.costs, edge, image, item.row % task.states)
                end = chart.places[len(image)]
                fits = end.low <= item.stop < end.high and chart.fronts[len(image), item.stop] == cost
                if fits and not _walk_back(task, chart, space, edge, number, item, first_tail):
                    return OUT_OF_SPACE
                number = task.others[number]
    return DONE


@inline
def _walk_back(task: Task, chart: Chart, space: Space, edge: int, number: int, item: Any, first_tail: int) -> bool:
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
def _mark_only(chart: Chart, place: int, marked: int) -> None:
    for state in range(chart.places[place].low, chart.places[place].high):
        chart.marks[place, state] = state == marked


@inline
def _step_back(task: Task, chart: Chart, costs: Array, edge: int, symbol: int, place: int, is_new: bool) -> bool:
    """Mark all the states before a word, or the next choice of one before a child. Say whether there was any left."""
    here, there = chart.places[place], chart.places[place + 1]
    if symbol >= 0 and not is_new:
        return False
    first_start, first_stop = (here.low, there.low) if is_new else (here.start, here.stop + 1)
    _mark_only(chart, place, int64(NONE))
    for start in range(first_start, here.high):
        row = chart.rows[row_of(task, edge, symbol, start)]
        low = max(int64(row.low), first_stop if start == first_start else there.low)
        for stop in range(low, min(int64(row.high), there.high) if chart.fronts[place, start] < NEVER else low):
            cost = chart.fronts[place, start] + costs[row.base + stop]
            if chart.marks[place + 1, stop] and cost == chart.fronts[place + 1, stop]:
                chart.marks[place, start], here.start, here.stop = True, start, stop
                if symbol < 0:
                    return True
    return symbol >= 0


@inline
def _write_edges(task: Task, chart: Chart, space: Space, edge: int, number: int, head: int, first_tail: int) -> bool:
    """Write an edge for an image and for each of its twins, all with the same tails. Say whether there was space."""
    old, image, tally = task.edges[edge], task.symbols[task.starts[number] : task.starts[number + 1]], chart.tally[0]
    if max(tally.edges + old.size, tally.items + old.rank) > len(space.edges):
        return False
    for child in range(old.rank):
        space.tails[tally.tails + child] = task.tails[old.first_tail + child]
    for place in range(len(image)):
        own = chart.places[place]
        if image[place] < 0 and own.start < task.states - 1:
            row = row_of(task, edge, int64(image[place]), own.start)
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
def _node_of(task: Task, chart: Chart, space: Space, row: int, stop: int) -> int:
    index, tally = chart.rows[row].base + stop, chart.tally[0]
    if space.nodes[index] == NONE:
        item = space.items[tally.items]
        item.row, item.stop, item.node = row, stop, len(task.first_edges) - 1 + tally.items
        space.nodes[index], tally.items = item.node, tally.items + 1
    return int64(space.nodes[index])  # type: ignore[no-any-return]
