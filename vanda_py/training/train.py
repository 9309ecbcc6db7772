"""From parallel text to a tuned model: the stages of training in a row."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from vanda_py.core import limits
from vanda_py.core.lines import require_lines
from vanda_py.core.parts import Part
from vanda_py.errors import VandaError
from vanda_py.formats.corpus import Links, PackedLinks
from vanda_py.formats.files import PathLike
from vanda_py.formats.tables.dialects import CDEC
from vanda_py.grammar.table_limit import limit_table
from vanda_py.model import Model
from vanda_py.runtime.arrays import Array
from vanda_py.runtime.parallel import Jobs
from vanda_py.training.align.aligner import align_packed
from vanda_py.training.checkpoints import Checkpoints, reserve_checkpoints
from vanda_py.training.flaws import check_corpus, check_development_set
from vanda_py.training.held_out import split_for_tuning
from vanda_py.training.lexicon import train_context_lexicon
from vanda_py.training.ngrams.kneser_ney import estimate_lm, pruning_for
from vanda_py.training.ngrams.word_classes import estimate_class_lm
from vanda_py.training.numbered import checked_links, parallel_texts, usable_pairs
from vanda_py.training.preparation import Corpus
from vanda_py.training.rules.extract import MAX_RULES, extract
from vanda_py.training.subword_trial import with_helpful_subwords
from vanda_py.training.text_steps import READING_WEIGHTS
from vanda_py.training.tuning.tune import check_references, tune
from vanda_py.training.workspace import Workspace

_STARTING_WEIGHTS = {
    "LanguageModel": 3.0,
    "LanguageModel_OOV": -2.0,
    "ClassModel": 2.0,
    "WordPenalty": -4.5,
    "ContextLexicon": 6.0,
    **READING_WEIGHTS,
}


@dataclass(frozen=True)
class Recipe:
    """The settings of `train`. The defaults were chosen on Multi30k's validation set."""

    symmetrize: str = "posterior"
    max_rules: int | None = MAX_RULES
    smooth: bool = True
    table_limit: int = 30
    order: int = 5
    prune: tuple[int, ...] | None = None
    """As for `estimate_lm`. By default, a text of a million words or more loses long n-grams that it has once."""
    classes: int = 100
    """The number of word classes for a second language model, or 0 for none."""
    class_order: int = 7
    class_prune: tuple[int, ...] = (0, 0, 0, 1)
    rare_words: bool = True
    """Whether rare source words are also read as compounds and as forms of known words."""
    context_lexicon: bool = True
    rounds: int = 8
    pop_limit: int = 100
    seed: int = 0

    def __post_init__(self) -> None:
        if not all(1 <= order <= limits.NGRAM_ORDER for order in (self.order, self.class_order)):
            raise VandaError(f"the order must be from 1 to {limits.NGRAM_ORDER}")


def train(
    sources: Sequence[str],
    targets: Sequence[str],
    dev_sources: Sequence[str] | None = None,
    *dev_references: Sequence[str],
    monolingual: Sequence[str] = (),
    alignments: Sequence[Links] | None = None,
    tokenize: tuple[str | None, str | None] | None = None,
    tokenized: bool = False,
    protect: Sequence[str] = (),
    recipe: Recipe = Recipe(),
    jobs: Jobs = None,
    checkpoints: PathLike | None = None,
    memory: int | None = None,
    scratch: PathLike | None = None,
) -> Model:
    """Return a translator learned from parallel lines, tuned on a development set or on held-out pairs.

    `monolingual` is further target text for the language models. The text may be raw or tokenised:
    `tokenize` only names its two languages, `tokenized` splits it at blanks alone, and `protect` has regular
    expressions for further spans that must come out unchanged.

    With a `checkpoints` directory, a repeated call skips the finished stages.
    Temporary files go there too, unless `scratch` names a directory. `memory` is a budget in bytes.
    """
    require_lines("each text", sources, targets, dev_sources, *dev_references, monolingual)
    if tokenize is not None and (isinstance(tokenize, str) or len(tokenize) != 2):
        raise VandaError('tokenize takes two language codes, such as ("de", "en")')
    if (dev_sources is None) != (not dev_references):
        raise VandaError("a development set needs both sources and references")
    tokenized |= alignments is not None
    protect = [protect] if isinstance(protect, str) else protect
    if tokenized and protect:
        raise VandaError("tokenised text and ready-made alignments leave no room for protected spans")
    check_references(dev_sources or (), dev_references)
    usable, links = _checked(sources, targets, alignments)
    if len(usable) < 1 + (dev_sources is None):
        raise VandaError("there are too few sentence pairs to train on")
    check_corpus(sources, targets)
    if dev_sources is not None:
        check_development_set(sources, targets, dev_sources, dev_references)
    dev = [] if dev_sources is None else [dev_sources, *dev_references]
    usable, dev = split_for_tuning(sources, targets, usable, dev, recipe.seed)
    with reserve_checkpoints(checkpoints), Workspace(jobs, memory, scratch) as workspace:
        # Within a budget, the finished stages wait on disk.
        directory = workspace.path if checkpoints is None and memory is not None else checkpoints
        texts = sources, targets, monolingual, links.lines() if links else (), map(str, usable.tolist())
        stages = Checkpoints(directory, [tokenized, protect, asdict(replace(recipe, rounds=0))], texts)
        corpus = Corpus(
            [sources[n].rstrip("\r\n") for n in usable],
            [targets[n].rstrip("\r\n") for n in usable],
            [line for line in monolingual if line.strip(" \t\r\n")],
            links and PackedLinks(links.rows.take(usable)),
        )
        scratch = scratch or stages.folder
        means = {"jobs": jobs, "memory": memory, "scratch": scratch}
        if tokenized:
            corpus = corpus.normalized()
        else:
            corpus = corpus.segmented(tokenize, protect, workspace.cluster or 1)
            corpus, stages = with_helpful_subwords(corpus, dev, stages, **means)
        if recipe.rare_words:
            corpus = corpus.with_split_compounds()
        model = _untuned(corpus, recipe, stages, **means)
        del corpus
        stages = stages.depending_on(recipe.rounds, dev)
        weights = stages.data("tuning", lambda: tune(model, *dev, rounds=recipe.rounds, jobs=jobs, scratch=scratch))
    return replace(model, weights=weights)


def _checked(
    sources: Sequence[str], targets: Sequence[str], alignments: Sequence[Links] | None
) -> tuple[Array, PackedLinks | None]:
    """Return the numbers of the usable pairs, and the links."""
    texts = parallel_texts(sources, targets)
    return usable_pairs(*texts), None if alignments is None else PackedLinks(checked_links(*texts, alignments))


def _untuned(corpus: Corpus, recipe: Recipe, stages: Checkpoints, **means: Any) -> Model:
    """Run the stages before tuning. `means` are `jobs`, `memory` and `scratch`."""
    pairs, target_text = (corpus.sources, corpus.targets), [*corpus.targets, *corpus.monolingual]
    links = corpus.links or stages.links(
        "aligning", lambda: align_packed(*pairs, symmetrize=recipe.symmetrize, **means), *pairs
    )
    corpus = corpus.with_links(links)
    pairs, links = (corpus.sources, corpus.targets), corpus.links or links

    def rules() -> Model:
        grammar = extract(*pairs, links, max_rules=recipe.max_rules, smooth=recipe.smooth, **means)
        return Model(limit_table(grammar, recipe.table_limit), pop_limit=recipe.pop_limit, max_span=CDEC.max_span)

    parts: list[Part] = [*corpus.steps]
    model = stages.model("extracting rules", rules)
    empty = Model(model.grammar.select(np.zeros(0, int)))

    def stage(name: str, compute: Callable[[], Part]) -> None:
        parts.extend(stages.model(name, lambda: empty.with_parts(compute())).parts_of(Part))

    prune = pruning_for(sum(line.count(" ") + 1 for line in target_text)) if recipe.prune is None else recipe.prune
    stage("estimating the language model", lambda: estimate_lm(target_text, recipe.order, prune=prune, **means))
    if recipe.classes:
        classes = partial(estimate_class_lm, target_text, recipe.classes, recipe.class_order)
        stage("estimating the class model", lambda: classes(prune=recipe.class_prune, seed=recipe.seed, **means))
    if recipe.context_lexicon:
        lexicon = partial(train_context_lexicon, *pairs, links)
        stage("training the context lexicon", lambda: lexicon(seed=recipe.seed, memory=means["memory"]))
    model = model.with_parts(*parts)
    names = [name for name in (*model.feature_names(), "WordPenalty") if name not in model.weights]
    return model.with_parts(weights={name: _STARTING_WEIGHTS[name] for name in names})
