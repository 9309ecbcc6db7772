"""Times `translate` on a PO file, and `serve` against `decode`. The server is started here, on loopback."""

from __future__ import annotations

import contextlib
import http.client
import json
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import click
import psutil
from translate.storage.pypo import pofile

from harness import VANDA, report, run_lines
from vanda_py.files import read_lines

CLIENTS, BATCH = 32, 25


def timed(work: Callable[[], object]) -> tuple[float, float]:
    """Return the wall seconds of some work, and the CPU seconds of the processes that it ran."""
    before, started = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
    work()
    return time.perf_counter() - started, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def fill(model: str, catalog: str, messages: int) -> dict[str, Any]:
    """Empty the first messages of a real catalogue, fill them in again, and have msgfmt check the result."""
    store: Any = pofile(Path(catalog).read_bytes())
    store.units = store.units[: messages + 1]
    for unit in store.units[1:]:
        unit.target = ["", ""] if unit.hasplural() else ""
    with tempfile.TemporaryDirectory() as folder:
        empty, filled = Path(folder, "empty.po"), Path(folder, "filled.po")
        empty.write_bytes(bytes(store))
        wall, cpu = timed(lambda: subprocess.run([VANDA, "translate", model, empty, "-o", filled], check=True))
        subprocess.run(["msgfmt", "--check", "--use-fuzzy", "-o", Path(folder, "mo"), filled], check=True)
    return {"what": "translate", "texts": len(store.units) - 1, "wall s": round(wall, 1), "CPU s": round(cpu, 1)}


def decode(model: str, lines: list[str]) -> dict[str, Any]:
    """Time `decode` without its start."""
    _, starting = timed(lambda: run_lines([VANDA, "decode", model], lines[0], []))
    walls: list[float] = []
    _, cpu = timed(lambda: walls.append(run_lines([VANDA, "decode", model], lines[0], lines).seconds))
    return {"what": "decode", "texts": len(lines), "wall s": round(walls[0], 1), "CPU s": round(cpu - starting, 1)}


@contextlib.contextmanager
def serving(model: str) -> Iterator[tuple[psutil.Process, str]]:
    """Yield a server's process and its address."""
    command = [VANDA, "serve", model, "--port", "0", "--languages", "xx", "yy"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield psutil.Process(server.pid), server.stdout.readline().split()[2].removeprefix("http://")
        finally:
            server.terminate()


def load(server: psutil.Process, address: str, what: str, requests: Sequence[list[str]]) -> dict[str, Any]:
    """Share the requests among the clients, each of which keeps one connection."""

    def client(own: Sequence[list[str]]) -> int:
        errors = 0
        with contextlib.closing(http.client.HTTPConnection(address, timeout=120)) as connection:
            for texts in own:
                body = json.dumps({"q": texts, "source": "xx", "target": "yy"})
                connection.request("POST", "/translate", body, {"Content-Type": "application/json"})
                errors += len(json.load(connection.getresponse()).get("translatedText", ())) != len(texts)
        return errors

    before, started = sum(server.cpu_times()[:2]), time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as clients:
        errors = sum(clients.map(client, (requests[first::CLIENTS] for first in range(CLIENTS))))
    memory = server.memory_info()
    return {
        "what": what,
        "texts": sum(map(len, requests)),
        "wall s": round(time.perf_counter() - started, 1),
        "CPU s": round(sum(server.cpu_times()[:2]) - before, 1),
        "errors": errors,
        "own MB": round((memory.rss - memory.shared) / 1e6),
    }


@click.command()
@click.argument("model", type=click.Path(exists=True))
@click.option("--sentences", type=click.Path(exists=True), required=True, help="Lines to translate.")
@click.option("--catalog", type=click.Path(exists=True), help="A PO file in the model's languages.")
@click.option("--messages", default=5000, show_default=True, help="How many of its messages to fill in.")
@click.option("--requests", default=100_000, show_default=True, help="Small ones, to watch the server's memory.")
@click.option("-o", "--output", "path", type=Path, default="benchmarks/results/localisation.json", show_default=True)
def main(model: str, sentences: str, catalog: str | None, messages: int, requests: int, path: Path) -> None:
    """Measure MODEL as a localiser uses it."""
    lines = read_lines(sentences) * 3
    rows = [fill(model, catalog, messages)] if catalog else []
    rows.append(decode(model, lines))
    with serving(model) as (server, address):
        batches = [lines[first : first + BATCH] for first in range(0, len(lines), BATCH)]
        rows.append(load(server, address, f"serve, {BATCH} texts a request", batches))
        # Each small request has a word that the server has never seen.
        small = [[f"{lines[n % len(lines)].partition(' ')[0][:30]} word{n}"] for n in range(requests)]
        for stop in range(requests // 5, requests + 1, requests // 5) if requests else ():
            rows.append(load(server, address, f"serve, up to request {stop:,}", small[stop - requests // 5 : stop]))
    report("Localisation", rows, path)


if __name__ == "__main__":
    main()
