"""The three kinds of image: PIL's, arrays with channels last, and tensors with channels first."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image

from paddle_ref.core import checks
from paddle_ref.core.errors import InvalidType, Mismatch
from paddle_ref.eager.ops.creation import to_tensor
from paddle_ref.eager.ops.manipulation import stack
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


def changed(op: str, image: Any, function: Callable[[np.ndarray], np.ndarray]) -> Any:
    """Apply a function of an array [H, W, C]. The result has the kind and dtype of ``image``."""
    size_of(op, image)
    if isinstance(image, Tensor) and image.ndim == 4:
        return stack([changed(op, each, function) for each in image])
    pixels = (
        np.moveaxis(image.numpy(), 0, -1) if isinstance(image, Tensor) else with_channels(image)
    )
    result = function(pixels)
    if pixels.dtype.kind in "iu" and result.dtype.kind == "f":
        result = result.round().clip(np.iinfo(pixels.dtype).min, np.iinfo(pixels.dtype).max)
    result = result.astype(pixels.dtype)
    if isinstance(image, Tensor):
        return to_tensor(np.moveaxis(result, -1, 0), place=image.place)
    result = result[..., 0] if np.ndim(image) == 2 and result.shape[-1] == 1 else result
    if isinstance(image, np.ndarray):
        return result
    picture = image.resize(result.shape[1::-1])  # it has the mode and the palette
    picture.frombytes(Image.fromarray(result).tobytes())
    return picture
