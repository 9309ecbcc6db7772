"""Answers the page's requests. Each carries all its settings, so what is kept here is only for speed."""

from __future__ import annotations

import contextlib
import copy
import functools
import hashlib
import json
import traceback
import warnings
from dataclasses import dataclass, replace
from importlib.resources import files
from itertools import islice
from pathlib import Path
from typing import Any

import vanda_py as vp
from vanda_cli.studio.messages import MOST_GRAMMAR_CHARACTERS, Json, Launch, Question, Refusal, Settings, Variant
from vanda_cli.studio.pipeline import Clock, Run
from vanda_cli.studio.scripts import WEIGHTS_FILE, Script
from vanda_cli.studio.verdict import judge

_EXAMPLES, _PHOTOGRAPHS_KEPT = 20, 8
# Of a model with sparse features, only those in the list get a slider.
_MOST_DENSE_FEATURES, _MOST_FEATURES = 50, 200
_ONE_PIXEL = b"P6 1 1 255 abc"


@dataclass(frozen=True, eq=False)
class _Loaded:
    """A variant of the model, with the paths and arguments under which a user would load it."""

    model: vp.Model
    decoder: vp.Decoder
    paths: tuple[str, ...]
    arguments: dict[str, Any]
    clock: Clock
    warnings: list[str]

    def weights(self, settings: Settings) -> dict[str, float]:
        return self.model.weights | settings.weights | dict.fromkeys(settings.off, 0.0)


class Workbench:
    """The model of the command line. Edited grammars and photographs are kept in `folder`."""

    def __init__(self, launch: Launch, folder: Path) -> None:
        self._launch, self._folder = launch, folder
        self._load = functools.lru_cache(2)(self._load_variant)
        self._decoder = functools.lru_cache(1)(_reweighted)
        self._last: Run | None = None
        lines = vp.read_lines(launch.sentences) if launch.sentences else []
        self._examples = list(islice(filter(vp.tokenize, lines), _EXAMPLES))
        self._original = self._load_variant(None, None, None)
        for message in self._original.warnings:
            warnings.warn(message, vp.VandaWarning, stacklevel=1)
        self.load_seconds = sum(self._original.clock.values())
        first = Path(launch.paths[0])
        is_small = first.is_file() and first.stat().st_size <= 4 * MOST_GRAMMAR_CHARACTERS
        text = vp.read_text(first) if is_small else None
        self._text = text if text and len(text) <= MOST_GRAMMAR_CHARACTERS else None
        self._warm_up()

    def _warm_up(self) -> None:
        """Compile the kernels and fetch a scorer's ResNet now, so that no request's time goes on that."""
        examples = files("vanda_grammars")
        small = vp.load_model(str(examples / "ente.irtg"), lm=str(examples / "ente.arpa")).decoder()
        run = Run(small, Settings(sentence="ich säge ihre Ente", pop_limit=10), None)
        judge(run, "I saw her duck", 1000)
        run.failure()
        model = self._original.model
        words = self._examples or model.grammar.interpretation(model.source).words.names[1:2]
        with contextlib.suppress(vp.VandaError, Refusal):
            photograph = self.upload(_ONE_PIXEL)["photograph"] if model.scorer else None
            settings = Settings(sentence=" ".join(words[:1]), pop_limit=10, max_span=10, photograph=photograph)
            self.translate(Question(settings=settings))

    def answer(self, action: str, request: Any) -> str | Refusal:
        """Call one of the methods below. It answers in JSON, so that the server need not import the library."""
        try:
            return json.dumps(getattr(self, action)(request), allow_nan=False)
        except Refusal as refusal:
            return refusal
        except (vp.VandaError, OSError, MemoryError) as error:
            return Refusal(str(error) or "out of memory")
        except Exception:
            traceback.print_exc()
            return Refusal("Studio failed; the terminal has the details")

    @property
    def _edited_name(self) -> str:
        ending = vp.suffix_of(self._launch.paths[0])
        return "studio" + (ending if ending in (".irtg", ".auto") else ".scfg")

    def _load_variant(self, text: str | None, source: str | None, target: str | None) -> _Loaded:
        paths, arguments, clock = self._launch.paths, dict(self._launch.arguments), Clock()
        arguments |= {name: side for name, side in (("source", source), ("target", target)) if side}
        edited, named = self._folder / self._edited_name, paths
        if text is not None:
            if self._text is None:
                raise Refusal("this grammar cannot be edited")
            edited.write_text(text, "utf-8")
            paths, named = (str(edited), *paths[1:]), (edited.name, *paths[1:])
        try:
            with warnings.catch_warnings(record=True, action="always", category=vp.VandaWarning) as caught:
                with clock.timing("grammar"):
                    model = vp.load_model(*paths, **arguments)
                with clock.timing("binarization"):
                    decoder = model.decoder()
        except vp.FormatError as error:
            if Path(error.path) != edited:
                raise
            raise Refusal(error.reason, error.line, error.column) from None
        notes = [str(each.message).replace(f"{edited}:", "line ").replace(str(edited), edited.name) for each in caught]
        return _Loaded(model, decoder, named, arguments, clock, notes)

    def _loaded(self, variant: Variant) -> _Loaded:
        key = (variant.grammar, variant.source, variant.target)
        return self._original if key == (None, None, None) else self._load(*key)

    def _run(self, settings: Settings) -> Run:
        if self._last is None or self._last.settings != settings:
            self._last, loaded = None, self._loaded(settings.variant)
            weights = tuple(loaded.weights(settings).items())
            decoder = self._decoder(loaded, weights, frozenset(settings.off), settings.scorer)
            self._last = Run(copy.copy(decoder), settings, self._photograph(settings.photograph))
        return self._last

    def _photograph(self, name: str | None) -> Path | None:
        kept = {path.name: path for path in self._folder.glob("photograph-*")}
        if name is not None and name not in kept:
            raise Refusal("the photograph is no longer here; choose it again")
        return kept[name] if name else None

    def _derivation(self, question: Question) -> tuple[Run, vp.Derivation]:
        run = self._run(question.settings)
        if question.rank >= len(run.derivations):
            raise Refusal("there is no such derivation")
        return run, run.derivations[question.rank]

    def describe(self, variant: Variant) -> Json:
        """Return what the page needs to know of a model before any sentence."""
        loaded = self._loaded(variant)
        model = loaded.model
        return {
            "name": " ".join(Path(path).resolve().name for path in self._launch.paths),
            "interpretations": list(model.grammar.interpretations),
            **{name: getattr(model, name) for name in ("source", "target", "pop_limit", "beam", "max_span")},
            "language_models": [
                each.name for _, each in model.features().terms if isinstance(each, vp.NgramModel | vp.UnknownWordCount)
            ],
            "scorer": model.scorer is not None,
            "text": self._text,
            "files": {"grammar": self._edited_name, "weights": WEIGHTS_FILE},
            "examples": self._examples,
            "warnings": loaded.warnings,
        }

    def translate(self, question: Question) -> Json:
        """Return the k-best list, the pipeline, and the drawing of the best derivation."""
        settings = question.settings
        run, loaded = self._run(settings), self._loaded(settings.variant)
        # Drawing comes first: it refuses a value that copying has made too large to spell.
        drawing = self.draw(question) if run.derivations else None
        hypotheses = list(map(run.hypothesis, run.derivations))
        model = replace(loaded.model, scorer=loaded.model.scorer if settings.scorer else None)
        automata = [feature.name for _, feature in model.features().terms]
        fired = [name for each in hypotheses for name in each["features"]]
        dense = model.weights if len(model.weights) <= _MOST_DENSE_FEATURES else ()
        names = list(dict.fromkeys([*automata, *dense, *settings.weights, *settings.off, *fired]))[:_MOST_FEATURES]
        return {
            "hypotheses": hypotheses,
            "drawing": drawing,
            "failure": None if hypotheses else run.failure(),
            "sizes": run.sizes(),
            "seconds": loaded.clock | run.clock,
            "automata": automata,
            "weights": {name: vp.weight_of(model.weights, name) for name in names},
            "scripts": Script(loaded.paths, loaded.arguments, loaded.model, settings, loaded.weights(settings)).json(),
        }

    def draw(self, question: Question) -> Json:
        """Return the drawing of one derivation of the list."""
        run, derivation = self._derivation(question)
        return run.drawing(derivation, question.width)

    def judge(self, question: Question) -> Json:
        """Say why the wanted translation lost."""
        return judge(self._run(question.settings), question.wanted, question.width)

    def attend(self, question: Question) -> Json:
        """Return each word's attention over the photograph."""
        run, derivation = self._derivation(question)
        scorer = self._loaded(question.settings.variant).model.scorer
        attention = scorer.describe(derivation, run.decoder.target, run.context)["attention"] if scorer else None
        if not attention:
            raise Refusal("the scorer does not look at the photograph for this sentence")
        from vanda_py.visual import draw_attention

        return {side: draw_attention(run.context, words) for side, words in attention.items()}

    def weights(self, settings: Settings) -> Json:
        """Return the text of a weights file."""
        loaded, path = self._loaded(settings.variant), self._folder / WEIGHTS_FILE
        vp.write_weights(loaded.weights(settings), path, loaded.model.dialect)
        return {"text": path.read_text("utf-8")}

    def upload(self, content: bytes) -> Json:
        """Keep a photograph, and return the name by which settings refer to it."""
        if not self._original.model.scorer:
            raise Refusal("this model has no visual scorer")
        kept = sorted(self._folder.glob("photograph-*"), key=lambda path: -path.stat().st_mtime_ns)
        for old in kept[_PHOTOGRAPHS_KEPT - 1 :]:
            old.unlink()
        path = self._folder / f"photograph-{hashlib.sha256(content).hexdigest()}"
        path.write_bytes(content)
        from vanda_py.visual import draw_attention

        try:
            draw_attention(path, [])
        except vp.FormatError as error:
            path.unlink()
            raise Refusal(error.reason) from None
        return {"photograph": path.name}


def _reweighted(
    loaded: _Loaded, weights: tuple[tuple[str, float], ...], off: frozenset[str], scorer: bool
) -> vp.Decoder:
    model = loaded.model
    model = replace(
        model, grammar=loaded.decoder.grammar, weights=dict(weights), scorer=model.scorer if scorer else None
    )
    decoder = model.decoder()
    decoder.features = vp.Hadamard(tuple(term for term in decoder.features.terms if term[1].name not in off))
    return decoder
