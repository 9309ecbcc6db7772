import gzip
import lzma
import random

import pytest

import vanda_py as vp
from oracles import BackoffModel

# Any bracketing of any words, so that states are combined in every way.
BRACKETS = "[X] ||| [X] [X] ||| [1] [2]\n"


def score_in_product(grammar, model, sentence):
    forest = vp.output_product(vp.input_product(grammar, sentence), model, pop_limit=None)
    return [derivation.score for derivation in vp.k_best(forest, 200)]


@pytest.mark.parametrize("closed", [True, False])
@pytest.mark.parametrize("order", range(1, 9))
def test_any_order_follows_the_definition(order, closed, tmp_path, write):
    oracle, rng = BackoffModel(order, order, closed=closed), random.Random(order)
    model, grammar = (
        vp.read_arpa(oracle.write(tmp_path / "lm.arpa")),
        vp.load(write("table", BRACKETS), weights={}),
    )
    assert model.order == order
    known = [" ".join(word for word in gram if word not in ("<s>", "</s>")) for gram in oracle.entries]
    for _ in range(60):
        sentence = " ".join([rng.choice(known), rng.choice(["x", "y", "odd", "<s>", "</s>"]), rng.choice(known)])
        assert model.score(sentence) == pytest.approx(oracle.score(sentence), abs=1e-5)
        scores = score_in_product(grammar, model, sentence)
        assert [scores[0], scores[-1]] == pytest.approx([oracle.score(sentence)] * 2, abs=1e-5)


@pytest.mark.parametrize("prune", [(0, 1), (0, 0, 1, 2)])
def test_a_pruned_model_scores_alike_in_any_bracketing(prune, write):
    rng = random.Random(0)
    lines = [" ".join(rng.choices("abcd", [8, 4, 2, 1], k=rng.randint(1, 6))) for _ in range(60)]
    model, grammar = vp.estimate_lm(lines[:40], 5, prune=prune, quiet=True), vp.load(write("t", BRACKETS), weights={})
    for line in lines:
        scores = score_in_product(grammar, model, line)
        assert [scores[0], scores[-1]] == pytest.approx([model.score(line)] * 2, abs=1e-9)


@pytest.mark.parametrize("order", range(2, 7))
def test_random_models_agree_with_kenlm(order, tmp_path, kenlm):
    path, rng = BackoffModel(order, order).write(tmp_path / "lm.arpa"), random.Random(order)
    ours, theirs = vp.read_arpa(path), kenlm.Model(str(path))
    for _ in range(300):
        sentence = " ".join(rng.choices(["x", "y", "z", "odd"], k=rng.randrange(9)))
        assert ours.score(sentence) == pytest.approx(theirs.score(sentence), abs=1e-5)


@pytest.mark.parametrize(
    ("name", "opener"), [("data/reference-de-en/lm.arpa.xz", lzma), ("conformance/joshua/lm.gz", gzip)]
)
def test_real_models_agree_with_kenlm(shared, write, name, opener, kenlm):
    ours = vp.read_arpa(shared / name)
    theirs = kenlm.Model(str(write("lm.arpa", opener.decompress((shared / name).read_bytes()))))
    grammar = vp.load(write("table", BRACKETS), weights={})
    for sentence in gzip.decompress((shared / "data/multi30k/val.en.gz").read_bytes()).decode().splitlines():
        expected = pytest.approx(theirs.score(sentence), rel=1e-5)
        assert ours.score(sentence) == expected
        assert vp.Decoder(grammar, ours, pop_limit=2).decode(sentence).score == expected
        assert [word not in ours for word in sentence.split()] == [
            oov for _, _, oov in theirs.full_scores(sentence, eos=False)
        ]
