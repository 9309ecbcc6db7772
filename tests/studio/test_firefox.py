"""Firefox refills a page's controls after a reload or Back, so those are tried in it too."""

import shutil

import pytest

CONTROLS = """return [...document.querySelectorAll("#sentence, #grammar, #pipeline input, #translation")]
    .map(each => each.type === "checkbox" ? each.checked : each.value ?? each.textContent)"""
ENTER = "\ue007"
# With these, it asks no other server for anything.
QUIET = {"network.dns.disabled": True, "network.proxy.type": 0}


@pytest.fixture
def firefox(tmp_path):
    driver = pytest.importorskip("marionette_driver.marionette", reason="this test needs marionette_driver")
    if not (path := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("this test needs Firefox on the PATH")
    log = str(tmp_path / "firefox.log")
    firefox = driver.Marionette(bin=path, port=0, headless=True, prefs=QUIET, workspace=str(tmp_path), gecko_log=log)
    try:
        firefox.start_session()
        firefox.timeout.implicit = 30
        yield firefox
    finally:
        firefox.cleanup()


def test_reload_and_back_bring_the_view_back(firefox, pets):
    def find(selector):
        return firefox.find_element("css selector", selector)

    def on_show():
        find("main[aria-busy=false]")
        return firefox.execute_script(CONTROLS)

    firefox.navigate(f"{pets.address}#sentence=der&tab=editor")
    on_show()
    find("#grammar").send_keys("[X] ||| tier ||| animal ||| Cost=0\n")
    find("#sentence").send_keys(" tier")
    find("[data-limit=max_span] [type=checkbox]").click()
    find("#k").send_keys("0" + ENTER)
    before = on_show()
    assert before[:3] == ["der tier", "the animal", False]

    firefox.refresh()
    assert on_show() == before
    firefox.navigate(f"{pets.origin}/icon.svg")
    firefox.go_back()
    assert on_show() == before
