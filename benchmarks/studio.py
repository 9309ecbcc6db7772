"""Times Studio in Chromium, from Enter to the painted translation, drawing and 20-best list. See docs/studio.md."""

from __future__ import annotations

import shutil
import statistics
import subprocess
from pathlib import Path

import click
from playwright.sync_api import Page, sync_playwright

import vanda_py as vp
from harness import VANDA, report

# A task that is queued from an animation frame runs once that frame has been painted.
ENTER = """sentence => new Promise(resolve => {
    const [main, box, list] = ["main", "#sentence", "#list tbody"].map(each => document.querySelector(each));
    const painted = () => setTimeout(() => resolve([performance.now() - started, list.rows.length]));
    const check = (_, observer) => main.ariaBusy === "false" && (observer.disconnect(), requestAnimationFrame(painted));
    box.value = sentence;
    const started = performance.now();
    box.dispatchEvent(new KeyboardEvent("keydown", {key: "Enter"}));
    new MutationObserver(check).observe(main, {attributes: true});
})"""
# The page rests between changes of its address, which a typist never notices.
REST_MILLISECONDS = 100
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


def _enter(page: Page, sentence: str) -> tuple[float, int]:
    page.wait_for_timeout(REST_MILLISECONDS)
    milliseconds, length = page.evaluate(ENTER, sentence)
    return milliseconds, length


@click.command()
@click.argument("model", type=click.Path(exists=True))
@click.argument("sentences", type=click.Path(exists=True, dir_okay=False))
@click.option("--count", default=1000, show_default=True, help="How many of the sentences to type.")
@click.option("-o", "--output", type=Path, default="benchmarks/results/studio.json", show_default=True)
def main(model: str, sentences: str, count: int, output: Path) -> None:
    """Type SENTENCES, one after another, into a fresh Studio for the model directory MODEL."""
    command, lines = [VANDA, "studio", model, "--no-browser"], vp.read_lines(sentences)[:count]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as studio, sync_playwright() as playwright:
        try:
            assert studio.stdout
            page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET).new_page()
            page.goto(studio.stdout.readline().split()[3] + "#tab=derivation")
            page.wait_for_selector("main[aria-busy=false]")
            times, lengths = zip(*(_enter(page, line) for line in lines), strict=True)
        finally:
            studio.terminate()
    row = {
        "sentences": len(times),
        "mean list": round(statistics.fmean(lengths), 1),
        "first ms": round(times[0]),
        "median ms": round(statistics.median(times)),
        "99th percentile ms": round(statistics.quantiles(times, n=100, method="inclusive")[-1]),
        "slowest ms": round(max(times)),
    }
    report("From Enter to the painted page", [row], output)


if __name__ == "__main__":
    main()
