"""Writes an n-gram model in the ARPA format."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from vanda_py.errors import VandaError
from vanda_py.features.ngram import NgramModel
from vanda_py.features.ngram_tables import Level, levels_of
from vanda_py.formats.files import PathLike, write_atomically
from vanda_py.runtime.arrays import Array

_CHUNK = 1 << 16


def write_arpa(model: NgramModel, path: PathLike) -> None:
    """Write a model so that KenLM reads it too."""
    if model.classes:
        raise VandaError("an ARPA file cannot hold the classes of words")
    write_ngrams(levels_of(model.tables), model.words.names, path)


def write_ngrams(levels: Sequence[Level], vocabulary: Sequence[str], path: PathLike) -> None:
    """Write the n-grams of each order, whose words are indices into the vocabulary."""
    names = np.array(vocabulary, object)
    with write_atomically(path) as file:
        file.write("\\data\\\n" + "".join(f"ngram {n}={len(each.words)}\n" for n, each in enumerate(levels, 1)))
        for length, (_, words, probabilities, backoffs) in enumerate(levels, 1):
            file.write(f"\n\\{length}-grams:\n")
            line = "%.8g\t" + " ".join(["%s"] * length) + ("\t%.8g\n" if length < len(levels) else "%.0s\n")
            for start in range(0, len(words), _CHUNK):
                part = slice(start, start + _CHUNK)
                spelled = (names[column].tolist() for column in _columns(levels[:length], part))
                columns = (probabilities[part].tolist(), *spelled, backoffs[part].tolist())
                file.write("".join([line % row for row in zip(*columns, strict=True)]))
        file.write("\n\\end\\\n")


def _columns(levels: Sequence[Level], rows: slice | Array) -> list[Array]:
    """Return the words of some n-grams of the last level, position by position."""
    return [*_columns(levels[:-1], levels[-1].prefixes[rows]), levels[-1].words[rows]] if levels else []
