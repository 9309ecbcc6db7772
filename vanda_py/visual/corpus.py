"""Parallel text with images, and the checks on it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vanda_py.core.vocabulary import tokenize
from vanda_py.errors import VandaError, abridged, progress, warn
from vanda_py.formats.corpus import Links
from vanda_py.training.align.aligner import align
from vanda_py.training.numbered import checked_links, parallel_texts, usable_pairs
from vanda_py.visual.images import Image
from vanda_py.visual.recipe import MNMT, NMT, SVA, SVA_SCA
from vanda_py.visual.supervision import Entities, WordBoxes


class Pair(NamedTuple):
    """One training example."""

    source: list[str]
    target: list[str]
    links: Links
    image: Image | None
    boxes: WordBoxes | None
    """Those of the source words, if the pair is annotated."""


@dataclass(frozen=True)
class Corpus:
    """Parallel lines. `images` has one image, or None, for each; `alignments` default to our aligner's."""

    sources: Sequence[str]
    targets: Sequence[str]
    images: Sequence[Image | None] | None = None
    entities: Entities | None = None
    alignments: Sequence[Links] | None = None

    def system(self, wanted: str | None) -> str:
        """Return the system to train, or refuse one that lacks its data."""
        has_images = any(image is not None for image in self.images or ())
        system = wanted or (SVA_SCA if self.entities else MNMT if has_images else NMT)
        if system != NMT and not has_images:
            raise VandaError(f"the system {system} needs images, and no training pair has one")
        if system in (SVA, SVA_SCA) and not self.entities:
            raise VandaError(f"the system {system} needs boxes (--entities)")
        return system

    def pairs(self, system: str, jobs: int | None = None) -> list[Pair]:
        """Return the usable pairs, with what the system needs."""
        images = checked_images(self.images, self.sources)
        texts = parallel_texts(self.sources, self.targets)
        usable = usable_pairs(*texts).tolist()
        if not usable:
            raise VandaError("there are too few sentence pairs to train on")
        sources, targets = ([side[n].rstrip("\r\n") for n in usable] for side in (self.sources, self.targets))
        if self.alignments is None:
            links = align(sources, targets, jobs=jobs) if system != NMT else [[] for _ in usable]
        else:
            links = list(map(checked_links(*texts, self.alignments).row, usable))
        pairs = [
            Pair(tokenize(source), tokenize(target), own, None if system == NMT else images[number], None)
            for number, source, target, own in zip(usable, sources, targets, links, strict=True)
        ]
        return _annotated(pairs, usable, self.entities) if self.entities and system in (SVA, SVA_SCA) else pairs


def checked_images(images: Sequence[Image | None] | None, lines: Sequence[object]) -> Sequence[Image | None]:
    """Return one image or None for each line, or refuse a list of another length."""
    if images is not None and len(images) != len(lines):
        raise VandaError(f"there are {len(lines):,} lines of text, but {len(images):,} images")
    return [None] * len(lines) if images is None else images


def _annotated(pairs: list[Pair], lines: list[int], entities: Entities) -> list[Pair]:
    annotated, unmatched = [], []
    for line, pair in zip(lines, pairs, strict=True):
        boxes = None
        if pair.image is not None and not isinstance(pair.image, np.ndarray):
            boxes = entities.source_boxes(pair.image, pair.source, pair.target, pair.links)
        annotated.append(pair._replace(boxes=boxes))
        unmatched += [str(line + 1)] * (boxes is None and pair.image is not None)
    count = sum(pair.boxes is not None for pair in annotated)
    if not count:
        raise VandaError("no pair matches an annotated caption of its image; an image's file must be named by its ID")
    if unmatched:
        warn(f"pairs that match no annotated caption of their image get no boxes: line {abridged(unmatched)}")
    progress.info(f"{count:,} of the {len(pairs):,} pairs have boxes")
    return annotated
