"""Runs the manual's examples, page by page, in a copy of the example grammars."""

import doctest
import os
import re
import subprocess
from pathlib import Path

import pytest

import vanda_py as vp

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(console|pycon|python|irtg)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name)
def test_examples(page, vanda, program, tmp_path, monkeypatch):
    vanda("examples", ".")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(program).parent), prepend=os.pathsep)
    names = {"__name__": "manual"}
    for kind, code in BLOCK.findall(page.read_text()):
        if kind == "console":
            for command, expected in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", code, re.MULTILINE):
                output = subprocess.check_output(["bash", "-o", "pipefail", "-c", command], text=True)
                assert doctest.OutputChecker().check_output(expected, output, doctest.ELLIPSIS), (command, output)
        elif kind == "pycon":
            test = doctest.DocTestParser().get_doctest(code, names, page.name, str(page), 0)
            assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test, clear_globs=False).failed == 0
            names = test.globs
        elif kind == "python":
            exec(code, names)
        else:
            assert len(vp.parse_irtg(code)) > 0


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), (page, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings], (page, anchor)
