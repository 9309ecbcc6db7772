"""The commands that show how a sentence was translated."""

from __future__ import annotations

import sys
from typing import Any

import click

from vanda_cli.console import plain_messages
from vanda_cli.corpus_options import FILE, OUTPUT, check_output, force_option
from vanda_cli.options import POSITIVE, load_model, model_arguments, model_options
from vanda_cli.resources import interruptible


@click.command()
@model_options
@click.option(
    "--show",
    type=click.Choice(["derivation", "forest", "grammar"]),
    default="derivation",
    show_default=True,
    help="The forest is that of the input product. A grammar needs no input.",
)
@click.option("--rank", type=POSITIVE, default=1, metavar="N", help="Draw the N-th best derivation.")
@click.option(
    "--width",
    type=POSITIVE,
    default=1400,
    show_default=True,
    metavar="PIXELS",
    help="Set the words in columns if rows would make the drawing wider.",
)
@click.option("-o", "--output", type=OUTPUT, help="[default: standard output]")
@force_option
@interruptible
def draw(show: str, rank: int, width: int, output: str | None, force: bool, **options: Any) -> None:
    """Draw the translation of one line of standard input as SVG."""
    check_output(output, force)
    with plain_messages():
        import vanda_py as vp

        model = load_model(**options)
        if show == "grammar":
            picture = vp.drawing.draw(model.grammar.original)
        else:
            lines = [line for line in vp.read_lines(sys.stdin.buffer) if vp.tokenize(line)]
            if len(lines) != 1:
                raise vp.VandaError(f"draw takes one sentence, but standard input has {len(lines):,}")
            decoder = model.decoder()
            if show == "forest":
                picture = vp.drawing.draw(decoder.parse(lines[0]))
            elif len(found := decoder.search(decoder.forest(lines[0]), rank)) < rank:
                raise vp.VandaError(f"there is no derivation {rank:,}: the search found {len(found):,}")
            else:
                picture = vp.drawing.draw(found[-1], decoder.target, width=width)
        if output:
            with vp.files.write_atomically(output) as file:
                print(picture, file=file)
        else:
            click.echo(picture.encode())


@click.command()
@model_options
@click.option("--sentences", type=FILE, help="Offer the first lines of this file as examples.")
@click.option("--learn", is_flag=True, help="Let the page teach corrected translations to the model.")
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="[default: the last one, if it is free]")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def studio(
    paths: tuple[str, ...], sentences: str | None, learn: bool, port: int | None, no_browser: bool, **options: Any
) -> None:
    """Explore a model on a local page.

    The page shows why a sentence was translated as it was, and lets you change the weights, the
    search and a small grammar. It changes a file only when you tell it to. Ctrl-C stops it.
    """
    if not paths:
        raise click.UsageError("Missing argument 'MODEL...'.")
    try:
        from vanda_cli.studio.server import serve
    except ModuleNotFoundError as error:
        remedy = "in a checkout of vanda-py, run: pip install '.[studio]'"
        raise click.ClickException(f"Studio needs {error.name}, which the extra 'studio' brings; {remedy}") from None
    from vanda_cli.studio.messages import Launch

    serve(Launch(paths, model_arguments(**options), sentences, learn), port, browser=not no_browser)


COMMANDS: tuple[click.Command, ...] = (draw, studio)
