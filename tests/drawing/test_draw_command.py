from xml.etree import ElementTree

import pytest

SENTENCE = "ich säge ihre Ente\n"


@pytest.fixture
def ente(root):
    return root / "grammars/ente.irtg"


def words(svg):
    return set(ElementTree.fromstring(svg).itertext())


def test_a_derivation_goes_to_a_new_file(vanda, ente, tmp_path):
    vanda("draw", ente, "--rank", 2, "-o", "second.svg", input="\ufeff" + SENTENCE.replace("\n", "\r\n\r\n"))
    drawn = (tmp_path / "second.svg").read_bytes()
    assert {"säge", "sawing", "their_duck"} <= words(drawn)
    assert "--force" in vanda("draw", ente, "-o", "second.svg", input=SENTENCE, status=2).stderr
    assert (tmp_path / "second.svg").read_bytes() == drawn


def test_a_forest_and_a_grammar(vanda, ente):
    assert "X 2-4" in words(vanda("draw", ente, "--show", "forest", input=SENTENCE).stdout)
    assert "your_duck" in words(vanda("draw", ente, "--show", "grammar").stdout)


@pytest.mark.parametrize(
    ("input", "message"), [(SENTENCE * 2, "has 2"), ("ich Gans", "Gans"), (SENTENCE, "the search found 6")]
)
def test_nothing_is_written_without_a_derivation(vanda, ente, tmp_path, input, message):
    assert message in vanda("draw", ente, "--rank", 7, "-o", "no.svg", input=input, status=1).stderr
    assert not (tmp_path / "no.svg").exists()
