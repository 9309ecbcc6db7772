"""Assembles a decoder from grammar, language-model and weights files, or from a model directory."""

from __future__ import annotations

import enum
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from vanda_py.core.algebra import UnsupportedAlgebra
from vanda_py.core.derivation import Derivation
from vanda_py.core.errors import VandaError, abridged, warn
from vanda_py.core.grammar import Grammar
from vanda_py.core.weights import RULE_WEIGHT, weight_of
from vanda_py.decoder import DEFAULT_LIST_SIZE, Decoder
from vanda_py.features.context_lexicon import ContextLexicon
from vanda_py.features.counts import SourceWordCount, WordCount
from vanda_py.features.ngram import NgramModel
from vanda_py.features.protocol import BaseFeature, Hadamard, hadamard
from vanda_py.formats.arpa import read_arpa
from vanda_py.formats.hiero import GLUE_RULES, GOAL, PASS_THROUGH_RULE
from vanda_py.formats.irtg import read_irtg
from vanda_py.formats.model_directory import Contents, read_model_directory, write_model_directory
from vanda_py.formats.rule_table import read_rule_tables
from vanda_py.formats.text import PathLike, is_irtg
from vanda_py.formats.weights import read_weights
from vanda_py.products.output import DEFAULT_POP_LIMIT
from vanda_py.products.table_limit import limit_table
from vanda_py.search.rescoring import Rescorer
from vanda_py.text.processing import NO_PROCESSING, TextProcessing

DEFAULT_TABLE_SPAN = 15
# cdec's word penalty is the log10 of exp(-1) a word.
_PER_WORD = -1 / math.log(10)

Weights = PathLike | Mapping[str, float]


class Default(enum.Enum):
    """Marks an option that was not given, where None means "no limit"."""

    DEFAULT = "default"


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

    def features(self) -> Hadamard:
        """Return the weighted built-in features. A word penalty runs only if it has a weight."""
        counts = (WordCount("WordPenalty", _PER_WORD), SourceWordCount("SourceWordPenalty", _PER_WORD))
        features: list[BaseFeature] = [count for count in counts if count.name in self.weights]
        for model in self.language_models:
            features += (model,) if model.classes else (model, model.unknown_word_count())
        features += [self.lexicon] if self.lexicon else []
        features += self.scorer.features() if self.scorer else []
        return hadamard(*(self.weights.get(feature.name, 0.0) * feature for feature in features))

    def decoder(self) -> Decoder:
        """Return the decoder for this model."""
        return Decoder(
            self.grammar.with_weights(self.weights),
            self.features(),
            source=self.source,
            target=self.target,
            pop_limit=self.pop_limit,
            beam=self.beam,
            max_span=self.max_span,
            text=self.text,
            rescorers=self.scorer.rescorers() if self.scorer else (),
            list_size=self.scorer.list_size if self.scorer else DEFAULT_LIST_SIZE,
        )

    def save(self, directory: PathLike, *, overwrite: bool = False) -> None:
        """Write a model directory, which loads at once and decodes identically."""
        contents = Contents(**vars(replace(self, grammar=self.decoder().grammar, scorer=None)))
        write_model_directory(contents, directory, overwrite, self.scorer.save if self.scorer else None)


def _kind(paths: Sequence[PathLike]) -> str:
    kinds = ["directory" if Path(p).is_dir() else "irtg" if is_irtg(p) else "tables" for p in paths]
    if not kinds or (len(kinds) > 1 and set(kinds) != {"tables"}):
        raise VandaError("a model is one .irtg file, one model directory, or one or more rule tables")
    return kinds[0]


def _read_weights(weights: Weights) -> dict[str, float]:
    return {name: float(w) for name, w in weights.items()} if isinstance(weights, Mapping) else read_weights(weights)


def load(*paths: PathLike, weights: Weights | None = None, glue: bool = True, pass_through: bool = True) -> Grammar:
    """Read the grammar of an `.irtg` file, of a model directory, or of one or more rule tables.

    Rule tables need `weights`, a file or a mapping, and get glue and pass-through rules.
    """
    kind = _kind(paths)
    given = None if weights is None else _read_weights(weights)
    if kind == "directory":
        stored = read_model_directory(paths[0])
        grammar = _without(stored.grammar, glue, pass_through).with_weights(stored.weights)
    elif kind == "irtg":
        grammar = read_irtg(paths[0])
    else:
        if given is None:
            raise VandaError(f"{paths[0]} is read as a rule table, which needs weights (--weights FILE)")
        grammar = read_rule_tables(paths, given, glue=glue, pass_through=pass_through)
        if not (grammar.heads == grammar.states.ids[GOAL]).any():
            warn(f"there is no glue and no rule for [{GOAL}], so nothing will parse")
    return grammar if given is None else grammar.with_weights(given)


def _without(grammar: Grammar, glue: bool, pass_through: bool) -> Grammar:
    """Remove the built-in rules that a stored grammar has and the options turn off."""
    original = grammar.original
    unwanted = [*GLUE_RULES * (not glue), *[PASS_THROUGH_RULE] * (not pass_through)]
    labels = [original.label_names.ids[rule.label] for rule in unwanted if rule.label in original.label_names.ids]
    numbers = (
        [n for n in np.flatnonzero(np.isin(original.labels, labels)).tolist() if original.rule(n) in unwanted]
        if labels
        else []
    )
    return original.select(np.delete(np.arange(len(original)), numbers)) if numbers else grammar


def load_model(
    *paths: PathLike,
    source: str | None = None,
    target: str | None = None,
    lm: PathLike | Sequence[PathLike] = (),
    weights: Weights | None = None,
    pop_limit: int | Default | None = Default.DEFAULT,
    beam: float | Default | None = Default.DEFAULT,
    max_span: int | Default | None = Default.DEFAULT,
    table_limit: int | None = None,
    glue: bool = True,
    pass_through: bool = True,
    lattices: bool = False,
    scorer: bool = True,
) -> Model:
    """Assemble a model as `vanda-py decode` does. Options that are given replace a directory's own.

    `lattices` says that inputs will bring features of their own, so no weight is reported as unused.
    Without `scorer`, a directory's visual scorer is left out.
    """
    kind = _kind(paths)
    given = None if weights is None else _read_weights(weights)
    if kind == "directory":
        stored = read_model_directory(paths[0])
        model = Model(**stored._replace(grammar=_without(stored.grammar, glue, pass_through), scorer=None)._asdict())
        if stored.scorer and scorer and source in (None, model.source):
            from vanda_py.visual import load_scorer

            model = replace(model, scorer=load_scorer(stored.scorer))
    else:
        grammar = load(*paths, weights=given, glue=glue, pass_through=pass_through)
        first, span = next(iter(grammar.interpretations)), DEFAULT_TABLE_SPAN if kind == "tables" else None
        model = Model(grammar, (), {}, first, grammar.other_than(first), max_span=span)

    if source not in (None, model.source):
        model = replace(
            model, source=source, target=model.grammar.other_than(source), text=model.text.reversed(), lexicon=None
        )
    if lm_paths := list(lm) if isinstance(lm, Sequence) and not isinstance(lm, str) else [lm]:
        names = [f"LanguageModel{index + 1 if index else ''}" for index in range(len(lm_paths))]
        model = replace(model, language_models=list(map(read_arpa, lm_paths, names)))
        if given is None and RULE_WEIGHT in model.grammar.feature_names.ids:
            # Scores are natural logarithms, so this weight multiplies the probability in.
            model = replace(model, weights=dict.fromkeys(names, math.log(10)) | model.weights)
    model = replace(
        model,
        weights=model.weights if given is None else given,
        target=target or model.target,
        pop_limit=model.pop_limit if isinstance(pop_limit, Default) else pop_limit,
        beam=model.beam if isinstance(beam, Default) else None if beam == math.inf else beam,
        max_span=model.max_span if isinstance(max_span, Default) else max_span,
    )
    model = replace(model, grammar=_usable(model).with_weights(model.weights))
    if given is not None or lm_paths:
        _check_weights(model, lattices)
    if table_limit is not None:
        model = replace(
            model,
            grammar=limit_table(model.grammar, table_limit, model.features(), model.source, model.target),
        )
    return model


def _usable(model: Model) -> Grammar:
    """Drop the interpretations over algebras that we lack. Needing one is an error."""
    grammar = model.grammar
    for name in (model.source, model.target):
        grammar.interpretation(name).algebra.require_support(name)
    usable = dict(grammar.interpretations)
    for name, each in grammar.interpretations.items():
        if isinstance(each.algebra, UnsupportedAlgebra):
            warn(f"[{name}] is skipped: its algebra {each.algebra.name} is not supported")
            del usable[name]
    return grammar if len(usable) == len(grammar.interpretations) else replace(grammar, interpretations=usable)


def _check_weights(model: Model, lattices: bool) -> None:
    needed = [
        *model.grammar.feature_names.names,
        *(each.name for each in (*model.language_models, model.lexicon) if each),
    ]
    if unweighted := [name for name in needed if name not in model.weights and not weight_of(model.weights, name)]:
        warn(f"features without a weight count 0: {abridged(unweighted)}")
    used = {*needed, *model.text.feature_names(), *(feature.name for _, feature in model.features().terms)}
    used.update(name for each in (model.scorer.rescorers() if model.scorer else ()) for name in each.names)
    if not lattices and (unused := [name for name in model.weights if name not in used]):
        warn(f"weights that no feature uses: {abridged(unused)}")
