"""A folder that has one folder of images for each class."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from paddle_ref.core.errors import NotFound
from paddle_ref.eager.settings import get_default_dtype
from paddle_ref.io import Dataset
from paddle_ref.vision.cache import MissingFile
from paddle_ref.vision.datasets.published import BrokenFile

IMG_EXTENSIONS = (".jpg", ".jpeg", ".png", ".ppm", ".bmp", ".pgm", ".tif", ".tiff", ".webp")


class DatasetFolder(Dataset[tuple[Any, int]]):
    """A sample is an RGB image, or what ``loader`` returns, and the number of its class.

    Classes are numbered in the order of their names. ``extensions`` or ``is_valid_file`` chooses
    the files; by default they are the usual kinds of image.
    """

    def __init__(
        self,
        root: Any,
        loader: Callable[[str], Any] | None = None,
        extensions: Sequence[str] | None = None,
        transform: Callable[[Any], Any] | None = None,
        is_valid_file: Callable[[str], bool] | None = None,
    ) -> None:
        folder = os.path.expanduser(root)  # noqa: PTH111 (Path would drop a leading ./)
        if not Path(folder).is_dir():
            raise MissingFile(f"DatasetFolder: there is no folder {folder}.")
        if extensions is None and is_valid_file is None:
            extensions = IMG_EXTENSIONS
        endings = [extensions] if isinstance(extensions, str) else extensions or [""]
        lower_endings = tuple(ending.lower() for ending in endings)

        self.root, self.extensions, self.transform = root, extensions, transform
        self.loader, self.dtype = loader or load_rgb, get_default_dtype()
        with os.scandir(folder) as entries:
            paths = dict(sorted((entry.name, entry.path) for entry in entries if entry.is_dir()))
        self.classes = list(paths)
        self.class_to_idx = {name: number for number, name in enumerate(paths)}
        self.samples = [
            (path, number)
            for name, number in self.class_to_idx.items()
            for path in _files_under(paths[name])
            if path.lower().endswith(lower_endings) and (not is_valid_file or is_valid_file(path))
        ]
        self.targets = [number for _, number in self.samples]
        if not self.samples:
            wanted = f"ends in {', '.join(extensions)}" if extensions else "passes is_valid_file"
            raise NotFound(
                f"DatasetFolder: {folder} must have a folder of files for each class, "
                f"but no file in such a folder {wanted}."
            )

    def __getitem__(self, index: int) -> tuple[Any, int]:
        path, number = self.samples[index]
        sample = self.loader(path)
        return sample if self.transform is None else self.transform(sample), number

    def __len__(self) -> int:
        return len(self.samples)


def _files_under(folder: str) -> Iterator[str]:
    for parent, _, names in sorted(os.walk(folder, followlinks=True)):
        # Beside each file, macOS leaves a `._` file with the same ending that holds no image.
        yield from (parent + os.sep + name for name in sorted(names) if not name.startswith("._"))


def load_rgb(path: str) -> Image.Image:
    try:
        with Image.open(path) as image:
            if image.mode.startswith("I;16"):  # `convert` would turn all above 255 white
                return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8)).convert("RGB")
            return image.convert("RGB")
    except FileNotFoundError:
        raise MissingFile(f"There is no image {path}.") from None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise BrokenFile(f"{path} cannot be read as an image: {error}") from None
