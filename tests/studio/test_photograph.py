import re

import numpy as np
import pytest
from playwright.sync_api import expect


@pytest.mark.filterwarnings("ignore:too few rare n-grams")
def test_a_photograph_is_scored_and_shows_attention(browser, launch, visit, write, tmp_path, monkeypatch):
    from drawn_shapes import Shapes

    monkeypatch.setenv("VANDA_REGIONS", str(tmp_path / "regions"))
    shapes = Shapes(tmp_path / "shapes")
    model = shapes.with_scorer(epochs=2, rounds=0)
    model.save(tmp_path / "model")
    scene, decoder = shapes.test[0], model.decoder()
    blind, (seeing, second) = decoder.decode(scene.source), decoder.k_best(scene.source, 2, context=scene.image)
    attention = model.scorer.describe(seeing, model.target, scene.image)["attention"]["source"]
    assert abs(blind.score - seeing.score) > 0.01

    def score(derivation):
        return re.compile(re.escape(f"{abs(derivation.score):.3f}"[:-1]))

    with launch(tmp_path / "model", "--sentences", write("scene.txt", scene.source)) as studio:
        page = visit(studio)
        expect(page.locator("#score")).to_have_text(score(blind))
        expect(page.locator("[data-stage=rescoring] time")).to_have_text(re.compile("s$"))
        page.get_by_role("tab", name="Photograph").click()
        page.locator("#photograph-file").set_input_files(write("notes.png", "no picture"))
        expect(page.locator("#notice")).to_contain_text("notes.png: this is not an image")

        page.locator("#photograph-file").set_input_files(scene.image)
        expect(page.locator("#score")).to_have_text(score(seeing))
        panels = page.locator("#attention figure").first.locator(".gaze")
        expect(panels).to_contain_text(scene.source.split())
        assert panels.first.locator("bdi").bounding_box()["height"] >= 15
        veils = panels.nth(2).locator("rect")
        opacities = veils.evaluate_all("cells => cells.map(cell => Number(cell.getAttribute('fill-opacity')))")
        assert opacities[np.argmax(attention[2]["cells"])] == min(opacities) < max(opacities)

        page.get_by_role("tab", name="Why not").click()
        page.get_by_label("The translation that you wanted").fill(second.value())
        page.keyboard.press("Enter")
        expect(page.locator("#evidence")).to_contain_text("NeuralModel")

        page.get_by_role("tab", name="Photograph").click()
        page.get_by_label("visual scorer").uncheck()
        expect(page.locator("[data-stage=rescoring] p")).to_have_text("off")
        expect(page.locator("#command")).to_contain_text("--no-scorer")
        expect(page.locator("#attention figure")).to_have_count(0)
