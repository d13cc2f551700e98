"""Tries the model on one image before a run, so that problems are reported at the start."""

import math
import os
import re
import tracemalloc
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

import paddle_ref as paddle
from paddle_ref.core.errors import InvalidArgument, OutOfMemory
from paddle_ref.dispatch.devices import BACKENDS, current_place
from paddle_ref.distributed import get_world_size
from paddle_ref.nn import Layer
from paddle_ref.tools.run.memory import batches_that_fit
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
    # The gradients and the optimizer's state are still to come. Each is as large as the weights.
    fixed = 2 * sum(p._dense.nbytes for p in model.parameters()) if data.part == "Train" else 0
    for batch, room, owner in _demands(data):
        require_room(data, batch, owner, room, fixed, per_image)


def require_room(data: Data, batch: int, owner: str, room: int, fixed: int, per_image: int) -> int:
    """Returns how many images fit. The estimate is that of ``paddle-ref run``."""
    images = int(batches_that_fit(room, fixed, per_image) or 0)
    if batch > images:
        raise OutOfMemory(
            f"A batch of {batch:,} is too large for {owner}: it needs about "
            f"{fixed + batch * per_image >> 20:,} MiB, and there are {room >> 20:,}. Try "
            f"-o DataLoader.{data.part}.sampler.batch_size={max(images, 1)}, or a little less."
        )
    return images


def judge_real_batch(data: Data, memory: Sequence[dict[str, Any]]) -> str | None:
    """``--synthetic`` trains on a smaller batch. Estimate from that what the real batch needs."""
    card = next((each for each in memory if each["batches_that_fit"] is not None), None)
    if card is None:
        return None
    real, fixed = data.section.sampler.batch_size, card["fixed_bytes"]
    per_image = math.ceil(card["batch_bytes"] / data.batch_size)
    images = require_room(data, real, _card_title(), card["capacity_bytes"], fixed, per_image)
    return (
        f"The real batch of {real:,} would need about {fixed + real * per_image >> 20:,} MiB. "
        f"About {images:,} images would fit, but a real card also needs workspace."
    )


def _card_title() -> str:
    place = current_place()
    backend = BACKENDS[place.device]
    return f"the {'emulated ' * backend.emulated}card {backend.cards()[place.card].model}"


def _kept_for_backward(model: Layer, image: np.ndarray, count: int) -> int:
    tracemalloc.start()
    try:
        _output = model(paddle.to_tensor(np.stack([image] * count)))  # it holds the graph
        return tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()


def _demands(data: Data) -> Iterator[tuple[int, int, str]]:
    """The memory requirements to check: a batch size, the free bytes, and the device that has them.

    Synthetic batches may be cut down, but the device must have room for the real ones. On a
    card, a first training step measures that better than we can here.
    """
    place = current_place()
    backend = BACKENDS[place.device]
    used = min(data.batch_size, math.ceil(data.size / get_world_size()))
    real = used if data.listed else data.section.sampler.batch_size
    if not place.is_cpu_place() and (card := backend.cards()[place.card]).capacity:
        is_measured_later = data.part == "Train" and backend._counts_blocks
        yield used if is_measured_later else real, card.capacity - card.allocated, _card_title()
    if (place.is_cpu_place() or backend.emulated) and (free := _free_on_host()):
        workers = int(os.environ.get("PADDLE_LOCAL_SIZE") or 1)
        name = "the host's memory" + (f", which {workers} workers share" if workers > 1 else "")
        yield real if place.is_cpu_place() else used, free // workers, name


def _free_on_host() -> int | None:
    """Only Linux reports this, and only Linux silently kills a process that uses too much."""
    limits = []
    with suppress(OSError):
        found = re.findall(r"MemAvailable: *(\d+)", Path("/proc/meminfo").read_text())
        limits += [int(kib) << 10 for kib in found]
    for name in ("memory.max", "memory/memory.limit_in_bytes"):  # a container's limit
        with suppress(OSError, ValueError):
            limits.append(int(Path("/sys/fs/cgroup", name).read_text()))
    return min(limits, default=None)
