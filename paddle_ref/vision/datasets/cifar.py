"""CIFAR-10's "Python version": an archive of pickles, which we read as data only."""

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

ARCHIVE = "cifar-10-python.tar.gz"
IMAGE_SHAPE = (3, 32, 32)


class Cifar10(PublishedDataset):
    """A sample is an RGB image and a 0-d label. ``download`` changes nothing."""

    def __init__(
        self,
        data_file: Any = None,
        mode: str = "train",
        transform: Callable[[Any], Any] | None = None,
        download: bool = True,
        backend: str | None = None,
    ) -> None:
        super().__init__(mode, transform, backend)
        path = locate(data_file, "data_file", "cifar", ARCHIVE)
        self.data_file = str(path)
        batches = _members(path, "data_batch" if self.mode == "train" else "test_batch")
        self.data: list[tuple[np.ndarray, int]] = []
        for name in sorted(batches):
            images, labels = _read_batch(f"{name} in {path}", batches.pop(name))
            require_labels(path, labels, len(images))
            self.data += zip(images, labels.tolist(), strict=True)

    def __getitem__(self, idx: int) -> tuple[Any, np.ndarray]:
        pixels, label = self.data[idx]
        return self._image(pixels.reshape(IMAGE_SHAPE).transpose(1, 2, 0)), np.array(label, "int64")

    def __len__(self) -> int:
        return len(self.data)


def _members(path: Path, prefix: str) -> dict[str, bytes]:
    """The files whose names start so. Nothing is unpacked to the disk."""
    found, size = {}, 0
    try:
        with tarfile.open(path) as archive:
            for member in archive:
                if (size := size + member.size) > LARGEST_FILE:
                    raise BrokenFile(f"{path} holds more than 1 GiB, so it is not CIFAR-10.")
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
        raise BrokenFile(f"{path} has no file named {prefix}. Is it {ARCHIVE}?")
    return found


def _read_batch(source: str, pickled: bytes) -> tuple[np.ndarray, np.ndarray]:
    """The images, one in each row, and their labels."""
    batch = unpickled(io.BytesIO(pickled), source)
    try:
        # A batch that Python 3 has saved again has bytes for keys.
        images, labels = (batch.get(key, batch.get(key.encode())) for key in ("data", "labels"))
        images, labels = np.asarray(images, np.uint8), np.asarray(labels, np.int64)
    except (AttributeError, TypeError, ValueError, OverflowError):
        raise BrokenFile(f"{source} lacks the data and labels of a CIFAR-10 batch.") from None
    if images.shape[1:] != (np.prod(IMAGE_SHAPE),) or labels.ndim != 1:
        raise BrokenFile(
            f"{source} is not a CIFAR-10 batch: its data has the shape {list(images.shape)}, "
            f"and its labels {list(labels.shape)}."
        )
    return images, labels
