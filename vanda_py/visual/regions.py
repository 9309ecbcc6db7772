"""Turns images into grids of region features with a frozen ResNet (He et al. 2016), and keeps them on disk."""

from __future__ import annotations

import hashlib
import importlib
import os
import threading
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from vanda_py.errors import FormatError, VandaError
from vanda_py.formats.files import PathLike, draft_of
from vanda_py.runtime.arrays import Array
from vanda_py.visual.grid import CELLS, SIDE
from vanda_py.visual.hardware import best_device
from vanda_py.visual.images import Image, read_pixels

DEFAULT_RESNET = "microsoft/resnet-50"

_MEAN, _DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)  # ImageNet's.
_CACHE_VERSION = 1


class Regions:
    """Gives an image's regions as half-precision floats: [cell, channel], with the cells row by row.

    `resnet` is a name on the Hugging Face hub or a folder; it is loaded only when an image is not
    in the cache. With None, only ready-made arrays are accepted. Threads may share one `Regions`.
    """

    def __init__(
        self, resnet: PathLike | None = DEFAULT_RESNET, cache: PathLike | None = None, digest: str = ""
    ) -> None:
        """`digest` is the one that a folder must have."""
        self.resnet = "" if not resnet else str(Path(resnet).resolve() if Path(resnet).is_dir() else resnet)
        user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
        self.cache = Path(cache or os.environ.get("VANDA_REGIONS") or Path(user_cache, "vanda-py", "regions"))
        self._loading, self._model = threading.Lock(), None
        self._expected = digest

    def __reduce__(self) -> tuple[Any, ...]:
        return Regions, (self.resnet, self.cache, self._expected)

    def __call__(self, image: Image) -> Array:
        if isinstance(image, np.ndarray):
            return _as_grid(image, "an array of regions")
        if not isinstance(image, str | os.PathLike):
            raise VandaError(f"an image is a path or an array of regions, not {type(image).__name__}")
        return _read_array(self.file(image))

    def file(self, image: PathLike) -> Path:
        """Return the `.npy` file with an image's regions, after computing them if need be."""
        if is_ready_made(image):
            return Path(image)
        if not self.resnet:
            raise FormatError("the scorer learned from ready-made regions, and needs a .npy file like them", image)
        stored = self._folder / f"{digest_of(image)}.npy"
        if not stored.exists():
            regions = self._compute(image)
            try:
                stored.parent.mkdir(parents=True, exist_ok=True)
                with draft_of(stored) as draft:
                    with draft.open("wb") as file:
                        np.save(file, regions)
                    draft.replace(stored)
            except OSError as error:
                reason = f"cannot be written: {error.strerror}; set VANDA_REGIONS to another folder"
                raise FormatError(reason, stored.parent) from None
        return stored

    @cached_property
    def _files_digest(self) -> str:
        files = sorted(Path(self.resnet).glob("*.safetensors")) if self.resnet and Path(self.resnet).is_dir() else []
        return " ".join(map(digest_of, files))

    @property
    def digest(self) -> str:
        """What tells the network from others, if it is a folder of the user's, whose files may change."""
        return self._expected or self._files_digest

    @cached_property
    def _folder(self) -> Path:
        if self._files_digest not in ("", self.digest):
            raise VandaError(f"{self.resnet} holds another network than the one that the scorer was trained with")
        name = self.digest or self.resnet
        return self.cache / hashlib.sha256(f"{_CACHE_VERSION} {name}".encode()).hexdigest()[:16]

    def _compute(self, image: PathLike) -> Array:
        standard = (read_pixels(image).astype(np.float32) / 255 - _MEAN) / _DEVIATION
        pixels = torch.from_numpy(standard)[None].permute(0, 3, 1, 2)
        with self._loading:
            model = self._model = self._model or _load_resnet(self.resnet)
        with torch.inference_mode():
            grid = model(pixels.to(best_device())).last_hidden_state.cpu().numpy()
        return _as_grid(grid[0].transpose(1, 2, 0), f"the output of {self.resnet}")


def is_ready_made(image: Image) -> bool:
    """Say whether an image is given by its regions, and not by its pixels."""
    return isinstance(image, np.ndarray) or Path(image).suffix.lower() == ".npy"


def digest_of(image: Image) -> str:
    """Return a name for the content of a file or array."""
    if isinstance(image, np.ndarray):
        return hashlib.sha256(f"{image.shape} {image.dtype}".encode() + image.tobytes()).hexdigest()[:32]
    try:
        with Path(image).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    except OSError as error:
        raise FormatError(f"cannot be read: {error.strerror}", image) from None


def _load_resnet(name: str) -> Any:
    transformers: Any = importlib.import_module("transformers")  # It takes seconds, and cached regions do without.

    transformers.logging.set_verbosity_error()  # It would report the classifier, which we do not use.
    transformers.logging.disable_progress_bar()
    try:
        model, report = transformers.ResNetModel.from_pretrained(name, use_safetensors=True, output_loading_info=True)
    except Exception as error:  # The hub client, safetensors and transformers share no other base.
        reason = str(error).partition("\n")[0]
        raise VandaError(f"the ResNet {name} cannot be loaded: {reason}") from None
    if report["missing_keys"]:
        raise VandaError(f"{name} is not a ResNet in the format of transformers")
    return model.to(best_device(), torch.float32, memory_format=torch.channels_last).eval()


def _read_array(path: Path) -> Array:
    try:
        # Mapping refuses pickles, and reads nothing before the shape is checked.
        array = np.lib.format.open_memmap(path, "r")
    except (OSError, ValueError) as error:
        raise FormatError(f"cannot be read as an array: {getattr(error, 'strerror', None) or error}", path) from None
    return _as_grid(array, str(path))


def _as_grid(array: Array, name: str) -> Array:
    grid = array[0] if array.ndim > 2 and len(array) == 1 else array
    if grid.shape[:-1] not in ((SIDE, SIDE), (CELLS,)) and grid.shape[1:] in ((SIDE, SIDE), (CELLS,)):
        grid = np.moveaxis(grid, 0, -1)
    if grid.shape[:-1] not in ((SIDE, SIDE), (CELLS,)) or not grid.size or grid.dtype.kind not in "fiu":
        raise VandaError(
            f"{name} holds {array.dtype} in the shape {array.shape}, "
            f"but regions are numbers in the shape ({SIDE}, {SIDE}, C), (C, {SIDE}, {SIDE}) or ({CELLS}, C)"
        )
    with np.errstate(over="ignore"):
        grid = np.array(grid, np.float16, order="C").reshape(CELLS, -1)
    # All bits of the exponent are set in infinities and NaNs; np.isfinite is slow on half precision.
    if (grid.view(np.uint16) & 0x7FFF).max() >= 0x7C00:
        raise VandaError(f"{name} holds numbers that are not finite, or beyond 65,504")
    return grid
