import json
import math

import pytest

import vanda_py as vp


@pytest.fixture
def examples(root, tmp_path):
    for path in (root / "grammars").glob("[!_]*.*"):
        (tmp_path / path.name).write_bytes(path.read_bytes())


def test_several_inputs_and_bad_lines(vanda, examples):
    lines = [
        "dat Jan Piet zag zwemmen\tthat Jan saw Piet swim",
        "dat Jan Piet zag zwemmen\tthat Piet saw Jan swim",
        "",
        "dat Jan Piet zag zwemmen",
    ]
    result = vanda(
        "decode", "tag.irtg", "--from", "nl", "--from", "en", "--tree-format", "penn", input="\n".join(lines), status=1
    )
    assert result.stdout == "(S (NP Jan) (VP saw (S (NP Piet) (VP swim))))\n\n\n\n"
    assert result.stderr == (
        "vanda-py: warning: line 2: no parse\n"
        "vanda-py: error: line 4: expected 2 tab-separated inputs, but there are 1\n"
    )
    result = vanda("decode", "stsg.irtg", input="\nS(NP(he)\n", status=1)
    assert result.stderr.startswith("vanda-py: error: line 2: not a tree")
    assert "has no rows" in vanda("decode", "amr.irtg", "--lm", "ente.arpa", status=1).stderr


def test_parse_prints_statistics_or_the_reason(vanda, examples):
    result = vanda("parse", "syntax.irtg", "--json", input="der Hund schläft\nder Hund bellt die Katze\n")
    first, second = map(json.loads, result.stdout.splitlines())
    assert (first["derivations"], first["expected"], second["derivations"]) == (
        1,
        {"RuleWeight": pytest.approx(first["best"])},
        0,
    )
    assert "line 2: no parse; unknown words: bellt; largest spans covered: 0-2 'der Hund' (NP), 3-5" in result.stderr


def test_a_written_forest_decodes_like_its_input(vanda, examples, tmp_path):
    model = ["pets.scfg", "--weights", "pets.weights", "--lm", "pets.arpa"]
    vanda("parse", *model, "--prune", 0.01, "-o", "forests", input="bello schläft")
    ours, theirs = (
        vanda("decode", *each, "--kbest", 1, input="bello schläft").stdout.split(" ||| ")
        for each in (["forests/0.irtg"], model)
    )
    assert (ours[1], float(ours[3])) == (theirs[1], pytest.approx(float(theirs[3])))


def test_parse_names_a_diverging_cycle(vanda, write):
    result = vanda("parse", write("g.irtg", "interpretation s: string S! -> loop(S) [s] ?1 S -> a [s] a"), input="a")
    assert "derivations=infinite best=0 total=infinite" in result.stdout
    assert "S -> loop(S)" in result.stdout


def test_counting_recovers_the_weights_that_samples_were_drawn_with(vanda, examples, write, tmp_path):
    write("corpus", vanda("sample", "tag.irtg", "-n", 1500, "--seed", 1, "--annotated").stdout)
    vanda("em", "tag.irtg", "--corpus", "corpus", "-o", "counted.irtg")
    counted, original = (vp.load(tmp_path / name).scores for name in ("counted.irtg", "tag.irtg"))
    assert list(map(math.exp, counted)) == pytest.approx(list(map(math.exp, original)), abs=0.03)


def test_em_says_what_it_leaves_out(vanda, examples, tmp_path):
    result = vanda("em", "tag.irtg", "-o", "new.irtg", input="dat Jan Jan zag zwemmen\n\nzag\n")
    assert "left out: 3\n" in result.stderr
    assert "3 rules have probability 0" in result.stderr
    assert [rule.label for rule in vp.load(tmp_path / "new.irtg").rules()] == ["swim", "saw", "jan"]


def test_a_binarized_table_decodes_alike(vanda, write):
    table = write("table", "[X] ||| [A] [A] b [A] ||| [3] [1] [2] ||| F=1\n[A] ||| a ||| x\n[A] ||| c ||| y\n")
    vanda("binarize", table, "-o", "binary")
    assert json.loads(vanda("inspect", "binary", "--json").stdout)["ranks"] == {"0": 3, "1": 1, "2": 3}
    weights = write("weights", "F 1\nGlue 0\nPassThrough -1\n")
    assert vanda("decode", "binary", "--weights", weights, input="a a b c").stdout == "y x x\n"


def test_tables_for_one_line_add_to_the_model(vanda, rot, write):
    write("own table", "[X] ||| blau rot ||| purple ||| F=5\n")
    lines = '<seg id="7" grammar="own table">rot blau rot</seg>\nblau rot\n<seg grammar="absent">rot</seg>\n'
    result = vanda("decode", *rot, "--input-format", "sgml", "--kbest", 1, input=lines, status=1)
    assert (
        result.stdout == "7 ||| red purple ||| F=6 Glue=1 ||| 6\n1 ||| blau red ||| F=1 Glue=1 PassThrough=1 ||| 0\n\n"
    )
    assert "line 3: absent: cannot be read" in result.stderr
