import json
import os
import re
import signal
import sys

import numpy as np
import pytest
from support import assert_close, cli, events, fallbacks, python

import paddle_ref as paddle
from paddle_ref.bridge import cards, connection
from paddle_ref.bridge.backend import RealPaddle
from paddle_ref.bridge.by_hand import BY_HAND
from paddle_ref.bridge.program import Step, ops
from paddle_ref.core.errors import InvalidArgument, NotFound, OutOfRange
from paddle_ref.dispatch.backend import DeviceFailure
from paddle_ref.tools.devices import describe

pytestmark = pytest.mark.xdist_group("bridge")  # so that one worker serves them all


def test_it_is_real_paddle_that_computes(bridge, oracle):
    """Its log_softmax stops at -64, which ours does not."""
    out = paddle.nn.functional.log_softmax(paddle.to_tensor([0.0, -1000.0]))
    assert (out.tolist(), repr(out.place)) == ([0, -64], "Place(paddle:cpu)")


def test_views_and_writes_are_paddles(bridge):
    x = paddle.to_tensor([[1.0, 2.0], [3.0, 4.0]])
    flat, column = x.reshape([4]), x[::-1, 1]
    column.scale_(10.0)
    x.add_(paddle.ones([2, 2]))
    assert flat.tolist() == [2, 21, 4, 41]
    with pytest.raises(RuntimeError, match="without a copy"):
        np.asarray(x._dense.data)


def test_new_axes_land_where_numpy_puts_them(bridge):
    array, index = np.arange(10.0).reshape(5, 2), (None, slice(None), None, 0)
    x = paddle.to_tensor(array)
    assert np.array_equal(x[index].numpy(), array[index])
    x[index] = array[index] = -np.ones((5, 1))
    assert np.array_equal(x.numpy(), array)


def test_memory_is_given_back(bridge):
    (card,) = bridge.cards()
    before = card.allocated
    x = paddle.zeros([1000])
    view, handle = x[1:], x._dense.data.handle
    del x
    assert card.allocated == before + 4000
    del view
    assert card.allocated == before
    with pytest.raises(DeviceFailure, match="KeyError"):
        bridge.worker().ask("download", handle)


def test_a_dtype_that_paddle_lacks_falls_back(bridge):
    x = paddle.to_tensor([0.5], "float16")
    with events() as seen:
        out = x.tanh()
    assert (seen[0].fallback, out.place) == ("real Paddle has no float16 tanh kernel here", x.place)
    paddle.set_flags({"FLAGS_enable_api_kernel_fallback": False})
    with pytest.raises(NotFound, match="real Paddle has no float16 tanh kernel"):
        x.tanh()


def whole(*values):
    return paddle.to_tensor(values, "int64")


def too_long():
    return paddle.nn.LSTM(1, 1)(paddle.ones([1, 2, 1]), sequence_length=whole(9))


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda: whole(1) // whole(0), InvalidArgument),
        (lambda: whole(1) % whole(0), InvalidArgument),
        (lambda: whole(2) ** whole(-1), InvalidArgument),
        (lambda: whole(2) ** -1, InvalidArgument),
        (too_long, InvalidArgument),
        (lambda: paddle.gather(whole(1), whole(5)), OutOfRange),
        (lambda: paddle.ones([2, 2])[whole(0), whole(5)], OutOfRange),
        (lambda: paddle.ones([2, 2]).__setitem__((whole(0), whole(5)), 1.0), OutOfRange),
        (lambda: paddle.ones([2, 2]).__setitem__((0, whole(2)), paddle.ones([1])), OutOfRange),
        (lambda: paddle.repeat_interleave(whole(1, 2), whole(1, -3)), InvalidArgument),
        (lambda: paddle.nn.functional.embedding(whole(-1), paddle.ones([2, 2])), InvalidArgument),
        (lambda: paddle.nn.functional.cross_entropy(paddle.ones([1, 2]), whole(2)), OutOfRange),
    ],
)
def test_bad_input_gets_our_error_and_never_reaches_paddle(bridge, call, error):
    survivor = whole(7)
    with pytest.raises(error):
        call()
    assert survivor.tolist() == [7]


def backward(function, *shape):
    function(paddle.to_tensor(np.ones(shape), stop_gradient=False)).sum().backward()


@pytest.mark.parametrize(
    ("op", "call"),
    [
        ("floor_divide", lambda: whole(-(2**63)) // whole(-1)),
        ("matmul", lambda: paddle.ones([2, 1, 3, 4], "int32") @ paddle.ones([3, 4, 2], "int32")),
        ("rnn", lambda: paddle.nn.GRU(2, 3)(paddle.ones([1, 0, 2]))),
        ("rnn", lambda: paddle.nn.GRU(2, 3, 2, dropout=0.5)(paddle.ones([1, 2, 2]))),
        (
            "viterbi_decode",
            lambda: paddle.text.viterbi_decode(paddle.ones([1, 1, 3]), paddle.eye(3), whole(0)),
        ),
        ("index_select_grad", lambda: backward(lambda x: x.index_select(whole(-2)), 2)),
        (
            "max_pool2d_with_index_grad",
            lambda: backward(
                lambda x: paddle.nn.functional.max_pool2d(x, 1, 2, 1, True)[0], 1, 1, 4, 4
            ),
        ),
    ],
)
def test_a_valid_call_that_paddle_must_not_get_falls_back(bridge, op, call):
    with events() as seen:
        call()
    assert fallbacks(seen) == [op]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("__import__('os').abort()", "crashed .Aborted"),
        pytest.param("while True: pass", "no answer in 1 seconds", marks=pytest.mark.slow),
    ],
)
def test_it_survives_paddle(bridge, monkeypatch, line, message):
    x = paddle.ones([2])
    with monkeypatch.context() as patch:
        patch.setitem(BY_HAND, "cos", lambda x: Step(line))
        patch.setattr(connection, "TIME_LIMIT", 1 if "while" in line else 60)
        with pytest.raises(DeviceFailure, match=f"cos on paddle:cpu: real Paddle .*{message}"):
            x.cos()
    y = paddle.ones([2])
    assert (y + y).tolist() == [2, 2]
    with pytest.raises(DeviceFailure, match="lost"):
        x + y


def test_an_error_of_paddle_is_a_failure_and_no_fallback(bridge, monkeypatch):
    monkeypatch.setitem(BY_HAND, "cos", lambda x: ops.reshape(x, [5]))
    x = paddle.ones([2])
    with pytest.raises(DeviceFailure, match="cos on paddle:cpu: real Paddle raised ValueError"):
        x.cos()
    assert x.tolist() == [1, 1]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_leaves_the_line_alone(bridge):
    x = paddle.ones([1])
    if (child := os.fork()) == 0:
        signal.alarm(30)
        try:
            x.numpy()
        except DeviceFailure:
            os._exit(0)
        os._exit(1)
    assert (os.waitpid(child, 0)[1], x.tolist()) == (0, [1])


def test_nothing_changes_for_those_who_do_not_name_it(bridge):
    assert "paddle" not in str(paddle.device.get_available_device())
    assert paddle.device.get_all_custom_device_type() == ["mlu", "npu"]
    assert "paddle:cpu" not in describe()
    loaded = "import sys, paddle_ref; paddle_ref.ones([1]); print([*sys.modules])"
    assert "paddle_ref.bridge." not in python("-c", loaded).stdout


def test_devices_lists_it_when_it_is_the_default(bridge, monkeypatch):
    monkeypatch.setenv("PADDLE_REF_DEVICE", "paddle:cpu")
    assert re.search(r"paddle:cpu +real +host under Paddle 3", describe())


def test_it_works_under_run(tmp_path):
    script = "import paddle\nprint(paddle.__name__, paddle.ones([2], device='paddle:cpu').sum())"
    (tmp_path / "s.py").write_text(script)
    # As in a process that a script under `run` starts, `paddle` on the path means us.
    shim = os.path.join(paddle.__path__[0], "tools", "run", "for_children")  # noqa: PTH118
    arguments = "run", "--device", "paddle:cpu", "--report", "r.json", "s.py"
    done = cli(*arguments, cwd=tmp_path, PYTHONPATH=shim)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("paddle_ref Tensor")
    report = json.loads((tmp_path / "r.json").read_text())
    assert {row["place"] for row in report["ops"]} == {"paddle:cpu"}
    assert not report["emulated"]


def test_an_absent_card_says_what_to_install():
    with pytest.raises(
        NotFound, match=r"no mlu support.*paddle-custom-mlu.*emulated card, use mlu"
    ):
        paddle.set_device("paddle:mlu:0")


@pytest.mark.parametrize(
    ("kind", "found", "advice"),
    [
        ("gpu", {"built": False}, "paddlepaddle-gpu"),
        ("xpu", {"built": False}, "paddlepaddle-xpu"),
        ("mlu", {}, "driver.*cnmon.*MLU_VISIBLE_DEVICES"),
        ("cpu", {"version": "2.6.2"}, "3.3 or later"),
    ],
)
def test_advice(kind, found, advice):
    usual = {"version": "3.3.1", "built": True, "cards": [], "plug-ins": []}
    assert re.search(advice, cards.problem(kind, usual | found))


def test_a_missing_paddle_says_what_to_install(tmp_path, monkeypatch):
    bare = tmp_path / "python"
    monkeypatch.setenv("PADDLE_REF_PYTHON", str(bare))
    with pytest.raises(NotFound, match="PADDLE_REF_PYTHON must name"):
        RealPaddle("cpu")
    bare.write_text(f'#!/bin/sh\nexec "{sys.executable}" -I -S "$@"\n')
    bare.chmod(0o755)
    with pytest.raises(NotFound, match=r"No module named 'paddle'.*pip install paddlepaddle"):
        RealPaddle("cpu")


@pytest.mark.parametrize("name", ["paddle", "paddle:0", "paddle:a b", "paddle:cpu:1"])
def test_bad_names(name):
    with pytest.raises(InvalidArgument, match="paddle:cpu"):
        paddle.set_device(name)


def test_a_cards_arithmetic_follows_paddles_settings(monkeypatch):
    inputs = [np.ones((2, 2), np.float32)] * 2
    names = {k: cards.arithmetic(k, "fc", inputs).name for k in ("gpu", "mlu", "xpu")}
    assert names == {"gpu": "tf32", "mlu": "tf32", "xpu": "int16"}
    monkeypatch.setenv("PADDLE_MLU_ALLOW_TF32", "False")
    assert not any(cards.arithmetic(kind, "matmul", inputs) for kind in ("cpu", "mlu"))
    assert not cards.arithmetic("gpu", "add", inputs)


def test_a_plug_ins_cards(toy):
    assert [card.physical_id for card in toy.cards()] == [4, 6]
    assert paddle.set_device("paddle:toy").name == "paddle:toy:1"
    with pytest.raises(InvalidArgument, match="paddle:toy:1 is card 6"):
        paddle.set_device("paddle:toy:2")
    assert "only for the host" in toy.refusal("fused_conv2d", paddle.float32)
    assert "unseen" in toy.caveats()[0]
    assert "silu_grad" not in {op for known in toy.known_differences() for op in known.ops}


def test_what_a_plug_in_lacks_is_seen_to_fall_back(toy):
    paddle.set_device("paddle:toy:1")
    x = paddle.to_tensor([[1.0, 2.0], [3.0, 4.0]])
    flat = x.reshape([4])
    with events() as seen:
        x.add_(x @ x)
    assert fallbacks(seen) == ["matmul", "add"]
    assert_close(flat.numpy(), [8, 12, 18, 26], 0)
