"""Makes the indices of our kernels unsigned, so that a computed one must never be negative.

Numba lets a negative index count from the end, and tests for that at every access. The test takes a
sixth of decoding time. Constants, and all code outside this package, keep their usual meaning.
"""

from __future__ import annotations

from typing import Any

from numba import types
from numba.core import ir, rewrites


def _unsigned(index: Any) -> Any:
    if isinstance(index, types.BaseTuple):
        return types.BaseTuple.from_types(list(map(_unsigned, index)))
    return types.uintp if isinstance(index, types.Integer) and not isinstance(index, types.Literal) else index


class UnsignedIndices(rewrites.Rewrite):  # type: ignore[misc]
    """Changes only the signatures of array accesses. Numba then casts each index to suit."""

    def match(self, function: Any, block: Any, _: Any, signatures: Any) -> bool:
        """Say whether a block has accesses to change."""
        if not function.func_id.modname.startswith("vanda_py."):
            return False
        self._block, self._signatures, self._changed = block, signatures, {}
        for access in (*block.find_exprs("getitem"), *block.find_insts(ir.SetItem)):
            array, index, *rest = signatures[access].args
            if isinstance(array, types.Array) and _unsigned(index) != index:
                self._changed[access] = signatures[access].replace(args=(array, _unsigned(index), *rest))
        return bool(self._changed)

    def apply(self) -> Any:
        """Change them."""
        for access, signature in self._changed.items():
            del self._signatures[access]
            self._signatures[access] = signature
        return self._block
