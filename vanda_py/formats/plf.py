"""Lattices in PLF: a tuple of nodes, each a tuple of arcs `('word', score..., distance)`."""

from __future__ import annotations

import functools
import re
from typing import TYPE_CHECKING, Any

from vanda_py.core import limits
from vanda_py.core.automaton import StringAutomaton, Values
from vanda_py.core.vocabulary import tokenize
from vanda_py.errors import LimitError, VandaError
from vanda_py.formats.tables.dialects import dialect_named

if TYPE_CHECKING:
    from lark import Lark

EPSILON = "*EPS*"
_MOST_ARCS = 1 << 20
_OPENING = re.compile(r"""[ \t]*\([ \t(),]*\([ \t]*\([ \t]*['"]|\(\(\(|[ \t]*\(\)[ \t]*$""")

_GRAMMAR = r"""
    start: ("(" (node ("," node)* ","?)? ")")?
    node: "(" (arc ("," arc)* ","?)? ")"
    arc: "(" STRING ("," (NUMBER | named))+ ","? ")"
    named: "{" (STRING ":" NUMBER ("," STRING ":" NUMBER)* ","?)? "}"
    STRING: /'([^'\\]|\\.)*'|"([^"\\]|\\.)*"/
    NUMBER: /[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?/
    %ignore /[ \t\r\n]+/
"""


def _unquoted(token: str) -> str:
    return re.sub(r"\\(.)", r"\1", token[1:-1])


class _Builder:
    def __init__(self, feature: str) -> None:
        self.feature = feature

    def start(self, parts: list[Any]) -> list[Any]:
        return parts

    node = start

    def named(self, parts: list[str]) -> Values:
        return {_unquoted(name): float(value) for name, value in zip(parts[::2], parts[1::2], strict=True)}

    def arc(self, parts: list[Any]) -> tuple[str, Values, int]:
        token, *scores, distance = parts
        if isinstance(distance, dict) or not re.fullmatch(r"0*[1-9][0-9]{0,8}", distance):
            raise VandaError(f"column {token.column}: an arc must end in a distance of at least 1")
        if tokenize(word := _unquoted(token)) != [word]:
            raise VandaError(f"column {token.column}: an arc must have exactly one word")
        features: dict[str, float] = {}
        for index, score in enumerate(scores):
            features |= score if isinstance(score, dict) else {self.feature.format(index): float(score)}
        return word, features, int(distance)


@functools.cache
def _parser(feature: str) -> Lark:
    from lark import Lark

    return Lark(_GRAMMAR, parser="lalr", transformer=_Builder(feature))


def _sum(first: Values, second: Values) -> Values:
    return {name: first.get(name, 0.0) + second.get(name, 0.0) for name in {**first, **second}}


def parse_plf(text: str, dialect: str = "cdec") -> StringAutomaton:
    """Read one lattice. Bare scores are named `LatticeCost_0`, `LatticeCost_1`, ..., or for Joshua `SourcePath`.

    Of several paths that have only `*EPS*` arcs, the first is kept. A plain sentence is a lattice with one path.
    """
    if not _OPENING.match(text):
        return StringAutomaton.from_sentence(text)
    from lark import UnexpectedInput

    try:
        nodes: Any = _parser(dialect_named(dialect).lattice_feature).parse(text)
    except UnexpectedInput as error:
        raise VandaError(f"column {error.column}: this is not a lattice such as ((('word', 0.5, 1),),)") from None
    # Each epsilon path is folded into the arc or the end that follows it. `leaving` is built from the right.
    end = len(nodes)
    leaving: list[list[tuple[str, Values, int]]] = [[] for _ in range(end)] + [[(EPSILON, {}, end)]]
    count = 0
    for state in reversed(range(end)):
        for word, features, distance in nodes[state]:
            if state + distance > end:
                raise VandaError(f"an arc of node {state + 1} leads past the end of the lattice")
            following = leaving[state + distance] if word == EPSILON else [(word, {}, state + distance)]
            if (count := count + len(following)) > _MOST_ARCS:
                raise LimitError(f"the lattice has more than {_MOST_ARCS:,} arcs once {EPSILON} is removed")
            leaving[state] += [(later, _sum(features, values), target) for later, values, target in following]

    # A state has one final value, so each further way to end there gets a copy of the state.
    copies: list[list[int]] = [[state] for state in range(end + 1)]
    finals: dict[int, Values] = {}
    highest = end
    for state, arcs in enumerate(leaving):
        for values in (values for word, values, _ in arcs if word == EPSILON):
            if state in finals and (highest := highest + 1) <= limits.INPUT_STATES:
                copies[state].append(highest)
            finals[highest if state in finals else state] = values
    return StringAutomaton.from_arcs(
        (
            (state, word, values, copy)
            for state, arcs in enumerate(leaving)
            for word, values, target in arcs
            if word != EPSILON
            for copy in copies[target]
        ),
        finals,
    )
