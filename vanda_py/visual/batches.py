"""Groups sentences of like length, and pads them into tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from vanda_py.runtime.arrays import Array

_USUAL_PIECES = 40  # Batches of longer sentences hold fewer of them.


def batches(lengths: Sequence[float], with_image: Sequence[bool], size: int) -> list[list[int]]:
    """Return the numbers of the sentences in each batch. Either all in a batch have an image, or none has."""
    groups: list[list[int]] = []
    for number in np.lexsort((lengths, with_image)).tolist():
        last = groups[-1] if groups else []
        has_room = len(last) < size and len(last) * lengths[number] < size * _USUAL_PIECES
        if last and has_room and with_image[last[0]] == with_image[number]:
            last.append(number)
        else:
            groups.append([number])
    return groups


def padded(rows: Sequence[Array | Sequence[Any]], device: torch.device) -> Tensor:
    """Stack arrays, filling each up with zeros to the largest extent in every dimension."""
    arrays = list(map(np.asarray, rows))
    stacked = np.zeros((len(arrays), *np.max([array.shape for array in arrays], axis=0)), arrays[0].dtype)
    for row, array in zip(stacked, arrays, strict=True):
        row[tuple(map(slice, array.shape))] = array
    return torch.from_numpy(stacked).to(device)
