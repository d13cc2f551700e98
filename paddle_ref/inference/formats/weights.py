"""Reads weights. A combined file stores no names: its tensors are sorted by their names."""

from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO

import numpy as np

from paddle_ref.inference.formats.files import BadFile, is_file, is_folder, opened
from paddle_ref.inference.graph import Type
from paddle_ref.storing import tensor_file

KIND = "weights file"
_OTHER_FILES = {
    (b"{", b"\n"): "holds a program. Are the two files swapped?",
    (b"\x80",): "is a pickle, such as a .pdparams file. Use the .pdiparams that jit.save wrote.",
    (b"version https://git",): "is only a Git LFS pointer. Fetch it with git lfs pull.",
}


def read_weights(path: Path, expected: Mapping[str, Type]) -> dict[str, np.ndarray]:
    """Read the weights from one file, or from a folder that has a file for each parameter."""
    if not expected and not (is_file(path) and path.stat().st_size):
        return {}  # Paddle writes no such file for a model without parameters
    if not is_folder(path):
        return _read_file(path, expected)
    weights: dict[str, np.ndarray] = {}
    for name, wanted in expected.items():
        if Path(name).is_absolute() or ".." in Path(name).parts or "\0" in name:
            raise BadFile("folder", path, f"cannot hold a parameter that is named {name!r}.")
        weights |= _read_file(path / name, {name: wanted})
    return weights


def _read_file(path: Path, expected: Mapping[str, Type]) -> dict[str, np.ndarray]:
    with opened(KIND, path) as file:
        start = file.read(32)
        for beginnings, cause in _OTHER_FILES.items():
            if start.startswith(beginnings):
                raise BadFile(KIND, path, cause)
        weights = {}
        for name, (offset, header) in _contents(path, file, expected).items():
            file.seek(offset)
            weights[name] = tensor_file.read_values(file, header)
        return weights


def _contents(
    path: Path, file: BinaryIO, expected: Mapping[str, Type]
) -> dict[str, tuple[int, tensor_file.Header]]:
    """Find the offset of each tensor. The whole file is checked before any memory is allocated."""
    size, contents = path.stat().st_size, {}
    file.seek(0)
    for number, name in enumerate(sorted(expected), 1):
        which = f"tensor {number} of {len(expected)} ({name})"
        if file.tell() == size:
            cause = f"is cut short, or belongs to another model: it ends before {which}."
            raise BadFile(KIND, path, cause)
        try:
            header = tensor_file.read_header(file)
        except EOFError:
            raise BadFile(KIND, path, f"is cut short: it ends inside {which}.") from None
        except ValueError as error:
            raise BadFile(KIND, path, f"is damaged at {which}: {error}.") from None
        if not _matches(header, expected[name]):
            dtype, shape = expected[name]
            raise BadFile(
                KIND,
                path,
                f"does not match the program: {which} is {header.dtype.name} "
                f"{list(header.shape)}, but the program needs {dtype} {list(shape or ())}.",
            )
        if file.tell() + header.nbytes > size:
            raise BadFile(KIND, path, f"is cut short: it ends inside {which}.")
        contents[name] = file.tell(), header
        file.seek(header.nbytes, 1)
    if spare := size - file.tell():
        cause = f"does not match the program: {spare} bytes follow the {len(expected)} tensors."
        raise BadFile(KIND, path, cause)
    return contents


def _matches(header: tensor_file.Header, wanted: Type) -> bool:
    is_one_number = {wanted.shape, header.shape} == {(), (1,)}  # 0-d tensors came in Paddle 2.5
    return header.dtype.name == wanted.dtype and (wanted.admits(header.shape) or is_one_number)
