import re

import pytest
from playwright.sync_api import expect


@pytest.mark.filterwarnings("ignore:too few rare n-grams")
def test_a_photograph_decides_the_translation_and_shows_attention(browser, launch, visit, write, tmp_path, monkeypatch):
    from drawn_shapes import Shapes

    monkeypatch.setenv("VANDA_REGIONS", str(tmp_path / "regions"))
    shapes = Shapes(tmp_path / "shapes")
    model = shapes.with_scorer()
    model.save(tmp_path / "model")
    translate = model.decoder().translate
    scene = next(each for each in shapes.test if translate(each.source) != each.target == translate(*each[::2]))
    without = translate(scene.source)

    with launch(tmp_path / "model", "--sentences", write("scene.txt", scene.source)) as studio:
        page = visit(studio)
        expect(page.locator("#translation")).to_have_text(without)
        expect(page.locator("[data-stage=rescoring] time")).to_have_text(re.compile("s$"))
        page.get_by_role("tab", name="Photograph").click()
        page.get_by_label("Choose a photograph").set_input_files(write("notes.png", "no picture"))
        expect(page.locator("#photograph-note")).to_contain_text("notes.png: this is not an image")

        page.get_by_label("Choose a photograph").set_input_files(scene.image)
        expect(page.locator("#translation")).to_have_text(scene.target)
        panels = page.locator("#attention figure").first.locator("g")
        expect(panels).to_contain_text(scene.source.split())
        veils = panels.filter(has_text="ball").locator("rect")
        opacities = veils.evaluate_all("cells => cells.map(cell => Number(cell.getAttribute('fill-opacity')))")
        assert opacities.index(min(opacities)) == scene.cells["ball"]

        page.get_by_role("tab", name="Why not").click()
        page.get_by_label("The translation that you wanted").fill(without)
        page.keyboard.press("Enter")
        expect(page.locator("#verdict")).to_contain_text("ImageSupport")

        page.get_by_label("visual scorer").uncheck()
        expect(page.locator("[data-stage=rescoring] p")).to_have_text("off")
        expect(page.locator("#command")).to_contain_text("--no-scorer")
        expect(page.locator("#attention figure")).to_have_count(0)
