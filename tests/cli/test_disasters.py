"""Ctrl-C, kills and full disks, in real processes."""

import os
import signal
import subprocess
import sys

import pytest

import vanda_py as vp
from vanda_py import files

# Runs a command once to the end, which also loads its kernels, and then in forks that fail over a copy of `earlier`.
DISASTERS = """
import itertools, os, resource, shutil, signal, sys
from pathlib import Path
from vanda_cli.main import main

def attempt(output, prepare):
    (shutil.copytree if Path("earlier").is_dir() else shutil.copy)("earlier", output)
    if not (child := os.fork()):
        prepare()
        main([*sys.argv[1:], "--force", "-o", output])
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

def kill_at(step):
    steps = itertools.count()
    def hook(event, arguments):
        changes = event in ("os.mkdir", "os.rename", "os.remove", "os.rmdir") or event == "open" and arguments[2] & 1
        if changes and "killed" in str(arguments[0]) and ".training" not in str(arguments[0]) and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)
    sys.addaudithook(hook)

assert main([*sys.argv[1:], "-o", "new"], standalone_mode=False) is None
size = max(path.stat().st_size for path in [*Path("new").glob("*")] or [Path("new")])
for room in (0, size // 2, size - 1):
    assert attempt(f"full-{room}", lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))) == 1
for step in itertools.count():
    if (status := attempt(f"killed-{step}", lambda: kill_at(step))) != -signal.SIGKILL:
        sys.exit(status)
"""


def contents(path):
    return {each.name: each.read_bytes() for each in path.iterdir()} if path.is_dir() else path.read_bytes()


def meaning(path):
    return vp.load_model(path).decoder().translate("rot") if path.is_dir() else vp.read_weights(path)


@pytest.mark.parametrize("command", ["train", "compile", "tune"])
def test_a_kill_at_any_step_or_a_full_disk_leaves_a_whole_model(command, rot, write, tmp_path):
    dev = ["--dev-source", write("de", "rot\n"), "--dev-target", write("en", "red\n"), "--rounds=1", "--jobs=1"]
    arguments = {"train": ["--source=de", "--target=en", *dev], "compile": rot, "tune": [*rot, *dev]}[command]
    if command == "tune":
        write("earlier", "F 7\n")
    else:
        vp.load_model(write("old", "[X] ||| rot ||| crimson\n"), weights={"PassThrough": -1, "Glue": 0}).save(
            tmp_path / "earlier"
        )
    result = subprocess.run(
        [sys.executable, "-c", DISASTERS, command, *arguments], cwd=tmp_path, capture_output=True, text=True
    )
    assert (result.returncode, "Traceback" in result.stderr) == (0, False), result.stderr
    assert result.stderr.count("File too large") == 3

    def outputs(prefix):
        return [path for path in tmp_path.glob(f"{prefix}-*") if path.suffix != ".training"]

    assert [contents(path) for path in outputs("full")] == [contents(tmp_path / "earlier")] * 3
    left, earlier, new = list(map(meaning, outputs("killed"))), meaning(tmp_path / "earlier"), meaning(tmp_path / "new")
    assert left.count(earlier) >= 2
    assert left.count(earlier) + left.count(new) == len(left) > left.count(earlier)


def interrupted(command, cue, folder, ending=signal.SIGINT, **environment):
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, cwd=folder, env=os.environ | environment
    ) as process:
        try:
            next(line for line in process.stderr if cue in line)
            process.send_signal(ending)
            return process.wait(60), process.stderr.read().splitlines()
        finally:
            process.kill()


@pytest.mark.parametrize(("ending", "status"), [(signal.SIGINT, 1), (signal.SIGTERM, 143)])
def test_a_signal_ends_a_command_inside_an_endless_kernel_and_leaves_nothing(ending, status, write, tmp_path):
    script = """
import sys, threading, numba, numpy, vanda_py.files
from vanda_cli.main import main

@numba.njit("void(float64[:])", nogil=True)
def spin(values):
    while values[0] < 2:
        values[0] = numpy.sin(values[0])

def endless(*_):
    threading.Timer(0.2, print, ["spinning"], {"file": sys.stderr}).start()
    with vanda_py.files.write_atomically("lm"):
        spin(numpy.zeros(1))

sys.modules["vanda_py.training.ngrams.kneser_ney"].write_ngrams = endless
main(["lm", "text", "-o", "lm", "--scratch", "."])
"""
    write("text", "a b\n")
    assert interrupted([sys.executable, "-c", script], "spinning", tmp_path, ending) == (status, ["", "Aborted!"])
    assert [path.name for path in tmp_path.iterdir()] == ["text"]


def test_ctrl_c_ends_a_first_run_while_it_compiles(program, write, tmp_path):
    command = [program, "train", "--corpus", write("corpus", "a ||| b\nc ||| d\n"), "-o", "model"]
    status, lines = interrupted(command, "compiling", tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache"))
    assert (status, lines[-1], (tmp_path / "model").exists()) == (1, "Aborted!", False)


def test_a_second_training_to_the_same_output_is_refused(vanda, write, tmp_path):
    with files.checkpoints_for(tmp_path / "model") as folder:
        (folder / "stages-1").mkdir()
        result = vanda("train", "--corpus", write("corpus", "a ||| b\nc ||| d\n"), "-o", "model", status=1)
        assert "another training" in result.stderr
        assert (folder / "stages-1").exists()
    assert [path.name for path in tmp_path.iterdir()] == ["corpus"]
