"""`vanda-py decode`."""

from __future__ import annotations

import gc
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from vanda_cli.console import plain_messages
from vanda_cli.corpus_options import FILE, jobs_option, read_images
from vanda_cli.inputs import Answer, Reader, Request, input_options, print_answers, printed, tree_format_option
from vanda_cli.options import POSITIVE, model_options
from vanda_cli.provenance import described, explained
from vanda_cli.resources import interruptible, scheduler_option, with_absolute_paths, workers

if TYPE_CHECKING:
    from vanda_cli.inputs import Line
    from vanda_py import Passage


@dataclass(frozen=True)
class _Translator:
    reader: Reader
    k: int | None
    unique: bool
    mbr: bool
    as_json: bool
    explain: bool
    tree_format: str
    has_prefixes: bool

    def __call__(self, numbered: tuple[int, tuple[Line, Any]]) -> Answer:
        (number, (line, image)), typed = numbered, ""
        if self.has_prefixes and isinstance(line, str):
            fields, count = line.split("\t"), len(self.reader.sources)
            line, typed = "\t".join(fields[:count]), "\t".join(fields[count:])
        return self.reader.answer(number, line, partial(self._translate, image, typed), lambda id: self._format(id, []))

    def _translate(self, image: Any, typed: str, request: Request) -> str:
        import vanda_py as vp

        decoder = request.decoder.constrained(vp.Prefix(typed)) if typed else request.decoder
        found = decoder.passages(request.inputs, self.k or 1, unique=self.unique, mbr=self.mbr, context=image)
        return self._format(request.id, found, image)

    def _output(self, passage: Passage) -> str:
        return printed(self.reader.decoder.output(passage), self.tree_format)

    def _describe(self, image: Any, passage: Passage) -> dict[str, Any]:
        return self.reader.decoder.links(passage) | described(self.reader.model, passage, image)

    def _explain(self, passage: Passage) -> str:
        import vanda_py as vp

        model = self.reader.model
        lines = []
        for each in passage.derivations:
            lines += [vp.drawing.explain(each, model.weights, on=model.target), *explained(model, each)]
        return "\n".join(lines)

    def _format(self, number: int, passages: list[Passage], image: Any = None) -> str:
        import vanda_py as vp

        model = self.reader.model
        if self.as_json:
            return vp.format_json(number, passages, self._output, model.target, partial(self._describe, image))
        if self.k:
            text = vp.format_k_best(number, passages, self._output, model.dialect)
        else:
            text = self._output(passages[0]) if passages else ""
        if self.explain and passages:
            reasons = zip(text.split("\n"), map(self._explain, passages), strict=True)
            return "\n".join(f"{line}\n{why}\n" for line, why in reasons)
        return text


def _translator(
    kbest: int | None,
    unique: bool,
    mbr: bool,
    as_json: bool,
    explain: bool,
    tree_format: str,
    prefix: bool,
    **options: Any,
) -> _Translator:
    return _Translator(Reader.load(**options), kbest, unique, mbr, as_json, explain, tree_format, prefix)


def _with_images(lines: Iterable[Line], path: str) -> Iterable[tuple[Line, Any]]:
    """Read all the input first: with a list of the wrong length, any line may have the wrong image."""
    listed = list(lines)
    return zip(listed, read_images(path, listed, "the input"), strict=True)


@click.command()
@model_options
@input_options
@click.option("--prefix", is_flag=True, help="Each line has a tab and then the text that its output must begin with.")
@click.option("--kbest", type=POSITIVE, metavar="K", help="Print the K best as 'id ||| output ||| features ||| score'.")
@click.option("--unique", is_flag=True, help="With --kbest, only the best derivation of each output.")
@click.option("--mbr", is_flag=True, help="Choose among the 100 best outputs by minimum Bayes risk.")
@click.option("--images", type=FILE, metavar="LIST", help="One image path for each line, for a model with a scorer.")
@click.option("--no-binarize", "binarized", flag_value=False, default=True, help="Search with whole rules.")
@tree_format_option
@click.option("--explain", is_flag=True, help="Print the derivation and its features under each output.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each input line.")
@jobs_option
@scheduler_option
@interruptible
def decode(corpus: str | None, images: str | None, jobs: int | None, scheduler: str | None, **options: Any) -> None:
    """Translate standard input, line by line.

    MODEL is an .irtg file, one or more rule tables, or a model directory. Files may end in .gz,
    .bz2 or .xz. A line without a parse gives an empty line and a warning. A refused line gives an
    empty line and an error, and the exit status is then 1.
    """
    if options["explain"] and options["as_json"]:
        raise click.UsageError("--explain and --json exclude each other.")
    with plain_messages():
        import vanda_py as vp

        translator = vp.PerProcess(_translator, **(with_absolute_paths(options) if scheduler else options))
        reader = translator.get().reader
        if images and not reader.model.scorer:
            raise vp.VandaError("--images needs a model with a scorer; add one with train-scorer")
        gc.freeze()
        lines = reader.lines(corpus)
        inputs = _with_images(lines, images) if images else ((line, None) for line in lines)
        with workers(jobs, scheduler) as threads:
            print_answers(vp.map_in_order(translator, enumerate(inputs), threads), "Translating")
