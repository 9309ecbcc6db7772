"""Interpolated modified Kneser-Ney estimation (Chen and Goodman 1998), with the conventions of KenLM's lmplz."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from vanda_py.core import limits
from vanda_py.core.vocabulary import Vocabulary
from vanda_py.errors import LimitError, VandaError, warn
from vanda_py.features.ngram import BEGIN_WORD, END_WORD, UNKNOWN_WORD, NgramModel
from vanda_py.features.ngram_tables import CONTEXT, GRAM, Level, tables_of_levels
from vanda_py.formats.arpa_writer import write_ngrams
from vanda_py.formats.files import PathLike
from vanda_py.runtime.arrays import NONE, Array, Ragged, offsets_of
from vanda_py.runtime.parallel import Jobs
from vanda_py.runtime.progress import share, tracked
from vanda_py.training.budget import advising_for
from vanda_py.training.numbered import Text
from vanda_py.training.workspace import Workspace

_UNKNOWN, _BEGIN, _END = range(3)
_FALLBACK = (0.5, 1.0, 1.5)
_MOST_WORDS = (1 << 31) - 1  # Positions in the text have 32 bits.
_MOST_NGRAMS = (1 << 31) - 2
_SHARD_WORDS = 1 << 20
_BYTES_PER_WORD, _BYTES_PER_NGRAM = 20, 50


class _Order(NamedTuple):
    """The distinct n-grams of one length, sorted. Prefixes and suffixes are numbers in the order below."""

    words: Array
    """The last of each."""
    prefixes: Array
    suffixes: Array
    counts: Array
    opens: Array
    """Whether each begins with `<s>`."""


def estimate_lm(
    lines: Sequence[str],
    order: int = 4,
    name: str = "LanguageModel",
    *,
    prune: Sequence[int] = (),
    quiet: bool = False,
    jobs: Jobs = None,
    memory: int | None = None,
    scratch: PathLike | None = None,
) -> NgramModel:
    """Estimate a model from tokenised lines. `<s>` and `</s>` in the text count as `<unk>`.

    `prune` leaves out the n-grams seen at most so often, with a count for each length; the last holds for all longer.
    Where the counts allow no discounts, they are 0.5, 1 and 1.5, with a warning unless `quiet`.
    Counting uses temporary files in the directory `scratch`, and `memory` is a budget in bytes.
    """
    with advising_for(lines), Workspace(jobs, memory, scratch) as workspace:
        return estimate_from_text(Text.of(lines), order, prune, name, quiet, workspace)


def estimate_arpa(
    lines: Sequence[str],
    path: PathLike,
    order: int = 4,
    *,
    prune: Sequence[int] = (),
    jobs: Jobs = None,
    memory: int | None = None,
    scratch: PathLike | None = None,
) -> None:
    """Write what `estimate_lm` and `write_arpa` would, without ever holding the model in memory."""
    with advising_for(lines), Workspace(jobs, memory, scratch) as workspace:
        words, levels = _ngrams(Text.of(lines), order, prune, False, workspace)
        write_ngrams(levels, words.names, path)


def pruning_for(word_count: int) -> tuple[int, ...]:
    """Return a `prune` for a text of some length. The longer it is, the less an n-gram that it has once tells."""
    return (0,) if word_count < 1_000_000 else (0, 0, 0, 1) if word_count < 4_000_000 else (0, 0, 1)


def estimate_from_text(
    text: Text, order: int, prune: Sequence[int], name: str, quiet: bool, workspace: Workspace
) -> NgramModel:
    """Do the work of `estimate_lm`."""
    words, levels = _ngrams(text, order, prune, quiet, workspace)
    _require_tables([len(level.words) for level in levels], name, workspace)
    return NgramModel(words, tables_of_levels(levels, _BEGIN, _END), name)


def _ngrams(
    text: Text, order: int, prune: Sequence[int], quiet: bool, workspace: Workspace
) -> tuple[Vocabulary[str], list[Level]]:
    if not 1 <= order <= limits.NGRAM_ORDER:
        raise VandaError(f"the order must be from 1 to {limits.NGRAM_ORDER}")
    thresholds = list(prune) or [0]
    if thresholds[0] != 0 or thresholds != sorted(thresholds):
        raise VandaError("the counts for pruning must begin with 0, for single words, and never fall")
    thresholds = (thresholds + thresholds[-1:] * order)[:order]
    if not text.words:
        raise VandaError("there is no text to estimate a language model from")
    if len(text.lines.values) + 2 * text.lines.size > _MOST_WORDS:
        raise LimitError(f"the text of a language model has more than {_MOST_WORDS:,} words")
    words, size = Vocabulary([UNKNOWN_WORD, BEGIN_WORD, END_WORD]), text.lines.size
    reserved = (BEGIN_WORD, END_WORD, "<UNK>")
    numbers = np.array([_UNKNOWN if word in reserved else words.add(word) for word in text.words], np.int32)
    begin, end = (Ragged(np.arange(size + 1), np.full(size, mark, np.int32)) for mark in (_BEGIN, _END))
    stream = begin.beside(Ragged(text.lines.offsets, numbers[text.lines.values])).beside(end).values
    levels, fallbacks = _estimate(_count(stream, len(words), order, workspace), len(words), thresholds, workspace)
    if fallbacks and not quiet:
        warn(f"too few rare n-grams to estimate discounts for order {', '.join(fallbacks)}; using 0.5, 1 and 1.5")
    return words, levels


def _estimate(
    orders: Iterator[_Order], word_count: int, thresholds: list[int], workspace: Workspace
) -> tuple[list[Level], list[str]]:
    """Return the n-grams that are kept, with their values, on disk; and the orders that allow no discounts."""

    def spilled(values: Array) -> Array:
        return workspace.store(values).load()

    levels: list[Level] = []
    lower, kept_below, fallbacks = np.array([1 / (word_count - 1)]), np.ones(1, bool), []
    for length, (own, longer) in enumerate(pairwise(chain(orders, [None])), 1):
        assert own is not None
        counts = _adjusted_counts(own, longer, length)
        kept = (own.counts > thresholds[length - 1]) | (length == 1)
        discounts = _discounts(counts)
        if discounts is None:
            fallbacks.append(str(length))
        with share(0.5, 0.5 + length / len(thresholds) / 2):
            lower, backoffs = _interpolate(own, counts, kept, discounts or _FALLBACK, lower)
        if levels:
            levels[-1] = levels[-1]._replace(backoffs=spilled(_logarithms(backoffs[kept_below])))
        prefixes = (np.cumsum(kept_below, dtype=np.int32) - 1)[own.prefixes[kept]]
        columns = map(spilled, (prefixes, own.words[kept], _logarithms(lower[kept])))
        levels.append(Level._make([*columns, np.zeros(len(prefixes), np.float32)]))
        kept_below = kept
    return levels, fallbacks


def _interpolate(
    own: _Order, counts: Array, kept: Array, discounts: tuple[float, ...], lower: Array
) -> tuple[Array, Array]:
    """Return the probabilities of one order, and the back-off weights of the one below. A pruned n-gram gives all."""
    taken = np.where(kept, np.array([0.0, *discounts])[np.minimum(counts, 3)], counts)
    totals = np.bincount(own.prefixes, counts, len(lower))
    backoffs = np.where(totals > 0, np.bincount(own.prefixes, taken, len(lower)) / np.maximum(totals, 1), 1.0)
    probabilities = np.subtract(counts, taken, out=taken)
    probabilities /= totals[own.prefixes]
    probabilities += backoffs[own.prefixes] * lower[own.suffixes]
    return probabilities, backoffs


def _logarithms(values: Array) -> Array:
    logarithms: Array = np.log10(values).astype(np.float32)
    return logarithms


def _require_tables(sizes: list[int], name: str, workspace: Workspace) -> None:
    if sum(sizes) > _MOST_NGRAMS:
        raise LimitError(f"{name} has more than {_MOST_NGRAMS:,} n-grams")
    size = sum(sizes) * GRAM.itemsize + sum(sizes[:-1]) * CONTEXT.itemsize + 24 * max(sizes)
    workspace.require(size, f"{name}, with {sum(sizes):,} n-grams,", "choose a lower order")


def _count(stream: Array, word_count: int, order: int, workspace: Workspace) -> Iterator[_Order]:
    """A shard has the n-grams that begin with a range of words, so its numbers follow those of the one before."""
    counts, nothing = np.bincount(stream, minlength=word_count), np.zeros(word_count, np.int32)
    marks = np.linspace(0, len(stream), workspace.shard_count(len(stream), _SHARD_WORDS) + 1)
    cuts = np.unique(np.searchsorted(offsets_of(counts), marks))
    each = (80 + 4 * order) * np.diff(offsets_of(counts)[cuts]).max() + 2 * len(stream)
    numbered = workspace.map(partial(_number_ngrams, stream, word_count, order), pairwise(cuts.tolist()), each)
    with share(0, 0.5):
        shards = [list(map(workspace.store, arrays)) for arrays in tracked(numbered, len(cuts) - 1)]
    words = np.arange(word_count, dtype=np.int32)
    yield _Order(words, nothing, nothing, counts, words == _BEGIN)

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
        counts, opens = np.bincount(starting + 1)[1:].astype(np.int32), stream[examples] == _BEGIN
        yield _Order(stream[examples + length - 1], shorter[examples], shorter[examples + 1], counts, opens)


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


def _adjusted_counts(own: _Order, longer: _Order | None, length: int) -> Array:
    """Below the highest order, count the distinct words before an n-gram, unless it begins the sentence."""
    counts = own.counts if longer is None else np.bincount(longer.suffixes, minlength=len(own.counts)).astype(np.int32)
    return np.where(own.opens, own.counts if length > 1 else 0, counts)


def _discounts(counts: Array) -> tuple[float, ...] | None:
    seen = np.bincount(np.minimum(counts, 5), minlength=5).tolist()
    if not all(seen[1:4]):
        return None
    ratio = seen[1] / (seen[1] + 2 * seen[2])
    discounts = tuple(count - (count + 1) * ratio * seen[count + 1] / seen[count] for count in (1, 2, 3))
    return discounts if min(discounts) > 0 else None
