"""Drawings and labels can be read, in any script, font and window."""

import pytest
from playwright.sync_api import expect

from studio_page import edit, open_tab, say

LEFTS = "each => each.map(one => one.getBoundingClientRect().left)"
SPILLED = "words => words.filter(word => word.lastChild.getBBox().width > word.firstChild.getBBox().width).length"
IN_SIGHT = """shapes => shapes.length > 0 && shapes.map(shape => shape.getBoundingClientRect()).every(
    box => box.top >= document.querySelector(".forms").getBoundingClientRect().bottom && box.bottom <= innerHeight
)"""


@pytest.mark.parametrize(("width", "scheme"), [(380, "dark"), (1280, "light")])
def test_long_sentences_in_any_script_fit_the_window(visit, pets, width, scheme):
    page = visit(pets)
    page.set_viewport_size({"width": width, "height": 700})
    page.emulate_media(color_scheme=scheme)
    say(page, "澳洲 সম্পর্কের der hund schläft " * 6, "澳洲 সম্পর্কের the dog sleeps " * 6)
    assert page.locator(".word").evaluate_all(SPILLED) == 0
    for tab in page.get_by_role("tab").all():
        tab.click()
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    brightness = "Number(getComputedStyle(document.documentElement).backgroundColor.match(/\\d+/))"
    assert (page.evaluate(brightness) < 128) == (scheme == "dark")
    page.get_by_label("Switch between light and dark").click()
    assert (page.evaluate(brightness) < 128) == (scheme == "light")


def test_a_long_rule_stays_clear_of_its_score_and_a_long_name_shows_whole(visit, pets):
    page, name = visit(pets), "A" + "VeryLongName" * 5
    page.evaluate("document.styleSheets[0].insertRule('svg { font-family: monospace }')")
    edit(page, f"[X] ||| {'ill ' * 9}||| {'lilt ' * 9}||| Cost=1 {name}=1\n")
    say(page, "ill " * 9)
    open_tab(page, "Derivation")
    clear = "row => { const [text, score] = [...row.children].slice(-2).map(each => each.getBBox()); "
    assert page.locator(".rule").last.evaluate(clear + "return text.x + text.width < score.x }")
    assert page.locator(".word").evaluate_all(SPILLED) == 0
    open_tab(page, "Ranking")
    assert page.locator("#weights span", has_text=name).evaluate("name => name.scrollWidth <= name.clientWidth")


def test_hebrew_runs_from_right_to_left_in_pictures_rules_and_steps(visit, pets):
    page = visit(pets)
    edit(page, "[X] ||| ילד [X,1] [X,2] קטן ||| small [1] [2] boy ||| Cost=0\n[X] ||| אחד ||| one ||| Cost=0\n")
    say(page, "ילד אחד אחד קטן", "small one one boy")
    open_tab(page, "Derivation")
    page.get_by_role("slider", name="Step").fill("2")
    in_rule = page.locator(".rule").nth(1).locator("tspan:not([opacity])").evaluate_all(LEFTS)[1:]
    for lefts in (
        in_rule,
        *(page.locator(each).evaluate_all(LEFTS) for each in (".images .word", ".forms li:last-child bdi")),
    ):
        assert len(set(lefts[:4])) == 4 and lefts[:4] == sorted(lefts[:4], reverse=True)
        assert len(lefts) == 8 and lefts[4:] == sorted(lefts[4:])


@pytest.mark.parametrize("repeats", [2, 12])
def test_play_shows_words_at_once_and_keeps_them_in_sight(visit, pets, repeats):
    page = visit(pets)
    say(page, "die katze schläft " * repeats)
    expect(page.locator(".rule", has_text="glue")).to_have_count(1)
    for step in (2, 2 * repeats):
        page.get_by_role("slider", name="Step").fill(str(step))
        assert page.locator(".word.latest").evaluate_all(IN_SIGHT)
