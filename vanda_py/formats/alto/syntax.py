"""The syntax of Alto's `.irtg` and `.auto` files.

file    = ("interpretation" name ":" name)* feature* rule*
feature = "feature" name ":" name ["::" name] [states]
rule    = state "->" name [states] ["[" number "]"] ("[" name "]" term)*
states  = "(" state ("," state)* ")"
state   = name ["!" | "°"]
"""

from __future__ import annotations

import decimal
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple, NoReturn

from vanda_py.core.term_syntax import END, QUOTED, Tokens, unquoted
from vanda_py.core.terms import Image, Term, Variable
from vanda_py.errors import warn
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
# An input method types these in place of blanks and punctuation, and to the syntax they are letters.
_LOOKALIKE = re.compile("[\u00a0\u2000-\u200a\u202f\u3000\uff01\uff08\uff09\uff0c\uff1a\uff1f\uff3b\uff3d]")
_MOST_WARNINGS = 20


class Declaration(NamedTuple):
    """`place` is that of the name; the algebra's is two further on."""

    name: str
    algebra: str
    place: int


class FeatureSyntax(NamedTuple):
    """`kind` names a Java class, and `place` is that of the feature's name."""

    name: str
    kind: str
    arguments: tuple[str, ...]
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

    def warn(self, remarks: Sequence[tuple[int, str]], rest: str) -> None:
        """Warn with the line of each place. If there are many, `rest` says what the others are."""
        shown = remarks[:_MOST_WARNINGS]
        for (_, remark), line in zip(shown, self._lines([place for place, _ in shown]), strict=True):
            warn(f"{self.path}:{line}: {remark}")
        if len(remarks) > len(shown):
            warn(f"{self.path}: {len(remarks) - len(shown):,} more {rest}")

    def warn_of_lookalikes(self) -> None:
        """Warn of bare names that hold what looks like a blank or punctuation. Alone, such punctuation is a word."""
        if _LOOKALIKE.search(self.text):
            places = [at for at, token in enumerate(self.items) if _lookalike(token) and len(token.strip()) != 1]
            remarks = [(at, f"{self.items[at]!r} is one name: {_lookalike(self.items[at])}") for at in places]
            self.warn(remarks, "names hold such characters")

    def _lines(self, places: Sequence[int]) -> list[int]:
        return [self.text.count("\n", 0, offset) + 1 for offset in self.offsets(places)]

    def _starts_line(self, place: int) -> bool:
        return place > 0 and len(set(self._lines([place - 1, place]))) == 2

    def unexpected(self, place: int, expected: str) -> NoReturn:
        token = self.items[place]
        for near in range(place, max(place - 3, -1), -1):
            if advice := _lookalike(self.items[near]):
                self.fail(near, f"unexpected {self.items[near]!r}: {advice}")
        if token.startswith("/*"):
            self.items[place] = "/*"
        elif expected == "a name" and (_NUMBER.fullmatch(token) or token in KEYWORDS):
            self.fail(place, f"unexpected {token!r}; as a name it needs quotes")
        elif len(token) == 1 and not _NAME.match(token) and token not in "[](),:!°'\"?0123456789":
            self.fail(place, f"unexpected {token!r}; quote a name that holds it, and start comments with //")
        elif token not in ("'", '"'):
            self._blame_earlier_line(place, expected)
        super().unexpected(place, expected)

    def _blame_earlier_line(self, place: int, expected: str) -> None:
        """Line breaks mean nothing, so a line that ends too early is noticed only in the next one."""
        if self.items[place] in ("->", *_MARKS) and self._starts_line(place - 1):
            self.fail(place - 2, "this line ends too early: a name or term must follow")
        if self._starts_line(place) and (expected != "a name" or self.items[place] == "["):
            advice = "; close each '(' with a ')'" if "')'" in expected else ""
            self.fail(place - 1, f"expected {expected} after this{advice}")

    def _refuse_further_word(self, place: int) -> None:
        """A name after an image starts the next rule, unless it stands on the image's line without an arrow."""
        if self.items[place + 1] in ("->", *_MARKS) or self.items[place] in KEYWORDS:
            return
        last, token = self.items[place - 1 : place + 1]
        if (_NAME.fullmatch(token) or _QUESTION.fullmatch(token)) and not self._starts_line(place):
            advice = "an image is one term, so write several words as 'New York' or *(New, York)"
            self.fail(place, f"unexpected {token!r}: {_lookalike(token) or _lookalike(last) or advice}")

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

    def statements(self) -> Iterator[Declaration | FeatureSyntax | RuleSyntax]:
        """Yield the declarations and rules, and collect the final states."""
        items, place = self.items, 0
        while items[place] != END:
            if items[place] == "interpretation":
                yield Declaration(self._name(place + 1), self._name(self._skip(place + 2, ":")), place + 1)
                place += 4
            else:
                statement, place = self._feature(place + 1) if items[place] == "feature" else self._rule(place)
                yield statement

    def _feature(self, start: int) -> tuple[FeatureSyntax, int]:
        name, kind, place = self._name(start), self._name(self._skip(start + 1, ":")), start + 3
        if self.items[place] == ":":
            kind, place = f"{kind}::{self._name(self._skip(place + 1, ':'))}", place + 3
        arguments, place = self._states(place)
        return FeatureSyntax(name, kind, arguments, start), place

    def _states(self, place: int) -> tuple[tuple[str, ...], int]:
        states: list[str] = []
        while self.items[place] == ("," if states else "("):
            state, place = self._state(place + 1)
            states.append(state)
        return tuple(states), self._skip(place, ")") if states else place

    def _rule(self, place: int) -> tuple[RuleSyntax, int]:
        items = self.items
        head, place = self._state(place)
        label_place = self._skip(place, "->")
        label = self._name(label_place)
        children, place = self._states(label_place + 1)
        weight_place, images, self._rank = None, [], len(children)
        if items[place] == "[" and _NUMBER.fullmatch(items[place + 1]):
            weight_place, place = place + 1, self._skip(place + 2, "]")
        while items[place] == "[":
            name, name_place = self._name(place + 1), place + 1
            term, place = self.term(self._skip(place + 2, "]"), self.leaf)
            images.append((name, term, name_place))
        if images and items[place] != END:
            self._refuse_further_word(place)
        return RuleSyntax(head, label, children, label_place, weight_place, images), place


def _lookalike(token: str) -> str:
    """Explain the first character of a bare name that only looks like syntax, if there is one."""
    match = None if token.startswith(("'", '"', "/*")) else _LOOKALIKE.search(token)
    if not match:
        return ""
    plain = unicodedata.normalize("NFKC", match[0])
    meant = "a plain blank" if plain == " " else f"a plain {plain!r}"
    return (
        f"U+{ord(match[0]):04X} ({unicodedata.name(match[0]).lower()}) counts as a letter; type {meant}, or use quotes"
    )


def parse_term(text: str) -> Image:
    """Read a term such as `*(?1, 'für')`."""
    source = Source(text, "<term>")
    term, place = source.term(0, source.leaf)
    if source.items[place] != END:
        source.unexpected(place, "the end of the term")
    return term
