"""Every feature as a command and as calls of the API, over files that exist in a small and a large version."""

from __future__ import annotations

import functools
import itertools
import random
import shutil
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import vanda_py as vp
from systems import System
from treebank import synthetic_treebank

Action = Callable[[], object]


class Case(NamedTuple):
    name: str
    command: str
    input: str
    prepare: Callable[[], Action]
    """Loads what the feature works on, which is not timed, and returns the work."""


def small_files() -> None:
    """The examples, and a treebank of 20 pairs."""
    examples = Path(str(files("vanda_grammars")))
    for name, original in {
        "table": "pets.scfg",
        "weights": "pets.weights",
        "lm": "pets.arpa",
        "lines": "pets.txt",
    }.items():
        shutil.copyfile(examples / original, name)
    for part, side in itertools.product(("train", "dev"), ("de", "en")):
        shutil.copyfile(examples / f"tiny-{part}.{side}", f"{part}.{side}")
    _derive_files(20)


def large_files(system: System, data: Path) -> None:
    """The reference system with 200 sentences, Multi30k, and a synthetic treebank that yields 100,000 rules."""
    for name, original in {"table": "grammar.scfg", "weights": "weights", "lm": "lm.arpa"}.items():
        shutil.copyfile(system.work / original, name)
    for (part, original), side in itertools.product((("train", "train"), ("dev", "val")), ("de", "en")):
        (found,) = (data / "multi30k").glob(f"{original}.{side}.*z")
        _write(f"{part}.{side}", vp.read_lines(found))
    _write("lines", system.sources[:200])
    _derive_files(4500)


def _write(path: str, lines: Any) -> None:
    Path(path).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def _derive_files(pairs: int) -> None:
    model, lines = vp.load_model("table", weights="weights", lm="lm"), vp.read_lines("lines")
    model.save("model")
    _write("pairs", map("\t".join, zip(lines, map(model.decoder().translate, lines), strict=True)))
    rng, words = random.Random(0), " ".join(lines).split()
    rivals = [
        [((word, 0, 1), (rng.choice(words), 1, 1), (rng.choice(words), 1, 1)) for word in line.split()]
        for line in lines
    ]
    _write("lattices", (repr(tuple(nodes)) for nodes in rivals))
    for dialect in ("joshua", "moses"):
        converted = vp.convert(model.grammar, "cdec", dialect)
        vp.write_rule_table(converted, dialect, dialect)
        vp.write_weights(converted.weights, f"{dialect}.weights", dialect)
    vp.write_links(vp.align(*vp.read_parallel("train.de", "train.en")), "links")
    sources, trees, links = synthetic_treebank(rng, pairs)
    _write("bank.strings", sources)
    _write("bank.trees", map(vp.format_penn, trees))
    _write("strings", sources[:200])
    _write("trees", map(vp.format_penn, trees[:200]))
    vp.write_links(links, "bank.links")
    vp.write_irtg(vp.extract_ghkm(sources, trees, links), "bank.irtg")


class LastWord(vp.Feature):
    """A small stateful feature in plain Python."""

    swing = 0.0

    def step(self, site: vp.Site, image: list[str | int], children: list[Any]) -> tuple[Any, float]:
        last = image[-1] if image else None
        return children[last] if isinstance(last, int) else last, 0.0


class Letters(vp.Rescorer):
    """The least that a rescorer does."""

    names = ("Letters",)

    def values(self, derivations: Any, on: str, context: Any) -> list[int]:
        return [len(derivation.value(on)) for derivation in derivations]


def cases() -> Iterator[Case]:
    """Yield the cases for the files in the working directory."""
    model, bank = functools.cache(lambda: vp.load_model("model")), functools.cache(lambda: vp.load("bank.irtg"))
    corpus, treebank = vp.read_parallel("train.de", "train.en"), vp.read_parallel("bank.strings", "bank.trees")

    def call(
        name: str, command: str, action: Callable[..., object], *loaders: Callable[[], object], input: str = ""
    ) -> Case:
        return Case(name, command, input, lambda: functools.partial(action, *(load() for load in loaders)))

    def each(
        name: str,
        command: str,
        input: str,
        action: Callable[[vp.Decoder, str], object],
        make: Callable[[], vp.Decoder] | None = None,
    ) -> Case:
        def prepare() -> Action:
            decoder, lines = make() if make else model().decoder(), vp.read_lines(input)
            action(decoder, lines[0])
            return lambda: all(action(decoder, line) is not None for line in lines)

        return Case(
            name, command and f"{command} --jobs 1" if not command.startswith("sample") else command, input, prepare
        )

    def fresh_bank() -> vp.Grammar:
        return replace(bank())

    def with_more(features: vp.Hadamard, **options: Any) -> vp.Decoder:
        return vp.Decoder(model().grammar, model().features() + features, max_span=model().max_span, **options)

    for dialect, table, weights in (
        ("cdec", "table", "weights"),
        *((d, d, f"{d}.weights") for d in ("joshua", "moses")),
    ):
        read = functools.partial(vp.load, table, weights=weights, dialect=dialect)
        yield call(f"read a table of {dialect}", f"decode {table} --weights {weights} --dialect {dialect}", read)
    yield call("read an ARPA file", "decode model --lm lm", lambda: vp.read_arpa("lm"))
    yield call("read an .irtg", "parse bank.irtg", lambda: vp.load("bank.irtg"))
    yield call("read a model directory", "decode model", lambda: vp.load_model("model").decoder())
    yield call("binarize", "binarize bank.irtg -o out.irtg --force", vp.binarize, fresh_bank)
    yield call("inspect", "inspect bank.irtg", vp.inspect, fresh_bank)
    to_moses = "convert table --weights weights --to-dialect moses -o out --force"
    yield call(
        "convert to Moses",
        to_moses,
        lambda m: vp.write_rule_table(vp.convert(m.grammar, "cdec", "moses"), "out", "moses"),
        model,
    )

    yield each("best translation", "decode model", "lines", vp.Decoder.translate)
    yield each(
        "lattices of 3 arcs a word",
        "decode model --input-format plf",
        "lattices",
        lambda d, line: d.translate(vp.parse_plf(line)),
    )
    yield each(
        "1,000 best with features",
        "decode model --kbest 1000",
        "lines",
        lambda d, line: vp.format_k_best(0, d.k_best(line, 1000)),
    )
    yield each(
        "100 unique best",
        "decode model --kbest 100 --unique",
        "lines",
        lambda d, line: vp.format_k_best(0, d.k_best(line, 100, unique=True)),
    )
    yield each(
        "forced decoding",
        "decode model --from source --from target",
        "pairs",
        lambda d, line: d.decode(dict(zip(("source", "target"), line.split("\t"), strict=True))),
    )
    yield each("inside-outside", "parse model", "lines", lambda d, line: vp.InsideOutside(d.forest(line)).rule_counts())
    yield each("expected features", "parse model --json", "lines", lambda d, line: vp.expected_features(d.forest(line)))
    yield each(
        "100 samples",
        "sample model --from source -n 100",
        "lines",
        lambda d, line: vp.format_k_best(0, vp.sample(d.forest(line), 100)),
    )
    yield each("a Python feature", "", "lines", vp.Decoder.translate, lambda: with_more(1 * LastWord()))
    yield each(
        "rescoring 100 outputs",
        "",
        "lines",
        vp.Decoder.translate,
        lambda: with_more(vp.hadamard(), rescorers=[Letters()]),
    )
    yield each(
        "tree input",
        "decode bank.irtg --from target",
        "trees",
        vp.Decoder.translate,
        lambda: vp.Decoder(bank(), source="target"),
    )
    for name, flag in (("binarized", ""), ("in whole rules", " --no-binarize")):
        make = functools.partial(lambda whole: vp.Decoder(bank(), binarized=not whole), flag)
        yield each(f"string to tree, {name}", f"decode bank.irtg{flag}", "strings", lambda d, line: d.parse(line), make)

    def three_rounds(grammar: vp.Grammar) -> object:
        return list(itertools.islice(vp.em(grammar, vp.read_lines("strings"), jobs=1), 3))

    yield call(
        "EM, 3 rounds",
        "em bank.irtg --iterations 3 --jobs 1 -o out.irtg --force",
        three_rounds,
        fresh_bank,
        input="strings",
    )
    text, out = "--source train.de --target train.en --jobs 1", "-o out --force"
    yield call("align", f"align {text} {out}", lambda: vp.align(*corpus, jobs=1))
    yield call(
        "extract",
        f"extract {text} --alignments links {out}",
        lambda links: vp.extract(corpus[0], corpus[1], links, jobs=1),
        lambda: vp.read_links("links", *corpus),
    )
    from_trees = "extract --trees --source bank.strings --target bank.trees --alignments bank.links -o out.irtg --force"
    leaves = [" ".join(vp.TreeAlgebra().words_of(vp.parse_tree(tree))) for tree in treebank[1]]
    yield call(
        "extract from trees",
        from_trees,
        lambda links: vp.extract_ghkm(treebank[0], treebank[1], links),
        lambda: vp.read_links("bank.links", treebank[0], leaves),
    )
    yield call("lm", f"lm train.en --jobs 1 {out}", lambda: vp.estimate_lm(corpus[1], 4, jobs=1))
    development = vp.read_parallel("dev.de", "dev.en")
    tune = f"tune model --dev-source dev.de --dev-target dev.en --rounds 1 --jobs 1 {out}"
    yield call("tune, 1 round", tune, lambda m: vp.tune(m, *development, rounds=1, jobs=1), model)
    yield call("score", "score dev.en --input dev.de", lambda: vp.score(*development))
