"""The predictor's enumerations, with Paddle's names and numbers."""

from enum import Enum

from paddle_ref.core.dtype import as_dtype


class PrecisionType(Enum):
    """The precision in which an engine or a device computes. Only ``Float32`` is implemented."""

    Float32, Int8, Half, Bfloat16 = range(4)


class DataType(Enum):
    """The dtype of a handle."""

    FLOAT32, INT64, INT32, UINT8, INT8, FLOAT16, BOOL, FLOAT64, BFLOAT16 = range(9)


def get_num_bytes_of_data_type(dtype: DataType) -> int:
    """The size of one element."""
    return as_dtype(DataType(dtype).name.lower()).itemsize
