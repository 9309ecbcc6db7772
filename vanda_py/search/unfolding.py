"""Writes derivations out as steps, top-down. Each kind of search says which edge and rule it takes at a node."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from vanda_py.core import limits
from vanda_py.core.forest import STEP, Graph
from vanda_py.runtime.arrays import Array, Ragged, Scratch, copy_records
from vanda_py.runtime.jit import inline
from vanda_py.runtime.machine import int64

Guide = TypeVar("Guide")


class Page(NamedTuple):
    """Room for some derivations: row `i` is `steps[offsets[i]:offsets[i + 1]]`."""

    offsets: Array
    steps: Array
    pending: Array


_PAGES = Scratch(lambda size: Page(np.zeros(size + 1, np.int64), np.empty(size, STEP), np.empty(size, int)), 1 << 15)


def in_pages(write: Callable[[int, Page], int], count: int) -> Iterator[Ragged]:
    """Yield `count` derivations, several at a time. `write(first, page)` returns how many it has fitted on a page."""

    def attempt(page: Page) -> Ragged | None:
        rows = write(done, page)
        return Ragged(page.offsets[: rows + 1].copy(), copy_records(page.steps[: page.offsets[rows]])) if rows else None

    done = 0
    while done < count:
        batch = _PAGES.run(attempt, limit=limits.DERIVATION_RULES, refusal="a derivation has more than {limit:,} rules")
        done += batch.size
        yield batch


def one_by_one(write: Callable[[int, Page], int], count: int) -> list[Array]:
    """As `in_pages`, but return the steps of each derivation."""
    pages = in_pages(write, count)
    return [steps[start:stop] for offsets, steps in pages for start, stop in pairwise(offsets.tolist())]


@inline
def unfold(
    graph: Graph,
    rules: Array,
    choose: Callable[[Guide, int], tuple[int, int]],
    descend: Callable[[Guide, int, int, int], int],
    guide: Guide,
    top: int,
    page: Page,
    row: int,
) -> bool:
    """Write a derivation as the next row of a page, and say whether it fits.

    A handle, such as `top`, is any number by which the guide knows a derivation. `choose(guide, handle)` returns its
    edge and which rule of the bundle it has. `descend(guide, handle, child, node)` returns the handle of a child.
    """
    page.pending[0], count, waiting = top, page.offsets[row], 1
    while waiting > 0:
        waiting -= 1
        handle = page.pending[waiting]
        index, offset = choose(guide, handle)
        edge = graph.edges[index]
        if count + waiting + edge.rank >= len(page.steps):
            return False
        step = page.steps[count]
        step.rule, step.rank, step.match = rules[edge.first_rule + offset], edge.rank, edge.match
        count += 1
        for child in range(edge.rank - 1, -1, -1):
            page.pending[waiting] = descend(guide, handle, child, int64(graph.tails[edge.first_tail + child]))
            waiting += 1
    page.offsets[row + 1] = count
    return True


@inline
def to_node(guide: Any, handle: int, child: int, node: int) -> int:
    """Descend where handles are nodes."""
    return node
