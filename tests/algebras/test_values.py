"""Sets and feature structures, in which a term may have no value."""

import itertools
import random

import pytest

import vanda_py as vp
from vanda_py.algebras import ALGEBRAS
from vanda_py.algebras.feature_structure import parse_feature_structure
from vanda_py.algebras.sets import SetAlgebra

WORLD = {"cup": [["c1"], ["c2"]], "red": [["c1"], ["b"]], "in": [["c1", "b"], ["c2", "c1"]]}
LEAVES = {
    "set": ["cup", "red", "in", "T", "absent"],
    "subset": ["a", "b", "'a + c'"],
    "feature-structure": ["'[a: x]'", "'[a: y]'", "'[b: [a: x]]'", "'[a: #1, b: [a: #1]]'", "'[a: #1, b: #1]'", "'[]'"],
}
OPERATIONS = {
    "set": [("intersect_1", 2), ("intersect_2", 2), ("project_2", 1), ("uniq_c1", 1), ("diff", 2), ("union", 2)],
    "subset": [("dunion", 2), ("eunion", 2), ("not_contains", 2)],
    "feature-structure": [("unify", 2), ("unify", 2), ("unify", 2), ("emb_b", 1), ("emb_a", 1), ("proj_b", 1)],
}


def random_grammar(rng, name):
    def term(rank, depth):
        if not depth or rng.random() < 0.2:
            return f"?{rng.randint(1, rank)}" if rank and rng.random() < 0.7 else rng.choice(LEAVES[name])
        label, arity = rng.choice(OPERATIONS[name])
        return f"{label}({', '.join(term(rank, depth - 1) for _ in range(arity))})"

    rules = []
    for number in range(11):
        level = min(number // 3, 2)
        children = [f"Q{rng.randrange(level)}" for _ in range(rng.randint(1, 2) if level else 0)]
        image = vp.parse_term(term(len(children), 2 if children else 0))
        rules.append(vp.Rule(f"Q{level}", f"r{number}", children, {"v": image}))
    algebra = SetAlgebra(WORLD) if name == "set" else ALGEBRAS.built_in[name]()
    return vp.Grammar.from_rules({"v": algebra}, rules, ["Q2"])


def trees(forest):
    return sorted(str(each.tree) for each in vp.k_best(forest, 10**6))


@pytest.mark.parametrize("name", LEAVES)
@pytest.mark.parametrize("seed", range(12))
def test_forests_hold_exactly_the_derivations_with_a_value(name, seed):
    rng = random.Random(seed)
    grammar = random_grammar(rng, name)
    interpretation = grammar.interpretation("v")

    def value(tree):
        return interpretation.evaluate(int(tree.label[1:]), list(map(value, tree.children)), "")

    values = {
        str(each.tree): value(each.tree) for each in vp.k_best(vp.all_derivations(vp.as_automaton(grammar)), 10**6)
    }
    defined = sorted(tree for tree in values if values[tree] is not None)
    assert trees(vp.all_derivations(grammar)) == defined
    for wanted in (values[tree] for tree in defined[:: len(defined) // 2 + 1]):
        expected = [t for t in defined if (values[t] >= wanted if name == "subset" else values[t] == wanted)]
        assert trees(vp.input_product(grammar, str(wanted))) == expected
        assert trees(vp.input_product(vp.all_derivations(grammar), wanted, "v")) == expected


AGREEMENT = """interpretation s: string
interpretation f: feature-structure
S! -> both(S, S) [s] *(?1, ?2) [f] unify('[n: #1, l: [n: #1], r: [n: #1]]', emb_l(?1), emb_r(?2))
S -> one [0.9] [s] sheep [f] '[n: sg]'
S -> many [0.1] [s] sheep [f] '[n: pl]'
S -> dogs [s] dogs [f] '[n: pl]'
"""


def test_structures_that_hold_their_whole_derivation_are_not_enumerated():
    grammar = vp.parse_irtg(AGREEMENT)
    forest = vp.input_product(grammar, "sheep " * 19 + "dogs")
    assert vp.count_derivations(forest) == 1_767_263_190
    assert vp.knuth(forest).value()["l", "n"] == "pl"
    assert all(each.value("f") for each in itertools.islice(vp.k_best(vp.all_derivations(grammar), 50), 50))


def test_endless_values_meet_a_limit(monkeypatch):
    monkeypatch.setattr("vanda_py.core.limits.EVALUATED_EDGES", 200)
    with pytest.raises(vp.LimitError, match="too many values"):
        vp.input_product(vp.parse_irtg(AGREEMENT), "[n: sg]", "f")


@pytest.mark.parametrize("text", ["[a: #1 [b: #1], c: 3, d: '3', e: #2, f: 'x y']", "#1 [a: #1]", "[]", "sg", "#1"])
def test_a_structure_is_printed_as_it_is_read(text):
    assert str(parse_feature_structure(text)) == text


@pytest.mark.parametrize(
    ("text", "message"),
    [("[a: ]", "column 5"), ("[a b]", "column 4"), ("[a: b", "end of text"), ("[a: #1 x, b: #1 y]", "disagree")],
)
def test_a_malformed_structure_is_refused(text, message):
    with pytest.raises(vp.VandaError, match=f"not a feature structure: .*{message}"):
        parse_feature_structure(text)


DESCRIPTIONS = """interpretation s: string
interpretation v: set
N! -> the(A) [s] *(the, *(?1, cup)) [v] size_1(intersect(cup, ?1))
A -> plain [0.9] [s] '' [v] T
A -> red [0.1] [s] red [v] red
"""


def test_the_world_comes_from_a_comment_and_is_written_again():
    grammar = vp.parse_irtg('/* The world:\n {"cup": [["c1"], ["c2"]],\n "red": [["c1"]]} */\n' + DESCRIPTIONS)
    for each in (grammar, vp.parse_irtg(vp.format_irtg(grammar))):
        assert vp.Decoder(each, source="v").translate({"c1"}) == "the red cup"
        assert not vp.input_product(each, "the cup")


def test_without_a_world_only_the_other_interpretations_work():
    grammar = vp.parse_irtg(DESCRIPTIONS)
    assert vp.Decoder(grammar, target="s").translate("the cup") == "the cup"
    with pytest.raises(vp.GrammarError, match="needs a world"):
        vp.Decoder(grammar)
    with pytest.raises(vp.FormatError, match=":1: not a world"):
        vp.parse_irtg('// {"cup": ["c1"]}\n' + DESCRIPTIONS)
    assert str(vp.Decoder(vp.parse_irtg(DESCRIPTIONS, algebras=[SetAlgebra(WORLD)])).translate("the red cup")) == "{c1}"


@pytest.mark.parametrize(
    ("example", "on", "input", "message"),
    [
        ("cups", "thing", "{c3}", "no derivation has this value in [thing]"),
        ("cups", "en", "the cup", "derivations have no value in [thing]"),
        ("cups", "en", "the pot", "unknown words: pot"),
        ("amr", "graph", "(s / sleep :ARG0 (d / dog) :time (c / cat))", "unknown words: dog, :time"),
    ],
)
def test_a_failure_is_explained(root, example, on, input, message):
    assert message in str(vp.explain_failure(vp.load(root / f"grammars/{example}.irtg"), input, on))
