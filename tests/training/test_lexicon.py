import random

import pytest

import vanda_py as vp


@pytest.fixture(scope="module")
def learned():
    """The translation of `the` follows a noun that stands too far away for any rule to reach."""
    rng, sources, targets = random.Random(0), [], []
    for _ in range(600):
        noun, filler = rng.randrange(4), " ".join(rng.choices("pqr", k=rng.randint(1, 3)))
        sources.append(f"the {filler} noun{noun}")
        targets.append(f"{['der', 'die'][noun % 2]} {filler} noun{noun}")
    links = [[(i, i) for i in range(len(line.split()))] for line in sources]
    return vp.extract(sources, targets, links, max_rules=1), vp.train_context_lexicon(sources, targets, links)


def test_the_context_chooses_the_translation_in_sentences_and_lattices(learned):
    grammar, lexicon = learned
    decoder = vp.Decoder(grammar, 5 * lexicon)
    assert decoder.translate("the q p noun1 odd the r noun2").split()[::5] == ["die", "der"]
    for noun, article in (("noun0", "der"), ("noun3", "die")):
        arcs = [(0, "the", 0.0, 1), (1, "p", 0.0, 2), (2, "odd", 0.0, 3), (2, noun, 0.0, 3)]
        assert decoder.translate(vp.StringAutomaton.from_arcs(arcs, {3: 0.0})) == f"{article} p {noun}"


def test_the_value_follows_the_links_and_not_the_shape_of_the_rules(learned, write):
    rules = [
        "the ||| der ||| ||| 0-0",
        "the ||| die ||| ||| 0-0",
        "p noun0 ||| noun0 p ||| ||| 0-1 1-0",
        "p ||| p ||| ||| 0-0",
    ]
    rules += ["the [X] noun0 ||| noun0 [1] der ||| ||| 0-2 2-0", "the [X] noun0 ||| [1] noun0 die ||| ||| 0-2 2-1"]
    grammar = vp.load(write("table", "".join(f"[X] ||| {rule}\n" for rule in rules)), weights={}, pass_through=False)
    found = {d.value(): d for d in vp.Decoder(grammar, learned[1]).k_best("the p noun0", 9)}
    values = {output: derivation.features["ContextLexicon"] for output, derivation in found.items()}
    assert values == pytest.approx({output: derivation.score for output, derivation in found.items()})
    assert values["der noun0 p"] == pytest.approx(values["noun0 p der"])
    assert values["die noun0 p"] == pytest.approx(values["p noun0 die"])
    assert 10 ** values["der noun0 p"] + 10 ** values["die noun0 p"] == pytest.approx(1, abs=0.002)


def test_the_lexicon_helps_to_rank_rules(learned, write):
    table = write("table", "[X] ||| p ||| q ||| F=1 ||| 0-0\n[X] ||| p ||| p ||| ||| 0-0\n")
    decoder = vp.Decoder(vp.load(table, weights={"F": 1}, pass_through=False), learned[1], pop_limit=1)
    assert [decoder.translate("p"), decoder.translate("p p")] == ["p", "p p"]
