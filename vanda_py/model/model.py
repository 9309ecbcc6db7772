"""A model is everything that a decoder is built from."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from vanda_py.constraints.protocol import Constraint
from vanda_py.core.automaton import Input, StringAutomaton
from vanda_py.core.derivation import Derivation
from vanda_py.core.grammar import Grammar
from vanda_py.core.parts import Part
from vanda_py.decoder import DEFAULT_LIST_SIZE, Decoder
from vanda_py.errors import FormatError, VandaError
from vanda_py.features.protocol import BaseFeature, Hadamard, hadamard
from vanda_py.formats.files import PathLike
from vanda_py.formats.tables.dialects import CDEC, dialect_named
from vanda_py.formats.tables.reader import read_rule_tables
from vanda_py.grammar.sources import RuleSource
from vanda_py.model.counting import with_counts
from vanda_py.model.directory import read_directory, write_directory
from vanda_py.model.indexes import attach_indexes, indexes_to_data
from vanda_py.model.manifest import MANIFEST
from vanda_py.model.roles import Describer, Learner, is_scorer
from vanda_py.model.stored_grammar import grammar_from_data, grammar_to_data
from vanda_py.model.stored_parts import check_loads, parts_from_data, parts_to_data
from vanda_py.products.output import DEFAULT_POP_LIMIT
from vanda_py.search.rescoring import Rescorer, Scorer
from vanda_py.text.steps import Step, TextProcessing

Role = TypeVar("Role")

_SETTINGS = ("source", "target", "pop_limit", "beam", "max_span", "dialect")
_AS_IN_PARTS: Any = object()


@dataclass(frozen=True, init=False)
class Model:
    """A grammar, a list of parts, one weight for each feature, and the settings of the search.

    `dataclasses.replace` gives a changed copy. `scorer=` there puts another scorer, or none, among the parts.
    """

    grammar: Grammar
    """The user's own rules, under the model's weights."""
    parts: tuple[Part | Scorer, ...]
    """Features, rescorers, text steps, rule sources and constraints. Steps run in this order."""
    weights: dict[str, float]
    source: str
    target: str
    pop_limit: int | None
    beam: float | None
    max_span: int | None
    dialect: str
    """Whose names the built-in features have."""

    def __init__(
        self,
        grammar: Grammar,
        parts: Iterable[Part | Scorer] = (),
        weights: Mapping[str, float] | None = None,
        source: str | None = None,
        target: str | None = None,
        pop_limit: int | None = DEFAULT_POP_LIMIT,
        beam: float | None = 1.0,
        max_span: int | None = None,
        dialect: str = CDEC.name,
        *,
        scorer: Scorer | None = _AS_IN_PARTS,
    ) -> None:
        if scorer is not _AS_IN_PARTS:
            parts = [*(part for part in parts if not is_scorer(part)), *([scorer] if scorer else [])]
        weights = dict(grammar.weights if weights is None else weights)
        source = source or next(iter(grammar.interpretations))
        settings = source, target or grammar.other_than(source), pop_limit, beam, max_span, dialect
        vars(self).update(zip(_SETTINGS, settings, strict=True))
        vars(self).update(grammar=grammar.original.with_weights(weights), parts=tuple(parts), weights=weights)

    def with_parts(self, *parts: Part, weights: Mapping[str, float] | None = None) -> Model:
        """Return the model with further parts after its own, and with weights for their features."""
        return replace(self, parts=(*self.parts, *parts), weights={**self.weights, **(weights or {})})

    def with_scorer(self, scorer: Scorer | None) -> Model:
        """Return the model with another scorer, or with none."""
        return replace(self, scorer=scorer)  # type: ignore[call-arg]

    def parts_of(self, role: type[Role]) -> list[Role]:
        """Return the parts that are instances of a class."""
        return [part for part in self.parts if isinstance(part, role)]

    @functools.cached_property
    def scorer(self) -> Scorer | None:
        """The part that brings features for the search and for the list of outputs together, if there is one."""
        return next((part for part in self.parts if is_scorer(part)), None)

    @property
    def text(self) -> TextProcessing:
        """The text steps in a row."""
        return TextProcessing(tuple(self.parts_of(Step)))

    @property
    def languages(self) -> tuple[str | None, str | None]:
        """The codes of the source and target language, as far as the model knows them."""
        source, target = next(filter(None, (getattr(part, "languages", None) for part in self.parts)), (None, None))
        return source, target

    def features(self) -> Hadamard:
        """Return the weighted features of the search. A word penalty runs only if it has a weight."""
        own = [*self.parts_of(BaseFeature), *(self.scorer.features() if self.scorer else ())]
        features = with_counts(own, dialect_named(self.dialect, self.weights), self.weights)
        names = [feature.name for feature in features]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise VandaError(f"two features of the model are named {repeated[0]}; each needs a name for its weight")
        return hadamard(*(self.weights.get(feature.name, 0.0) * feature for feature in features))

    def rescorers(self) -> list[Rescorer]:
        """Return the features of whole outputs."""
        return [*self.parts_of(Rescorer), *(self.scorer.rescorers() if self.scorer else ())]  # type: ignore[type-abstract]

    def feature_names(self) -> list[str]:
        """Return every feature that the rules and the parts can give a derivation."""
        names = [*self.grammar.feature_names.names, *(feature.name for _, feature in self.features().terms)]
        names += [
            name
            for part in self.parts
            if isinstance(part, Step | RuleSource | Constraint)
            for name in part.feature_names
        ]
        return list(dict.fromkeys([*names, *(name for each in self.rescorers() for name in each.names)]))

    @property
    def word_penalty(self) -> str:
        """The name of the feature that counts the words of the output."""
        return dialect_named(self.dialect).word_penalty.name

    def with_tables(self, paths: Sequence[PathLike], input: Input) -> Model:
        """Return the model for one input that has rule tables of its own. Only the rules that it can use are kept."""
        own = read_rule_tables(paths, self.weights, glue=False, pass_through=False, dialect=self.dialect)
        usable = self.grammar.narrowed(StringAutomaton.of(self.text.prepare(input)), self.source, self.max_span)
        return replace(self, grammar=usable.combined(own, -int(self.grammar.labels.min(initial=0))))

    def learn(self, sources: Sequence[str], targets: Sequence[str]) -> None:
        """Add pairs, which count in the next translation of every decoder of this model.

        A model that was loaded from a directory has them there before this returns.
        """
        if not (learners := [part for part in self.parts if isinstance(part, Learner)]):
            raise VandaError("this model holds no corpus, so it cannot learn; a new one from train can")
        for learner in learners:
            learner.remember(sources, targets)

    def describe(self, derivation: Derivation, context: Any = None) -> dict[str, Any]:
        """Return what the parts can say about a derivation, such as its confidence, as JSON values."""
        parts = [*self.parts, self.grammar.lookup and self.grammar.lookup.part]
        described = (part.describe(derivation, self.target, context) for part in parts if isinstance(part, Describer))
        return {name: value for fields in described for name, value in fields.items()}

    def decoder(self, *, binarized: bool = True) -> Decoder:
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
            rule_sources=self.parts_of(RuleSource),  # type: ignore[type-abstract]
            constraints=self.parts_of(Constraint),  # type: ignore[type-abstract]
            rescorers=self.rescorers(),
            list_size=self.scorer.list_size if self.scorer else DEFAULT_LIST_SIZE,
            binarized=binarized,
        )

    def save(self, directory: PathLike, *, overwrite: bool = False) -> None:
        """Write a model directory, which loads at once and decodes identically.

        A part or algebra that could not be loaded again is an error.
        """
        decoder, lookup = self.decoder(), self.grammar.lookup
        tree: dict[str, Any] = {"parts": parts_to_data([*self.parts, *([lookup.part] if lookup else [])])}
        if lookup:
            tree |= {"grammar": None, "weights": self.weights}
        else:
            tree |= {
                "grammar": grammar_to_data(decoder.grammar.original, self.target),
                "indexes": indexes_to_data(decoder),
            }

        def finish(written: Any, folder: Path) -> None:
            check_loads(written["parts"])
            for part in self.parts_of(Part):
                part.save_files(folder)

        settings = {name: getattr(self, name) for name in _SETTINGS}
        settings["weights"] = {name: float(weight) for name, weight in self.weights.items()}
        write_directory(directory, tree, settings, overwrite, finish)


def open_model(directory: Path, scorer: bool = True) -> tuple[Model, dict[str, float]]:
    """Return a directory's model under the weights that it was saved with, and those that model.json has now."""
    try:
        manifest, tree = read_directory(directory)
        parts: list[Any] = parts_from_data(tree["parts"], scorer)
        grammar = grammar_from_data(tree["grammar"]) if tree["grammar"] else parts.pop().grammar(tree["weights"])
        settings = {name: getattr(manifest, name) for name in _SETTINGS}
        for side in ("source", "target"):
            if settings[side] not in grammar.interpretations:
                raise FormatError(f"{side!r} names no interpretation of the grammar", directory / MANIFEST)
        model = Model(grammar, parts, **settings)
        if tree["grammar"]:
            attach_indexes(tree["indexes"], model.grammar, model.features())
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
        raise FormatError(f"the archive does not hold a model ({error!r:.200})", directory) from error
    for part in parts:
        part.open_files(directory)
    return model, manifest.weights
