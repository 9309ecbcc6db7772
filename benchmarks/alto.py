"""Parses strings, trees and TAG with vanda-py and with a warm Alto in one process. See docs/speed.md.

Alto runs through JPype (`pip install jpype1`).
"""

from __future__ import annotations

import math
import random
import statistics
import time
from collections.abc import Callable, Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import click

import vanda_py as vp
from harness import report
from systems import DATA
from treebank import synthetic_treebank


class Case(NamedTuple):
    name: str
    grammar: str
    on: str
    input: str


def _cases(data: Path) -> Iterator[Case]:
    def theirs(name: str) -> str:
        return vp.read_text(data.parent / "conformance" / "alto" / name)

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


def _milliseconds(run: Callable[[], object], seconds: float) -> float:
    """Return the median of the later half of the calls; the earlier half warms up."""
    times: list[float] = []
    started = time.perf_counter()
    while len(times) < 4 or time.perf_counter() - started < seconds:
        before = time.perf_counter()
        run()
        times.append(time.perf_counter() - before)
    return 1000 * statistics.median(times[len(times) // 2 :])


def _compare(case: Case, seconds: float) -> dict[str, Any]:
    import jpype

    grammar = vp.parse_irtg(case.grammar)
    irtg = jpype.JClass("de.up.ling.irtg.codec.IrtgInputCodec")().read(jpype.JString(case.grammar))
    inputs = jpype.JClass("java.util.HashMap")({case.on: case.input})

    def ours() -> float:
        return vp.knuth(vp.input_product(grammar, case.input, case.on)).score

    def default() -> Any:
        return irtg.parse(inputs).viterbiRaw()

    def with_sibling_finder() -> Any:
        return irtg.parseWithSiblingFinder(case.on, irtg.parseString(case.on, case.input)).viterbiRaw()

    score, row = ours(), {"case": case.name, "vanda-py ms": round(_milliseconds(ours, seconds / 4), 3)}
    times = []
    for name, run in (("Alto ms", default), ("with its sibling finder", with_sibling_finder)):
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
def main(alto: str, data: Path, work: Path, seconds: float) -> None:
    import jpype

    jpype.startJVM(classpath=alto.split(":"))
    report("From text to the best derivation", [_compare(case, seconds) for case in _cases(data)], work / "alto.json")


if __name__ == "__main__":
    main()
