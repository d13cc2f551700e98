"""The three kinds of image: PIL's, arrays with channels last, and tensors with channels first."""

from typing import Any

import numpy as np
from PIL import Image

from paddle_ref.core import checks
from paddle_ref.core.errors import InvalidType, Mismatch
from paddle_ref.eager.tensor import Tensor


def size_of(op: str, image: Any) -> tuple[int, int]:
    """The height and width. Anything but an image is refused."""
    if isinstance(image, Image.Image):
        return image.height, image.width
    if isinstance(image, np.ndarray) and image.ndim in (2, 3):
        return image.shape[0], image.shape[1]
    if isinstance(image, Tensor) and image.ndim in (3, 4):
        return image.shape[-2], image.shape[-1]
    shape = f" of shape {list(image.shape)}" if hasattr(image, "shape") else ""
    raise InvalidType(
        f"{op}: expected a PIL image, an array [H, W] or [H, W, C], or a tensor [C, H, W], "
        f"but got {type(image).__name__}{shape}."
    )


def height_and_width(op: str, size: Any) -> tuple[int, int]:
    """A size that the user gave. One number stands for a square."""
    sizes = checks.integers(op, "size", size) * (2 if np.ndim(size) == 0 else 1)
    if len(sizes) != 2 or min(sizes) < 1:
        raise Mismatch(f"{op}: size must be a positive integer or two of them, but it is {size}.")
    return sizes[0], sizes[1]


def with_channels(image: Any) -> np.ndarray:
    """A PIL image or an array as [H, W, C]."""
    array = np.asarray(image)
    return array[..., None] if array.ndim == 2 else array


def is_channels_first(op: str, data_format: str) -> bool:
    return checks.one_of(op, "data_format", data_format, ["CHW", "HWC"]) == "CHW"
