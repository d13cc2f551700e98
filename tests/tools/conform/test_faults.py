"""Faults planted in the tutorial's back end: conform blames the right kernel, and diff names it."""

import runpy
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from planted import CLEAN, FAULTS, HIDDEN_FROM_DIFF
from support import ROOT

import paddle_ref as paddle
from paddle_ref.core.place import CPU
from paddle_ref.eager.places import pinned
from paddle_ref.tools.conform.results import Status
from paddle_ref.tools.diff.watch import Watcher
from paddle_ref.tools.run.command import step_limit
from paddle_ref.tools.run.script import StepLimit

F = paddle.nn.functional
ALL_FAULTS = FAULTS | HIDDEN_FROM_DIFF


class Tagger(paddle.nn.Layer):
    """One model for all faults, so that diff has to pick the wrong op from among right ones."""

    def __init__(self):
        super().__init__()
        self.embedding = paddle.nn.Embedding(12, 8)
        self.norm = paddle.nn.LayerNorm(8)
        self.lstm = paddle.nn.LSTM(8, 8, num_layers=2, dropout=0.25)
        self.linear = paddle.nn.Linear(8, 8)

    def forward(self, ids, lengths):
        x = self.norm(self.embedding(ids) * 0.01)
        x = F.dropout(paddle.tanh(self.linear(x)), 0.25, training=self.training)
        x = self.lstm(x, sequence_length=lengths)[0]
        is_padding = (paddle.arange(7) >= lengths[:, None]).astype("float32")
        attention = F.softmax(x * 2000 + is_padding[..., None] * -1e4, axis=1)
        return paddle.matmul(x * attention + x, self.embedding.weight, transpose_y=True)


def train_and_evaluate():
    model = Tagger()
    ids = paddle.to_tensor(np.random.default_rng(0).integers(0, 12, (5, 7)))
    lengths = paddle.to_tensor([7, 2, 5, 7, 3])
    with paddle.no_grad():
        model.linear.weight[:, :4].scale_(0.5)
    adam = paddle.optimizer.Adam(0.01, parameters=model.parameters())
    sgd = paddle.optimizer.SGD(parameters=model.parameters())
    for step, optimizer in enumerate([adam, adam, sgd, sgd]):
        optimizer.set_lr(0.01 / (1 + step))
        (model(ids, lengths) - F.one_hot(ids, 12)).square().sum().backward()
        optimizer.step()
        optimizer.clear_grad()
    model.eval()
    scores = model(ids, lengths).detach().clone()
    scores.reshape([-1]).scale_(0.5)
    F.softmax(scores[:0])


def diff(place, program=train_and_evaluate, tolerated=()):
    paddle.set_device(place)
    watcher = Watcher(place, CPU, Path(__file__).parent)
    try:
        with watcher.watching():
            program()
    except tolerated as error:
        watcher.ended_by(error)
    return watcher.report("finished")


def test_the_clean_back_end_passes_both(plug_in, conform):
    place = plug_in(CLEAN)
    report = conform(place)
    assert report.is_fine and not report.having(Status.NOT_CHECKED)
    assert {fault.kernel for fault in ALL_FAULTS.values()} <= {
        result.subject.op for result in report.having(Status.PASSED)
    }
    assert diff(place)["first"] is None


@pytest.mark.slow
def test_the_clean_back_end_raises_no_alarm_over_the_gallery(plug_in, monkeypatch, tmp_path):
    def run_example():
        with suppress(StepLimit), step_limit(8):
            runpy.run_path(str(example), run_name="__main__")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    place = plug_in(CLEAN)
    for example in sorted(ROOT.glob("gallery/plot_*.py")):
        with pinned(place, lambda asked: None):
            calls = diff(place, run_example)["calls"]
        assert calls["agrees"] and not calls["wrong"], example.name


@pytest.mark.parametrize("name", ALL_FAULTS)
def test_conform_blames_that_kernel_and_no_other(name, plug_in, conform):
    fault = ALL_FAULTS[name]
    bystanders = ["matmul", "tanh*", "sgd", "squeeze"]
    report = conform(plug_in(fault.source), [fault.kernel, *bystanders], ["float32"])
    assert {result.subject.op for result in report.having(Status.FAILED)} == {fault.kernel}
    assert not report.is_fine


@pytest.mark.parametrize("name", FAULTS)
def test_diff_names_that_op_first(name, plug_in):
    fault = FAULTS[name]
    # A later op may choke on the wrong result.
    first = diff(plug_in(fault.source), tolerated=ValueError)["first"]
    assert (first["op"], first["kind"]) == (fault.first or fault.kernel, "wrong")
    assert first["source"].startswith("test_faults.py:")
