"""The kernel of k-best search (Huang and Chiang 2005, "Better k-best parsing", algorithm 3).

A node's derivations are found only when a parent asks for them. The nodes of a cyclic component
share one queue, ordered by the loss against each node's best, and a candidate that needs a
derivation from its own component waits until that appears.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from vanda_py.core.forest import GOAL_RULE, Graph
from vanda_py.core.vocabulary import ANY_WORD_ID
from vanda_py.runtime.arrays import NONE, OUT_OF_SPACE, Array, Ragged, Scratch, record
from vanda_py.runtime.hashing import clear, find_slot, mix
from vanda_py.runtime.jit import inline, kernel
from vanda_py.runtime.machine import int64
from vanda_py.search.fingerprints import concatenate, of_word
from vanda_py.search.knuth import BestEdges
from vanda_py.search.unfolding import Page, unfold

LEAST_LOSS = 1e-300
"""Keeps a tie behind the derivation that `knuth` chooses."""

# Entry v, for each node v, is only the head of the list of v's derivations.
_CANDIDATE = record(
    edge=np.int32,
    offset=np.int32,  # Which rule of the edge's bundle.
    axis=np.int32,  # The last coordinate that was advanced: 0 for the rule, i + 1 for child i.
    next=np.int32,  # Once accepted, the node's next derivation; while parked, the next parked candidate.
    left=np.int32,  # Children in the skew heap.
    right=np.int32,
    loss=np.float64,  # Against the node's best derivation; a lower bound until its children are known.
    fingerprint=np.int64,  # With `shift`, that of the output.
    shift=np.int64,
)
_NODE = record(queue=np.int32, last=np.int32, count=np.int32, parked=np.int32)
_QUEUE = record(top=np.int32, seeded=np.bool_)
_DEMAND = record(node=np.int32, count=np.int32)


class Task(NamedTuple):
    """A forest in which each group is one component, and its best derivations."""

    graph: Graph
    rules: Array
    scores: Array
    best: BestEdges


class Outputs(NamedTuple):
    """What it takes to tell outputs apart, if `unique` asks for that."""

    unique: bool
    outlines: Ragged
    matches: Array
    arc_words: Array


class Space(NamedTuple):
    """The working arrays."""

    candidates: Array
    cursors: Array
    """For each candidate and child, the list entry just before the derivation that it uses."""
    nodes: Array
    queues: Array
    demands: Array
    """A stack of the nodes that are asked for a number of derivations."""
    seen: Array


def _allocate(size: int, rank: int) -> Space:
    nodes, queues, demands = (np.empty(size, dtype) for dtype in (_NODE, _QUEUE, _DEMAND))
    cursors, seen = np.empty((size, rank), np.int32), np.empty(size, np.int32)
    return Space(np.empty(size, _CANDIDATE), cursors, nodes, queues, demands, seen)


SPACE = Scratch(_allocate, 1 << 14)


@kernel
def find_derivations(task: Task, outputs: Outputs, space: Space, found: Array) -> int:
    """Put derivations of the goal in `found`, and return their number. No node needs more, which bounds cycles."""
    graph, k, (candidates, cursors, nodes, queues, demands, seen) = task.graph, len(found), space
    _begin(graph.groups, candidates, nodes, queues)
    if outputs.unique:
        clear(seen)
    used, goal, depth = len(task.best.scores), len(task.best.scores) - 1, 1
    demands[0].node, demands[0].count = goal, k
    while depth > 0:
        demand = demands[depth - 1]
        group = int64(nodes[demand.node].queue)
        queue = queues[group]
        if not queue.seeded:
            used = _seed(task, candidates, cursors, queue, group, used)
            if used == OUT_OF_SPACE:
                return OUT_OF_SPACE
        index = int64(queue.top)
        if index == NONE or nodes[demand.node].count >= demand.count:
            depth -= 1
            continue
        # The top candidate can be scored only once each child has the derivation that it uses.
        candidate = candidates[index]
        edge = graph.edges[candidate.edge]
        missing, loss = _loss_with_children(task, candidates, cursors, index)
        if missing != NONE and nodes[missing].queue != group and _may_have_more(nodes[missing], queues, k):
            demands[depth].node, demands[depth].count = missing, nodes[missing].count + 1
            depth += 1
            continue
        queue.top = _meld(candidates, int64(candidate.left), int64(candidate.right))
        if missing != NONE:
            candidate.next, nodes[missing].parked = nodes[missing].parked, index
        elif nodes[edge.head].count < k and loss > candidate.loss:
            candidate.loss = loss
            _enqueue(candidates, queue, index)
        elif nodes[edge.head].count < k:
            if used + edge.rank + 1 >= len(candidates):
                return OUT_OF_SPACE
            used = _add_successors(candidates, cursors, queue, edge, index, used)
            if not outputs.unique or _is_new_output(task, outputs, candidates, cursors, seen, index):
                _accept(candidates, queue, nodes[edge.head], index)
    for position in range(nodes[goal].count):
        found[position] = candidates[found[position - 1] if position else goal].next
    return int64(nodes[goal].count)  # type: ignore[no-any-return]


@inline
def _begin(groups: Array, candidates: Array, nodes: Array, queues: Array) -> None:
    for group in range(len(groups) - 1):
        queues[group].top, queues[group].seeded = NONE, False
        for node in range(groups[group].first_node, groups[group + 1].first_node):
            nodes[node].queue, nodes[node].last, nodes[node].count, nodes[node].parked = group, node, 0, NONE
            candidates[node].next = NONE


@inline
def _seed(task: Task, candidates: Array, cursors: Array, queue: Any, group: int, used: int) -> int:
    """Queue the best derivation of each edge of a group. Return how many candidates are then in use."""
    edges, tails, groups = task.graph
    if used + groups[group + 1].first_edge - groups[group].first_edge >= len(candidates):
        return OUT_OF_SPACE
    for number in range(groups[group].first_edge, groups[group + 1].first_edge):
        seed = candidates[used]
        seed.edge, seed.offset, seed.axis = number, 0, 0
        seed.loss = _own_loss(task, seed)
        for child in range(edges[number].rank):
            cursors[used, child] = tails[edges[number].first_tail + child]
        _enqueue(candidates, queue, used)
        used += 1
    queue.seeded = True
    return used


@inline
def _may_have_more(node: Any, queues: Array, k: int) -> bool:
    return bool(node.count < k and (queues[node.queue].top != NONE or not queues[node.queue].seeded))


@inline
def _own_loss(task: Task, candidate: Any) -> float:
    """The loss of a candidate if each child had its best derivation."""
    edge, best = task.graph.edges[candidate.edge], task.best
    if candidate.edge == best.edges[edge.head] and candidate.offset == 0:
        return 0.0
    score: float = edge.score + (task.scores[edge.first_rule + candidate.offset] - task.scores[edge.first_rule])
    for tail in range(edge.first_tail, edge.first_tail + edge.rank):
        score += best.scores[task.graph.tails[tail]]
    return max(best.scores[edge.head] - score, LEAST_LOSS)


@inline
def _loss_with_children(task: Task, candidates: Array, cursors: Array, index: int) -> tuple[int, float]:
    """Return the first tail that lacks the derivation which a candidate uses, or else NONE and the whole loss."""
    edge, loss = task.graph.edges[candidates[index].edge], _own_loss(task, candidates[index])
    for child in range(edge.rank):
        derivation = candidates[cursors[index, child]].next
        if derivation == NONE:
            return int64(task.graph.tails[edge.first_tail + child]), loss
        loss += candidates[derivation].loss
    return int64(NONE), loss


@inline
def _add_successors(candidates: Array, cursors: Array, queue: Any, edge: Any, index: int, used: int) -> int:
    """Advancing only from the last advanced axis onwards reaches each combination once."""
    candidate = candidates[index]
    for axis in range(candidate.axis, edge.rank + 1):
        if axis > 0 or candidate.offset + 1 < edge.size:
            successor = candidates[used]
            successor.edge, successor.axis, successor.loss = candidate.edge, axis, candidate.loss
            successor.offset = candidate.offset + (axis == 0)
            for child in range(edge.rank):
                cursor = cursors[index, child]
                cursors[used, child] = candidates[cursor].next if child == axis - 1 else cursor
            _enqueue(candidates, queue, used)
            used += 1
    return used


@inline
def _accept(candidates: Array, queue: Any, node: Any, index: int) -> None:
    """Make a candidate its node's next derivation, and wake those that waited for it."""
    candidates[index].next, candidates[node.last].next = NONE, index
    node.last, node.count = index, node.count + 1
    while node.parked != NONE:
        woken = int64(node.parked)
        node.parked = candidates[woken].next
        _enqueue(candidates, queue, woken)


@inline
def _is_new_output(task: Task, outputs: Outputs, candidates: Array, cursors: Array, seen: Array, index: int) -> bool:
    """Hash a candidate's output from those of its children, and record it for its node."""
    candidate, (offsets, symbols) = candidates[index], outputs.outlines
    edge = task.graph.edges[candidate.edge]
    rule, arc = task.rules[edge.first_rule + candidate.offset], outputs.matches[edge.match].arc
    fingerprint, shift = 0, 1
    if rule == GOAL_RULE:
        fingerprint = candidates[candidates[cursors[index, 0]].next].fingerprint
    else:
        for position in range(offsets[rule], offsets[rule + 1]):
            symbol = int64(symbols[position])
            if symbol < 0:
                child = candidates[candidates[cursors[index, ~symbol]].next]
                part = child.fingerprint, child.shift
            else:
                part = of_word(outputs.arc_words[arc] if symbol == ANY_WORD_ID and arc != NONE else symbol)
            fingerprint, shift = concatenate((fingerprint, shift), part)
    candidate.fingerprint, candidate.shift = fingerprint, shift
    slot = find_slot(seen, mix(edge.head, fingerprint), _has_same_output, (task.graph.edges, candidates, index))
    if seen[slot] != NONE:
        return False
    seen[slot] = index
    return True


@inline
def _has_same_output(known: int, wanted: tuple[Array, Array, int]) -> bool:
    edges, candidates, index = wanted
    first, second = candidates[known], candidates[index]
    return bool(first.fingerprint == second.fingerprint and edges[first.edge].head == edges[second.edge].head)


@inline
def _meld(candidates: Array, first: int, second: int) -> int:
    """Merge two skew heaps. Of equal losses the older candidate comes first, so no cycle starves a node."""
    root = above = NONE
    while first != NONE or second != NONE:
        if first == NONE or (second != NONE and (candidates[second].loss, second) < (candidates[first].loss, first)):
            first, second = second, first
        if above == NONE:
            root = first
        else:
            candidates[above].left = first
        if second == NONE:
            break
        top = candidates[first]
        above, first = first, top.right
        top.right = top.left
    return root


@inline
def _enqueue(candidates: Array, queue: Any, index: int) -> None:
    candidates[index].left = candidates[index].right = NONE
    queue.top = _meld(candidates, int64(queue.top), int64(index))


@inline
def _choose(lists: tuple[Array, Array], index: int) -> tuple[int, int]:
    candidates, _ = lists
    return int64(candidates[index].edge), int64(candidates[index].offset)


@inline
def _descend(lists: tuple[Array, Array], index: int, child: int, node: int) -> int:
    candidates, cursors = lists
    return int64(candidates[cursors[index, child]].next)  # type: ignore[no-any-return]


@kernel
def write_derivations(task: Task, space: Space, found: Array, page: Page) -> int:
    """Write the steps of derivations that were found, and return how many fit."""
    for row, index in enumerate(found):
        if not unfold(task.graph, task.rules, _choose, _descend, (space.candidates, space.cursors), index, page, row):
            return row
    return len(found)
