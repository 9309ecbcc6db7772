import pytest

import vanda_py as vp

HEADER = "/// IRTG Annotated corpus file, v1.0\n/// interpretation fr: a\n"
HEADER += "/// interpretation other: b\n///interpretation en: c\n"


@pytest.fixture
def grammar(root):
    return vp.load(root / "grammars/transducer.irtg")


@pytest.mark.parametrize("annotated", [True, False])
def test_writing_and_reading_changes_nothing(annotated, grammar, tmp_path):
    drawn = vp.sample(vp.all_derivations(grammar), 5, seed=0)
    instances = [
        vp.Instance({"fr": f"## {d.value('fr')}", "en": d.value("en")}, d.tree if annotated else None) for d in drawn
    ]
    vp.write_alto_corpus(instances, grammar, tmp_path / "corpus.gz")
    assert vp.read_alto_corpus(tmp_path / "corpus.gz", grammar) == instances


def test_the_header_sets_the_comment_mark_and_the_order(grammar, write):
    path = write("corpus", f"\ufeff\n{HEADER}\n# a\n/// note\nskipped\nS(a)\n\nr(x)".replace("\n", "\r\n"))
    assert vp.read_alto_corpus(path, grammar) == [({"fr": "# a", "en": vp.parse_tree("S(a)")}, vp.parse_tree("r(x)"))]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a b\n", ":1: expected '# IRTG"),
        (HEADER + "a\nb\n", ":6: the last instance has 2 of its 4 lines"),
        (HEADER + "a\nb\nS(a\nr\n", ":7: not a tree"),
        ("# IRTG unannotated corpus file, v1.0\n# interpretation x: y\na\n", "none of the grammar's"),
    ],
)
def test_errors_name_the_line(text, message, grammar, write):
    with pytest.raises(vp.FormatError, match=message):
        vp.read_alto_corpus(write("corpus", text), grammar)
