"""For each kind of card: what to install, how it rounds, and what a report cannot show."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from paddle_ref.bridge.connection import PaddleRaised, Worker, interpreter
from paddle_ref.core.errors import InvalidArgument, NotFound
from paddle_ref.dispatch.backend import Arithmetic, DeviceFailure
from paddle_ref.dispatch.devices import BACKENDS

OLDEST = (3, 3)  # the gradient kernels are called by name, which was tried with no older release
_GUIDE = 'See the guide "Check a real card".'
_PACKAGES = {
    "cpu": "`pip install paddlepaddle`",
    "gpu": "paddlepaddle-gpu from PaddlePaddle's own index, in place of paddlepaddle",
    "xpu": "paddlepaddle-xpu from PaddlePaddle's own index, in place of paddlepaddle",
}
_MONITORS = {"gpu": "nvidia-smi", "xpu": "xpu_smi (xpu-smi on a P800)", "mlu": "cnmon"}
_TF32_SWITCHES = {"gpu": "NVIDIA_TF32_OVERRIDE", "mlu": "PADDLE_MLU_ALLOW_TF32"}
_PRODUCTS = ("matmul", "bmm", "conv2d", "depthwise_conv2d", "conv2d_transpose")
_ROUNDED_LIKE = {
    "depthwise_conv2d_transpose": "conv2d_transpose",
    "fc": "matmul",
    "matmul_with_flatten": "matmul",
    "squeeze_excitation_block": "conv2d",
    "fused_conv2d": "conv2d",
    "fused_conv2d_transpose": "conv2d_transpose",
}


def visible_variable(kind: str) -> str:
    return f"{'CUDA' if kind == 'gpu' else kind.upper()}_VISIBLE_DEVICES"


def what_to_install(kind: str) -> str:
    if kind == "cpu":
        return f"Install it with {_PACKAGES[kind]}."
    plug_in = f"paddlepaddle and its plug-in paddle-custom-{kind}, from PaddlePaddle's own index"
    return f"Install {_PACKAGES.get(kind, plug_in)}."


def named_real_device(device: str) -> tuple[str, int]:
    """The kind and the card of a name such as ``paddle:mlu:0``."""
    parts = re.fullmatch(r"paddle:([a-z][a-z0-9_]*)(?::([0-9]{1,4}))?", device.strip().lower())
    if parts is None:
        raise InvalidArgument(
            f"{device!r} is no device of real Paddle. Write paddle:cpu, paddle:gpu:0, "
            "paddle:xpu:1, paddle:mlu:0 or the like."
        )
    return parts[1], int(parts[2] or 0)


def inventory(kind: str, card: int) -> dict[str, Any]:
    """The kernels that the installed Paddle has for this card. No kernel is run, so this works with
    any release.
    """
    worker = Worker()
    try:
        found = worker.ask("inventory", kind, card)
    except DeviceFailure as error:
        raise NotFound(no_paddle(kind, error)) from None
    finally:
        worker.end()
    if absence := _absence(kind, found):
        raise NotFound(absence)
    if card >= len(found["cards"]):
        raise InvalidArgument(
            f"There is no paddle:{kind}:{card}: Paddle sees {len(found['cards'])}."
        )
    return found


def no_paddle(kind: str, error: DeviceFailure) -> str:
    why = error.message if isinstance(error, PaddleRaised) else str(error)
    return (
        f"paddle:{kind} needs real PaddlePaddle, which {interpreter()} cannot import ({why}). "
        f"{what_to_install(kind)} If another Python has it, name that in PADDLE_REF_PYTHON. "
        + _GUIDE
    )


def problem(kind: str, found: Mapping[str, Any]) -> str | None:
    """Why the Paddle that the worker ``found`` cannot be used for this kind of device, or None."""
    installed = f"the installed PaddlePaddle {found['version']}"
    release = tuple(int(part) for part in found["version"].split(".")[:2] if part.isdigit())
    if (0, 0) < release < OLDEST:  # a build from source calls itself 0.0.0
        return f"paddle:{kind} needs release 3.3 or later, not {installed}. {what_to_install(kind)}"
    return _absence(kind, found)


def _absence(kind: str, found: Mapping[str, Any]) -> str | None:
    installed = f"the installed PaddlePaddle {found['version']}"
    if not found["built"]:
        others = ", ".join(f"paddle:{name}" for name in ["cpu", *found["plug-ins"]])
        emulated = f" For the emulated card, use {kind}." if kind in BACKENDS else ""
        return (
            f"paddle:{kind} is absent: {installed} has no {kind} support. {what_to_install(kind)} "
            f"As it is, it offers {others}.{emulated} {_GUIDE}"
        )
    if not found["cards"]:
        monitor = _MONITORS.get(kind, "the vendor's monitor")
        return (
            f"paddle:{kind} is absent: {installed} sees no card. Install the driver, check that "
            f"{monitor} lists it, and that {visible_variable(kind)} does not hide it. {_GUIDE}"
        )
    return None


def arithmetic(kind: str, op: str, inputs: Sequence[Any]) -> Arithmetic | None:
    """The reduced precision that matrix products may use. It depends on Paddle's settings, not on
    the card.
    """
    op = _ROUNDED_LIKE.get(op, op)
    if op.removesuffix("_grad") not in _PRODUCTS or inputs[0].dtype.name not in (
        "float32",
        "float16",
    ):
        return None
    if kind == "xpu":  # the emulated card reads the same variables as the real one
        return BACKENDS["xpu"].arithmetic(op, inputs)
    switch = _TF32_SWITCHES.get(kind)
    if not switch or inputs[0].dtype.name != "float32":
        return None
    is_off = os.environ.get(switch, "").lower() in ("0", "false")
    return None if is_off else Arithmetic("tf32", 11, cure=f"set {switch}=0")


def caveats(kind: str) -> list[str]:
    """Warnings about the cases in which real Paddle may fall back to the CPU without telling us."""
    if kind == "cpu":
        return [
            "paddle:cpu is real Paddle on the host: nothing can fall back unseen, and no card ran."
        ]
    notes = [
        "Real Paddle's own fallback is off during each call, so a kernel that it lacks is "
        "reported. It may still have used the host unseen: inside a kernel or the vendor's "
        "library, for copies, and for a dtype that its legacy matmul_with_flatten lacks."
    ]
    if kind == "xpu":
        notes.append(
            "On an XPU, real Paddle falls back unseen all the same for a kernel or dtype that the "
            "card's op list lacks, or that XPU_BLACK_LIST names. Such a call counts here as run "
            "on the card. `paddle-ref run --device xpu` shows which calls are likely to be such."
        )
    elif kind != "gpu":
        notes.append("With its fallback off, real Paddle ignores CUSTOM_DEVICE_BLACK_LIST.")
    return notes
