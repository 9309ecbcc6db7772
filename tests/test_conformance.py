"""The peers' own test cases, with the peers' own answers."""

import gzip
import json
import math
import statistics
from collections import Counter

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


def test_cdec_australia_constrained(shared, vanda):
    folder = shared / "conformance/cdec/australia"
    model = [folder / "australia.scfg.gz", "--weights", folder / "weights", "--no-pass-through", "--max-span", 10]
    sentence, lattice = (folder / "input.txt").read_text().split(" ||| ")
    assert "nodes=77 edges=244232 " in vanda("parse", *model, input=sentence).stdout
    both = ["--from", "source", "--from", "target", "--input-format", "text", "--input-format", "plf"]
    assert " derivations=279358 " in vanda("parse", *model, *both, input=f"{sentence}\t{lattice}").stdout


def test_cdec_mcle_gradient(shared):
    folder = shared / "conformance/cdec/mcle_gradient"
    grammar = vp.load(folder / "test.grammar.gz", weights=folder / "weights", glue=False, pass_through=False)
    objective, gradient, counts = 0.0, Counter(), []
    for line in (folder / "input.txt").read_text().splitlines():
        source, target = line.split(" ||| ")
        free = vp.input_product(grammar, source)
        for sign, forest in ((1, free), (-1, vp.input_product(free, target))):
            objective += sign * vp.InsideOutside(forest).total
            gradient.update({name: -sign * value for name, value in vp.expected_features(forest).items()})
            counts.append(vp.count_derivations(forest))
    gold, entries = (folder / "gold.stdout").read_text().split("**OBJ**=")[1].split(";")
    # cdec's gradient is that of the likelihood. It prints each value's logarithm, after (-) if it is negative.
    logs = dict(entry.split("=") for entry in entries.split())
    expected = {
        name: (-1 if log.startswith("(-)") else 1) * math.exp(float(log.removeprefix("(-)")))
        for name, log in logs.items()
    }
    assert counts == [
        int(line.split()[1]) for line in (folder / "gold.statistics").read_text().splitlines() if "paths" in line
    ]
    assert objective == pytest.approx(float(gold), abs=1e-5)
    assert dict(gradient) == pytest.approx(expected, abs=1e-5)


def test_cdec_multigram(shared, vanda, write):
    folder = shared / "conformance/cdec/multigram"
    for name in ("g1.scfg", "g2.scfg"):
        write(name, (folder / name).read_bytes())
    options = ["--weights", folder / "weights", "--no-pass-through", "--input-format", "sgml"]
    text = (folder / "input.txt").read_text()
    assert vanda("decode", *options, input=text).stdout == (folder / "gold.stdout").read_text()
    assert "nodes=11 edges=12 derivations=2 " in vanda("parse", *options, input=text).stdout


def joshua(shared, vanda, name, tables, weights, *options, input="input.txt"):
    folder = shared / "conformance/joshua"
    model = [folder / name / table for table in (tables, "glue-grammar")]
    model += ["--dialect", "joshua", "--weights", folder / name / weights, "--lm", folder / "lm.gz"]
    result = vanda("decode", *model, *options, input=(folder / name / input).read_bytes())
    return [(int(f[0]), f[1], float(f[-1])) for f in (line.split(" ||| ") for line in result.stdout.splitlines())]


def test_joshua_k_best_extraction(shared, vanda):
    ours = joshua(shared, vanda, "kbest_extraction", "grammar", "joshua.config", "--kbest", 3126, "--unique", "--exact")
    lines = (shared / "conformance/joshua/kbest_extraction/output.scores.gold").read_text().splitlines()
    theirs = {words: float(score) for _, words, score in (line.split(" ||| ") for line in lines[:3125])}
    assert ours[3125][2] >= float(lines[3125].split(" ||| ")[2]) - 2e-3
    assert {words: score for _, words, score in ours[:3125]} == pytest.approx(theirs, abs=2e-3)


def test_joshua_n_ary(shared, vanda):
    ours = joshua(shared, vanda, "n-ary", "grammar", "weights", "--kbest", 1)
    assert [f"{score:.3f} {words}" for _, words, score in ours] == vp.read_lines(
        shared / "conformance/joshua/n-ary/output.gold"
    )


def test_joshua_bengali(shared, vanda):
    ours = joshua(
        shared, vanda, "bn-en-hiero", "grammar.gz", "joshua.config", "--kbest", 10, "--unique", input="input.bn"
    )
    gold = [
        line.strip('"').split(" ", 1) for line in vp.read_lines(shared / "conformance/joshua/bn-en-hiero/output.gold")
    ]
    lists = [[(words, score) for number, words, score in ours if number == line] for line in range(100)]
    agreed = 0
    for own in lists:
        theirs, gold = [(words, float(score)) for score, words in gold[: len(own)]], gold[len(own) :]
        assert own[0][1] >= theirs[0][1] - 0.002
        agreed += own[0] == (theirs[0][0], pytest.approx(theirs[0][1], abs=0.002))
    assert not gold
    assert agreed >= 90
