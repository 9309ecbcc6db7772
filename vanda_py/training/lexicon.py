"""Trains the context lexicon on aligned text, by AdaGrad."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from vanda_py.core.vocabulary import Vocabulary
from vanda_py.features import context_lexicon as lexicon
from vanda_py.features.context_lexicon import (
    BAG_REACH,
    CHOICES,
    WINDOW,
    ContextLexicon,
    LexiconTables,
    find_rows,
    predict,
)
from vanda_py.features.ngram import UNKNOWN_WORD
from vanda_py.formats.corpus import Links
from vanda_py.runtime.arrays import Array, Ragged
from vanda_py.runtime.jit import inline, kernel
from vanda_py.runtime.progress import share, tracked
from vanda_py.training.ngrams.word_classes import cluster_text
from vanda_py.training.numbered import checked_links, parallel_texts
from vanda_py.training.workspace import Workspace

_RATE, _FIRST_SQUARES = 0.07, 0.3
_WORDS_FOR_ONE_EPOCH = 4_000_000  # A smaller corpus is read twice.
_NEGLIGIBLE = 0.003
_WEIGHTS_PER_WORD, _FEWEST_WEIGHTS, _MOST_WEIGHTS = 30, 1 << 10, 1 << 24
_BYTES_PER_WORD, _BYTES_PER_WEIGHT = 100, 8


def train_context_lexicon(
    sources: Sequence[str],
    targets: Sequence[str],
    alignments: Sequence[Links],
    *,
    seed: int = 0,
    memory: int | None = None,
) -> ContextLexicon:
    """Learn which translation of each source word its context calls for. `memory` is a budget in bytes."""
    texts = parallel_texts(sources, targets)
    links = checked_links(*texts, alignments)
    size = min(max(_WEIGHTS_PER_WORD * len(texts[0].lines.values), _FEWEST_WEIGHTS), _MOST_WEIGHTS)
    needed = _BYTES_PER_WORD * len(texts[0].lines.values) + _BYTES_PER_WEIGHT * size
    Workspace(memory=memory).require(needed, "the context lexicon", "leave it out (--no-context-lexicon)")
    names = [Vocabulary([lexicon.NO_WORD, lexicon.OTHER_WORD, *text.words]) for text in texts]
    source, target = (Ragged(text.lines.offsets, text.lines.values + 2) for text in texts)
    with share(0, 0.3):
        clusters = [cluster_text(text, lexicon.CLASSES, seed) for text in tracked(texts)]
    classes = list(map(_class_numbers, names, clusters))
    outcomes = _outcomes(source, target, links)
    choices, priors = _choices(source, outcomes, len(names[0]))
    weights = np.zeros(size + lexicon.LONGEST_ROW, np.float32)
    model = LexiconTables(choices.offsets, choices.values, priors, classes[0], classes[1], weights, 1.0)
    squares, rng = np.full(len(model.weights), _FIRST_SQUARES, np.float32), np.random.default_rng(seed)
    space = np.empty(WINDOW, np.int64), np.empty((lexicon.MOST_CLUES, 2), np.int64), np.empty(CHOICES)
    epochs = 1 if len(source.values) >= _WORDS_FOR_ONE_EPOCH else 2
    order = np.concatenate([rng.permutation(np.flatnonzero(links.lengths)) for _ in range(epochs)])
    with share(0.3, 1):
        # Short calls let an interruption through.
        for pairs in tracked(np.array_split(order, 1 + len(order) // 2000)):
            _learn(model, pairs, *source, *outcomes, squares, *space)
    unit = float(max(weights.max(), -weights.min(), _NEGLIGIBLE)) / 127
    weights /= unit
    rounded = np.rint(weights, out=weights).astype(np.int8)
    return ContextLexicon(names[0], names[1], model._replace(weights=rounded, unit=unit))


def _outcomes(source: Ragged, target: Ragged, links: Ragged) -> Ragged:
    """Return what each source token is linked to; no word, if nothing."""
    linked = Ragged.from_owners(
        source.offsets[links.owners] + links.values["source"],
        target.values[target.offsets[links.owners] + links.values["target"]],
        len(source.values),
    )
    unlinked = np.flatnonzero(linked.lengths == 0)
    return linked.beside(Ragged.from_owners(unlinked, np.zeros(len(unlinked), np.int32), linked.size))


def _choices(source: Ragged, outcomes: Ragged, word_count: int) -> tuple[Ragged, Array]:
    """Return the commonest outcomes of each source word, and the logarithms of their counts."""
    pairs = source.values[outcomes.owners].astype(np.int64) << 32 | outcomes.values
    keys, numbers = np.unique(pairs, return_inverse=True)
    counts = np.bincount(numbers, 1 / outcomes.lengths[outcomes.owners])
    ranked = Ragged.from_owners(keys >> 32, np.lexsort((-counts, keys >> 32)), word_count)
    kept = ranked.where(ranked.positions < CHOICES)
    return Ragged(kept.offsets, keys[kept.values].astype(np.int32)), np.log(counts[kept.values]).astype(np.float32)


def _class_numbers(words: Vocabulary[str], classes: Mapping[str, str]) -> Array:
    return np.array([0, *(int(classes.get(word, classes[UNKNOWN_WORD])) + 1 for word in words.names[1:])], np.int32)


@kernel
def _learn(
    model: LexiconTables,
    pairs: Array,
    offsets: Array,
    words: Array,
    outcome_offsets: Array,
    outcomes: Array,
    squares: Array,
    window: Array,
    rows: Array,
    errors: Array,
) -> None:
    for pair in pairs:
        for token in range(offsets[pair], offsets[pair + 1]):
            for place in range(WINDOW):
                other = token + place - BAG_REACH
                window[place] = words[other] if offsets[pair] <= other < offsets[pair + 1] else 0
            clues, word = find_rows(model, window, rows), window[BAG_REACH]
            first, count = model.first_choices[word], predict(model, word, rows, clues, errors)
            linked = outcomes[outcome_offsets[token] : outcome_offsets[token + 1]]
            if _subtract_truth(errors, model.choices[first : first + count], linked):
                for choice in range(count):
                    if abs(errors[choice]) > _NEGLIGIBLE:
                        own_class = model.target_classes[model.choices[first + choice]]
                        _descend(model.weights, squares, rows[:clues], choice, own_class, errors[choice])


@inline
def _subtract_truth(probabilities: Array, choices: Array, linked: Array) -> bool:
    """Turn probabilities into errors. Return False if no word that the token is linked to is a choice."""
    hits = 0
    for choice in choices:
        for word in linked:
            hits += choice == word
    for index in range(len(choices) if hits else 0):
        for word in linked:
            probabilities[index] -= (choices[index] == word) / hits
    return hits > 0


@inline
def _descend(weights: Array, squares: Array, rows: Array, choice: int, own_class: int, error: float) -> None:
    for clue in range(len(rows)):
        for index in (rows[clue, 0] + choice, rows[clue, 1] + own_class):
            squares[index] += error * error
            weights[index] -= _RATE * error / np.sqrt(squares[index])
