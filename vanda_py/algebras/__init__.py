"""The algebras in which derivations are evaluated."""

from vanda_py.algebras.strings import StringAlgebra, WideStringAlgebra
from vanda_py.algebras.tag import TagStringAlgebra, TagTreeAlgebra
from vanda_py.algebras.trees import (
    BinarizingTreeAlgebra,
    BinarizingTreeWithAritiesAlgebra,
    TreeAlgebra,
    TreeWithAritiesAlgebra,
)
from vanda_py.core.algebra import Algebra

ALGEBRAS: dict[str, Algebra] = {
    algebra.name: algebra
    for algebra in (
        StringAlgebra(),
        WideStringAlgebra(),
        TreeAlgebra(),
        BinarizingTreeAlgebra(),
        TreeWithAritiesAlgebra(),
        BinarizingTreeWithAritiesAlgebra(),
        TagStringAlgebra(),
        TagTreeAlgebra(),
    )
}
"""The algebras that a file may name. A file never names code to load."""
