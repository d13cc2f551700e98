"""Views and fallbacks, on real Paddle's toy plug-in and on an emulated card with the same list."""

import re

import exports
import numpy as np
import pytest
from support import events, fallbacks, python

import paddle_ref as paddle
from paddle_ref.backends.kernel_lists import kernel_list
from paddle_ref.dispatch.devices import parse_place
from paddle_ref.dispatch.hints import NO_HINT
from paddle_ref.dispatch.registry import OPS
from paddle_ref.dispatch.views import is_strided
from paddle_ref.inference.formats import read_program
from paddle_ref.tools.audit.placing import audit_on

pytestmark = pytest.mark.xdist_group("toy")

LISTED = ["relu", "add", "scale", "full", "full_like", "concat", "strided_slice", "unsqueeze"]
VIEWS = [
    *("x.reshape([6, 2])", "x.flatten()", "x.T", "x[1]", "x[::2]", "x.unsqueeze(0)"),
    *("x.unbind(0)[2]", "x.split(3)[1]", "x.T.flatten()", "x.unsqueeze(0).squeeze(0)"),
]
REAL = """
import os, sys
import numpy as np
import paddle

model, *views = sys.argv[1:]
paddle.set_device("toy")
for strided in (True, False):
    paddle.set_flags({"FLAGS_use_stride_kernel": strided})
    for view in views:
        x = paddle.to_tensor(np.ones((3, 4), "float32"), stop_gradient=False)
        os.write(2, b"@view\\n")
        y = eval(view)
        y.backward(paddle.to_tensor(np.ones(y.shape, "float32")))
        os.write(2, f"@shares {y._is_shared_buffer_with(x)}\\n".encode())

paddle.set_flags({"FLAGS_use_stride_kernel": True, "FLAGS_print_ir": True})
config = paddle.inference.Config(model + ".json", model + ".pdiparams")
config.enable_custom_device("toy", 0)
predictor = paddle.inference.create_predictor(config)
os._exit(0)  # Paddle can hang while it takes a plug-in's predictor down
"""


@pytest.fixture(autouse=True)
def the_toys_list(monkeypatch):
    monkeypatch.setattr(kernel_list("mlu370"), "dtypes", dict.fromkeys(LISTED, ("float32",)))


@pytest.fixture(scope="module")
def model(oracle, tmp_path_factory):
    class Model(oracle.nn.Layer):
        def __init__(self):
            super().__init__()
            self.weight = self.create_parameter([12])

        def forward(self, x):
            relu = oracle.nn.functional.relu
            left_on_host = relu(x.tanh().flatten(1))
            with_weight = relu(left_on_host + self.weight)
            with_input = oracle.concat([left_on_host * 2.0, x.flatten(1)])
            return with_weight, with_input, relu(x.transpose([0, 2, 1])), x[:, 1], x.unsqueeze(0)

    prefix = tmp_path_factory.mktemp("model") / "model"
    exports.export(oracle, Model, {"x": ([2, 3, 4], "float32")}, prefix)
    return prefix


@pytest.fixture(scope="module")
def log(model, toy_folder):
    settings = {"CUSTOM_DEVICE_ROOT": str(toy_folder), "TOY_KERNELS": ",".join(LISTED)}
    logging = {"GLOG_vmodule": "kernel_factory=3", "GLOG_minloglevel": "0"}
    done = python("-c", REAL, model, *VIEWS, **settings, **logging)
    assert done.returncode == 0, done.stderr
    return done


def test_the_strided_kernels_are_paddles(oracle):
    registered = oracle.base.core._get_registered_phi_kernels("all")
    strided = {op for op in OPS if "(CUSTOM, STRIDED, float32)" in registered.get(op, [])}
    assert strided == {op for op in OPS if is_strided(OPS[op], NO_HINT)}


@pytest.mark.parametrize("strided", [True, False])
@pytest.mark.parametrize("view", VIEWS)
def test_a_view_falls_back_and_shares_memory_as_in_paddle(view, strided, log):
    real = log.stderr.split("@view")[1 + VIEWS.index(view) + len(VIEWS) * (not strided)]
    real, shares = real.split("@shares ")
    paddle.set_flags({"FLAGS_use_stride_kernel": strided})
    x, gradient = (paddle.to_tensor(np.ones((3, 4), "f4"), place="mlu") for _ in range(2))
    x.stop_gradient, gradient = False, eval(view, {"x": gradient})
    with events() as calls:
        y = eval(view, {"x": x})
        y.backward(gradient)
    assert set(fallbacks(calls)) == set(re.findall(r"missing toy kernel: (\w+)", real))
    assert y.place == x.place
    assert (y._dense.storage is x._dense.storage) == shares.startswith("True")


@pytest.fixture
def lowered(log):
    """Each op of the real predictor with whether it is on the host, and the number of copies."""
    program = log.stdout.rpartition("IR after lowering")[2]
    ops = re.findall(r'"(\w+)\(phi_kernel\)".*backend:(\w+)', program)
    moves = ("data", "shadow_feed", "memcpy_d2h", "memcpy_h2d")
    placed = sorted((op, backend == "CPU") for op, backend in ops if op not in moves)
    assert {("flatten", True), ("flatten", False), ("transpose", True)} < set(placed)
    return placed, sum(op.startswith("memcpy") for op, _ in ops)


def test_the_predictor_places_each_op_as_paddles_does(model, lowered):
    config = paddle.inference.Config(model)
    config.enable_custom_device("mlu")
    predictor = paddle.inference.create_predictor(config)
    predictor.get_input_handle("x").copy_from_cpu(np.ones((2, 3, 4), "f4"))
    with events() as calls, events(paddle.plugin.TransformEvent) as copies:
        predictor.run()
    assert (sorted((c.op, c.key.place.device == "cpu") for c in calls), len(copies)) == lowered


def test_and_so_does_audit(model, lowered):
    ops = audit_on(model, read_program(f"{model}.json"), parse_place("mlu"), {}, "mlu").ops
    placed = sorted((op.node.op, op.place.device == "cpu") for op in ops)
    assert (placed, sum(len(op.copies) for op in ops)) == lowered
    assert {op.node.op for op in ops if op.fallback} == {"tanh", "transpose", "slice"}
