"""Lists the source sides that an input may match: runs of its words, with up to two gaps."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from vanda_py.core import limits
from vanda_py.core.automaton import StringAutomaton
from vanda_py.corpus.index import Index, is_marked, next_candidate
from vanda_py.corpus.occurrences import EMPTY_KEY, MAX_GAPS, MAX_SOURCE_SYMBOLS, extend_key
from vanda_py.runtime.arrays import NONE, OUT_OF_SPACE, Array, Scratch, record
from vanda_py.runtime.jit import inline, kernel
from vanda_py.runtime.machine import int64

# The beginning of a side, whose next symbol is a word that leaves `state`.
_PREFIX = record(key=np.uint64, state=np.int64, symbols=np.int64, gaps=np.int64)
_NEAR = record(state=np.int64, distance=np.int64, listed_for=np.int64)
_TRIES_A_KEY = 16
_SPACE = Scratch(lambda size: (np.empty(size, np.uint64), np.empty(size, _PREFIX)), 1 << 13)
_TOO_MANY = "the input matches too many rules; shorten it, or set a lower span limit"


class _Input(NamedTuple):
    arcs: Array
    first_arcs: Array
    words: Array
    """The number of each arc's word in the corpus, or NONE."""
    span: int
    near: Array


class _Sides(NamedTuple):
    indexed: Index
    learned: Array
    """A bitmap of the sides of learned rules, and of their prefixes."""


def matching_sides(index: Index, learned: Array, input: StringAutomaton, words: Array, max_span: int | None) -> Array:
    """Return the keys of all the sides that the input can use, and of a few others. Some come several times."""
    near = np.empty(len(input.first_arcs) - 1, _NEAR)
    arcs = _Input(input.arcs, input.first_arcs, words, min(max_span or len(near), len(near)), near)

    def attempt(space: tuple[Array, Array]) -> Array | None:
        count = _list_keys(_Sides(index, learned), arcs, *space)
        return None if count == OUT_OF_SPACE else space[0][:count].copy()

    return _SPACE.run(attempt, limit=limits.MATCHED_SIDES, refusal=_TOO_MANY)  # type: ignore[no-any-return]


@inline
def _list_near_states(input: _Input, start: int) -> int:
    """List the states at which a word of a side that begins at `start` may begin, and return their number."""
    near, done, count = input.near, 0, 1
    near[0].state, near[0].distance, near[start].listed_for = start, 0, start
    while done < count and near[done].distance + 1 < input.span:
        for arc in input.arcs[input.first_arcs[near[done].state] : input.first_arcs[near[done].state + 1]]:
            if near[arc.target].listed_for != start:
                near[arc.target].listed_for = start
                near[count].state, near[count].distance = arc.target, near[done].distance + 1
                count += 1
        done += 1
    return count


@inline
def _push(stack: Array, depth: int, key: Any, state: int, symbols: int, gaps: int) -> int:
    prefix = stack[depth]
    prefix.key, prefix.state, prefix.symbols, prefix.gaps = key, state, symbols, gaps
    return depth + 1


@inline
def _note(sides: _Sides, key: Any, keys: Array, count: int) -> tuple[int, bool]:
    """Write a key if it may be a side's. Return the new count, and whether a longer side may begin with it."""
    keys[count], is_learned = key, is_marked(sides.learned, key)
    is_side = is_learned or next_candidate(sides.indexed, key, int64(NONE)) != NONE
    return count + is_side, is_learned or is_marked(sides.indexed.prefixes, key)


@kernel
def _list_keys(sides: _Sides, input: _Input, keys: Array, stack: Array) -> int:
    only_forward, count, tries = True, int64(0), 0
    for arc in input.arcs:
        only_forward &= arc.source < arc.target
    for entry in input.near:
        entry.listed_for = NONE
    for start in range(len(input.near)):
        near_count = _list_near_states(input, start)
        depth = _push(stack, int64(0), EMPTY_KEY, start, int64(0), int64(0))
        depth = _push(stack, depth, extend_key(EMPTY_KEY, int64(~0)), start, int64(1), int64(1))
        while depth > 0:
            depth -= 1
            before, state, symbols, gaps = stack[depth].key, stack[depth].state, stack[depth].symbols, stack[depth].gaps
            for arc in range(input.first_arcs[state], input.first_arcs[state + 1]):
                tries += 1
                if max(count + 2, depth + near_count + 1, tries // _TRIES_A_KEY) > len(keys):
                    return OUT_OF_SPACE
                if input.words[arc] == NONE:
                    continue
                key, stop = extend_key(before, int64(input.words[arc])), int64(input.arcs[arc].target)
                count, goes_on = _note(sides, key, keys, count)
                if not goes_on or symbols + 1 == MAX_SOURCE_SYMBOLS:
                    continue
                depth = _push(stack, depth, key, stop, symbols + 1, gaps)
                if gaps == MAX_GAPS:
                    continue
                key = extend_key(key, ~gaps)
                count, goes_on = _note(sides, key, keys, count)
                for later in input.near[: near_count if goes_on and symbols + 2 < MAX_SOURCE_SYMBOLS else 0]:
                    if later.state > stop or not only_forward:
                        depth = _push(stack, depth, key, later.state, symbols + 2, gaps + 1)
    return count  # type: ignore[no-any-return]
