"""Exact match as a metric of sacrebleu, which then gives it a signature and a significance test."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import Any

from sacrebleu.metrics.base import Metric, Score, Signature

from vanda_py.algebras.brackets import parse_tree
from vanda_py.core.vocabulary import tokenize
from vanda_py.errors import VandaError


class ExactMatch(Metric):
    """The percentage of lines that have the words of a reference, or are the same tree however it is written."""

    _SIGNATURE_TYPE = Signature

    def __init__(self, lowercase: bool = False) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.lowercase = lowercase

    def _preprocess_segment(self, sent: str) -> str:
        line = " ".join(tokenize(sent.lower() if self.lowercase else sent))
        with contextlib.suppress(VandaError):
            if "(" in line:
                return str(parse_tree(line))
        return line

    def _extract_reference_info(self, refs: Sequence[str]) -> dict[str, Any]:
        return {"references": set(refs)}

    def _compute_segment_statistics(self, hypothesis: str, ref_kwargs: dict[str, Any]) -> list[int]:
        return [int(hypothesis in ref_kwargs["references"]), 1]

    def _compute_score_from_stats(self, stats: list[Any]) -> Score:
        matches, lines = stats
        return Score("Exact", float(100 * matches / lines))

    def _aggregate_and_compute(self, stats: list[list[Any]]) -> Score:
        return self._compute_score_from_stats([sum(column) for column in zip(*stats, strict=True)])
