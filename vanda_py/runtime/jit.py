"""Compilation of kernels, and their cache on disk.

Kernels are compiled without Numba's reference counting. They cannot allocate, so callers hand
them their space, and passing arrays between them costs nothing. Their indices are unsigned.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import os
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, ccallback, dispatcher, event, rewrites
from numba.core.runtime import rtsys
from numba.extending import register_jitable

from vanda_py.errors import progress
from vanda_py.runtime.indexing import UnsignedIndices

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).resolve().parent.parent
_cache_lock = threading.RLock()


@functools.cache
def _cache_directory() -> str | None:
    """Name the cache after all kernel sources: Numba alone misses a change in a called file."""
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for path in sorted(_PACKAGE.rglob("*.py")):
        source = path.read_bytes()
        if b"runtime.jit" in source or b"record(" in source or path.name in ("jit.py", "indexing.py"):
            digest.update(source)
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    for base in (numba.config.CACHE_DIR, user_cache, _PACKAGE / "__pycache__"):
        if base:
            directory = Path(base, "vanda-py", digest.hexdigest()[:16])
            try:
                directory.mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=directory).close()
            except OSError:
                continue
            return str(directory)
    return None


class _FilesBySignature:
    """The cache files of one function, with an index for each signature and processor.

    Numba numbers the entries of an index without a lock. Two processes that add different entries at
    once take the same number, and one signature may end up with the machine code of the other.
    """

    def __init__(self, folder: str, name: str, source_stamp: Any) -> None:
        self._folder, self._name, self._stamp = folder, name, source_stamp

    def _files(self, key: Any) -> Any:
        name = f"{self._name}-{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}"
        return caching.IndexDataCacheFile(self._folder, name, self._stamp)

    def load(self, key: Any) -> Any:
        return self._files(key).load(key)

    def save(self, key: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # On a full disk, the next run compiles again.
            self._files(key).save(key, data)


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _FilesBySignature(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import all that it needs for compiling, which is a third of our start-up time."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def _use(cache: type) -> None:
    for module in (dispatcher, ccallback):
        vars(module)["FunctionCache"] = cache


def cached(decorate: Callable[[bool], Any]) -> Any:
    """Call `decorate(cache)` with Numba's cache replaced by ours, leaving the user's own code alone."""
    with _cache_lock:
        directory, users_directory = _cache_directory(), numba.config.CACHE_DIR
        numba.config.CACHE_DIR = directory or users_directory
        _use(_Cache)
        try:
            return decorate(directory is not None)
        finally:
            numba.config.CACHE_DIR = users_directory
            _use(caching.FunctionCache)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It runs without the interpreter lock."""
    options = {"nogil": True, "_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}
    return cast(Function, cached(lambda cache: numba.njit(cache=cache, **options)(function)))


def inline(function: Function) -> Function:
    """Make a function callable from kernels, which absorb it."""
    options = {"_nrt": False, "forceinline": True, "no_cfunc_wrapper": True, "error_model": "numpy"}
    return cast(Function, register_jitable(**options)(function))


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Logs once that kernels are being compiled, which explains the pause of a first run."""

    announced = False

    def on_start(self, started: Any) -> None:
        if not self.announced and started.data["dispatcher"].py_func.__module__.startswith("vanda_py."):
            self.announced = True
            progress.info("compiling kernels for first use; this takes a few seconds")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
rewrites.register_rewrite("after-inference")(UnsignedIndices)
