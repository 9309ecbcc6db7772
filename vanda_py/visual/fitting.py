"""Trains the network: on text alone at first, and then as one of the paper's four systems."""

from __future__ import annotations

import json
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from vanda_py.core.vocabulary import tokenize
from vanda_py.errors import VandaError, progress, warn
from vanda_py.formats.files import PathLike
from vanda_py.runtime.arrays import Array
from vanda_py.runtime.parallel import map_in_order
from vanda_py.training.checkpoints import Checkpoints
from vanda_py.training.score import score
from vanda_py.visual.batches import batches, padded
from vanda_py.visual.corpus import Pair
from vanda_py.visual.hardware import best_device, mixed_precision, seeded, threads
from vanda_py.visual.images import Image
from vanda_py.visual.losses import attention_loss, translation_loss
from vanda_py.visual.network import Dropout, Network, Shape
from vanda_py.visual.pieces import BOUNDARY, PADDING, Pieces, Spelling
from vanda_py.visual.recipe import NMT, SVA_SCA, Recipe
from vanda_py.visual.regions import Regions, digest_of
from vanda_py.visual.supervision import cross_supervision, visual_supervision
from vanda_py.visual.translator import MOST_PIECES, Translator

_SMOOTHING = 0.1
_WARM_UP = 0.1  # The share of a stage's steps in which the learning rate rises.


class Development(NamedTuple):
    """Tokenised lines by which the best epoch is chosen."""

    sources: Sequence[str]
    references: Sequence[Sequence[str]]
    images: Sequence[Image | None]


class _Example(NamedTuple):
    source: Spelling
    target: Spelling
    image: Image | None = None
    visual: Array | None = None
    cross: Array | None = None

    @property
    def length(self) -> int:
        return max(len(self.source.pieces), len(self.target.pieces))


def stored_regions(images: Sequence[Image | None], regions: Regions, jobs: int | None) -> list[Image | None]:
    """Put the file of its regions in the place of each photograph."""

    def store(image: Image | None) -> Image | None:
        with threads(1):
            return image if image is None or isinstance(image, np.ndarray) else regions.file(image)

    done, reported = [], time.perf_counter()
    for stored in map_in_order(store, images, jobs):
        done.append(stored)
        if time.perf_counter() > reported + 30:
            progress.info(f"finding regions: {len(done):,} of {len(images):,} lines")
            reported = time.perf_counter()
    return done


def fit(
    pairs: Sequence[Pair],
    dev: Development,
    system: str,
    recipe: Recipe,
    regions: Regions,
    checkpoints: PathLike | None,
) -> Translator:
    """Return the trained network. Systems that share `checkpoints` share the epochs on text."""
    source_pieces = Pieces.learn((pair.source for pair in pairs), recipe.pieces)
    target_pieces = Pieces.learn((pair.target for pair in pairs), recipe.pieces)
    sizes = recipe.width, recipe.inner_width, recipe.heads, recipe.layers
    shape = Shape(len(source_pieces), len(target_pieces), *sizes, image_layers=0, channels=0)

    def untrained(shape: Shape, system: str) -> Translator:
        with seeded(recipe.seed):
            network = Network(shape, recipe.dropout, recipe.region_dropout).to(best_device())
        return Translator(network, source_pieces, target_pieces, regions, system)

    text = untrained(shape, NMT)
    pairs, examples = _spelled(pairs, source_pieces, target_pieces)
    # What is too long for the network counts as an empty translation when epochs are compared.
    readable = [line if text.spell(tokenize(line)) else "" for line in dev.sources]
    first = next((pair.image for pair in pairs if pair.image is not None), None)
    if first is not None:
        shape = replace(shape, image_layers=recipe.image_layers, channels=regions(first).shape[1])
    translator = untrained(shape, system)
    images = [*(pair.image for pair in pairs), *dev.images]
    for image in images:
        translator.grids([image])  # Refuses bad regions now, and not after the epochs on text.

    common = recipe.text_epochs, recipe.batch, recipe.learning_rate, recipe.weight_decay, recipe.dropout, recipe.seed
    texts = [[" ".join(pair.source) for pair in pairs], [" ".join(pair.target) for pair in pairs]]
    folder = Checkpoints(checkpoints, (sizes, recipe.pieces, common), texts).folder
    _Stage("text", text, examples, recipe, recipe.text_epochs, None).run(folder)
    translator.network.load_state_dict(text.network.state_dict(), strict=False)

    def bleu() -> float:
        return score(translator.translate(readable, dev.images), *dev.references, metrics=["bleu"])[0].score

    examples = [_supervised(example, pair, system) for example, pair in zip(examples, pairs, strict=True)]
    settings = asdict(replace(recipe, system=system, list_size=1, rounds=0))
    annotations = (repr((pair.links, pair.boxes)) for pair in pairs)
    contents = ("" if image is None else digest_of(image) for image in images)
    folder = Checkpoints(checkpoints, settings, [*texts, annotations, contents, dev.sources, *dev.references]).folder
    _Stage(system, translator, examples, recipe, recipe.epochs, bleu).run(folder)
    return translator


def _spelled(pairs: Sequence[Pair], source: Pieces, target: Pieces) -> tuple[list[Pair], list[_Example]]:
    examples = [_Example(source.spell(pair.source), target.spell(pair.target)) for pair in pairs]
    kept = [number for number, each in enumerate(examples) if each.length <= MOST_PIECES]
    if not kept:
        raise VandaError(f"every pair has more than {MOST_PIECES:,} pieces on a side")
    if len(kept) < len(pairs):
        warn(f"{len(pairs) - len(kept):,} pairs with more than {MOST_PIECES:,} pieces on a side are left out")
    return [pairs[n] for n in kept], [examples[n] for n in kept]


def _supervised(example: _Example, pair: Pair, system: str) -> _Example:
    visual = cross = None
    if pair.boxes is not None:
        visual = visual_supervision(pair.boxes)[example.source.words]
    if system == SVA_SCA:
        cross = cross_supervision(pair.links, example.source.words, example.target.words)
    return example._replace(image=pair.image, visual=visual, cross=cross)


class _Stage:
    """Some epochs. With `bleu`, the learning rate falls and the best epoch is kept; without, the last one is."""

    def __init__(
        self,
        name: str,
        translator: Translator,
        examples: Sequence[_Example],
        recipe: Recipe,
        epochs: int,
        bleu: Callable[[], float] | None,
    ) -> None:
        self.name, self.translator, self.network, self.examples = name, translator, translator.network, examples
        self.recipe, self.epochs, self.bleu = recipe, epochs, bleu
        groups: list[dict[str, Any]] = [
            {"params": [each for each in self.network.parameters() if each.ndim > 1]},
            {"params": [each for each in self.network.parameters() if each.ndim == 1], "weight_decay": 0.0},
        ]
        self.optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=recipe.weight_decay, fused=True)
        self.finished, self.best_bleu = 0, -1.0
        self.best: dict[str, Tensor] = {}

    def run(self, folder: Path | None) -> None:
        if folder and (folder / "network.safetensors").exists():
            self._resume(folder / "network.safetensors")
            progress.info(f"{self.name}: {self.finished} of {self.epochs} epochs are already done")
        while self.finished < self.epochs:
            started = time.perf_counter()
            message = f"loss {self._epoch():.3f}"
            self.finished += 1
            if self.bleu:
                message += f", BLEU {(bleu := self.bleu()):.2f}"
                if bleu >= self.best_bleu:
                    self.best_bleu, self.best = bleu, {k: v.clone() for k, v in self.network.state_dict().items()}
            if folder:
                self._save(folder / "network.safetensors")
            seconds = time.perf_counter() - started
            progress.info(f"{self.name}, epoch {self.finished} of {self.epochs}: {message}, {seconds:.0f} s")
        if self.best:
            self.network.load_state_dict(self.best)
        self.network.eval()

    def _epoch(self) -> float:
        """Each epoch has its own seed, so a resumed run does what an uninterrupted one would."""
        random = np.random.default_rng([self.recipe.seed, self.finished, self.bleu is not None])
        lengths = np.array([each.length for each in self.examples])
        with_image = [each.image is not None for each in self.examples]
        groups = batches((lengths + 2 * random.random(len(lengths))).tolist(), with_image, self.recipe.batch)
        total = torch.zeros((), device=self.network.device)
        for module in self.network.train().modules():
            if isinstance(module, Dropout):
                module.reset()
        with seeded(int(random.integers(1 << 62))):
            for step, group in enumerate(random.permutation(len(groups)).tolist()):
                done = (self.finished + (step + 0.5) / len(groups)) / self.epochs
                rate = min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP) if self.bleu else 1)
                for parameters in self.optimizer.param_groups:
                    parameters["lr"] = rate * self.recipe.learning_rate
                with mixed_precision(self.network.device):
                    loss = self._loss([self.examples[number] for number in groups[group]])
                torch.autograd.backward(loss)
                torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
                self.optimizer.step()
                self.optimizer.zero_grad()
                total += loss.detach()
        self.network.eval()
        if not math.isfinite(mean := float(total) / len(groups)):
            raise VandaError("training diverged; lower the learning rate")
        return mean

    def _loss(self, batch: list[_Example]) -> Tensor:
        """Equation 10."""
        device = self.network.device
        encoded = self.translator.encode([each.source for each in batch], [each.image for each in batch])
        targets = padded([[BOUNDARY, *each.target.pieces, BOUNDARY] for each in batch], device)
        states, cross = self.network.decode(targets[:, :-1], encoded)
        real, embedding = targets[:, 1:] != PADDING, self.network.target_embedding.weight
        loss = translation_loss(states[real], embedding, targets[:, 1:][real], _SMOOTHING)
        supervised = (
            (self.recipe.visual_weight, encoded.attention, 1, [each.visual for each in batch]),
            (self.recipe.cross_weight, cross, 0, [each.cross for each in batch]),
        )
        for weight, attention, first_row, matrices in supervised:
            if attention is not None and any(each is not None for each in matrices):
                wanted = padded([np.zeros((0, 0), np.float32) if each is None else each for each in matrices], device)
                loss = loss + weight * attention_loss(attention[:, first_row : first_row + wanted.shape[1]], wanted)
        return loss

    def _save(self, path: Path) -> None:
        groups = {"last": self.network.state_dict(), "best": self.best, **self.optimizer.state_dict()["state"]}
        tensors = {f"{group}/{name}": value for group, own in groups.items() for name, value in own.items()}
        partial = path.with_suffix(".partial")
        partial.write_bytes(safetensors.torch.save(tensors, {"progress": json.dumps([self.finished, self.best_bleu])}))
        partial.replace(path)

    def _resume(self, path: Path) -> None:
        groups: dict[str, dict[str, Tensor]] = {}
        try:
            with safetensors.safe_open(path, "pt") as stored:
                self.finished, self.best_bleu = json.loads(stored.metadata()["progress"])
                for key in stored.keys():  # noqa: SIM118
                    group, name = key.split("/")
                    groups.setdefault(group, {})[name] = stored.get_tensor(key).clone()
        except safetensors.SafetensorError:
            raise VandaError(f"{path} is damaged; remove it to train this stage again") from None
        self.network.load_state_dict(groups.pop("last"))
        self.best = groups.pop("best", {})
        state = {int(number): own for number, own in groups.items()}
        self.optimizer.load_state_dict({**self.optimizer.state_dict(), "state": state})
