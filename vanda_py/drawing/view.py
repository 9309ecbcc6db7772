"""What the drawings of one derivation share."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import cycle

from vanda_py.core.derivation import Application, Derivation
from vanda_py.core.grammar import Grammar
from vanda_py.drawing.direction import runs_leftwards
from vanda_py.drawing.glue import merge_glue
from vanda_py.drawing.notation import Piece, image_pieces
from vanda_py.drawing.svg import COLOURS, NEUTRAL


@dataclass(frozen=True)
class View:
    """Rules, with the interpretations in which they are shown."""

    grammar: Grammar
    sides: list[str]
    nodes: list[Application]
    origins: list[int]
    """Where each node stands in `Derivation.nodes`."""
    images: list[list[list[Piece]]]
    """For each node and side, the spelled image."""
    leftwards: list[bool]
    """For each side, whether its words are read from right to left."""
    depths: list[int]
    colours: list[str]
    """Rules that have words take turns with the colours; the others are grey."""

    @staticmethod
    def of(derivation: Derivation, on: str | None, *, merged: bool = True) -> View:
        """Return the view of a derivation in the input's interpretation and in `on`.

        If `merged`, a chain of glue rules is one node, or else a long sentence would be a long staircase.
        """
        grammar, source = derivation.origin.grammar.original, derivation.origin.source
        sides, nodes = list(dict.fromkeys([source, on or grammar.other_than(source)])), derivation.nodes
        # Words that an algebra moves about are traced through the derivation's own nodes.
        if merged and all(grammar.interpretation(side).algebra.keeps_order for side in sides):
            return View.of_nodes(grammar, sides, *merge_glue(nodes))
        return View.of_nodes(grammar, sides, nodes)

    @staticmethod
    def of_nodes(
        grammar: Grammar, sides: list[str], nodes: list[Application], origins: list[int] | None = None
    ) -> View:
        """Return the view of any trees of rules, given in preorder."""
        algebras = {side: grammar.interpretation(side).algebra for side in sides}
        images = [[image_pieces(node.rule, side, algebras[side], node.word) for side in sides] for node in nodes]
        words = [[[piece.text for piece in image if piece.kind == "word"] for image in own] for own in images]
        leftwards = [runs_leftwards(word for own in words for word in own[side]) for side in range(len(sides))]
        depths, palette = [0] * len(nodes), cycle(COLOURS)
        for index, node in enumerate(nodes):
            for child in node.children:
                depths[child] = depths[index] + 1
        colours = [next(palette) if any(own) else NEUTRAL for own in words]
        return View(grammar, sides, nodes, origins or list(range(len(nodes))), images, leftwards, depths, colours)

    def is_written_leftwards(self, side: int) -> bool:
        """Say whether the images of a side run from right to left. Terms never do."""
        return self.leftwards[side] and self.grammar.interpretation(self.sides[side]).algebra.has_string_values
