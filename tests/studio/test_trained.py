"""A model that was trained on raw text: paragraphs, terms, corrections and the corpus behind its rules."""

import warnings

import pytest
from playwright.sync_api import expect

import vanda_py as vp
from studio_page import listed, open_tab, say, settle, why_not

PARAGRAPH = "Der Hund schläft. Die Katze sieht ein Pferd."
TRANSLATION = "The dog sleeps. The cat sees a horse."


@pytest.fixture(scope="module")
def corpus(root):
    def raw(name):
        return [line.capitalize().replace(" .", ".") for line in vp.read_lines(root / "grammars" / name)]

    return list(map(raw, ("tiny-train.de", "tiny-train.en", "tiny-dev.de", "tiny-dev.en")))


@pytest.fixture(scope="module")
def directory(corpus, tmp_path_factory):
    with warnings.catch_warnings(action="ignore"):
        model = vp.train(*corpus, recipe=vp.Recipe(order=3, classes=0, rounds=0), jobs=1)
    model.save(directory := tmp_path_factory.mktemp("trained") / "model")
    return directory


@pytest.fixture(scope="module")
def trained(launch, directory):
    (glossary := directory.with_name("terms.tsv")).write_text("Brücke\tviaduct\n", "utf-8")
    with launch(directory, "--learn", "--glossary", glossary) as studio:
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


def test_the_confidence_is_the_models(visit, trained, directory):
    page, model, sentence = visit(trained), vp.load_model(directory), "Der Hund sieht Anna auf Otto."
    say(page, sentence)
    confidence = model.describe(model.decoder().decode(sentence))["confidence"]
    assert abs(int(page.inner_text("#confidence").split()[1][:-1]) - 100 * confidence) <= 0.5


def test_a_rule_shows_the_corpus_sentences_that_it_came_from(visit, trained, corpus):
    page = visit(trained)
    say(page, "Anna sieht ein Pferd.")
    page.locator("#figure .target .word", has_text="horse").click()
    expect(page.locator("#origins-rule")).to_contain_text("horse")
    rows = [row.split("\t") for row in page.locator("#origins tr").all_inner_texts()]
    assert len(rows) > 1
    for line, source, target in rows:
        number = int(line.removeprefix("line ")) - 1
        assert (source, target) == (corpus[0][number], corpus[1][number]) and "horse" in target
    expect(page.locator("#origins mark")).to_contain_text(["horse"])
    page.get_by_role("treeitem").first.press("Enter")
    expect(page.locator("#origins")).to_contain_text("built in")
    say(page, "Anna schläft.")
    expect(page.locator("#origins")).to_be_hidden()


def test_a_correction_is_kept_and_then_taught(visit, trained, directory):
    page, source, target = visit(trained), "Das Einhorn schläft.", "The <b>unicorn</b> sleeps."
    say(page, source)
    page.locator("#translation").click()
    expect(page.locator("#correction")).to_be_focused()
    page.fill("#correction", target)
    settle(page)
    page.reload()
    expect(page.locator("#correction")).to_have_value(target)
    page.get_by_role("button", name="Teach the model").click()
    expect(page.locator("#translation")).to_have_text(target)
    expect(page.locator("#about")).to_contain_text("Confidence 100%")
    assert vp.load_model(directory).decoder().translate(source) == target
    settle(page)
    page.get_by_role("treeitem").click()
    expect(page.locator("#origins tr > *")).to_have_text(["learned 1", source, target])


def test_typing_a_correction_offers_the_rest_and_tab_takes_it(visit, trained):
    page = visit(trained)
    say(page, PARAGRAPH, TRANSLATION)
    page.get_by_role("button", name="Edit the translation").click()
    page.keyboard.press("Control+A")
    page.keyboard.type("The hound sl")
    completed = TRANSLATION.replace("dog", "hound")
    expect(page.locator("#completion bdi")).to_have_text(completed)
    page.keyboard.press("Tab")
    expect(page.locator("#correction")).to_have_value(completed)
    settle(page)
    page.keyboard.press("Tab")
    expect(page.locator("#teach")).to_be_focused()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#translation")).to_be_visible()


def test_the_glossarys_terms_are_named_and_blamed(visit, trained, run_scripts):
    page = visit(trained)
    say(page, "Anna schläft auf der Brücke.", "Anna sleeps on the viaduct.")
    expect(page.locator("#terms .badge")).to_have_text(["Brücke → viaduct"])
    command, python = run_scripts(trained.folder, page.text_content("#command"), page.text_content("#python"))
    assert command == python == listed(page)
    expect(why_not(page, "Anna sleeps on the bridge.")).to_contain_text("The glossary rules it out")
    expect(why_not(page, "Anna sleeps on the viaduct.")).to_have_attribute("data-kind", "won")


def test_without_learn_a_correction_can_only_be_asked_about(visit, pets, vanda):
    page = visit(pets)
    say(page, "das kleine haus")
    page.get_by_role("button", name="Edit the translation").click()
    page.fill("#correction", "the little house")
    expect(page.locator("#teach")).to_be_hidden()
    page.get_by_role("button", name="Why not this?").click()
    expect(page.locator("#verdict")).to_contain_text("lower")
    assert "--learn needs" in vanda("studio", pets.folder / "ente.irtg", "--learn", "--no-browser", status=1).stderr
