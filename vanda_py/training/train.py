"""From parallel text to a tuned model: the stages of training in a row."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from vanda_py.core.errors import VandaError, warn
from vanda_py.core.vocabulary import tokenize as split_words
from vanda_py.formats.corpus import Links
from vanda_py.formats.hiero import SOURCE, TARGET
from vanda_py.formats.text import PathLike
from vanda_py.model import DEFAULT_TABLE_SPAN, Model
from vanda_py.products.table_limit import limit_table
from vanda_py.text import rare_words
from vanda_py.text.processing import TextProcessing
from vanda_py.text.rare_words import RareWords
from vanda_py.text.tokenizer import Tokenizer
from vanda_py.training.align import align
from vanda_py.training.checkpoints import Checkpoints
from vanda_py.training.extract import MAX_RULES, extract
from vanda_py.training.kneser_ney import estimate_lm
from vanda_py.training.lexicon import train_context_lexicon
from vanda_py.training.text import parallel_texts, usable_pairs
from vanda_py.training.tune import check_references, tune
from vanda_py.training.word_classes import estimate_class_lm

_MOST_HELD_OUT = 1000
_STARTING_WEIGHTS = {
    "LanguageModel": 3.0,
    "LanguageModel_OOV": -2.0,
    "ClassModel": 2.0,
    "WordPenalty": -4.5,
    "ContextLexicon": 6.0,
    rare_words.SPLIT: 0.0,
    rare_words.VARIANT: -1.0,
    rare_words.RARITY: -0.5,
    rare_words.DISTANCE: -2.0,
}


@dataclass(frozen=True)
class Recipe:
    """The settings of `train`. The defaults were chosen on Multi30k's validation set."""

    symmetrize: str = "posterior"
    max_rules: int | None = MAX_RULES
    smooth: bool = True
    table_limit: int = 30
    order: int = 5
    classes: int = 100
    """The number of word classes for a second language model, or 0 for none."""
    class_order: int = 7
    rare_words: bool = True
    """Whether rare source words are also read as compounds and as forms of known words."""
    context_lexicon: bool = True
    rounds: int = 4
    pop_limit: int = 100
    seed: int = 0


def train(
    sources: Sequence[str],
    targets: Sequence[str],
    dev_sources: Sequence[str] | None = None,
    *dev_references: Sequence[str],
    monolingual: Sequence[str] = (),
    alignments: Sequence[Links] | None = None,
    tokenize: tuple[str, str] | None = None,
    recipe: Recipe = Recipe(),
    jobs: int | None = None,
    checkpoints: PathLike | None = None,
) -> Model:
    """Return a translator learned from parallel lines, tuned on a development set or on held-out pairs.

    `monolingual` is further target text for the language models. `tokenize` gives the two language
    codes of raw text. With a `checkpoints` directory, a repeated call skips the finished stages.
    """
    if (dev_sources is None) != (not dev_references):
        raise VandaError("a development set needs both sources and references")
    if alignments is not None and tokenize:
        raise VandaError("ready-made alignments count tokens, so they need text that is already tokenised")
    if alignments is not None and len(alignments) != len(sources):
        raise VandaError(f"there are {len(sources):,} source lines, but {len(alignments):,} lines of links")
    check_references(dev_sources or (), dev_references)
    usable = usable_pairs(*parallel_texts(sources, targets))
    if len(usable) < 1 + (dev_sources is None):
        raise VandaError("there are too few sentence pairs to train on")
    inputs = sources, targets, dev_sources, *dev_references, monolingual, alignments, tokenize, asdict(recipe)
    stages = Checkpoints(checkpoints, inputs)

    if dev_sources is None:
        count = min(_MOST_HELD_OUT, max(1, len(usable) // 10))
        held_out = np.sort(np.random.default_rng(recipe.seed).choice(usable, count, replace=False))
        warn(f"there is no development set, so {count:,} of the {len(usable):,} pairs are held out for tuning")
        dev_sources, dev_references = [sources[n] for n in held_out], ([targets[n] for n in held_out],)
        usable = np.setdiff1d(usable, held_out)
    sources, targets = ([side[n].rstrip("\r\n") for n in usable] for side in (sources, targets))
    alignments = alignments and [alignments[n] for n in usable]
    target_text, text = [*targets, *(line for line in monolingual if line.strip(" \t\r\n"))], TextProcessing()

    if tokenize:
        sides = stages.data("tokenising", lambda: list(map(_tokenized, tokenize, (sources, target_text))))
        text = TextProcessing(*(Tokenizer(**settings) for settings, _ in sides))  # type: ignore[arg-type]
        sources, target_text = (lines for _, lines in sides)
        targets = target_text[: len(targets)]
    if recipe.rare_words:
        words, sources, alignments = _split_compounds(sources, alignments)
        text = replace(text, rare_words=words)
    links = alignments or stages.data(
        "aligning", lambda: align(sources, targets, symmetrize=recipe.symmetrize, jobs=jobs)
    )

    def rules() -> Model:
        options: dict[str, Any] = {"max_rules": recipe.max_rules, "smooth": recipe.smooth, "scratch": stages.folder}
        grammar = limit_table(extract(sources, targets, links, jobs=jobs, **options), recipe.table_limit)
        return Model(grammar, (), dict(grammar.weights), SOURCE, TARGET, recipe.pop_limit, max_span=DEFAULT_TABLE_SPAN)

    def language_models() -> Model:
        models = [estimate_lm(target_text, recipe.order)]
        if recipe.classes:
            models.append(estimate_class_lm(target_text, recipe.classes, recipe.class_order, seed=recipe.seed))
        return replace(empty, language_models=models)

    def lexicon() -> Model:
        return replace(empty, lexicon=train_context_lexicon(sources, targets, links, seed=recipe.seed))

    model = stages.model("extracting rules", rules)
    # The other stages store their part in a model without rules.
    empty = replace(model, grammar=model.grammar.select(np.zeros(0, int)))
    model = replace(
        model, language_models=stages.model("estimating language models", language_models).language_models, text=text
    )
    if recipe.context_lexicon:
        model = replace(model, lexicon=stages.model("training the context lexicon", lexicon).lexicon)
    names = [*(feature.name for _, feature in model.features().terms), "WordPenalty", *text.feature_names()]
    model = replace(model, weights=model.weights | {name: _STARTING_WEIGHTS[name] for name in names})
    weights = stages.data("tuning", lambda: tune(model, dev_sources, *dev_references, rounds=recipe.rounds, jobs=jobs))
    return replace(model, grammar=model.grammar.with_weights(weights), weights=weights)


def _tokenized(language: str, lines: Sequence[str]) -> tuple[dict[str, Any], list[str]]:
    sentences = list(map(Tokenizer(language).split, lines))
    tokenizer = Tokenizer(language).trained(sentences)
    return asdict(tokenizer), [" ".join(tokenizer.truecase(tokens)) for tokens in sentences]


def _split_compounds(
    lines: Sequence[str], alignments: Sequence[Links] | None
) -> tuple[RareWords, list[str], list[Links] | None]:
    """Split the rare compounds of the source side. Each part inherits its word's links, if there are any."""
    words = RareWords.learn(Counter(word for line in lines for word in split_words(line)))
    split = functools.cache(words.split)
    new_lines, new_alignments = [], []
    for number, line in enumerate(lines):
        parts = list(map(split, split_words(line)))
        new_lines.append(" ".join(part for own in parts for part in own))
        if alignments is not None:
            spans = dict(enumerate(pairwise(accumulate(map(len, parts), initial=0))))
            # A link outside the sentence stays outside, for `extract` to refuse.
            new_alignments.append([(k, j) for i, j in alignments[number] for k in range(*spans.get(i, (-1, 0)))])
    counts = Counter(word for line in new_lines for word in split_words(line))
    return replace(words, counts=dict(counts)), new_lines, new_alignments or None
