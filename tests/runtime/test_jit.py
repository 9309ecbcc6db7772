import os
import subprocess
import sys

import numba
import numpy as np
import pytest

import vanda_py as vp
from vanda_py.runtime import jit
from vanda_py.runtime.dependencies import digest

SOURCE = """
from typing import NamedTuple
import numpy as np
from vanda_py.runtime.arrays import record
from vanda_py.runtime.jit import inline, kernel

FACTOR, UNUSED = 2, 5
ITEM = record(score=np.float32)

class Pair(NamedTuple):
    left: int
    right: int

@inline
def helper(value, offset=0):
    return FACTOR * Pair(value, ITEM).left + offset

@kernel
def outer(value):
    return helper(value)

@kernel
def twice(values):
    return FACTOR * values[0]
"""


def module(source=SOURCE, path="one.py"):
    names = {"__name__": "example"}
    exec(compile(source, path, "exec"), names)
    return names


@pytest.mark.parametrize(
    ("old", "new"),
    [("2, 5", "3, 5"), ("+ offset", "- offset"), ("offset=0", "offset=1"), ("float32", "float64"), ("right:", "r:")],
)
def test_a_kernel_depends_on_all_that_it_refers_to(old, new):
    assert digest(module()["outer"]) != digest(module(SOURCE.replace(old, new))["outer"])


def test_a_kernel_depends_on_nothing_else():
    edited = "# A comment.\n\n" + SOURCE.replace("2, 5", "2, 6").replace("values[0]", "values[1]")
    assert digest(module()["outer"]) == digest(module(edited, "elsewhere/two.py")["outer"])


def test_the_order_of_an_argument_s_fields_counts():
    swapped = SOURCE.replace("left: int\n    right: int", "right: int\n    left: int")
    assert len({digest(numba.typeof(module(source)["Pair"](1, 2))) for source in (SOURCE, swapped)}) == 2


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-100], lambda data: data[:99] + data[100:]])
def test_a_damaged_file_is_compiled_again(damage, tmp_path, monkeypatch):
    def run():
        twice = module()["twice"]
        return twice(np.array([21])), sum(twice.stats.cache_hits.values())

    monkeypatch.setattr(jit, "cache_folder", lambda *_: tmp_path)
    assert run() == (42, 0)
    (path,) = tmp_path.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert [run(), run()] == [(42, 0), (42, 1)]


def test_two_first_runs_at_once_leave_a_whole_cache(write, tmp_path):
    report = "print([twice(np.array([21], t)) for t in sys.argv[1:]], sum(twice.stats.cache_hits.values()))"
    script = write("script.py", f"import sys\n{SOURCE}\n{report}")
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def start(*dtypes):
        return subprocess.Popen([sys.executable, script, *dtypes], env=environment, stdout=subprocess.PIPE, text=True)

    assert [run.communicate()[0] for run in [start("int64"), start("float64")]] == ["[42] 0\n", "[42.0] 0\n"]
    assert start("int64", "float64").communicate()[0] == "[42, 42.0] 2\n"


def test_a_user_s_finish_is_never_stale():
    def value(constant):
        class Ending(vp.WordCount):
            stateless = False

            @staticmethod
            def finish(tables, state):
                return constant

        grammar = vp.parse_irtg("interpretation s: de.up.ling.irtg.algebra.StringAlgebra\nS! -> r\n[s] a")
        return vp.Decoder(grammar, Ending("Ending"), target="s").decode("a").score

    assert [value(10.0), value(20.0)] == [11.0, 21.0]
