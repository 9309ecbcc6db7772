"""Learns rule probabilities: by expectation maximisation from inputs, and by counting from derivations."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from vanda_py.core.forest import Forest
from vanda_py.core.grammar import Grammar
from vanda_py.core.lines import require_lines
from vanda_py.core.terms import Term
from vanda_py.core.vocabulary import ANY_WORD_ID
from vanda_py.core.weights import RULE_WEIGHT, weight_of
from vanda_py.errors import VandaError, abridged, warn
from vanda_py.grammar.binarize import binarize
from vanda_py.products.automata import as_automaton
from vanda_py.products.input import joint_product
from vanda_py.runtime.arrays import NONE, Array
from vanda_py.runtime.parallel import map_in_order
from vanda_py.search.inside_outside import InsideOutside

# Forests are kept from round to round up to this many edges in all; the others are parsed again.
_EDGES_KEPT = 1 << 24


class Round(NamedTuple):
    """One round of `em`."""

    log_likelihood: float
    """Of the inputs that have a parse, before this round changed the weights."""
    grammar: Grammar


def em(
    grammar: Grammar,
    inputs: Iterable[Any],
    on: str | None = None,
    *,
    smoothing: float = 0.0,
    max_span: int | None = None,
    jobs: int | None = None,
) -> Iterator[Round]:
    """Yield better and better grammars without end, starting from the grammar's own weights, normalised.

    An input is a value of `on`, or a mapping from several interpretations to values; None is skipped.
    The rules of each state get probabilities as their `RuleWeight`; `smoothing` is added to each rule's
    expected count, and a rule whose count is then 0 is left out. Glue and pass-through rules keep their scores.
    """
    require_lines("inputs", inputs)
    return _rounds(grammar.original, binarize(grammar), list(inputs), on, smoothing, max_span, jobs)


def count_rules(grammar: Grammar, derivations: Iterable[Term], *, smoothing: float = 0.0) -> Grammar:
    """Return the grammar with each state's relative frequencies in some derivation trees, as `em` would.

    Where rules share a label and a tree has several runs, each gets an equal part.
    """
    grammar = grammar.original
    automaton = as_automaton(grammar).with_weights({RULE_WEIGHT: 0.0})
    counts, _ = _Corpus(automaton, list(derivations), None, None, 1).expect(automaton.scores)
    return _with_scores(grammar, _maximize(grammar, _normalized(grammar, grammar.scores), counts, smoothing))


def _rounds(
    grammar: Grammar,
    parser: Grammar,
    inputs: list[Any],
    on: str | None,
    smoothing: float,
    span: int | None,
    jobs: int | None,
) -> Iterator[Round]:
    corpus, scores = _Corpus(parser, inputs, on, span, jobs), _normalized(grammar, grammar.scores)
    while True:
        counts, log_likelihood = corpus.expect(scores)
        scores = _maximize(grammar, scores, counts, smoothing)
        yield Round(log_likelihood, _with_scores(grammar, scores))


class _Corpus:
    def __init__(self, grammar: Grammar, inputs: list[Any], on: str | None, span: int | None, jobs: int | None) -> None:
        self.grammar, self.span, self.jobs, first = grammar, span, jobs, on or next(iter(grammar.interpretations))
        self.items: dict[int, Mapping[str, Any] | Forest] = {
            index: each if isinstance(each, Mapping) else {first: each}
            for index, each in enumerate(inputs)
            if each is not None
        }
        self.kept, self.is_new = 0, True

    def expect(self, scores: Array) -> tuple[Array, float]:
        """Return the expected count of each of the user's rules, and the log likelihood."""
        counts, totals, unparsed = np.zeros(len(scores)), [], []
        if binarization := self.grammar.binarization:
            scores = np.where(binarization.origins == NONE, 0.0, scores[binarization.origins])

        def count(index: int) -> tuple[Forest, float, Array, Array]:
            try:
                item = self.items[index]
                forest = item if isinstance(item, Forest) else joint_product(self.grammar, item, max_span=self.span)
                sums = InsideOutside(forest, rule_scores=scores)
                return forest, sums.total, *sums.rule_counts()
            except VandaError as error:
                raise type(error)(f"input {index + 1}: {error}") from None

        indices = list(self.items)
        for index, (forest, total, rules, own) in zip(
            indices, map_in_order(count, indices, self.jobs, ahead=4), strict=True
        ):
            if self.is_new and self.kept + forest.edge_count <= _EDGES_KEPT:
                self.items[index], self.kept = forest, self.kept + forest.edge_count
            counts[rules] += own
            totals += [total] * bool(forest)
            unparsed += [str(index + 1)] * (not forest)
        if not totals:
            raise VandaError("no input has a parse")
        if unparsed and self.is_new:
            warn(f"inputs without a parse are left out: {abridged(unparsed)}")
        self.is_new = False
        return counts, math.fsum(totals)


def _is_learned(grammar: Grammar) -> Array:
    images = next(iter(grammar.interpretations.values())).images
    learned = ~grammar.glue
    learned[images.owners[images.values == ANY_WORD_ID]] = False
    return learned


def _normalized(grammar: Grammar, scores: Array) -> Array:
    learned, totals = _is_learned(grammar), np.full(len(grammar.states), -np.inf)
    np.logaddexp.at(totals, grammar.heads[learned], scores[learned])
    return np.where(learned, scores - totals[grammar.heads], grammar.scores)


def _maximize(grammar: Grammar, scores: Array, counts: Array, smoothing: float) -> Array:
    """A state that no input uses keeps its probabilities."""
    if not 0 <= smoothing < math.inf:
        raise VandaError("smoothing must be finite and not negative")
    counts = (counts + smoothing) * _is_learned(grammar)
    is_used = np.bincount(grammar.heads, counts, len(grammar.states))[grammar.heads] > 0
    with np.errstate(divide="ignore"):
        return _normalized(grammar, np.where(is_used, np.log(counts), scores))


def _with_scores(grammar: Grammar, scores: Array) -> Grammar:
    """Other features stay on the rules, but only those of glue and pass-through keep their weights."""
    learned, names = _is_learned(grammar), grammar.feature_names.names
    fixed = {names[name] for name in grammar.features.take(np.flatnonzero(~learned)).values["name"].tolist()}
    weights = {name: weight_of(grammar.weights, name) for name in fixed} | {RULE_WEIGHT: 1.0}
    rest = grammar.without_feature(RULE_WEIGHT).with_weights(weights)
    is_changed = learned | (rest.scores != scores)
    result = rest.with_feature(RULE_WEIGHT, np.where(is_changed, scores - rest.scores, np.nan))
    return result if np.isfinite(scores).all() else result.select(np.flatnonzero(np.isfinite(scores)))
