"""Hiero rule tables as grammars."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from vanda_py.algebras.strings import WideStringAlgebra
from vanda_py.core.grammar import Grammar
from vanda_py.core.interpretation import Interpretation
from vanda_py.core.vocabulary import Vocabulary
from vanda_py.formats.tables.dialects import CDEC, Dialect
from vanda_py.formats.tables.glue import PHRASE, SOURCE, TARGET, glue_rules, pass_through_rule
from vanda_py.grammar.flat import as_terms
from vanda_py.runtime.arrays import Array, Ragged

__all__ = ["GOAL", "PHRASE", "SOURCE", "TARGET", "Table"]

GOAL = CDEC.goal

Symbols = Vocabulary[tuple[str, int]]


class Table(NamedTuple):
    """Synchronous rules as columns. Each side is a row of symbol numbers and of `~i` for child `i`."""

    heads: Array
    numbers: Array
    """Rule number n gets the label `rn`."""
    children: Ragged
    sources: Ragged
    targets: Ragged
    features: Ragged
    links: Ragged

    def grammar(
        self,
        states: Vocabulary[str],
        feature_names: Vocabulary[str],
        symbols: tuple[Symbols, Symbols],
        weights: Mapping[str, float],
        glue: bool,
        pass_through: bool,
        dialect: Dialect = CDEC,
    ) -> Grammar:
        """Return the grammar of these rules, and of the built-in ones that are asked for."""
        sides = zip((SOURCE, TARGET), symbols, (self.sources, self.targets), strict=True)
        grammar = Grammar(
            states=states,
            finals=(states.add(dialect.goal),),
            heads=self.heads,
            children=self.children,
            label_names=Vocabulary(),
            labels=-self.numbers,
            glue=np.zeros(len(self.heads), bool),
            feature_names=feature_names,
            features=self.features,
            links=self.links,
            interpretations={
                name: Interpretation(WideStringAlgebra(), own, as_terms(side, own)) for name, own, side in sides
            },
            weights=dict(weights),
            copies_known_words=dialect.copies_known_words,
        )
        rules = [*glue_rules(dialect, weights) * glue, *[pass_through_rule(dialect)] * pass_through]
        return grammar.extended(rules) if rules else grammar
