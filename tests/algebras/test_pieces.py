"""Features with a state, minimum risk and tuning on output whose words move apart."""

import itertools
import random
from dataclasses import replace

import pytest

import vanda_py as vp
from tuple_grammars import random_grammar

pytestmark = pytest.mark.filterwarnings("ignore:too few rare")


class Bigrams(vp.Feature):
    """Counts 'a b'. A state is the first and last word, or None without words."""

    def step(self, site, image, children):
        ends = [(part, part) if isinstance(part, str) else children[part] for part in image]
        ends = [each for each in ends if each]
        count = sum((left[1], right[0]) == ("a", "b") for left, right in itertools.pairwise(ends))
        return (ends[0][0], ends[-1][1]) if ends else None, count


def language_model(words):
    rng = random.Random(0)
    return vp.estimate_lm([" ".join(rng.choices(words, k=rng.randint(1, 6))) for _ in range(60)], 3)


def assert_scored_like_the_words(forest, lm, on):
    algebra = forest.grammar.interpretation(on).algebra
    scored = vp.output_product(forest, lm + 0.5 * Bigrams() + 0.25 * vp.WordCount(), on, pop_limit=None)
    assert vp.count_derivations(scored) == vp.count_derivations(forest)
    own = {str(each.tree): each.score for each in vp.k_best(forest, 10**4)}
    for derivation in vp.k_best(scored, 30):
        words = algebra.words_of(derivation.value(on))
        bigrams = list(itertools.pairwise(words)).count(("a", "b"))
        assert derivation.features["LanguageModel"] == pytest.approx(lm.score(words), abs=1e-4)
        assert derivation.features["Bigrams"] == bigrams
        count = derivation.features.get("WordCount", 0)
        expected = own[str(derivation.tree)] + lm.score(words) + 0.5 * bigrams + 0.25 * count
        assert derivation.score == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", ["lcfrs", "mbot"])
@pytest.mark.parametrize("seed", range(8))
def test_tuples_are_scored_like_their_words(name, seed):
    tuples = random_grammar(random.Random(seed), name)
    # A sentence of n x's picks out the derivations with n rules.
    rules = [
        replace(rule, images={"n": vp.parse_term(["x", "*(x, ?1)", "*(x, ?1, ?2)"][len(rule.children)]), **rule.images})
        for rule in tuples.rules()
    ]
    grammar = vp.Grammar.from_rules(
        {"n": vp.StringAlgebra(), "v": tuples.interpretation("v").algebra}, rules, ["Q1", "Q3"]
    )
    for size in (1, 3, 4):
        if forest := vp.input_product(grammar, "x " * size):
            assert_scored_like_the_words(forest, language_model("ab"), "v")


@pytest.mark.parametrize("on", ["nl", "tree"])
def test_tag_is_scored_like_its_words(root, on):
    grammar = vp.load(root / "grammars/tag.irtg")
    forest = vp.input_product(grammar, "that Jan saw Piet help Marie swim", "en")
    assert_scored_like_the_words(forest, language_model(grammar.interpretation(on).words.names[1:]), on)


def test_a_dropped_child_is_not_scored():
    text = "interpretation s: string interpretation t: lcfrs\n"
    text += "S! -> top(A, A) [s] *(?1, ?2) [t] *(proj_2(?2), proj_1(?2))"
    forest = vp.input_product(vp.parse_irtg(text + " A -> x [s] x [t] **(b, a) A -> y [s] x [t] **(a, a)"), "x x")
    assert_scored_like_the_words(forest, language_model("ab"), "t")


def test_a_dropped_piece_is_refused():
    grammar = vp.parse_irtg("interpretation s: lcfrs S! -> top(A) [s] proj_2(?1) A -> x [s] **(b, a)")
    with pytest.raises(vp.GrammarError, match=r"top.*drops or copies a piece"):
        vp.Decoder(grammar, language_model("ab"))


def test_risk_and_tuning_count_the_words_of_the_value(root):
    grammar, source, wanted = vp.load(root / "grammars/lcfrs.irtg"), "Ann opens the door", "Anna schließt die Tür auf"
    assert len(vp.minimum_risk(vp.input_product(grammar, source))) == 2
    model = vp.Model(grammar, [vp.estimate_lm([wanted, "Anna schließt auf"], 2)], {"LanguageModel": 0.01})
    assert model.decoder().translate(source) != wanted
    assert replace(model, weights=vp.tune(model, [source], [wanted], jobs=1)).decoder().translate(source) == wanted
