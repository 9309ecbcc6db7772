"""Relations over a small world, for referring expressions (Engonopoulos and Koller 2014), and sets of names."""

from __future__ import annotations

import functools
import json
import operator
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from vanda_py.core.algebra import PartialAlgebra
from vanda_py.core.grammar import Grammar
from vanda_py.errors import GrammarError, VandaError

World = Mapping[str, Iterable[Sequence[str]]]
_Rows = frozenset[tuple[str, ...]]

_EVERYTHING = "T"
_NAME = r"[^\s(){},]+"
_ROW = rf"{_NAME}|\(\s*{_NAME}(?:\s*,\s*{_NAME})*\s*\)"
_SET = re.compile(rf"\s*\{{\s*(?:{_ROW})(?:\s*,\s*(?:{_ROW}))*\s*\}}\s*")
_NUMBERED = re.compile(r"(project|intersect|size)_([1-9][0-9]{0,8})|(uniq|member)_(.+)")
_FOLDS = {"union": operator.or_, "intersect": operator.and_, "diff": operator.sub}


class Relation(frozenset[tuple[str, ...]]):
    """A set of tuples of individuals, printed as `{a,(b,c)}`."""

    def __str__(self) -> str:
        return "{" + ",".join(row[0] if len(row) == 1 else f"({','.join(row)})" for row in sorted(self)) + "}"


def _intersect(place: int, rows: _Rows, wanted: _Rows) -> Iterable[tuple[str, ...]]:
    firsts = {row[:1] for row in wanted}
    return (row for row in rows if row[place - 1 : place] in firsts)


# Each takes what follows the `_` of its label, and then its arguments.
_OPERATIONS: dict[tuple[str, int], Callable[..., Iterable[tuple[str, ...]]]] = {
    ("project", 1): lambda place, rows: (row[place - 1 : place] for row in rows if place <= len(row)),
    ("intersect", 2): _intersect,
    ("size", 1): lambda size, rows: rows if len(rows) == size else (),
    ("uniq", 1): lambda name, rows: rows if rows == {(name,)} else (),
    ("member", 1): lambda name, rows: rows & {(name,)},
}


def _operation(label: str, arity: int) -> Callable[..., Iterable[tuple[str, ...]]] | None:
    if label in _FOLDS:
        return lambda *arguments: functools.reduce(_FOLDS[label], arguments)
    match = _NUMBERED.fullmatch(label)
    if not match or not (operation := _OPERATIONS.get((match[1] or match[3], arity))):
        return None
    return functools.partial(operation, int(match[2]) if match[2] else match[4])


class SetAlgebra(PartialAlgebra):
    """A leaf is a predicate of the `world`, such as `{"in": [["cup", "box"]]}`, or `T` for all its individuals.

    A value is a `Relation`. The empty one is no value.
    """

    name = "set"
    alto_class = "de.up.ling.irtg.algebra.SetAlgebra"

    def __init__(self, world: World | None = None) -> None:
        self.world = {name: Relation(map(tuple, rows)) for name, rows in (world or {}).items()}
        if world is not None:
            self.options = json.dumps({name: sorted(rows) for name, rows in self.world.items()}, ensure_ascii=False)
        self._everything = Relation((name,) for rows in self.world.values() for row in rows for name in row)

    def with_options(self, options: str) -> SetAlgebra:
        """Return the algebra of a world in JSON."""
        import msgspec

        try:
            return SetAlgebra(msgspec.json.decode(options, type=dict[str, list[list[str]]]))
        except msgspec.DecodeError as error:
            raise VandaError(f'not a world such as {{"in": [["cup", "box"]]}}: {error}') from None

    def require_support(self, interpretation: str) -> None:
        if not self.options:
            example = '// {"cup": [["c"]], "in": [["c", "box"]]}'
            raise GrammarError(f"[{interpretation}] needs a world: pass --world FILE, or add a comment like {example}")

    def check(self, label: str, arity: int) -> None:
        if arity and not _operation(label, arity):
            known = "project_1(a), intersect_1(a, b), uniq_x(a), member_x(a), size_1(a), union, intersect and diff"
            raise VandaError(f"the operations on sets are {known}")

    def evaluate(self, label: str, arguments: Sequence[Relation]) -> Relation | None:
        if not arguments:
            return (self._everything if label == _EVERYTHING else self.world.get(label)) or None
        operation = _operation(label, len(arguments))
        return (operation and Relation(operation(*arguments))) or None

    def read(self, text: str) -> Relation:
        if not _SET.fullmatch(text):
            raise VandaError("not a set: write one as {a} or {a, b} or {(a, b), (a, c)}")
        return Relation(tuple(re.findall(_NAME, row)) for row in re.findall(_ROW, text))

    def accepts(self, input: Any, value: Relation) -> bool:
        return value == Relation((row,) if isinstance(row, str) else tuple(row) for row in input)


def with_world(grammar: Grammar, world: World | str) -> Grammar:
    """Return a grammar whose interpretations over sets speak of another world, given as a mapping or in JSON."""
    algebra = SetAlgebra().with_options(world) if isinstance(world, str) else SetAlgebra(world)
    over_sets = {name: each for name, each in grammar.interpretations.items() if isinstance(each.algebra, SetAlgebra)}
    if not over_sets:
        raise GrammarError("the grammar has no interpretation over sets, so it takes no world")
    changed = {name: replace(each, algebra=algebra) for name, each in over_sets.items()}
    return replace(grammar, interpretations={**grammar.interpretations, **changed})


class Names(frozenset[str]):
    """A set of names, printed as `a + b`."""

    def __str__(self) -> str:
        return " + ".join(sorted(self))


_NAME_OPERATIONS: dict[str, Callable[[frozenset[str], frozenset[str]], frozenset[str] | None]] = {
    "union": operator.or_,
    "dunion": lambda first, second: None if first & second else first | second,
    "eunion": lambda first, second: None if first <= second or second <= first else first | second,
    "firstarg": lambda first, _: first,
    "contains": lambda first, second: first if second <= first else None,
    "not_contains": lambda first, second: None if second <= first else first,
}


class SubsetAlgebra(PartialAlgebra):
    """A leaf is a set of names such as `a + b`, and `dunion` unites disjoint sets. A parse has all the input's names.

    This says which facts a sentence must express. The empty set is no value.
    """

    name = "subset"
    alto_class = "de.up.ling.irtg.algebra.SubsetAlgebra"

    def check(self, label: str, arity: int) -> None:
        if arity and label not in _NAME_OPERATIONS:
            raise VandaError(f"the operations on subsets are {', '.join(_NAME_OPERATIONS)}")

    def evaluate(self, label: str, arguments: Sequence[Names]) -> Names | None:
        if not arguments:
            return None if label == "EMPTYSET" else self.read(label) or None
        if label not in _NAME_OPERATIONS:
            return None
        result: frozenset[str] | None = arguments[0]
        for argument in arguments[1:]:
            result = result and _NAME_OPERATIONS[label](result, argument)
        return Names(result) if result else None

    def read(self, text: str) -> Names:
        return Names(filter(None, map(str.strip, text.split("+"))))

    def accepts(self, input: Any, value: Names) -> bool:
        return value.issuperset(input)
