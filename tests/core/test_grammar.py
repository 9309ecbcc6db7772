import math

import pytest

import vanda_py as vp

ALGEBRAS = {"de": vp.StringAlgebra(), "en": vp.StringAlgebra(), "tree": vp.TreeAlgebra()}


def rule(head, label, children, *images, **rest):
    return vp.Rule(head, label, children, dict(zip(ALGEBRAS, map(vp.parse_term, images), strict=False)), **rest)


def test_three_interpretations_with_links_and_features():
    rules = [
        rule(
            "S",
            "top",
            ("N",),
            "*(hat, *(?1, gesehen))",
            "*('has seen', ?1)",
            "VP(seen, ?1)",
            links=((0, 0), (2, 1)),
        ),
        rule("N", "dogs", (), "Hunde", "'the dogs'", "NP(dogs)", features={"F": 2.0, "G": 1.0}),
    ]
    grammar = vp.Grammar.from_rules(ALGEBRAS, rules, ["S"], {"F": -1.5})
    assert list(grammar.rules()) == rules
    best = vp.knuth(vp.input_product(grammar, "has seen the dogs", on="en"))
    assert (best.value(), best.value("tree")) == ("hat Hunde gesehen", vp.parse_term("VP(seen, NP(dogs))"))
    assert (best.score, best.features, best.rules) == (-3, {"F": 2, "G": 1}, rules)
    assert best.alignment() == [(0, 0), (1, 2), (2, 1), (3, 1)]
    assert best.alignment("de", "tree") == [(0, 0), (1, 1), (2, 0)]
    assert vp.Decoder(grammar.with_weights({"G": 4})).decode("hat Hunde gesehen").score == 4


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (rule("S", "r", (), "a", "b"), r"no image in \[tree\]"),
        (rule("S", "r", (), "a", "?1", "c"), r"no child \?1"),
        (rule("S", "r", (), "a", "b", "c", features={"F": math.nan}), "not finite"),
        (vp.Rule("S", "r", (), {"de": vp.Term("a"), "en": vp.WILDCARD, "tree": vp.Term("c")}), "wildcard"),
    ],
)
def test_ill_formed_rules_are_named(wrong, message):
    with pytest.raises(vp.GrammarError, match=f"S -> r .*{message}"):
        vp.Grammar.from_rules(ALGEBRAS, [wrong], ["S"])
