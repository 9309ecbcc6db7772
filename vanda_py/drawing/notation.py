"""Rules as the talk writes them: X → ⟨yu X₁ you X₂ | have X₂ with X₁⟩."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from vanda_py.algebras.graphs import GraphAlgebra
from vanda_py.core.algebra import Algebra
from vanda_py.core.derivation import Application
from vanda_py.core.grammar import Grammar, Rule
from vanda_py.core.interpretation import WILDCARD
from vanda_py.core.terms import Image, Term, Variable, rewrite

EMPTY = "ε"
_ANY_WORD = "‹any›"  # noqa: RUF001
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


class Piece(NamedTuple):
    """A part of a rule's text."""

    text: str
    kind: Literal["word", "state", "mark"]
    child: int | None = None
    """Which child of the rule a state is."""


BETWEEN_IMAGES = Piece(" | ", "mark")


def leaf_words(leaf: Term, algebra: Algebra, word: str | None) -> list[str]:
    """Return the words of a leaf of an image, given what the rule's wildcard read."""
    return [word or _ANY_WORD] if leaf.label == WILDCARD.label else algebra.words(leaf.label)


def _joined(parts: Sequence[list[Piece]], separator: str) -> list[Piece]:
    return [piece for part in parts if part for piece in (Piece(separator, "mark"), *part)][1:]


def image_pieces(rule: Rule, on: str, algebra: Algebra, word: str | None = None) -> list[Piece]:
    """Spell one image of a rule: as words if it is a string, and otherwise as a term."""
    separator = " " if algebra.has_string_values else ", "

    def spell(node: Image, parts: list[list[Piece]]) -> list[Piece]:
        if isinstance(node, Variable):
            index = str(node.child + 1).translate(_SUBSCRIPTS) if len(rule.children) > 1 else ""
            return [Piece(rule.children[node.child] + index, "state", node.child)]
        if not parts and isinstance(algebra, GraphAlgebra) and node.label != WILDCARD.label:
            return [Piece(node.label, "word" if algebra.words(node.label) else "mark")]
        if not parts:
            words = [[Piece(each, "word")] for each in leaf_words(node, algebra, word)]
            return _joined(words, " ") if words or algebra.has_string_values else [Piece(node.label, "mark")]
        if algebra.is_sequence(node.label):
            return _joined(parts, separator)
        return [Piece(algebra.shown(node.label) + "(", "mark"), *_joined(parts, separator), Piece(")", "mark")]

    return rewrite(rule.images[on], spell)


def rule_pieces(node: Application, grammar: Grammar, sides: Sequence[str]) -> list[Piece]:
    """Spell a rule with its images in some interpretations."""
    images = [image_pieces(node.rule, on, grammar.interpretation(on).algebra, node.word) for on in sides]
    return joined_images(node.rule.head, images)


def joined_images(head: str, images: Sequence[list[Piece]]) -> list[Piece]:
    """Spell a rule whose images are spelled."""
    opening, closing = (" → ⟨", "⟩") if len(images) > 1 else (" → ", "")
    return [
        Piece(head, "state"),
        Piece(opening, "mark"),
        *_joined([image or [Piece(EMPTY, "mark")] for image in images], BETWEEN_IMAGES.text),
        Piece(closing, "mark"),
    ]


def number(value: float) -> str:
    """Write a score, a weight or the value of a feature."""
    return f"{value + 0.0:.3f}" if value == 0 or 1e-3 <= abs(value) < 1e6 else f"{value:.2e}"
