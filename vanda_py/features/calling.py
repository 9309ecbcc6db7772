"""The one calling convention behind all features: `value = function(tables, call)`, by address.

Kernels therefore compile once, whichever features a user combines, in Python or compiled.
"""

from __future__ import annotations

import ctypes
import functools
import math
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numba.extending import is_jitted

from vanda_py.core.forest import GOAL_RULE
from vanda_py.core.grammar import Grammar
from vanda_py.core.vocabulary import Vocabulary
from vanda_py.errors import VandaError
from vanda_py.features.protocol import CompiledFeature, Feature, Site
from vanda_py.runtime.arrays import record
from vanda_py.runtime.interpreted import Callback
from vanda_py.runtime.jit import callback, inline
from vanda_py.runtime.machine import array_like, arrays_like

CALL = record(
    number=np.int64,  # GOAL_RULE asks for the final value of the only child's state.
    start=np.int64,
    stop=np.int64,
    words=np.int64,
    first_read=np.int64,
    at_start=np.int64,
    is_guess=np.int64,  # Whether the value only serves to rank rules, for all inputs.
    image=np.int64,  # The addresses and lengths of the two arrays that `step` receives.
    length=np.int64,
    children=np.int64,
    rank=np.int64,
    state=np.int64,  # The result.
)

_CALLS, _IMAGE, _STATES = np.zeros(0, CALL), np.zeros(0, np.int32), np.zeros(0, np.int64)
_CALL_WORDS = ctypes.c_int64 * len(CALL.names or ())


@functools.cache
def _callable_from_kernels(function: Any) -> Any:
    return function if is_jitted(function) else inline(function)


@functools.cache
def _compile(step: Any, finish: Any, dtypes: tuple[np.dtype[Any], ...]) -> Any:
    # A user's code may extend Numba in ways that the cache cannot follow, so only built-in features are kept.
    is_ours = all(function.__module__.startswith("vanda_py.") for function in (step, finish))
    step, finish = _callable_from_kernels(step), _callable_from_kernels(finish)
    templates = tuple(np.zeros(0, dtype) for dtype in dtypes)

    def entry(listing: int, address: int) -> float:
        tables, call = arrays_like(templates, listing), array_like(_CALLS, address, 1)[0]
        children = array_like(_STATES, call.children, call.rank)
        if call.number == GOAL_RULE:
            return finish(tables, children[0])  # type: ignore[no-any-return]
        call.state, value = step(tables, call, array_like(_IMAGE, call.image, call.length), children)
        return value  # type: ignore[no-any-return]

    return callback(entry, cache=is_ours)


class CompiledEntry:
    """The address of a compiled feature's code, and of the listing of its tables, for one thread."""

    def __init__(self, feature: CompiledFeature) -> None:
        self._tables = [np.ascontiguousarray(table) for table in (*feature.tables, *feature.scratch())]
        if any(table.ndim != 1 for table in self._tables):
            raise VandaError(f"the tables of feature {feature.name} must be one-dimensional")
        self._listing = np.array([(table.ctypes.data, len(table)) for table in self._tables], np.int64)
        self.function = _compile(feature.step, feature.finish, tuple(t.dtype for t in self._tables)).address
        self.tables = self._listing.ctypes.data


class PythonEntry:
    """The address of a callback into a Python feature, which numbers the states of one input.

    A word's code is its index in `words`, followed by `arcs`.
    """

    tables = 0

    def __init__(
        self,
        feature: Feature,
        grammar: Grammar,
        words: Sequence[str],
        arcs: Sequence[str],
        errors: list[BaseException],
    ) -> None:
        states: Vocabulary[Hashable] = Vocabulary([None])
        known = len(words)

        def call(_: int, address: int) -> float:
            fields = _CALL_WORDS.from_address(address)
            number, start, stop, read, first_read, _, _, image, length, children, rank, _ = fields
            try:
                below = [states.names[state] for state in (ctypes.c_int64 * rank).from_address(children)]
                if number == GOAL_RULE:
                    return float(feature.finish(below[0]))
                symbols = (ctypes.c_int32 * length).from_address(image)
                spelled = [~s if s < 0 else words[s] if s < known else arcs[s - known] for s in symbols]
                state, value = feature.step(Site(grammar, number, start, stop, read, first_read), spelled, below)
                fields[-1] = states.add(state)
                return float(value)
            except BaseException as error:  # It cannot cross the kernel; NaN makes that return.
                errors.append(error)
                return math.nan

        self._callback = Callback(call)
        self.function = self._callback.address
