"""``Config``: what a predictor is made from."""

import copy
import operator
import os
import warnings
from collections.abc import Iterable
from typing import Any

from paddle_ref.backends.kernel_lists import phi_names
from paddle_ref.core.errors import InvalidType, missing_api, suggestion
from paddle_ref.dispatch.registry import OPS
from paddle_ref.inference.device_choice import DeviceChoice, require_float32
from paddle_ref.inference.enums import PrecisionType
from paddle_ref.inference.formats.files import AnyPath
from paddle_ref.inference.model_files import ModelFiles
from paddle_ref.inference.pass_builder import PassBuilder
from paddle_ref.inference.speed_hints import SpeedHints
from paddle_ref.kernels.lowering import CALLS

LITE_PASS = "lite_subgraph_pass"


class Config(ModelFiles, DeviceChoice, SpeedHints):
    """The model, the device and the passes of a predictor.

    It takes a program and its weights; a folder and a prefix; one file, prefix or folder; or
    another ``Config`` to copy.
    """

    Precision = PrecisionType

    def __init__(self, model: "AnyPath | Config | None" = None, params: AnyPath | None = None):
        for part in (ModelFiles, DeviceChoice, SpeedHints):
            part.__init__(self)
        self._builder = PassBuilder()
        self._optimizes, self._is_quiet = True, False
        self._threads: int | None = None
        self._uses_lite, self._ops_filter = False, frozenset[str]()
        self._ranges_to_write = self._ranges_to_read = ""
        self._allows_other_shapes = True
        if isinstance(model, Config):
            vars(self).update(copy.deepcopy(vars(model)))
        elif model is not None:
            self.set_model(model, params)

    def switch_ir_optim(self, x: bool = True) -> None:
        """Switch all passes on or off."""
        self._optimizes = bool(x)

    def ir_optim(self) -> bool:
        return self._optimizes

    def switch_ir_debug(self, x: bool = True) -> None:
        """Print what each pass changed, and why it left a pattern alone."""
        self._builder._is_debugging = bool(x)

    def pass_builder(self) -> PassBuilder:
        return self._builder

    def delete_pass(self, name: str) -> None:
        self._builder.delete_pass(name)

    def enable_lite_engine(
        self,
        precision_mode: PrecisionType = PrecisionType.Float32,
        zero_copy: bool = False,
        passes_filter: Iterable[str] = (),
        ops_filter: Iterable[str] = (),
    ) -> None:
        """Run the ops that the card has in engines, and the rest on the host.

        This replaces all passes with ``lite_subgraph_pass``, unless ``passes_filter`` names that.
        """
        require_float32("enable_lite_engine", precision_mode)
        if isinstance(passes_filter, str) or isinstance(ops_filter, str):
            raise InvalidType("enable_lite_engine: a filter is a list of names, not one string.")
        self._uses_lite, self._ops_filter = True, _ops_named(ops_filter)
        self._builder.set_passes({LITE_PASS} - self._builder._deleted)
        for name in passes_filter:
            self._builder.delete_pass(name)

    def lite_engine_enabled(self) -> bool:
        return self._uses_lite

    def set_cpu_math_library_num_threads(self, count: int) -> None:
        """Use at most so many threads while the predictor runs. 0 or less sets no limit."""
        self._threads = count if operator.index(count) > 0 else None

    def cpu_math_library_num_threads(self) -> int:
        return self._threads or 1

    def disable_glog_info(self) -> None:
        """Do not warn about patterns that are outside a pass's rule."""
        self._is_quiet = True

    def glog_info_disabled(self) -> bool:
        return self._is_quiet

    def collect_shape_range_info(self, path: AnyPath) -> None:
        """Write the smallest, largest and commonest shape of each input to a file."""
        self._ranges_to_write = os.fspath(path)

    def shape_range_info_collected(self) -> bool:
        return bool(self._ranges_to_write)

    def enable_tuned_tensorrt_dynamic_shape(
        self, shape_range_info_path: AnyPath = "", allow_build_at_runtime: bool = True
    ) -> None:
        """Check such a file, and, unless other shapes are allowed, hold each input against it."""
        self._ranges_to_read = os.fspath(shape_range_info_path)
        self._allows_other_shapes = bool(allow_build_at_runtime)

    def tuned_tensorrt_dynamic_shape(self) -> bool:
        return bool(self._ranges_to_read)

    def trt_allow_build_at_runtime(self) -> bool:
        return self._allows_other_shapes

    def shape_range_info_path(self) -> str:
        return self._ranges_to_write or self._ranges_to_read

    def tensorrt_engine_enabled(self) -> bool:
        return False

    def summary(self) -> str:
        """The settings that have an effect, one to a line."""
        model = [self._program, self._params] if self._program else [self._folder]
        rows = {
            "model": "in memory" if self._buffers else ", ".join(filter(None, model)),
            "device": self._asked_for().name,
            "use_lite": self._uses_lite,
            "ops_filter": ", ".join(sorted(self._ops_filter)),
            "cpu_math_thread": self._threads or "no limit",
            "ir_optim": self._optimizes,
            "passes": ", ".join(self._builder.all_passes()),
            "shape_range_info": self.shape_range_info_path(),
        }
        return "".join(f"{name:18}{value}\n" for name, value in rows.items() if value != "")

    def __getattr__(self, name: str) -> Any:
        raise missing_api("paddle.inference.Config", name, dir(Config))


def _ops_named(names: Iterable[str]) -> frozenset[str]:
    """Lite's filter took the old names, such as ``elementwise_add``. We take either kind."""
    known = phi_names() | {op: op for op in [*OPS, *CALLS]}
    for name in (names := list(names)):
        if name not in known:
            warnings.warn(
                f"ops_filter: no op is named {name!r}.{suggestion(name, known, 'op')}", stacklevel=3
            )
    return frozenset(known[name] for name in names if name in known)
