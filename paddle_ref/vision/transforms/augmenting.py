"""The transforms that vary training images: their colours, their margins and their angle."""

import random
from typing import Any

import numpy as np

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.vision.transforms import functional, images
from paddle_ref.vision.transforms.colors import (
    adjust_brightness,
    adjust_contrast,
    adjust_hue,
    adjust_saturation,
    to_grayscale,
)
from paddle_ref.vision.transforms.margins import pad, rotate
from paddle_ref.vision.transforms.transforms import BaseTransform, Keys


class Grayscale(BaseTransform):
    """Make an image grey, with one channel or with three equal ones."""

    def __init__(self, num_output_channels: int = 1, keys: Keys = None) -> None:
        super().__init__(keys)
        self.num_output_channels = num_output_channels

    def _apply_image(self, img: Any) -> Any:
        return to_grayscale(img, self.num_output_channels)


class ColorJitter(BaseTransform):
    """Change brightness, contrast, saturation and hue by random amounts, in a random order.

    Each argument is the largest change, or the least and the greatest factor.
    """

    def __init__(
        self,
        brightness: Any = 0,
        contrast: Any = 0,
        saturation: Any = 0,
        hue: Any = 0,
        keys: Keys = None,
    ) -> None:
        super().__init__(keys)
        self.brightness, self.contrast = brightness, contrast
        self.saturation, self.hue = saturation, hue

    def _apply_image(self, img: Any) -> Any:
        changes = [
            (adjust_brightness, self.brightness, 1),
            (adjust_contrast, self.contrast, 1),
            (adjust_saturation, self.saturation, 1),
            (adjust_hue, self.hue, 0),
        ]
        changes = [change for change in changes if change[1] is not None]
        random.shuffle(changes)
        for adjust, amount, neutral in changes:
            low, high = amount if np.ndim(amount) else (neutral - amount, neutral + amount)
            if low > high:
                raise InvalidArgument(f"ColorJitter: {amount} is negative, or is not in order.")
            if not low == high == neutral:
                img = adjust(img, random.uniform(max(low, 0) if neutral else low, high))
        return img


class Pad(BaseTransform):
    """Pads an image by one width on all sides, or by a horizontal and a vertical width, or by left,
    top, right and bottom.
    """

    def __init__(
        self, padding: Any, fill: Any = 0, padding_mode: str = "constant", keys: Keys = None
    ) -> None:
        super().__init__(keys)
        self.padding, self.fill, self.padding_mode = padding, fill, padding_mode

    def _apply_image(self, img: Any) -> Any:
        return pad(img, self.padding, self.fill, self.padding_mode)


class RandomCrop(BaseTransform):
    """Cut out a part of the given size at a random position, perhaps after padding the image."""

    def __init__(
        self,
        size: Any,
        padding: Any = None,
        pad_if_needed: bool = False,
        fill: Any = 0,
        padding_mode: str = "constant",
        keys: Keys = None,
    ) -> None:
        super().__init__(keys)
        self.size = images.height_and_width("RandomCrop", size)
        self.padding, self.pad_if_needed = padding, pad_if_needed
        self.fill, self.padding_mode = fill, padding_mode

    def _apply_image(self, img: Any) -> Any:
        if self.padding is not None:
            img = pad(img, self.padding, self.fill, self.padding_mode)
        if self.pad_if_needed:
            lacking = (-self._room(img)).clip(0)
            img = pad(img, lacking[::-1], self.fill, self.padding_mode)
        if (room := self._room(img)).min() < 0:
            raise InvalidArgument(
                f"RandomCrop: {list(self.size)} pixels do not fit the image. Use pad_if_needed."
            )
        top, left = (random.randint(0, spare) if room.any() else 0 for spare in room.tolist())
        return functional.crop(img, top, left, *self.size)

    def _room(self, img: Any) -> np.ndarray:
        return np.subtract(images.size_of("RandomCrop", img), self.size)


class RandomRotation(BaseTransform):
    """Turn an image by a random angle: up to ``degrees`` either way, or between two angles."""

    def __init__(
        self,
        degrees: Any,
        interpolation: str = "nearest",
        expand: bool = False,
        center: Any = None,
        fill: Any = 0,
        keys: Keys = None,
    ) -> None:
        super().__init__(keys)
        self.degrees = degrees if np.ndim(degrees) else (-degrees, degrees)
        if len(self.degrees) != 2 or (not np.ndim(degrees) and degrees < 0):
            raise InvalidArgument(f"RandomRotation: {degrees} is not one positive angle, or two.")
        self.interpolation, self.expand = interpolation, expand
        self.center, self.fill = center, fill

    def _apply_image(self, img: Any) -> Any:
        angle = random.uniform(*self.degrees)
        return rotate(img, angle, self.interpolation, self.expand, self.center, self.fill)
