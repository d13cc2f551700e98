"""The settings of a predictor on a Kunlun XPU."""

from dataclasses import dataclass, field
from typing import Any

from paddle_ref.core.errors import InvalidArgument, Unimplemented

GEMM_PRECISIONS = ("int8", "int16", "int31")


@dataclass(slots=True)
class XpuConfig:
    """``device_id`` chooses the card, and ``gemm_compute_precision`` how Lite multiplies on it.

    The rest tunes a real card's speed or passes that we lack. It is accepted and has no effect.
    """

    device_id: int = 0
    l3_size: int = 0
    l3_ptr: Any = None
    l3_autotune_size: int = 0
    context_gm_size: int = -1
    context: Any = None
    stream: Any = None
    conv_autotune_level: int = 0
    conv_autotune_file: str = ""
    conv_autotune_file_writeback: bool = False
    fc_autotune_level: int = 0
    fc_autotune_file: str = ""
    fc_autotune_file_writeback: bool = False
    gemm_compute_precision: int = 1
    transformer_softmax_optimize_level: int = 0
    transformer_encoder_adaptive_seqlen: bool = True
    quant_post_static_gelu_out_threshold: float = 10.0
    quant_post_dynamic_activation_method: int = 0
    quant_post_dynamic_weight_precision: int = 1
    quant_post_dynamic_op_types: list[str] = field(default_factory=list)


def check_xpu_config(config: XpuConfig) -> None:
    if config.l3_autotune_size > config.l3_size:
        raise InvalidArgument(
            f"XpuConfig: l3_autotune_size ({config.l3_autotune_size}) is a part of l3_size "
            f"({config.l3_size}), and cannot be larger."
        )
    if config.gemm_compute_precision not in range(len(GEMM_PRECISIONS)):
        raise InvalidArgument(
            f"XpuConfig: gemm_compute_precision is {config.gemm_compute_precision!r}, "
            "and must be 0 (int8), 1 (int16) or 2 (int31)."
        )
    if config.quant_post_dynamic_op_types or config.transformer_softmax_optimize_level:
        raise Unimplemented(
            "XpuConfig: paddle_ref does not implement quant_post_dynamic_op_types or "
            "transformer_softmax_optimize_level, which would change the results."
        )
