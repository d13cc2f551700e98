import collections
import json
import multiprocessing
import os
import random
import select
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import ALL_LIBRARIES, Calls, cli, events

import paddle_ref as paddle
from paddle_ref import io
from paddle_ref.io import forking, workers

pytestmark = pytest.mark.filterwarnings("ignore:.*fork")
with_processes = pytest.mark.skipif(sys.platform != "linux", reason="workers fork on Linux only")


@pytest.fixture(autouse=True)
def no_worker_is_left():
    yield
    assert [each for each in multiprocessing.active_children() if each.name == "DataLoader"] == []
    for thread in threading.enumerate():
        if thread.name == "DataLoader":
            thread.join(30)
            assert not thread.is_alive()


@pytest.fixture(params=[pytest.param("processes", marks=with_processes), "turns"])
def either_kind(request, monkeypatch):
    if request.param == "turns":
        monkeypatch.setattr(forking, "HAS_SAFE_FORK", False)


def samples(dataset, io=io, **options):
    loader = io.DataLoader(dataset, **{"num_workers": 2} | options)
    return [batch.numpy()[0].tolist() for batch in loader]


def raised_by(make_error):
    def read(_):
        raise make_error()

    with pytest.raises(BaseException) as caught:
        samples(Calls(read))
    return caught.value


class Records(io.Dataset):
    """It opens its file on first use, and then seeks and reads."""

    def __init__(self, path, length):
        path.write_bytes(np.arange(length, dtype=np.int64).tobytes())
        self.path, self.length, self.file = path, length, None

    def __getitem__(self, index):
        self.file = self.file or self.path.open("rb", buffering=0)
        self.file.seek(8 * index)
        os.sched_yield()
        return np.frombuffer(self.file.read(8), np.int64)[0]

    def __len__(self):
        return self.length

    def __del__(self):
        if self.file:
            self.file.close()


@pytest.mark.parametrize("is_open_already", [False, True])
def test_no_worker_moves_anothers_position_in_a_file(either_kind, tmp_path, is_open_already):
    records = Records(tmp_path / "records", 5000)
    if is_open_already:
        assert records[3] == 3
    loader = io.DataLoader(records, batch_size=50, num_workers=4)
    for _ in range(2):
        assert [label for batch in loader for label in batch.tolist()] == [*range(5000)]


def test_a_data_set_may_hold_an_open_archive_and_its_lock(either_kind):
    with tempfile.TemporaryFile() as file, zipfile.ZipFile(file, "w") as archive:
        for index in range(200):
            archive.writestr(str(index), bytes([index]) * 10_000)
        assert samples(Calls(lambda i: archive.read(str(i))[-1], 200)) == [*range(200)]


def counting(io):
    class Counting(io.Dataset):
        def __init__(self):
            self.count, self.seen, self.lock = 0, {"indices": []}, threading.Lock()
            self.generator = np.random.default_rng(0)

        def __getitem__(self, index):
            self.count += 1
            self.seen["indices"].append(index)
            return np.array([self.count, sum(self.seen["indices"]), self.generator.integers(99)])

        def __len__(self):
            return 7

    return io.Subset(Counting(), range(7))


@pytest.mark.parametrize("persistent", [False, True])
def test_each_worker_changes_its_own_copy(either_kind, persistent):
    dataset = counting(io)
    loader = io.DataLoader(dataset, num_workers=2, persistent_workers=persistent)
    first, second = ([batch.tolist()[0][:2] for batch in loader] for _ in range(2))
    assert first == [[1, 0], [1, 1], [2, 2], [2, 4], [3, 6], [3, 9], [4, 12]]
    assert second[:2] == ([[5, 12], [4, 10]] if persistent else first[:2])
    assert (dataset.dataset.count, dataset.dataset.seen) == (0, {"indices": []})


@with_processes
def test_copies_and_random_numbers_are_paddles(either_kind, oracle):
    def epochs(io):
        np.random.seed(3)
        draws = Calls(lambda i: np.array([i, random.random(), np.random.rand()]), 6)
        found = [samples(draws, io, shuffle=True, num_workers=3) for _ in range(2)]
        return found, samples(counting(io), io), np.random.rand()

    assert epochs(io) == epochs(oracle.io)


def test_each_worker_has_three_streams_and_leaves_the_programs_alone(either_kind, device):
    def draw(_):
        return np.array([random.random(), np.random.rand(), paddle.rand([1]).item()])

    def epoch(number, dataset):
        for seed in (random.seed, np.random.seed, paddle.seed):
            seed(number)
        return samples(dataset, num_workers=3), draw(0).tolist()

    first, second = (epoch(number, Calls(draw, 9)) for number in (1, 2))
    assert len(np.unique([first[0], second[0]])) == 2 * 9 * 3
    assert epoch(2, Calls(draw, 9)) == second  # so a run that resumes there is exact
    assert epoch(2, range(9))[1] == second[1]


@pytest.mark.parametrize(("persistent", "calls"), [(False, "0011"), (True, "01")])
def test_seeding_a_worker_leaves_the_shuffle_alone(either_kind, tmp_path, persistent, calls):
    def init(number):
        with (tmp_path / "started").open("a") as file:
            file.write(str(number))
        np.random.seed(number)

    options = {"num_workers": 2, "worker_init_fn": init, "persistent_workers": persistent}
    loader = io.DataLoader(range(30), shuffle=True, **options)
    assert list(map(int, loader)) != list(map(int, loader))
    assert "".join(sorted((tmp_path / "started").read_text())) == calls
    assert io.get_worker_info() is None


def test_persistent_workers_serve_epochs_that_are_dropped_or_overlap(either_kind):
    loader = io.DataLoader(range(9), num_workers=2, persistent_workers=True)
    assert int(next(loader())) == 0
    assert [int(a + b) for a, b in zip(loader, loader, strict=True)] == [*range(0, 18, 2)]
    assert list(map(int, loader)) == [*range(9)]


def test_prefetch_is_bounded(either_kind):
    asked = []

    def indices():
        for index in range(100):
            asked.append(index)
            yield [index]

    next(io.DataLoader(range(100), batch_sampler=indices(), num_workers=2, prefetch_factor=3)())
    assert len(asked) == 1 + 2 * 3


def test_a_batch_may_hold_local_classes_and_lambdas(either_kind):
    class Box:
        def __init__(self, items):
            self.items, self.total = items, lambda: sum(items)

    def collate(items):
        return Box(items), Box([collections.namedtuple("Made", "here")(1)])

    [(box, other)] = io.DataLoader(range(3), batch_size=3, collate_fn=collate, num_workers=1)
    assert (type(box), box.total(), other.items[0].here) == (Box, 3, 1)


@pytest.mark.parametrize("dtype", ["bfloat16", "float64", "uint8", "bool"])
def test_tensors_keep_their_dtype(either_kind, device, dtype):
    [[batch]] = io.DataLoader(io.TensorDataset([paddle.ones([1, 2], dtype)]), num_workers=1)
    assert (batch.dtype.name, batch.tolist()) == (dtype, [[1, 1]])


def test_settings_around_the_loop_do_not_reach_the_data_set(either_kind):
    with paddle.no_grad():
        assert samples(Calls(lambda _: paddle.is_grad_enabled(), 1)) == [True]


@pytest.mark.parametrize("library", ALL_LIBRARIES)
def test_a_data_set_may_run_the_packed_kernels(library):
    layer, x = paddle.nn.LSTM(128, 128), paddle.rand([16, 20, 128])

    def read(index):
        with paddle.kernel_hint(library=library):
            return layer(x * index)[0][0, -1, :4]

    expected = [read(index).tolist() for index in range(4)]  # which starts the library's threads
    np.testing.assert_allclose(samples(Calls(read, 4), timeout=120), expected, atol=1e-6)


def test_a_data_set_may_hold_tensors_of_real_paddle():
    rows = paddle.arange(4).to("paddle:cpu")
    assert samples(Calls(lambda index: rows[index] * 2, 4)) == [0, 2, 4, 6]


def test_a_data_set_may_rely_on_a_thread_of_the_program():
    with ThreadPoolExecutor(1) as pool:
        dataset = Calls(lambda index: dataset.pool.submit(int, index).result(), 4)
        dataset.pool = pool
        assert dataset[1] == 1  # which starts the thread
        assert samples(io.ConcatDataset([dataset]), timeout=60) == [0, 1, 2, 3]


GLOBAL_POOL = """\
import concurrent.futures, paddle
pool = concurrent.futures.ThreadPoolExecutor(1)
class Rows(paddle.io.Dataset):
    def __getitem__(self, index):
        return pool.submit(int, index).result()
Rows()[0]
loader = paddle.io.DataLoader(paddle.io.Subset(Rows(), range(4)), num_workers=2, timeout=60)
print([int(batch) for batch in loader])
"""


def test_a_data_set_may_rely_on_a_thread_that_is_a_global(tmp_path):
    (tmp_path / "job.py").write_text(GLOBAL_POOL)
    assert cli("run", "job.py", cwd=tmp_path).stdout.startswith("[0, 1, 2, 3]\n")


def test_a_data_set_may_guard_a_connection_with_a_lock():
    ours, theirs = socket.socketpair()
    lock = threading.Lock()

    def read(index):
        with lock:
            ours.send(bytes([index]))
            os.sched_yield()
            return theirs.recv(1)[0], os.getpid()

    with ours, theirs:
        batches = io.DataLoader(Calls(read), num_workers=4)
        assert [(int(i), int(pid)) for i, pid in batches] == [(i, os.getpid()) for i in range(100)]


@with_processes
def test_a_thread_that_the_data_set_does_not_use_leaves_the_workers_processes():
    with ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()
        assert len({os.getpid(), *samples(Calls(lambda _: os.getpid(), 4))}) == 3


def test_a_listener_hears_the_ops_of_the_data_set():
    with events() as seen:
        samples(Calls(lambda _: paddle.ones([1]).tanh(), 5))
    assert [event.op for event in seen].count("tanh") == 5


@with_processes
def test_a_loader_works_inside_a_worker_and_inside_a_pool():
    assert samples(Calls(lambda length: sum(samples(range(length + 1))), 3)) == [0, 1, 3]
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(samples, [range(3)]) == [0, 1, 2]


@pytest.mark.parametrize("num_workers", [0, 3])
def test_an_error_comes_in_place_of_its_batch(either_kind, num_workers):
    seen = []
    with pytest.raises(ZeroDivisionError):
        seen.extend(io.DataLoader(Calls(lambda index: 1 / (index - 4)), num_workers=num_workers))
    assert len(seen) == 4


def test_a_stuck_worker_times_out(either_kind, monkeypatch):
    monkeypatch.setattr(workers, "GRACE", 0)
    release = threading.Event()
    with pytest.raises(TimeoutError, match="timeout"):
        samples(Calls(lambda _: release.wait()), timeout=0.01)
    release.set()


def test_each_worker_may_open_a_database_of_its_own(either_kind):
    class Rows(io.Dataset):
        database = None

        def __getitem__(self, index):
            self.database = self.database or sqlite3.connect(":memory:")
            return self.database.execute("select ?", [index]).fetchone()[0]

    assert samples(io.Subset(Rows(), range(6))) == [*range(6)]


def test_an_error_in_worker_init_fn_is_raised(either_kind):
    with pytest.raises(KeyError, match="1"):
        samples(range(1), worker_init_fn=lambda number: {0: 0}[number])


def test_errors_keep_their_type_message_and_attributes(either_kind):
    class BadRow(OSError):
        def __init__(self, row, *, why):
            super().__init__(f"row {row}: {why}")
            self.row, self.lock = row, threading.Lock()

    class Prefixed(Exception):
        def __init__(self, text):
            super().__init__(f"bad: {text}")

    for make in [
        lambda: BadRow(3, why="empty"),
        lambda: Prefixed("label"),
        lambda: FileNotFoundError(2, "No such file", "a.png"),
        lambda: UnicodeDecodeError("utf-8", b"\xff", 0, 1, "invalid"),
        lambda: json.JSONDecodeError("no value", "{", 1),
        lambda: np.exceptions.AxisError(2, 1),
        lambda: SystemExit(3),
    ]:
        error = raised_by(make)
        assert (type(error), str(error)) == (type(make()), str(make()))
    assert raised_by(lambda: BadRow(3, why="empty")).row == 3
    key = threading.Lock()
    error = raised_by(lambda: KeyError(key))
    assert isinstance(error, KeyError) and repr(key) in str(error)


@with_processes
class TestProcesses:
    def test_order_is_kept_when_a_later_batch_is_ready_first(self):
        second_is_read = multiprocessing.Event()

        def read(index):
            if index == 0:
                assert second_is_read.wait(30)
            if index == 3:  # the same worker has then handed in batch 1
                second_is_read.set()
            return index

        assert samples(Calls(read, 6)) == [*range(6)]

    def test_large_keys_and_large_batches_do_not_wait_for_each_other(self):
        loader = io.DataLoader(range(600_000), batch_size=150_000, num_workers=1, timeout=120)
        assert [int(batch[-1]) for batch in loader] == [149_999, 299_999, 449_999, 599_999]

    def test_an_error_shows_where_it_was_raised(self):
        assert "raise make_error()" in raised_by(ValueError).__notes__[0]

    def test_a_batch_that_cannot_travel_says_so(self):
        with pytest.raises(TypeError, match=r"cannot leave its worker.*lock"):
            samples(range(2), collate_fn=lambda _: threading.Lock())

    @pytest.mark.parametrize(
        ("die", "cause"),
        [(lambda: os._exit(0), "exit status 0"), (lambda: signal.raise_signal(9), "signal 9")],
    )
    def test_a_dead_worker_is_an_error_and_the_next_epoch_has_new_ones(self, die, cause):
        pytests = os.getpid()
        dataset = Calls(lambda index: die() if index == 3 and os.getpid() != pytests else index, 6)
        loader = io.DataLoader(dataset, num_workers=2, persistent_workers=True)
        with pytest.raises(RuntimeError, match=f"worker 1 has died, with {cause}"):
            list(loader)
        dataset.function = int
        assert list(map(int, loader)) == [*range(6)]

    @pytest.mark.parametrize(
        ("stop", "status"),
        [
            (lambda script: os.killpg(script.pid, signal.SIGINT), -2),
            (lambda script: script.kill(), -9),
            (lambda script: script.stdin.close(), 0),
        ],
        ids=["ctrl-c", "killed", "ends"],
    )
    def test_nothing_outlives_the_program(self, stop, status):
        code = (
            "import signal, sys, threading, paddle_ref as paddle\n"
            "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
            "collate = lambda items: items[0] < 2 or threading.Event().wait()\n"
            "epoch = paddle.io.DataLoader(range(9), collate_fn=collate, num_workers=3)()\n"
            "print(next(epoch), flush=True)\n"
            "sys.stdin.read()\n"
        )
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen([sys.executable, "-c", code], process_group=0, **pipes) as script:
            assert script.stdout.readline() == b"True\n"
            stop(script)
            # Each worker holds this pipe, so it ends only when all of them have.
            assert select.select([script.stdout], [], [], 60)[0] and not script.stdout.read()
            assert script.stderr.read().count(b"Traceback") == (status == -2)
            assert script.wait() == status


SCRIPT = """\
import os, paddle
class Rows(paddle.io.Dataset):
    def __len__(self):
        return 6
    def __getitem__(self, index):
        return (paddle.ones([1]) * (index - 4)).sqrt(), os.getpid()
print(len({int(pid) for _, pid in paddle.io.DataLoader(Rows(), num_workers=2)}), "readers")
"""


@with_processes
def test_run_reports_the_ops_of_worker_processes(tmp_path):
    (tmp_path / "job.py").write_text(SCRIPT)
    options = "--device", "xpu", "--report", "report.json", "--trace", "trace.json"
    done = cli("run", *options, "job.py", cwd=tmp_path, XPU_BLACK_LIST="sqrt")
    assert done.stdout.startswith("2 readers\n"), done.stderr
    ops = json.loads((tmp_path / "report.json").read_text())["ops"]
    fallen = [(op["source"], op["calls"], op["bytes_to_host"]) for op in ops if op["fallback"]]
    assert fallen == [("job.py:6", 6, 24)]
    trace = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert [event["name"] for event in trace].count("sqrt") == 6


def test_diff_checks_the_ops_of_the_data_set(tmp_path):
    (tmp_path / "job.py").write_text(SCRIPT)
    [nan] = json.loads(cli("diff", "--device", "xpu", "--json", "job.py", cwd=tmp_path).stdout)[
        "nonfinite"
    ]
    assert (nan["op"], nan["source"]) == ("sqrt", "job.py:6")
