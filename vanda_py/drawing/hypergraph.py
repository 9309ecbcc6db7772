"""A small forest as a hypergraph: the goal on top, and each node above those that it is made of."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from statistics import fmean
from xml.etree.ElementTree import Element

from vanda_py.core.derivation import Application
from vanda_py.core.forest import GOAL_RULE, Forest
from vanda_py.drawing import svg
from vanda_py.drawing.notation import number, rule_pieces
from vanda_py.errors import LimitError, NoDerivationError
from vanda_py.products.forest_grammar import node_names

MOST_EDGES = 150
_LEVEL, _GAP, _LABELS = 50, 34, 3


@dataclass(eq=False)
class _Box:
    """A node or an edge of the forest."""

    label: str
    colour: str
    is_node: bool
    hint: str = ""
    above: list[_Box] = field(default_factory=list)
    below: list[_Box] = field(default_factory=list)
    place: float = 0.0
    level: int = 0
    x: float = 0.0

    @property
    def width(self) -> float:
        return svg.chip_width(self.label, svg.FONT_SIZE if self.is_node else 12)


def _boxes(forest: Forest) -> list[_Box]:
    grammar, graph = forest.grammar, forest.graph
    names = node_names(forest, "{} {}-{}".format if forest.input.words else None)
    nodes = [_Box(name, svg.NEUTRAL, True) for name in names]
    edges, placed = [], set()
    for edge in graph.edges:
        head, match = nodes[edge["head"]], forest.matches[edge["match"]]
        tails = [nodes[tail] for tail in graph.tails[edge["first_tail"] :][: edge["rank"]]]
        rules = forest.rule_list.rules[edge["first_rule"] :][: edge["size"]].tolist()
        box = _Box("final", svg.NEUTRAL, False, above=[head], below=tails, place=(match["start"] + match["stop"]) / 2)
        if rules[0] != GOAL_RULE:
            head.colour = svg.COLOURS[grammar.heads[rules[0]] % len(svg.COLOURS)]
            more = [f"+{len(rules) - _LABELS}"] * (len(rules) > _LABELS)
            box.label = ", ".join([*map(grammar.label, rules[:_LABELS]), *more])
            node, sides = Application(grammar.rule(rules[0]), (), 0.0, None), list(grammar.interpretations)
            box.hint = "".join(piece.text for piece in rule_pieces(node, grammar, sides))
        box.hint = f"{box.hint}  {number(edge['score'])}".strip()
        head.place = box.place
        head.below.append(box)
        for tail in tails:
            tail.above.append(box)
        edges.append(box)
    # Levels count from the leaves. An edge that closes a cycle has no say in them.
    pending = [nodes[-1]]
    finished = []
    while pending:
        placed.add(box := pending[-1])
        if unseen := [each for each in box.below if each not in placed]:
            pending.append(unseen[0])
        else:
            box.level = 1 + max((each.level for each in box.below if each not in pending), default=-1)
            finished.append(pending.pop())
    return finished


def _arrange(boxes: list[_Box]) -> None:
    """Keep each level in the order of the input, and pull every box towards its neighbours."""
    levels = defaultdict(list)
    for box in sorted(boxes, key=lambda box: box.place):
        levels[box.level].append(box)
    for sweep in range(9):
        for _, level in sorted(levels.items(), reverse=sweep % 2 == 1):
            wanted = [fmean(each.x for each in box.below * 2 + box.above) for box in level]
            # Packing from the left and from the right both leave the gaps, and so does their mean.
            packings = []
            for sign in (1, -1):
                edge, places = -float("inf"), []
                for box, x in list(zip(level, wanted, strict=True))[::sign]:
                    centre = max(sign * x, edge + box.width / 2)
                    places.append(sign * centre)
                    edge = centre + box.width / 2 + _GAP
                packings.append(places[::sign])
            for box, left, right in zip(level, *packings, strict=True):
                box.x = (left + right) / 2


def draw_hypergraph(forest: Forest) -> svg.Picture:
    """Draw nodes with their state and span, and edges with their rules."""
    if not forest:
        raise NoDerivationError("the forest is empty")
    if forest.edge_count > MOST_EDGES:
        raise LimitError(f"the forest has {forest.edge_count:,} edges; at most {MOST_EDGES} can be drawn")
    boxes, shapes = _boxes(forest), Element("g")
    _arrange(boxes)
    left, top = min(box.x - box.width / 2 for box in boxes), max(box.level for box in boxes)

    def centre(box: _Box) -> tuple[float, float]:
        return box.x - left, (top - box.level) * _LEVEL + svg.CHIP_HEIGHT / 2

    for box in boxes:
        x, y = centre(box)
        for child in box.below:
            (to_x, to_y), backwards = centre(child), child.level >= box.level
            start, stop = y + (11 if box.is_node else 9.5), to_y - (11 if child.is_node else 9.5)
            bend = 70 if backwards else 0
            path = f"M{x:.1f} {start}C{x + bend:.1f} {start + 22} {to_x + bend:.1f} {stop - 22} {to_x:.1f} {stop}"
            colour = (box if box.is_node else child).colour
            svg.stroke(shapes, path, colour, stroke_opacity="0.5", stroke_dasharray="4 3" if backwards else "none")
    for box in boxes:
        holder = svg.add(shapes, "g", class_="node" if box.is_node else "edge")
        if box.hint:
            svg.add(holder, "title", box.hint)
        svg.chip(holder, box.label, *centre(box), box.colour, word=box.is_node)
    return svg.Picture(shapes, max(box.x + box.width / 2 for box in boxes) - left, top * _LEVEL + svg.CHIP_HEIGHT)
