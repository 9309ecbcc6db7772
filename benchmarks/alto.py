"""Parses strings, trees, TAG and graphs with vanda-py and with a warm Alto in one process. See docs/speed.md.

Alto runs through JPype (`pip install jpype1`).
"""

from __future__ import annotations

import functools
import math
import random
import statistics
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import click

import vanda_py as vp
from harness import report
from systems import DATA
from treebank import synthetic_treebank

_MOST_TOP_DOWN = 5
"""On graphs with more nodes, Alto's top-down parser takes from seconds to minutes."""


class Case(NamedTuple):
    name: str
    grammar: str
    on: str
    input: str


def _cases(data: Path) -> Iterator[Case]:
    def theirs(name: str) -> str:
        return vp.files.read_text(data.parent / "conformance" / "alto" / name)

    def value(text: str, on: str, input: str, to: str) -> str:
        return str(vp.knuth(vp.input_product(vp.parse_irtg(text), input, on)).value(to))

    yield Case("CFG, 40 words", theirs("cfg.irtg"), "i", "john watches the woman" + " with the telescope" * 12)
    yield Case("tree, 11 nodes", theirs("ghkm.irtg"), "english", "s(np(prp(he)),vp(aux(does),rb(not),vb(go)))")
    tiny, own = theirs("tiny-tag.irtg"), files("vanda_grammars").joinpath("tag.irtg").read_text()
    for count in (1, 17):
        words = f"the {'happy ' * count}businessman sleeps"
        yield Case(f"TAG string, {count + 3} words", tiny, "string", words)
        yield Case(f"TAG tree, {count + 3} words", tiny, "tree", value(tiny, "string", words, "tree"))
    yield Case("TAG string, 21 crossing words", own, "nl", f"dat {'Jan Piet ' * 5}zag {'helpen ' * 8}zwemmen")
    sources, trees, links = synthetic_treebank(random.Random(0), 500)
    learned = vp.format_irtg(vp.extract_ghkm(sources, trees, links))
    longest = max(trees[:50], key=lambda tree: len(str(tree)))
    yield Case(f"tree, {learned.count('->'):,} learned rules", learned, "target", str(longest))


def _sampled_graphs(grammar: vp.Grammar, on: str, sizes: list[int]) -> Iterator[vp.SGraph]:
    """Yield, for each size, the first sampled graph with that many labelled nodes that parses back."""
    interpretation, rules = grammar.interpretation(on), []
    # A further interpretation has an x for each node, so that a row of x's picks the derivations of one size.
    for rule, symbols in zip(grammar.rules(), interpretation.yields.rows(), strict=True):
        row = [vp.Term("x") if symbol >= 0 else vp.Variable(~symbol) for symbol in symbols]
        rules.append(replace(rule, images={"size": vp.StringAlgebra().join(row), on: rule.images[on]}))
    finals = [grammar.states.names[state] for state in grammar.finals]
    sized = vp.Grammar.from_rules({"size": vp.StringAlgebra(), on: interpretation.algebra}, rules, finals)
    for size in sizes:
        graphs = (each.value(on) for each in vp.sample(vp.input_product(sized, "x " * size), 10_000, seed=0))
        yield next(each for each in graphs if len(each.labels) == size and vp.input_product(grammar, each, on))


def _graph_cases(data: Path) -> Iterator[Case]:
    def theirs(name: str) -> str:
        return vp.files.read_text(data.parent / "conformance" / "algebras" / name)

    for title, name, on, sizes in (
        ("Little Prince", "alto/LittlePrinceSmall.irtg", "int", [2, 5, 10, 15]),
        ("4lang", "4lang/test_ud_specific.irtg.xz", "ud", [3, 6, 12, 20]),
        ("hrg", "alto/hrg-iwcs15.irtg", "graph", [3, 10]),
    ):
        text = theirs(name)
        for graph in _sampled_graphs(_loaded(text), on, sizes):
            yield Case(f"graph, {title}, {len(graph.labels)} nodes", text, on, str(graph))
    yield Case(
        "graph, any of 4 sources", theirs("alto/testString5_4Sources.irtg"), "graph", "(w / want :ARG0 (g / girl))"
    )
    control = "(w<root> / want-01 :ARG0 (g / girl) :ARG1 (r / refuse-01 :ARG0 g :ARG1 (s / sleep-01 :ARG0 g)))"
    yield Case("graph with types, 4 nodes", theirs("grapes/nested_control.irtg"), "graph", control)
    yield Case("set", theirs("alto/reg-fromthehat.irtg"), "sem", "{e2}")
    yield Case("feature structure", theirs("alto/fcfg.irtg"), "ft", "[num: #1 sg, c1: [num: #1], c2: [num: #1]]")


@functools.cache
def _loaded(text: str) -> vp.Grammar:
    with warnings.catch_warnings(action="ignore"):
        return vp.parse_irtg(text)


@functools.cache
def _loaded_by_alto(text: str, top_down: bool) -> Any:
    import jpype

    irtg = jpype.JClass("de.up.ling.irtg.codec.IrtgInputCodec")().read(jpype.JString(text))
    for name, ours in _loaded(text).interpretations.items():
        algebra = irtg.getInterpretation(name).getAlgebra()
        if ours.algebra.options:
            algebra.setOptions(ours.algebra.options)
        if top_down and ours.algebra.name == "graph":
            algebra.setUseTopDownAutomaton(True)
    return irtg


def _milliseconds(run: Callable[[], object], seconds: float) -> float:
    """Return the median CPU time of the later half of the calls; the earlier half warms up.

    Only the calling thread counts, so Alto's compiler and garbage collector cost it nothing.
    """
    times: list[float] = []
    while len(times) < 4 or sum(times) < seconds:
        before = time.thread_time()
        run()
        times.append(time.thread_time() - before)
    return 1000 * statistics.median(times[len(times) // 2 :])


def _compare(case: Case, seconds: float) -> dict[str, Any]:
    import jpype

    grammar, irtg = _loaded(case.grammar), _loaded_by_alto(case.grammar, False)
    inputs = jpype.JClass("java.util.HashMap")({case.on: case.input})

    def ours() -> float:
        return vp.knuth(vp.input_product(grammar, case.input, case.on)).score

    def default() -> Any:
        return irtg.parse(inputs).viterbiRaw()

    def with_sibling_finder() -> Any:
        return irtg.parseWithSiblingFinder(case.on, irtg.parseString(case.on, case.input)).viterbiRaw()

    def top_down() -> Any:
        return _loaded_by_alto(case.grammar, True).parse(inputs).viterbiRaw()

    parsers = {"Alto ms": default, "with its sibling finder": with_sibling_finder}
    if grammar.interpretation(case.on).algebra.name == "graph":
        parsers["top-down"] = top_down
    score, row = ours(), {"case": case.name, "vanda-py ms": round(_milliseconds(ours, seconds / 4), 3)}
    times = []
    for name, run in parsers.items():
        if name == "top-down" and case.input.count("(") > _MOST_TOP_DOWN:
            continue
        try:
            best = run()
            is_right = best is not None and math.isclose(math.log(best.getWeight()), score, abs_tol=1e-6)
        except jpype.JException:
            is_right = False
        times += [_milliseconds(run, seconds)] if is_right else []
        row[name] = round(times[-1], 3) if is_right else "fails"
    return row | {"times ours": round(min(times) / float(row["vanda-py ms"]), 1) if times else ""}  # type: ignore[arg-type]


@click.command(help=__doc__)
@click.option("--alto", required=True, metavar="CLASSPATH", help="Alto's jar, or its classes and libraries.")
@click.option("--data", type=click.Path(exists=True, path_type=Path), default=DATA, show_default=True)
@click.option("--work", type=Path, default="benchmarks/results", show_default=True)
@click.option("--seconds", default=4.0, show_default=True, help="For each case and each of Alto's parsers.")
@click.option("--only", default="", help="Run the cases whose name has this text.")
def main(alto: str, data: Path, work: Path, seconds: float, only: str) -> None:
    import jpype

    jpype.startJVM(classpath=alto.split(":"))
    # Alto prints a warning for each merge of some grammars.
    silence = jpype.JClass("java.io.PrintStream")(jpype.JClass("java.io.OutputStream").nullOutputStream())
    jpype.JClass("java.lang.System").setErr(silence)
    cases = [case for case in (*_cases(data), *_graph_cases(data)) if only in case.name]
    report("From text to the best derivation", [_compare(case, seconds) for case in cases], work / "alto.json")


if __name__ == "__main__":
    main()
