"""Decodes the reference system with vanda-py, Moses2 and cdec in turn. See docs/speed.md."""

from __future__ import annotations

import statistics
from pathlib import Path
from typing import Any

import click
from sacrebleu.metrics.bleu import BLEU

from harness import Run, report, run_lines
from systems import DATA, Cdec, Moses2, System, Vanda

PROGRAM = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, path_type=Path), default=DATA, show_default=True)
@click.option("--work", type=Path, default="benchmarks/results", show_default=True)
@click.option("--moses2", type=PROGRAM, nargs=3, metavar="MOSES2 CREATEPROBINGPT BUILD_BINARY")
@click.option("--moses2-table-limit", default=20, show_default=True, help="Moses' own default; 0 is none.")
@click.option("--cdec", type=PROGRAM)
@click.option("--pop-limits", default="10,30,100,200,1000", show_default=True)
@click.option("--sentences", default=1000, show_default=True)
@click.option("--repeats", default=3, show_default=True, help="The median counts. cdec, by far the slowest, runs once.")
def main(
    data: Path,
    work: Path,
    moses2: tuple[Path, Path, Path] | None,
    moses2_table_limit: int,
    cdec: Path | None,
    pop_limits: str,
    sentences: int,
    repeats: int,
) -> None:
    system = System.prepare(data, work)
    decoders: list[Vanda | Moses2 | Cdec] = [Vanda(system)]
    decoders += [Moses2(system, *moses2, moses2_table_limit)] if moses2 else []
    decoders += [Cdec(system, cdec)] if cdec else []
    sources, references = system.sources[:sentences], system.references[:sentences]
    rows: list[dict[str, Any]] = []
    for pop_limit in map(int, pop_limits.split(",")):
        runs: dict[str, list[Run]] = {decoder.name: [] for decoder in decoders}
        for repeat in range(repeats):
            for decoder in decoders:
                if repeat == 0 or not isinstance(decoder, Cdec):
                    runs[decoder.name].append(run_lines(decoder.command(pop_limit), "ein", sources))
        seconds = {name: statistics.median(run.seconds for run in each) for name, each in runs.items()}
        for decoder in decoders:
            own = runs[decoder.name]
            outputs, scores = zip(*decoder.results(pop_limit, sources, own[0].outputs), strict=True)
            rows.append(
                {
                    "pop limit": pop_limit,
                    "decoder": decoder.name,
                    "ms a sentence": round(1000 * seconds[decoder.name] / len(sources), 2),
                    "times ours": round(seconds[decoder.name] / seconds[Vanda.name], 1),
                    "mean score": round(statistics.fmean(scores), 4),
                    "BLEU": round(BLEU(tokenize="none", force=True).corpus_score(outputs, [references]).score, 2),
                    "load s": round(statistics.median(run.load_seconds for run in own), 2),
                    "peak MB": round(max(run.peak_megabytes for run in own)),
                }
            )
            click.echo(rows[-1], err=True)
    report(f"{len(sources)} sentences of test2016, one thread", rows, work / "peers.json")


if __name__ == "__main__":
    main()
