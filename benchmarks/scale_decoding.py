"""Measures `decode` on endless input, on ever longer sentences, and in several processes. See docs/scale.md."""

from __future__ import annotations

import contextlib
import itertools
import subprocess
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import click
import psutil

import vanda_py as vp
from harness import VANDA, report
from vanda_py import files

LENGTHS = (25, 50, 100, 200, 400, 800, 1600, 3200)
PROCESSES = 4


class Decoding:
    """A running `decode`."""

    def __init__(self, model: Path) -> None:
        pipe = subprocess.PIPE
        self.process = psutil.Popen([VANDA, "decode", str(model), "--jobs=1"], stdin=pipe, stdout=pipe)
        self.feed(["ein"], 1)

    def feed(self, lines: Iterable[str], count: int) -> float:
        """Translate so many of the lines, and return the CPU seconds that it took."""

        def write() -> None:
            self.process.stdin.writelines(line.encode() + b"\n" for line in itertools.islice(lines, count))
            self.process.stdin.flush()

        before, writer = sum(self.process.cpu_times()[:2]), threading.Thread(target=write)
        writer.start()
        if sum(1 for _ in itertools.islice(self.process.stdout, count)) < count:
            raise SystemExit("decode has ended")
        writer.join()
        return sum(self.process.cpu_times()[:2]) - before

    def megabytes(self) -> dict[str, int]:
        memory = self.process.memory_full_info()
        sizes = {"own MB": memory.rss - memory.shared, "resident MB": memory.rss, "proportional MB": memory.pss}
        return {name: round(size / 1e6) for name, size in sizes.items()}

    def close(self) -> None:
        self.process.communicate()


def stream_rows(model: Path, words: list[str], total: int) -> Iterator[dict[str, Any]]:
    """Each line is two words of real text and a word that no earlier line had, which would fill any cache."""
    pairs = itertools.cycle(itertools.pairwise(words))
    lines, done = (f"{first} {second} x{number}" for number, (first, second) in enumerate(pairs)), 0
    with contextlib.closing(Decoding(model)) as decoding:
        for count in (total // 100, total // 10, total // 2, total):
            seconds = decoding.feed(lines, count - done)
            yield {"lines": count, "CPU ms a line": round(1000 * seconds / (count - done), 2), **decoding.megabytes()}
            done = count


def length_rows(model: Path, words: list[str]) -> Iterator[dict[str, Any]]:
    """The same text, cut into lines of each length. A first pass brings its rules into memory."""
    text = words[: 4 * LENGTHS[-1]]
    with contextlib.closing(Decoding(model)) as decoding:
        for warm, length in enumerate((LENGTHS[0], *LENGTHS)):
            lines = [" ".join(text[first : first + length]) for first in range(0, len(text), length)]
            seconds = decoding.feed(lines, len(lines))
            if warm:
                yield {"words": length, "CPU ms a word": round(1000 * seconds / len(text), 3), **decoding.megabytes()}


def sharing_rows(model: Path, lines: list[str]) -> Iterator[dict[str, Any]]:
    """A shared page is split among its users in the proportional size, so the sum is what the machine spends."""
    with contextlib.ExitStack() as stack:
        running = []
        for count in range(1, PROCESSES + 1):
            running.append(stack.enter_context(contextlib.closing(Decoding(model))))
            running[-1].feed(lines, len(lines))
            sizes = [each.megabytes() for each in running]
            yield {"processes": count, **{name: sum(own[name] for own in sizes) for name in sizes[0]}}


@click.command(help=__doc__)
@click.argument("model", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("text", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--work", type=Path, default="benchmarks/results", show_default=True)
@click.option("--lines", type=click.IntRange(min=100), default=1_000_000, show_default=True)
def main(model: Path, text: Path, work: Path, lines: int) -> None:
    sentences = files.read_lines(text)
    words = vp.tokenize(" ".join(sentences))
    report("Sentence length", list(length_rows(model, words)), work / "lengths.json")
    report("Processes with one model", list(sharing_rows(model, sentences)), work / "sharing.json")
    report("A stream of lines", list(stream_rows(model, words, lines)), work / "stream.json")


if __name__ == "__main__":
    main()
