"""Keeps only the most promising rules for each input image."""

from __future__ import annotations

import numpy as np

from vanda_py.core.grammar import Grammar
from vanda_py.errors import VandaError
from vanda_py.features.protocol import Features, hadamard
from vanda_py.features.scoring import Scoring
from vanda_py.products.input import check_input
from vanda_py.products.ranking import Ranking
from vanda_py.products.trie import trie_of
from vanda_py.runtime.arrays import ranges


def limit_table(
    grammar: Grammar,
    limit: int,
    features: Features | None = None,
    source: str | None = None,
    target: str | None = None,
) -> Grammar:
    """Return the grammar with at most `limit` rules for each head, children and image in `source`.

    Rules are compared by their score plus what `features` make of their image in `target`.
    """
    if limit < 1:
        raise VandaError("the table limit must be at least 1")
    grammar = grammar.original
    source = source or next(iter(grammar.interpretations))
    check_input(grammar, source)
    if not grammar.interpretation(source).algebra.has_string_values:
        raise VandaError(f"a table limit needs strings as the input, and [{source}] is not over strings")
    trie = trie_of(grammar, source)
    product = hadamard() if features is None else hadamard(features)
    ranking = Ranking(trie.rule_list, Scoring(product, grammar, target or grammar.other_than(source)))
    nodes = ranking.rank_all(trie, grammar, source)
    # The later half of the roots, if images drop children, belongs to copies of the same rules.
    nodes = nodes[nodes["root"] < 2 * len(grammar.states)]
    kept = ranking.rule_list.rules[ranges(nodes["first_rule"], np.minimum(nodes["size"], min(limit, len(grammar))))]
    return grammar.select(np.sort(kept))
