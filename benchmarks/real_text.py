"""Trains on raw corpora with the defaults, and checks what BLEU hides. See docs/text.md."""

from __future__ import annotations

import gc
import re
import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import click
import sacrebleu

import vanda_py as vp
from harness import report
from systems import DATA

# These patterns are the benchmark's own, so that the text steps do not mark their own work.
PLACEHOLDER = re.compile(r"%[A-Z]{3,}\w*|%(?:\d+\$)?[-+#0]*[\d*]*(?:\.[\d*]+)?[hlzjt]*[diuoxXfeEgGscp]|%\d|\$\(\w+\)")
ACCESS_KEY = re.compile(r"[_~](?=[^\W_])")
STRAY_BLANK = re.compile(r"[\u3001-\u9fff\uff01-\uff1f] +[\u3001-\u9fff\uff01-\uff1f]")


class System(NamedTuple):
    folder: str
    source: str
    target: str
    parts: tuple[str, str, str] = ("train", "dev", "test")
    tokenizer: str = "13a"
    lowercase: bool = False
    seeds: int = 1


KFTT, MULTI30K = ("train", "tune", "dev"), ("train", "val", "test2016")
SYSTEMS = {
    "messages-en-de": System("messages-en-de", "en.xz", "de.xz"),
    "messages-zh-en": System("messages-zh-en", "zh.xz", "en.xz"),
    "messages-en-zh": System("messages-zh-en", "en.xz", "zh.xz", tokenizer="zh"),
    "chr-en": System("chren", "chr.xz", "en.xz"),
    "en-chr": System("chren", "en.xz", "chr.xz"),
    "en-swa": System("mafand-en-swa", "en.xz", "swa.xz"),
    "kftt-raw": System("kftt", "raw.ja.xz", "raw.en.xz", KFTT, lowercase=True),
    "kftt-tokenised": System("kftt", "ja.xz", "en.xz", KFTT, lowercase=True),
    "multi30k-de-en": System("multi30k", "de.gz", "en.gz", MULTI30K, "none", seeds=3),
    "multi30k-en-de": System("multi30k", "en.gz", "de.gz", MULTI30K, "none", seeds=3),
}


def timed(function: Callable[[Any], Any], items: Sequence[Any]) -> tuple[list[Any], float]:
    started = time.process_time()
    return list(map(function, items)), time.process_time() - started


def translations(decoder: vp.Decoder, lines: Sequence[str], warm_up: Sequence[str]) -> tuple[list[str], float]:
    """Return the outputs, and the share of the CPU time that the text steps took."""
    timed(decoder.translate, warm_up)
    gc.freeze()  # As the command does. Otherwise a pass over the model is charged to whatever runs then.
    inputs, preparing = timed(decoder.sentences, lines)
    found, searching = timed(lambda sentences: vp.Passage(tuple(map(decoder.decode, sentences))), inputs)
    _, spelling = timed(lambda passage: [each.value() for each in passage.derivations], found)
    outputs, finishing = timed(decoder.output, found)
    return outputs, (preparing + finishing) / (preparing + searching + spelling + finishing)


def share(holds: Sequence[bool]) -> str:
    return f"{sum(holds)} of {len(holds)}"


def checks(name: str, sources: Sequence[str], outputs: Sequence[str], references: Sequence[str]) -> dict[str, str]:
    """A line has an access key if its source and its reference each have one marker, in different words."""
    if not name.startswith("messages"):
        return {}
    intact, keys = [], []
    for source, output, reference in zip(sources, outputs, references, strict=True):
        if wanted := PLACEHOLDER.findall(source):
            intact.append(sorted(PLACEHOLDER.findall(output)) == sorted(wanted))
        marked = [[word for word in line.split() if ACCESS_KEY.search(word)] for line in (source, reference)]
        if len(ACCESS_KEY.findall(source)) == len(ACCESS_KEY.findall(reference)) == 1 and marked[0] != marked[1]:
            keys.append(ACCESS_KEY.findall(output) == ACCESS_KEY.findall(source))
    stray = {"stray blanks": share([bool(STRAY_BLANK.search(line)) for line in outputs])} if name[-2:] == "zh" else {}
    return {"placeholders": share(intact), "access keys": share(keys), **stray}


def measure(name: str, data: Path, work: Path, every: int, jobs: int | None) -> dict[str, Any]:
    system = SYSTEMS[name]
    corpus, dev, (sources, references) = (
        vp.read_parallel(*(data / system.folder / f"{part}.{side}" for side in (system.source, system.target)))
        for part in system.parts
    )
    corpus = [side[:: every if system.folder == "kftt" else 1] for side in corpus]
    scores, seconds = [], []
    for seed in reversed(range(system.seeds)):
        started = time.process_time()
        model = vp.train(corpus[0], corpus[1], dev[0], dev[1], recipe=vp.Recipe(seed=seed), jobs=jobs)
        seconds.append(time.process_time() - started)
        outputs, text_share = translations(model.decoder(), sources, dev[0][:200])
        bleu = sacrebleu.BLEU(system.lowercase, force=True, tokenize=system.tokenizer)
        scores.append(bleu.corpus_score(outputs, [references]).score)
    model.save(work / name, overwrite=True)
    triples = zip(sources, outputs, references, strict=True)
    (work / f"{name}.tsv").write_text("".join("\t".join(triple) + "\n" for triple in triples), encoding="utf-8")
    return {
        "system": name,
        "BLEU": round(statistics.fmean(scores), 2),
        "seeds": " ".join(f"{score:.2f}" for score in reversed(scores)) if len(scores) > 1 else "",
        "training, CPU s": round(statistics.fmean(seconds)),
        "text steps": f"{text_share:.0%}",
        **checks(name, sources, outputs, references),
    }


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(SYSTEMS)))
@click.option("--data", type=click.Path(exists=True, path_type=Path), default=DATA, show_default=True)
@click.option("--work", type=Path, default="benchmarks/results", show_default=True, help="For models and outputs.")
@click.option("--kftt-every", default=1, metavar="N", help="Train on every Nth pair of KFTT.")
@click.option("--jobs", type=int)
def main(names: Sequence[str], data: Path, work: Path, kftt_every: int, jobs: int | None) -> None:
    work.mkdir(parents=True, exist_ok=True)
    rows = []
    for name in names or SYSTEMS:
        rows.append(measure(name, data, work, kftt_every, jobs))
        click.echo(rows[-1], err=True)
    report("Real text, with the defaults", rows, work / "real-text.json")


if __name__ == "__main__":
    main()
