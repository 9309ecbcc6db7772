"""The feature in the search: how well the image supports a target word where its source words look."""

from __future__ import annotations

import copy
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from vanda_py.core.arrays import Array
from vanda_py.core.automaton import StringAutomaton
from vanda_py.core.forest import Forest
from vanda_py.core.vocabulary import Vocabulary
from vanda_py.features.protocol import CompiledFeature
from vanda_py.visual.batches import padded
from vanda_py.visual.corpus import Pair
from vanda_py.visual.hardware import seeded, threads
from vanda_py.visual.network import Dropout
from vanda_py.visual.translator import Translator

_OTHER_WORD = " "
_RARE = 3  # A word with fewer links in pairs that have an image counts as `_OTHER_WORD`.
_CHOICES, _RANK, _STEM = 64, 64, 3
_EPOCHS, _FEWEST_STEPS, _BATCH = 4, 150, 64
_LEARNING_RATE, _WEIGHT_DECAY, _DROPOUT = 0.003, 0.1, 0.3


class Reading(NamedTuple):
    """An input as the network reads it."""

    words: Sequence[str]
    positions: Sequence[int]
    """For each arc of the input, the word behind it."""


def reading_of(input: StringAutomaton) -> Reading:
    """Return the sentence behind other readings of rare words. Of any other lattice, return all words in a row."""
    if input.positions is None:
        return Reading(input.words, range(len(input.words)))
    own = input.arcs["copyable"].tolist()
    return Reading([word for word, is_own in zip(input.words, own, strict=True) if is_own], input.positions)


class SupportModel(nn.Module):
    """p(target word | source word, regions): the word's share of the links, times a log-bilinear factor.

    Words that begin alike share a part of their vectors, so that inflected forms learn from one another.
    """

    choices: Tensor
    """The commonest translations of each source word."""
    priors: Tensor
    stems: Tensor

    def __init__(self, sources: Sequence[str], targets: Sequence[str], channels: int) -> None:
        super().__init__()
        self.sources, self.targets, stems = Vocabulary(sources), Vocabulary(targets), Vocabulary[str]()
        self.register_buffer("stems", torch.tensor([stems.add(word[:_STEM].lower()) for word in targets]))
        self.register_buffer("choices", torch.zeros(len(sources), _CHOICES, dtype=torch.long))
        self.register_buffer("priors", torch.full((len(sources), _CHOICES), -1e4))
        self.projection, self.dropout = nn.Linear(channels, _RANK), Dropout(_DROPOUT)
        self.word_vectors = nn.Parameter(torch.zeros(len(targets), _RANK))
        self.stem_vectors = nn.Parameter(torch.zeros(len(stems), _RANK))

    def see(self, attention: Tensor, regions: Tensor) -> Tensor:
        """Return what each word sees. Its attention to the special token shows it nothing."""
        regions = self.dropout(functional.layer_norm(regions.float(), regions.shape[-1:]))
        seen: Tensor = attention[..., 1:] @ self.projection(regions)
        return seen

    def forward(self, words: Tensor, seen: Tensor) -> Tensor:
        """Return [source word, target word]: ln p(target | source, regions) - ln p(target | source)."""
        logits: Tensor = seen @ (self.word_vectors + self.stem_vectors.index_select(0, self.stems)).T / _RANK**0.5
        return logits - (self.priors[words] + logits.gather(1, self.choices[words])).logsumexp(1, keepdim=True)


def train_support(pairs: Sequence[Pair], translator: Translator, seed: int) -> SupportModel:
    """Learn from the linked words of the pairs with an image, under the trained network's attention."""
    shown = [(p, a) for p in pairs if p.links and (a := translator.attend(p.source, p.image)) is not None]
    linked = [(pair.source[i], pair.target[j]) for pair, _ in shown for i, j in pair.links]
    sources, targets = (
        [_OTHER_WORD, *(word for word, count in Counter(each[side] for each in linked).items() if count >= _RARE)]
        for side in (0, 1)
    )
    device, random = translator.network.device, np.random.default_rng(seed)
    with seeded(seed):
        model = SupportModel(sources, targets, translator.network.shape.channels)
        known = _count_choices(model, pairs)
        model.to(device)
        optimizer = torch.optim.AdamW(model.parameters(), _LEARNING_RATE, weight_decay=_WEIGHT_DECAY)
        steps = max(_FEWEST_STEPS, _EPOCHS * len(shown) // _BATCH) if shown else 0
        order: list[int] = []
        for step in range(steps):
            order = order or random.permutation(len(shown)).tolist()
            batch, order = [shown[number] for number in order[:_BATCH]], order[_BATCH:]
            links = [
                (row, i, *numbers)
                for row, (pair, _) in enumerate(batch)
                for i, j in pair.links
                if (numbers := (model.sources.ids.get(pair.source[i], 0), model.targets.ids.get(pair.target[j], 0)))
                in known
            ]
            rows, positions, words, wanted = torch.tensor(links, dtype=torch.long, device=device).reshape(-1, 4).T
            regions = translator.grids([pair.image for pair, _ in batch])
            assert regions is not None
            seen = model.see(padded([attention for _, attention in batch], device), regions)
            gains = model(words, seen.flatten(0, 1).index_select(0, rows * seen.shape[1] + positions))
            optimizer.param_groups[0]["lr"] = _LEARNING_RATE * (1 - step / steps)
            torch.autograd.backward(-gains.gather(1, wanted[:, None]).sum() / len(batch))
            optimizer.step()
            optimizer.zero_grad()
    return model.eval()


def _count_choices(model: SupportModel, pairs: Sequence[Pair]) -> set[tuple[int, int]]:
    """Fill in each source word's commonest translations, and return them as (source, target) numbers."""
    counts: dict[int, Counter[int]] = defaultdict(Counter)
    for pair in pairs:
        for i, j in pair.links:
            counts[model.sources.ids.get(pair.source[i], 0)][model.targets.ids.get(pair.target[j], 0)] += 1
    known = set()
    for word, own in counts.items():
        choices, frequencies = torch.tensor(own.most_common(_CHOICES)).T
        model.choices[word, : len(choices)] = choices
        model.priors[word, : len(choices)] = (frequencies / frequencies.sum()).log()
        known.update({(word, choice) for choice in choices.tolist() if word})
    return known


class ImageSupport(CompiledFeature):
    """The sum, over the output words, of log10 p(word | source word, image) / p(word | source word).

    A word with several links in its rule takes their mean. Without an image, the value is 0.
    """

    swing = 1.0

    def __init__(self, translator: Translator, model: SupportModel) -> None:
        self.translator, self.model = translator, model

    def encode(self, word: str) -> int:
        return self.model.targets.ids.get(word, 0)

    @torch.inference_mode()
    def table(self, input: StringAutomaton, image: Any) -> Array:
        """Return the support for [arc, encoded target word], or no rows if the image says nothing."""
        words, positions = reading_of(input)
        attention = self.translator.attend(words, image)
        if attention is None or (regions := self.translator.grids([image])) is None:
            return np.zeros((0, len(self.model.targets)), np.float32)
        seen = self.model.see(torch.from_numpy(attention[list(positions)]).to(regions.device), regions[0])
        known = seen.new_tensor([self.model.sources.ids.get(word, 0) for word in input.words], dtype=torch.long)
        table: Array = (self.model(known, seen) * (known > 0)[:, None] / math.log(10)).cpu().numpy()
        return table

    def bind(self, forest: Forest, context: Any) -> Self:
        with threads(1):
            table = self.table(forest.input, context)
        bound, grammar = copy.copy(self), forest.grammar
        rules = *grammar.interpretation(forest.source).yields, *grammar.links
        bound.tables = (table.ravel(), np.array(table.shape), forest.read_arcs, *rules)
        return bound

    @staticmethod
    def step(tables: Any, site: Any, image: Array, children: Array) -> tuple[int, float]:
        table, shape, read_arcs, offsets, symbols, link_offsets, links = tables
        total = 0.0
        for place in range(len(image) if site.words and shape[0] else 0):
            first_link, last_link = link_offsets[site.number], link_offsets[site.number + 1]
            own, count, read = 0.0, 0, site.first_read
            for position in range(offsets[site.number + 1] - offsets[site.number] if image[place] >= 0 else 0):
                if symbols[offsets[site.number] + position] < 0:
                    continue
                linked = first_link == last_link  # As in `Derivation.alignment`.
                for index in range(first_link, last_link):
                    linked |= links[index].source == position and links[index].target == place
                if linked:
                    own, count = own + table[read_arcs[read] * shape[1] + image[place]], count + 1
                read += 1
            total += own / max(count, 1)
        return 0, total
