"""Advice on a memory budget that is too small. It names enough for the whole run, not just for the next step."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterable, Iterator

from vanda_py.errors import LimitError

# A bound on the measured peaks of training. Words, their pairs and n-grams grow more slowly than the text.
_FIXED_BYTES, _BYTES_FOR_ONE_MEGABYTE, _GROWTH = 250e6, 330e6, 0.6


class BudgetError(LimitError):
    """A step needs a budget of `needed` bytes."""

    def __init__(self, purpose: str, needed: float, remedy: str = "") -> None:
        super().__init__(purpose, needed, remedy)
        self.purpose, self.needed, self.remedy = purpose, needed, remedy

    def __str__(self) -> str:
        advice = f"raise it (--memory) to {math.ceil(self.needed * 1.1 / 2**30 * 10) / 10}G or more"
        return f"{self.purpose} does not fit the memory budget; {advice}{self.remedy and ', or ' + self.remedy}"


@contextlib.contextmanager
def advising_for(*texts: Iterable[str], besides: float = 0) -> Iterator[None]:
    """Raise the advice of a refusal to what all later steps on these texts should need, and `besides` bytes more."""
    try:
        yield
    except BudgetError as error:
        megabytes = sum(len(line.encode()) for lines in texts for line in lines) / 1e6
        forecast = _FIXED_BYTES + _BYTES_FOR_ONE_MEGABYTE * megabytes**_GROWTH + besides
        raise BudgetError(error.purpose, max(error.needed, forecast), error.remedy) from None
