"""CIFAR's "Python version": an archive of pickles, which we read as data only."""

import io
import tarfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from paddle_ref.storing.unpickling import unpickled
from paddle_ref.vision.datasets.published import (
    LARGEST_FILE,
    BrokenFile,
    PublishedDataset,
    locate,
    require_labels,
)

IMAGE_SHAPE = (3, 32, 32)


class Cifar10(PublishedDataset):
    """A sample is an RGB image and a 0-d label. ``download`` changes nothing."""

    _title, _labels = "CIFAR-10", "labels"
    _prefixes = ("data_batch", "test_batch")

    def __init__(
        self,
        data_file: Any = None,
        mode: str = "train",
        transform: Callable[[Any], Any] | None = None,
        download: bool = True,
        backend: str | None = None,
    ) -> None:
        super().__init__(mode, transform, backend)
        path = locate(data_file, "data_file", "cifar", _archive(self._title))
        self.data_file = str(path)
        batches = _members(path, self._prefixes[self.mode != "train"], self._title)
        self.data: list[tuple[np.ndarray, int]] = []
        for name in sorted(batches):
            images, labels = _read_batch(
                f"{name} in {path}", batches.pop(name), self._labels, self._title
            )
            require_labels(path, labels, len(images))
            self.data += zip(images, labels.tolist(), strict=True)

    def __getitem__(self, idx: int) -> tuple[Any, np.ndarray]:
        pixels, label = self.data[idx]
        return self._image(pixels.reshape(IMAGE_SHAPE).transpose(1, 2, 0)), np.array(label, "int64")

    def __len__(self) -> int:
        return len(self.data)


class Cifar100(Cifar10):
    """The same kind of images in 100 classes, read from ``cifar-100-python.tar.gz``."""

    _title, _labels = "CIFAR-100", "fine_labels"
    _prefixes = ("train", "test")


def _archive(title: str) -> str:
    return f"{title.lower()}-python.tar.gz"


def _members(path: Path, prefix: str, title: str) -> dict[str, bytes]:
    """The files whose names start so. Nothing is unpacked to the disk."""
    found, size = {}, 0
    try:
        with tarfile.open(path) as archive:
            for member in archive:
                if (size := size + member.size) > LARGEST_FILE:
                    raise BrokenFile(f"{path} holds more than 1 GiB, so it is not {title}.")
                is_wanted = member.isfile() and PurePosixPath(member.name).name.startswith(prefix)
                if is_wanted and (file := archive.extractfile(member)):
                    found[member.name] = file.read()
            archive.fileobj.read(2**20)  # gzip checks its sum only at the end
    except BrokenFile:
        raise
    except (tarfile.TarError, EOFError, zlib.error, OSError):
        raise BrokenFile(
            f"{path} is cut short, damaged or not a tar archive. Copy or download it again."
        ) from None
    if not found:
        raise BrokenFile(f"{path} has no file named {prefix}. Is it {_archive(title)}?")
    return found


def _read_batch(
    source: str, pickled: bytes, labels_key: str, title: str
) -> tuple[np.ndarray, np.ndarray]:
    """The images, one in each row, and their labels."""
    batch = unpickled(io.BytesIO(pickled), source)
    try:
        # A batch that Python 3 has saved again has bytes for keys.
        images, labels = (batch.get(key, batch.get(key.encode())) for key in ("data", labels_key))
        images, labels = np.asarray(images, np.uint8), np.asarray(labels, np.int64)
    except (AttributeError, TypeError, ValueError, OverflowError):
        raise BrokenFile(f"{source} lacks the data and labels of a {title} batch.") from None
    if images.shape[1:] != (np.prod(IMAGE_SHAPE),) or labels.ndim != 1:
        raise BrokenFile(
            f"{source} is not a {title} batch: its data has the shape {list(images.shape)}, "
            f"and its labels {list(labels.shape)}."
        )
    return images, labels
