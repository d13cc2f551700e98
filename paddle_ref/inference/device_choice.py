"""The part of ``Config`` that says where the model runs."""

import copy
import operator
import warnings
from typing import Any

from paddle_ref.core.errors import Error, InvalidArgument, InvalidType, Unimplemented, unknown
from paddle_ref.core.place import Place
from paddle_ref.dispatch.devices import plain_backends
from paddle_ref.eager.places import is_pinned, place_to_work_on
from paddle_ref.inference.enums import PrecisionType
from paddle_ref.inference.xpu_config import GEMM_PRECISIONS, XpuConfig, check_xpu_config

# What Paddle 2 called the arguments of enable_xpu.
_OLD_NAMES = {
    "l3_workspace_size": "l3_size",
    "locked": "l3_locked",
    "autotune": "conv_autotune",
    "autotune_file": "conv_autotune_file",
    "precision": "transformer_encoder_precision",
    "adaptive_seqlen": "transformer_encoder_adaptive_seqlen",
}


class BadSettings(Error, RuntimeError):
    """Calls that contradict each other, or that come in the wrong order."""


class DeviceChoice:
    def __init__(self) -> None:
        self._xpu: XpuConfig | None = None
        self._custom: Place | None = None
        self._gpu: Place | None = None

    def enable_xpu(
        self,
        l3_size: int = 16 * 2**20,
        l3_locked: bool = False,
        conv_autotune: bool = False,
        conv_autotune_file: str = "",
        transformer_encoder_precision: str = "int16",
        transformer_encoder_adaptive_seqlen: bool = False,
        enable_multi_stream: bool = False,
        **old_names: Any,
    ) -> None:
        """Run on a Kunlun XPU: on card 0, unless another is set. Paddle 2's keywords work too."""
        if strangers := old_names.keys() - _OLD_NAMES.keys():
            raise InvalidType(
                unknown("argument", min(strangers), [*_OLD_NAMES.values(), *_OLD_NAMES])
            )
        precision = old_names.get("precision", transformer_encoder_precision)
        if precision not in GEMM_PRECISIONS:
            raise InvalidArgument(unknown("precision", precision, GEMM_PRECISIONS))
        self._refuse_a_second_device("xpu")
        xpu = self._xpu = self._xpu or XpuConfig()
        xpu.l3_size = old_names.get("l3_workspace_size", l3_size)
        xpu.conv_autotune_level = int(old_names.get("autotune", conv_autotune))
        xpu.conv_autotune_file = old_names.get("autotune_file", conv_autotune_file)
        xpu.gemm_compute_precision = GEMM_PRECISIONS.index(precision)
        adaptive = old_names.get("adaptive_seqlen", transformer_encoder_adaptive_seqlen)
        xpu.transformer_encoder_adaptive_seqlen = adaptive

    def set_xpu_device_id(self, device_id: int = 0) -> None:
        """Choose the card, by its logical id."""
        self._enabled_xpu("set_xpu_device_id").device_id = _card_id(device_id)

    def set_xpu_config(self, config: XpuConfig) -> None:
        """Replace all XPU settings, the card included, with a copy of these."""
        self._enabled_xpu("set_xpu_config")
        if not isinstance(config, XpuConfig):
            raise InvalidType(f"set_xpu_config takes an XpuConfig, not a {type(config).__name__}.")
        _card_id(config.device_id)
        check_xpu_config(config)
        self._xpu = copy.copy(config)

    def use_xpu(self) -> bool:
        return self._xpu is not None

    def xpu_config(self) -> XpuConfig:
        return copy.copy(self._xpu) if self._xpu else XpuConfig()

    def xpu_device_id(self) -> int:
        return self.xpu_config().device_id

    def enable_custom_device(
        self, device_type: str, device_id: int = 0, precision: PrecisionType = PrecisionType.Float32
    ) -> None:
        """Run on ``mlu``, or on any other device that is registered."""
        require_float32("enable_custom_device", precision)
        self._refuse_a_second_device(device_type)
        self._custom = Place(device_type, _card_id(device_id))

    def enable_use_gpu(
        self,
        memory_pool_init_size_mb: int,
        device_id: int = 0,
        precision_mode: PrecisionType = PrecisionType.Float32,
    ) -> None:
        """Without a GPU this warns, and the model runs on the CPU, as in Paddle's CPU build."""
        require_float32("enable_use_gpu", precision_mode)
        self._refuse_a_second_device("gpu")
        self._gpu = Place("gpu", _card_id(device_id))
        if not self.use_gpu():
            warnings.warn("There is no GPU here, so the model will run on the CPU.", stacklevel=2)

    def disable_gpu(self) -> None:
        self._gpu = None

    def use_gpu(self) -> bool:
        return self._gpu is not None and (is_pinned() or "gpu" in plain_backends())

    def gpu_device_id(self) -> int:
        return self._gpu.card if self._gpu else 0

    def _asked_for(self) -> Place:
        if self._xpu:
            return Place("xpu", self._xpu.device_id)
        return self._gpu if self._gpu and self.use_gpu() else self._custom or Place("cpu")

    def _place(self) -> Place:
        """The device that the program has chosen for itself has no say here."""
        return place_to_work_on(self._asked_for())

    def _enabled_xpu(self, caller: str) -> XpuConfig:
        if self._xpu is None:
            raise BadSettings(f"Call enable_xpu before {caller}.")
        return self._xpu

    def _refuse_a_second_device(self, wanted: str) -> None:
        used = self._gpu or self._asked_for()
        if used.device not in ("cpu", wanted):
            raise BadSettings(f"This Config already uses {used.device}, so it cannot use {wanted}.")


def require_float32(caller: str, precision: PrecisionType) -> None:
    if not isinstance(precision, PrecisionType):
        raise InvalidType(f"{caller}: the precision must be a PrecisionType, not {precision!r}.")
    if precision is not PrecisionType.Float32:
        raise Unimplemented(f"{caller}: paddle_ref implements only Float32, not {precision.name}.")


def _card_id(given: Any) -> int:
    try:
        return operator.index(given)
    except TypeError:
        raise InvalidType(f"A card's id must be an integer, and not {given!r}.") from None
