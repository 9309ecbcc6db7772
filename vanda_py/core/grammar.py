"""Interpreted regular tree grammars with named feature values, held in flat arrays."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar

import numpy as np

from vanda_py.core.algebra import Algebra
from vanda_py.core.automaton import StringAutomaton
from vanda_py.core.display import Displayed
from vanda_py.core.interpretation import WILDCARD, Interpretation, new_symbols
from vanda_py.core.parts import Part
from vanda_py.core.terms import Image, Term, preorder, variables
from vanda_py.core.vocabulary import ANY_WORD_ID, Vocabulary
from vanda_py.core.weights import weight_of
from vanda_py.errors import GrammarError
from vanda_py.runtime.arrays import NONE, Array, Ragged, offsets_of, ranges, record
from vanda_py.runtime.memo import Memo

Derived = TypeVar("Derived")

FEATURE = np.dtype([("name", np.int32), ("value", np.float64)])
LINK = record(source=np.int32, target=np.int32)
COLUMNS = ("heads", "children", "labels", "glue", "features", "links")
"""The fields of a grammar that have an entry for each rule."""


@dataclass(frozen=True)
class Rule:
    """`head -> label(children)`, with one image an interpretation."""

    head: str
    label: str
    children: Sequence[str]
    images: Mapping[str, Image]
    features: Mapping[str, float] = field(default_factory=dict)
    links: Sequence[tuple[int, int]] = ()
    """Word alignment: pairs of positions in the yields of the first two images, children counted."""
    glue: bool = False
    """A glue rule applies only at the start of the input, and no span limit binds it."""

    def __str__(self) -> str:
        return f"{self.head} -> {self.label}" + (f"({', '.join(self.children)})" if self.children else "")

    def check(self, interpretations: Iterable[str]) -> None:
        """Raise a `GrammarError` unless the rule is well-formed over these interpretations."""
        names = list(interpretations)
        for name in names:
            if name not in self.images:
                raise GrammarError(f"rule {self} has no image in [{name}]")
        for name, image in self.images.items():
            if name not in names:
                raise GrammarError(f"rule {self} has an image in [{name}], which is not declared")
            for child in variables(image):
                if not 0 <= child < len(self.children):
                    raise GrammarError(f"rule {self} has no child ?{child + 1}, which [{name}] uses")
        wildcards = {
            sum(isinstance(node, Term) and node.label == WILDCARD.label for node in preorder(image))
            for image in self.images.values()
        }
        if wildcards - {0} and wildcards != {1}:
            raise GrammarError(f"rule {self} must have the wildcard once in every image, or in none")
        if not all(map(math.isfinite, self.features.values())):
            raise GrammarError(f"rule {self} has a feature value that is not finite")


class Binarization(NamedTuple):
    """How the rules of a binarized grammar stand for those of the user's grammar."""

    source: Grammar
    origins: Array
    """For each rule, the source rule whose top piece it is, or NONE for an inner piece."""
    slots: Ragged
    """For each child of each rule, which child of the source rule it is, or NONE for an inner piece."""


class Found(NamedTuple):
    """The rules for one input. Those with the same head and input image are a run of the rule list, best first."""

    grammar: Grammar
    """It has these rules, and perhaps others."""
    rule_list: Any
    firsts: Array
    """With `sizes`, the runs."""
    sizes: Array


class Lookup(Protocol):
    """Spells a grammar's rules out when an input needs them. It serves the first interpretation."""

    @property
    def part(self) -> Part:
        """What a model directory stores in place of the rules. It has `grammar(weights)` too."""

    def find(self, input: StringAutomaton, max_span: int | None) -> Found:
        """Return all the rules that an input can use."""

    def with_rules(self, input: StringAutomaton, max_span: int | None, rules: Sequence[Rule]) -> Grammar | None:
        """Return a grammar for this input alone that has further rules, or None if there is no quick way to one."""

    def grammar(self, weights: Mapping[str, float]) -> Grammar:
        """Return the whole grammar under some weights."""


@dataclass(frozen=True, eq=False, repr=False)
class Grammar(Displayed):
    """A weighted regular tree grammar with any number of interpretations.

    A grammar never changes: transformations return new ones. Make one with `Grammar.from_rules`
    or a reader. A rule's score is the dot product of its features with `weights`.
    """

    states: Vocabulary[str]
    finals: tuple[int, ...]
    heads: Array
    children: Ragged
    label_names: Vocabulary[str]
    labels: Array
    """A number in `label_names`, or `-n` for the label `rn`, which spares large tables their names."""
    glue: Array
    feature_names: Vocabulary[str]
    features: Ragged
    links: Ragged
    interpretations: Mapping[str, Interpretation]
    weights: Mapping[str, float] = field(default_factory=dict)
    binarization: Binarization | None = None
    copies_known_words: bool = True
    """If false, a wildcard reads only words that no rule translates by themselves, as in Moses."""
    lookup: Lookup | None = field(default=None, init=False)
    """If set, parsing asks this for rules, and all of them are spelled out only if something else needs them."""
    _supply: Callable[[str], Any] | None = field(default=None, init=False)
    _derived: Memo = field(default_factory=Memo, init=False)
    _unweighted: Memo = field(default_factory=Memo, init=False)

    @staticmethod
    def from_rules(
        algebras: Mapping[str, Algebra],
        rules: Iterable[Rule],
        finals: Iterable[str],
        weights: Mapping[str, float] | None = None,
    ) -> Grammar:
        """Build a grammar from the algebra of each interpretation, its rules and its final states."""
        states = Vocabulary([finals] if isinstance(finals, str) else finals)
        nothing = Ragged.from_rows([])
        empty = Grammar(
            states=states,
            finals=tuple(range(len(states))),
            heads=nothing.values,
            children=nothing,
            label_names=Vocabulary(),
            labels=nothing.values,
            glue=np.zeros(0, bool),
            feature_names=Vocabulary(),
            features=Ragged.from_rows([], FEATURE),
            links=Ragged.from_rows([], LINK),
            interpretations={n: Interpretation(a, new_symbols(), nothing) for n, a in algebras.items()},
            weights=dict(weights or {}),
        )
        return empty.extended(rules)

    @staticmethod
    def lazy(like: Grammar, supply: Callable[[str], Any], lookup: Lookup | None = None, **fields: Any) -> Grammar:
        """Return a grammar with the given fields, or else those of `like`, whose arrays `supply` gives on first use."""
        grammar = object.__new__(Grammar)
        kept = {name: value for name, value in vars(like).items() if name not in (*COLUMNS, "max_rank")}
        vars(grammar).update(kept, _supply=supply, lookup=lookup, _derived=Memo(), **fields)
        return grammar

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name not in COLUMNS:
                raise AttributeError(f"a Grammar has no attribute {name!r}")
            return vars(self).setdefault(name, self._supply(name))

    def extended(self, rules: Iterable[Rule]) -> Grammar:
        """Return this grammar with further rules after its own."""
        if self.binarization:
            return self.original.extended(rules)
        rules = list(rules)
        for rule in rules:
            if rule.images.keys() != self.interpretations.keys() or not math.isfinite(sum(rule.features.values())):
                rule.check(self.interpretations)
        states, labels, features = (
            Vocabulary(names.names) for names in (self.states, self.label_names, self.feature_names)
        )

        def column(old: Array, values: list[Any]) -> Array:
            return np.concatenate([old, np.array(values, old.dtype)])

        def rows(old: Ragged, values: list[list[Any]]) -> Ragged:
            return Ragged.stack([old, Ragged.from_rows(values, old.values.dtype)])

        result = replace(
            self,
            states=states,
            heads=column(self.heads, [states.add(rule.head) for rule in rules]),
            children=rows(self.children, [[states.add(child) for child in r.children] for r in rules]),
            label_names=labels,
            labels=column(self.labels, [labels.add(rule.label) for rule in rules]),
            glue=column(self.glue, [rule.glue for rule in rules]),
            feature_names=features,
            features=rows(self.features, [[(features.add(n), v) for n, v in r.features.items()] for r in rules]),
            links=rows(self.links, [[tuple(link) for link in rule.links] for rule in rules]),
            interpretations={
                name: interpretation.extended([rule.images[name] for rule in rules])
                for name, interpretation in self.interpretations.items()
            },
        )
        # Only a rule with a wildcard or a missing child can have a fault in its images.
        ranks = np.array([len(rule.children) for rule in rules])
        for each in result.interpretations.values():
            added = each.images.take(np.arange(len(self), len(result)))
            owners = added.owners
            for index in np.unique(owners[(added.values == ANY_WORD_ID) | (~added.values >= ranks[owners])]).tolist():
                rules[index].check(self.interpretations)
        return result

    def combined(self, other: Grammar, first_number: int = 0) -> Grammar:
        """Return this grammar with the rules of another over the same algebras. Its `rn` count on from a number."""
        if self.binarization or other.binarization:
            return self.original.combined(other.original, first_number)
        if [each.algebra for each in self.interpretations.values()] != [
            each.algebra for each in other.interpretations.values()
        ]:
            raise GrammarError("only grammars over the same algebras can be combined")

        def merged(own: Vocabulary[str], theirs: Vocabulary[str]) -> tuple[Vocabulary[str], Array]:
            names = Vocabulary(own.names)
            return names, np.array([*map(names.add, theirs.names), NONE], np.int32)

        states, state_numbers = merged(self.states, other.states)
        label_names, label_numbers = merged(self.label_names, other.label_names)
        feature_names, feature_numbers = merged(self.feature_names, other.feature_names)
        features = other.features.values.copy()
        features["name"] = feature_numbers[features["name"]]
        labels = np.where(other.labels < 0, other.labels - first_number, label_numbers[np.maximum(other.labels, NONE)])
        pairs = zip(self.interpretations.items(), other.interpretations.values(), strict=True)
        return replace(
            self,
            states=states,
            heads=np.append(self.heads, state_numbers[other.heads]),
            children=Ragged.stack(
                [self.children, Ragged(other.children.offsets, state_numbers[other.children.values])]
            ),
            label_names=label_names,
            labels=np.append(self.labels, labels),
            glue=np.append(self.glue, other.glue),
            feature_names=feature_names,
            features=Ragged.stack([self.features, Ragged(other.features.offsets, features)]),
            links=Ragged.stack([self.links, other.links]),
            interpretations={name: Interpretation.stack([own, theirs]) for (name, own), theirs in pairs},
        )

    def select(self, rules: Array) -> Grammar:
        """Return the grammar of the rules with the given numbers."""
        return replace(
            self,
            heads=self.heads[rules],
            children=self.children.take(rules),
            labels=self.labels[rules],
            glue=self.glue[rules],
            features=self.features.take(rules),
            links=self.links.take(rules),
            interpretations={name: each.select(rules) for name, each in self.interpretations.items()},
            binarization=None,
        )

    def with_weights(self, weights: Mapping[str, float]) -> Grammar:
        """Return the same rules under other feature weights. A feature without one counts 0."""
        if weights == self.weights:
            return self
        if self.lookup:
            return self.lookup.grammar(weights)
        binarization = self.binarization and self.binarization._replace(source=self.original.with_weights(weights))
        result = copy.copy(self)
        vars(result).update(weights=dict(weights), binarization=binarization, _derived=Memo())
        return result

    def is_looked_up(self, on: str) -> bool:
        """Say whether an input in this interpretation gets its rules from `lookup`."""
        return self.lookup is not None and on == next(iter(self.interpretations))

    def narrowed(self, input: StringAutomaton, on: str, max_span: int | None = None) -> Grammar:
        """Return a grammar of the user's rules that has all that one input can use, and few others."""
        if self.is_looked_up(on):
            assert self.lookup
            found = self.lookup.find(input, max_span)
            return found.grammar.select(found.rule_list.rules[ranges(found.firsts, found.sizes)])
        return self.original.select(np.flatnonzero(self.original.can_apply(input.words, on)))

    def with_feature(self, name: str, values: Array) -> Grammar:
        """Return the same rules with a further feature. A rule whose value is NaN does not get it."""
        names, entries = Vocabulary(self.feature_names.names), np.empty(len(self), FEATURE)
        entries["name"], entries["value"] = names.add(name), values
        column = Ragged(np.arange(len(self) + 1), entries).where(~np.isnan(entries["value"]))
        return replace(self, feature_names=names, features=self.features.beside(column), binarization=None)

    def without_feature(self, name: str) -> Grammar:
        """Return the same rules without a feature."""
        features = self.features.where(self.features.values["name"] != self.feature_names.ids.get(name, NONE))
        return replace(self, features=features, binarization=None)

    @property
    def scores(self) -> Array:
        """The score of each rule."""
        return self.derived("scores", self._score_rules)

    def _score_rules(self) -> Array:
        weights = np.array([weight_of(self.weights, name) for name in self.feature_names.names], np.float64)
        values = self.features.values
        with np.errstate(over="ignore", invalid="ignore"):
            scores = np.bincount(self.features.owners, weights[values["name"]] * values["value"], len(self))
        if not np.isfinite(scores).all():
            raise GrammarError(f"the score of rule {self.rule(int(np.isfinite(scores).argmin()))} overflows")
        return scores.astype(np.float64, copy=False)

    @cached_property
    def max_rank(self) -> int:
        """The largest number of children of a rule."""
        return int(self.children.lengths.max(initial=0))

    @property
    def original(self) -> Grammar:
        """The grammar in whose rules derivations are reported: this one, unless it was binarized."""
        return self.binarization.source if self.binarization else self

    def derived(self, key: Hashable, compute: Callable[[], Derived]) -> Derived:
        """Compute something that depends on this grammar alone, once for all threads."""
        return self._derived.get(key, compute)

    def derived_from_rules(self, key: Hashable, compute: Callable[[], Derived]) -> Derived:
        """As `derived`, for something that stays the same under other weights."""
        return self._unweighted.get(key, compute)

    def interpretation(self, name: str) -> Interpretation:
        """Return the interpretation of that name."""
        if name not in self.interpretations:
            known = ", ".join(self.interpretations)
            raise GrammarError(f"the grammar has no interpretation {name!r}; it has {known}")
        return self.interpretations[name]

    def other_than(self, source: str) -> str:
        """Return the default output for an input: the first other interpretation, if there is one."""
        return next((name for name in self.interpretations if name != source), source)

    def nonlinear(self, name: str, stored: tuple[Array, Array] | None = None) -> tuple[Array, Array]:
        """Return the numbers of the rules whose image omits a child, and of those that repeat one."""

        def compute() -> tuple[Array, Array]:
            deleting, copying = self.interpretation(name).nonlinear(self.children.lengths)
            return np.flatnonzero(deleting), np.flatnonzero(copying)

        return self.derived_from_rules(("nonlinear", name), lambda: stored or compute())

    def longest_yield(self, on: str, stored: int | None = None) -> int:
        """Return a bound on the words and children in the image of one rule."""
        interpretation = self.interpretation(on)
        return self.derived_from_rules(
            ("longest yield", on), lambda: stored or int(interpretation.yields.lengths.max(initial=0))
        )

    def single_words(self, on: str) -> frozenset[str]:
        """Return the words that are the whole yield of some rule."""

        def compute() -> frozenset[str]:
            interpretation = self.interpretation(on)
            yields = interpretation.yields
            alone = np.unique(yields.values[yields.offsets[:-1][yields.lengths == 1]])
            return frozenset(interpretation.words.names[word] for word in alone[alone >= 0].tolist())

        return self.derived_from_rules(("single words", on), compute)

    def can_apply(self, words: Iterable[str], on: str, rules: Array | None = None) -> Array:
        """Say of the given rules, or of all, whether an input with only these words might use them."""
        interpretation = self.interpretation(on)
        yields = interpretation.yields if rules is None else interpretation.yields.take(rules)
        possible = np.ones(yields.size, bool)
        # Otherwise a rule's words need not reach the value.
        if interpretation.algebra.has_outlines and not len(self.nonlinear(on)[0]):
            absent = np.ones(len(interpretation.words), bool)
            absent[[ANY_WORD_ID, *(interpretation.words.ids.get(word, ANY_WORD_ID) for word in words)]] = False
            possible = np.diff(offsets_of(absent[np.maximum(yields.values, ANY_WORD_ID)])[yields.offsets]) == 0
        return possible

    def label(self, rule: int) -> str:
        """Return the label of a rule."""
        number = int(self.labels[rule])
        return self.label_names.names[number] if number >= 0 else f"r{-number}"

    def describe(self, rule: int) -> str:
        """Name a rule in a message, in the user's own terms."""
        if self.binarization and self.binarization.origins[rule] != NONE:
            return self.original.describe(self.binarization.origins[rule])
        return str(self.rule(rule))

    def rule(self, number: int) -> Rule:
        """Return a rule as a Python object."""
        states, features = self.states.names, self.feature_names.names
        children = tuple(states[child] for child in self.children.row(number))
        return Rule(
            head=states[self.heads[number]],
            label=self.label(number),
            children=children,
            images={name: each.image(number, len(children)) for name, each in self.interpretations.items()},
            features={features[name]: value for name, value in self.features.row(number)},
            links=tuple(self.links.row(number)),
            glue=bool(self.glue[number]),
        )

    def rules(self) -> Iterable[Rule]:
        """Yield every rule."""
        return map(self.rule, range(len(self)))

    def __len__(self) -> int:
        return len(self.heads)

    def __repr__(self) -> str:
        return f"<Grammar of {len(self):,} rules over {', '.join(self.interpretations)}>"
