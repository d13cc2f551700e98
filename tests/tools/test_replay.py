"""The judge: what it must find, and what it must let pass."""

import numpy as np
import pytest
from support import events

import paddle_ref as paddle
from paddle_ref.backends.rounding import ROUNDINGS
from paddle_ref.core.dtype import as_dtype, float16, float32, int64
from paddle_ref.dispatch.devices import parse_place
from paddle_ref.kernels.pooling import Pool
from paddle_ref.kernels.rnn.stack import Spec
from paddle_ref.plugin import Arithmetic, KernelEvent, listen
from paddle_ref.tools.replay import Call, Kind, check_call, judge
from paddle_ref.tools.replay.calls import specified

INT16, TF32 = Arithmetic("int16", 16, True, "cure it"), Arithmetic("tf32", 11)


def normal(*shape, seed=0):
    return np.asarray(np.random.default_rng([seed, *shape]).normal(size=shape), np.float32)


def call(op, /, *inputs, **attrs):
    return Call(op, as_dtype(inputs[0].dtype) if inputs else attrs["dtype"], inputs, attrs)


def verdict(called, *got, arithmetic=None):
    return judge(
        called, [None if g is None else np.asarray(g) for g in got], specified(called), arithmetic
    )


def rounded_product(x, y, arithmetic):
    rounding = ROUNDINGS[arithmetic.name]
    return verdict(call("matmul", x, y), rounding(x) @ rounding(y), arithmetic=arithmetic)


def one_by_one(x, axis):
    return np.cumsum(x, axis, dtype=x.dtype).take(-1, axis)


@pytest.mark.parametrize("arithmetic", [INT16, TF32])
@pytest.mark.parametrize("shape", [(1, 3, 1), (64, 8, 1), (32, 4096, 16), (256, 64, 256)])
def test_a_cards_arithmetic_is_silent_on_well_scaled_data(arithmetic, shape):
    found = rounded_product(normal(*shape[:2]), normal(*shape[1:], seed=1), arithmetic)
    assert found.kind is Kind.AGREES
    assert 0 < found.error < 4e-3


@pytest.mark.parametrize("outlier", [3e4, 1e6, 1e12])
@pytest.mark.parametrize("columns", [1, 16])
def test_a_large_input_ruins_the_small_results_beside_it(outlier, columns):
    x, y = normal(32, 8), normal(8, columns)
    x[5, 0] = outlier
    found = rounded_product(x, y, INT16)
    assert (found.kind, found.arithmetic, found.cure) == (Kind.PRECISION, "int16", "cure it")
    assert found.index[0] != 5
    assert found.expected == pytest.approx((x @ y)[found.index], rel=1e-5)
    assert rounded_product(x, y, TF32).kind is Kind.AGREES


def test_one_small_row_is_found_but_a_dead_one_is_not():
    x, y = normal(64, 32), normal(32, 16)
    x[7] *= 1e-4
    assert rounded_product(x, y, INT16).index[0] == 7
    x[7] *= 1e-10
    assert rounded_product(x, y, INT16).kind is Kind.AGREES


@pytest.mark.parametrize("arithmetic", [INT16, TF32])
@pytest.mark.parametrize("value", [1.3e-5, 0.3, 1.0005])
def test_equal_values_that_all_round_one_way_are_not_wrong(arithmetic, value):
    x, y = np.full((4, 20000), value, np.float32), np.abs(normal(20000, 8))
    x[0, 0] = 1 if value < 0.1 else 9000
    assert rounded_product(x, y, arithmetic).kind is not Kind.WRONG


@pytest.mark.parametrize(("arithmetic", "factor"), [(None, 1.001), (INT16, 1.02), (TF32, 1.02)])
def test_a_declared_arithmetic_does_not_excuse_a_factor(arithmetic, factor):
    x, y = normal(16, 2048), normal(2048, 16)
    assert verdict(call("matmul", x, y), x @ y * factor, arithmetic=arithmetic).kind is Kind.WRONG


def test_an_arithmetic_that_is_not_declared_is_wrong():
    x, y = normal(16, 64), normal(64, 16)
    got = ROUNDINGS["tf32"](x) @ ROUNDINGS["tf32"](y)
    assert verdict(call("matmul", x, y), got).kind is Kind.WRONG


def test_one_small_wrong_element_is_found_beside_huge_ones():
    x, mask = normal(8, 16), np.where(normal(8, 16, seed=1) > 0, np.float32(-1e9), np.float32(0))
    mask[2, 3] = 0
    got = x + mask
    got[2, 3] *= 1.001
    found = verdict(call("add", x, mask), got)
    assert (found.kind, found.index, found.elements, found.size) == (Kind.WRONG, (2, 3), 1, 128)
    assert found.error == pytest.approx(1e-3, rel=0.01)


@pytest.mark.parametrize("kind", ["cancelling", "positive", "equal"])
def test_a_long_sum_may_be_added_in_any_order(kind):
    half = normal(100_000)
    x = {"cancelling": np.append(np.abs(half), -np.abs(half)), "positive": np.abs(half)}.get(
        kind, np.full(100_000, 0.1, np.float32)
    )
    summing = call("sum", x, axes=(0,), keepdim=False)
    assert one_by_one(x, 0) != x.sum()
    assert verdict(summing, one_by_one(x, 0)).kind is Kind.AGREES
    assert verdict(summing, x[:-5000].sum()).kind is Kind.WRONG


def test_a_device_may_be_more_exact_than_the_specification():
    grad = np.full((300_000, 2), 0.1, np.float32)
    summing = call("add_grad", grad, x_shape=grad.shape, y_shape=(2,))
    assert verdict(summing, grad, grad.sum(0, np.float64).astype("f")).kind is Kind.AGREES


def test_other_formulas_for_saturating_ops_pass():
    x = np.linspace(-30, 30, 601, dtype=np.float32)
    assert verdict(call("sigmoid", x), 0.5 + 0.5 * np.tanh(x / 2)).kind is Kind.AGREES
    assert verdict(call("tanh", x / 1e4), 2 / (1 + np.exp(-x / 5e3)) - 1).kind is Kind.AGREES
    (approximated,) = specified(call("gelu", x, approximate=True))
    assert verdict(call("gelu", x, approximate=False), approximated).kind is Kind.WRONG


def adam_step(step, beta2=0.999):
    weight, grad = normal(64) * 3, normal(64, seed=1) * 1e-3
    powers = [np.float32([beta**step]) for beta in (0.9, beta2)]
    inputs = weight, grad, grad / 2, grad * grad, *powers, None
    settings = {"learning_rate": 1e-3, "beta1": 0.9, "beta2": beta2, "epsilon": 1e-8}
    return call("adamw", *inputs, decay=0.01, **settings)


@pytest.mark.parametrize("step", [1, 30, 1000])
def test_an_update_is_judged_by_its_step(step):
    right = adam_step(step)
    weight, *state = specified(right)
    early = right._replace(inputs=[*right.inputs[:5], right.inputs[5] * 0.95, None])
    for wrong in (early, right._replace(attrs={**right.attrs, "decay": 0})):
        got = specified(wrong)[0]
        np.testing.assert_allclose(got, weight, atol=2e-3 * np.abs(weight).max())
        found = verdict(right, got, *state)
        assert (found.kind, found.output) == (Kind.WRONG, "the step of param")
    assert verdict(right, np.nextafter(weight, np.float32(9)), *state).kind is Kind.AGREES


def test_settings_may_be_held_as_float32():
    right = adam_step(1, beta2=0.99999)
    right = right._replace(inputs=[*right.inputs[:3], np.zeros(64, "f"), *right.inputs[4:]])
    narrow = right._replace(attrs={k: float(np.float32(v)) for k, v in right.attrs.items()})
    assert verdict(right, *specified(narrow)).kind is Kind.AGREES


def test_ties_may_be_broken_either_way():
    x = np.float32([[1, 5, 5, 0]])
    argmax = call("argmax", x, axis=1, keepdim=False, dtype=int64)
    kinds = [verdict(argmax, [index]).kind for index in (2, 0, -2, 9)]
    assert kinds == [Kind.AGREES, Kind.WRONG, Kind.WRONG, Kind.WRONG]

    topk = call("topk", x, k=2, axis=1, largest=True)
    kinds = [verdict(topk, x[:, 1:3], [indices]).kind for indices in ([2, 1], [1, 1], [1, 0])]
    assert kinds == [Kind.AGREES, Kind.WRONG, Kind.WRONG]

    max_grad = call("max_grad", x, np.float32([5]), np.float32([2]), axes=(1,), keepdim=False)
    grads = [[0, 2, 0, 0], [0, 2, 2, 0], [2, 0, 0, 0], [0, 1, 0, 0]]
    kinds = [verdict(max_grad, np.float32([grad])).kind for grad in grads]
    assert kinds == [Kind.AGREES, Kind.AGREES, Kind.WRONG, Kind.WRONG]

    image, one = x.reshape(1, 1, 2, 2), np.ones((1, 1, 1, 1), np.float32)
    pool_grad = call("pool2d_grad", image, one * 5, one, pool=Pool("max", (2, 2)))
    kinds = [verdict(pool_grad, np.eye(4, dtype="f")[i].reshape(image.shape)).kind for i in (2, 3)]
    assert kinds == [Kind.AGREES, Kind.WRONG]

    pooling = call("max_pool2d_with_index", image, pool=Pool("max", (2, 2)))
    kinds = [verdict(pooling, one * 5, np.int32(one * i)).kind for i in (2, 3)]
    assert kinds == [Kind.AGREES, Kind.WRONG]


def test_either_operand_of_maximum_may_win_a_tie():
    x, y, grad = np.float32([0, 2, 1]), np.float32([0, 1, 3]), np.float32([4, 4, 4])
    for x_grad, y_grad, kind in [
        ([4, 4, 0], [0, 0, 4], Kind.AGREES),
        ([0, 4, 0], [4, 0, 4], Kind.AGREES),
        ([2, 4, 0], [2, 0, 4], Kind.AGREES),
        ([0, 4, 0], [0, 0, 4], Kind.WRONG),
        ([0, 0, 4], [4, 4, 0], Kind.WRONG),
    ]:
        got = np.float32(x_grad), np.float32(y_grad)
        assert verdict(call("maximum_grad", x, y, grad), *got).kind is kind


def test_viterbi_may_take_another_path_of_the_same_score():
    potentials = np.float32([[[1, 1, 0], [0, 0, 2]]])
    inputs = potentials, np.zeros((3, 3), np.float32), np.int64([2])
    decoding = call("viterbi_decode", *inputs, include_bos_eos_tag=False)
    kinds = [verdict(decoding, np.float32([3]), [path]).kind for path in ([1, 2], [2, 2])]
    assert kinds == [Kind.AGREES, Kind.WRONG]


@pytest.mark.parametrize(
    ("op", "attrs", "mistake"),
    [
        ("uniform", {"low": -1.0, "high": 3.0, "dtype": float32}, {"high": 2.0}),
        ("uniform", {"low": 100.0, "high": 101.0, "dtype": float16}, {"low": 0.0}),
        ("gaussian", {"mean": 1.0, "std": 2.0, "dtype": float32}, {"std": 4.0}),
        ("randint", {"low": -2, "high": 3, "dtype": int64}, {"high": 4}),
    ],
)
def test_random_ops_are_judged_by_their_distribution(op, attrs, mistake):
    def drawn(size, seed, **changes):
        return call(op, shape=(size,), seed=seed, **attrs | changes)

    for seed, size in enumerate([0, 1, 2, 10, 5000] * 10):
        assert verdict(drawn(size, 99), *specified(drawn(size, seed))).kind is Kind.AGREES
    assert verdict(drawn(5000, 0), *specified(drawn(5000, 1, **mistake))).kind is Kind.WRONG


def test_a_permutation_must_be_one():
    shuffle = call("randperm", shape=(20,), seed=0, dtype=int64)
    draws = [np.arange(20)[::-1], np.arange(20), np.arange(20) // 2]
    assert [verdict(shuffle, each).kind for each in draws] == [Kind.AGREES, Kind.WRONG, Kind.WRONG]


def test_dropout_is_judged_by_its_own_mask():
    def dropped(**changes):
        return call(
            "dropout",
            normal(4000),
            **{"p": 0.2, "factor": 1.25, "shape": (4000,), "seed": 0} | changes,
        )

    changes = [{}, {"p": 0.0}, {"p": 0.8}, {"factor": 1.0}]
    kinds = [verdict(dropped(), *specified(dropped(seed=1, **each))).kind for each in changes]
    assert kinds == [Kind.AGREES, Kind.WRONG, Kind.WRONG, Kind.WRONG]


def test_dropout_inside_an_rnn_is_not_checked():
    weights = [normal(*shape) for shape in [(4, 4), (4, 4), (4,), (4,)]] * 2

    def run(seed):
        spec = Spec("RNN_TANH", dropout=0.5, seed=seed)
        return call("rnn", normal(3, 2, 4), None, None, None, *weights, spec=spec)

    assert verdict(run(0), *specified(run(1))).kind is Kind.NOT_CHECKED


@pytest.mark.parametrize(
    ("called", "reason", "cure"),
    [
        (call("exp", np.float16([1, 12])), "overflows", "custom_black_list"),
        (call("cast", np.float32([1, 1e5]), dtype=float16), "overflows", "custom_black_list"),
        (call("cast", normal(32) * 1e-8, dtype=float16), "underflows", "GradScaler"),
        (call("sgd", np.float16([1, 2]), np.float16([1, 1]), learning_rate=1e-4), "step", "multi_"),
    ],
)
def test_what_float16_loses_on_both_devices_is_reported(called, reason, cure):
    found = verdict(called, *specified(called))
    assert (found.kind, found.arithmetic) == (Kind.PRECISION, "float16")
    assert reason in found.reason
    assert cure in found.cure
    assert found.error > 0.02


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_a_half_kernel_may_round_on_the_way(dtype):
    narrow = as_dtype(dtype).numpy
    x = normal(64, 32).astype(narrow)
    scaling, factor = call("scale", x, factor=0.7, bias=0.3), narrow.type(0.7)
    assert verdict(scaling, x * factor + narrow.type(0.3)).kind is Kind.AGREES
    assert verdict(scaling, x * factor + narrow.type(0.33)).kind is Kind.WRONG


def test_nan_and_infinity_must_be_in_the_same_places():
    x = np.float32([-1, 0, 1, 2])
    (right,) = specified(call("log", x))
    assert verdict(call("log", x), right * np.float32(1.000001)).kind is Kind.AGREES
    for position, value in [(0, 0), (1, np.inf), (1, np.nan), (2, np.nan), (3, np.inf)]:
        got = right.copy()
        got[position] = value
        found = verdict(call("log", x), got)
        assert (found.kind, found.index, found.error) == (Kind.WRONG, (position,), np.inf)


def test_integers_shapes_and_dtypes_must_be_exact():
    x = np.int64([2**60, 3])
    doubling = call("add", x, x)
    for got in (x + x + [1, 0], (x + x)[None], np.int32(x + x), None):
        assert verdict(doubling, got).kind is Kind.WRONG


def test_a_replay_is_unheard_and_draws_no_random_numbers():
    def program():
        paddle.seed(1)
        with events() as heard:
            x = paddle.nn.functional.dropout(paddle.randn([2, 4, 4, 3]))
            x = paddle.nn.functional.conv2d(x, paddle.randn([2, 3, 3, 3]), data_format="NHWC")
            x = paddle.tanh(x) + paddle.rand([1])
        return [event.op for event in heard], x.numpy().tolist()

    def check(event):
        if isinstance(event, KernelEvent):
            kinds.add(check_call(event).verdict.kind)
            kinds.add(check_call(event, parse_place("mlu")).verdict.kind)

    paddle.set_device("xpu")
    alone, kinds = program(), set()
    with listen(check):
        assert program() == alone
    assert kinds - {Kind.NOT_CHECKED} == {Kind.AGREES}


def test_a_softmax_over_many_classes_is_judged_by_its_own_size():
    softmax = call("softmax", normal(2, 200_000) / 4, axis=1)
    assert verdict(softmax, specified(softmax)[0] * np.float32(1.01)).kind is Kind.WRONG


@pytest.mark.slow
@pytest.mark.parametrize("scale", [1e-6, 1, 5])
def test_real_paddles_own_formulas_raise_no_alarm(scale):
    def check(event):
        if isinstance(event, KernelEvent) and (found := check_call(event).verdict).differs:
            alarms.append((event.op, found))

    paddle.set_device("paddle:cpu")
    nn, F, alarms = paddle.nn, paddle.nn.functional, []
    functions = [
        *(F.sigmoid, F.gelu, F.silu, F.softmax, F.log_softmax, paddle.tanh),
        lambda x: F.gelu(x, approximate=True),
        lambda x: nn.LayerNorm(20)(x + 1000 * scale),
        lambda x: nn.BatchNorm2D(3)(x * 0 + 0.7),
        lambda x: F.avg_pool2d(x, 3, 2, 1),
        lambda x: F.max_pool2d(F.relu(x), 3, 1, 1),
        lambda x: F.interpolate(x, size=[33, 470], mode="bilinear"),
        lambda x: F.interpolate(x, size=[33, 47], mode="bicubic"),
        lambda x: nn.LSTM(20, 16, 2)(x.reshape([2, -1, 20]))[0],
    ]
    with listen(check):
        for function in functions:
            y = function(paddle.to_tensor(normal(8, 3, 20, 20) * scale, stop_gradient=False))
            (y * paddle.to_tensor(normal(*y.shape, seed=1))).sum().backward()
    assert alarms == []


def test_resizing_by_the_wrong_convention_is_wrong():
    with events() as heard:
        for corners in (False, True):
            image = paddle.to_tensor(normal(1, 1, 40, 600))
            paddle.nn.functional.interpolate(
                image, [80, 1200], mode="bilinear", align_corners=corners
            )
    right, other = (check_call(event) for event in heard)
    assert verdict(right.call, *other.got).kind is Kind.WRONG
