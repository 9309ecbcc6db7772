"""Turns the two directions' posteriors into one set of links."""

from __future__ import annotations

import numpy as np

from vanda_py.core.grammar import LINK
from vanda_py.errors import VandaError
from vanda_py.runtime.arrays import Array, Ragged, offsets_of
from vanda_py.runtime.jit import inline, kernel

METHODS = ("posterior", "grow-diag-final-and", "intersection", "union", "forward", "reverse")
_POSTERIOR, _GROW, _INTERSECTION, _UNION, _FORWARD, _REVERSE = range(len(METHODS))

_THRESHOLD = 0.25


def check_method(method: str) -> None:
    """Refuse a name that is none of the methods."""
    if method not in METHODS:
        raise VandaError(f"unknown symmetrisation {method!r}; there are {', '.join(METHODS)}")


def links_of(rows: Array, columns: Array, posteriors: Array, method: str) -> Ragged:
    """Return the links of consecutive pairs with these numbers of source and target words."""
    offsets, linked = offsets_of(rows * columns), np.empty(len(posteriors), bool)
    space = np.zeros(len(linked), np.uint8), np.empty((2, max(rows.max(), columns.max())), bool)
    _symmetrize(rows, columns, posteriors, METHODS.index(method), *space, linked)
    cells = np.flatnonzero(linked)
    links = Ragged(np.searchsorted(cells, offsets), np.empty(len(cells), LINK))
    links.values["source"], links.values["target"] = np.divmod(cells - offsets[links.owners], columns[links.owners])
    return links


@inline
def _choose(posteriors: Array, direction: int, first: int, step: int, count: int, votes: Array) -> None:
    """Let one word vote for its likeliest cell, unless the empty word is likelier."""
    best, empty = first, 1.0
    for cell in range(first, first + step * count, step):
        empty -= posteriors[cell, direction]
        if posteriors[cell, direction] > posteriors[best, direction]:
            best = cell
    if posteriors[best, direction] > empty:
        votes[best] |= 1 << direction


@inline
def _grow(votes: Array, linked: Array, first: int, rows: int, columns: int, covered: Array) -> None:
    """Koehn's grow-diag-final-and, from the intersection in `linked`."""
    for position in range(max(rows, columns)):
        covered[0, position] = covered[1, position] = False
    for cell in range(rows * columns):
        covered[0, cell // columns] |= linked[first + cell]
        covered[1, cell % columns] |= linked[first + cell]
    stage = 0  # Growing, then each direction's links between words that have none.
    while stage < 3:
        grown = False
        for cell in range(rows * columns):
            i, j = divmod(cell, columns)
            if not votes[first + cell] or (covered[0, i] and covered[1, j]):
                continue
            accepted = votes[first + cell] & stage > 0 and not covered[0, i] and not covered[1, j]
            for row in range(max(i - 1, 0), min(i + 2, rows) if stage == 0 else 0):
                for column in range(max(j - 1, 0), min(j + 2, columns)):
                    accepted |= linked[first + row * columns + column]
            if accepted:
                linked[first + cell] = covered[0, i] = covered[1, j] = grown = True
        stage += stage > 0 or not grown


@kernel
def _symmetrize(
    rows: Array,
    columns: Array,
    posteriors: Array,
    method: int,
    votes: Array,
    covered: Array,
    linked: Array,
) -> None:
    """Mark the linked cells."""
    first = 0
    for pair in range(len(rows)):
        for j in range(columns[pair]):
            _choose(posteriors, np.int64(0), first + j, columns[pair], rows[pair], votes)  # type: ignore[arg-type]
        for i in range(rows[pair]):
            _choose(posteriors, np.int64(1), first + i * columns[pair], np.int64(1), columns[pair], votes)  # type: ignore[arg-type]
        for cell in range(first, first + rows[pair] * columns[pair]):
            if method == _POSTERIOR:
                linked[cell] = posteriors[cell, 0] + posteriors[cell, 1] > 2 * _THRESHOLD
            elif method in (_GROW, _INTERSECTION):
                linked[cell] = votes[cell] == 3
            else:
                linked[cell] = votes[cell] & (1 if method == _FORWARD else 2 if method == _REVERSE else 3) > 0
        if method == _GROW:
            _grow(votes, linked, first, rows[pair], columns[pair], covered)
        first += rows[pair] * columns[pair]
