import runpy
import sys

import ml_dtypes
import numpy as np
import pytest
from support import python

import paddle_ref as paddle
from paddle_ref.bridge.script import write_script
from paddle_ref.dispatch.backend import Refused
from paddle_ref.tools.replay.calls import capture

X = np.float32([[0, -1, -2], [0, -1, -100]])


def status_of(path, monkeypatch, *arguments):
    """In this process, which spares importing Paddle for each script."""
    monkeypatch.setattr(sys, "argv", [str(path), *arguments])
    with pytest.raises(SystemExit) as ending:
        runpy.run_path(str(path))
    return ending.value.code


def test_it_runs_on_real_paddle_alone_and_shows_the_fault(tmp_path):
    expected = paddle.nn.functional.log_softmax(paddle.to_tensor(X)).numpy()
    path = tmp_path / "报告" / "call.py"
    write_script(path, "log_softmax", [X], {"axis": 1}, [expected], "paddle:xpu:1")
    assert "paddle_ref" not in path.read_text() and "'xpu:1'" in path.read_text()
    done = python(path, "cpu")
    assert done.returncode == 1
    assert "out: DIFFERS, -64.31" in done.stdout and "at [1, 2]" in done.stdout


def test_each_call_of_a_training_step_agrees(tmp_path, monkeypatch, oracle):
    paths = []

    def save(event):
        if isinstance(event, paddle.plugin.KernelEvent):
            call, outputs = capture(event)
            paths.append(tmp_path / f"{len(paths)}_{call.op}.py")
            write_script(paths[-1], call.op, call.inputs, call.attrs, outputs, "cpu")

    lstm, norm = paddle.nn.LSTM(3, 4), paddle.nn.BatchNorm1D(4)
    adamw = paddle.optimizer.AdamW(parameters=norm.parameters())
    with paddle.plugin.listen(save):
        out, _ = lstm(paddle.randn([6, 9, 3]), sequence_length=paddle.to_tensor([2, 9] * 3))
        norm(paddle.nn.functional.dropout(out)[:, 1]).exp().mean().backward()
        adamw.step()
    assert {"rnn_grad", "dropout", "adamw"} < {path.stem.partition("_")[2] for path in paths}
    assert [path.name for path in paths if status_of(path, monkeypatch)] == []


@pytest.mark.parametrize(
    ("x", "expected", "status"),
    [
        (X.astype(ml_dtypes.bfloat16), X, 0),
        (np.float32([np.nan, np.inf]), np.float32([np.nan, np.inf]), 0),
        (np.float32([np.nan]), np.float32([1]), 1),
        (np.int64([2**60]), np.int64([2**60 + 1]), 1),
        (X, X.T, 1),
        (X[:0], X[:0], 0),
    ],
)
def test_the_comparison(tmp_path, monkeypatch, oracle, x, expected, status):
    write_script(tmp_path / "call.py", "assign", [x], {}, [expected], "cpu")
    assert status_of(tmp_path / "call.py", monkeypatch) == status


def test_a_call_that_would_hang_is_not_written(tmp_path):
    with pytest.raises(Refused, match="hangs"):
        write_script(tmp_path / "call.py", "pow", [np.int64([2])], {"exponent": -1}, [None], "cpu")
    assert not any(tmp_path.iterdir())
