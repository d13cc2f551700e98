"""``Config``: the model, the device and the passes that a predictor is made from."""

import copy
import operator
import os
import tempfile
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any

from paddle_ref.backends.kernel_lists import phi_names
from paddle_ref.core.errors import (
    Error,
    InvalidArgument,
    InvalidType,
    Unimplemented,
    missing_api,
    suggestion,
    unknown,
)
from paddle_ref.core.place import Place
from paddle_ref.dispatch.devices import plain_backends
from paddle_ref.dispatch.registry import OPS
from paddle_ref.eager.places import is_pinned, place_to_work_on
from paddle_ref.inference.formats import find_model, load_model
from paddle_ref.inference.formats.files import (
    WEIGHTS_SUFFIX,
    AnyPath,
    BadFile,
    is_file,
    is_folder,
    missing,
)
from paddle_ref.inference.graph import Graph
from paddle_ref.inference.pass_builder import PassBuilder
from paddle_ref.inference.support import require_supported
from paddle_ref.kernels.lowering import CALLS

LITE_PASS = "lite_subgraph_pass"
GEMM_PRECISIONS = ("int8", "int16", "int31")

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


class PrecisionType(Enum):
    """The precision in which an engine or a device computes. Only ``Float32`` is implemented."""

    Float32, Int8, Half, Bfloat16 = range(4)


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


class Config:
    """The model, the device and the passes of a predictor.

    It takes a program and its weights; a folder and a prefix; one file, prefix or folder; or
    another ``Config`` to copy.
    """

    Precision = PrecisionType

    def __init__(self, model: "AnyPath | Config | None" = None, params: AnyPath | None = None):
        self._forget_model()
        self._xpu: XpuConfig | None = None
        self._custom: Place | None = None
        self._gpu: Place | None = None
        self._onednn = self._new_ir = True
        self._feed_fetch_ops = self._int8 = False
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

    # Where the model is.

    def _forget_model(self) -> None:
        self._folder = self._program = self._params = ""
        self._buffers: tuple[bytes, bytes] | None = None

    def set_model(self, model: AnyPath, params: AnyPath | None = None) -> None:
        """Say where the model is. Give the program file and the weights file, or a folder and a
        file name prefix, or only one file, prefix or folder.
        """
        first, second = _text(model), "" if params is None else _text(params)
        inside = f"{first}/{second}"
        self._forget_model()
        if params is None:
            self._folder = first
        elif is_folder(first) and second.endswith(WEIGHTS_SUFFIX) and not is_file(inside):
            self._program, self._params = str(find_model(first)[0]), second
        elif is_folder(first):
            self._program, self._params = map(str, find_model(inside))
        elif os.path.exists(first):  # noqa: PTH110 (Path would raise if the name is too long)
            self._program, self._params = first, second
        else:
            raise missing("program file", first)

    def set_prog_file(self, path: AnyPath) -> None:
        """Set the path of the file that holds the model's program."""
        self._program, self._buffers = _text(path), None

    def set_params_file(self, path: AnyPath) -> None:
        """Set the path of the file that holds the model's weights."""
        self._params, self._buffers = _text(path), None

    def set_model_buffer(
        self, program: bytes | str, program_size: int, params: bytes, params_size: int
    ) -> None:
        """Give the content of the two files, and not their names."""
        program = program.encode() if isinstance(program, str) else program
        for name, buffer, size in [
            ("program", program, program_size),
            ("params", params, params_size),
        ]:
            if not 0 <= size <= len(buffer):
                raise InvalidArgument(f"The {name} buffer has {len(buffer)} bytes, and not {size}.")
        self._forget_model()
        self._buffers = bytes(program[:program_size]), bytes(params[:params_size])

    def model_dir(self) -> str:
        """The model's path if it was given as a single path, or else an empty string."""
        return self._folder

    def prog_file(self) -> str:
        """The path of the program file, or an empty string if none is set."""
        return self._program

    def params_file(self) -> str:
        """The path of the weights file, or an empty string if none is set."""
        return self._params

    def model_from_memory(self) -> bool:
        """Whether the model was given as bytes in memory instead of as files."""
        return self._buffers is not None

    def _load(self) -> Graph:
        """The model, once its files are checked and all its ops are known to us."""
        if self._buffers:
            graph, name = _from_buffers(*self._buffers), "The model in memory"
        elif self._program or self._folder:
            program, params = Path(self._program), Path(self._params)
            if not (self._program and self._params):
                program, beside_it = find_model(self._program or self._folder)
                params = params if self._params else beside_it
            graph, name = load_model(program, params), str(program)
        else:
            raise InvalidArgument("This Config names no model. Use Config(program, params).")
        require_supported(graph, name)
        return graph

    # Where it runs.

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
        _check_xpu_config(config)
        self._xpu = copy.copy(config)

    def use_xpu(self) -> bool:
        """Whether an XPU was requested."""
        return self._xpu is not None

    def xpu_config(self) -> XpuConfig:
        """A copy of the XPU settings, or the default settings if no XPU was requested."""
        return copy.copy(self._xpu) if self._xpu else XpuConfig()

    def xpu_device_id(self) -> int:
        """The logical id of the requested XPU card, which is 0 by default."""
        return self.xpu_config().device_id

    def enable_custom_device(
        self, device_type: str, device_id: int = 0, precision: PrecisionType = PrecisionType.Float32
    ) -> None:
        """Run on ``mlu``, or on any other device that is registered."""
        _require_float32("enable_custom_device", precision)
        self._refuse_a_second_device(device_type)
        self._custom = Place(device_type, _card_id(device_id))

    def enable_use_gpu(
        self,
        memory_pool_init_size_mb: int,
        device_id: int = 0,
        precision_mode: PrecisionType = PrecisionType.Float32,
    ) -> None:
        """Without a GPU this warns, and the model runs on the CPU, as in Paddle's CPU build."""
        _require_float32("enable_use_gpu", precision_mode)
        self._refuse_a_second_device("gpu")
        self._gpu = Place("gpu", _card_id(device_id))
        if not self.use_gpu():
            warnings.warn("There is no GPU here, so the model will run on the CPU.", stacklevel=2)

    def disable_gpu(self) -> None:
        """Cancel an earlier call of ``enable_use_gpu``."""
        self._gpu = None

    def use_gpu(self) -> bool:
        """Whether a GPU was requested, and a device is available to serve that request."""
        return self._gpu is not None and (is_pinned() or "gpu" in plain_backends())

    def gpu_device_id(self) -> int:
        """The logical id of the requested GPU, which is 0 by default."""
        return self._gpu.card if self._gpu else 0

    def _asked_for(self) -> Place:
        if self._xpu:
            return Place("xpu", self._xpu.device_id)
        return self._gpu if self._gpu and self.use_gpu() else self._custom or Place("cpu")

    def _place(self) -> Place:
        """The predictor's place. It does not depend on the program's current device."""
        return place_to_work_on(self._asked_for())

    def _enabled_xpu(self, caller: str) -> XpuConfig:
        if self._xpu is None:
            raise BadSettings(f"Call enable_xpu before {caller}.")
        return self._xpu

    def _refuse_a_second_device(self, wanted: str) -> None:
        used = self._gpu or self._asked_for()
        if used.device not in ("cpu", wanted):
            raise BadSettings(f"This Config already uses {used.device}, so it cannot use {wanted}.")

    # How it is prepared and run.

    def switch_ir_optim(self, x: bool = True) -> None:
        """Switch all passes on or off."""
        self._optimizes = bool(x)

    def ir_optim(self) -> bool:
        """Whether graph optimization is switched on."""
        return self._optimizes

    def switch_ir_debug(self, x: bool = True) -> None:
        """Print what each pass changed, and why it left a pattern alone."""
        self._builder._is_debugging = bool(x)

    def pass_builder(self) -> PassBuilder:
        """The object that holds the list of graph passes, and lets you edit it."""
        return self._builder

    def delete_pass(self, name: str) -> None:
        """Remove the pass with this name from the list of graph passes."""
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
        _require_float32("enable_lite_engine", precision_mode)
        if isinstance(passes_filter, str) or isinstance(ops_filter, str):
            raise InvalidType("enable_lite_engine: a filter is a list of names, not one string.")
        self._uses_lite, self._ops_filter = True, _ops_named(ops_filter)
        self._builder.set_passes({LITE_PASS} - self._builder._deleted)
        for name in passes_filter:
            self._builder.delete_pass(name)

    def lite_engine_enabled(self) -> bool:
        """Whether the Lite subgraph engine was requested."""
        return self._uses_lite

    def set_cpu_math_library_num_threads(self, count: int) -> None:
        """Limit the number of threads while the predictor runs. 0 or less sets no limit."""
        self._threads = count if operator.index(count) > 0 else None

    def cpu_math_library_num_threads(self) -> int:
        """The number of CPU threads that was set, or 1 if none was set."""
        return self._threads or 1

    def disable_glog_info(self) -> None:
        """Do not warn about patterns that are outside a pass's rule."""
        self._is_quiet = True

    def glog_info_disabled(self) -> bool:
        """Whether ``disable_glog_info`` was called."""
        return self._is_quiet

    def collect_shape_range_info(self, path: AnyPath) -> None:
        """Write the smallest, largest and commonest shape of each input to a file."""
        self._ranges_to_write = os.fspath(path)

    def shape_range_info_collected(self) -> bool:
        """Whether ``collect_shape_range_info`` has named a file for the shape ranges."""
        return bool(self._ranges_to_write)

    def enable_tuned_tensorrt_dynamic_shape(
        self, shape_range_info_path: AnyPath = "", allow_build_at_runtime: bool = True
    ) -> None:
        """Read and check a file of shape ranges. If ``allow_build_at_runtime`` is false, the shape
        of each input must lie within its range.
        """
        self._ranges_to_read = os.fspath(shape_range_info_path)
        self._allows_other_shapes = bool(allow_build_at_runtime)

    def tuned_tensorrt_dynamic_shape(self) -> bool:
        """Whether ``enable_tuned_tensorrt_dynamic_shape`` has named a file of shape ranges."""
        return bool(self._ranges_to_read)

    def trt_allow_build_at_runtime(self) -> bool:
        """Whether inputs may have shapes outside the ranges in the file of shape ranges."""
        return self._allows_other_shapes

    def shape_range_info_path(self) -> str:
        """The path of the file of shape ranges to write or read, or an empty string."""
        return self._ranges_to_write or self._ranges_to_read

    def tensorrt_engine_enabled(self) -> bool:
        """Always False, because paddle_ref has no TensorRT engine."""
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

    def enable_onednn_int8(self, onednn_int8_enabled_op_types: Iterable[str] = ()) -> None:
        """On the CPU, let recurrent layers and ``fc`` multiply in int8, without calibration."""
        if list(onednn_int8_enabled_op_types):
            raise Unimplemented("enable_onednn_int8: paddle_ref does not implement a list of ops.")
        self._int8 = True

    def onednn_int8_enabled(self) -> bool:
        """Whether int8 was switched on."""
        return self._int8

    enable_mkldnn_int8, mkldnn_int8_enabled = enable_onednn_int8, onednn_int8_enabled

    # These tune Paddle's speed or memory, and never change a result. They are accepted so that
    # deployment scripts run unchanged. Here memory is always reused after a value's last use, and
    # the packed kernels, which stand where oneDNN does, are chosen by dispatch.

    def enable_onednn(self) -> None:
        """Record that oneDNN is wanted. paddle_ref does not use oneDNN, so this has no effect."""
        self._onednn = True

    def disable_onednn(self) -> None:
        """Record that oneDNN is not wanted. paddle_ref does not use oneDNN in either case."""
        self._onednn = False

    def onednn_enabled(self) -> bool:
        """The recorded oneDNN setting, which is True by default."""
        return self._onednn

    def enable_new_ir(self, x: bool = True) -> None:
        """Record whether Paddle's new IR (PIR) is wanted. This has no effect in paddle_ref."""
        self._new_ir = bool(x)

    def new_ir_enabled(self) -> bool:
        """The setting that ``enable_new_ir`` recorded, which is True by default."""
        return self._new_ir

    def switch_use_feed_fetch_ops(self, x: bool = True) -> None:
        """Record whether feed and fetch ops are wanted. This has no effect in paddle_ref."""
        self._feed_fetch_ops = bool(x)

    def use_feed_fetch_ops_enabled(self) -> bool:
        """The setting that ``switch_use_feed_fetch_ops`` recorded, which is False by default."""
        return self._feed_fetch_ops

    def _accept(self, *args: Any, **kwargs: Any) -> None:
        """A hint for Paddle's speed, which has no effect here."""

    enable_mkldnn, disable_mkldnn, mkldnn_enabled = enable_onednn, disable_onednn, onednn_enabled
    set_mkldnn_cache_capacity = set_onednn_cache_capacity = set_mkldnn_op = set_onednn_op = _accept
    disable_mkldnn_fc_passes = disable_onednn_fc_passes = disable_onnxruntime = _accept
    enable_memory_optim = enable_new_executor = switch_specify_input_names = _accept
    set_optimization_level = set_optim_cache_dir = _accept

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


def _from_buffers(program: bytes, params: bytes) -> Graph:
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "program"), Path(folder, f"params{WEIGHTS_SUFFIX}")
        for path, content in zip(paths, (program, params), strict=True):
            path.write_bytes(content)
        try:
            return load_model(*paths)
        except BadFile as error:
            kind, _, cause = error.args
            raise BadFile(kind, "given to set_model_buffer", cause) from None


def _text(path: AnyPath) -> str:
    if not isinstance(path, str | os.PathLike):
        raise InvalidType(f"Config: a path must be a str, and this is a {type(path).__name__}.")
    return os.fspath(path)


def _require_float32(caller: str, precision: PrecisionType) -> None:
    if not isinstance(precision, PrecisionType):
        raise InvalidType(f"{caller}: the precision must be a PrecisionType, not {precision!r}.")
    if precision is not PrecisionType.Float32:
        raise Unimplemented(f"{caller}: paddle_ref implements only Float32, not {precision.name}.")


def _card_id(given: Any) -> int:
    try:
        return operator.index(given)
    except TypeError:
        raise InvalidType(f"A card's id must be an integer, and not {given!r}.") from None


def _check_xpu_config(config: XpuConfig) -> None:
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
