"""MNIST and Fashion-MNIST, in the IDX format, with or without gzip."""

import gzip
import math
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from paddle_ref.vision.datasets.published import (
    LARGEST_FILE,
    BrokenFile,
    PublishedDataset,
    locate,
    require_labels,
)

GZIP_MAGIC = b"\x1f\x8b"
UNSIGNED_BYTES = 8  # IDX's code for the element type


class MNIST(PublishedDataset):
    """A sample is a grey image and a label of shape [1]. ``download`` changes nothing."""

    NAME = "mnist"

    def __init__(
        self,
        image_path: Any = None,
        label_path: Any = None,
        mode: str = "train",
        transform: Callable[[Any], Any] | None = None,
        download: bool = True,
        backend: str | None = None,
    ) -> None:
        super().__init__(mode, transform, backend)
        part = "train" if self.mode == "train" else "t10k"
        image_file = locate(image_path, "image_path", self.NAME, f"{part}-images-idx3-ubyte.gz")
        label_file = locate(label_path, "label_path", self.NAME, f"{part}-labels-idx1-ubyte.gz")
        self.image_path, self.label_path = str(image_file), str(label_file)
        images, labels = _read_idx(image_file, "images", 3), _read_idx(label_file, "labels", 1)
        require_labels(label_file, labels, len(images))
        # Programs read and shorten these two, so they have the form that Paddle gives them.
        self._image_shape = images.shape[1:]
        self.images = list(images.reshape(-1, math.prod(self._image_shape)).astype(np.float32))
        self.labels = list(labels.astype(np.int64)[:, None])

    def __getitem__(self, idx: int) -> tuple[Any, np.ndarray]:
        pixels = np.reshape(self.images[idx], self._image_shape)
        return self._image(pixels), np.array(self.labels[idx], np.int64)

    def __len__(self) -> int:
        return len(self.labels)


class FashionMNIST(MNIST):
    """Ten kinds of clothing, in MNIST's format."""

    NAME = "fashion-mnist"


def _read_idx(path: Path, what: str, dimensions: int) -> np.ndarray:
    with path.open("rb") as file:
        is_packed = file.read(2) == GZIP_MAGIC
    try:
        with gzip.open(path) if is_packed else path.open("rb") as stream:
            if _read(stream, 4) != bytes([0, 0, UNSIGNED_BYTES, dimensions]):
                raise BrokenFile(f"{path} is not an IDX file of {what}.")
            shape = np.frombuffer(_read(stream, 4 * dimensions), ">u4").tolist()
            if math.prod(shape) > LARGEST_FILE or 0 in shape[1:]:
                raise BrokenFile(f"{path} claims the shape {shape}: empty, or more than 1 GiB.")
            data = _read(stream, math.prod(shape))
            stream.read(1)  # gzip checks its sum only at the end
    except EOFError:
        raise BrokenFile(f"{path} is cut short. Copy or download it again.") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise BrokenFile(f"{path} is damaged: {error}.") from None
    return np.frombuffer(data, np.uint8).reshape(shape)


def _read(stream: Any, count: int) -> bytes:
    data: bytes = stream.read(count)
    if len(data) < count:
        raise EOFError
    return data
