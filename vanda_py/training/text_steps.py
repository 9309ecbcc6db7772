"""Learns the text steps of a model from a sample of its corpus."""

from __future__ import annotations

import math
from collections.abc import Sequence

from vanda_py.text.access_keys import AccessKeys
from vanda_py.text.case import Case
from vanda_py.text.enclosures import Enclosures
from vanda_py.text.numbers import IN_WORDS, Numbers
from vanda_py.text.rare_words import DISTANCE, RARITY, SPLIT, VARIANT
from vanda_py.text.segmentation import Segmentation, Segmenter
from vanda_py.text.sentences import Sentences, Splitter
from vanda_py.text.spacing import Spacing
from vanda_py.text.spans import Spans
from vanda_py.text.steps import PreparedPair, Step
from vanda_py.text.subwords import SUBWORDS
from vanda_py.text.tokens import Sentence

READING_WEIGHTS = {SPLIT: 0.0, VARIANT: -1.0, RARITY: -0.5, DISTANCE: -2.0, IN_WORDS: 0.0, SUBWORDS: 4.0}
"""The features of the other readings of a token, with weights from which tuning starts."""

_SAMPLE_CHARACTERS = 6_000_000


def learn_steps(
    sources: Sequence[str], targets: Sequence[str], languages: Sequence[str | None] | None, protect: Sequence[str]
) -> tuple[tuple[Step, ...], list[PreparedPair]]:
    """Return the steps, and the sample as they leave it: every pair of a small corpus, and some of a large one."""
    stride = math.ceil((sum(map(len, sources)) + sum(map(len, targets))) / _SAMPLE_CHARACTERS)
    lines = zip(sources[::stride], targets[::stride], strict=True)
    pairs = [PreparedPair(Sentence.of(source), Sentence.of(target)) for source, target in lines]
    sides, steps = list(zip(*pairs, strict=True)), list[Step]()

    def add(step: Step) -> None:
        steps.append(step)
        for pair in pairs:
            step.prepare_pair(*pair)

    add(Spans(tuple(protect)).learned(pairs))
    source, target = map(Segmenter.learn, sides)
    add(Segmentation(source, target, languages))
    add(Sentences(Splitter.learn(sides[0]), Splitter.learn(sides[1]), source.tokenized))
    add(AccessKeys.learn(pairs))
    add(Enclosures.learn(pairs))
    add(Numbers())
    add(Case.learn(pairs, target.tokenized))
    add(Spacing.learn(pairs, not source.tokenized, not target.tokenized))
    return tuple(steps), pairs
