import numpy as np
import PIL.Image
import pytest

from vanda_py.visual.images import read_pixels


@pytest.mark.parametrize(("name", "dtype"), [("a.png", np.uint16), ("a.pgm", np.int32), ("a.tiff", np.int32)])
def test_a_grey_of_16_bits_stays_grey(name, dtype, tmp_path):
    PIL.Image.fromarray(np.full((8, 8), 100 * 257, dtype)).save(tmp_path / name)
    assert np.unique(read_pixels(tmp_path / name)).tolist() == [100]
