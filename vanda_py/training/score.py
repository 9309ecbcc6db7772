"""Scores translations with sacrebleu."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from vanda_py.errors import VandaError

METRICS = ("bleu", "chrf", "ter")


@dataclass(frozen=True)
class Score:
    """One metric's verdict on a system and, if there is one, on a baseline."""

    name: str
    score: float
    signature: str
    """sacrebleu's record of the settings."""
    baseline: float | None = None
    p_value: float | None = None
    """Of the paired bootstrap test of no difference (Koehn 2004)."""

    def __str__(self) -> str:
        against = "" if self.baseline is None else f"  baseline {self.baseline:.2f}  p = {self.p_value:.4f}"
        return f"{self.name:<5} {self.score:6.2f}{against}  {self.signature}"


def score(
    hypotheses: Sequence[str],
    *references: Sequence[str],
    metrics: Sequence[str] = METRICS,
    tokenize: str = "none",
    baseline: Sequence[str] | None = None,
    samples: int = 1000,
) -> list[Score]:
    """Score lines against one or more references, and against another system's lines if `baseline` is given.

    `tokenize` names one of sacrebleu's tokenisers for BLEU: "none" for tokenised text, "13a" for raw text.
    """
    from sacrebleu.metrics.bleu import BLEU
    from sacrebleu.metrics.chrf import CHRF
    from sacrebleu.metrics.ter import TER
    from sacrebleu.significance import PairedTest

    for lines in references:
        for system in (hypotheses, hypotheses if baseline is None else baseline):
            if len(lines) != len(system):
                raise VandaError(f"there are {len(system):,} hypotheses, but {len(lines):,} references")
    if not references or not hypotheses:
        raise VandaError("there is nothing to score")
    if not set(metrics) <= set(METRICS) or tokenize not in BLEU.TOKENIZERS:
        raise VandaError(f"the metrics are {', '.join(METRICS)}, and the tokenisers {', '.join(BLEU.TOKENIZERS)}")
    kinds: dict[str, Any] = {"bleu": lambda: BLEU(tokenize=tokenize, force=True), "chrf": CHRF, "ter": TER}
    scores = []
    for metric in (kinds[name]() for name in metrics):
        if baseline is None:
            result = metric.corpus_score(hypotheses, references)
            scores.append(Score(result.name, result.score, str(metric.get_signature())))
            continue
        systems = [("baseline", baseline), ("system", hypotheses)]
        signatures, results = PairedTest(systems, {"metric": metric}, references, "bs", samples)()
        [(name, signature)] = signatures.items()
        theirs, ours = results[name]
        assert not isinstance(theirs, str) and not isinstance(ours, str)
        # sacrebleu counts only samples that differ by more, and so calls two equal scores significant.
        p_value = 1.0 if ours.score == theirs.score else ours.p_value
        scores.append(Score(name, ours.score, str(signature), theirs.score, p_value))
    return scores
