"""`vanda-py train`."""

from __future__ import annotations

import shlex
from typing import Any

import click

from vanda_cli.console import plain_messages, report
from vanda_cli.corpus_options import FILE, corpus_options, force_option, read_pairs
from vanda_cli.options import POSITIVE
from vanda_cli.resources import interruptible, resource_options, workers
from vanda_cli.stage_bars import stage_bars


@click.command()
@corpus_options
@click.option("--dev-source", type=FILE, help="Sentences to tune on.  [default: a slice of the corpus]")
@click.option("--dev-target", type=FILE, multiple=True, help="Their references; repeatable.")
@click.option("--monolingual", type=FILE, multiple=True, help="More target text for the language models; repeatable.")
@click.option("--alignments", type=FILE, help="Ready-made links in the Pharaoh format; implies --tokenized.")
@click.option("--tokenize", nargs=2, metavar="SRC TGT", help="The codes of the two languages.")
@click.option("--tokenized", is_flag=True, help="Split the text at blanks, and nowhere else.")
@click.option("--protect", multiple=True, metavar="REGEX", help="A further kind of span to keep as it is; repeatable.")
@click.option("--glossary", type=FILE, multiple=True, help="Terms to obey, as TSV, CSV or TBX; repeatable.")
@click.option("--order", type=POSITIVE, metavar="N", help="Order of the language model.  [default: 5]")
@click.option(
    "--classes",
    type=click.IntRange(0, 2000),
    metavar="N",
    help="Word classes for a second one; 0 for none.  [default: 100]",
)
@click.option(
    "--max-rules",
    type=click.IntRange(min=0),
    metavar="N",
    help="Drop the rarest rules to stay within N; 0 keeps all.  [default: 3,000,000, or 1.5 a source word]",
)
@click.option(
    "--rare-words/--no-rare-words", default=True, help="Also read rare words as compounds and as forms of known ones."
)
@click.option("--context-lexicon/--no-context-lexicon", default=True, help="Choose translations by the words around.")
@click.option("--rounds", type=click.IntRange(min=0), metavar="N", help="The most rounds of tuning.  [default: 8]")
@click.option(
    "--seed",
    type=click.IntRange(min=0),
    default=0,
    show_default=True,
    metavar="N",
    help="For the word classes and the held-out slice.",
)
@resource_options
@click.option("-o", "--output", required=True, metavar="DIR", help="The model directory to write.")
@force_option
@interruptible
def train(
    source: str | None,
    target: str | None,
    corpus: tuple[str, ...],
    dev_source: str | None,
    dev_target: tuple[str, ...],
    monolingual: tuple[str, ...],
    alignments: str | None,
    tokenize: tuple[str, str] | None,
    tokenized: bool,
    protect: tuple[str, ...],
    glossary: tuple[str, ...],
    max_rules: int | None,
    jobs: int | None,
    scheduler: str | None,
    memory: int | None,
    scratch: str | None,
    output: str,
    force: bool,
    **settings: Any,
) -> None:
    """Learn a translator from parallel text.

    The model holds that text, so whoever gets the model can read it.

    Finished stages are kept in DIR.training until the model is written, so after an interruption
    the same command goes on where it stopped.
    """
    if bool(dev_source) != bool(dev_target):
        raise click.UsageError("Give both --dev-source and --dev-target, or neither.")
    import vanda_py as vp
    from vanda_py import files

    with plain_messages(), files.checkpoints_for(output) as checkpoints:
        vp.files.check_destination(output, force)
        sources, targets, languages = read_pairs(source, target, corpus, tokenize)
        dev_sources, *references = vp.read_parallel(dev_source, *dev_target) if dev_source else (None,)
        glossaries = [vp.read_glossary(path, languages) for path in glossary]
        given = {name: value for name, value in settings.items() if value is not None}
        with workers(jobs, scheduler, scratch) as threads, stage_bars():
            model = vp.train(
                sources,
                targets,
                dev_sources,
                *references,
                monolingual=[line for path in monolingual for line in vp.read_lines(path)],
                alignments=vp.PackedLinks.read(alignments, sources, targets) if alignments else None,
                tokenize=languages if any(languages) else None,
                tokenized=tokenized,
                protect=protect,
                recipe=vp.Recipe(max_rules="auto" if max_rules is None else max_rules or None, **given),
                jobs=threads,
                checkpoints=checkpoints,
                memory=memory,
                scratch=scratch,
            )
        del sources, targets
        model.with_parts(*glossaries).save(output, overwrite=force)
        megabytes = sum(vp.part_sizes(output).values()) / 1e6
        report(
            "note",
            f"wrote {output} ({megabytes:,.1f} MB). It holds the training text; compile --no-corpus leaves that out",
        )
        report("note", f"to translate: vanda-py decode {shlex.quote(output)} < TEXT")
