"""Paddle's binary form of a tensor: a few version fields, a description, and the raw values.

A file of weights is several of these, one after the other, without names.
"""

import io
import math
import struct
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import numpy as np

from paddle_ref.core.dtype import DType, as_dtype, from_numpy
from paddle_ref.core.errors import InvalidArgument

START = bytes(16)  # the two versions and the count of sequence levels are all zero
DTYPE_NAMES = dict(enumerate(["bool", "int16", "int32", "int64", "float16", "float32", "float64"]))
DTYPE_NAMES |= {20: "uint8", 21: "int8", 22: "bfloat16"}
_CODES = {name: code for code, name in DTYPE_NAMES.items()}
_DTYPE_FIELD, _SIZE_FIELD = 8, 16  # the description is a protobuf message of integers only
MOST_AXES = 32
MOST_ELEMENTS = 2**48
_LONGEST_DESCRIPTION = 2 + 11 * MOST_AXES


class Header(NamedTuple):
    dtype: DType
    shape: tuple[int, ...]

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize


def encode(array: np.ndarray) -> bytes:
    numbers = [_DTYPE_FIELD, _CODES[from_numpy(array.dtype).name]]
    numbers += [number for size in array.shape for number in (_SIZE_FIELD, size)]
    description = bytearray()
    for number in numbers:
        while number >= 128:
            description.append(number % 128 + 128)
            number //= 128
        description.append(number)
    return START + struct.pack("<i", len(description)) + description + array.tobytes()


def decode(content: bytes, name: str) -> np.ndarray:
    file = io.BytesIO(content)
    try:
        header = read_header(file)
    except (EOFError, ValueError):
        header = None
    if header is None or header.nbytes != len(content) - file.tell():
        raise InvalidArgument(f"{name} is cut short, or does not hold exactly one tensor.")
    return read_values(file, header)


def read_header(file: BinaryIO) -> Header:
    """Raises EOFError if the file ends early, and ValueError if no tensor begins here."""
    start = file.read(len(START))
    if any(start):
        raise ValueError("no tensor begins there")
    length = int.from_bytes(_exactly(4, file), "little")
    if not 2 <= length <= _LONGEST_DESCRIPTION:
        raise ValueError(f"its description claims {length} bytes")
    numbers = list(_numbers(_exactly(length, file)))
    fields, values = numbers[::2], numbers[1::2]
    if not values or fields != [_DTYPE_FIELD] + [_SIZE_FIELD] * (len(values) - 1):
        raise ValueError("its description is unreadable")
    code, *shape = values
    if code not in DTYPE_NAMES:
        raise ValueError(f"its dtype has the unsupported code {code}")
    if is_absurd(shape):
        raise ValueError(f"it claims the impossible shape {shape}")
    return Header(as_dtype(DTYPE_NAMES[code]), tuple(shape))


def read_values(file: BinaryIO, header: Header) -> np.ndarray:
    """Straight into the array, without a copy. The caller has checked that the bytes exist."""
    array = np.empty(header.shape, header.dtype.numpy)
    if file.readinto(array.reshape(-1).view(np.uint8)) != header.nbytes:  # type: ignore[attr-defined]
        raise EOFError
    return array


def is_absurd(shape: list[int]) -> bool:
    return len(shape) > MOST_AXES or math.prod(max(size, 1) for size in shape) > MOST_ELEMENTS


def _exactly(count: int, file: BinaryIO) -> bytes:
    content = file.read(count)
    if len(content) < count:
        raise EOFError
    return content


def _numbers(description: bytes) -> Iterator[int]:
    """Each byte holds seven bits of a number, and a high bit that says whether more follow."""
    number, weight = 0, 1
    for byte in description:
        number, weight = number + byte % 128 * weight, weight * 128
        if byte < 128:
            yield number
            number, weight = 0, 1
