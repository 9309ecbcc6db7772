"""A derivation tree, or a grammar, as a list of rules."""

from __future__ import annotations

from itertools import accumulate, pairwise
from xml.etree.ElementTree import Element

from vanda_py.drawing import direction, svg
from vanda_py.drawing.notation import BETWEEN_IMAGES, Piece, joined_images, number
from vanda_py.drawing.view import View

_ROW, _FURTHER_LINE, _INDENT, _SIZE, _SCORE_SIZE = 26, 19, 14, 14, 12
_LONGEST_LINE, _LONGEST_GLUE = 460, 4
_STYLES: dict[str, dict[str, str]] = {"word": {}, "state": {"font_weight": "600"}, "mark": {"opacity": "0.65"}}


def _width(line: list[Piece]) -> float:
    return svg.text_width("".join(piece.text for piece in line), _SIZE)


def _abridged(image: list[Piece]) -> list[Piece]:
    """Write many children that stand in their order as X₁ … X₉."""
    children = [piece.child for piece in image if piece.text != " "]
    if len(children) > _LONGEST_GLUE and children == list(range(len(children))):
        return [image[0], Piece(" … ", "mark"), image[-1]]
    return image


def _directed(image: list[Piece], leftwards: bool) -> list[Piece]:
    """Make an image's pieces follow each other in its own direction, whatever their scripts."""
    pieces = [piece._replace(text=svg.legible(piece.text)) for piece in image]
    if not (leftwards or any(direction.has_leftward_letter(piece.text) for piece in pieces)):
        return pieces
    for index, piece in enumerate(pieces):
        if piece.kind != "mark" or direction.has_leftward_letter(piece.text):
            pieces[index] = piece._replace(text=direction.BY_FIRST_LETTER + piece.text + direction.END)
    if leftwards and pieces:
        return [Piece(direction.LEFTWARDS, "mark"), *pieces, Piece(direction.END, "mark")]
    return pieces


def _lines(view: View, index: int) -> list[list[Piece]]:
    """Return the legible text of a rule. A long rule gets a line for each image."""
    rule = view.nodes[index].rule
    images = [_abridged(image) if rule.glue else image for image in view.images[index]]
    images = [_directed(image, view.is_written_leftwards(side)) for side, image in enumerate(images)]
    text = joined_images(svg.legible(rule.head), images)
    if _width(text) <= _LONGEST_LINE:
        return [text]
    cuts = [0, *(place for place, piece in enumerate(text) if piece == BETWEEN_IMAGES), len(text)]
    return [text[start:stop] for start, stop in pairwise(cuts)]


def draw_outline(view: View) -> svg.Picture:
    """Draw each rule with its label and score, indented under its parent."""
    texts, shapes = [_lines(view, index) for index in range(len(view.nodes))], Element("g")
    tops = [0, *accumulate(_ROW + _FURTHER_LINE * (len(lines) - 1) for lines in texts)]
    labels = [svg.chip_width(node.rule.label, 12) for node in view.nodes]
    starts = [depth * _INDENT + label + 8 for depth, label in zip(view.depths, labels, strict=True)]
    ends = [start + max(map(_width, lines)) for start, lines in zip(starts, texts, strict=True)]
    scores = [number(node.score) for node in view.nodes]
    width = max(ends, default=0) + max((svg.text_width(score, _SCORE_SIZE) for score in scores), default=0) + 20
    rows, branches = svg.add(shapes, "g"), svg.add(shapes, "g", pointer_events="none")
    for index, node in enumerate(view.nodes):
        x, y, height = view.depths[index] * _INDENT, tops[index] + _ROW / 2, tops[index + 1] - tops[index]
        row = svg.add(rows, "g", class_="rule", data_node=index)
        svg.add(row, "rect", class_="band", x=-4, y=tops[index], width=width + 8, height=height, rx=6, fill_opacity=0)
        for child in node.children:
            branch = f"M{x + 7} {y + 9.5}V{tops[child] + _ROW / 2 - 5}q0 5 5 5h{_INDENT - 12}"
            svg.stroke(branches, branch, svg.NEUTRAL, data_node=child, stroke_opacity="0.55")
        svg.chip(svg.add(row, "g", class_="label"), node.rule.label, x + labels[index] / 2, y, view.colours[index])
        for further, line in enumerate(texts[index]):
            text = svg.add(row, "text", x=starts[index], y=y + 5 + further * _FURTHER_LINE, font_size=_SIZE)
            svg.fit(text, _width(line))
            for piece in line:
                svg.add(text, "tspan", **_STYLES[piece.kind]).text = piece.text
        svg.write(row, scores[index], _SCORE_SIZE, x=width, y=y + 5, text_anchor="end", opacity="0.7")
    return svg.Picture(shapes, width, tops[-1])
