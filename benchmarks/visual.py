"""What images give on Multi30k: BLEU, where attention points, and hidden colours, with bootstrap intervals."""

from __future__ import annotations

import json
import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import numpy as np
from sacrebleu.metrics.bleu import BLEU

import vanda_py as vp
from harness import report
from vanda_py import visual
from visual_systems import Experiment, Line, Task, german_colours, hidden_colours

TASKS = {str(task): task for task in (Task("en", "de"), Task("de", "en"), Task("en", "de", masked=True))}
_SAMPLES = 1000
_CENTRE = 24
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)

Array = np.typing.NDArray[Any]
Outputs = dict[str | None, dict[str, Any]]
Rows = Iterator[dict[str, Any]]


def _resampled(statistics: Sequence[Sequence[float]], measure: Callable[[Array], float]) -> Array:
    """Return the measure of all sentences, then of each sample. Systems get the same samples, so differences pair."""
    count = len(statistics)
    samples = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _SAMPLES)
    return np.array(list(map(measure, np.vstack([np.ones(count, int), samples]) @ np.array(statistics))))


def _interval(values: Array, form: str = ".2f") -> str:
    low, high = np.percentile(values[1:], [2.5, 97.5])
    return f"{values[0]:{form}} ({low:{form}} to {high:{form}})"


def _bleu(outputs: Sequence[str], lines: Sequence[Line], only_shown: bool) -> Array:
    metric = BLEU(tokenize="none", force=True, effective_order=True)
    scores = [
        metric.sentence_score(output, [line.target])
        for output, line in zip(outputs, lines, strict=True)
        if line.image or not only_shown
    ]
    return _resampled(
        [[*each.counts, *each.totals, each.sys_len, each.ref_len] for each in scores],
        lambda total: BLEU.compute_bleu(total[:4].tolist(), total[4:8].tolist(), total[8], total[9], "exp").score,
    )


def _percentage(counts: Sequence[Sequence[float]]) -> Array:
    return _resampled(counts, lambda total: float(100 * total[0] / max(1, total[1])))


def _all_sentences(outputs: Outputs, part: str, lines: list[Line]) -> Rows:
    grammar = _bleu(outputs[None][part]["with grammar"], lines, False)
    yield {"system": "grammar", "with grammar": _interval(grammar)}
    for system in filter(None, outputs):
        alone, both = (_bleu(outputs[system][part][use], lines, False) for use in ("alone", "with grammar"))
        gain = _interval(both - grammar, "+.2f")
        yield {"system": system, "with grammar": _interval(both), "over grammar": gain, "alone": _interval(alone)}


def _against_shuffled(outputs: Outputs, part: str, measure: Callable[[list[str]], Array], digits: int) -> Rows:
    for use in ("alone", "with grammar"):
        for system, found in ((system, own[part]) for system, own in outputs.items() if use in own[part]):
            real = measure(found[use])
            row = {"system": system or "grammar", "use": use, "own image": _interval(real, f".{digits}f")}
            if f"{use}, shuffled" in found:
                control = measure(found[f"{use}, shuffled"])
                row |= {"shuffled": f"{control[0]:.{digits}f}", "gain": _interval(real - control, f"+.{digits}f")}
            yield row


def _colours(outputs: Sequence[str], lines: Sequence[Line]) -> Array:
    shown = [(hidden_colours(line), output) for line, output in zip(lines, outputs, strict=True) if line.image]
    return _percentage([((hidden & german_colours(output)).total(), hidden.total()) for hidden, output in shown])


def _pointing(outputs: Outputs, part: str, lines: list[Line], entities: visual.Entities) -> Rows:
    """A word with a gold box is a hit if the middle of the cell that it attends to most lies in one of its boxes."""
    gold = [entities.boxes(line.image, vp.tokenize(line.original)) if line.image else None for line in lines]

    def is_hit(cell: int, boxes: list[visual.Box]) -> bool:
        x, y = visual.cell_centre(cell)
        return any(box.left <= x <= box.right and box.top <= y <= box.bottom for box in boxes)

    def hits(peaks: Sequence[Any]) -> Array:
        pairs = [(cells, boxes) for cells, boxes in zip(peaks, gold, strict=True) if boxes]
        return _percentage([(sum(map(is_hit, cells, boxes)), sum(map(bool, boxes))) for cells, boxes in pairs])

    rates = {"centre": hits([[_CENTRE] * len(boxes or ()) for boxes in gold])}
    rates |= {str(system): hits(own[part]["peaks"]) for system, own in outputs.items() if "peaks" in own[part]}
    words = sum(bool(own) for boxes in gold for own in boxes or ())
    for name, rate in rates.items():
        others = {f"over {o}": _interval(rate - rates[o], "+.1f") for o in ("centre", "mnmt") if o in rates}
        yield {"system": name, "words": words, "hits, %": _interval(rate, ".1f"), **others}


def _tables(experiment: Experiment, task: Task, outputs: Outputs, part: str) -> Iterator[tuple[str, Rows]]:
    lines = experiment.lines(task)[part]
    shown = [line for line in lines if line.image]
    if part != "held out":
        yield f"BLEU of all {len(lines):,} sentences", _all_sentences(outputs, part, lines)
    title = f"BLEU of the {len(shown):,} with photographs"
    yield title, _against_shuffled(outputs, part, lambda found: _bleu(found, lines, True), 2)
    if task.masked:
        title = f"Percentage recovered of {sum(hidden_colours(line).total() for line in shown):,} colours"
        yield title, _against_shuffled(outputs, part, lambda found: _colours(found, lines), 1)
    if task.source == "en":
        yield "Attention in the gold box", _pointing(outputs, part, lines, visual.Entities(experiment.entities))


@click.command()
@click.option("--data", type=_FOLDER, required=True, help="{train,val,test2016}.{en,de,images}.gz of Multi30k.")
@click.option("--photographs", type=_FOLDER, required=True, help="Those that there are, as ID.jpg.")
@click.option("--entities", type=_FOLDER, required=True, help="Flickr30k Entities.")
@click.option("--work", type=click.Path(path_type=Path), default="build/visual", help="Finished steps are kept here.")
@click.option("--task", "names", type=click.Choice(list(TASKS)), multiple=True, default=list(TASKS))
@click.option("--system", "systems", type=click.Choice(visual.SYSTEMS), multiple=True, default=visual.SYSTEMS)
@click.option("--part", "parts", multiple=True, default=["test2016", "held out"], help="Use val to choose settings.")
@click.option("--recipe", default="{}", help="Settings that differ from the defaults, as JSON.")
@click.option("--resnet", default=visual.DEFAULT_RESNET)
@click.option("--workers", default=1, help="Systems to train at a time.")
@click.option("--jobs", default=2, help="Threads for each.")
@click.option("--only-photographed", is_flag=True, help="To save time, the network skips pairs without a photograph.")
@click.option("--most-lines", type=int, help="Cut each file short, for a rehearsal.")
def main(names: list[str], systems: list[str], recipe: str, workers: int, **settings: Any) -> None:
    """Train what is missing, and print the tables."""
    experiment = Experiment(recipe=replace(visual.Recipe(), **json.loads(recipe)), **settings)
    experiment.work.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        prepared, running = {pool.submit(experiment.prepare, TASKS[name]): TASKS[name] for name in names}, {}
        for done in as_completed(prepared):
            done.result()
            running[prepared[done]] = {s: pool.submit(experiment.outputs, prepared[done], s) for s in (None, *systems)}
    for task in prepared.values():
        outputs = {system: future.result() for system, future in running[task].items()}
        for part in (part for part in experiment.parts if part in outputs[None]):
            for number, (title, rows) in enumerate(_tables(experiment, task, outputs, part)):
                path = experiment.work / "tables" / f"{task}-{part.replace(' ', '-')}-{number}.json"
                report(f"{task}, {part}: {title}", list(rows), path)


if __name__ == "__main__":
    main()
