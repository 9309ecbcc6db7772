"""Terms: rule images, derivation trees and the values of tree algebras.

Nothing here recurses, so a term may be any number of levels deep.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

Node = TypeVar("Node")
Result = TypeVar("Result")

_BARE_LABEL = re.compile(r"[a-zA-Z*+_][a-zA-Z0-9_*+-]*")


def quote_label(label: str) -> str:
    """Quote a tree label as Alto does when it prints a tree."""
    if _BARE_LABEL.fullmatch(label):
        return label
    return f'"{label}"' if "'" in label else f"'{label}'"


@dataclass(frozen=True, slots=True)
class Variable:
    """Stands for a child of a rule in its image. `Variable(0)` is written `?1`."""

    child: int

    def __str__(self) -> str:
        return f"?{self.child + 1}"


class Term:
    """A label with any number of children."""

    __slots__ = ("children", "label")

    def __init__(self, label: str, children: Iterable[Term | Variable] = ()) -> None:
        self.label = label
        self.children = tuple(children)

    def format(self, quote: Callable[[str], str] = quote_label, comma: str = ",") -> str:
        """Write the term as `f(a,b)`."""
        parts: list[str] = []
        pending: list[Term | Variable | str] = [self]
        while pending:
            node = pending.pop()
            if not isinstance(node, Term):
                parts.append(str(node))
                continue
            parts.append(quote(node.label))
            if node.children:
                parts.append("(")
                pending.append(")")
                for child in reversed(node.children):
                    pending += (child, comma)
                pending.pop()
        return "".join(parts)

    def _key(self) -> tuple[tuple[str, int] | Variable, ...]:
        return tuple((n.label, len(n.children)) if isinstance(n, Term) else n for n in preorder(self))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __str__(self) -> str:
        return self.format()

    def __repr__(self) -> str:
        return f"<Term {self}>"


Image = Term | Variable


def preorder(term: Image) -> Iterator[Image]:
    """Yield every node, parents first and left to right."""
    pending = [term]
    while pending:
        node = pending.pop()
        yield node
        if isinstance(node, Term):
            pending += reversed(node.children)


def variables(term: Image) -> list[int]:
    """Return the children that an image mentions, left to right."""
    return [node.child for node in preorder(term) if isinstance(node, Variable)]


def fold(
    nodes: Sequence[Node], arity: Callable[[Node], int], combine: Callable[[Node, list[Result]], Result]
) -> Result:
    """Compute bottom-up over a tree that is given as its nodes in preorder."""
    stack: list[Result] = []
    for node in reversed(nodes):
        cut = len(stack) - arity(node)
        stack[cut:] = [combine(node, stack[cut:][::-1])]
    return stack[0]


def rewrite(term: Image, rebuild: Callable[[Image, list[Result]], Result]) -> Result:
    """Compute bottom-up over a term."""
    return fold(list(preorder(term)), lambda n: len(n.children) if isinstance(n, Term) else 0, rebuild)
