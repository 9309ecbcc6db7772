"""The model of the command line, loaded in each variant just as `decode` would load it."""

from __future__ import annotations

import functools
import hashlib
import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import vanda_py as vp
from vanda_cli.studio.messages import MOST_GRAMMAR_CHARACTERS, Edit, Launch, Refusal, Settings, Variant
from vanda_cli.studio.pipeline import Clock

_SIDES = ("source", "target")


@dataclass(frozen=True, eq=False)
class Loaded:
    """A variant of the model, with the paths and arguments under which a user would load it."""

    model: vp.Model
    decoder: vp.Decoder
    paths: tuple[str, ...]
    arguments: dict[str, Any]
    clock: Clock
    warnings: list[str]

    def weights(self, settings: Settings) -> dict[str, float]:
        """Return all the weights, with the page's changes."""
        return self.model.weights | settings.weights


def fingerprint(text: str | None) -> str:
    """Return a short name for one state of a file."""
    return hashlib.sha256((text or "").encode()).hexdigest()[:12]


def _editable_text(path: Path) -> str | None:
    is_small = path.is_file() and path.stat().st_size <= 4 * MOST_GRAMMAR_CHARACTERS
    text = vp.files.read_text(path) if is_small else None
    return text if text and len(text) <= MOST_GRAMMAR_CHARACTERS else None


class Variants:
    """Loads variants, and keeps the latest. An edited grammar is read from a file in `folder`."""

    def __init__(self, launch: Launch, folder: Path) -> None:
        self._launch, self.file = launch, Path(launch.paths[0])
        ending = vp.files.suffix_of(self.file)
        self.edited = folder / ("studio" + (ending if ending in (".irtg", ".auto") else ".scfg"))
        self._cached = functools.lru_cache(3)(self._load)
        self._reweighted = functools.lru_cache(1)(self._decoder)
        self._read()

    def _read(self) -> None:
        self.original = self._loaded(None, self._launch.arguments)
        self.text = _editable_text(self.file)
        """That of the first file, if it can be edited."""
        self._cached.cache_clear()

    def refresh(self) -> None:
        """Load the model again if its text has changed on disk."""
        if self.text is not None and _editable_text(self.file) != self.text:
            self._read()

    def save(self, edit: Edit) -> None:
        """Write an edited grammar over the file, unless it has an error or another program has changed the file."""
        self.loaded(Variant(grammar=edit.grammar))
        if fingerprint(_editable_text(self.file)) != edit.base:
            raise Refusal(f"{self.file.name} has changed since you began to edit it. Download your text instead.")
        with vp.files.write_atomically(self.file) as file:
            file.write(edit.grammar)

    def loaded(self, variant: Variant) -> Loaded:
        """Return a variant of the model."""
        return self.original if variant == Variant() else self._cached(variant)

    def decoder(self, settings: Settings) -> vp.Decoder:
        """Return the decoder of a variant under the page's weights."""
        loaded = self.loaded(settings.variant)
        if (weights := loaded.weights(settings)) == loaded.model.weights:
            return loaded.decoder
        return self._reweighted(loaded, settings.variant.grammar, tuple(weights.items()))

    def _decoder(self, loaded: Loaded, text: str | None, weights: tuple[tuple[str, float], ...]) -> vp.Decoder:
        if "table_limit" in loaded.arguments:  # Other weights keep other rules.
            return self._loaded(text, loaded.arguments | {"weights": dict(weights)}).decoder
        return replace(loaded.model, weights=dict(weights)).decoder()

    def _load(self, variant: Variant) -> Loaded:
        if variant.direction is None:
            return self._in_own_direction(variant)
        own = self.loaded(variant.model_copy(update={"direction": None}))
        is_own = variant.direction == (own.model.source, own.model.target)
        if is_own or not set(variant.direction) <= own.model.grammar.interpretations.keys():
            return own
        arguments = own.arguments | dict(zip(_SIDES, variant.direction, strict=True))
        if arguments["target"] != own.model.target:
            arguments.pop("lm", None)  # It is for the other language.
        arguments.pop("glossary", None)
        return self._loaded(variant.grammar, arguments)

    def _in_own_direction(self, variant: Variant) -> Loaded:
        """That is the command line's, unless an edited grammar has other names for its interpretations."""
        arguments = self._launch.arguments | ({} if variant.scorer else {"scorer": False})
        try:
            return self._loaded(variant.grammar, arguments)
        except vp.GrammarError:
            named = {arguments.pop(side) for side in _SIDES if side in arguments}
            if named:
                loaded = self._loaded(variant.grammar, arguments)
                if not named <= loaded.model.grammar.interpretations.keys():
                    return loaded
            raise

    def _loaded(self, text: str | None, arguments: dict[str, Any]) -> Loaded:
        paths = named = self._launch.paths
        if text is not None:
            if self.text is None:
                raise Refusal("This grammar cannot be edited.")
            self.edited.write_text(text, "utf-8")
            paths, named = (str(self.edited), *paths[1:]), (self.edited.name, *paths[1:])
        clock = Clock()
        try:
            with warnings.catch_warnings(record=True, action="always", category=vp.VandaWarning) as caught:
                with clock.timing("grammar"):
                    model = vp.load_model(*paths, **arguments)
                with clock.timing("binarization"):
                    decoder = model.decoder()
        except vp.FormatError as error:
            if Path(error.path) != self.edited:
                raise
            raise Refusal(error.reason, error.line, error.column) from None
        notes = [str(each.message).replace(f"{self.edited}:", "Line ") for each in caught]
        notes = [note.replace(str(self.edited), self.edited.name) for note in notes]
        return Loaded(model, decoder, named, dict(arguments), clock, notes)
