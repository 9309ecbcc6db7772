"""Times start-up, threads and each feature, through the command line and the API. See docs/speed.md."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import click

import vanda_py as vp
from harness import VANDA, report, run_lines
from systems import DATA, Cdec, System

BY_HAND = """
import sys
import vanda_py as vp

grammar = vp.load(sys.argv[1] + "/grammar.scfg", weights=sys.argv[1] + "/weights")
model, weights = vp.read_arpa(sys.argv[1] + "/lm.arpa"), grammar.weights
parts = [model, model.unknown_word_count(), vp.WordCount("WordPenalty", -0.4342945)]
features = vp.hadamard(*(weights[part.name] * part for part in parts))
for line in sys.stdin:
    forest = vp.input_product(grammar, line, on="source", max_span=15)
    forest = vp.output_product(forest, features, on="target", pop_limit=200)
    print(vp.knuth(forest).value("target"), flush=True)
"""


class LastWord(vp.Feature):
    """A small stateful feature in plain Python."""

    def step(self, site: vp.Site, image: list[str | int], children: list[Any]) -> tuple[Any, float]:
        last = image[-1] if image else None
        return children[last] if isinstance(last, int) else last, 0.0


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def api_rows(system: System, repeats: int) -> list[dict[str, Any]]:
    model = vp.load_model(system.compiled)
    decoder, sample = model.decoder(), system.sources[:100]
    interpreted = vp.Decoder(model.grammar, model.features() + LastWord(), max_span=model.max_span)
    long_lines = [" ".join(system.sources[start : start + 150]) for start in (0, 150)]
    cases: dict[str, tuple[Callable[[str], object], Sequence[str]]] = {
        "API: best translation": (decoder.translate, system.sources),
        "API: best, lines of about 1,800 words": (decoder.translate, long_lines),
        "API: 100 best with features": (lambda line: [d.features for d in decoder.k_best(line, 100)], sample),
        "API: 100 unique best": (lambda line: [d.value() for d in decoder.k_best(line, 100, unique=True)], sample),
        "API: with a Python feature": (interpreted.translate, sample[:20]),
    }
    rows = []
    for name, (action, lines) in cases.items():
        taken = statistics.median(seconds(lambda: list(map(action, lines))) for _ in range(repeats))  # noqa: B023
        rows.append({"case": name, "ms a line": round(1000 * taken / len(lines), 2)})
    return rows


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, path_type=Path), default=DATA, show_default=True)
@click.option("--work", type=Path, default="benchmarks/results", show_default=True)
@click.option("--cdec", type=click.Path(exists=True, path_type=Path), help="To compare loading from text.")
@click.option("--repeats", default=7, show_default=True, help="The median counts.")
def main(data: Path, work: Path, cdec: Path | None, repeats: int) -> None:
    system, examples = System.prepare(data, work), Path(str(files("vanda_grammars")))
    compiled, sources = [VANDA, "decode", system.compiled], system.sources
    streams: dict[str, tuple[Sequence[object], Sequence[str]]] = {
        "compiled model, one thread": ([*compiled, "--jobs=1"], sources),
        "compiled model, two threads": ([*compiled, "--jobs=2"], sources),
        "compiled model, --beam inf": ([*compiled, "--jobs=1", "--beam=inf"], sources),
        "compiled model, --json": ([*compiled, "--jobs=1", "--json"], sources),
        "text model, one thread": ([VANDA, "decode", *system.text_model, "--jobs=1"], sources),
        "text model, the chain by hand": ([sys.executable, "-c", BY_HAND, system.work], sources),
    }
    if cdec:
        streams["text model, cdec"] = (Cdec(system, cdec).command(200), [])
    rounds = [{name: run_lines(c, "ein", lines) for name, (c, lines) in streams.items()} for _ in range(repeats)]
    rows: list[dict[str, Any]] = []
    for name, (_, lines) in streams.items():
        runs = [each[name] for each in rounds]
        rows.append(
            {
                "case": name,
                "ms a line": round(1000 * statistics.median(r.seconds for r in runs) / len(lines), 2) if lines else "",
                "first answer s": round(statistics.median(run.load_seconds for run in runs), 2),
                "peak MB": round(max(run.peak_megabytes for run in runs)),
            }
        )

    def whole_run(*arguments: str, first: bool = False) -> float:
        text = (examples / f"{arguments[1].split('.')[0]}.txt").read_bytes() if arguments[1:] else b""
        with tempfile.TemporaryDirectory() as cache:
            environment = os.environ | ({"NUMBA_CACHE_DIR": cache} if first else {})
            options: dict[str, Any] = {"input": text, "cwd": examples, "env": environment, "capture_output": True}
            return seconds(lambda: subprocess.run([VANDA, *arguments], check=True, **options))

    for command in ("--help", "decode aozhou.irtg", "decode pets.scfg --weights pets.weights --lm pets.arpa"):
        taken = statistics.median(whole_run(*command.split()) for _ in range(repeats))
        rows.append({"case": command, "first answer s": round(taken, 2)})
        if command != "--help":
            taken = whole_run(*command.split(), first=True)
            rows.append({"case": "  the same, compiling kernels", "first answer s": round(taken, 2)})
    report("vanda-py on the reference system and the examples", rows + api_rows(system, repeats), work / "usage.json")


if __name__ == "__main__":
    main()
