"""Counts the rules of a corpus and indexes them, without spelling them out."""

from __future__ import annotations

from functools import partial
from typing import Literal

import numpy as np

from vanda_py.corpus.index import build_index
from vanda_py.corpus.lexicon import Lexicon
from vanda_py.corpus.memory import Memory
from vanda_py.corpus.occurrences import AlignedCorpus
from vanda_py.corpus.rule_features import DEFAULT_WEIGHTS, spell_rules
from vanda_py.corpus.rules import CorpusRules
from vanda_py.runtime.arrays import Array, run_starts
from vanda_py.training.rules.counts import Selection, tally_rules
from vanda_py.training.workspace import Workspace

_LEAST_ROOM, _ROOM_A_WORD = 3_000_000, 1.5
_BYTES_PER_RULE = 110


def index_rules(
    memory: Memory, max_rules: int | Literal["auto"] | None, table_limit: int, smooth: bool, workspace: Workspace
) -> CorpusRules:
    """Return the best `table_limit` rules of each source side. With "auto", the room for rules grows with the text."""
    words = memory.corpus.sources
    room = max(_LEAST_ROOM, int(_ROOM_A_WORD * len(words))) if max_rules == "auto" else max_rules
    batches = tally_rules(memory.corpus, Selection(room, _BYTES_PER_RULE, np.bincount(words)), workspace)
    limit = partial(_limited, memory.corpus, memory.lexicon, table_limit, smooth)
    batches = list(workspace.map(limit, (batches.pop(0) for _ in range(len(batches)))))
    return CorpusRules(memory, build_index(memory.corpus, batches), table_limit, smooth)


def _limited(corpus: AlignedCorpus, lexicon: Lexicon, limit: int, smooth: bool, rules: Array) -> Array:
    crowded = np.flatnonzero(rules["source_rules"] > limit)
    features = spell_rules(corpus, lexicon, rules.take(crowded), smooth)[-1]
    weights = np.array(list(DEFAULT_WEIGHTS.values()))
    scores = np.bincount(features.owners, weights[features.values["name"]] * features.values["value"], len(crowded))
    ranked = crowded[np.lexsort((-scores, rules["source"][crowded]))]
    starts = run_starts(rules["source"][ranked])
    places = np.arange(len(ranked)) - np.repeat(starts, np.diff(starts, append=len(ranked)))
    return rules.take(np.delete(np.arange(len(rules)), ranked[places >= limit]))
