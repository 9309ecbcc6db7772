"""Finds out on the development set whether pieces of words help, and on which side."""

from __future__ import annotations

import contextlib
import logging
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from vanda_py.errors import VandaWarning, progress
from vanda_py.runtime.parallel import Workers, map_in_order
from vanda_py.text.compounds import TargetCompounds
from vanda_py.text.spacing import Spacing
from vanda_py.text.steps import TextProcessing
from vanda_py.text.subwords import Cutter, SourceSubwords, TargetSubwords, can_be_cut
from vanda_py.training.assembly import Written, untuned_model
from vanda_py.training.checkpoints import Checkpoints
from vanda_py.training.numbered import Text
from vanda_py.training.preparation import Corpus, word_counts
from vanda_py.training.recipe import Recipe
from vanda_py.training.score import score
from vanda_py.training.tuning.tune import tune

_LEAST_UNKNOWN = 0.1  # The share of a side's development words that the corpus must lack, for a trial to be worth it.
_LEAST_COMPOUNDS = 0.03  # Likewise, of the target words that must be compounds.
_FEWEST_WORDS, _FEWEST_LINES = 10_000, 100  # Of the corpus and of the development set, for a trial to show anything.
_MOST_WORDS, _MOST_DEVELOPMENT_CHARACTERS = 1_000_000, 60_000  # That a trial uses.
_QUICK = Recipe(order=3, classes=0, context_lexicon=False, pop_limit=30)

_CUTTERS: dict[str, type[Cutter]] = {
    "source subwords": SourceSubwords,
    "target subwords": TargetSubwords,
    "target compounds": TargetCompounds,
}
_SOURCE, _TARGET, _COMPOUNDS = _CUTTERS

Development = Sequence[Sequence[str]]
"""The sources, and then the references."""


def with_helpful_subwords(
    corpus: Corpus, dev: Development, stages: Checkpoints, **means: Any
) -> tuple[Corpus, Checkpoints]:
    """Return the corpus with the subwords that help, and the checkpoints for the stages after that choice."""
    if not (candidates := _candidates(corpus, dev)):
        return corpus, stages
    names = stages.depending_on([], dev).data("trying subwords", lambda: _helpful(corpus, candidates, dev, means))
    for name in names:
        corpus = _cut(corpus, _CUTTERS[name])
    return corpus, stages.depending_on(names, [])


def _candidates(corpus: Corpus, dev: Development) -> list[str]:
    """Name the ways of cutting that would touch enough of the development set to be worth a trial."""
    source, target = Text.of(corpus.sources), Text.of(corpus.targets)
    if len(dev[0]) < _FEWEST_LINES or len(source.lines.values) < _FEWEST_WORDS:
        return []
    pairs = list(map(TextProcessing(corpus.steps).prepare_pair, dev[0], dev[1]))
    sources, targets = ([word for sentence in side for word in sentence.words] for side in zip(*pairs, strict=True))
    names = [
        name
        for name, words, known in ((_SOURCE, sources, set(source.words)), (_TARGET, targets, set(target.words)))
        if sum(word not in known and can_be_cut(word) for word in words) >= _LEAST_UNKNOWN * len(words)
    ]
    # Whoever has tokenised a target side has said what its words are.
    if _TARGET not in names and any(isinstance(step, Spacing) and step.raw_target for step in corpus.steps):
        compounds = TargetCompounds.learn(word_counts(target), ())
        if sum(len(compounds.cut(word)) > 1 for word in targets) >= _LEAST_COMPOUNDS * len(targets):
            names.append(_COMPOUNDS)
    return names


def _helpful(corpus: Corpus, candidates: Sequence[str], dev: Development, means: dict[str, Any]) -> list[str]:
    """Train a small system with whole words, and one more for each way of cutting."""
    step = 1 + len(Text.of(corpus.sources).lines.values) // _MOST_WORDS
    ties = corpus.ties and corpus.ties.of([corpus.ties[pair] for pair in range(0, len(corpus.sources), step)])
    best = Corpus(corpus.sources[::step], corpus.targets[::step], [], None, corpus.steps, ties)
    every = 1 + sum(map(len, dev[1])) // _MOST_DEVELOPMENT_CHARACTERS
    dev = [lines[::every] for lines in dev]
    best_quality, names = _quality(best, dev, means), list[str]()
    for name in candidates:
        quality = _quality(trial := _cut(best, _CUTTERS[name]), dev, means)
        progress.info(f"{name} change BLEU plus chrF from {best_quality:.1f} to {quality:.1f}")
        if quality > best_quality:
            best, best_quality, names = trial, quality, [*names, name]
    return names


def _quality(corpus: Corpus, dev: Development, means: dict[str, Any]) -> float:
    with _quietly():
        written = Written(corpus.sources, corpus.targets, np.arange(len(corpus.sources)))
        model = untuned_model(corpus.with_split_compounds(), written, _QUICK, Checkpoints(None, [], []), **means)
        weights = tune(model, *dev, rounds=1, k=20, jobs=means["jobs"], scratch=means["scratch"])
        decoder = replace(model, weights=weights).decoder()
        threads = None if isinstance(means["jobs"], Workers) else means["jobs"]
        outputs = list(map_in_order(lambda line: decoder.translate(line) if line.strip() else "", dev[0], threads))
        return sum(result.score for result in score(outputs, *dev[1:], metrics=["bleu", "chrf"]))


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """The stages of a trial would look like those of the model itself."""

    def refuse(_: logging.LogRecord) -> bool:
        return False

    progress.addFilter(refuse)
    try:
        with warnings.catch_warnings(action="ignore", category=VandaWarning):
            yield
    finally:
        progress.removeFilter(refuse)


def _cut(corpus: Corpus, cutter: type[Cutter]) -> Corpus:
    side = cutter.side
    text = Text.of(corpus.sources if side == "source" else corpus.targets)
    names = corpus.copied_words(Text.of(corpus.sources))
    step = cutter.learn(word_counts(text), names)
    corpus = corpus.with_split_words(text, list(map(step.cut, text.words)), side)
    if side == "target":
        lines = (line.split(" ") for line in corpus.monolingual)
        monolingual = [" ".join(piece for word in words for piece in step.cut(word)) for words in lines]
        corpus = replace(corpus, monolingual=monolingual)
    return replace(corpus, steps=(*corpus.steps, step))
