import logging
import random
import re
from dataclasses import replace

import numpy as np
import pytest
from sacrebleu.metrics.bleu import BLEU

import vanda_py as vp
from vanda_py.runtime.arrays import Ragged
from vanda_py.search.ngram_overlap import bleu_statistics
from vanda_py.training.tuning.expected_bleu import Lists, optimize


@pytest.mark.parametrize("seed", range(10))
def test_statistics_equal_sacrebleus(seed):
    rng = random.Random(seed)
    candidates, references = (
        [rng.choices(range(3), k=rng.randrange(low, 9)) for _ in range(n)] for low, n in ((0, 20), (1, 1 + seed % 3))
    )
    texts = [" ".join(map(str, words)) for words in references]
    for words, ours in zip(
        candidates, bleu_statistics(Ragged.from_rows(candidates), Ragged.from_rows(references)), strict=True
    ):
        theirs = BLEU(tokenize="none", effective_order=True).sentence_score(" ".join(map(str, words)), texts)
        assert ours.tolist() == [*theirs.counts, *theirs.totals, theirs.ref_len]


def sentences(seed, count=40):
    rng = random.Random(seed)
    return [rng.choices(range(8), k=6) for _ in range(count)]


def text(prefix, rows):
    return [" ".join(f"{prefix}{n}" for n in row) for row in rows]


def test_dense_and_sparse_features_with_two_references(write):
    # The dense feature is right for words 0 to 5; the others need their sparse ones.
    rules = [f"[X] ||| s{n} ||| good{n} ||| Dense={n < 6:d} Good{n}=1" for n in range(8)]
    rules += [f"[X] ||| s{n} ||| bad{n} ||| Dense={n >= 6:d}" for n in range(8)]
    with pytest.warns(vp.VandaWarning):
        model = vp.load_model(write("table", "\n".join(rules)), weights={"Dense": -1, "PassThrough": -3})
    dev, test = sentences(0), sentences(1)
    references = text("other", dev), text("good", dev)
    weights = vp.tune(model, text("s", dev), *references, jobs=1)
    decoder = vp.load_model(write("table", "\n".join(rules)), weights=weights).decoder()
    assert list(map(decoder.translate, text("s", test))) == text("good", test)
    assert vp.tune(model, text("s", dev), *references, jobs=3) == weights


def test_an_irtg_with_a_language_model(vanda, root, write):
    model = [root / "grammars/ente.irtg", "--lm", root / "grammars/ente.arpa"]
    dev = [
        "--dev-source",
        write("de", "ich säge ihre Ente\nkein Satz\n"),
        "--dev-target",
        write("en", "I am sawing their duck\nno\n"),
    ]
    assert "without a parse count as empty output: 2" in vanda("tune", *model, *dev, "-o", "tuned").stderr
    result = vanda("decode", *model, "--weights", "tuned", input="ich säge ihre Ente\n")
    assert (result.stdout, result.stderr) == ("I am sawing their duck\n", "")


def test_tuning_backs_away_from_an_improving_cycle(write):
    table = write("table", "[X] ||| a ||| w x y z\n[X] ||| [X] ||| [1] more ||| Loop=1")
    model = vp.load_model(table, weights={"Loop": -1, "Glue": 0, "PassThrough": -9})
    weights = vp.tune(model, ["a"], ["w x y z more more more"], k=5)
    assert np.isfinite(vp.load_model(table, weights=weights).decoder().decode("a").score)


def test_the_input_may_be_trees(root, write):
    extra = "NounM -> matou [0.1]\n[en] NN_1(cat_0)\n[fr] conc2(matou, gris)\n"
    model = vp.load_model(write("transducer.irtg", (root / "grammars/transducer.irtg").read_text() + extra))
    trees, wanted = (
        vp.read_lines(root / "grammars/transducer.txt"),
        ["le matou gris noir dort", "la souris noire ne dort pas"],
    )
    assert model.decoder().translate(trees[0]) == "le chat noir dort"
    tuned = replace(model, weights=vp.tune(model, trees, wanted, rounds=3))
    assert list(map(tuned.decoder().translate, trees)) == wanted
    with pytest.raises(vp.VandaError, match="line 2 of the development set: not a tree"):
        vp.tune(model, [trees[0], "(S"], wanted)


def test_fixed_weights_do_not_move():
    statistics = np.array([[4, 3, 2, 1, 4, 3, 2, 1, 4], [0, 0, 0, 0, 4, 3, 2, 1, 4]], np.float32)
    lists = Lists(
        np.array([0, 2]), np.array([0, 2, 2]), np.arange(2, dtype=np.uint32), np.ones(2, np.float32), statistics
    )
    weights = optimize(lists, np.zeros(2), np.zeros(2), fixed=[0])
    assert weights[0] == 0 < weights[1]


def test_weights_also_rank_well_without_the_rescored_features():
    # Feature 1 finds the right output by itself, and feature 0 starts out preferring the wrong one.
    statistics = np.array([[4, 3, 2, 1, 4, 3, 2, 1, 4], [1, 1, 1, 1, 4, 3, 2, 1, 4]], np.float32)
    lists = Lists(
        np.array([0, 2]), np.array([0, 2, 2]), np.arange(2, dtype=np.uint32), np.ones(2, np.float32), statistics
    )
    start = np.array([-0.1, 20.0])
    assert optimize(lists, start, start)[0] < 0 < optimize(lists, start, start, rescored=[1])[0]


def padding_model(write, word_penalty):
    """Each word has translations of one to six words, and the references have those of three."""
    rng = random.Random(0)
    rules = [
        f"[X] ||| s{n} ||| {' '.join(f't{n}.{i}' for i in range(length))} ||| Cost={length**2 + rng.random():.2f}"
        for n in range(8)
        for length in range(1, 7)
    ]
    weights = {"Cost": -1, "WordPenalty": word_penalty, "Glue": 0, "PassThrough": -999}
    dev = sentences(0)
    references = [" ".join(f"t{n}.{i}" for n in row for i in range(3)) for row in dev]
    return vp.load_model(write("table", "\n".join(rules)), weights=weights), text("s", dev), references


@pytest.mark.parametrize("word_penalty", [-4, -25])
def test_tuning_rises_to_the_right_length_and_stops(write, caplog, word_penalty):
    model, sources, references = padding_model(write, word_penalty)
    with caplog.at_level(logging.INFO):
        tuned = replace(model, weights=vp.tune(model, sources, references, rounds=20, k=5))
    scores = list(map(float, re.findall(r"BLEU ([\d.]+)", caplog.text)))
    assert min(np.diff(scores)) > -1 and len(scores) < 10
    assert list(map(tuned.decoder().translate, sources)) == references


def test_a_blank_reference_is_no_reference(write):
    model, sources, references = padding_model(write, -4)
    alone = vp.tune(model, sources[1:], references[1:], rounds=2)
    assert vp.tune(model, sources, ["", *references[1:]], [" "] * len(sources), rounds=2) == alone
    with pytest.raises(vp.VandaError, match="every reference of the development set is blank"):
        vp.tune(model, sources, [""] * len(sources))
