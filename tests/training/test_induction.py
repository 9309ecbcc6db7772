import itertools
import math
import random

import pytest

import vanda_py as vp

MOVES = {"hop": "H", "roll": "R", "spin": "S", "slide": "L"}
REPEATS = {"": 1, " doubly": 2, " triply": 3}


def dances():
    steps = [(move + word, [MOVES[move]] * count) for move in MOVES for word, count in REPEATS.items()]
    pairs = list(steps)
    for (first, before), (second, after) in itertools.product(steps, repeat=2):
        pairs += [(f"{first} then {second}", before + after), (f"{first} following {second}", after + before)]
    return [(source, " ".join(target)) for source, target in pairs]


def clauses():
    nouns = ["fox", "owl", "elk", "bee", "yak"]
    verbs = ["push", "lift", "paint", "watch", "kick", "call", "fetch", "greet", "chase", "help"]
    for (first, second), verb in itertools.product(itertools.permutations(nouns, 2), verbs):
        yield f"{first} {verb}s {second}", f"{verb}(doer({first}),done({second}))"
        yield f"{first} gets {verb}ed by {second}", f"{verb}(done({first}),doer({second}))"
        yield f"{first} {verb}s itself", f"{verb}(doer({first}),done({first}))"


def induce(pairs, **options):
    return vp.induce(*zip(*pairs, strict=True), **options)


def assess(grammar, pairs):
    return vp.assess(grammar, *zip(*pairs, strict=True))


@pytest.fixture(scope="module")
def home_pairs(root):
    return list(zip(*vp.read_bitext(root / "grammars/home.tsv"), strict=True))


@pytest.fixture(scope="module")
def home(home_pairs):
    return induce(home_pairs, trees=True)


def test_a_word_seen_alone_is_copied_like_the_others():
    seen = [pair for pair in dances() if "slide" not in pair[0] or pair[0] == "slide"]
    grammar = induce(seen)
    assert assess(grammar, dances()).accuracy == 1
    assert len(grammar) <= 20
    assert len(grammar.nonlinear("target")[1]) == 2


def test_wrong_pairs_do_not_change_the_results():
    pairs, generator = dances(), random.Random(0)
    for index in generator.sample(range(12, len(pairs)), 6):
        pairs[index] = pairs[index][0], generator.choice(dances())[1]
    assert assess(induce(pairs), dances()).accuracy >= 0.98


def test_a_large_corpus_is_learned_from_a_sample(monkeypatch, caplog):
    monkeypatch.setattr("vanda_py.training.induction.learner._FIRST_PAIRS", 40)
    with caplog.at_level("INFO", "vanda_py"):
        assert assess(induce(dances()), dances()).accuracy == 1
    assert "other pairs wrong" in caplog.text and "in 300 of" not in caplog.text


def test_one_rule_serves_every_verb():
    pairs = list(dict.fromkeys(clauses()))
    seen = [pair for pair in random.Random(0).sample(pairs, 120) if pair[0].split()[1:] != ["chases", "itself"]]
    grammar = vp.parse_irtg(vp.format_irtg(induce(seen, trees=True)))
    assert grammar.interpretation("target").algebra == vp.CurriedTreeAlgebra()
    assert str(vp.Decoder(grammar).translate("owl chases itself")) == "chase(doer(owl),done(owl))"
    assert assess(grammar, pairs).accuracy >= 0.95


def test_the_grammar_survives_its_file_and_is_a_distribution(home, home_pairs):
    again = vp.parse_irtg(vp.format_irtg(home))
    assert assess(again, home_pairs).accuracy == 1
    assert math.exp(vp.InsideOutside(vp.all_derivations(again)).total) == pytest.approx(1, abs=0.01)
    for drawn in vp.sample(vp.all_derivations(again), 20, seed=0):
        assert vp.joint_product(again, {on: drawn.value(on) for on in again.interpretations})


def test_what_is_not_covered_has_no_parse_unless_guessed(home):
    with pytest.raises(vp.NoDerivationError):
        vp.Decoder(home).translate("turn on the kitchen")
    guesser = vp.Decoder(vp.with_fallback(home))
    guess = guesser.decode("could you turn on the old noisy fan now")
    assert (str(guess.value("target")), guess.features["SkippedWords"]) == ("on(fan(here))", 5)
    covered = "turn off the fan in the garage at ten"
    assert guesser.decode(covered).score == pytest.approx(vp.Decoder(home).decode(covered).score)


def test_only_strings_take_a_fallback(home):
    with pytest.raises(vp.GrammarError, match="not over strings"):
        vp.with_fallback(home, "target")


def test_the_lexicon_adds_names_and_shows_where_to_cut():
    names = [("Ann", "person(ann)"), ("Mary Lou", "person('mary lou')")]
    grammar = induce([("ring Ann", "call(person(ann))"), ("hang up", "stop")], trees=True, lexicon=names)
    assert vp.Decoder(grammar).translate("ring Mary Lou") == vp.parse_tree("call(person('mary lou'))")


def test_words_that_look_like_syntax_stay_words():
    pairs = [("1 * ( x )", "( 2 )"), ("it's ->", "// 1"), ("3", "*")]
    assert assess(vp.parse_irtg(vp.format_irtg(induce(pairs))), pairs).accuracy == 1


def test_unusable_pairs_are_named():
    with pytest.warns(vp.VandaWarning) as caught:
        induce([("a", "A"), ("", ""), ("b", " "), ("c " * 41, "C")])
    assert [str(each.message).rsplit(": ")[-1] for each in caught] == ["3", "4"]


@pytest.mark.parametrize(
    ("sources", "targets", "message"),
    [
        (["a"], [], "1 sources, but 0 targets"),
        ([""], [""], "no pair to learn from"),
        (["a", "b"], ["f", "f(a"], "pair 2: "),
        (["a"], ["_apply_(f,a)"], "reserved"),
        ("a", "b", "list of lines"),
    ],
)
def test_bad_input(sources, targets, message):
    with pytest.raises(vp.VandaError, match=message):
        vp.induce(sources, targets, trees=True)


def test_assessment_tells_the_failures_apart(home):
    result = assess(home, [("turn on the fan", "on( fan(here))"), ("", ""), ("fan", "x"), ("turn on the fan", "x")])
    assert (result.pairs, result.unparsed, result.mistaken) == (3, (2,), (3,))
    assert str(result) == "3 pairs, 2 parsed (66.7%), 1 exact (33.3%)"


def test_curried_trees_as_input():
    grammar = vp.parse_irtg(
        """
        interpretation tree: curried-tree
        interpretation words: string
        S! -> clause(V, N, N) [tree] _apply_(?1, ?2, to(?3)) [words] *(?2, *(?1, ?3))
        V -> gives [tree] give(it) [words] gives
        N -> ann [tree] ann [words] Ann
        N -> bob [tree] bob [words] Bob
        """
    )
    assert vp.Decoder(grammar).translate("give(it,ann,to(bob))") == "Ann gives Bob"
    assert not vp.input_product(grammar, "give(ann,to(bob))")


def test_the_command_reports_and_repeats_itself(vanda, write, root, tmp_path):
    write("dev.en", "turn on the heater at ten\nopen the door\n")
    write("dev.tree", "at(ten,on(heater(here)))\nopen(door)\n")
    common = "induce", "--corpus", root / "grammars/home.tsv", "--trees", "--dev-source", "dev.en"
    report = vanda(*common, "--dev-target", "dev.tree", "-o", "a.irtg", "--jobs", 1, PYTHONHASHSEED="1").stderr
    assert "training: 20 pairs, 20 parsed" in report and "dev: 2 pairs, 1 parsed (50.0%), 1 exact" in report
    assert "dev: lines with no parse: 2" in report
    vanda(*common, "--dev-target", "dev.tree", "-o", "b.irtg", "--jobs", 2, PYTHONHASHSEED="2")
    assert (tmp_path / "a.irtg").read_text() == (tmp_path / "b.irtg").read_text()
    write("bad.tree", "f\nf(a\n")
    assert "bad.tree:2: " in vanda(*common, "--dev-target", "bad.tree", "-o", "c.irtg", status=1).stderr
    assert not (tmp_path / "c.irtg").exists()
