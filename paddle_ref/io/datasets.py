"""Data sets, and ways to split and join them."""

import bisect
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar

from paddle_ref.core import checks
from paddle_ref.core.errors import InvalidArgument, Mismatch, OutOfRange, Unimplemented
from paddle_ref.eager.ops.random import randperm

Sample = TypeVar("Sample")


class NoLength(InvalidArgument, TypeError, RuntimeError):
    """``len`` was called on a stream. It is a ``TypeError``, which ``list`` expects and ignores."""


class Dataset(Generic[Sample]):
    """The base class of data sets. A subclass defines ``__getitem__`` and ``__len__``."""

    def __getitem__(self, idx: int) -> Sample:
        raise Unimplemented(f"{type(self).__name__} does not define __getitem__.")

    def __len__(self) -> int:
        raise Unimplemented(f"{type(self).__name__} does not define __len__.")


class IterableDataset(Dataset[Sample]):
    """A stream of samples: subclass it, and write ``__iter__``."""

    def __iter__(self) -> Iterator[Sample]:
        raise Unimplemented(f"{type(self).__name__} does not define __iter__.")

    def __len__(self) -> int:
        raise NoLength(f"{type(self).__name__} is an IterableDataset, which has no length.")


class TensorDataset(Dataset[tuple[Any, ...]]):
    """Sample ``i`` is row ``i`` of each tensor."""

    def __init__(self, tensors: Sequence[Any]) -> None:
        _require_one_length("TensorDataset", tensors)
        self.tensors = tensors

    def __getitem__(self, index: int) -> tuple[Any, ...]:
        return tuple(tensor[index] for tensor in self.tensors)

    def __len__(self) -> int:
        return len(self.tensors[0])


class ComposeDataset(Dataset[tuple[Any, ...]]):
    """Sample ``i`` holds the fields of sample ``i`` of each data set."""

    def __init__(self, datasets: Iterable[Any]) -> None:
        self.datasets = list(datasets)
        _require_one_length("ComposeDataset", self.datasets)

    def __getitem__(self, idx: int) -> tuple[Any, ...]:
        fields: list[Any] = []
        for dataset in self.datasets:
            sample = dataset[idx]
            fields += sample if isinstance(sample, list | tuple) else [sample]
        return tuple(fields)

    def __len__(self) -> int:
        return len(self.datasets[0])


class ConcatDataset(Dataset[Any]):
    """One data set after the other."""

    def __init__(self, datasets: Iterable[Any]) -> None:
        self.datasets = list(datasets)
        if not self.datasets:
            raise Mismatch("ConcatDataset: there must be at least one data set.")
        self.cumulative_sizes = list(itertools.accumulate(map(len, self.datasets)))

    def __getitem__(self, idx: int) -> Any:
        if not -len(self) <= idx < len(self):
            raise OutOfRange(f"Index {idx} is outside a data set of {len(self)} samples.")
        idx %= len(self)
        part = bisect.bisect_right(self.cumulative_sizes, idx)
        return self.datasets[part][idx - (self.cumulative_sizes[part - 1] if part else 0)]

    def __len__(self) -> int:
        return self.cumulative_sizes[-1]


class ChainDataset(IterableDataset[Any]):
    """One stream after the other."""

    def __init__(self, datasets: Iterable[Iterable[Any]]) -> None:
        self.datasets = list(datasets)

    def __iter__(self) -> Iterator[Any]:
        return itertools.chain.from_iterable(self.datasets)


class Subset(Dataset[Any]):
    """The samples at ``indices``."""

    def __init__(self, dataset: Any, indices: Sequence[int]) -> None:
        self.dataset, self.indices = dataset, indices

    def __getitem__(self, idx: int) -> Any:
        return self.dataset[self.indices[idx]]

    def __len__(self) -> int:
        return len(self.indices)


def random_split(dataset: Any, lengths: Sequence[Any], generator: Any = None) -> list[Subset]:
    """Parts of the given lengths, or fractions that add up to 1.

    ``paddle.seed`` decides which sample goes where. Paddle, too, does not use ``generator``.
    """
    total = len(dataset)
    if math.isclose(sum(lengths), 1):
        floors = [math.floor(total * fraction) for fraction in lengths]
        left_over = total - sum(floors)
        lengths = [size + (part < left_over) for part, size in enumerate(floors)]
    if sum(lengths) != total or min(lengths, default=0) < 0:
        raise InvalidArgument(
            f"random_split: {total} samples cannot be split into {list(lengths)}. "
            f"Give lengths that add up to {total}, or fractions that add up to 1."
        )
    sizes = checks.integers("random_split", "each length", list(lengths))
    order = iter(randperm(total).tolist())
    return [Subset(dataset, list(itertools.islice(order, size))) for size in sizes]


def _require_one_length(owner: str, parts: Sequence[Any]) -> None:
    lengths = [len(part) for part in parts]
    if len(set(lengths)) != 1:
        raise Mismatch(f"{owner}: the parts must have one length, but they have {lengths}.")
