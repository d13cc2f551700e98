import numpy as np
import pytest
from support import assert_close, events, fallbacks

import paddle_ref as paddle
from paddle_ref import amp, nn
from paddle_ref.dispatch.events import LISTENERS


@pytest.fixture(
    params=[("mlu", "", "float16"), ("xpu", "KUNLUN2", "float16"), ("xpu", "KUNLUN3", "bfloat16")],
    ids=str,
)
def dtype(request, monkeypatch):
    card, model, dtype = request.param
    monkeypatch.setenv("XPUSIM_DEVICE_MODEL", model)
    paddle.set_device(card)
    return dtype


@pytest.mark.parametrize("card, expected", [("xpu", "float32"), ("mlu", "float16")])
def test_an_op_without_a_narrow_kernel_gets_float32_but_not_on_a_plug_in(card, expected):
    paddle.set_device(card)
    x = paddle.ones([2], "float16")
    assert paddle.explain(paddle.logsumexp, x)[0].fallback
    with amp.auto_cast(level="O2"):
        assert paddle.logsumexp(x).dtype.name == expected


def test_lists_and_levels(dtype):
    x = paddle.ones([2, 2])

    def narrow(function, **options):
        with amp.auto_cast(dtype=dtype, **options):
            return function().dtype.name == dtype

    assert narrow(lambda: x @ x) and narrow(lambda: nn.functional.linear(x, x))
    assert not narrow(lambda: nn.functional.linear(x, x, x[0]))  # the bias is added apart
    assert narrow(lambda: (x @ x) * (x @ x)) and not narrow(lambda: x @ x + x)
    assert not narrow(lambda: nn.functional.softmax(x @ x))
    assert narrow(lambda: nn.functional.softmax(x @ x), level="O2")
    assert narrow(lambda: x + x, level="O2", use_promote=False)
    assert not narrow(lambda: (x @ x) * (x @ x), level="OD")
    assert narrow(lambda: x + x, custom_white_list={"elementwise_add"})
    assert not narrow(lambda: x @ x, custom_black_list=["matmul_v2"])
    assert narrow(lambda: x.maximum(x), custom_white_list={"elementwise_max"})
    assert narrow(x.sum, custom_white_list={"reduce_sum"})
    assert not narrow(lambda: x @ x, enable=False) and not narrow(lambda: x @ x, level="O0")
    with pytest.raises(ValueError, match="both"):
        narrow(lambda: x, custom_white_list=["exp"], custom_black_list=["exp"])


@pytest.mark.parametrize(
    "card, model, dtype",
    [("cpu", "", "float16"), ("xpu", "KUNLUN1", "float16"), ("xpu", "KUNLUN2", "bfloat16")],
)
def test_where_the_dtype_is_missing_it_warns_and_does_nothing(card, model, dtype, monkeypatch):
    monkeypatch.setenv("XPUSIM_DEVICE_MODEL", model)
    paddle.set_device(card)
    with pytest.warns(UserWarning, match="does nothing"):
        layer = amp.decorate(nn.Linear(2, 2), level="O2", dtype=dtype)
    with pytest.warns(UserWarning, match="does nothing"), amp.auto_cast(dtype=dtype):
        assert layer(paddle.ones([1, 2])).dtype == paddle.float32


@pytest.mark.parametrize("level", ["O1", "O2"])
def test_training_stays_near_float32(level, dtype):
    def train(enable):
        paddle.seed(0)
        layers = [nn.Conv2D(1, 4, 3), nn.BatchNorm2D(4), nn.ReLU(), nn.MaxPool2D(2), nn.Flatten()]
        model = nn.Sequential(*layers, nn.Dropout(0.1), nn.Linear(16, 3))
        optimizer = paddle.optimizer.Momentum(0.05, parameters=model.parameters())
        model, optimizer = amp.decorate(model, optimizer, level if enable else "O1", dtype)
        scaler = amp.GradScaler(enable, 128.0)
        x, labels, losses = paddle.randn([8, 1, 6, 6]), paddle.randint(3, shape=[8]), []
        for _ in range(10):
            with amp.auto_cast(enable, level=level, dtype=dtype):
                loss = nn.functional.cross_entropy(model(x), labels)
            scaler.scale(loss).backward()
            scaler.minimize(optimizer)
            optimizer.clear_grad()
            losses.append(loss.item())
        return model, losses

    with events() as calls:
        model, losses = train(True)
    assert_close(losses, train(False)[1], 0.03)
    assert losses[-1] < losses[0] / 2 and not LISTENERS
    assert model[0].weight.dtype.name == (dtype if level == "O2" else "float32")
    assert model[1].weight.dtype == model[1]._mean.dtype == paddle.float32
    assert {call.key.dtype.name for call in calls if call.op == "matmul_grad"} == {dtype}
    assert "check_finite_and_unscale" not in fallbacks(calls)


@pytest.mark.parametrize("kind", ["SGD", "Momentum", "Adam", "AdamW"])
def test_master_weights_keep_small_steps_and_are_saved(kind, tmp_path):
    paddle.set_device("xpu")

    def build(**options):
        layer = nn.Linear(1, 1, nn.initializer.Constant(1), False)
        optimizer = getattr(paddle.optimizer, kind)(1e-5, parameters=layer.parameters())
        return amp.decorate(layer, optimizer, "O2", **options)

    def train(layer, optimizer, steps):
        for _ in range(steps):
            layer.weight.sum().backward()
            optimizer.step(), optimizer.clear_grad()
        return layer.weight.item()

    assert train(*build(master_weight=False), 20) == 1
    layer, optimizer = build(save_dtype="float32")
    train(layer, optimizer, 20)
    paddle.save([layer.state_dict(), optimizer.state_dict()], tmp_path / "a")
    weights, state = paddle.load(tmp_path / "a")
    twin, twins_optimizer = build()
    twin.set_state_dict(weights), twins_optimizer.set_state_dict(state)
    assert weights["weight"].dtype == paddle.float32
    assert train(twin, twins_optimizer, 10) == train(layer, optimizer, 10) < 1


def step(scaler, compute, weight):
    optimizer = paddle.optimizer.SGD(0.5, [weight])
    with amp.auto_cast():
        loss = compute(weight).astype("float32").sum()
    scaler.scale(loss).backward()
    scaler.step(optimizer), scaler.update(), optimizer.clear_grad()
    return scaler.state_dict()["scale"].item(), scaler.first_overflow


@pytest.mark.parametrize("card", ["mlu", "xpu"])
def test_an_overflow_skips_the_step_drops_the_scale_and_names_the_op(card):
    paddle.set_device(card)
    weight, scaler = paddle.ones([1, 1], requires_grad=True), amp.GradScaler(init_loss_scaling=1024)
    large = paddle.full([1, 1], 300.0)
    assert step(scaler, lambda w: (w @ large) @ large, weight) == (512, "matmul")
    assert step(scaler, lambda w: w @ large, weight) == (256, "matmul_grad")
    assert step(scaler, lambda w: w * np.inf, weight) == (128, "scale")
    assert weight.item() == 1
    assert step(scaler, lambda w: w @ large, weight) == (128, None)
    assert weight.item() == pytest.approx(-149)


@pytest.mark.filterwarnings("ignore:auto_cast does nothing")
def test_the_scale_follows_runs_of_good_and_bad_steps(device):
    weight = paddle.ones([1], requires_grad=True)
    scaler = amp.GradScaler(True, 8.0, 4.0, 0.5, incr_every_n_steps=2, decr_every_n_nan_or_inf=2)
    scales = []
    for factor in (1, np.nan, 1, 1, np.inf, np.inf):
        scales.append(step(scaler, lambda w, factor=factor: w * factor, weight)[0])
        scaler, saved = amp.GradScaler(), scaler.state_dict()
        scaler.load_state_dict(saved)
    assert scales == [8, 8, 8, 32, 32, 16]
