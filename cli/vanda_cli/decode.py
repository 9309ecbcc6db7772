"""`vanda-py decode`."""

from __future__ import annotations

import gc
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from vanda_cli.console import plain_messages, progress, report
from vanda_cli.corpus_options import FILE, jobs_option
from vanda_cli.options import POSITIVE, input_format_option, load_model, model_options

if TYPE_CHECKING:
    from vanda_py import Decoder, Derivation, Scorer, VandaError


class _Answer(NamedTuple):
    text: str
    severity: str = ""
    message: str = ""


@dataclass(frozen=True)
class _Translator:
    decoder: Decoder
    scorer: Scorer | None
    lattices: bool
    k: int | None
    unique: bool
    mbr: bool
    as_json: bool

    def answer(self, numbered: tuple[int, tuple[str | VandaError, Any]]) -> _Answer:
        import vanda_py as vp

        number, (line, image) = numbered
        try:
            if not isinstance(line, str):
                raise line
            forest = self.decoder.forest(vp.parse_plf(line) if self.lattices else line, image)
            found = self.decoder.search(forest, self.k or 1, unique=self.unique, mbr=self.mbr, context=image)
            return _Answer(self._format(number, found, image))
        except vp.NoDerivationError as error:
            return _Answer(self._format(number, []), "warning" if forest.input.words else "", str(error))
        except (vp.VandaError, MemoryError) as error:
            return _Answer(self._format(number, []), "error", str(error) or "out of memory")

    def _format(self, number: int, derivations: list[Derivation], image: Any = None) -> str:
        import vanda_py as vp

        if self.as_json:
            target = self.decoder.target
            describe = partial(self.scorer.describe, on=target, context=image) if self.scorer else None
            return vp.format_json(number, derivations, self.decoder.output, target, describe)
        if self.k:
            return vp.format_k_best(number, derivations, self.decoder.output)
        return str(self.decoder.output(derivations[0])) if derivations else ""


def _with_images(lines: Iterable[str | VandaError], path: str) -> Iterable[tuple[str | VandaError, Any]]:
    """Read all the input first: with a list of the wrong length, any line may have the wrong image."""
    import vanda_py as vp
    from vanda_py.visual import read_image_list

    images, listed = read_image_list(path), list(lines)
    if len(images) != len(listed):
        raise vp.VandaError(f"{path} has {len(images):,} lines, but standard input has {len(listed):,}")
    return zip(listed, images, strict=True)


@click.command()
@model_options
@input_format_option
@click.option("--kbest", type=POSITIVE, metavar="K", help="Print the K best as 'id ||| output ||| features ||| score'.")
@click.option("--unique", is_flag=True, help="With --kbest, only the best derivation of each output.")
@click.option("--mbr", is_flag=True, help="Choose among the 100 best outputs by minimum Bayes risk.")
@click.option(
    "--images", type=FILE, metavar="LIST", help="One image path for each input line, for a model with a scorer."
)
@jobs_option
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each input line.")
def decode(
    input_format: str,
    kbest: int | None,
    unique: bool,
    mbr: bool,
    images: str | None,
    jobs: int | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Translate standard input, line by line.

    MODEL is an .irtg file, one or more rule tables in cdec's format, or a model directory. Files
    may end in .gz, .bz2 or .xz. A line without a parse gives an empty line and a warning. A
    refused line gives an empty line and an error, and the exit status is then 1.
    """
    with plain_messages():
        import vanda_py as vp

        lattices = input_format == "plf"
        model = load_model(lattices=lattices, **options)
        if images and not model.scorer:
            raise vp.VandaError("--images needs a model with a scorer; add one with train-scorer")
        translator = _Translator(model.decoder(), model.scorer, lattices, kbest, unique, mbr, as_json)
        gc.freeze()
        # A reader of our own: at exit, Python would wait for a thread that is blocked on sys.stdin.
        lines = vp.read_input_lines(open(sys.stdin.fileno(), "rb", closefd=False))  # noqa: SIM115
        inputs = _with_images(lines, images) if images else ((line, None) for line in lines)
        output, refused = sys.stdout.buffer, False
        with progress("Translating", show=not sys.stdin.isatty() and not sys.stdout.isatty()) as show:
            for number, answer in enumerate(vp.map_in_order(translator.answer, enumerate(inputs), jobs), 1):
                if answer.severity:
                    report(answer.severity, f"line {number}: {answer.message}")
                refused |= answer.severity == "error"
                output.write(answer.text.encode() + b"\n")
                output.flush()
                show(f"Translated {number:,} lines")
    if refused:
        raise click.exceptions.Exit(1)
