"""The features that cdec, Joshua and Moses run without being asked: counts of words and of unknown words."""

from __future__ import annotations

import functools
from collections.abc import Container, Sequence

from vanda_py.features.counts import SourceWordCount, WordCount
from vanda_py.features.ngram import NgramModel
from vanda_py.features.protocol import BaseFeature
from vanda_py.formats.tables.dialects import PER_WORD, Dialect


@functools.cache
def _word_counts(name: str, per_word: float) -> tuple[WordCount, ...]:
    """Always the same objects, so that the output product knows them again."""
    return WordCount(name, per_word), SourceWordCount("SourceWordPenalty", PER_WORD)


def with_counts(features: Sequence[BaseFeature], dialect: Dialect, weighted: Container[str]) -> list[BaseFeature]:
    """Return a model's features with the counts that have a weight, unless the model has its own of that name."""
    own = {feature.name for feature in features}
    counts = _word_counts(*dialect.word_penalty)
    result: list[BaseFeature] = [count for count in counts if count.name in weighted and count.name not in own]
    language_models = [feature for feature in features if isinstance(feature, NgramModel)]
    for feature in features:
        result.append(feature)
        if isinstance(feature, NgramModel) and not feature.classes:
            always = dialect.always_counts_unknown_words
            name = None if always else dialect.language_model(language_models.index(feature))[1]
            unknown = feature.unknown_word_count(name)
            result += [unknown] * ((always or unknown.name in weighted) and unknown.name not in own)
    return result
