"""The inverse homomorphism of the general input product: compiles a grammar's images into binary joins."""

from __future__ import annotations

import functools
import itertools
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from vanda_py.core import limits
from vanda_py.core.decomposition import ImageScheme, OperationScheme, Scheme
from vanda_py.core.forest import GOAL_RULE
from vanda_py.core.grammar import Grammar
from vanda_py.errors import GrammarError, LimitError
from vanda_py.products.join_order import Pattern, Step, keep_left, reordered, steps_of
from vanda_py.products.join_table import GOAL_KIND, TRUTH, Bundle, JoinTable, Program
from vanda_py.runtime.arrays import NONE

_DROPPED = object()
"""The sort of a derivation whose value does not matter, because an ancestor drops it."""


def program_of(grammar: Grammar, on: str, scheme: Scheme) -> Program:
    """Return the joins for one interpretation. They are compiled once a grammar."""

    def compiled() -> Program:
        if isinstance(scheme, ImageScheme):
            return _ByImage(grammar, on, scheme).program()
        assert isinstance(scheme, OperationScheme)
        return _ByOperation(grammar, on, scheme).program()

    return grammar.derived(("joins", on, scheme), compiled)


class _Value(NamedTuple):
    """One sort of value that an image can have."""

    sort: Hashable
    width: int
    kind: int


class _Compiler:
    """Turns the kinds of images into those of states, and the kinds of final states into the goal."""

    def __init__(self, grammar: Grammar, on: str, scheme: Scheme) -> None:
        self.grammar, self.on, self.interpretation = grammar, on, grammar.interpretation(on)
        self.goal, self.table = scheme.goal, JoinTable()
        self.heads, self.glue, self.children = grammar.heads.tolist(), grammar.glue.tolist(), grammar.children.rows()
        self.sorts: defaultdict[int, dict[Hashable, int]] = defaultdict(dict)
        """For each state, the sorts of its values so far, with their widths."""
        self.drops = False
        self.accepted = self.table.new_kind()
        self.table.bundles[Bundle(GOAL_KIND, self.accepted, 0, (0,), True)] = [GOAL_RULE]

    def add_images(self) -> None:
        raise NotImplementedError

    def add_rule(self, rule: int, value: _Value, used: Sequence[int]) -> None:
        """Give a rule's head a value of its image, below which lie the children `used`, from the left."""
        head, children = self.heads[rule], self.children[rule]
        unused = [child for child in range(len(children)) if child not in used]
        kind = self.and_any(value.kind, value.width, [children[child] for child in unused])
        glue = self.glue[rule] and value.sort is not _DROPPED
        bundle = Bundle(self.table.state(head, value.sort), kind, value.width, (*used, *unused), glue)
        self.table.bundles.setdefault(bundle, []).append(rule)
        self.sorts[head][value.sort] = value.width

    def and_any(self, kind: int, width: int, states: Sequence[int]) -> int:
        """Return the kind of an item that is followed by any derivations of some states."""
        for state in states:
            kind, self.drops = self.table.join(kind, self.table.state(state, _DROPPED), keep_left(width)), True
        return kind

    def add_goal(self) -> None:
        for final in self.grammar.finals:
            for sort, width in self.sorts[final].items():
                if clause := self.goal(sort, width):
                    steps, state = steps_of(clause), self.table.state(final, sort)
                    kinds = [state if isinstance(s.source, int) else self.table.relation(s.source) for s in steps]
                    self.table.add(self.accepted, *self.table.all_but_last(steps, kinds))

    def program(self) -> Program:
        self.add_images()
        self.add_goal()
        for rule in range(len(self.grammar)) if self.drops else ():
            self.add_rule(rule, _Value(_DROPPED, 0, self.table.relation(TRUTH)), ())
        return self.table.program(self.grammar.scores)


class _Subterm(NamedTuple):
    kinds: dict[int, int]
    """For each width at which it can have a value."""
    parts: Sequence[int]
    """Its arguments or, for a variable, `~state`."""


_Bodies = list[list[Step]]


class _ByOperation(_Compiler):
    """Makes a kind of each distinct subterm of the images, with the states of its variables."""

    def __init__(self, grammar: Grammar, on: str, scheme: OperationScheme) -> None:
        super().__init__(grammar, on, scheme)
        self.scheme = scheme
        self.subterms = [
            _Subterm({width: self.table.state(state, width) for width in scheme.widths}, (~state,))
            for state in range(len(grammar.states))
        ]
        self.known: dict[tuple[Hashable, ...], int] = {}
        self.plan = functools.cache(self._plan)

    def _plan(self, symbol: int) -> tuple[_Bodies, _Bodies]:
        clauses, gather = self.scheme.operation(*self.interpretation.symbols.names[symbol])
        return list(map(steps_of, clauses)), list(map(steps_of, gather))

    def add_images(self) -> None:
        for rule, symbols in enumerate(self.interpretation.images.rows()):
            used = [~symbol for symbol in symbols if symbol < 0]
            for width, kind in self.subterms[self.image(symbols, self.children[rule])].kinds.items():
                self.add_rule(rule, _Value(width, width, kind), used)

    def image(self, symbols: list[int], children: list[int]) -> int:
        stack: list[int] = []
        for symbol in reversed(symbols):
            if symbol < 0:
                stack.append(children[~symbol])
                continue
            cut = len(stack) - self.interpretation.symbols.names[symbol][1]
            (bodies, gather), arguments = self.plan(symbol), stack[cut:][::-1]
            if gather:
                arguments = [functools.reduce(lambda *pair: self.subterm("gather", gather, pair), arguments)]
            stack[cut:] = [self.subterm(symbol, bodies, arguments)]
        return stack[0]

    def subterm(self, operation: Hashable, bodies: _Bodies, arguments: Sequence[int]) -> int:
        """Return the number of a subterm, compiling it if it is new."""
        key = (operation, *arguments)
        if key not in self.known:
            ways: dict[int, list[tuple[int, int, Pattern]]] = {}
            for steps in bodies:
                if kinds := self.kinds(steps, arguments):
                    ways.setdefault(len(steps[-1].pattern.result), []).append(self.table.all_but_last(steps, kinds))
            self.known[key] = len(self.subterms)
            self.subterms.append(_Subterm({width: self.union(width, ways[width]) for width in ways}, arguments))
        return self.known[key]

    def kinds(self, steps: Sequence[Step], arguments: Sequence[int]) -> list[int] | None:
        """Return the kind that each step of a body joins, or None if an argument never has the width."""
        kinds = []
        for source, width, _ in steps:
            if not isinstance(source, int):
                kinds.append(self.table.relation(source))
            elif not width:
                kinds.append(self.and_any(self.table.relation(TRUTH), 0, self.states_in(arguments[source])))
            elif kind := self.subterms[arguments[source]].kinds.get(width):
                kinds.append(kind)
            else:
                return None
        return kinds

    def states_in(self, subterm: int) -> list[int]:
        states, pending = [], [subterm]
        while pending:
            part = pending.pop()
            if part < 0:
                states.append(~part)
            else:
                pending += reversed(self.subterms[part].parts)
        return states

    def union(self, width: int, ways: list[tuple[int, int, Pattern]]) -> int:
        if len(ways) == 1 and ways[0][1:] == (NONE, keep_left(width)):
            return ways[0][0]
        kind = self.table.new_kind()
        for way in ways:
            self.table.add(kind, *way)
        return kind


class _Plan(NamedTuple):
    sort: Hashable
    steps: list[Step]
    is_last_resort: bool


_Sorts = dict[int, Hashable]
"""The sort of each child that an image uses."""


class _ByImage(_Compiler):
    """Compiles a version of each rule for every choice of its children's sorts, until no state gets a new sort."""

    def __init__(self, grammar: Grammar, on: str, scheme: ImageScheme) -> None:
        super().__init__(grammar, on, scheme)
        self.scheme, self.images = scheme, list(map(tuple, self.interpretation.images.rows()))
        self.used = [sorted({~symbol for symbol in symbols if symbol < 0}) for symbols in self.images]
        self.users: defaultdict[int, list[int]] = defaultdict(list)
        for rule, children in enumerate(self.used):
            for child in children:
                self.users[self.children[rule][child]].append(rule)
        self.waiting = dict.fromkeys(reversed(range(len(grammar))))
        self.tried: set[Hashable] = set()
        self.plans: dict[Hashable, _Plan | None] = {}
        self.last_resorts: list[tuple[int, _Sorts, _Plan]] = []
        self.has_clause: set[int] = set()

    def add_images(self) -> None:
        while self.waiting:
            while self.waiting:
                self.try_rule(self.waiting.popitem()[0])
            while self.last_resorts:
                rule, sorts, plan = self.last_resorts.pop()
                if rule not in self.has_clause:
                    self.add_version(rule, sorts, plan)

    def try_rule(self, rule: int) -> None:
        for choice in itertools.product(*(self.sorts[self.children[rule][child]] for child in self.used[rule])):
            if (rule, choice) in self.tried:
                continue
            self.tried.add((rule, choice))
            if len(self.tried) > len(self.images) + limits.SORTED_RULES:
                raise LimitError(f"the rules need more than {limits.SORTED_RULES:,} versions to parse [{self.on}]")
            sorts = dict(zip(self.used[rule], choice, strict=True))
            if (plan := self.plan(rule, sorts)) and plan.is_last_resort:
                self.last_resorts.append((rule, sorts, plan))
            elif plan:
                self.has_clause.add(rule)
                self.add_version(rule, sorts, plan)

    def plan(self, rule: int, sorts: _Sorts) -> _Plan | None:
        key = (self.images[rule], *sorts.values())
        if key not in self.plans:
            try:
                found = self.scheme.clause(self.interpretation.image(rule, len(self.children[rule])), sorts)
            except GrammarError as error:
                described = self.grammar.describe(rule)
                raise GrammarError(f"rule {described} {error} in [{self.on}], so that cannot be the input") from None
            self.plans[key] = found and _Plan(found.sort, steps_of(reordered(found.clause)), found.is_last_resort)
        return self.plans[key]

    def add_version(self, rule: int, sorts: _Sorts, plan: _Plan) -> None:
        table, children, sources = self.table, self.children[rule], [step.source for step in plan.steps]
        kinds = [table.state(children[s], sorts[s]) if isinstance(s, int) else table.relation(s) for s in sources]
        left, right, pattern = table.all_but_last(plan.steps, kinds)
        width = len(pattern.result)
        kind = left if (right, pattern) == (NONE, keep_left(width)) else table.join(left, right, pattern)
        if plan.sort not in self.sorts[self.heads[rule]]:
            self.waiting |= dict.fromkeys(self.users[self.heads[rule]])
        self.add_rule(rule, _Value(plan.sort, width, kind), [source for source in sources if isinstance(source, int)])
