"""The page's pipeline as a shell command and as Python."""

from __future__ import annotations

import inspect
import math
import shlex
from typing import Any

import vanda_py as vp
from vanda_cli.studio.messages import Json, Settings
from vanda_cli.studio.variants import Loaded

WEIGHTS_FILE = "studio.weights"
_PARAMETERS = inspect.signature(vp.load_model).parameters
_FLAGS = {"source": "--from", "target": "--to"}
# The command line has no other way to say "no span limit" than the length of the longest input.
_SWITCHED_OFF = {"pop_limit": ["--exact"], "beam": ["--beam", "inf"], "max_span": ["--max-span", "5000"]}


def scripts(loaded: Loaded, settings: Settings, is_paragraph: bool) -> Json:
    """Return both, and whether they need the downloaded weights."""
    given = {name: value for name, value in loaded.arguments.items() if value is not _PARAMETERS[name].default}
    arguments = {name: None if value == math.inf else value for name, value in given.items()}
    is_reweighted = loaded.weights(settings) != loaded.model.weights
    if is_reweighted:
        arguments["weights"] = WEIGHTS_FILE
    for name, limit in settings.limits:
        # A peer's configuration, which the downloaded weights replace, may have held the limit.
        if limit != getattr(loaded.model, name) or (is_reweighted and "dialect" in arguments):
            arguments[name] = limit
    has_photograph = bool(loaded.model.scorer and settings.photograph)
    return {
        "command": _command(loaded.paths, arguments, settings, has_photograph),
        "python": _python(loaded.paths, arguments, _search(settings, has_photograph, is_paragraph)),
        "reweighted": is_reweighted,
    }


def _option(name: str, value: Any) -> list[str]:
    flag = _FLAGS.get(name, "--" + name.replace("_", "-"))
    if value is None:
        return _SWITCHED_OFF[name]
    if isinstance(value, bool):
        return [flag if value else flag.replace("--", "--no-")]
    return [word for each in (value if isinstance(value, tuple) else [value]) for word in (flag, str(each))]


def _command(paths: tuple[str, ...], arguments: dict[str, Any], settings: Settings, has_photograph: bool) -> str:
    words = ["vanda-py", "decode", *paths, *(word for each in arguments.items() for word in _option(*each))]
    words += ["--kbest", str(settings.k), *["--unique"] * settings.unique]
    note = ""
    if has_photograph:
        note, words = "# images.txt holds the path of the photograph.\n", [*words, "--images", "images.txt"]
    return f"{note}printf '%s\\n' {shlex.quote(settings.sentence)} |\n  {shlex.join(words)}"


def _python(paths: tuple[str, ...], arguments: dict[str, Any], search: list[str]) -> str:
    plain = {
        name: value[0] if isinstance(value, tuple) and len(value) == 1 else value for name, value in arguments.items()
    }
    loading = ", ".join([*map(repr, paths), *(f"{name}={value!r}" for name, value in plain.items())])
    lines = ["import vanda_py as vp\n", f"decoder = vp.load_model({loading}).decoder()", *search]
    return "\n".join([*lines, "    print(found.score, decoder.output(found))"])


def _search(settings: Settings, has_photograph: bool, is_paragraph: bool) -> list[str]:
    """One sentence goes through the components one by one."""
    context = ", context='photograph.jpg'" if has_photograph else ""
    listing = f"{settings.k}, unique={settings.unique}{context}"
    if is_paragraph:
        return [f"for found in decoder.passages({settings.sentence!r}, {listing}):"]
    pruning = f"pop_limit={settings.limits.pop_limit}, beam={settings.limits.beam}"
    return [
        f"forest = decoder.parse({settings.sentence!r})",
        f"forest = vp.output_product(forest, decoder.features, decoder.target, {pruning}{context})",
        f"for found in decoder.search(forest, {listing}):",
    ]
