"""Trees. A value is a `Term`."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence

from vanda_py.algebras.brackets import parse_tree
from vanda_py.algebras.siblings import Siblings, automaton_facts, automaton_rules, place_nodes, tree_facts
from vanda_py.core.algebra import Algebra
from vanda_py.core.decomposition import Decomposition, goal_relation
from vanda_py.core.grammar import Grammar
from vanda_py.core.terms import Image, Term, preorder
from vanda_py.errors import VandaError

SIBLINGS = "_@_"
_ARITY = re.compile(r"_[0-9]+$")


class TreeAlgebra(Algebra):
    """Every term denotes itself."""

    name = "tree"
    alto_class = "de.up.ling.irtg.algebra.TreeAlgebra"
    has_outlines = True

    def evaluate(self, label: str, arguments: Sequence[Term]) -> Term:
        if len(arguments) == 1 and self.is_sequence(label):
            return arguments[0]
        children: list[Image] = []
        for argument in arguments:
            is_list = argument.children and self.is_sequence(argument.label)
            children += argument.children if is_list else (argument,)
        return Term(self.shown(label), children)

    def read(self, text: str) -> Term:
        return parse_tree(text)

    def words_of(self, value: Term) -> list[str]:
        return [node.label for node in preorder(value) if isinstance(node, Term) and node.label and not node.children]

    def decompose(self, value: Term | Grammar) -> Decomposition:
        if isinstance(value, Grammar):
            if self.is_sequence(SIBLINGS):
                return automaton_facts(value).decomposition(Siblings(self))
            return automaton_rules(value, self.shown)
        if not isinstance(value, Term):
            raise VandaError(f"a tree algebra cannot take a {type(value).__name__} as its input")
        trees = value.children if value.children and self.is_sequence(value.label) else (value,)
        facts, words = tree_facts(list(place_nodes(trees)))
        facts.add(goal_relation(2), 0, len(trees))
        return facts.decomposition(Siblings(self), words)

    def joining(self) -> Algebra:
        return BinarizingTreeAlgebra()


class BinarizingTreeAlgebra(TreeAlgebra):
    """Trees in which `_@_` joins lists of siblings: `f(_@_(a,b),c)` is `f(a,b,c)`."""

    name = "binarizing-tree"
    alto_class = "de.up.ling.irtg.algebra.BinarizingTreeAlgebra"

    def is_sequence(self, label: str) -> bool:
        return label == SIBLINGS

    def join(self, parts: Sequence[Image]) -> Image:
        if not parts:
            return Term("_")
        return functools.reduce(lambda left, right: Term(SIBLINGS, (left, right)), parts)


class TreeWithAritiesAlgebra(TreeAlgebra):
    """Trees whose labels end in `_` and their number of children, which values do not show."""

    name = "tree-with-arities"
    alto_class = "de.up.ling.irtg.algebra.TreeWithAritiesAlgebra"

    def shown(self, label: str) -> str:
        return _ARITY.sub("", label)

    def with_arity(self, label: str, arity: int) -> str:
        return f"{self.shown(label)}_{arity}"

    def joining(self) -> Algebra:
        return BinarizingTreeWithAritiesAlgebra()


class BinarizingTreeWithAritiesAlgebra(TreeWithAritiesAlgebra, BinarizingTreeAlgebra):
    """Trees with both conventions."""

    name = "binarizing-tree-with-arities"
    alto_class = "de.up.ling.irtg.algebra.BinarizingTreeWithAritiesAlgebra"
