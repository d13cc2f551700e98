"""``paddle-ref capture``: save the kernel list of an installed real Paddle as a card profile."""

import datetime
import re
from pathlib import Path

from paddle_ref.backends.kernel_lists import phi_names
from paddle_ref.bridge import cards
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.dispatch.devices import FAMILIES, plain_backends
from paddle_ref.profiles.format import NAME, Profile, as_json
from paddle_ref.storing.files import replacing


def capture(device: str, name: str, out: Path, mebibytes: int | None) -> str:
    """Write the file, and return what to tell the user."""
    kind, card = cards.named_real_device(device)
    name = _checked_name(name)
    with replacing(out) as file:
        found = cards.inventory(kind, card)
        model, capacity = found["cards"][card]
        profile = Profile(
            name=name,
            model=name if model in (kind, "host") else model,
            memory_bytes=mebibytes << 20 if mebibytes else capacity or None,
            paddle_version=found["version"],
            date=datetime.date.today().isoformat(),
            source=f"captured from real Paddle on {kind}",
            kind=kind,
            visible_variable=f"{name.upper().replace('-', '_')}_VISIBLE_DEVICES",
            kernels=permitted(found["kernels"], found["permitted"]),
        )
        file.write(as_json(profile))
    no_memory = "\nPaddle did not tell the card's memory. To give it a limit, add --memory MIB."
    return (
        f"Wrote {len(profile.kernels):,} kernels of Paddle {profile.paddle_version} to {out}. "
        f"Name that file in PADDLE_REF_CARDS, and use --device {name}."
    ) + ("" if profile.memory_bytes else no_memory)


def permitted(
    kernels: dict[str, list[str]], op_list: dict[str, list[str]] | None
) -> dict[str, list[str]]:
    """An XPU runs a kernel only if its op list also has the dtype, under the old or new name."""
    if op_list is None:
        return kernels
    allowed = {
        (kernel, dtype)
        for op, dtypes in op_list.items()
        for kernel in (op, phi_names().get(op, op))
        for dtype in dtypes
    }
    kept = {op: [d for d in dtypes if (op, d) in allowed] for op, dtypes in kernels.items()}
    return {op: dtypes for op, dtypes in kept.items() if dtypes}


def _checked_name(name: str) -> str:
    """Refuse the name of a built-in device. The name of a loaded profile may be used again."""
    name = name.strip().lower()
    if not re.fullmatch(NAME, name):
        raise InvalidArgument(f"--name must be a short word such as mlu590, and not {name!r}.")
    taken = [each for each, backend in plain_backends().items() if not backend._is_profile]
    if name in (*taken, *FAMILIES, "npu"):
        raise InvalidArgument(f"--name: a device is already named {name}. Choose another name.")
    return name
