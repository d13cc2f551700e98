"""A lowering's answer is remembered, but only where that cannot change a result."""

import numpy as np
import pytest

import paddle_ref as paddle
from paddle_ref.dispatch.hints import hinted
from paddle_ref.kernels import lowering
from paddle_ref.tools.conform.cases import CASES, RANDOM_CASES


def test_equal_numbers_are_different_attributes():
    x = paddle.ones([1])
    assert [np.signbit(x.fill_(zero).item()) for zero in (0.0, -0.0)] == [False, True]


def test_a_hint_is_read_again():
    x = paddle.ones([2]).to("mlu")
    eager = x.numel().place
    with hinted(in_predictor=True):
        assert (eager.name, x.numel().place.name) == ("mlu:0", "cpu")


def test_recurrent_dropout_is_drawn_again():
    layer, x = paddle.nn.GRU(4, 16, 2, dropout=0.5), paddle.ones([2, 3, 4])
    assert not layer(x)[0].equal_all(layer(x)[0])


@pytest.mark.parametrize("cases", [CASES, RANDOM_CASES], ids=["fixed", "random"])
def test_every_case_gives_the_same_when_nothing_is_remembered(cases):
    def results(case, seed):
        paddle.seed(seed)
        return case.run(paddle, case.arrays("float32"))

    for case in cases:
        results(case, 1)
        remembered = results(case, 2)
        lowering._ANSWERS.clear()
        np.testing.assert_equal(remembered, results(case, 2), case.name)


def test_a_flag_is_read_again(monkeypatch):
    layer, x, events = paddle.nn.GRU(4, 4), paddle.ones([2, 3, 4]), []
    with paddle.plugin.listen(events.append):
        for value in "101":
            monkeypatch.setenv("FLAGS_rnn_use_batch", value)
            layer(x)
    launches = [e for e in events if isinstance(e, paddle.plugin.KernelEvent) and e.op == "rnn"]
    assert [event.attrs["spec"].use_batch for event in launches] == [True, False, True]
