"""Every case of the table, exported with all its axes dynamic, runs here and in real Paddle."""

import re

import numpy as np
import pytest
from support import assert_close

import paddle_ref as paddle
from paddle_ref.core.nests import flattened
from paddle_ref.inference.formats import read_program
from paddle_ref.jit.specs import Signature
from paddle_ref.jit.stack import Untraceable
from paddle_ref.static import InputSpec
from paddle_ref.tools.conform.cases import CASES

# The cases that no file can hold, by their names, and what the refusal says.
REFUSED = {
    r"batch_norm.*'training': True(?!, 'use_global)|dropout.*1e-30": "behaves as in training",
    r"^(LSTM|GRU|SimpleRNN)": "the host reads the values",  # the case loads its inputs as weights
    r"^write to a (reshaped view|column|transposed view|row)": "through another view",
    r"SGD|Momentum|Adam|AMSGrad|Nesterov|RMSProp|^clipped": "cannot call backward",
    r"^exported arange_v2": "cannot be exported",
}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_case(case, tmp_path, real, monkeypatch):
    arrays = case.arrays() or [np.zeros(1, "float32")]
    monkeypatch.setattr(Signature, "examples", lambda self: [[arrays, arrays]])

    def model(*inputs):
        results = flattened(case.call(paddle, *inputs[: len(case.inputs)]))
        # Paddle's predictor cannot hand over int16.
        results = [x.astype("int32") if x.dtype is paddle.int16 else x for x in results]
        return [*results, *(x.clone() for x in inputs)]

    specs = [InputSpec([None] * array.ndim, array.dtype) for array in arrays]
    if reasons := [why for names, why in REFUSED.items() if re.search(names, case.name)]:
        with pytest.raises(Untraceable, match=reasons[0]):
            paddle.jit.save(model, tmp_path / "model", specs)
        return
    paddle.jit.save(model, tmp_path / "model", specs)
    expected = [x.numpy() for x in model(*map(paddle.to_tensor, arrays))]
    graph = read_program(tmp_path / "model.json")
    ours = flattened(paddle.jit.load(tmp_path / "model")(*map(paddle.to_tensor, arrays)))
    for results in ([x.numpy() for x in ours], real(tmp_path / "model", arrays, onednn=False)):
        for value, got, wanted in zip(graph.outputs.values(), results, expected, strict=True):
            assert graph.types[value].admits(wanted.shape) and got.dtype == wanted.dtype
            assert_close(got, wanted, 1e-4)
