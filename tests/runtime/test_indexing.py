import numba
import numpy as np
import pytest

from vanda_py.runtime import jit  # noqa: F401

SOURCE = """
def swap(table, row, column):
    table[row, column], table[-1, -1] = table[-1][-1], table[row][column]
"""


def compiled(module):
    names = {"__name__": module, "__file__": __file__}
    exec(SOURCE, names)
    names["swap"].__module__ = module
    return numba.njit(boundscheck=True)(names["swap"])


@pytest.mark.parametrize(("module", "row"), [("vanda_py.runtime.jit", 1), (__name__, 1), (__name__, -2)])
def test_constants_and_the_users_own_indices_count_from_the_end(module, row):
    table = np.arange(6).reshape(3, 2)
    compiled(module)(table, row, 0)
    assert table.tolist() == [[0, 1], [5, 3], [4, 2]]


def test_bounds_checks_find_a_computed_negative_index_in_a_kernel():
    with pytest.raises(IndexError):
        compiled("vanda_py.runtime.jit")(np.arange(6).reshape(3, 2), -2, 0)
