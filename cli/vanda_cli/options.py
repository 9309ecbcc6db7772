"""The options that describe a model, shared by the commands that load one."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from vanda_cli.console import progress
from vanda_cli.corpus_options import FILE

if TYPE_CHECKING:
    from vanda_py import Model

POSITIVE = click.IntRange(min=1)

input_format_option = click.option(
    "--input-format",
    type=click.Choice(["text", "plf"]),
    default="text",
    show_default=True,
    help="plf is one lattice a line.",
)

glossary_option = click.option(
    "--glossary", type=FILE, multiple=True, help="Terms to obey, as TSV, CSV or TBX; repeatable."
)

DIALECTS = click.Choice(["cdec", "joshua", "moses"])

_GRAMMAR_OPTIONS = (
    click.argument("paths", metavar="MODEL...", nargs=-1, type=click.Path(exists=True)),
    click.option("--weights", type=FILE, help="One 'name value' a line, or joshua.config or moses.ini."),
    click.option("--dialect", type=DIALECTS, help="Whose rule tables and weights these are.  [default: cdec]"),
    click.option("--glue", type=FILE, help="A table of glue rules, in place of the built-in ones."),
    click.option("--no-glue", is_flag=True, help="Add no glue rules to rule tables."),
    click.option("--no-pass-through", is_flag=True, help="Add no rule that copies a word to rule tables."),
)

_MODEL_OPTIONS = (
    *_GRAMMAR_OPTIONS,
    click.option(
        "--from",
        "source",
        metavar="NAME",
        multiple=True,
        help="Interpretation of the input; repeat it for tab-separated inputs.  [default: the first]",
    ),
    click.option(
        "--to", "target", metavar="NAME", help="Interpretation of the output.  [default: the first other one]"
    ),
    glossary_option,
    click.option("--lm", multiple=True, type=FILE, help="ARPA language model; repeatable."),
    click.option(
        "--pop-limit", type=POSITIVE, metavar="N", help="Cube pruning's budget for each node.  [default: 200]"
    ),
    click.option(
        "--beam",
        type=click.FloatRange(min=0, min_open=True),
        metavar="FACTOR",
        help="Scales the beam that stops a node before the pop limit; inf for none.  [default: 1]",
    ),
    click.option("--exact", is_flag=True, help="Do not prune."),
    click.option(
        "--max-span",
        type=POSITIVE,
        metavar="N",
        help="Most words that a rule may cover, glue aside.  [default: 15 for tables, 20 for Moses', none for .irtg]",
    ),
    click.option("--table-limit", type=POSITIVE, metavar="N", help="Keep only the best N rules for each source side."),
    click.option("--world", type=FILE, help="What a grammar over sets speaks of, in JSON."),
    click.option("--guess", is_flag=True, help="Where a sentence has no parse, skip the fewest words that give one."),
    click.option("--no-scorer", is_flag=True, help="Leave out the visual scorer of a model directory."),
)


def grammar_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the arguments that describe a grammar."""
    return functools.reduce(lambda decorated, option: option(decorated), reversed(_GRAMMAR_OPTIONS), command)


def model_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the arguments that `load_model` takes."""
    return functools.reduce(lambda decorated, option: option(decorated), reversed(_MODEL_OPTIONS), command)


def model_arguments(
    no_glue: bool,
    no_pass_through: bool,
    exact: bool = False,
    no_scorer: bool = False,
    source: tuple[str, ...] = (),
    **options: Any,
) -> dict[str, Any]:
    """Return the keyword arguments of `vanda_py.load_model` for the options that were given."""
    if len(source) > 1:
        raise click.UsageError("This command takes only one --from.")
    given = {name: value for name, value in options.items() if value not in (None, ())}
    for flag, is_set, other in (("--exact", exact, "pop_limit"), ("--no-glue", no_glue, "glue")):
        if is_set and other in given:
            raise click.UsageError(f"{flag} and --{other.replace('_', '-')} exclude each other.")
    given |= {"source": source[0]} if source else {}
    given |= {"pop_limit": None} if exact else {}
    turned_off = {"glue": no_glue, "pass_through": no_pass_through, "scorer": no_scorer}
    return given | {name: False for name, is_off in turned_off.items() if is_off}


def load_model(paths: tuple[str, ...], **options: Any) -> Model:
    """Load the model that the options describe."""
    import vanda_py as vp

    arguments = model_arguments(**options)
    if not paths and not arguments.get("segments"):
        raise click.UsageError("Missing argument 'MODEL...'.")
    with progress("Loading the model"):
        return vp.load_model(*paths, **arguments)
