"""One recurrent layer with the same weights and input in each framework, through its public API.

Each function returns a call that does one inference or one whole training step.
"""

import contextlib
import tempfile
from typing import NamedTuple

import numpy as np
from timing import compiled_by_openvino

NAMES = ("weight_ih_l0", "weight_hh_l0", "bias_ih_l0", "bias_hh_l0")
LEARNING_RATE = 0.01


class Size(NamedTuple):
    cell: str
    steps: int
    batch: int
    hidden: int
    ragged: bool = False


class Problem:
    """The input is as wide as the state, and batch-major unless a framework has no such mode."""

    def __init__(self, size):
        random = np.random.default_rng(0)
        self.size, hidden = size, size.hidden
        rows = {"LSTM": 4, "GRU": 3}[size.cell] * hidden
        shapes = [(rows, hidden), (rows, hidden), (rows,), (rows,)]
        self.weights = [(random.uniform(-1, 1, s) / hidden**0.5).astype("f4") for s in shapes]
        self.x = random.normal(size=(size.batch, size.steps, hidden)).astype("f4")
        self.target = random.normal(size=self.x.shape).astype("f4")
        self.lengths = np.full(size.batch, size.steps)
        if size.ragged:
            self.lengths[1:] = random.integers(size.steps // 4, size.steps + 1, size.batch - 1)
        self.flops = 4 * rows * hidden * int(self.lengths.sum())


def with_paddle_api(paddle, problem, training, hint=contextlib.nullcontext):
    layer = getattr(paddle.nn, problem.size.cell)(problem.size.hidden, problem.size.hidden)
    for name, weight in zip(NAMES, problem.weights, strict=True):
        getattr(layer, name).set_value(weight)
    x, target = paddle.to_tensor(problem.x), paddle.to_tensor(problem.target)
    lengths = paddle.to_tensor(problem.lengths) if problem.size.ragged else None
    optimizer = paddle.optimizer.SGD(LEARNING_RATE, parameters=layer.parameters())
    layer.train() if training else layer.eval()

    def infer():
        with paddle.no_grad(), hint():
            return layer(x, sequence_length=lengths)[0]

    def train():
        out = layer(x, sequence_length=lengths)[0]
        paddle.nn.functional.mse_loss(out, target).backward()
        optimizer.step()
        optimizer.clear_grad()
        return layer.weight_hh_l0

    return train if training else infer


def with_torch(problem, training):
    import torch
    from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

    size = problem.size
    layer = getattr(torch.nn, size.cell)(size.hidden, size.hidden, batch_first=True)
    layer.load_state_dict(dict(zip(NAMES, map(torch.tensor, problem.weights), strict=True)))
    x, target, lengths = map(torch.tensor, (problem.x, problem.target, problem.lengths))
    optimizer = torch.optim.SGD(layer.parameters(), LEARNING_RATE)

    def forward():
        if not size.ragged:
            return layer(x)[0]
        packed = pack_padded_sequence(x, lengths, batch_first=True, enforce_sorted=False)
        return pad_packed_sequence(layer(packed)[0], batch_first=True)[0]

    def train():
        torch.nn.functional.mse_loss(forward(), target).backward()
        optimizer.step()
        optimizer.zero_grad()
        return layer.weight_hh_l0.detach()

    return train if training else torch.inference_mode()(forward)


def _as_onnx(problem):
    from onnx import TensorProto, helper, numpy_helper

    size = problem.size
    order = {"LSTM": [0, 3, 1, 2], "GRU": [1, 0, 2]}[size.cell]  # ONNX lists the gates otherwise
    w, r, b_ih, b_hh = (
        np.concatenate([np.split(weight, len(order))[gate] for gate in order])[None]
        for weight in problem.weights
    )
    constants = {"W": w, "R": r, "B": np.hstack([b_ih, b_hh]), "L": problem.lengths.astype("i4")}
    options = {"linear_before_reset": 1} if size.cell == "GRU" else {}
    graph = helper.make_graph(
        [helper.make_node(size.cell, ["X", *constants], ["Y"], hidden_size=size.hidden, **options)],
        size.cell,
        [helper.make_tensor_value_info("X", TensorProto.FLOAT, problem.x.swapaxes(0, 1).shape)],
        [
            helper.make_tensor_value_info(
                "Y", TensorProto.FLOAT, [size.steps, 1, size.batch, size.hidden]
            )
        ],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)


def with_openvino(problem, threads):
    run = compiled_by_openvino(_as_onnx(problem).SerializeToString(), threads)
    x = np.ascontiguousarray(problem.x.swapaxes(0, 1))
    return lambda: run(x)[:, 0].swapaxes(0, 1)


def with_onnxruntime(problem, threads, in_int8=False):
    import onnx
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    model = _as_onnx(problem)
    with tempfile.TemporaryDirectory() as folder:
        if in_int8:
            quantize_dynamic(model, f"{folder}/int8.onnx")
            model = onnx.load(f"{folder}/int8.onnx")
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model.SerializeToString(), settings)
    feed = {"X": np.ascontiguousarray(problem.x.swapaxes(0, 1))}
    return lambda: session.run(None, feed)[0][:, 0].swapaxes(0, 1)
