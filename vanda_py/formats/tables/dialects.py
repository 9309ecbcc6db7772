"""The conventions in which cdec, Joshua and Moses differ. All three run on the same decoder."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from vanda_py.errors import VandaError

BEGIN, END = "<s>", "</s>"


class Fires(NamedTuple):
    """A feature, and the value that it gets each time."""

    name: str
    value: float


@dataclass(frozen=True)
class Dialect:
    """One decoder's feature names, signs, log base, glue and rule for unknown words."""

    name: str
    goal: str
    glue: Fires
    unknown_word: Fires
    word_penalty: Fires
    max_span: int
    tables: tuple[str, ...]
    """What the bare numbers of each table are named after. The last serves all further tables."""
    glue_table: str
    language_models: tuple[tuple[str, str], ...] = ()
    """The features for each model's probability and for its unknown words, where the weights name them."""
    lm_factor: float = 1.0
    """What log10 probabilities are multiplied by."""
    has_markers: bool = False
    """Whether glue rules spell out `<s>` and `</s>`, which then count as words."""
    copies_known_words: bool = True
    lattice_feature: str = "LatticeCost_{}"

    @property
    def final(self) -> str:
        """The state of a whole sentence."""
        return self.goal + END * self.has_markers

    def language_model(self, index: int) -> tuple[str, str]:
        """Return the features for a model's probability and for its count of unknown words."""
        if index < len(self.language_models):
            return self.language_models[index]
        if self.name == "cdec":
            name = f"LanguageModel{index + 1 if index else ''}"
            return name, f"{name}_OOV"
        return (f"lm_{index}", f"lm_{index}_oov") if self.name == "joshua" else (f"LM{index}", f"LM{index}_1")

    def column(self, table: str, index: int, count: int) -> str:
        """Return the feature of one of a rule's `count` bare numbers."""
        return table if self.name == "moses" and count == 1 else f"{table}_{index}"

    def for_weights(self, names: Iterable[str]) -> Dialect:
        """Return the dialect with the names that a user's weights give to tables and language models."""
        names = list(names)
        if self.name == "joshua":
            owners = dict.fromkeys(match[1] for match in map(JOSHUA_COLUMN.fullmatch, names) if match)
            return replace(self, tables=tuple(name for name in owners if name != self.glue_table) or self.tables)
        if self.name != "moses":
            return self
        tables, models = (
            sorted({match[1] for match in map(pattern.fullmatch, names) if match})
            for pattern in (MOSES_COLUMN, MOSES_LM)
        )
        glue = tables.pop() if len(tables) > 1 and tables[-1] in names else f"TranslationModel{len(tables) or 1}"
        return replace(
            self,
            tables=tuple(tables) or self.tables,
            glue_table=glue,
            glue=self.glue._replace(name=glue),
            language_models=tuple((name if name in names else f"{name}_0", f"{name}_1") for name in models),
        )


CDEC_COLUMN = re.compile(r"(PhraseModel)_[0-9]+")
JOSHUA_COLUMN = re.compile(r"(tm_.+)_[0-9]+")
MOSES_COLUMN = re.compile(r"((?:TranslationModel|PhraseDictionary[A-Za-z]*|ProbingPT)[0-9]+)(?:_[0-9]+)?")
MOSES_LM = re.compile(r"((?:KEN|SRI|IRST)?LM[0-9]+)(?:_[01])?")
MOSES_RULE_COUNT = "PhrasePenalty0"

# cdec's and Joshua's word penalty is the log10 of exp(-1) a word.
PER_WORD = -1 / math.log(10)

CDEC = Dialect(
    name="cdec",
    goal="S",
    glue=Fires("Glue", 1.0),
    unknown_word=Fires("PassThrough", 1.0),
    word_penalty=Fires("WordPenalty", PER_WORD),
    max_span=15,
    tables=("PhraseModel",),
    glue_table="PhraseModel",
)
JOSHUA = Dialect(
    name="joshua",
    goal="GOAL",
    glue=Fires("tm_glue_0", 1.0),
    unknown_word=Fires("OOVPenalty", -100.0),
    word_penalty=Fires("WordPenalty", PER_WORD),
    max_span=15,
    tables=("tm_pt",),
    glue_table="tm_glue",
    has_markers=True,
    lattice_feature="SourcePath",
)
MOSES = Dialect(
    name="moses",
    goal="S",
    glue=Fires("TranslationModel1", math.log(2.718)),
    unknown_word=Fires("UnknownWordPenalty0", -100.0),
    word_penalty=Fires("WordPenalty0", -1.0),
    max_span=20,
    tables=("TranslationModel0",),
    glue_table="TranslationModel1",
    lm_factor=math.log(10),
    has_markers=True,
    copies_known_words=False,
)
DIALECTS = {dialect.name: dialect for dialect in (CDEC, JOSHUA, MOSES)}


def dialect_named(name: str, weights: Iterable[str] = ()) -> Dialect:
    """Return a dialect, with the names that some weights give to its tables and language models."""
    if name not in DIALECTS:
        raise VandaError(f"there is no dialect {name!r}; there are {', '.join(DIALECTS)}")
    return DIALECTS[name].for_weights(weights)
