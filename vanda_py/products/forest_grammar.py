"""A forest is again a grammar, and a grammar is the forest of all its derivations."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import replace

import numpy as np

from vanda_py.core.automaton import StringAutomaton
from vanda_py.core.forest import EDGE, GOAL_RULE, MATCH, NO_GRAPH, Forest, MatchValues, RuleList
from vanda_py.core.grammar import FEATURE, Grammar
from vanda_py.core.interpretation import Interpretation
from vanda_py.core.unbundling import single_edges, with_single_edges
from vanda_py.core.vocabulary import ANY_WORD_ID, Vocabulary
from vanda_py.core.weights import RULE_WEIGHT
from vanda_py.products.values import with_values
from vanda_py.runtime.arrays import NONE, Array, Ragged

GOAL_NAME = "goal"


def all_derivations(grammar: Grammar) -> Forest:
    """Return the forest of every derivation. A rule that copies an input word has none to copy, and is left out."""
    return with_values(all_terms(grammar))


def all_terms(grammar: Grammar) -> Forest:
    """As `all_derivations`, but with those that have no value."""
    source = next(iter(grammar.interpretations))
    images, goal, finals = grammar.interpretation(source).images, len(grammar.states), len(grammar.finals)
    tails = Ragged.stack([grammar.children, Ragged.from_rows([[final] for final in grammar.finals])])
    rule_list = RuleList(np.arange(GOAL_RULE, len(grammar), dtype=np.int32), np.append(0.0, grammar.scores))
    edges = np.zeros(tails.size, EDGE)
    edges["head"], edges["first_tail"], edges["rank"] = (
        np.append(grammar.heads, [goal] * finals),
        tails.offsets[:-1],
        tails.lengths,
    )
    edges["first_rule"][: len(grammar)], edges["size"] = np.arange(1, len(grammar) + 1), 1
    edges["score"] = rule_list.scores[edges["first_rule"]]
    matches = np.zeros(1, MATCH)
    matches["arc"] = NONE
    empty = Forest(grammar, StringAutomaton.from_sentence([]), source, rule_list, NO_GRAPH, matches, tails.values[:0])
    edges = np.delete(edges, images.owners[images.values == ANY_WORD_ID])
    return with_single_edges(empty, edges, tails.values, goal + 1, goal)


def node_names(forest: Forest, name: Callable[[str, int, int], str] | None = None) -> list[str]:
    """Name each node after its state and span, such as `NP,0-2`. Nodes that share both are numbered."""
    edges = np.zeros(forest.node_count, EDGE)
    edges[forest.graph.edges["head"]] = forest.graph.edges
    grammar, matches = forest.grammar, forest.matches[edges["match"][:-1]]
    states = grammar.heads[forest.rule_list.rules[edges["first_rule"][:-1]]].tolist()
    spell = name or ("{},{}-{}" if forest.input.words else "{}").format
    wanted = [
        spell(grammar.states.names[q], *span)
        for q, span in zip(states, matches[["start", "stop"]].tolist(), strict=True)
    ]
    names: Vocabulary[str] = Vocabulary()
    seen: Counter[str] = Counter()
    for base in [*wanted, GOAL_NAME] if forest else []:
        unique = base
        while unique in names.ids:
            seen[base] += 1
            unique = f"{base}/{seen[base] + 1}"
        names.add(unique)
    return names.names


def forest_grammar(forest: Forest, name: Callable[[str, int, int], str] | None = None) -> Grammar:
    """Return a grammar with the forest's nodes as states, and the same derivations, values and scores.

    Each rule has the one feature `RuleWeight`. `name(state, start, stop)` names the states. Derivations that
    differ only in the path of an input automaton may become one, with the sum of their weights.
    """
    edges, tails = single_edges(forest)
    goal, is_goal = forest.node_count - 1, edges["first_rule"] == 0
    finals, final_scores = tails.values[edges["first_tail"][is_goal]], edges["score"][is_goal]
    numbers, extra = np.flatnonzero(~is_goal), np.zeros(0, int)
    bonus = np.full(forest.node_count, -np.inf)
    np.logaddexp.at(bonus, finals, final_scores)
    if bonus[finals].any():
        # A final state has no weight, so the goal gets weighted copies of their rules.
        extra, finals = np.flatnonzero(bonus[edges["head"]] > -np.inf), np.array([goal])
    chosen = edges.take(np.append(numbers, extra))
    chosen["score"][len(numbers) :] += bonus[chosen["head"][len(numbers) :]]
    chosen["head"][len(numbers) :] = goal
    chosen, tails = _merged(forest, chosen, tails.take(np.append(numbers, extra)))
    grammar = grammar_of_edges(forest, chosen, tails, node_names(forest, name))
    rules, arcs = forest.rule_list.rules[chosen["first_rule"]], forest.matches["arc"][chosen["match"]]
    label_names, labels = Vocabulary(forest.grammar.label_names.names), forest.grammar.labels[rules]
    for index in np.flatnonzero(arcs != NONE).tolist():
        labels[index] = label_names.add(f"{forest.grammar.label(rules[index])}:{forest.input.words[arcs[index]]}")
    links = forest.grammar.links.take(rules)
    return replace(grammar, finals=tuple(finals.tolist()), label_names=label_names, labels=labels, links=links)


def _merged(forest: Forest, edges: Array, tails: Ragged) -> tuple[Array, Ragged]:
    """Add up the edges that differ only in the path of an input automaton, since they are one rule."""
    if forest.input.features is None and not any(isinstance(each, MatchValues) for each in forest.scorers):
        return edges, tails
    arcs, words = forest.matches["arc"][edges["match"]].tolist(), [*forest.input.words, ""]
    rules = forest.rule_list.rules[edges["first_rule"]].tolist()
    keys = zip(edges["head"].tolist(), rules, (words[arc] for arc in arcs), map(tuple, tails.rows()), strict=True)
    numbers = np.array(list(map(Vocabulary[Hashable]().add, keys)), np.int64)
    firsts = np.unique(numbers, return_index=True)[1]
    merged, scores = edges.take(firsts), np.full(len(firsts), -np.inf)
    np.logaddexp.at(scores, numbers, edges["score"])
    merged["score"] = scores
    return merged, tails.take(firsts)


def grammar_of_edges(forest: Forest, edges: Array, tails: Ragged, names: list[str], only: str | None = None) -> Grammar:
    """Return a grammar whose rule `i` is edge `i`, over all interpretations or `only` one. The goal is final."""
    rules, arcs = forest.rule_list.rules[edges["first_rule"]], forest.matches["arc"][edges["match"]]
    real = np.flatnonzero(rules != GOAL_RULE)
    order = np.full(len(edges), len(real))
    order[real] = np.arange(len(real))

    def instantiated(interpretation: Interpretation) -> Interpretation:
        selected = interpretation.select(rules[real])
        images = Ragged.stack([selected.images, Ragged.from_rows([[~0]])]).take(order)
        copying = np.flatnonzero((images.values == ANY_WORD_ID) & (arcs != NONE)[images.owners])
        words = [selected.symbols.add((forest.input.words[arc], 0)) for arc in arcs[images.owners[copying]].tolist()]
        images.values[copying] = words
        return Interpretation(selected.algebra, selected.symbols, images)

    features = np.zeros(len(edges), FEATURE)
    features["value"] = edges["score"]
    return Grammar(
        states=Vocabulary(names),
        finals=(len(names) - 1,),
        heads=edges["head"].copy(),
        children=tails,
        label_names=Vocabulary(),
        labels=-1 - np.arange(len(edges), dtype=np.int32),
        glue=np.zeros(len(edges), bool),
        feature_names=Vocabulary([RULE_WEIGHT]),
        features=Ragged(np.arange(len(edges) + 1), features),
        links=Ragged(np.zeros(len(edges) + 1, np.int64), forest.grammar.links.values[:0]),
        interpretations={
            name: instantiated(each) for name, each in forest.grammar.interpretations.items() if only in (None, name)
        },
    )
