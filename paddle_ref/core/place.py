"""Where a tensor lives."""

from typing import NamedTuple


class Place(NamedTuple):
    """A kind of device, and the logical id of one card of that kind."""

    device: str
    card: int = 0

    @property
    def name(self) -> str:
        return self.device if self.device in ("cpu", "paddle:cpu") else f"{self.device}:{self.card}"

    def is_cpu_place(self) -> bool:
        return self.device == "cpu"

    def is_gpu_place(self) -> bool:
        return self.device == "gpu"

    def is_xpu_place(self) -> bool:
        return self.device == "xpu"

    def is_custom_place(self) -> bool:
        return self.device not in ("cpu", "gpu", "xpu")

    def __repr__(self) -> str:
        return f"Place({self.name})"


CPU = Place("cpu")
