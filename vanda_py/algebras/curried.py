"""Trees in which a label can be a value of its own, so that one rule serves every verb."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from vanda_py.algebras.trees import TreeAlgebra
from vanda_py.core.decomposition import Decomposition
from vanda_py.core.grammar import Grammar
from vanda_py.core.terms import Term
from vanda_py.errors import VandaError

APPLY = "_apply_"


class CurriedTreeAlgebra(TreeAlgebra):
    """`_apply_` gives the root of its first argument further children: `_apply_(f(a), b, c)` is `f(a,b,c)`."""

    name = alto_class = "curried-tree"
    keeps_order = has_outlines = False

    def evaluate(self, label: str, arguments: Sequence[Term]) -> Term:
        if label == APPLY and arguments:
            function, *further = arguments
            return Term(function.label, [*function.children, *further])
        return Term(label, arguments)

    def decompose(self, value: Term | Grammar) -> Decomposition:
        if not isinstance(value, Term):
            raise VandaError(f"the {self.name} algebra takes only a tree as its input")
        return Decomposition.explore(value, _splits)

    def joining(self) -> None:  # type: ignore[override]
        return None


def _splits(tree: Term) -> Iterator[tuple[str, Sequence[object]]]:
    yield tree.label, tree.children
    for kept in range(len(tree.children)):
        yield APPLY, (Term(tree.label, tree.children[:kept]), *tree.children[kept:])
