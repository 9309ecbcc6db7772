"""Keeps rules from losing or inventing a number.

A number that both sides of a pair have is a mask, and is safe. This is about the other words with digits.
"""

from __future__ import annotations

import numpy as np

from vanda_py.runtime.arrays import Array, Ragged
from vanda_py.text.numbers import digits
from vanda_py.text.tokens import MASK_OPEN
from vanda_py.training.numbered import Text

_LEAST_LINES, _LEAST_SHARE = 3, 0.6


def unrendered(own: Text, other: Text, places: Array, other_places: Array) -> Array:
    """Say of each token of a text whether it has digits, but no link to a word that is known to render them.

    Link i joins `places[i]` and `other_places[i]`, both counted through the whole text. A word renders a
    numeral if it has the same digits, or is linked to it in several lines and seldom to any other numeral.
    """
    spelled = [digits(word) if MASK_OPEN not in word and not word.isalpha() else "" for word in own.words]
    is_numeral = np.array(list(map(bool, spelled)), bool)[own.lines.values]
    links = np.flatnonzero(is_numeral[places])
    numerals, words = own.lines.values[places[links]], other.lines.values[other_places[links]]
    pairs, numbers = np.unique(np.column_stack([numerals, words]), axis=0, return_inverse=True)
    numbers = numbers.ravel()
    lines = np.unique(np.column_stack([numbers, _fingerprints(own.lines)[own.lines.owners[places[links]]]]), axis=0)
    counts = np.bincount(lines[:, 0], minlength=len(pairs))
    is_usual = (counts >= _LEAST_LINES) & (counts >= _LEAST_SHARE * np.bincount(pairs[:, 1], counts)[pairs[:, 1]])
    is_word = np.array([any(map(str.isalnum, other.words[word])) for word in pairs[:, 1].tolist()], bool)
    is_same = np.array([spelled[numeral] == digits(other.words[word]) for numeral, word in pairs.tolist()], bool)
    is_numeral[places[links[(is_same | (is_usual & is_word))[numbers]]]] = False
    return is_numeral


def _fingerprints(lines: Ragged) -> Array:
    """A line that the corpus repeats is no further evidence."""
    return np.bincount(lines.owners, (lines.values + 1.0) * (lines.positions + 1) ** 2, lines.size).astype(np.int64)
