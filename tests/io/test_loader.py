import numpy as np
import pytest
from support import Calls

import paddle_ref as paddle
from paddle_ref import io
from paddle_ref.vision import transforms

ROW = np.arange(3, dtype="float32")


def plain(batch):
    """Comparable between the frameworks, with the types of all containers."""
    if hasattr(batch, "stop_gradient"):
        return str(batch.numpy().dtype), batch.numpy().tolist(), batch.stop_gradient
    if isinstance(batch, dict):
        return {key: plain(value) for key, value in batch.items()}
    return type(batch)(map(plain, batch)) if isinstance(batch, list | tuple) else batch


def stream_of(io, count):
    class Stream(io.IterableDataset):
        start, step = 0, 1

        def __iter__(self):
            return (np.array([number]) for number in range(self.start, count, self.step))

    return Stream()


def share_out(io):
    def init(number):
        info = io.get_worker_info()
        info.dataset.start, info.dataset.step = number, info.num_workers

    return init


@pytest.mark.parametrize("batch_size", [2, None])
@pytest.mark.parametrize(
    "sample",
    [
        ROW,
        (ROW,),
        (ROW, 1, 1.5, True, np.float32(2), np.array(3), "text"),
        {"image": ROW, "boxes": [1, (2, ROW)], "meta": {"name": "a"}},
    ],
)
def test_batches_have_paddles_structure(oracle, sample, batch_size):
    ours, real = (each.DataLoader([sample] * 3, batch_size=batch_size) for each in (io, oracle.io))
    assert len(ours) == len(real) == len(ours())
    assert plain(list(ours())) == plain(list(real()))


@pytest.mark.parametrize(
    "make",
    [
        lambda io: io.DataLoader(range(9), batch_size=2, shuffle=True),
        lambda io: io.DataLoader(range(9), batch_size=2, shuffle=True, num_workers=2),
        lambda io: io.DataLoader(range(9), batch_size=2, drop_last=True),
        lambda io: io.DataLoader(range(9), batch_sampler=[[4, 0], [8]]),
        lambda io: io.DataLoader([ROW] * 3, batch_size=2, collate_fn=lambda b: (b, len(b), None)),
        lambda io: io.DataLoader(stream_of(io, 5), batch_size=2),
        lambda io: io.DataLoader(stream_of(io, 5), batch_size=None),
        lambda io: io.DataLoader(stream_of(io, 5), batch_size=2, drop_last=True, num_workers=2),
        lambda io: io.DataLoader(
            stream_of(io, 7), batch_size=2, num_workers=2, worker_init_fn=share_out(io)
        ),
    ],
)
def test_two_epochs_equal_paddles(oracle, make):
    def epochs(io):
        np.random.seed(5)
        loader = make(io)
        return [plain(batch) for _ in range(2) for batch in loader]

    assert epochs(io) == epochs(oracle.io)


@pytest.mark.parametrize("num_workers", [0, 2])
def test_batches_land_on_the_device_outside_the_graph(device, num_workers):
    x = paddle.to_tensor([[0.0], [1], [2]], stop_gradient=False)
    dataset = io.TensorDataset([x, np.arange(3)])
    (rows, labels), _ = io.DataLoader(dataset, batch_size=2, num_workers=num_workers)
    assert plain([rows, labels]) == [("float32", [[0], [1]], True), ("int64", [0, 1], True)]
    assert rows.place == labels.place == x.place
    rows, labels = next(iter(io.DataLoader(dataset, places=paddle.CPUPlace())))
    assert rows.place.name == labels.place.name == "cpu"


def test_random_transforms_repeat_with_workers_and_differ_between_epochs():
    image = np.arange(400, dtype="float32").reshape(20, 20)
    augment = transforms.Compose(
        [transforms.RandomResizedCrop(2), transforms.RandomHorizontalFlip()]
    )
    loader = io.DataLoader(Calls(lambda _: augment(image), 30), batch_size=2, num_workers=3)

    def epochs():
        np.random.seed(0)
        return plain(list(loader)), plain(list(loader))

    first, second = epochs()
    assert first != second
    assert (first, second) == epochs()


@pytest.mark.parametrize(
    ("dataset", "options", "error", "message"),
    [
        ([ROW, ROW[:2]], {"batch_size": 2}, ValueError, r"shape: \[3\] and \[2\]"),
        ([(1, 2), (1,)], {"batch_size": 2}, ValueError, "length: 2 and 1"),
        ([None], {}, TypeError, "NoneType"),
        ([1], {"batch_size": 0}, AssertionError, "batch_size"),
        ([1], {"num_workers": -1}, AssertionError, "num_workers"),
        ([1], {"batch_sampler": [[0]], "shuffle": True}, AssertionError, "batch_sampler"),
        (stream_of(io, 1), {"shuffle": True}, ValueError, "IterableDataset"),
    ],
)
def test_bad_input(dataset, options, error, message):
    with pytest.raises(error, match=message):
        list(io.DataLoader(dataset, **options))
