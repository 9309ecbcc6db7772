"""Feature structures under unification."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

from vanda_py.algebras.feature_structure import FeatureStructure, Unifier, parse_feature_structure
from vanda_py.core.algebra import PartialAlgebra, RuleImage
from vanda_py.core.terms import Image, Variable, rewrite
from vanda_py.errors import VandaError

_read_constant = functools.lru_cache(1 << 16)(parse_feature_structure)

_ALL = object()
"""Among the features that matter, it stands for every one."""


def _paths(label: str, arity: int) -> list[tuple[str | None, str | None]] | None:
    """Say what a unary operation does, as pairs of a feature of the result and one of the argument. None is the top."""
    kind, _, name = label.partition("_")
    if arity != 1 or not name:
        return None
    if kind == "emba" and name.count("_") == 1:
        return list(zip(name.split("_"), ("root", "foot"), strict=True))
    return [(None, name)] if kind == "proj" else [(name, None)] if kind == "emb" else None


def _apply(unifier: Unifier, label: str, arguments: Sequence[int]) -> int | None:
    if not arguments:
        try:
            return unifier.add(_read_constant(label))
        except VandaError:
            return None
    if label == "unify":
        return arguments[0] if all(unifier.unify(arguments[0], other) for other in arguments[1:]) else None
    features: dict[str, int] = {}
    for new, old in _paths(label, len(arguments)) or ():
        node = arguments[0] if old is None else unifier.get(arguments[0], old)
        if node is None or new is None:
            return node
        features[new] = node
    return unifier.new(features) if features else None


class FeatureStructureAlgebra(PartialAlgebra):
    """A leaf is a feature structure. `unify` unifies two, `proj_f` picks a feature, and `emb_f` puts one under `f`.

    A value is a `FeatureStructure`. A term in which unification fails has none.
    """

    name = "feature-structure"
    alto_class = "de.up.ling.irtg.algebra.FeatureStructureAlgebra"

    def check(self, label: str, arity: int) -> None:
        if not arity:
            _read_constant(label)
        elif label != "unify" and not _paths(label, arity):
            raise VandaError("the operations on feature structures are unify(a, b), proj_f(a), emb_f(a), emba_f_g(a)")

    def evaluate(self, label: str, arguments: Sequence[FeatureStructure]) -> FeatureStructure | None:
        unifier = Unifier()
        top = _apply(unifier, label, [unifier.add(argument) for argument in arguments])
        return None if top is None else unifier.structure(top)

    def read(self, text: str) -> FeatureStructure:
        return parse_feature_structure(text)

    def restriction(self, rules: Iterable[RuleImage]) -> Callable[[int, Any], Hashable]:
        """Keep the features that some larger term looks at (after Shieber 1985).

        Structures often hold their whole derivation, and would otherwise all differ.
        """
        looked_at = _features_looked_at(rules)

        def restrict(state: int, value: FeatureStructure) -> FeatureStructure:
            unifier = Unifier()
            return value if _ALL in looked_at[state] else unifier.structure(unifier.add(value), looked_at[state])

        return restrict


class _Use(NamedTuple):
    """What one rule does with one child's structure."""

    head: int
    child: int
    features: set[Any]
    """Those that the rule itself looks at."""
    is_result: bool
    lies_under: set[Any]
    """The features of the result below which it is found."""


class _Probing(Unifier):
    """Takes it that an unknown structure has whatever feature is asked for."""

    def get(self, node: int, feature: str) -> int | None:
        self.unify(node, self.new({feature: self.new()}))
        return super().get(node, feature)


def _uses(rule: RuleImage) -> Iterable[_Use]:
    """Evaluate a rule on unknown children, and see what they meet."""
    unifier, probes = _Probing(), list[tuple[int, int]]()

    def apply(node: Image, arguments: list[Any]) -> int | None:
        if isinstance(node, Variable):
            probes.append((rule.children[node.child], unifier.new()))
            return probes[-1][1]
        return None if None in arguments else _apply(unifier, node.label, arguments)

    top = rewrite(rule.image, apply)
    nodes = [unifier.find(node) for _, node in probes]
    # Where a child meets another or a part of one, any feature may be met.
    inside = unifier.reachable(below for node in nodes for below in unifier.features(node).values())
    for (child, _), node in zip(probes, nodes, strict=True):
        if top is None or node in inside or nodes.count(node) > 1:
            yield _Use(rule.head, child, {_ALL}, False, set())
        else:
            under = {feature for feature, below in unifier.features(top).items() if node in unifier.reachable([below])}
            yield _Use(rule.head, child, set(unifier.features(node)), node == unifier.find(top), under)


def _features_looked_at(rules: Iterable[RuleImage]) -> defaultdict[int, set[Any]]:
    uses = [use for rule in rules if rule.children for use in _uses(rule)]
    looked_at: defaultdict[int, set[Any]] = defaultdict(set)
    has_grown = True
    while has_grown:
        has_grown = False
        for head, child, features, is_result, lies_under in uses:
            wanted = features | looked_at[head] if is_result else set(features)
            if lies_under and looked_at[head] & (lies_under | {_ALL}):
                wanted.add(_ALL)
            has_grown |= not wanted <= looked_at[child]
            looked_at[child] |= wanted
    return looked_at
