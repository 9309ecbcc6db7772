"""Trains on synthetic corpora of growing size, and reports each stage's time, memory and disk. See docs/scale.md."""

from __future__ import annotations

import contextlib
import re
import shutil
import subprocess
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import psutil

import vanda_py as vp
from harness import VANDA, report
from scale_corpus import Generator
from systems import DATA
from training import find

PAIRS, DEV_PAIRS, EUROPARL_PAIRS = 29_000, 500, 1_500_000
FIGURES = ("seconds", "CPU seconds", "own GB", "resident GB", "disk GB")


@dataclass
class Stage:
    """The totals and peaks of one stage."""

    seconds: float = 0
    cpu_seconds: float = 0
    own_bytes: int = 0
    """Resident memory less mapped files."""
    resident_bytes: int = 0
    disk_bytes: int = 0

    def figures(self) -> dict[str, float]:
        sizes = (round(size / 1e9, 2) for size in (self.own_bytes, self.resident_bytes, self.disk_bytes))
        return dict(zip(FIGURES, (round(self.seconds, 1), round(self.cpu_seconds, 1), *sizes), strict=True))


def disk_use(folder: Path) -> int:
    total = 0
    with contextlib.suppress(OSError):  # Files come and go.
        for path in folder.rglob("*"):
            total += path.stat().st_size
    return total


def watch(command: Sequence[object], folder: Path) -> dict[str, Stage]:
    """Sample `train` from outside, 20 times a second. Its messages say which stage it is in."""
    names, stages = ["reading"], dict[str, Stage]()
    process = psutil.Popen(list(map(str, command)), stderr=subprocess.PIPE, text=True)

    def listen() -> None:
        for line in process.stderr:
            click.echo(line, err=True, nl=False)
            if begun := re.fullmatch(r"vanda-py: (.*) \.\.\.\n", line):
                names.append(begun[1])
            elif line.startswith("vanda-py: tuning: done"):
                names.append("writing the model")

    threading.Thread(target=listen).start()
    clock, cpu, next_look = time.perf_counter(), 0.0, 0.0
    while process.poll() is None:
        stage, memory = stages.setdefault(names[-1], Stage()), process.memory_info()
        now, used = time.perf_counter(), sum(process.cpu_times()[:2])
        stage.seconds, stage.cpu_seconds = stage.seconds + now - clock, stage.cpu_seconds + used - cpu
        stage.own_bytes = max(stage.own_bytes, memory.rss - memory.shared)
        stage.resident_bytes = max(stage.resident_bytes, memory.rss)
        if now > next_look or not stage.disk_bytes:
            stage.disk_bytes, next_look = max(stage.disk_bytes, disk_use(folder)), now + 0.5
        clock, cpu = now, used
        time.sleep(0.05)
    if process.returncode:
        raise SystemExit("training failed")
    return stages


def with_total(stages: dict[str, Stage]) -> dict[str, Stage]:
    columns = list(zip(*(vars(stage).values() for stage in stages.values()), strict=True))
    return stages | {"all": Stage(*map(sum, columns[:2]), *map(max, columns[2:]))}


def write_corpus(generator: Generator, count: int, seed: int, path: Path) -> list[Path]:
    paths = [path.with_suffix(suffix) for suffix in (".de", ".en")]
    for own, lines in zip(paths, zip(*generator.pairs(count, seed), strict=True), strict=True):
        own.write_text("\n".join(lines) + "\n", encoding="utf-8")
        words = " ".join(lines).split(" ")
        click.echo(f"{own.name}: {count:,} lines, {len(words):,} words, {len(set(words)):,} distinct", err=True)
    return paths


def projection(results: dict[float, dict[str, Stage]]) -> dict[str, Stage]:
    """Extend the straight line through the two largest runs, but never downwards."""
    small, large = sorted(results)[-2:]
    factor = (EUROPARL_PAIRS / PAIRS - large) / (large - small)

    def extended(before: Stage, after: Stage) -> Stage:
        return Stage(
            *(b + factor * max(b - a, 0) for a, b in zip(vars(before).values(), vars(after).values(), strict=True))
        )

    return {name: extended(results[small][name], stage) for name, stage in results[large].items()}


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, path_type=Path), default=DATA / "multi30k", show_default=True)
@click.option("--work", type=Path, default="benchmarks/results", show_default=True)
@click.option("--size", "sizes", type=float, multiple=True, default=(1, 3, 10), help="Times Multi30k; repeatable.")
@click.option("--memory", default="4G", show_default=True)
@click.option("--jobs", default=1, show_default=True)
def main(data: Path, work: Path, sizes: tuple[float, ...], memory: str, jobs: int) -> None:
    folder = work / "scale-model"
    work.mkdir(parents=True, exist_ok=True)
    real = vp.read_parallel(*(find(data, "train", language) for language in ("de", "en")))
    generator = Generator(real[0], real[1], vp.align(*real, jobs=jobs))
    dev = write_corpus(generator, DEV_PAIRS, 1, work / "synthetic-dev")
    results = {}
    for size in sizes:
        corpus = write_corpus(generator, round(size * PAIRS), 0, work / "synthetic")
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        texts = ["--source", corpus[0], "--target", corpus[1], "--dev-source", dev[0], "--dev-target", dev[1]]
        results[size] = watch(
            [VANDA, "train", *texts, "--memory", memory, "--jobs", jobs, "-o", folder / "model"], folder
        )
        click.echo(f"the model has {disk_use(folder) / 1e9:.2f} GB", err=True)
    runs = {f"{size:g}x": stages for size, stages in results.items()}
    if len(results) > 1:
        runs["Europarl, projected"] = projection(results)
    rows: list[dict[str, Any]] = [
        {"corpus": size, "stage": name, **stage.figures()}
        for size, stages in runs.items()
        for name, stage in with_total(stages).items()
    ]
    report(f"Training on synthetic text, --memory {memory} --jobs {jobs}", rows, work / "scale.json")


if __name__ == "__main__":
    main()
