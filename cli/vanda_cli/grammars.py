"""The commands that work on a grammar alone: `inspect`, `binarize` and `convert`."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from vanda_cli.console import plain_messages, progress, report
from vanda_cli.corpus_options import OUTPUT, check_output, check_outputs, force_option
from vanda_cli.options import DIALECTS, grammar_options, model_arguments
from vanda_cli.resources import interruptible

if TYPE_CHECKING:
    from vanda_py import Grammar, Inspection

_RULES_SHOWN = 10

output_option = click.option(
    "-o", "--output", type=OUTPUT, required=True, help="An .irtg or .auto file, or under any other name a rule table."
)


def write_grammar(grammar: Grammar, path: str, dialect: str) -> None:
    """Write a grammar in the format that the file's name asks for."""
    import vanda_py as vp

    writers: dict[str, Callable[[Grammar, str], None]] = {".irtg": vp.write_irtg, ".auto": vp.write_automaton}
    with progress(f"Writing {len(grammar):,} rules"):
        if writer := writers.get(vp.files.suffix_of(path)):
            writer(grammar, path)
        else:
            vp.write_rule_table(grammar, path, dialect)


def _is_alto(path: str) -> bool:
    import vanda_py as vp

    return vp.files.suffix_of(path) in (".irtg", ".auto")


def _load(paths: tuple[str, ...], **options: Any) -> tuple[Grammar, str]:
    """Return a grammar and its dialect. Here a table needs no weights."""
    import vanda_py as vp

    arguments = model_arguments(**options)
    with progress("Loading the grammar"):
        if paths and Path(paths[0]).is_dir():
            model = vp.load_model(*paths, scorer=False, **arguments)
            return model.grammar.original, model.dialect
        return vp.load(*paths, **{"weights": {}, **arguments}), arguments.get("dialect", "cdec")


def _report(grammar: Grammar, found: Inspection, most: int) -> Iterator[str]:
    def listing(title: str, rules: list[int]) -> Iterator[str]:
        yield f"{title}: {len(rules):,}"
        yield from (f"  {grammar.rule(rule)}" for rule in rules[:most])
        yield from [f"  and {len(rules) - most:,} more; --all lists them"] * (len(rules) > most)

    yield f"rules: {found.rules:,}"
    yield f"states: {found.states:,}, final: {', '.join(found.finals) or 'none'}"
    yield from (f"[{name}]: {algebra}, {found.words[name]:,} words" for name, algebra in found.algebras.items())
    yield f"features: {', '.join(found.features[:most]) or 'none'}" + ", ..." * (len(found.features) > most)
    yield "ranks: " + ", ".join(f"{count:,} of rank {rank}" for rank, count in found.ranks.items())
    yield f"derivations: {'infinitely many' if found.recursive else 'finitely many'}"
    yield from listing("rules with a child that derives nothing", found.unproductive)
    yield from listing("rules that no final state reaches", found.unreachable)
    yield from listing("rules that cannot be binarized", found.unbinarizable)
    for name, cycles in found.cycles.items():
        yield f"cycles without a word in [{name}]: {len(cycles):,}"
        yield from ("  " + "; ".join(str(grammar.rule(rule)) for rule in cycle) for cycle in cycles[:most])
        for verb, rules in (("drop", found.deleting[name]), ("copy", found.copying[name])):
            yield from listing(f"rules that {verb} a child in [{name}]", rules) if rules else ()


@click.command()
@grammar_options
@click.option("--all", "lists_all", is_flag=True, help=f"List every rule found, not just {_RULES_SHOWN} of a kind.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with rules as their labels.")
@interruptible
def inspect(lists_all: bool, as_json: bool, **options: Any) -> None:
    """Print a model's sizes, useless rules, cycles, and rules that cannot be binarized."""
    with plain_messages():
        import vanda_py as vp

        grammar = _load(**options)[0]
        sizes = vp.part_sizes(options["paths"][0]) if Path(options["paths"][0]).is_dir() else {}
        if not as_json:
            for name, size in sizes.items():
                click.echo(f"size of {name}: {size / 1e6:,.2f} MB")
        with progress("Going through the rules"):
            found = vp.inspect(grammar)
        if not as_json:
            click.echo(
                "\n".join(_report(grammar, found, len(grammar) + len(found.features) if lists_all else _RULES_SHOWN))
            )
            return

        def labelled(value: Any) -> Any:
            if isinstance(value, list):
                return [grammar.label(each) if isinstance(each, int) else labelled(each) for each in value]
            return {key: labelled(each) for key, each in value.items()} if isinstance(value, dict) else value

        click.echo(json.dumps(labelled(asdict(found)) | ({"bytes": sizes} if sizes else {}), ensure_ascii=False))


@click.command()
@grammar_options
@click.option("--trim", is_flag=True, help="Also leave out the rules that no derivation uses.")
@output_option
@force_option
@interruptible
def binarize(trim: bool, output: str, force: bool, **options: Any) -> None:
    """Write a grammar with at most two children a rule, and the same values and scores.

    The new states are named _part1, _part2, ..., and a span limit binds them as it does others.
    """
    check_output(output, force)
    with plain_messages():
        import vanda_py as vp

        grammar, dialect = _load(**options)
        if _is_alto(output) != _is_alto(options["paths"][0]) or vp.files.suffix_of(output) == ".auto":
            raise click.UsageError("binarize keeps the format, an .irtg or a rule table; convert changes it.")
        with progress("Binarizing"):
            binary = vp.binarize(vp.trim(grammar) if trim else grammar)
        write_grammar(binary, output, dialect)
        if wide := int((binary.children.lengths > 2).sum()):
            report("warning", f"{wide:,} rules cannot be binarized and stay as they are; inspect lists them")


@click.command()
@grammar_options
@click.option("--to-dialect", type=DIALECTS, default="cdec", show_default=True, help="Of a rule table that is written.")
@click.option("--write-weights", type=OUTPUT, help="Also write the weights that go with the new grammar.")
@click.option("--write-glue", type=OUTPUT, help="Also write the glue file that Joshua or Moses needs.")
@output_option
@force_option
@interruptible
def convert(
    to_dialect: str, write_weights: str | None, write_glue: str | None, output: str, force: bool, **options: Any
) -> None:
    """Convert between .irtg and the rule tables of cdec, Joshua and Moses.

    What the new format cannot hold is an error. Features may get other names and scales, so
    convert the --weights too.
    """
    check_outputs([output, write_weights, write_glue], force)
    with plain_messages():
        import vanda_py as vp

        grammar, dialect = _load(**options)
        source, target = (
            "irtg" if _is_alto(options["paths"][0]) else dialect,
            "irtg" if _is_alto(output) else to_dialect,
        )
        if (
            source != "irtg"
            and not grammar.weights.keys() - {"UnknownWordPenalty0"}
            and (target == "irtg" or write_weights)
        ):
            raise click.UsageError("Give the table's --weights.")
        converted = vp.convert(grammar, source, target)
        if write_glue and (target in ("irtg", "cdec") or source == "irtg" or options["no_glue"]):
            raise click.UsageError("Only tables for Joshua and Moses that use the built-in glue have a glue file.")
        write_grammar(converted, output, to_dialect)
        if write_glue:
            vp.write_glue(converted, write_glue, target)
        if write_weights:
            vp.write_weights(converted.weights, write_weights, "cdec" if target == "irtg" else target)
        if source == "irtg" != target:
            report("note", "for the same derivations, decode with --no-glue --no-pass-through and a large --max-span")
        elif target == "irtg" != source:
            report("note", "an .irtg has no span limit, so it may have more derivations than the table")
