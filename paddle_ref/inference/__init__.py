"""``paddle.inference``: running exported models."""

from paddle_ref.core.errors import missing_names as _missing_names
from paddle_ref.inference.config import Config
from paddle_ref.inference.enums import DataType, PrecisionType, get_num_bytes_of_data_type
from paddle_ref.inference.handles import Tensor
from paddle_ref.inference.predictor import Predictor, PredictorPool, create_predictor
from paddle_ref.inference.xpu_config import XpuConfig

__all__ = [
    "Config",
    "DataType",
    "PrecisionType",
    "Predictor",
    "PredictorPool",
    "Tensor",
    "XpuConfig",
    "create_predictor",
    "get_num_bytes_of_data_type",
]

__getattr__ = _missing_names(globals())
