import contextlib
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)


class Studio(NamedTuple):
    address: str
    folder: Path
    process: subprocess.Popen


@pytest.fixture(scope="session")
def launch(program, root, tmp_path_factory):
    """Start Studio in a copy of the example grammars."""

    @contextlib.contextmanager
    def launch(*arguments, **options):
        folder = shutil.copytree(root / "grammars", tmp_path_factory.mktemp("studio") / "grammars")
        command = [program, "studio", *map(str, arguments), "--no-browser"]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True, **options) as process:
            try:
                yield Studio(process.stdout.readline().split()[3], folder, process)
            finally:
                process.terminate()

    return launch


@pytest.fixture(scope="session")
def aozhou(launch):
    with launch("aozhou.irtg", "--sentences", "aozhou.txt") as studio:
        yield studio


@pytest.fixture(scope="session")
def pets(launch):
    with launch("pets.scfg", "--weights", "pets.weights", "--lm", "pets.arpa", "--sentences", "pets.txt") as studio:
        yield studio


@pytest.fixture(scope="session")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not path:
        pytest.skip("Studio's tests need Chromium or Chrome on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """Open a Studio's page. The test fails if a script does, or if the page asks another server for anything."""
    faults = []
    with contextlib.ExitStack() as contexts:

        def visit(studio, **options):
            context = browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options)
            page = contexts.enter_context(context).new_page()
            page.on("pageerror", faults.append)
            page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
            page.on("request", lambda asked: asked.url.startswith((studio.address, "data:")) or faults.append(asked))
            page.goto(studio.address)
            expect(page.locator("#translation")).not_to_be_empty()
            return page

        yield visit
    assert not faults
