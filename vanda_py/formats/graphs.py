"""Forests for NetworkX and Graphviz."""

from __future__ import annotations

import html
from typing import TYPE_CHECKING, Any

from vanda_py.core.forest import GOAL_RULE, Forest
from vanda_py.core.unbundling import single_edges
from vanda_py.products.forest_grammar import node_names

if TYPE_CHECKING:
    import networkx as nx


def to_networkx(forest: Forest) -> nx.MultiDiGraph[Any]:
    """Return a graph with a string vertex for each node, and an integer one for each application of a rule.

    An application has `label` and `score`. Arcs lead from a node to its applications, and from those to their
    children, with the child's index as key. The goal is the last node.
    """
    import networkx as nx

    graph: nx.MultiDiGraph[Any] = nx.MultiDiGraph()
    names, (edges, tails) = node_names(forest), single_edges(forest)
    graph.add_nodes_from(names, kind="node")
    rules = forest.rule_list.rules[edges["first_rule"]].tolist()
    for number, (rule, (head, score), children) in enumerate(
        zip(rules, edges[["head", "score"]].tolist(), tails.rows(), strict=True)
    ):
        graph.add_node(number, kind="rule", label="" if rule == GOAL_RULE else forest.grammar.label(rule), score=score)
        graph.add_edge(names[head], number, key=0)
        for index, child in enumerate(children):
            graph.add_edge(number, names[child], key=index)
    return graph


def to_dot(forest: Forest) -> str:
    """Return the graph of `to_networkx` in Graphviz's language."""
    graph = to_networkx(forest)
    numbers = {vertex: number for number, vertex in enumerate(graph)}
    lines = ["digraph forest {"]
    for vertex, data in graph.nodes(data=True):
        if data["kind"] == "node":
            lines.append(f"  v{numbers[vertex]} [label={_quoted(vertex)}];")
        else:
            label = _quoted(data["label"], f"{data['score']:.4g}")
            lines.append(f"  v{numbers[vertex]} [shape=box, label={label}];")
    for above, below, index in graph.edges(keys=True):
        label = f" [label={index + 1}]" if isinstance(above, int) and graph.out_degree(above) > 1 else ""
        lines.append(f"  v{numbers[above]} -> v{numbers[below]}{label};")
    return "\n".join([*lines, "}"]) + "\n"


def _quoted(*lines: str) -> str:
    """Graphviz reads both backslash escapes and HTML entities in a label."""
    return '"' + "\\n".join(html.escape(line).replace("\\", "\\\\") for line in lines) + '"'
