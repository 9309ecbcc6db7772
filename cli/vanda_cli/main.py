"""The command group, and the small commands."""

from __future__ import annotations

from itertools import chain
from pathlib import Path
from typing import Any

import click

from vanda_cli import drawing, forests, grammars, stages, visual
from vanda_cli.console import Program, plain_messages, progress
from vanda_cli.corpus_options import force_option
from vanda_cli.decode import decode
from vanda_cli.induce import induce
from vanda_cli.learn import learn
from vanda_cli.options import load_model, model_options
from vanda_cli.resources import interruptible
from vanda_cli.serve import serve
from vanda_cli.train import train
from vanda_cli.translate import translate


class _GroupedByTask(Program):
    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for task, commands in _TASKS.items():
            with formatter.section(task):
                # The first sentence is wrapped, never cut short.
                formatter.write_dl([(f"{each.name:{width}}", each.get_short_help_str(500)) for each in commands])


@click.group(cls=_GroupedByTask, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="vanda-py", prog_name="vanda-py")
def main() -> None:
    """Grammar-based translation.

    \b
    To try it:
      vanda-py examples demo
      vanda-py decode demo/aozhou.irtg < demo/aozhou.txt
    """


@click.command("compile")
@model_options
@click.option("-o", "--output", required=True, metavar="DIR", help="The model directory to write.")
@click.option("--no-corpus", is_flag=True, help="Leave out the text that a trained model holds. It can then not learn.")
@force_option
@interruptible
def compile_model(output: str, no_corpus: bool, force: bool, **options: Any) -> None:
    """Write a model directory that loads at once.

    It holds the grammar, language models, weights and options, and decodes identically.
    """
    with plain_messages():
        import vanda_py as vp

        vp.files.check_destination(output, force)
        model = load_model(**options)
        with progress("Writing the model"):
            (vp.without_corpus(model) if no_corpus else model).save(output, overwrite=force)


@click.command()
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


_TASKS: dict[str, list[click.Command]] = {
    "Translate": [decode, translate, serve, stages.score],
    "Make a translator": [train, learn, induce, compile_model],
    "Run one stage of training": [stages.align, stages.extract, stages.lm, stages.tune],
    "Explore a model": [examples, *drawing.COMMANDS, grammars.inspect],
    "Work with grammars": [forests.parse, forests.sample, forests.em, grammars.binarize, grammars.convert],
    "Add a neural scorer": [*visual.COMMANDS],
}
for command in chain.from_iterable(_TASKS.values()):
    main.add_command(command)
