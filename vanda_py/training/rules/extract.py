"""Learns a Hiero grammar from word-aligned text."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from vanda_py.core.grammar import Grammar
from vanda_py.core.interpretation import new_symbols
from vanda_py.core.vocabulary import Vocabulary
from vanda_py.formats.corpus import Links
from vanda_py.formats.files import PathLike
from vanda_py.formats.tables.hiero import GOAL, PHRASE, Table
from vanda_py.runtime.arrays import Ragged
from vanda_py.runtime.parallel import Jobs
from vanda_py.training.numbered import checked_links, parallel_texts, usable_pairs
from vanda_py.training.rules.counts import count_rules
from vanda_py.training.rules.features import DEFAULT_WEIGHTS, Lexicon, score_rules
from vanda_py.training.rules.occurrences import AlignedCorpus
from vanda_py.training.workspace import Workspace

MAX_RULES = 2_500_000
STARTING_WEIGHTS = DEFAULT_WEIGHTS | {"Glue": 0.0, "PassThrough": -6.0}
_BYTES_PER_LINK = 60


def extract(
    sources: Sequence[str],
    targets: Sequence[str],
    alignments: Sequence[Links],
    *,
    max_rules: int | None = MAX_RULES,
    smooth: bool = True,
    glue: bool = True,
    pass_through: bool = True,
    jobs: Jobs = None,
    memory: int | None = None,
    scratch: PathLike | None = None,
) -> Grammar:
    """Return the grammar of the rules in tokenised, aligned pairs, with untuned weights.

    The rarest rules, except those for single words, are dropped until at most `max_rules` remain,
    which bounds memory; None keeps all. Without `smooth`, rule probabilities are relative
    frequencies. Counting uses temporary files in the directory `scratch`, and `memory` is a budget in bytes.
    """
    source, target = parallel_texts(sources, targets)
    links = checked_links(source, target, alignments)
    corpus = AlignedCorpus(*source.lines, *target.lines, *links)
    pairs = np.intersect1d(usable_pairs(source, target), np.flatnonzero(links.lengths))
    with Workspace(jobs, memory, scratch) as workspace:
        workspace.require(_BYTES_PER_LINK * len(links.values), "counting the links")
        score = partial(score_rules, corpus, Lexicon.of(corpus), smooth=smooth)
        columns = list(zip(*workspace.map(score, count_rules(corpus, pairs, max_rules, workspace)), strict=True))
    sides, symbols = [], []
    for text in (source, target):
        # Only words that some rule has are known words; number 0 is the wildcard's.
        side = Ragged.stack(columns.pop(0))
        is_word = side.values >= 0
        used = np.bincount(side.values[is_word], minlength=len(text.words)) > 0
        side.values[is_word] = np.cumsum(used, dtype=np.int32)[side.values[is_word]]
        sides.append(side)
        symbols.append(Vocabulary([*new_symbols().names, *((text.words[word], 0) for word in np.flatnonzero(used))]))
    gaps = sides[0].where(sides[0].values < 0)
    table = Table(
        heads=np.ones(gaps.size, np.int32),
        numbers=np.arange(1, gaps.size + 1, dtype=np.int32),
        children=Ragged(gaps.offsets, np.ones(len(gaps.values), np.int32)),
        sources=sides[0],
        targets=sides[1],
        links=Ragged.stack(columns.pop(0)),
        features=Ragged.stack(columns.pop(0)),
    )
    names = Vocabulary([GOAL, PHRASE]), Vocabulary(DEFAULT_WEIGHTS)
    return table.grammar(*names, (symbols[0], symbols[1]), STARTING_WEIGHTS, glue, pass_through)
