"""Lets a grammar guess at a sentence that it does not cover."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from vanda_py.core.grammar import Grammar, Rule
from vanda_py.core.interpretation import WILDCARD
from vanda_py.core.terms import Term, Variable
from vanda_py.core.vocabulary import ANY_WORD_ID
from vanda_py.errors import GrammarError

SKIPPED_WORDS = "SkippedWords"
_WORD_COST = 1000.0
"""So high that a derivation skips as few words as it can, and none if the grammar has a parse."""


def with_fallback(grammar: Grammar, on: str | None = None) -> Grammar:
    """Return the grammar with further rules that skip words of the string in `on`, by default the first.

    A sentence that had a parse keeps its best one, and any other gets that of the most words that have one. So a guess
    is always a value of the grammar. The feature `SkippedWords` counts the words that were left out.
    """
    grammar = grammar.original
    on = on or next(iter(grammar.interpretations))
    algebra = grammar.interpretation(on).algebra
    if not algebra.has_string_values:
        raise GrammarError(f"only words can be skipped, and [{on}] is not over strings")
    skipped = "SkippedWord"
    while skipped in grammar.states.ids:
        skipped += "_"
    phrase, word = Variable(0), Variable(1)
    rules = [Rule(skipped, "any_word", (), dict.fromkeys(grammar.interpretations, WILDCARD), {SKIPPED_WORDS: 1.0})]
    rules += _with_gaps(grammar, on, skipped)
    for label, order in (("skip_left", (word, phrase)), ("skip_right", (phrase, word))):
        images = dict.fromkeys(grammar.interpretations, phrase) | {on: algebra.join(order)}
        rules += [Rule(state, label, (state, skipped), images) for state in (*grammar.states.names, skipped)]
    return grammar.extended(rules).with_weights({**grammar.weights, SKIPPED_WORDS: -_WORD_COST})


def _with_gaps(grammar: Grammar, on: str, skipped: str) -> Iterator[Rule]:
    """Yield a copy of each rule for each place between two of its words, with a child there that is skipped."""
    interpretation = grammar.interpretation(on)
    for number, row in enumerate(interpretation.yields.rows()):
        gaps = [place for place in range(1, len(row)) if min(row[place - 1], row[place]) > ANY_WORD_ID]
        if not gaps or ANY_WORD_ID in row:
            continue
        rule = grammar.rule(number)
        parts = [Variable(~each) if each < 0 else Term(interpretation.words.names[each]) for each in row]
        for gap in gaps:
            image = interpretation.algebra.join([*parts[:gap], Variable(len(rule.children)), *parts[gap:]])
            children, images = (*rule.children, skipped), {**rule.images, on: image}
            yield replace(rule, label=f"{rule.label}_gap{gap}", children=children, images=images, links=())
