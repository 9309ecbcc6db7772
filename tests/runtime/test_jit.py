import os
import subprocess
import sys

KERNEL = """
import sys, time
from pathlib import Path
import numpy as np
from vanda_py.runtime.jit import kernel

@kernel
def twice(values):
    return 2 * values[0]

def wait_for(name):
    deadline = time.monotonic() + 100
    while not Path(name).exists() and time.monotonic() < deadline:
        time.sleep(0.01)

def collide(event, arguments):
    # Both read the cache before either writes. Then one has the last word on the index, and the other on the code.
    if event == "os.rename" and Path(arguments[1]).suffix in (".nbi", ".nbc"):
        step = f"{own}{Path(arguments[1]).suffix}"
        Path(step).touch()
        wait_for({"int64.nbi": "float64.nbc", "float64.nbi": "int64.nbi", "float64.nbc": "int64.done"}.get(step, step))

own, *others = sys.argv[1:]
if not others:
    sys.addaudithook(collide)
print([twice(np.array([21], dtype)) for dtype in (own, *others)], sum(twice.stats.cache_hits.values()))
Path(f"{own}.done").touch()
"""


def test_two_first_runs_at_once_leave_a_whole_cache(write, tmp_path):
    script, environment = write("script.py", KERNEL), os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def start(*dtypes):
        command = [sys.executable, script, *dtypes]
        return subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True)

    assert [run.communicate()[0] for run in [start("int64"), start("float64")]] == ["[42] 0\n", "[42.0] 0\n"]
    assert start("int64", "float64").communicate()[0] == "[42, 42.0] 2\n"
