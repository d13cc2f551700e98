"""The transforms as objects. Random ones draw as Paddle's do, from ``random`` and ``np.random``."""

import math
import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.errors import InvalidArgument, Mismatch, Unimplemented
from paddle_ref.eager.tensor import Tensor
from paddle_ref.vision.transforms import functional, images

Keys = Sequence[str] | None
CROP_ATTEMPTS = 10


class Compose:
    """Applies a list of transforms in order, each to the result of the one before."""

    def __init__(self, transforms: Sequence[Callable[[Any], Any]]) -> None:
        self.transforms = transforms

    def __call__(self, data: Any) -> Any:
        for transform in self.transforms:
            data = transform(data)
        return data

    def __repr__(self) -> str:
        return "Compose(" + "".join(f"\n    {each}" for each in self.transforms) + "\n)"


class BaseTransform:
    """Subclass it, and write ``_apply_image``.

    Given a tuple, it calls ``_apply_<key>`` on one field for each of ``keys``, and passes the
    others on. What ``_get_params`` returns is in ``params`` meanwhile.
    """

    def __init__(self, keys: Keys = None) -> None:
        self.keys = ("image",) if keys is None else keys
        if isinstance(self.keys, str):
            raise InvalidArgument(f"keys must be a list or a tuple, but it is {keys!r}.")
        self.params: Any = None

    def _get_params(self, inputs: tuple[Any, ...]) -> Any:
        return None

    def __call__(self, inputs: Any) -> Any:
        fields = list(inputs) if isinstance(inputs, tuple) else [inputs]
        self.params = self._get_params(tuple(fields))
        for position, key in enumerate(self.keys[: len(fields)]):
            if not hasattr(self, f"_apply_{key}"):
                raise Unimplemented(f"{type(self).__name__} does not define _apply_{key}.")
            fields[position] = getattr(self, f"_apply_{key}")(fields[position])
        return fields[0] if len(fields) == 1 else tuple(fields)


class Resize(BaseTransform):
    """Resizes an image. ``size`` is the new height and width, or the length of the shorter side."""

    def __init__(self, size: Any, interpolation: str = "bilinear", keys: Keys = None) -> None:
        super().__init__(keys)
        images.height_and_width("Resize", size)
        self.size, self.interpolation = size, interpolation

    def _apply_image(self, img: Any) -> Any:
        return functional.resize(img, self.size, self.interpolation)


class CenterCrop(BaseTransform):
    """Cuts a region of size ``size`` from the middle of an image."""

    def __init__(self, size: Any, keys: Keys = None) -> None:
        super().__init__(keys)
        self.size = images.height_and_width("CenterCrop", size)

    def _apply_image(self, img: Any) -> Any:
        return functional.center_crop(img, self.size)


class RandomResizedCrop(BaseTransform):
    """Cuts out a random region and resizes it. Its fraction of the area is within ``scale``, and
    its aspect ratio is within ``ratio``.
    """

    def __init__(
        self,
        size: Any,
        scale: Sequence[float] = (0.08, 1.0),
        ratio: Sequence[float] = (3 / 4, 4 / 3),
        interpolation: str = "bilinear",
        keys: Keys = None,
    ) -> None:
        super().__init__(keys)
        if not (0 <= scale[0] <= scale[1] and 0 < ratio[0] <= ratio[1]):
            raise Mismatch(
                "RandomResizedCrop: scale and ratio must each be a least and a greatest positive "
                f"value, but they are {scale} and {ratio}."
            )
        self.size = images.height_and_width("RandomResizedCrop", size)
        self.scale, self.ratio, self.interpolation = scale, ratio, interpolation

    def _apply_image(self, img: Any) -> Any:
        part = functional.crop(img, *self._box(*images.size_of("RandomResizedCrop", img)))
        return functional.resize(part, self.size, self.interpolation)

    def _box(self, rows: int, columns: int) -> tuple[int, int, int, int]:
        """The top, left, height and width of the part."""
        for _ in range(CROP_ATTEMPTS):
            area = np.random.uniform(self.scale[0], self.scale[1]) * (rows * columns)
            ratio = math.exp(np.random.uniform(math.log(self.ratio[0]), math.log(self.ratio[1])))
            height, width = round(math.sqrt(area / ratio)), round(math.sqrt(area * ratio))
            if 0 < height <= rows and 0 < width <= columns:
                top, left = random.randint(0, rows - height), random.randint(0, columns - width)
                return top, left, height, width
        # None fitted: take the largest central part that has an allowed ratio.
        height = max(min(rows, round(columns / self.ratio[0])), 1)
        width = max(min(columns, round(rows * self.ratio[1])), 1)
        return (rows - height) // 2, (columns - width) // 2, height, width


class RandomHorizontalFlip(BaseTransform):
    """Mirrors an image from left to right, with probability ``prob``."""

    def __init__(self, prob: float = 0.5, keys: Keys = None) -> None:
        super().__init__(keys)
        if not 0 <= prob <= 1:
            raise Mismatch(f"RandomHorizontalFlip: prob must be from 0 to 1, but it is {prob}.")
        self.prob = prob

    def _apply_image(self, img: Any) -> Any:
        return functional.hflip(img) if random.random() < self.prob else img


class ToTensor(BaseTransform):
    """8-bit pixels become float32 from 0 to 1. Others keep their values and dtype."""

    def __init__(self, data_format: str = "CHW", keys: Keys = None) -> None:
        super().__init__(keys)
        self.data_format = data_format

    def _apply_image(self, img: Any) -> Tensor:
        return functional.to_tensor(img, self.data_format)


class Normalize(BaseTransform):
    """``(img - mean) / std`` for each channel. As in Paddle, one number stands for three channels,
    so a grey image needs ``mean=[0.5]``.
    """

    def __init__(
        self,
        mean: Any = 0.0,
        std: Any = 1.0,
        data_format: str = "CHW",
        to_rgb: bool = False,
        keys: Keys = None,
    ) -> None:
        super().__init__(keys)
        self.mean, self.std = ([each] * 3 if np.ndim(each) == 0 else each for each in (mean, std))
        self.data_format, self.to_rgb = data_format, to_rgb

    def _apply_image(self, img: Any) -> Any:
        return functional.normalize(img, self.mean, self.std, self.data_format, self.to_rgb)


class Transpose(BaseTransform):
    """By default from HWC to CHW. A PIL image becomes an array, and a grey one gains a channel."""

    def __init__(self, order: Sequence[int] = (2, 0, 1), keys: Keys = None) -> None:
        super().__init__(keys)
        self.order = checks.integers("Transpose", "order", order)

    def _apply_image(self, img: Any) -> Any:
        if isinstance(img, Tensor):
            return img.transpose(self.order)
        images.size_of("Transpose", img)
        return images.with_channels(img).transpose(self.order)
