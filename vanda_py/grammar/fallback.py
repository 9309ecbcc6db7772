"""Lets a grammar guess at a sentence that it does not cover."""

from __future__ import annotations

from vanda_py.core.grammar import Grammar, Rule
from vanda_py.core.interpretation import WILDCARD
from vanda_py.core.terms import Variable
from vanda_py.errors import GrammarError

SKIPPED_WORDS = "SkippedWords"
_WORD_COST = 1000.0
"""So high that a derivation skips as few words as it can, and none if the grammar has a parse."""


def with_fallback(grammar: Grammar, on: str | None = None) -> Grammar:
    """Return the grammar with further rules that skip words beside any phrase of `on`, by default the first.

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
    for label, order in (("skip_left", (word, phrase)), ("skip_right", (phrase, word))):
        images = dict.fromkeys(grammar.interpretations, phrase) | {on: algebra.join(order)}
        rules += [Rule(state, label, (state, skipped), images) for state in grammar.states.names]
    return grammar.extended(rules).with_weights({**grammar.weights, SKIPPED_WORDS: -_WORD_COST})
