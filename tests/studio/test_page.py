"""Uses the page in headless Chromium, as a person would."""

import re

import pytest
from playwright.sync_api import expect

import vanda_py as vp
from studio_page import EN, ZH, download, edit, open_tab, say, swap, why_not


def test_pointing_at_a_rule_lights_its_words_on_both_sides(visit, aozhou):
    page = visit(aozhou)
    expect(page.locator("#translation")).to_have_text(EN)
    expect(page.locator(".source .word")).to_have_text(ZH.split())
    expect(page.locator(".images .link")).to_have_count(18)
    page.get_by_role("treeitem").filter(has_text="pi3").hover()
    expect(page.locator(".source .word.lit")).to_have_text(["yu", "Beihan", "you", "bangjiao"])
    expect(page.locator(".target .word.lit")).to_have_text(EN.split()[-6:])
    page.locator(".target .word", has_text="few").hover()
    expect(page.locator(".rule.lit")).to_contain_text(["pi10"])


def test_the_derivation_of_the_talk_plays_step_by_step(visit, aozhou):
    page = visit(aozhou)
    page.evaluate("() => { const every = setInterval; setInterval = (step) => every(step, 5) }")
    page.get_by_role("button", name="Play").click()
    expect(page.locator(".forms li").first).to_have_text("⟨S1 | S1⟩")
    expect(page.locator(".forms .arrow sub")).to_have_text([f"pi{n}" for n in (1, 1, 2, 6, 8, 5, 4, 3, 7, 9, 10)])
    expect(page.locator(".forms li").last).to_contain_text(f"⟨{ZH} | {EN}⟩")
    page.get_by_role("slider", name="Step").fill("8")
    page.get_by_role("button", name="Step back").click()
    expect(page.locator(".forms li").last).to_contain_text(
        "⟨Aozhou shi X1 de X2 zhiyi | Australia is one of the X2 that X1⟩"
    )
    expect(page.locator(".source .word:not(.later)")).to_have_text(["Aozhou", "shi", "de", "zhiyi"])


def test_a_sentence_without_a_parse_names_its_unknown_words(visit, aozhou):
    page = visit(aozhou)
    say(page, "Aozhou shi Riben", "")
    expect(page.locator("#problem")).to_contain_text("Riben")
    expect(page.locator("#figure")).to_be_hidden()
    say(page, "Aozhou\u3000shi", "")
    expect(page.locator("#problem")).to_contain_text("U+3000 (ideographic space)")


def test_the_pipeline_has_sizes_times_and_switches(visit, pets):
    page = visit(pets)
    names = ["Grammar", "Binarization", "Input product", "Output product", "Rescoring", "Knuth"]
    expect(page.locator("#pipeline h2")).to_contain_text(names)
    expect(page.locator("#pipeline li:not(.idle) time")).to_have_text([re.compile(r"[\d.]+ m?s")] * 5)
    model = vp.load_model(pets.folder / "pets.scfg", weights=pets.folder / "pets.weights", lm=pets.folder / "pets.arpa")
    say(page, sentence := "das kleine haus", "the small house")
    parsed = vp.input_product(model.grammar, sentence)
    output = page.locator("[data-stage=output] p")

    def size(forest):
        return f"{forest.node_count} nodes, {forest.edge_count} edges"

    expect(page.locator("[data-stage=grammar] p")).to_contain_text("19 rules")
    expect(page.locator("[data-stage=input] p")).to_contain_text(size(parsed))
    page.get_by_label("Most pops").fill("1")
    page.get_by_label("Most pops").press("Enter")
    expect(output).to_contain_text(size(vp.output_product(parsed, model.features(), pop_limit=1)))
    page.get_by_label("pop limit").uncheck()
    expect(output).to_contain_text(size(vp.output_product(parsed, model.features(), pop_limit=None)))
    page.locator("#pipeline").get_by_label("LanguageModel", exact=True).uncheck()
    expect(page.locator("#translation")).to_have_text("the little house")


def test_comparing_and_reweighting(visit, pets, tmp_path):
    page = visit(pets)
    say(page, "das kleine haus", "the small house")
    open_tab(page, "Ranking")
    page.get_by_label("B: the little house", exact=True).check()
    expect(page.locator("#comparison tbody th")).to_have_text(["LanguageModel", "Cost", "LanguageModel_OOV"])
    cost = page.locator("#comparison tbody tr").nth(1)
    expect(cost.locator("td")).to_contain_text(["0.900", "0.800", "1.000", "0.100"])

    # The list follows the number as it is typed, before the server is asked.
    typed = """box => {
        box.value = 0;
        box.dispatchEvent(new Event("input"));
        return document.querySelector("#list tbody tr").textContent;
    }"""
    assert re.search("▲.*the little house", page.get_by_label("Weight of LanguageModel", exact=True).evaluate(typed))
    expect(page.locator("#translation")).to_have_text("the little house")
    own = vp.read_weights(pets.folder / "pets.weights")
    assert vp.read_weights(download(page, "Download weights", tmp_path)) == own | {"LanguageModel": 0}

    page.get_by_role("button", name="Reset").click()
    expect(page.locator("#translation")).to_have_text("the small house")
    page.get_by_role("button", name="the little house", exact=True).click()
    expect(page.locator("#figure .target .word")).to_have_text(["the", "little", "house"])


def test_trees_as_output_and_input(visit, aozhou):
    page, tree = visit(aozhou), "S(NP(DT(the),NN(cat)),VP(VBZ(sleeps)))"
    edit(page, (aozhou.folder / "syntax.irtg").read_text())
    say(page, "die Katze schläft", tree)
    open_tab(page, "Derivation")
    expect(page.locator("#figure .target .symbol")).to_have_text(["S", "NP", "DT", "NN", "VP", "VBZ"])
    expect(why_not(page, tree)).to_have_attribute("data-kind", "won")
    swap(page)
    expect(page.locator("#translation")).to_have_text("die Katze schläft")


def test_markup_is_shown_as_text(visit, pets):
    page, script = visit(pets), "<script>document.title='run'</script>"
    edit(page, f"[X] ||| <img> ||| {script} ||| <b>=1\n")
    say(page, f"<img> {script}", f"{script} {script}")
    open_tab(page, "Derivation")
    expect(page.locator("#figure .target .word")).to_have_text([script, script])
    expect(why_not(page, "<b>bold</b>")).to_contain_text("<b>bold</b>")
    expect(page.locator("#weights")).to_contain_text("<b>")
    expect(page.locator("main :is(script, img, b):not(.banner b)")).to_have_count(0)


def test_the_keyboard_is_enough(visit, aozhou):
    page = visit(aozhou)

    def tab_to(selector):
        for _ in range(30):
            page.keyboard.press("Tab")
            if page.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"Tab never reaches {selector}")

    tab_to("[role=treeitem]")
    for key in ("End", "ArrowUp"):
        page.keyboard.press(key)
    expect(page.locator(".target .word.lit")).to_have_text(["diplomatic", "relations"])
    tab_to("[role=tab]")
    page.keyboard.press("ArrowRight")
    tab_to("[type=range]")
    page.keyboard.press("Home")
    expect(page.locator("#score")).to_have_text("38.520")
