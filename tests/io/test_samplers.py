import itertools

import numpy as np
import pytest

import paddle_ref as paddle
from paddle_ref import io


@pytest.mark.parametrize(
    "make",
    [
        lambda io: io.SequenceSampler(range(5)),
        lambda io: io.RandomSampler(range(9)),
        lambda io: io.RandomSampler(range(9), num_samples=4),
        lambda io: io.RandomSampler(range(3), replacement=True, num_samples=8),
        lambda io: io.RandomSampler(range(3), generator=iter([2, 2, 0, 1])),
        lambda io: io.WeightedRandomSampler(np.array([1.0, 0, 5, 2]), 9),
        lambda io: io.WeightedRandomSampler(np.array([[1.0, 3, 5]]), 2, False),
        lambda io: io.BatchSampler(range(7), batch_size=3),
        lambda io: io.BatchSampler(range(7), shuffle=True, batch_size=3, drop_last=True),
        lambda io: io.BatchSampler(sampler=io.RandomSampler(range(7)), batch_size=2),
        lambda io: io.DistributedBatchSampler(range(7), 2, shuffle=True),
    ],
)
def test_two_epochs_have_paddles_order(oracle, make):
    def epochs(io):
        np.random.seed(3)
        sampler = make(io)
        return len(sampler), list(sampler), list(sampler)

    assert epochs(io) == epochs(oracle.io)


def test_workers_get_paddles_shares(oracle):
    flags = [False, True]
    for size, batch, workers, shuffle, drop in itertools.product(
        [1, 2, 11, 12, 13], [1, 3, 4], [1, 2, 5], flags, flags
    ):
        for rank in range(workers):
            arguments = (range(size), batch, workers, rank, shuffle, drop)
            ours, real = (each.DistributedBatchSampler(*arguments) for each in (io, oracle.io))
            assert (len(ours), list(ours), list(ours)) == (len(real), list(real), list(real))
            ours.set_epoch(7)
            real.set_epoch(7)
            assert list(ours) == list(real)


def test_the_rank_comes_from_the_job(monkeypatch):
    monkeypatch.setattr(paddle.distributed, "get_rank", lambda: 1)
    monkeypatch.setattr(paddle.distributed, "get_world_size", lambda: 2)
    assert list(io.DistributedBatchSampler(range(7), 2)) == [[2, 3], [6, 0]]


@pytest.mark.parametrize("lengths", [[3, 4], [0, 7], [0.3, 0.3, 0.4], [0.5, 0.5], [1.0]])
def test_random_split_follows_the_seed_and_loses_nothing(oracle, lengths):
    def split(seed):
        paddle.seed(seed)
        return [list(part) for part in io.random_split("abcdefg", lengths)]

    assert split(1) == split(1) != split(2)
    assert sorted(itertools.chain(*split(1))) == list("abcdefg")
    assert list(map(len, split(1))) == list(map(len, oracle.io.random_split("abcdefg", lengths)))


def test_a_subset_sampler_permutes_its_indices():
    drawn = list(io.SubsetRandomSampler(range(10, 30)))
    assert drawn != sorted(drawn) == list(range(10, 30))


def test_joined_data_sets():
    assert list(io.ConcatDataset([[1], [], [2, 3]])) == [1, 2, 3]
    assert io.ConcatDataset([[1], [2, 3]])[-2] == 2
    assert list(io.ChainDataset([[1], [2, 3]])) == [1, 2, 3]
    assert io.ComposeDataset([[(1, 2)], [3]])[0] == (1, 2, 3)


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: io.BatchSampler(), AssertionError, "either"),
        (lambda: io.BatchSampler(sampler=[1], shuffle=True), AssertionError, "shuffle"),
        (lambda: io.BatchSampler([1], batch_size=0), AssertionError, "at least 1"),
        (lambda: io.DistributedBatchSampler([1], 1, 2, 2), ValueError, "no rank 2"),
        (lambda: io.RandomSampler([1], num_samples=2), ValueError, "replacement"),
        (lambda: list(io.WeightedRandomSampler([1, -1], 1)), AssertionError, "negative"),
        (lambda: list(io.WeightedRandomSampler([1, 0], 2, False)), AssertionError, "above 0"),
        (lambda: io.random_split(range(7), [3, 3]), ValueError, "add up to 7"),
        (lambda: io.random_split(range(7), [8, -1]), ValueError, "add up to 7"),
        (lambda: io.TensorDataset([[1], [1, 2]]), AssertionError, r"\[1, 2\]"),
    ],
)
def test_bad_arguments(make, error, message):
    with pytest.raises(error, match=message):
        make()


def test_each_row_of_weights_gives_its_own_samples():
    assert list(io.WeightedRandomSampler([[0, 0, 2], [5, 0, 0]], 2)) == [2, 2, 0, 0]
