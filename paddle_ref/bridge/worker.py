"""The process that runs real Paddle, and that holds every tensor of a ``paddle:`` device.

It runs as a script, perhaps under the older Python of a vendor's image. So it imports nothing from
paddle_ref, and only built-in types are sent over the connection.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
import os
import pickle
import signal
import sys
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

PROTOCOL = 4  # of pickle
FALLBACK = "FLAGS_enable_api_kernel_fallback"


class Server:
    def __init__(self) -> None:
        self.tensors: dict[int, Any] = {}
        self.handles = itertools.count()
        self.device = ""

    def survey(self, kind: str) -> dict[str, Any]:
        """Import Paddle, and say which cards of this kind it sees."""
        import paddle

        self.paddle: Any = paddle
        count = self._count(kind)
        found = {"version": paddle.__version__, "built": count is not None, "cards": []}
        if not count:
            return found | {"plug-ins": paddle.device.get_all_custom_device_type() or []}
        paddle.set_device(kind)
        default = int(paddle.get_device().partition(":")[2] or 0)
        halves = [] if kind == "cpu" else ["float16", "bfloat16"]
        halves = [name for name in halves if getattr(paddle.amp, f"is_{name}_supported")()]
        cards = [self._describe(kind, card) for card in range(count)]
        found |= {"cards": cards, "default": default, "halves": halves}
        return found | {"host only": set() if kind == "cpu" else self._host_only()}

    def inventory(self, kind: str, card: int) -> dict[str, Any]:
        """The cards of this kind, and the dtypes of each kernel that they have."""
        import paddle

        self.paddle = paddle
        count = self._count(kind)
        found = {"version": paddle.__version__, "built": count is not None}
        found["plug-ins"] = paddle.device.get_all_custom_device_type() or []
        found["cards"] = [self._describe(kind, each) for each in range(count or 0)]
        if card >= (count or 0):
            return found
        owners = {"cpu": ["CPU"], "gpu": ["GPU", "GPUDNN"], "xpu": ["XPU"]}.get(
            kind, [kind, "CUSTOM"]
        )
        kernels: dict[str, set[str]] = {}
        for op, keys in self.paddle.base.core._get_registered_phi_kernels("all").items():
            for owner, layout, dtype in (key[1:-1].split(", ") for key in keys):
                if owner in owners and layout != "STRIDED":  # every device has the strided ones
                    kernels.setdefault(op, set()).add(dtype)
        found["kernels"] = {op: sorted(dtypes) for op, dtypes in kernels.items()}
        return {**found, "permitted": self._xpu_op_list(card) if kind == "xpu" else None}

    def _xpu_op_list(self, card: int) -> dict[str, list[str]]:
        core = self.paddle.base.core
        listed = core.get_xpu_device_op_list(core.get_xpu_device_version(card))
        name = {
            each: str(each).rpartition(".")[2].lower() for row in listed.values() for each in row
        }
        return {op: [name[each] for each in dtypes] for op, dtypes in listed.items()}

    def _host_only(self) -> set[str]:
        """The kernels that no card has. Some code paths in Paddle would silently run them on the
        host.
        """
        kernels = self.paddle.base.core._get_registered_phi_kernels("all")
        on_host = ("(CPU,", "(ONEDNN,")
        return {op for op, keys in kernels.items() if all(k.startswith(on_host) for k in keys)}

    def _count(self, kind: str) -> int | None:
        paddle = self.paddle
        if kind == "cpu":
            return 1
        if kind in (paddle.device.get_all_custom_device_type() or []):
            return int(paddle.base.core.get_custom_device_count(kind))
        if kind == "gpu" and paddle.is_compiled_with_cuda():
            return int(paddle.device.cuda.device_count())
        if kind == "xpu" and paddle.is_compiled_with_xpu():
            return int(paddle.device.xpu.device_count())
        return None

    def _describe(self, kind: str, card: int) -> tuple[str, int]:
        if kind == "cpu":
            return "host", os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        with contextlib.suppress(Exception):  # not every build can tell
            properties = self.paddle.device.get_device_properties(f"{kind}:{card}")
            return str(properties.name), int(properties.total_memory)
        return kind, 0

    def upload(self, device: str, data: bytes, shape: Any, dtype: str) -> Any:
        import numpy as np

        self._use(device)
        carrier = "uint16" if dtype == "bfloat16" else dtype  # which Paddle reads as bfloat16
        array = np.frombuffer(data, carrier).reshape(shape).copy()
        return self._keep(self.paddle.to_tensor(array), False)

    def download(self, handle: int) -> bytes:
        return bytes(self.tensors[handle].numpy().tobytes())

    def write(self, device: str, target: int, source: int) -> None:
        self._use(device)
        # We avoid `assign`. If it falls back, the target gets new memory, and its views are not
        # updated.
        self.tensors[target].copy_(self.tensors[source], True)

    def run(self, device: str, source: str, handles: dict[str, int], is_view: bool) -> list[Any]:
        self._use(device)
        inputs = {name: self.tensors[handle] for name, handle in handles.items()}
        scope = {"paddle": self.paddle, **inputs}
        self.paddle.set_flags({FALLBACK: False})  # so that a missing kernel is seen, not hidden
        try:
            exec(_compiled(source), scope)
        finally:
            self.paddle.set_flags({FALLBACK: True})
        kept: list[Any] = []
        others = list(inputs.values())
        for result in scope["results"]:
            if result is None:
                kept.append(None)
                continue
            shares = any(map(result._is_shared_buffer_with, others))
            if not is_view and (shares or not result.is_contiguous()):
                result, shares = self.paddle.assign(result), False  # our kernels give new memory
            others.append(result)
            kept.append(self._keep(result.detach(), shares))
        return kept

    def _use(self, device: str) -> None:
        if device != self.device:
            self.paddle.set_device(device)
            self.device = device

    def _keep(self, tensor: Any, shares: bool) -> Any:
        handle = next(self.handles)
        self.tensors[handle] = tensor
        return handle, tuple(tensor.shape), str(tensor.dtype).rpartition(".")[2], bool(shares)


@functools.lru_cache(maxsize=2048)
def _compiled(source: str) -> Any:
    return compile(source, "<kernel>", "exec")


def serve(connection: Connection) -> None:
    server = Server()
    while True:
        try:
            method, arguments, dropped, seconds = pickle.loads(connection.recv_bytes())
        except (EOFError, OSError):
            return
        signal.alarm(seconds)  # ends a hung kernel even if nobody is left to kill us
        for handle in dropped:
            del server.tensors[handle]
        try:
            reply = None, getattr(server, method)(*arguments)
        except Exception as error:
            reply = type(error).__name__, str(error)  # type: ignore[assignment]
        signal.alarm(0)
        connection.send_bytes(pickle.dumps(reply, PROTOCOL))


if __name__ == "__main__":
    # Real Paddle is a package. A file `paddle.py` on the path is our shim, which imports
    # paddle_ref.
    here = Path(__file__).resolve().parent
    sys.path[:] = [p for p in sys.path if Path(p) != here and not Path(p, "paddle.py").is_file()]
    serve(Connection(int(sys.argv[1])))
    os._exit(0)  # skip Paddle's clean-up, which is slow and not needed
