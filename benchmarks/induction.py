"""Measures `induce` on SCAN, COGS and GeoQuery: exact match, rules and time.

    python benchmarks/induction.py ../shared/data/meanings [TASK...] [--folds 5] [--noise 0.02]

With --folds, the figures are those of cross-validation on the training pairs, which is the way to choose settings.
"""

from __future__ import annotations

import argparse
import random
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import vanda_py as vp
from harness import report

# The suffix of each task's targets, and the set that is reported.
TASKS = {
    "scan-jump": ("actions", "test"),
    "scan-length": ("actions", "test"),
    "cogs": ("tree", "gen"),
    "geoquery": ("tree", "test"),
}

Pairs = list[tuple[str, str]]


def read_set(folder: Path, name: str, suffix: str) -> Pairs:
    return list(zip(*vp.read_parallel(folder / f"{name}.en.xz", folder / f"{name}.{suffix}.xz"), strict=True))


def splits(folder: Path, folds: int | None) -> Iterator[tuple[str, Pairs, Pairs]]:
    """Yield the name of a held-out set, the training pairs and the held-out ones."""
    suffix, name = TASKS[folder.name]
    training = read_set(folder, "train", suffix)
    if not folds:
        yield name, training, read_set(folder, name, suffix)
        return
    random.Random(1).shuffle(training)
    for fold in range(folds):
        yield f"fold {fold + 1}", [pair for n, pair in enumerate(training) if n % folds != fold], training[fold::folds]


def with_noise(pairs: Pairs, share: float) -> Pairs:
    """Give a share of the sources the target of a random pair."""
    generator = random.Random(0)
    return [(source, generator.choice(pairs)[1] if generator.random() < share else target) for source, target in pairs]


def measure(training: Pairs, held_out: Pairs, trees: bool, seed: int, jobs: int | None) -> dict[str, Any]:
    sources, targets = zip(*training, strict=True)
    started, cpu_started = time.perf_counter(), time.process_time()
    grammar = vp.induce(sources, targets, trees=trees, seed=seed, jobs=jobs)
    times = {"seconds": round(time.perf_counter() - started), "CPU seconds": round(time.process_time() - cpu_started)}
    sources, targets = zip(*held_out, strict=True)
    result = vp.assess(grammar, sources, targets, jobs=jobs)
    guessed = 0
    if result.unparsed:
        sources, targets = zip(*(held_out[index] for index in result.unparsed), strict=True)
        guessed = round(vp.assess(vp.with_fallback(grammar), sources, targets, jobs=jobs).accuracy * len(sources))
    return {
        "rules": len(grammar),
        "parsed": f"{result.coverage:.2%}",
        "exact": f"{result.accuracy:.2%}",
        "with guesses": f"{result.accuracy + guessed / result.pairs:.2%}",
        **times,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("tasks", nargs="*", metavar="TASK", help=f"Some of {', '.join(TASKS)}; by default all.")
    parser.add_argument("--folds", type=int)
    parser.add_argument("--noise", type=float, default=0.0, help="The share of training pairs to spoil.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--output", type=Path, default=Path("build/benchmarks/induction.json"))
    options = parser.parse_args()
    rows = []
    for task in options.tasks or TASKS:
        for name, training, held_out in splits(options.data / task, options.folds):
            trees = TASKS[task][0] == "tree"
            figures = measure(with_noise(training, options.noise), held_out, trees, options.seed, options.jobs)
            rows.append({"task": task, "set": name, **figures})
    report("Induction", rows, options.output)


if __name__ == "__main__":
    main()
