"""A corpus of drawn shapes whose colours the source leaves open, and a scorer trained on it in seconds."""

import random
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import PIL.Image
import PIL.ImageDraw
import torch

import vanda_py as vp
from vanda_py import visual

COLOURS = {"ball": {"roter": "red", "blauer": "blue"}, "box": {"grüner": "lime", "gelber": "yellow"}}
NOUNS = {"ball": "ball", "box": "kasten"}
WIDTH, HEIGHT = 512, 256
RECIPE = visual.Recipe(
    width=32,
    inner_width=64,
    heads=2,
    layers=1,
    text_epochs=1,
    epochs=20,
    batch=16,
    learning_rate=0.01,
    dropout=0.0,
    region_dropout=0.0,
    list_size=10,
    rounds=1,
)


class Scene(NamedTuple):
    source: str
    target: str
    image: Path
    cells: dict[str, int]


def draw(folder, number):
    """Draw a ball and a box, each inside one cell, and annotate them as Flickr30k Entities does."""
    chance = random.Random(number)
    things = chance.sample(list(NOUNS), 2)
    cells = dict(zip(things, chance.sample([7 * y + x for y in (1, 3, 5) for x in (1, 3, 5)], 2), strict=True))
    image, phrases, translations, objects = PIL.Image.new("RGB", (WIDTH, HEIGHT)), [], [], ""
    for chain, thing in enumerate(things, 1):
        adjective, colour = chance.choice(list(COLOURS[thing].items()))
        left, top = 34 + 64 * (cells[thing] % 7), 17 + 32 * (cells[thing] // 7)
        canvas = PIL.ImageDraw.Draw(image)
        (canvas.ellipse if thing == "ball" else canvas.rectangle)((left, top, left + 59, top + 29), colour)
        corners = {"xmin": left + 1, "ymin": top + 1, "xmax": left + 60, "ymax": top + 30}
        box = "".join(f"<{name}>{value}</{name}>" for name, value in corners.items())
        objects += f"<object><name>{chain}</name><bndbox>{box}</bndbox></object>"
        phrases.append(f"[/EN#{chain}/other A coloured {thing}]")
        translations.append(f"ein {adjective} {NOUNS[thing]}")
    image.save(folder / f"{number}.png")
    size = f"<size><width>{WIDTH}</width><height>{HEIGHT}</height></size>"
    (folder / "Annotations" / f"{number}.xml").write_text(f"<annotation>{size}{objects}</annotation>")
    (folder / "Sentences" / f"{number}.txt").write_text(f"Two things .\n{' and '.join(phrases)} .\n")
    source = " and ".join(f"a coloured {thing}" for thing in things)
    return Scene(source + " .", " und ".join(translations) + " .", folder / f"{number}.png", cells)


class Shapes:
    """The scenes, a small ResNet with random weights, and a model without a scorer."""

    def __init__(self, folder):
        from transformers import ResNetConfig, ResNetModel

        self.folder = folder
        for name in ("Annotations", "Sentences"):
            (folder / name).mkdir(parents=True)
        scenes = [draw(folder, number) for number in range(200)]
        self.train, self.dev, self.test = scenes[:160], scenes[160:180], scenes[180:]
        torch.manual_seed(0)
        ResNetModel(ResNetConfig(embedding_size=16, hidden_sizes=[32, 32, 32, 64], depths=[1] * 4)).save_pretrained(
            folder / "resnet"
        )
        self.regions = visual.Regions(folder / "resnet")
        sources, targets, images, _ = zip(*self.train, strict=True)
        links = [[(n, n) for n in range(8)]] * len(sources)
        self.corpus = visual.Corpus(sources, targets, images, visual.Entities(folder), links)
        dev_sources, dev_targets, _, _ = zip(*self.dev, strict=True)
        recipe = vp.Recipe(order=2, classes=0, rounds=0, context_lexicon=False)
        self.plain = vp.train(sources, targets, dev_sources, dev_targets, alignments=links, recipe=recipe, jobs=1)

    def with_scorer(self, checkpoints=None, corpus=None, **settings):
        sources, targets, images, _ = zip(*self.dev, strict=True)
        return visual.train_scorer(
            self.plain,
            corpus or self.corpus,
            sources,
            targets,
            dev_images=images,
            recipe=replace(RECIPE, **settings),
            regions=self.regions,
            jobs=1,
            checkpoints=checkpoints,
        )
