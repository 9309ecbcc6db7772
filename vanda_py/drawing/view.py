"""What the drawings of one derivation share."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import cycle

from vanda_py.core.derivation import Application, Derivation
from vanda_py.core.grammar import Grammar
from vanda_py.drawing.notation import Piece, rule_pieces
from vanda_py.drawing.svg import COLOURS, NEUTRAL


@dataclass(frozen=True)
class View:
    """Rules, with the interpretations in which they are shown."""

    grammar: Grammar
    sides: list[str]
    nodes: list[Application]
    texts: list[list[Piece]]
    depths: list[int]
    colours: list[str]
    """Rules that have words take turns with the colours; the others are grey."""

    @staticmethod
    def of(derivation: Derivation, on: str | None) -> View:
        """Return the view of a derivation in the input's interpretation and in `on`."""
        grammar, source = derivation.origin.grammar.original, derivation.origin.source
        return View.of_nodes(grammar, list(dict.fromkeys([source, on or grammar.other_than(source)])), derivation.nodes)

    @staticmethod
    def of_nodes(grammar: Grammar, sides: list[str], nodes: list[Application]) -> View:
        """Return the view of any trees of rules, given in preorder."""
        texts, depths, palette = [rule_pieces(node, grammar, sides) for node in nodes], [0] * len(nodes), cycle(COLOURS)
        for index, node in enumerate(nodes):
            for child in node.children:
                depths[child] = depths[index] + 1
        colours = [next(palette) if any(piece.kind == "word" for piece in text) else NEUTRAL for text in texts]
        return View(grammar, sides, nodes, texts, depths, colours)
