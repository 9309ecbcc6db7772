"""What every algebra provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from vanda_py.core.decomposition import Decomposition
from vanda_py.core.terms import Image
from vanda_py.core.vocabulary import tokenize
from vanda_py.errors import GrammarError


class Algebra(ABC):
    """Gives terms their values. `str` of a value is how it is printed."""

    name: str
    """The short name that files use. The default is the class's name."""

    alto_class: str
    """The name of the same algebra in Alto. The default is `name`."""

    has_string_values: ClassVar[bool] = False
    """Whether a value is just its yield, so that Earley's algorithm can parse it."""

    reads_sentences: ClassVar[bool] = False
    """Whether an input is a row of words, and so may be empty or a lattice."""

    keeps_order: ClassVar[bool] = True
    """Whether the words of a value are the leaves of its term from left to right, as features assume."""

    has_outlines: ClassVar[bool] = False
    """Whether two terms have the same value only if they differ in nothing but `is_sequence` and `shown`."""

    def __init_subclass__(cls) -> None:
        cls.name = getattr(cls, "name", cls.__name__)
        cls.alto_class = getattr(cls, "alto_class", cls.name)

    @abstractmethod
    def evaluate(self, label: str, arguments: Sequence[Any]) -> Any:
        """Apply one operation to the values of its arguments."""

    def decompose(self, value: Any) -> Decomposition:
        """Return the automaton of the terms that have this value. Without it, the algebra is for output only."""
        raise GrammarError(f"the {self.name} algebra has no decomposition, so it cannot be the input")

    def read(self, text: str) -> Any:
        """Return the value that a line of input stands for."""
        return text

    def words_of(self, value: Any) -> list[str]:
        """Return the words of a value in their order."""
        return tokenize(str(value))

    def require_support(self, interpretation: str) -> None:  # noqa: B027
        """Raise a `GrammarError` if this algebra is known by name only."""

    def shown(self, label: str) -> str:
        """Return a label as values show it."""
        return label

    def words(self, leaf: str) -> list[str]:
        """Return the words that a leaf adds to the yield, which is what features read."""
        return [self.shown(leaf)] if self.shown(leaf) else []

    def is_sequence(self, label: str) -> bool:
        """Say whether an operation only puts its arguments side by side, leaving no trace of itself."""
        return False

    def join(self, parts: Sequence[Image]) -> Image:
        """Return a term that puts `parts` side by side."""
        raise NotImplementedError(f"the {self.name} algebra cannot join terms")

    def with_arity(self, label: str, arity: int) -> str:
        """Return the label for the same operation on another number of arguments."""
        return label

    def joining(self) -> Algebra | None:
        """Return an algebra that agrees with this one and has `join`, for binarization, or None."""
        return None

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other)

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class UnsupportedAlgebra(Algebra):
    """Stands for an algebra that a file names and that we lack, so that the other interpretations work."""

    def __init__(self, name: str) -> None:
        self.name = self.alto_class = name

    def evaluate(self, label: str, arguments: Sequence[Any]) -> Any:
        raise GrammarError(f"the algebra {self.name} is not supported")

    def require_support(self, interpretation: str) -> None:
        raise GrammarError(f"[{interpretation}] is over {self.name}, which is not supported")
