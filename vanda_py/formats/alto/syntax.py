"""The syntax of Alto's `.irtg` and `.auto` files.

file  = ("interpretation" name ":" name)* rule*
rule  = state "->" name ["(" state ("," state)* ")"] ["[" number "]"] ("[" name "]" term)*
state = name ["!" | "°"]
"""

from __future__ import annotations

import decimal
import re
from collections.abc import Iterator
from typing import NamedTuple, NoReturn

from vanda_py.core.term_syntax import END, QUOTED, Tokens, unquoted
from vanda_py.core.terms import Image, Term, Variable
from vanda_py.formats.files import PathLike

VARIABLE = re.compile(r"\?[0-9]{1,9}")
ALTO_NAME = re.compile(r"[a-zA-Z_*$@+][a-zA-Z0-9_*$@+<>/.-]*")
KEYWORDS = ("interpretation", "feature")

# In a string algebra `*` concatenates, so the word * has another spelling.
STAR, ESCAPED_STAR = "*", "__*__"
# Weights go through decimals where a float would underflow.
DECIMALS = decimal.Context(prec=17, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)

_LETTER = r"a-zA-Z_*$@+\x7f-\xaf\xb1-\U0010ffff"
_NAME = re.compile(rf"[{_LETTER}][{_LETTER}0-9<>/.-]*|{QUOTED}")
_NUMBER = re.compile(r"-?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,9})?")
_QUESTION = re.compile(r"\?[a-zA-Z0-9_-]*")
_SKIPPED = r"(?:[ \t\r\n\f]+|//[^\n]*|/\*.*?\*/)*+"
# An unclosed comment takes the rest of the text with it, so that it is searched only once.
_TOKEN = re.compile(
    rf"{_SKIPPED}([][(),]|{_NAME.pattern}|->|{_QUESTION.pattern}|{_NUMBER.pattern}|/\*.*|.|\Z)", re.DOTALL
)
_MARKS = ("!", "°")


class Declaration(NamedTuple):
    """`place` is that of the name; the algebra's is two further on."""

    name: str
    algebra: str
    place: int


class RuleSyntax(NamedTuple):
    """Places are those of tokens, for messages."""

    head: str
    label: str
    children: tuple[str, ...]
    place: int
    weight_place: int | None
    images: list[tuple[str, Image, int]]
    """The interpretation, the term and the place of the interpretation's name."""


class Source(Tokens):
    """A text in this syntax."""

    def __init__(self, text: str, path: PathLike) -> None:
        super().__init__(text, _TOKEN, path)
        self.finals: list[str] = []
        self._leaves: dict[str, Image] = {}
        self._names: dict[str, str] = {}
        self._rank = 1 << 31

    def unexpected(self, place: int, expected: str) -> NoReturn:
        token = self.items[place]
        if token.startswith("/*"):
            self.items[place] = "/*"
        elif expected == "a name" and (_NUMBER.fullmatch(token) or token in KEYWORDS):
            self.fail(place, f"unexpected {token!r}; as a name it needs quotes")
        elif len(token) == 1 and not _NAME.match(token) and token not in "[](),:!°'\"?0123456789":
            self.fail(place, f"unexpected {token!r}; quote a name that holds it, and start comments with //")
        super().unexpected(place, expected)

    def _name(self, place: int) -> str:
        token = self.items[place]
        if token not in self._names:
            if not _NAME.fullmatch(token) or token in KEYWORDS:
                self.unexpected(place, "a name")
            self._names[token] = unquoted(token)
        return self._names[token]

    def _skip(self, place: int, token: str) -> int:
        if self.items[place] != token:
            self.unexpected(place, repr(token))
        return place + 1

    def _state(self, place: int) -> tuple[str, int]:
        name = self._name(place)
        if self.items[place + 1] not in _MARKS:
            return name, place + 1
        self.finals.append(name)
        return name, place + 2

    def leaf(self, place: int) -> Image:
        """Read a token of a term."""
        token = self.items[place]
        node = self._leaves.get(token)
        if node is None:
            label = token if _QUESTION.fullmatch(token) else self._name(place)
            if VARIABLE.fullmatch(label) and int(label[1:]) == 0:
                self.fail(place, "variables count from ?1")
            node = self._leaves[token] = Variable(int(label[1:]) - 1) if VARIABLE.fullmatch(label) else Term(label)
        if type(node) is Variable and node.child >= self._rank:
            self.fail(place, f"the rule has {self._rank} {'child' if self._rank == 1 else 'children'}")
        return node

    def statements(self) -> Iterator[Declaration | RuleSyntax]:
        """Yield the declarations and rules, and collect the final states."""
        items, place = self.items, 0
        while items[place] != END:
            if items[place] == "feature":
                self.fail(place, "feature declarations name Java classes and are not supported")
            if items[place] == "interpretation":
                yield Declaration(self._name(place + 1), self._name(self._skip(place + 2, ":")), place + 1)
                place += 4
            else:
                rule, place = self._rule(place)
                yield rule

    def _rule(self, place: int) -> tuple[RuleSyntax, int]:
        items = self.items
        head, place = self._state(place)
        label_place = self._skip(place, "->")
        label, place = self._name(label_place), label_place + 1
        children: list[str] = []
        while items[place] == ("," if children else "("):
            child, place = self._state(place + 1)
            children.append(child)
        place = self._skip(place, ")") if children else place
        weight_place, images, self._rank = None, [], len(children)
        if items[place] == "[" and _NUMBER.fullmatch(items[place + 1]):
            weight_place, place = place + 1, self._skip(place + 2, "]")
        while items[place] == "[":
            name, name_place = self._name(place + 1), place + 1
            term, place = self.term(self._skip(place + 2, "]"), self.leaf)
            images.append((name, term, name_place))
        return RuleSyntax(head, label, tuple(children), label_place, weight_place, images), place


def parse_term(text: str) -> Image:
    """Read a term such as `*(?1, 'für')`."""
    source = Source(text, "<term>")
    term, place = source.term(0, source.leaf)
    if source.items[place] != END:
        source.unexpected(place, "the end of the term")
    return term
