"""Learns a Hiero grammar from word-aligned text."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from vanda_py.core import limits
from vanda_py.core.grammar import Grammar
from vanda_py.core.vocabulary import ANY_WORD, Vocabulary
from vanda_py.corpus.lexicon import Lexicon
from vanda_py.corpus.occurrences import AlignedCorpus
from vanda_py.corpus.rule_features import DEFAULT_WEIGHTS, spell_rules
from vanda_py.formats.corpus import Links
from vanda_py.formats.files import PathLike
from vanda_py.formats.tables.hiero import GOAL, PHRASE, Table
from vanda_py.grammar.flat import spelled_out
from vanda_py.runtime.arrays import Ragged
from vanda_py.runtime.parallel import Jobs
from vanda_py.training.budget import advising_for
from vanda_py.training.numbered import Text, checked_links, parallel_texts, usable_pairs
from vanda_py.training.rules.counts import Selection, tally_rules
from vanda_py.training.workspace import Workspace

MAX_RULES = 2_500_000
STARTING_WEIGHTS = DEFAULT_WEIGHTS | {"Glue": 0.0, "PassThrough": -6.0}
_BYTES_PER_LINK = 60
_RULES_PER_WORD = 70  # About the most that real text yields.
_BYTES_PER_RULE = 750  # At the peak of making a grammar from them.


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
    usable_pairs(source, target)
    words, corpus = aligned_corpus(source, target, checked_links(source, target, alignments))
    most_rules = min(max_rules or MAX_RULES, _RULES_PER_WORD * len(corpus.sources))
    with (
        advising_for(sources, targets, besides=most_rules * _BYTES_PER_RULE),
        Workspace(jobs, memory, scratch) as workspace,
    ):
        spell = partial(spell_rules, corpus, lexicon_of(corpus, workspace), smooth=smooth)
        batches = tally_rules(corpus, Selection(max_rules, _BYTES_PER_RULE), workspace)
        # Handing batches over one by one lets each be freed once it is used.
        columns = list(zip(*workspace.map(spell, (batches.pop(0) for _ in range(len(batches)))), strict=True))
    # Only words that some rule has are known words.
    sides = [spelled_out(own, Ragged.stack(columns.pop(0))) for own in words]
    gaps = sides[0].yields.where(sides[0].yields.values < 0)
    table = Table(
        heads=np.ones(gaps.size, np.int32),
        numbers=np.arange(1, gaps.size + 1, dtype=np.int32),
        children=Ragged(gaps.offsets, np.ones(len(gaps.values), np.int32)),
        sources=sides[0].yields,
        targets=sides[1].yields,
        links=Ragged.stack(columns.pop(0)),
        features=Ragged.stack(columns.pop(0)),
    )
    names = Vocabulary([GOAL, PHRASE]), Vocabulary(DEFAULT_WEIGHTS)
    return table.grammar(*names, (sides[0].symbols, sides[1].symbols), STARTING_WEIGHTS, glue, pass_through)


def aligned_corpus(source: Text, target: Text, links: Ragged) -> tuple[list[Vocabulary[str]], AlignedCorpus]:
    """Return the words of both sides, numbered as in a grammar, and the pairs. Overlong ones lose their links."""
    is_usable = np.maximum(source.lines.lengths, target.lines.lengths) <= limits.PAIR_WORDS
    words = [Vocabulary([ANY_WORD, *text.words]) for text in (source, target)]
    sources, targets = (Ragged(text.lines.offsets, text.lines.values + 1) for text in (source, target))
    return words, AlignedCorpus.of(sources, targets, links.where(is_usable[links.owners]))


def lexicon_of(corpus: AlignedCorpus, workspace: Workspace) -> Lexicon:
    """Count the links, if the budget allows."""
    workspace.require(_BYTES_PER_LINK * len(corpus.links), "counting the links")
    return Lexicon.of(corpus)
