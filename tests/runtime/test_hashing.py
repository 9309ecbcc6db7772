import numpy as np
import pytest

from vanda_py.runtime.grouping import group


@pytest.mark.parametrize("expected", [None, 1])
def test_keys_are_numbered_as_a_dict_would(expected):
    keys = np.random.default_rng(0).integers(-300, 300, 2000) << 40
    known = {}
    numbers, firsts = group(keys, expected)
    assert numbers.tolist() == [known.setdefault(key, len(known)) for key in keys.tolist()]
    assert keys[firsts].tolist() == list(known)
