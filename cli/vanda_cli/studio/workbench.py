"""Answers the page's requests. Each carries all its settings, so what is kept here is only for speed."""

from __future__ import annotations

import contextlib
import json
import traceback
import warnings
from importlib.resources import files
from itertools import islice
from pathlib import Path
from typing import Any

import vanda_py as vp
from vanda_cli.studio import reports
from vanda_cli.studio.messages import (
    LIMITS_IN_WORDS,
    Edit,
    Json,
    Launch,
    Lesson,
    Limits,
    Question,
    Refusal,
    Settings,
    Variant,
)
from vanda_cli.studio.photographs import Photographs
from vanda_cli.studio.pipeline import Translation
from vanda_cli.studio.scripts import WEIGHTS_FILE, scripts
from vanda_cli.studio.variants import Variants, fingerprint
from vanda_cli.studio.verdict import judge

_EXAMPLES = 20
# Of a model with sparse features, only those in the list get a slider.
_MOST_DENSE_FEATURES, _MOST_FEATURES = 50, 200
_ONE_PIXEL = b"P6 1 1 255 abc"


class Workbench:
    """The model of the command line. Edited grammars and photographs are kept in `folder`."""

    def __init__(self, launch: Launch, folder: Path) -> None:
        self._launch, self._folder, self._photographs = launch, folder, Photographs(folder)
        self._last: Translation | None = None
        lines = vp.read_lines(launch.sentences) if launch.sentences else []
        self._examples = list(islice(filter(vp.tokenize, lines), _EXAMPLES))
        self._variants = Variants(launch, folder)
        for message in self._variants.original.warnings:
            warnings.warn(message, vp.VandaWarning, stacklevel=1)
        self._has_corpus = any(hasattr(part, "remember") for part in self._variants.original.model.parts)
        if launch.learns and not self._has_corpus:
            raise vp.VandaError("--learn needs a model that holds its corpus, as train writes it")
        self.load_seconds = sum(self._variants.original.clock.values())
        self._warm_up()

    def _warm_up(self) -> None:
        """Compile the kernels and fetch a scorer's ResNet now, so that no request's time goes on that."""
        examples, limits = files("vanda_grammars"), Limits(pop_limit=10, max_span=10)
        small = vp.load_model(str(examples / "ente.irtg"), lm=str(examples / "ente.arpa")).decoder()
        judge(Translation(small, Settings(sentence="ich säge ihre Ente", limits=limits)), 0, "I saw duck", 1000)
        small.translate("ich säge ihre Ente", prefix="I s", glossary={"Ente": "duck"})
        Translation(small, Settings(sentence="ich säge", limits=limits)).failure()
        model = self._variants.original.model
        words = self._examples or model.grammar.interpretation(model.source).words.names[1:2]
        with contextlib.suppress(vp.VandaError, Refusal):
            photograph = self._photographs.add(_ONE_PIXEL) if model.scorer else None
            self.translate(Settings(sentence=" ".join(words[:1]), limits=limits, photograph=photograph))

    def answer(self, action: str, request: Any) -> str | Refusal:
        """Call one of the methods below. It answers in JSON, so that the server need not import the library."""
        try:
            return json.dumps(getattr(self, action)(request), allow_nan=False)
        except Refusal as refusal:
            return refusal
        except (vp.VandaError, OSError, MemoryError) as error:
            return Refusal(str(error) or "Studio has translation out of memory.")
        except Exception:
            traceback.print_exc()
            return Refusal("Studio failed; the terminal has the details.")

    def _translation(self, settings: Settings) -> Translation:
        if self._last is None or self._last.settings != settings:
            self._last = None
            photograph = self._photographs.path(settings.photograph) if settings.photograph else None
            self._last = Translation(self._variants.decoder(settings), settings, photograph)
        return self._last

    def _derivation(self, question: Question) -> tuple[Translation, vp.Derivation]:
        translation = self._translation(question.settings)
        if question.rank >= len(translation.passages) or question.part >= len(translation.sentences):
            raise Refusal("There is no such derivation.")
        return translation, translation.passages[question.rank].derivations[question.part]

    def start(self, _: object) -> Json:
        """Return what holds for every variant of the model."""
        variants, self._last = self._variants, None
        variants.refresh()
        model = variants.original.model
        return {
            "name": " ".join(Path(path).resolve().name for path in self._launch.paths),
            "limits": {name: getattr(model, name) for name in Limits.model_fields},
            "limits_in_words": LIMITS_IN_WORDS,
            "scorer": model.scorer is not None,
            "has_corpus": self._has_corpus,
            "learns": self._launch.learns,
            "text": variants.text,
            "base": fingerprint(variants.text),
            "files": {"own": variants.file.name, "grammar": variants.edited.name, "weights": WEIGHTS_FILE},
            "examples": self._examples,
        }

    def describe(self, variant: Variant) -> Json:
        """Return what the page needs to know of a variant before any sentence."""
        loaded = self._variants.loaded(variant)
        model = loaded.model
        return {
            "interpretations": list(model.grammar.interpretations),
            "direction": [model.source, model.target],
            "completes": model.grammar.interpretation(model.target).algebra.has_string_values,
            "automata": [feature.name for _, feature in model.features().terms],
            "warnings": loaded.warnings,
        }

    def translate(self, settings: Settings) -> Json:
        """Return the k-best list and the pipeline."""
        self._last = None  # The model may have learned, here or in another process.
        translation, loaded = self._translation(settings), self._variants.loaded(settings.variant)
        hypotheses = [reports.hypothesis(translation.decoder, each) for each in translation.passages]
        best, own = translation.passages[0].derivations if hypotheses else (), loaded.model.weights
        automata = [feature.name for _, feature in translation.decoder.features.terms]
        fired = [name for each in hypotheses for name in each["features"]]
        used = loaded.model.feature_names() if len(own) <= _MOST_DENSE_FEATURES else ()
        dense = [name for name in own if name in used]
        names = list(dict.fromkeys([*automata, *dense, *settings.weights, *fired]))[:_MOST_FEATURES]
        return {
            "sentences": translation.typed,
            "hypotheses": hypotheses,
            **reports.confidences(loaded.model, translation.passages),
            "terms": [term for each in best for term in reports.terms(translation.decoder, each)],
            "failure": None if hypotheses else translation.failure(),
            "sizes": translation.sizes(),
            "seconds": loaded.clock | translation.seconds(),
            "weights": [(name, vp.weight_of(own, name)) for name in names],
            "scripts": scripts(loaded, settings, len(translation.sentences) > 1),
        }

    def draw(self, question: Question) -> Json:
        """Return the drawing of one derivation of the list."""
        translation, derivation = self._derivation(question)
        return reports.drawing(derivation, translation.decoder.target, question.width)

    def origins(self, question: Question) -> Json:
        """Return the corpus lines behind the rules of one derivation of the list."""
        model = self._variants.loaded(question.settings.variant).model
        return {"steps": reports.origins(model, self._derivation(question)[1])}

    def complete(self, question: Question) -> Json:
        """Return the best translation that begins with the wanted text."""
        translation = self._translation(question.settings)
        text = translation.decoder.translate(question.settings.sentence, translation.context, prefix=question.wanted)
        return {"text": text}

    def learn(self, lesson: Lesson) -> Json:
        """Teach the model a pair. It is in the model's directory before this returns."""
        if not self._launch.learns:
            raise Refusal("Studio was started without --learn.")
        self._variants.original.model.learn([lesson.source], [lesson.target])
        return {}

    def judge(self, question: Question) -> Json:
        """Say why the wanted translation lost."""
        translation = self._translation(question.settings)
        if question.part >= len(translation.sentences):
            raise Refusal("There is no such sentence.")
        return judge(translation, question.part, question.wanted, question.width)

    def attend(self, question: Question) -> Json:
        """Return each word's attention over the photograph."""
        translation, derivation = self._derivation(question)
        scorer = self._variants.loaded(question.settings.variant).model.scorer
        attention = (
            scorer.describe(derivation, translation.decoder.target, translation.context)["attention"]
            if scorer
            else None
        )
        if not attention:
            raise Refusal("The scorer does not look at the photograph for this sentence.")
        from vanda_py.visual import draw_attention

        return {side: draw_attention(translation.context, words) for side, words in attention.items()}

    def weights(self, settings: Settings) -> Json:
        """Return the text of a weights file."""
        loaded, path = self._variants.loaded(settings.variant), self._folder / WEIGHTS_FILE
        vp.write_weights(loaded.weights(settings), path, loaded.model.dialect)
        return {"text": path.read_text("utf-8")}

    def save(self, edit: Edit) -> Json:
        """Write the edited grammar to the model's file, and answer as `start` does."""
        self._variants.save(edit)
        return self.start(None)

    def upload(self, content: bytes) -> Json:
        """Keep a photograph, and return the name by which settings refer to it."""
        if not self._variants.original.model.scorer:
            raise Refusal("This model has no visual scorer.")
        return {"photograph": self._photographs.add(content)}
