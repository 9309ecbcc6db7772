"""Assembles a model from grammar, language-model and weights files, or from a model directory."""

from __future__ import annotations

import difflib
import enum
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from vanda_py.constraints.glossary import read_glossary
from vanda_py.core.algebra import UnsupportedAlgebra
from vanda_py.core.grammar import Grammar
from vanda_py.core.parts import Part
from vanda_py.core.weights import RULE_WEIGHT, weight_of
from vanda_py.corpus.rules import CorpusRules
from vanda_py.errors import FormatError, VandaError, abridged, warn
from vanda_py.features.ngram import NgramModel
from vanda_py.features.protocol import BaseFeature
from vanda_py.formats.alto.irtg import read_automaton, read_irtg, read_world
from vanda_py.formats.arpa import read_arpa
from vanda_py.formats.files import PathLike, suffix_of
from vanda_py.formats.tables.configuration import Configuration, read_configuration
from vanda_py.formats.tables.dialects import CDEC, dialect_named
from vanda_py.formats.tables.glue import PASS_THROUGH, built_in_rules
from vanda_py.formats.tables.reader import read_rule_tables
from vanda_py.grammar.fallback import with_fallback
from vanda_py.grammar.table_limit import limit_table
from vanda_py.model.manifest import MANIFEST
from vanda_py.model.model import Model, open_model
from vanda_py.text.escapes import JoshuaEscapes
from vanda_py.text.lowercase import LowercaseInput

_READERS = {".irtg": read_irtg, ".auto": read_automaton}

_MISTYPED = 0.8
"""How alike two names must be for one to pass for a slip."""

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
    return _read(paths, weights, glue, pass_through, dialect, scorer=False, segments=False).grammar


def _read(
    paths: Sequence[PathLike],
    weights: Weights | None,
    glue: bool | PathLike,
    pass_through: bool,
    dialect: str | None,
    scorer: bool,
    segments: bool,
) -> Model:
    """Return the model as its files have it."""
    kind = _kind(paths)
    if not paths and not segments:
        raise VandaError("a model needs a file or directory")
    if kind != "tables" and not isinstance(glue, bool):
        raise VandaError("only rule tables take a glue file")
    if kind == "directory":
        model = _read_directory(Path(paths[0]), weights, dialect, scorer)
        return replace(model, grammar=_without(model.grammar, bool(glue), pass_through))
    conventions = dialect_named(dialect or CDEC.name)
    given, span, steps = _configuration(weights, conventions.name), None, []
    if kind == "alto":
        grammar = _READERS[suffix_of(paths[0])](paths[0])
        grammar = grammar.with_weights(given.weights) if given else grammar
    elif given is None:
        raise VandaError(
            f"{paths[0] if paths else 'each grammar'} is read as a rule table, which needs weights (--weights FILE)"
        )
    else:
        grammar = read_rule_tables(
            paths, given.weights, glue=glue, pass_through=pass_through, dialect=conventions.name, labels=given.labels
        )
        span = given.max_span or conventions.max_span
        steps = [*[LowercaseInput()] * given.lowercase, *[JoshuaEscapes()] * conventions.escapes]
        if not segments and not np.isin(grammar.heads, grammar.finals).any():
            warn(f"there is no glue and no rule for [{grammar.states.names[grammar.finals[0]]}], so nothing will parse")
    return Model(grammar, steps, max_span=span, dialect=conventions.name)


def _read_directory(directory: Path, weights: Weights | None, dialect: str | None, scorer: bool) -> Model:
    saved, edited = open_model(directory, scorer)
    if dialect not in (None, saved.dialect):
        raise VandaError(f"{directory} was compiled in the dialect {saved.dialect}, not {dialect}")
    if given := _configuration(weights, saved.dialect):
        return replace(saved, weights=given.weights)
    model = replace(saved, weights=edited)
    if edited.keys() != saved.weights.keys():
        _check_edited_names(model, saved.weights, directory / MANIFEST)
    return model


def _check_edited_names(model: Model, saved: Mapping[str, float], path: Path) -> None:
    """Refuse a new weight that looks like a mistyped old one, and mention other changes that have no good effect."""
    features = model.feature_names()
    unused = [name for name in model.weights if name not in saved and name not in features]
    for name in unused:
        known = {each.lower(): each for each in (*saved, *features)}
        if close := difflib.get_close_matches(name.lower(), known, 1, _MISTYPED):
            raise FormatError(f"no feature is named {name}; did you mean {known[close[0]]}?", path)
    if unused:
        warn(f"{path}: weights that no feature of the model uses: {abridged(unused)}")
    if missing := [name for name in features if name in saved and name not in model.weights]:
        warn(f"{path}: features without a weight count 0: {abridged(missing)}")


def _without(grammar: Grammar, glue: bool, pass_through: bool) -> Grammar:
    """Remove the built-in rules that a stored grammar has and the options turn off."""
    if glue and pass_through:
        return grammar
    if grammar.lookup and isinstance(rules := grammar.lookup.part, CorpusRules):
        return rules.with_built_in(glue, pass_through).grammar(grammar.weights)
    built_in = built_in_rules(grammar).items()
    numbers = [rule for label, rule in built_in if not (pass_through if label == PASS_THROUGH else glue)]
    return grammar.select(np.delete(np.arange(len(grammar)), numbers)) if numbers else grammar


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
    world: PathLike | None = None,
    guess: bool = False,
    glossary: PathLike | Sequence[PathLike] = (),
) -> Model:
    """Assemble a model as `vanda-py decode` does. Options that are given replace a directory's own.

    `lattices` says that inputs will bring features of their own, so no weight is reported as unused. `segments`
    says that they will bring rule tables, so no path is needed. Without `scorer`, a directory's scorer is left out.
    `world` is a JSON file for the grammar's interpretations over sets. `guess` adds the rules of `with_fallback`.
    `glossary` adds to those that a directory has.
    """
    model = _read(paths, weights, glue, pass_through, dialect, scorer, segments)
    if world is not None:
        model = replace(model, grammar=read_world(world, model.grammar))
    if lm_paths := _listed(lm):
        model = replace(model, parts=tuple(part for part in model.parts if not isinstance(part, NgramModel)))
    model = _with_language_models(_directed(model, source, target), lm_paths, weights is None)
    model = model.with_parts(*(read_glossary(path, model.languages) for path in _listed(glossary)))
    model = replace(
        model,
        grammar=_usable(model),
        pop_limit=model.pop_limit if isinstance(pop_limit, Default) else pop_limit,
        beam=model.beam if isinstance(beam, Default) else None if beam == math.inf else beam,
        max_span=model.max_span if isinstance(max_span, Default) else max_span,
    )
    if weights is not None or lm_paths:
        _check_weights(model, lattices or segments)
    if table_limit is not None:
        model = replace(
            model,
            grammar=limit_table(model.grammar, table_limit, model.features(), model.source, model.target),
        )
    if guess:
        grammar = with_fallback(model.grammar, model.source)
        model = replace(model, grammar=grammar, weights=dict(grammar.weights))
    return model


def _listed(paths: PathLike | Sequence[PathLike]) -> list[PathLike]:
    return list(paths) if isinstance(paths, Sequence) and not isinstance(paths, str) else [paths]


def _directed(model: Model, source: str | None, target: str | None) -> Model:
    """Return the model for a direction, unless it has parts that were made for another."""
    source = source or model.source
    target = target or (model.target if source == model.source else model.grammar.other_than(source))
    for name in (source, target):
        model.grammar.interpretation(name)
    one_way = [getattr(part, "name", type(part).__name__) for part in model.parts_of(Part) if part.one_way]
    if one_way and (source, target) != (model.source, model.target):
        raise VandaError(
            f"the model translates only from [{model.source}] to [{model.target}], because these parts were made "
            f"for that direction: {abridged(one_way)}; train or compile a second model for the other one"
        )
    return replace(model, source=source, target=target)


def _with_language_models(model: Model, paths: Sequence[PathLike], needs_weights: bool) -> Model:
    conventions = dialect_named(model.dialect, model.weights)
    names, factor = [conventions.language_model(index)[0] for index in range(len(paths))], conventions.lm_factor
    models = [each if factor == 1 else each.scaled(factor) for each in map(read_arpa, paths, names)]
    model = model.with_parts(*models)
    if needs_weights and RULE_WEIGHT in model.grammar.feature_names.ids:
        # Scores are natural logarithms, so this weight multiplies the probability in.
        return replace(model, weights=dict.fromkeys(names, math.log(10) / factor) | model.weights)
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
    needed = [*model.grammar.feature_names.names, *(feature.name for feature in model.parts_of(BaseFeature))]
    if unweighted := [name for name in needed if name not in model.weights and not weight_of(model.weights, name)]:
        warn(f"features without a weight count 0: {abridged(unweighted)}")
    used = set(model.feature_names())
    if not lattices and (unused := [name for name in model.weights if name not in used]):
        warn(f"weights that no feature uses: {abridged(unused)}")
