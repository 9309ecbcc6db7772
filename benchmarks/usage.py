"""Times start-up, threads and each feature, through the command line and the API. See docs/speed.md."""

from __future__ import annotations

import contextlib
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

import click

import vanda_py as vp
from feature_cases import cases, large_files, small_files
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


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def feature_rows(system: System, data: Path, only: str) -> list[dict[str, Any]]:
    """Time each feature once on each size. The small run comes first, and is repeated so that compiling is left out."""
    rows: dict[str, dict[str, Any]] = {}
    for size, files_of in (("small", small_files), ("large", partial(large_files, system, data))):
        with tempfile.TemporaryDirectory(dir=system.work) as folder, contextlib.chdir(folder):
            files_of()
            for name, command, input, prepare in (case for case in cases() if re.search(only, case.name)):
                row, text = rows.setdefault(name, {"feature": name}), Path(input).read_bytes() if input else b""
                run = partial(subprocess.run, [VANDA, *command.split()], input=text, check=True, capture_output=True)
                for way, action in zip(("API", "command"), (prepare(), run)[: 1 + bool(command)], strict=False):
                    taken = [seconds(action) for _ in range(2 if size == "small" else 1)]
                    row[f"{size}, {way} s"] = float(f"{taken[-1]:.2g}")
                click.echo(row, err=True)
    return list(rows.values())


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, path_type=Path), default=DATA, show_default=True)
@click.option("--work", type=Path, default="benchmarks/results", show_default=True)
@click.option("--cdec", type=click.Path(exists=True, path_type=Path), help="To compare loading from text.")
@click.option("--repeats", default=5, show_default=True, help="The median counts.")
@click.option("--only", default="", metavar="PATTERN", help="Time just the features with such a name.")
def main(data: Path, work: Path, cdec: Path | None, repeats: int, only: str) -> None:
    system = System.prepare(data, work)
    if not only:
        report("Start-up and threads", start_up_rows(system, cdec, repeats), work / "usage.json")
    warnings.simplefilter("ignore", vp.VandaWarning)
    report("Every feature, on one thread", feature_rows(system, data.resolve(), only), work / "features.json")


def start_up_rows(system: System, cdec: Path | None, repeats: int) -> list[dict[str, Any]]:
    examples = Path(str(files("vanda_grammars")))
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
    return rows


if __name__ == "__main__":
    main()
