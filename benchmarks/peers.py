"""Decodes one system with vanda-py, Moses2 and cdec in turn, and compares them at equal scores. See docs/speed.md."""

from __future__ import annotations

import statistics
from pathlib import Path
from typing import Any

import click
import numpy as np
from sacrebleu.metrics.bleu import BLEU

import vanda_py as vp
from harness import Run, report, run_lines
from systems import DATA, Cdec, Moses2, System, Vanda

PROGRAM = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)
TIME, SCORE = "CPU ms a sentence", "mean score"

Decoder = Vanda | Moses2 | Cdec
Row = dict[str, Any]


def measure(system: System, decoders: list[Decoder], pop_limit: int, repeats: int) -> list[Row]:
    """The decoders take turns, so that all meet the same state of the machine."""
    runs: dict[str, list[Run]] = {decoder.name: [] for decoder in decoders}
    for repeat in range(repeats):
        for decoder in decoders:
            if repeat == 0 or not isinstance(decoder, Cdec):
                runs[decoder.name].append(
                    run_lines(decoder.command(pop_limit), decoder.lines[0].split()[0], decoder.lines)
                )
    rows = []
    for decoder, own in zip(decoders, runs.values(), strict=True):
        outputs, scores = zip(*decoder.results(pop_limit, system.sources, own[0].outputs), strict=True)
        row = {
            "pop limit": pop_limit,
            "decoder": decoder.name,
            TIME: round(1000 * statistics.median(run.cpu_seconds for run in own) / len(scores), 2),
        }
        row |= {SCORE: round(statistics.fmean(scores), 4), "peak MB": round(max(run.peak_megabytes for run in own))}
        if system.references:
            row["BLEU"] = round(BLEU(tokenize="none", force=True).corpus_score(outputs, [system.references]).score, 2)
        rows.append(row)
        click.echo(row, err=True)
    return rows


def add_ratios(rows: list[Row]) -> None:
    """Divide each peer's time by ours at the same pop limit, and by ours at the same score, which is interpolated."""
    ours = [row for row in rows if row["decoder"] == Vanda.name]
    scores, times = np.maximum.accumulate([row[SCORE] for row in ours]), np.log([row[TIME] for row in ours])
    scores, firsts = np.unique(scores, return_index=True)
    for row in (row for row in rows if row not in ours):
        row["times ours"] = round(
            row[TIME] / next(own[TIME] for own in ours if own["pop limit"] == row["pop limit"]), 1
        )
        needed = float(np.exp(np.interp(row[SCORE], scores, times[firsts], right=np.nan)))
        row["at equal score"] = "not reached" if np.isnan(needed) else round(row[TIME] / needed, 1)


def plot(rows: list[Row], path: Path) -> None:
    """Draw time against score. This needs matplotlib."""
    from matplotlib import pyplot

    figure, axes = pyplot.subplots(figsize=(7, 4), layout="constrained")
    for name in dict.fromkeys(row["decoder"] for row in rows):
        own = [row for row in rows if row["decoder"] == name]
        axes.plot([row[TIME] for row in own], [row[SCORE] for row in own], "o-", label=name)
        for row in (row for row in own if row["pop limit"] in (10, 30, 200, 1000)):
            axes.annotate(row["pop limit"], (row[TIME], row[SCORE]), (4, -11), textcoords="offset points", size=8)
    axes.set(xscale="log", xlabel="Milliseconds a sentence (numbers are pop limits)", ylabel="Mean model score")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=130)


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, path_type=Path), default=DATA, show_default=True)
@click.option(
    "--model",
    type=click.Path(exists=True, path_type=Path),
    nargs=2,
    metavar="DIR SENTENCES",
    help="Instead of the reference system.",
)
@click.option("--work", type=Path, default="benchmarks/results", show_default=True, help="One for each system.")
@click.option("--moses2", type=PROGRAM, nargs=3, metavar="MOSES2 CREATEPROBINGPT BUILD_BINARY")
@click.option("--moses2-table-limit", default=20, show_default=True, help="Moses' own default; 0 is none.")
@click.option("--cdec", type=PROGRAM)
@click.option("--pop-limits", default="10,30,100,200,1000", show_default=True)
@click.option(
    "--own-pop-limits", default="20,50,140,300,500,2000", show_default=True, help="Further points of our curve."
)
@click.option("--cdec-up-to", default=200, show_default=True, help="The highest pop limit for cdec.")
@click.option("--repeats", default=3, show_default=True, help="The median counts. cdec, by far the slowest, runs once.")
@click.option("--plot", "picture", type=Path, help="Draw time against score into this file, with matplotlib.")
def main(
    data: Path,
    model: tuple[Path, Path] | None,
    work: Path,
    moses2: tuple[Path, Path, Path] | None,
    moses2_table_limit: int,
    cdec: Path | None,
    pop_limits: str,
    own_pop_limits: str,
    cdec_up_to: int,
    repeats: int,
    picture: Path | None,
) -> None:
    system = System.of_model(model[0], vp.read_lines(model[1]), work) if model else System.prepare(data, work)
    shared, own = ({int(limit) for limit in text.split(",") if limit} for text in (pop_limits, own_pop_limits))
    peers: list[Decoder] = [Moses2(system, *moses2, moses2_table_limit)] if moses2 else []
    rows = []
    for pop_limit in sorted(shared | own):
        others = [*peers, *([Cdec(system, cdec)] if cdec and pop_limit <= cdec_up_to else [])]
        rows += measure(system, [Vanda(system), *others * (pop_limit in shared)], pop_limit, repeats)
    add_ratios(rows)
    report(f"{len(system.sources)} sentences, one thread", rows, work / "peers.json")
    if picture:
        plot(rows, picture)


if __name__ == "__main__":
    main()
