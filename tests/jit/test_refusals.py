"""What tracing cannot capture raises, names the user's line, and writes nothing."""

import inspect
import itertools
import json
import logging
import math
import random
import runpy
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import paddle_ref as paddle
import paddle_ref.nn.functional as F
from paddle_ref import nn
from paddle_ref.jit import forms, saving
from paddle_ref.static import InputSpec
from paddle_ref.static.nn import cond, while_loop

HOST, FLOW, NUMBER = "the host reads", "which ops run", "cannot tell how"
SPECS = [InputSpec([None, 4])]


def branch_on_data(x):
    if x.sum() > 0:  # here
        return x
    return -x


def swallowed(x):
    try:
        return x * x.numpy().max()  # here
    except Exception:
        return x


def branch_on_a_large_batch(x):
    if x.shape[0] * 2 > 100_000:  # here
        return x * 2
    return x


def branch_on_a_shape_tensor(x):
    if paddle.shape(x)[0] > 100_000:  # here
        return x * 2
    return x


def branch_on_a_length(x):
    return x * 2 if len(x) > 100_000 else x  # here


def branch_on_a_plain_number(x):
    rows = len(x)
    return x * 2 if is_large(0.5 * rows) else x


def is_large(size, limit=1e6):
    return size > limit


def caught_assert(x):
    try:
        assert x.abs().max() < 50  # here
    except AssertionError:
        return x.clip(-1, 1)
    return x


def caught_assert_in_numpy(x):
    try:
        assert x.numpy().max() < 50  # here
    except AssertionError:
        return -x
    return x


def caught_error_of_an_op(x):
    try:
        return x.reshape([7, 5])  # here
    except ValueError:
        return x


def matched(x):
    match len(x):
        case 777:  # here
            return -x
    return x


def two_choices_that_only_matter_together(x):
    is_large = bool(x.shape[0] > 100)
    is_odd = bool(x.shape[0] % 2)  # here
    return -x if is_large and is_odd else x


def is_true(x):
    flag = x.shape[0] > 100  # here
    return -x if flag is True else x


def read_on_another_thread(x):
    with ThreadPoolExecutor() as pool:
        is_large = pool.submit(lambda: bool(x.max() > 50)).result()  # here
    return -x if is_large else x


def gradient_inside(x):
    with paddle.set_grad_enabled(True):
        x.stop_gradient = False
        return paddle.grad(F.relu(x).sum(), x)[0]  # here


def leak_from_a_branch(x):
    kept = []
    cond(x.sum() > 0, lambda: kept.append(x + 1))
    return kept[0] * 2  # here


def write_from_a_branch(x):
    y = x + 1
    cond(x.sum() > 9, lambda: y.add_(x))  # here
    return y


def count_in_a_loop(x):
    count = itertools.count()
    return while_loop(lambda y: y.sum() < 0, lambda y: y + next(count), [x])  # here


def write_through_a_view(x):
    y = x + 1
    y[0][1] = 5
    return y * 2  # here


def loop_over_the_batch(x):
    return paddle.stack([row * 2 for row in x])  # here


class Settings:
    most_rows, by_name, by_rows = 10**6, {"rows": 10**6}, {777: 2}

    @property
    def limit(self):
        return 10**6


def doubled(size):
    return 2 * size


SETTINGS = Settings()
CASES = [
    (branch_on_data, HOST),
    (swallowed, HOST),
    (lambda x: paddle.to_tensor(np.exp(x.numpy())), HOST),
    (caught_assert, HOST),
    (caught_assert_in_numpy, HOST),
    (lambda x: x * len(json.dumps(x.shape)), "needs plain numbers"),
    (read_on_another_thread, HOST),
    (lambda x: [x + 1 for _ in range(x.argmax() + 1)], HOST),
    (caught_error_of_an_op, "catches the error"),
    (gradient_inside, "relu_grad cannot be exported"),
    (matched, FLOW),
    (two_choices_that_only_matter_together, FLOW),
    (is_true, FLOW),
    (lambda x: x + 1 if not len(x[:, 0]) % 64 else x, FLOW),
    (lambda x: x + 1 if len(x[x > 5]) == 0 else x, HOST),
    (branch_on_a_large_batch, FLOW),
    (branch_on_a_shape_tensor, FLOW),
    (branch_on_a_length, FLOW),
    (loop_over_the_batch, FLOW),
    (lambda x: x + 1 if x.shape[0] % 64 else x, FLOW),
    (lambda x: x + 1 if x.size > 10**6 else x, FLOW),
    (lambda x: x + 1 if x.shape == [1000, 4] else x, FLOW),
    (lambda x: x + 1 if int(x.shape[0]) > 100 else x, FLOW),
    (lambda x: x + 1 if int(x.shape[0]) > 10**6 else x, FLOW),
    (lambda x: x + 1 if 0.5 * x.shape[0] > 10**6 else x, FLOW),
    (lambda x: x + 1 if 0 < math.sqrt(x.shape[0] / 2) < 1000 else x, FLOW),
    (lambda x: x + 1 if len(x) % 5000 else x, FLOW),
    (lambda x: [x + 1 for _ in range(0, len(x), 100_000)], FLOW),
    (lambda x: x + 1 if len(x) in (777, 2048) else x, FLOW),
    (lambda x: x + 1 if np.prod(x.shape) > 10**6 else x, FLOW),
    (lambda x: x + 1 if paddle.shape(x)[0].item() > 10**6 else x, FLOW),
    (lambda x: x + 1 if doubled(len(x)) > 10**6 else x, FLOW),
    (lambda x: x + 1 if len(x + 1) > 10**6 else x, FLOW),
    (lambda x: x + 1 if len(x) > SETTINGS.most_rows else x, FLOW),
    (lambda x: x + 1 if len(x) > SETTINGS.limit else x, FLOW),
    (lambda x: x + 1 if len(x) > SETTINGS.by_name["rows"] else x, FLOW),
    (lambda x: x + 1 if len(x) > SETTINGS.by_name.get("rows", 0) else x, FLOW),
    (lambda x: x + 1 if len(x) in SETTINGS.by_rows else x, FLOW),
    (lambda x: x + 1 if (len(x), 4) in SETTINGS.by_rows else x, FLOW),
    (lambda x: x * SETTINGS.by_rows.get(x.shape[0], 1), FLOW),
    (leak_from_a_branch, "did not return"),
    (write_from_a_branch, "from outside the branch"),
    (count_in_a_loop, "other ops from one round to the next"),
    (lambda x: cond(x.sum() > 0, lambda: x, x.sum), "2-d float32 and 0-d float32"),
    (lambda x: while_loop(lambda y: y.sum() < 9, lambda y: y.double() + 1, [x]), "float64"),
    (lambda x: x.squeeze(), "which axes squeeze drops"),
    (lambda x: x * random.random(), NUMBER),
    (lambda x: x + paddle.to_tensor(np.random.rand(4), "float32"), "no op made"),
    (write_through_a_view, "through another view"),
    (lambda x: F.dropout(x), "training=self.training"),
    (lambda x: x.tril(x.shape[0] - 2), "takes a constant only"),
]


@pytest.mark.parametrize(("function", "message"), CASES)
def test_the_line_is_named(function, message, tmp_path):
    lines, first = inspect.getsourcelines(function)
    line = first + next((i for i, text in enumerate(lines) if "# here" in text), 0)
    with pytest.raises(NotImplementedError, match=rf"test_refusals.py:{line}: .*{message}"):
        paddle.jit.save(function, tmp_path / "model", SPECS)
    assert not list(tmp_path.iterdir())


def test_the_message_shows_the_cond_to_write(tmp_path):
    with pytest.raises(NotImplementedError, match=r"static.nn.cond\(x.sum\(\) > 0, lambda"):
        paddle.jit.save(branch_on_data, tmp_path / "model", SPECS)


def test_a_size_is_followed_into_other_functions(tmp_path):
    line = inspect.getsourcelines(is_large)[1] + 1
    with pytest.raises(NotImplementedError, match=f"test_refusals.py:{line}: {FLOW}"):
        paddle.jit.save(branch_on_a_plain_number, tmp_path / "model", SPECS)


def test_a_size_is_followed_into_a_file_that_knows_nothing_of_paddle(tmp_path):
    (tmp_path / "limits.py").write_text("def is_large(size):\n    return size > 10**6\n")
    is_large = runpy.run_path(str(tmp_path / "limits.py"))["is_large"]
    with pytest.raises(NotImplementedError, match=f"limits.py:2: {FLOW}"):
        paddle.jit.save(lambda x: -x if is_large(len(x)) else x, tmp_path / "model", SPECS)


def test_a_cache_by_size_is_no_decision(tmp_path):
    ramps = {}

    def ramped(x):
        rows = x.shape[0]
        if rows not in ramps:
            ramps[rows] = paddle.arange(rows, dtype="float32").unsqueeze(1)
        return x + ramps[rows]

    paddle.jit.save(ramped, tmp_path / "model", SPECS)
    assert paddle.jit.load(tmp_path / "model")(paddle.zeros([9, 4]))[:, 0].tolist() == [*range(9)]


def test_decisions_that_no_size_can_change_are_allowed(tmp_path, caplog):
    def steady(x, training=False):
        rows, columns = len(x), int(x.shape[1])
        logging.getLogger().warning("%d rows", rows)
        assert rows < 10**6
        if (training and rows > 8) or rows < 1 or rows == 0 or columns * 0.5 > 3:
            return x
        x = paddle.where(paddle.shape(x)[0] > 10**6, -x, x)
        for turn in range(3):
            x = x * 2 if turn < 2 and rows == len(x) else x
        return (x / max(rows, 1))[:100_000]

    tracer = sys.gettrace()
    paddle.jit.save(steady, tmp_path / "model", SPECS)
    assert paddle.jit.load(tmp_path / "model")(paddle.ones([8, 4])).tolist() == [[0.5] * 4] * 8
    assert sys.gettrace() is tracer


def test_checks_and_printing_are_no_control_flow(tmp_path, capsys):
    def careful(x):
        print(x, f"{x.sum():.1f}")
        assert x.isfinite().all() and x.shape[0] < 100_000
        if x.shape[0] > 100_000 or x.isnan().any():
            raise ValueError("too much")
        return x * 2 if x.shape[0] > 0 and x.shape[1] == 4 else x

    paddle.jit.save(careful, tmp_path / "model", SPECS)
    assert paddle.jit.load(tmp_path / "model")(paddle.ones([1, 4])).tolist() == [[2] * 4]


def test_an_assert_in_numpy_is_left_out_with_a_warning(tmp_path):
    def careful(x):
        assert not np.isnan(x.numpy()).any()
        return x + 1

    with pytest.warns(UserWarning, match=r"test_refusals.py:\d+: this assert uses NumPy") as caught:
        paddle.jit.save(careful, tmp_path / "model", SPECS)
    assert caught[0].filename == __file__


def test_state_is_refused_and_put_back(tmp_path):
    class Counting(nn.Layer):
        def __init__(self):
            super().__init__()
            self.register_buffer("count", paddle.zeros([2]))

        def forward(self, x):
            self.count[0].add_(paddle.ones([]))
            return x

    class Remembering(nn.Layer):
        def forward(self, x):
            self.total = x.sum() + getattr(self, "total", paddle.zeros([]))
            return self.total

    counting = Counting()
    for model in (counting, Remembering()):
        with pytest.raises(NotImplementedError, match="keeps no state"):
            paddle.jit.save(model, tmp_path / "model", SPECS)
        assert model.training
    assert counting.count.tolist() == [0, 0]


def test_a_dynamic_length_cannot_be_unrolled(tmp_path):
    with pytest.raises(NotImplementedError, match=FLOW):
        paddle.jit.save(nn.RNN(nn.GRUCell(2, 2)), tmp_path / "model", [InputSpec([1, None, 2])])


def test_a_wrong_translation_is_caught_by_the_final_check(tmp_path, monkeypatch):
    monkeypatch.setitem(forms.FORMS, "relu", paddle.tanh)
    with pytest.raises(NotImplementedError, match=r"shapes \[2, 4\].*gives other values"):
        paddle.jit.save(F.relu, tmp_path / "model", SPECS)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"input_spec": None}, "needs an input_spec"),
        ({"input_spec": SPECS[0]}, "must be a list"),
        ({"input_spec": SPECS * 2}, r"does not fit \(input\)"),
        ({"input_spec": [3]}, "holds no InputSpec"),
        ({"input_spec": [InputSpec([None, None])]}, r"fails at the sizes.*linear: the last axis"),
        ({"input_spec": [InputSpec([2, 3])]}, "linear: the last axis"),
        ({"path": "folder/"}, "must end in a name, as in 'folder/model'"),
        ({"layer": {}}, "takes a layer or a function, not dict"),
        ({"layer": lambda x: 3}, "must return tensors, not int"),
        ({"output_spec": [1]}, "does not implement the option output_spec"),
    ],
)
def test_bad_arguments(arguments, message, tmp_path):
    given = {"layer": nn.Linear(4, 2), "path": tmp_path / "model", "input_spec": SPECS}
    with pytest.raises(paddle.core.errors.Error, match=message):
        paddle.jit.save(**given | arguments)


def test_a_full_disk_leaves_the_old_model(tmp_path, monkeypatch):
    def full(graph, file):
        raise OSError(28, "No space left on device")

    paddle.jit.save(nn.Linear(4, 2), tmp_path / "model", SPECS)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    monkeypatch.setattr(saving, "write_weights", full)
    with pytest.raises(OSError, match="No space"):
        paddle.jit.save(nn.Linear(4, 3), tmp_path / "model", SPECS)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
