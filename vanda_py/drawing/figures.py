"""Whole drawings, for files, notebooks and Studio."""

from __future__ import annotations

from typing import NamedTuple
from xml.etree.ElementTree import Element, tostring

from vanda_py.algebras.s_graph import SGraph
from vanda_py.core.derivation import Application, Derivation
from vanda_py.core.display import as_html
from vanda_py.core.forest import Forest
from vanda_py.core.grammar import Grammar
from vanda_py.drawing import svg
from vanda_py.drawing.graphs import draw_graph
from vanda_py.drawing.hypergraph import draw_hypergraph
from vanda_py.drawing.images import draw_images
from vanda_py.drawing.notation import Piece, number
from vanda_py.drawing.outline import draw_outline
from vanda_py.drawing.view import View
from vanda_py.errors import LimitError, NoDerivationError

MOST_RULES = 2_000
_LISTED_RULES, _NOTEBOOK_RULES = 200, 30
_WIDTH = 1400


class Step(NamedTuple):
    """What one step of a synchronous derivation puts in the place of a state."""

    label: str
    state: str
    children: tuple[int, ...]
    """The numbers of the steps that rewrite its children."""
    images: list[list[Piece]]
    node: int
    """Where its rule stands in `Derivation.nodes`. A chain of glue rules is one step."""
    leftwards: list[bool]
    """For each image, whether it is written from right to left."""


class Panels(NamedTuple):
    """A derivation for a web page. Each shape has the number of its step in the attribute `data-node`."""

    images: str
    """The SVG of the source and target images, with the word alignment."""
    tree: str
    """The SVG of the derivation tree."""
    steps: list[Step]


def _pictures(derivation: Derivation, on: str | None, width: float) -> tuple[View, svg.Picture, svg.Picture]:
    if len(derivation.steps) > MOST_RULES:
        raise LimitError(f"the derivation is too large to draw; the limit is {MOST_RULES:,} rules")
    view = View.of(derivation, on)
    tree = draw_outline(view)
    # A page that is too narrow for both puts the tree below.
    return view, draw_images(view, derivation, [width - tree.width - svg.GAP, width]), tree


def panels(derivation: Derivation, on: str | None = None, *, width: float = _WIDTH) -> Panels:
    """Return the parts of what `draw` makes of a derivation, and its steps."""
    view, images, tree = _pictures(derivation, on, width)
    leftwards = [view.is_written_leftwards(side) for side in range(len(view.sides))]
    steps = [
        Step(node.rule.label, node.rule.head, node.children, spelled, origin, leftwards)
        for node, spelled, origin in zip(view.nodes, view.images, view.origins, strict=True)
    ]
    return Panels(images.svg("Images and word alignment"), tree.svg("Derivation tree"), steps)


def _draw_grammar(grammar: Grammar, most: int) -> svg.Picture:
    numbers = range(min(len(grammar), most))
    nodes = [Application(grammar.rule(each), (), float(grammar.scores[each]), None) for each in numbers]
    picture = draw_outline(View.of_nodes(grammar, list(grammar.interpretations), nodes))
    return picture if len(grammar) <= most else svg.with_notes(picture, [f"and {len(grammar) - most:,} more"])


def draw(value: Derivation | Forest | Grammar | SGraph, on: str | None = None, *, width: float = _WIDTH) -> str:
    """Return an SVG document of a derivation, a small forest, a graph, or the first 200 rules of a grammar.

    A derivation is its tree beside its images in the input's interpretation and in `on`, by default the
    first other one. Their words stand in columns if rows would make it wider than `width` pixels.
    """
    if isinstance(value, Derivation):
        return svg.beside(_pictures(value, on, width)[1:]).svg("Derivation", paper=True)
    if isinstance(value, SGraph):
        return draw_graph(value).svg("Graph", paper=True)
    picture = draw_hypergraph(value) if isinstance(value, Forest) else _draw_grammar(value, _LISTED_RULES)
    return picture.svg(repr(value).strip("<>"), paper=True)


def _cell(caption: str, *pictures: svg.Picture) -> str:
    """MathJax would take two dollar signs among the words for a formula, but for these classes."""
    heading = Element("div")
    heading.text = svg.printable(caption)
    drawn = "".join(f'<div style="overflow-x:auto">{picture.svg(caption)}</div>' for picture in pictures)
    layout = "display:flex;flex-wrap:wrap;gap:8px 32px;align-items:center"
    body = f'{tostring(heading, "unicode")}<div style="{layout}">{drawn}</div>'
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


@as_html.register
def _derivation_html(derivation: Derivation) -> str | None:
    try:
        _, images, tree = _pictures(derivation, None, _WIDTH)
    except LimitError:
        return None
    features = ", ".join(f"{name} {number(value)}" for name, value in derivation.features.items() if value)
    return _cell(f"Score {number(derivation.score)}" + f" ({features})" * bool(features), images, tree)


@as_html.register
def _forest_html(forest: Forest) -> str | None:
    try:
        return _cell(repr(forest).strip("<>"), draw_hypergraph(forest))
    except (LimitError, NoDerivationError):
        return None


@as_html.register
def _graph_html(graph: SGraph) -> str | None:
    try:
        return _cell("Graph", draw_graph(graph))
    except LimitError:
        return None


@as_html.register
def _grammar_html(grammar: Grammar) -> str:
    return _cell(repr(grammar).strip("<>"), _draw_grammar(grammar, _NOTEBOOK_RULES))
