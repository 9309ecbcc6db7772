import json
import re

import pytest

import vanda_py as vp


def test_an_empty_side(vanda, write):
    result = vanda("align", "--corpus", write("corpus", "hund ||| dog\n||| cat\nmaus ||| mouse\n"))
    assert result.stdout == "0-0\n\n0-0\n"
    assert "an empty side get no links: line 2" in result.stderr


def test_a_no_break_space_is_part_of_a_word_in_every_stage(vanda, write, tmp_path):
    corpus = ["--corpus", write("corpus", "5\u00a0km weit ||| 5\u00a0km far\nweit ||| far\n")]
    vanda("align", *corpus, "-o", "links")
    assert (tmp_path / "links").read_text() == "0-0 1-1\n0-0\n"
    for name in ("table.gz", "rules.irtg"):
        vanda("extract", *corpus, "--alignments", "links", "-o", name, "--write-weights", "weights", "--force")
    for model in (["table.gz", "--weights", "weights"], ["rules.irtg"]):
        assert vanda("decode", *model, input="weit 5\u00a0km\n").stdout == "far 5\u00a0km\n"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"corpus": "eins ||| one\nzwei||| two\n"}, "corpus:2: expected one |||"),
        ({"corpus": "eins\tone\nzwei\ttwo\t2\n"}, "corpus:2: expected one tab"),
        ({"source": "a\nb\nc\n", "target": "x\ny\n"}, "source has 3 lines, but target has 2"),
        ({"source": "a\rb\r", "target": "x\ny\n"}, "source:1: a carriage return"),
        (
            {"corpus": "guten tag ||| hello\n", "alignments": "0-0 1-1\n"},
            "alignments:1: link 1-1 is outside the pair: target length 1",
        ),
        ({"corpus": "a ||| x\n", "alignments": "0:0\n"}, "alignments:1: '0:0' is not a link"),
        ({"corpus": "a ||| x\nb ||| y\n", "alignments": "0-0\n"}, "the corpus has 2 lines, but alignments has 1"),
        (
            {"corpus": "a ||| x\n", "dev-source": "a\nb\n", "dev-target": "x\n"},
            "dev-source has 2 lines, but dev-target has 1",
        ),
        ({"corpus": ""}, "too few sentence pairs"),
    ],
)
def test_bad_training_text_writes_nothing(files, message, vanda, write, tmp_path):
    options = [part for name, text in files.items() for part in (f"--{name}", write(name, text).name)]
    assert message in vanda("train", *options, "-o", "model", status=1).stderr
    assert {path.name for path in tmp_path.iterdir()} == set(files)


def test_an_existing_output_is_kept(vanda, write):
    text = write("text", "a b\n")
    assert "--force" in vanda("lm", text, "-o", text, status=2).stderr
    assert text.read_text() == "a b\n"


def test_an_empty_hypothesis_counts(vanda, write):
    lines = vanda("score", write("reference", "a b c d\ne f g h\n"), input="a b c d\n\n").stdout.splitlines()
    assert [line.split()[:2] for line in lines] == [["BLEU", "36.79"], ["chrF2", "55.56"], ["TER", "50.00"]]
    assert "nrefs:1|case:mixed|eff:no|tok:none" in lines[0]


def test_unequal_line_counts(vanda, write):
    write("reference", "a\n")
    assert (
        "standard input has 2 lines, but reference has 1"
        in vanda("score", "reference", input="a\nb\n", status=1).stderr
    )


def test_paired_bootstrap(vanda, write):
    good = "".join(f"this is sentence {n} here\n" for n in range(40))
    reference, worse = write("reference", good), write("worse", good.replace("1 here", "1 there"))

    def p_value(system, baseline):
        result = vanda("score", reference, "--input", system, "--baseline", baseline, "--metric", "bleu", "--json")
        return json.loads(result.stdout)[0]["p_value"]

    assert p_value(reference, worse) < 0.1
    assert p_value(worse, worse) == 1


def test_a_treebank_serves_every_stage(vanda, write, tmp_path):
    vanda("examples", ".")
    sources, trees = (vp.read_lines(tmp_path / f"treebank.{side}") for side in ("de", "en"))
    write("leaves", "".join(" ".join(re.findall(r"([^ ()]+)\)", tree)) + "\n" for tree in trees))
    treebank = ["--source", "treebank.de", "--target", "treebank.en", "--trees"]
    assert vanda("align", *treebank).stdout == vanda("align", "--source", "treebank.de", "--target", "leaves").stdout
    vanda("lm", "treebank.en", "--trees", "-o", "from-trees")
    vp.write_arpa(vp.estimate_lm(vp.read_lines(tmp_path / "leaves"), quiet=True), tmp_path / "from-leaves")
    assert (tmp_path / "from-trees").read_text() == (tmp_path / "from-leaves").read_text()
    for output in ("model", "rules.irtg"):
        vanda("extract", *treebank, "--alignments", "treebank.links", "-o", output)
        assert vp.format_penn(vp.load_model(tmp_path / output).decoder().translate(sources[1])) == trees[1]


@pytest.mark.parametrize(
    ("second", "options", "status", "message"),
    [
        ("", ["--trees"], 0, ""),
        ("(())", ["--trees"], 0, ""),
        ("(S (N y)", ["--trees"], 1, "trees:2: not a tree"),
        ("S('y z')", ["--trees"], 1, "trees:2: a leaf has a blank"),
        ("", ["--trees", "--memory=1G"], 2, "--memory does not go with --trees"),
        ("", ["--compose=2"], 2, "--compose needs --trees"),
    ],
)
def test_extracting_from_odd_trees(second, options, status, message, vanda, write, tmp_path):
    files = {
        "source": ("words", "a\nb\n"),
        "target": ("trees", f"(S (N x))\n{second}\n"),
        "alignments": ("links", "0-0\n\n"),
    }
    named = [f"--{option}={write(*file).name}" for option, file in files.items()]
    assert message in vanda("extract", *named, *options, "-o", "out", status=status).stderr
    assert (tmp_path / "out").exists() == (status == 0)


def test_tuning_speaks_the_dialect_of_moses(vanda, write, tmp_path):
    table = write("table", "a [X] ||| w x y z [X] ||| 0.1 ||| 0-0\na [X] ||| p q r s [X] ||| 0.9 ||| 0-0\n")
    weights = write("moses.ini", "[weight]\nTranslationModel0= 0.2\nTranslationModel1= 0\nUnknownWordPenalty0= 0.01\n")
    dev = ["--dev-source", write("de", "a\na b\n"), "--dev-target", write("en", "w x y z\nw x y z b\n")]
    vanda("tune", table, "--dialect=moses", "--weights", weights, *dev, "--rounds=2", "-o", "tuned")
    tuned = vp.read_weights(tmp_path / "tuned", "moses")
    assert (tuned["UnknownWordPenalty0"], "WordPenalty0" in tuned, "WordPenalty" in tuned) == (0.01, True, False)
    assert vanda("decode", table, "--dialect=moses", "--weights=tuned", input="a\n").stdout == "w x y z\n"
