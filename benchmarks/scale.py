"""Trains on KFTT, and reports each stage's time, memory and disk. See docs/scale.md."""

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

from harness import VANDA, report
from systems import DATA
from vanda_py import files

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


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, path_type=Path), default=DATA / "kftt", show_default=True)
@click.option("--work", type=Path, default="benchmarks/results", show_default=True)
@click.option("--every", default=1, show_default=True, help="Train on one pair in so many.")
@click.option("--memory", default="4G", show_default=True)
@click.option("--jobs", default=1, show_default=True)
def main(data: Path, work: Path, every: int, memory: str, jobs: int) -> None:
    folder = work / "scale"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    options: list[object] = ["--tokenized", "--memory", memory, "--jobs", jobs, "-o", folder / "model"]
    for side, language in (("source", "ja"), ("target", "en")):
        lines, path = files.read_lines(data / f"train.{language}.xz")[::every], work / f"scale.{language}"
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        options += [f"--{side}", path, f"--dev-{side}", data / f"tune.{language}.xz"]
    stages = with_total(watch([VANDA, "train", *options], folder))
    click.echo(f"the model has {disk_use(folder) / 1e6:.0f} MB", err=True)
    rows: list[dict[str, Any]] = [{"stage": name, **stage.figures()} for name, stage in stages.items()]
    report(f"Training on {len(lines):,} pairs of KFTT, --memory {memory} --jobs {jobs}", rows, work / "scale.json")


if __name__ == "__main__":
    main()
