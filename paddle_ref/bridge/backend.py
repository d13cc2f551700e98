"""The back end. Its memory is in the worker process, and its kernels are calls of real Paddle."""

import dataclasses
import functools
import math
import os
import re
import threading
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

import numpy as np

from paddle_ref.bridge import cards
from paddle_ref.bridge.connection import PaddleRaised, Worker
from paddle_ref.bridge.differences import CONVENTIONS, CPU_FAULTS
from paddle_ref.bridge.program import source
from paddle_ref.bridge.translation import named_inputs, translate
from paddle_ref.core.dtype import DType, as_dtype
from paddle_ref.core.errors import InvalidArgument, NotFound, OutOfMemory
from paddle_ref.core.layout import Layout
from paddle_ref.core.place import Place
from paddle_ref.dispatch.backend import (
    Arithmetic,
    Backend,
    Card,
    DeviceFailure,
    KnownDifference,
    Refused,
)
from paddle_ref.dispatch.registry import Kernel, registered_kernels

_NO_KERNEL = re.compile(
    r"The kernel (?:with key \(.*?, (\w+)\) of kernel )?`(\w+)` is not registered"
    r"|no kernels which are registered in the (\w+) operator"
)


class Block:
    """The bytes that we hold on a card. Paddle's own temporaries and caches are not counted."""

    def __init__(self, card: Card, nbytes: int) -> None:
        self.card, self.nbytes = card, nbytes
        card.allocated += nbytes
        card.peak = max(card.peak, card.allocated)

    def __del__(self) -> None:
        self.card.allocated -= self.nbytes


class RemoteArray:
    """A tensor of real Paddle, by its handle in the worker."""

    block: Block

    def __init__(self, worker: Worker, card: int, handle: int, shape: Any, dtype: str) -> None:
        self.worker, self.card, self.handle = worker, card, handle
        self.shape, self.dtype = shape, as_dtype(dtype).numpy
        self.nbytes = math.prod(shape) * self.dtype.itemsize

    def __del__(self) -> None:
        self.worker.dropped.append(self.handle)

    def __array__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise RuntimeError("The host cannot read real Paddle's memory without a copy.")


class RealPaddle(Backend):
    own_random_stream = _counts_blocks = True

    def __init__(self, kind: str) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_]*", kind):
            raise InvalidArgument(
                "Name one of real Paddle's devices after `paddle:`, as in paddle:cpu, "
                "paddle:gpu:0, paddle:xpu:1 or paddle:mlu:0."
            )
        self.kind, self.name, self._starting = kind, f"paddle:{kind}", threading.Lock()
        self._worker, self._found = self._start()
        listed = os.environ.get(cards.visible_variable(kind), "").split(",")
        physical = {logical: int(n) for logical, n in enumerate(listed) if n.strip().isdecimal()}
        self._cards = [
            Card(f"{model} under Paddle {self._found['version']}", physical.get(i, i), capacity)
            for i, (model, capacity) in enumerate(self._found["cards"])
        ]

    def _start(self) -> tuple[Worker, dict[str, Any]]:
        worker = Worker()
        try:
            found = worker.ask("survey", self.kind)
            problem = cards.problem(self.kind, found)
        except DeviceFailure as error:
            problem = cards.no_paddle(self.kind, error)
        if problem:
            worker.end()
            raise NotFound(problem)
        return worker, found

    def worker(self) -> Worker:
        """After a crash or a fork, new tensors go to a new worker."""
        if not self._worker.is_usable:
            with self._starting:
                if not self._worker.is_usable:
                    self._worker, _ = self._start()
        return self._worker

    def cards(self) -> Sequence[Card]:
        return self._cards

    def default_card(self) -> int:
        return self._found["default"]

    def amp_dtypes(self) -> Sequence[str]:
        return self._found["halves"]

    def caveats(self) -> list[str]:
        return cards.caveats(self.kind)

    def arithmetic(self, op: str, inputs: Sequence[Any]) -> Arithmetic | None:
        return cards.arithmetic(self.kind, op, inputs)

    def known_differences(self) -> Sequence[KnownDifference]:
        return [*CONVENTIONS, *CPU_FAULTS] if self.kind == "cpu" else CONVENTIONS

    def upload(self, array: np.ndarray, card: int) -> RemoteArray:
        worker, content = self.worker(), (array.tobytes(), array.shape, array.dtype.name)
        reply = self._ask(worker, "copy", card, "upload", self._device(card), *content)
        return self._wrap(worker, card, reply, None)

    def download(self, data: RemoteArray) -> np.ndarray:
        content = self._ask(data.worker, "copy", data.card, "download", data.handle)
        return np.frombuffer(content, data.dtype).reshape(data.shape).copy()

    def write(self, target: RemoteArray, source: RemoteArray) -> None:
        if target.nbytes:
            handles = self._device(target.card), target.handle, source.handle
            self._ask(self._worker_of([target, source]), "write", target.card, "write", *handles)

    def shares_memory(self, a: RemoteArray, b: RemoteArray) -> bool:
        return a.block is b.block

    def kernels(self, op: str) -> Sequence[Kernel]:
        """Offer the same keys as the specification. We learn which dtypes Paddle supports only by
        calling it.
        """
        call = functools.partial(translate, op)
        return [
            dataclasses.replace(kernel, device=self.name, function=call)
            for kernel in registered_kernels(op, "cpu")
            if kernel.library == "plain" and kernel.layout != Layout.BLOCKED
        ]

    def refusal(self, op: str, dtype: DType) -> str | None:
        if op in self._found["host only"]:
            return "real Paddle has this kernel only for the host"
        return None

    def launch(
        self, kernel: Kernel, card: int, inputs: Sequence[Any], attrs: Mapping[str, Any]
    ) -> list[Any]:
        steps = named_inputs(kernel.op, inputs, self.download)
        text = source(kernel.function(steps, attrs))
        handles = {step.name: x.handle for step, x in zip(steps, inputs, strict=True) if step}
        worker = self._worker_of(inputs)
        request = "run", self._device(card), text, handles, kernel.is_view
        try:
            replies = self._ask(worker, kernel.op, card, *request)
        except Refused as why:
            # Elsewhere a view would stop being one, unless it was about to be copied anyway.
            if kernel.is_view and "contiguous" not in str(why):
                raise DeviceFailure(f"{kernel.op} on {self._label(card)}: {why}.") from None
            raise
        viewed = inputs[0] if kernel.is_view else None
        return [reply and self._wrap(worker, card, reply, viewed) for reply in replies]

    def _worker_of(self, inputs: Sequence[RemoteArray | None]) -> Worker:
        """The worker for these tensors. A tensor of an earlier worker is sent to that worker, which
        then reports that the tensor is lost.
        """
        lost = (data.worker for data in inputs if data and not data.worker.is_usable)
        return next(lost, None) or self.worker()

    def _ask(self, worker: Worker, what: str, card: int, *request: Any) -> Any:
        try:
            return worker.ask(*request)
        except DeviceFailure as error:
            message = f"{what} on {self._label(card)}: {error}"
            if isinstance(error, PaddleRaised):
                if request[0] == "run" and (missing := _NO_KERNEL.search(error.message)):
                    kernel = " ".join(filter(None, missing.groups()))
                    raise Refused(f"real Paddle has no {kernel} kernel here") from None
                if error.kind == "MemoryError":
                    raise OutOfMemory(message) from None
            raise DeviceFailure(message) from None

    def _wrap(self, worker: Worker, card: int, reply: Any, viewed: Any) -> RemoteArray:
        *description, shares = reply
        data = RemoteArray(worker, card, *description)
        data.block = viewed.block if viewed and shares else Block(self._cards[card], data.nbytes)
        return data

    def _label(self, card: int) -> str:
        return Place(self.name, card).name

    def _device(self, card: int) -> str:
        return Place(self.kind, card).name
