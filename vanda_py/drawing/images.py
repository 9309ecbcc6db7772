"""The two images of a derivation as trees that face each other, with the word alignment between them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from xml.etree.ElementTree import Element

from vanda_py.algebras.graphs import GraphAlgebra
from vanda_py.core.derivation import Derivation
from vanda_py.drawing import svg
from vanda_py.drawing.graphs import draw_graph_image
from vanda_py.drawing.image_trees import Vertex, image_tree
from vanda_py.drawing.readings import readings
from vanda_py.drawing.view import View
from vanda_py.products.input import is_evaluated

_LINKS_GAP = 84


def _ring(vertex: Vertex) -> float:
    return svg.chip_width(vertex.label, 12)


def _measure(tree: list[Vertex], sideways: bool) -> None:
    for vertex in reversed(tree):
        size = (svg.chip_width(vertex.label), svg.CHIP_HEIGHT) if vertex.kind == "word" else (_ring(vertex), 19)
        vertex.length, vertex.thickness = size[::-1] if sideways else size
        vertex.room = max(vertex.length + (3 if sideways else 6), sum(child.room for child in vertex.children))
    # The leaves share out the room that a wide label above them needs.
    for vertex in tree:
        spare = vertex.room - sum(child.room for child in vertex.children)
        for child in vertex.children:
            child.room += spare / len(vertex.children)


def _leaves(tree: list[Vertex]) -> list[Vertex]:
    return sorted((vertex for vertex in tree if not vertex.children), key=lambda vertex: vertex.position)


def _words(tree: list[Vertex]) -> list[Vertex]:
    return [vertex for vertex in _leaves(tree) if vertex.kind == "word"]


def _place(tree: list[Vertex], length: float, gap: float) -> None:
    """Spread a tree out, within reason, to face one of the given length."""
    leaves, stretch = _leaves(tree), min(length / tree[0].room, 1.6)
    start, floor = (length - stretch * tree[0].room) / 2, max(leaf.thickness for leaf in leaves)
    for number, leaf in enumerate(leaves):
        leaf.span, leaf.start, start = (number, number), start, start + stretch * leaf.room
        leaf.along, leaf.out = (leaf.start + start) / 2, leaf.thickness / 2
    # A node clears all that stands between its outer leaves, which in a TAG need not be its own.
    skyline = [floor] * len(leaves)
    for vertex in (vertex for vertex in reversed(tree) if vertex.children):
        first, last = vertex.span = min(c.span[0] for c in vertex.children), max(c.span[1] for c in vertex.children)
        low, high = leaves[first].start, leaves[last].start + stretch * leaves[last].room
        middle = (min(c.along for c in vertex.children) + max(c.along for c in vertex.children)) / 2
        vertex.along = min(max(middle, low + vertex.length / 2), high - vertex.length / 2)
        vertex.out = max(skyline[first : last + 1]) + gap + vertex.thickness / 2
        skyline[first : last + 1] = [vertex.out + vertex.thickness / 2] * (last + 1 - first)


@dataclass(frozen=True)
class _Side:
    """Where the points of one tree lie on the page."""

    baseline: float
    direction: int
    sideways: bool

    def point(self, along: float, out: float) -> tuple[float, float]:
        across = self.baseline + self.direction * out
        return (across, along) if self.sideways else (along, across)

    def at(self, along: float, out: float) -> str:
        return "{:.1f} {:.1f}".format(*self.point(along, out))

    def branch(self, parent: Vertex, child: Vertex) -> str:
        """Branches turn once, at the parent's level, so they cross only where the words do."""
        end, offset = self.at(child.along, child.out + child.thickness / 2), child.along - parent.along
        sign, clearance = (1 if offset > 0 else -1), abs(offset) - parent.length / 2
        if clearance < 1:
            inset = parent.thickness / 2 - min(9, abs(offset) ** 2 / parent.length * 1.2)
            return f"M{self.at(child.along, parent.out - inset)}L{end}"
        radius = min(7, clearance)
        return (
            f"M{self.at(parent.along + sign * parent.length / 2, parent.out)}"
            f"L{self.at(child.along - sign * radius, parent.out)}"
            f"Q{self.at(child.along, parent.out)} {self.at(child.along, parent.out - radius)}L{end}"
        )


def draw_images(view: View, derivation: Derivation, widths: Sequence[float]) -> svg.Picture:
    """Draw the words in rows or else in columns, within the first of `widths` that either fits."""
    if any(isinstance(view.grammar.interpretation(on).algebra, GraphAlgebra) for on in view.sides):
        return svg.above([_draw_alone(view, derivation, side, widths) for side in range(len(view.sides))])
    trees = [image_tree(view, derivation, on) for on in view.sides]
    links = derivation.alignment(view.sides[0], view.sides[-1], as_read=True)
    chosen, words = readings(derivation), _words(trees[0])
    for reading in chosen:
        for place in reading.places:
            words[place].reading = str(reading)
    pictures = [_draw(view, trees, links, sideways) for sideways in (False, True)]
    fitting = (picture for width in widths for picture in pictures if picture.width <= width)
    picture = next(fitting, min(pictures, key=lambda picture: picture.width))
    # The terms of sets and feature structures do not show their values.
    values = [f"{on}: {derivation.value(on)}" for on in view.sides if is_evaluated(view.grammar, on)]
    return svg.with_notes(picture, [*dict.fromkeys(map(str, chosen)), *values])


def _draw_alone(view: View, derivation: Derivation, side: int, widths: Sequence[float]) -> svg.Picture:
    """Beside a graph there are no links; colours show what belongs together."""
    on = view.sides[side]
    if isinstance(view.grammar.interpretation(on).algebra, GraphAlgebra):
        return draw_graph_image(view, derivation, on)
    return draw_images(replace(view, sides=[on], leftwards=[view.leftwards[side]]), derivation, widths)


def _draw_tree(view: View, tree: list[Vertex], side: _Side, group: Element) -> None:
    for vertex in tree:
        colour = view.colours[vertex.owner]
        if branches := "".join(side.branch(vertex, child) for child in vertex.children):
            svg.stroke(group, branches, colour, class_="branch", data_node=vertex.owner, stroke_opacity="0.75")
        holder = svg.add(group, "g", class_=vertex.kind, data_node=vertex.owner)
        svg.chip(holder, vertex.label, *side.point(vertex.along, vertex.out), colour, word=vertex.kind == "word")
        if vertex.reading:
            svg.dashed(holder, colour, vertex.reading)


def _draw(view: View, trees: list[list[Vertex]], links: list[tuple[int, int]], sideways: bool) -> svg.Picture:
    for tree in trees:
        _measure(tree, sideways)
    length = max(tree[0].room for tree in trees)
    for tree, leftwards in zip(trees, view.leftwards, strict=True):
        _place(tree, length, 5 if sideways else 11)
        if leftwards and not sideways:
            for vertex in tree:
                vertex.along = length - vertex.along
    depths = [tree[0].out + tree[0].thickness / 2 for tree in trees]
    sides = [_Side(depths[0], -1, sideways), _Side(depths[0] + _LINKS_GAP, 1, sideways)]
    shapes = Element("g")
    for tree, side, name in zip(trees, sides, ("source", "target"), strict=False):
        _draw_tree(view, tree, side, svg.add(shapes, "g", class_=name))
    if len(trees) > 1:
        sources, targets = map(_words, trees)
        fans = Counter(i for i, _ in links), Counter(j for _, j in links)
        for i, j in links:
            here, there, bend = sources[i].along, targets[j].along, -_LINKS_GAP / 4
            path = f"M{sides[0].at(here, -2)}C{sides[0].at(here, bend)} {sides[1].at(there, bend)} "
            path, owner = path + sides[1].at(there, -2), sources[i].owner
            # A rule without links joins all its words to each other, which says little of any pair.
            opacity = f"{0.75 / min(fans[0][i], fans[1][j]) ** 0.7:.2f}"
            svg.stroke(shapes, path, view.colours[owner], class_="link", data_node=owner, stroke_opacity=opacity)
    size = (length, sum(depths) + _LINKS_GAP * (len(trees) - 1))
    return svg.Picture(shapes, *(size[::-1] if sideways else size))
