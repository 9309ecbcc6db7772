"""Chooses how hard a tuned model searches."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from vanda_py.errors import progress
from vanda_py.model import Model
from vanda_py.runtime.parallel import Jobs, Workers
from vanda_py.training.score import score

_WIDER = 3
_FEWEST_LINES, _MOST_LINES = 200, 1000
_LEAST_CHANGED = 0.25  # The share of outputs that a wider search must change, for BLEU to be worth a look.
_LEAST_GAIN = 0.4  # In BLEU, for about twice the time.
_MOST_STEPS = 2


def best_pop_limit(model: Model, sources: Sequence[str], *references: Sequence[str], jobs: Jobs = None) -> int | None:
    """Return the model's pop limit, or a higher one if that clearly raises BLEU on the development set."""
    lines = [number for number, line in enumerate(sources) if line.strip()]
    lines, limit = lines[:: 1 + (len(lines) - 1) // _MOST_LINES], model.pop_limit
    if limit is None or len(lines) < _FEWEST_LINES:
        return limit
    threads = None if isinstance(jobs, Workers) else jobs

    def outputs(pop_limit: int, numbers: Sequence[int]) -> list[str]:
        decoder = replace(model, pop_limit=pop_limit).decoder()
        found = decoder.decode_all([sources[number] for number in numbers], threads)
        return [decoder.output(derivation) if derivation else "" for derivation in found]

    def bleu(pop_limit: int) -> float:
        wanted = ([side[number] for number in lines] for side in references)
        return score(outputs(pop_limit, lines), *wanted, metrics=["bleu"])[0].score

    sample = lines[:: len(lines) // (_FEWEST_LINES // 2)]
    changed = sum(map(str.__ne__, outputs(limit, sample), outputs(_WIDER * limit, sample)))
    if changed < _LEAST_CHANGED * len(sample):
        return limit
    best = bleu(limit)
    for _ in range(_MOST_STEPS):
        wider = bleu(_WIDER * limit)
        progress.info(f"pop limit {_WIDER * limit} in place of {limit} changes BLEU from {best:.2f} to {wider:.2f}")
        if wider < best + _LEAST_GAIN:
            break
        best, limit = wider, _WIDER * limit
    return limit
