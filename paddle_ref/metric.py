"""``paddle.metric``: how often a classifier is right."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.checks import shape_of
from paddle_ref.core.errors import InvalidArgument, OutOfRange
from paddle_ref.eager.apply import apply
from paddle_ref.eager.ops import inplace
from paddle_ref.eager.tensor import Tensor
from paddle_ref.importing.stand_ins import missing_names as _missing_names
from paddle_ref.kernels.indexing import first_outside


def accuracy(
    input: Tensor,
    label: Tensor,
    k: int = 1,
    correct: Tensor | None = None,
    total: Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """The share of rows whose label is among their ``k`` highest scores.

    ``correct`` and ``total``, if given, receive the two counts.
    """
    rows, _ = checks.require_rank("accuracy", "input", input, ["samples", "classes"])
    checks.require_integers("accuracy", "label", label)
    if label.shape not in ([rows, 1], [rows]):
        raise InvalidArgument(
            f"accuracy: label must have the shape [{rows}, 1], but it has {label.shape}."
        )
    _check_labels("accuracy", input, label)
    share, *counts = apply("accuracy", *input.detach().topk(k), label.astype("int64"))
    for target, count in zip((correct, total), counts, strict=True):
        if target is not None:
            inplace.rebind(target, count)
    return share


def _check_labels(op: str, scores: Tensor, label: Tensor) -> None:
    if (bad := first_outside(label.numpy(), 0, scores.shape[-1])) is not None:
        raise OutOfRange(f"{op}: the label {bad} is outside the {scores.shape[-1]} classes.")


class Metric:
    """The base class of metrics. A subclass defines ``reset``, ``update``, ``accumulate`` and
    ``name``.
    """

    reset: Callable[..., Any]
    update: Callable[..., Any]
    accumulate: Callable[..., Any]
    name: Callable[..., Any]

    def compute(self, *args: Any) -> Any:
        """What ``update`` needs from a batch. It runs on the device, and ``update`` on the host."""
        return args


class Accuracy(Metric):
    """Top-k accuracy over many batches. Results are lists if ``topk`` has several entries."""

    def __init__(
        self, topk: Sequence[int] = (1,), name: str | None = None, *args: Any, **kwargs: Any
    ) -> None:
        self.topk = [checks.positive("Accuracy", "each of topk", k) for k in topk]
        self.maxk = max(self.topk)
        name = name or "acc"
        self._name = [name] if self.maxk == 1 else [f"{name}_top{k}" for k in self.topk]
        self.reset()

    def reset(self) -> None:
        self.total: list[float] = [0.0] * len(self.topk)
        self.count: list[Any] = [0] * len(self.topk)

    def compute(self, pred: Tensor, label: Tensor, *args: Any) -> Tensor:
        """``label`` holds a class for each sample, or a one-hot row."""
        scores, labels = shape_of("Accuracy", pred), shape_of("Accuracy", label)
        if not scores or labels not in (scores[:-1], (*scores[:-1], 1), scores):
            raise InvalidArgument(
                f"Accuracy: labels of shape {label.shape} do not fit scores of shape {pred.shape}."
            )
        if labels == scores and scores[-1] > 1:
            label = label.argmax(axis=-1, keepdim=True)
        else:
            label = apply("reshape", label, shape=[*scores[:-1], 1])
        _check_labels("Accuracy", pred, label)
        best = pred.detach().argsort(descending=True)[..., : self.maxk]
        return (best == label.astype("int64")).astype("float32")

    def update(self, correct: Tensor | np.ndarray, *args: Any) -> Any:
        """Add what ``compute`` returned for a batch, and return that batch's accuracy."""
        hits = np.asarray(correct)
        count = np.prod(hits.shape[:-1], dtype=np.int64)
        totals = [float(hits[..., :k].sum(dtype=np.float64)) for k in self.topk]
        self.total = [before + now for before, now in zip(self.total, totals, strict=True)]
        self.count = [before + count for before in self.count]
        return _shares(totals, count)

    def accumulate(self) -> Any:
        """The accuracy of all batches since ``reset``."""
        return _shares(self.total, self.count[0])

    def name(self) -> list[str]:
        return self._name


class _Binary(Metric):
    """Counts for a yes-or-no classifier. A prediction above one half means yes."""

    def __init__(self, name: str) -> None:
        self._name = name
        self.reset()

    def reset(self) -> None:
        """Forget all batches."""
        self.tp = self.fp = self.fn = 0

    def update(self, preds: Tensor | np.ndarray, labels: Tensor | np.ndarray) -> None:
        """Count a batch of probabilities and their labels, which are 0 or 1."""
        yes, truth = self._says_yes(np.asarray(preds).ravel()), np.asarray(labels).ravel() == 1
        if len(yes) != len(truth):
            raise InvalidArgument(f"{len(yes)} predictions do not suit {len(truth)} labels.")
        self.tp += int((yes & truth).sum())
        self.fp += int((yes & ~truth).sum())
        self.fn += int((~yes & truth).sum())

    def _says_yes(self, probabilities: np.ndarray) -> np.ndarray:
        return probabilities > 0.5

    def name(self) -> str:
        """The name under which ``Model`` logs it."""
        return self._name


class Precision(_Binary):
    """Of the samples that a classifier predicts as positive, the fraction that are positive."""

    def __init__(self, name: str = "precision", *args: Any, **kwargs: Any) -> None:
        super().__init__(name)

    def _says_yes(self, probabilities: np.ndarray) -> np.ndarray:
        return probabilities >= 0.5  # as in Paddle, whose two metrics differ at one half

    def accumulate(self) -> float:
        """The precision of all batches since ``reset``."""
        return _shares([self.tp], self.tp + self.fp)


class Recall(_Binary):
    """Of the samples whose label is positive, the fraction that a classifier predicts as
    positive.
    """

    def __init__(self, name: str = "recall", *args: Any, **kwargs: Any) -> None:
        super().__init__(name)

    def accumulate(self) -> float:
        """The recall of all batches since ``reset``."""
        return _shares([self.tp], self.tp + self.fn)


def _shares(totals: Sequence[float], count: Any) -> Any:
    shares = [total / count if count else 0.0 for total in totals]
    return shares if len(shares) > 1 else shares[0]


__getattr__ = _missing_names(globals())
