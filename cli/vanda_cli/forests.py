"""The commands that work on whole forests: `parse`, `sample` and `em`."""

from __future__ import annotations

import decimal
import itertools
import json
import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from vanda_cli.console import plain_messages, report
from vanda_cli.corpus_options import check_output, force_option, jobs_option
from vanda_cli.grammars import output_option, write_grammar
from vanda_cli.inputs import Reader, Request, input_options, print_answers, printed, tree_format_option
from vanda_cli.options import POSITIVE, load_model, model_options
from vanda_cli.resources import interruptible

if TYPE_CHECKING:
    from vanda_py import Forest, Model

_CONVERGED = 1e-9


def _why_no_parse(request: Request) -> str:
    """Blame the first input that has no parse even by itself."""
    import vanda_py as vp

    model = request.model
    for on, input in request.inputs.items():
        input, span = (model.text.prepare(input), model.max_span) if on == model.source else (input, None)
        if on != model.source and model.max_span:
            # A large table cannot be parsed in full from the other side, so only the words are checked.
            unknown = request.decoder.parse(request.inputs).unknown_words()
            return (
                f"no derivation of the first input has [{on}]"
                + f"; it has no rule for: {', '.join(unknown)}" * bool(unknown)
            )
        if not vp.input_product(request.decoder.grammar, input, on, max_span=span):
            where = f" in [{on}]" * (len(request.inputs) > 1)
            return f"no parse{where}; {vp.explain_failure(model.grammar, input, on, max_span=span)}"
    return "each input has a parse, but no derivation has them all"


def _statistics(forest: Forest) -> dict[str, Any]:
    import vanda_py as vp

    count = vp.count_derivations(forest)
    statistics: dict[str, Any] = {
        "nodes": forest.node_count,
        "edges": int(forest.graph.edges["size"].sum()),
        "derivations": count,
    }
    scores: dict[str, Callable[[], float]] = {
        "best": lambda: vp.knuth(forest).score,
        "total": lambda: vp.InsideOutside(forest).total,
    }
    for name, compute in scores.items():
        try:
            statistics[name] = compute()
        except vp.CycleError as error:
            statistics |= {name: math.inf, "diverges": str(error)}
    return statistics


def _remove_forests(folder: Path, suffix: str) -> None:
    """Remove an earlier run's files, which would pass for the forests of lines that now have none."""
    for path in folder.glob("*" + suffix):
        if path.stem.isdecimal():
            path.unlink()


def _shown(value: Any, as_json: bool) -> str:
    if value == math.inf:
        return "null" if as_json else "infinite"
    if isinstance(value, int):
        return str(decimal.Decimal(value))  # Python's own conversion refuses very long integers.
    return json.dumps(value, ensure_ascii=False) if as_json or isinstance(value, str) else f"{value + 0.0:.8g}"


@click.command()
@model_options
@input_options
@click.option("--forest", "kind", type=click.Choice(["irtg", "auto", "dot"]), help="Print each forest, not statistics.")
@click.option(
    "-o", "--output", type=click.Path(file_okay=False), metavar="DIR", help="Write forests as DIR/ID.irtg and so on."
)
@force_option
@click.option(
    "--prune", type=click.FloatRange(0, 1), metavar="P", help="Drop rule applications with a posterior below P."
)
@click.option("--binarize", "binarized", is_flag=True, help="Parse with the binarized grammar.")
@click.option("--json", "as_json", is_flag=True, help="Print the statistics as JSON, with expected features.")
@jobs_option
@interruptible
def parse(
    corpus: str | None,
    kind: str | None,
    output: str | None,
    force: bool,
    prune: float | None,
    as_json: bool,
    jobs: int | None,
    **options: Any,
) -> None:
    """Print the size of each input's forest, or the forest itself.

    For an input without a parse, a warning gives its unknown words and the largest spans that rules cover.
    """
    if output and not force and Path(output).is_dir() and any(Path(output).iterdir()):
        raise click.UsageError(f"{output} is not empty; choose another, or pass --force.")
    with plain_messages():
        import vanda_py as vp

        reader, kind = Reader.load(**options), kind or ("irtg" if output else None)

        def line(number: int, statistics: dict[str, Any]) -> str:
            fields = {name: _shown(value, as_json) for name, value in {"id": number, **statistics}.items()}
            if as_json:
                return "{" + ", ".join(f'"{name}": {value}' for name, value in fields.items()) + "}"
            return " ".join(f"{name}={value}" for name, value in fields.items())

        def respond(request: Request) -> str:
            forest = request.decoder.forest(request.inputs)
            if not forest:
                raise vp.NoDerivationError(_why_no_parse(request))
            forest = forest if prune is None else vp.prune(forest, prune)
            if kind:
                write = vp.format_irtg if kind == "irtg" else vp.format_automaton
                text = vp.to_dot(forest) if kind == "dot" else write(vp.forest_grammar(forest))
                if not output:
                    return f"// id {request.id}\n{text}"
                Path(output).mkdir(parents=True, exist_ok=True)
                with vp.files.write_atomically(Path(output, f"{request.id}.{kind}")) as file:
                    file.write(text)
            statistics = _statistics(forest)
            if as_json and "diverges" not in statistics:
                statistics["expected"] = vp.expected_features(forest)
            return line(request.id, statistics)

        def nothing(number: int) -> str | None:
            return None if kind and not output else line(number, {"nodes": 0, "edges": 0, "derivations": 0})

        numbered = enumerate(reader.lines(corpus))
        if output:
            _remove_forests(Path(output), f".{kind}")
        print_answers(vp.map_in_order(lambda item: reader.answer(*item, respond, nothing), numbered, jobs), "Parsing")


@click.command()
@model_options
@input_options
@click.option("-n", "--count", type=POSITIVE, default=1, show_default=True, metavar="N", help="How many to draw.")
@click.option("--scale", type=click.FloatRange(min=0), default=1.0, show_default=True, help="Multiplies the scores.")
@click.option("--seed", type=click.IntRange(min=0), help="Makes the draws repeatable.")
@tree_format_option
@click.option("--annotated", is_flag=True, help="Without --from: print an annotated Alto corpus.")
@interruptible
def sample(
    corpus: str | None, count: int, scale: float, seed: int | None, tree_format: str, annotated: bool, **options: Any
) -> None:
    """Draw derivations in proportion to their weights.

    Without --from, they come from the whole grammar, and a line has their values in all
    interpretations, tab-separated, or in that of --to. With --from, each line of standard input
    gets N of its own derivations, as k-best lines.
    """
    has_inputs = bool(options["source"] or options["formats"] or corpus)
    if annotated and has_inputs:
        raise click.UsageError("--annotated is for samples of the whole grammar.")
    with plain_messages():
        import numpy as np

        import vanda_py as vp

        random = np.random.default_rng(seed)
        if not has_inputs:
            del options["formats"]
            model = load_model(**options)
            names = [model.target] if options["target"] else list(model.grammar.interpretations)
            drawn = vp.sample(_whole_forest(model), count, scale=scale, seed=random)
            instances = (vp.Instance({name: each.value(name) for name in names}, each.tree) for each in drawn)
            if annotated:
                click.echo(vp.format_alto_corpus(instances, model.grammar), nl=False)
            for values, _ in instances:
                click.echo("\t".join(printed(value, tree_format) for value in values.values()))
            return
        reader = Reader.load(**options)

        def respond(request: Request) -> str:
            drawn = vp.sample(request.decoder.forest(request.inputs), count, scale=scale, seed=random)
            output = request.decoder.output
            return vp.format_k_best(
                request.id, drawn, lambda each: printed(output(each), tree_format), request.model.dialect
            )

        answer = partial(reader.answer, respond=respond, nothing=lambda _: "")
        print_answers(itertools.starmap(answer, enumerate(reader.lines(corpus))), "Sampling")


def _whole_forest(model: Model) -> Forest:
    import vanda_py as vp

    forest = vp.all_derivations(model.grammar)
    if not forest:
        raise vp.VandaError("the grammar has no derivation; vanda-py inspect lists its useless rules")
    return vp.output_product(forest, model.features(), model.target, pop_limit=model.pop_limit)


@click.command()
@model_options
@input_options
@click.option("--iterations", type=POSITIVE, default=10, show_default=True, metavar="N", help="The most rounds.")
@click.option(
    "--smoothing", type=click.FloatRange(min=0), default=0.0, show_default=True, help="Added to each rule's count."
)
@jobs_option
@output_option
@force_option
@interruptible
def em(
    corpus: str | None, iterations: int, smoothing: float, jobs: int | None, output: str, force: bool, **options: Any
) -> None:
    """Learn rule probabilities from the lines of standard input.

    An annotated --corpus has derivations, and then rules are counted. Of another, all
    interpretations are used unless --from names some.
    """
    check_output(output, force)
    if options["lm"] or "sgml" in options["formats"]:
        raise click.UsageError("em learns one grammar's own weights, so it takes neither --lm nor sgml.")
    with plain_messages():
        import vanda_py as vp

        reader = Reader.load(**options)
        model = reader.model
        instances = vp.read_alto_corpus(corpus, model.grammar) if corpus else []
        if trees := [instance.derivation for instance in instances if instance.derivation]:
            learned = vp.count_rules(model.grammar, trees, smoothing=smoothing)
        else:
            lines = [each.values for each in instances] if corpus and not options["source"] else reader.lines(corpus)
            inputs, before = [], -math.inf
            for number, line in enumerate(lines):
                try:
                    request = reader.request(number, line) if not isinstance(line, str) or vp.tokenize(line) else None
                except vp.VandaError as error:
                    raise vp.FormatError(str(error), "standard input", number + 1) from None
                inputs.append(request and reader.decoder.prepare(request.inputs))
            rounds = vp.em(model.grammar, inputs, smoothing=smoothing, max_span=model.max_span, jobs=jobs)
            for number, (likelihood, learned) in enumerate(itertools.islice(rounds, iterations), 1):  # noqa: B007
                report(f"round {number}", f"log likelihood {likelihood:.8g}")
                if abs(likelihood - before) <= _CONVERGED * abs(likelihood):
                    break
                before = likelihood
        if dropped := len(model.grammar.original) - len(learned):
            report("warning", f"{dropped:,} rules have probability 0 and are left out; --smoothing keeps them")
        write_grammar(learned, output, model.dialect)
