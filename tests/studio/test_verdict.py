"""Verdicts on seeded random grammars, against an exact search of all outputs."""

import random
import re

import pytest

import vanda_py as vp
from vanda_cli.studio.messages import Limits, Settings
from vanda_cli.studio.pipeline import Translation
from vanda_cli.studio.verdict import judge

WORDS = ["the", "cat", "dog", "sees", "small", "house"]


def table(chance):
    def words(least, most):
        return chance.choices(WORDS, k=chance.randint(least, most))

    rules = [(source, words(1, 2)) for source in ("a", "a", "b", "b", "c", "c", "a b", "b c")]
    rules += [(source, chance.sample(["[1]", *words(1, 1)], 2)) for source in ("a [X,1]", "[X,1] c", "a [X,1] c")]
    return "".join(f"[X] ||| {s} ||| {' '.join(t)} ||| Cost={chance.uniform(0, 1):.3f}\n" for s, t in rules)


@pytest.fixture
def decoder_of(root, write):
    def load(text):
        files = {"weights": root / "grammars/pets.weights", "lm": root / "grammars/pets.arpa"}
        return vp.load_model(write("random.scfg", text), pass_through=False, **files).decoder()

    return load


def translated(decoder, limits):
    return Translation(decoder, Settings(sentence="a b c b c", limits=limits))


def exact_scores(decoder, max_span):
    parsed = vp.input_product(decoder.grammar, "a b c b c", max_span=max_span)
    scored = vp.output_product(parsed, decoder.features, pop_limit=None)
    return {each.value(): each.score for each in vp.k_best(scored, 10_000, unique=True)}


@pytest.mark.filterwarnings("ignore:weights that no feature uses")
def test_verdicts_agree_with_exact_search(decoder_of):
    seen = set()
    for seed in range(12):
        decoder = decoder_of(table(random.Random(seed)))
        limits = Limits(pop_limit=1, max_span=2 + seed % 2 * 3)
        limited, free = exact_scores(decoder, limits.max_span), exact_scores(decoder, None)
        translation = translated(decoder, limits)
        chosen = decoder.output(translation.passages[0])
        for wanted in [*list(limited)[:3], *list(free)[:3]]:
            verdict, scores = judge(translation, 0, wanted, 1000), limited if wanted in limited else free
            text = " ".join([verdict["title"], *verdict["reasons"]])
            seen |= {verdict["kind"], *re.findall("span limit rules|search pruned|would not help", text)}
            assert (verdict["kind"] == "won") == (wanted == chosen)
            if verdict["kind"] == "pruned":
                assert scores[wanted] == pytest.approx(max(scores.values()))
                assert decoder.output(translated(decoder, Limits(**verdict["remedy"])).passages[0]) == wanted
            if verdict["kind"] == "outscored":
                rival = chosen if scores[chosen] > scores[wanted] else max(scores, key=scores.get)
                assert verdict["title"] == f"It scores {scores[rival] - scores[wanted]:.3f} lower"
    assert seen >= {"won", "outscored", "span limit rules", "search pruned", "would not help"}


@pytest.mark.filterwarnings("ignore:weights that no feature uses")
def test_the_missing_rules_give_the_wanted_translation(decoder_of):
    def line(rule):
        sides = [[t if c is None else f"[X,{c + 1}]" for t, kind, c in image if kind != "mark"] for image in rule]
        return f"[X] ||| {' '.join(sides[0])} ||| {' '.join(sides[1])} ||| Cost=0\n"

    for seed in range(12):
        chance = random.Random(seed)
        decoder = decoder_of(text := table(chance))
        wanted = chance.choice(list(exact_scores(decoder, None))).split()
        place = chance.randrange(len(wanted))
        wanted[place : place + chance.randint(0, 2)] = ["new"] * chance.randint(1, 2)
        verdict = judge(translated(decoder, Limits()), 0, " ".join(wanted), 1000)
        mended = decoder_of(text + "".join(line(rule["images"]) for rule in verdict["missing"]))
        assert verdict["kind"] == "underivable" and " ".join(wanted) in exact_scores(mended, None)
