"""The tree that stands for a derivation's image, with the rule behind each of its nodes."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, Literal

from vanda_py.algebras.trees import TreeAlgebra
from vanda_py.algebras.tuples import Components, MbotAlgebra
from vanda_py.core.algebra import Algebra
from vanda_py.core.derivation import Derivation
from vanda_py.core.interpretation import WILDCARD
from vanda_py.core.terms import Image, Term, Variable, fold, rewrite
from vanda_py.drawing.notation import EMPTY, leaf_words
from vanda_py.drawing.view import View
from vanda_py.errors import LimitError

MOST_VERTICES = 20_000


@dataclass(eq=False)
class Vertex:
    """A node of an image. `along` runs with the words, and `out` from the words towards the root."""

    label: str
    kind: Literal["word", "state", "symbol"]
    owner: int
    """The number of its rule in the derivation."""
    reading: str = ""
    """For a word that was not typed so, what it stands for."""
    position: float = 0.0
    """Orders the leaves, where the tree does not."""
    children: list[Vertex] = field(default_factory=list)
    span: tuple[int, int] = (0, 0)
    length: float = 0.0
    thickness: float = 0.0
    room: float = 0.0
    start: float = 0.0
    along: float = 0.0
    out: float = 0.0


class _Preorder(list[Vertex]):
    def grow(self, parent: Vertex | None, vertex: Vertex) -> Vertex:
        if len(self) == MOST_VERTICES:
            raise LimitError(f"the image is too large to draw; the limit is {MOST_VERTICES:,} nodes")
        self.append(vertex)
        if parent:
            parent.children.append(vertex)
        return vertex


def image_tree(view: View, derivation: Derivation, on: str) -> list[Vertex]:
    """Return the nodes in preorder: those of a tree, the states of the rules above a string, or else a term's."""
    algebra = view.grammar.interpretation(on).algebra
    if isinstance(algebra, TreeAlgebra | MbotAlgebra):
        return _value_tree(view, on, algebra)
    tree = _term_tree(view, on, algebra)
    if not algebra.keeps_order:
        _move_words(tree, derivation.word_origins(on))
    return tree


def _term_tree(view: View, on: str, algebra: Algebra) -> list[Vertex]:
    tree, is_text = _Preorder(), algebra.has_string_values or not algebra.keeps_order
    pending: list[tuple[Image | None, int, Vertex | None]] = [(None, 0, None)]
    shown: set[int] = set()
    while pending:
        image, owner, parent = pending.pop()
        node = view.nodes[owner]
        if image is None:
            if parent is None or is_text:
                parent = tree.grow(parent, Vertex(node.rule.head, "state", owner))
            pending.append((node.rule.images[on], owner, parent))
        elif isinstance(image, Variable):
            # The components of a tuple are picked one by one, but they are one child.
            if algebra.keeps_order or node.children[image.child] not in shown:
                pending.append((None, node.children[image.child], parent))
            shown.add(node.children[image.child])
        elif image.children:
            if not (is_text or algebra.is_sequence(image.label)):
                parent = tree.grow(parent, Vertex(algebra.shown(image.label), "symbol", owner))
            pending += [(child, owner, parent) for child in reversed(image.children)]
        elif words := leaf_words(image, algebra, node.word):
            for word in words:
                tree.grow(parent, Vertex(word, "word", owner))
        elif algebra.keeps_order and not node.rule.glue:
            tree.grow(parent, Vertex(EMPTY, "symbol", owner))
    return tree


def _move_words(tree: list[Vertex], origins: list[tuple[int, int]]) -> None:
    """Put the words in the order of the value. A leaf that is no word follows the word before it."""
    positions = defaultdict(list)
    for position, (owner, _) in sorted(enumerate(origins), key=lambda pair: pair[1], reverse=True):
        positions[owner].append(position)
    position = -1
    for vertex in tree:
        if vertex.kind == "word":
            position = positions[vertex.owner].pop()
        vertex.position = position + 0.5 * (vertex.kind != "word")


class _Owned(str):
    """A label that remembers its rule while an algebra moves it about."""

    owner: int
    is_word: bool


def _value_tree(view: View, on: str, algebra: Algebra) -> list[Vertex]:
    def evaluate(owner: int, children: list[Any]) -> Any:
        node = view.nodes[owner]

        def apply(image: Image, arguments: list[Any]) -> Any:
            if isinstance(image, Variable):
                return children[image.child]
            label = (node.word or "") if image.label == WILDCARD.label else image.label
            value = algebra.evaluate(label, arguments)
            if isinstance(value, Components) or isinstance(value.label, _Owned):
                return value
            owned = _Owned(value.label)
            owned.owner, owned.is_word = owner, not arguments and bool(algebra.words(label))
            return Term(owned, value.children)

        return rewrite(node.rule.images[on], apply)

    tree = _Preorder()
    value = fold(range(len(view.nodes)), lambda owner: len(view.nodes[owner].children), evaluate)
    top = tree.grow(None, Vertex("**", "symbol", 0)) if isinstance(value, Components) else None
    pending: list[tuple[Any, Vertex | None]] = [(term, top) for term in (value[::-1] if top else [value])]
    while pending:
        term, parent = pending.pop()
        kind: Literal["word", "symbol"] = "word" if term.label.is_word else "symbol"
        vertex = tree.grow(parent, Vertex(str(term.label) or EMPTY, kind, term.label.owner))
        pending += [(child, vertex) for child in reversed(term.children)]
    return tree
