"""What every algebra provides."""

from __future__ import annotations

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, ClassVar, NamedTuple

from vanda_py.core.decomposition import Decomposition
from vanda_py.core.terms import Image
from vanda_py.core.vocabulary import tokenize
from vanda_py.errors import GrammarError

Pieces = list[list[Any]]
"""The stretches of a value that stay unbroken in every larger value, each as a list of words."""


class Algebra(ABC):
    """Gives terms their values. `str` of a value is how it is printed.

    `evaluate` makes an algebra an output, and `read` and `decompose` make it an input. The rest has defaults.
    """

    name: str
    """The short name that files use. The default is the class's name."""

    alto_class: str
    """The name of the same algebra in Alto. The default is `name`."""

    def __init_subclass__(cls) -> None:
        if not inspect.isabstract(cls):
            cls.name = getattr(cls, "name", cls.__name__)
            cls.alto_class = getattr(cls, "alto_class", cls.name)

    @abstractmethod
    def evaluate(self, label: str, arguments: Sequence[Any]) -> Any:
        """Apply one operation to the values of its arguments."""

    def read(self, text: str) -> Any:
        """Return the value that a line of input stands for."""
        return text

    def decompose(self, value: Any) -> Decomposition:
        """Return the automaton of the terms that have this value. Without it, the algebra is for output only."""
        raise GrammarError(f"the {self.name} algebra has no decomposition, so it cannot be the input")

    def identity(self, value: Any) -> Hashable:
        """Return what equal values have in common, for unique k-best lists."""
        return str(value)

    # Settings.

    options = ""
    """What the algebra needs besides its name, as text. A model directory stores it."""

    def with_options(self, options: str) -> Algebra:
        """Return this algebra with other `options`."""
        raise GrammarError(f"the {self.name} algebra takes no options")

    def require_support(self, interpretation: str) -> None:  # noqa: B027
        """Raise a `GrammarError` if the algebra cannot work as it stands."""

    # Words: features, alignments and drawings go by these.

    keeps_order: ClassVar[bool] = True
    """Whether the words of a value are the leaves of its term from left to right."""

    def words(self, leaf: str) -> list[str]:
        """Return the words that a leaf adds to the value."""
        return [self.shown(leaf)] if self.shown(leaf) else []

    def words_of(self, value: Any) -> list[str]:
        """Return the words of a value in their order."""
        return tokenize(str(value))

    def with_words(self, leaf: str, words: Sequence[str]) -> Any:
        """Return the value of a leaf with other words in place of its own, to see where they end up."""
        return self.evaluate(" ".join(words) or leaf, [])

    # The shape of terms: these allow Earley's algorithm, binarization and quick unique k-best lists.

    has_string_values: ClassVar[bool] = False
    """Whether a value is just its words, so that Earley's algorithm can parse it."""

    reads_sentences: ClassVar[bool] = False
    """Whether an input is a row of words, and so may be empty or a lattice."""

    has_outlines: ClassVar[bool] = False
    """Whether two terms have the same value only if they differ in nothing but `is_sequence` and `shown`."""

    def shown(self, label: str) -> str:
        """Return a label as values show it."""
        return label

    def is_sequence(self, label: str) -> bool:
        """Say whether an operation only puts its arguments side by side, leaving no trace of itself."""
        return False

    def joining(self) -> Algebra | None:
        """Return an algebra that agrees with this one and has `join`, for binarization, or None."""
        return None

    def join(self, parts: Sequence[Image]) -> Image:
        """Return a term that puts `parts` side by side."""
        raise NotImplementedError(f"the {self.name} algebra cannot join terms")

    def with_arity(self, label: str, arity: int) -> str:
        """Return the label for the same operation on another number of arguments."""
        return label

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Algebra) and type(self) is type(other) and self.options == other.options

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class RuleImage(NamedTuple):
    """A rule over numbered states, with one of its images."""

    head: int
    children: Sequence[int]
    image: Image


class PartialAlgebra(Algebra):
    """An algebra in which some terms have no value, so that `evaluate` returns None. Values must be hashable.

    Forests leave out the derivations whose image has no value. As the input, such an algebra needs no `decompose`:
    all of the grammar's terms are evaluated, and `accepts` chooses among their values.
    """

    def identity(self, value: Hashable) -> Hashable:
        return value

    def check(self, label: str, arity: int) -> None:
        """Raise a `VandaError` that says why, if a symbol never has a value."""

    def accepts(self, input: Any, value: Any) -> bool:
        """Say whether a derivation with this value is one of the input."""
        return bool(input == value)

    def restriction(self, rules: Iterable[RuleImage]) -> Callable[[int, Any], Hashable]:
        """Return a function that drops from a state's value what cannot decide whether larger terms have one."""
        return lambda state, value: value


class SortedAlgebra(PartialAlgebra):
    """A partial algebra in which the sorts of the arguments, of which there are few, decide if there is a value.

    As the input, it needs `decompose`.
    """

    @abstractmethod
    def evaluate_sort(self, label: str, sorts: Sequence[Any]) -> Hashable | None:
        """Return the sort of what `evaluate` returns, or None if that is None."""


class DiscontinuousAlgebra(Algebra):
    """An algebra whose values consist of pieces, between which later operations put other words."""

    keeps_order = False

    @abstractmethod
    def pieces(self, label: str, arguments: Sequence[Pieces], words: list[Any]) -> Pieces | None:
        """Apply one operation to its arguments' pieces, or return None if they do not fit. `words` are a leaf's."""

    def component(self, label: str) -> int | None:
        """Return which piece of its argument an operation picks, if that is all it does."""
        return None


class UnsupportedAlgebra(Algebra):
    """Stands for an algebra that a file names and that we lack, so that the other interpretations work."""

    def __init__(self, name: str) -> None:
        self.name = self.alto_class = name

    def evaluate(self, label: str, arguments: Sequence[Any]) -> Any:
        raise GrammarError(f"the algebra {self.name} is not supported")

    def require_support(self, interpretation: str) -> None:
        raise GrammarError(f"[{interpretation}] is over {self.name}, which is not supported")
