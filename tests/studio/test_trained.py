"""A model that was trained on raw text: paragraphs, readings and its one direction."""

import pytest
from playwright.sync_api import expect

import vanda_py as vp
from studio_page import listed, open_tab, say, settle, why_not

PARAGRAPH = "Der Hund schläft. Die Katze sieht ein Pferd."
TRANSLATION = "The dog sleeps. The cat sees a horse."


@pytest.fixture(scope="module")
def trained(launch, root, tmp_path_factory):
    def raw(name):
        return [line.capitalize().replace(" .", ".") for line in vp.read_lines(root / "grammars" / name)]

    corpus = map(raw, ("tiny-train.de", "tiny-train.en", "tiny-dev.de", "tiny-dev.en"))
    model = vp.train(*corpus, recipe=vp.Recipe(order=3, classes=0, rounds=0), jobs=1)
    model.save(directory := tmp_path_factory.mktemp("trained") / "model")
    with launch(directory) as studio:
        yield studio


def test_a_paragraph_has_decodes_list_and_a_drawing_and_verdict_for_each_sentence(visit, trained, run_scripts):
    page = visit(trained)
    for text in ("Der Hund schläft.", PARAGRAPH):
        say(page, text)
        command, python = run_scripts(trained.folder, page.text_content("#command"), page.text_content("#python"))
        assert command == python == listed(page)
    expect(page.locator("#translation")).to_have_text(TRANSLATION)
    page.get_by_label("Die Katze sieht ein Pferd.").check()
    expect(page.locator("#figure .target .word")).to_contain_text(["cat", "horse"])
    expect(why_not(page, "The cat sees a horse.")).to_have_attribute("data-kind", "won")
    expect(why_not(page, "the cat sees a horse.")).to_contain_text("yours comes out as “The cat sees a horse.”")


def test_what_was_read_in_place_of_a_typed_word_is_marked(visit, trained):
    page = visit(trained)
    say(page, "Der Hund sieht %s.", "The dog sees %s.")
    expect(page.locator("#figure .note")).to_have_text(["“%s” is read as “⟦value⟧”"])
    expect(page.locator("#figure .source .word:has([stroke-dasharray])")).to_have_text(["⟦value⟧"])


def test_the_other_direction_is_refused_and_nothing_is_lost(visit, trained):
    page = visit(trained)
    say(page, PARAGRAPH, TRANSLATION)
    open_tab(page, "Ranking")
    address = page.url
    for turn in (page.get_by_label("Swap the direction").click, lambda: page.select_option("#source", "target")):
        turn()
        expect(page.locator("#notice")).to_contain_text("translates only from")
        settle(page)
        assert (page.url, page.input_value("#source"), page.input_value("#sentence")) == (address, "source", PARAGRAPH)
        say(page, PARAGRAPH, TRANSLATION)
