"""The order in which a recurrent layer visits a batch of sequences.

Every valid (time, sequence) pair becomes one *row*; padding gets none. States live in one
array: first each sequence's initial state, then the state after each row.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from paddle_ref.kernels.define import Array


class Schedule(NamedTuple):
    order: Array  # the sequences, in the order of their initial states
    times: Array  # for each row, its time...
    sequences: Array  # ...and its sequence
    starts: Array  # step n computes the rows from starts[n] to starts[n + 1]...
    reads: Array  # ...from as many states, which begin at reads[n]
    finals: Array  # for each sequence, where its last state is
    is_in_order: bool = False  # the rows are all steps of all sequences, as they lie in memory

    def steps(self) -> Iterator[tuple[slice, slice, slice]]:
        """For each step: its rows, the states that it reads, and those that it writes."""
        batch, starts = len(self.order), self.starts.tolist()
        for start, stop, read in zip(starts[:-1], starts[1:], self.reads.tolist(), strict=True):
            yield (
                slice(start, stop),
                slice(read, read + stop - start),
                slice(batch + start, batch + stop),
            )

    def rows_of(self, x: Array) -> Array:
        """The rows of an array with the axes (time, sequence, feature)."""
        if self.is_in_order:
            return x.reshape(len(self.times), x.shape[2])
        return x[self.times, self.sequences]

    def previous(self) -> Array:
        """For each row, the state that it read."""
        shifts = np.repeat(self.reads - self.starts[:-1], np.diff(self.starts))
        return np.arange(len(self.times)) + shifts

    def reversed(self, lengths: Array) -> "Schedule":
        """The same steps, with each sequence read from its own end."""
        return self._replace(times=lengths[self.sequences] - 1 - self.times, is_in_order=False)


def sequence_to_batch(lengths: Array) -> Schedule:
    """Sort the sequences by length, longest first. The sequences that are still running at any time
    step are then the first rows of the batch, with no gaps between them.
    """
    batch = len(lengths)
    order = np.argsort(-lengths, kind="stable")
    is_running = np.arange(lengths.max(initial=0))[:, None] < lengths[order]
    times, sorted_positions = np.nonzero(is_running)
    starts = np.concatenate([[0], is_running.sum(axis=1).cumsum()])
    states_at = np.concatenate([[0], batch + starts[:-1]])  # where the states after n steps begin
    finals = states_at[lengths] + np.argsort(order)
    return Schedule(order, times, order[sorted_positions], starts, states_at[:-1], finals)


def one_at_a_time(lengths: Array) -> Schedule:
    """Finish each sequence before the next begins. Every step has one row."""
    batch = len(lengths)
    order = np.arange(batch)
    sequences, times = np.nonzero(np.arange(lengths.max(initial=0)) < lengths[:, None])
    starts = np.arange(len(times) + 1)
    reads = np.where(times == 0, sequences, batch + starts[:-1] - 1)
    finals = np.where(lengths == 0, order, batch + lengths.cumsum() - 1)
    return Schedule(order, times, sequences, starts, reads, finals)
