"""Counts rules in bounded memory: occurrences are spread over files by hash, and each file is counted alone."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from vanda_py.core.arrays import OUT_OF_SPACE, Array, Scratch, copy_records, record, run_starts
from vanda_py.core.errors import progress
from vanda_py.core.parallel import map_in_order
from vanda_py.formats.text import PathLike
from vanda_py.training.occurrences import OCCURRENCE, AlignedCorpus, Spelling, find_occurrences

COUNTED = record(
    occurrence=OCCURRENCE,  # One with the rule's most frequent links.
    count=np.int64,
    source_count=np.int64,
    source_rules=np.int32,  # The number of distinct rules with this source side.
    target_rules=np.int32,
    target_count=np.int64,
)
_TARGET = record(target=np.uint64, count=np.int64)

_SHARD_PAIRS = 1000
_WORDS_PER_FILE = 20_000
_HIGHEST_PRUNED_COUNT = 1000
_FOUND = Scratch(lambda size: np.empty(size, OCCURRENCE), 1 << 18)


class _Spill:
    """Files that divide records by the top bits of a hash, so reading them in turn keeps its order."""

    def __init__(self, directory: Path, name: str, dtype: np.dtype[Any], bits: int) -> None:
        self.paths = [directory / f"{name}-{number}" for number in range(1 << bits)]
        self.dtype, self.bits = dtype, bits

    def divide(self, records: Array, hashes: Array) -> list[Array]:
        files = (hashes >> np.uint64(64 - self.bits)).astype(np.uint16)
        ordered = records.take(np.argsort(files, kind="stable"))
        return np.split(ordered, np.cumsum(np.bincount(files, minlength=len(self.paths)))[:-1])

    def append(self, parts: list[Array]) -> None:
        for path, part in zip(self.paths, parts, strict=True):
            with path.open("ab") as file:
                file.write(part.view(np.uint8).data)

    def take(self, number: int) -> Array:
        records = np.fromfile(self.paths[number], self.dtype)
        self.paths[number].unlink()
        return records


def count_rules(
    corpus: AlignedCorpus, pairs: Array, max_rules: int | None, jobs: int | None, scratch: PathLike | None
) -> Iterator[Array]:
    """Return the distinct rules in batches, each with all the rules of its source sides.

    To stay within `max_rules`, rare rules are dropped, those with more gaps first. The counts of
    the others do not change, and a rule for a single word is never dropped.
    """
    bits = min(max(1, (len(corpus.sources) // _WORDS_PER_FILE).bit_length()), 12)
    with tempfile.TemporaryDirectory(prefix="vanda-py-", dir=scratch) as name:
        found, targets = _Spill(Path(name), "found", OCCURRENCE, bits), _Spill(Path(name), "targets", _TARGET, bits)
        counted, files = _Spill(Path(name), "counted", COUNTED, bits), range(1 << bits)

        def find(first: int) -> list[Array]:
            occurrences = _find(corpus, pairs[first : first + _SHARD_PAIRS])
            return found.divide(occurrences, occurrences["source"])

        def count(number: int) -> tuple[Array, list[Array]]:
            rules = _count(found.take(number))
            sides = np.empty(len(rules), _TARGET)
            sides["target"], sides["count"] = rules["occurrence"]["target"], rules["count"]
            return rules, targets.divide(sides, sides["target"])

        # Only this thread writes, so that an interruption can remove the directory.
        for parts in map_in_order(find, range(0, max(1, len(pairs)), _SHARD_PAIRS), jobs, ahead=1):
            found.append(parts)
        histogram = np.zeros(3 * _HIGHEST_PRUNED_COUNT + 1, np.int64)
        for number, (rules, parts) in enumerate(map_in_order(count, files, jobs, ahead=1)):
            counted.paths[number].write_bytes(rules.view(np.uint8).data)
            targets.append(parts)
            histogram += np.bincount(_worth(rules), minlength=len(histogram))
        least = 0 if max_rules is None else min(int((np.cumsum(histogram[::-1]) > max_rules).sum()), len(histogram) - 1)
        if dropped := histogram[:least].sum():
            progress.info(f"dropping the {dropped:,} rarest of {histogram.sum():,} rules, to stay within {max_rules:,}")
        batches = list(
            map_in_order(lambda n: (rules := counted.take(n)).compress(_worth(rules) >= least), files, jobs, ahead=1)
        )
        _add_target_counts(batches, targets, jobs)
    # Handing batches over one by one lets each be freed once it is used.
    return (batches.pop(0) for _ in files)


def _find(corpus: AlignedCorpus, pairs: Array) -> Array:
    space = Spelling.allocate(), np.empty((4, 256), np.int64), np.empty((256, 256), bool), np.empty(256, np.int64)

    def attempt(found: Array) -> Array | None:
        count = find_occurrences(corpus, pairs, *space, found)
        return None if count == OUT_OF_SPACE else copy_records(found[:count])

    found: Array = _FOUND.run(attempt, limit=1 << 28, refusal="some sentence pairs have more than {limit:,} rules")
    return found


def _count(occurrences: Array) -> Array:
    _, rule_numbers, counts = np.unique(occurrences["rule"], return_inverse=True, return_counts=True)
    variants = rule_numbers << 32 | occurrences["links"]
    order = np.argsort(variants)
    starts = run_starts(variants[order])
    # The most frequent links win, and the last of them in a tie.
    votes = np.diff(starts, append=len(order)) << 32 | starts
    winners = np.maximum.reduceat(votes, run_starts(rule_numbers[order[starts]])) & 0xFFFFFFFF
    chosen = order[winners]
    by_source = np.argsort(occurrences["source"][chosen], kind="stable")
    rules = np.zeros(len(counts), COUNTED)
    rules["occurrence"], rules["count"] = occurrences.take(chosen[by_source]), counts[by_source]
    starts = run_starts(rules["occurrence"]["source"])
    sizes = np.diff(starts, append=len(rules))
    rules["source_count"] = np.repeat(np.add.reduceat(rules["count"], starts), sizes)
    rules["source_rules"] = np.repeat(sizes, sizes)
    return rules


def _worth(rules: Array) -> Array:
    """Rules are dropped in the order of this."""
    rank, top = rules["occurrence"]["rank"], 3 * _HIGHEST_PRUNED_COUNT
    return np.where(
        (rank == 0) & (rules["occurrence"]["words"] == 1), top, np.minimum(3 * rules["count"] - 1 - rank, top)
    )


def _add_target_counts(batches: list[Array], targets: _Spill, jobs: int | None) -> None:
    wanted, places = np.unique(
        np.concatenate([batch["occurrence"]["target"] for batch in batches]), return_inverse=True
    )
    cuts = np.searchsorted(wanted >> np.uint64(64 - targets.bits), np.arange(len(targets.paths) + 1, dtype=np.uint64))

    def look_up(number: int) -> Array:
        sides = targets.take(number)
        hashes, numbers = np.unique(sides["target"], return_inverse=True)
        own = np.searchsorted(hashes, wanted[cuts[number] : cuts[number + 1]])
        return np.stack([np.bincount(numbers, sides["count"])[own], np.bincount(numbers)[own]])

    totals = np.concatenate(list(map_in_order(look_up, range(len(targets.paths)), jobs, ahead=1)), axis=1)
    for batch, (start, stop) in zip(batches, pairwise(np.cumsum([0, *map(len, batches)])), strict=True):
        batch["target_count"], batch["target_rules"] = totals[:, places[start:stop]]
