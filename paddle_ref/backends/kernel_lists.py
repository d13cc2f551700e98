"""Which kernels the real cards have, and which of them the user has black-listed."""

import csv
import functools
import warnings
from collections import defaultdict
from pathlib import Path

from paddle_ref.plugin import op_names, suggestion

# Paddle's core has these for every device, so no list has a say.
_RESHAPES = ("reshape", "flatten", "view_shape")
ALWAYS_AVAILABLE = frozenset(["shape", "shape64", "numel", "empty", "empty_like"]).union(
    _RESHAPES, (f"{name}_grad" for name in _RESHAPES)
)

# When each list was written, and the release of Paddle that is nearest to it.
DATES = {
    "xpu-kl1": ("early 2025", "3.0.0"),
    "xpu-kl2": ("early 2025", "3.0.0"),
    "xpu-kl3": ("December 2025", "3.2.2"),
    "mlu370": ("June 2026", "3.3.1"),
}


def _lines(name: str) -> list[str]:
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]


@functools.cache
def _rows() -> list[dict[str, str]]:
    rows = csv.DictReader(_lines("kernels.tsv"), delimiter="\t")
    return [row for row in rows if row["kernel"] != "-"]


@functools.cache
def kernel_list(device: str) -> dict[str, set[str]]:
    """Each kernel's dtypes. Several rows may name one kernel; it has the dtypes of them all."""
    dtypes = defaultdict(set)
    for row in _rows():
        if row["device"] == device:
            dtypes[row["kernel"]].update(row["dtypes"].split(","))
    return dict(dtypes)


@functools.cache
def newer_than_list(device: str) -> frozenset[str]:
    """The kernels that Paddle gained after the list was written, of which it cannot speak."""
    lacked_by = {release: rest for release, *rest in map(str.split, _lines("newer_kernels.txt"))}
    return frozenset(lacked_by[DATES[device][1]] - kernel_list(device).keys())


@functools.cache
def legacy_names() -> dict[str, list[str]]:
    """The names that kernels had before phi, such as ``matmul_v2`` for ``matmul``."""
    names = defaultdict(set)
    for row in _rows():
        if row["op"] != row["kernel"]:
            names[row["kernel"]].add(row["op"])
    return {kernel: sorted(old) for kernel, old in names.items()}


@functools.cache
def phi_names() -> dict[str, str]:
    """The other way round: the kernel that each old name stands for."""
    return {old: kernel for kernel, names in legacy_names().items() for old in names}


@functools.cache
def black_listed(variable: str, value: str, needs_both_names: bool) -> frozenset[str]:
    """The kernels that a black list names, by either name. The cache makes it warn only once."""
    current = [*op_names(), *(row["kernel"] for row in _rows())]
    # Where a name is both, as `sum` is, today's meaning wins.
    kernel_of = phi_names() | {name: name for name in current}
    kernels = []
    for entry in filter(None, map(str.strip, value.split(","))):
        kernel = kernel_of.get(entry.removesuffix("_"))
        if kernel is None:
            _warn(f"{variable}: no op is named {entry!r}.{suggestion(entry, kernel_of, 'op')}")
        elif kernel in ALWAYS_AVAILABLE:
            _warn(f"{variable}: {entry} computes nothing, so it never leaves the card.")
        else:
            kernels.append(kernel)

    spelling = []
    for kernel in kernels:
        old = legacy_names().get(kernel, [])
        spelling += [*old, kernel] if needs_both_names else old or [kernel]
    if not set(spelling) <= set(value.split(",")):
        _warn(f"Real Paddle needs this spelling: {variable}={','.join(dict.fromkeys(spelling))}")
    return frozenset(kernels)


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=2)
