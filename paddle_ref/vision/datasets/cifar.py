"""CIFAR-10's "Python version": an archive of pickles, which we read as data only."""

import io
import pickle
import tarfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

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
            images, labels = _unpickle(f"{name} in {path}", batches.pop(name))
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


def _unpickle(source: str, pickled: bytes) -> tuple[np.ndarray, np.ndarray]:
    """A batch's images, one in each row, and its labels."""
    try:
        loaded = _DataUnpickler(io.BytesIO(pickled), encoding="bytes").load()
        batch = {_text(key): value for key, value in loaded.items()}
        images, labels = np.asarray(batch["data"]), np.asarray(batch["labels"], np.int64)
        if images.ndim != 2 or images.shape[1] != np.prod(IMAGE_SHAPE) or labels.ndim != 1:
            raise ValueError(f"its data has the shape {list(images.shape)}")
    except Exception as error:  # a damaged pickle can raise nearly anything
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise BrokenFile(f"{source} is not a batch of CIFAR-10: {cause}.") from None
    return images, labels


def _text(value: Any) -> Any:
    return value.decode("latin-1") if isinstance(value, bytes) else value


class _DType:
    """Stands in for ``np.dtype``, whose pickled state could turn bytes into pointers."""

    def __init__(self, code: Any, *flags: Any) -> None:
        self.dtype = np.dtype(_text(code))
        if self.dtype.kind not in "iuf":
            raise pickle.UnpicklingError(f"it holds an array of {self.dtype}")

    def __setstate__(self, state: Any) -> None:
        self.dtype = self.dtype.newbyteorder(_text(state[1]))


class _Array:
    """Stands in for an array, which pickle first makes empty and then fills."""

    def __init__(self, *placeholders: Any) -> None:
        self._values = np.empty(0)

    def __setstate__(self, state: Any) -> None:
        _, shape, dtype, is_fortran, data = state
        self._values = _from_bytes(data, dtype, shape, "F" if is_fortran else "C")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self._values, dtype)


def _from_bytes(data: bytes, dtype: _DType, shape: Any, order: Any = "C") -> np.ndarray:
    return np.frombuffer(data, dtype.dtype).reshape(shape, order=order)


def _array_from_buffer(data: bytes, dtype: _DType, shape: Any, order: str) -> _Array:
    array = _Array()
    array.__setstate__((1, shape, dtype, order == "F", data))
    return array


class _DataUnpickler(pickle.Unpickler):
    """It calls nothing but our stand-ins, so a file cannot run code."""

    def find_class(self, module: str, name: str) -> Any:
        stand_ins: dict[tuple[str, str], Any] = {
            ("numpy", "dtype"): _DType,
            ("numpy", "ndarray"): _Array,
            ("numpy", "_reconstruct"): _Array,
            ("numpy", "_frombuffer"): _array_from_buffer,
            ("numpy", "scalar"): lambda dtype, data: _from_bytes(data, dtype, ()).item(),
            ("_codecs", "encode"): lambda text, _: text.encode("latin-1"),
        }
        if (found := stand_ins.get((module.partition(".")[0], name))) is None:
            raise pickle.UnpicklingError(f"it asks to run {module}.{name}, which was refused")
        return found
