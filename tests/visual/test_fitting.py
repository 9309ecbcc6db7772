import logging
import re
from dataclasses import replace

import pytest
import torch
from torch.nn import functional

import vanda_py as vp
from drawn_shapes import RECIPE
from vanda_py import visual
from vanda_py.visual import fitting
from vanda_py.visual.losses import attention_loss, translation_loss
from vanda_py.visual.network import Dropout, Network, Shape
from vanda_py.visual.pieces import Pieces

QUICK = {"text_epochs": 2, "epochs": 2, "dropout": 0.1, "rounds": 0, "system": "nmt"}


def weights(model):
    return torch.cat([each.flatten() for each in model.scorer.translator.network.parameters()])


def epochs_run(caplog):
    return re.findall(r"(\S+), epoch (\d)", caplog.text)


def test_the_loss_has_the_gradient_of_smoothed_cross_entropy():
    torch.manual_seed(0)
    states, embedding = torch.randn(300, 8, requires_grad=True), torch.randn(5000, 8, requires_grad=True)
    wanted = torch.randint(5000, (300,))
    ours = translation_loss(states, embedding, wanted, 0.1)
    theirs = functional.cross_entropy(states @ embedding.T, wanted, label_smoothing=0.1)
    torch.testing.assert_close(*(torch.autograd.grad(loss, (states, embedding)) for loss in (ours, theirs)))
    torch.testing.assert_close(ours, functional.cross_entropy(states @ embedding.T, wanted))


def test_rows_without_supervision_do_not_count():
    attention, wanted = torch.tensor([[0.5, 0.25, 0.25]] * 3), torch.tensor([[1, 0, 0], [0, 0.5, 0.5], [0, 0, 0]])
    assert float(attention_loss(attention.log2(), wanted)) == 1.5


def test_dropout_keeps_the_mean_and_changes_its_mask():
    dropout, ones = Dropout(0.25), torch.ones(200, 500)
    first, second = dropout(ones), dropout(ones)
    assert float(first.mean()) == pytest.approx(1, abs=0.02)
    assert float(((first == 0) & (second == 0)).float().mean()) == pytest.approx(0.25**2, abs=0.01)
    assert dropout.eval()(ones) is ones


def test_padding_changes_nothing():
    network = Network(Shape(9, 9, 16, 32, 2, 2, 1, 5)).eval()
    sources, targets, regions = torch.tensor([[1, 4, 5, 0, 0]]), torch.tensor([[1, 6, 7, 0]]), torch.randn(1, 49, 5)
    long = network.decode(targets, network.encode(sources, regions))[0]
    short = network.decode(targets[:, :3], network.encode(sources[:, :3], regions))[0]
    torch.testing.assert_close(long[:, :3], short)


def test_pieces_spell_any_words_of_known_characters():
    words = ["<s>", "<unk>", "5\u00a0km", "▁a", "@@", "ワンピース", "lower", "lowest"]
    pieces = Pieces.learn([words, words], 45)
    assert pieces.join(pieces.spell(words[::-1]).pieces) == words[::-1]
    assert set(pieces.spell(["☃", "low"]).words) == {0, 1}


@pytest.mark.parametrize("finished", [1, 3])
def test_an_interrupted_run_ends_as_an_uninterrupted_one(shapes, tmp_path, monkeypatch, caplog, finished):
    epoch, allowed = fitting._Stage._epoch, [True] * finished

    def interrupted(stage):
        if not allowed:
            raise KeyboardInterrupt
        allowed.pop()
        return epoch(stage)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(fitting._Stage, "_epoch", interrupted)
        shapes.with_scorer(tmp_path, **QUICK)
    caplog.clear()
    with caplog.at_level(logging.INFO, "vanda_py"):
        resumed = shapes.with_scorer(tmp_path, **QUICK)
    assert epochs_run(caplog) == [("text", "1"), ("text", "2"), ("nmt", "1"), ("nmt", "2")][finished:]
    torch.testing.assert_close(weights(resumed), weights(shapes.with_scorer(**QUICK)))


def test_systems_share_the_epochs_on_text_and_other_text_does_not(shapes, tmp_path, caplog):
    text_only = shapes.with_scorer(tmp_path, **QUICK)
    assert set(text_only.weights) - set(shapes.plain.weights) == {"NeuralModel"}
    caplog.clear()
    with caplog.at_level(logging.INFO, "vanda_py"):
        with_images = shapes.with_scorer(tmp_path, **QUICK | {"system": "sva"})
        assert epochs_run(caplog) == [("sva", "1"), ("sva", "2")]
        shapes.with_scorer(tmp_path, replace(shapes.corpus, targets=shapes.corpus.targets[::-1]), **QUICK)
        assert len(epochs_run(caplog)) == 6
    assert set(with_images.weights) - set(shapes.plain.weights) == {"NeuralModel", "ImageSupport"}


def test_the_best_epoch_is_kept(shapes, monkeypatch):
    seen, scores = [], iter([1.0, 3.0, 2.0])
    translate = visual.Translator.translate

    def remember(translator, *arguments):
        seen.append(torch.cat([each.flatten() for each in translator.network.parameters()]))
        return translate(translator, *arguments)

    monkeypatch.setattr(visual.Translator, "translate", remember)
    monkeypatch.setattr(fitting, "score", lambda *_, **__: [vp.Score("BLEU", next(scores), "")])
    kept = weights(shapes.with_scorer(**QUICK | {"epochs": 3}))
    assert [torch.equal(kept, each) for each in seen] == [False, True, False]


def test_pairs_may_lack_an_image_or_a_caption(shapes):
    images = [None, shapes.folder / "other.npy", *shapes.corpus.images[2:]]
    images[1].write_bytes(shapes.regions.file(shapes.train[1].image).read_bytes())
    with pytest.warns(vp.VandaWarning, match="get no boxes: line 2$"):
        model = shapes.with_scorer(corpus=replace(shapes.corpus, images=images), epochs=1, rounds=0)
    assert model.scorer.translator.system == "sva+sca"


@pytest.mark.parametrize(
    ("change", "system", "message"),
    [
        ({"images": None}, None, "needs images"),
        ({"entities": None}, "sva", "needs boxes"),
        ({"images": ["a.png"]}, None, "160 lines of text, but 1 images"),
        ({"images": ["a.png"] * 160}, None, "no pair matches"),
        ({"images": ["a.png"] * 160}, "mnmt", "a.png: cannot be read"),
        ({"alignments": [[(0, 8)]] * 160}, None, "link 0-8 is outside"),
        ({}, "other", "unknown system"),
    ],
)
def test_a_corpus_that_does_not_fit_is_refused(shapes, change, system, message):
    with pytest.raises(vp.VandaError, match=message):
        shapes.with_scorer(corpus=replace(shapes.corpus, **change), system=system)


def test_overlong_lines_do_not_stop_training(shapes):
    scene, noise = shapes.dev[0], "".join(map(chr, range(0x4E00, 0x4E00 + 1100)))
    corpus = visual.Corpus([*shapes.corpus.sources, noise], [*shapes.corpus.targets, "ein"])
    dev = [scene.source, "a " * 251], [scene.target, "ein"]
    with pytest.warns(vp.VandaWarning, match="1 pairs with more than 1,000 pieces"):
        model = visual.train_scorer(shapes.plain, corpus, *dev, recipe=replace(RECIPE, **QUICK), jobs=1)
    assert model.decoder().decode(scene.source).features["NeuralModel"] < 0


def test_a_scorer_of_ready_made_regions_refuses_photographs_without_their_network(shapes, tmp_path, monkeypatch):
    corpus = replace(shapes.corpus, images=list(map(shapes.regions, shapes.corpus.images)), entities=None)
    scene, recipe = shapes.dev[0], replace(RECIPE, epochs=1, rounds=0)
    model = visual.train_scorer(
        shapes.plain,
        corpus,
        [scene.source],
        [scene.target],
        dev_images=[shapes.regions(scene.image)],
        recipe=recipe,
        jobs=1,
    )
    model.save(tmp_path)
    with pytest.raises(vp.FormatError, match="learned from ready-made regions"):
        vp.load_model(tmp_path).decoder().decode(scene.source, scene.image)
    monkeypatch.setenv("VANDA_RESNET", str(shapes.folder / "resnet"))
    wanted = model.decoder().decode(scene.source, shapes.regions(scene.image)).score
    assert vp.load_model(tmp_path).decoder().decode(scene.source, scene.image).score == pytest.approx(wanted)


def test_the_grammar_has_the_weights_that_were_tuned_with_the_scorer(shapes, model):
    assert set(shapes.plain.weights) < set(model.weights)
    assert model.weights.items() <= model.grammar.weights.items()
