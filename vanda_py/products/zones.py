"""Keeps the derivations that translate some parts of the input in one piece (Koehn and Haddow 2009)."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from vanda_py.core.components import sort_graph, useful_edges
from vanda_py.core.forest import GOAL_RULE, NO_GRAPH, Forest
from vanda_py.core.unbundling import tails_of


def within_zones(forest: Forest) -> Forest:
    """Return the forest without the edges that break the `zones` and `walls` of its input.

    Glue is exempt, since it keeps the order of what it joins.
    """
    input, edges = forest.input, forest.graph.edges
    if not forest or not (input.zones or input.walls):
        return forest
    starts, stops = (forest.matches[name][edges["match"]] for name in ("start", "stop"))
    breaks = np.searchsorted(input.walls, starts, "right") < np.searchsorted(input.walls, stops, "left")
    for start, stop in input.zones:
        breaks |= ((starts < start) & (start < stops) & (stops < stop)) | (
            (start < starts) & (starts < stop) & (stop < stops)
        )
    rules = forest.rule_list.rules[edges["first_rule"]]
    breaks &= (rules != GOAL_RULE) & ~forest.grammar.glue[rules]
    if not breaks.any():
        return forest
    edges, goal = edges[~breaks], forest.node_count - 1
    edges = edges[useful_edges(edges["head"], tails_of(edges, forest.graph.tails), forest.node_count, [goal])]
    return replace(forest, graph=sort_graph(edges, forest.graph.tails, goal + 1, goal) if len(edges) else NO_GRAPH)
