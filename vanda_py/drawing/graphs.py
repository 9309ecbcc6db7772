"""Graphs in layers, after Sugiyama, Tagawa and Toda (1981). An edge bends in each layer that it passes."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from xml.etree.ElementTree import Element

import numpy as np

from vanda_py.algebras.s_graph import Branch, SGraph
from vanda_py.core.derivation import Derivation
from vanda_py.drawing import svg
from vanda_py.drawing.view import View
from vanda_py.errors import LimitError

MOST_PARTS = 600

_LAYER_HEIGHT, _SPACING, _SMALL = 36, 14, 12
_SWEEPS, _PLACING_ROUNDS = 4, 30


@dataclass(eq=False)
class _Point:
    """A node, or a place where an edge passes a layer."""

    layer: int
    width: float
    x: float = 0.0
    above: list[_Point] = field(default_factory=list)
    below: list[_Point] = field(default_factory=list)

    @property
    def y(self) -> float:
        return svg.CHIP_HEIGHT / 2 + self.layer * _LAYER_HEIGHT


@dataclass(frozen=True)
class _Arrow:
    label: str
    points: list[_Point]
    """From the top. The second bears the label."""
    points_up: bool


def _downward_edges(graph: SGraph) -> tuple[list[int], list[tuple[int, Branch]]]:
    """Return the nodes from the top, and each edge under its upper end. A depth-first search leaves no cycle."""
    (tops, branches, _), finished, seen = graph.layout, [], set()
    pending = [(top, False) for top in tops]
    while pending:
        node, is_done = pending.pop()
        if is_done:
            finished.append(node)
        elif node not in seen:
            seen.add(node)
            pending += [(node, True), *((branch.node, False) for branch in branches[node])]
    place = {node: index for index, node in enumerate(reversed(finished))}
    edges = [
        (node, each) if place[node] <= place[each.node] else (each.node, each._replace(node=node, is_inverse=True))
        for node in place
        for each in branches[node]
    ]
    return list(place), sorted(edges, key=lambda edge: place[edge[0]])


def _node_text(graph: SGraph, node: int) -> str:
    sources = ",".join(graph.sources_at(node))
    return " ".join(filter(None, [graph.labels[node], sources and f"⟨{sources}⟩"]))


def _laid_out(graph: SGraph) -> tuple[dict[int, _Point], list[_Arrow], list[list[_Point]]]:
    order, edges = _downward_edges(graph)
    nodes = {node: _Point(0, svg.chip_width(_node_text(graph, node))) for node in order}
    for upper, branch in edges:
        if branch.node != upper:
            nodes[branch.node].layer = max(nodes[branch.node].layer, nodes[upper].layer + 2)
    arrows = []
    for upper, (label, lower, is_inverse, _) in edges:
        first, last = nodes[upper], nodes[lower]
        bends = [_Point(first.layer + 1, svg.chip_width(label, _SMALL))]
        bends += [_Point(layer, 0) for layer in range(first.layer + 2, last.layer)]
        arrows.append(_Arrow(label, [first, *bends, last], is_inverse))
        for higher, following in itertools.pairwise(arrows[-1].points[: None if lower != upper else -1]):
            higher.below.append(following)
            following.above.append(higher)
    points = [*nodes.values(), *(point for arrow in arrows for point in arrow.points[1:-1])]
    layers: list[list[_Point]] = [[] for _ in range(1 + max(point.layer for point in points))]
    for point in points:
        layers[point.layer].append(point)
    _untangle(layers)
    _straighten(layers)
    return nodes, arrows, layers


def _untangle(layers: list[list[_Point]]) -> None:
    """Sort each layer by where its points' neighbours stand, downwards and upwards in turn."""
    for sweep in range(2 * _SWEEPS + 1):
        for layer in layers[:: -1 if sweep % 2 else 1]:
            for point in layer:
                neighbours = point.below if sweep % 2 else point.above
                point.x = fmean(each.x for each in neighbours) if neighbours else point.x
            layer.sort(key=lambda point: point.x)
            _spread(layer, [point.x for point in layer])


def _straighten(layers: list[list[_Point]]) -> None:
    for _, layer in itertools.product(range(_PLACING_ROUNDS), layers):
        _spread(layer, [fmean(each.x for each in point.above + point.below or [point]) for point in layer])
    left = min(point.x - point.width / 2 for layer in layers for point in layer)
    for point in itertools.chain(*layers):
        point.x -= left


def _spread(layer: list[_Point], wanted: Sequence[float]) -> None:
    """Put points as near to where they want to be as their order and widths allow."""
    from scipy.optimize import isotonic_regression

    widths = np.array([point.width + _SPACING for point in layer])
    packed = np.cumsum(widths) - widths / 2
    for point, x in zip(layer, isotonic_regression(wanted - packed).x + packed, strict=True):
        point.x = float(x)


def _port(node: _Point, towards: _Point, others: Sequence[_Point]) -> tuple[float, float]:
    """Return where an edge meets a node. The edges on one side share out its width."""
    share = (sorted(others, key=lambda point: point.x).index(towards) + 1) / (len(others) + 1) - 0.5
    return node.x + share * node.width, node.y + math.copysign(svg.CHIP_HEIGHT / 2, towards.y - node.y)


def _draw_arrow(shapes: Element, arrow: _Arrow) -> None:
    first, label, *_, last = arrow.points
    start = _port(first, label, first.below)
    end = (start[0] + 9, start[1]) if last is first else _port(last, arrow.points[-2], last.above)
    lower = [(label.x, label.y + 8), *((point.x, point.y) for point in arrow.points[2:-1]), end]
    if last is first:
        lower[0] = label.x + 9, label.y - 8
    path = "".join(map(_curve, ([start, (label.x, label.y - 8)], lower)))
    group = svg.add(shapes, "g", class_="edge")
    svg.stroke(group, path, svg.NEUTRAL)
    (x, y), back = (start, 7) if arrow.points_up else (end, 7 if last is first else -7)
    svg.add(group, "path", d=f"M{x:.1f} {y:.1f}l-3.5 {back}h7z", fill=svg.NEUTRAL)
    svg.write(group, arrow.label, _SMALL, x=label.x, y=label.y + 4, text_anchor="middle")


def _curve(points: Sequence[tuple[float, float]]) -> str:
    path = "M{:.1f} {:.1f}".format(*points[0])
    for (x, y), (next_x, next_y) in itertools.pairwise(points):
        middle = (y + next_y) / 2
        path += f"C{x:.1f} {middle:.1f} {next_x:.1f} {middle:.1f} {next_x:.1f} {next_y:.1f}"
    return path


def draw_graph(graph: SGraph, owners: Mapping[int, int] | None = None, colours: Sequence[str] = ()) -> svg.Picture:
    """Draw a graph. A node that has a rule among `owners` gets that rule's colour."""
    if len(graph.labels) + len(graph.edges) > MOST_PARTS:
        raise LimitError(f"the graph is too large to draw; the limit is {MOST_PARTS} nodes and edges")
    (nodes, arrows, layers), shapes = _laid_out(graph), Element("g", {"class": "graph"})
    for arrow in arrows:
        _draw_arrow(shapes, arrow)
    for node, point in nodes.items():
        owner = (owners or {}).get(node)
        holder = svg.add(shapes, "g", class_="word", **({} if owner is None else {"data_node": owner}))
        colour = svg.NEUTRAL if owner is None else colours[owner]
        svg.chip(holder, _node_text(graph, node), point.x, point.y, colour, word=True)
    width = max(point.x + point.width / 2 for layer in layers for point in layer)
    return svg.Picture(shapes, width, layers[-1][0].y + svg.CHIP_HEIGHT / 2)


def draw_graph_image(view: View, derivation: Derivation, on: str) -> svg.Picture:
    """Draw a derivation's graph, with each node in the colour of the rule that labels it."""
    graph: SGraph = derivation.value(on)
    labelled = [node for node in graph.layout.order if graph.labels[node]]
    owners = {node: owner for node, (owner, _) in zip(labelled, derivation.word_origins(on), strict=True)}
    return draw_graph(graph, owners, view.colours)
