"""The network as features on derivations, and its files in a model directory."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import safetensors.torch
from tokenizers import Tokenizer

from vanda_py.core.derivation import Derivation
from vanda_py.core.parts import Part
from vanda_py.core.vocabulary import tokenize
from vanda_py.errors import VandaError
from vanda_py.runtime.arrays import Array
from vanda_py.search.rescoring import Rescorer
from vanda_py.visual.grid import CELLS, SIDE
from vanda_py.visual.hardware import best_device, seeded, threads
from vanda_py.visual.network import Network, Shape
from vanda_py.visual.pieces import Pieces
from vanda_py.visual.recipe import SVA_SCA
from vanda_py.visual.regions import Regions
from vanda_py.visual.support import ImageSupport, SupportModel, reading_of
from vanda_py.visual.translator import Judgement, Translator

NEURAL_MODEL, AGREEMENT = "NeuralModel", "AttentionAgreement"

_FORMAT, _VERSION = "vanda-py scorer", 1
_MANIFEST, _NETWORK, _SUPPORT = "scorer.json", "network.safetensors", "support.safetensors"
_LEAST_ATTENTION = 0.01

Sentence = tuple[str, ...]
Memory = dict[tuple[int, Sentence], dict[Sentence, Judgement]]


def _source_of(derivation: Derivation) -> Sentence:
    """Return the words that a derivation's alignment counts: the sentence, or its own path through a lattice."""
    input = derivation.origin.input
    if input.features is None or input.positions is not None:
        return tuple(reading_of(input).words)
    return tuple(tokenize(derivation.value(derivation.origin.source)))


def _linked(derivation: Derivation, on: str, sources: int, targets: int) -> Array:
    """Return [target word, special token and source words], true for each link and for each word without one."""
    linked = np.zeros((targets, 1 + sources), bool)
    for source, target in derivation.alignment(target=on):
        linked[target, 1 + source] = True
    linked[:, 0] = ~linked.any(axis=1)
    return linked


class NeuralRescorer(Rescorer):
    """The log10 probability of the output and, if cross-lingual attention was supervised, the agreement with it.

    Agreement is the sum, over the output words, of the log10 of the attention that each pays to the
    words that the derivation links it to. For a sentence that is too long for the network, both are 0.
    """

    def __init__(self, translator: Translator, memory: Memory | None = None) -> None:
        self.translator, self._memory = translator, memory
        self.names = (NEURAL_MODEL, AGREEMENT) if translator.system == SVA_SCA else (NEURAL_MODEL,)

    def values(self, derivations: Sequence[Derivation], on: str, context: Any) -> Array:
        by_source: dict[Sentence, dict[int, Sentence]] = {}
        for row, derivation in enumerate(derivations):
            by_source.setdefault(_source_of(derivation), {})[row] = tuple(tokenize(derivation.value(on)))
        table = np.zeros((len(derivations), len(self.names)))
        for source, outputs in by_source.items():
            known = {} if self._memory is None else self._memory.setdefault((id(context), source), {})
            if new := [output for output in dict.fromkeys(outputs.values()) if output not in known]:
                with threads(1):
                    judged = self.translator.judge(source, new, context)
                if judged is None:
                    return np.zeros_like(table)
                known.update(zip(new, judged, strict=True))
            for row, output in outputs.items():
                table[row, 0], attention = known[output]
                if AGREEMENT in self.names:
                    shares = (attention * _linked(derivations[row], on, len(source), len(output))).sum(axis=1)
                    table[row, 1] = np.log10(np.maximum(shares, _LEAST_ATTENTION)).sum()
        return table


@dataclass(frozen=True, eq=False)
class VisualScorer(Part):
    """What `train_scorer` adds to a model. The context of a sentence is its image, or None."""

    translator: Translator
    support: SupportModel | None
    list_size: int
    memory: Memory | None = None
    """If given, it keeps every judgement, by the identity of the image. Tuning meets most outputs again."""

    def features(self) -> list[ImageSupport]:
        """Return the features for the search."""
        return [ImageSupport(self.translator, self.support)] if self.support else []

    def rescorers(self) -> list[NeuralRescorer]:
        """Return the features for the list of outputs."""
        return [NeuralRescorer(self.translator, self.memory)]

    def describe(self, derivation: Derivation, on: str, context: Any) -> dict[str, Any]:
        """Return each word's attention to the image. An output word has the mean of its source words'."""
        source, output = _source_of(derivation), tokenize(derivation.value(on))
        with threads(1):
            attention = self.translator.attend(source, context)
        if attention is None:
            return {"attention": None}
        linked = _linked(derivation, on, len(source), len(output))
        carried = linked @ np.vstack([np.eye(1, 1 + CELLS), attention]) / linked.sum(axis=1, keepdims=True)
        return {"attention": {"source": _by_word(source, attention), "target": _by_word(output, carried)}}

    def to_data(self) -> dict[str, Array]:
        """Return the bytes of a manifest, and of each network's tensors."""
        translator = self.translator
        manifest = {
            "format": _FORMAT,
            "version": _VERSION,
            "system": translator.system,
            "resnet": translator.regions.resnet,
            "resnet_digest": translator.regions.digest,
            "list_size": self.list_size,
            "shape": asdict(translator.network.shape),
            "pieces": [json.loads(p.tokenizer.to_str()) for p in (translator.source_pieces, translator.target_pieces)],
            "support": self.support and [self.support.sources.names, self.support.targets.names],
        }
        modules = {_NETWORK: translator.network, _SUPPORT: self.support}
        files = {name: safetensors.torch.save(module.state_dict()) for name, module in modules.items() if module}
        files[_MANIFEST] = json.dumps(manifest).encode()
        return {name: np.frombuffer(content, np.uint8) for name, content in files.items()}

    @classmethod
    def from_data(cls, data: Mapping[str, Array]) -> Self:
        """Undo `to_data`. The variable VANDA_RESNET says where the scorer's ResNet is, if that has moved."""
        try:
            manifest = json.loads(data[_MANIFEST].tobytes())
            if (manifest["format"], manifest["version"]) != (_FORMAT, _VERSION):
                reason = f"the scorer has format version {manifest['version']}, and this release reads {_VERSION}"
                raise VandaError(reason + "; upgrade vanda-py")
            network, support = _modules(manifest, data)
            source, target = (Pieces(Tokenizer.from_str(json.dumps(each))) for each in manifest["pieces"])
            regions = Regions(
                os.environ.get("VANDA_RESNET") or manifest["resnet"], digest=manifest.get("resnet_digest", "")
            )
            return cls(Translator(network, source, target, regions, manifest["system"]), support, manifest["list_size"])
        except (ValueError, LookupError, TypeError, RuntimeError, safetensors.SafetensorError) as error:
            raise VandaError(f"the scorer's files are missing or damaged ({error!r:.200})") from None


def _by_word(words: Sequence[str], attention: Array) -> list[dict[str, Any]]:
    return [
        {"word": word, "none": float(row[0]), "cells": row[1:].reshape(SIDE, SIDE).tolist()}
        for word, row in zip(words, attention.astype(float).round(4), strict=True)
    ]


def _modules(manifest: Mapping[str, Any], files: Mapping[str, Array]) -> tuple[Network, SupportModel | None]:
    with seeded(0):  # Making a module draws random numbers, which would disturb the caller's.
        network, support = Network(Shape(**manifest["shape"])), None
        if manifest["support"]:
            sources, targets = manifest["support"]
            support = SupportModel(sources, targets, network.shape.channels)
    for name, module in ((_NETWORK, network), (_SUPPORT, support)):
        if module:
            module.load_state_dict(safetensors.torch.load(files[name].tobytes()))
            module.to(best_device()).eval()
    return network, support
