"""The algebras in which derivations are evaluated."""

from vanda_py.algebras.apply_modify import ApplyModifyGraphAlgebra
from vanda_py.algebras.curried import CurriedTreeAlgebra
from vanda_py.algebras.graphs import GraphAlgebra
from vanda_py.algebras.sets import SetAlgebra, SubsetAlgebra
from vanda_py.algebras.strings import StringAlgebra, WideStringAlgebra
from vanda_py.algebras.tag import TagStringAlgebra, TagTreeAlgebra
from vanda_py.algebras.trees import (
    BinarizingTreeAlgebra,
    BinarizingTreeWithAritiesAlgebra,
    TreeAlgebra,
    TreeWithAritiesAlgebra,
)
from vanda_py.algebras.tuples import LcfrsAlgebra, MbotAlgebra
from vanda_py.algebras.unification import FeatureStructureAlgebra
from vanda_py.core.algebra import Algebra
from vanda_py.core.registry import Registry

_BUILT_IN: tuple[type[Algebra], ...] = (
    StringAlgebra,
    WideStringAlgebra,
    TreeAlgebra,
    BinarizingTreeAlgebra,
    TreeWithAritiesAlgebra,
    BinarizingTreeWithAritiesAlgebra,
    CurriedTreeAlgebra,
    TagStringAlgebra,
    TagTreeAlgebra,
    LcfrsAlgebra,
    MbotAlgebra,
    GraphAlgebra,
    ApplyModifyGraphAlgebra,
    SetAlgebra,
    SubsetAlgebra,
    FeatureStructureAlgebra,
)
ALGEBRAS: Registry[Algebra] = Registry("vanda_py.algebras", ((kind.name, kind) for kind in _BUILT_IN))
"""The algebras that a file may name: the built-in ones, and those that installed packages register."""
