"""`vanda-py decode`."""

from __future__ import annotations

import gc
import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from vanda_cli.console import plain_messages, progress, report
from vanda_cli.corpus_options import jobs_option
from vanda_cli.options import POSITIVE, input_format_option, load_model, model_options

if TYPE_CHECKING:
    from vanda_py import Decoder, Derivation, Forest, VandaError

_MBR_OUTPUTS = 100


class _Answer(NamedTuple):
    text: str
    severity: str = ""
    message: str = ""


@dataclass(frozen=True)
class _Translator:
    decoder: Decoder
    lattices: bool
    k: int | None
    unique: bool
    mbr: bool
    as_json: bool

    def answer(self, numbered: tuple[int, str | VandaError]) -> _Answer:
        import vanda_py as vp

        number, line = numbered
        try:
            if not isinstance(line, str):
                raise line
            forest = self.decoder.forest(vp.parse_plf(line) if self.lattices else line)
            return _Answer(self._format(number, self._search(forest)))
        except vp.NoDerivationError as error:
            return _Answer(self._format(number, []), "warning" if forest.input.words else "", str(error))
        except (vp.VandaError, MemoryError) as error:
            return _Answer(self._format(number, []), "error", str(error) or "out of memory")

    def _search(self, forest: Forest) -> list[Derivation]:
        import vanda_py as vp

        if forest and self.mbr:
            return vp.minimum_risk(forest, max(self.k or 1, _MBR_OUTPUTS), on=self.decoder.target)[: self.k or 1]
        if forest and self.k:
            return list(vp.k_best(forest, self.k, unique=self.unique, on=self.decoder.target))
        return [vp.knuth(forest)]

    def _format(self, number: int, derivations: list[Derivation]) -> str:
        import vanda_py as vp

        if self.as_json:
            return vp.format_json(number, derivations, self.decoder.output, self.decoder.target)
        if self.k:
            return vp.format_k_best(number, derivations, self.decoder.output)
        return str(self.decoder.output(derivations[0])) if derivations else ""


@click.command()
@model_options
@input_format_option
@click.option("--kbest", type=POSITIVE, metavar="K", help="Print the K best as 'id ||| output ||| features ||| score'.")
@click.option("--unique", is_flag=True, help="With --kbest, only the best derivation of each output.")
@click.option("--mbr", is_flag=True, help="Choose among the 100 best outputs by minimum Bayes risk.")
@jobs_option
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each input line.")
def decode(
    input_format: str, kbest: int | None, unique: bool, mbr: bool, jobs: int | None, as_json: bool, **options: Any
) -> None:
    """Translate standard input, line by line.

    MODEL is an .irtg file, one or more rule tables in cdec's format, or a model directory. Files
    may end in .gz, .bz2 or .xz. A line without a parse gives an empty line and a warning. A
    refused line gives an empty line and an error, and the exit status is then 1.
    """
    with plain_messages():
        import vanda_py as vp

        lattices = input_format == "plf"
        translator = _Translator(
            load_model(lattices=lattices, **options).decoder(), lattices, kbest, unique, mbr, as_json
        )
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
