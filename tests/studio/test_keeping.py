"""The page keeps the user's work, and shows what is in use."""

from playwright.sync_api import expect

from studio_page import EN, ZH, download, edit, enter, listed, open_tab, say, settle, swap, why_not

CONTROLS = """() => [...document.querySelectorAll("main :is(input, select, textarea):not(.player *)")]
    .map(each => ["checkbox", "radio"].includes(each.type) ? each.checked : each.value)"""
JAPAN = "\nX -> japan [0.1]\n  [zh] Riben\n  [en] Japan\n"


def all_on_show(page):
    settle(page)
    texts = page.locator("#translation, #verdict, #command, #grammar-error, [aria-selected=true]").all_text_contents()
    return page.evaluate(CONTROLS), texts, listed(page)


def test_reload_back_and_the_address_bring_the_view_back(visit, pets):
    page = visit(pets)
    edit(page, text := (pets.folder / "pets.scfg").read_text() + "[X] ||| 犬 ||| dog ||| Cost=0.1\n")
    edit(page, text + "[X] ||| broken\n")
    say(page, "das kleine 犬 & #1", "the small dog & #1")
    enter(page, "Most pops", "7")
    page.get_by_label("span limit").uncheck()
    open_tab(page, "Ranking")
    enter(page, "Weight of Cost", "-1.25")
    page.locator("#list [name=B]").nth(2).check()
    why_not(page, "the little dog & #1")
    before = all_on_show(page)

    page.reload()
    assert all_on_show(page) == before
    page.goto(f"{pets.origin}/icon.svg")
    page.evaluate("history.back()")
    assert all_on_show(page) == before
    assert all_on_show(visit(pets, address=page.url)) == before

    page.bring_to_front()
    page.get_by_role("link", name="Start afresh").click()
    expect(page.get_by_label("Most pops")).to_have_value("200")
    page.evaluate("history.back()")
    expect(page.get_by_label("Most pops")).to_have_value("7")
    assert all_on_show(page) == before


def test_work_outlasts_a_restart_and_can_be_saved(launch, visit):
    with launch("aozhou.irtg") as first:
        page, file = visit(first), first.folder / "aozhou.irtg"
        original = file.read_text()
        say(page, "Aozhou shi Riben", "")
        enter(page, "Most pops", "7")
        open_tab(page, "Grammar")
    page.fill("#grammar", original + JAPAN)
    expect(page.locator("#notice")).to_contain_text("does not answer")

    with launch("aozhou.irtg", folder=first.folder) as second:
        expect(page.locator("#translation")).to_have_text("Australia is Japan")
        expect(page.locator("#notice")).to_be_empty()
        page.close()
        page = visit(second, "")
        expect(page.locator("#recalled")).to_be_visible()
        expect(page.locator("#translation")).to_have_text("Australia is Japan")
        expect(page.get_by_label("Most pops")).to_have_value("7")

        file.write_text(original + "// Changed elsewhere.\n")
        page.get_by_role("button", name="Save").click()
        expect(page.locator("#notice")).to_contain_text("aozhou.irtg has changed")
        page.reload()
        expect(page.locator("#outdated")).to_be_visible()
        page.get_by_role("button", name="Revert").click()
        edit(page, edited := page.input_value("#grammar") + JAPAN)
        page.get_by_role("button", name="Save").click()
        expect(page.locator("#edited")).to_be_hidden()
        say(page, "Riben shi Aozhou", "Japan is Australia")
        assert file.read_text() == edited and "elsewhere" in edited


def test_a_damaged_address_loses_only_the_damaged_part(visit, aozhou):
    page = visit(aozhou, "#sentence=shi&k=many&grammar=%25")
    expect(page.locator("#translation")).to_have_text("is")
    expect(page.locator("#notice")).to_contain_text("damaged")


def test_an_invalid_number_gives_way_to_the_one_in_use(visit, pets):
    page = visit(pets)
    open_tab(page, "Ranking")
    cases = [("Most pops", "0", "200"), ("Most pops", "1.5", "200"), ("Most pops", "9999999", "200")]
    for label, typed, used in [*cases, ("best", "201", "20"), ("best", "", "20"), ("Weight of Cost", "1e9", "-1")]:
        enter(page, label, typed)
        assert page.get_by_label(label, exact=True).input_value() == used
        expect(page.locator("#notice")).to_contain_text(f"{used} stays in use")
    say(page, "a" * 10_001, "")
    expect(page.locator("#problem")).to_have_text("A text can have at most 10,000 characters.")


def test_the_chosen_derivations_stay_when_they_leave_the_list(visit, pets):
    page = visit(pets)
    say(page, "das kleine haus", "the small house")
    open_tab(page, "Ranking")
    page.get_by_label("B: that little home", exact=True).check()
    enter(page, "best", "2")
    enter(page, "Weight of LanguageModel", "0")
    expect(page.locator("#translation")).to_have_text("the little house")
    lines = ["A the small house", "B that little home (this derivation is no longer in the list)"]
    expect(page.locator("#comparison > p")).to_have_text(lines)
    expect(page.locator("#list [name=B]:checked")).to_have_count(0)


def test_swapping_keeps_what_was_just_typed_and_what_is_switched_off(visit, pets):
    page = visit(pets)
    language_model = page.locator("#pipeline").get_by_label("LanguageModel", exact=True)
    language_model.uncheck()
    typed_and_swapped = """() => {
        const box = document.querySelector("#sentence");
        box.value = "die katze sieht";
        box.dispatchEvent(new Event("input"));
        document.querySelector("#swap").click();
    }"""
    page.evaluate(typed_and_swapped)
    expect(page.locator("#sentence")).to_have_value("the cat sees")
    expect(page.locator("#translation")).to_have_text("die katze sieht")
    expect(language_model).to_have_count(0)
    swap(page)
    expect(language_model).not_to_be_checked()


def test_a_grammar_with_other_names_can_be_pasted_after_a_swap_and_reverted(visit, aozhou):
    page = visit(aozhou)
    swap(page)
    edit(page, (aozhou.folder / "ente.irtg").read_text())
    say(page, "ich säge ihre Ente", "I saw their duck")
    swap(page)
    expect(page.locator("#source")).to_have_value("en")
    page.get_by_role("button", name="Revert").click()
    say(page, ZH, EN)


def test_a_typo_is_found_on_its_line_and_shows_on_every_tab(visit, aozhou, tmp_path):
    page, original = visit(aozhou), (aozhou.folder / "aozhou.irtg").read_text()
    line = original[: original.index("[en] Australia")].count("\n") + 1
    for typo in ("New Zealand", "conc2(down, under"):
        edit(page, original.replace("[en] Australia", f"[en] {typo}"))
        expect(page.locator("#lines > div").nth(line - 1)).to_have_class("wrong")
    open_tab(page, "Derivation")
    expect(page.locator("#translation")).to_have_text(EN)
    page.locator("#grammar-error").get_by_role("button", name=f"Line {line}").click()
    expect(page.locator("#grammar")).to_be_focused()

    edited = original.replace("[en] Australia", "[en] conc2(down, under)") + "X -> odd(Y)\n[zh] ?1\n[en] ?1\n"
    edit(page, edited)
    expect(page.locator("#translation")).to_have_text(EN.replace("Australia", "down under"))
    expect(page.locator("#grammar-error")).to_be_empty()
    expect(page.locator("#warnings li")).to_contain_text([f"Line {original.count(chr(10)) + 1}"])
    assert download(page, "Download grammar", tmp_path).read_text() == edited
    assert (aozhou.folder / "aozhou.irtg").read_text() == original
