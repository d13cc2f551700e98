"""Functions that bring new pixels into an image: padding and rotation."""

from typing import Any

import numpy as np
from PIL import Image, ImageOps

from paddle_ref.core import checks
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.vision.transforms import images


def pad(img: Any, padding: Any, fill: Any = 0, padding_mode: str = "constant") -> Any:
    """Pad an image. ``padding`` is one width for all sides, or a horizontal and a vertical width,
    or left, top, right and bottom.
    """
    checks.one_of("pad", "padding_mode", padding_mode, ["constant", "edge", "reflect", "symmetric"])
    margins = checks.counts("pad", "padding", padding)
    if len(margins) not in (1, 2, 4):
        raise InvalidArgument(f"pad: padding {padding} is not 1, 2 or 4 margins.")
    left, top, right, bottom = (margins * 4)[:4]
    if isinstance(img, Image.Image) and padding_mode == "constant":
        return ImageOps.expand(img, (left, top, right, bottom), fill)

    def grow(pixels: np.ndarray) -> np.ndarray:
        height, width, channels = pixels.shape
        if padding_mode != "constant":
            return np.pad(pixels, ((top, bottom), (left, right), (0, 0)), padding_mode)  # type: ignore[call-overload]
        out = np.full((top + height + bottom, left + width + right, channels), fill, pixels.dtype)
        out[top : top + height, left : left + width] = pixels
        return out

    return images.changed("pad", img, grow)


def rotate(
    img: Any,
    angle: float,
    interpolation: str = "nearest",
    expand: bool = False,
    center: Any = None,
    fill: Any = 0,
) -> Any:
    """Rotate an image counter-clockwise by ``angle`` degrees. With ``expand``, the result is
    enlarged to hold all of it.
    """
    checks.one_of("rotate", "interpolation", interpolation, ["nearest", "bilinear", "bicubic"])
    options = angle, Image.Resampling[interpolation.upper()], expand, center and tuple(center)
    if isinstance(img, Image.Image):
        is_grey_fill = np.ndim(fill) == 0 and len(img.getbands()) > 1
        return img.rotate(
            *options, fillcolor=(fill,) * len(img.getbands()) if is_grey_fill else fill
        )

    def turn(pixels: np.ndarray) -> np.ndarray:
        planes = map(Image.fromarray, np.moveaxis(pixels, -1, 0).astype(np.float32))
        fills = np.broadcast_to(fill or 0, pixels.shape[-1]).tolist()
        turned = [
            plane.rotate(*options, fillcolor=own) for plane, own in zip(planes, fills, strict=True)
        ]
        return np.stack(list(map(np.asarray, turned)), -1)

    return images.changed("rotate", img, turn)
