"""Compilation of kernels, and their cache on disk.

Kernels are compiled without Numba's reference counting. They cannot allocate, so callers hand
them their space, and passing arrays between them costs nothing. Their indices are unsigned.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import pickle
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite
import numba
import numpy as np
from numba.core import caching, ccallback, compiler, event, rewrites, serialize
from numba.core.runtime import rtsys
from numba.extending import intrinsic, register_jitable

from vanda_py.errors import progress
from vanda_py.runtime.caches import cache_folder
from vanda_py.runtime.dependencies import digest
from vanda_py.runtime.indexing import UnsignedIndices
from vanda_py.runtime.interpreted import Callback, interpreted

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}
_CHECKSUM_BYTES = hashlib.sha256().digest_size


@functools.cache
def _toolchain() -> str:
    """Digest what all machine code depends on."""
    versions = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, np.__version__
    settings = numba.config.BOUNDSCHECK, numba.config.DEBUGINFO_DEFAULT, repr(numba.config.OPT), repr(_OPTIONS)
    return digest(versions, settings, UnsignedIndices.match, UnsignedIndices.apply)


class _Cache(caching.NullCache):  # type: ignore[misc]
    """Keeps a function's machine code in one file for each signature, named after all that the code depends on."""

    def __init__(self, function: Any) -> None:
        self._function = function

    def _path(self, signature: Any, context: Any) -> Path | None:
        arguments = tuple(getattr(signature, "args", signature))
        key = digest(_toolchain(), context.codegen().magic_tuple(), self._function, arguments)
        directory = cache_folder("kernels", numba.config.CACHE_DIR)
        return directory and directory / f"{self._function.__name__}-{key}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Return the compiled function, or None if its file is missing or damaged."""
        try:
            path = self._path(signature, context)
            stored = path.read_bytes() if path else b""
        except OSError:
            return None
        checksum, code = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if hashlib.sha256(code).digest() != checksum:
            return None
        # Numba would import all that it needs for compiling here, which is a third of our start-up time.
        rtsys.initialize(context)
        return compiler.CompileResult._rebuild(context, *pickle.loads(code))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Write the file whole or not at all. On a full disk, the next run compiles again."""
        path = self._path(signature, compiled.target_context)
        if path and not compiled.library.has_dynamic_globals:
            code = serialize.dumps(compiled._reduce())
            with contextlib.suppress(OSError), tempfile.TemporaryDirectory(dir=path.parent) as folder:
                draft = Path(folder, path.name)
                draft.write_bytes(hashlib.sha256(code).digest() + code)
                draft.replace(path)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It runs without the interpreter lock."""
    if numba.config.DISABLE_JIT:
        return cast(Function, interpreted(function))
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    compiled._cache = _Cache(function)
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Make a function callable from kernels, which absorb it."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def primitive(meaning: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Declare an operation of kernels that generates its own machine code. `meaning` does the same in Python."""
    return lambda generator: meaning if numba.config.DISABLE_JIT else intrinsic(generator)


def callback(function: Callable[[int, int], float], *, cache: bool) -> Any:
    """Compile a function that kernels call through the `address` of the result."""
    if numba.config.DISABLE_JIT:
        return Callback(function)
    # Machine code is linked by name, and closures of one function would share theirs.
    function.__qualname__ += f"_{digest(function)}"
    compiled: Any = ccallback.CFunc(function, ((numba.int64, numba.int64), numba.float64), {}, {"_nrt": False})
    if cache:
        compiled._cache = _Cache(function)
    compiled.compile()
    return compiled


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
