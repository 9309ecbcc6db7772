"""The output product of a forest with feature automata."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from vanda_py.core import limits
from vanda_py.core.algebra import DiscontinuousAlgebra
from vanda_py.core.components import sort_graph
from vanda_py.core.forest import GOAL_RULE, GROUP, NO_GRAPH, Forest, Graph, RuleList
from vanda_py.core.grammar import Grammar
from vanda_py.core.unbundling import single_edges, singles_of, tails_of
from vanda_py.errors import GrammarError, VandaError
from vanda_py.features.piecewise import plan_pieces
from vanda_py.features.protocol import Features, Hadamard, hadamard
from vanda_py.features.scoring import NOT_FINITE, BoundScoring, Machine
from vanda_py.products import cube
from vanda_py.products.budget import DEFAULT_POP_LIMIT as DEFAULT_POP_LIMIT
from vanda_py.products.budget import Budget, budget_for
from vanda_py.products.input import input_product
from vanda_py.products.outlook import survey
from vanda_py.products.ranking import Ranking
from vanda_py.runtime.arrays import OUT_OF_SPACE, Array, Ragged, copy_records

_TOO_MANY_EDGES = "the output product has more than {limit:,} edges; set a pop limit, or a lower one"


def output_product(
    forest: Forest,
    features: Features | Grammar,
    on: str | None = None,
    *,
    pop_limit: int | None = DEFAULT_POP_LIMIT,
    beam: float | None = 1.0,
    context: Any = None,
) -> Forest:
    """Return the forest with the weighted values of features added to each derivation's score.

    Features read the interpretation `on`, by default the first one other than the input's. Cube
    pruning keeps at most `pop_limit` edges for each node of `forest`; with None, or if no feature
    has a state, every derivation is kept. A node stops earlier once its candidates fall far behind
    the best; `beam` scales how far, and None turns that off. `context` goes to the features' `bind`.

    In place of features, an explicit tree automaton keeps the derivations whose output it accepts, and adds
    its score as the feature `InputScore`. That product is exact.
    """
    on = on or forest.grammar.other_than(forest.source)
    if isinstance(features, Grammar):
        return input_product(forest, features, on)
    product = hadamard(features)
    if earlier := [name for each in forest.scorers if isinstance(each, BoundScoring) for name in each.names]:
        product = product.apart_from(earlier)
    if pop_limit is not None and pop_limit < 1:
        raise VandaError("the pop limit must be at least 1")
    if beam is not None and not beam > 0:
        raise VandaError("the beam must be positive")
    if not forest or not product.terms:
        return forest
    prepare_output(forest.grammar, on, product)
    graph, rule_list, hidden = forest.graph, forest.rule_list, np.zeros(forest.node_count, bool)
    if len(forest.grammar.nonlinear(on)[0]):
        graph, rule_list, hidden = _split_dropped_nodes(forest, on)

    ranking = Ranking.of(rule_list, product, forest.grammar, on)
    bound = ranking.scoring.bind(forest, context)
    machine = bound.machine()
    ranking.rank(graph.edges, forest.matches, bound, machine)
    outlooks = survey(graph, ranking.ranks, len(hidden))
    task = cube.Task(graph, forest.matches, rule_list.scores, ranking.ranks, hidden, outlooks)
    result = _search(task, bound, machine, budget_for(forest, ranking.scoring, pop_limit, beam))
    return replace(forest, rule_list=ranking.rule_list, graph=result, scorers=(*forest.scorers, bound))


def _search(task: cube.Task, bound: BoundScoring, machine: Machine, budget: Budget) -> Graph:
    nodes, groups = np.empty(len(task.hidden), cube.NODE), np.empty(len(task.graph.groups), GROUP)
    is_cyclic = task.graph.groups["cyclic"].any()
    # An exact product that is too large is usually far too large, and a lower limit makes its refusal quick.
    is_exact = machine.stateful and budget.most > limits.FOREST_EDGES
    limit, needed = limits.FOREST_EDGES // (4 if is_exact else 1), 0.0

    def attempt(space: cube.Space) -> Graph | None:
        nonlocal needed
        if len(space.edges) < needed:
            return None
        status = cube.search(task, machine, budget, space, nodes, groups)
        if status == NOT_FINITE:
            bound.fail()
        if status == OUT_OF_SPACE:
            needed = _fewest_edges(task.graph, nodes["items"], budget) if machine.stateful else 0.0
            return None
        tally, node_count = space.tally[0], int(groups["first_node"][-1])
        edges, tails = space.edges[: tally["edges"]], space.tails[: tally["tails"]]
        if not nodes[-1]["items"]:  # Features have vetoed every derivation.
            return NO_GRAPH
        if is_cyclic:
            return sort_graph(edges, tails, node_count, node_count - 1)
        return Graph(copy_records(edges), tails.copy(), groups)

    shape = max(1, len(machine.children) - 1), machine.stateful
    graph: Graph = cube.SPACE.run(attempt, *shape, at_least=len(nodes) + 1, limit=limit, refusal=_TOO_MANY_EDGES)
    return graph


def _fewest_edges(graph: Graph, item_counts: Array, budget: Budget) -> float:
    """Bound the size of the product from below, by the items that each node has so far."""
    tails = tails_of(graph.edges, graph.tails)
    combinations = np.bincount(tails.owners, np.log(item_counts.clip(1))[tails.values], tails.size)
    candidates = graph.edges["size"] * np.exp(combinations.clip(max=math.log(budget.most)))
    return float(np.bincount(graph.edges["head"], candidates).clip(max=budget.least).sum())


def prepare_output(grammar: Grammar, on: str, features: Hadamard) -> None:
    """Say why features cannot score an interpretation, if they cannot."""
    algebra = grammar.interpretation(on).algebra
    algebra.require_support(on)
    ordered = [each.name for _, each in features.terms if not (each.stateless or each.local)]
    if ordered and isinstance(algebra, DiscontinuousAlgebra):
        plan_pieces(grammar, on)
    elif ordered and not algebra.keeps_order:
        raise GrammarError(f"{ordered[0]} reads words in a row, but the {algebra.name} algebra of [{on}] has no rows")
    copying = grammar.nonlinear(on)[1]
    if len(copying):
        rule = grammar.describe(copying[0])
        raise GrammarError(f"rule {rule} uses a child twice in [{on}], so features cannot score [{on}]")


def _split_dropped_nodes(forest: Forest, on: str) -> tuple[Graph, RuleList, Array]:
    """Give each node a hidden twin, for the uses in which an image drops it and its words do not count.

    The rules of a bundle may drop different children, so each rule gets an edge of its own.
    """
    edges, (_, tails) = single_edges(forest)
    rule_list, count = forest.rule_list, forest.node_count
    rules = rule_list.rules[edges["first_rule"]]
    real = np.flatnonzero(rules != GOAL_RULE)
    images: Ragged = forest.grammar.interpretation(on).yields.take(rules[real])
    mentions = images.where(images.values < 0)
    dropped = np.repeat(rules != GOAL_RULE, edges["rank"])
    dropped[edges["first_tail"][real[mentions.owners]] + ~mentions.values] = False

    twins = edges.copy()
    twins["head"] += count
    twins["first_tail"] += len(tails)
    both = np.concatenate([edges, twins], dtype=edges.dtype)
    # Sorting renumbers nodes, so each edge's `size` carries across whether its head is a twin.
    both["size"][len(edges) :] = 0
    all_tails = np.concatenate([tails + count * dropped, tails + count]).astype(np.int32)
    graph = sort_graph(both, all_tails, 2 * count, count - 1)
    hidden = np.zeros(graph.groups["first_node"][-1], bool)
    hidden[graph.edges["head"]] = graph.edges["size"] == 0
    graph.edges["size"] = 1
    return graph, singles_of(rule_list), hidden
