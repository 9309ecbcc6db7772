"""`vanda-py learn`."""

from __future__ import annotations

from pathlib import Path

import click

from vanda_cli.console import plain_messages, progress, report
from vanda_cli.corpus_options import corpus_options, read_pairs
from vanda_cli.resources import interruptible


@click.command()
@click.argument("directory", metavar="MODEL", type=click.Path(exists=True, file_okay=False))
@corpus_options
@interruptible
def learn(directory: str, source: str | None, target: str | None, corpus: tuple[str, ...]) -> None:
    """Add sentence pairs to a trained model, at once.

    They are kept in MODEL/learned.tsv, and count in the next translation, also in a running
    decoder or server. To unlearn a pair, remove its line from that file.
    """
    with plain_messages():
        import vanda_py as vp

        model = vp.load_model(directory, scorer=False)
        pairs = read_pairs(source, target, corpus, model.languages if all(model.languages) else None)
        with progress("Learning"):
            model.learn(pairs.sources, pairs.targets)
        count = sum(bool(line.strip()) for line in pairs.sources)
        report("note", f"learned {count:,} pair{'s' * (count != 1)}; see {Path(directory, 'learned.tsv')}")
