"""The public grammars in conformance/algebras.

alto_answers.jsonl has what Alto (5afe3c35) says of some inputs: how many derivations, the best score, and one best tree
with its values. A line without a count is an input that Alto cannot parse, though it evaluates the tree to that input.
"""

import functools
import json
import math
import re
import warnings
from pathlib import Path

import pytest

import vanda_py as vp

ANSWERS = [json.loads(line) for line in Path(__file__).with_name("alto_answers.jsonl").read_text().splitlines()]
WORD_RULE = 'X -> {0}_w [graph] "({0}<root> / {0})" [fourlang] "({0}<root> / {0})"\n'
LEXICONS = {"4lang/en_ud_bi.irtg": "".join(map(WORD_RULE.format, ["dog", "bark", "in", "park"]))}


@functools.cache
def load(shared, name):
    with warnings.catch_warnings():
        warnings.filterwarnings("error", message=".*(no value|skipped)")
        warnings.filterwarnings("ignore", message=".*(repeated|no rule)")
        return vp.parse_irtg(vp.files.read_text(shared / "conformance/algebras" / name) + "\n" + LEXICONS.get(name, ""))


def value_of(grammar, tree, on):
    rule = grammar.labels.tolist().index(grammar.label_names.ids[tree.label])
    return grammar.interpretation(on).evaluate(rule, [value_of(grammar, child, on) for child in tree.children], "")


def test_every_grammar_has_answers(shared):
    folder = shared / "conformance/algebras"
    assert {path.relative_to(folder).as_posix() for path in folder.glob("*/*.irtg*")} == {a["grammar"] for a in ANSWERS}


@pytest.mark.parametrize("name", sorted({answer["grammar"] for answer in ANSWERS}))
def test_the_answers_are_those_of_alto(shared, name):
    grammar = load(shared, name)
    for answer in (answer for answer in ANSWERS if answer["grammar"] == name):
        forest = vp.input_product(grammar, answer["input"], answer["on"])
        assert bool(forest) == bool(answer["tree"]), answer
        if not forest:
            continue
        if "count" in answer:
            assert vp.count_derivations(forest) == (answer["count"] or math.inf), answer
            assert vp.knuth(forest).score == pytest.approx(answer["best"]), answer
        tree = vp.parse_tree(answer["tree"])
        assert vp.input_product(vp.as_automaton(vp.forest_grammar(forest)), tree), answer
        for on, text in answer["values"].items():
            assert value_of(grammar, tree, on) == grammar.interpretation(on).algebra.read(text), answer


def plain(sentence):
    return re.findall(r"[\w-]+|[.,]", sentence.lower())


@pytest.mark.parametrize("name", ["adjectives", "centre_embedding", "nested_control", "see_with"])
def test_grapes_sentences_and_graphs_give_each_other(shared, name):
    grammar = load(shared, f"grapes/{name}.irtg")
    entries = vp.files.read_text(shared / f"conformance/algebras/grapes/{name}.txt").strip().split("\n\n")
    for entry in entries:
        words = plain(re.search("::snt (.*)", entry)[1])
        generated = vp.k_best(vp.input_product(grammar, entry, "graph"), 10_000, unique=True)
        sentence = next((each.value() for each in generated if plain(each.value()) == words), None)
        assert sentence, entry
        graph = grammar.interpretation("graph").algebra.read(entry)
        assert graph in [each.value() for each in vp.k_best(vp.input_product(grammar, sentence), 10_000)], entry
