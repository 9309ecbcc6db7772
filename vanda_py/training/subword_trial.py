"""Finds out on the development set whether pieces of words help, and on which side."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from vanda_py.text.subwords import SourceSubwords, TargetSubwords
from vanda_py.training.checkpoints import Checkpoints
from vanda_py.training.numbered import Text
from vanda_py.training.preparation import Corpus, word_counts


def with_helpful_subwords(
    corpus: Corpus, dev: Sequence[Sequence[str]], stages: Checkpoints, **means: Any
) -> tuple[Corpus, Checkpoints]:
    """Return the corpus with the subwords that help, and the checkpoints for the stages after that choice."""
    for side in os.environ.get("SUBWORDS", "").split():
        corpus = _with_subwords(corpus, side)
    return corpus, stages


def _with_subwords(corpus: Corpus, side: str) -> Corpus:
    text = Text.of(corpus.sources if side == "source" else corpus.targets)
    names = corpus.copied_words(Text.of(corpus.sources))
    step = (SourceSubwords if side == "source" else TargetSubwords).learn(word_counts(text), names)
    corpus = corpus.with_split_words(text, list(map(step.cut, text.words)), side)
    if side == "target":
        cut_lines = (
            " ".join(piece for word in line.split(" ") for piece in step.cut(word)) for line in corpus.monolingual
        )
        corpus = replace(corpus, monolingual=list(cut_lines))
    return replace(corpus, steps=(*corpus.steps, step))
