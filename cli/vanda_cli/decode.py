"""`vanda-py decode`."""

from __future__ import annotations

import gc
import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from vanda_cli.console import plain_messages, progress, report
from vanda_cli.options import POSITIVE, load_model, model_options

if TYPE_CHECKING:
    from vanda_py import Decoder, Derivation, VandaError


class _Answer(NamedTuple):
    text: str
    severity: str = ""
    message: str = ""


@dataclass(frozen=True)
class _Translator:
    decoder: Decoder
    k: int | None
    unique: bool
    as_json: bool

    def answer(self, numbered: tuple[int, str | VandaError]) -> _Answer:
        import vanda_py as vp

        number, line = numbered
        try:
            if not isinstance(line, str):
                raise line
            forest = self.decoder.forest(line)
            if forest and self.k:
                return _Answer(
                    self._format(number, list(vp.k_best(forest, self.k, unique=self.unique, on=self.decoder.target)))
                )
            return _Answer(self._format(number, [vp.knuth(forest)]))
        except vp.NoDerivationError as error:
            return _Answer(self._format(number, []), "warning" if forest.input.words else "", str(error))
        except (vp.VandaError, MemoryError) as error:
            return _Answer(self._format(number, []), "error", str(error) or "out of memory")

    def _format(self, number: int, derivations: list[Derivation]) -> str:
        import vanda_py as vp

        if self.as_json or self.k:
            return (vp.format_json if self.as_json else vp.format_k_best)(number, derivations, self.decoder.target)
        return str(derivations[0].value(self.decoder.target)) if derivations else ""


@click.command()
@model_options
@click.option("--kbest", type=POSITIVE, metavar="K", help="Print the K best as 'id ||| output ||| features ||| score'.")
@click.option("--unique", is_flag=True, help="With --kbest, only the best derivation of each output.")
@click.option("--jobs", type=click.IntRange(1, 1024), metavar="N", help="Threads.  [default: all cores]")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each input line.")
def decode(kbest: int | None, unique: bool, jobs: int | None, as_json: bool, **options: Any) -> None:
    """Translate standard input, line by line.

    MODEL is an .irtg file, one or more rule tables in cdec's format, or a model directory. Files
    may end in .gz, .bz2 or .xz. A line without a parse gives an empty line and a warning. A
    refused line gives an empty line and an error, and the exit status is then 1.
    """
    with plain_messages():
        import vanda_py as vp

        translator = _Translator(load_model(**options).decoder(), kbest, unique, as_json)
        gc.freeze()
        # A reader of our own: at exit, Python would wait for a thread that is blocked on sys.stdin.
        lines = vp.read_input_lines(open(sys.stdin.fileno(), "rb", closefd=False))  # noqa: SIM115
        output, refused = sys.stdout.buffer, False
        with progress("Translating", show=not sys.stdin.isatty() and not sys.stdout.isatty()) as show:
            for number, answer in enumerate(vp.map_in_order(translator.answer, enumerate(lines), jobs), 1):
                if answer.severity:
                    report(answer.severity, f"line {number}: {answer.message}")
                refused |= answer.severity == "error"
                output.write(answer.text.encode() + b"\n")
                output.flush()
                show(f"Translated {number:,} lines")
    if refused:
        raise click.exceptions.Exit(1)
