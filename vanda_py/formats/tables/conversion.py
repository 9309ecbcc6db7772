"""Carries a grammar and its weights from one dialect of rule tables, or from an `.irtg`, to another.

Every derivation keeps its score, except for a constant for glue and sentence markers.
"""

from __future__ import annotations

import itertools
from dataclasses import replace

import numpy as np

from vanda_py.core.grammar import Grammar, Rule
from vanda_py.core.vocabulary import ANY_WORD, Vocabulary
from vanda_py.core.weights import RULE_WEIGHT, weight_of
from vanda_py.errors import GrammarError, warn
from vanda_py.formats.tables.dialects import CDEC, DIALECTS, Dialect, dialect_named
from vanda_py.formats.tables.glue import (
    GLUE_STEP,
    PASS_THROUGH,
    PHRASE,
    SOURCE,
    TARGET,
    built_in_rules,
    glue_rules,
    images_of,
    pass_through_rule,
)
from vanda_py.runtime.arrays import NONE, Ragged

IRTG = "irtg"
_MOST_COLUMNS = 256
# Moses keeps probabilities in single precision.
_LARGEST_LOGARITHM = 80.0


def convert(grammar: Grammar, source: str, target: str) -> Grammar:
    """Return the grammar, with its `weights`, in the conventions of `target`: "cdec", "joshua", "moses" or "irtg".

    What the target cannot hold is a `GrammarError`, here or when the result is written.
    """
    grammar = grammar.original
    old = dialect_named(CDEC.name if source == IRTG else source, grammar.weights)
    new = dialect_named(CDEC.name if target == IRTG else target)
    weights, built_in = _output_weights(grammar, old, new), built_in_rules(grammar)
    if target == IRTG:
        return _as_irtg(grammar, weights, built_in)
    if len(grammar.interpretations) != 2 or not all(
        each.algebra.has_string_values for each in grammar.interpretations.values()
    ):
        raise GrammarError("a rule table needs exactly two string interpretations")
    for rule in map(grammar.rule, built_in.values()):
        if (label := (rule.head, *rule.children)[-1]) != PHRASE:
            raise GrammarError(
                f"the built-in rules of this grammar are for [{label}], and only [{PHRASE}] is converted"
            )
    scores = {label: float(grammar.scores[rule]) for label, rule in built_in.items()}
    own = grammar.select(np.delete(np.arange(len(grammar)), list(built_in.values())))
    own = replace(own, interpretations=dict(zip((SOURCE, TARGET), own.interpretations.values(), strict=True)))
    if own.glue.any():
        raise GrammarError(f"rule {own.rule(int(own.glue.argmax()))} is glue of the user's own, which is not converted")
    if PASS_THROUGH in scores and grammar.copies_known_words != new.copies_known_words:
        own = _with_copy_rules(own, grammar.rule(built_in[PASS_THROUGH]), new)
    own = _renamed(own, new)
    weights |= own.weights
    rules = []
    if GLUE_STEP in scores:
        weights[new.glue.name] = scores[GLUE_STEP] / new.glue.value
        own = _making_room(own, new.goal, old.goal if old.goal == new.goal else None)
        rules += glue_rules(new, weights)
    else:
        own, rules = _with_own_goal(own, new)
    if PASS_THROUGH in scores:
        weights[new.unknown_word.name] = scores[PASS_THROUGH] / new.unknown_word.value
        rules.append(pass_through_rule(new))
    own = own.extended(rules)
    return replace(
        own,
        finals=(own.states.add(new.goal if GLUE_STEP in scores else new.final),),
        weights=weights,
        copies_known_words=new.copies_known_words,
    )


def _output_weights(grammar: Grammar, old: Dialect, new: Dialect) -> dict[str, float]:
    """Return the weights of what is not a feature of the rules: language models, word penalties and the like."""
    rest = {
        name: w
        for name, w in grammar.weights.items()
        if name not in grammar.feature_names.ids or name == old.word_penalty.name
    }
    weights: dict[str, float] = {}
    if old.word_penalty.name in rest:
        weights[new.word_penalty.name] = (
            rest.pop(old.word_penalty.name) * old.word_penalty.value / new.word_penalty.value
        )
    for index in itertools.count():
        (probability, unknown), (new_probability, new_unknown) = old.language_model(index), new.language_model(index)
        if probability not in rest:
            break
        new_probability += "_0" * (new.has_probabilities and unknown in rest)
        weights[new_probability] = rest.pop(probability) * old.lm_factor / new.lm_factor
        weights |= {new_unknown: rest.pop(unknown)} if unknown in rest else {}
    if old.lattice_feature.format(0) in rest:
        weights[new.lattice_feature.format(0)] = rest.pop(old.lattice_feature.format(0))
    return weights | {name: w for name, w in rest.items() if name not in (old.glue.name, old.unknown_word.name)}


def _as_irtg(grammar: Grammar, weights: dict[str, float], built_in: dict[str, int]) -> Grammar:
    if PASS_THROUGH in built_in:
        raise GrammarError(
            "an .irtg file cannot hold the rule that copies any word; leave it out with --no-pass-through"
        )
    # Without the mark, glue stays at the start only if nothing else leads to it.
    inner = np.isin(grammar.children.values, grammar.heads[grammar.glue])
    inner &= ~grammar.glue[grammar.children.owners] | (grammar.children.positions > 0)
    if inner.any():
        rule = grammar.rule(int(grammar.children.owners[inner.argmax()]))
        raise GrammarError(f"an .irtg file cannot hold rule {rule}, below which glue applies only at the start")
    bare = replace(
        grammar,
        feature_names=Vocabulary(),
        features=grammar.features.where(np.zeros(len(grammar.features.values), bool)),
    )
    return replace(bare.with_feature(RULE_WEIGHT, grammar.scores), weights={RULE_WEIGHT: 1.0, **weights})


def _with_copy_rules(grammar: Grammar, copying: Rule, new: Dialect) -> Grammar:
    """Moses copies only the words that have no rule of their own, so the others get a rule that copies them."""
    if new.copies_known_words:
        warn(f"in {new.name}'s dialect, a word that has a rule of its own can be copied too")
        return grammar
    words = sorted(grammar.single_words(SOURCE) - {ANY_WORD})
    return grammar.extended(
        Rule(PHRASE, f"copy-{w}", (), images_of([w], [w]), copying.features, [(0, 0)]) for w in words
    )


def _renamed(grammar: Grammar, new: Dialect) -> Grammar:
    """Give the numbered features the new dialect's names. For Moses, all become columns of probabilities."""
    names, entries = grammar.feature_names.names, grammar.features.values.copy()
    used = np.flatnonzero(np.bincount(entries["name"], minlength=len(names))).tolist()
    patterns = [dialect.numbered for dialect in DIALECTS.values()]
    columns = [n for n in used if new.has_probabilities or any(pattern.fullmatch(names[n]) for pattern in patterns)]
    if len(columns) > _MOST_COLUMNS:
        raise GrammarError(
            f"a table for {new.name} cannot hold {len(columns):,} features; the limit is {_MOST_COLUMNS}"
        )
    renamed = {old: new.column(new.tables[0], index, len(columns)) for index, old in enumerate(columns)}
    scales, new_names, numbers = np.ones(len(names)), Vocabulary[str](), np.full(len(names), NONE, np.int32)
    if new.has_probabilities:
        np.maximum.at(scales, entries["name"], np.ceil(np.abs(entries["value"]) / _LARGEST_LOGARITHM))
    numbers[used] = [new_names.add(renamed.get(old, names[old])) for old in used]
    entries["value"] /= scales[entries["name"]]
    entries["name"] = numbers[entries["name"]]
    weights = {
        new_names.names[numbers[old]]: weight_of(grammar.weights, names[old]) * float(scales[old]) for old in used
    }
    return replace(
        grammar, feature_names=new_names, features=Ragged(grammar.features.offsets, entries), weights=weights
    )


def _making_room(grammar: Grammar, goal: str, unless: str | None = None) -> Grammar:
    """Rename a state that has the goal's name, but is not the goal."""
    states, state = grammar.states, grammar.states.ids.get(goal, NONE)
    if goal == unless or not (state in grammar.heads or state in grammar.children.values):
        return grammar
    other = next(name for name in (goal + "_" * n for n in itertools.count(1)) if name not in states.ids)
    return replace(grammar, states=Vocabulary(other if name == goal else name for name in states.names))


def _with_own_goal(grammar: Grammar, new: Dialect) -> tuple[Grammar, list[Rule]]:
    """Return the rules that lead from the dialect's goal to the final states of a grammar without glue."""
    if [grammar.states.names[final] for final in grammar.finals] == [new.final]:
        return grammar, []
    grammar = _making_room(grammar, new.goal)
    finals = [grammar.states.names[final] for final in grammar.finals]
    return grammar, [
        Rule(new.final, f"goal-{name}", (name,), images_of([0], [0]), glue=new.has_markers) for name in finals
    ]
