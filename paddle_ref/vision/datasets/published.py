"""What the data sets that are published as archives share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from paddle_ref.core import checks
from paddle_ref.core.errors import InvalidArgument, Mismatch, unknown
from paddle_ref.eager.settings import get_default_dtype
from paddle_ref.io import Dataset
from paddle_ref.vision.cache import MissingFile, cached_file

LARGEST_FILE = 2**30  # bytes, once unpacked; the published files hold less than 50 MB each


class BrokenFile(InvalidArgument, OSError):
    """A file that is cut short, damaged or of another format."""


class PublishedDataset(Dataset[tuple[Any, np.ndarray]]):
    """The backend ``pil`` gives PIL images. ``cv2`` gives arrays, and needs no OpenCV."""

    def __init__(
        self, mode: str, transform: Callable[[Any], Any] | None, backend: str | None
    ) -> None:
        owner, self.mode = type(self).__name__, mode.lower()
        if self.mode not in ("train", "test"):
            raise Mismatch(f"{owner}: {unknown('mode', mode, ['train', 'test'])}")
        self.backend = checks.one_of(owner, "backend", backend or "pil", ["pil", "cv2"])
        self.transform, self.dtype = transform, get_default_dtype()

    def _image(self, pixels: np.ndarray) -> Any:
        image: Any = pixels.copy()  # a transform may write to it
        if self.backend == "pil":
            image = Image.fromarray(image.astype(np.uint8, copy=False))
        if self.transform is not None:
            image = self.transform(image)
        return image if self.backend == "pil" else image.astype(self.dtype)


def locate(given: Any, argument: str, folder: str, name: str) -> Path:
    """The file that the user named, or else the one in Paddle's cache."""
    if given is None:
        return cached_file(f"dataset/{folder}", name, f"pass its path as {argument}")
    path = Path(given).expanduser()
    if not path.is_file():
        raise MissingFile(f"{argument}: there is no file {path}. It is published as {name}.")
    return path


def require_labels(path: Path, labels: np.ndarray, images: int) -> None:
    if len(labels) != images:
        raise BrokenFile(f"{path} has {len(labels)} labels for {images} images.")
    if (labels < 0).any():
        raise BrokenFile(f"{path} has a negative label.")
