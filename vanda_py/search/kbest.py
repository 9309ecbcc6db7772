"""The k best derivations, found lazily (Huang and Chiang 2005, "Better k-best parsing", algorithm 3).

A node's derivations are found only when a parent asks for them. The nodes of a cyclic component
share one queue, ordered by the loss against each node's best, and a candidate that needs a
derivation from its own component waits until that appears.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vanda_py.core import limits
from vanda_py.core.components import sort_graph
from vanda_py.core.derivation import Derivation
from vanda_py.core.forest import Forest
from vanda_py.core.readout import Origin
from vanda_py.core.vocabulary import ANY_WORD_ID, Vocabulary
from vanda_py.errors import warn
from vanda_py.runtime.arrays import NONE, OUT_OF_SPACE, Array, Ragged, Scratch, copy_records, record
from vanda_py.runtime.jit import inline, kernel
from vanda_py.runtime.machine import int64, scramble
from vanda_py.search.fingerprints import concatenate, of_word
from vanda_py.search.knuth import STEP_SPACE, TOO_MANY_RULES, BestEdges, best_edges

# Keeps a tie behind the derivation that `knuth` chooses.
_LEAST_LOSS, _ONLY_TIES = 1e-300, 1e-200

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


class _Space(NamedTuple):
    candidates: Array
    cursors: Array
    """For each candidate and child, the list entry just before the derivation that it uses."""
    seen: Array
    demands: Array


def _allocate(capacity: int, rank: int) -> _Space:
    return _Space(
        np.empty(capacity, _CANDIDATE),
        np.empty((capacity, rank), np.int32),
        np.empty(capacity, np.int32),
        np.empty((capacity, 2), np.int32),
    )


_SPACE = Scratch(_allocate, 1 << 14)
_NO_OUTLINES = Ragged.from_rows([])


def k_best(forest: Forest, k: int, *, unique: bool = False, on: str | None = None) -> Iterator[Derivation]:
    """Yield at most `k` derivations, best first. The work grows with how many are taken, not with `k`.

    With `unique`, yield only the best derivation of each value in the interpretation `on`, by
    default the first one other than the input's.
    """
    on = on or forest.grammar.other_than(forest.source)
    if not forest or not unique or forest.grammar.interpretation(on).algebra.has_outlines:
        return _ranked(forest, k, unique, on)
    return _with_distinct_values(forest, k, on)


def _with_distinct_values(forest: Forest, k: int, on: str) -> Iterator[Derivation]:
    """In some algebras, different terms have one value, which only evaluating them shows."""
    seen: set[str] = set()
    most = limits.TERMS_FOR_A_VALUE * k
    for count, derivation in enumerate(_ranked(forest, most, True, on, 4 * k), 1):
        if (value := str(derivation.value(on))) not in seen:
            seen.add(value)
            yield derivation
        if len(seen) == k:
            return
        if count == most:
            warn(f"the {most:,} best derivations have only {len(seen):,} distinct values, and no more were tried")


def _ranked(forest: Forest, k: int, unique: bool, on: str, first_budget: int = 1024) -> Iterator[Derivation]:
    if not forest:
        return
    graph = forest.graph
    if np.any(np.diff(graph.groups["first_node"]) > 1):
        # A product keeps the coarse groups of its input; each node needs a queue of its own.
        graph = sort_graph(graph.edges, graph.tails, forest.node_count, forest.node_count - 1)
    forest = replace(forest, graph=graph)
    best = best_edges(forest)
    outlines, arc_words = _NO_OUTLINES, np.zeros(0, np.int64)
    if unique:
        outlines = forest.grammar.interpretation(on).outlines
        arc_words = Origin.of(forest).number_words(forest.input.words, on, Vocabulary())

    # The search is repeated with a larger budget when more is asked of it. Ties may then fall
    # differently in a cyclic forest, so derivations are told apart by content.
    given: set[bytes | int] = set()
    budget = min(k, first_budget, 1024)
    while len(given) < k:
        found = _search(forest, best, budget, unique, outlines, arc_words)
        scored = [(steps, float(best.scores[-1]) - (loss if loss > _ONLY_TIES else 0.0)) for steps, loss, _ in found]
        for derivation, (steps, _, fingerprint) in zip(Derivation.of_one_search(forest, scored), found, strict=True):
            identity = fingerprint if unique else steps.tobytes()
            if len(given) < k and identity not in given:
                given.add(identity)
                yield derivation
        if len(found) < budget or budget == k:
            return
        budget = min(k, budget * 8)


def _search(
    forest: Forest, best: BestEdges, k: int, unique: bool, outlines: Ragged, arc_words: Array
) -> list[tuple[Array, float, int]]:
    graph, rules = forest.graph, forest.rule_list

    def attempt(space: _Space) -> list[tuple[Array, float, int]] | None:
        nodes, queues = np.empty(len(best.scores), _NODE), np.empty(len(graph.groups), _QUEUE)
        outputs = (*outlines, forest.matches, arc_words)
        status = _enumerate(*graph, rules.rules, rules.scores, best, k, unique, outputs, nodes, queues, *space)
        if status == OUT_OF_SPACE:
            return None
        found, index = [], len(best.scores) - 1

        def unfold(step_space: tuple[Array, Array]) -> Array | None:
            count = _unfold(graph.edges, rules.rules, space.candidates, space.cursors, index, *step_space)
            return None if count == OUT_OF_SPACE else copy_records(step_space[0][:count])

        following, losses, fingerprints = (space.candidates[name] for name in ("next", "loss", "fingerprint"))
        while (index := int(following[index])) != NONE:
            steps = STEP_SPACE.run(unfold, limit=limits.DERIVATION_RULES, refusal=TOO_MANY_RULES)
            found.append((steps, float(losses[index]), int(fingerprints[index])))
        return found

    found: list[tuple[Array, float, int]] = _SPACE.run(
        attempt,
        max(1, forest.grammar.max_rank),
        at_least=len(best.scores) + 1,
        limit=limits.K_BEST_CANDIDATES,
        refusal="the k-best search needs more than {limit:,} candidates; ask for fewer derivations",
    )
    return found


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
def _enqueue(candidates: Array, queues: Array, queue: int, index: int) -> None:
    candidates[index].left = candidates[index].right = NONE
    queues[queue].top = _meld(candidates, int64(queues[queue].top), int64(index))


@inline
def _is_new_output(
    index: int,
    rule: int,
    edges: Array,
    outputs: tuple[Array, Array, Array, Array],
    candidates: Array,
    cursors: Array,
    seen: Array,
) -> bool:
    """Hash a candidate's output from those of its children, and record it for its node."""
    offsets, symbols, matches, arc_words = outputs
    candidate = candidates[index]
    edge = edges[candidate.edge]
    fingerprint, shift = 0, 1
    if rule < 0:
        fingerprint = candidates[candidates[cursors[index, 0]].next].fingerprint
    else:
        for position in range(offsets[rule], offsets[rule + 1]):
            symbol = symbols[position]
            if symbol < 0:
                child = candidates[candidates[cursors[index, ~symbol]].next]
                part = child.fingerprint, child.shift
            elif symbol == ANY_WORD_ID and matches[edge.match].arc != NONE:
                part = of_word(arc_words[matches[edge.match].arc])
            else:
                part = of_word(int64(symbol))
            fingerprint, shift = concatenate((fingerprint, shift), part)
    candidate.fingerprint, candidate.shift = fingerprint, shift
    slot = scramble(fingerprint + edge.head) % len(seen)
    while seen[slot] != NONE:
        other = candidates[seen[slot]]
        if other.fingerprint == fingerprint and edges[other.edge].head == edge.head:
            return False
        slot = (slot + 1) % len(seen)
    seen[slot] = index
    return True


@inline
def _loss(index: int, edges: Array, tails: Array, scores: Array, best: BestEdges, candidates: Array) -> float:
    """The loss of a candidate if each child had its best derivation."""
    candidate = candidates[index]
    edge = edges[candidate.edge]
    if candidate.edge == best.edges[edge.head] and candidate.offset == 0:
        return 0.0
    score: float = edge.score + (scores[edge.first_rule + candidate.offset] - scores[edge.first_rule])
    for tail in range(edge.first_tail, edge.first_tail + edge.rank):
        score += best.scores[tails[tail]]
    return max(best.scores[edge.head] - score, _LEAST_LOSS)


@kernel
def _enumerate(
    edges: Array,
    tails: Array,
    groups: Array,
    rules: Array,
    scores: Array,
    best: BestEdges,
    k: int,
    unique: bool,
    outputs: tuple[Array, Array, Array, Array],
    nodes: Array,
    queues: Array,
    candidates: Array,
    cursors: Array,
    seen: Array,
    demands: Array,
) -> int:
    """Link up to k derivations into the goal's list. No node needs more than k, which bounds cycles."""
    for slot in range(len(seen) if unique else 0):
        seen[slot] = NONE
    for group in range(len(groups) - 1):
        queues[group].top, queues[group].seeded = NONE, False
        for node in range(groups[group].first_node, groups[group + 1].first_node):
            nodes[node].queue, nodes[node].last, nodes[node].count, nodes[node].parked = group, node, 0, NONE
            candidates[node].next = NONE
    used = len(nodes)
    demands[0, 0], demands[0, 1] = len(nodes) - 1, k
    depth = 1
    while depth > 0:
        queue = nodes[demands[depth - 1, 0]].queue
        if not queues[queue].seeded:
            queues[queue].seeded = True
            if used + groups[queue + 1].first_edge - groups[queue].first_edge >= len(candidates):
                return OUT_OF_SPACE
            for number in range(groups[queue].first_edge, groups[queue + 1].first_edge):
                seed = candidates[used]
                seed.edge, seed.offset, seed.axis = number, 0, 0
                seed.loss = _loss(used, edges, tails, scores, best, candidates)
                for child in range(edges[number].rank):
                    cursors[used, child] = tails[edges[number].first_tail + child]
                _enqueue(candidates, queues, queue, used)
                used += 1
        index = int64(queues[queue].top)
        if index == NONE or nodes[demands[depth - 1, 0]].count >= demands[depth - 1, 1]:
            depth -= 1
            continue

        # The top candidate can be scored only once each child has the derivation that it uses.
        candidate = candidates[index]
        edge = edges[candidate.edge]
        missing, loss = NONE, _loss(index, edges, tails, scores, best, candidates)
        for child in range(edge.rank):
            derivation = candidates[cursors[index, child]].next
            if derivation == NONE:
                missing = tails[edge.first_tail + child]
                break
            loss += candidates[derivation].loss
        if missing != NONE:
            other = nodes[missing].queue
            if other != queue and nodes[missing].count < k and (queues[other].top != NONE or not queues[other].seeded):
                demands[depth, 0], demands[depth, 1] = missing, nodes[missing].count + 1
                depth += 1
                continue
        queues[queue].top = _meld(candidates, int64(candidate.left), int64(candidate.right))
        head = nodes[edge.head]
        if missing != NONE:
            candidate.next, nodes[missing].parked = nodes[missing].parked, index
            continue
        if head.count >= k:
            continue
        if loss > candidate.loss:
            candidate.loss = loss
            _enqueue(candidates, queues, queue, index)
            continue

        # Advancing only from the last advanced axis onwards reaches each combination once.
        if used + edge.rank + 1 >= len(candidates):
            return OUT_OF_SPACE
        for axis in range(candidate.axis, edge.rank + 1):
            if axis > 0 or candidate.offset + 1 < edge.size:
                successor = candidates[used]
                successor.edge, successor.axis, successor.loss = candidate.edge, axis, candidate.loss
                successor.offset = candidate.offset + (axis == 0)
                for child in range(edge.rank):
                    cursor = cursors[index, child]
                    cursors[used, child] = candidates[cursor].next if child == axis - 1 else cursor
                _enqueue(candidates, queues, queue, used)
                used += 1
        rule = rules[edge.first_rule + candidate.offset]
        if unique and not _is_new_output(index, rule, edges, outputs, candidates, cursors, seen):
            continue
        candidate.next, candidates[head.last].next = NONE, index
        head.last = index
        head.count += 1
        while head.parked != NONE:
            woken = int64(head.parked)
            head.parked = candidates[woken].next
            _enqueue(candidates, queues, queue, woken)
    return 0


@kernel
def _unfold(
    edges: Array, rules: Array, candidates: Array, cursors: Array, top: int, steps: Array, pending: Array
) -> int:
    """Write the steps of an accepted candidate, and return their number."""
    pending[0] = top
    count, waiting = 0, 1
    while waiting > 0:
        waiting -= 1
        index = pending[waiting]
        edge = edges[candidates[index].edge]
        if count + waiting + edge.rank >= len(steps):
            return OUT_OF_SPACE
        step = steps[count]
        step.rule, step.rank, step.match = (
            rules[edge.first_rule + candidates[index].offset],
            edge.rank,
            edge.match,
        )
        count += 1
        for child in range(edge.rank - 1, -1, -1):
            pending[waiting] = candidates[cursors[index, child]].next
            waiting += 1
    return count
