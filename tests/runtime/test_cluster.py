"""Runs on a real scheduler and two worker processes, started as a user would, on the loopback interface."""

import contextlib
import itertools
import json
import os
import queue
import signal
import socket
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import distributed
import numpy as np
import pytest

import vanda_py as vp
from vanda_cli.main import main

pytestmark = pytest.mark.filterwarnings("ignore::vanda_py.VandaWarning")

DASK = str(Path(sys.executable).with_name("dask"))


class Loopback:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.start("scheduler", "--port=0", "--dashboard-address=127.0.0.1:0", "--scheduler-file=scheduler.json")
        wait_until(
            lambda: (folder / "scheduler.json").exists() and (folder / "scheduler.json").read_text().endswith("}")
        )
        self.address = json.loads((folder / "scheduler.json").read_text())["address"]

    def start(self, *arguments):
        command = [DASK, *arguments, "--host=127.0.0.1", "--no-dashboard"]
        self.processes.append(subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL))

    def workers(self):
        """Replace the workers that were killed, and return the two."""
        while len(alive := [process for process in self.processes[1:] if process.poll() is None]) < 2:
            self.start("worker", self.address, "--nthreads=1", "--no-nanny", "--dashboard-address=127.0.0.1:0")
        with vp.Cluster(self.address) as cluster:
            wait_until(lambda: cluster.thread_count() == 2)
        return alive

    def stop(self):
        for process in self.processes:
            process.kill()
            process.wait()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(scope="module")
def loopback(tmp_path_factory):
    running = Loopback(tmp_path_factory.mktemp("cluster"))
    yield running
    running.stop()


@pytest.fixture
def cluster(loopback, tmp_path):
    loopback.workers()
    with vp.Cluster(loopback.address, tmp_path) as connected:
        yield connected


@pytest.fixture
def corpus(root):
    def path(part, side):
        return root / f"grammars/tiny-{part}.{side}"

    return [vp.read_lines(path(part, side)) for part in ("train", "dev") for side in ("de", "en")]


def contents(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def test_both_workers_make_their_function_once_and_get_large_arrays_by_file(loopback, cluster, tmp_path):
    def make(squares):
        identity = os.getpid(), time.perf_counter_ns()
        return lambda number: (time.sleep(0.002), squares[number], identity)[1:]

    function = vp.PerProcess(make, np.arange(100_000) ** 2)
    results = vp.map_in_order(function, range(400), cluster, ahead=4)
    found = [next(results)]
    assert [path.stat().st_size for path in tmp_path.glob("*/*")] == [800_000]
    squares, makers = zip(*found, *results, strict=True)
    assert list(squares) == [number**2 for number in range(400)]
    assert sorted(pid for pid, _ in set(makers)) == sorted(worker.pid for worker in loopback.workers())
    assert not list(tmp_path.iterdir())


def test_input_may_be_interactive_or_endless(cluster):
    asked, numbers = queue.SimpleQueue(), itertools.count()
    answers = vp.map_in_order(abs, iter(asked.get, None), cluster)
    for number in (1, 2, None):
        asked.put(number and -number)
        assert next(answers, None) == number
    assert list(itertools.islice(vp.map_in_order(abs, numbers, cluster), 10)) == list(range(10))
    assert next(numbers) < 1000


@pytest.mark.parametrize("in_input", [False, True])
def test_an_error_comes_in_its_turn(cluster, in_input):
    function, items = (abs, (6 // n for n in (1, 2, 0, 3))) if in_input else (lambda n: 6 // n, (1, 2, 0, 3))
    results = vp.map_in_order(function, items, cluster)
    assert [next(results), next(results)] == [6, 3]
    with pytest.raises(ZeroDivisionError):
        next(results)


def test_a_file_that_workers_cannot_see_is_named(cluster, tmp_path):
    with pytest.raises(vp.VandaError, match=r"a worker cannot see .*absent; it must be on a shared file system"):
        list(vp.map_in_order(Path.read_text, [tmp_path / "absent"], cluster))


def test_a_scheduler_that_is_not_there(monkeypatch):
    monkeypatch.setattr("vanda_py.runtime.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as unused, pytest.raises(vp.VandaError, match="cannot reach a Dask scheduler"):
        unused.bind(("127.0.0.1", 0))
        vp.Cluster(f"tcp://127.0.0.1:{unused.getsockname()[1]}")


@pytest.mark.parametrize("address", ["", "127.0.0.1", "foo://127.0.0.1:1", "tcp://127.0.0.1:port"])
def test_a_malformed_address(address):
    with pytest.raises(vp.VandaError, match="cannot reach a Dask scheduler"):
        vp.Cluster(address)


def test_the_commands_write_the_same_bytes_as_on_threads(loopback, tmp_path, monkeypatch):
    def vanda(*arguments):
        assert main(list(map(str, arguments)), standalone_mode=False) is None

    loopback.workers()
    monkeypatch.chdir(tmp_path)
    vanda("examples", ".")
    text = ["--source", "tiny-train.de", "--target", "tiny-train.en"]
    dev = ["--dev-source", "tiny-dev.de", "--dev-target", "tiny-dev.en", "--rounds", 1]
    before = set(tmp_path.iterdir())
    for name, where in (("local", []), ("remote", ["--scheduler", loopback.address])):
        (tmp_path / name).mkdir()
        vanda("align", *text, "-o", f"{name}/links", *where)
        vanda("extract", *text, f"--alignments={name}/links", f"-o{name}/rules", f"--write-weights={name}/w", *where)
        vanda("lm", "tiny-train.en", "-o", f"{name}/lm", *where)
        vanda("tune", f"{name}/rules", f"--lm={name}/lm", f"--weights={name}/w", *dev, f"-o{name}/tuned", *where)
        vanda("train", *text, *dev, "--tokenize", "de", "en", "-o", f"{name}-model", *where)
    assert contents(tmp_path / "remote") == contents(tmp_path / "local")
    assert contents(tmp_path / "remote-model") == contents(tmp_path / "local-model")
    assert len(set(tmp_path.iterdir()) - before) == 4


def test_decoding_gives_the_same_answers_also_when_a_worker_is_killed(loopback, vanda, program, tmp_path):
    vanda("examples", ".")
    model = ["pets.scfg", "--weights", "pets.weights", "--lm", "pets.arpa", "--kbest", "3"]
    sentences = (tmp_path / "pets.txt").read_bytes().splitlines()
    lines = [b"%s w%d\n" % (sentences[n % len(sentences)], n) for n in range(400)] + [b"\n", b"\xff\n"]
    local, victim, pipe = (
        vanda("decode", *model, input=b"".join(lines), status=1),
        loopback.workers()[0],
        subprocess.PIPE,
    )
    command = [program, "decode", *model, "--scheduler", loopback.address]
    with subprocess.Popen(command, cwd=tmp_path, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0) as process:
        process.stdin.write(lines[0])
        first = process.stdout.readline()
        # Once stopped, it holds on to every task that it is given.
        victim.send_signal(signal.SIGSTOP)
        process.stdin.write(b"".join(lines[1:]))
        with distributed.Client(loopback.address) as client:
            wait_until(lambda: any(client.processing().values()))
        victim.kill()
        rest, errors = process.communicate()
    assert (process.returncode, (first + rest).decode(), errors.decode()) == (1, local.stdout, local.stderr)


def test_training_survives_workers_that_are_killed_in_the_middle_of_a_shard(
    loopback, cluster, corpus, tmp_path, monkeypatch
):
    monkeypatch.setattr("vanda_py.training.rules.counts._WORDS_PER_FILE", 300)
    monkeypatch.setattr("vanda_py.runtime.cluster._LARGE_BYTES", 1000)
    original, victims = cluster.map, ("vanda_py.training.align.aligner", "vanda_py.training.rules.counts")

    def die_once(marker, function, item):
        result = function(item)
        with contextlib.suppress(FileExistsError):
            marker.touch(exist_ok=False)
            os.kill(os.getpid(), signal.SIGKILL)
        return result

    def sabotaged(function, *arguments):
        module = getattr(getattr(function, "func", None), "__module__", None)
        if module in victims and function.func.__name__ == "_count" and not (tmp_path / module).exists():
            loopback.workers()
            function = partial(die_once, tmp_path / module, function)
        return original(function, *arguments)

    monkeypatch.setattr(cluster, "map", sabotaged)
    for name, jobs in (("local", 1), ("remote", cluster)):
        vp.train(*corpus, recipe=vp.Recipe(rounds=1), jobs=jobs).save(tmp_path / name)
    assert [process.poll() for process in loopback.processes].count(-signal.SIGKILL) >= len(victims)
    assert contents(tmp_path / "remote") == contents(tmp_path / "local")
