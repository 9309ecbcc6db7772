"""Times a line-by-line program from outside, the same way for us and for the peers."""

from __future__ import annotations

import json
import platform
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
from rich.console import Console
from rich.table import Table

VANDA = str(Path(sys.executable).with_name("vanda-py"))


@dataclass(frozen=True)
class Run:
    """One process: it answers a first line, and then all the others."""

    load_seconds: float
    """From the start of the process to its first answer."""
    seconds: float
    """From then to its last answer."""
    peak_megabytes: float
    outputs: list[str]
    cpu_seconds: float
    """The processor time within `seconds`, which other programs on the machine change less."""


def run_lines(command: Sequence[object], first: str, lines: Sequence[str], env: Mapping[str, str] | None = None) -> Run:
    """Feed a program over a pipe, expecting one output line for each input line."""
    with tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        arguments, pipe = list(map(str, command)), subprocess.PIPE
        with subprocess.Popen(arguments, stdin=pipe, stdout=pipe, stderr=errors, encoding="utf-8", env=env) as process:
            stdin, stdout = process.stdin, process.stdout
            assert stdin is not None and stdout is not None
            print(first, file=stdin, flush=True)
            answers = [stdout.readline()]
            loaded, busy = time.perf_counter(), _cpu_seconds(process.pid)
            feeder = threading.Thread(
                target=lambda: print(*lines, sep="\n", end="\n" * bool(lines), file=stdin, flush=True)
            )
            feeder.start()
            answers += [stdout.readline() for _ in lines]
            finished, busy = time.perf_counter(), _cpu_seconds(process.pid) - busy
            feeder.join()
            # Unlike getrusage, this figure does not inherit the size of the benchmark's own process.
            peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        if process.returncode or not all(answers) or not peak:
            errors.seek(0)
            raise SystemExit(f"{' '.join(arguments)} failed:\n{errors.read()[-2000:]}")
    outputs = [answer.rstrip("\n") for answer in answers[1:]]
    return Run(loaded - started, finished - loaded, int(peak[1]) * 1024 / 1e6, outputs, busy)


def _cpu_seconds(pid: int) -> float:
    times = psutil.Process(pid).cpu_times()
    return float(times.user + times.system)


def report(title: str, rows: Sequence[Mapping[str, Any]], path: Path) -> None:
    """Print rows as a table and write them as JSON."""
    columns = list(dict.fromkeys(name for row in rows for name in row))
    table = Table(*columns, title=title)
    for row in rows:
        table.add_row(*(str(row.get(name, "")) for name in columns))
    Console(width=150).print(table)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"title": title, "machine": platform.platform(), "rows": rows}, indent=2) + "\n")
