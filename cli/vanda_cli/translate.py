"""`vanda-py translate`."""

from __future__ import annotations

from typing import Any

import click

from vanda_cli.console import plain_messages, progress, report
from vanda_cli.corpus_options import OUTPUT, check_output, force_option, jobs_option
from vanda_cli.options import load_model, model_options
from vanda_cli.resources import interruptible


@click.command()
@model_options
@click.argument("file", type=click.Path(exists=True, dir_okay=False))
@jobs_option
@click.option("-o", "--output", type=OUTPUT, required=True, help="The file to write, in the format of FILE.")
@force_option
@interruptible
def translate(file: str, jobs: int | None, output: str, force: bool, **options: Any) -> None:
    """Fill in a PO or XLIFF file, or translate HTML, subtitles or text.

    Translations that FILE has stay as they are, and new ones are marked for review. The ending of
    its name tells its format: .po, .pot, .xlf, .xliff, .html, .srt, .vtt or .txt.
    """
    check_output(output, force)
    with plain_messages():
        import vanda_py as vp

        model = load_model(**options)
        with progress("Translating") as show:
            done = vp.translate_file(
                model, file, output, jobs=jobs, progress=lambda n, total: show(f"Translating: {n:,} of {total:,}")
            )
        kept = f", and kept {done.kept:,} that had a translation" if done.kept else ""
        report(output, f"translated {done.translated:,} texts{kept}")
        if done.left:
            report("warning", f"{done.left:,} are left as they were: they have no translation that keeps their form")
