import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent

# A job in the background ignores Ctrl-C, and the commands that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def shared():
    path = ROOT / os.environ.get("VANDA_DATA", "../shared")
    if not (path / "conformance").is_dir():
        pytest.skip(f"the peers' test data is not in {path}; set VANDA_DATA to its folder")
    return path


@pytest.fixture(scope="session")
def kenlm():
    return pytest.importorskip("kenlm", reason="kenlm needs a C++ compiler, and does not build on Python 3.13")


@pytest.fixture
def write(tmp_path):
    """Write a file in the test's folder, and return its path."""

    def write(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


@pytest.fixture(scope="session")
def program():
    return str(Path(sys.executable).with_name("vanda-py"))


@pytest.fixture
def vanda(program, tmp_path):
    """Run the installed command in the test's folder."""

    def run(*arguments, input="", status=0, **environment):
        result = subprocess.run(
            [program, *map(str, arguments)],
            input=input if isinstance(input, bytes) else input.encode(),
            capture_output=True,
            cwd=tmp_path,
            env=os.environ | environment,
            timeout=300,
        )
        result.stdout = result.stdout.decode()
        result.stderr = "".join(
            line for line in result.stderr.decode().splitlines(True) if "compiling kernels" not in line
        )
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr
        return result

    return run


@pytest.fixture
def rot(write):
    """The arguments for a table with the one rule rot -> red."""
    table = write("rot.scfg", "[X] ||| rot ||| red ||| F=1\n")
    return [table, "--weights", write("rot.weights", "F 1\nPassThrough -1\nGlue 0\n")]
