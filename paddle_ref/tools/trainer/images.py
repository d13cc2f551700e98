"""Reading an image file, and resizing an image."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.vision.transforms.resampling import filtered

MAX_PIXELS = 120_000_000
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".ppm", ".pgm"}

# Our own limit applies instead.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def read_image(path: Path, channels: int) -> np.ndarray:
    """Read an image as uint8 (height, width, channels), turned upright and without transparency."""
    too_large = f"has more than {MAX_PIXELS:,} pixels"
    try:
        with Image.open(path, formats=_FORMATS) as image:
            if image.width * image.height <= MAX_PIXELS:
                return _pixels(ImageOps.exif_transpose(image), channels)
            problem = too_large
    except Image.DecompressionBombError:
        problem = too_large
    except UnidentifiedImageError:
        problem = f"is not an image in one of the formats {', '.join(_FORMATS)}"
    except (OSError, ValueError, SyntaxError, EOFError) as error:  # Pillow raises any of these
        problem = f"cannot be read: {error}"
    raise InvalidArgument(f"{path} {problem}.")


def _pixels(image: Image.Image, channels: int) -> np.ndarray:
    if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white
        image = Image.fromarray((np.asarray(image) >> 8).clip(0, 255).astype(np.uint8))
    image.info.pop("transparency", None)
    return np.atleast_3d(np.asarray(image.convert("RGB" if channels == 3 else "L")))


def resize(image: np.ndarray, width: int, height: int, method: str, backend: str) -> np.ndarray:
    """Resize an image. Pillow averages all the pixels that a new pixel covers. OpenCV, which is
    PaddleClas's default, does not.
    """
    if width * height > MAX_PIXELS:
        raise InvalidArgument(f"Resized, the image would have more than {MAX_PIXELS:,} pixels.")
    if backend == "pil":
        planes = [Image.fromarray(image[..., i]) for i in range(image.shape[2])]
        how = Image.Resampling[method.upper()]
        return np.stack([np.asarray(plane.resize((width, height), how)) for plane in planes], -1)
    if method == "nearest":
        rows = np.arange(height) * image.shape[0] // height
        columns = np.arange(width) * image.shape[1] // width
        return image[rows][:, columns]
    resized = filtered(image, height, width, method)
    return resized.round().clip(0, 255).astype(np.uint8) if image.dtype == np.uint8 else resized
