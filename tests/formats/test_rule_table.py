import pytest

import vanda_py as vp


def rules_of(path):
    return list(vp.read_rule_tables([path], glue=False, pass_through=False).rules())


def test_every_form_of_rule(write):
    table = write(
        "table",
        "[X] ||| a [A] [B,2] ||| [B,2] [X] [1] ||| .5 F=1;G=2 -3e0; F=4 ||| 0-1 ||| (tree)\n\n"
        "  [A]\t|||\t?1 conc2\t|||\t|||\n"
        "[B] ||| ||| 5\u00a0km __*__",
    )
    assert [
        (str(r), str(r.images["source"]), str(r.images["target"]), r.features, r.links) for r in rules_of(table)
    ] == [
        (
            "X -> r1(A, B)",
            "conc3(a,?1,?2)",
            "conc3(?2,'[X]',?1)",
            {"PhraseModel_0": 0.5, "G": 2, "PhraseModel_3": -3, "F": 4},
            ((0, 1),),
        ),
        ("A -> r3", "conc2('?1',conc2)", "''", {}, ()),
        ("B -> r4", "''", "conc2('5\u00a0km',__*__)", {}, ()),
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("[X] ||| a", "expected"),
        ("[X] ||| a||| b ||| F=1", "blank on each side"),
        ("X ||| a ||| b", "label in brackets"),
        ("a [X][X] [X] ||| b [X][X] [X] ||| 0.5", "Moses"),
        ("[X] ||| [X,2] a [X,1] ||| [1] [2]", "numbered"),
        ("[X] ||| [X,1] a ||| b", "each nonterminal"),
        ("[X] ||| [X,1] a ||| [2]", "each nonterminal"),
        ("[X] ||| [X,1] a [X,2] ||| [1] [1]", "each nonterminal"),
        ("[X] ||| [X,1] a ||| [Y,1]", "different labels"),
        ("[X] ||| a ||| b ||| F=inf", "'F=inf'"),
        ("[X] ||| a ||| b ||| F=0,5", "'F=0,5'"),
        ("[X] ||| a ||| b ||| =1", "'=1'"),
        ("[X] ||| a ||| b ||| ||| 0:0", "links such as"),
        ("[X] ||| a ||| b ||| ||| 0-1", "outside"),
        ("[X] ||| a ||| b ||| ||| ||| ||| c", "at most 6"),
        ("[X] ||| \udcff ||| b", "not UTF-8"),
    ],
)
def test_errors_name_the_line(line, message, write, monkeypatch):
    monkeypatch.setattr("vanda_py.formats.files._BLOCK_CHARACTERS", 50)
    good = "[X] ||| a [X,1] ||| [1] b ||| F=1\n\n" * 5
    path = write("table", f"{good}{line}\n{good}".encode(errors="surrogateescape"))
    with pytest.raises(vp.FormatError, match=message) as caught:
        rules_of(path)
    assert str(caught.value).startswith(f"{path}:11: ")


def test_blocks_of_any_size_give_the_same_rules(root, monkeypatch):
    whole = rules_of(root / "grammars/pets.scfg")
    monkeypatch.setattr("vanda_py.formats.files._BLOCK_CHARACTERS", 70)
    assert rules_of(root / "grammars/pets.scfg") == whole


def test_writing_and_reading_changes_nothing(root, tmp_path):
    vp.write_rule_table(vp.load(root / "grammars/pets.scfg", weights={}), tmp_path / "table.gz")
    assert rules_of(tmp_path / "table.gz") == rules_of(root / "grammars/pets.scfg")


def test_an_irtg_decodes_the_same_as_a_table(root, tmp_path):
    grammar, sentence = vp.load(root / "grammars/aozhou.irtg"), (root / "grammars/aozhou.txt").read_text()
    vp.write_rule_table(grammar, tmp_path / "table")
    table = vp.load(tmp_path / "table", weights={}, glue=False, pass_through=False)
    first, second = ([(d.value(), d.score) for d in vp.Decoder(g).k_best(sentence, 9)] for g in (grammar, table))
    assert first == second


@pytest.mark.parametrize("word", ["|||", "[X]", "[X,1]"])
def test_a_word_that_would_be_misread_is_not_written(word, tmp_path):
    rule = vp.Rule("S", "r", (), {"s": vp.Term(word), "t": vp.Term("b")})
    grammar = vp.Grammar.from_rules({"s": vp.StringAlgebra(), "t": vp.StringAlgebra()}, [rule], ["S"])
    with pytest.raises(vp.GrammarError, match="misread"):
        vp.write_rule_table(grammar, tmp_path / "table")
    assert not list(tmp_path.iterdir())
