"""What happens to the training text before it is aligned."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import chain, pairwise
from typing import Any

import numpy as np

from vanda_py.core.vocabulary import tokenize
from vanda_py.formats.corpus import PackedLinks
from vanda_py.runtime.arrays import Array, Ragged, offsets_of, ranges
from vanda_py.runtime.parallel import Jobs, map_in_order
from vanda_py.text.rare_words import RareWords
from vanda_py.text.steps import Step
from vanda_py.text.tokenizer import MosesTokenizers, Tokenizer
from vanda_py.training.checkpoints import Checkpoints
from vanda_py.training.numbered import Text

_SHARD_LINES = 2000


@dataclass(frozen=True)
class Corpus:
    """Sentence pairs, further target text, and the steps that the model must repeat on its input."""

    sources: list[str]
    targets: list[str]
    monolingual: list[str]
    links: PackedLinks | None
    steps: tuple[Step, ...] = ()

    def tokenized(self, languages: tuple[str, str], stages: Checkpoints, jobs: Jobs) -> Corpus:
        """Tokenise and truecase raw text."""
        raw = self.sources, [*self.targets, *self.monolingual]
        sides = stages.data("tokenising", lambda: list(map(partial(_tokenized, jobs), languages, raw)))
        (source_settings, sources), (target_settings, targets) = sides
        step = MosesTokenizers(Tokenizer(**source_settings), Tokenizer(**target_settings))
        return Corpus(sources, targets[: len(sources)], targets[len(sources) :], None, (step,))

    def with_split_compounds(self) -> Corpus:
        """Split the rare compounds of the source side. Each part inherits its word's links, if there are any."""
        text = Text.of(self.sources)
        rare_words = RareWords.learn(_counts(text))
        parts = list(map(rare_words.split, text.words))
        spellings = np.array([" ".join(own) for own in parts], object)
        sources = [" ".join(spellings[text.lines.values[a:b]]) for a, b in pairwise(text.lines.offsets.tolist())]
        links = self.links and _spread(self.links, text.lines, np.array(list(map(len, parts))))
        step = replace(rare_words, counts=_counts(Text.of(sources)))
        return replace(self, sources=sources, links=links, steps=(*self.steps, step))


def _counts(text: Text) -> dict[str, int]:
    return dict(zip(text.words, text.counts.tolist(), strict=True))


def _spread(links: PackedLinks, sources: Ragged, part_counts: Array) -> PackedLinks:
    rows, starts = links.rows, offsets_of(part_counts[sources.values])
    firsts = sources.offsets[rows.owners]
    words = firsts + rows.values["source"]
    sizes = starts[words + 1] - starts[words]
    spread = np.repeat(rows.values, sizes)
    spread["source"] = ranges(starts[words] - starts[firsts], sizes)
    return PackedLinks(Ragged(offsets_of(sizes)[rows.offsets], spread))


def _tokenized(jobs: Jobs, language: str, lines: list[str]) -> tuple[dict[str, Any], list[str]]:
    shards = (lines[first : first + _SHARD_LINES] for first in range(0, len(lines), _SHARD_LINES))
    split = list(chain.from_iterable(map_in_order(partial(_split, language), shards, jobs, ahead=1)))
    tokenizer = Tokenizer(language).trained(map(tokenize, split))
    return asdict(tokenizer), [" ".join(tokenizer.truecase(tokenize(line))) for line in split]


def _split(language: str, lines: list[str]) -> list[str]:
    return list(map(" ".join, map(Tokenizer(language).split, lines)))
