"""The rules that let a table translate any sentence: glue, and the copying of words.

Joshua and Moses put `<s>` and `</s>` around the input, and their glue reads these. Here a glue rule
applies only at the start anyway, so `<s>` is dropped, and the rule that reads `</s>` makes the final state.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NoReturn

import numpy as np

from vanda_py.algebras.strings import WideStringAlgebra
from vanda_py.core.grammar import Grammar, Rule
from vanda_py.core.interpretation import WILDCARD
from vanda_py.core.terms import Image, Term, Variable
from vanda_py.formats.tables.dialects import BEGIN, CDEC, END, Dialect
from vanda_py.runtime.arrays import Array

SOURCE, TARGET = "source", "target"
"""The interpretations of a rule table."""

PHRASE = CDEC.phrase
GLUE_START, GLUE_STEP = "glue-start", "glue"
PASS_THROUGH = "pass-through"

Side = list[str | int]
"""Words, and the indices of children."""


def sides_of(grammar: Grammar, rule: int) -> list[Side]:
    """Return the source and target of a rule."""
    return [
        [each.words.names[symbol] if symbol >= 0 else ~symbol for symbol in each.yields.row(rule)]
        for each in grammar.interpretations.values()
    ]


def images_of(source: Side, target: Side) -> dict[str, Image]:
    """Undo `sides_of`."""
    return {
        name: WideStringAlgebra().join([Variable(part) if isinstance(part, int) else Term(part) for part in side])
        for name, side in ((SOURCE, source), (TARGET, target))
    }


def _glue_rule(head: str, label: str, children: Sequence[str], features: Mapping[str, float]) -> Rule:
    side: Side = list(range(len(children)))
    return Rule(head, label, tuple(children), images_of(side, side), features, glue=True)


def _marker_penalty(dialect: Dialect, weights: Mapping[str, float], count: int) -> dict[str, float]:
    name, value = dialect.word_penalty
    return {name: count * value} if count and name in weights else {}


def glue_rules(dialect: Dialect, weights: Mapping[str, float]) -> list[Rule]:
    """Return the built-in glue. With markers, its first rule stands for all three of `spelled_glue`."""
    goal, phrase, step = dialect.goal, dialect.phrase, dict([dialect.glue])
    first = step | _marker_penalty(dialect, weights, 2) if dialect.has_markers else {}
    return [_glue_rule(goal, GLUE_START, (phrase,), first), _glue_rule(goal, GLUE_STEP, (goal, phrase), step)]


def spelled_glue(dialect: Dialect, weights: Mapping[str, float]) -> list[Rule]:
    """Return the usual glue file of Joshua or Moses, as `without_markers` reads it."""
    goal, marker = dialect.goal, _marker_penalty(dialect, weights, 1)
    step = glue_rules(dialect, weights)[1]
    return [_glue_rule(goal, BEGIN, (), marker), step, _glue_rule(dialect.final, END, (goal,), marker)]


def pass_through_rule(dialect: Dialect) -> Rule:
    """Return the rule that copies a word."""
    return Rule(dialect.phrase, PASS_THROUGH, (), {SOURCE: WILDCARD, TARGET: WILDCARD}, dict([dialect.unknown_word]))


def built_in_rules(grammar: Grammar) -> dict[str, int]:
    """Return the number of each built-in rule that a grammar has, by its label."""
    known = grammar.label_names.ids
    numbers = np.flatnonzero(
        np.isin(grammar.labels, [known[n] for n in (GLUE_START, GLUE_STEP, PASS_THROUGH) if n in known])
    )
    rules = ((number, grammar.rule(number)) for number in numbers.tolist())
    return {rule.label: number for number, rule in rules if rule.glue or WILDCARD in rule.images.values()}


def marked_rules(grammar: Grammar) -> Array:
    """Return the numbers of the rules that have `<s>` or `</s>` on either side."""
    found = [np.zeros(0, np.int64)]
    for side in grammar.interpretations.values():
        if markers := [side.symbols.ids[word, 0] for word in (BEGIN, END) if (word, 0) in side.symbols.ids]:
            found.append(side.images.owners[np.isin(side.images.values, markers)])
    return np.unique(np.concatenate(found))


def without_markers(grammar: Grammar, dialect: Dialect, refuse: Callable[[int, str], NoReturn]) -> Grammar:
    """Turn the rules that read `<s>`, and all others with the same heads, into glue."""
    marked = marked_rules(grammar).tolist()
    goals = [grammar.heads[rule] for rule in marked if sides_of(grammar, rule)[0][:1] == [BEGIN]]
    numbers = np.union1d(marked, np.flatnonzero(np.isin(grammar.heads, goals))).astype(np.int64)
    rules = []
    for number in numbers.tolist():
        rule, (source, target) = grammar.rule(number), sides_of(grammar, number)
        opens, closes = source[:1] == target[:1] == [BEGIN], source[-1:] == target[-1:] == [END]
        source, target = (side[opens : len(side) - closes] for side in (source, target))
        if {BEGIN, END} & {*source, *target} or grammar.heads[number] not in goals:
            refuse(number, f"only glue may hold {BEGIN} and {END}, at the ends of both sides")
        features = {name: value for name, value in rule.features.items() if value}
        features |= _marker_penalty(dialect, grammar.weights, opens + closes)
        links = [
            (i - opens, j - opens)
            for i, j in rule.links
            if opens <= i < len(source) + opens and opens <= j < len(target) + opens
        ]
        rule = Rule(
            dialect.final if closes else rule.head,
            rule.label,
            rule.children,
            images_of(source, target),
            features,
            links,
            True,
        )
        rules.append(rule)
    usual, final = spelled_glue(dialect, grammar.weights), dialect.final
    if len(rules) == len(usual) and all(any(_is_same(each, rule) for rule in rules) for each in usual):
        # The same scores, but the search then knows which phrases open the sentence.
        rules, final = glue_rules(dialect, grammar.weights), dialect.goal
    grammar = grammar.select(np.delete(np.arange(len(grammar)), numbers)).extended(rules)
    return replace(grammar, finals=(grammar.states.add(final),))


def _is_same(first: Rule, second: Rule) -> bool:
    return replace(second, label=first.label, features=first.features, links=first.links) == first and all(
        math.isclose(first.features.get(name, 0), second.features.get(name, 0))
        for name in {*first.features, *second.features}
    )


def with_markers(grammar: Grammar, number: int, dialect: Dialect) -> Rule:
    """Return a glue rule as Joshua and Moses write it. This undoes `without_markers`."""
    rule, sides = grammar.rule(number), sides_of(grammar, number)
    goals = [grammar.states.names[head] for head in np.unique(grammar.heads[grammar.glue])]
    first, closes = sides[0][0] if sides[0] else "", rule.head == dialect.final
    opens = not isinstance(first, int) or rule.children[first] not in goals
    head = (dialect.goal if opens else rule.children[int(first)]) if closes else rule.head
    if opens and closes and (inner := [goal for goal in goals if goal != dialect.final]):
        head = inner[0]
    features = {name: value for name, value in rule.features.items() if name != dialect.word_penalty.name}
    source, target = ([BEGIN] * opens + side + [END] * closes for side in sides)
    links = [(i + opens, j + opens) for i, j in rule.links]
    return Rule(head, rule.label, rule.children, images_of(source, target), features, links)
