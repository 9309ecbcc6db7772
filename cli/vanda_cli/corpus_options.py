"""The options that name training text, shared by the commands that read some."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from vanda_py import Bitext, Term

FILE = click.Path(exists=True, dir_okay=False)
OUTPUT = click.Path(dir_okay=False, readable=False)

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


corpus_option = click.option(
    "--corpus",
    type=FILE,
    multiple=True,
    help="Instead: TMX, XLIFF, PO, CSV, or 'source ||| target' or tab-separated lines; repeatable.",
)


def corpus_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the arguments that `read_corpus` takes."""
    command = corpus_option(command)
    command = click.option("--target", type=FILE, help="Their translations, line by line.")(command)
    return click.option("--source", type=FILE, help="Source sentences, one a line.")(command)


def read_pairs(
    source: str | None, target: str | None, corpus: Sequence[str], languages: Sequence[str | None] | None = None
) -> Bitext:
    """Return the source lines, the target lines, and their languages as given here or in the files."""
    import vanda_py as vp

    if corpus and not (source or target):
        return vp.read_corpus(*corpus, languages=languages)
    if source and target and not corpus:
        sources, targets = vp.read_parallel(source, target)
        return vp.Bitext(sources, targets, (languages[0], languages[1]) if languages else (None, None))
    raise click.UsageError("Give --source and --target, or --corpus alone.")


def read_corpus(source: str | None, target: str | None, corpus: Sequence[str]) -> list[list[str]]:
    """Return the source lines and the target lines."""
    return list(read_pairs(source, target, corpus)[:2])


def is_missing_tree(line: str) -> bool:
    """Say whether a line is blank, or is the `(())` that parsers print for a sentence on which they fail."""
    return line.replace(" ", "").replace("\t", "") in ("", "()", "(())")


def read_trees(lines: Iterable[str], path: str) -> Iterator[tuple[Term | str, str]]:
    """Yield the tree of each line of a file, and its leaves as a sentence. A missing tree gives two empty strings."""
    import vanda_py as vp

    for number, line in enumerate(lines, 1):
        try:
            tree = None if is_missing_tree(line) else vp.parse_tree(line)
        except vp.VandaError as error:
            raise vp.FormatError(str(error), path, number) from None
        leaves = vp.TreeAlgebra().words_of(tree) if tree else []
        if len(vp.tokenize(" ".join(leaves))) != len(leaves):
            raise vp.FormatError("a leaf has a blank inside it, so it is not one word", path, number)
        yield tree or "", " ".join(leaves)


def leaves_of(lines: Iterable[str], path: str) -> list[str]:
    """Return the sentences of a file's trees."""
    return [sentence for _, sentence in read_trees(lines, path)]


def read_images(path: str, lines: Sized, name: str) -> list[Path | None]:
    """Return the image of each line of the text `name`, by a path that a cluster's workers can follow too."""
    import vanda_py as vp
    from vanda_py.visual import read_image_list

    images = read_image_list(path)
    if len(images) < len(lines) or any(images[len(lines) :]):
        raise vp.VandaError(f"{path} has {len(images):,} lines, but {name} has {len(lines):,}")
    return [image and image.absolute() for image in images[: len(lines)]]


def check_output(output: str | None, force: bool) -> None:
    """Refuse, before any work is done, an output file that cannot be written or would replace another."""
    from vanda_py import files

    if not output or files.is_stream(output):
        return
    folder = Path(output).resolve().parent
    if Path(output).is_dir():
        raise click.UsageError(f"{output} is a directory.")
    if Path(output).exists() and not force:
        raise click.UsageError(f"{output} exists; choose another name, or pass --force.")
    if not folder.is_dir():
        raise click.UsageError(f"The folder of {output} does not exist.")
    if not os.access(folder, os.W_OK):
        raise click.UsageError(f"The folder of {output} cannot be written to.")


def check_outputs(outputs: Sequence[str | None], force: bool) -> None:
    """Check each output of a command that has several, and refuse two that are one file."""
    from vanda_py import files

    paths = [Path(output).resolve() for output in outputs if output and not files.is_stream(output)]
    if len(set(paths)) < len(paths):
        raise click.UsageError("The outputs need different names.")
    for output in outputs:
        check_output(output, force)
