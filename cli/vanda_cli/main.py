"""The command group, and the small commands."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from vanda_cli import drawing, forests, grammars, stages, visual
from vanda_cli.console import plain_messages, progress
from vanda_cli.corpus_options import force_option
from vanda_cli.decode import decode
from vanda_cli.options import load_model, model_options
from vanda_cli.resources import interruptible
from vanda_cli.train import train


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="vanda-py", prog_name="vanda-py")
def main() -> None:
    """Grammar-based translation.

    \b
    To try it:
      vanda-py examples demo
      vanda-py decode demo/aozhou.irtg < demo/aozhou.txt
    """


for command in (
    decode,
    train,
    stages.align,
    stages.extract,
    stages.lm,
    stages.tune,
    stages.score,
    forests.parse,
    forests.sample,
    forests.em,
    grammars.inspect,
    grammars.binarize,
    grammars.convert,
    *drawing.COMMANDS,
    *visual.COMMANDS,
):
    main.add_command(command)


@main.command("compile")
@model_options
@click.option("-o", "--output", required=True, metavar="DIR", help="The model directory to write.")
@force_option
@interruptible
def compile_model(output: str, force: bool, **options: Any) -> None:
    """Write a model directory that loads at once.

    It holds the grammar, language models, weights and options, and decodes identically.
    """
    with plain_messages():
        import vanda_py as vp

        vp.check_destination(output, force)
        model = load_model(**options)
        with progress("Writing the model"):
            model.save(output, overwrite=force)


@main.command()
@click.argument("directory", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def examples(directory: Path) -> None:
    """Copy the example grammars into DIR."""
    from importlib.resources import files

    contents = {
        directory / example.name: example.read_bytes()
        for example in sorted(files("vanda_grammars").iterdir(), key=lambda example: example.name)
        if example.is_file() and not example.name.startswith("_")
    }
    try:
        if edited := [
            str(path) for path, content in contents.items() if path.exists() and path.read_bytes() != content
        ]:
            raise click.ClickException(f"nothing was copied, because it would overwrite {', '.join(edited)}")
        directory.mkdir(parents=True, exist_ok=True)
        for path, content in contents.items():
            path.write_bytes(content)
            click.echo(path)
    except OSError as error:
        raise click.ClickException(str(error)) from None
