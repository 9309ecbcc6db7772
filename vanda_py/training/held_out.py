"""Chooses the pairs to train on and those to tune on, so that tuning sees sentences that the model has not."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vanda_py.errors import warn
from vanda_py.runtime.arrays import Array

_MOST_HELD_OUT = 1000
_USUAL_OVERLAP = 0.1  # Real text repeats titles and set phrases, and a sample of it should have its share of them.


class Split(NamedTuple):
    """The numbers of the pairs to train on, and the sources and references to tune on."""

    training: Array
    dev: list[Sequence[str]]


def split_for_tuning(
    sources: Sequence[str], targets: Sequence[str], usable: Array, dev: Sequence[Sequence[str]], seed: int
) -> Split:
    """Divide the `usable` pairs. `dev` has the sources and references of a development set, or is empty."""
    if not dev:
        return _hold_out(sources, targets, usable, seed, "there is no development set")
    lines_of: dict[tuple[str, str], list[int]] = {}
    for line, (source, *references) in enumerate(zip(*dev, strict=True)):
        for reference in references:
            lines_of.setdefault((_plain(source), _plain(reference)), []).append(line)
    is_seen, twins = np.zeros(len(dev[0]), bool), []
    for pair in usable.tolist():
        if lines := lines_of.get((_plain(sources[pair]), _plain(targets[pair]))):
            is_seen[lines] = True
            twins.append(pair)
    share = np.average(is_seen, weights=[len(line) + 1 for line in dev[0]])
    if share <= _USUAL_OVERLAP:
        return Split(usable, list(dev))
    overlap = f"{is_seen.sum():,} of the {len(is_seen):,} development pairs are also in the corpus"
    if share <= 0.5:
        warn(f"{overlap}, so tuning uses the others")
        return Split(usable, [[lines[line] for line in np.flatnonzero(~is_seen).tolist()] for lines in dev])
    if len(twins) <= len(usable) / 2:
        warn(f"{overlap}, so they are held out of training")
        return Split(np.setdiff1d(usable, twins), list(dev))
    return _hold_out(sources, targets, usable, seed, overlap)


def _plain(line: str) -> str:
    return " ".join(line.casefold().split())


def _hold_out(sources: Sequence[str], targets: Sequence[str], usable: Array, seed: int, reason: str) -> Split:
    """Take a slice of the distinct pairs, each with all its copies."""
    firsts: dict[int, int] = {}
    keys = (hash((_plain(sources[pair]), _plain(targets[pair]))) for pair in usable.tolist())
    originals = np.array([firsts.setdefault(key, pair) for key, pair in zip(keys, usable.tolist(), strict=True)])
    distinct = np.unique(originals)
    count = min(_MOST_HELD_OUT, max(1, len(distinct) // 10))
    chosen = np.sort(np.random.default_rng(seed).choice(distinct, count, replace=False))
    dev: list[Sequence[str]] = [[side[pair] for pair in chosen] for side in (sources, targets)]
    if len(distinct) == 1:
        warn("the corpus has one pair, so it serves for tuning too")
        return Split(usable, dev)
    training = usable[~np.isin(originals, chosen)]
    copies = len(usable) - len(training) - count
    with_copies = f", with their {copies:,} repetitions" if copies else ""
    warn(f"{reason}, so {count:,} of the {len(usable):,} pairs are held out for tuning{with_copies}")
    return Split(training, dev)
