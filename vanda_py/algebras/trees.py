"""Trees. A value is a `Term`."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence

from vanda_py.core.algebra import Algebra
from vanda_py.core.terms import Image, Term

SIBLINGS = "_@_"
_ARITY = re.compile(r"_[0-9]+$")


class TreeAlgebra(Algebra):
    """Every term denotes itself."""

    name = "tree"
    alto_class = "de.up.ling.irtg.algebra.TreeAlgebra"

    def evaluate(self, label: str, arguments: Sequence[Term]) -> Term:
        children: list[Image] = []
        for argument in arguments:
            is_list = argument.children and self.is_sequence(argument.label)
            children += argument.children if is_list else (argument,)
        return Term(self.shown(label), children)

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

    def joining(self) -> Algebra:
        return BinarizingTreeWithAritiesAlgebra()


class BinarizingTreeWithAritiesAlgebra(TreeWithAritiesAlgebra, BinarizingTreeAlgebra):
    """Trees with both conventions."""

    name = "binarizing-tree-with-arities"
    alto_class = "de.up.ling.irtg.algebra.BinarizingTreeWithAritiesAlgebra"
