"""Reads terms such as `f(a, 'b c')`, for tree inputs and for the images of `.irtg` files."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Sequence
from typing import NoReturn

from vanda_py.core.terms import Image, Term
from vanda_py.errors import FormatError, VandaError

END = ""
QUOTED = r"""'[^'\n]*'|"[^"\n]*\""""
_PUNCTUATION = frozenset(["(", ")", ",", "'", '"', END])
# In a tree, unlike in a grammar, any word may stand bare.
_TREE_TOKEN = re.compile(rf"""[ \t\r\n]*({QUOTED}|[^ \t\r\n(),'"][^ \t\r\n(),]*|[^ \t\r\n]|\Z)""")


class Tokens:
    """A text cut up by a pattern whose one group is a token, and is empty at the end.

    Places are indices of tokens. Lines and columns are worked out only for a message.
    """

    def __init__(self, text: str, pattern: re.Pattern[str], path: object) -> None:
        self.text, self.path, self._pattern = text, str(path), pattern
        self.items: list[str] = pattern.findall(text)

    def offsets(self, places: Sequence[int]) -> list[int]:
        """Return where some tokens start in the text. The end counts as the last token."""
        places = [place - (self.items[place] == END and place > 0) for place in places]
        matches = itertools.islice(self._pattern.finditer(self.text), max(places, default=0) + 1)
        starts = [match.start(1) for match in matches]
        return [starts[place] for place in places]

    def fail(self, place: int, reason: str) -> NoReturn:
        """Raise the error for a token."""
        (offset,) = self.offsets([place])
        line_start = self.text.rfind("\n", 0, offset) + 1
        line = self.text[line_start:].partition("\n")[0].rstrip("\r")
        raise FormatError(reason, self.path, self.text.count("\n", 0, offset) + 1, offset - line_start + 1, line)

    def unexpected(self, place: int, expected: str) -> NoReturn:
        """Raise the error for a token that does not belong where it is."""
        token = self.items[place]
        if token in ("'", '"', "/*"):
            self.fail(place, "this quote or comment is never closed")
        self.fail(place, f"unexpected {repr(token) if token else 'end of text'}; expected {expected}")

    def term(self, place: int, leaf: Callable[[int], Image]) -> tuple[Image, int]:
        """Read the term that starts at a place, and return it with the place after it.

        `leaf` reads a token as a term without children, or fails.
        """
        items = self.items
        unfinished: list[tuple[str, list[Image]]] = []
        while True:
            node = leaf(place)
            place += 1
            if items[place] == "(":
                if not isinstance(node, Term):
                    self.fail(place - 1, "a variable cannot have children")
                unfinished.append((node.label, []))
                place += 1
                continue
            while unfinished:
                unfinished[-1][1].append(node)
                place += 1
                if items[place - 1] == ",":
                    break
                if items[place - 1] != ")":
                    self.unexpected(place - 1, "')' or ','")
                node = Term(*unfinished.pop())
            else:
                return node, place


def unquoted(token: str) -> str:
    """Return the name that a token spells."""
    return token[1:-1] if token[0] in "'\"" else token


def read_term(text: str) -> Term:
    """Read a tree that is written as a term. Nothing in it is a variable."""
    tokens = Tokens(text, _TREE_TOKEN, "<tree>")

    def leaf(place: int) -> Term:
        if tokens.items[place] in _PUNCTUATION:
            tokens.unexpected(place, "a label")
        return Term(unquoted(tokens.items[place]))

    try:
        tree, place = tokens.term(0, leaf)
        if tokens.items[place] != END:
            tokens.unexpected(place, "the end of the tree")
    except FormatError as error:
        raise VandaError(f"not a tree: column {error.column}: {error.reason}") from None
    assert isinstance(tree, Term)
    return tree
