"""A model is everything that a decoder is built from."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from vanda_py.core.automaton import Input, StringAutomaton
from vanda_py.core.derivation import Derivation
from vanda_py.core.grammar import Grammar
from vanda_py.decoder import DEFAULT_LIST_SIZE, Decoder
from vanda_py.features.context_lexicon import ContextLexicon
from vanda_py.features.counts import SourceWordCount, WordCount
from vanda_py.features.ngram import NgramModel
from vanda_py.features.protocol import BaseFeature, Hadamard, hadamard
from vanda_py.formats.files import PathLike
from vanda_py.formats.tables.dialects import CDEC, PER_WORD, dialect_named
from vanda_py.formats.tables.reader import read_rule_tables
from vanda_py.model.directory import Contents, StoredRanks, write_model_directory
from vanda_py.products.output import DEFAULT_POP_LIMIT
from vanda_py.products.ranking import Ranking, Ranks
from vanda_py.products.trie import trie_of
from vanda_py.search.rescoring import Rescorer
from vanda_py.text.processing import NO_PROCESSING, TextProcessing


class Scorer(Protocol):
    """A trained add-on with features for the search and for the list of outputs. `vanda_py.visual` makes one."""

    @property
    def list_size(self) -> int:
        """How many distinct outputs are rescored."""

    def features(self) -> Sequence[BaseFeature]:
        """Return the features for the search."""

    def rescorers(self) -> Sequence[Rescorer]:
        """Return the features for the list."""

    def describe(self, derivation: Derivation, on: str, context: Any) -> Mapping[str, Any]:
        """Return further fields for a derivation's JSON."""

    def save(self, directory: Path) -> None:
        """Write plain files into an empty directory."""


@dataclass(frozen=True)
class Model:
    """A grammar with its language models, weights and search settings."""

    grammar: Grammar
    language_models: Sequence[NgramModel]
    weights: dict[str, float]
    source: str
    target: str
    pop_limit: int | None = DEFAULT_POP_LIMIT
    beam: float | None = 1.0
    max_span: int | None = None
    text: TextProcessing = NO_PROCESSING
    lexicon: ContextLexicon | None = None
    scorer: Scorer | None = None
    dialect: str = CDEC.name
    """Whose names the built-in features have."""
    ranks: StoredRanks | None = field(default=None, repr=False, compare=False)

    def features(self) -> Hadamard:
        """Return the weighted built-in features. A word penalty runs only if it has a weight."""
        dialect = dialect_named(self.dialect, self.weights)
        counts = (WordCount(*dialect.word_penalty), SourceWordCount("SourceWordPenalty", PER_WORD))
        features: list[BaseFeature] = [count for count in counts if count.name in self.weights]
        for index, model in enumerate(self.language_models):
            unknown = model.unknown_word_count(None if dialect == CDEC else dialect.language_model(index)[1])
            runs = not model.classes and (dialect == CDEC or unknown.name in self.weights)
            features += (model, unknown) if runs else (model,)
        features += [self.lexicon] if self.lexicon else []
        features += self.scorer.features() if self.scorer else []
        return hadamard(*(self.weights.get(feature.name, 0.0) * feature for feature in features))

    @property
    def word_penalty(self) -> str:
        """The name of the feature that counts the words of the output."""
        return dialect_named(self.dialect).word_penalty.name

    def with_tables(self, paths: Sequence[PathLike], input: Input) -> Model:
        """Return the model for one input that has rule tables of its own. Only the rules that it can use are kept."""
        grammar, words = self.grammar.original, StringAutomaton.of(self.text.prepare(input)).words
        own = read_rule_tables(paths, self.weights, glue=False, pass_through=False, dialect=self.dialect)
        usable = grammar.select(np.flatnonzero(grammar.can_apply(words, self.source)))
        return replace(self, grammar=usable.combined(own, -int(grammar.labels.min(initial=0))))

    def decoder(self, *, binarized: bool = True) -> Decoder:
        """Return the decoder for this model."""
        decoder = Decoder(
            (self.grammar if binarized else self.grammar.original).with_weights(self.weights),
            self.features(),
            source=self.source,
            target=self.target,
            pop_limit=self.pop_limit,
            beam=self.beam,
            max_span=self.max_span,
            text=self.text,
            binarized=binarized,
            rescorers=self.scorer.rescorers() if self.scorer else (),
            list_size=self.scorer.list_size if self.scorer else DEFAULT_LIST_SIZE,
        )
        # The stored grammar has the stored weights, and other weights give another grammar.
        if self.ranks and self.ranks[1:] == (decoder.grammar, self.language_models, self.source, self.target):
            _ranking(decoder, self.ranks.ranks)
        return decoder

    def save(self, directory: PathLike, *, overwrite: bool = False) -> None:
        """Write a model directory, which loads at once and decodes identically."""
        decoder, ranks = self.decoder(), None
        if self.language_models and decoder.grammar.interpretation(self.source).algebra.has_string_values:
            ranking = _ranking(decoder)
            ranking.rank_all(trie_of(decoder.grammar, self.source), decoder.grammar, self.source)
            ranks = StoredRanks(ranking.ranks, decoder.grammar, self.language_models, self.source, self.target)
        contents = Contents(**vars(replace(self, grammar=decoder.grammar, scorer=None, ranks=ranks)))
        write_model_directory(contents, directory, overwrite, self.scorer.save if self.scorer else None)


def _ranking(decoder: Decoder, stored: Ranks | None = None) -> Ranking:
    rule_list = trie_of(decoder.grammar, decoder.source).rule_list
    return Ranking.of(rule_list, decoder.features, decoder.grammar, decoder.target, stored)
