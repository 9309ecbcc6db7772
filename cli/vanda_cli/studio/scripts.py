"""The page's pipeline as a shell command and as Python."""

from __future__ import annotations

import math
import shlex
from dataclasses import dataclass
from typing import Any

import vanda_py as vp
from vanda_cli.studio.messages import Json, Settings

WEIGHTS_FILE = "studio.weights"
_NO_SPAN_LIMIT = 5000  # The longest input, since the command line has no other way to say "none".
_FLAGS = {"source": "--from", "target": "--to"}


@dataclass(frozen=True)
class Script:
    """`paths` and `arguments` load `model`, which the page runs with `settings` and `weights`."""

    paths: tuple[str, ...]
    arguments: dict[str, Any]
    model: vp.Model
    settings: Settings
    weights: dict[str, float]

    @property
    def _reweighted(self) -> bool:
        return self.weights != self.model.weights

    @property
    def _scorer(self) -> vp.Scorer | None:
        return self.model.scorer if self.settings.scorer else None

    def _arguments(self) -> dict[str, Any]:
        arguments = dict(self.arguments)
        if self.model.scorer and not self._scorer:
            arguments["scorer"] = False
        return {
            name: value[0] if isinstance(value, tuple) and len(value) == 1 else value
            for name, value in arguments.items()
        }

    def command(self) -> str:
        """Return the call of `vanda-py decode`."""
        settings, arguments = self.settings, self._arguments()
        for name in ("pop_limit", "beam", "max_span"):
            if getattr(settings, name) != getattr(self.model, name):
                arguments[name] = getattr(settings, name)
        if self._reweighted:
            arguments["weights"] = WEIGHTS_FILE
            if "dialect" in arguments:  # The configuration that this replaces may have held the span limit.
                arguments["max_span"] = settings.max_span
        words = ["vanda-py", "decode", *self.paths]
        for name, value in arguments.items():
            flag = _FLAGS.get(name, "--" + name.replace("_", "-"))
            if value is False:
                words.append(flag.replace("--", "--no-"))
            elif value is None:
                words += (
                    ["--exact"] if name == "pop_limit" else [flag, str(math.inf if name == "beam" else _NO_SPAN_LIMIT)]
                )
            else:
                words += [
                    word for each in (value if isinstance(value, tuple) else [value]) for word in (flag, str(each))
                ]
        words += ["--kbest", str(settings.k), *["--unique"] * settings.unique]
        note = ""
        if self._scorer and settings.photograph:
            note, words = "# images.txt holds the path of the photograph.\n", [*words, "--images", "images.txt"]
        return f"{note}printf '%s\\n' {shlex.quote(settings.sentence)} |\n  {shlex.join(words)}"

    def python(self) -> str:
        """Return a program that calls the components one by one."""
        settings, model, arguments = self.settings, self.model, self._arguments()
        if self._reweighted:
            arguments["weights"] = WEIGHTS_FILE
        loading = ", ".join([*map(repr, self.paths), *(f"{name}={value!r}" for name, value in arguments.items())])
        plain, on = model.text == vp.TextProcessing(), f"on={model.target!r}"
        context = ", context=photograph" if self._scorer and settings.photograph else ""
        sentence = repr(settings.sentence) if plain else f"model.text.prepare({settings.sentence!r})"
        value = f"derivation.value({model.target!r})"
        pruning = f"pop_limit={settings.pop_limit}, beam={settings.beam}"
        search = [f"best = vp.k_best(forest, {settings.k}, unique={settings.unique}, {on})"]
        if self._scorer:
            search = [
                f"listed = vp.k_best(forest, {max(settings.k, self._scorer.list_size)}, unique=True, {on})",
                f"best = vp.rescore(listed, model.scorer.rescorers(), model.weights, {on}{context})[:{settings.k}]",
            ]
        lines = [
            "import vanda_py as vp\n",
            *["photograph = 'photograph.jpg'"] * bool(context),
            f"model = vp.load_model({loading})",
            "grammar = model.decoder().grammar" if self._scorer else "grammar = vp.binarize(model.grammar)",
            f"forest = vp.input_product(grammar, {sentence}, on={model.source!r}, max_span={settings.max_span})",
            f"forest = vp.output_product(forest, model.features(), {on}, {pruning}{context})",
            *search,
            "for derivation in best:",
            f"    print(derivation.score, {value if plain else f'model.text.finish({value})'})",
        ]
        return "\n".join(lines)

    def json(self) -> Json:
        """Return both, and whether they need the downloaded weights."""
        return {"command": self.command(), "python": self.python(), "reweighted": self._reweighted}
