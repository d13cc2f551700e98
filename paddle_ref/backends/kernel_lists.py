"""Which kernels the real cards have, and which of them the user has black-listed."""

import csv
import functools
import re
import sys
import warnings
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from paddle_ref.plugin import op_names, suggestion

# Paddle's core has these kernels for every device, so the kernel lists do not apply to them.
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


@dataclass(eq=False)
class KernelList:
    """The dtypes of each kernel, as they were on a date, near to a release of Paddle."""

    dtypes: dict[str, set[str]]
    date: str
    release: str

    @functools.cached_property
    def newer(self) -> frozenset[str]:
        """The kernels that Paddle gained after the list was written. The list cannot cover them."""
        rows = [line.split() for line in _lines("newer_kernels.txt")]
        earlier = [row for row in rows if _version(row[0]) <= _version(self.release)]
        _, *lacked = earlier[-1] if earlier else rows[0]
        return frozenset(lacked - self.dtypes.keys())


def _version(release: str) -> list[int]:
    """A build from source reports the version 0.0.0, and is treated as the newest."""
    numbers = [int(part) for part in re.findall(r"\d+", release)[:3]]
    return numbers if any(numbers) else [sys.maxsize]


@functools.cache
def kernel_list(device: str) -> KernelList:
    """Several rows of ``kernels.tsv`` may name one kernel. It has the dtypes of them all."""
    dtypes = defaultdict(set)
    for row in _rows():
        if row["device"] == device:
            dtypes[row["kernel"]].update(row["dtypes"].split(","))
    return KernelList(dict(dtypes), *DATES[device])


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
    # If a name is both an old and a current one, as `sum` is, the current meaning is used.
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
