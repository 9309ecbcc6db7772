"""A derivation as plain text."""

from __future__ import annotations

from collections.abc import Mapping

from vanda_py.core.derivation import Derivation
from vanda_py.core.weights import weight_of
from vanda_py.drawing.notation import joined_images, number
from vanda_py.drawing.svg import printable
from vanda_py.drawing.view import View

_DEEPEST = 40  # Deeper rules show their depth as a number, so that the text grows only linearly.


def explain(derivation: Derivation, weights: Mapping[str, float], on: str | None = None) -> str:
    """Return the tree of rules with the score of each, and a table of features that adds up to the score.

    Rules show their images in the input's interpretation and in `on`, by default the first other one.
    """
    return "\n".join([*_tree(View.of(derivation, on, merged=False)), "", *_table(derivation, weights)])


def _tree(view: View) -> list[str]:
    scores = [number(node.score) for node in view.nodes]
    lines, width, branches = [], max(map(len, scores)), {0: ("", "")}
    for index, (node, images, depth) in enumerate(zip(view.nodes, view.images, view.depths, strict=True)):
        own, below = branches.pop(index)
        for child in node.children:
            branch, trunk = ("└─ ", "   ") if child == node.children[-1] else ("├─ ", "│  ")
            branches[child] = (below + branch, below + trunk) if depth < _DEEPEST else (f"{below}({depth + 1}) ", below)
        text = joined_images(node.rule.head, images)
        rule = printable(f"{node.rule.label}: {''.join(piece.text for piece in text)}")
        lines.append(f"{scores[index]:>{width}}  {own}{rule}")
    return lines


def _table(derivation: Derivation, weights: Mapping[str, float]) -> list[str]:
    rows = [("value", "weight", "score", "feature")]
    for name, value in derivation.features.items():
        if value:
            weight = weight_of(weights, name)
            rows.append((number(value), number(weight), number(value * weight), printable(name)))
    rows.append(("", "", number(derivation.score), "total"))
    width = max(len(cell) for row in rows for cell in row[:3])
    return ["  ".join([*(cell.rjust(width) for cell in row[:3]), row[3]]) for row in rows]
