"""Reads model formats 1 and 2, which named each part, and gave an array as `[offset, length]` without its type."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from vanda_py.errors import FormatError
from vanda_py.features.context_lexicon import LexiconTables
from vanda_py.features.ngram_tables import Ngrams, NgramTables, build_tables
from vanda_py.model.integrity import checksum
from vanda_py.model.manifest import Manifest
from vanda_py.runtime.arrays import NONE, Array, Ragged, record
from vanda_py.text.accents import Accents

# These are the types of those files, whatever the code uses now.
_ROWS = ["i8", "i4"]
_GRAMMAR = {
    "heads": "i4",
    "labels": "i4",
    "glue": "?",
    "children": _ROWS,
    "features": ["i8", np.dtype([("name", "i4"), ("value", "f8")])],
    "links": ["i8", record(source="i4", target="i4")],
}
_INTERPRETATION = {"images": _ROWS, "yields": _ROWS, "nonlinear": ["i8", "i8"]}
_TRIE_FIELDS = ("symbol", "child", "root", "first_arc", "first_word", "first_rule", "size", "rank")
_TRIE = {"nodes": record(**dict.fromkeys(_TRIE_FIELDS, "i4")), "rules": "i4", "scores": "f8"}
_RANKS = {"arrays": ["i4", "f8", "f8", record(ranked="?", leader="i2", gain="f4")]}
_CONTEXT = record(backoff="f4", suffix="i4", length="i4", last="f4", alone="f8", followers="i8")
_NGRAMS = {"tables": [_CONTEXT, record(key="i8", probability="f4", next="i4"), "i4", "i8"]}
_LEXICON = {"tables": ["i4", "f4", "i4", "i4", "f4"]}


def upgraded(tree: dict[str, Any], content: Array, manifest: Manifest, directory: Path) -> dict[str, Any]:
    """Return the tree that the present format would have for the same model."""
    grammar = _grammar(tree["grammar"], content)
    binarization = grammar.pop("binarization")
    parts = [{"kind": kind, "data": data, "scorer": False} for kind, data in _parts(tree, content)]
    if isinstance(manifest.scorer, str):
        parts.append({"kind": "visual-scorer", "data": _scorer(directory / manifest.scorer), "scorer": True})
    indexes = {
        "source": tree["index"]["on"],
        "binarized": binarization and {**binarization, "grammar": grammar},
        "trie": _typed(tree["index"], _TRIE, content),
        "ranking": tree.get("ranks") and {"target": tree["ranks"]["on"], **_typed(tree["ranks"], _RANKS, content)},
    }
    rules = _grammar(binarization["source"], content) if binarization else grammar
    return {"grammar": rules, "parts": parts, "indexes": indexes}


def _typed(tree: Any, types: Any, content: Array) -> Any:
    """Replace references by arrays, wherever a tree of types has a type."""
    if isinstance(types, dict):
        return tree | {name: _typed(tree[name], own, content) for name, own in types.items()}
    if isinstance(types, list):
        return [_typed(*pair, content) for pair in zip(tree, types, strict=True)]
    offset, length = tree
    return np.frombuffer(content, types, length, offset)


def _grammar(tree: dict[str, Any], content: Array) -> dict[str, Any]:
    types: dict[str, Any] = _GRAMMAR | {"interpretations": dict.fromkeys(tree["interpretations"], _INTERPRETATION)}
    types |= {"binarization": {"origins": "i4", "slots": _ROWS}} if tree["binarization"] else {}
    return {"copies_known_words": True, **_typed(tree, types, content)}


def _parts(tree: dict[str, Any], content: Array) -> Iterator[tuple[str, Any]]:
    text = tree["text"]
    if text.get("escapes"):
        yield "joshua escapes", {}
    elif text["source_tokenizer"] or text["rare_words"]:
        yield "accents", asdict(Accents.of(text["rare_words"]["counts"] if text["rare_words"] else ()))
    if text["source_tokenizer"] or text["target_tokenizer"]:
        yield "moses tokenizers", {"source": text["source_tokenizer"], "target": text["target_tokenizer"]}
    if text["rare_words"]:
        yield "rare words", text["rare_words"]
    for model in tree["language_models"]:
        yield "n-grams", model | {"tables": _from_hashed(*_typed(model, _NGRAMS, content)["tables"])}
    if lexicon := tree["lexicon"]:
        yield "context lexicon", lexicon | {"tables": _from_padded(*_typed(lexicon, _LEXICON, content)["tables"])}


def _from_hashed(contexts: Array, transitions: Array, spellings: Array, header: Array) -> NgramTables:
    """N-grams were a hash table from `context << 32 | word`, and a list of the contexts with their words."""
    (order, begin, end), spellings = header.tolist(), spellings.reshape(len(contexts), -1)
    orders = []
    for length in range(1, spellings.shape[1] + 1):
        own = contexts["length"] == length
        orders.append(Ngrams(spellings[own, :length], contexts["last"][own], contexts["backoff"][own]))
    if order > 1:
        longest = transitions.compress(contexts["length"][transitions["key"] >> 32] == order - 1)
        words = np.column_stack([spellings[longest["key"] >> 32], longest["key"].astype(np.int32)])
        orders.append(Ngrams(words, longest["probability"], np.zeros(len(words))))
    return build_tables(orders, begin, end)


def _from_padded(choices: Array, priors: Array, sources: Array, targets: Array, weights: Array) -> LexiconTables:
    """Each word of the lexicon had room for 24 choices."""
    used = Ragged(np.arange(0, len(choices) + 1, 24), choices).where(choices != NONE)
    return LexiconTables(used.offsets, used.values, priors[choices != NONE], sources, targets, weights, 1.0)


def _scorer(folder: Path) -> dict[str, Array]:
    """The folder is named after the checksums of its files."""
    paths = [path for path in sorted(folder.glob("[!.]*")) if path.is_file()]
    listing = " ".join(f"{path.name} {checksum(path)}" for path in paths)
    if folder.name != f"scorer-{zlib.crc32(listing.encode()):08x}":
        raise FormatError("the scorer's files are missing or damaged", folder)
    return {path.name: np.fromfile(path, np.uint8) for path in paths}
