"""The options that name training text, shared by the commands that read some."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import click

FILE = click.Path(exists=True, dir_okay=False)

jobs_option = click.option("--jobs", type=click.IntRange(1, 1024), metavar="N", help="Threads.  [default: all cores]")
max_rules_option = click.option(
    "--max-rules",
    type=click.IntRange(min=0),
    default=2_500_000,
    show_default=True,
    metavar="N",
    help="Drop the rarest rules to stay within N; 0 keeps all.",
)
force_option = click.option("--force", is_flag=True, help="Replace what the output already holds.")


def corpus_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the arguments that `read_corpus` takes."""
    command = click.option("--corpus", type=FILE, help="Instead: 'source ||| target' or tab-separated lines.")(command)
    command = click.option("--target", type=FILE, help="Their translations, line by line.")(command)
    return click.option("--source", type=FILE, help="Source sentences, one a line.")(command)


def read_corpus(source: str | None, target: str | None, corpus: str | None) -> list[list[str]]:
    """Return the source lines and the target lines."""
    import vanda_py as vp

    if corpus and not (source or target):
        return vp.read_bitext(corpus)
    if source and target and not corpus:
        return vp.read_parallel(source, target)
    raise click.UsageError("Give --source and --target, or --corpus alone.")


def check_output(output: str | None, force: bool) -> None:
    """Refuse, before any work is done, an output file that cannot be written or would replace another."""
    if output and Path(output).exists() and not force:
        raise click.UsageError(f"{output} exists; choose another name, or pass --force.")
    if output and not Path(output).resolve().parent.is_dir():
        raise click.UsageError(f"The folder of {output} does not exist.")
