"""Small kernel building blocks: access to memory by address."""

from __future__ import annotations

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from vanda_py.runtime.interpreted import PROTOTYPE, array_at
from vanda_py.runtime.jit import primitive

int64: Any = np.int64
"""Widens a record field, so that a kernel is compiled for one integer type only."""


def _array_at(context: Any, builder: Any, array_type: Any, address: Any, length: Any) -> Any:
    item = context.get_data_type(array_type.dtype)
    size = context.get_constant(types.intp, context.get_abi_sizeof(item))
    array = context.make_array(array_type)(context, builder)
    data = builder.inttoptr(address, array.data.type)
    context.populate_array(array, data=data, shape=[length], strides=[size], itemsize=size, meminfo=None)
    return array._getvalue()


@primitive(array_at)
def array_like(typing: Any, template: Any, address: Any, length: Any) -> Any:
    """In a kernel: the array at an address, with the element type of `template`."""
    array_type = types.Array(template.dtype, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _array_at(context, builder, array_type, arguments[1], arguments[2])

    return array_type(template, types.int64, types.int64), generate


def _listed_arrays(templates: Any, address: int) -> Any:
    listing = array_at(np.zeros(0, np.int64), address, 2 * len(templates)).reshape(-1, 2)
    return tuple(array_at(template, *entry) for template, entry in zip(templates, listing, strict=True))


@primitive(_listed_arrays)
def arrays_like(typing: Any, templates: Any, address: Any) -> Any:
    """In a kernel: the tuple of arrays whose (address, length) pairs are listed at an address."""
    result = types.Tuple([types.Array(template.dtype, 1, "C") for template in templates])

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        listing = builder.inttoptr(arguments[1], ir.IntType(64).as_pointer())
        words = [builder.load(cgutils.gep(builder, listing, i)) for i in range(2 * len(result))]
        arrays = [_array_at(context, builder, t, *words[2 * i : 2 * i + 2]) for i, t in enumerate(result)]
        return context.make_tuple(builder, result, arrays)

    return result(templates, types.int64), generate


@primitive(lambda function, first, second: PROTOTYPE(int(function))(first, second))
def call_at(typing: Any, function: Any, first: Any, second: Any) -> Any:
    """In a kernel: call the C function `double (int64, int64)` at an address."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        prototype = ir.FunctionType(ir.DoubleType(), [ir.IntType(64)] * 2)
        return builder.call(builder.inttoptr(arguments[0], prototype.as_pointer()), arguments[1:])

    return types.float64(types.int64, types.int64, types.int64), generate


@primitive(lambda array: array.ctypes.data)
def address_of(typing: Any, array: Any) -> Any:
    """In a kernel: the address of an array's first element."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ptrtoint(context.make_array(array)(context, builder, arguments[0]).data, ir.IntType(64))

    return types.int64(array), generate


@primitive(lambda array, index: None)
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """In a kernel: start to fetch an element into the cache. The index may be out of bounds."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        pointer, word = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t), ir.IntType(32)
        prototype = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], prototype)
        builder.call(function, [pointer, word(0), word(3), word(1)])
        return context.get_dummy_value()

    return types.void(array, types.int64), generate
