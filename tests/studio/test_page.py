"""Uses the page in headless Chromium, as a person would."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

import vanda_py as vp

ZH = "Aozhou shi yu Beihan you bangjiao de shaoshu guojia zhiyi"
EN = "Australia is one of the few countries that have diplomatic relations with North Korea"


def say(page, sentence, translation=None):
    box = page.get_by_role("textbox", name="Sentence")
    box.fill(sentence)
    box.press("Enter")
    if translation is not None:
        expect(page.locator("#translation")).to_have_text(translation)


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def edit(page, text):
    open_tab(page, "Grammar")
    page.get_by_label("The grammar's text").fill(text)


def download(page, name, folder):
    with page.expect_download() as started:
        page.get_by_role("button", name=name).click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def settle(page):
    expect(page.locator("main")).to_have_attribute("aria-busy", "false")


def why_not(page, wanted):
    open_tab(page, "Why not")
    page.get_by_label("The translation that you wanted").fill(wanted)
    page.get_by_role("button", name="Explain").click()
    return page.locator("#verdict")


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
    page.clock.install()
    page.get_by_role("button", name="Play").click()
    expect(page.locator(".forms li").first).to_have_text("⟨S1 | S1⟩")
    page.clock.run_for(20_000)
    expect(page.locator(".forms .arrow sub")).to_have_text([f"pi{n}" for n in (1, 1, 2, 6, 8, 5, 4, 3, 7, 9, 10)])
    expect(page.locator(".forms li").last).to_contain_text(f"⟨{ZH} | {EN}⟩")
    page.get_by_role("slider", name="Step").fill("8")
    page.get_by_role("button", name="Step back").click()
    expect(page.locator(".forms li").last).to_contain_text(
        "⟨Aozhou shi X1 de X2 zhiyi | Australia is one of the X2 that X1⟩"
    )
    expect(page.locator(".source .word:not(.later)")).to_have_text(["Aozhou", "shi", "de", "zhiyi"])


def test_the_other_direction_leaves_out_the_language_model(visit, pets):
    page = visit(pets)
    say(page, "die katze schläft", "the cat sleeps")
    page.get_by_label("Swap the direction").click()
    expect(page.locator("#translation")).to_have_text("die katze schläft")
    language_model = page.locator("#pipeline").get_by_label("LanguageModel", exact=True)
    expect(language_model).not_to_be_checked()
    page.get_by_label("Translate from").select_option("source")
    expect(language_model).to_be_checked()


def test_a_sentence_without_a_parse_names_its_unknown_words(visit, aozhou):
    page = visit(aozhou)
    say(page, "Aozhou shi Riben", "")
    expect(page.locator("#problem")).to_contain_text("Riben")
    expect(page.locator("#figure")).to_be_hidden()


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


def test_the_command_and_the_python_give_the_pages_list(visit, pets, program):
    page = visit(pets)
    edit(page, (pets.folder / "pets.scfg").read_text() + "[X] ||| it's ||| $(it) ||| Cost=0.1\n")
    say(page, "it's das kleine haus", "$(it) the small house")
    page.get_by_label("pop limit").uncheck()
    page.get_by_label("span limit").uncheck()
    open_tab(page, "Ranking")
    page.get_by_label("Slider for Cost").fill("-1.5")
    settle(page)
    listed = [text.strip() for text in page.locator("#list tbody .text").all_inner_texts()]
    open_tab(page, "Command")
    for name in ("studio.scfg", "studio.weights"):
        download(page, f"Download {name}", pets.folder)

    def run(button, *interpreter):
        page.get_by_role("button", name=button).click()
        expect(page.get_by_role("button", name=button)).to_have_text("Copied")
        path = {"PATH": str(Path(program).parent) + os.pathsep + os.environ["PATH"]}
        command = [*interpreter, "-c", page.evaluate("navigator.clipboard.readText()")]
        return subprocess.check_output(command, cwd=pets.folder, env=os.environ | path, text=True).splitlines()

    assert len(listed) == 20
    assert [line.split(" ||| ")[1] for line in run("Copy the command", "sh")] == listed
    assert [line.split(" ", 1)[1] for line in run("Copy the Python", sys.executable)] == listed


def test_comparing_and_reweighting(visit, pets, tmp_path):
    page = visit(pets)
    say(page, "das kleine haus", "the small house")
    open_tab(page, "Ranking")
    page.get_by_label("B: the little house", exact=True).check()
    expect(page.locator("#comparison tbody th")).to_have_text(["LanguageModel", "Cost", "LanguageModel_OOV"])
    cost = page.locator("#comparison tbody tr").nth(1)
    expect(cost.locator("td")).to_contain_text(["0.900", "0.800", "1.000", "0.100"])

    # The list follows the number as it is typed, before the server is asked.
    page.get_by_label("Weight of LanguageModel", exact=True).fill("0")
    expect(page.locator("#list tbody tr").first).to_contain_text(re.compile("▲.*the little house"))
    expect(page.locator("#translation")).to_have_text("the small house")
    page.keyboard.press("Enter")
    expect(page.locator("#translation")).to_have_text("the little house")
    own = vp.read_weights(pets.folder / "pets.weights")
    assert vp.read_weights(download(page, "Download weights", tmp_path)) == own | {"LanguageModel": 0}

    page.get_by_role("button", name="Reset").click()
    expect(page.locator("#translation")).to_have_text("the small house")
    page.get_by_role("button", name="the little house", exact=True).click()
    expect(page.locator("#figure .target .word")).to_have_text(["the", "little", "house"])


def test_why_the_wanted_translation_lost(visit, pets):
    page = visit(pets)
    say(page, "das kleine haus", "the small house")
    verdict = why_not(page, "the little house")
    expect(verdict).to_have_attribute("data-kind", "outscored")
    expect(verdict).to_contain_text("LanguageModel")
    expect(page.locator("#evidence tbody th")).to_have_text(["LanguageModel", "Cost", "LanguageModel_OOV"])
    expect(page.locator("#evidence .target .word")).to_have_text(["the", "little", "house"])

    expect(why_not(page, "the tiny dog")).to_have_attribute("data-kind", "underivable")
    expect(verdict).to_contain_text("tiny")
    expect(verdict).to_contain_text("dog")
    expect(why_not(page, "the small house")).to_have_attribute("data-kind", "won")
    expect(why_not(page, "house small the")).to_have_attribute("data-kind", "underivable")


def test_a_translation_that_the_search_lost(visit, pets):
    page = visit(pets)
    say(page, "das kleine haus", "the small house")
    page.get_by_label("Most pops").fill("1")
    verdict = why_not(page, "the small house")
    expect(verdict).to_have_attribute("data-kind", "pruned")
    page.get_by_label("pop limit").uncheck()
    expect(verdict).to_have_attribute("data-kind", "won")

    say(page, "hat den hund gesehen", "has seen the dog")
    page.get_by_label("Longest span").fill("2")
    expect(why_not(page, "has seen the dog")).to_contain_text("span limit")
    expect(verdict).to_have_attribute("data-kind", "pruned")


def test_editing_the_grammar(visit, aozhou, tmp_path):
    page, original = visit(aozhou), (aozhou.folder / "aozhou.irtg").read_text()
    edit(page, original.replace("[en] Australia", "[en] conc2(down, under))"))
    line = original[: original.index("[en] Australia")].count("\n") + 1
    expect(page.locator("#grammar-status")).to_contain_text(f"Line {line}:")
    expect(page.locator("#lines > div").nth(line - 1)).to_have_class("wrong")
    expect(page.locator("#translation")).to_have_text(EN)

    edit(page, edited := original.replace("[en] Australia", "[en] conc2(down, under)"))
    expect(page.locator("#translation")).to_have_text(EN.replace("Australia", "down under"))
    assert download(page, "Download grammar", tmp_path).read_text() == edited
    assert (aozhou.folder / "aozhou.irtg").read_text() == original
    expect(visit(aozhou).locator("#translation")).to_have_text(EN)
    page.get_by_role("button", name="Revert").click()
    expect(page.locator("#translation")).to_have_text(EN)


def test_trees_as_output_and_input(visit, aozhou):
    page, tree = visit(aozhou), "S(NP(DT(the),NN(cat)),VP(VBZ(sleeps)))"
    edit(page, (aozhou.folder / "syntax.irtg").read_text())
    say(page, "die Katze schläft", tree)
    expect(page.locator("#figure .target .symbol")).to_have_text(["S", "NP", "DT", "NN", "VP", "VBZ"])
    expect(why_not(page, tree)).to_have_attribute("data-kind", "won")
    page.get_by_label("Swap the direction").click()
    expect(page.locator("#translation")).to_have_text("die Katze schläft")


def test_markup_is_shown_as_text(visit, pets):
    page, script = visit(pets), "<script>document.title='run'</script>"
    edit(page, f"[X] ||| <img> ||| {script} ||| <b>=1\n")
    say(page, f"<img> {script}", f"{script} {script}")
    expect(page.locator("#figure .target .word")).to_have_text([script, script])
    expect(why_not(page, "<b>bold</b>")).to_contain_text("<b>bold</b>")
    expect(page.locator("#weights")).to_contain_text("<b>")
    expect(page.locator("main :is(script, img, b)")).to_have_count(0)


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


@pytest.mark.parametrize(("width", "scheme"), [(380, "dark"), (1280, "light")])
def test_long_sentences_in_any_script_fit_the_window(visit, pets, width, scheme):
    page = visit(pets, viewport={"width": width, "height": 700}, color_scheme=scheme)
    say(page, "澳洲 সম্পর্কের der hund schläft " * 6, "澳洲 সম্পর্কের the dog sleeps " * 6)
    spilled = "words => words.filter(word => word.lastChild.getBBox().width > word.firstChild.getBBox().width).length"
    assert page.locator(".word").evaluate_all(spilled) == 0
    for tab in page.get_by_role("tab").all():
        tab.click()
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    brightness = "Number(getComputedStyle(document.documentElement).backgroundColor.match(/\\d+/))"
    assert (page.evaluate(brightness) < 128) == (scheme == "dark")
    page.get_by_label("Switch between light and dark").click()
    assert (page.evaluate(brightness) < 128) == (scheme == "light")
