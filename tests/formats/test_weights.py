import pytest

import vanda_py as vp


def test_every_separator(write, tmp_path):
    weights = vp.read_weights(write("weights", "\ufeff# tuned\r\nA 1\r\n\r\n  B\t-.5 # why\r\nC=2e1\r\nD = +3"))
    assert weights == {"A": 1, "B": -0.5, "C": 20, "D": 3}
    vp.write_weights(weights, tmp_path / "again")
    assert vp.read_weights(tmp_path / "again") == weights


def test_the_last_duplicate_counts(write):
    with pytest.warns(vp.VandaWarning, match=":2: A has a second weight"):
        assert vp.read_weights(write("weights", "A 1\nA 2\n")) == {"A": 2}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("B", "expected"),
        ("B 1 2", "expected"),
        ("B 0,5", "expected"),
        ("B nan", "finite"),
        ("tm_pt_0 1", "--dialect joshua"),
        ("[weight]", "--dialect moses"),
    ],
)
def test_errors(line, message, write):
    with pytest.raises(vp.FormatError, match=f":2: .*{message}"):
        vp.read_weights(write("weights", f"A 1\n{line}\n"))
