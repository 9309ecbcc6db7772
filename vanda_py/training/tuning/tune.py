"""Tunes a model's weights for BLEU on a development set."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from vanda_py.core.automaton import Input
from vanda_py.core.derivation import steps_of
from vanda_py.core.forest import GOAL_RULE
from vanda_py.core.lines import require_lines
from vanda_py.core.unbundling import distinct_bundles
from vanda_py.core.vocabulary import Vocabulary
from vanda_py.core.weights import weight_of
from vanda_py.decoder import Decoder
from vanda_py.errors import LimitError, VandaError, abridged, warn
from vanda_py.formats.files import PathLike
from vanda_py.formats.tables.dialects import dialect_named
from vanda_py.model import Model, load_model
from vanda_py.products.input import input_product
from vanda_py.runtime.arrays import Array, Ragged
from vanda_py.runtime.parallel import Jobs, PerProcess, Workers, map_in_order
from vanda_py.search.ngram_overlap import bleu_statistics
from vanda_py.text.steps import Step
from vanda_py.text.tokens import whole_words
from vanda_py.training.tuning.ascent import Ascent, Decode
from vanda_py.training.tuning.pool import Hypotheses, Pool
from vanda_py.training.workspace import Workspace

_Line = tuple[Input, Any, list[list[str]]]
"""An input, its context and its references."""


def tune(
    model: Model,
    sources: Sequence[Input],
    *references: Sequence[str],
    rounds: int = 8,
    k: int = 50,
    jobs: Jobs = None,
    contexts: Sequence[Any] | None = None,
    scratch: PathLike | None = None,
) -> dict[str, float]:
    """Return the weights with the best BLEU on the sources, starting from the model's own.

    Each further argument is one reference for every source, in which a blank line stands for none.
    Each round decodes `k` distinct outputs, adds them to those of earlier rounds, and maximises
    their expected BLEU. Tuning ends before `rounds` once it gains no more. `contexts`
    holds what the features and rescorers get with each source, such as its image. A cluster's
    workers get the model through a temporary directory in `scratch`.
    """
    require_lines("each text", sources, *references)
    check_references(sources, references)
    if not references or not sources:
        raise VandaError("tuning needs sentences and at least one reference for each")
    if contexts is not None and len(contexts) != len(sources):
        raise VandaError(f"there are {len(sources):,} lines to translate, but {len(contexts):,} images")
    contexts = [None] * len(sources) if contexts is None else contexts
    wanted = [
        [words for line in lines if (words := model.text.target_words(line.rstrip("\r\n")))]
        for lines in zip(*references, strict=True)
    ]
    if not any(wanted):
        raise VandaError("every reference of the development set is blank")
    small, inputs = _restricted(model, sources, None if isinstance(jobs, Workers) else jobs)
    lines = [line for line in zip(inputs, contexts, wanted, strict=True) if line[2]]
    with Workspace(jobs, scratch=scratch) as workspace:
        if workspace.cluster:
            small.save(workspace.path)
        stored = workspace.path if workspace.cluster else small

        def decode(weights: dict[str, float], size: int) -> Iterator[Hypotheses]:
            return map_in_order(PerProcess(_decoding, stored, weights, size), lines, jobs)

        return _tuned(model, decode, len(lines), rounds, k)


def _tuned(model: Model, decode: Decode, size: int, rounds: int, k: int) -> dict[str, float]:
    weights, word_penalty = dict(model.weights), None
    if not len(model.grammar.nonlinear(model.target)[1]):
        word_penalty = dialect_named(model.dialect).word_penalty
        weights.setdefault(word_penalty.name, 0.0)
    rescored = [name for each in model.rescorers() for name in each.names]
    pool = Pool(Vocabulary(weights | dict.fromkeys(rescored)), size)
    fixed = [name for name in weights if name in dialect_named(model.dialect).fixed_weights]
    best = Ascent(decode, pool, word_penalty, fixed, rescored).run(weights, rounds, k)
    names = [*pool.names.names, *model.feature_names()]
    return {name: weight_of(best, name) for name in names}


def check_references(sources: Sequence[Input], references: Sequence[Sequence[str]]) -> None:
    """Refuse references that do not have one line for each source."""
    for lines in references:
        if len(lines) != len(sources):
            raise VandaError(f"there are {len(sources):,} lines to translate, but {len(lines):,} references")


def _restricted(model: Model, sources: Sequence[Input], jobs: int | None) -> tuple[Model, list[Input]]:
    """Prepare the inputs once, and keep only the rules that they use, so that each round starts quickly."""
    grammar, whole = model.decoder().grammar, model.grammar

    def parse(numbered: tuple[int, Input]) -> tuple[Input, Array]:
        try:
            prepared = model.text.prepare(numbered[1])
            forest = input_product(grammar, prepared, model.source, max_span=model.max_span)
        except VandaError as error:
            kind = LimitError if isinstance(error, LimitError) else VandaError
            raise kind(f"line {numbered[0]} of the development set: {error}") from None
        rules = forest.rule_list.rules[distinct_bundles(forest.graph.edges)[0].values]
        return prepared, rules[rules != GOAL_RULE]

    inputs, used, unparsed = [], [], []
    for number, (prepared, rules) in enumerate(map_in_order(parse, enumerate(sources, 1), jobs), 1):
        inputs.append(prepared)
        used.append(rules)
        unparsed += [str(number)] * (not len(rules))
    if len(unparsed) == len(sources):
        raise VandaError("no line of the development set has a parse")
    if unparsed:
        warn(f"lines of the development set without a parse count as empty output: {abridged(unparsed)}")
    parts = tuple(part for part in model.parts if not isinstance(part, Step))
    # A grammar that looks its rules up is quick to start, and further rules could make use of any of the grammar's.
    if not grammar.lookup and not model.decoder().rule_sources:
        rules = np.concatenate(used)
        rules = np.unique(grammar.binarization.origins[rules] if grammar.binarization else rules)
        whole = whole.select(rules[rules >= 0])
    return replace(model, grammar=whole, parts=parts), inputs


def _decoding(model: Model | Path, weights: dict[str, float], k: int) -> Callable[[_Line], Hypotheses]:
    model = load_model(model) if isinstance(model, Path) else model
    return partial(_decode, replace(model, weights=weights).decoder(), k)


def _decode(decoder: Decoder, k: int, line: _Line) -> Hypotheses:
    input, context, references = line
    if not (forest := decoder.forest(input, context)):
        lengths = Ragged.from_rows([[0] * len(words) for words in references])
        return Hypotheses([], np.zeros((1, 0)), bleu_statistics(Ragged.from_rows([[]]), lengths))
    derivations = decoder.search(forest, k, unique=True, context=context)
    origin, steps = derivations[0].origin, steps_of(derivations)
    numbers: Vocabulary[str] = Vocabulary()
    if origin.input.sentences:
        # BLEU is about the words that users see, however many tokens the text steps make of them.
        lines = [each.value(decoder.target) for each in derivations], map(" ".join, references)
        rows = ([list(map(numbers.add, whole_words(line))) for line in side] for side in lines)
        outputs, wanted = (Ragged.from_rows(side, np.int64) for side in rows)
    else:
        known = [origin.number_words(words, decoder.target, numbers).tolist() for words in references]
        outputs, wanted = origin.words(steps, decoder.target, numbers), Ragged.from_rows(known, np.int64)
    return Hypotheses(*origin.features(steps), bleu_statistics(outputs, wanted))
