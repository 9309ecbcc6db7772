import bz2
import gzip
import json
import lzma
import math
import signal
import subprocess

import pytest


def hypotheses(result):
    return [json.loads(line)["hypotheses"] for line in result.stdout.split("\n")[:-1]]


def test_text_that_looks_like_grammar_syntax(vanda, rot):
    [[best]] = hypotheses(vanda("decode", *rot, "--json", input="rot [X] [X,1] [7]\n"))
    assert best == {
        "output": "red [X] [X,1] [7]",
        "score": -2,
        "features": {"F": 1, "PassThrough": 3, "Glue": 3},
        "derivation": "glue(glue(glue(glue-start(r1),pass-through),pass-through),pass-through)",
        "alignment": [[0, 0], [1, 1], [2, 2], [3, 3]],
    }


def test_text_that_looks_like_markup(vanda, rot):
    result = vanda("decode", *rot, input="((( rot\nrot ||| rot\n\nrot")
    assert (result.stdout, result.stderr) == ("((( red\nred ||| red\n\nred\n", "")


def test_only_spaces_and_tabs_separate_words_and_only_line_feeds_lines(vanda, rot):
    text = "5\u00a0rot\trot\u2028rot\x0crot  rot\n"
    assert (
        vanda("decode", *rot, input=text, LC_ALL="C", PYTHONIOENCODING="ascii").stdout
        == "5\u00a0rot rot\u2028rot\x0crot red\n"
    )


@pytest.mark.parametrize("cycle", ["", "[A] ||| [B,1] ||| [1] ||| U=1\n"])
@pytest.mark.parametrize("order", [1, -1])
def test_unary_rules_spread_over_files(vanda, write, order, cycle):
    tables = [
        write("one", "[X] ||| [B,1] ||| [1] ||| U=1\n"),
        write("two", f"[B] ||| [A,1] ||| [1] ||| U=1\n[A] ||| tee ||| tea\n{cycle}"),
    ]
    result = vanda(
        "decode",
        *tables[::order],
        "--weights",
        write("w", "U -1\nPassThrough -9"),
        "--kbest",
        1,
        input="tee\n",
    )
    assert result.stdout == "0 ||| tea ||| U=2 ||| -2\n"


@pytest.mark.parametrize("with_model", [False, True])
def test_an_improving_cycle_is_named(vanda, write, root, with_model):
    table = write(
        "t",
        "[X] ||| [B,1] ||| [1]\n[B] ||| [A,1] ||| [1] ||| U=1\n[A] ||| tee ||| tea\n[A] ||| [B,1] ||| [1] ||| U=1",
    )
    options = [
        "--weights",
        write("w", "U 1\nLanguageModel 1"),
        *["--lm", root / "grammars/ente.arpa"] * with_model,
    ]
    result = vanda("decode", table, *options, input="tee\nother\n", status=1)
    assert result.stdout == "\nother\n"
    assert all(part in result.stderr for part in ("error: line 1", "B -> r2(A)", "A -> r4(B)"))


@pytest.mark.parametrize(
    ("suffix", "pack"), [("", bytes), (".gz", gzip.compress), (".bz2", bz2.compress), (".xz", lzma.compress)]
)
def test_windows_files_in_any_compression(vanda, write, root, suffix, pack):
    def windows(name):
        return b"\xef\xbb\xbf" + (root / "grammars" / name).read_bytes().rstrip().replace(b"\n", b"\r\n")

    for names in (
        ["pets.scfg", "--lm", "pets.arpa", "--weights", "pets.weights"],
        ["ente.irtg", "--lm", "ente.arpa"],
    ):
        text = names[0][:4] + ".txt"
        clean = [n if n[0] == "-" else root / "grammars" / n for n in names]
        saved = [n if n[0] == "-" else write(n + suffix, pack(windows(n))) for n in names]
        expected = vanda("decode", *clean, "--kbest", 3, input=(root / "grammars" / text).read_bytes()).stdout
        assert vanda("decode", *saved, "--kbest", 3, input=windows(text)).stdout == expected != ""


def test_the_same_bytes_for_any_jobs_and_hash_seed(vanda, rot, write):
    extra = write("extra", "[X] ||| rot ||| crimson ||| F=1\n")
    runs = [
        vanda(
            "decode",
            *rot,
            extra,
            "--kbest",
            4,
            "--jobs",
            n,
            input="rot rot rot\n" * 200,
            PYTHONHASHSEED=str(n),
        )
        for n in (1, 2, 7)
    ]
    assert len({run.stdout for run in runs}) == 1
    assert runs[0].stdout.count("||| red red red |||") == 200


def test_a_very_long_line(vanda, rot, root):
    for options in ([], ["--lm", root / "grammars/ente.arpa"]):
        assert vanda("decode", *rot, *options, input="rot " * 2000).stdout == " ".join(["red"] * 2000) + "\n"


def test_refused_lines_keep_their_place(vanda, rot):
    result = vanda(
        "decode",
        *rot,
        input=b"rot\n" + b"rot " * 5001 + b"\n\xff\nrot\rrot\n" + b"x" * 2**25 + b"\nrot\n",
        status=1,
    )
    assert result.stdout == "red\n\n\n\n\nred\n"
    messages = [
        "line 2: the input has 5,001 words",
        "line 3: this is not UTF-8",
        "line 4: a carriage",
        "line 5: the line has more",
    ]
    assert all(message in result.stderr for message in messages)


@pytest.mark.parametrize(
    ("options", "empty"), [([], ""), (["--kbest", 2], ""), (["--json"], '{"id": 0, "hypotheses": []}')]
)
def test_no_parse_is_a_warning(vanda, rot, options, empty):
    result = vanda("decode", *rot, "--no-pass-through", *options, input="rot blau grün\nrot\n")
    assert result.stdout.split("\n")[0] == empty
    assert result.stdout.count("\n") == 2
    assert "warning: line 1: no parse; unknown words: blau, grün\n" in result.stderr


def test_bad_files_stop_the_run_before_any_output(vanda, rot, write):
    for arguments, message in [
        (
            [write("typo.irtg", "interpretation s: string\nS! -> r [s] *(a,b))\nS -> q [s] c")],
            "typo.irtg:2:19: unexpected ')'",
        ),
        ([rot[0]], "needs weights"),
        ([rot[0], "--weights", write("bad", "F one")], "bad:1: "),
        ([*rot, "--lm", rot[0]], "rot.scfg:1: expected \\data\\"),
        ([*rot, "--to", "fr"], "no interpretation 'fr'; it has source, target"),
        ([*rot, "typo.irtg"], "a model is one"),
        (["."], "not a model directory"),
    ]:
        result = vanda("decode", *arguments, input="rot\n", status=1)
        assert (result.stdout, message in result.stderr) == ("", True), result.stderr


def test_missing_and_unused_weights_get_one_warning_each(vanda, rot, write):
    result = vanda(
        "decode", rot[0], "--weights", write("w", "Typo 1\nPassThrough -1\nWordPenalty 0"), input="rot\nrot\n"
    )
    assert result.stderr.splitlines() == [
        "vanda-py: warning: features without a weight count 0: F, Glue",
        "vanda-py: warning: weights that no feature uses: Typo",
    ]


def test_language_models_multiply_into_an_irtg(vanda, root):
    grammar, model, text = root / "grammars/ente.irtg", root / "grammars/ente.arpa", "ich säge ihre Ente\n"
    [[best]] = hypotheses(vanda("decode", grammar, "--lm", model, "--lm", model, "--exact", "--json", input=text))
    assert best["features"]["LanguageModel"] == best["features"]["LanguageModel2"]
    assert math.exp(best["score"]) == pytest.approx(0.6 * 0.3 * 10 ** (2 * best["features"]["LanguageModel"]))
    assert vanda("decode", grammar, "--from", "en", input="I saw your duck\n").stdout == text


def test_search_options(vanda, write):
    table = write("t", "[X] ||| a ||| p ||| F=1\n[X] ||| a ||| q\n[X] ||| a a ||| p p\n[S] ||| a a ||| whole ||| F=-1")
    model = [table, "--weights", write("w", "F 1"), "--no-pass-through", "--kbest", 99]

    def outputs(*options):
        return sorted(
            line.split(" ||| ")[1] for line in vanda("decode", *model, *options, input="a a\n").stdout.splitlines()
        )

    assert outputs() == ["p p", "p p", "p q", "q p", "q q", "whole"]
    assert outputs("--unique") == ["p p", "p q", "q p", "q q", "whole"]
    assert outputs("--max-span", 1) == ["p p", "p q", "q p", "q q"]
    assert outputs("--table-limit", 1) == ["p p", "p p", "whole"]
    assert outputs("--no-glue") == ["whole"]


@pytest.mark.parametrize("jobs", ["1", "2"])
@pytest.mark.parametrize("ending", ["interrupt", "closed output"])
def test_as_a_coprocess(program, rot, jobs, ending):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([program, "decode", *rot, "--jobs", jobs], text=True, **pipes) as process:
        for count in (1, 2, 3):
            print("rot " * count, file=process.stdin, flush=True)
            assert process.stdout.readline().split() == ["red"] * count
        if ending == "interrupt":
            process.send_signal(signal.SIGINT)
        else:
            process.stdout.close()
            print("rot", file=process.stdin, flush=True)
        assert process.wait(60) == 1
        assert "Error" not in process.stderr.read()
