"""Translates the development set with the tuned model, to report its score and to calibrate the confidence."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence

from vanda_py.corpus.confidence import Confidence
from vanda_py.errors import VandaError, progress
from vanda_py.model import Model
from vanda_py.runtime.parallel import Jobs, Workers
from vanda_py.training.score import score

_MOST_LINES = 2000
_LEAST_GARBLED, _GARBLED_ONE_IN = 5, 50


def calibrated(model: Model, sources: Sequence[str], *references: Sequence[str], jobs: Jobs = None) -> Model:
    """Return the model with a confidence."""
    filled = [line for line, wanted in enumerate(zip(*references, strict=True)) if any(map(str.strip, wanted))]
    lines, decoder = filled[:: 1 + len(filled) // _MOST_LINES], model.decoder()
    found = decoder.decode_all([sources[line] for line in lines], None if isinstance(jobs, Workers) else jobs)
    derivations = {line: derivation for line, derivation in zip(lines, found, strict=True) if derivation}
    if not derivations:
        return model
    outputs = [decoder.output(derivation) for derivation in derivations.values()]
    wanted = [[side[line].rstrip("\r\n") for line in derivations] for side in references]
    bleu, chrf = score(outputs, *wanted, metrics=["bleu", "chrf"])
    progress.info(f"on {len(outputs):,} lines of the development set: BLEU {bleu.score:.2f}, chrF {chrf.score:.2f}")
    examples = list(derivations.values())
    qualities = [_quality(output, own) for output, *own in zip(outputs, *wanted, strict=True)]
    # A few lines spelled backwards show what text is worth that the model knows nothing of.
    for line in list(derivations)[: max(_LEAST_GARBLED, len(derivations) // _GARBLED_ONE_IN)]:
        with contextlib.suppress(VandaError):
            garbled = decoder.decode(sources[line].strip()[::-1])
            qualities.append(_quality(decoder.output(garbled), [side[line] for side in references]))
            examples.append(garbled)
    return model.with_parts(Confidence.fit(examples, qualities))


def _quality(output: str, references: Sequence[str]) -> float:
    from sacrebleu.metrics.chrf import CHRF

    return float(CHRF().sentence_score(output, [each for each in references if each.strip()]).score) / 100
