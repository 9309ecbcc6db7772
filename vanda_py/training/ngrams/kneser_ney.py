"""Interpolated modified Kneser-Ney estimation (Chen and Goodman 1998), with the conventions of KenLM's lmplz."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from vanda_py.core.vocabulary import Vocabulary
from vanda_py.errors import LimitError, VandaError, warn
from vanda_py.features.ngram import BEGIN_WORD, END_WORD, UNKNOWN_WORD, NgramModel
from vanda_py.features.ngram_tables import CONTEXT, TRANSITION, Ngrams, build_tables
from vanda_py.formats.arpa_writer import write_ngrams
from vanda_py.formats.files import PathLike
from vanda_py.runtime.arrays import NONE, Array, Ragged, offsets_of
from vanda_py.runtime.parallel import Jobs
from vanda_py.training.numbered import Text
from vanda_py.training.workspace import Workspace

_UNKNOWN, _BEGIN, _END = range(3)
_FALLBACK = (0.5, 1.0, 1.5)
_HIGHEST_ORDER = 20
_MOST_WORDS = (1 << 31) - 1  # Positions in the text have 32 bits.
_MOST_CONTEXTS = (1 << 30) - 2  # The model's state has 30 bits for one.
_SHARD_WORDS = 1 << 20
_BYTES_PER_WORD, _BYTES_PER_NGRAM = 20, 50


class _Order(NamedTuple):
    """The distinct n-grams of one length, sorted. Prefixes and suffixes are numbers in the order below."""

    words: Array
    prefixes: Array
    suffixes: Array
    counts: Array


def estimate_lm(
    lines: Sequence[str],
    order: int = 4,
    name: str = "LanguageModel",
    *,
    quiet: bool = False,
    jobs: Jobs = None,
    memory: int | None = None,
    scratch: PathLike | None = None,
) -> NgramModel:
    """Estimate a model from tokenised lines. `<s>` and `</s>` in the text count as `<unk>`.

    Where the counts allow no discounts, they are 0.5, 1 and 1.5, with a warning unless `quiet`.
    Counting uses temporary files in the directory `scratch`, and `memory` is a budget in bytes.
    """
    with Workspace(jobs, memory, scratch) as workspace:
        return estimate_from_text(Text.of(lines), order, name, quiet, workspace)


def estimate_arpa(
    lines: Sequence[str],
    path: PathLike,
    order: int = 4,
    *,
    jobs: Jobs = None,
    memory: int | None = None,
    scratch: PathLike | None = None,
) -> None:
    """Write what `estimate_lm` and `write_arpa` would, without ever holding the model in memory."""
    with Workspace(jobs, memory, scratch) as workspace:
        words, estimates = _ngrams(Text.of(lines), order, False, workspace)
        write_ngrams(estimates, words.names, path)


def estimate_from_text(text: Text, order: int, name: str, quiet: bool, workspace: Workspace) -> NgramModel:
    """Do the work of `estimate_lm`."""
    words, estimates = _ngrams(text, order, quiet, workspace)
    _require_tables([len(each.words) for each in estimates], name, workspace)
    return NgramModel(words, build_tables(estimates, _BEGIN, _END), name)


def _ngrams(text: Text, order: int, quiet: bool, workspace: Workspace) -> tuple[Vocabulary[str], list[Ngrams]]:
    if not 1 <= order <= _HIGHEST_ORDER:
        raise VandaError(f"the order must be from 1 to {_HIGHEST_ORDER}")
    if not text.words:
        raise VandaError("there is no text to estimate a language model from")
    if len(text.lines.values) + 2 * text.lines.size > _MOST_WORDS:
        raise LimitError(f"the text of a language model has more than {_MOST_WORDS:,} words")
    words, size = Vocabulary([UNKNOWN_WORD, BEGIN_WORD, END_WORD]), text.lines.size
    reserved = (BEGIN_WORD, END_WORD, "<UNK>")
    numbers = np.array([_UNKNOWN if word in reserved else words.add(word) for word in text.words], np.int32)
    begin, end = (Ragged(np.arange(size + 1), np.full(size, mark, np.int32)) for mark in (_BEGIN, _END))
    stream = begin.beside(Ragged(text.lines.offsets, numbers[text.lines.values])).beside(end).values
    estimates, fallbacks = _estimate(_adjusted(_count(stream, len(words), order, workspace)), len(words), workspace)
    if fallbacks and not quiet:
        warn(f"too few rare n-grams to estimate discounts for order {', '.join(fallbacks)}; using 0.5, 1 and 1.5")
    return words, estimates


def _estimate(orders: Iterator[_Order], word_count: int, workspace: Workspace) -> tuple[list[Ngrams], list[str]]:
    """Return the n-grams with their values, on disk, and the orders that allow no discounts."""

    def spilled(values: Array) -> Array:
        return workspace.store(np.log10(values).astype(np.float32)).load()

    estimates: list[Ngrams] = []
    lower, fallbacks = np.array([1 / (word_count - 1)]), []
    for length, (words, prefixes, suffixes, counts) in enumerate(orders, 1):
        discounts = _discounts(counts)
        if discounts is None:
            fallbacks.append(str(length))
        taken = np.array([0.0, *(discounts or _FALLBACK)])[np.minimum(counts, 3)]
        totals = np.bincount(prefixes, counts, len(lower))
        backoffs = np.where(totals > 0, np.bincount(prefixes, taken, len(lower)) / np.maximum(totals, 1), 1.0)
        lower = (counts - taken) / totals[prefixes] + backoffs[prefixes] * lower[suffixes]
        if estimates:
            estimates[-1] = estimates[-1]._replace(backoffs=spilled(backoffs))
        estimates.append(Ngrams(words, spilled(lower), np.zeros(len(lower), np.float32)))
    return estimates, fallbacks


def _require_tables(sizes: list[int], name: str, workspace: Workspace) -> None:
    contexts, slots = sum(sizes[:-1]), 1 << (sum(sizes[1:]) * 3 // 2).bit_length()
    if contexts > _MOST_CONTEXTS:
        raise LimitError(f"{name} has more than {_MOST_CONTEXTS:,} n-grams below its highest order")
    size = contexts * (CONTEXT.itemsize + 4 * (len(sizes) - 1)) + slots * TRANSITION.itemsize + 4 * max(sizes)
    workspace.require(size, f"{name}, with {sum(sizes):,} n-grams,", "choose a lower order")


def _count(stream: Array, word_count: int, order: int, workspace: Workspace) -> Iterator[_Order]:
    """A shard has the n-grams that begin with a range of words, so its numbers follow those of the one before."""
    counts, nothing = np.bincount(stream, minlength=word_count), np.zeros(word_count, np.int32)
    marks = np.linspace(0, len(stream), workspace.shard_count(len(stream), _SHARD_WORDS) + 1)
    cuts = np.unique(np.searchsorted(offsets_of(counts), marks))
    each = (80 + 4 * order) * np.diff(offsets_of(counts)[cuts]).max() + 2 * len(stream)
    numbered = workspace.map(partial(_number_ngrams, stream, word_count, order), pairwise(cuts.tolist()), each)
    shards = [list(map(workspace.store, arrays)) for arrays in numbered]
    yield _Order(np.arange(word_count, dtype=np.int32)[:, None], nothing, nothing, counts)

    windows = np.lib.stride_tricks.sliding_window_view(np.pad(stream, (0, order)), order)
    # For each position, the number of the n-gram that starts there.
    starting = stream
    for length in range(2, order + 1):
        workspace.require(_BYTES_PER_WORD * len(stream), "counting n-grams")
        shorter, starting, count = starting, np.empty(len(stream), np.int32), 0
        for positions, *by_length in shards:
            numbers = by_length[length - 2].load()
            starting[positions.load()] = np.where(numbers == NONE, NONE, numbers + count)
            count += int(numbers.max(initial=NONE)) + 1
        workspace.require(_BYTES_PER_NGRAM * count, "counting n-grams", "choose a lower order")
        # NONE lands in the spare place at the end.
        examples = np.empty(count + 1, np.int32)
        examples[starting] = np.arange(len(stream), dtype=np.int32)
        examples = examples[:-1]
        words = workspace.store(windows[examples, :length]).load().reshape(count, length)
        yield _Order(words, shorter[examples], shorter[examples + 1], np.bincount(starting + 1)[1:])


def _number_ngrams(stream: Array, word_count: int, order: int, words: tuple[int, int]) -> list[Array]:
    """Return the positions of a range of words and, for each length from 2, the n-gram that starts at each."""
    positions = np.flatnonzero((stream >= words[0]) & (stream < words[1]))
    arrays, growing, numbers = [positions.astype(np.int32)], np.arange(len(positions)), stream[positions]
    for length in range(2, order + 1):
        goes_on = stream[positions[growing] + length - 2] != _END
        growing = growing[goes_on]
        keys = numbers[goes_on].astype(np.int64) * word_count + stream[positions[growing] + length - 1]
        numbers = np.unique(keys, return_inverse=True)[1]
        arrays.append(np.full(len(positions), NONE, np.int32))
        arrays[-1][growing] = numbers
    return arrays


def _adjusted(orders: Iterator[_Order]) -> Iterator[_Order]:
    """Below the highest order, count the distinct words before an n-gram, unless it begins the sentence."""
    for own, longer in pairwise(chain(orders, [None])):
        assert own is not None
        if longer is not None:
            before = np.bincount(longer.suffixes, minlength=len(own.counts))
            np.copyto(own.counts, before, where=own.words[:, 0] != _BEGIN)
        if own.words.shape[1] == 1:
            own.counts[_BEGIN] = 0
        yield own


def _discounts(counts: Array) -> tuple[float, ...] | None:
    seen = np.bincount(np.minimum(counts, 5), minlength=5).tolist()
    if not all(seen[1:4]):
        return None
    ratio = seen[1] / (seen[1] + 2 * seen[2])
    discounts = tuple(count - (count + 1) * ratio * seen[count + 1] / seen[count] for count in (1, 2, 3))
    return discounts if min(discounts) > 0 else None
