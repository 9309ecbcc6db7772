"""Finds the flaws of a corpus that would ruin a model in silence, before any costly stage runs."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from vanda_py.core import limits
from vanda_py.core.vocabulary import Vocabulary, tokenize
from vanda_py.errors import VandaError
from vanda_py.runtime.arrays import Array, Ragged

_LARGEST_SHIFT = 10
_FEWEST_SHIFTED_LINES = 30
_SHIFTED_SHARE = 0.05  # Real corpora have short stretches that are out of step, and training bears those.
_SIGNIFICANT = 4.0  # Standard errors by which the shifted lengths must fit better.
_CLOSER_WORDS = 1.25  # The factor by which the shifted words must go together better.
_SAMPLE_LINES = 2000
_SWAP_MARGIN = 0.25


def check_corpus(sources: Sequence[str], targets: Sequence[str], name: str = "the corpus") -> None:
    """Refuse parallel text in which one side has gained or lost lines, and say about where."""
    count = len(sources)
    if count < _FEWEST_SHIFTED_LINES:
        return
    source_lengths, target_lengths = _standard_lengths(sources), _standard_lengths(targets)
    found = []
    for shift in (sign * size for size in range(1, _LARGEST_SHIFT + 1) for sign in (1, -1)):
        gains = _misfit(source_lengths, target_lengths) - _misfit(source_lengths, np.roll(target_lengths, -shift))
        lines = _best_stretch(gains)
        is_long = len(lines) >= _SHIFTED_SHARE * count or lines.stop >= count - 2 * _LARGEST_SHIFT
        own = gains[lines.start : lines.stop]
        if is_long and len(lines) >= _FEWEST_SHIFTED_LINES and own.sum() > _SIGNIFICANT * np.sqrt(own @ own):
            found.append((lines.start, shift, lines))
    # Lengths only suggest a shift: in a corpus that a program wrote, they can match by chance.
    for _, shift, lines in sorted(found):
        sample = lines[:_SAMPLE_LINES]
        own_sources = [sources[line] for line in sample]
        as_given, shifted = ([targets[(line + step) % count] for line in sample] for step in (0, shift))
        if _association(own_sources, shifted) > _CLOSER_WORDS * _association(own_sources, as_given):
            middle = lines[len(lines) // 2] + 1
            raise VandaError(
                f"the two sides of {name} part at about line {lines.start + 1:,}: source line {middle:,} goes with"
                f" target line {middle + shift:,}; look there for a line that is missing, split or added"
            )


def check_development_set(
    sources: Sequence[str], targets: Sequence[str], dev_sources: Sequence[str], references: Sequence[Sequence[str]]
) -> None:
    """Refuse a development set that is empty, has a line too long to translate, or has its sides mixed up."""
    if not any(map(str.strip, dev_sources)) or not any(line.strip() for lines in references for line in lines):
        raise VandaError("the development set is empty")
    for number, line in enumerate(dev_sources, 1):
        if len(tokenize(line)) > limits.INPUT_WORDS:
            raise VandaError(f"line {number:,} of the development set has more than {limits.INPUT_WORDS:,} words")
    source_words, target_words = set(_sampled_words(sources)), set(_sampled_words(targets))

    def leaning(lines: Sequence[str]) -> float:
        """From 1, if only the source side has these words, to -1."""
        words = _sampled_words(lines)
        return sum((word in source_words) - (word in target_words) for word in words) / max(len(words), 1)

    has_wrong_sources = leaning(dev_sources) < -_SWAP_MARGIN
    has_wrong_references = any(leaning(lines) > _SWAP_MARGIN for lines in references)
    if has_wrong_sources and has_wrong_references:
        raise VandaError("the development set is swapped: its sources are in the target language, and the reverse")
    if has_wrong_sources:
        raise VandaError("the sources of the development set are in the target language")
    if has_wrong_references:
        raise VandaError("references of the development set are in the source language")
    for lines in references:
        check_corpus(dev_sources, lines, "the development set")


def _standard_lengths(lines: Sequence[str]) -> Array:
    lengths = np.log1p(np.fromiter(map(len, lines), np.float64, len(lines)))
    standard: Array = (lengths - lengths.mean()) / (lengths.std() or 1.0)
    return standard


def _misfit(source_lengths: Array, target_lengths: Array) -> Array:
    """A translation is about as long as its source (Gale and Church 1993). No single pair counts for much."""
    misfit: Array = np.minimum(np.abs(source_lengths - target_lengths), 2.0)
    return misfit


def _best_stretch(gains: Array) -> range:
    """Return the run of lines with the largest sum."""
    sums = np.append(0.0, np.cumsum(gains))
    stop = int((sums - np.minimum.accumulate(sums)).argmax())
    return range(int(sums[: stop + 1].argmin()), stop)


def _words(line: str) -> list[str]:
    """Split roughly, in any script: where words have no blanks between them, a letter stands for one."""
    import regex

    return regex.findall(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}]|[\w\p{M}]+", line.casefold())


def _sampled_words(lines: Sequence[str]) -> list[str]:
    return [word for line in lines[:: 1 + len(lines) // _SAMPLE_LINES] for word in _words(line)]


def _association(sources: Sequence[str], targets: Sequence[str]) -> float:
    """Return how well each source word that recurs predicts some target word, as the mean squared correlation."""
    from scipy.sparse import csr_array

    def occurrences(lines: Sequence[str]) -> tuple[csr_array, Array]:
        words: Vocabulary[str] = Vocabulary()
        rows = Ragged.from_rows([sorted(set(map(words.add, _words(line)))) for line in lines])
        matrix = csr_array((np.ones(len(rows.values)), rows.values, rows.offsets), (len(lines), len(words) + 1))
        return matrix, matrix.mean(axis=0)

    (source, source_shares), (target, target_shares) = occurrences(sources), occurrences(targets)
    together = (source.T @ target).tocoo()
    first, second = source_shares[together.row], target_shares[together.col]
    spread = np.maximum(first * (1 - first) * second * (1 - second), 1e-12)
    squares = (together.data / len(sources) - first * second) ** 2 / spread
    best = np.zeros(len(source_shares))
    np.maximum.at(best, together.row, np.where(together.data > 1, squares, 0.0))
    return float(best @ source_shares)
