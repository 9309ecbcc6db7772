"""The algebras of tree adjoining grammars (Koller and Kuhlmann 2012, "Decomposing TAG algorithms")."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from vanda_py.algebras.siblings import Siblings, place_nodes, tree_facts
from vanda_py.algebras.spans import CONCATENATE, EMPTY, gapped_facts, spell, string_facts
from vanda_py.algebras.trees import TreeWithAritiesAlgebra
from vanda_py.core import limits
from vanda_py.core.algebra import DiscontinuousAlgebra, Pieces
from vanda_py.core.automaton import StringAutomaton
from vanda_py.core.decomposition import Clause, Decomposition, Operation, OperationScheme, goal_relation
from vanda_py.core.terms import Image, Term, preorder, rewrite
from vanda_py.core.vocabulary import Vocabulary, tokenize
from vanda_py.errors import GrammarError, LimitError


class StringPair(NamedTuple):
    """The words left and right of the foot of an auxiliary tree."""

    left: str
    right: str

    def __str__(self) -> str:
        return f"[{self.left} / {self.right}]"


# Each letter is a place between words, so a clause says both how to evaluate and how to parse.
_STRING_OPERATIONS = {
    "*CONC11*": CONCATENATE,
    "*CONC12*": Clause("acde", [(0, "ab"), (1, "bcde")]),
    "*CONC21*": Clause("abce", [(0, "abcd"), (1, "de")]),
    "*WRAP21*": Clause("ad", [(0, "abcd"), (1, "bc")]),
    "*WRAP22*": Clause("acdf", [(0, "abef"), (1, "bcde")]),
}
_NO_WORDS, _NO_WORDS_TWICE = "*E*", "*EE*"
_EMPTY_PAIR = ("empty pair",)


@dataclass(frozen=True)
class _SpanPairs(OperationScheme):
    widths = (2, 4)

    def operation(self, label: str, arity: int) -> Operation:
        if arity:
            return Operation([_STRING_OPERATIONS[label]] if arity == 2 and label in _STRING_OPERATIONS else [])
        if label == _NO_WORDS_TWICE:
            return Operation([Clause("abcd", [(_EMPTY_PAIR, "abcd")])])
        return Operation([Clause("ab", [(EMPTY, "ab")]) if label == _NO_WORDS else spell(label)])


class TagStringAlgebra(DiscontinuousAlgebra):
    """Strings and pairs of strings, under concatenation and wrapping. A value is a `str` or a `StringPair`."""

    name = "tag-string"
    alto_class = "de.up.ling.irtg.algebra.TagStringAlgebra"
    reads_sentences = True

    def words(self, leaf: str) -> list[str]:
        return [] if leaf in (_NO_WORDS, _NO_WORDS_TWICE) else tokenize(leaf)

    def words_of(self, value: str | StringPair) -> list[str]:
        return tokenize(value if isinstance(value, str) else " ".join(value))

    def pieces(self, label: str, arguments: Sequence[Pieces], words: list[Any]) -> Pieces | None:
        if not arguments:
            return [[], []] if label == _NO_WORDS_TWICE else [words]
        clause = _STRING_OPERATIONS.get(label)
        if not clause or [2 * len(each) for each in arguments] != [len(places) for _, places in clause.body]:
            return None
        steps = {
            places[2 * index]: (piece, places[2 * index + 1])
            for (_, places), each in zip(clause.body, arguments, strict=True)
            for index, piece in enumerate(each)
        }
        results: Pieces = []
        for place, stop in zip(clause.result[::2], clause.result[1::2], strict=True):
            results.append([])
            while place != stop:
                piece, place = steps[place]
                results[-1] += piece
        return results

    def evaluate(self, label: str, arguments: Sequence[str | StringPair]) -> str | StringPair:
        strings = [(argument,) if isinstance(argument, str) else argument for argument in arguments]
        pieces = self.pieces(label, [[[string] for string in each] for each in strings], self.words(label))
        if pieces is None:
            shown = ", ".join(repr(str(argument)) for argument in arguments)
            raise GrammarError(f"the {self.name} algebra cannot apply {label} to {shown}")
        results = [" ".join(filter(None, piece)) for piece in pieces]
        return StringPair(*results) if len(results) == 2 else results[0]

    def decompose(self, value: Any) -> Decomposition:
        if isinstance(value, StringPair):
            facts, automaton = gapped_facts(value)
        else:
            automaton = StringAutomaton.of(value)
            facts = string_facts(automaton)
        count = len(automaton.first_arcs) - 1
        facts.require_room(count * count // 2)
        is_sorted = (automaton.arcs["source"] < automaton.arcs["target"]).all()
        first, second = np.nonzero(np.tri(count, k=0 if is_sorted else count, dtype=bool).T)
        facts.add_columns(_EMPTY_PAIR, first, first, second, second)
        return facts.decomposition(_SpanPairs(), automaton)


_HOLE, _FILL = Term("*"), "@"
_HOLE_AT, _FIRST_AT = ("hole",), ("first",)


@dataclass(frozen=True)
class _Contexts(Siblings):
    """A third number in a state is the subtree that its holes stand for."""

    widths = (2, 3)

    def operation(self, label: str, arity: int) -> Operation:
        if (label, arity) == (_HOLE.label, 0):
            return Operation([Clause("abh", [(_HOLE_AT, "abh")])])
        if (label, arity) == (_FILL, 2):
            filled = [Clause(f"ab{g}", [(0, "abh"), (_FIRST_AT, "hcd"), (1, f"cd{g}")]) for g in ("", "g")]
            return Operation([*filled, Clause("ab", [(0, "ab"), (1, "")])])
        if not arity:
            return super().operation(label, arity)
        node, holes = ("node", self.algebra.shown(label)), ("", "h")
        return Operation(
            [Clause(f"cd{h}", [(0, f"ab{h}"), (node, "abcd")]) for h in holes],
            [Clause(f"ac{g or h}", [(0, f"ab{g}"), (1, f"bc{h}")]) for g in holes for h in holes],
        )


class TagTreeAlgebra(TreeWithAritiesAlgebra, DiscontinuousAlgebra):
    """Trees with holes, written `*`. `@(c, t)` fills every hole of `c` with `t`. Values drop a label's `_digits`."""

    name = "tag-tree"
    alto_class = "de.up.ling.irtg.algebra.TagTreeAlgebra"
    keeps_order = has_outlines = False

    def words(self, leaf: str) -> list[str]:
        return [] if leaf == _HOLE.label else super().words(leaf)

    def words_of(self, value: Term) -> list[str]:
        return [word for word in super().words_of(value) if word != _HOLE.label]

    def pieces(self, label: str, arguments: Sequence[Pieces], words: list[Any]) -> Pieces:
        """The holes of a tree cut its leaves into pieces."""
        if not arguments:
            return [[], []] if label == _HOLE.label else [words]
        if (label, len(arguments)) == (_FILL, 2):
            context, filler = arguments
            arguments = [part for piece in context for part in (filler, [piece])][1:]
        results: Pieces = [[]]
        for first, *others in arguments:
            results[-1:] = [results[-1] + first, *others]
        return results

    def evaluate(self, label: str, arguments: Sequence[Term]) -> Term:
        if (label, len(arguments)) != (_FILL, 2):
            return super().evaluate(label, arguments)
        (context, filler), holes = arguments, 0

        def fill(node: Image, children: list[Term]) -> Term:
            nonlocal holes
            assert isinstance(node, Term)
            is_hole = node.label == _HOLE.label and not children
            holes += is_hole
            return filler if is_hole else Term(node.label, children)

        filled = rewrite(context, fill)
        # Several holes copy the filler, which can double a value at each step.
        if holes > 1 and next(islice(preorder(filled), limits.VALUE_SYMBOLS, None), None):
            raise LimitError(f"the value has more than {limits.VALUE_SYMBOLS:,} words and nodes")
        return filled

    def joining(self) -> None:  # type: ignore[override]
        return None

    def decompose(self, value: Any) -> Decomposition:
        if not isinstance(value, Term):
            raise GrammarError(f"the {self.name} algebra takes one tree, not an automaton")
        nodes = list(place_nodes((value,)))
        facts, words = tree_facts(nodes)
        subtrees: Vocabulary[Hashable] = Vocabulary()
        numbers: dict[int, int] = {}
        for node, place, below in reversed(nodes):
            known, children = len(subtrees), range(below, below + len(node.children))
            numbers[place] = subtree = subtrees.add((node.label, *(numbers[child] for child in children)))
            facts.add(_HOLE_AT, place, place + 1, subtree)
            if subtree == known:
                facts.add(_FIRST_AT, subtree, place, place + 1)
        if _HOLE in preorder(value):
            facts.add(goal_relation(3), 0, 1, subtrees.ids[_HOLE.label,])
        else:
            facts.add(goal_relation(2), 0, 1)
        return facts.decomposition(_Contexts(self), words)
