"""Counts rules in bounded memory: occurrences are spread over files by hash, and each file is counted alone."""

from __future__ import annotations

from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from vanda_py.corpus.occurrences import (
    FINGERPRINT,
    OCCURRENCE,
    AlignedCorpus,
    Spelling,
    fingerprint,
    hash_sources,
    occurrences_in,
    spell_source,
)
from vanda_py.corpus.rule_features import COUNTS
from vanda_py.errors import progress
from vanda_py.runtime.arrays import Array, Ragged, offsets_of, record
from vanda_py.runtime.grouping import group
from vanda_py.runtime.jit import kernel
from vanda_py.runtime.progress import share, tracked
from vanda_py.runtime.spill import Stored
from vanda_py.training.workspace import Workspace

# The occurrence is one with the rule's most frequent links.
COUNTED = record(
    occurrence=OCCURRENCE, **dict.fromkeys(COUNTS, np.int32), worth=np.int16, source=np.uint64, target=np.uint64
)
# One for each rule. Its count is at most the length of one file, which `group` keeps below 2^31.
_TARGET = np.dtype([("target", np.uint64), ("count", np.int32)])

_SHARD_WORDS = 12_000
_WORDS_PER_FILE = 10_000
_MOST_BITS = 13
_WAITING_BYTES = 1 << 26
_HIGHEST_WORTH, _LEVELS_OF_RARITY = 3000, 48
_BYTES_PER_WORD, _BYTES_PER_OCCURRENCE = 4000, 200


def _divide(records: Array, hashes: Array, bits: int) -> Ragged:
    """Group records by the top bits of a hash, so that reading the groups in turn keeps its order."""
    files = (hashes >> np.uint64(64 - bits)).astype(np.uint16)
    return Ragged(offsets_of(np.bincount(files, minlength=1 << bits)), records.take(np.argsort(files, kind="stable")))


class _Spill:
    """A file for each group of `_divide`. Records wait in memory for a while, so that writes are few and long."""

    def __init__(self, workspace: Workspace, dtype: np.dtype[Any], bits: int) -> None:
        self._files = [workspace.store(np.empty(0, dtype)) for _ in range(1 << bits)]
        self._waiting: list[Ragged] = []

    def add(self, groups: Ragged) -> None:
        self._waiting.append(groups)
        if sum(each.values.nbytes for each in self._waiting) > _WAITING_BYTES:
            self.flush()

    def flush(self) -> list[Stored]:
        for number, file in enumerate(self._files):
            file.append(values[offsets[number] : offsets[number + 1]] for offsets, values in self._waiting)
        self._waiting.clear()
        return self._files


class Selection(NamedTuple):
    """Which rules are kept."""

    max_rules: int | None
    bytes_per_rule: int
    """What the caller will need for each, at its peak."""
    word_counts: Array | None = None
    """If given, these of the source words sort the rules with gaps that were seen once.

    Those that glue can put together from a smaller rule are left out, and those with only frequent words are the first
    to be dropped, since many other rules cover their words.
    """


def tally_rules(corpus: AlignedCorpus, selection: Selection, workspace: Workspace) -> list[Array]:
    """Return the distinct rules in batches, each with all the rules of its source sides, in the order of their keys.

    To stay within `max_rules`, rare rules are dropped, those with more gaps first. The counts of
    the others do not change, and a rule for a single word is never dropped.
    """
    bits = min(max(1, (len(corpus.sources) // _WORDS_PER_FILE).bit_length()), _MOST_BITS)
    found, targets = _Spill(workspace, OCCURRENCE, bits), _Spill(workspace, _TARGET, bits)
    shards = np.array_split(np.flatnonzero(np.diff(corpus.link_offsets)), 1 + len(corpus.sources) // _SHARD_WORDS)
    divided = workspace.map(partial(_find, corpus, bits), shards, _BYTES_PER_WORD * _SHARD_WORDS + _WAITING_BYTES)
    with share(0, 0.3):
        for groups in tracked(divided, len(shards)):
            found.add(groups)
    with share(0.3, 0.8):
        batches = _kept_rules(corpus, found.flush(), targets, bits, selection, workspace)
    _add_target_counts(batches, targets.flush(), bits, workspace)
    return batches


def _kept_rules(
    corpus: AlignedCorpus, files: list[Stored], targets: _Spill, bits: int, selection: Selection, workspace: Workspace
) -> list[Array]:
    """Count each file. The target sides of all rules, dropped ones too, go to `targets`."""
    max_rules, batches = selection.max_rules, list[Array]()
    histogram, least = np.zeros(_HIGHEST_WORTH + 1, np.int64), 0
    # The least worth that a rule needs only ever rises, so a shard may drop what is below it when it starts.
    counted = workspace.map(
        partial(_count, corpus, bits, selection.word_counts), ((file, least) for file in files), _room_to_count(files)
    )
    for file, (rules, worths, sides) in zip(tracked(files), counted, strict=True):
        file.path.unlink()
        targets.add(sides)
        histogram += worths
        batches.append(rules)
        before = least
        if max_rules is not None:
            least = min(int((np.cumsum(histogram[::-1]) > max_rules).sum()), len(histogram) - 1)
        for index in range(0 if least > before else len(batches) - 1, len(batches)):
            batches[index] = batches[index].compress(batches[index]["worth"] >= least)
        if max_rules is None or file is files[-1]:
            workspace.require(
                selection.bytes_per_rule * histogram[least:].sum(), "the grammar", "keep fewer rules (--max-rules)"
            )
    if dropped := histogram[:least].sum():
        progress.info(f"dropping the {dropped:,} rarest of {histogram.sum():,} rules, to stay within {max_rules:,}")
    return batches


def _room_to_count(files: list[Stored]) -> int:
    return _BYTES_PER_OCCURRENCE * max(file.count() for file in files) + _WAITING_BYTES


def _find(corpus: AlignedCorpus, bits: int, pairs: Array) -> Ragged:
    found = occurrences_in(corpus, pairs)
    hashes = np.empty(len(found), np.uint64)
    hash_sources(corpus, found, Spelling.allocate(), hashes)
    return _divide(found, hashes, bits)


def _count(
    corpus: AlignedCorpus, bits: int, word_counts: Array | None, shard: tuple[Stored, int]
) -> tuple[Array, Array, Ragged]:
    """Return a file's rules of at least some worth, how many rules have each worth, and the target sides of all."""
    occurrences, least = shard[0].load(), shard[1]
    prints = np.empty(len(occurrences), FINGERPRINT)
    fingerprint(corpus, occurrences, Spelling.allocate(), prints)
    # A variant is a rule with certain links.
    variant_numbers, variants = group(prints["rule"] + prints["links"])
    variant_counts = np.bincount(variant_numbers)
    rule_numbers, firsts = group(prints["rule"][variants])
    counts = np.bincount(rule_numbers, variant_counts).astype(np.int64)
    # The most frequent links win, and those with the highest hash in a tie.
    votes, most = variant_counts << 32 | prints["links"][variants], np.zeros(len(firsts), np.int64)
    np.maximum.at(most, rule_numbers, votes)
    winners, chosen = np.flatnonzero(votes == most[rule_numbers]), np.empty(len(firsts), np.int64)
    chosen[rule_numbers[winners]] = variants[winners]
    occurrences, prints = occurrences.take(chosen), prints.take(chosen)

    worths, sources = _worth(occurrences, counts), group(prints["source"])[0]
    is_wanted = (counts > 1) | ~prints["is_composed"] | (word_counts is None)
    if word_counts is not None:
        once = np.flatnonzero(is_wanted & (counts == 1) & (occurrences["rank"] > 0))
        worths[once] = _rarity(corpus, word_counts, occurrences.take(once))
    kept = np.flatnonzero(is_wanted & (worths >= least))
    kept = kept[np.argsort(prints["rule"][kept])]
    kept = kept[np.argsort(prints["source"][kept], kind="stable")]
    rules, sides = np.zeros(len(kept), COUNTED), np.empty(len(counts), _TARGET)
    rules["occurrence"], rules["target"], rules["count"] = occurrences.take(kept), prints["target"][kept], counts[kept]
    rules["source"], rules["worth"] = prints["source"][kept], worths[kept]
    rules["source_count"] = np.bincount(sources, counts)[sources[kept]]
    rules["source_rules"] = np.bincount(sources)[sources[kept]]
    sides["target"], sides["count"] = prints["target"], counts
    return rules, np.bincount(worths[is_wanted], minlength=_HIGHEST_WORTH + 1), _divide(sides, prints["target"], bits)


def _worth(occurrences: Array, counts: Array) -> Array:
    """Rules are dropped in the order of this."""
    rank = occurrences["rank"]
    worths = np.minimum(_LEVELS_OF_RARITY + 3 * counts - 1 - rank, _HIGHEST_WORTH)
    return np.where((rank == 0) & (occurrences["words"] == 1), _HIGHEST_WORTH, worths)


def _rarity(corpus: AlignedCorpus, word_counts: Array, occurrences: Array) -> Array:
    """Return a worth below all others, by each rule's rarest source word. A second gap counts as twice as frequent."""
    lowest = np.empty(len(occurrences), np.int64)
    _find_lowest_counts(corpus, word_counts, occurrences, Spelling.allocate(), lowest)
    levels: Array = _LEVELS_OF_RARITY - 3 * np.log2(lowest * occurrences["rank"])
    return levels.clip(0)


@kernel
def _find_lowest_counts(
    corpus: AlignedCorpus, word_counts: Array, occurrences: Array, spelling: Spelling, lowest: Array
) -> None:
    for index in range(len(occurrences)):
        lowest[index] = len(corpus.sources)
        for symbol in spelling.source[: spell_source(corpus, occurrences[index], spelling)]:
            if symbol >= 0:
                lowest[index] = min(lowest[index], word_counts[symbol])


def _add_target_counts(batches: list[Array], files: list[Stored], bits: int, workspace: Workspace) -> None:
    wanted, places = np.unique(np.concatenate([batch["target"] for batch in batches]), return_inverse=True)
    cuts = np.searchsorted(wanted >> np.uint64(64 - bits), np.arange(1, len(files), dtype=np.uint64))
    shards = zip(files, np.split(wanted, cuts), strict=True)
    totals = np.concatenate(list(workspace.map(_look_up, shards, _room_to_count(files))), axis=1)
    for batch, (start, stop) in zip(batches, pairwise(np.cumsum([0, *map(len, batches)])), strict=True):
        batch["target_count"], batch["target_rules"] = totals[:, places[start:stop]]


def _look_up(shard: tuple[Stored, Array]) -> Array:
    """Return the total count and the number of rules for some of a file's target sides."""
    sides, wanted = shard[0].load(), shard[1]
    numbers = group(np.concatenate([wanted, sides["target"]]))[0][len(wanted) :]
    return np.stack([np.bincount(numbers, weights)[: len(wanted)] for weights in (sides["count"], None)])
