"""From a trained model and its corpus to a model with a scorer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from vanda_py.algebras.strings import StringAlgebra
from vanda_py.core.lines import require_lines
from vanda_py.core.vocabulary import tokenize
from vanda_py.corpus.exact_matches import ExactMatches
from vanda_py.errors import VandaError, progress, warn
from vanda_py.formats.files import PathLike
from vanda_py.model import Model
from vanda_py.text.steps import TextProcessing
from vanda_py.training.checkpoints import reserve_checkpoints
from vanda_py.training.flaws import check_corpus, check_development_set
from vanda_py.training.tuning.tune import check_references, tune
from vanda_py.visual.corpus import Corpus, checked_images
from vanda_py.visual.fitting import Development, fit, stored_regions
from vanda_py.visual.hardware import threads
from vanda_py.visual.images import Image
from vanda_py.visual.recipe import NMT, Recipe
from vanda_py.visual.regions import DEFAULT_RESNET, Regions, is_ready_made
from vanda_py.visual.scorer import AGREEMENT, NEURAL_MODEL, VisualScorer
from vanda_py.visual.support import ImageSupport, train_support

# ImageSupport is a likelihood ratio, so it starts with about the weight of all that scores the choice of a word.
_STARTING_WEIGHTS = {NEURAL_MODEL: 10.0, AGREEMENT: 1.0, ImageSupport.name: 20.0}


def _as_read(words_of: Callable[[str], list[str]], lines: Sequence[str]) -> list[str]:
    """Return lines in the words that the scorer will meet in the search."""
    return [" ".join(words_of(line.rstrip("\r\n"))) for line in lines]


def _prepared(corpus: Corpus, text: TextProcessing) -> Corpus:
    sources, targets = _as_read(text.source_words, corpus.sources), _as_read(text.target_words, corpus.targets)
    lines = zip([*sources, *targets], [*corpus.sources, *corpus.targets], strict=True)
    if corpus.alignments is not None and any(len(tokenize(new)) != len(tokenize(old.rstrip())) for new, old in lines):
        raise VandaError("ready-made alignments count tokens, so they need a model for tokenised text")
    return replace(corpus, sources=sources, targets=targets)


def train_scorer(
    model: Model,
    corpus: Corpus,
    dev_sources: Sequence[str],
    *dev_references: Sequence[str],
    dev_images: Sequence[Image | None] | None = None,
    recipe: Recipe | None = None,
    regions: Regions | None = None,
    jobs: int | None = None,
    checkpoints: PathLike | None = None,
) -> Model:
    """Return the model with a new scorer, and with all weights tuned again.

    Text is as the model takes it. With a `checkpoints` directory, a repeated call goes on
    after the last finished epoch.
    """
    sides = list(model.grammar.interpretations.items())[:2]
    if [name for name, each in sides if isinstance(each.algebra, StringAlgebra)] != [model.source, model.target]:
        raise VandaError("a scorer needs a model that translates from its first string interpretation to its second")
    require_lines("each text", corpus.sources, corpus.targets, dev_sources, *dev_references)
    check_references(dev_sources, dev_references)
    if not dev_references or not dev_sources:
        raise VandaError("a scorer needs a development set, with at least one reference for each sentence")
    check_corpus(corpus.sources, corpus.targets)
    check_development_set(corpus.sources, corpus.targets, dev_sources, dev_references)
    text, corpus = model.text, _prepared(corpus, model.text)
    recipe = recipe or Recipe()
    # Regions from our ResNet would mean nothing to a network that has seen only another's.
    has_pixels = any(image is not None and not is_ready_made(image) for image in corpus.images or ())
    regions = regions or Regions(DEFAULT_RESNET if has_pixels else None)
    system = corpus.system(recipe.system)
    dev_images = checked_images(None if system == NMT else dev_images, dev_sources)
    if system != NMT and all(image is None for image in dev_images):
        warn(f"the development set has no images, so the weight of {ImageSupport.name} cannot be tuned")

    pairs = corpus.pairs(system, jobs)
    stored = stored_regions([*(pair.image for pair in pairs), *dev_images], regions, jobs)
    pairs = [pair._replace(image=image) for pair, image in zip(pairs, stored, strict=False)]
    references = [_as_read(text.target_words, lines) for lines in dev_references]
    dev = Development(_as_read(text.source_words, dev_sources), references, stored[len(pairs) :])
    with reserve_checkpoints(checkpoints), threads(jobs):
        translator, support = fit(pairs, dev, system, recipe, regions, checkpoints), None
        if system != NMT:
            progress.info("learning which words the regions support ...")
            support = train_support(pairs, translator, recipe.seed)

    if system != NMT:  # Where the corpus has several translations of a segment, the image should choose.
        parts = (ExactMatches(each.memory, False) if isinstance(each, ExactMatches) else each for each in model.parts)
        model = replace(model, parts=tuple(parts))
    scorer = VisualScorer(translator, support, recipe.list_size)
    names = [*(feature.name for feature in scorer.features()), *scorer.rescorers()[0].names]
    weights = {name: weight for name, weight in model.weights.items() if name not in _STARTING_WEIGHTS}
    weights |= {name: _STARTING_WEIGHTS[name] for name in names}
    start = replace(model, weights=weights).with_scorer(replace(scorer, memory={}))
    rounds, k = recipe.rounds, recipe.list_size
    weights = tune(start, dev_sources, *dev_references, rounds=rounds, k=k, jobs=jobs, contexts=dev.images)
    return replace(model, weights=weights).with_scorer(scorer)


def translate_alone(model: Model, lines: Sequence[str], images: Sequence[Image | None] | None = None) -> list[str]:
    """Translate with the network of a model's scorer, without the grammar."""
    if not isinstance(model.scorer, VisualScorer):
        raise VandaError("the model has no scorer; add one with train-scorer")
    require_lines("lines", lines)
    text = model.text
    outputs = model.scorer.translator.translate(_as_read(text.source_words, lines), images)
    return [text.finish(output, text.prepare(line)) for output, line in zip(outputs, lines, strict=True)]
