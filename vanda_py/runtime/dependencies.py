"""Digests all that a kernel's machine code depends on.

Numba bakes called functions, global constants and record types into a kernel, but its own cache notices
only a change to the kernel's file. The digest leaves out paths and line numbers, so moving code costs nothing.
"""

from __future__ import annotations

import enum
import hashlib
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import types
from numba.extending import is_jitted

_LIBRARIES = ("builtins", "llvmlite", "math", "numba", "numpy")
"""Their versions stand for their contents."""

_PLAIN = (int, float, complex, str, bytes, np.generic, np.dtype, np.ufunc, types.Type)


def digest(*roots: Any) -> str:
    """Return a hash of some functions, Numba types and constants, and of all that they refer to."""
    result = hashlib.sha256()
    pending, numbers = list(roots), dict[FunctionType, int]()
    while pending:
        value = pending.pop()
        if isinstance(value, FunctionType):
            if value in numbers:
                result.update(f"again {numbers[value]}\n".encode())
                continue
            numbers[value] = len(numbers)
        label, parts = _describe(value)
        result.update(f"{label} {len(parts)}\n".encode())
        pending += parts
    return result.hexdigest()[:32]


def _describe(value: Any) -> tuple[str, list[Any]]:
    """Return what tells a value apart by itself, and the values that it is made of."""
    match value:
        case FunctionType() if not _is_library(value.__module__):
            closure = [cell.cell_contents for cell in value.__closure__ or ()]
            return _name(value), [value.__code__, value.__defaults__, *closure, *_globals_of(value)]
        case CodeType():
            layout = value.co_code, value.co_exceptiontable, value.co_argcount, value.co_names
            return repr(layout), list(value.co_consts)
        case enum.EnumType():
            return _name(value), list(dict[str, Any](value.__members__).items())
        case type() | FunctionType():
            return f"{_name(value)} {getattr(value, '_fields', '')}", [*getattr(value, "_field_defaults", {}).items()]
        case ModuleType():
            return value.__name__, []
        case tuple():
            return "tuple", [type(value), *value]
        case frozenset():
            return "set", sorted(value, key=repr)
        case np.ndarray():
            return "array", [value.dtype, value.shape, value.tobytes()]
        case types.BaseTuple():
            return "tuple type", [getattr(value, "instance_class", None), *value.types]
        case types.Dispatcher():
            return "function type", [value.dispatcher]
        case enum.Enum():
            return "member", [value.value]
    if isinstance(value, _PLAIN):
        return repr(value), []
    if is_jitted(value):
        return repr(value.targetoptions), [value.py_func]
    # Intrinsics wrap the function that generates their code. Other objects are built in, or of no use to a kernel.
    wrapped = [value.__wrapped__] if hasattr(value, "__wrapped__") else []
    return f"{_name(type(value))} {getattr(value, '__name__', '')}", wrapped


def _globals_of(function: FunctionType) -> Iterator[tuple[str, Any]]:
    """Yield the globals that a function may use, and what it may take from modules among them."""
    names = dict.fromkeys(_names(function.__code__))
    scopes = [function.__globals__]
    for scope in scopes:
        for name in filter(scope.__contains__, names):
            yield name, (value := scope[name])
            is_searched = isinstance(value, ModuleType) and not _is_library(value.__name__)
            if is_searched and not any(vars(value) is known for known in scopes):
                scopes.append(vars(value))


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _name(value: Any) -> str:
    return f"{value.__module__}.{value.__qualname__}"


def _is_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _LIBRARIES
