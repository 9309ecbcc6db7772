import random
import re

import pytest

import vanda_py as vp
from vanda_py.algebras import ALGEBRAS

OVER_TERMS = [name for name in ALGEBRAS.built_in if re.search("string|tree", name) and name != "curried-tree"]
STRING_OPERATIONS = {1: ["*CONC11*", "*WRAP21*"], 2: ["*CONC12*", "*CONC21*", "*WRAP22*"]}


def random_term(rng, name, sort, children, depth=0):
    """Each variable is new. Its sort, the number of strings in a TAG value, is added to `children`."""
    if depth > 2 or rng.random() < 0.25 + depth / 5:
        if len(children) < 2 and rng.random() < 0.4 and depth:
            children.append(sort)
            return vp.Variable(len(children) - 1)
        extra = {"tag-string": ["*E*", "a b"], "tag-tree": ["*", "*"], "string": [""]}.get(name, ["a_0"])
        return vp.Term("*EE*" if sort == 2 else rng.choice(["a", "b", *extra]))
    if name == "tag-string":
        label = rng.choice(STRING_OPERATIONS[sort])
        sorts = map(int, label[5:7])
    else:
        label = rng.choice(["f", "g_1", "_@_", "@"])
        sorts = [1] * (2 if label == "@" else rng.randint(1, 3))
    return vp.Term(label, [random_term(rng, name, each, children, depth + 1) for each in sorts])


@pytest.mark.parametrize("name", OVER_TERMS)
@pytest.mark.parametrize("seed", range(12))
def test_a_value_parses_back_to_exactly_its_derivations(name, seed):
    rng, rules = random.Random(seed), []
    for number in range(7):
        sort, children = rng.choice([1, 2]) if name == "tag-string" else 1, []
        image = random_term(rng, name, sort, children)
        rules.append(vp.Rule(f"Q{sort}", f"r{number}", [f"Q{each}" for each in children], {"v": image}, {"Size": 1}))
    grammar = vp.Grammar.from_rules({"v": ALGEBRAS.built_in[name]()}, rules, ["Q1", "Q2"], {"Size": -1})
    small = [each for each in vp.k_best(vp.all_derivations(grammar), 2000) if each.score >= -3]
    assert len(small) < 2000
    for derivation in rng.choices(small, k=6 * bool(small)):
        value = derivation.value("v")
        for input in (value, value if isinstance(value, vp.StringPair) else str(value)):
            found = [each for each in vp.k_best(vp.input_product(grammar, input), 2000) if each.score >= -3]
            assert sorted(str(each.tree) for each in found) == sorted(
                str(each.tree) for each in small if each.value("v") == value
            )


def test_tag_strings_refuse_ill_sorted_terms():
    grammar = vp.parse_irtg("interpretation s: tag-string S! -> r [s] *CONC11*(*EE*, a)")
    assert not vp.input_product(grammar, "a")
    with pytest.raises(vp.GrammarError, match="cannot apply"):
        vp.knuth(vp.all_derivations(grammar)).value()


@pytest.mark.parametrize(
    "text", ["S(NP(30),'.')", "(S (NP 30) .)", " ( (S\t(NP (30)) . ) ) ", "S( NP('30') , . )", '"S"(NP(30),.)']
)
def test_trees_are_read_in_both_notations(text):
    assert vp.format_penn(vp.parse_tree(text)) == "(S (NP 30) .)"


@pytest.mark.parametrize("text", ["", "f(a", "f(a))", "f()", "a b", "'a", "(a b", "(a) b", "()", "(a ((b)))", "(a))"])
def test_what_is_no_tree_is_refused(text):
    with pytest.raises(vp.VandaError, match="not a tree"):
        vp.parse_tree(text)


def test_any_label_survives_a_term():
    tree = vp.Term("?1", map(vp.Term, ["(", ",", "it's", '"', "a b", "", "für", "//"]))
    assert vp.parse_tree(str(tree)) == tree
    assert vp.format_penn(vp.Term("X", [vp.Term("(")])) == "(X -LRB-)"
    with pytest.raises(vp.VandaError, match="cannot hold"):
        vp.format_penn(tree)


def test_holes_that_double_a_value_meet_a_limit(monkeypatch):
    monkeypatch.setattr("vanda_py.core.limits.VALUE_SYMBOLS", 1000)
    text = "interpretation s: string interpretation t: tag-tree S! -> r(S) [s] *(a, ?1) [t] @(f(*, *), ?1)"
    with pytest.raises(vp.LimitError, match="value has more"):
        vp.Decoder(vp.parse_irtg(text + " S -> a [s] a [t] a")).translate("a " * 60)


def test_endless_terms_of_one_value_end_a_unique_list():
    grammar = vp.parse_irtg("interpretation s: tag-string S! -> loop(S) [0.5] [s] *WRAP21*(*EE*, ?1) S -> a [s] a")
    with pytest.warns(vp.VandaWarning, match="only 1 distinct"), pytest.MonkeyPatch.context() as patch:
        patch.setattr("vanda_py.core.limits.TERMS_FOR_A_VALUE", 20)
        assert [each.value() for each in vp.Decoder(grammar).k_best("a", 2, unique=True)] == ["a"]
