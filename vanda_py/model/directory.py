"""Model directories: `model.json` holds the settings and weights, and names one archive of arrays."""

from __future__ import annotations

import contextlib
import glob
import json
import math
import re
import shutil
import time
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vanda_py.algebras import ALGEBRAS
from vanda_py.core.forest import RuleList
from vanda_py.core.grammar import FEATURE, LINK, Binarization, Grammar
from vanda_py.core.interpretation import Interpretation
from vanda_py.core.vocabulary import Vocabulary
from vanda_py.errors import FormatError, VandaError
from vanda_py.features.context_lexicon import ContextLexicon, LexiconTables
from vanda_py.features.ngram import NgramModel
from vanda_py.features.ngram_tables import CONTEXT, TRANSITION, NgramTables
from vanda_py.formats.files import PathLike, read_text, temporary_sibling, write_atomically
from vanda_py.formats.tables.dialects import CDEC, DIALECTS
from vanda_py.model.archive import Archive, checksum, write_archive
from vanda_py.products.ranking import RANK_TYPES, Ranks
from vanda_py.products.trie import TRIE_NODE, Trie, trie_of
from vanda_py.text.processing import TextProcessing

FORMAT, VERSION = "vanda-py model", 2
MANIFEST = "model.json"
_NGRAM_TYPES: tuple[Any, ...] = (CONTEXT, TRANSITION, np.int32, np.int64)
_LEXICON_TYPES = (np.int32, np.float32, np.int32, np.int32, np.float32)
_ABANDONED_SECONDS = 3600
_SCORER_NAME = re.compile(r"scorer-[0-9a-f]{8}")
_SETTINGS = ("weights", "source", "target", "pop_limit", "beam", "max_span", "dialect")
_ADDED_IN_VERSION_2 = {"scorer": None, "dialect": CDEC.name}
_ARCHIVE_NAME = re.compile(r"arrays-([0-9a-f]{8})\.bin")


class StoredRanks(NamedTuple):
    """The order of each bundle's rules, and what it holds for."""

    ranks: Ranks
    grammar: Grammar
    language_models: Sequence[NgramModel]
    source: str
    target: str


class Contents(NamedTuple):
    """What a model directory holds."""

    grammar: Grammar
    language_models: Sequence[NgramModel]
    weights: dict[str, float]
    source: str
    target: str
    pop_limit: int | None
    beam: float | None
    max_span: int | None
    text: TextProcessing
    lexicon: ContextLexicon | None
    scorer: Path | None
    """The folder of a stored scorer."""
    dialect: str
    ranks: StoredRanks | None


def _is_limit(value: Any) -> bool:
    return value is None or (type(value) is int and value > 0)


def _are_weights(value: Any) -> bool:
    return isinstance(value, dict) and all(type(w) in (int, float) and abs(w) < math.inf for w in value.values())


_FIELDS: dict[str, Callable[[Any], object]] = {
    "weights": _are_weights,
    "source": lambda value: isinstance(value, str),
    "target": lambda value: isinstance(value, str),
    "pop_limit": _is_limit,
    "beam": lambda value: value is None or (type(value) in (int, float) and value > 0),
    "max_span": _is_limit,
    "dialect": lambda value: isinstance(value, str) and value in DIALECTS,
    "scorer": lambda value: value is None or (isinstance(value, str) and _SCORER_NAME.fullmatch(value)),
    "archive": lambda value: isinstance(value, str) and _ARCHIVE_NAME.fullmatch(value),
    "archive_bytes": lambda value: type(value) is int and value > 8,
}


def check_destination(directory: PathLike, overwrite: bool) -> None:
    """Raise the error that writing a model there would."""
    path = Path(directory)
    if path.exists() and not path.is_dir():
        raise FormatError("this exists and is not a directory", path)
    if not overwrite and path.is_dir() and any(path.iterdir()):
        raise FormatError("the directory is not empty; choose another, or ask to overwrite (--force)", path)


def write_model_directory(
    contents: Contents, directory: PathLike, overwrite: bool = False, write_scorer: Callable[[Path], None] | None = None
) -> None:
    """Write a model. An earlier one stays whole until the new one is, and other files are left alone."""
    check_destination(directory, overwrite)
    grammar, language_models, text, lexicon = (
        contents.grammar,
        contents.language_models,
        contents.text,
        contents.lexicon,
    )
    trie = trie_of(grammar, contents.source)
    tree = {
        "grammar": _grammar_tree(grammar),
        "index": {
            "on": contents.source,
            "nodes": trie.nodes,
            "rules": trie.rule_list.rules,
            "scores": trie.rule_list.scores,
            "root_count": trie.root_count,
            "depth": trie.depth,
        },
        "ranks": contents.ranks and {"on": contents.ranks.target, "arrays": contents.ranks.ranks},
        "text": text.to_json(),
        "lexicon": lexicon
        and {"sources": lexicon.sources.names, "targets": lexicon.targets.names, "tables": lexicon.model},
        "language_models": [
            {"name": m.name, "words": m.words.names, "tables": m.tables, "classes": m.classes and dict(m.classes)}
            for m in language_models
        ],
    }
    target = Path(directory).resolve()
    staging = temporary_sibling(target / "new" if target.exists() else target)
    try:
        _remove_abandoned(staging)
        staging.mkdir(parents=True)
        write_archive(tree, staging / "archive")
        archive = (staging / "archive").rename(staging / f"arrays-{checksum(staging / 'archive')}.bin")
        manifest = {
            "format": FORMAT,
            "version": VERSION,
            **{name: getattr(contents, name) for name in _SETTINGS},
            "scorer": None,
        }
        manifest |= {"archive": archive.name, "archive_bytes": archive.stat().st_size}
        if write_scorer:
            (staging / "scorer").mkdir()
            write_scorer(staging / "scorer")
            manifest["scorer"] = (staging / "scorer").rename(staging / _scorer_name(staging / "scorer")).name
        with write_atomically(staging / MANIFEST) as file:
            file.write(json.dumps(manifest, ensure_ascii=False, indent=2) + "\n")
        _publish(staging, manifest, target)
    except OSError as error:
        raise FormatError(f"cannot be written: {error.strerror or error}", directory) from None
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _remove_abandoned(staging: Path) -> None:
    """Remove the staging folders of writers that were killed. A recent one may still be in use."""
    pattern = glob.escape(staging.name.rsplit(".", 2)[0]) + "." + "[0-9a-f]" * 8 + ".tmp"
    for other in staging.parent.glob(pattern):
        with contextlib.suppress(OSError):
            if time.time() - other.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(other)


def _scorer_name(folder: Path) -> str:
    """Name a scorer's folder after its files, so that a new one can be written beside the old."""
    listing = [f"{path.name} {checksum(path)}" for path in sorted(folder.glob("[!.]*")) if path.is_file()]
    return f"scorer-{zlib.crc32(' '.join(listing).encode()):08x}"


def _publish(staging: Path, manifest: dict[str, Any], target: Path) -> None:
    """Move the parts in, then the manifest that names them, and only then remove the earlier parts."""
    if not target.exists():
        staging.rename(target)
        return
    earlier = manifest
    with contextlib.suppress(FormatError):
        earlier = _read_manifest(target)
    (staging / manifest["archive"]).replace(target / manifest["archive"])
    for path in (staging / manifest["scorer"]).iterdir() if manifest["scorer"] else ():
        (target / manifest["scorer"]).mkdir(exist_ok=True)
        path.replace(target / manifest["scorer"] / path.name)
    (staging / MANIFEST).replace(target / MANIFEST)
    if earlier["archive"] != manifest["archive"]:
        (target / earlier["archive"]).unlink(missing_ok=True)
    if earlier["scorer"] not in (None, manifest["scorer"]):
        shutil.rmtree(target / earlier["scorer"], ignore_errors=True)


def _read_manifest(directory: Path) -> dict[str, Any]:
    path = directory / MANIFEST
    if not path.exists():
        if any(directory.glob("slice_*")):
            raise FormatError("this is a packed grammar of Joshua; bring a text table in cdec's format", directory)
        raise FormatError(f"this is not a model directory: it has no {MANIFEST}", directory)
    try:
        manifest = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise FormatError(
            f"not valid JSON: {getattr(error, 'msg', error)}", path, getattr(error, "lineno", None)
        ) from None
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise FormatError("this does not describe a model of vanda-py", path)
    manifest = _ADDED_IN_VERSION_2 | manifest
    if manifest.get("version") not in (1, VERSION):
        reason = f"the model has format version {manifest.get('version')}, and this release reads up to {VERSION}"
        raise FormatError(reason + "; upgrade vanda-py", path)
    for name, is_valid in _FIELDS.items():
        if name not in manifest or not is_valid(manifest[name]):
            raise FormatError(f"{name!r} is missing or invalid", path)
    return manifest


def read_model_directory(directory: PathLike) -> Contents:
    """Open a model. Its arrays stay on disk, mapped into memory."""
    manifest = _read_manifest(Path(directory))
    path = Path(directory, manifest["archive"])
    try:
        archive = Archive(path, manifest["archive_bytes"], path.stem.removeprefix("arrays-"))
    except OSError as error:
        raise FormatError(f"cannot be read: {error.strerror or error}", path) from None
    try:
        return _read_contents(archive, manifest, Path(directory))
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError):
        raise FormatError("the file does not hold the arrays of a model", path) from None


def _read_contents(archive: Archive, manifest: dict[str, Any], directory: Path) -> Contents:
    grammar, index = _read_grammar(archive, archive.tree["grammar"]), archive.tree["index"]
    for side in ("source", "target"):
        if manifest[side] not in grammar.interpretations:
            raise FormatError(f"{side!r} names no interpretation of the grammar", Path(directory, MANIFEST))
    rule_list = RuleList(archive.array(index["rules"]), archive.array(index["scores"], np.float64))
    trie = Trie(archive.array(index["nodes"], TRIE_NODE), rule_list, index["root_count"], index["depth"])
    trie_of(grammar, index["on"], stored=trie)
    models = [
        NgramModel(
            Vocabulary(model["words"]),
            NgramTables(*map(archive.array, model["tables"], _NGRAM_TYPES)),
            model["name"],
            model["classes"],
        )
        for model in archive.tree["language_models"]
    ]
    lexicon = archive.tree["lexicon"]
    if lexicon:
        tables = LexiconTables(*map(archive.array, lexicon["tables"], _LEXICON_TYPES))
        lexicon = ContextLexicon(Vocabulary(lexicon["sources"]), Vocabulary(lexicon["targets"]), tables)
    settings = {name: manifest[name] for name in _SETTINGS}
    if ranks := archive.tree.get("ranks"):
        ranks = StoredRanks(
            Ranks(*map(archive.array, ranks["arrays"], RANK_TYPES)), grammar, models, index["on"], ranks["on"]
        )
    settings["ranks"] = ranks
    settings["scorer"] = scorer = manifest["scorer"] and Path(directory, manifest["scorer"])
    if scorer and _scorer_name(scorer) != scorer.name:
        raise FormatError("the scorer's files are missing or damaged", scorer)
    return Contents(grammar, models, text=TextProcessing.from_json(archive.tree["text"]), lexicon=lexicon, **settings)


def _grammar_tree(grammar: Grammar) -> dict[str, Any]:
    for name, each in grammar.interpretations.items():
        if ALGEBRAS.get(each.algebra.name) != each.algebra:
            raise VandaError(f"a model directory holds built-in algebras only, and [{name}] has another")
    binarization = grammar.binarization
    return {
        **{
            name: getattr(grammar, name)
            for name in ("finals", "heads", "children", "labels", "glue", "features", "links")
        },
        **{name: getattr(grammar, name).names for name in ("states", "label_names", "feature_names")},
        "weights": dict(grammar.weights),
        "copies_known_words": grammar.copies_known_words,
        "interpretations": {
            name: {
                "algebra": each.algebra.name,
                "symbols": each.symbols.names,
                "images": each.images,
                "yields": each.yields,
                "nonlinear": grammar.nonlinear(name),
            }
            for name, each in grammar.interpretations.items()
        },
        "binarization": binarization and {**binarization._asdict(), "source": _grammar_tree(binarization.source)},
    }


def _read_grammar(archive: Archive, tree: dict[str, Any]) -> Grammar:
    pieces = tree["binarization"]
    grammar = Grammar(
        states=Vocabulary(tree["states"]),
        finals=tuple(tree["finals"]),
        heads=archive.array(tree["heads"]),
        children=archive.ragged(tree["children"]),
        label_names=Vocabulary(tree["label_names"]),
        labels=archive.array(tree["labels"]),
        glue=archive.array(tree["glue"], bool),
        feature_names=Vocabulary(tree["feature_names"]),
        features=archive.ragged(tree["features"], FEATURE),
        links=archive.ragged(tree["links"], LINK),
        interpretations={
            name: Interpretation(
                ALGEBRAS[each["algebra"]],
                Vocabulary(map(tuple, each["symbols"])),
                archive.ragged(each["images"]),
                archive.ragged(each["yields"]),
            )
            for name, each in tree["interpretations"].items()
        },
        weights=tree["weights"],
        copies_known_words=tree.get("copies_known_words", True),
        binarization=pieces
        and Binarization(
            _read_grammar(archive, pieces["source"]),
            archive.array(pieces["origins"]),
            archive.ragged(pieces["slots"]),
        ),
    )
    for name, each in tree["interpretations"].items():
        deleting, copying = (archive.array(rules, np.int64) for rules in each["nonlinear"])
        grammar.nonlinear(name, stored=(deleting, copying))
    return grammar
