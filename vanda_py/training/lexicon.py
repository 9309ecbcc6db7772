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
from vanda_py.runtime.arrays import NONE, Array, Ragged, ranges, run_starts
from vanda_py.runtime.jit import kernel
from vanda_py.training.ngrams.word_classes import cluster_text
from vanda_py.training.numbered import checked_links, parallel_texts
from vanda_py.training.workspace import Workspace

_CLASSES = 100
_EPOCHS, _RATE, _FIRST_SQUARES = 2, 0.07, 0.3
_NEGLIGIBLE = 0.003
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
    size = 1 << min(max((32 * len(texts[0].lines.values)).bit_length(), 10), 24)
    needed = _BYTES_PER_WORD * len(texts[0].lines.values) + _BYTES_PER_WEIGHT * size
    Workspace(memory=memory).require(needed, "the context lexicon", "leave it out (--no-context-lexicon)")
    names = [Vocabulary([lexicon.NO_WORD, lexicon.OTHER_WORD, *text.words]) for text in texts]
    source, target = (Ragged(text.lines.offsets, text.lines.values + 2) for text in texts)
    classes = [_class_numbers(own, cluster_text(text, _CLASSES, seed)) for own, text in zip(names, texts, strict=True)]

    # What each source token is linked to; no word, if nothing.
    linked = Ragged.from_owners(
        source.offsets[links.owners] + links.values["source"],
        target.values[target.offsets[links.owners] + links.values["target"]],
        len(source.values),
    )
    outcomes = linked.beside(
        Ragged.from_owners(
            np.flatnonzero(linked.lengths == 0), np.zeros((linked.lengths == 0).sum(), np.int32), linked.size
        )
    )
    keys, numbers = np.unique(
        source.values[outcomes.owners].astype(np.int64) << 32 | outcomes.values, return_inverse=True
    )
    counts = np.bincount(numbers, 1 / outcomes.lengths[outcomes.owners])
    order = np.lexsort((-counts, keys >> 32))
    starts = run_starts(keys[order] >> 32)
    sizes = np.minimum(np.diff(starts, append=len(keys)), CHOICES)
    kept, slots = order[ranges(starts, sizes)], ranges((keys[order[starts]] >> 32) * CHOICES, sizes)
    choices, priors = np.full(len(names[0]) * CHOICES, NONE, np.int32), np.zeros(len(names[0]) * CHOICES, np.float32)
    choices[slots], priors[slots] = keys[kept] & 0xFFFFFFFF, np.log(counts[kept])

    model = LexiconTables(
        choices, priors, classes[0], classes[1], np.zeros(size + max(CHOICES, _CLASSES + 1), np.float32)
    )
    squares, rng = np.full(len(model.weights), _FIRST_SQUARES, np.float32), np.random.default_rng(seed)
    space = np.empty(WINDOW, np.int64), np.empty((lexicon.MOST_CLUES, 2), np.int64), np.empty(CHOICES)
    for _ in range(_EPOCHS):
        # Short calls let an interruption through.
        for pairs in np.array_split(rng.permutation(np.flatnonzero(links.lengths)), 1 + links.size // 2000):
            _learn(model, lexicon.hash_mask(model.weights), pairs, *source, *outcomes, squares, *space)
    return ContextLexicon(names[0], names[1], model)


def _class_numbers(words: Vocabulary[str], classes: Mapping[str, str]) -> Array:
    return np.array([0, *(int(classes.get(word, classes[UNKNOWN_WORD])) + 1 for word in words.names[1:])], np.int32)


@kernel
def _learn(
    model: LexiconTables,
    mask: int,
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
            clues, first = find_rows(model, mask, window, rows), window[BAG_REACH] * CHOICES
            count, hits = predict(model, window[BAG_REACH], rows, clues, errors), 0
            for index in range(outcome_offsets[token], outcome_offsets[token + 1]):
                for choice in range(count):
                    hits += model.choices[first + choice] == outcomes[index]
            for choice in range(count if hits else 0):
                error = errors[choice]
                for index in range(outcome_offsets[token], outcome_offsets[token + 1]):
                    error -= (model.choices[first + choice] == outcomes[index]) / hits
                for clue in range(clues if abs(error) > _NEGLIGIBLE else 0):
                    for index in (
                        rows[clue, 0] + choice,
                        rows[clue, 1] + model.target_classes[model.choices[first + choice]],
                    ):
                        squares[index] += error * error
                        model.weights[index] -= _RATE * error / np.sqrt(squares[index])
