"""What a person does on Studio's page."""

from playwright.sync_api import expect

ZH = "Aozhou shi yu Beihan you bangjiao de shaoshu guojia zhiyi"
EN = "Australia is one of the few countries that have diplomatic relations with North Korea"


def settle(page):
    page.wait_for_selector("main[aria-busy=false]")


def say(page, sentence, translation=None):
    page.fill("#sentence", sentence)
    page.press("#sentence", "Enter")
    settle(page)
    if translation is not None:
        expect(page.locator("#translation")).to_have_text(translation)


def enter(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Enter")
    settle(page)


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()
    settle(page)


def edit(page, text):
    open_tab(page, "Grammar")
    page.fill("#grammar", text)
    settle(page)


def swap(page):
    before = page.input_value("#source")
    page.get_by_label("Swap the direction").click()
    expect(page.locator("#target")).to_have_value(before)
    settle(page)


def download(page, name, folder):
    with page.expect_download() as started:
        page.get_by_role("button", name=name).click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def why_not(page, wanted):
    open_tab(page, "Why not")
    enter(page, "The translation that you wanted", wanted)
    return page.locator("#verdict")


def listed(page):
    return [text.strip() for text in page.locator("#list tbody .text").all_text_contents()]
