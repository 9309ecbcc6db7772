"""The input product: of a grammar or a forest, with a value or an automaton of any algebra."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from vanda_py.core.algebra import Algebra, PartialAlgebra
from vanda_py.core.automaton import StringAutomaton
from vanda_py.core.decomposition import Decomposition
from vanda_py.core.forest import GOAL_RULE, Forest, MatchValues
from vanda_py.core.grammar import Grammar
from vanda_py.core.readout import Origin
from vanda_py.core.unbundling import distinct_bundles, single_edges, with_single_edges
from vanda_py.core.weights import RULE_WEIGHT
from vanda_py.errors import GrammarError, VandaError
from vanda_py.products.earley import earley_product
from vanda_py.products.forest_grammar import all_terms, grammar_of_edges
from vanda_py.products.general import general_product
from vanda_py.products.trie import trie_of
from vanda_py.products.values import value_filter, with_values
from vanda_py.runtime.arrays import Array


def input_product(
    grammar: Grammar | Forest, input: Any, on: str | None = None, *, max_span: int | None = None
) -> Forest:
    """Return the forest of the derivations whose value in `on` the input accepts.

    The input is a value of that algebra or its text, a `StringAutomaton` for strings, a tree automaton for
    trees, or a `Decomposition`. With `max_span`, no rule but glue covers more words than that.

    Given a forest, this keeps those of its derivations that have the further input. `on` defaults to a
    grammar's first interpretation, and to a forest's first other one.
    """
    if max_span is not None and max_span < 1:
        raise VandaError("the span limit must be at least 1")
    if isinstance(grammar, Forest):
        return _constrained(grammar, input, on or grammar.grammar.other_than(grammar.source), max_span)
    on = on or next(iter(grammar.interpretations))
    check_input(grammar, on)
    if is_evaluated(grammar, on):
        select = grammar.derived(("values", on), lambda: value_filter(replace(all_terms(grammar), source=on), on))
        return with_values(select(input), on)
    automaton = automaton_of(grammar, input, on)
    if isinstance(automaton, Decomposition):
        return with_values(general_product(grammar, automaton, on, max_span), on)
    return with_values(earley_product(grammar, automaton, on, max_span), on)


def joint_product(grammar: Grammar, inputs: Mapping[str, Any], *, max_span: int | None = None) -> Forest:
    """Return the forest of the derivations that have all the inputs. The span limit binds the first."""
    if not inputs:
        raise VandaError("there must be at least one input")
    (first, input), *others = inputs.items()
    forest = input_product(grammar, input, first, max_span=max_span)
    for on, input in others:
        forest = input_product(forest, input, on)
    return forest


def is_evaluated(grammar: Grammar, on: str) -> bool:
    """Say whether an interpretation has no decomposition, and finds an input's derivations by evaluating them all."""
    algebra = grammar.interpretation(on).algebra
    return isinstance(algebra, PartialAlgebra) and type(algebra).decompose is Algebra.decompose


def automaton_of(grammar: Grammar, input: Any, on: str) -> StringAutomaton | Decomposition:
    """Return what a product parses for an input."""
    algebra = grammar.interpretation(on).algebra
    if isinstance(input, Decomposition):
        return input
    if algebra.has_string_values:
        automaton = StringAutomaton.of(input)
        return automaton if grammar.copies_known_words else automaton.copying_none_of(grammar.single_words(on))
    return algebra.decompose(algebra.read(input) if isinstance(input, str) else input)


def check_input(grammar: Grammar, on: str) -> None:
    """Say why an interpretation cannot be the input, if it cannot."""
    grammar.interpretation(on).algebra.require_support(on)
    if len(copying := grammar.nonlinear(on)[1]) and not is_evaluated(grammar, on):
        rule = grammar.describe(copying[0])
        raise GrammarError(f"rule {rule} uses a child twice in [{on}], so [{on}] cannot be the input")


def prepare_input(grammar: Grammar, on: str) -> None:
    """Check an interpretation and, if it is over strings, index it ahead of the first input."""
    check_input(grammar, on)
    if grammar.interpretation(on).algebra.has_string_values and not grammar.is_looked_up(on):
        trie_of(grammar, on)


def _absent(forest: Forest, words: Sequence[str], on: str) -> list[str]:
    """Return the words that no rule of a forest has in an interpretation."""
    interpretation, rules = forest.grammar.interpretation(on), forest.rule_list.rules
    rules = rules[distinct_bundles(forest.graph.edges)[0].values]
    spelled = np.unique(interpretation.yields.take(rules[rules != GOAL_RULE]).values)
    copied = np.unique(forest.matches["arc"][forest.graph.edges["match"]])
    present = {interpretation.words.names[word] for word in spelled[spelled >= 0].tolist()}
    present.update(forest.input.words[arc] for arc in copied[copied >= 0].tolist())
    return [word for word in dict.fromkeys(words) if word not in present]


def _constrained(forest: Forest, input: Any, on: str, max_span: int | None) -> Forest:
    """Parse with the forest's edges as rules, and put the result in terms of the forest's own rules again."""
    grammar = forest.grammar
    check_input(grammar, on)
    if is_evaluated(grammar, on):
        return value_filter(forest, on)(input)
    automaton = automaton_of(grammar, input, on)
    if not forest:
        return forest
    words = automaton.words if isinstance(automaton, StringAutomaton) else automaton.input.words

    def is_possible(rules: Array) -> Array:
        if isinstance(automaton, Decomposition):
            # The grammar's joins are compiled once, and few of its rules match one tree.
            alone = general_product(grammar, automaton, on, None)
            return np.isin(rules, alone.rule_list.rules[distinct_bundles(alone.graph.edges)[0].values])
        possible: Array = rules == GOAL_RULE
        possible[~possible] = grammar.can_apply(words, on, rules[~possible])
        return possible

    old, tails = single_edges(forest, is_possible)
    edge_grammar = grammar_of_edges(forest, old, tails, list(map(str, range(forest.node_count))), on)
    glue = np.append(grammar.glue, True)[forest.rule_list.rules[old["first_rule"]]] & (max_span is not None)
    edge_grammar = replace(edge_grammar, glue=glue, weights={**grammar.weights, RULE_WEIGHT: 1.0})
    inner = input_product(edge_grammar, automaton, on, max_span=max_span)
    if not inner:
        return replace(forest, graph=inner.graph, unmatched=tuple(_absent(forest, words, on)))
    edges, tails = single_edges(inner)
    names, values = Origin.of(inner).input_features(edges)

    # The inner goal lies above copies of the forest's goal, whose edges take its place.
    is_outer, goal = edges["first_rule"] == 0, inner.node_count - 1
    above = np.full(inner.node_count, len(edges))
    above[tails.values[edges["first_tail"][is_outer]]] = np.flatnonzero(is_outer)
    parents = above[edges["head"]]
    lifted = np.flatnonzero(parents < len(edges))
    edges["head"][lifted] = goal
    edges["score"][lifted] += edges["score"][parents[lifted]]
    values[lifted] += values[parents[lifted]]
    edges, values = edges[~is_outer], values[~is_outer]

    origins = old.take(inner.rule_list.rules[edges["first_rule"]])
    edges["first_rule"], edges["match"] = origins["first_rule"], np.arange(len(edges))
    scorers = [each.take(origins["match"]) if isinstance(each, MatchValues) else each for each in forest.scorers]
    scorers += [MatchValues(names, values)] if names else []
    result = replace(forest, matches=forest.matches.take(origins["match"]), scorers=tuple(scorers))
    return with_single_edges(result, edges, tails.values, goal + 1, goal)
