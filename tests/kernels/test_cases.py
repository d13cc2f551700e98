"""Every kernel against real Paddle, every gradient against finite differences, on every device."""

import ml_dtypes
import numpy as np
import pytest
from support import assert_close, assert_same_results, events

import paddle_ref as paddle
from paddle_ref.backends.xpu import GEMM_OPS
from paddle_ref.dispatch.devices import BACKENDS
from paddle_ref.dispatch.execute import run
from paddle_ref.dispatch.registry import KERNELS, OPS
from paddle_ref.inference.formats.host import MEASURES
from paddle_ref.tools.conform.case import Floats, weights
from paddle_ref.tools.conform.cases import (
    ARITHMETIC,
    BEYOND_PADDLE,
    CASES,
    PRODUCTS,
    RANDOM_CASES,
    REDUCTION,
)


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.name)


@each(CASES)
@pytest.mark.parametrize("dtype, tolerance", [("float32", 1e-5), ("float64", 1e-7)])
def test_equals_real_paddle(case, dtype, tolerance, oracle):
    arrays = case.arrays(dtype)
    if "interpolate" in case.name:  # Paddle computes the positions in float32, whatever the dtype
        tolerance = 1e-5
    assert_same_results(case.run(paddle, arrays), case.run(oracle, arrays), tolerance)


@each(RANDOM_CASES)
def test_random_kernel_has_real_paddles_distribution(case, oracle, device):
    oracle.seed(0)
    ours, real = (case.run(module, [])["output 0"] for module in (paddle, oracle))
    assert (ours.dtype, ours.shape) == (real.dtype, real.shape)
    quantiles = [0.05, 0.2, 0.5, 0.8, 0.95]
    assert_close(np.quantile(ours, quantiles), np.quantile(real, quantiles), 0.02)
    assert abs(np.corrcoef(ours[1:], ours[:-1])[0, 1]) < 0.03


@each([c for c in CASES + BEYOND_PADDLE if any(isinstance(i, Floats) for i in c.inputs)])
def test_gradients_equal_finite_differences(case):
    def loss(arrays):
        outputs = [v for name, v in case.run(paddle, arrays).items() if name.startswith("output")]
        return sum((v * weights(v.shape)).sum() for v in outputs if v.dtype.kind == "f")

    arrays, step = case.arrays("float64"), 1e-6
    results = case.run(paddle, arrays)
    for position, array in enumerate(arrays):
        if isinstance(case.inputs[position], Floats):
            direction = np.random.default_rng(position).normal(size=array.shape)
            before, after = list(arrays), list(arrays)
            before[position], after[position] = array - step * direction, array + step * direction
            slope = (loss(after) - loss(before)) / (2 * step)
            grad = results.get(f"gradient {position}", 0)
            assert np.sum(grad * direction) == pytest.approx(slope, rel=1e-5, abs=1e-7)


CARDS = [
    ("mlu", "", 1e-5),
    ("xpu:3", "KUNLUN1", 2e-4),
    ("xpu", "KUNLUN2", 2e-4),
    ("xpu", "KUNLUN3", 2e-3),
]


@each(CASES)
def test_cards_agree_with_cpu(case, monkeypatch):
    """The cards share the CPU's functions. So one is enough for each way in which a case can go."""
    with events() as calls:
        expected = case.run(paddle, case.arrays())
    kernels, seen = {(call.op, call.key.dtype) for call in calls}, set()
    for card, model, tolerance in CARDS:
        monkeypatch.setenv("XPUSIM_DEVICE_MODEL", model)
        place = paddle.set_device(card)
        backend = BACKENDS[place.device]
        refused = frozenset(kernel for kernel in kernels if backend.refusal(*kernel))
        rounds = any(op.removesuffix("_grad") in GEMM_OPS for op, _ in kernels - refused)
        if (way := (refused, rounds and tolerance)) in seen:
            continue
        seen.add(way)
        assert_same_results(case.run(paddle, case.arrays()), expected, tolerance)
        if not any(op in MEASURES for op, _ in kernels):  # whose results are on the host
            assert {output.place for output in case.forward(paddle, case.arrays())[1]} == {place}


@each([case for case in ARITHMETIC + PRODUCTS + REDUCTION if "arg" not in case.name])
@pytest.mark.parametrize("dtype, tolerance", [(np.float16, 5e-3), (ml_dtypes.bfloat16, 4e-2)])
def test_low_precision_keeps_its_dtype_and_is_near_float32(case, dtype, tolerance):
    narrow = case.arrays(dtype)
    wide = [array.astype(np.float32) if array.dtype == dtype else array for array in narrow]
    actual, expected = case.run(paddle, narrow), case.run(paddle, wide)
    for name, value in expected.items():
        is_narrowed = value.dtype == np.float32 and any(a.dtype == dtype for a in narrow)
        assert actual[name].dtype == (dtype if is_narrowed else value.dtype)
        assert_close(actual[name], value, tolerance, name)


@each(CASES)
def test_kernels_return_new_arrays_and_leave_their_inputs_alone(case):
    def check(call):
        inputs = [tensor.data for tensor in call.inputs if tensor]
        outputs = [tensor.data for tensor in call.outputs if tensor]
        for position, output in enumerate([] if OPS[call.op].is_view else outputs):
            others = inputs + outputs[:position]
            assert not any(np.shares_memory(output, other) for other in others), call.op
        before = [array.copy() for array in inputs]
        run(call.op, call.inputs, call.attrs, call.key.place)
        for array, copy in zip(inputs, before, strict=True):
            np.testing.assert_array_equal(array, copy)

    with events() as calls:
        case.run(paddle, case.arrays())
    for call in calls:
        check(call)


def test_the_table_reaches_every_kernel():
    with events() as calls:
        for case in CASES + RANDOM_CASES + BEYOND_PADDLE:
            case.run(paddle, case.arrays())
    assert {call.op for call in calls} == set(KERNELS)


def test_bfloat16_is_summed_wide():
    assert paddle.ones([4096], "bfloat16").sum().item() == 4096
