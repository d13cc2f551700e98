"""PaddleClas's transforms. Each takes an image (height, width, channels) and a random generator."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from numpy.random import Generator

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.tools.trainer.images import resize
from paddle_ref.tools.trainer.schema import Amount, Range, Share

Side = Annotated[int, Range(1, 8192)]
Size = tuple[Side, Side] | Side  # width first
Ratio = Annotated[float, Range(0.001, 1000)]


@dataclass(frozen=True)
class DecodeImage:
    to_rgb: bool = True
    channel_first: Literal[False] = False
    to_np: bool = True  # this and the next choose a library in PaddleClas
    backend: Literal["cv2", "pil"] = "cv2"

    def __call__(self, image: np.ndarray, rng: Generator) -> np.ndarray:
        return image if self.to_rgb else image[..., ::-1]


@dataclass(frozen=True, kw_only=True)
class _Resizing:
    interpolation: Literal["nearest", "bilinear", "bicubic"] = "bilinear"
    backend: Literal["cv2", "pil"] = "cv2"

    def _resized(self, image: np.ndarray, size: Size) -> np.ndarray:
        return resize(image, *_pair(size), self.interpolation, self.backend)


@dataclass(frozen=True)
class ResizeImage(_Resizing):
    size: Size | None = None
    resize_short: Side | None = None

    def __post_init__(self) -> None:
        if (self.size is None) == (self.resize_short is None):
            raise InvalidArgument("Give either size or resize_short.")

    def __call__(self, image: np.ndarray, rng: Generator) -> np.ndarray:
        height, width, _ = image.shape
        factor = (self.resize_short or 0) / min(height, width)
        return self._resized(image, self.size or (round(width * factor), round(height * factor)))


@dataclass(frozen=True)
class CropImage:
    size: Size

    def __call__(self, image: np.ndarray, rng: Generator) -> np.ndarray:
        width, height = _pair(self.size)
        top, left = (image.shape[0] - height) // 2, (image.shape[1] - width) // 2
        if min(top, left) < 0:
            found = f"{image.shape[1]} x {image.shape[0]}"
            raise InvalidArgument(f"CropImage cannot cut {width} x {height} out of {found} pixels.")
        return image[top : top + height, left : left + width]


@dataclass(frozen=True)
class RandCropImage(_Resizing):
    size: Size
    scale: tuple[Share, Share] = (0.08, 1.0)
    ratio: tuple[Ratio, Ratio] = (3 / 4, 4 / 3)

    def __call__(self, image: np.ndarray, rng: Generator) -> np.ndarray:
        height, width, _ = image.shape
        ratio = rng.uniform(min(self.ratio), max(self.ratio))
        largest = min(width / height / ratio, height / width * ratio)  # the share that still fits
        least, most = sorted(min(share, largest) for share in self.scale)
        area = width * height * rng.uniform(least, most)
        across, down = (max(int(math.sqrt(area * r)), 1) for r in (ratio, 1 / ratio))
        top, left = rng.integers(height - down + 1), rng.integers(width - across + 1)
        return self._resized(image[top : top + down, left : left + across], self.size)


@dataclass(frozen=True)
class RandFlipImage:
    flip_code: Literal[1, 0, -1] = 1

    def __call__(self, image: np.ndarray, rng: Generator) -> np.ndarray:
        axes = {1: (1,), 0: (0,), -1: (0, 1)}[self.flip_code]
        return np.flip(image, axes) if rng.integers(2) else image


@dataclass(frozen=True)
class NormalizeImage:
    scale: float = 1 / 255
    mean: tuple[float, ...] = (0.485, 0.456, 0.406)
    std: tuple[float, ...] = (0.229, 0.224, 0.225)
    order: Literal["", "hwc"] = ""
    channel_num: Literal[3] = 3
    output_fp16: bool = False  # AMP casts the batch in any case

    def __post_init__(self) -> None:
        if not all(self.std):
            raise InvalidArgument("std must not be 0.")

    def __call__(self, image: np.ndarray, rng: Generator) -> np.ndarray:
        channels = image.shape[2]
        if not {len(self.mean), len(self.std)} <= {1, channels}:
            raise InvalidArgument(
                f"NormalizeImage needs a mean and a std for {channels} channel(s), "
                "which is what Global.image_shape asks for."
            )
        mean, std = np.array(self.mean, np.float32), np.array(self.std, np.float32)
        return (image.astype(np.float32) * self.scale - mean) / std


@dataclass(frozen=True)
class ToCHWImage:
    def __call__(self, image: np.ndarray, rng: Generator) -> np.ndarray:
        return image  # `transformed` moves the channels, whether the list has this or not


Transform = (
    DecodeImage
    | ResizeImage
    | CropImage
    | RandCropImage
    | RandFlipImage
    | NormalizeImage
    | ToCHWImage
)


def transformed(image: np.ndarray, transforms: Sequence[Transform], rng: Generator) -> np.ndarray:
    """What a model takes: float32, with the channels first."""
    for transform in transforms:
        image = transform(image, rng)
    return np.ascontiguousarray(image.transpose(2, 0, 1), np.float32)


@dataclass(frozen=True)
class MixupOperator:
    """Blends each image of a batch with another, and their labels in the same proportion."""

    alpha: Amount = 1.0

    def __post_init__(self) -> None:
        if not self.alpha:
            raise InvalidArgument("alpha must be above 0.")

    def __call__(
        self, images: np.ndarray, labels: np.ndarray, classes: int, rng: Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        share, others = float(rng.beta(self.alpha, self.alpha)), rng.permutation(len(images))
        rows = (labels[:, None] == np.arange(classes)).astype(np.float32)
        return (
            share * images + (1 - share) * images[others],
            share * rows + (1 - share) * rows[others],
        )


def _pair(size: Size) -> tuple[int, int]:
    return size if isinstance(size, tuple) else (size, size)
