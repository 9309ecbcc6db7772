"""How lines of standard input, or the instances of a corpus file, become inputs of a model."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from vanda_cli.console import progress, report
from vanda_cli.corpus_options import FILE, is_missing_tree
from vanda_cli.options import load_model

if TYPE_CHECKING:
    from vanda_py import Decoder, Model, VandaError

    Line = str | Mapping[str, Any] | VandaError


def input_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the arguments that `Reader.load` and `Reader.lines` take."""
    command = click.option("--corpus", type=FILE, help="Read an Alto corpus file, not standard input.")(command)
    return click.option(
        "--input-format",
        "formats",
        type=click.Choice(["text", "plf", "sgml", "penman"]),
        multiple=True,
        help="plf is a lattice; sgml may name tables for each line; penman is graphs between blank lines. "
        "Give one, or one for each --from.  [default: text]",
    )(command)


class Request(NamedTuple):
    """One input. `id` is the line's number from 0, unless its markup gives another."""

    id: int
    inputs: dict[str, Any]
    model: Model
    decoder: Decoder


class Answer(NamedTuple):
    """What to print for one line, and what to say about it."""

    text: str | None
    severity: str = ""
    message: str = ""


@dataclass(frozen=True)
class Reader:
    """Reads lines with one tab-separated field for each interpretation of `sources`."""

    model: Model
    decoder: Decoder
    sources: tuple[str, ...]
    formats: tuple[str, ...]
    binarized: bool
    expects_peers_input: bool
    """Whether this is a system of cdec or Joshua, which take some lines for lattices without being told to."""

    @staticmethod
    def load(source: tuple[str, ...], formats: tuple[str, ...], binarized: bool = True, **options: Any) -> Reader:
        """Load the model that the options describe."""
        if len(set(source)) < len(source):
            raise click.UsageError("--from names an interpretation twice.")
        if len(formats) > max(1, len(source)) or 1 < len(formats) < len(source) or "sgml" in formats[1:]:
            raise click.UsageError("Give --input-format once, or once for each --from with sgml only first.")
        if "penman" in formats and len(source) > 1:
            raise click.UsageError("--input-format penman takes only one --from.")
        model = load_model(source=source[:1], lattices="plf" in formats, segments="sgml" in formats, **options)
        sources = source or (model.source,)
        for name, format in zip(sources, formats, strict=False):
            if format == "plf" and not model.grammar.interpretation(name).algebra.reads_sentences:
                raise click.UsageError(f"[{name}] is not over strings, so it cannot take a lattice.")
        others = [name for name in model.grammar.interpretations if name not in sources]
        if len(sources) > 1 and others and not options["target"]:
            model = replace(model, target=others[0])
        for name in sources:
            model.grammar.interpretation(name)
        further = (formats[0] if formats == ("plf",) else "text",) * len(sources)
        formats = (*formats, *further)[: len(sources)]
        has_tables = bool(options["weights"]) and not any(Path(path).is_dir() for path in options["paths"])
        return Reader(model, model.decoder(binarized=binarized), sources, formats, binarized, has_tables)

    def lines(self, corpus: str | None) -> Iterable[Line]:
        """Return the input, each line as soon as it is complete."""
        import vanda_py as vp

        if not corpus:
            # A reader of our own: at exit, Python would wait for a thread that is blocked on sys.stdin.
            lines = vp.files.read_input_lines(open(sys.stdin.fileno(), "rb", closefd=False))  # noqa: SIM115
            return vp.graph_blocks(lines) if self.formats[0] == "penman" else lines
        instances = vp.read_alto_corpus(corpus, self.model.grammar)
        for name in (name for name in self.sources if instances and name not in instances[0].values):
            raise vp.FormatError(f"the corpus has no values of [{name}]; name others with --from", corpus)
        return [{name: instance.values[name] for name in self.sources} for instance in instances]

    def request(self, number: int, line: Line) -> Request | None:
        """Return what a line asks for, or None if a tree should be there and is missing."""
        import vanda_py as vp

        if isinstance(line, vp.VandaError):
            raise line
        if not isinstance(line, str):
            return Request(number, dict(line), self.model, self.decoder)
        text, own_id, tables = vp.parse_segment(line) if self.formats[0] == "sgml" else vp.Segment(line)
        is_string = self.model.grammar.interpretation(self.sources[0]).algebra.reads_sentences
        fields = text.split("\t") if len(self.sources) > 1 else [text]
        if not vp.tokenize(text) and (len(fields) != len(self.sources) or not is_string):
            return None
        if not is_string and is_missing_tree(text):
            return None
        if len(fields) != len(self.sources):
            raise vp.VandaError(f"expected {len(self.sources)} tab-separated inputs, but there are {len(fields)}")
        if self.expects_peers_input and self.formats[0] == "text" and text.startswith("((('"):
            raise vp.VandaError("this is a lattice; pass --input-format plf")
        inputs = {
            name: vp.parse_plf(field, self.model.dialect) if format == "plf" else field
            for name, format, field in zip(self.sources, self.formats, fields, strict=True)
        }
        model = self.model.with_tables(tables, inputs[self.sources[0]]) if tables else self.model
        decoder = model.decoder(binarized=self.binarized) if tables else self.decoder
        return Request(number if own_id is None else own_id, inputs, model, decoder)

    def answer(
        self, number: int, line: Line, respond: Callable[[Request], str], nothing: Callable[[int], str | None]
    ) -> Answer:
        """Respond to a line. One that has no parse, or is refused, gets `nothing(id)` and a message."""
        import vanda_py as vp

        request = None
        try:
            request = self.request(number, line)
            return Answer(respond(request) if request else nothing(number))
        except vp.NoDerivationError as error:
            assert request
            is_blank = isinstance(line, str) and not vp.tokenize(line)
            return Answer(nothing(request.id), "" if is_blank else "warning", str(error))
        except (vp.VandaError, MemoryError) as error:
            return Answer(nothing(request.id if request else number), "error", str(error) or "out of memory")


def print_answers(answers: Iterable[Answer], doing: str) -> None:
    """Print each answer at once. If a line was refused, end with status 1."""
    output, refused = sys.stdout.buffer, False
    with progress(doing, show=not sys.stdin.isatty() and not sys.stdout.isatty()) as show:
        for number, (text, severity, message) in enumerate(answers, 1):
            if severity:
                report(severity, f"line {number}: {message}")
            refused |= severity == "error"
            if text is not None:
                output.write(text.encode() + b"\n")
                output.flush()
            show(f"{doing}: {number:,} lines")
    if refused:
        raise click.exceptions.Exit(1)


tree_format_option = click.option(
    "--tree-format", type=click.Choice(["term", "penn"]), default="term", show_default=True, help="How to print trees."
)


def printed(value: Any, tree_format: str) -> str:
    """Return a value as text."""
    import vanda_py as vp

    return vp.format_penn(value) if tree_format == "penn" and isinstance(value, vp.Term) else str(value)
