"""Measures a trained model: its size and start-up, what it gives back, its confidence, and how it learns.

learning.py MODEL --train SOURCE TARGET --test SOURCE TARGET
"""

from __future__ import annotations

import argparse
import contextlib
import resource
import shutil
import statistics
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import vanda_py as vp
from harness import VANDA, report, run_lines

_SAMPLE, _LEARNED_BEFORE, _TIMED_PAIRS = 3000, 10_000, 200

Figures = dict[str, Any]


@contextlib.contextmanager
def pupil(directory: Path) -> Iterator[vp.Model]:
    """Yield a model that learns into a temporary directory."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(directory / "model.json", folder)
        for archive in directory.resolve().glob("arrays-*"):
            Path(folder, archive.name).symlink_to(archive)
        yield vp.load_model(folder)


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def costs(directory: Path, sources: Sequence[str]) -> Figures:
    command, times = [VANDA, "decode", directory, "--jobs", "1"], []
    for lines in ([], [], [], sources):
        before = children_seconds()
        run = run_lines(command, sources[0], lines)
        times.append(children_seconds() - before)
    return {
        **{f"MB of {name}": round(size / 1e6, 1) for name, size in vp.part_sizes(directory).items() if size > 1e5},
        "MB on disk": round(sum(path.stat().st_size for path in directory.iterdir()) / 1e6, 1),
        "CPU s to the first answer": round(min(times[:-1]), 2),
        "CPU ms a sentence": round(1000 * (times[-1] - min(times[:-1])) / len(sources), 2),
        "peak MB": round(run.peak_megabytes),
    }


def bleu(outputs: Sequence[str], references: Sequence[str]) -> float:
    return round(vp.score(outputs, references, metrics=["bleu"])[0].score, 2)


def quality(model: vp.Model, sources: Sequence[str], references: Sequence[str]) -> Figures:
    from sacrebleu.metrics.chrf import CHRF
    from scipy.stats import spearmanr

    decoder, metric = model.decoder(), CHRF()
    passages = [decoder.passages(source)[0] for source in sources]
    outputs = [decoder.output(passage) for passage in passages]
    confidences = [statistics.mean(model.describe(d)["confidence"] for d in each.derivations) for each in passages]
    chrf = [metric.sentence_score(output, [wanted]).score for output, wanted in zip(outputs, references, strict=True)]
    return {"BLEU": bleu(outputs, references), "Spearman of confidence": round(spearmanr(confidences, chrf)[0], 3)}


def given_back(model: vp.Model, sources: Sequence[str], targets: Sequence[str]) -> str:
    """A source may have several translations, and any of them counts."""
    known: dict[str, set[str]] = {}
    for source, target in zip(sources, targets, strict=True):
        if source.strip() and target.strip():
            known.setdefault(source.strip(), set()).add(target.strip())
    sample, decoder = list(known)[:: max(1, len(known) // _SAMPLE)][:_SAMPLE], model.decoder()
    return f"{sum(decoder.translate(source) in known[source] for source in sample)} of {len(sample)}"


def learning_in_order(model: vp.Model, sources: Sequence[str], references: Sequence[str]) -> Figures:
    decoder, outputs = model.decoder(), []
    for source, reference in zip(sources, references, strict=True):
        outputs.append(decoder.translate(source))
        model.learn([source], [reference])
    return {
        "BLEU, learning each reference": bleu(outputs, references),
        "learned and given back": given_back(model, sources, references),
    }


def learning_time(model: vp.Model, earlier: Sequence[Sequence[str]], pairs: Sequence[Sequence[str]]) -> Figures:
    model.learn(*earlier)
    cpu, wall = [], []
    for source, target in zip(*pairs, strict=True):
        started = time.process_time(), time.perf_counter()
        model.learn([source], [target])
        cpu.append(time.process_time() - started[0])
        wall.append(time.perf_counter() - started[1])
    medians = [round(1000 * statistics.median(times), 2) for times in (cpu, wall)]
    return dict(zip(("CPU ms to learn a pair", "ms to learn a pair, with the disk"), medians, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--train", nargs=2, required=True, help="the text that the model was trained on")
    parser.add_argument("--test", nargs=2, required=True)
    parser.add_argument("--output", type=Path, default=Path("benchmarks/results/learning.json"))
    options = parser.parse_args()
    train, test = vp.read_parallel(*options.train), vp.read_parallel(*options.test)
    figures = costs(options.model, test[0])
    with pupil(options.model) as model:
        figures |= quality(model, *test) | {"trained and given back": given_back(model, *train)}
        figures |= learning_in_order(model, *test)
    with pupil(options.model) as model:
        earlier = [side[:_LEARNED_BEFORE] for side in train]
        figures |= learning_time(model, earlier, [side[:_TIMED_PAIRS] for side in test])
    report(str(options.model), [{"measure": name, "figure": value} for name, value in figures.items()], options.output)


if __name__ == "__main__":
    main()
