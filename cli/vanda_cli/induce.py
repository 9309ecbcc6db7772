"""`vanda-py induce`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from vanda_cli.console import plain_messages, report
from vanda_cli.corpus_options import FILE, OUTPUT, check_output, corpus_options, force_option, jobs_option, read_corpus
from vanda_cli.resources import interruptible

if TYPE_CHECKING:
    from vanda_py import Assessment, Term

_LINES_NAMED = 10


@click.command()
@corpus_options
@click.option("--trees", is_flag=True, help="The target lines are trees, as terms or in Penn brackets.")
@click.option("--lexicon", type=FILE, help="Known phrases, such as names: 'phrase ||| meaning' or tab-separated lines.")
@click.option("--dev-source", type=FILE, help="Further sentences to report coverage and accuracy on.")
@click.option("--dev-target", type=FILE, help="Their targets.")
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True, metavar="N", help="For the sample.")
@jobs_option
@click.option("-o", "--output", required=True, type=OUTPUT, metavar="FILE", help="The .irtg file to write.")
@force_option
@interruptible
def induce(
    source: str | None,
    target: str | None,
    corpus: Sequence[str],
    trees: bool,
    lexicon: str | None,
    dev_source: str | None,
    dev_target: str | None,
    seed: int,
    jobs: int | None,
    output: str,
    force: bool,
) -> None:
    """Learn a small, readable grammar from sentences and their commands or trees.

    The sentences must be tokenised. The report says how many pairs the grammar parses and gets exactly right.
    """
    if bool(dev_source) != bool(dev_target):
        raise click.UsageError("Give both --dev-source and --dev-target, or neither.")
    check_output(output, force)
    with plain_messages():
        import vanda_py as vp
        from vanda_py import files

        if not (files.is_irtg(output) or files.is_stream(output)):
            raise click.UsageError("The output's name must end in .irtg, by which other commands know its format.")
        sources, lines = read_corpus(source, target, corpus)
        sets = {"training": (sources, _values(lines, trees, target or ", ".join(corpus)))}
        if dev_source and dev_target:
            sources, lines = vp.read_parallel(dev_source, dev_target)
            sets["dev"] = sources, _values(lines, trees, dev_target)
        phrases, meanings = vp.read_bitext(lexicon) if lexicon else ([], [])
        entries = zip(phrases, _values(meanings, trees, str(lexicon)), strict=True)
        grammar = vp.induce(*sets["training"], trees=trees, lexicon=entries, seed=seed, jobs=jobs)
        vp.write_irtg(grammar, output)
        report("grammar", f"{len(grammar):,} rules, {len(grammar.states):,} states")
        for name, pairs in sets.items():
            _report(name, vp.assess(grammar, *pairs, jobs=jobs))


def _values(lines: Sequence[str], trees: bool, path: str) -> list[str | Term]:
    import vanda_py as vp

    values: list[str | Term] = []
    for number, line in enumerate(lines, 1):
        try:
            values.append(vp.parse_tree(line) if trees and line.strip() else line)
        except vp.VandaError as error:
            raise vp.FormatError(str(error), path, number) from None
    return values


def _report(name: str, assessment: Assessment) -> None:
    report(name, assessment)
    for fault, indices in (("no parse", assessment.unparsed), ("another result", assessment.mistaken)):
        if indices:
            lines = ", ".join(str(index + 1) for index in indices[:_LINES_NAMED])
            report(name, f"lines with {fault}: {lines}{', ...' * (len(indices) > _LINES_NAMED)}")
