"""From parallel text to a tuned model: the stages of training in a row."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, replace

from vanda_py.core.lines import require_lines
from vanda_py.errors import VandaError
from vanda_py.formats.corpus import Links, PackedLinks
from vanda_py.formats.files import PathLike
from vanda_py.model import Model
from vanda_py.runtime.arrays import Array
from vanda_py.runtime.parallel import Jobs
from vanda_py.training.assembly import Written, remembering, untuned_model
from vanda_py.training.budget import advising_for
from vanda_py.training.calibration import calibrated
from vanda_py.training.checkpoints import Checkpoints, reserve_checkpoints
from vanda_py.training.flaws import check_corpus, check_development_set
from vanda_py.training.held_out import split_for_tuning
from vanda_py.training.numbered import checked_links, parallel_texts, usable_pairs
from vanda_py.training.preparation import Corpus
from vanda_py.training.recipe import Recipe
from vanda_py.training.subword_trial import with_helpful_subwords
from vanda_py.training.tuning.search_settings import best_pop_limit
from vanda_py.training.tuning.tune import check_references, tune
from vanda_py.training.workspace import Workspace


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
    recipe: Recipe | None = None,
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
    recipe = recipe or Recipe()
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
    with (
        reserve_checkpoints(checkpoints),
        advising_for(sources, targets, monolingual),
        Workspace(jobs, memory, scratch) as workspace,
    ):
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
        model = untuned_model(corpus, Written(sources, targets, usable), recipe, stages, **means)
        del corpus
        stages = stages.depending_on(recipe.rounds, dev)
        weights = stages.data("tuning", lambda: tune(model, *dev, rounds=recipe.rounds, jobs=jobs, scratch=scratch))
    model = replace(model, weights=weights)
    if recipe.rounds:
        model = replace(model, pop_limit=best_pop_limit(model, *dev, jobs=jobs))
    return remembering(calibrated(model, *dev, jobs=jobs))


def _checked(
    sources: Sequence[str], targets: Sequence[str], alignments: Sequence[Links] | None
) -> tuple[Array, PackedLinks | None]:
    """Return the numbers of the usable pairs, and the links."""
    texts = parallel_texts(sources, targets)
    return usable_pairs(*texts), None if alignments is None else PackedLinks(checked_links(*texts, alignments))
