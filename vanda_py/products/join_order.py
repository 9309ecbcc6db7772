"""Cuts the body of a clause into binary joins."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from vanda_py.core.decomposition import SAME, Atom, Clause, Relation

LEFT, RIGHT = 0, 1

Picks = tuple[int, ...]
"""Numbers of the two items of a join, each as `2 * place + side`."""


class Pattern(NamedTuple):
    """What a join does with the numbers of its items."""

    result: Picks
    left_key: Picks = ()
    right_key: Picks = ()
    """With `left_key`, the numbers that must agree."""
    closed: Picks = ()
    """The nodes of a graph that become inner ones."""
    meeting: int = 0
    """How many of the keys' first numbers are among those nodes."""


class Step(NamedTuple):
    """Joins an argument or relation to what the earlier steps made. In a body of several, the first only starts."""

    source: int | Relation
    width: int
    pattern: Pattern


@functools.cache
def keep_left(width: int) -> Pattern:
    """Return the pattern whose result is its left item."""
    return Pattern(tuple(range(0, 2 * width, 2)))


def steps_of(clause: Clause) -> list[Step]:
    """Join a body from the left, keeping only the variables that are still needed."""
    (first, names), *rest = clause.body
    live, last = list(names), len(rest)
    if not rest:
        return [Step(first, len(live), _pattern(live, [], clause.result, clause))]
    last_use = {name: index for index, (_, names) in enumerate(clause.body) for name in names}
    last_use |= dict.fromkeys(clause.result, last + 1)
    steps = [Step(first, len(live), keep_left(len(live)))]
    for index, (source, names) in enumerate(rest, 1):
        needed = [name for name in dict.fromkeys([*live, *names]) if last_use[name] > index]
        kept = list(clause.result) if index == last else needed
        steps.append(Step(source, len(names), _pattern(live, list(names), kept, clause)))
        live = kept
    return steps


def _pattern(left: list[Hashable], right: list[Hashable], kept: Sequence[Hashable], clause: Clause) -> Pattern:
    picks = {name: 2 * place + RIGHT for place, name in enumerate(right)}
    picks |= {name: 2 * place + LEFT for place, name in enumerate(left)}
    closed = [name for name in picks if name in clause.closed and name not in kept]
    shared = sorted((name for name in right if name in left), key=lambda name: name not in closed)
    return Pattern(
        result=tuple(picks[name] for name in kept),
        left_key=tuple(2 * left.index(name) for name in shared),
        right_key=tuple(2 * right.index(name) for name in shared),
        closed=tuple(picks[name] for name in closed),
        meeting=sum(name in closed for name in shared),
    )


def reordered(clause: Clause) -> Clause:
    """Return a clause whose joins share variables wherever they can, and in which no atom repeats one."""
    waiting = _without_repeats(clause.body)
    uses = Counter([*clause.result, *(name for _, names in waiting for name in names)])
    live: set[Hashable] = set()

    def cost(atom: Atom) -> tuple[bool, bool, int]:
        """Facts are fewer than states. Among states, the best leaves the fewest variables."""
        source, names = atom
        is_state = isinstance(source, int)
        growth = sum((name not in live) - (uses[name] == 1) for name in names) if is_state else 0
        return live.isdisjoint(names), is_state, growth

    body = []
    while waiting:
        body.append(atom := min(waiting, key=cost) if len(waiting) > 1 else waiting[0])
        waiting.remove(atom)
        live.update(atom[1])
        uses.subtract(atom[1])
    return clause._replace(body=body)


def _without_repeats(body: Sequence[Atom]) -> list[Atom]:
    """A join compares numbers of two items only, so `q(a, a)` becomes `q(a, b), same(a, b)`."""
    atoms: list[Atom] = []
    equations: list[Atom] = []
    for source, names in body:
        distinct: list[Hashable] = []
        for name in names:
            if name in distinct:
                distinct.append(twin := (SAME, len(equations)))
                equations.append((SAME, (name, twin)))
            else:
                distinct.append(name)
        atoms.append((source, distinct))
    return atoms + equations
