"""Writes a grammar over two string interpretations as a rule table in cdec's format."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

from vanda_py.core.arrays import Array, Ragged
from vanda_py.core.errors import GrammarError
from vanda_py.core.grammar import Grammar
from vanda_py.formats.hiero import GLUE_RULES, GOAL, PASS_THROUGH_RULE
from vanda_py.formats.rule_table import SEPARATOR, SOURCE_CHILD, SUSPECT, TARGET_CHILD
from vanda_py.formats.text import PathLike, write_atomically

_CHUNK = 1 << 16
_STATE = re.compile(r"[^ \t\r\n\[\],]+")
_FEATURE = re.compile(r"[^ \t\r\n=;]+")


def write_rule_table(grammar: Grammar, path: PathLike) -> None:
    """Write the rules with their features and links. What the format cannot hold is an error.

    The built-in glue and pass-through rules are left out, since readers add them.
    """
    sides = list(grammar.interpretations.values())
    if len(sides) != 2 or not all(side.algebra.has_string_values for side in sides):
        raise GrammarError("a rule table needs exactly two string interpretations")
    if [grammar.states.names[state] for state in grammar.finals] != [GOAL]:
        raise GrammarError(f"the only final state of a rule table is {GOAL}")
    named = np.flatnonzero(grammar.labels >= 0).tolist()
    built_in = [number for number in named if grammar.rule(number) in (*GLUE_RULES, PASS_THROUGH_RULE)]
    numbers = np.delete(np.arange(len(grammar)), built_in)
    _check(grammar, numbers)
    with write_atomically(path) as file:
        for start in range(0, len(numbers), _CHUNK):
            file.writelines(_lines(grammar, numbers[start : start + _CHUNK]))


def _check(grammar: Grammar, numbers: Array) -> None:
    def refuse(rules: Array, what: str) -> None:
        if len(wrong := np.intersect1d(rules, numbers) if len(rules) else rules):
            raise GrammarError(f"a rule table cannot hold rule {grammar.describe(wrong[0])}: {what}")

    def refuse_names(names: list[str], is_wrong: Callable[[str], object], rows: Ragged, kind: str) -> None:
        for number in (number for number, name in enumerate(names) if is_wrong(name)):
            refuse(rows.owners[rows.values == number], f"the {kind} {names[number]!r} would be misread")

    refuse(np.flatnonzero(grammar.glue), "it is glue")
    for states in (Ragged(np.arange(len(grammar) + 1), grammar.heads), grammar.children):
        refuse_names(grammar.states.names, lambda name: not _STATE.fullmatch(name), states, "state")
    features = Ragged(grammar.features.offsets, grammar.features.values["name"])
    refuse_names(grammar.feature_names.names, lambda name: not _FEATURE.fullmatch(name), features, "feature")
    for (name, side), child in zip(grammar.interpretations.items(), (SOURCE_CHILD, TARGET_CHILD), strict=True):
        refuse(np.concatenate(grammar.nonlinear(name)), "it drops or copies a child")
        syntax = re.compile(rf"^({child.pattern}|{re.escape(SEPARATOR)}|)$|[\r\n]|{SUSPECT.pattern}")
        refuse_names(side.words.names, syntax.search, side.yields, "word")


def _joined(offsets: Array, tokens: list[str]) -> list[str]:
    return [" ".join(tokens[start:stop]) for start, stop in pairwise(offsets.tolist())]


def _formatted(rows: Ragged, format: Callable[..., str]) -> list[str]:
    """Join each row's records, formatting each distinct one once."""
    return _joined(rows.offsets, list(map(functools.cache(lambda record: format(*record)), rows.values.tolist())))


def _lines(grammar: Grammar, numbers: Array) -> Iterator[str]:
    states, children = grammar.states.names, grammar.children.take(numbers)
    columns = [[f"[{states[head]}]" for head in grammar.heads[numbers].tolist()]]
    gaps = np.empty(len(children.values), object)
    for index, side in enumerate(grammar.interpretations.values()):
        yields = side.yields.take(numbers)
        mentions = yields.where(yields.values < 0)
        slots = children.offsets[mentions.owners] + ~mentions.values
        if index == 0:
            # Children are numbered in the order of the source side.
            places = np.arange(1, len(slots) + 1) - mentions.offsets[mentions.owners]
            gaps[slots] = [
                f"[{states[q]},{n}]" for q, n in zip(children.values[slots].tolist(), places.tolist(), strict=True)
            ]
        tokens = np.array(side.words.names, object)[np.maximum(yields.values, 0)]
        tokens[yields.values < 0] = gaps[slots]
        columns.append(_joined(yields.offsets, tokens.tolist()))
    names = grammar.feature_names.names
    columns.append(_formatted(grammar.features.take(numbers), lambda name, value: f"{names[name]}={value!r}"))
    for *fields, links in zip(*columns, _formatted(grammar.links.take(numbers), "{}-{}".format), strict=True):
        yield f" {SEPARATOR} ".join([*fields, links] if links else fields if fields[-1] else fields[:-1]) + "\n"
