"""Pairs and rules as short strings with one character a symbol, which Python searches and hashes quickly.

A rule's children are the digits from 1, in the order of its source side. A tree is spelled `f(g(a)b)`. A digit
may stand for a subtree or, before a bracket, for a label alone.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from vanda_py.algebras.curried import APPLY
from vanda_py.algebras.strings import StringAlgebra
from vanda_py.core.terms import Image, Term, Variable, rewrite
from vanda_py.core.vocabulary import Vocabulary, tokenize

VARIABLES = "1234"
_FIRST_SYMBOL = 0x100
_NO_SYMBOLS = str.maketrans("", "", VARIABLES + "()")
_APPLIED_VARIABLE = re.compile(rf"([{VARIABLES}])\(")


class Pattern(NamedTuple):
    """The two sides of a rule, or of a pair, which is a rule without children."""

    source: str
    target: str

    @property
    def rank(self) -> int:
        """The number of children."""
        return len(self.source) - len(symbols_of(self.source))

    @property
    def is_filler(self) -> bool:
        """Whether the rule reads a word and passes on the meaning of its one child."""
        return self.target == VARIABLES[0]

    @property
    def is_word(self) -> bool:
        """Whether the rule means one symbol and has no children."""
        return len(self.target) == 1 and not self.is_filler

    @property
    def applied(self) -> list[str]:
        """The variables that stand for a label alone."""
        return _APPLIED_VARIABLE.findall(self.target)


class Analysis(NamedTuple):
    """A derivation of a pair, without states."""

    rule: Pattern
    children: tuple[Analysis, ...]

    def rules(self) -> list[Pattern]:
        """Return the rule of each step."""
        return [self.rule, *(rule for child in self.children for rule in child.rules())]

    def target(self) -> str:
        """Return the target side that it derives."""
        parts = {ord(variable): child.target() for variable, child in zip(VARIABLES, self.children, strict=False)}
        return self.rule.target.translate(parts)


def symbols_of(side: str) -> str:
    """Return a side without variables and brackets."""
    return side.translate(_NO_SYMBOLS)


def subtrees(tree: str) -> Iterator[tuple[int, int]]:
    """Yield the start and stop of each subtree."""
    opened: list[int] = []
    for place, character in enumerate(tree):
        if character == ")":
            yield opened.pop(), place + 1
        elif tree[place + 1 : place + 2] == "(":
            opened.append(place)
        elif character != "(":
            yield place, place + 1


def parent_of(tree: str, place: int) -> tuple[str, int]:
    """Return the label above the node at a place, and how many siblings stand before the node."""
    depth = siblings = 0
    while depth >= 0:
        place -= 1
        depth += (tree[place] == ")") - (tree[place] == "(")
        siblings += depth == 0 and tree[place] not in "()"
    return tree[place - 1], siblings


class Alphabet:
    """Gives each word or label of one side its character, and turns sides back into images."""

    def __init__(self, trees: bool) -> None:
        self.trees, self.symbols = trees, Vocabulary[str]()

    def encode(self, value: str | Term) -> str:
        """Spell a sentence or a tree."""
        if isinstance(value, str):
            return "".join(map(self._character, tokenize(value)))

        def spell(node: Image, children: list[str]) -> str:
            assert isinstance(node, Term)
            return self._character(node.label) + (f"({''.join(children)})" if children else "")

        return rewrite(value, spell)

    def _character(self, symbol: str) -> str:
        return chr(_FIRST_SYMBOL + self.symbols.add(symbol))

    def name(self, symbol: str) -> str:
        """Return the word or label that a character stands for."""
        return self.symbols.names[ord(symbol) - _FIRST_SYMBOL]

    def names(self, side: str) -> list[str]:
        """Return the words or labels of a side."""
        return list(map(self.name, symbols_of(side)))

    def image(self, side: str) -> Image:
        """Return a side as a term."""
        if self.trees and not side:
            return Term("_")
        return self._tree(side) if self.trees else StringAlgebra().join(list(map(self._leaf, side)))

    def _leaf(self, character: str) -> Image:
        return Variable(VARIABLES.index(character)) if character in VARIABLES else Term(self.name(character))

    def _tree(self, side: str) -> Image:
        levels: list[list[Image]] = [[]]
        for character in side:
            if character == "(":
                levels.append([])
            elif character == ")":
                children = levels.pop()
                top = levels[-1].pop()
                levels[-1].append(Term(top.label, children) if isinstance(top, Term) else Term(APPLY, [top, *children]))
            else:
                levels[-1].append(self._leaf(character))
        return levels[0][0]


def numbers_of(symbols: Iterable[str]) -> list[int]:
    """Return the numbers that symbols have in their alphabet."""
    return [ord(symbol) - _FIRST_SYMBOL for symbol in symbols]
