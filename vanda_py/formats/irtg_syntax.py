"""The syntax of Alto's `.irtg` files and of their terms."""

from __future__ import annotations

import functools
import re
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from vanda_py.core.errors import FormatError
from vanda_py.core.terms import Image, Term, Variable
from vanda_py.formats.text import PathLike

if TYPE_CHECKING:
    from lark import Lark, Token

VARIABLE = re.compile(r"\?[0-9]{1,9}")
ALTO_NAME = re.compile(r"[a-zA-Z_*$@+][a-zA-Z0-9_*$@+<>/.-]*")
KEYWORDS = ("interpretation", "feature")

_GRAMMAR = r"""
    file: (declaration | feature | rule)*
    declaration: "interpretation" _name ":" _name
    feature: FEATURE _name ":" _name ("::" _name)? states?
    rule: state _ARROW _name [states] [weight] image*
    states: "(" state ("," state)* ")"
    state: _name [FINAL]
    weight: "[" NUMBER "]"
    image: "[" _name "]" term
    term: (_name | QUESTION) ("(" term ("," term)* ")")?
    _name: NAME | QUOTED

    _ARROW: "->"
    FEATURE: "feature"
    FINAL: "!" | "°"
    NAME: /([a-zA-Z_*$@+]|[^\0-~°])([a-zA-Z0-9_*$@+<>\/.-]|[^\0-~°])*/
    QUESTION: /\?[a-zA-Z0-9_-]*/
    QUOTED: /'[^'\n]*'|"[^"\n]*"/
    NUMBER: /-?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,9})?/
    %ignore /[ \t\r\n\f]+/
    %ignore /\/\/[^\n]*/
    %ignore /\/\*(.|\n)*?\*\//
"""
_EXPECTED = {
    "NAME": "a name",
    "NUMBER": "a weight",
    "LPAR": "'('",
    "RPAR": "')'",
    "LSQB": "'['",
    "RSQB": "']'",
    "COMMA": "','",
    "COLON": "':'",
    "ARROW": "'->'",
}


class State(NamedTuple):
    token: Token
    is_final: bool


class Declaration(NamedTuple):
    name: Token
    algebra: Token


class ImageSyntax(NamedTuple):
    interpretation: Token
    term: Image
    variables: list[Token]


class RuleSyntax(NamedTuple):
    head: State
    label: Token
    children: list[State]
    weight: Token | None
    images: list[ImageSyntax]


def unquoted(token: str) -> str:
    """Return the name that a token spells."""
    return str(token[1:-1] if token[0] in "'\"" else token)


class _Misplaced(Exception):
    def __init__(self, token: Token, reason: str) -> None:
        self.token, self.reason = token, reason


class _Builder:
    """Lark calls these as it reduces, so no parse tree is built and depth does not matter."""

    def file(self, statements: list[Any]) -> list[Any]:
        return statements

    states = file

    def declaration(self, parts: list[Token]) -> Declaration:
        return Declaration(*parts)

    def feature(self, parts: list[Token]) -> NoReturn:
        raise _Misplaced(parts[0], "feature declarations name Java classes and are not supported")

    def rule(self, parts: list[Any]) -> RuleSyntax:
        return RuleSyntax(parts[0], parts[1], parts[2] or [], parts[3], parts[4:])

    def state(self, parts: list[Token]) -> State:
        return State(parts[0], parts[1] is not None)

    def weight(self, parts: list[Token]) -> Token:
        return parts[0]

    def image(self, parts: list[Any]) -> ImageSyntax:
        return ImageSyntax(parts[0], *parts[1])

    def term(self, parts: list[Any]) -> tuple[Image, list[Token]]:
        token, *children = parts
        label = unquoted(token)
        if not VARIABLE.fullmatch(label):
            return Term(label, [child for child, _ in children]), [v for _, below in children for v in below]
        if children or int(label[1:]) == 0:
            raise _Misplaced(token, "a variable cannot have children" if children else "variables count from ?1")
        return Variable(int(label[1:]) - 1), [token]


@functools.cache
def _parser() -> Lark:
    from lark import Lark

    return Lark(_GRAMMAR, parser="lalr", lexer="basic", start=["file", "term"], transformer=_Builder())


class Source(NamedTuple):
    """A text in this syntax, and its name for messages."""

    text: str
    path: PathLike

    def fail(self, place: Any, reason: str) -> NoReturn:
        """Raise the error for a token."""
        line = self.text.split("\n", place.line)[place.line - 1]
        raise FormatError(reason, self.path, place.line, place.column, line.rstrip("\r")) from None

    def parse(self, start: str) -> Any:
        """Parse the whole text as a `file` or a `term`."""
        from lark import UnexpectedCharacters, UnexpectedToken

        try:
            return _parser().parse(self.text, start)
        except _Misplaced as error:
            self.fail(error.token, error.reason)
        except UnexpectedCharacters as error:
            if error.char in "'\"" or self.text.startswith("/*", error.pos_in_stream):
                self.fail(error, "this quote or comment is never closed")
            self.fail(error, f"unexpected {error.char!r}; quote a name that holds it, and start comments with //")
        except UnexpectedToken as error:
            found = "end of text" if error.token.type == "$END" else repr(str(error.token))
            accepted = {name.lstrip("_") for name in error.accepts or error.expected}
            expected = " or ".join(text for name, text in _EXPECTED.items() if name in accepted)
            needs_quotes = "NAME" in accepted and (error.token.type == "NUMBER" or error.token in KEYWORDS)
            hint = "; as a name it needs quotes" if needs_quotes else f"; expected {expected}" * bool(expected)
            self.fail(error, f"unexpected {found}{hint}")


def parse_term(text: str) -> Image:
    """Read a term such as `*(?1, 'für')`."""
    term: Image = Source(text, "<term>").parse("term")[0]
    return term
