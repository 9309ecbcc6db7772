"""Outputs that are not plain files, and standard streams that are closed, full or not UTF-8."""

import os
import stat
import subprocess

import pytest

import vanda_py as vp
from vanda_py import files


@pytest.fixture
def shell(program, tmp_path):
    def run(command, status):
        script = command.replace("vanda-py", program)
        result = subprocess.run(["bash", "-c", script], cwd=tmp_path, capture_output=True, encoding="utf-8")
        assert (result.returncode, "Traceback" in result.stderr) == (status, False), result.stderr
        assert "Exception" not in result.stderr
        return result

    return run


def test_a_pipe_is_written_to_and_stays_one(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        vp.write_weights({"F": 1}, tmp_path / "pipe")
        assert reader.read() == "F 1.0\n"
    assert stat.S_ISFIFO((tmp_path / "pipe").stat().st_mode)


def test_a_replaced_file_stays_private(write):
    path = write("weights", "")
    path.chmod(0o600)
    vp.write_weights({"F": 1}, path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_standard_output_by_name_adds_to_the_file_that_it_is_tied_to(shell, write):
    write("g.irtg", "interpretation s: string\ninterpretation t: string\nS! -> r [s] a [t] b\n")
    log = write("log", "earlier\n")
    shell("vanda-py convert g.irtg -o /dev/fd/1 >> log", 0)
    assert log.read_text().startswith("earlier\n[S] ||| a ||| b")


def test_two_outputs_cannot_be_one_file(vanda, write):
    corpus = ["--corpus", write("corpus", "a ||| b\n"), "--alignments", write("links", "0-0\n")]
    assert "different names" in vanda("extract", *corpus, "-o", "same", "--write-weights", "./same", status=2).stderr


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("vanda-py score text --input text > /dev/full", "No space left"),
        ("vanda-py --help > /dev/full", "No space left"),
        ("vanda-py score text <&-", "standard input"),
        ("vanda-py score text --input text >&-", "is closed"),
    ],
)
def test_a_full_or_closed_stream_gets_a_message(command, message, shell, write):
    write("text", "a b c d\n")
    assert message in shell(command, 1).stderr


def test_output_is_utf_8_and_has_no_messages_whatever_the_streams(shell, write):
    write("g.irtg", "interpretation s: string\nS! -> r [s] '犬'\n")
    assert shell("PYTHONIOENCODING=cp1252 vanda-py sample g.irtg", 0).stdout == "犬\n"
    assert shell("echo cat | vanda-py decode g.irtg 2>&-", 0).stdout == "\n"


@pytest.mark.parametrize("read", [files.read_lines, files.read_text])
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16", "latin-1"])
def test_other_encodings_are_refused_with_the_remedy(read, encoding, write):
    with pytest.raises(vp.FormatError, match=r":1: this is not UTF-8 text; save it"):
        read(write("text", "Bär\n".replace("ä", "ä" if encoding == "latin-1" else "a").encode(encoding)))


def test_forests_of_an_earlier_run_are_removed(vanda, write, tmp_path):
    grammar = write("g.irtg", "interpretation s: string\nS! -> r [s] a\n")
    (tmp_path / "out").mkdir()
    for name in ("0.irtg", "1.irtg", "2.irtg", "notes.irtg"):
        write(f"out/{name}", "old")
    vanda("parse", grammar, "-o", "out", "--force", input="a\nb\n")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["0.irtg", "notes.irtg"]
