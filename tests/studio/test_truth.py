"""What the page says of a translation is what the library and the command say."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from studio_page import download, edit, enter, listed, open_tab, say, settle, swap, why_not


def copied(page, button, folder, program, *interpreter):
    page.get_by_role("button", name=button).click()
    expect(page.get_by_role("button", name=button)).to_have_text("Copied")
    path = {"PATH": str(Path(program).parent) + os.pathsep + os.environ["PATH"]}
    command = [*interpreter, "-c", page.evaluate("navigator.clipboard.readText()")]
    return subprocess.check_output(command, cwd=folder, env=os.environ | path, text=True).splitlines()


def test_the_command_and_the_python_give_the_pages_list(visit, pets, program):
    page = visit(pets)
    edit(page, (pets.folder / "pets.scfg").read_text() + "[X] ||| it's ||| $(it) ||| Cost=0.1\n")
    say(page, "it's das kleine haus", "$(it) the small house")
    page.get_by_label("span limit").uncheck()
    open_tab(page, "Ranking")
    page.get_by_label("Slider for Cost").fill("-1.5")
    open_tab(page, "Command")
    for name in ("studio.scfg", "studio.weights"):
        download(page, f"Download {name}", pets.folder)
    lines = copied(page, "Copy the command", pets.folder, program, "sh")
    assert len(lines) == 20 and [line.split(" ||| ")[1] for line in lines] == listed(page)
    lines = copied(page, "Copy the Python", pets.folder, program, sys.executable)
    assert [line.split(" ", 1)[1] for line in lines] == listed(page)


@pytest.mark.filterwarnings("ignore:weights that no feature uses")
def test_the_page_agrees_with_decode_after_each_switch(visit, pets, run_scripts):
    page = visit(pets)
    say(page, "der kleine hund hat das kleine haus gesehen")
    open_tab(page, "Command")
    pipeline = page.locator("#pipeline")

    def check():
        settle(page)
        if page.get_by_role("button", name="Download studio.weights").is_visible():
            download(page, "Download studio.weights", pets.folder)
        command, python = run_scripts(pets.folder, page.inner_text("#command"), page.inner_text("#python"))
        assert command == python == listed(page) != []

    check()
    enter(page, "Most pops", "3")
    for name in ("beam", "LanguageModel", "WordPenalty", "LanguageModel_OOV", "distinct", "span limit", "pop limit"):
        pipeline.get_by_label(name, exact=True).click()
        check()
    swap(page)
    check()
    assert "--lm" not in page.inner_text("#command")


def test_why_the_wanted_translation_lost(visit, pets):
    page = visit(pets)
    say(page, "das kleine haus", "the small house")
    verdict = why_not(page, "the little house")
    expect(verdict).to_have_attribute("data-kind", "outscored")
    expect(verdict).to_contain_text("LanguageModel")
    expect(page.locator("#evidence tbody th")).to_have_text(["LanguageModel", "Cost", "LanguageModel_OOV"])
    expect(page.locator("#evidence .target .word")).to_have_text(["the", "little", "house"])
    expect(why_not(page, "the small house")).to_have_attribute("data-kind", "won")


def test_outputs_are_compared_by_their_best_derivations(visit, pets):
    # The first two rules crowd out the next two, so the search finds "the small house" only by the last and worst.
    rules = [("a", "the", 0), ("a", "cat", 0.3), ("a", "dog", 0.6), ("a", "house", 0.6)]
    rules += [("b [X,1]", "the small [1]", 0), ("b a", "the small house", 1)]
    page = visit(pets)
    edit(page, "".join(f"[X] ||| {source} ||| {target} ||| Cost={cost}\n" for source, target, cost in rules))
    enter(page, "Most pops", "2")
    say(page, "b a", "the small house")
    listed_score = page.inner_text("#score").replace("\N{MINUS SIGN}", "-")
    verdict = why_not(page, "the small dog")
    expect(verdict.locator("h3")).to_have_text("It scores 0.277 lower")
    expect(verdict).to_contain_text(f"number 1 in the list, with {listed_score} in place of")


def test_the_search_is_blamed_only_for_a_better_translation_and_the_remedy_works(visit, pets):
    page = visit(pets)
    say(page, "das kleine haus", "the small house")
    enter(page, "Most pops", "1")
    expect(page.locator("#translation")).to_have_text("the little house")
    verdict = why_not(page, "the small home")
    expect(verdict).to_have_attribute("data-kind", "outscored")
    expect(why_not(page, "the small house")).to_contain_text("The search pruned it")
    page.get_by_role("button", name="Use these limits").click()
    expect(verdict).to_have_attribute("data-kind", "won")
    expect(page.get_by_label("Most pops")).to_have_value("200")


def test_the_span_limit_is_blamed_only_if_lifting_it_helps(visit, pets):
    page = visit(pets)
    say(page, "hat den hund gesehen", "has seen the dog")
    enter(page, "Longest span", "2")
    verdict = why_not(page, "has seen the hound")
    expect(verdict).to_have_attribute("data-kind", "outscored")
    expect(verdict).to_contain_text("lifting it would not help")
    expect(why_not(page, "has seen the dog")).to_contain_text("The span limit rules it out")
    page.get_by_role("button", name="Use these limits").click()
    expect(page.locator("#translation")).to_have_text("has seen the dog")


def test_a_translation_without_a_derivation_gets_the_closest_and_the_missing_rule(visit, pets):
    page = visit(pets)
    say(page, "das kleine haus", "the small house")
    verdict = why_not(page, "a little home")
    expect(verdict).to_contain_text("No rule of the grammar writes “a”")
    expect(page.locator("#closest")).to_have_text("the little home")
    expect(page.locator("#verdict :is(del, ins)")).to_have_text(["the", "a"])
    expect(page.locator("#missing li")).to_have_text(["X → ⟨das X | a X⟩"])
    expect(page.locator("#evidence .target .word")).to_have_text(["the", "little", "home"])
    why_not(page, "the small")
    expect(page.locator("#missing li")).to_have_text(["X → ⟨haus | ε⟩"])


def test_a_verdict_goes_with_the_text_that_it_was_about(visit, pets):
    page = visit(pets)
    say(page, "das kleine haus")
    verdict = why_not(page, "the little house")
    page.fill("#wanted-text", "the little hous")
    enter(page, "Most pops", "50")
    assert verdict.inner_text() == page.inner_text("#evidence") == ""
    expect(why_not(page, "the little house")).to_contain_text("lower")
    page.fill("#sentence", "das haus")
    assert verdict.inner_text() == ""
    say(page, "das haus")
    assert verdict.inner_text() == ""
