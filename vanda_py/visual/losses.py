"""The terms of the paper's objective."""

from __future__ import annotations

import torch
from torch import Tensor

from vanda_py.visual.hardware import working_type

_LOGITS_AT_ONCE = {"cpu": 1 << 19, "cuda": 1 << 27}


def translation_loss(states: Tensor, embedding: Tensor, wanted: Tensor, smoothing: float) -> Tensor:
    """Return a term with the gradient of the mean smoothed cross entropy, and the value of the plain one.

    It works through a few rows at a time, so that the logits stay in the processor's cache.
    """
    with torch.no_grad():
        rows = max(16, _LOGITS_AT_ONCE[states.device.type] // len(embedding))
        total, by_states, by_embedding = states.new_zeros((), dtype=torch.float32), [], torch.zeros_like(embedding)
        dtype = working_type(states.device)
        weights = embedding.to(dtype)
        for own, pieces in zip(torch.split(states.to(dtype), rows), torch.split(wanted[:, None], rows), strict=True):
            errors = (own @ weights.T).softmax(-1)
            right = errors.gather(1, pieces)
            total -= right.float().clamp(min=1e-30).log().sum()
            errors = errors.scatter_(1, pieces, right - (1 - smoothing)).sub_(smoothing / len(embedding)).to(dtype)
            by_states.append(errors @ weights)
            by_embedding += errors.T @ own
    linear = (states * torch.cat(by_states)).sum() + (embedding * by_embedding).sum()
    return (linear - linear.detach() + total) / len(states)


def attention_loss(log_attention: Tensor, supervision: Tensor) -> Tensor:
    """Return the cross entropy of equations 6 and 8. Rows of zeros are not supervised and do not count."""
    return -(supervision * log_attention).sum() / supervision.sum().clamp(min=1)
