"""The calls of ``Config`` that tune Paddle's speed or memory, and never change a result.

They are accepted so that deployment scripts run unchanged. Here values are always freed after
their last use, and the packed kernels, which stand where oneDNN does, are chosen by dispatch.
"""

from typing import Any


class SpeedHints:
    def __init__(self) -> None:
        self._onednn = self._new_ir = True
        self._feed_fetch_ops = False

    def enable_onednn(self) -> None:
        self._onednn = True

    def disable_onednn(self) -> None:
        self._onednn = False

    def onednn_enabled(self) -> bool:
        return self._onednn

    def enable_new_ir(self, x: bool = True) -> None:
        self._new_ir = bool(x)

    def new_ir_enabled(self) -> bool:
        return self._new_ir

    def switch_use_feed_fetch_ops(self, x: bool = True) -> None:
        self._feed_fetch_ops = bool(x)

    def use_feed_fetch_ops_enabled(self) -> bool:
        return self._feed_fetch_ops

    def _accept(self, *args: Any, **kwargs: Any) -> None:
        """A hint for Paddle's speed, which has no effect here."""

    enable_mkldnn, disable_mkldnn, mkldnn_enabled = enable_onednn, disable_onednn, onednn_enabled
    set_mkldnn_cache_capacity = set_onednn_cache_capacity = set_mkldnn_op = set_onednn_op = _accept
    disable_mkldnn_fc_passes = disable_onednn_fc_passes = disable_onnxruntime = _accept
    enable_memory_optim = enable_new_executor = switch_specify_input_names = _accept
    set_optimization_level = set_optim_cache_dir = _accept
