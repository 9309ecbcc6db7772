import itertools
import random

import pytest

import vanda_py as vp
from tuple_grammars import random_grammar


def small(forest):
    return list(itertools.takewhile(lambda each: each.score > -4.5, vp.k_best(forest, 10**6)))


@pytest.mark.parametrize("name", ["lcfrs", "mbot"])
@pytest.mark.parametrize("seed", range(15))
def test_a_value_parses_back_to_exactly_its_derivations(name, seed):
    rng = random.Random(seed)
    grammar = random_grammar(rng, name)
    every = small(vp.all_derivations(grammar))
    for value in (each.value() for each in rng.choices(every, k=4)):
        found = small(vp.input_product(grammar, value if isinstance(value, tuple) else str(value)))
        assert sorted(str(each.tree) for each in found) == sorted(str(e.tree) for e in every if e.value() == value)


COUNTING = """interpretation s: lcfrs
S! -> top(A) [s] *(proj_1(?1), proj_2(?1), proj_3(?1), proj_4(?1), proj_5(?1))
A -> more(A) [s] **(*(a, proj_1(?1)), *(b, proj_2(?1)), *(c, proj_3(?1)), *(d, proj_4(?1)), *(e, proj_5(?1)))
A -> one [s] **(a, b, c, d, e)
"""


def test_five_letters_are_counted():
    decoder = vp.Decoder(vp.parse_irtg(COUNTING))
    sentence = " ".join(sorted("abcde" * 4))
    assert decoder.translate(sentence) == sentence
    assert not decoder.forest(sentence + " e")


def test_projections_of_one_child_are_no_copies():
    deep = next(itertools.islice(vp.k_best(vp.all_derivations(vp.parse_irtg(COUNTING)), 40), 39, None))
    assert deep.value() == " ".join(sorted("abcde" * 40))


@pytest.mark.parametrize(
    ("image", "message"),
    [("proj_1(?1)", "drops a component"), ("**(?1, proj_2(?1))", "twice"), ("*(proj_2(?1), proj_2(?1))", "twice")],
)
def test_only_a_linear_grammar_can_be_the_input(image, message):
    grammar = vp.parse_irtg(f"interpretation s: lcfrs S! -> top(A) [s] {image} A -> two [s] **(a, b)")
    assert vp.knuth(vp.all_derivations(grammar)).value()
    with pytest.raises(vp.GrammarError, match=f"top.*{message}"):
        vp.input_product(grammar, "a")


def test_a_missing_component_is_no_value():
    grammar = vp.parse_irtg("interpretation s: lcfrs S! -> top(A) [s] proj_2(?1) A -> one [s] c A -> two [s] **(a, b)")
    assert [each.value() for each in vp.k_best(vp.all_derivations(grammar), 5)] == ["b"]


def test_tuples_that_grow_without_end_are_refused():
    with pytest.raises(vp.LimitError, match="components"):
        vp.input_product(vp.parse_irtg("interpretation s: lcfrs S! -> r(S) [s] **(?1, a) S -> a [s] a"), "a")
