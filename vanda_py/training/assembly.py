"""The stages that make the parts of a model from prepared text."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from vanda_py.core.grammar import Grammar
from vanda_py.core.parts import Part
from vanda_py.corpus.aligner import estimate_jumps
from vanda_py.corpus.exact_matches import EXACT_MATCH, ExactMatches
from vanda_py.corpus.features import CloseMatch, LearnedLanguageModel
from vanda_py.corpus.memory import Memory
from vanda_py.corpus.rule_features import LEARNED
from vanda_py.corpus.transcript import Transcript
from vanda_py.formats.corpus import PackedLinks
from vanda_py.formats.tables.dialects import CDEC
from vanda_py.model import Model
from vanda_py.runtime.arrays import Array
from vanda_py.runtime.progress import share
from vanda_py.training.align.aligner import align_packed
from vanda_py.training.checkpoints import Checkpoints
from vanda_py.training.lexicon import train_context_lexicon
from vanda_py.training.ngrams.kneser_ney import estimate_lm, pruning_for
from vanda_py.training.ngrams.word_classes import estimate_class_lm
from vanda_py.training.numbered import NumberedLines, checked_links, parallel_texts
from vanda_py.training.preparation import Corpus
from vanda_py.training.recipe import Recipe
from vanda_py.training.rules.extract import STARTING_WEIGHTS, aligned_corpus, lexicon_of
from vanda_py.training.rules.indexing import index_rules
from vanda_py.training.text_steps import READING_WEIGHTS
from vanda_py.training.workspace import Workspace

_STARTING_WEIGHTS = {
    **STARTING_WEIGHTS,
    "LanguageModel": 3.0,
    "LanguageModel_OOV": -2.0,
    "ClassModel": 2.0,
    "WordPenalty": -4.5,
    "ContextLexicon": 6.0,
    CloseMatch.name: 0.4,
    **READING_WEIGHTS,
}
# No sentence that is tuned on can show what these are worth.
_MEMORY_WEIGHTS = {LEARNED: 4.0, LearnedLanguageModel.name: 1.0, EXACT_MATCH: 100.0}


class Written(NamedTuple):
    """All the lines as the user gave them, and which of them the prepared pairs are."""

    sources: Sequence[str]
    targets: Sequence[str]
    lines: Array


def untuned_model(corpus: Corpus, written: Written, recipe: Recipe, stages: Checkpoints, **means: Any) -> Model:
    """Run the stages before tuning. `means` are `jobs`, `memory` and `scratch`."""
    pairs, target_text = (corpus.sources, corpus.targets), corpus.targets
    if corpus.monolingual:
        target_text = NumberedLines([*corpus.targets, *corpus.monolingual])
    links = corpus.links or stages.links(
        "aligning", lambda: align_packed(*pairs, symmetrize=recipe.symmetrize, **means), *pairs
    )
    corpus = corpus.with_links(links)
    links = corpus.links or links
    model = stages.model("indexing the rules", lambda: _indexed(corpus, links, written, recipe, Workspace(**means)))
    [memory] = model.parts_of(Memory)
    memory.file = None  # It was loaded from a checkpoint, where nothing learned should go.
    parts: list[Part] = [*memory.text.steps, memory]
    empty = Model(
        Grammar.from_rules({name: each.algebra for name, each in model.grammar.interpretations.items()}, [], [])
    )

    def stage(name: str, compute: Callable[[], Part]) -> None:
        parts.extend(stages.model(name, lambda: empty.with_parts(compute())).parts_of(Part))

    prune = pruning_for(sum(line.count(" ") + 1 for line in target_text)) if recipe.prune is None else recipe.prune
    stage("estimating the language model", lambda: estimate_lm(target_text, recipe.order, prune=prune, **means))
    if recipe.classes:
        classes = partial(estimate_class_lm, target_text, recipe.classes, recipe.class_order)
        stage("estimating the class model", lambda: classes(prune=recipe.class_prune, seed=recipe.seed, **means))
    if recipe.context_lexicon:
        lexicon = partial(train_context_lexicon, corpus.sources, corpus.targets, links)
        stage("training the context lexicon", lambda: lexicon(seed=recipe.seed, memory=means["memory"]))
    model = replace(model, parts=(*parts, CloseMatch.of(memory)))
    names = [name for name in (*model.feature_names(), "WordPenalty") if name != LEARNED]
    return replace(model, weights={name: _STARTING_WEIGHTS[name] for name in names})


def _indexed(corpus: Corpus, links: PackedLinks, written: Written, recipe: Recipe, workspace: Workspace) -> Model:
    texts = parallel_texts(corpus.sources, corpus.targets)
    words, aligned = aligned_corpus(*texts, checked_links(*texts, links))
    with workspace:
        lexicon, transcript = lexicon_of(aligned, workspace), Transcript.of(written.sources, written.targets)
        lines = written.lines.astype(np.int32)
        memory = Memory(words, aligned, lexicon, estimate_jumps(aligned), transcript, lines, corpus.steps)
        with share(0.15, 0.9):
            rules = index_rules(memory, recipe.max_rules, recipe.table_limit, recipe.smooth, workspace)
    return Model(rules.grammar(STARTING_WEIGHTS), [memory], pop_limit=recipe.pop_limit, max_span=CDEC.max_span)


def remembering(model: Model) -> Model:
    """Return a tuned model with the parts that give back what it was trained on, and what it will learn."""
    [memory] = model.parts_of(Memory)
    parts = ExactMatches(memory), *model.parts, LearnedLanguageModel(memory)
    return replace(model, parts=parts, weights=model.weights | _MEMORY_WEIGHTS)
