"""``paddle.inference``: running exported models."""

from paddle_ref.importing.stand_ins import missing_names as _missing_names
from paddle_ref.inference.config import Config, PrecisionType, XpuConfig
from paddle_ref.inference.handles import DataType, Tensor, get_num_bytes_of_data_type
from paddle_ref.inference.predictor import Predictor, PredictorPool, create_predictor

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
