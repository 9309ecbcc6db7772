"""What happens to the training text before rules are learned from it."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise

import numpy as np

from vanda_py.errors import progress
from vanda_py.formats.corpus import Links, PackedLinks
from vanda_py.formats.files import collection_paused
from vanda_py.runtime.arrays import NONE, Array, Ragged, offsets_of, ranges
from vanda_py.runtime.parallel import Jobs, map_in_order
from vanda_py.runtime.progress import tracked
from vanda_py.text.accents import Accents
from vanda_py.text.numbers import Numbers
from vanda_py.text.rare_words import RareWords
from vanda_py.text.steps import PreparedPair, Step, TextProcessing
from vanda_py.text.tokens import LOST
from vanda_py.training.numbered import NumberedLines, Text
from vanda_py.training.numerals import unrendered
from vanda_py.training.text_steps import learn_steps

_SHARD_LINES = 2000

_Lines = tuple[str, str, Links]
"""The tokens of both sides of a pair, and their ties."""


@dataclass(frozen=True)
class Corpus:
    """Sentence pairs, further target text, and the steps that the model must repeat on its input.

    No method adds, drops or moves a pair.
    """

    sources: list[str]
    targets: list[str]
    monolingual: list[str]
    links: PackedLinks | None
    steps: tuple[Step, ...] = ()
    ties: PackedLinks | None = None
    """Links that hold whatever the aligner finds."""

    def __post_init__(self) -> None:
        for name in ("sources", "targets"):
            if not isinstance(lines := getattr(self, name), NumberedLines):
                object.__setattr__(self, name, NumberedLines(lines))

    def normalized(self) -> Corpus:
        """Give tokenised text one spelling of each accent. No token is added or lost."""
        text = TextProcessing((Accents(),))

        def lines(side: list[str]) -> list[str]:
            return [line if line.isascii() else " ".join(text.target_words(line)) for line in side]

        return Corpus(lines(self.sources), lines(self.targets), lines(self.monolingual), self.links, text.steps)

    def segmented(self, languages: Sequence[str | None] | None, protect: Sequence[str], jobs: Jobs) -> Corpus:
        """Learn the steps for text as people write it, and apply them."""
        started = time.perf_counter()
        progress.info("preparing the text ...")
        with collection_paused():
            steps, sample = learn_steps(self.sources, self.targets, languages, protect)
        text = TextProcessing(steps)
        if len(sample) == len(self.sources):
            prepared: Iterable[_Lines] = map(_as_lines, sample)
        else:
            del sample
            firsts = range(0, len(self.sources), _SHARD_LINES)
            shards = map(partial(_shard, self.sources, self.targets), firsts)
            done = map_in_order(partial(_prepared, text), shards, jobs, ahead=1)
            prepared = chain.from_iterable(tracked(done, len(firsts)))
        sources, targets, ties = zip(*prepared, strict=True)
        monolingual = [" ".join(text.target_words(line)) for line in self.monolingual]
        progress.info(f"preparing the text: done in {time.perf_counter() - started:.1f} s")
        return Corpus(list(sources), list(targets), monolingual, None, steps, PackedLinks.of(ties))

    def with_split_compounds(self) -> Corpus:
        """Split the rare compounds of the source side."""
        text = Text.of(self.sources)
        rare_words = RareWords.learn(word_counts(text), self.copied_words(text))
        corpus = self.with_split_words(text, list(map(rare_words.split, text.words)), "source")
        return replace(corpus, steps=(*self.steps, replace(rare_words, counts=word_counts(Text.of(corpus.sources)))))

    def copied_words(self, source: Text) -> list[str]:
        """Return the source words that mostly stand in their pair's target too."""
        target = Text.of(self.targets)
        numbers = dict(zip(target.words, range(len(target.words)), strict=True))
        as_targets = np.array([numbers.get(word, NONE) for word in source.words], np.int64)[source.lines.values]
        shared = np.flatnonzero(as_targets != NONE)
        wanted = source.lines.owners[shared].astype(np.int64) << 32 | as_targets[shared]
        copied = shared[np.isin(wanted, target.lines.owners.astype(np.int64) << 32 | target.lines.values)]
        is_name = 2 * np.bincount(source.lines.values[copied], minlength=len(source.words)) > source.counts
        return [source.words[word] for word in np.flatnonzero(is_name).tolist()]

    def with_split_words(self, text: Text, parts: Sequence[Sequence[str]], side: str) -> Corpus:
        """Replace each word of the source or target by its parts, which inherit its links."""
        lines = _spelled([" ".join(own) for own in parts], text.lines)
        sizes = np.array(list(map(len, parts)), np.int64)
        links, ties = (each and _spread(each, text.lines, sizes, side) for each in (self.links, self.ties))
        return replace(self, links=links, ties=ties, **{side + "s": lines})  # type: ignore[arg-type]

    def with_links(self, links: PackedLinks) -> Corpus:
        """Take the aligner's links, and see to it that no rule can lose, repeat or invent a span or a number."""
        if self.ties is None:
            return replace(self, links=links)
        source, target = Text.of(self.sources), Text.of(self.targets)
        rows = _tied(links.rows, self.ties.rows, source, target)
        here, there = _places(rows, source, target)
        lost, invented = unrendered(source, target, here, there), unrendered(target, source, there, here)
        # No input has the word LOST, so no rule with it applies. The target can only do without the word.
        words = np.where(lost, len(source.words), source.lines.values)
        rows.values["target"] -= offsets_of(invented)[there] - offsets_of(invented)[there - rows.values["target"]]
        in_words = [source.words[word] for word in np.unique(source.lines.values[~lost]).tolist()]
        numbers = Numbers(sorted(word for word in in_words if word.isdecimal()))
        return Corpus(
            _spelled([*source.words, LOST], Ragged(source.lines.offsets, words)),
            [line or LOST for line in _spelled(target.words, target.lines.where(~invented))],
            self.monolingual,
            PackedLinks(rows.where(~invented[there])),
            tuple(numbers if isinstance(step, Numbers) else step for step in self.steps),
        )


def word_counts(text: Text) -> dict[str, int]:
    """Return how often each word occurs."""
    return dict(zip(text.words, text.counts.tolist(), strict=True))


def _spelled(words: Sequence[str], lines: Ragged) -> list[str]:
    spellings = np.array(words, object)
    return [" ".join(spellings[lines.values[start:stop]]) for start, stop in pairwise(lines.offsets.tolist())]


def _spread(links: PackedLinks, lines: Ragged, part_counts: Array, side: str) -> PackedLinks:
    rows, starts = links.rows, offsets_of(part_counts[lines.values])
    firsts = lines.offsets[rows.owners]
    words = firsts + rows.values[side]
    sizes = starts[words + 1] - starts[words]
    spread = np.repeat(rows.values, sizes)
    spread[side] = ranges(starts[words] - starts[firsts], sizes)
    return PackedLinks(Ragged(offsets_of(sizes)[rows.offsets], spread))


def _places(links: Ragged, source: Text, target: Text) -> tuple[Array, Array]:
    """Return where the two ends of each link stand in their whole texts."""
    owners = links.owners
    return source.lines.offsets[owners] + links.values["source"], target.lines.offsets[owners] + links.values["target"]


def _tied(links: Ragged, ties: Ragged, source: Text, target: Text) -> Ragged:
    """Return the ties, and the links between other tokens. A pair without links stays so."""
    ties = ties.where(links.lengths[ties.owners] > 0)
    ends = zip(_places(links, source, target), _places(ties, source, target), strict=True)
    return links.where(~np.logical_or(*(np.isin(own, tied) for own, tied in ends))).beside(ties)


def _shard(sources: list[str], targets: list[str], first: int) -> list[tuple[str, str]]:
    return list(zip(sources[first : first + _SHARD_LINES], targets[first : first + _SHARD_LINES], strict=True))


def _prepared(text: TextProcessing, pairs: Iterable[tuple[str, str]]) -> list[_Lines]:
    return [_as_lines(text.prepare_pair(*pair)) for pair in pairs]


def _as_lines(pair: PreparedPair) -> _Lines:
    if not (pair.source.tokens and pair.target.tokens):
        return LOST, LOST, []
    return " ".join(pair.source.words), " ".join(pair.target.words), pair.ties
