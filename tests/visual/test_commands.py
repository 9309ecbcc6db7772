import json
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from click.testing import CliRunner

import vanda_py as vp
from drawn_shapes import RECIPE
from vanda_cli.main import main
from vanda_py import visual

SVG = "{http://www.w3.org/2000/svg}"


def lines(items):
    return "".join(f"{item}\n" for item in items)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command in this process, which has already imported PyTorch."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, input=None, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), input, catch_exceptions=False)
        assert result.exit_code == status, result.stderr
        return result

    return run


@pytest.fixture
def corpus_options(shapes, write):
    options = ["--entities", shapes.folder, "--resnet", shapes.folder / "resnet"]
    for prefix, scenes in (("--", shapes.train), ("--dev-", shapes.dev)):
        for name, items in zip(("source", "target", "images"), zip(*scenes, strict=True), strict=False):
            options += [prefix + name, write((prefix + name)[2:], lines(items))]
    return [*options, "--text-epochs", 0, "--epochs", 1, "--rounds", 1, "--list-size", 5, "--jobs", 1]


def test_train_scorer_adds_to_a_model(shapes, run, corpus_options, tmp_path):
    shapes.plain.save("model")
    assert "160 of the 160 pairs have boxes" in run("train-scorer", "model", *corpus_options).stderr
    assert {"NeuralModel", "ImageSupport", "AttentionAgreement"} < set(vp.load_model("model").weights)
    assert not (tmp_path / "model.training").exists()
    assert "already has a scorer" in run("train-scorer", "model", *corpus_options, status=1).stderr
    run("train-scorer", "model", *corpus_options, "--system", "nmt", "-o", "text-only")
    assert set(vp.load_model("text-only").weights) - set(shapes.plain.weights) == {"NeuralModel"}
    assert vp.load_model("model").scorer.translator.system == "sva+sca"


def test_bad_images_leave_the_model_as_it_was(shapes, run, corpus_options, write):
    shapes.plain.save("model")
    write("dev-images", lines([shapes.dev[0].image] * 19))
    assert "dev-images has 19 lines, but" in run("train-scorer", "model", *corpus_options, status=1).stderr
    write("dev-images", lines([write("broken.jpg", "text")] * 20))
    assert "broken.jpg" in run("train-scorer", "model", *corpus_options, status=1).stderr
    assert vp.load_model("model").scorer is None


def test_decode_reports_attention_and_names_a_bad_image(shapes, saved, vanda, write):
    scene = shapes.test[0]
    images = write("list", lines([scene.image, "", write("broken.jpg", "text"), scene.image]))
    result = vanda("decode", saved, "--images", images, "--json", input=lines([scene.source] * 4), status=1)
    first, second, third, fourth = (json.loads(line)["hypotheses"] for line in result.stdout.splitlines())
    assert first == fourth
    assert first[0]["output"] == scene.target
    assert second[0]["attention"] is None
    assert third == []
    assert "line 3" in result.stderr
    assert "broken.jpg" in result.stderr
    for side, sentence in (("source", scene.source), ("target", scene.target)):
        words = first[0]["attention"][side]
        assert [each["word"] for each in words] == sentence.split()
        assert [np.argmax(words[n]["cells"]) for n in (2, 6)] == list(scene.cells.values())
        assert words[3]["none"] > 0.5


def test_decode_neural(shapes, model, saved, run, write):
    sources, _, images, _ = zip(*shapes.test, strict=True)
    result = run("decode-neural", saved, "--images", write("list", lines(images)), input=lines(sources))
    assert result.stdout == lines(visual.translate_alone(model, sources, images))
    assert "list has 20 lines" in run("decode-neural", saved, "--images", "list", input="a\n", status=1).stderr


def test_draw_attention(shapes, saved, run):
    scene = shapes.test[0]
    arguments = "draw-attention", saved, scene.image, scene.source, "-o", "out.svg"
    assert run(*arguments, "--word", "ball").stdout == scene.target + "\n"
    [panel] = ElementTree.parse("out.svg").iter(SVG + "g")
    assert panel.findtext(SVG + "text") == "ball"
    assert np.argmin([float(cell.get("fill-opacity")) for cell in panel.iter(SVG + "rect")]) == scene.cells["ball"]
    assert "exists" in run(*arguments, status=2).stderr
    assert "no word 'cat'" in run(*arguments, "--force", "--word", "cat", status=1).stderr


def test_words_stay_text_in_a_drawing(shapes):
    words = [{"word": word, "cells": np.zeros((7, 7))} for word in ("<script>&", "a\x00")]
    drawing = ElementTree.fromstring(visual.draw_attention(shapes.test[0].image, words))
    assert [panel.findtext(SVG + "text") for panel in drawing.iter(SVG + "g")] == ["<script>&", "a\ufffd"]


def test_a_model_for_raw_text_gets_a_scorer_for_raw_text(shapes):
    sources, targets = ([scene[side].capitalize().replace(" .", ".") for scene in shapes.train] for side in (0, 1))
    recipe = vp.Recipe(order=2, classes=0, rounds=0, context_lexicon=False)
    model = vp.train(sources, targets, sources[:5], targets[:5], tokenize=("en", "de"), recipe=recipe)
    model = visual.train_scorer(model, visual.Corpus(sources, targets), sources[:5], targets[:5], recipe=RECIPE, jobs=1)
    assert visual.translate_alone(model, sources[:1])[0] in targets
    assert model.decoder().decode(sources[0]).features["NeuralModel"] > -2


def test_without_the_extra_commands_say_what_to_install(shapes, saved, corpus_options, tmp_path):
    def run(*arguments):
        program = "import sys; sys.modules.update(torch=None, PIL=None); from vanda_cli.main import main; main()"
        command = [sys.executable, "-c", program, *map(str, arguments)]
        return subprocess.run(command, input="ball\n", capture_output=True, text=True, cwd=tmp_path)

    shutil.copytree(saved, tmp_path / "model")
    for result in (run("train-scorer", "model", *corpus_options), run("decode", "model")):
        assert result.returncode == 1
        assert "pip install '.[visual]'" in result.stderr
        assert "Traceback" not in result.stderr
    assert run("decode", "model", "--no-scorer").stdout == "ball\n"
