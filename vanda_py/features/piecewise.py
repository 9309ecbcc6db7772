"""Runs features with a state, such as language models, on output whose words move apart: TAG, LCFRS and MBOT.

Such a value consists of pieces that stay unbroken, and a rule builds each of its pieces from words and from pieces of
its children. So the feature takes one step for each piece, and a derivation's state is the list of its pieces' states.
"""

from __future__ import annotations

import math
import weakref
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from vanda_py.core.algebra import DiscontinuousAlgebra, Pieces
from vanda_py.core.forest import GOAL_RULE
from vanda_py.core.grammar import Grammar
from vanda_py.core.interpretation import strictly
from vanda_py.errors import GrammarError
from vanda_py.features.calling import CALL, CompiledEntry
from vanda_py.features.protocol import CompiledFeature
from vanda_py.runtime.arrays import NONE, Array, Ragged, record
from vanda_py.runtime.hashing import find_slot, mix
from vanda_py.runtime.jit import inline
from vanda_py.runtime.machine import address_of, call_at, int64

# A piece of a child; or, if `child` is NONE, the word at `place` in the rule's yield; or, if both are, a piece's start.
_PART = record(child=np.int32, place=np.int32)
_START = NONE, NONE

_CELL = record(state=np.int64, rest=np.int64)
_INNER = record(function=np.int64, tables=np.int64, cells=np.int64, oldest=np.int64)
_MOST_CELLS, _SLOTS = 1 << 23, 1 << 17


class _Tables(NamedTuple):
    first_parts: Array
    parts: Array
    """For each rule, its parts from right to left."""
    inner: Array
    """Where the feature is, how many cells there are, and the first that `slots` still knows."""
    cells: Array
    """A state is a list of cells. Cell 0 ends each list, and is the endless list of unknown states."""
    slots: Array
    call: Array
    image: Array
    children: Array


def plan_pieces(grammar: Grammar, on: str) -> Ragged:
    """Return the parts of each rule's pieces, or say why features cannot score them."""
    return grammar.derived(("pieces", on), lambda: _plan(grammar, on))


def _plan(grammar: Grammar, on: str) -> Ragged:
    """Find how many pieces each state has, from the leaves up."""
    heads, children, yields = grammar.heads.tolist(), grammar.children.rows(), grammar.interpretation(on).yields
    used = [{~symbol for symbol in row if symbol < 0} for row in yields.rows()]
    waiting: defaultdict[int, list[int]] = defaultdict(list)
    ready, counts, rows = list(range(len(grammar))), dict[int, int](), [list[tuple[int, int]]()] * len(grammar)
    for rule in ready:
        if unknown := [children[rule][child] for child in used[rule] if children[rule][child] not in counts]:
            waiting[unknown[0]].append(rule)
        elif pieces := _pieces(grammar, on, rule, {child: counts[children[rule][child]] for child in used[rule]}):
            if counts.setdefault(heads[rule], len(pieces)) != len(pieces):
                raise _refusal(grammar, on, rule, "gives its state another number of pieces than other rules do")
            rows[rule] = [part for piece in pieces for part in (_START, *piece)][::-1]
            ready += waiting.pop(heads[rule], [])
    return Ragged.from_rows(rows, _PART)


def _pieces(grammar: Grammar, on: str, rule: int, counts: dict[int, int]) -> Pieces | None:
    interpretation = grammar.interpretation(on)
    algebra = interpretation.algebra
    assert isinstance(algebra, DiscontinuousAlgebra)
    words = [(NONE, place) for place, symbol in enumerate(interpretation.yields.row(rule)) if symbol >= 0]
    children = [[[(child, i)] for i in range(counts.get(child, 0))] for child in range(max(counts, default=0) + 1)]
    every = sorted([*words, *(part for pieces in children for (part,) in pieces)])

    def apply(label: str, arguments: list[Pieces]) -> Pieces | None:
        own = [] if arguments else [words.pop() for _ in algebra.words(label)]
        return algebra.pieces(label, arguments, own[::-1])

    pieces: Pieces | None = interpretation.fold(rule, strictly(apply), children, "word")
    if pieces and sorted(part for piece in pieces for part in piece) != every:
        raise _refusal(grammar, on, rule, "drops or copies a piece")
    return pieces


def _refusal(grammar: Grammar, on: str, rule: int, reason: str) -> GrammarError:
    return GrammarError(f"rule {grammar.describe(rule)} {reason} in [{on}], so features with a state cannot score it")


def piecewise(slots: Array, grammar: Grammar, on: str, stateful: int) -> Array:
    """Return the slots of some features, with the first `stateful` made to work on pieces if `on` has any."""
    if not isinstance(grammar.interpretation(on).algebra, DiscontinuousAlgebra):
        return slots
    slots, entries = slots.copy(), []
    for slot in slots[:stateful]:
        if not slot["local"]:
            entries.append(CompiledEntry(_Piecewise(plan_pieces(grammar, on), slot["function"], slot["tables"])))
            slot["function"], slot["tables"] = entries[-1].function, entries[-1].tables
    weakref.finalize(slots, entries.clear)  # The entries must live as long as their addresses do.
    return slots


@inline
def _is_cell(cell: int, wanted: tuple[Array, int, int]) -> bool:
    cells, state, rest = wanted
    return cells[cell].state == state and cells[cell].rest == rest  # type: ignore[no-any-return]


@inline
def _cell(tables: _Tables, state: int, rest: int) -> int:
    """Return the list of a state and further ones, or NONE if there is no room."""
    inner = tables.inner[0]
    if inner.cells - inner.oldest > _SLOTS // 2:
        # A list that is stored twice only keeps two derivations from merging.
        inner.oldest = inner.cells
    slot = find_slot(tables.slots, mix(state, rest), _is_cell, (tables.cells, state, rest), inner.oldest)
    if tables.slots[slot] < inner.oldest:
        if inner.cells == len(tables.cells):
            return NONE
        tables.cells[inner.cells].state, tables.cells[inner.cells].rest = state, rest
        tables.slots[slot] = inner.cells
        inner.cells += 1
    return int64(tables.slots[slot])  # type: ignore[no-any-return]


@inline
def _put(tables: _Tables, symbol: int) -> None:
    """Put a word or child in front of the piece that is being collected at the end of `image`."""
    call = tables.call[0]
    call.length += 1
    tables.image[len(tables.image) - call.length] = symbol


@inline
def _put_piece(tables: _Tables, cell: int) -> None:
    call = tables.call[0]
    tables.children[call.rank] = tables.cells[cell].state
    _put(tables, ~call.rank)
    call.rank += 1


@inline
def _step(tables: _Tables) -> float:
    """Let the feature take its step on the collected piece, and start the next."""
    call, inner = tables.call[0], tables.inner[0]
    call.image = address_of(tables.image) + 4 * (len(tables.image) - call.length)
    call.children, call.state = address_of(tables.children), 0
    value: float = call_at(inner.function, inner.tables, address_of(tables.call))
    call.length = call.rank = 0
    return value


@inline
def _nth(tables: _Tables, cell: int, place: int) -> int:
    for _ in range(place):
        cell = tables.cells[cell].rest
    return cell


class _Piecewise(CompiledFeature):
    """Calls another feature by its address, for one search on one thread."""

    def __init__(self, plan: Ragged, function: int, tables: int) -> None:
        cells, longest = np.empty(_MOST_CELLS, _CELL), int(plan.lengths.max(initial=0)) + 1
        cells[0] = 0, 0
        inner, slots = np.array([(function, tables, 1, 1)], _INNER), np.zeros(_SLOTS, np.int32)
        self.tables = *plan, inner, cells, slots, np.zeros(1, CALL), *(np.empty(longest, t) for t in ("i4", "i8"))

    @staticmethod
    def step(arrays: Any, site: Any, image: Array, children: Array) -> tuple[int, float]:
        tables, states, total = _Tables(*arrays), int64(0), 0.0
        call = tables.call[0]
        call.number, call.start, call.stop = site.number, site.start, site.stop
        call.words, call.first_read = site.words, site.first_read
        for index in range(tables.first_parts[site.number], tables.first_parts[site.number + 1]):
            part = tables.parts[index]
            if part.place == NONE:
                total += _step(tables)
                states = _cell(tables, call.state, states)
                if states == NONE:
                    return 0, math.nan
            elif len(image) and part.child == NONE:  # The image is empty where an ancestor drops it.
                _put(tables, int64(image[part.place]))
            elif len(image):
                _put_piece(tables, _nth(tables, children[part.child], int64(part.place)))
        return states, total

    @staticmethod
    def finish(arrays: Any, state: int) -> float:
        """The pieces of a whole output count as one row of words."""
        tables, count, total = _Tables(*arrays), 0, 0.0
        call = tables.call[0]
        while _nth(tables, state, count):
            count += 1
        for place in range(count - 1, -1, -1):
            _put_piece(tables, _nth(tables, state, place))
        if count != 1:
            call.number = 0
            total = _step(tables)
            tables.children[0] = call.state
        call.number, call.rank = GOAL_RULE, 1
        return total + _step(tables)
