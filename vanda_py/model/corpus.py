"""What can be done with the corpus that a trained model holds."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from vanda_py.core.derivation import Derivation
from vanda_py.core.lines import require_lines
from vanda_py.corpus.memory import Memory, Origin
from vanda_py.corpus.rules import CorpusRules
from vanda_py.corpus.symmetrize import check_method
from vanda_py.errors import VandaError
from vanda_py.formats.corpus import Links
from vanda_py.model.model import Model
from vanda_py.text.tokens import Sentence

_BATCH_PAIRS = 1000


def corpus_lines(model: Model, derivation: Derivation, most: int = 1) -> list[list[Origin]]:
    """Return for each of a derivation's `nodes` up to `most` of the pairs that its rule came from.

    The first is known at once, and more take a pass over the corpus. A model without a corpus has none.
    """
    rules = model.grammar.lookup and model.grammar.lookup.part
    return rules.origins(derivation, most) if isinstance(rules, CorpusRules) else [[] for _ in derivation.rules]


def align_with(
    model: Model, sources: Sequence[str], targets: Sequence[str], *, symmetrize: str = "posterior"
) -> Iterator[Links]:
    """Yield the links of each new pair by a trained model's aligner. Positions count the words between blanks."""
    require_lines("each side", sources, targets)
    check_method(symmetrize)
    if not (memories := model.parts_of(Memory)):
        raise VandaError("this model holds no corpus, so it has no aligner; a new one from train has")
    if len(sources) != len(targets):
        raise VandaError(f"there are {len(sources):,} source lines, but {len(targets):,} target lines")
    for first in range(0, len(sources), _BATCH_PAIRS):
        lines = sources[first : first + _BATCH_PAIRS], targets[first : first + _BATCH_PAIRS]
        pairs = list(map(memories[0].text.prepare_pair, *lines))
        for pair, links in zip(pairs, memories[0].align(pairs, symmetrize).rows(), strict=True):
            here, there = map(_words_of_tokens, pair)
            yield sorted({(here[i], there[j]) for i, j in links})


def _words_of_tokens(sentence: Sentence) -> list[int]:
    starts = [word.start for word in Sentence.of(sentence.raw).tokens]
    return [max(0, bisect_right(starts, token.start) - 1) for token in sentence.tokens]


def without_corpus(model: Model) -> Model:
    """Return the model with its rules spelled out, learned ones too, and without the parts that hold its text."""
    parts = (part for part in model.parts if not isinstance(getattr(part, "memory", part), Memory))
    grammar = model.grammar.select(np.arange(len(model.grammar))) if model.grammar.lookup else model.grammar
    return replace(model, grammar=grammar, parts=tuple(parts))
