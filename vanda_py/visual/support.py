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

from vanda_py.core.automaton import StringAutomaton
from vanda_py.core.forest import Forest
from vanda_py.core.vocabulary import Vocabulary
from vanda_py.features.protocol import CompiledFeature
from vanda_py.runtime.arrays import Array
from vanda_py.visual.corpus import Pair
from vanda_py.visual.hardware import seeded, threads
from vanda_py.visual.images import Image
from vanda_py.visual.network import Dropout
from vanda_py.visual.translator import Translator

_OTHER_WORD = " "
_RARE = 3  # A word with fewer links in pairs that have an image counts as `_OTHER_WORD`.
_CHOICES, _RANK, _STEM = 64, 64, 3
_LEAST_SHARE, _MOST_EXAMPLES, _SAMPLE = 0.2, 200_000, 5000
_EPOCHS, _FEWEST_STEPS, _BATCH = 6, 100, 512
_LEARNING_RATE, _WEIGHT_DECAY, _DROPOUT = 0.01, 0.5, 0.3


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
    means: Tensor
    scales: Tensor

    def __init__(self, sources: Sequence[str], targets: Sequence[str], channels: int) -> None:
        super().__init__()
        self.sources, self.targets, stems = Vocabulary(sources), Vocabulary(targets), Vocabulary[str]()
        self.register_buffer("stems", torch.tensor([stems.add(word[:_STEM].lower()) for word in targets]))
        self.register_buffer("choices", torch.zeros(len(sources), _CHOICES, dtype=torch.long))
        self.register_buffer("priors", torch.full((len(sources), _CHOICES), -1e4))
        self.register_buffer("means", torch.zeros(channels))
        self.register_buffer("scales", torch.ones(channels))
        self.projection, self.dropout = nn.Linear(channels, _RANK, bias=False), Dropout(_DROPOUT)
        self.word_vectors = nn.Parameter(torch.zeros(len(targets), _RANK))
        self.stem_vectors = nn.Parameter(torch.zeros(len(stems), _RANK))

    def forward(self, words: Tensor, seen: Tensor, shares: Tensor) -> Tensor:
        """Return [source word, target word]: ln p(target | source, regions) - ln p(target | source).

        `seen` is each word's attention times the regions, and `shares` how much of it goes to the image at all.
        """
        hidden = self.projection(self.dropout((seen - shares[:, None] * self.means) / self.scales))
        logits: Tensor = hidden @ (self.word_vectors + self.stem_vectors.index_select(0, self.stems)).T / _RANK**0.5
        return logits - (self.priors[words] + logits.gather(1, self.choices[words])).logsumexp(1, keepdim=True)


def _look(translator: Translator, words: Sequence[str], image: Image | None) -> tuple[Tensor, Tensor] | None:
    """Return the `seen` and `shares` of each word, if the network looks at the image."""
    attention = translator.attend(words, image)
    if attention is None or (regions := translator.grids([image])) is None:
        return None
    cells = torch.from_numpy(attention[:, 1:]).to(regions.device)
    return cells @ functional.layer_norm(regions[0].float(), regions.shape[-1:]), cells.sum(dim=1)


def train_support(pairs: Sequence[Pair], translator: Translator, seed: int) -> SupportModel:
    """Learn from the linked words of the pairs with an image, under the trained network's attention."""
    shown = [pair for pair in pairs if pair.image is not None]
    linked = [(pair.source[i], pair.target[j]) for pair in shown for i, j in pair.links]
    sources, targets = (
        [_OTHER_WORD, *(word for word, count in Counter(each[side] for each in linked).items() if count >= _RARE)]
        for side in (0, 1)
    )
    with seeded(seed):
        model = SupportModel(sources, targets, translator.network.shape.channels)
        known = _count_choices(model, pairs)
        model.to(translator.network.device)
        if examples := _examples(model, known, [shown[n] for n in torch.randperm(len(shown))], translator):
            _optimize(model, *examples)
    return model.eval()


def _examples(
    model: SupportModel, known: set[tuple[int, int]], pairs: Sequence[Pair], translator: Translator
) -> list[Tensor]:
    """Return the source word, the target word, `seen` and `shares` of links whose source word looks at the image."""
    parts, count = [], 0
    for pair in pairs:
        if count < _MOST_EXAMPLES and (looked := _look(translator, pair.source, pair.image)):
            seen, shares = (each.cpu() for each in looked)
            sources = [model.sources.ids.get(word, 0) for word in pair.source]
            targets = [model.targets.ids.get(word, 0) for word in pair.target]
            looks = (shares > _LEAST_SHARE).tolist()
            links = [(i, sources[i], targets[j]) for i, j in pair.links if looks[i]]
            if links := [link for link in links if link[1:] in known]:
                positions, words, wanted = torch.tensor(links).T
                parts.append((words, wanted, seen[positions].half(), shares[positions]))
                count += len(links)
    return [torch.cat(column).to(model.priors.device) for column in zip(*parts, strict=True)]


def _optimize(model: SupportModel, words: Tensor, wanted: Tensor, seen: Tensor, shares: Tensor) -> None:
    sample = seen[:_SAMPLE].float()
    model.means[:] = sample.sum(dim=0) / shares[:_SAMPLE].sum()
    deviations = (sample - shares[:_SAMPLE, None] * model.means).square().mean(dim=0).sqrt()
    model.scales[:] = deviations + deviations.mean() + 1e-6  # The mean keeps channels that seldom fire small.
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=_WEIGHT_DECAY, fused=True)
    steps = max(_FEWEST_STEPS, _EPOCHS * len(words) // _BATCH)
    for step in range(steps):
        batch = torch.randint(len(words), (_BATCH,)).to(words.device)
        gains = model(words[batch], seen[batch].float(), shares[batch])
        optimizer.param_groups[0]["lr"] = _LEARNING_RATE * (1 - step / steps)
        torch.autograd.backward(-gains.gather(1, wanted[batch, None]).mean())
        optimizer.step()
        optimizer.zero_grad()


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

    swing, local = 1.0, True

    def __init__(self, translator: Translator, model: SupportModel) -> None:
        self.translator, self.model = translator, model

    def encode(self, word: str) -> int:
        return self.model.targets.ids.get(word, 0)

    @torch.inference_mode()
    def table(self, input: StringAutomaton, image: Image | None) -> Array:
        """Return the support for [arc, encoded target word], or no rows if the image says nothing."""
        words, positions = reading_of(input)
        if (looked := _look(self.translator, words, image)) is None:
            return np.zeros((0, len(self.model.targets)), np.float32)
        seen, shares = (each[list(positions)] for each in looked)
        known = seen.new_tensor([self.model.sources.ids.get(word, 0) for word in input.words], dtype=torch.long)
        table: Array = (self.model(known, seen, shares) * (known > 0)[:, None] / math.log(10)).cpu().numpy()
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
