"""Aligns new pairs with the HMMs of training, whose parameters are read off the corpus's links."""

from __future__ import annotations

import numpy as np

from vanda_py.corpus.hmm import ADDED_COUNT, ADDED_EMPTY, REACH, WITH_JUMPS, Tables, Work, expect, jump_weights
from vanda_py.corpus.lexicon import SOURCE_SIDE, TARGET_SIDE, Lexicon, column_of, link_count
from vanda_py.corpus.occurrences import AlignedCorpus
from vanda_py.corpus.symmetrize import links_of
from vanda_py.runtime.arrays import Array, Ragged
from vanda_py.runtime.jit import kernel

_SAMPLED_PAIRS = 20_000


def estimate_jumps(corpus: AlignedCorpus) -> Array:
    """Return for both directions how likely each distance is between the places that two words in a row choose."""
    links = Ragged(corpus.link_offsets, corpus.links)
    links = links.take(np.arange(0, links.size, 1 + links.size // _SAMPLED_PAIRS))
    pairs, counts = links.owners, []
    for generated, given in (("target", "source"), ("source", "target")):
        order = np.lexsort((links.values[generated], pairs))
        places, chosen = (links.values[side][order].astype(np.int64) for side in (generated, given))
        jumps = np.diff(chosen)[(np.diff(pairs) == 0) & (np.diff(places) > 0)]
        counts.append(np.bincount(jumps.clip(-REACH, REACH) + REACH, minlength=2 * REACH + 1))
    return jump_weights(np.array(counts))


def align_pairs(lexicon: Lexicon, jumps: Array, sources: Ragged, targets: Ragged, twins: Array, method: str) -> Ragged:
    """Return the links of pairs that have words on both sides.

    `twins` has for each source token the number of the target word that is spelled alike.
    """
    rows, columns = sources.lengths, targets.lengths
    cells, tokens = int((rows * columns).sum()), max(len(sources.values), len(targets.values))
    model = Tables(np.empty((cells, 2), np.float32), np.empty((2, tokens)), jumps)
    _fill_tables(lexicon, sources, targets, twins, model)
    # Each token and each cell has its own entry in these tables.
    places = [Ragged(side.offsets, np.arange(len(side.values), dtype=np.int32)) for side in (sources, targets)]
    work, posteriors = Work.allocate(int(max(rows.max(), columns.max()))), np.empty((cells, 2))
    unused = Tables(np.zeros(0, np.int64), np.zeros((2, 0), np.int64), np.zeros(jumps.shape, np.int64))
    expect(places[0], places[1], np.arange(cells, dtype=np.int32), model, WITH_JUMPS, work, unused, posteriors)
    return links_of(rows, columns, posteriors, method)


@kernel
def _fill_tables(lexicon: Lexicon, sources: Ragged, targets: Ragged, twins: Array, model: Tables) -> None:
    added, cell = ADDED_COUNT * lexicon.totals.shape[1], 0
    for pair in range(len(sources.offsets) - 1):
        for i in range(sources.offsets[pair], sources.offsets[pair + 1]):
            for target in targets.values[targets.offsets[pair] : targets.offsets[pair + 1]]:
                # Names and numbers are new, but often the same on both sides.
                count = max(link_count(lexicon, sources.values[i], target), 1.0 * (twins[i] == target)) + ADDED_COUNT
                for side, given in ((SOURCE_SIDE, sources.values[i]), (TARGET_SIDE, target)):
                    model.lexical[cell, side] = count / (lexicon.totals[side, column_of(lexicon, given)] + added)
                cell += 1
    for side, words in ((SOURCE_SIDE, sources.values), (TARGET_SIDE, targets.values)):
        total = lexicon.all_unlinked[side] + ADDED_EMPTY * lexicon.totals.shape[1]
        for token, word in enumerate(words):
            model.empty[1 - side, token] = (lexicon.unlinked[side, column_of(lexicon, word)] + ADDED_EMPTY) / total
