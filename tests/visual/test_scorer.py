import json
import math
from dataclasses import replace

import numpy as np
import pytest
import torch

import vanda_py as vp
from vanda_py import visual
from vanda_py.visual.pieces import BOUNDARY


def peaks_in_the_right_cell(model, scenes):
    hits = [
        model.scorer.translator.attend(words, scene.image)[words.index(thing), 1:].argmax() == cell
        for scene in scenes
        for words in [scene.source.split()]
        for thing, cell in scene.cells.items()
    ]
    return np.mean(hits)


def share_right(model, scenes, images):
    decoder = model.decoder()
    return np.mean([decoder.translate(s.source, image) == s.target for s, image in zip(scenes, images, strict=True)])


def test_supervision_moves_attention_to_the_right_cell(shapes, model):
    supervised = peaks_in_the_right_cell(model, shapes.test)
    assert supervised >= 0.9
    assert supervised >= peaks_in_the_right_cell(shapes.with_scorer(system="mnmt", rounds=0), shapes.test) + 0.3


def test_words_without_a_box_attend_to_the_special_token(shapes, model):
    attention = model.scorer.translator.attend(shapes.test[0].source.split(), shapes.test[0].image)
    assert attention.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert (attention[:, 0] > 0.5).tolist() == [False, False, False, True, False, False, False, True]


def test_the_image_changes_the_chosen_derivation(shapes, model):
    images = [scene.image for scene in shapes.test]
    assert share_right(model, shapes.test, images) >= 0.9
    assert share_right(model, shapes.test, images[1:] + images[:1]) <= 0.5
    assert share_right(model, shapes.test, [None] * len(images)) <= 0.5


def test_the_image_brings_up_what_the_list_would_lack(shapes, model):
    images = [scene.image for scene in shapes.test]
    short_list = replace(model, scorer=replace(model.scorer, list_size=1))
    assert share_right(short_list, shapes.test, images) >= 0.8
    blind_search = replace(short_list, weights=model.weights | {"ImageSupport": 0.0})
    assert share_right(blind_search, shapes.test, images) <= 0.5


def test_the_network_translates_by_itself(shapes, model):
    sources, targets, images, _ = zip(*shapes.test, strict=True)
    outputs = visual.translate_alone(model, [*sources, "", sources[0]], [*images, images[0], None])
    assert np.mean([output == target for output, target in zip(outputs, targets, strict=False)]) >= 0.9
    assert outputs[-2] == ""
    assert outputs[-1].split()[::4] == ["ein", "ein"]
    with pytest.raises(vp.VandaError, match="2 lines of text, but 1 images"):
        visual.translate_alone(model, sources[:2], images[:1])
    with pytest.raises(vp.LimitError, match="line 2"):
        visual.translate_alone(model, ["a", "a " * 251])


def test_judging_a_prefix_tree_equals_judging_each_output(shapes, model):
    translator, scene, random = model.scorer.translator, shapes.test[0], np.random.default_rng(0)
    words = [*scene.source.split(), "boxball", "☃"]
    choices = ["ein", "roter", "ball", "kastenball", "<s>"]
    outputs = [[], *(random.choice(choices, random.integers(1, 12)).tolist() for _ in range(120))]
    source = translator.source_pieces.spell(words)
    with torch.inference_mode():
        encoded = translator.encode([source], [scene.image])
        for output, judged in zip(outputs, translator.judge(words, outputs, scene.image), strict=True):
            target = translator.target_pieces.spell(output)
            pieces = torch.tensor([[BOUNDARY, *target.pieces, BOUNDARY]], device=encoded.states.device)
            states, attention = translator.network.decode(pieces[:, :-1], encoded)
            total = translator.network.predict(states[0]).log_softmax(-1).gather(1, pieces[0, 1:, None]).sum()
            assert judged.log_probability == pytest.approx(float(total) / math.log(10), abs=1e-3)
            wanted = np.zeros((len(output), 1 + len(words)))
            for row, word in zip(attention[0].exp().tolist(), target.words, strict=False):
                np.add.at(wanted[word], np.array([-1, *source.words]) + 1, np.array(row) / target.words.count(word))
            assert judged.attention == pytest.approx(wanted, abs=1e-4)


@pytest.mark.parametrize("source", ["a coloured box and a coloured ball .", "a coloured boxball and zebra balls"])
def test_feature_values_follow_their_definitions(shapes, model, source):
    image, words, [support] = shapes.test[0].image, source.split(), model.scorer.features()
    derivations = list(model.decoder().k_best(source, 20, context=image))
    assert len(derivations) > 3
    for derivation in derivations:
        output, links, origin = derivation.value().split(), derivation.alignment(), derivation.origin
        [judged] = model.scorer.translator.judge(words, [output], image)
        shares = [judged.attention[j, [i + 1 for i, k in links if k == j] or [0]].sum() for j in range(len(output))]
        # Every word of this corpus has one link, and no rule reorders.
        arcs, table = sorted(origin.arcs(derivation.steps).values), support.table(origin.input, image)
        supports = [table[arc, support.encode(word)] for arc, word in zip(arcs, output, strict=True)]
        features = derivation.features
        assert features["NeuralModel"] == pytest.approx(judged.log_probability, abs=1e-3)
        assert features["AttentionAgreement"] == pytest.approx(np.log10(np.maximum(shares, 0.01)).sum(), abs=1e-3)
        assert features["ImageSupport"] == pytest.approx(sum(supports), abs=1e-4)
        assert derivation.score == pytest.approx(sum(vp.weight_of(model.weights, n) * v for n, v in features.items()))


def test_support_follows_the_links_of_a_rule(shapes, model, write):
    rules = (
        "[X] ||| coloured box ||| kasten gelber grüner ||| F=1 ||| 0-1 1-1 1-0\n[X] ||| ball ||| roter ball ||| F=1\n"
    )
    grammar, [support] = vp.load(write("rules", rules), weights={"F": 99}), model.scorer.features()
    best = vp.Decoder(grammar, support).decode("ball coloured box", shapes.test[0].image)
    table = support.table(best.origin.input, shapes.test[0].image)
    links = {"roter": [0], "ball": [0], "kasten": [2], "gelber": [1, 2]}
    wanted = sum(table[arcs, support.encode(word)].mean() for word, arcs in links.items())
    assert best.features["ImageSupport"] == pytest.approx(wanted, abs=1e-5)
    assert vp.Decoder(grammar, support).decode("ball coloured box").features["ImageSupport"] == 0


def test_cross_lingual_supervision_makes_attention_follow_the_links(shapes, model):
    scene = shapes.test[0]
    [judged] = model.scorer.translator.judge(scene.source.split(), [scene.target.split()], scene.image)
    assert judged.attention.argmax(axis=1).tolist() == list(range(1, 9))


def test_each_path_of_a_lattice_is_judged_with_its_own_words(shapes, model):
    arcs = [(0, "a", 0.0, 1), (1, "coloured", 0.0, 2), (2, "ball", 0.0, 3), (2, "box", 0.0, 3)]
    image = shapes.test[0].image
    derivations = list(model.decoder().k_best(vp.StringAutomaton.from_arcs(arcs, {3: 0.0}), 30, context=image))
    assert {each.value(model.source) for each in derivations} == {"a coloured ball", "a coloured box"}
    for each in derivations:
        [judged] = model.scorer.translator.judge(each.value(model.source).split(), [each.value().split()], image)
        assert each.features["NeuralModel"] == pytest.approx(judged.log_probability, abs=1e-3)


def test_a_sentence_too_long_for_the_network_is_left_to_the_grammar(shapes, model):
    best = model.decoder().decode("a coloured ball and " * 70, shapes.test[0].image)
    assert len(best.value().split()) == 280
    assert best.features["NeuralModel"] == best.features["ImageSupport"] == 0
    assert model.scorer.describe(best, model.target, shapes.test[0].image) == {"attention": None}


def test_regions_may_be_given_as_arrays(shapes, model):
    scene, decoder = shapes.test[0], model.decoder()
    assert (
        decoder.decode(scene.source, shapes.regions(scene.image)).score
        == decoder.decode(scene.source, scene.image).score
    )
    with pytest.raises(vp.VandaError, match="have 5 channels, but 64 are needed"):
        decoder.decode(scene.source, np.zeros((7, 7, 5)))


def test_a_saved_scorer_gives_the_same_scores(shapes, model, saved):
    ours, theirs = model.decoder(), vp.load_model(saved).decoder()
    for scene in shapes.test[:5]:
        assert ours.decode(scene.source, scene.image).features == theirs.decode(scene.source, scene.image).features


def test_a_newer_or_damaged_scorer_is_refused(model):
    def damaged(name, content):
        return visual.VisualScorer.from_data(model.scorer.to_data() | {name: np.frombuffer(content, np.uint8)})

    with pytest.raises(vp.VandaError, match="missing or damaged"):
        damaged("network.safetensors", b"nothing")
    with pytest.raises(vp.VandaError, match="upgrade"):
        damaged("scorer.json", json.dumps({"format": "vanda-py scorer", "version": 2}).encode())


def test_a_scorer_of_format_version_1_opens(root):
    decoder = vp.load_model(root / "tests/formats/version-2").decoder()
    best = decoder.decode("die katze hat eine katze gesehen .", np.arange(196).reshape(49, 4) % 7)
    assert [best.features[name] for name in ("ImageSupport", "NeuralModel")] == pytest.approx([0.3406, -33.552], 1e-3)
