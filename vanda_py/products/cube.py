"""Cube pruning (Chiang 2007, "Hierarchical phrase-based translation"). With no limit it is exact.

An item is a node of the old forest with a state of the features, and a node of the new forest. A
candidate is an old edge with one rule of its bundle and one item of each tail. Each candidate has
a single predecessor (Gesmundo and Henderson 2010), so none is queued twice. In a cyclic group, a
candidate waits until the items that it needs appear.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vanda_py.core.forest import EDGE
from vanda_py.features.scoring import NOT_FINITE, Machine, place, step_feature
from vanda_py.runtime.arrays import NONE, OUT_OF_SPACE, Array, Scratch, record
from vanda_py.runtime.jit import inline, kernel
from vanda_py.runtime.machine import int64, scramble
from vanda_py.runtime.tournament import dequeue, enqueue, open_queue, widen_queue

UNLIMITED = (1 << 31) - 1

# Chosen on Multi30k's validation set. None depends on the scale of the scores.
_LOSS_WEIGHT = 1.25  # How much a node's expected loss narrows its beam.
# Three pops in four only derive a known item again. The successors of such a pop are put back by
_HANDICAP = 0.2  # this part of the beam,
_LAG_HANDICAP = 0.5  # or, without a beam, by this part of its lag behind the item.

NODE = record(last=np.int32, parked=np.int32, pops=np.int32, is_open=np.bool_, best=np.float64)


class Budget(NamedTuple):
    """A node stops at `most` pops or, after `least`, when its candidates fall out of the beam."""

    least: int
    most: int
    beam: float


# Entry v, for each old node v, is only the head of the list of v's items.
_ITEM = record(next=np.int32, node=np.int32, score=np.float64)
_CANDIDATE = record(
    edge=np.int32,
    offset=np.int32,  # Which rule of the edge's bundle.
    axis=np.int32,  # The last coordinate that was advanced: 0 for the rule, i + 1 for child i.
    next=np.int32,  # Chains candidates that are parked, or not yet scored.
    handicap=np.float64,  # Lowers its place in the queue, but not its score.
    local_score=np.float64,  # That of the features that no child can change.
    own_score=np.float64,
    score=np.float64,  # With the children's.
)


class Space(NamedTuple):
    """The working arrays of `prune`."""

    edges: Array
    tails: Array
    items: Array
    item_states: Array
    candidates: Array
    candidate_states: Array
    cursors: Array
    """For each candidate and child, the list entry just before the item that it uses."""
    queue: Array
    table: Array


def _allocate(size: int, rank: int, width: int) -> Space:
    return Space(
        edges=np.empty(size, EDGE),
        tails=np.empty(size * rank, np.int32),
        items=np.empty(size, _ITEM),
        item_states=np.empty((size, width), np.int64),
        candidates=np.empty(size, _CANDIDATE),
        candidate_states=np.empty((size, width), np.int64),
        cursors=np.empty((size, rank), np.int32),
        queue=np.empty(2 * size, np.int64),
        table=np.empty(2 * size, np.int32),
    )


SPACE = Scratch(_allocate, 1 << 17)


@inline
def _find_item(space: Space, mask: int, first_item: int, node: int, candidate: int) -> int:
    """Return the table slot of the item with a candidate's state, or a free one.

    Slots of earlier groups count as free, so the table is never cleared between them.
    """
    key = node
    for feature in range(space.item_states.shape[1]):
        key = key * 0x2545F4914F6CDD1D + space.candidate_states[candidate, feature]
    slot = scramble(key) & mask
    while space.table[slot] >= first_item:
        item = space.table[slot]
        same = space.items[item].node == node
        for feature in range(space.item_states.shape[1]):
            same &= space.item_states[item, feature] == space.candidate_states[candidate, feature]
        if same:
            break
        slot = (slot + 1) & mask
    return slot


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


@kernel
def prune(
    machine: Machine,
    old_edges: Array,
    old_tails: Array,
    old_groups: Array,
    matches: Array,
    hidden: Array,
    old_scores: Array,
    rules: Array,
    scores: Array,
    unfolded: Array,
    outlooks: Array,
    budget: Budget,
    nodes: Array,
    groups: Array,
    edges: Array,
    tails: Array,
    items: Array,
    item_states: Array,
    candidates: Array,
    candidate_states: Array,
    cursors: Array,
    queue: Array,
    table: Array,
) -> tuple[int, int]:
    """Write the new forest's edges, tails and groups. Return the counts of edges and tails."""
    space = Space(edges, tails, items, item_states, candidates, candidate_states, cursors, queue, table)
    widest = 1
    for group in range(len(old_groups) - 1):
        widest = max(widest, old_groups[group + 1].first_node - old_groups[group].first_node)
    mask = 1
    while mask < min(4 * widest * budget.most, len(table) - 1):
        mask = 2 * mask + 1
    for slot in range(mask + 1):
        table[slot] = NONE
    item_count, edge_count, tail_count = len(nodes), 0, 0

    for group in range(len(old_groups)):
        groups[group].first_node, groups[group].first_edge = item_count - len(nodes), edge_count
        groups[group].cyclic = old_groups[group].cyclic
        if group == len(old_groups) - 1:
            break
        first_node, stop_node, first_item = (
            old_groups[group].first_node,
            old_groups[group + 1].first_node,
            item_count,
        )
        for node in range(first_node, stop_node):
            head = nodes[node]
            head.last, head.parked, head.pops, head.is_open, head.best = node, NONE, 0, True, -np.inf
            items[node].next = NONE
        # The final scores are known only at the goal, so it tries all that reaches it.
        is_goal = stop_node == len(nodes)
        open_nodes, used, unscored = stop_node - first_node, 0, NONE
        if old_groups[group + 1].first_edge - old_groups[group].first_edge > len(candidates):
            return OUT_OF_SPACE, 0
        for number in range(old_groups[group].first_edge, old_groups[group + 1].first_edge):
            seed = candidates[used]
            seed.edge, seed.offset, seed.axis, seed.next, seed.handicap = number, 0, 0, unscored, 0.0
            for child in range(old_edges[number].rank):
                cursors[used, child] = old_tails[old_edges[number].first_tail + child]
            unscored, used = used, used + 1

        leaves = open_queue(queue, used)
        while open_nodes > 0:
            while used > leaves:
                leaves = widen_queue(queue, leaves)
            while unscored != NONE:
                index = unscored
                candidate = candidates[index]
                unscored = int64(candidate.next)
                edge = old_edges[candidate.edge]
                below, missing = 0.0, NONE
                for child in range(edge.rank):
                    item = items[cursors[index, child]].next
                    if item == NONE:
                        missing = old_tails[edge.first_tail + child]
                        break
                    below += items[item].score
                if missing != NONE:
                    candidate.next, nodes[missing].parked = nodes[missing].parked, index
                    continue
                match, position = matches[edge.match], edge.first_rule + candidate.offset
                is_folded = match.arc == NONE and not hidden[edge.head]
                score = (
                    edge.score - old_scores[edge.first_rule] + (scores[position] if is_folded else unfolded[position])
                )
                place(machine, int64(rules[position]), int64(edge.rank), match, outlooks[edge.head].at_start)
                local_score = candidate.local_score if candidate.axis else 0.0
                for feature in range(machine.stateful if is_folded else len(machine.slots)):
                    term = machine.slots[feature]
                    if term.local and candidate.axis > 0:
                        candidate_states[index, feature] = 0
                        continue
                    for child in range(edge.rank):
                        item = items[cursors[index, child]].next
                        machine.children[child] = item_states[item, feature] if feature < machine.stateful else 0
                    value = step_feature(machine, feature, int64(match.arc), hidden[edge.head])
                    local_score += term.weight * value if term.local else 0.0
                    score += 0.0 if term.local else term.weight * value
                    if feature < machine.stateful:
                        candidate_states[index, feature] = 0 if term.local else machine.call[0].state
                score += local_score
                if not np.isfinite(score + below):
                    return NOT_FINITE, 0
                candidate.local_score, candidate.own_score, candidate.score = local_score, score, score + below
                enqueue(queue, leaves, index, candidate.score - candidate.handicap)

            index = dequeue(queue, leaves)
            if index == NONE:
                break
            candidate = candidates[index]
            edge = old_edges[candidate.edge]
            head = nodes[edge.head]
            if not head.is_open:
                continue
            head.pops += 1
            head.best = max(head.best, candidate.score)
            shortfall = head.best - candidate.score + candidate.handicap + _LOSS_WEIGHT * outlooks[edge.head].loss
            if not is_goal and (head.pops == budget.most or (head.pops >= budget.least and shortfall > budget.beam)):
                head.is_open = False
                open_nodes -= 1
            if max(edge_count, item_count, used + edge.rank) >= len(edges):
                return OUT_OF_SPACE, 0

            slot = _find_item(space, mask, first_item, int64(edge.head), index)
            handicap = 0.0
            if table[slot] >= first_item:
                lag = items[table[slot]].score - candidate.score
                if lag >= 0:
                    handicap = _HANDICAP * budget.beam if budget.beam < np.inf else _LAG_HANDICAP * lag
                items[table[slot]].score = max(items[table[slot]].score, candidate.score)
            else:
                table[slot] = items[head.last].next = item_count
                head.last = item_count
                items[item_count].next, items[item_count].node, items[item_count].score = (
                    NONE,
                    edge.head,
                    candidate.score,
                )
                for feature in range(machine.stateful):
                    item_states[item_count, feature] = candidate_states[index, feature]
                item_count += 1
                unscored, head.parked = int64(head.parked), NONE

            # With no state to tell its rules apart, a bundle stays a bundle.
            stays_bundled = machine.stateful == 0 and matches[edge.match].arc == NONE
            new = edges[edge_count]
            new.head, new.first_tail, new.rank, new.match = (
                table[slot] - len(nodes),
                tail_count,
                edge.rank,
                edge.match,
            )
            new.first_rule, new.size = edge.first_rule + candidate.offset, edge.size if stays_bundled else 1
            new.score = candidate.own_score
            edge_count += 1
            for child in range(edge.rank):
                tails[tail_count] = items[cursors[index, child]].next - len(nodes)
                tail_count += 1

            for axis in range(candidate.axis, edge.rank + 1):
                if axis > 0 or (candidate.offset + 1 < edge.size and not stays_bundled):
                    successor = candidates[used]
                    successor.edge, successor.offset = candidate.edge, candidate.offset + (axis == 0)
                    successor.axis, successor.next, successor.handicap = axis, unscored, handicap
                    successor.local_score = candidate.local_score
                    for child in range(edge.rank):
                        cursor = cursors[index, child]
                        cursors[used, child] = items[cursor].next if child == axis - 1 else cursor
                    unscored, used = used, used + 1

        _sort_items(items, queue, nodes, first_item, item_count)
    return edge_count, tail_count
