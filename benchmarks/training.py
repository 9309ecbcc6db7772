"""Trains on Multi30k in both directions, and times each part beside its peer. See docs/training.md."""

from __future__ import annotations

import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import vanda_py as vp
from harness import VANDA, report, run_lines
from systems import DATA, Moses2, System

PROGRAM = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)
ABLATIONS: dict[str, dict[str, Any]] = {
    "defaults": {},
    "grow-diag-final-and": {"symmetrize": "grow-diag-final-and"},
    "no smoothing": {"smooth": False},
    "no context lexicon": {"context_lexicon": False},
    "no class model": {"classes": 0},
    "no readings of rare words": {"rare_words": False},
    "no tuning": {"rounds": 0},
}


def find(data: Path, part: str, language: str) -> Path:
    """Return a tokenised file of shared/data/multi30k, or of a checkout of multi30k/dataset."""
    original = data / "data/task1/tok" / f"{part.replace('test2016', 'test_2016_flickr')}.lc.norm.tok.{language}"
    return original if original.exists() else data / f"{part}.{language}.gz"


def measure(command: Sequence[object]) -> tuple[float, float]:
    """Run a command, and return its wall time and its peak memory in GB."""
    started = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed")
    return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e9


def bleu(outputs: Sequence[str], references: Sequence[str]) -> float:
    return round(vp.score(outputs, references, metrics=["bleu"])[0].score, 2)


def direction_rows(data: Path, work: Path, source: str, target: str, seeds: int) -> list[dict[str, Any]]:
    model = work / f"{source}-{target}"
    rows: list[dict[str, Any]] = []
    sources, references = vp.read_parallel(find(data, "test2016", source), find(data, "test2016", target))
    corpus = [f"--source={find(data, 'train', source)}", f"--target={find(data, 'train', target)}"]
    corpus += [f"--dev-source={find(data, 'val', source)}", f"--dev-target={find(data, 'val', target)}"]
    for seed in range(seeds):
        shutil.rmtree(f"{model}.training", ignore_errors=True)
        seconds, gigabytes = measure([VANDA, "train", *corpus, "--seed", seed, "-o", model, "--force"])
        best, mbr = (
            run_lines([VANDA, "decode", model, "--jobs=1", *extra], sources[0], sources) for extra in ([], ["--mbr"])
        )
        rows.append(
            {
                "case": f"{source}-{target}, seed {seed}",
                "BLEU": bleu(best.outputs, references),
                "BLEU, --mbr": bleu(mbr.outputs, references),
                "seconds": round(seconds, 1),
                "peak GB": round(gigabytes, 2),
                "ms a sentence": round(1000 * best.seconds / len(sources), 2),
            }
        )
        click.echo(rows[-1], err=True)
    means = {name: round(statistics.fmean(row[name] for row in rows), 2) for name in list(rows[0])[1:]}
    return [*rows, {"case": f"{source}-{target}, mean", **means}]


def alignment_rows(data: Path, work: Path, fast_align: Path | None) -> list[dict[str, Any]]:
    pairs = zip(*vp.read_parallel(find(data, "train", "de"), find(data, "train", "en")), strict=True)
    corpus = work / "bitext"
    corpus.write_text("".join(f"{source} ||| {target}\n" for source, target in pairs), encoding="utf-8")
    cases: dict[str, list[list[object]]] = {"align": [[VANDA, "align", "--corpus", corpus]]}
    if fast_align:
        cases["fast_align, both ways"] = [[fast_align, "-i", corpus, "-d", "-o", "-v", *way] for way in ([], ["-r"])]
    return [
        {"case": name, "seconds": round(statistics.median(sum(measure(c)[0] for c in commands) for _ in range(3)), 2)}
        for name, commands in cases.items()
    ]


def ablation_rows(data: Path) -> list[dict[str, Any]]:
    """Tune on val, and score every tenth training pair, which is kept out of training."""
    rows: list[dict[str, Any]] = [{"case": name} for name in ABLATIONS]
    for languages in (("de", "en"), ("en", "de")):
        corpus, dev = (vp.read_parallel(*(find(data, part, each) for each in languages)) for part in ("train", "val"))
        sources, targets = ([line for n, line in enumerate(side) if n % 10 != 5] for side in corpus)
        for row, settings in zip(rows, ABLATIONS.values(), strict=True):
            decoder = vp.train(sources, targets, *dev, recipe=replace(vp.Recipe(), **settings)).decoder()
            for name, (inputs, references) in (("val", dev), ("held out", [side[5::10] for side in corpus])):
                row[f"{'-'.join(languages)} {name}"] = bleu(
                    list(vp.map_in_order(decoder.translate, inputs)), references
                )
            click.echo(row, err=True)
    return rows


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, path_type=Path), default=DATA / "multi30k", show_default=True)
@click.option("--work", type=Path, default="benchmarks/results", show_default=True)
@click.option("--seeds", default=3, show_default=True)
@click.option("--fast-align", type=PROGRAM)
@click.option(
    "--moses2",
    type=PROGRAM,
    nargs=3,
    metavar="MOSES2 CREATEPROBINGPT BUILD_BINARY",
    help="Timed on the reference system.",
)
@click.option("--ablation", is_flag=True, help="Instead, switch off one part at a time. This does not read test2016.")
def main(
    data: Path, work: Path, seeds: int, fast_align: Path | None, moses2: tuple[Path, Path, Path] | None, ablation: bool
) -> None:
    work.mkdir(parents=True, exist_ok=True)
    if ablation:
        report("BLEU without one part", ablation_rows(data), work / "ablation.json")
        return
    rows = [*direction_rows(data, work, "de", "en", seeds), *direction_rows(data, work, "en", "de", seeds)]
    rows += alignment_rows(data, work, fast_align)
    if moses2:
        system = System.prepare(DATA, work)
        run = run_lines(Moses2(system, *moses2, table_limit=20).command(200), "ein", system.sources)
        rows.append({"case": "Moses2, de-en", "ms a sentence": round(1000 * run.seconds / len(system.sources), 2)})
    report("Training on Multi30k; BLEU on test2016", rows, work / "training.json")


if __name__ == "__main__":
    main()
