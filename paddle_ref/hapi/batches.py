"""The part of ``Model`` that works on one batch."""

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np

from paddle_ref import amp, distributed
from paddle_ref.core import checks
from paddle_ref.core.errors import InvalidArgument, InvalidType, Mismatch
from paddle_ref.eager.grad_mode import no_grad
from paddle_ref.eager.ops.creation import to_tensor
from paddle_ref.eager.ops.mathematics import add_n
from paddle_ref.eager.tensor import Tensor
from paddle_ref.metric import Metric
from paddle_ref.nn import Layer
from paddle_ref.static import InputSpec


class BatchRunner:
    def __init__(self, network: Layer, inputs: Any = None, labels: Any = None) -> None:
        if not isinstance(network, Layer):
            raise InvalidType(f"Model wraps a Layer, not a {type(network).__name__}.")
        self.network = self._parallel = network
        self._inputs = None if inputs is None else _as_list(inputs)
        self._seen_inputs: list[InputSpec] | None = None
        self.prepare()

    def prepare(
        self, optimizer: Any = None, loss: Any = None, metrics: Any = None, amp_configs: Any = None
    ) -> None:
        """Choose the optimizer, the loss and the metrics, and perhaps mixed precision.

        ``amp_configs`` is a level such as ``"O1"``, or a dict with a ``level`` and with arguments
        of ``auto_cast`` and ``GradScaler``.
        """
        if not (loss is None or callable(loss)):
            raise InvalidType(f"prepare: loss must be a layer or a function, not {loss!r}.")
        self._optimizer, self._loss, self._metrics = optimizer, loss, _as_list(metrics)
        if not all(isinstance(metric, Metric) for metric in self._metrics):
            raise Mismatch("prepare: each metric must be an instance of paddle.metric.Metric.")
        given = {"level": amp_configs} if isinstance(amp_configs, str) else dict(amp_configs or {})
        self._casting: dict[str, Any] = {"level": given.pop("level", "O1" if given else "O0")}
        for name in given.keys() & inspect.signature(amp.auto_cast).parameters:
            self._casting[name] = given.pop(name)
        self._scaler = amp.GradScaler(self._casting["level"] != "O0", **given)
        if self._casting["level"] == "O2":
            amp.decorate(self.network, optimizer, "O2", self._casting.get("dtype", "float16"))
        if optimizer and distributed.get_world_size() > 1 and self._parallel is self.network:
            distributed.init_parallel_env()
            self._parallel = distributed.DataParallel(self.network)

    def parameters(self, *args: Any, **kwargs: Any) -> list[Any]:
        """The network's parameters."""
        return self.network.parameters(*args, **kwargs)

    def train_batch(self, inputs: Any, labels: Any = None, update: bool = True) -> Any:
        """Train on one batch, and return its losses, with its metrics if there are any.

        Without ``update``, the gradients only add up for a later call.
        """
        if self._optimizer is None or self._loss is None:
            raise Mismatch("To train, first call prepare with an optimizer and a loss.")
        self._parallel.train()
        outputs, labels = self._forward(inputs), _tensors(labels)
        losses = checks.listed(self._loss(*outputs, *labels))
        self._scaler.scale(add_n(losses)).backward()
        if update:
            self._scaler.step(self._optimizer)
            self._scaler.update()
            self._optimizer.clear_grad()
        return self._results(losses, outputs, labels)

    @no_grad
    def eval_batch(self, inputs: Any, labels: Any = None) -> Any:
        """The losses of one batch, with its metrics if there are any. Nothing is trained."""
        self._parallel.eval()
        outputs, labels = self._forward(inputs), _tensors(labels)
        losses = [] if self._loss is None else checks.listed(self._loss(*outputs, *labels))
        return self._results(losses, outputs, labels)

    @no_grad
    def predict_batch(self, inputs: Any) -> list[np.ndarray]:
        """The network's outputs for one batch, as a list of arrays."""
        self._parallel.eval()
        return [output.numpy() for output in self._forward(inputs)]

    def _forward(self, inputs: Any) -> list[Tensor]:
        tensors = _tensors(inputs)
        self._seen_inputs = [InputSpec([None, *x.shape[1:]][: x.ndim], x.dtype) for x in tensors]
        with amp.auto_cast(**self._casting):
            return checks.listed(self._parallel(*tensors))

    def _results(self, losses: list[Tensor], outputs: list[Tensor], labels: list[Tensor]) -> Any:
        measured = []
        for metric in self._metrics:
            with no_grad():
                parts = checks.listed(metric.compute(*outputs, *labels))
            measured.append(metric.update(*map(np.asarray, parts)))
        arrays = [loss.numpy() for loss in losses]
        return (arrays, measured) if arrays and measured else arrays or measured

    def _split(self, fields: Sequence[Any], needs_label: bool) -> tuple[Any, Any]:
        """The fields of a batch are the inputs, as many as ``forward`` takes, and then labels."""
        if self._inputs is not None:
            count = len(self._inputs)
        else:
            taken = inspect.signature(self.network.forward).parameters.values()
            named = [each for each in taken if each.kind < each.VAR_POSITIONAL]
            required = sum(each.default is each.empty for each in named)
            count = max(required, min(len(named) or len(fields), len(fields) - needs_label))
        if count > len(fields):
            raise InvalidArgument(
                f"The network takes {count} inputs, but a sample has {len(fields)}."
            )
        return fields[:count], fields[count:]


def _as_list(given: Any) -> list[Any]:
    if isinstance(given, dict):
        return list(given.values())
    return [] if given is None else checks.listed(given)


def _tensors(given: Any) -> list[Tensor]:
    return [each if isinstance(each, Tensor) else to_tensor(each) for each in _as_list(given)]
