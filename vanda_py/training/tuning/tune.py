"""Tunes a model's weights for BLEU on a development set."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vanda_py.core.automaton import Input
from vanda_py.core.derivation import steps_of
from vanda_py.core.forest import GOAL_RULE
from vanda_py.core.unbundling import distinct_bundles
from vanda_py.core.vocabulary import Vocabulary
from vanda_py.core.weights import weight_of
from vanda_py.decoder import Decoder
from vanda_py.errors import CycleError, LimitError, VandaError, abridged, progress, warn
from vanda_py.formats.files import PathLike
from vanda_py.formats.tables.dialects import MOSES
from vanda_py.model import Model, load_model
from vanda_py.products.input import input_product
from vanda_py.runtime.arrays import Array, Ragged, offsets_of
from vanda_py.runtime.parallel import Jobs, PerProcess, Workers, map_in_order
from vanda_py.search.ngram_overlap import BLEU_ORDER, bleu_statistics
from vanda_py.text.processing import NO_PROCESSING
from vanda_py.training.tuning.expected_bleu import Lists, optimize
from vanda_py.training.workspace import Workspace

_Line = tuple[Input, Any, list[list[str]]]
"""An input, its context and its references."""


class _Hypotheses(NamedTuple):
    names: list[str]
    features: Array
    statistics: Array


class _Pool:
    """The distinct hypotheses of all rounds."""

    def __init__(self, names: Vocabulary[str], size: int) -> None:
        self.names = names
        self._seen: list[set[bytes]] = [set() for _ in range(size)]
        self._parts: list[list[tuple[Array, ...]]] = [[] for _ in range(size)]

    def add(self, sentence: int, found: _Hypotheses) -> None:
        numbers = np.array([self.names.add(name) for name in found.names], np.uint32)
        # Rounds list features in different orders, so a hypothesis is known by an irregular sum of them.
        keys = np.column_stack([(found.features * np.sin(numbers + 1.0)).sum(axis=1).round(7), found.statistics])
        new = [row for row, key in enumerate(map(bytes, keys)) if key not in self._seen[sentence]]
        self._seen[sentence].update(map(bytes, keys))
        features = found.features[new]
        rows, columns = np.nonzero(features)
        values, statistics = features[rows, columns].astype(np.float32), found.statistics[new].astype(np.float32)
        self._parts[sentence].append((np.bincount(rows, minlength=len(new)), numbers[columns], values, statistics))

    def lists(self) -> Lists:
        sizes = np.array([sum(len(part[0]) for part in parts) for parts in self._parts])
        lengths, *rest = map(np.concatenate, zip(*(part for parts in self._parts for part in parts), strict=True))
        return Lists(offsets_of(sizes), offsets_of(lengths), *rest)


def tune(
    model: Model,
    sources: Sequence[Input],
    *references: Sequence[str],
    rounds: int = 8,
    k: int = 100,
    jobs: Jobs = None,
    contexts: Sequence[Any] | None = None,
    scratch: PathLike | None = None,
) -> dict[str, float]:
    """Return the weights with the best BLEU on the sources, starting from the model's own.

    Each further argument is one reference for every source. Each round decodes `k` distinct
    outputs, adds them to those of earlier rounds, and maximises their expected BLEU. `contexts`
    holds what the features and rescorers get with each source, such as its image. A cluster's
    workers get the model through a temporary directory in `scratch`.
    """
    check_references(sources, references)
    if not references or not sources:
        raise VandaError("tuning needs sentences and at least one reference for each")
    if contexts is not None and len(contexts) != len(sources):
        raise VandaError(f"there are {len(sources):,} lines to translate, but {len(contexts):,} images")
    contexts = [None] * len(sources) if contexts is None else contexts
    wanted = [
        [model.text.target_words(line.rstrip("\r\n")) for line in lines] for lines in zip(*references, strict=True)
    ]
    small, inputs = _restricted(model, sources, None if isinstance(jobs, Workers) else jobs)
    lines = list(zip(inputs, contexts, wanted, strict=True))
    with Workspace(jobs, scratch=scratch) as workspace:
        if workspace.cluster:
            small.save(workspace.path)
        stored = workspace.path if workspace.cluster else small
        return _rounds(model, stored, lines, rounds, k, jobs)


def _rounds(model: Model, small: Model | Path, lines: list[_Line], rounds: int, k: int, jobs: Jobs) -> dict[str, float]:
    weights = dict(model.weights)
    if not len(model.grammar.nonlinear(model.target)[1]):
        weights.setdefault(model.word_penalty, 0.0)
    rescored = [name for each in (model.scorer.rescorers() if model.scorer else ()) for name in each.names]
    pool, best, best_bleu = _Pool(Vocabulary(weights | dict.fromkeys(rescored)), len(lines)), weights, -1.0
    # Moses never tunes this weight, whose feature is large enough to forbid copying.
    start, held = weights, [pool.names.ids[name] for name in weights if name == MOSES.unknown_word.name]
    for number in range(rounds + 1):
        size, totals = k if number < rounds else 1, np.zeros(2 * BLEU_ORDER + 1)
        try:
            found = map_in_order(PerProcess(_decoding, small, weights, size), lines, jobs)
            for sentence, hypotheses in enumerate(found):
                pool.add(sentence, hypotheses)
                totals += hypotheses.statistics[0]
        except CycleError:
            if number == 0:
                raise
            # These weights make a cycle pay, so go half of the way back.
            weights = {name: (weight + weight_of(best, name)) / 2 for name, weight in weights.items()}
            continue
        bleu = _bleu(totals)
        progress.info(f"tuning, round {number} of {rounds}: BLEU {bleu:.2f}")
        if bleu >= best_bleu:
            best, best_bleu = weights, bleu
        if number < rounds:
            current, prior = (
                np.array([weight_of(each, name) for name in pool.names.names]) for each in (weights, start)
            )
            better = optimize(pool.lists(), current, prior, held, [pool.names.ids[name] for name in rescored])
            weights = dict(zip(pool.names.names, better.round(6).tolist(), strict=True))
    names = [*pool.names.names, *model.grammar.feature_names.names, *model.text.feature_names()]
    return {name: weight_of(best, name) for name in names}


def check_references(sources: Sequence[Input], references: Sequence[Sequence[str]]) -> None:
    """Refuse references that do not have one line for each source."""
    for lines in references:
        if len(lines) != len(sources):
            raise VandaError(f"there are {len(sources):,} lines to translate, but {len(lines):,} references")


def _bleu(totals: Array) -> float:
    from sacrebleu.metrics.bleu import BLEU

    counts = totals.round().astype(int).tolist()
    return BLEU.compute_bleu(counts[:BLEU_ORDER], counts[BLEU_ORDER:-1], counts[BLEU_ORDER], counts[-1], "exp").score


def _restricted(model: Model, sources: Sequence[Input], jobs: int | None) -> tuple[Model, list[Input]]:
    """Prepare the inputs once, and keep only the rules that they use, so that each round starts quickly."""
    grammar = model.decoder().grammar

    def parse(numbered: tuple[int, Input]) -> tuple[Input, Array]:
        try:
            prepared = model.text.prepare(numbered[1])
            forest = input_product(grammar, prepared, model.source, max_span=model.max_span)
        except VandaError as error:
            kind = LimitError if isinstance(error, LimitError) else VandaError
            raise kind(f"line {numbered[0]} of the development set: {error}") from None
        rules = forest.rule_list.rules[distinct_bundles(forest.graph.edges)[0].values]
        return prepared, rules[rules != GOAL_RULE]

    inputs, used, unparsed = [], np.zeros(len(grammar), bool), []
    for number, (prepared, rules) in enumerate(map_in_order(parse, enumerate(sources, 1), jobs), 1):
        inputs.append(prepared)
        used[rules] = True
        unparsed += [str(number)] * (not len(rules))
    if len(unparsed) == len(sources):
        raise VandaError("no line of the development set has a parse")
    if unparsed:
        warn(f"lines of the development set without a parse count as empty output: {abridged(unparsed)}")
    # The pieces of binarized rules are a grammar in their own right, with the same features and outputs.
    return replace(model, grammar=grammar.select(np.flatnonzero(used)), text=NO_PROCESSING), inputs


def _decoding(model: Model | Path, weights: dict[str, float], k: int) -> Callable[[_Line], _Hypotheses]:
    model = load_model(model) if isinstance(model, Path) else model
    return partial(_decode, replace(model, weights=weights).decoder(), k)


def _decode(decoder: Decoder, k: int, line: _Line) -> _Hypotheses:
    input, context, references = line
    derivations = list(decoder.k_best(input, k, unique=True, context=context))
    if not derivations:
        lengths = Ragged.from_rows([[0] * len(words) for words in references])
        return _Hypotheses([], np.zeros((1, 0)), bleu_statistics(Ragged.from_rows([[]]), lengths))
    origin, steps = derivations[0].origin, steps_of(derivations)
    new_words: Vocabulary[str] = Vocabulary()
    wanted = Ragged.from_rows(
        [origin.number_words(words, decoder.target, new_words).tolist() for words in references], np.int64
    )
    return _Hypotheses(*origin.features(steps), bleu_statistics(origin.words(steps, decoder.target, new_words), wanted))
