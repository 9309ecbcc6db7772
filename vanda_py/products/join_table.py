"""The binary joins of the general input product, and their packing into arrays.

A join makes items of one *kind* from those of one or two others. A kind is a relation, a state of the grammar with
one sort of value, or a part of an image. Rules share the kinds that they have in common.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from vanda_py.core.components import useful_edges
from vanda_py.core.decomposition import Relation
from vanda_py.core.forest import RuleList
from vanda_py.core.vocabulary import Vocabulary
from vanda_py.products.join_order import Pattern, Picks, Step, keep_left
from vanda_py.runtime.arrays import NONE, Array, Ragged, offsets_of, record

GOAL_KIND = 0

TRUTH: Relation = ("truth",)
"""Holds of every input, and has no numbers."""

JOIN = record(
    result=np.int32,
    port=np.int32,  # The other kind, as indexed by the numbers that must agree; NONE if there is no other.
    key=np.int32,  # The row of `picks` with those numbers of the own item.
    meeting=np.int32,  # As in `Pattern`.
    pick=np.int32,  # The row with the result's numbers.
    closed=np.int32,  # The row with the nodes that become inner ones.
    is_left=np.bool_,  # Whether the own item is the left one.
    is_ground=np.bool_,  # Whether only facts lie below it.
    glue=np.bool_,
    first_rule=np.int32,  # A join into a state applies a bundle of `size` rules. Others have size 0.
    size=np.int32,
    first_slot=np.int32,  # Where `slots` says which child each state below it is, from the left.
    rank=np.int32,
)
PORT = record(port=np.int32, key=np.int32, meeting=np.int32)


class Joins(NamedTuple):
    """What the kernels need of a grammar."""

    first_joins: Array
    joins: Array
    """For each kind, the joins that its items start. Of two kinds, that is the one with fewer joins."""
    first_ports: Array
    ports: Array
    """For each kind, the ways in which others look its items up."""
    picks: Array
    """Rows of `Picks`, filled up with NONE."""
    states: Array
    """For each kind, the state of the grammar that it stands for, or NONE."""
    slots: Array
    rule_scores: Array


class Program(NamedTuple):
    """The inverse homomorphism of one interpretation."""

    joins: Joins
    largest: int
    """The most items between a state and the states and facts below it."""
    relations: Mapping[Relation, int]
    rule_list: RuleList


class Bundle(NamedTuple):
    """What the rules of one edge of the forest have in common."""

    head: int
    image: int
    """With `head`, a kind."""
    width: int
    children: tuple[int, ...]
    """Which child of the rules each state below the image is, from the left."""
    glue: bool


class JoinTable:
    """Collects kinds and joins."""

    def __init__(self) -> None:
        self.relations: dict[Relation, int] = {}
        self.bundles: dict[Bundle, list[int]] = {}
        self._states: dict[tuple[int, Hashable], int] = {}
        self._sizes, self._is_ground = [1], [False]
        self._patterns: Vocabulary[Pattern] = Vocabulary()
        self._joins: list[tuple[int, int, int, int]] = []
        self._shared: dict[tuple[int, int, Pattern], int] = {}

    def new_kind(self, is_ground: bool = False) -> int:
        """Return a kind that no join makes yet."""
        self._sizes.append(1)
        self._is_ground.append(is_ground)
        return len(self._sizes) - 1

    def state(self, state: int, sort: Hashable) -> int:
        """Return the kind of a state's derivations with one sort of value."""
        return self._states.get((state, sort)) or self._states.setdefault((state, sort), self.new_kind())

    def relation(self, relation: Relation) -> int:
        """Return the kind of a relation's facts."""
        return self.relations.get(relation) or self.relations.setdefault(relation, self.new_kind(is_ground=True))

    def add(self, result: int, left: int, right: int, pattern: Pattern) -> None:
        """Add a way to make a kind. `right` may be NONE."""
        self._joins.append((result, left, right, self._patterns.add(pattern)))
        self._sizes[result] = max(self._sizes[result], 1 + self._sizes[left] + self._sizes[max(right, 0)])

    def join(self, left: int, right: int, pattern: Pattern) -> int:
        """Return the kind that one join makes."""
        key = left, right, pattern
        if key not in self._shared:
            self._shared[key] = self.new_kind(self._is_ground[left] and (right == NONE or self._is_ground[right]))
            self.add(self._shared[key], *key)
        return self._shared[key]

    def all_but_last(self, steps: Sequence[Step], kinds: Sequence[int]) -> tuple[int, int, Pattern]:
        """Join the kinds of a body, and return the last join instead of adding it."""
        left = kinds[0]
        for step, right in zip(steps[1:-1], kinds[1:], strict=False):
            left = self.join(left, right, step.pattern)
        return left, kinds[-1] if len(kinds) > 1 else NONE, steps[-1].pattern

    def program(self, scores: Array) -> Program:
        """Add the bundles' joins and pack everything. `scores` are those of the grammar's rules."""
        first_bundle = len(self._joins)
        self._joins += [(b.head, b.image, NONE, self._patterns.add(keep_left(b.width))) for b in self.bundles]
        members = Ragged.from_rows(list(self.bundles.values()))
        slots = Ragged.from_rows([bundle.children for bundle in self.bundles])
        joins = np.zeros(len(self._joins), JOIN)
        bundles = joins[first_bundle:]
        bundles["first_rule"], bundles["size"] = members.offsets[:-1], members.lengths
        bundles["first_slot"], bundles["rank"] = slots.offsets[:-1], slots.lengths
        bundles["glue"] = [bundle.glue for bundle in self.bundles]

        scores = np.append(scores, 0.0)[members.values]
        order = np.lexsort((-scores, members.owners))
        rule_list = RuleList(members.values[order], scores[order])
        states = np.full(len(self._sizes), NONE, np.int32)
        states[list(self._states.values())] = [state for state, _ in self._states]
        table = np.array(self._joins, np.int32)
        useful = self._useful(table)
        started, ports, picks = self._indexed(joins[useful], table[useful])
        packed = Joins(*started, *ports, picks, states, slots.values, rule_list.scores)
        return Program(packed, max(self._sizes), self.relations, rule_list)

    def _useful(self, table: Array) -> Array:
        """Say of each join whether a parse can use it."""
        given = np.array(list(self.relations.values()), np.int32)
        pairs = Ragged(np.arange(len(table) + 1) * 2, table[:, 1:3].ravel())
        tails = Ragged.stack([pairs.where(pairs.values != NONE), Ragged(offsets_of(0 * given), given[:0])])
        return useful_edges(np.append(table[:, 0], given), tails, len(self._sizes), [GOAL_KIND])[: len(table)]

    @staticmethod
    def _width(rows: Sequence[Picks]) -> int:
        """Return the most numbers that a join reads of an item, or gives to one."""
        return max(max(len(row), max(row, default=0) // 2 + 1) for row in rows)

    def _indexed(self, joins: Array, table: Array) -> tuple[Ragged, Ragged, Array]:
        """List each join under the kind that starts it, and give the other kind a port for it."""
        (result, left, right, pattern), kinds = table.T, len(self._sizes)
        rows: Vocabulary[Picks] = Vocabulary()
        numbered = np.array([[*map(rows.add, each[:4]), each.meeting] for each in self._patterns.names], np.int32)
        joins["pick"], left_key, right_key, joins["closed"], joins["meeting"] = numbered[pattern].T
        uses = np.bincount(np.concatenate([left, right[right != NONE]]), minlength=kinds)
        is_left = (right == NONE) | (uses[left] <= uses[right])
        joins["result"], joins["is_ground"], joins["is_left"] = result, np.array(self._is_ground)[result], is_left
        own, other = np.where(is_left, [left, right], [right, left])
        joins["key"], other_key = np.where(is_left, [left_key, right_key], [right_key, left_key])

        # A port is a further kind, whose items are the entries of an index.
        width, binary = self._width(rows.names), np.flatnonzero(other != NONE)
        shape = kinds, len(rows), width + 1
        lookups = np.ravel_multi_index((other[binary], other_key[binary], joins["meeting"][binary]), shape)
        lookups, numbers = np.unique(lookups, return_inverse=True)
        joins["port"] = NONE
        joins["port"][binary] = kinds + numbers
        ports = np.zeros(len(lookups), PORT)
        owners, ports["key"], ports["meeting"] = np.unravel_index(lookups, shape)
        ports["port"] = kinds + np.arange(len(ports))

        order = np.argsort(own, kind="stable")
        picks = np.array([(*row, *[NONE] * (width - len(row))) for row in rows.names], np.int32)
        return Ragged.from_owners(own[order], joins[order], kinds), Ragged.from_owners(owners, ports, kinds), picks
