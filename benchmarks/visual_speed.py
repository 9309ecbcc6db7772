"""Times `decode --images` with a trained scorer, once the regions are in the cache."""

from __future__ import annotations

import subprocess
import time
from pathlib import Path

import click

import vanda_py as vp
from harness import VANDA, report


@click.command()
@click.argument("model", type=click.Path(exists=True, file_okay=False))
@click.argument("source", type=click.Path(exists=True, dir_okay=False))
@click.argument("images", type=click.Path(exists=True, dir_okay=False))
@click.option("--jobs", "counts", multiple=True, default=[2, 1], help="Threads; repeatable.")
@click.option("--output", type=click.Path(path_type=Path), default="build/visual-speed.json")
def main(model: str, source: str, images: str, counts: list[int], output: Path) -> None:
    """Translate SOURCE, whose photographs IMAGES lists. Times include starting and loading."""
    lines = vp.read_lines(source)

    def seconds(jobs: int) -> float:
        started, command = time.perf_counter(), [VANDA, "decode", model, "--images", images, f"--jobs={jobs}"]
        subprocess.run(command, input="\n".join([*lines, ""]).encode(), stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - started

    seconds(max(counts))  # Fills the caches of regions and kernels.
    rows = [{"jobs": jobs, "sentences a second": round(len(lines) / seconds(jobs), 1)} for jobs in counts]
    report(f"Decoding {len(lines):,} sentences with the scorer", rows, output)


if __name__ == "__main__":
    main()
