"""Assembles a model from grammar, language-model and weights files, or from a model directory."""

from __future__ import annotations

import enum
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from vanda_py.core.algebra import UnsupportedAlgebra
from vanda_py.core.grammar import Grammar
from vanda_py.core.weights import RULE_WEIGHT, weight_of
from vanda_py.errors import VandaError, abridged, warn
from vanda_py.formats.alto.irtg import read_automaton, read_irtg
from vanda_py.formats.arpa import read_arpa
from vanda_py.formats.files import PathLike, suffix_of
from vanda_py.formats.tables.dialects import CDEC, JOSHUA, dialect_named
from vanda_py.formats.tables.glue import PASS_THROUGH, built_in_rules
from vanda_py.formats.tables.reader import read_rule_tables
from vanda_py.formats.tables.weights import Configuration, read_configuration
from vanda_py.grammar.table_limit import limit_table
from vanda_py.model.directory import read_model_directory
from vanda_py.model.model import Model
from vanda_py.text.processing import NO_PROCESSING, TextProcessing

_READERS = {".irtg": read_irtg, ".auto": read_automaton}

Weights = PathLike | Mapping[str, float]


class Default(enum.Enum):
    """Marks an option that was not given, where None means "no limit"."""

    DEFAULT = "default"


def _kind(paths: Sequence[PathLike]) -> str:
    kinds = ["directory" if Path(p).is_dir() else "alto" if suffix_of(p) in _READERS else "tables" for p in paths]
    if len(kinds) > 1 and set(kinds) != {"tables"}:
        raise VandaError("a model is one .irtg file, one model directory, or one or more rule tables")
    return kinds[0] if kinds else "tables"


def _configuration(weights: Weights | None, dialect: str) -> Configuration | None:
    if isinstance(weights, Mapping):
        return Configuration({name: float(weight) for name, weight in weights.items()})
    return None if weights is None else read_configuration(weights, dialect)


def load(
    *paths: PathLike,
    weights: Weights | None = None,
    glue: bool | PathLike = True,
    pass_through: bool = True,
    dialect: str | None = None,
) -> Grammar:
    """Read the grammar of an `.irtg` or `.auto` file, of a model directory, or of one or more rule tables.

    Rule tables need `weights`, a file or a mapping, and get glue and pass-through rules. `glue` may name a file.
    Their `dialect` is "cdec" unless it is "joshua" or "moses".
    """
    model = _read(paths, weights, glue, pass_through, dialect, None, False)
    return model.grammar.with_weights(model.weights)


def _read(
    paths: Sequence[PathLike],
    weights: Weights | None,
    glue: bool | PathLike,
    pass_through: bool,
    dialect: str | None,
    scorer_for: str | bool | None,
    segments: bool,
) -> Model:
    """Return the model as its files have it. A stored scorer is loaded if `scorer_for` is its source, or true."""
    kind = _kind(paths)
    if not paths and not segments:
        raise VandaError("a model needs a file or directory")
    if kind != "tables" and not isinstance(glue, bool):
        raise VandaError("only rule tables take a glue file")
    if kind == "directory":
        stored = read_model_directory(paths[0])
        if dialect not in (None, stored.dialect):
            raise VandaError(f"{paths[0]} was compiled in the dialect {stored.dialect}, not {dialect}")
        given = _configuration(weights, stored.dialect)
        model = Model(
            **stored._replace(grammar=_without(stored.grammar, bool(glue), pass_through), scorer=None)._asdict()
        )
        if stored.scorer and scorer_for in (True, model.source):
            from vanda_py.visual import load_scorer

            model = replace(model, scorer=load_scorer(stored.scorer))
        return replace(model, weights=given.weights) if given else model
    conventions = dialect_named(dialect or CDEC.name)
    given, span, text = _configuration(weights, conventions.name), None, NO_PROCESSING
    if kind == "alto":
        grammar = _READERS[suffix_of(paths[0])](paths[0]).with_weights(given.weights if given else {})
    elif given is None:
        raise VandaError(
            f"{paths[0] if paths else 'each grammar'} is read as a rule table, which needs weights (--weights FILE)"
        )
    else:
        grammar = read_rule_tables(paths, given.weights, glue=glue, pass_through=pass_through, dialect=conventions.name)
        span, text = given.max_span or conventions.max_span, TextProcessing(escapes=conventions.name == JOSHUA.name)
        if not segments and not np.isin(grammar.heads, grammar.finals).any():
            warn(f"there is no glue and no rule for [{conventions.goal}], so nothing will parse")
    first = next(iter(grammar.interpretations))
    return Model(
        grammar,
        (),
        dict(grammar.weights),
        first,
        grammar.other_than(first),
        max_span=span,
        text=text,
        dialect=conventions.name,
    )


def _without(grammar: Grammar, glue: bool, pass_through: bool) -> Grammar:
    """Remove the built-in rules that a stored grammar has and the options turn off."""
    if glue and pass_through:
        return grammar
    built_in = built_in_rules(grammar.original).items()
    numbers = [rule for label, rule in built_in if not (pass_through if label == PASS_THROUGH else glue)]
    return grammar.original.select(np.delete(np.arange(len(grammar.original)), numbers)) if numbers else grammar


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
    glue: bool | PathLike = True,
    pass_through: bool = True,
    dialect: str | None = None,
    lattices: bool = False,
    segments: bool = False,
    scorer: bool = True,
) -> Model:
    """Assemble a model as `vanda-py decode` does. Options that are given replace a directory's own.

    `lattices` says that inputs will bring features of their own, so no weight is reported as unused. `segments`
    says that they will bring rule tables, so no path is needed. Without `scorer`, a directory's scorer is left out.
    """
    model = _read(paths, weights, glue, pass_through, dialect, scorer and (source or True), segments)
    if source not in (None, model.source):
        model = replace(
            model, source=source, target=model.grammar.other_than(source), text=model.text.reversed(), lexicon=None
        )
    if lm_paths := list(lm) if isinstance(lm, Sequence) and not isinstance(lm, str) else [lm]:
        conventions = dialect_named(model.dialect, model.weights)
        names = [conventions.language_model(index)[0] for index in range(len(lm_paths))]
        models = map(read_arpa, lm_paths, names)
        factor = conventions.lm_factor
        model = replace(model, language_models=[each if factor == 1 else each.scaled(factor) for each in models])
        if weights is None and RULE_WEIGHT in model.grammar.feature_names.ids:
            # Scores are natural logarithms, so this weight multiplies the probability in.
            model = replace(model, weights=dict.fromkeys(names, math.log(10) / factor) | model.weights)
    model = replace(
        model,
        target=target or model.target,
        pop_limit=model.pop_limit if isinstance(pop_limit, Default) else pop_limit,
        beam=model.beam if isinstance(beam, Default) else None if beam == math.inf else beam,
        max_span=model.max_span if isinstance(max_span, Default) else max_span,
    )
    model = replace(model, grammar=_usable(model).with_weights(model.weights))
    if weights is not None or lm_paths:
        _check_weights(model, lattices or segments)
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
