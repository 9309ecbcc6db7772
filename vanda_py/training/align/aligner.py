"""Word alignment in both directions at once.

The corpus is cut into shards. Each numbers the pairs of words that meet in it, keeps those numbers on
disk, and counts in a table of its own, so only the model has to fit in memory.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from vanda_py.core.grammar import LINK
from vanda_py.core.vocabulary import Vocabulary
from vanda_py.corpus import symmetrize as symmetrization
from vanda_py.corpus.hmm import ADDED_COUNT, ADDED_EMPTY, REACH, UNIT, WITH_JUMPS, Tables, Work, expect, jump_weights
from vanda_py.formats.corpus import Links, PackedLinks
from vanda_py.formats.files import PathLike
from vanda_py.runtime.arrays import Array, Ragged, offsets_of
from vanda_py.runtime.grouping import group
from vanda_py.runtime.jit import kernel
from vanda_py.runtime.parallel import Jobs
from vanda_py.runtime.progress import share, tracked
from vanda_py.runtime.spill import Stored
from vanda_py.training.budget import advising_for
from vanda_py.training.numbered import Text, parallel_texts, usable_pairs
from vanda_py.training.workspace import Workspace

# The first rounds go by which words meet. Were position to count from the start, a small corpus could not overrule it.
_ROUNDS = (0.0, 1.0, 4.0, WITH_JUMPS, WITH_JUMPS)
_SHARD_CELLS = 1 << 21
_BYTES_PER_CELL = 50


def align(
    sources: Sequence[str], targets: Sequence[str], *, symmetrize: str = "posterior", jobs: Jobs = None
) -> list[Links]:
    """Return the (source, target) links of each pair of tokenised lines.

    `symmetrize` is "posterior", "grow-diag-final-and", "intersection", "union", "forward" or "reverse".
    """
    return list(align_packed(sources, targets, symmetrize=symmetrize, jobs=jobs))


def align_packed(
    sources: Sequence[str],
    targets: Sequence[str],
    *,
    symmetrize: str = "posterior",
    jobs: Jobs = None,
    memory: int | None = None,
    scratch: PathLike | None = None,
) -> PackedLinks:
    """Do as `align` does, for a large corpus: within `memory` bytes, with temporary files in `scratch`."""
    symmetrization.check_method(symmetrize)
    texts = parallel_texts(sources, targets)
    usable = usable_pairs(*texts)
    lengths, links = np.zeros(len(sources), np.int64), np.empty(0, LINK)
    if len(usable):
        source, target = (_lowercased(text).take(usable) for text in texts)
        del texts
        with advising_for(sources, targets), Workspace(jobs, memory, scratch) as workspace:
            with share(0, 0.3):
                shards, keys = _cut(source, target, workspace)
            word_count = int(max(source.values.max(), target.values.max())) + 1
            with share(0.3, 0.9):
                model = _train(shards, keys, word_count, workspace)
            del keys
            link = partial(_link, model, symmetrize)
            with share(0.9, 1):
                linked = workspace.map(link, shards, _BYTES_PER_CELL * shards[0].cells.count())
                found = Ragged.stack(tracked(linked, len(shards)))
        lengths[usable], links = found.lengths, found.values
    return PackedLinks(Ragged(offsets_of(lengths), links))


def _lowercased(text: Text) -> Ragged:
    forms: Vocabulary[str] = Vocabulary()
    numbers = np.array([forms.add(word.lower()) for word in text.words], np.int32)
    return Ragged(text.lines.offsets, numbers[text.lines.values])


@dataclass(frozen=True)
class _Shard:
    """Some sentence pairs. A cell is a source position with a target position."""

    sources: Ragged
    targets: Ragged
    cells: Stored
    """For each cell, the shard's number for its pair of words."""
    rows: Stored
    """For each of those numbers, the row in the model."""

    def expect(self, model: Tables, tension: float, counts: Tables, posteriors: Array) -> None:
        own = model._replace(lexical=model.lexical.take(self.rows.load(), axis=0))
        work = Work.allocate(int(max(self.sources.lengths.max(), self.targets.lengths.max())))
        expect(self.sources, self.targets, self.cells.load(), own, tension, work, counts, posteriors)


def _cut(sources: Ragged, targets: Ragged, workspace: Workspace) -> tuple[list[_Shard], Array]:
    """Return the shards, and all pairs of words that meet, as sorted `source << 32 | target`."""
    offsets = offsets_of(sources.lengths * targets.lengths)
    count = workspace.shard_count(offsets[-1], _SHARD_CELLS)
    cuts = dict.fromkeys(np.searchsorted(offsets, np.linspace(0, offsets[-1], count + 1)).tolist())
    texts = [(_rows(sources, *cut), _rows(targets, *cut)) for cut in pairwise(cuts)]
    numbered = workspace.map(_number_word_pairs, texts, _BYTES_PER_CELL * offsets[-1] / count)
    cells, own_keys = zip(*(map(workspace.store, arrays) for arrays in tracked(numbered, len(texts))), strict=True)
    keys = _union((each.load() for each in own_keys), workspace)
    rows = map(workspace.store, workspace.map(partial(_find_rows, keys), own_keys))
    shards = [_Shard(*text, *files) for text, *files in zip(texts, cells, rows, strict=True)]
    for each in own_keys:
        each.path.unlink()
    return shards, keys


def _rows(lines: Ragged, first: int, stop: int) -> Ragged:
    offsets = lines.offsets[first : stop + 1]
    return Ragged(offsets - offsets[0], lines.values[offsets[0] : offsets[-1]])


def _number_word_pairs(text: tuple[Ragged, Ragged]) -> tuple[Array, Array]:
    """Return the number of each cell's pair of words, and the sorted pairs."""
    keys = np.empty((text[0].lengths * text[1].lengths).sum(), np.int64)
    _pair_words(*text[0], *text[1], keys)
    numbers, firsts = group(keys, len(keys) // 4)
    keys = keys[firsts]
    order, ranks = np.argsort(keys), np.empty(len(keys), np.int32)
    ranks[order] = np.arange(len(keys))
    return ranks.take(numbers), keys[order]


def _union(parts: Iterable[Array], workspace: Workspace) -> Array:
    """Merge sorted arrays whenever those that wait are half as long as the union so far."""

    def merged(waiting: list[Array]) -> Array:
        workspace.require(17 * sum(map(len, waiting)), "the table of word pairs")
        keys = np.concatenate(waiting)
        waiting.clear()
        keys.sort(kind="stable")
        distinct: Array = keys[np.append(True, keys[1:] != keys[:-1])]
        return distinct

    waiting: list[Array] = []
    for part in parts:
        if 2 * sum(map(len, waiting[1:])) > sum(map(len, waiting[:1])):
            waiting = [merged(waiting)]
        waiting.append(part)
    return merged(waiting)


def _find_rows(keys: Array, own_keys: Stored) -> Array:
    return np.searchsorted(keys, own_keys.load()).astype(np.min_scalar_type(len(keys)))


def _no_counts(model: Tables, word_pairs: int) -> Tables:
    return Tables(np.zeros(word_pairs, np.int64), *(np.zeros(each.shape, np.int64) for each in model[1:]))


def _count(model: Tables, tension: float, shard: _Shard) -> Tables:
    counts = _no_counts(model, shard.rows.count())
    shard.expect(model, tension, counts, np.empty((0, 2)))
    return counts


def _train(shards: list[_Shard], keys: Array, word_count: int, workspace: Workspace) -> Tables:
    workspace.require(16 * len(keys), "the table of word pairs")
    jumps = np.tile(0.6 ** np.abs(np.arange(-REACH, REACH + 1) - 1), (2, 1))
    model = Tables(np.ones((len(keys), 2), np.float32), np.ones((2, word_count)), jumps)
    counts = _no_counts(model, len(keys))
    for tension in tracked(_ROUNDS):
        for each in counts:
            each.fill(0)
        shares = workspace.map(partial(_count, model, tension), shards, 32 * shards[0].rows.count())
        for shard, own in zip(tracked(shards), shares, strict=True):
            np.add.at(counts.lexical, shard.rows.load(), own.lexical)
            counts.empty[:] += own.empty
            counts.jumps[:] += own.jumps
        _normalize(keys, counts.lexical, np.zeros((2, word_count)), model.lexical)
        empty = counts.empty / UNIT + ADDED_EMPTY
        model.empty[:] = empty / empty.sum(axis=1, keepdims=True)
        if tension == WITH_JUMPS:
            model.jumps[:] = jump_weights(counts.jumps / UNIT)
    return model


def _link(model: Tables, method: str, shard: _Shard) -> Ragged:
    rows, columns = shard.sources.lengths, shard.targets.lengths
    posteriors = np.empty(((rows * columns).sum(), 2))
    shard.expect(model, WITH_JUMPS, _no_counts(model, 0), posteriors)
    return symmetrization.links_of(rows, columns, posteriors, method)


@kernel
def _pair_words(source_offsets: Array, sources: Array, target_offsets: Array, targets: Array, keys: Array) -> None:
    cell = 0
    for pair in range(len(source_offsets) - 1):
        for i in range(source_offsets[pair], source_offsets[pair + 1]):
            for j in range(target_offsets[pair], target_offsets[pair + 1]):
                keys[cell] = np.int64(sources[i]) << 32 | targets[j]
                cell += 1


@kernel
def _normalize(keys: Array, counts: Array, totals: Array, probabilities: Array) -> None:
    """The M-step of the lexical table, in both directions."""
    for row in range(len(keys)):
        totals[0, keys[row] >> 32] += counts[row] / UNIT
        totals[1, keys[row] & 0xFFFFFFFF] += counts[row] / UNIT
    added = ADDED_COUNT * totals.shape[1]
    for row in range(len(keys)):
        count = counts[row] / UNIT + ADDED_COUNT
        probabilities[row, 0] = count / (totals[0, keys[row] >> 32] + added)
        probabilities[row, 1] = count / (totals[1, keys[row] & 0xFFFFFFFF] + added)
