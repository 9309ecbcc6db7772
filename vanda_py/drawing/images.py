"""The two images of a derivation as trees that face each other, with the word alignment between them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal
from xml.etree.ElementTree import Element

from vanda_py.core.derivation import Derivation
from vanda_py.core.errors import LimitError
from vanda_py.core.terms import Image, Variable
from vanda_py.drawing import svg
from vanda_py.drawing.notation import EMPTY, leaf_words
from vanda_py.drawing.view import View

MOST_VERTICES = 20_000
_LINKS_GAP = 84


@dataclass(eq=False)
class _Vertex:
    """A node of an image. `along` runs with the words, and `out` from the words towards the root."""

    label: str
    kind: Literal["word", "state", "symbol"]
    owner: int
    children: list[_Vertex] = field(default_factory=list)
    length: float = 0.0
    thickness: float = 0.0
    room: float = 0.0
    start: float = 0.0
    along: float = 0.0
    out: float = 0.0


def _image_tree(view: View, on: str) -> list[_Vertex]:
    """Return a tree in preorder. A string has no nodes of its own, so it gets the states of its rules."""
    algebra, vertices = view.grammar.interpretation(on).algebra, list[_Vertex]()
    pending: list[tuple[Image | None, int, _Vertex | None]] = [(None, 0, None)]

    def grow(parent: _Vertex | None, vertex: _Vertex) -> _Vertex:
        if len(vertices) == MOST_VERTICES:
            raise LimitError(f"the image in [{on}] is too large to draw; the limit is {MOST_VERTICES:,} nodes")
        vertices.append(vertex)
        if parent:
            parent.children.append(vertex)
        return vertex

    while pending:
        image, owner, parent = pending.pop()
        node = view.nodes[owner]
        if image is None:
            if algebra.has_string_values:
                parent = grow(parent, _Vertex(node.rule.head, "state", owner))
            pending.append((node.rule.images[on], owner, parent))
        elif isinstance(image, Variable):
            pending.append((None, node.children[image.child], parent))
        elif image.children:
            if parent is None or not algebra.is_sequence(image.label):
                parent = grow(parent, _Vertex(algebra.shown(image.label), "symbol", owner))
            pending += [(child, owner, parent) for child in reversed(image.children)]
        elif words := leaf_words(image, algebra, node.word):
            for word in words:
                grow(parent, _Vertex(word, "word", owner))
        else:
            grow(parent, _Vertex(image.label.strip() or EMPTY, "symbol", owner))
    return vertices


def _measure(tree: list[_Vertex], sideways: bool) -> None:
    for vertex in reversed(tree):
        size = (svg.chip_width(vertex.label), svg.CHIP_HEIGHT) if vertex.kind == "word" else (_ring(vertex), 19)
        vertex.length, vertex.thickness = size[::-1] if sideways else size
        vertex.room = max(vertex.length + (3 if sideways else 6), sum(child.room for child in vertex.children))
    # Above a column of words, the tree starts where the longest word ends.
    floor = max(vertex.thickness for vertex in tree if not vertex.children)
    for vertex in reversed(tree):
        below = max((max(child.out + child.thickness / 2, floor) for child in vertex.children), default=None)
        vertex.out = vertex.thickness / 2 + (0 if below is None else below + (5 if sideways else 11))


def _ring(vertex: _Vertex) -> float:
    return svg.chip_width(vertex.label, 12)


def _place(tree: list[_Vertex], length: float) -> None:
    """Spread a tree out, within reason, to face one of the given length."""
    stretch = min(length / tree[0].room, 1.6)
    tree[0].start = (length - stretch * tree[0].room) / 2
    for vertex in tree:
        start = vertex.start + stretch * (vertex.room - sum(child.room for child in vertex.children)) / 2
        for child in vertex.children:
            child.start, start = start, start + stretch * child.room
    for vertex in reversed(tree):
        low, high = vertex.start + vertex.length / 2, vertex.start + stretch * vertex.room - vertex.length / 2
        ends = (vertex.children[0].along, vertex.children[-1].along) if vertex.children else (low, high)
        vertex.along = min(max(sum(ends) / 2, low), high)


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

    def branch(self, parent: _Vertex, child: _Vertex) -> str:
        """Branches turn once, at the parent's level, so none crosses another."""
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
    trees = [_image_tree(view, on) for on in view.sides]
    links = derivation.alignment(view.sides[0], view.sides[-1], as_read=True)
    pictures = [_draw(view, trees, links, sideways) for sideways in (False, True)]
    fitting = (picture for width in widths for picture in pictures if picture.width <= width)
    return next(fitting, min(pictures, key=lambda picture: picture.width))


def _draw(view: View, trees: list[list[_Vertex]], links: list[tuple[int, int]], sideways: bool) -> svg.Picture:
    for tree in trees:
        _measure(tree, sideways)
    length, depths = max(tree[0].room for tree in trees), [tree[0].out + tree[0].thickness / 2 for tree in trees]
    sides = [_Side(depths[0], -1, sideways), _Side(depths[0] + _LINKS_GAP, 1, sideways)]
    shapes = Element("g")
    for tree, side, name in zip(trees, sides, ("source", "target"), strict=False):
        _place(tree, length)
        group = svg.add(shapes, "g", class_=name)
        for vertex in tree:
            colour = view.colours[vertex.owner]
            if vertex.children:
                branches = "".join(side.branch(vertex, child) for child in vertex.children)
                svg.stroke(group, branches, colour, class_="branch", data_node=vertex.owner, stroke_opacity="0.75")
            holder = svg.add(group, "g", class_=vertex.kind, data_node=vertex.owner)
            svg.chip(holder, vertex.label, *side.point(vertex.along, vertex.out), colour, word=vertex.kind == "word")
    if len(trees) > 1:
        sources, targets = ([vertex for vertex in tree if vertex.kind == "word"] for tree in trees)
        for i, j in links:
            here, there, bend = sources[i].along, targets[j].along, -_LINKS_GAP / 4
            path = f"M{sides[0].at(here, -2)}C{sides[0].at(here, bend)} {sides[1].at(there, bend)} "
            path, owner = path + sides[1].at(there, -2), sources[i].owner
            svg.stroke(shapes, path, view.colours[owner], class_="link", data_node=owner, stroke_opacity="0.7")
    size = (length, sum(depths) + _LINKS_GAP * (len(trees) - 1))
    return svg.Picture(shapes, *(size[::-1] if sideways else size))
