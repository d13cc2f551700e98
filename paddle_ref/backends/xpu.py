"""The emulated Kunlun XPU, in three generations."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from paddle_ref.backends.emulated import EmulatedBackend, Model
from paddle_ref.backends.kernel_lists import kernel_list
from paddle_ref.backends.rounding import ROUNDINGS
from paddle_ref.plugin import Arithmetic, InvalidArgument, unknown

# Each generation's product, its memory in MiB, and the name of its list in `kernels.tsv`.
MODELS = {
    "KUNLUN1": ("K200 (KL1)", 8064, "xpu-kl1"),
    "KUNLUN2": ("R200 (KL2)", 16384, "xpu-kl2"),
    "KUNLUN3": ("P800 (KL3)", 98304, "xpu-kl3"),
}

# The ops that go through the card's matrix unit. `rnn` does not: it stays float32.
GEMM_OPS = (
    "matmul",
    "matmul_with_flatten",
    "bmm",
    "conv2d",
    "depthwise_conv2d",
    "conv2d_transpose",
)
BITS = {"int8": 8, "tf32": 11, "int16": 16, "int31": 31}
AMP_DTYPES = {"KUNLUN1": (), "KUNLUN2": ("float16",), "KUNLUN3": ("float16", "bfloat16")}

# For each input dtype, the variables that choose another arithmetic. The first one set wins.
_FULL_WIDTH = {"XPU_PADDLE_FC_FLOAT": "float", "XPU_PADDLE_FC_LOCAL_INT16": "float"}
FC_OVERRIDES = {
    "float32": _FULL_WIDTH
    | {
        "XPU_PADDLE_FC_TF32": "tf32",
        "XPU_PADDLE_FC_INT16": "int16",
        "XPU_PADDLE_FC_INT32": "int31",
        "XPU_PADDLE_FC_INT32_WITH_LL": "int31",
    },
    "float16": {"XPU_PADDLE_FC_FLOAT16": "float", "XPU_PADDLE_FC_INT16": "int16"} | _FULL_WIDTH,
}
CONV_OVERRIDES = {
    "XPU_PADDLE_CONV_FLOAT": "float",
    "XPU_PADDLE_CONV_TF32": "tf32",
    "XPU_PADDLE_CONV_INT16": "int16",
    "XPU_PADDLE_CONV_INT32": "int31",
    "XPU_PADDLE_CONV_INT32_WITH_LL": "int31",
}

# A kernel runs on its caller's thread but not in its context, so a context variable would not do.
_this_thread = threading.local()


@contextmanager
def engine_arithmetic(name: str) -> Iterator[None]:
    """Inside a Lite engine, its own setting decides how to multiply, and no variable does."""
    before, _this_thread.arithmetic = _engine_arithmetic(), name
    try:
        yield
    finally:
        _this_thread.arithmetic = before


def _engine_arithmetic() -> str | None:
    return getattr(_this_thread, "arithmetic", None)


def _generation() -> str:
    name = os.environ.get("XPUSIM_DEVICE_MODEL", "").strip() or "KUNLUN2"
    if name not in MODELS:
        raise InvalidArgument(unknown("XPUSIM_DEVICE_MODEL", name, MODELS))
    return name


def _model(generation: str) -> Model:
    product, mebibytes, listed = MODELS[generation]
    return Model(product, mebibytes << 20, kernel_list(listed))


class EmulatedXPU(EmulatedBackend):
    name = "xpu"
    visible_variable = "XPU_VISIBLE_DEVICES"
    selected_variable = "FLAGS_selected_xpus"
    black_list_variable = "XPU_BLACK_LIST"
    black_list_needs_both_names = True

    def model(self) -> Model:
        return _model(_generation())

    def products(self) -> dict[str, Model]:
        return {f"{self.name}@{generation}": _model(generation) for generation in MODELS}

    def amp_dtypes(self) -> tuple[str, ...]:
        return AMP_DTYPES[_generation()]

    def round_operands(self, op: str, arrays: list[Any]) -> list[Any]:
        if op.removesuffix("_grad") not in GEMM_OPS:
            return arrays
        rounding = ROUNDINGS[self._rounding(op, arrays)]
        return [rounding(array) for array in arrays]

    def arithmetic(self, op: str, inputs: Sequence[Any]) -> Arithmetic | None:
        name = self._rounding(op, inputs) if op.removesuffix("_grad") in GEMM_OPS else "float"
        if name == "float":
            return None
        if _engine_arithmetic():
            return Arithmetic(name, BITS[name], True, "set XpuConfig.gemm_compute_precision to 2")
        variable = "XPU_PADDLE_FC_FLOAT"
        if "conv" in op and any(each in os.environ for each in CONV_OVERRIDES):
            variable = "XPU_PADDLE_CONV_FLOAT"
        elif inputs[0].dtype.name == "float16" and "XPU_PADDLE_FC_INT16" in os.environ:
            variable = "XPU_PADDLE_FC_FLOAT16"  # the only one that wins over it
        return Arithmetic(name, BITS[name], per_tensor=name != "tf32", cure=f"set {variable}=1")

    def _rounding(self, op: str, arrays: Sequence[Any]) -> str:
        """As in Paddle, a variable counts when it is set to anything, and is read on every call."""
        dtype = arrays[0].dtype.name
        if dtype == "bfloat16":  # tf32 holds every bfloat16 exactly
            return "float"
        if chosen := _engine_arithmetic():
            return chosen
        is_unbatched_backward = op == "matmul_grad" and arrays[1].ndim <= 2
        if is_unbatched_backward and "XPU_PADDLE_FC_GRAD_LOCAL" in os.environ:
            return "float"
        for overrides in [CONV_OVERRIDES if "conv" in op else {}, FC_OVERRIDES[dtype]]:
            for variable, arithmetic in overrides.items():
                if variable in os.environ:
                    return arithmetic
        return "tf32" if _generation() == "KUNLUN3" else "int16"
