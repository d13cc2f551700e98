"""Every case of the table, exported with all its axes dynamic, runs here and in real Paddle."""

import numpy as np
import pytest
from support import assert_close

import paddle_ref as paddle
from paddle_ref.core.nests import flattened
from paddle_ref.dispatch.events import listen
from paddle_ref.inference.formats import read_program
from paddle_ref.jit.specs import Signature
from paddle_ref.static import InputSpec
from paddle_ref.tools.conform.cases import CASES


def is_inference(case):
    """It is made of ops that files hold, and keeps no state."""
    events = []
    with listen(events.append):
        case.forward(paddle, case.arrays())
    return events


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_case(case, tmp_path, real, monkeypatch):
    arrays = case.arrays() or [np.zeros(1, "float32")]
    monkeypatch.setattr(Signature, "examples", lambda self: [[arrays, arrays]])

    def model(*inputs):
        results = case.call(paddle, *inputs[: len(case.inputs)])
        return [*flattened(results), *(x.clone() for x in inputs)]

    specs = [InputSpec([None] * array.ndim, array.dtype) for array in arrays]
    paddle.jit.save(model, tmp_path / "model", specs)
    expected = [x.numpy() for x in model(*map(paddle.to_tensor, arrays))]
    graph = read_program(tmp_path / "model.json")
    results = real(tmp_path / "model", arrays, onednn=False)
    for value, got, wanted in zip(graph.outputs.values(), results, expected, strict=True):
        assert graph.types[value].admits(wanted.shape) and got.dtype == wanted.dtype
        assert_close(got, wanted, 1e-4)
