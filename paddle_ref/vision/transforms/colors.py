"""Functions that change the colours of an image."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image, ImageEnhance

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.vision.transforms import images

_LUMA = (0.299, 0.587, 0.114)  # how bright red, green and blue look


def to_grayscale(img: Any, num_output_channels: int = 1) -> Any:
    """The brightness of each pixel, in one channel or in three equal ones."""
    if num_output_channels not in (1, 3):
        raise InvalidArgument(f"A grey image has 1 or 3 channels, not {num_output_channels}.")
    if isinstance(img, Image.Image):
        return img.convert("L").convert("L" if num_output_channels == 1 else "RGB")
    return images.changed("to_grayscale", img, lambda x: _grey(x).repeat(num_output_channels, -1))


def adjust_brightness(img: Any, brightness_factor: float) -> Any:
    """Change the brightness. The factor 0 gives a black image, and 1 the original."""
    return _away_from(np.zeros_like, ImageEnhance.Brightness, img, brightness_factor)


def adjust_contrast(img: Any, contrast_factor: float) -> Any:
    """Change the contrast. The factor 0 gives a uniform grey image, and 1 the original."""
    return _away_from(lambda x: _grey(x).mean(), ImageEnhance.Contrast, img, contrast_factor)


def adjust_saturation(img: Any, saturation_factor: float) -> Any:
    """Change the saturation. The factor 0 gives an image without colour, and 1 the original."""
    return _away_from(_grey, ImageEnhance.Color, img, saturation_factor)


def adjust_hue(img: Any, hue_factor: float) -> Any:
    """Turn each colour around the colour wheel, by up to half a turn in either direction."""
    if not -0.5 <= hue_factor <= 0.5:
        raise InvalidArgument(f"adjust_hue: the factor must be from -0.5 to 0.5, not {hue_factor}.")
    if not isinstance(img, Image.Image):
        return images.changed("adjust_hue", img, lambda pixels: _turned(pixels, hue_factor))
    if len(img.getbands()) == 1:
        return img
    hue, *others = img.convert("HSV").split()
    turned = hue.point(lambda value: (value + int(hue_factor * 255)) % 256)
    return Image.merge("HSV", [turned, *others]).convert(img.mode)


def _away_from(plain: Callable[[Any], Any], enhancer: Any, img: Any, factor: float) -> Any:
    if factor < 0:
        raise InvalidArgument(f"A factor for colours must not be negative, but it is {factor}.")
    if isinstance(img, Image.Image):
        return enhancer(img).enhance(factor)

    def blend(x: np.ndarray) -> np.ndarray:
        """Floats run from 0 to 1, unless the image shows that they run to 255."""
        top = 1 if x.dtype.kind == "f" and x.max(initial=0) <= 1 else 255
        return (x * float(factor) + plain(x) * (1.0 - factor)).clip(0, top)

    return images.changed("adjusting colours", img, blend)


def _grey(pixels: np.ndarray) -> np.ndarray:
    return pixels if pixels.shape[-1] == 1 else (pixels[..., :3] @ _LUMA)[..., None]


def _turned(pixels: np.ndarray, turn: float) -> np.ndarray:
    if pixels.shape[-1] == 1:
        return pixels
    rgb = pixels.astype(np.float64)
    top, spread = rgb.max(-1, keepdims=True), np.ptp(rgb, -1, keepdims=True)
    # In sixths of a turn, red is at 0, green at 2 and blue at 4. The other two pull the strongest.
    hues = (np.roll(rgb, -1, -1) - np.roll(rgb, 1, -1)) / np.where(spread, spread, 1) + (0, 2, 4)
    hue = np.take_along_axis(hues, rgb.argmax(-1, keepdims=True), -1) + 6 * turn
    distance = np.abs((hue - (0, 2, 4) + 3) % 6 - 3)
    return top - spread * (distance - 1).clip(0, 1)
