"""Asks real Paddle for its names. Run this file to write ``core/paddles_names.tsv`` again."""

import importlib
import mmap
import pkgutil
import re
from pathlib import Path

import paddle_ref
from paddle_ref.core.errors import PADDLES_NAMES

CLASSES = ["Tensor", "amp.GradScaler", "inference.Config", "inference.Predictor", "nn.Layer"]
# Paddle's own, and those of its plug-ins. A build for the CPU cannot list them.
DEVICES = "cpu cuda dcu gcu gpu iluvatar_gpu intel_hpu ipu metax_gpu mlu mps npu sdaa xpu"


def mirrored_modules():
    """Our modules that answer for a name which they lack."""
    yield "paddle"
    for module in pkgutil.walk_packages(paddle_ref.__path__, "paddle_ref."):
        source = Path(module.module_finder.find_spec(module.name).origin).read_text("utf-8")
        if re.search(r"^__getattr__\b", source, re.MULTILINE):
            yield module.name.replace("paddle_ref", "paddle")


def names_of(paddle):
    owners = {name: importlib.import_module(name) for name in mirrored_modules()}
    owners |= {f"paddle.{name}": pkgutil.resolve_name(f"paddle.{name}") for name in CLASSES}
    core = paddle.base.core
    with (
        Path(paddle.base.libpaddle.__file__).open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as library,
    ):  # no function lists the passes
        passes = {name.decode() for name in re.findall(rb"\0([a-z][a-z0-9_]+_pass)(?=\0)", library)}
    found = {name: dir(owner) for name, owner in owners.items()} | {
        "device": DEVICES.split(),
        "dtype": [name.lower() for name in core.DataType.__members__],
        "flag": core.globals().keys(),
        "op": [*core._get_registered_phi_kernels("all"), *core._get_all_register_op_kernels()],
        "pass": passes,
    }
    return {kind: {n for n in names if not n.startswith("_")} for kind, names in found.items()}


if __name__ == "__main__":
    found = names_of(importlib.import_module("paddle"))
    lines = [f"{kind}\t{' '.join(sorted(found[kind]))}\n" for kind in sorted(found)]
    PADDLES_NAMES.write_text("".join(lines), encoding="utf-8")
