"""The commands of the visual add-on."""

from __future__ import annotations

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from vanda_cli.console import plain_messages
from vanda_cli.corpus_options import (
    FILE,
    check_output,
    corpus_options,
    force_option,
    jobs_option,
    read_corpus,
    read_images,
)
from vanda_cli.options import POSITIVE
from vanda_cli.resources import interruptible

_FOLDER = click.Path(exists=True, file_okay=False)
_COUNT = click.IntRange(min=0)

_model_argument = click.argument("directory", metavar="MODEL", type=_FOLDER)


@click.command("train-scorer")
@_model_argument
@corpus_options
@click.option("--images", type=FILE, metavar="LIST", help="One image path for each pair; an empty line for none.")
@click.option("--entities", type=_FOLDER, help="Boxes and captions, laid out as Flickr30k Entities.")
@click.option("--captions", type=_FOLDER, help="Further captions for those boxes, such as Flickr30kEnt-JP's.")
@click.option("--alignments", type=FILE, help="Ready-made links in the Pharaoh format.")
@click.option("--dev-source", type=FILE, required=True, help="Sentences to choose the epoch and tune on.")
@click.option("--dev-target", type=FILE, required=True, multiple=True, help="Their references; repeatable.")
@click.option("--dev-images", type=FILE, metavar="LIST", help="Their images.")
@click.option(
    "--system",
    type=click.Choice(["nmt", "mnmt", "sva", "sva+sca"]),
    help="Which of the paper's systems.  [default: the last that has its data]",
)
@click.option("--size", type=click.Choice(["small", "paper"]), default="small", show_default=True)
@click.option("--text-epochs", type=_COUNT, metavar="N", help="Epochs on text alone.  [default: 16; paper: 0]")
@click.option("--epochs", type=POSITIVE, metavar="N", help="Further epochs as the system.  [default: 10; paper: 40]")
@click.option("--list-size", type=POSITIVE, metavar="N", help="How many outputs are rescored.  [default: 100]")
@click.option("--rounds", type=_COUNT, metavar="N", help="Rounds of tuning.  [default: 2]")
@click.option("--resnet", metavar="NAME", help="A name on the hub, or a folder.  [default: microsoft/resnet-50]")
@click.option("--seed", type=click.IntRange(0, 2**32), metavar="N", help="[default: 0]")
@click.option(
    "--checkpoints",
    type=click.Path(file_okay=False),
    help="Keep finished epochs here, also afterwards, so that other systems can share those on text.",
)
@jobs_option
@click.option("-o", "--output", metavar="DIR", help="The model directory to write.  [default: MODEL]")
@force_option
@interruptible
def train_scorer(
    directory: str,
    source: str | None,
    target: str | None,
    corpus: tuple[str, ...],
    images: str | None,
    entities: str | None,
    captions: str | None,
    alignments: str | None,
    dev_source: str,
    dev_target: tuple[str, ...],
    dev_images: str | None,
    size: str,
    resnet: str | None,
    checkpoints: str | None,
    jobs: int | None,
    output: str | None,
    force: bool,
    **settings: Any,
) -> None:
    """Add a neural scorer that sees images to a trained model, and tune all weights.

    Finished epochs are kept in DIR.training until the model is written, so after an interruption
    the same command goes on where it stopped.
    """
    if captions and not entities:
        raise click.UsageError("--captions needs --entities.")
    import vanda_py as vp
    from vanda_py import files

    with plain_messages(), files.checkpoints_for(output or directory) as own_checkpoints:
        from vanda_py import visual

        if output:
            vp.files.check_destination(output, force)
        model = vp.load_model(directory, scorer=not (force or output))
        if model.scorer:
            raise vp.VandaError(f"{directory} already has a scorer; pass --force to replace it, or -o DIR")
        sources, targets = read_corpus(source, target, corpus)
        dev_sources, *references = vp.read_parallel(dev_source, *dev_target)
        given = {name: value for name, value in settings.items() if value is not None}
        model = visual.train_scorer(
            model,
            visual.Corpus(
                sources,
                targets,
                read_images(images, sources, source or ", ".join(corpus)) if images else None,
                visual.Entities(entities, captions) if entities else None,
                vp.read_links(alignments, sources, targets) if alignments else None,
            ),
            dev_sources,
            *references,
            dev_images=read_images(dev_images, dev_sources, dev_source) if dev_images else None,
            recipe=replace(visual.PAPER if size == "paper" else visual.Recipe(), **given),
            regions=visual.Regions(resnet) if resnet else None,
            jobs=jobs,
            checkpoints=checkpoints or own_checkpoints,
        )
        model.save(output or directory, overwrite=force or not output)


@click.command("decode-neural")
@_model_argument
@click.option("--images", type=FILE, metavar="LIST", help="One image path for each input line.")
@interruptible
def decode_neural(directory: str, images: str | None) -> None:
    """Translate standard input with the scorer's network alone."""
    with plain_messages():
        import vanda_py as vp
        from vanda_py import visual

        model, lines = vp.load_model(directory), vp.read_lines(sys.stdin.buffer)
        outputs = visual.translate_alone(model, lines, read_images(images, lines, "the input") if images else None)
        sys.stdout.buffer.writelines(f"{line}\n".encode() for line in outputs)
        sys.stdout.buffer.flush()


@click.command("draw-attention")
@_model_argument
@click.argument("image", type=FILE)
@click.argument("sentence")
@click.option("--side", type=click.Choice(["source", "target"]), default="source", show_default=True)
@click.option("--word", "wanted", multiple=True, help="Draw only this word; repeatable.")
@click.option("-o", "--output", required=True, metavar="FILE", help="The SVG file to write.")
@force_option
@interruptible
def draw_attention(
    directory: str, image: str, sentence: str, side: str, wanted: tuple[str, ...], output: str, force: bool
) -> None:
    """Translate SENTENCE, and draw where in IMAGE each word looks."""
    from vanda_py import files

    if Path(output).suffix.lower() != ".svg" and not files.is_stream(output):
        raise click.UsageError("The drawing is an SVG, so its name must end in .svg.")
    check_output(output, force)
    with plain_messages():
        import vanda_py as vp
        from vanda_py import visual

        model = vp.load_model(directory)
        if not (model.scorer and model.scorer.features()):
            raise vp.VandaError(f"{directory} has no scorer that sees images; add one with train-scorer --images")
        decoder = model.decoder()
        best = decoder.decode(sentence, image)
        if not (attention := model.scorer.describe(best, model.target, image)["attention"]):
            raise vp.VandaError("the sentence is too long for the scorer's network")
        words = [each["word"] for each in attention[side]]
        if missing := [word for word in wanted if word not in words]:
            raise vp.VandaError(f"the {side} has no word {missing[0]!r}: {' '.join(words)}")
        drawing = visual.draw_attention(image, [each for each in attention[side] if each["word"] in (wanted or words)])
        with vp.files.write_atomically(output) as file:
            file.write(drawing)
        click.echo(decoder.output(best))


COMMANDS: tuple[click.Command, ...] = (train_scorer, decode_neural, draw_attention)
