"""Word classes by the exchange algorithm (Kneser and Ney 1993), and n-gram models over them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from vanda_py.core.vocabulary import Vocabulary
from vanda_py.errors import VandaError
from vanda_py.features.ngram import UNKNOWN_WORD, NgramModel
from vanda_py.formats.files import PathLike
from vanda_py.runtime.arrays import Array, Ragged
from vanda_py.runtime.jit import inline, kernel
from vanda_py.runtime.parallel import Jobs
from vanda_py.runtime.progress import share, tracked
from vanda_py.training.ngrams.kneser_ney import estimate_from_text
from vanda_py.training.numbered import Text
from vanda_py.training.workspace import Workspace

_ROUNDS = 10
_BYTES_PER_WORD = 50
_TABULATED = 1 << 16


def cluster_words(lines: Sequence[str], count: int, seed: int = 0) -> dict[str, str]:
    """Name a class for each word, so that a bigram model over the classes is as likely as can be found.

    `<unk>` gets the class that holds most words seen once.
    """
    return cluster_text(Text.of(lines), count, seed)


def cluster_text(text: Text, count: int, seed: int) -> dict[str, str]:
    """Do the work of `cluster_words`."""
    if count < 1 or not text.words:
        raise VandaError("clustering needs some text and at least one class")
    # The sentence boundary is one more word, alone in one more class.
    boundary = len(text.words)
    stream = np.insert(text.lines.values, text.lines.offsets, boundary).astype(np.int64)
    neighbours = []
    for words, others in ((stream[:-1], stream[1:]), (stream[1:], stream[:-1])):
        keys, counts = np.unique(words << 32 | others, return_counts=True)
        neighbours.append((*Ragged.from_owners(keys >> 32, keys & 0xFFFFFFFF, boundary + 1), counts))
    counts = text.counts
    order = np.argsort(-counts, kind="stable")
    classes = np.append(np.random.default_rng(seed).integers(count, size=boundary), count)
    classes[order[:count]] = np.arange(min(count, boundary))
    bigrams = np.bincount(classes[stream[:-1]] * (count + 1) + classes[stream[1:]], minlength=(count + 1) ** 2)
    bigrams = bigrams.reshape(count + 1, count + 1)
    matrices, sizes = np.stack([bigrams.T, bigrams]), bigrams.sum(axis=1)
    entropies = np.arange(_TABULATED) * np.log(np.maximum(np.arange(_TABULATED), 1))
    space = np.zeros((2, count + 1), np.int64), np.empty(count)
    for _ in tracked(range(_ROUNDS)):
        if not _exchange(order, counts, tuple(neighbours), classes, matrices, sizes, entropies, *space):
            break
    names = dict(zip(text.words, map(str, classes.tolist()), strict=False))
    return names | {UNKNOWN_WORD: str(np.bincount(classes[:-1], counts == 1).argmax())}


def estimate_class_lm(
    lines: Sequence[str],
    classes: int = 100,
    order: int = 6,
    name: str = "ClassModel",
    *,
    prune: Sequence[int] = (),
    seed: int = 0,
    jobs: Jobs = None,
    memory: int | None = None,
    scratch: PathLike | None = None,
) -> NgramModel:
    """Return an n-gram model over word classes, which sees further back than one over words can.

    `prune` is as for `estimate_lm`.
    """
    text, used = Text.of(lines), Vocabulary[str]()
    with Workspace(jobs, memory, scratch) as workspace:
        workspace.require(_BYTES_PER_WORD * len(text.lines.values), "finding word classes")
        with share(0, 0.4):
            names = cluster_text(text, classes, seed)
        numbers = np.array([used.add(names[word]) for word in text.words], np.int32)
        text = Text(used.names, Ragged(text.lines.offsets, numbers[text.lines.values]))
        with share(0.4, 1):
            return estimate_from_text(text, order, prune, name, True, workspace).over_classes(names, name)


@inline
def _gain(entropies: Array, count: int, added: int) -> float:
    """By how much `n log n` grows."""
    if count + added < len(entropies):
        return entropies[count + added] - entropies[count]  # type: ignore[no-any-return]
    return (count + added) * np.log(count + added) - count * np.log(max(count, 1))  # type: ignore[no-any-return]


@inline
def _move(matrices: Array, sizes: Array, around: Array, own: int, loops: int, count: int, sign: int) -> None:
    """Add a word's bigrams to a class, or take them out."""
    for other in range(len(sizes)):
        for side in range(2):
            matrices[side, other, own] += sign * around[side, other]
            matrices[1 - side, own, other] += sign * around[side, other]
    matrices[0, own, own] += sign * loops
    matrices[1, own, own] += sign * loops
    sizes[own] += sign * count


@kernel
def _exchange(
    order: Array,
    counts: Array,
    neighbours: tuple[tuple[Array, Array, Array], ...],
    classes: Array,
    matrices: Array,
    sizes: Array,
    entropies: Array,
    around: Array,
    gains: Array,
) -> int:
    """Move each word to its best class, and return how many moved.

    `matrices[0, d, c]` counts class d after c, and `matrices[1, d, c]` d before c; `around` is the same for one word.
    """
    moved = 0
    for word in order:
        loops = 0
        for side in range(2):
            offsets, others, together = neighbours[side]
            for other in range(len(sizes)):
                around[side, other] = 0
            for index in range(offsets[word], offsets[word + 1]):
                if others[index] == word:
                    loops = together[index]
                else:
                    around[side, classes[others[index]]] += together[index]
        _move(matrices, sizes, around, classes[word], loops, counts[word], np.int64(-1))  # type: ignore[arg-type]
        for own in range(len(gains)):
            inside, after, before = matrices[0, own, own], around[0, own], around[1, own]
            # The loop below counts the bigrams inside the class once from each side.
            twice = _gain(entropies, inside, after) + _gain(entropies, inside, before)
            gains[own] = (
                _gain(entropies, inside, after + before + loops)
                - twice
                - 2 * _gain(entropies, sizes[own], counts[word])
            )
        for side in range(2):
            for other in range(len(sizes)):
                for own in range(len(gains) if around[side, other] else 0):
                    gains[own] += _gain(entropies, matrices[side, other, own], around[side, other])
        best = classes[word]
        for own in range(len(gains)):
            if gains[own] > gains[best] + 1e-9:
                best = own
        moved += best != classes[word]
        classes[word] = best
        _move(matrices, sizes, around, best, loops, counts[word], np.int64(1))  # type: ignore[arg-type]
    return moved
