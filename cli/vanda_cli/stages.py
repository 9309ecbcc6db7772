"""The stages of training as commands of their own."""

from __future__ import annotations

import json
import sys
from dataclasses import asdict
from typing import Any

import click

from vanda_cli.console import plain_messages, progress
from vanda_cli.corpus_options import (
    FILE,
    OUTPUT,
    check_output,
    check_outputs,
    corpus_option,
    corpus_options,
    force_option,
    jobs_option,
    leaves_of,
    max_rules_option,
    read_corpus,
    read_images,
    read_trees,
)
from vanda_cli.options import POSITIVE, input_format_option, load_model, model_options
from vanda_cli.resources import interruptible, resource_options, scheduler_option, scratch_option, workers

SYMMETRIZATIONS = ("posterior", "grow-diag-final-and", "intersection", "union", "forward", "reverse")
_ANY_SENTENCE = "word " * 1000


@click.command()
@corpus_options
@click.option("--trees", is_flag=True, help="The target lines are trees: align their leaves.")
@click.option("--model", type=click.Path(exists=True, file_okay=False), help="Use the aligner of this trained model.")
@click.option("--symmetrize", type=click.Choice(SYMMETRIZATIONS), default="posterior", show_default=True)
@resource_options
@click.option("-o", "--output", type=OUTPUT, help="[default: standard output]")
@force_option
@interruptible
def align(
    trees: bool,
    model: str | None,
    symmetrize: str,
    jobs: int | None,
    scheduler: str | None,
    memory: int | None,
    scratch: str | None,
    output: str | None,
    force: bool,
    **corpus: Any,
) -> None:
    """Align the words of parallel text.

    Writes one line of 'source-target' positions for each pair.
    """
    check_output(output, force)
    with plain_messages():
        import vanda_py as vp

        pairs = read_corpus(**corpus)
        if trees:
            pairs[1] = leaves_of(pairs[1], corpus["target"] or ", ".join(corpus["corpus"]))
        with workers(jobs, scheduler, scratch) as threads, progress("Aligning"):
            if model:
                links = vp.align_with(vp.load_model(model, scorer=False), *pairs, symmetrize=symmetrize)
                alignments = vp.PackedLinks.of(links)
            else:
                means: dict[str, Any] = {"jobs": threads, "memory": memory, "scratch": scratch}
                alignments = vp.align_packed(*pairs, symmetrize=symmetrize, **means)
        if output:
            vp.write_links(alignments, output)
        else:
            sys.stdout.writelines(line + "\n" for line in alignments.lines())
            sys.stdout.flush()


@click.command()
@corpus_options
@click.option("--alignments", type=FILE, required=True, help="Links in the Pharaoh format.")
@click.option(
    "--trees",
    is_flag=True,
    help="The target lines are trees, in Penn brackets or as terms: extract string-to-tree rules (GHKM).",
)
@click.option(
    "--compose",
    type=click.IntRange(1, 6),
    default=3,
    show_default=True,
    metavar="N",
    help="With --trees, the most minimal rules in one rule.",
)
@max_rules_option
@click.option("--write-weights", type=OUTPUT, help="Also write untuned weights for the rules' features.")
@resource_options
@click.option(
    "-o",
    "--output",
    type=click.Path(),
    required=True,
    help="A table in cdec's format (with --trees, a model directory) or, if so named, an .irtg.",
)
@force_option
@interruptible
def extract(
    alignments: str,
    trees: bool,
    compose: int,
    max_rules: int,
    write_weights: str | None,
    jobs: int | None,
    scheduler: str | None,
    memory: int | None,
    scratch: str | None,
    output: str,
    force: bool,
    **corpus: Any,
) -> None:
    """Extract Hiero rules from aligned text, or GHKM rules from a treebank."""
    source_of = click.get_current_context().get_parameter_source
    for name in ("max_rules", "write_weights", "scheduler", "memory", "scratch") if trees else ("compose",):
        if source_of(name) != click.core.ParameterSource.DEFAULT:
            raise click.UsageError(f"--{name.replace('_', '-')} {'does not go with' if trees else 'needs'} --trees.")
    if trees:
        return _extract_from_trees(alignments, compose, output, force, corpus)
    check_outputs([output, write_weights], force)
    with plain_messages():
        import vanda_py as vp

        sources, targets = read_corpus(**corpus)
        links = vp.PackedLinks.read(alignments, sources, targets)
        with workers(jobs, scheduler, scratch) as threads, progress("Extracting rules") as show:
            grammar = vp.extract(
                sources,
                targets,
                links,
                max_rules=max_rules or None,
                pass_through=not vp.files.is_irtg(output),
                jobs=threads,
                memory=memory,
                scratch=scratch,
            )
            show(f"Writing {len(grammar):,} rules")
            (vp.write_irtg if vp.files.is_irtg(output) else vp.write_rule_table)(grammar, output)
        if write_weights:
            vp.write_weights(grammar.weights, write_weights)


def _extract_from_trees(alignments: str, compose: int, output: str, force: bool, corpus: dict[str, Any]) -> None:
    with plain_messages():
        import vanda_py as vp

        (check_output if vp.files.is_irtg(output) else vp.files.check_destination)(output, force)
        sources, targets = read_corpus(**corpus)
        parsed = list(read_trees(targets, corpus["target"] or ", ".join(corpus["corpus"])))
        # A sentence on which the parser failed may have been aligned before. Its links fit, and are then dropped.
        links = vp.read_links(alignments, sources, [sentence or _ANY_SENTENCE for _, sentence in parsed])
        links = [own if tree else [] for own, (tree, _) in zip(links, parsed, strict=True)]
        with progress("Extracting rules"):
            trees = [tree for tree, _ in parsed]
            grammar = vp.extract_ghkm(sources, trees, links, compose=compose, pass_through=not vp.files.is_irtg(output))
            if vp.files.is_irtg(output):
                vp.write_irtg(grammar, output)
            else:
                vp.Model(grammar, (), {}, "source", "target").save(output, overwrite=force)


def _counts(context: click.Context, option: click.Parameter, text: str | None) -> list[int]:
    return [click.INT(count, option, context) for count in (text or "").replace(",", " ").split()]


@click.command()
@click.argument("texts", metavar="TEXT...", nargs=-1, required=True, type=FILE)
@click.option("--trees", is_flag=True, help="The lines are trees: use their leaves.")
@click.option(
    "--order", type=POSITIVE, default=4, show_default=True, metavar="N", help="Length of the longest n-grams."
)
@click.option(
    "--prune",
    callback=_counts,
    metavar="N,N,...",
    help="Leave out n-grams seen at most N times, with an N for each length, such as 0,0,1.",
)
@resource_options
@click.option("-o", "--output", type=OUTPUT, required=True, help="The ARPA file to write.")
@force_option
@interruptible
def lm(
    texts: tuple[str, ...],
    trees: bool,
    order: int,
    prune: list[int],
    jobs: int | None,
    scheduler: str | None,
    memory: int | None,
    scratch: str | None,
    output: str,
    force: bool,
) -> None:
    """Estimate a modified Kneser-Ney language model."""
    check_output(output, force)
    with plain_messages(), workers(jobs, scheduler, scratch) as threads, progress("Estimating"):
        import vanda_py as vp

        lines = []
        for path in texts:
            lines += leaves_of(vp.read_lines(path), path) if trees else vp.read_lines(path)
        vp.estimate_arpa(lines, output, order, prune=prune, jobs=threads, memory=memory, scratch=scratch)


@click.command()
@model_options
@click.option("--dev-source", type=FILE, help="Sentences to tune on.")
@click.option("--dev-target", type=FILE, multiple=True, help="Their references; repeatable.")
@corpus_option
@click.option("--dev-images", type=FILE, metavar="LIST", help="Their images, for a model with a scorer.")
@input_format_option
@click.option("--rounds", type=POSITIVE, default=8, show_default=True, metavar="N", help="Rounds of decoding.")
@click.option(
    "--kbest", type=POSITIVE, default=100, show_default=True, metavar="K", help="Outputs for each line and round."
)
@jobs_option
@scheduler_option
@scratch_option
@click.option("-o", "--output", type=OUTPUT, required=True, help="The weights file to write.")
@force_option
@interruptible
def tune(
    dev_source: str | None,
    dev_target: tuple[str, ...],
    corpus: tuple[str, ...],
    dev_images: str | None,
    input_format: str,
    rounds: int,
    kbest: int,
    jobs: int | None,
    scheduler: str | None,
    scratch: str | None,
    output: str,
    force: bool,
    **options: Any,
) -> None:
    """Tune a model's weights for BLEU.

    MODEL and its options are those of decode. Tuning starts from the model's own weights.
    """
    if bool(dev_source) != bool(dev_target) or bool(dev_source) == bool(corpus):
        raise click.UsageError("Give --dev-source and --dev-target, or --corpus alone.")
    check_output(output, force)
    with plain_messages():
        import vanda_py as vp

        model = load_model(lattices=input_format == "plf", **options)
        if dev_source:
            lines, *references = vp.read_parallel(dev_source, *dev_target)
        else:
            lines, *references = vp.read_corpus(*corpus, languages=model.languages)[:2]
        dev_source = dev_source or ", ".join(corpus)
        sources: list[str | vp.StringAutomaton] = list(lines)
        for index, line in enumerate(lines if input_format == "plf" else ()):
            try:
                sources[index] = vp.parse_plf(line, model.dialect)
            except vp.VandaError as error:
                raise vp.FormatError(str(error), dev_source, index + 1) from None
        images = read_images(dev_images, lines, dev_source) if dev_images else None
        with workers(jobs, scheduler, scratch) as threads:
            weights = vp.tune(model, sources, *references, rounds=rounds, k=kbest, jobs=threads, contexts=images)
        vp.write_weights(weights, output, model.dialect)


@click.command()
@click.argument("references", metavar="REFERENCE...", nargs=-1, required=True, type=FILE)
@click.option("--input", "system", type=FILE, help="The translations.  [default: standard input]")
@click.option("--baseline", type=FILE, help="Another system's translations, for a paired bootstrap test.")
@click.option(
    "--metric",
    "metrics",
    type=click.Choice(["bleu", "chrf", "ter", "exact"]),
    multiple=True,
    default=("bleu", "chrf", "ter"),
    show_default=True,
    help="Repeatable.",
)
@click.option(
    "--tokenize",
    type=click.Choice(["none", "13a", "intl", "zh", "ja-mecab", "ko-mecab", "char"]),
    help="For BLEU.  [default: the usual one for text like the references]",
)
@click.option("--lowercase", is_flag=True, help="Ignore case.")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list.")
@interruptible
def score(
    references: tuple[str, ...],
    system: str | None,
    baseline: str | None,
    metrics: tuple[str, ...],
    tokenize: str | None,
    lowercase: bool,
    as_json: bool,
) -> None:
    """Score translations by BLEU, chrF, TER or exact match."""
    with plain_messages():
        import vanda_py as vp

        files = [(path, vp.read_lines(path)) for path in (*references, *filter(None, [baseline]))]
        hypotheses, *columns = vp.files.pair_up(
            [(system or "standard input", vp.read_lines(system or sys.stdin.buffer)), *files]
        )
        theirs = columns.pop() if baseline else None
        scores = vp.score(
            hypotheses, *columns, metrics=metrics, tokenize=tokenize, lowercase=lowercase, baseline=theirs
        )
    click.echo(json.dumps([asdict(each) for each in scores]) if as_json else "\n".join(map(str, scores)))
