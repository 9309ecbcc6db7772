import contextlib
import os
import shlex
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest
from playwright.sync_api import expect, sync_playwright

from studio_page import settle
from vanda_cli.main import main

expect.set_options(timeout=30_000)

# With these, Chromium asks no server for anything of its own.
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


class Studio(NamedTuple):
    address: str
    folder: Path
    process: subprocess.Popen

    @property
    def origin(self):
        return self.address.partition("/?")[0]


@pytest.fixture(scope="session")
def launch(program, root, tmp_path_factory):
    """Start Studio in a copy of the example grammars, or again in the folder of an earlier one."""

    @contextlib.contextmanager
    def launch(*arguments, folder=None, env=(), opens=False, **options):
        folder = folder or shutil.copytree(root / "grammars", tmp_path_factory.mktemp("studio") / "grammars")
        command = [program, "studio", *map(str, arguments), *["--no-browser"] * (not opens)]
        env = os.environ | {"VANDA_STUDIO": str(folder / "kept"), **dict(env)}
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True, env=env, **options) as process:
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
    model = ["pets.scfg", "--weights", "pets.weights", "--lm", "pets.arpa", "--beam", "inf"]
    with launch(*model, "--sentences", "pets.txt") as studio:
        yield studio


@pytest.fixture(scope="session")
def browser():
    """One context for all tests. The page keeps nothing in the browser but its address."""
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not path:
        pytest.skip("Studio's tests need Chromium or Chrome on the PATH")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path, args=QUIET)
        yield chromium.new_context(permissions=["clipboard-read", "clipboard-write"])


@pytest.fixture
def visit(browser):
    """Open a Studio's page, by default afresh. The test fails if a script does, or if the page asks another server."""
    faults = []
    with contextlib.ExitStack() as pages:

        def visit(studio, fragment="#tab=derivation", address=None):
            page = pages.enter_context(browser.new_page())
            page.on("pageerror", faults.append)
            page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
            page.on("request", lambda asked: asked.url.startswith((studio.origin, "data:")) or faults.append(asked))
            page.on("dialog", lambda dialog: dialog.accept())
            page.goto(address or studio.address + fragment)
            settle(page)
            return page

        yield visit
    assert not faults


@pytest.fixture
def run_scripts(monkeypatch, capfd, write):
    """Return the outputs that the Command tab's two scripts list. They run in this process, which is quicker."""

    def run(folder, command, python):
        monkeypatch.chdir(folder)
        words = shlex.split(command)
        with write("input.txt", words[2]).open() as file:
            monkeypatch.setattr("sys.stdin", file)
            main(words[words.index("vanda-py") + 1 :], standalone_mode=False)
        decoded = [line.split(" ||| ")[1] for line in capfd.readouterr().out.splitlines()]
        exec(python, {})
        return decoded, [line.split(" ", 1)[1] for line in capfd.readouterr().out.splitlines()]

    return run
