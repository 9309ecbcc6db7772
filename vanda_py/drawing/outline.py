"""A derivation tree, or a grammar, with one rule a line."""

from __future__ import annotations

import unicodedata
from xml.etree.ElementTree import Element

from vanda_py.drawing import svg
from vanda_py.drawing.notation import Piece, number
from vanda_py.drawing.view import View

_ROW, _INDENT, _SIZE, _SCORE_SIZE = 26, 14, 14, 12
_STYLES: dict[str, dict[str, str]] = {"word": {}, "state": {"font_weight": "600"}, "mark": {"opacity": "0.65"}}


def draw_outline(view: View) -> svg.Picture:
    """Draw each rule with its label and score, indented under its parent."""
    rows = list(zip(view.nodes, view.texts, view.depths, view.colours, strict=True))
    labels = [svg.chip_width(node.rule.label, 12) for node in view.nodes]
    ends = [
        depth * _INDENT + label + 8 + svg.text_width("".join(piece.text for piece in text), _SIZE)
        for label, text, depth in zip(labels, view.texts, view.depths, strict=True)
    ]
    scores = max((svg.text_width(number(node.score), _SCORE_SIZE) for node in view.nodes), default=0)
    shapes, width = Element("g"), max(ends, default=0) + scores + 20
    lines, branches = svg.add(shapes, "g"), svg.add(shapes, "g", pointer_events="none")
    for index, (node, text, depth, colour) in enumerate(rows):
        x, y = depth * _INDENT, (index + 0.5) * _ROW
        row = svg.add(lines, "g", class_="rule", data_node=index)
        svg.add(row, "rect", class_="band", x=-4, y=index * _ROW, width=width + 8, height=_ROW, rx=6, fill_opacity=0)
        for child in node.children:
            branch = f"M{x + 7} {y + 9.5}V{(child + 0.5) * _ROW - 5}q0 5 5 5h{_INDENT - 12}"
            svg.stroke(branches, branch, svg.NEUTRAL, data_node=child, stroke_opacity="0.55")
        svg.chip(svg.add(row, "g", class_="label"), node.rule.label, x + labels[index] / 2, y, colour)
        line = svg.add(row, "text", x=x + labels[index] + 8, y=y + 5, font_size=_SIZE)
        for piece in text:
            svg.add(line, "tspan", _kept_in_order(piece), **_STYLES[piece.kind])
        score = number(node.score)
        svg.add(row, "text", score, x=width, y=y + 5, font_size=_SCORE_SIZE, text_anchor="end", opacity="0.7")
    return svg.Picture(shapes, width, len(rows) * _ROW)


def _kept_in_order(piece: Piece) -> str:
    """A left-to-right mark keeps Arabic or Hebrew words from taking the rule's other parts with them."""
    return piece.text + "\u200e" * any(unicodedata.bidirectional(each) in ("R", "AL") for each in piece.text)
