"""Where and how the networks run."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

import torch

from vanda_py.runtime.parallel import available_cores


def best_device() -> torch.device:
    """Return a CUDA device if there is one, and else the processor."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def mixed_precision(device: torch.device) -> torch.autocast:
    """Multiply in bfloat16 where the hardware does so itself. Emulating it is slower than single precision."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


def working_type(device: torch.device) -> torch.dtype:
    """Return the type in which matrices are being multiplied."""
    return torch.get_autocast_dtype(device.type) if torch.is_autocast_enabled(device.type) else torch.float32


@contextlib.contextmanager
def threads(count: int | None) -> Iterator[None]:
    """Let PyTorch use this many threads, or all cores, for the calling thread's work."""
    before = torch.get_num_threads()
    torch.set_num_threads(count or available_cores())
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed PyTorch, and afterwards give the caller's random numbers back."""
    with torch.random.fork_rng([torch.cuda.current_device()] if torch.cuda.is_available() else []):
        torch.manual_seed(seed)
        yield
