"""Trains the paper's four systems on Multi30k and keeps what they output, for visual.py to measure."""

from __future__ import annotations

import json
import logging
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

import vanda_py as vp
from vanda_py import visual

MASK = "[colour]"
COLOURS = {
    "black": "schwarz",
    "white": "weiß",
    "red": "rot",
    "blue": "blau",
    "green": "grün",
    "yellow": "gelb",
    "brown": "braun",
    "gray grey": "grau",
    "orange": "orange",
    "pink": "rosa|pink",
    "purple violet": "lila|violett|purpur",
}
_GERMAN = {word: german for english, german in COLOURS.items() for word in english.split()}
_HELD_OUT = 1000


class Task(NamedTuple):
    """A direction. If it is `masked`, colours are hidden in the source, and some pairs are held out."""

    source: str
    target: str
    masked: bool = False

    def __str__(self) -> str:
        return f"{self.source}-{self.target}" + "-masked" * self.masked


class Line(NamedTuple):
    """One pair."""

    source: str
    target: str
    image: Path | None
    original: str
    """The source before masking."""


def german_colours(line: str) -> Counter[str]:
    """Count the colours of a German line, whatever their ending or shade."""
    return Counter(
        {
            colour: len(re.findall(rf"\b(?:hell|dunkel)?(?:{colour})(?:farben|farbig|n)?(?:e[mnrs]?)?\b", line))
            for colour in COLOURS.values()
        }
    )


def hidden_colours(line: Line) -> Counter[str]:
    """Count the colours that masking hid and that the reference has."""
    hidden = Counter(_GERMAN[word] for word in vp.tokenize(line.original) if word in _GERMAN)
    return hidden & german_colours(line.target)


def shuffled(images: Sequence[Path | None]) -> list[Path | None]:
    """Give each line that has a photograph another line's."""
    order = np.random.default_rng(0).permutation([n for n, image in enumerate(images) if image]).tolist()
    donors = dict(zip(order, order[1:] + order[:1], strict=True))
    return [images[donors.get(n, n)] for n in range(len(images))]


class _Unmasked(visual.Entities):
    """Finds the boxes of a masked line through the line as it was."""

    def __init__(self, folder: Path, lines: Sequence[Line]) -> None:
        super().__init__(folder)
        self._originals = {(line.image, line.source): vp.tokenize(line.original) for line in lines}

    def boxes(self, image: Any, words: Sequence[str]) -> list[list[visual.Box]] | None:
        return super().boxes(image, self._originals[image, " ".join(words)] if MASK in words else words)


@dataclass(frozen=True)
class Experiment:
    """Each step keeps its result in `work`, and is skipped if that is there."""

    data: Path
    photographs: Path
    entities: Path
    work: Path
    recipe: visual.Recipe
    resnet: str
    jobs: int
    most_lines: int | None
    parts: Sequence[str] = ()
    """Those that are translated."""
    only_photographed: bool = False

    def lines(self, task: Task) -> dict[str, list[Line]]:
        """Return train, val, test2016 and, for a masked task, the held-out pairs that name a colour."""
        parts = {}
        for part in ("train", "val", "test2016"):
            columns = vp.read_parallel(*(self.data / f"{part}.{kind}.gz" for kind in (*task[:2], "images")))
            parts[part] = [
                Line(
                    " ".join(MASK if task.masked and word in _GERMAN else word for word in vp.tokenize(source)),
                    target,
                    self.photographs / name if (self.photographs / name).exists() else None,
                    source,
                )
                for source, target, name in list(zip(*columns, strict=True))[: self.most_lines]
            ]
        if task.masked:
            shown = np.random.default_rng(0).permutation([n for n, line in enumerate(parts["train"]) if line.image])
            held_out = set(shown[: min(_HELD_OUT, len(shown) // 5)].tolist())
            parts["held out"] = [line for n, line in enumerate(parts["train"]) if n in held_out and MASK in line.source]
            parts["train"] = [line for n, line in enumerate(parts["train"]) if n not in held_out]
        return parts

    def prepare(self, task: Task) -> None:
        """Train the grammar and the epochs on text, from which all systems go on."""
        parts = self._start(task, "text")
        if not (self.work / str(task)).exists():
            texts = [[line[side] for line in parts[part]] for part in ("train", "val") for side in (0, 1)]
            model = vp.train(texts[0], texts[1], texts[2], texts[3], jobs=self.jobs)  # type: ignore[arg-type]
            self._train(model, parts | {"val": parts["val"][:1]}, replace(self.recipe, system="nmt", epochs=1))
            model.save(self.work / str(task))

    def outputs(self, task: Task, system: str | None) -> dict[str, Any]:
        """Return the translations and attention peaks of a system, or with None those of the grammar alone."""
        path = self.work / f"{task}-{system or 'grammar'}.json"
        if not path.exists():
            parts, plain = self._start(task, system), self.work / str(task)
            folder = path.with_suffix("") if system else plain
            if not folder.exists():
                self._train(vp.load_model(plain), parts, replace(self.recipe, system=system)).save(folder)
            model = vp.load_model(folder)
            found = {part: self._translate(model, lines) for part, lines in parts.items() if part in self.parts}
            with vp.files.write_atomically(path) as file:
                file.write(json.dumps({"weights": model.weights, **found}))
        outputs: dict[str, Any] = json.loads(path.read_bytes())
        return outputs

    def _start(self, task: Task, name: str | None) -> dict[str, list[Line]]:
        logging.basicConfig(format=f"%(asctime)s {task} {name}: %(message)s", force=True)
        logging.getLogger("vanda_py").setLevel(logging.INFO)
        torch.set_num_threads(self.jobs)
        return self.lines(task)

    def _train(self, model: vp.Model, parts: dict[str, list[Line]], recipe: visual.Recipe) -> vp.Model:
        lines = [line for line in parts["train"] if line.image or not self.only_photographed]
        sources, targets, images, _ = zip(*lines, strict=True)
        dev_sources, references, dev_images, _ = zip(*parts["val"], strict=True)
        return visual.train_scorer(
            model,
            visual.Corpus(sources, targets, images, _Unmasked(self.entities, lines)),
            dev_sources,
            references,
            dev_images=dev_images,
            recipe=recipe,
            regions=visual.Regions(self.resnet),
            jobs=self.jobs,
            checkpoints=self.work / "checkpoints",
        )

    def _translate(self, model: vp.Model, lines: list[Line]) -> dict[str, Any]:
        """Use only the source and the pixels."""
        sources, images, decoder = [line.source for line in lines], [line.image for line in lines], model.decoder()

        def decode(images: Sequence[Path | None], known: Sequence[str] = ()) -> list[str]:
            def one(n: int) -> str:
                return known[n] if known and not images[n] else decoder.translate(sources[n], images[n])

            return list(vp.map_in_order(one, range(len(lines)), self.jobs))

        found: dict[str, Any] = {"with grammar": decode(images)}
        if isinstance(model.scorer, visual.VisualScorer):
            found["alone"] = visual.translate_alone(model, sources, images)
            if model.scorer.support:
                found["with grammar, shuffled"] = decode(shuffled(images), found["with grammar"])
                found["alone, shuffled"] = visual.translate_alone(model, sources, shuffled(images))
                maps = map(model.scorer.translator.attend, map(vp.tokenize, sources), images)
                found["peaks"] = [None if each is None else each[:, 1:].argmax(axis=1).tolist() for each in maps]
        return found
