"""The peers' own test cases, with the peers' own answers."""

import gzip
import json
import math
import statistics

import pytest

import vanda_py as vp


def test_alto_cases(shared):
    folder = shared / "conformance/alto"
    cases = [json.loads(line) for line in (folder / "expected.jsonl").read_text().splitlines()]
    grammars = {name: vp.load(folder / name) for name in {case["grammar"] for case in cases}}
    assert len(cases) == 155
    for case in cases:
        grammar, inputs = grammars[case["grammar"]], case["input"]
        for forest in (
            vp.joint_product(grammar, inputs),
            vp.joint_product(grammar, dict(reversed(inputs.items()))),
            vp.Decoder(grammar, source=next(iter(inputs))).forest(inputs),
        ):
            assert vp.count_derivations(forest) == case["derivation_count"], case
            if forest:
                best = vp.knuth(forest)
                outputs = {name: str(best.value(name)) for name in case["outputs"]}
                assert math.exp(best.score) == pytest.approx(case["best_weight"], rel=1e-6), case
                if case["tie"]:
                    assert outputs in case.get("tied_outputs", [outputs]), case
                else:
                    assert (outputs, best.tree) == (case["outputs"], vp.parse_tree(case["derivation"]))


def test_cdec_australia(shared):
    folder = shared / "conformance/cdec/australia"
    grammar = vp.load(folder / "australia.scfg.gz", weights=folder / "weights", pass_through=False)
    forest = vp.input_product(grammar, (folder / "input.txt").read_text().split("|||")[0], max_span=10)
    assert f"{vp.count_derivations(forest):.5e}" == "3.79555e+28"
    assert vp.knuth(forest).score == pytest.approx(-12.7893, abs=1e-4)
    assert (
        vp.knuth(forest).value() == "australia is have diplomatic relations with north korea one of the few countries ."
    )


def test_cdec_controlled_synparse(shared, vanda, write):
    def normalized(text):
        return sorted(
            (n, words, sorted(values.split()), score)
            for n, words, values, score in (line.split(" ||| ") for line in text.splitlines())
        )

    folder = shared / "conformance/cdec/controlled_synparse"
    options = ["--weights", write("weights", ""), "--no-pass-through", "--kbest", 100]
    result = vanda("decode", folder / "scfg.biparse.gz", *options, input=(folder / "input.txt").read_text())
    assert normalized(result.stdout) == normalized((folder / "gold.stdout").read_text())


def test_cdec_scores_on_the_reference_system(shared, vanda):
    folder = shared / "data/reference-de-en"
    model = [folder / "grammar.scfg.xz", "--lm", folder / "lm.arpa.xz", "--weights", folder / "weights"]
    sources = gzip.decompress((shared / "data/multi30k/test2016.de.gz").read_bytes())
    result = vanda("decode", *model, "--json", input=sources)
    ours = [json.loads(line)["hypotheses"][0] for line in result.stdout.splitlines()]
    theirs = [line.split(" ||| ") for line in (folder / "cdec-pop200.best").read_text().splitlines()]
    gains = [best["score"] - float(fields[3]) for best, fields in zip(ours, theirs, strict=True)]
    assert sum(abs(gain) <= 0.002 for gain in gains) >= 950
    assert statistics.fmean(gains) >= -0.002
    weights = vp.read_weights(folder / "weights")
    for best in ours:
        assert sum(weights[name] * value for name, value in best["features"].items()) == pytest.approx(best["score"])
    vanda("compile", *model, "-o", "model")
    assert vanda("decode", "model", "--json", "--jobs", 1, input=sources).stdout == result.stdout


def test_cdec_lattice(shared, vanda):
    def parsed(text):
        rows = [line.split(" ||| ") for line in text.splitlines()]
        return {
            (n, words): dict(pair.split("=") for pair in [*values.split(), f"score={score}"])
            for n, words, values, score in rows
        }

    folder = shared / "conformance/cdec/lattice"
    options = ["--weights", folder / "weights", "--no-pass-through", "--kbest", 1000, "--input-format", "plf"]
    ours = vanda("decode", folder / "lattice.scfg", *options, input=(folder / "input.txt").read_text()).stdout
    gold = (folder / "gold.stdout").read_text()
    assert (ours.count("\n"), parsed(ours).keys()) == (gold.count("\n"), parsed(gold).keys())
    for key, values in parsed(gold).items():
        assert {n: float(v) for n, v in parsed(ours)[key].items()} == pytest.approx(
            {n: float(v) for n, v in values.items()}, rel=1e-5
        )
