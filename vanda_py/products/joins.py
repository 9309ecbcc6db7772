"""The inverse homomorphism of the general input product, compiled into binary joins.

Each distinct subterm of the images, with the states of its variables, is a kind of item, so rules
share the work on what they have in common. A join makes items of one kind from those of two others.
"""

from __future__ import annotations

import functools
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from vanda_py.core.components import useful_edges
from vanda_py.core.decomposition import WIDTH, Clause, Relation, Scheme, goal_relation
from vanda_py.core.forest import GOAL_RULE, RuleList
from vanda_py.core.grammar import Grammar
from vanda_py.core.vocabulary import Vocabulary
from vanda_py.runtime.arrays import NONE, Array, Ragged, offsets_of, record

GOAL_KIND = 0
TRUTH: Relation = ("truth",)
"""Holds of every input, and has no numbers."""

JOIN = record(
    result=np.int32,
    port=np.int32,  # The other kind, as indexed by the numbers that must agree; NONE if there is no other.
    key=np.int32,  # The row of `picks` with those numbers of the own item.
    pick=np.int32,  # The row with the result's numbers; those of the right item count from WIDTH.
    is_left=np.bool_,
    glue=np.bool_,
    first_rule=np.int32,  # A join into a state applies a bundle of rules.
    size=np.int32,
    first_slot=np.int32,  # Where `slots` says which child each state below it is, from the left.
    rank=np.int32,
)
PORT = record(port=np.int32, key=np.int32)


class Program(NamedTuple):
    """Kinds below `state_kinds` are the goal and each state of the grammar at each width."""

    joins: Ragged
    """For each kind, the joins that its items start. Of two kinds, that is the one with fewer joins."""
    ports: Ragged
    """For each kind, the ways in which others look its items up."""
    picks: Array
    slots: Array
    state_kinds: int
    largest: int
    """The most items between a state and the states and facts below it."""
    relations: Mapping[Relation, int]
    rule_list: RuleList


def program_of(grammar: Grammar, on: str, scheme: Scheme) -> Program:
    """Return the joins for one interpretation. They are compiled once a grammar."""
    return grammar.derived(("joins", on, scheme), lambda: _Compiler(grammar, on, scheme).program())


_Picks = tuple[int, ...]
_Pattern = tuple[_Picks, _Picks, _Picks]
"""The numbers of the left and of the right item that must agree, and those of the result."""


class _Step(NamedTuple):
    source: int | Relation
    width: int
    pattern: _Pattern


def _steps(clause: Clause) -> list[_Step]:
    """Join a body from the left, keeping only the variables that are still needed."""
    last_use = {name: index for index, (_, names) in enumerate(clause.body) for name in names}
    last_use |= dict.fromkeys(clause.result, len(clause.body))
    steps: list[_Step] = []
    live: list[Hashable] = []
    for index, (source, variables) in enumerate(clause.body):
        names = list(variables)
        shared = [name for name in names if name in live]
        kept = [name for name in dict.fromkeys(live + names) if last_use[name] > index or index == 0]
        kept = list(clause.result) if index == len(clause.body) - 1 else kept
        picks = tuple(live.index(name) if name in live else WIDTH * (index > 0) + names.index(name) for name in kept)
        steps.append(
            _Step(source, len(names), (tuple(map(live.index, shared)), tuple(map(names.index, shared)), picks))
        )
        live = kept
    return steps


def _keep_left(width: int) -> _Pattern:
    return (), (), tuple(range(width))


class _Subterm(NamedTuple):
    kinds: dict[int, int]
    """For each width at which it can have a value."""
    parts: Sequence[int]
    """Its arguments or, for a variable, `~state`."""


class _Compiler:
    def __init__(self, grammar: Grammar, on: str, scheme: Scheme) -> None:
        self.grammar, self.images, self.scheme = grammar, grammar.interpretation(on), scheme
        # Width 0 is for a derivation whose value does not matter, because an ancestor drops it.
        self.widths = (0, *scheme.widths)
        self.state_kinds = 1 + len(grammar.states) * len(self.widths)
        self.sizes = [1] * self.state_kinds
        self.relations: dict[Relation, int] = {}
        self.patterns: Vocabulary[_Pattern] = Vocabulary()
        self.joins: list[tuple[int, int, int, int]] = []
        self.shared: dict[tuple[int, int, _Pattern], int] = {}
        self.subterms = [
            _Subterm({width: self.state(state, width) for width in scheme.widths}, (~state,))
            for state in range(len(grammar.states))
        ]
        self.known: dict[tuple[Hashable, ...], int] = {}
        self.bundles: dict[tuple[int, int, int, _Picks, bool], list[int]] = {}
        self.drops = False
        self.plan = functools.cache(self._plan)

    def state(self, state: int, width: int) -> int:
        return 1 + state * len(self.widths) + self.widths.index(width)

    def new_kind(self) -> int:
        self.sizes.append(1)
        return len(self.sizes) - 1

    def relation(self, relation: Relation) -> int:
        return self.relations.get(relation) or self.relations.setdefault(relation, self.new_kind())

    def emit(self, result: int, left: int, right: int, pattern: _Pattern) -> int:
        self.joins.append((result, left, right, self.patterns.add(pattern)))
        if result >= self.state_kinds:
            self.sizes[result] = max(self.sizes[result], 1 + self.sizes[left] + self.sizes[max(right, 0)])
        return result

    def join(self, left: int, right: int, pattern: _Pattern) -> int:
        key = left, right, pattern
        return self.shared.get(key) or self.shared.setdefault(key, self.emit(self.new_kind(), *key))

    def and_any(self, kind: int, width: int, states: Sequence[int]) -> int:
        """Return the kind of an item that is followed by any derivations of some states."""
        self.drops |= bool(states)
        for state in states:
            kind = self.join(kind, self.state(state, 0), _keep_left(width))
        return kind

    def dropped(self, subterm: int) -> int:
        states, pending = [], [subterm]
        while pending:
            part = pending.pop()
            if part < 0:
                states.append(~part)
            else:
                pending += reversed(self.subterms[part].parts)
        return self.and_any(self.relation(TRUTH), 0, states)

    def _plan(self, symbol: int) -> tuple[tuple[tuple[_Step, ...], ...], ...]:
        operation = self.scheme.operation(*self.images.symbols.names[symbol])
        return tuple(tuple(tuple(_steps(clause)) for clause in clauses) for clauses in operation)

    def apply(self, name: Hashable, clauses: Sequence[Sequence[_Step]], arguments: Sequence[int]) -> int:
        """Return the number of a subterm, compiling it if it is new."""
        key = (name, *arguments)
        if key not in self.known:
            ends: dict[int, list[tuple[int, int, _Pattern]]] = {}
            for steps in clauses:
                if kinds := self.body(steps, arguments):
                    left = kinds[0]
                    for step, right in zip(steps[1:-1], kinds[1:], strict=False):
                        left = self.join(left, right, step.pattern)
                    pattern = steps[-1].pattern
                    ends.setdefault(len(pattern[2]), []).append((left, kinds[-1] if len(kinds) > 1 else NONE, pattern))
            self.known[key] = len(self.subterms)
            self.subterms.append(_Subterm({width: self.union(width, ways) for width, ways in ends.items()}, arguments))
        return self.known[key]

    def body(self, steps: Sequence[_Step], arguments: Sequence[int]) -> list[int] | None:
        kinds = []
        for source, width, _ in steps:
            if not isinstance(source, int):
                kinds.append(self.relation(source))
            elif not width:
                kinds.append(self.dropped(arguments[source]))
            elif kind := self.subterms[arguments[source]].kinds.get(width):
                kinds.append(kind)
            else:
                return None
        return kinds

    def union(self, width: int, ways: list[tuple[int, int, _Pattern]]) -> int:
        if len(ways) == 1 and ways[0][1:] == (NONE, _keep_left(width)):
            return ways[0][0]
        kind = self.new_kind()
        for way in ways:
            self.emit(kind, *way)
        return kind

    def image(self, symbols: list[int], children: list[int]) -> int:
        stack: list[int] = []
        for symbol in reversed(symbols):
            if symbol < 0:
                stack.append(children[~symbol])
                continue
            cut = len(stack) - self.images.symbols.names[symbol][1]
            (clauses, gather), arguments = self.plan(symbol), stack[cut:][::-1]
            if gather:
                arguments = [functools.reduce(lambda *pair: self.apply("gather", gather, pair), arguments)]
            stack[cut:] = [self.apply(symbol, clauses, arguments)]
        return stack[0]

    def add_rules(self) -> None:
        grammar = self.grammar
        rules = list(
            enumerate(zip(grammar.heads.tolist(), grammar.children.rows(), grammar.glue.tolist(), strict=True))
        )
        for (rule, (head, children, glue)), symbols in zip(rules, self.images.images.rows(), strict=True):
            used = [~symbol for symbol in symbols if symbol < 0]
            unused = sorted(set(range(len(children))).difference(used))
            for width, kind in self.subterms[self.image(symbols, children)].kinds.items():
                kind = self.and_any(kind, width, [children[child] for child in unused])
                self.bundles.setdefault((self.state(head, width), kind, width, (*used, *unused), glue), []).append(rule)
        for rule, (head, children, _) in rules if self.drops else ():
            kind = self.and_any(self.relation(TRUTH), 0, children)
            self.bundles.setdefault((self.state(head, 0), kind, 0, tuple(range(len(children))), False), []).append(rule)

    def program(self) -> Program:
        accepted = self.new_kind()
        self.bundles[GOAL_KIND, accepted, 0, (0,), True] = [GOAL_RULE]
        for width in self.scheme.widths:
            for final in self.grammar.finals:
                numbers = tuple(range(width))
                self.emit(
                    accepted, self.state(final, width), self.relation(goal_relation(width)), (numbers, numbers, ())
                )
        self.add_rules()
        first_bundle = len(self.joins)
        for result, kind, width, _, _ in self.bundles:
            self.emit(result, kind, NONE, _keep_left(width))
        joins = np.zeros(len(self.joins), JOIN)
        members, slots = (
            Ragged.from_rows(list(self.bundles.values())),
            Ragged.from_rows([key[3] for key in self.bundles]),
        )
        bundles = joins[first_bundle:]
        bundles["first_rule"], bundles["size"] = members.offsets[:-1], members.lengths
        bundles["first_slot"], bundles["rank"] = slots.offsets[:-1], slots.lengths
        bundles["glue"] = [key[4] for key in self.bundles]
        scores = np.append(self.grammar.scores, 0.0)[members.values]
        order = np.lexsort((-scores, members.owners))
        rule_list = RuleList(members.values[order], scores[order])
        return Program(*self.index(joins), slots.values, self.state_kinds, max(self.sizes), self.relations, rule_list)

    def index(self, joins: Array) -> tuple[Ragged, Ragged, Array]:
        """Drop the joins that no parse can use, and list the others under the kinds that take part."""
        table, count = np.array(self.joins, np.int32), len(self.sizes)
        given = np.array(list(self.relations.values()), np.int32)
        pairs = Ragged(np.arange(len(table) + 1) * 2, table[:, 1:3].ravel())
        tails = Ragged.stack([pairs.where(pairs.values != NONE), Ragged(offsets_of(0 * given), given[:0])])
        useful = useful_edges(np.append(table[:, 0], given), tails, count, [GOAL_KIND])[: len(table)]
        joins, (result, left, right, pattern) = joins[useful], table[useful].T

        rows: Vocabulary[_Picks] = Vocabulary()
        patterns = np.array([[rows.add(picks) for picks in each] for each in self.patterns.names], np.int32)[pattern]
        picks = np.array([(*row, *[NONE] * (WIDTH - len(row))) for row in rows.names], np.int32)
        uses = np.bincount(np.concatenate([left, right[right != NONE]]), minlength=count)
        is_left = (right == NONE) | (uses[left] <= uses[right])
        own, other = np.where(is_left, left, right), np.where(is_left, right, left).astype(np.int64)
        own_key, other_key = np.where(is_left, patterns[:, :2].T, patterns[:, 1::-1].T)
        lookups, numbers = np.unique(other * len(rows) + other_key, return_inverse=True)
        joins["result"], joins["is_left"], joins["key"], joins["pick"] = result, is_left, own_key, patterns[:, 2]
        joins["port"] = np.where(other == NONE, NONE, count + numbers)
        ports = np.zeros(len(lookups), PORT)
        ports["port"], ports["key"] = count + np.arange(len(lookups)), lookups % len(rows)
        order = np.argsort(own, kind="stable")
        return (
            Ragged.from_owners(own[order], joins[order], count),
            Ragged.from_owners(lookups[lookups >= 0] // len(rows), ports[lookups >= 0], count),
            picks,
        )
