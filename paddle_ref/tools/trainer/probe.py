"""Trying the model on one image before a run, to refuse now what would fail later."""

import math
import os
import re
import tracemalloc
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

import paddle_ref as paddle
from paddle_ref.core.errors import InvalidArgument, OutOfMemory
from paddle_ref.dispatch.devices import BACKENDS, current_place
from paddle_ref.distributed import get_world_size
from paddle_ref.nn import Layer
from paddle_ref.tools.trainer.data import Data
from paddle_ref.tools.trainer.models import logits_of


def probe(model: Layer, data: Data, uses_amp: bool) -> None:
    model.eval()
    image, _ = data.sample(0, epoch=0)
    classes = logits_of(model(paddle.to_tensor(image[None]))).shape[1]
    if classes != data.classes:
        raise InvalidArgument(
            f"The model gives {classes} classes, but Arch.class_num is {data.classes}."
        )
    per_image = 2 * image.nbytes  # in this batch and the next
    if data.part == "Train":
        kept = _kept_for_backward(model, image, 2) - _kept_for_backward(model, image, 1)
        per_image += kept // (2 if uses_amp else 1)
    for batch, room, owner in _demands(data):
        if batch * per_image > room:
            raise OutOfMemory(
                f"A batch of {batch:,} is too large for {owner}: it needs at least "
                f"{batch * per_image >> 20:,} MiB, and there are {room >> 20:,}. Try "
                f"-o DataLoader.{data.part}.sampler.batch_size={max(room // per_image // 2, 1)}."
            )


def _kept_for_backward(model: Layer, image: np.ndarray, count: int) -> int:
    tracemalloc.start()
    try:
        _output = model(paddle.to_tensor(np.stack([image] * count)))  # it holds the graph
        return tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()


def _demands(data: Data) -> Iterator[tuple[int, int, str]]:
    """A batch, the free bytes that it must fit into, and whose they are.

    Synthetic batches may be cut down, but the device must have room for the real ones.
    """
    place = current_place()
    backend = BACKENDS[place.device]
    used = min(data.batch_size, math.ceil(data.size / get_world_size()))
    real = used if data.listed else data.section.sampler.batch_size
    if not place.is_cpu_place() and (card := backend.cards()[place.card]).capacity:
        name = f"the {'emulated ' * backend.emulated}card {card.model}"
        yield real, card.capacity - card.allocated, name
    if (place.is_cpu_place() or backend.emulated) and (free := _free_on_host()):
        workers = int(os.environ.get("PADDLE_LOCAL_SIZE") or 1)
        name = "the host's memory" + (f", which {workers} workers share" if workers > 1 else "")
        yield real if place.is_cpu_place() else used, free // workers, name


def _free_on_host() -> int | None:
    """Only Linux says, and only Linux kills a process without a word when it takes too much."""
    limits = []
    with suppress(OSError):
        found = re.findall(r"MemAvailable: *(\d+)", Path("/proc/meminfo").read_text())
        limits += [int(kib) << 10 for kib in found]
    for name in ("memory.max", "memory/memory.limit_in_bytes"):  # a container's limit
        with suppress(OSError, ValueError):
            limits.append(int(Path("/sys/fs/cgroup", name).read_text()))
    return min(limits, default=None)
