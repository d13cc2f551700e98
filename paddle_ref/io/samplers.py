"""The order in which samples are read.

Each sampler draws from the generator that Paddle's draws from, and draws the same: after
``np.random.seed``, a shuffled epoch has the same order in both.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from paddle_ref.core.errors import InvalidArgument, Mismatch, Unimplemented
from paddle_ref.eager.ops.random import randperm
from paddle_ref.io.arguments import at_least
from paddle_ref.io.datasets import IterableDataset

Index = TypeVar("Index")


class Sampler(Generic[Index]):
    """The base class of samplers. A subclass defines ``__iter__``, which yields indices, and
    ``__len__``.
    """

    def __init__(self, data_source: Any = None) -> None:
        self.data_source = data_source

    def __iter__(self) -> Iterator[Index]:
        raise Unimplemented(f"{type(self).__name__} does not define __iter__.")


class SequenceSampler(Sampler[int]):
    """Yields the indices of a data set in order, starting at 0."""

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))

    def __len__(self) -> int:
        return len(self.data_source)


class RandomSampler(Sampler[int]):
    """Indices drawn by ``np.random``, or taken from the iterator ``generator``."""

    def __init__(
        self,
        data_source: Any,
        replacement: bool = False,
        num_samples: int | None = None,
        generator: Iterator[int] | None = None,
    ) -> None:
        super().__init__(data_source)
        self.replacement, self._num_samples, self.generator = replacement, num_samples, generator
        if num_samples is not None:
            at_least(1, "RandomSampler", "num_samples", num_samples)
            if not replacement and num_samples > len(data_source):
                raise InvalidArgument(
                    f"RandomSampler: drawing {num_samples} of {len(data_source)} samples "
                    "needs replacement=True."
                )

    @property
    def num_samples(self) -> int:
        return self._num_samples or len(self.data_source)

    def __iter__(self) -> Iterator[int]:
        if self.generator is not None:
            yield from itertools.islice(self.generator, len(self))
        else:
            drawn = np.random.choice(len(self.data_source), len(self), self.replacement)
            yield from map(int, drawn)

    def __len__(self) -> int:
        return self.num_samples


class WeightedRandomSampler(Sampler[int]):
    """``num_samples`` indices for each row of ``weights``, with chances in their proportion."""

    def __init__(self, weights: Any, num_samples: int, replacement: bool = True) -> None:
        self.weights, self.replacement = weights, replacement
        self.num_samples = at_least(1, "WeightedRandomSampler", "num_samples", num_samples)

    def _rows(self) -> np.ndarray:
        rows = np.atleast_2d(np.asarray(self.weights, np.float64))
        if rows.ndim > 2 or not np.isfinite(rows).all() or (rows < 0).any():
            raise Mismatch(
                "WeightedRandomSampler: weights must have one or two dimensions, "
                "and be finite and not negative."
            )
        needed = 1 if self.replacement else self.num_samples
        if (np.count_nonzero(rows, axis=1) < needed).any():
            raise Mismatch(f"WeightedRandomSampler: at least {needed} weights must be above 0.")
        return rows

    def __iter__(self) -> Iterator[int]:
        for row in self._rows():
            drawn = np.random.choice(len(row), self.num_samples, self.replacement, row / row.sum())
            yield from map(int, drawn)

    def __len__(self) -> int:
        return self.num_samples * len(self._rows())


class SubsetRandomSampler(Sampler[int]):
    """``indices``, in an order that ``paddle.seed`` decides."""

    def __init__(self, indices: Sequence[int]) -> None:
        if len(indices) == 0:
            raise InvalidArgument("SubsetRandomSampler: indices must not be empty.")
        self.indices = indices

    def __iter__(self) -> Iterator[int]:
        return (self.indices[position] for position in randperm(len(self)).tolist())

    def __len__(self) -> int:
        return len(self.indices)


class BatchSampler(Sampler[list[int]]):
    """Lists of ``batch_size`` indices: of ``dataset``, or those that ``sampler`` yields."""

    def __init__(
        self,
        dataset: Any = None,
        sampler: Any = None,
        shuffle: bool = False,
        batch_size: int = 1,
        drop_last: bool = False,
    ) -> None:
        if (dataset is None) == (sampler is None):
            raise Mismatch("BatchSampler: give either dataset or sampler.")
        if sampler is not None and shuffle:
            raise Mismatch("BatchSampler: sampler decides the order, so shuffle must be False.")
        if isinstance(dataset, IterableDataset):
            raise Mismatch("BatchSampler: an IterableDataset has no indices.")
        if sampler is None:
            sampler = RandomSampler(dataset) if shuffle else SequenceSampler(dataset)
        self.sampler, self.shuffle, self.drop_last = sampler, shuffle, drop_last
        self.batch_size = at_least(1, "BatchSampler", "batch_size", batch_size)

    def __iter__(self) -> Iterator[list[int]]:
        return batched(self.sampler, self.batch_size, self.drop_last)

    def __len__(self) -> int:
        return _batch_count(len(self.sampler), self.batch_size, self.drop_last)


class DistributedBatchSampler(BatchSampler):
    """One worker's share of the batches. The first samples repeat until all shares are equal.

    The shuffle depends only on the epoch, so the workers agree on it without communicating. Each
    shuffled pass counts as an epoch; ``set_epoch`` chooses one.
    """

    def __init__(
        self,
        dataset: Any,
        batch_size: int,
        num_replicas: int | None = None,
        rank: int | None = None,
        shuffle: bool = False,
        drop_last: bool = False,
    ) -> None:
        from paddle_ref.distributed import get_rank, get_world_size

        owner = "DistributedBatchSampler"
        self.dataset, self.shuffle, self.drop_last = dataset, shuffle, drop_last
        self.batch_size = at_least(1, owner, "batch_size", batch_size)
        num_replicas = get_world_size() if num_replicas is None else num_replicas
        self.nranks = at_least(1, owner, "num_replicas", num_replicas)
        self.local_rank = at_least(0, owner, "rank", get_rank() if rank is None else rank)
        if self.local_rank >= self.nranks:
            raise Mismatch(f"{owner}: there is no rank {self.local_rank} among {self.nranks}.")
        self.epoch = 0
        self.num_samples = math.ceil(len(dataset) / self.nranks)
        self.total_size = self.num_samples * self.nranks

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __iter__(self) -> Iterator[list[int]]:
        order = np.resize(np.arange(len(self.dataset)), self.total_size)
        if self.shuffle:
            np.random.RandomState(self.epoch).shuffle(order)
            self.epoch += 1
        # A step's samples lie together, so the workers' batches join to one worker's large batch.
        step_size = self.batch_size * self.nranks
        for start in range(0, len(self) * step_size, step_size):
            shares = order[start : start + step_size].reshape(self.nranks, -1)
            yield shares[self.local_rank].tolist()

    def __len__(self) -> int:
        return _batch_count(self.num_samples, self.batch_size, self.drop_last)


def batched(items: Iterable[Any], size: int, drop_last: bool) -> Iterator[list[Any]]:
    remaining = iter(items)
    while len(batch := list(itertools.islice(remaining, size))) == size:
        yield batch
    if batch and not drop_last:
        yield batch


def _batch_count(samples: int, size: int, drop_last: bool) -> int:
    return samples // size if drop_last else math.ceil(samples / size)
