"""The transforms as functions. Those on geometry return the kind of image that they got."""

import warnings
from typing import Any

import numpy as np
from PIL import Image

from paddle_ref.core import checks
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.eager.ops import creation
from paddle_ref.eager.tensor import Tensor
from paddle_ref.importing.stand_ins import missing_names as _missing_names
from paddle_ref.nn import functional
from paddle_ref.vision.transforms import images, resampling
from paddle_ref.vision.transforms.colors import (
    adjust_brightness,
    adjust_contrast,
    adjust_hue,
    adjust_saturation,
    to_grayscale,
)
from paddle_ref.vision.transforms.margins import pad, rotate

__all__ = [
    "adjust_brightness",
    "adjust_contrast",
    "adjust_hue",
    "adjust_saturation",
    "center_crop",
    "crop",
    "hflip",
    "normalize",
    "pad",
    "resize",
    "rotate",
    "to_grayscale",
    "to_tensor",
]

_PIL_METHODS = ("nearest", "bilinear", "bicubic", "box", "lanczos", "hamming")
_TENSOR_METHODS = ("nearest", "bilinear", "bicubic", "area")


def resize(img: Any, size: Any, interpolation: str = "bilinear") -> Any:
    """Resize an image. ``size`` is the new height and width, or the length of the shorter side."""
    old_height, old_width = images.size_of("resize", img)
    height, width = images.height_and_width("resize", size)
    if not old_height or not old_width:
        raise InvalidArgument("resize: the image is empty.")
    if np.ndim(size) == 0:
        shorter = min(old_height, old_width)
        height, width = height * old_height // shorter, width * old_width // shorter

    if isinstance(img, Image.Image):
        checks.one_of("resize", "interpolation for a PIL image", interpolation, _PIL_METHODS)
        return img.resize((width, height), Image.Resampling[interpolation.upper()])
    if isinstance(img, np.ndarray):
        checks.one_of("resize", "interpolation for an array", interpolation, resampling.METHODS)
        return resampling.resize_array(img, height, width, interpolation)
    mode = interpolation.lower()
    checks.one_of("resize", "interpolation for a tensor", mode, _TENSOR_METHODS)
    batch = _as_float(img).reshape([-1, *img.shape[-3:]])
    resized = functional.interpolate(batch, size=[height, width], mode=mode)
    return creation.as_type(resized.reshape([*img.shape[:-2], height, width]), img.dtype)


def crop(img: Any, top: int, left: int, height: int, width: int) -> Any:
    """Cut a rectangle out of an image. Beyond its edges, a PIL image is filled with black, while an
    array or a tensor is cut short.
    """
    images.size_of("crop", img)
    if isinstance(img, Image.Image):
        return img.crop((left, top, left + width, top + height))
    if top < 0 or left < 0:
        raise InvalidArgument(f"crop: row {top}, column {left} is outside the image.")
    rows, columns = slice(top, top + height), slice(left, left + width)
    return img[..., rows, columns] if isinstance(img, Tensor) else img[rows, columns]


def center_crop(img: Any, output_size: Any) -> Any:
    """Cut a region of size ``output_size`` from the middle of an image."""
    old_height, old_width = images.size_of("center_crop", img)
    height, width = images.height_and_width("center_crop", output_size)
    if not isinstance(img, Image.Image) and (height > old_height or width > old_width):
        raise InvalidArgument(
            f"center_crop: {height} by {width} pixels do not fit an image of "
            f"{old_height} by {old_width}. Resize it first."
        )
    top, left = round((old_height - height) / 2), round((old_width - width) / 2)
    return crop(img, top, left, height, width)


def hflip(img: Any) -> Any:
    """Mirror an image, so that left and right are swapped."""
    images.size_of("hflip", img)
    if isinstance(img, Image.Image):
        return img.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    return img.flip([-1]) if isinstance(img, Tensor) else img[:, ::-1].copy()


def to_tensor(pic: Any, data_format: str = "CHW") -> Tensor:
    """8-bit pixels become float32 from 0 to 1. Others, and those of a tensor, stay as they are."""
    images.size_of("to_tensor", pic)
    channels_first = images.is_channels_first("to_tensor", data_format)
    if isinstance(pic, Tensor):
        return pic if channels_first else pic.transpose([1, 2, 0])
    if isinstance(pic, Image.Image) and pic.mode == "1":
        pic = pic.convert("L")
    pixels = images.with_channels(pic)
    if pixels.dtype == np.uint8:
        pixels = pixels * np.float32(1 / 255)
    elif pixels.dtype.kind == "u":  # a 16-bit image; tensors have no such dtype
        pixels = pixels.astype(np.int32 if pixels.itemsize == 2 else np.int64)
    return creation.to_tensor(pixels.transpose(2, 0, 1) if channels_first else pixels)


def normalize(img: Any, mean: Any, std: Any, data_format: str = "CHW", to_rgb: bool = False) -> Any:
    """``(img - mean) / std`` for each channel. A PIL image becomes an array.

    As in Paddle, ``to_rgb`` reverses the last axis of an array, and leaves a tensor alone.
    """
    images.size_of("normalize", img)
    shape = (-1, 1, 1) if images.is_channels_first("normalize", data_format.upper()) else (1, 1, -1)
    mean, std = (np.asarray(values, np.float32).reshape(shape) for values in (mean, std))
    if isinstance(img, Image.Image):
        img = np.asarray(img, np.float32)
    try:
        np.broadcast_shapes(tuple(img.shape), mean.shape, std.shape)
    except ValueError:
        raise InvalidArgument(
            f"normalize: {mean.size} means and {std.size} deviations do not fit an image of shape "
            f"{list(img.shape)} in the format {data_format}. Check data_format, or put ToTensor "
            "or Transpose first."
        ) from None

    if isinstance(img, Tensor):
        img = _as_float(img)
        mean, std = (creation.to_tensor(values, img.dtype, img.place) for values in (mean, std))
    elif to_rgb:
        if data_format.upper() == "CHW":
            warnings.warn("With CHW, to_rgb mirrors the image, as in Paddle.", stacklevel=2)
        img = img[..., ::-1]
    return (img - mean) / std


def _as_float(img: Tensor) -> Tensor:
    return img if img.dtype.kind == "float" else img.astype("float32")


__getattr__ = _missing_names(globals())
