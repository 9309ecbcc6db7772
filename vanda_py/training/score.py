"""Scores translations with sacrebleu."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from vanda_py.core.lines import require_lines
from vanda_py.errors import VandaError, progress, warn

if TYPE_CHECKING:
    from sacrebleu.metrics.base import Metric

METRICS = ("bleu", "chrf", "ter", "exact")

_SAMPLE_LINES = 2000
# A letter of a script that has no blanks between its words.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}]"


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
    metrics: Sequence[str] = ("bleu", "chrf", "ter"),
    tokenize: str | None = None,
    lowercase: bool = False,
    baseline: Sequence[str] | None = None,
    samples: int = 1000,
) -> list[Score]:
    """Score lines against one or more references, and against another system's lines if `baseline` is given.

    The `metrics` are "bleu", "chrf", "ter" and "exact". `tokenize` names one of sacrebleu's tokenisers for BLEU;
    by default it is the usual one for text like the references. A blank reference counts as a missing one.
    """
    require_lines("the translations, and each reference,", hypotheses, baseline, *references)
    for lines in references:
        for system in (hypotheses, hypotheses if baseline is None else baseline):
            if len(lines) != len(system):
                raise VandaError(f"there are {len(system):,} hypotheses, but {len(lines):,} references")
    if not references or not hypotheses:
        raise VandaError("there is nothing to score")
    names = [metrics] if isinstance(metrics, str) else metrics
    if tokenize is None:
        tokenize = usual_tokenizer([line for lines in references for line in lines])
        if tokenize != "none" and "bleu" in names:
            progress.info(f"the references are raw text, so BLEU uses sacrebleu's tokeniser {tokenize}")
    present = _without_blanks(references)
    return [_scored(_metric(name, tokenize, lowercase), hypotheses, present, baseline, samples) for name in names]


def usual_tokenizer(lines: Sequence[str]) -> str:
    """Return "none" for tokenised text, and for raw text the tokeniser that published figures use."""
    import regex

    sample = "\n".join(lines[:: 1 + len(lines) // _SAMPLE_LINES])

    def count(pattern: str) -> int:
        return len(regex.findall(pattern, sample, flags=regex.MULTILINE))

    if count(_UNSPACED) > count(r"\p{L}") / 4:
        touching, parted = count(f"{_UNSPACED}(?={_UNSPACED})"), count(f"{_UNSPACED} (?={_UNSPACED})")
        if parted >= touching / 10:
            return "none"
        if count(r"[\p{Hiragana}\p{Katakana}]") > count(_UNSPACED) / 10:
            return _japanese_tokenizer()
        return "zh" if count(r"\p{Han}") > count(_UNSPACED) / 2 else "char"
    # Tokenised text has a blank before its punctuation, except in abbreviations.
    touching, parted = (count(rf"{before}\p{{Terminal_Punctuation}}(?= |$)") for before in (r"\S", " "))
    return "13a" if touching > max(parted, sample.count("\n") / 50) else "none"


def _japanese_tokenizer() -> str:
    if find_spec("MeCab") and find_spec("ipadic"):
        return "ja-mecab"
    warn("Japanese is scored by characters; for the usual figure by words, install vanda-py with the extra [japanese]")
    return "char"


def _without_blanks(references: Sequence[Sequence[str]]) -> list[tuple[str | None, ...]]:
    """Mark blank references as missing. One would be the closest in length to any short translation."""
    rows: list[Sequence[str | None]] = []
    for row in zip(*references, strict=True):
        filled = [line if line.strip() else None for line in row]
        rows.append(filled if any(filled) else row)
    return list(zip(*rows, strict=True))


def _metric(name: str, tokenize: str, lowercase: bool) -> Metric:
    from sacrebleu.metrics.bleu import BLEU
    from sacrebleu.metrics.chrf import CHRF
    from sacrebleu.metrics.ter import TER

    from vanda_py.training.exact_match import ExactMatch

    if name not in METRICS or tokenize not in BLEU.TOKENIZERS:
        raise VandaError(f"the metrics are {', '.join(METRICS)}, and the tokenisers {', '.join(BLEU.TOKENIZERS)}")
    if name == "ter":
        is_unspaced = tokenize in ("zh", "ja-mecab", "char")
        return TER(normalized=is_unspaced, asian_support=is_unspaced)
    if name != "bleu":
        return CHRF(lowercase=lowercase) if name == "chrf" else ExactMatch(lowercase)
    try:
        return BLEU(lowercase=lowercase, tokenize=tokenize, force=True)
    except (RuntimeError, ImportError) as error:  # The tokeniser needs a package that is not installed.
        raise VandaError(" ".join(str(error).split())) from None


def _scored(
    metric: Metric, hypotheses: Sequence[str], references: Any, baseline: Sequence[str] | None, samples: int
) -> Score:
    if baseline is None:
        result = metric.corpus_score(hypotheses, references)
        return Score(result.name, result.score, str(metric.get_signature()))
    from sacrebleu.significance import PairedTest

    systems = [("baseline", baseline), ("system", hypotheses)]
    signatures, results = PairedTest(systems, {"metric": metric}, references, "bs", samples)()
    [(name, signature)] = signatures.items()
    theirs, ours = results[name]
    assert not isinstance(theirs, str) and not isinstance(ours, str)
    # sacrebleu counts only samples that differ by more, and so calls two equal scores significant.
    p_value = 1.0 if ours.score == theirs.score else ours.p_value
    return Score(name, ours.score, str(signature), theirs.score, p_value)
