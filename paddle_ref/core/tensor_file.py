"""Paddle's binary form of one tensor: a few version fields, a description, and the raw values."""

import math
import struct
from collections.abc import Iterator

import numpy as np

from paddle_ref.core.dtype import as_dtype, from_numpy
from paddle_ref.core.errors import InvalidArgument

START = bytes(16)  # the two versions and the count of sequence levels are all zero
_CODES = {"bool": 0, "int16": 1, "int32": 2, "int64": 3, "float16": 4, "float32": 5, "float64": 6}
_CODES |= {"uint8": 20, "int8": 21, "bfloat16": 22}
_DTYPE_FIELD, _SIZE_FIELD = 8, 16  # the description is a protobuf message of integers only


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
    start = len(START) + 4
    end = start + int.from_bytes(content[len(START) : start], "little")
    _, code, *fields = [*_numbers(content[start : min(end, start + 1000)]), 0, -1]
    names = [dtype for dtype, known in _CODES.items() if known == code]
    shape = fields[1:-2:2]
    if not names or len(content) - end != math.prod(shape) * as_dtype(names[0]).itemsize:
        raise InvalidArgument(f"{name} is cut short, or does not hold exactly one tensor.")
    return np.frombuffer(content, as_dtype(names[0]).numpy, offset=end).reshape(shape).copy()


def _numbers(description: bytes) -> Iterator[int]:
    """Each byte holds seven bits of a number, and a high bit that says whether more follow."""
    number, weight = 0, 1
    for byte in description:
        number, weight = number + byte % 128 * weight, weight * 128
        if byte < 128:
            yield number
            number, weight = 0, 1
