"""Word alignment in both directions at once."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from vanda_py.core.arrays import NONE, OUT_OF_SPACE, Array, Ragged, Scratch, offsets_of
from vanda_py.core.errors import VandaError
from vanda_py.core.jit import kernel
from vanda_py.core.machine import scramble
from vanda_py.core.parallel import available_cores, map_in_order
from vanda_py.core.vocabulary import Vocabulary
from vanda_py.formats.corpus import Links
from vanda_py.training import symmetrize as symmetrization
from vanda_py.training.hmm import REACH, UNIT, Tables, Work, expect
from vanda_py.training.text import Text, parallel_texts, usable_pairs

_ROUNDS_WITHOUT_JUMPS, _ROUNDS_WITH_JUMPS = 3, 4
_ADDED_COUNT = 1e-4
_SHARD_PAIRS = 2000
_PAIR_TABLES = Scratch(lambda size: (np.empty(size, np.int64), np.empty(2 * size, np.int32)), 1 << 16)


def align(
    sources: Sequence[str], targets: Sequence[str], *, symmetrize: str = "posterior", jobs: int | None = None
) -> list[Links]:
    """Return the (source, target) links of each pair of tokenised lines.

    `symmetrize` is "posterior", "grow-diag-final-and", "intersection", "union", "forward" or "reverse".
    """
    if symmetrize not in symmetrization.METHODS:
        raise VandaError(f"unknown symmetrisation {symmetrize!r}; there are {', '.join(symmetrization.METHODS)}")
    texts = parallel_texts(sources, targets)
    usable = usable_pairs(*texts)
    alignments: list[Links] = [[] for _ in sources]
    if len(usable):
        corpus = _Corpus(*(_lowercased(text).take(usable) for text in texts))
        model = _train(corpus, jobs or available_cores())
        decode = functools.partial(corpus.links, model, symmetrization.METHODS.index(symmetrize))
        found = (links for shard in map_in_order(decode, range(0, len(usable), _SHARD_PAIRS), jobs) for links in shard)
        for pair, links in zip(usable.tolist(), found, strict=True):
            alignments[pair] = links
    return alignments


def _lowercased(text: Text) -> Ragged:
    forms: Vocabulary[str] = Vocabulary()
    numbers = np.array([forms.add(word.lower()) for word in text.words], np.int32)
    return Ragged(text.lines.offsets, numbers[text.lines.values])


class _Corpus:
    def __init__(self, sources: Ragged, targets: Ragged) -> None:
        self.sources, self.targets = sources, targets
        offsets = offsets_of(sources.lengths * targets.lengths)
        self.cells = Ragged(offsets, np.empty(offsets[-1], np.int32))
        self.longest = int(max(sources.lengths.max(), targets.lengths.max()))
        self.word_count = int(max(sources.values.max(), targets.values.max())) + 1

        def number(space: tuple[Array, Array]) -> Array | None:
            count = _number_word_pairs(*sources, *targets, self.cells.values, *space)
            return None if count == OUT_OF_SPACE else space[0][:count].copy()

        keys = _PAIR_TABLES.run(number, limit=1 << 30, refusal="more than {limit:,} pairs of words meet in the corpus")
        self.givens = keys >> 32, keys & 0xFFFFFFFF

    def count(self, model: Tables, with_jumps: bool, first: int, stop: int, posteriors: Array) -> Tables:
        counts = Tables(np.zeros(len(model.lexical), np.int64), *(np.zeros(each.shape, np.int64) for each in model[1:]))
        work = Work.allocate(self.longest)
        expect(self.sources, self.targets, self.cells, model, with_jumps, first, stop, work, counts, posteriors)
        return counts

    def links(self, model: Tables, method: int, first: int) -> list[Links]:
        stop = min(first + _SHARD_PAIRS, self.sources.size)
        offsets = self.cells.offsets[first : stop + 1] - self.cells.offsets[first]
        posteriors, linked = np.empty((offsets[-1], 2)), np.empty(offsets[-1], bool)
        self.count(model, True, first, stop, posteriors)
        rows, columns = (np.diff(side.offsets[first : stop + 1]) for side in (self.sources, self.targets))
        space = np.zeros(len(linked), np.uint8), np.empty((2, self.longest), bool)
        symmetrization.symmetrize(rows, columns, posteriors, method, symmetrization.THRESHOLD, *space, linked)
        cells = np.flatnonzero(linked)
        pairs = np.searchsorted(offsets, cells, "right") - 1
        links = list(zip(*(side.tolist() for side in np.divmod(cells - offsets[pairs], columns[pairs])), strict=True))
        return [links[start:end] for start, end in pairwise(np.searchsorted(cells, offsets).tolist())]


def _train(corpus: _Corpus, jobs: int) -> Tables:
    jumps = np.tile(0.6 ** np.abs(np.arange(-REACH, REACH + 1) - 1), (2, 1))
    model = Tables(np.ones((len(corpus.givens[0]), 2), np.float32), np.ones((2, corpus.word_count)), jumps)
    cuts = np.searchsorted(corpus.cells.offsets, np.linspace(0, corpus.cells.offsets[-1], jobs + 1)).tolist()
    for with_jumps in [False] * _ROUNDS_WITHOUT_JUMPS + [True] * _ROUNDS_WITH_JUMPS:
        shares = map_in_order(lambda cut: corpus.count(model, with_jumps, *cut, np.empty((0, 2))), pairwise(cuts), jobs)  # noqa: B023
        lexical, empty, jumps = (np.sum(counts, axis=0) / UNIT for counts in zip(*shares, strict=True))
        for direction, given in enumerate(corpus.givens):
            totals = np.bincount(given, lexical) + _ADDED_COUNT * corpus.word_count
            model.lexical[:, direction] = (lexical + _ADDED_COUNT) / totals[given]
        model.empty[:] = (empty + 0.01) / (empty + 0.01).sum(axis=1, keepdims=True)
        if with_jumps:
            # The outermost jumps stand for several distances each.
            model.jumps[:] = (jumps + 0.1) / np.where(np.abs(np.arange(-REACH, REACH + 1)) == REACH, 4, 1)
    return model


@kernel
def _number_word_pairs(
    source_offsets: Array,
    sources: Array,
    target_offsets: Array,
    targets: Array,
    cells: Array,
    keys: Array,
    table: Array,
) -> int:
    for slot in range(len(table)):
        table[slot] = NONE
    count = cell = 0
    for pair in range(len(source_offsets) - 1):
        for i in range(source_offsets[pair], source_offsets[pair + 1]):
            for j in range(target_offsets[pair], target_offsets[pair + 1]):
                key = np.int64(sources[i]) << 32 | targets[j]
                slot = scramble(key) & (len(table) - 1)
                while table[slot] != NONE and keys[table[slot]] != key:
                    slot = (slot + 1) & (len(table) - 1)
                if table[slot] == NONE:
                    if count == len(keys):
                        return OUT_OF_SPACE
                    table[slot], keys[count] = count, key
                    count += 1
                cells[cell] = table[slot]
                cell += 1
    return count
