import json
import random
from dataclasses import replace

import pytest

import oracles
import vanda_py as vp


@pytest.mark.parametrize(
    ("entries", "source", "expected"),
    [
        ({"Hund": "hound"}, "der hund sieht die katze", "the hound sees the cat"),
        ({"hund": "mutt"}, "der hund", "the mutt"),
        ({"katze": "Felis catus"}, "hat die KATZE gesehen", "saw the Felis catus"),
        ({"katze": None}, "die Katze sieht die katze", "the Katze sees the katze"),
        (
            {"hund": "pet", "roter hund": "setter", "der roter": "no"},
            "der roter hund sieht hund",
            "the setter sees pet",
        ),
        ({"hund": "pet"}, "die katze sieht hunde", "the cat sees hunde"),
        ({"a b c d e f g h i j k l m n o p q": "letters"}, "die a b c d e f g h i j k l m n o p q", "the letters"),
    ],
)
def test_terms(animals, entries, source, expected):
    assert animals.decoder().translate(source, glossary=entries) == expected


def test_the_language_model_chooses_among_forms(animals, write):
    arpa = "\\data\\\nngram 1=5\nngram 2=1\n\\1-grams:\n-1 <s>\n-1 </s>\n-1 <unk>\n-2 the\n-2 kitten\n"
    lm = vp.read_arpa(write("lm", arpa + "\\2-grams:\n-0.1 the kitten\n\\end\\\n"))
    decoder = animals.with_parts(lm, vp.Glossary({"katze": ["puss", "kitten"]}), weights={lm.name: 1}).decoder()
    assert [decoder.translate(each) for each in ("katze", "die katze")] == ["puss", "the kitten"]


@pytest.mark.parametrize("seed", range(25))
def test_a_glossary_keeps_exactly_the_derivations_that_obey_it(seed):
    rng = random.Random(seed)
    rules = [replace(rule, links=random_links(rule, rng)) for rule in oracles.random_rules(rng)]
    forms = rng.sample(["x", "y", "x y", "z z"], 2)
    heads = sorted({rule.head for rule in rules if not rule.children})
    added = [
        vp.Rule(h, "glossary", (), {"s": vp.Term("a"), "t": vp.Term(f)}, {"Cost": 1.0}) for h in heads for f in forms
    ]
    allowed = oracles.all_trees([*(rule for rule in rules if obeys(rule, forms)), *added], "S", 5)
    grammar = oracles.build(rules).with_weights({"Cost": -1.0, "Glossary": -1.0})
    decoder = vp.Decoder(grammar, constraints=[vp.Glossary({"A": forms})])
    for sentence in [each for each in oracles.some_sentences(allowed)[:-1] if "a" in each]:
        expected = [(tree, -tree.cost) for tree in allowed if tree.source == sentence]
        oracles.assert_same_above(decoder.k_best(sentence, 10**6), expected, -6)


def symbols(image):
    if isinstance(image, vp.Variable):
        return [None]
    return [each for child in image.children for each in symbols(child)] if image.children else image.label.split()


def random_links(rule, rng):
    source, target = ([place for place, word in enumerate(symbols(rule.images[on])) if word] for on in "st")
    return [(i, j) for i in source for j in target if rng.random() < 0.7]


def obeys(rule, forms):
    source, target = (symbols(rule.images[on]) for on in "st")
    found = [
        (j, j + len(form) - 1) for form in map(str.split, forms) for j in range(9) if target[j : j + len(form)] == form
    ]
    terms = [i for i, word in enumerate(source) if word == "a"]
    return all(any(not rule.links or {(i, j), (i, k)} <= set(rule.links) for j, k in found) for i in terms)


def test_the_later_glossary_wins_a_term_but_not_against_a_longer_one(animals):
    decoder = animals.with_parts(vp.Glossary({"hund": "pet", "roter hund": "setter"})).decoder()
    assert decoder.translate("hund sieht roter hund", glossary={"hund": "cur"}) == "cur sees setter"


def test_terms_hold_after_a_prefix(animals):
    translate, terms = animals.decoder().translate, {"hund": "cur", "katze": "puss"}
    assert translate("der hund sieht die katze", prefix="the dog s", glossary=terms) == "the dog sees the puss"
    assert translate("der hund sieht die katze", prefix="the p", glossary=terms) == "the puss is seen by the cur"


@pytest.mark.parametrize("entries", [{" ": "a"}, {"a": ""}, {"a": []}, "terms.tsv"])
def test_bad_entries(entries):
    with pytest.raises(vp.VandaError):
        vp.Glossary(entries)


def test_compile_stores_a_glossary_and_json_lists_its_terms(vanda, animal_files, write):
    vanda("compile", *animal_files, "--glossary", write("terms.tsv", "katze\tpuss\nRex\n"), "-o", "model")
    result = vanda(
        "decode",
        "model",
        "--json",
        "--glossary",
        write("more.csv", "hund,cur"),
        input="rex sieht die katze\nhund\nder\n",
    )
    first, second, third = (json.loads(line)["hypotheses"][0] for line in result.stdout.splitlines())
    assert (first["output"], second["output"], third["terms"]) == ("rex sees the puss", "cur", [])
    assert first["terms"] == [
        {"source": "rex", "target": "rex", "start": 0, "stop": 3},
        {"source": "katze", "target": "puss", "start": 14, "stop": 19},
    ]
