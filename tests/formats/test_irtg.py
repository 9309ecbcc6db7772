import math
import random

import pytest

import vanda_py as vp
from oracles import build, random_rules

HEADER = "interpretation s: string\n"


@pytest.mark.parametrize("seed", range(20))
def test_writing_and_reading_changes_nothing(seed, tmp_path):
    is_tree, path = seed % 2 == 0, tmp_path / f"grammar.irtg{['', '.gz', '.bz2', '.xz'][seed % 4]}"
    grammar = build(random_rules(random.Random(seed), tree=is_tree, deleting=0.1), tree=is_tree)
    vp.write_irtg(grammar, path)
    again = vp.load(path)
    assert [(str(r), r.images) for r in again.rules()] == [(str(r), r.images) for r in grammar.rules()]
    assert again.scores == pytest.approx(grammar.scores)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("word", ["*", "it's", '"', "30", "für", "feature", "a->b", "/*", "//", "?x1", "?", "[X]", "°"])
def test_any_word_survives_a_file(word):
    rule = vp.Rule(word, word, (), {word: vp.Term(word)}, {"RuleWeight": -2000.0})
    grammar = vp.parse_irtg(vp.format_irtg(vp.Grammar.from_rules({word: vp.StringAlgebra()}, [rule], [word])))
    best = vp.Decoder(grammar).decode(word)
    assert (best.value(), best.score) == (word, pytest.approx(-2000))


@pytest.mark.parametrize("word", ["?1", "__*__", "'\""])
def test_a_word_that_the_format_cannot_hold_leaves_the_old_file(word, write):
    path = write("grammar.irtg", "old")
    grammar = vp.Grammar.from_rules({"s": vp.StringAlgebra()}, [vp.Rule("S", "r", (), {"s": vp.Term(word)})], ["S"])
    with pytest.raises(vp.GrammarError, match="cannot hold"):
        vp.write_irtg(grammar, path)
    assert path.read_text() == "old"


@pytest.mark.parametrize(
    ("body", "line", "column", "message"),
    [
        ("S! -> r\n[s] *(a,b))\nS -> q [s] c", 3, 11, r"unexpected '\)'"),
        ("S! -> r [s] a\ninterpretation t: tree", 3, 16, "before the first rule"),
        ("S! -> r [s] a\nS -> q", 3, 6, r"no image in \[s\]"),
        ("S! -> r(S) [s] ?2", 2, 16, "has 1 child"),
        ("S! -> r(S) [s] ?0", 2, 16, "count from"),
        ("S! -> r(S) [s] ?1(a)", 2, 16, "cannot have children"),
        ("S! -> r [-0.5] [s] a", 2, 10, "negative"),
        ("S! -> r [t] a", 2, 10, "not declared"),
        ("S! -> r [s] a\nA -> r [s] b", 3, 9, "another image"),
        ("S! -> r [s] a\nA -> r(S)", 3, 6, "0 children"),
        ("S! -> r [s] 30", 2, 13, "needs quotes"),
        ("S! -> r [s] 'a\nS -> q [s] b'", 2, 13, "never closed"),
        ("S! -> r [s] a /* b", 2, 15, "never closed"),
        ("# note\nS! -> r [s] a", 2, 1, "comments with //"),
        ("S! -> r [s] f()", 2, 15, "expected a name"),
        ("S! -> r [s] f(a,", 2, 16, "end of text"),
        ("S! -> r [s] New Zealand\n\nS -> q [s] b", 2, 17, "several words as"),
        ("S! -> r(S, S) [s] ?1 ?2\n\nS -> q [s] b", 2, 22, "several words as"),
        ("S! -> r [s] *(a, b\n\nS -> q [s] b", 2, 18, "close each"),
        ("S! -> r(S\n [s] ?1", 2, 9, "close each"),
        ("S! -> r [s] *(a,\n\nS -> q [s] b", 2, 16, "ends too early"),
        ("S! -> r [s]\n\nS! -> q [s] b", 2, 11, "ends too early"),
        ("S! -> r(S, S) [s] *(?1\uff0c?2)", 2, 23, r"U\+FF0C \(fullwidth comma\).*plain ','"),
        ("S! -> r\n\u3000[s] a", 3, 1, r"U\+3000 \(ideographic space\).*plain blank"),
        ("interpretation t: strng\nS! -> r [s] a", 2, 19, "unknown algebra"),
        ("interpretation s: tree\nS! -> r [s] a", 2, 16, "twice"),
    ],
)
def test_errors_point_at_the_spot(body, line, column, message, write):
    path = write("bad.irtg", HEADER + body)
    with pytest.raises(vp.FormatError, match=message) as caught:
        vp.load(path)
    assert str(caught.value).startswith(f"{path}:{line}:{column}: ")
    assert (HEADER + body).split("\n")[line - 1] in str(caught.value)


def test_what_alto_gets_wrong_or_refuses():
    text = HEADER + "T -> top(A°, B) [1e+3] [s] *(?1, ?2) A -> a [.5] [s] 'für alle' B -> b [0] [s] b B -> e [s] ''\n"
    with pytest.warns(vp.VandaWarning, match="repeated"):
        grammar = vp.parse_irtg(text + "T! -> top(A, B) [7] B -> a [2.] B -> u [s] *(größer, __*__) // end")
    decoder = vp.Decoder(grammar)
    assert [(str(d.tree), math.exp(d.score)) for d in decoder.k_best("  für alle", 5)] == [
        ("top(a,e)", pytest.approx(500)),
        ("a", pytest.approx(0.5)),
    ]
    assert math.exp(decoder.decode("für alle für alle").score) == pytest.approx(1000)
    assert decoder.translate("für alle größer *") == "für alle größer *"
    assert not decoder.forest("für alle b")


def test_an_unsupported_algebra_matters_only_if_it_is_used(write):
    path = write("graph.irtg", HEADER + "interpretation g: some.GraphAlgebra\nS! -> r [s] a [g] '(x / y)'")
    with pytest.raises(vp.GrammarError, match=r"\[g\] is over some.GraphAlgebra"):
        vp.load_model(path)
    with pytest.warns(vp.VandaWarning, match=r"\[g\] is skipped"):
        assert vp.load_model(path, target="s").decoder().translate("a") == "a"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("S! -> r(Np) [s] ?1", ":3: no rule derives the state Np"),
        ("S! -> r [s] *(我\uff0c你)", ":3: .* is one name: U\\+FF0C"),
        ("feature f: some.Class::make(x)", ":3: feature f is skipped"),
    ],
)
def test_likely_slips_get_a_warning_with_their_line(body, message):
    with pytest.warns(vp.VandaWarning, match=message) as caught:
        vp.parse_irtg(f"{HEADER}S! -> comma [s] *(\uff0c, 'a\u3000b')\n{body}")
    assert len(caught) == 1


def test_declared_features_take_the_place_of_weights():
    features = "feature low: de.up.ling.irtg.maxent.ChildOfFeature('S','A') feature named: RuleNameFeature(b)\n"
    with pytest.warns(vp.VandaWarning, match="weights are ignored"):
        grammar = vp.parse_irtg(HEADER + features + "S! -> r(A, A) [0.1] [s] *(?1, ?2) A -> a [s] a A -> b [s] b")
    best = vp.Decoder(grammar).decode("b b")
    assert (best.features, best.score) == ({"low": 1, "named": 2}, 1.5)
