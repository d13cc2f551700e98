"""Resizing an array. Paddle hands that to OpenCV, so these are OpenCV's filters.

Unlike pillow's, they do not widen when the image shrinks. OpenCV computes 8-bit images in fixed
point, so its last bit may differ from ours.
"""

from collections.abc import Callable

import numpy as np

from paddle_ref.kernels.interpolation import cubic_weight

METHODS = ("nearest", "bilinear", "area", "bicubic", "lanczos")
Taps = tuple[np.ndarray, np.ndarray]  # for each new pixel, the old ones that it mixes, and weights

# The radius of each filter, and the weight of a pixel at a distance.
FILTERS: dict[str, tuple[int, Callable[[np.ndarray], np.ndarray]]] = {
    "bilinear": (1, lambda distance: 1 - distance),
    "bicubic": (2, cubic_weight),
    "lanczos": (4, lambda distance: np.sinc(distance) * np.sinc(distance / 4)),
}


def resize_array(image: np.ndarray, height: int, width: int, method: str) -> np.ndarray:
    """``image`` has rows, columns and perhaps channels. The result has its dtype."""
    old_height, old_width = image.shape[:2]
    if method == "nearest":
        return image[_nearest(old_height, height)][:, _nearest(old_width, width)]
    result = filtered(image, height, width, method)
    if image.dtype.kind in "iu":
        limits = np.iinfo(image.dtype)
        result = np.floor(result + 0.5).clip(limits.min, limits.max)
    return result.astype(image.dtype, order="C")


def filtered(image: np.ndarray, height: int, width: int, method: str) -> np.ndarray:
    """The resized image in floats, by any method that mixes pixels."""
    old_height, old_width = image.shape[:2]
    grows = height > old_height or width > old_width
    result = _mix_rows(image, _taps(old_height, height, method, grows)).swapaxes(0, 1)
    return _mix_rows(result, _taps(old_width, width, method, grows)).swapaxes(0, 1)


def _nearest(old: int, new: int) -> np.ndarray:
    return (np.arange(new) * (1 / (new / old))).astype(int).clip(max=old - 1)


def _taps(old: int, new: int, method: str, grows: bool) -> Taps:
    pixel, step = np.arange(new)[:, None], old / new
    if method != "area":
        radius, weight_at = FILTERS[method]
        centre = (pixel + 0.5) * step - 0.5
        sources = np.floor(centre).astype(int) + np.arange(1 - radius, radius + 1)
        weights = weight_at(np.abs(sources - centre))
    elif grows:  # then both axes mix two pixels only
        sources = pixel * old // new + np.arange(2)
        second = np.maximum(pixel + 1 - sources[:, 1:] * new / old, 0) % 1
        weights = np.hstack([1 - second, second])
    else:  # each old pixel counts by how much of it the new one covers
        sources = pixel * old // new + np.arange(int(step) + 2)
        covered = np.minimum(sources + 1, (pixel + 1) * step) - np.maximum(sources, pixel * step)
        weights = covered.clip(min=0)
    return sources.clip(0, old - 1), weights / weights.sum(axis=1, keepdims=True)


def _mix_rows(image: np.ndarray, taps: Taps) -> np.ndarray:
    sources, weights = taps
    weights = weights.astype(np.result_type(image.dtype, np.float32))
    result = np.zeros((len(sources), *image.shape[1:]), weights.dtype)
    for rows, weight in zip(sources.T, weights.T, strict=True):
        result += image[rows] * weight.reshape(-1, *[1] * (image.ndim - 1))
    return result
