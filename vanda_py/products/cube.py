"""Cube pruning (Chiang 2007, "Hierarchical phrase-based translation"). With no limit it is exact.

An item is a node of the old forest with a state of the features, and a node of the new forest. A
candidate is an old edge with one rule of its bundle and one item of each tail. Each candidate has
a single predecessor (Gesmundo and Henderson 2010), so none is queued twice. In a cyclic group, a
candidate waits until the items that it needs appear.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from vanda_py.core.forest import EDGE, Graph
from vanda_py.features.scoring import NOT_FINITE, Machine, place, step_feature
from vanda_py.products.budget import LOSS_WEIGHT, Budget, handicap_after_repeat
from vanda_py.products.ranking import Ranks
from vanda_py.runtime.arrays import NONE, OUT_OF_SPACE, Array, Scratch, record
from vanda_py.runtime.hashing import clear, find_slot, mix
from vanda_py.runtime.jit import inline, kernel
from vanda_py.runtime.machine import int64, prefetch
from vanda_py.runtime.tournament import dequeue, enqueue, open_queue, widen_queue

DONE = 0
_VETOES_A_POP = 10  # A node gives up after this many vetoes for each pop that it may take.

NODE = record(
    last=np.int32,  # The end of its list of items.
    items=np.int32,
    parked=np.int32,  # The candidates that wait for its next item.
    pops=np.int32,
    vetoes=np.int64,
    is_open=np.bool_,
    best=np.float64,
)
# Entry v, for each old node v, is only the head of the list of v's items.
_ITEM = record(next=np.int32, node=np.int32, score=np.float64)
_CANDIDATE = record(
    edge=np.int32,
    offset=np.int32,  # Which rule of the edge's bundle.
    axis=np.int32,  # The last coordinate that was advanced: 0 for the rule, i + 1 for child i.
    veto=np.int32,  # NONE, or along how many axes a successor might escape it.
    next=np.int32,  # Chains candidates that are parked, or not yet scored.
    handicap=np.float64,  # Lowers its place in the queue, but not its score.
    local_score=np.float64,  # That of the features that no child can change.
    own_score=np.float64,
    score=np.float64,  # With the children's.
)
_TALLY = record(items=np.int64, edges=np.int64, tails=np.int64, candidates=np.int64, unscored=np.int64)


class Task(NamedTuple):
    """The old forest, and what is known about it."""

    graph: Graph
    matches: Array
    old_scores: Array
    """Those of its rule list, before ranking."""
    ranks: Ranks
    hidden: Array
    """For each node, whether an image above it drops its words."""
    outlooks: Array


class _Items(NamedTuple):
    entries: Array
    states: Array


class _Candidates(NamedTuple):
    entries: Array
    states: Array
    cursors: Array
    """For each candidate and child, the list entry just before the item that it uses."""


class Space(NamedTuple):
    """The working arrays of the search."""

    edges: Array
    tails: Array
    items: _Items
    candidates: _Candidates
    queue: Array
    table: Array
    tally: Array
    """How much of each array is in use, and the first candidate that is yet to be scored."""


def _allocate(size: int, rank: int, width: int) -> Space:
    states = np.empty((2, size, width), np.int64)
    return Space(
        edges=np.empty(size, EDGE),
        tails=np.empty(size * rank, np.int32),
        items=_Items(np.empty(size, _ITEM), states[0]),
        candidates=_Candidates(np.empty(size, _CANDIDATE), states[1], np.empty((size, rank), np.int32)),
        queue=np.empty(2 * size, np.int64),
        table=np.empty(2 * size, np.int32),
        tally=np.empty(1, _TALLY),
    )


SPACE = Scratch(_allocate, 1 << 17)


@kernel
def search(task: Task, machine: Machine, budget: Budget, space: Space, nodes: Array, groups: Array) -> int:
    """Write the new forest's edges, tails and groups. Return DONE, OUT_OF_SPACE or NOT_FINITE."""
    old_groups, tally = task.graph.groups, space.tally[0]
    tally.items, tally.edges, tally.tails = len(nodes), 0, 0
    widest = 1
    for group in range(len(old_groups) - 1):
        widest = max(widest, old_groups[group + 1].first_node - old_groups[group].first_node)
    table = space.table[: min(8 * widest * budget.most, len(space.table))]
    clear(table)
    for node in range(len(nodes)):
        head = nodes[node]
        head.last, head.items, head.parked, head.pops, head.is_open, head.best = node, 0, NONE, 0, True, -np.inf
        space.items.entries[node].next, head.vetoes = NONE, 0
    for group in range(len(old_groups)):
        new = groups[group]
        new.first_node, new.first_edge, new.cyclic = tally.items - len(nodes), tally.edges, old_groups[group].cyclic
        if group + 1 < len(old_groups):
            status = _search_group(task, machine, budget, space, table, nodes, group)
            if status != DONE:
                return status
    return DONE


@inline
def _search_group(
    task: Task, machine: Machine, budget: Budget, space: Space, table: Array, nodes: Array, group: int
) -> int:
    """Take candidates best first, until there are none or every node of the group has had enough."""
    graph, candidates, tally = task.graph, space.candidates, space.tally[0]
    own, following, first_item = graph.groups[group], graph.groups[group + 1], tally.items
    if following.first_edge - own.first_edge > len(candidates.entries):
        return OUT_OF_SPACE
    _seed(graph, candidates, tally, int64(own.first_edge), int64(following.first_edge))
    # The final scores are known only at the goal, so it tries all that reaches it.
    is_goal = following.first_node == len(nodes)
    open_nodes, leaves = following.first_node - own.first_node, open_queue(space.queue, tally.candidates)
    while open_nodes > 0:
        while tally.candidates > leaves:
            leaves = widen_queue(space.queue, leaves)
        while tally.unscored != NONE:
            index = tally.unscored
            candidate = candidates.entries[index]
            tally.unscored = candidate.next
            if _must_wait(graph, space.items, candidates, nodes, index):
                continue
            _score(task, machine, space.items, candidates, index)
            if not np.isfinite(candidate.score):
                return NOT_FINITE
            enqueue(space.queue, leaves, index, candidate.score - candidate.handicap)
        index = dequeue(space.queue, leaves)
        if index == NONE:
            break
        candidate = candidates.entries[index]
        edge = graph.edges[candidate.edge]
        if not nodes[edge.head].is_open:
            continue
        if not is_goal and _is_last_pop(budget, nodes[edge.head], task.outlooks[edge.head], candidate):
            nodes[edge.head].is_open = False
            open_nodes -= 1
        if max(tally.edges, tally.items, tally.candidates + edge.rank) >= len(space.edges):
            return OUT_OF_SPACE
        if candidate.veto != NONE:
            _add_successors(space.items, candidates, tally, edge, index, 0.0, False)
            continue
        slot = _slot_of(table, space.items, candidates.states[index], int64(edge.head), first_item)
        handicap = 0.0
        if table[slot] < first_item:
            table[slot] = _add_item(space.items, nodes, tally, int64(edge.head), candidates.states[index])
        item = space.items.entries[table[slot]]
        if item.score >= candidate.score:
            handicap = handicap_after_repeat(budget, item.score - candidate.score)
        item.score = max(item.score, candidate.score)
        # With no state to tell its rules apart, a bundle stays a bundle.
        stays_bundled = machine.stateful == 0 and task.matches[edge.match].arc == NONE
        _add_edge(space, edge, index, int64(table[slot]), len(nodes), stays_bundled)
        _add_successors(space.items, candidates, tally, edge, index, handicap, stays_bundled)
    _sort_items(space.items.entries, space.queue, nodes, first_item, tally.items)
    return DONE


@inline
def _seed(graph: Graph, candidates: _Candidates, tally: Any, first_edge: int, stop_edge: int) -> None:
    """Begin with the corner of each edge's cube: its best rule over the best item of each tail."""
    for index in range(stop_edge - first_edge):
        seed, edge = candidates.entries[index], graph.edges[first_edge + index]
        seed.edge, seed.offset, seed.axis, seed.next, seed.handicap = first_edge + index, 0, 0, index - 1, 0.0
        for child in range(edge.rank):
            candidates.cursors[index, child] = graph.tails[edge.first_tail + child]
    tally.candidates, tally.unscored = stop_edge - first_edge, stop_edge - first_edge - 1


@inline
def _must_wait(graph: Graph, items: _Items, candidates: _Candidates, nodes: Array, index: int) -> bool:
    """Park a candidate at a tail that does not yet have the item that it uses, if there is one."""
    candidate = candidates.entries[index]
    edge = graph.edges[candidate.edge]
    for child in range(edge.rank):
        if items.entries[candidates.cursors[index, child]].next == NONE:
            missing = nodes[graph.tails[edge.first_tail + child]]
            candidate.next, missing.parked = missing.parked, index
            return True
    return False


@inline
def _score(task: Task, machine: Machine, items: _Items, candidates: _Candidates, index: int) -> None:
    """Run the features on a candidate, and note its scores and states."""
    candidate, cursors, states = candidates.entries[index], candidates.cursors[index], candidates.states[index]
    edge, ranks = task.graph.edges[candidate.edge], task.ranks
    match, position, hidden = task.matches[edge.match], edge.first_rule + candidate.offset, task.hidden[edge.head]
    is_folded = match.arc == NONE and not hidden
    score = edge.score - task.old_scores[edge.first_rule]
    score += ranks.scores[position] if is_folded else ranks.unfolded[position]
    if candidate.axis == 0 and candidate.offset + 1 < edge.size:
        prefetch(machine.offsets, int64(ranks.rules[position + 1]))  # The next rule's turn is likely to come.
    candidate.veto = NONE
    local_score, below = candidate.local_score if candidate.axis else 0.0, 0.0
    place(machine, int64(ranks.rules[position]), int64(edge.rank), match, task.outlooks[edge.head].at_start)
    for feature in range(machine.stateful if is_folded else len(machine.slots)):
        term, state = machine.slots[feature], 0
        if not (term.local and candidate.axis):
            for child in range(edge.rank):
                item = items.entries[cursors[child]].next
                machine.children[child] = items.states[item, feature] if feature < machine.stateful else 0
            value = step_feature(machine, feature, int64(match.arc), hidden)
            if value == -np.inf:
                # No other children can lift the veto of a local feature, but another rule may.
                candidate.veto = 1 if term.local or candidate.veto == 1 else edge.rank + 1
            elif term.local:
                local_score += term.weight * value
            else:
                score, state = score + term.weight * value, machine.call[0].state
        if feature < machine.stateful:
            states[feature] = state
    for child in range(edge.rank):
        below += items.entries[items.entries[cursors[child]].next].score
    candidate.local_score, candidate.own_score = local_score, score + local_score
    candidate.score = candidate.own_score + below


@inline
def _is_last_pop(budget: Budget, node: Any, outlook: Any, candidate: Any) -> bool:
    """Count a pop at a node, and say whether its budget is then spent."""
    if candidate.veto != NONE:
        node.vetoes += 1
        return bool(node.vetoes == _VETOES_A_POP * budget.most)
    node.pops += 1
    node.best = max(node.best, candidate.score)
    shortfall = node.best - candidate.score + candidate.handicap + LOSS_WEIGHT * outlook.loss
    return bool(node.pops == budget.most or (node.pops >= budget.least and shortfall > budget.beam))


@inline
def _is_item(item: int, wanted: tuple[_Items, int, Array]) -> bool:
    items, node, states = wanted
    same: bool = items.entries[item].node == node
    for feature in range(len(states)):
        same &= items.states[item, feature] == states[feature]
    return same


@inline
def _slot_of(table: Array, items: _Items, states: Array, node: int, first_item: int) -> int:
    code = node
    for state in states:
        code = mix(code, state)
    return find_slot(table, code, _is_item, (items, node, states), first_item)


@inline
def _add_item(items: _Items, nodes: Array, tally: Any, node: int, states: Array) -> int:
    """Append an item to its node's list, and wake the candidates that waited for it."""
    index: int = tally.items
    item, head = items.entries[index], nodes[node]
    item.next, item.node, item.score = NONE, node, -np.inf
    for feature in range(len(states)):
        items.states[index, feature] = states[feature]
    items.entries[head.last].next = index
    head.last, head.items, tally.items = index, head.items + 1, index + 1
    tally.unscored, head.parked = head.parked, NONE
    return index


@inline
def _add_edge(space: Space, old: Any, index: int, item: int, first_item: int, stays_bundled: bool) -> None:
    """Make a candidate an edge of the new forest, whose node 0 is `first_item`."""
    tally, candidate = space.tally[0], space.candidates.entries[index]
    new = space.edges[tally.edges]
    new.head, new.first_tail, new.rank, new.match = item - first_item, tally.tails, old.rank, old.match
    new.first_rule, new.size = old.first_rule + candidate.offset, old.size if stays_bundled else 1
    new.score = candidate.own_score
    for child in range(old.rank):
        space.tails[tally.tails + child] = space.items.entries[space.candidates.cursors[index, child]].next - first_item
    tally.edges, tally.tails = tally.edges + 1, tally.tails + old.rank


@inline
def _add_successors(
    items: _Items, candidates: _Candidates, tally: Any, edge: Any, index: int, handicap: float, stays_bundled: bool
) -> None:
    """Advancing only from the last advanced axis onwards reaches each combination once."""
    candidate = candidates.entries[index]
    for axis in range(candidate.axis, edge.rank + 1 if candidate.veto == NONE else candidate.veto):
        if axis > 0 or (candidate.offset + 1 < edge.size and not stays_bundled):
            successor = candidates.entries[tally.candidates]
            successor.edge, successor.offset, successor.axis = candidate.edge, candidate.offset + (axis == 0), axis
            successor.next, successor.handicap, successor.local_score = tally.unscored, handicap, candidate.local_score
            for child in range(edge.rank):
                cursor = candidates.cursors[index, child]
                candidates.cursors[tally.candidates, child] = (
                    items.entries[cursor].next if child == axis - 1 else cursor
                )
            tally.unscored, tally.candidates = tally.candidates, tally.candidates + 1


@inline
def _sort_items(items: Array, queue: Array, nodes: Array, first: int, stop: int) -> None:
    """Link a group's items into their nodes' lists anew, best first."""
    leaves = open_queue(queue, stop - first)
    for item in range(first, stop):
        enqueue(queue, leaves, item - first, items[item].score)
        nodes[items[item].node].last = items[item].node
    for _ in range(first, stop):
        item = first + dequeue(queue, leaves)
        node = nodes[items[item].node]
        items[node.last].next, items[item].next, node.last = item, NONE, item
