"""A feature is a deterministic, weighted, bottom-up tree automaton over derivations."""

from __future__ import annotations

import copy
import itertools
import math
from collections.abc import Collection, Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from vanda_py.core.forest import Forest
from vanda_py.core.grammar import Grammar, Rule
from vanda_py.core.parts import Part
from vanda_py.errors import VandaError
from vanda_py.runtime.arrays import Array


class Site(NamedTuple):
    """One application of a rule."""

    grammar: Grammar
    number: int
    """The rule's number in the grammar."""
    start: int
    """With `stop`, the input positions between which the rule applies."""
    stop: int
    words: int
    """How many input words the rule itself reads."""
    first_read: int
    """Where the arcs of those words start in the forest's `read_arcs`."""

    @property
    def rule(self) -> Rule:
        """The rule."""
        return self.grammar.rule(self.number)


class _Weighable:
    """Lets features be scaled with `*` and combined with `+`."""

    def _terms(self) -> tuple[tuple[float, BaseFeature], ...]:
        raise NotImplementedError

    def __mul__(self, factor: float) -> Hadamard:
        terms = tuple((float(factor) * weight, feature) for weight, feature in self._terms())
        if not all(math.isfinite(weight) for weight, _ in terms):
            raise VandaError("the weight of a feature must be finite")
        return Hadamard(terms)

    __rmul__ = __mul__

    def __add__(self, other: Features) -> Hadamard:
        return Hadamard(self._terms() + other._terms())


class BaseFeature(_Weighable, Part):
    """What interpreted and compiled features share."""

    name = "Feature"
    """The name under which derivations report the value. The default is the class's name."""

    stateless = False
    """Whether the value depends only on the rule and its image. It is then computed once a rule."""

    local = False
    """Whether the value depends on the site and image but on no state. It is then computed once an application."""

    binarizable = False
    """Whether the total stays the same when rules are cut into pieces, which lets `Decoder` binarize."""

    swing = math.inf
    """About the most by which context changes the value of a part. If finite, search can use a beam."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.name in (BaseFeature.name, *(base.__name__ for base in cls.__mro__[1:])):
            cls.name = vars(cls).get("name", cls.__name__)

    def bind(self, forest: Forest, context: Any) -> Self | None:
        """Return the feature as it applies to one forest, or None if it adds nothing. It may look at `forest.input`."""
        return self

    def named(self, name: str) -> Self:
        """Return this feature under a name. The copy is kept, so that the output product knows it again."""
        copies: dict[str, Self] = vars(self).setdefault("_copies", {})
        if name != self.name and name not in copies:
            renamed = copy.copy(self)
            vars(renamed).update(name=name, _copies={})
            copies[name] = renamed
        return copies.get(name, self)

    def _terms(self) -> tuple[tuple[float, BaseFeature], ...]:
        return ((1.0, self),)


class Feature(BaseFeature):
    """A feature in plain Python. Derivations with equal states are merged, so keep states small."""

    def step(self, site: Site, image: list[str | int], children: list[Any]) -> tuple[Hashable, float]:
        """Return the state of a rule application and what it adds to the feature's value.

        `image` holds the words of the rule's output and, as integers, indices into `children`,
        the children's states. It is empty where an ancestor's image drops this part of the tree.

        A value of `-math.inf`, here or from `finish`, vetoes the derivation, whatever the feature's weight. A feature
        that is `stateless` cannot veto; make it `local`.
        """
        raise NotImplementedError

    def finish(self, state: Any) -> float:
        """Return what a complete derivation in this state adds to the value."""
        return 0.0


class CompiledFeature(BaseFeature):
    """A feature whose `step` and `finish` Numba compiles. A state is one 64-bit integer."""

    tables: tuple[Array, ...] = ()
    """The one-dimensional arrays that `step` and `finish` receive."""

    guesses = False
    """Whether `step` accepts state 0 for an unknown child. Its value then helps to rank rules.

    A `local` feature with a `bind` may guess too. While `site.is_guess`, it must give the same for any input.
    """

    def scratch(self) -> tuple[Array, ...]:
        """Return new arrays in which one thread may cache things. They follow the others in `tables`."""
        return ()

    def encode(self, word: str) -> int:
        """Return the non-negative 32-bit integer under which `step` sees a word, whatever the input."""
        return 0

    @staticmethod
    def step(tables: Any, site: Any, image: Array, children: Array) -> tuple[int, float]:
        """As `Feature.step`, but `image` holds encoded words and `~i` for child `i`.

        `site` has the integer fields of `Site`, and `at_start`, which is true
        only if nothing comes before this part of the output.
        """
        raise NotImplementedError

    @staticmethod
    def finish(tables: Any, state: int) -> float:
        """As `Feature.finish`."""
        return 0.0


@dataclass(frozen=True)
class Hadamard(_Weighable):
    """Weighted features that run side by side: their states pair up and their scores add.

    Each reports its value under a name of its own: a second `LanguageModel` becomes `LanguageModel2`.
    """

    terms: tuple[tuple[float, BaseFeature], ...]

    def __post_init__(self) -> None:
        if len({feature.name for _, feature in self.terms}) < len(self.terms):
            object.__setattr__(self, "terms", _with_distinct_names(self.terms, ()))

    def apart_from(self, names: Collection[str]) -> Hadamard:
        """Return the same features under names that are none of these."""
        return Hadamard(_with_distinct_names(self.terms, names))

    def _terms(self) -> tuple[tuple[float, BaseFeature], ...]:
        return self.terms


def _with_distinct_names(
    terms: tuple[tuple[float, BaseFeature], ...], reserved: Collection[str]
) -> tuple[tuple[float, BaseFeature], ...]:
    wanted, taken, result = {feature.name for _, feature in terms}, set(reserved), []
    for weight, feature in terms:
        name = feature.name
        if name in taken:
            numbered = (f"{feature.name}{number}" for number in itertools.count(2))
            name = next(each for each in numbered if each not in taken | wanted)
        taken.add(name)
        result.append((weight, feature.named(name)))
    return tuple(result)


Features = BaseFeature | Hadamard


def hadamard(*factors: Features) -> Hadamard:
    """Return the Hadamard product of features, each with the weight it was multiplied by, or 1."""
    return Hadamard(tuple(term for factor in factors for term in factor._terms()))
