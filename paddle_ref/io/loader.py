"""``DataLoader``: from a data set to batches of tensors on a device."""

import contextlib
import functools
import itertools
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from paddle_ref.core.errors import InvalidArgument, Mismatch, Unimplemented
from paddle_ref.eager.places import place_for
from paddle_ref.io import processes, turns
from paddle_ref.io.arguments import at_least
from paddle_ref.io.collate import collate, on_device
from paddle_ref.io.datasets import IterableDataset, NoLength
from paddle_ref.io.forking import can_fork
from paddle_ref.io.messages import Codec
from paddle_ref.io.samplers import BatchSampler, batched
from paddle_ref.io.workers import Job, Mark, Worker, WorkerInfo, begin_epoch, dismiss, read_ahead


class DataLoader:
    """Iterate over it, or over what calling it returns, once for each epoch.

    ``num_workers`` processes each read at most ``prefetch_factor`` batches ahead. Each has its own
    copy of the data set, and its own random streams. The order stays that of the sampler, and an
    error is raised where its batch would have come. With ``batch_size=None``, each sample is a
    batch already.

    ``feed_list`` and ``return_list`` are for static graphs, and the options on buffers and shared
    memory are speed hints: none of them changes anything.
    """

    def __init__(
        self,
        dataset: Any,
        feed_list: Any = None,
        places: Any = None,
        return_list: bool = True,
        batch_sampler: Any = None,
        batch_size: int | None = 1,
        shuffle: bool = False,
        drop_last: bool = False,
        collate_fn: Callable[[Any], Any] | None = None,
        num_workers: int = 0,
        use_buffer_reader: bool = True,
        reader_buffer_size: int = 2,
        prefetch_factor: int = 2,
        use_shared_memory: bool = True,
        timeout: float = 0,
        worker_init_fn: Callable[[int], Any] | None = None,
        persistent_workers: bool = False,
    ) -> None:
        self._is_stream = isinstance(dataset, IterableDataset)
        if self._is_stream and (shuffle or batch_sampler is not None):
            raise InvalidArgument(
                "DataLoader: an IterableDataset has no indices, so it takes neither shuffle nor "
                "batch_sampler."
            )
        if batch_sampler is not None and (batch_size != 1 or shuffle or drop_last):
            raise Mismatch(
                "DataLoader: batch_sampler decides batch_size, shuffle and drop_last. "
                "Pass them to the sampler."
            )
        if timeout < 0:
            raise Mismatch(f"DataLoader: timeout must not be negative, but it is {timeout}.")
        places = places if type(places) in (list, tuple) else [places]  # a Place is a named tuple
        if len(places) != 1:
            raise Unimplemented("DataLoader: paddle_ref takes one place. Use one worker per card.")

        self.dataset, self.collate_fn, self.drop_last = dataset, collate_fn, drop_last
        self.places = [place_for(places[0])]
        self.num_workers = at_least(0, "DataLoader", "num_workers", num_workers)
        self.prefetch_factor = at_least(1, "DataLoader", "prefetch_factor", prefetch_factor)
        self.timeout, self.worker_init_fn = timeout, worker_init_fn
        self._keeps_workers = persistent_workers
        self._idle_workers: list[Worker] = []
        self.batch_sampler, self.batch_size = batch_sampler, None
        if batch_sampler is None and batch_size is not None:
            self.batch_size = at_least(1, "DataLoader", "batch_size", batch_size)
            if not self._is_stream:
                self.batch_sampler = BatchSampler(dataset, None, shuffle, batch_size, drop_last)

    def __len__(self) -> int:
        if self._is_stream:
            raise NoLength("A DataLoader over an IterableDataset has no length.")
        return len(self.dataset if self.batch_sampler is None else self.batch_sampler)

    def __iter__(self) -> "Epoch":
        return Epoch(self, self._from_workers() if self.num_workers else self._without_workers())

    def __call__(self) -> "Epoch":
        return iter(self)

    def _keys(self) -> Iterable[Any]:
        """What to read for each batch: a list of indices, one index, or just what comes next."""
        if self._is_stream:
            return itertools.repeat(None)
        return range(len(self.dataset)) if self.batch_sampler is None else self.batch_sampler

    def _reader_maker(self) -> Callable[[Any], Callable[[Any], Any]]:
        """Given a data set, it makes a function from a key to its batch, or to ``Mark.END``."""
        is_batched = self.batch_sampler is not None or self.batch_size is not None
        finish = self.collate_fn or (collate if is_batched else lambda sample: sample)
        if self._is_stream:
            return functools.partial(_stream_reader, finish, self.batch_size, self.drop_last)
        if is_batched:
            return lambda dataset: lambda indices: finish([dataset[index] for index in indices])
        return lambda dataset: lambda index: finish(dataset[index])

    def _without_workers(self) -> Iterator[Any]:
        read = self._reader_maker()(self.dataset)
        for key in self._keys():
            if (batch := read(key)) is Mark.END:
                return
            yield batch

    def _from_workers(self) -> Iterator[Any]:
        # The epoch takes them, so that a second one at the same time starts its own.
        workers, self._idle_workers = self._idle_workers, []
        try:
            if not workers:
                workers.extend(self._new_workers())
            begin_epoch(workers, self.timeout)
            with contextlib.suppress(GeneratorExit):  # an epoch may be dropped halfway
                yield from read_ahead(workers, self._keys(), self.prefetch_factor, self.timeout)
            if self._keeps_workers:
                workers, self._idle_workers = self._idle_workers, workers
        finally:
            dismiss(workers)

    def _new_workers(self) -> Iterator[Worker]:
        # Paddle draws this seed too, before it shuffles.
        seed = int(np.random.randint(sys.maxsize, dtype=np.int64))
        codec = Codec() if can_fork(self.dataset, self.collate_fn) else None
        for number in range(self.num_workers):
            info = WorkerInfo(number, self.num_workers, self.dataset, seed)
            job = Job(info, self.worker_init_fn, self._reader_maker())
            yield processes.Process(job, codec) if codec else turns.TurnTaker(job)


def _stream_reader(
    finish: Callable[[Any], Any], size: int | None, drop_last: bool, stream: Iterable[Any]
) -> Callable[[Any], Any]:
    groups = stream if size is None else batched(stream, size, drop_last)
    batches = (finish(group) for group in groups)
    return lambda _: next(batches, Mark.END)


class Epoch:
    """One pass of a loader. Its workers end with it, also if it is dropped halfway."""

    def __init__(self, loader: DataLoader, batches: Iterator[Any]) -> None:
        self._loader, self._batches = loader, batches

    def __iter__(self) -> "Epoch":
        return self

    def __next__(self) -> Any:
        return on_device(next(self._batches), self._loader.places[0])

    def __len__(self) -> int:
        return len(self._loader)
