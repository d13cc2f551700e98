"""The functions and layers take Paddle's arguments, in its order, with its defaults."""

import inspect
import operator

import numpy as np
import pytest
from support import assert_close

import paddle_ref as paddle

MODULES = ["", "nn", "nn.functional", "nn.initializer", "optimizer", "optimizer.lr", "amp", "text"]
MODULES += ["autograd", "callbacks", "linalg", "nn.utils", "vision.ops"]
# Paddle wraps these so that the signature that Python sees is not the one that they have.
WRAPPED = {
    "PyLayer",
    "PyLayerContext",
    "no_grad",
    "enable_grad",
    "load",
    "Tensor",
    "dtype",
    "Initializer",
    "Optimizer",
}
OTHER_DEFAULT = {
    "Layer": "dtype",
    "RNNCellBase": "dtype",
    "BatchNorm1D": "data_format",
    "BatchNorm2D": "data_format",
    "UpsamplingBilinear2D": "data_format",
    "UpsamplingNearest2D": "data_format",
}


def positional(function):
    options = getattr(function, "_options", None) or inspect.signature(function)
    kinds = (inspect.Parameter.POSITIONAL_OR_KEYWORD,)
    return {
        p.name: list(p.default) if isinstance(p.default, tuple) else p.default
        for p in options.parameters.values()
        if p.kind in kinds and p.name not in ("name", "out")
    }


@pytest.mark.parametrize("path", MODULES)
def test_signatures_equal_real_paddles(path, oracle):
    ours, real = (operator.attrgetter(path)(m) if path else m for m in (paddle, oracle))
    differing = {}
    for name in getattr(ours, "__all__", dir(ours)):
        mine = getattr(ours, name)
        if name.startswith("_") or name in WRAPPED or not callable(mine) or "Place" in name:
            continue
        if name in ("explain", "kernel_hint"):
            continue
        actual, expected = positional(mine), positional(getattr(real, name))
        if name in OTHER_DEFAULT:  # None stands for the same default
            actual[OTHER_DEFAULT[name]] = expected[OTHER_DEFAULT[name]]
        if list(actual.items())[: len(expected)] != list(expected.items()):
            differing[name] = (actual, expected)
    assert differing == {}


X = np.random.default_rng(0).normal(size=(2, 3, 4, 6)).astype("f4")


def renormed(p, x):
    weight = p.to_tensor(X[0, 0] * 3)
    return p.nn.functional.embedding(p.to_tensor([0, 2, 2]), weight, max_norm=1.5), weight


def with_layer(make):
    def call(p, x):
        layer = make(p.nn)
        for position, weight in enumerate(layer.parameters()):
            values = np.random.default_rng(position).uniform(0.5, 1, weight.shape)
            weight.set_value(values.astype("f4"))
        return layer(x), layer.eval()(x), *layer.state_dict().values()

    return call


def adversarial(p, x):
    """The critic is frozen and updated between the forward and the backward pass."""
    critic, x.stop_gradient = p.nn.Linear(6, 1, p.nn.initializer.Constant(0.5)), False
    clip = p.nn.ClipGradByGlobalNorm(0.1)
    sgd, loss = p.optimizer.SGD(0.1, critic.parameters(), grad_clip=clip), critic(x).mean()
    critic(x.detach()).sum().backward()
    sgd.step()
    critic.bias.stop_gradient = True
    loss.backward()
    return x.grad, critic.bias.grad


def changed_later(p, x):
    upsample, conv = p.nn.Upsample(scale_factor=2), p.nn.Conv2D(3, 1, 1)
    upsample.scale_factor, conv._stride, conv.weight.data = 3, [2, 2], p.ones([1, 3, 1, 1])
    conv.kept = x * 1
    return conv(upsample(x)), conv.to(dtype="float64").kept


ACTIVATIONS = (
    "ReLU ReLU6 LeakyReLU GELU Sigmoid Tanh Softmax LogSoftmax Hardswish Hardsigmoid Swish"
)
MODES = {
    "activations": lambda p, x: [getattr(p.nn, name)()(x * 4) for name in ACTIVATIONS.split()],
    "inplace": lambda p, x: (p.nn.Softmax(0)(x), p.nn.Silu()(x), p.nn.Silu(inplace=True)(x), x),
    "losses": lambda p, x: [loss("sum")(x, x[0]) for loss in (p.nn.MSELoss, p.nn.L1Loss)],
    "adversarial": adversarial,
    "changed later": changed_later,
    "mixed index": lambda p, x: (x[0, :, [1, 2]], x[0, :, x[0, 0] > 0]),
    "arange": lambda p, x: (
        p.arange(0.1, 0.4, 0.1),
        p.arange(0, 2.1, 0.3),
        p.arange(0, 2.5, 1, "int64"),
    ),
    "uneven": lambda p, x: p.nn.functional.avg_pool2d(x, 3, 2, "SAME", exclusive=False),
    "outside": lambda p, x: p.nn.functional.avg_pool2d(x, 2, 3, 1, ceil_mode=True),
    "small": lambda p, x: (p.nn.functional.max_pool2d(x, 5, 2), p.nn.AvgPool2D(5)(x)),
    "one value": lambda p, x: p.nn.BatchNorm2D(3)(x[:1, :, :1, :1]),
    "labels": lambda p, x: p.nn.functional.interpolate((x > 0).astype("int64"), [3, 3]),
    "composite": lambda p, x: [
        *(
            x.masked_fill(x[0] > 0, -1.0),
            x.masked_select(x > 0),
            x[0, 0].dot(x[1, 0]),
            x.sum(1, True),
        ),
        *(x.take_along_axis(x.argsort(1)[:1], 1), x.repeat_interleave(2, 1), x.reciprocal()),
        *(p.gather(x, 2, x.argsort(2)[:1]), x.permute(3, 0, 1, 2), x.mT.long(), (x > 0) ^ (x > 1)),
    ],
    "aliases": lambda p, x: (
        p.sum(input=x, dim=1),
        p.add(input=x, other=x),
        x.flatten(start_dim=1),
    ),
    "out": lambda p, x: (p.exp(x, out=(out := p.zeros(x.shape))), out),
    "requires_grad": lambda p, x: p.to_tensor(
        p.ones([1], device="cpu", requires_grad=True).stop_gradient
    ),
    "sizes": lambda p, x: (p.ones(2, 3), p.zeros(size=[2]), p.full([p.to_tensor(2)], 1, "int32")),
    "rounding": lambda p, x: [p.divide(x * 5, x[0], rounding_mode=m) for m in ("trunc", "floor")],
    "scale": lambda p, x: p.scale(x, 2.0, 1.0, act="tanh"),
    "correction": lambda p, x: (p.var(x, 1, correction=2), p.var(x[0, 0, 0, 0])),
    "cumsum": lambda p, x: [p.cumsum((x > 0).astype(d), 1) for d in ("int16", "int32", "float64")],
    "0-d": lambda p, x: [f(x[0, 0, 0, 0]) for f in (p.sort, p.argsort, p.cumsum, p.logsumexp)],
    "in place": lambda p, x: (x * 1).floor_().reshape_([6, -1]).unsqueeze_(0).tril_(),
    "nonzero": lambda p, x: p.nonzero(x > 1),
    "one_hot": lambda p, x: p.nn.functional.one_hot(p.to_tensor([[0], [3]])),
    "prior": lambda p, x: p.nn.functional.label_smooth(x[0, 0], x[1, 0, :1], 0.2),
    "smoothed": lambda p, x: p.nn.functional.cross_entropy(
        x[0, 0], p.to_tensor([1, 0, 5, 2]), x[1, 0, 0].abs(), reduction="none", label_smoothing=0.1
    ),
    "weighted": lambda p, x: p.nn.functional.cross_entropy(
        x[0], p.to_tensor(np.arange(18).reshape(3, 6) % 4), x[1, 0, :, 0].abs(), 2, "none", axis=1
    ),
    "antialias": lambda p, x: [
        p.nn.functional.interpolate(x, [3, 2], mode=mode, antialias=True)
        for mode in ("bilinear", "bicubic")
    ],
    "recomputed": lambda p, x: p.nn.functional.interpolate(
        x, scale_factor=[1.3, 0.7], mode="bilinear", recompute_scale_factor=True
    ),
    "area": lambda p, x: p.nn.functional.interpolate(x[0], [4], mode="area"),
    "cut": lambda p, x: p.nn.functional.pad(x, [-1, 2, 1, -2]),
    "ceil": lambda p, x: p.nn.functional.max_pool2d(x, 2, 3, 1, ceil_mode=True),
    "max_norm": renormed,
    "reflect": with_layer(lambda nn: nn.Conv2D(3, 2, 3, padding=1, padding_mode="reflect")),
    "transposed": with_layer(lambda nn: nn.Conv2DTranspose(3, 2, 3, 2, 1, 1)),
    "BatchNorm": with_layer(lambda nn: nn.BatchNorm(3, act="relu", momentum=0.5)),
    "BatchNorm2D": with_layer(lambda nn: nn.BatchNorm2D(3, weight_attr=False, bias_attr=False)),
    "frozen": with_layer(lambda nn: nn.BatchNorm2D(3, use_global_stats=True)),
    "LayerNorm": with_layer(lambda nn: nn.LayerNorm([4, 6], bias_attr=False)),
    "Upsample": with_layer(lambda nn: nn.Upsample(scale_factor=2, mode="bicubic")),
    "pools": with_layer(lambda nn: nn.Sequential(nn.MaxPool2D(2, 1), nn.AdaptiveAvgPool2D((2, 3)))),
}


@pytest.mark.parametrize("mode", MODES)
def test_mode_equals_real_paddle(mode, oracle):
    results = [MODES[mode](module, module.to_tensor(X)) for module in (paddle, oracle)]
    ours, real = (r if isinstance(r, list | tuple) else [r] for r in results)
    for actual, expected in zip(ours, real, strict=True):
        assert actual.numpy().dtype == expected.numpy().dtype
        assert_close(actual.numpy(), expected.numpy(), 1e-5)


@pytest.mark.parametrize(
    "mode, kept, inferred", [("upscale_in_train", 4, 3), ("downscale_in_infer", 3, 2.25)]
)
def test_dropout_in_both_modes(mode, kept, inferred, device):
    layer = paddle.nn.Dropout(0.25, axis=0, mode=mode)
    x = paddle.full([4000, 2], 3.0, requires_grad=True)
    out = layer(x)
    out.backward()
    assert set(out.flatten().tolist()) == {0, kept} and out[:, 0].equal_all(out[:, 1])
    assert (out == 0).astype("float32").mean().item() == pytest.approx(0.25, abs=0.02)
    assert x.grad.allclose(out / 3) and (layer.eval()(x) == inferred).all()
    assert not paddle.nn.functional.dropout(x, 1.0, mode=mode).any()


def test_scale_grad_by_freq():
    table = paddle.nn.Embedding(3, 1, scale_grad_by_freq=True)
    out = table(paddle.to_tensor([0, 0, 2]))
    out.backward(paddle.to_tensor([[1.0], [3.0], [5.0]]))
    assert (
        table.weight.grad.flatten().tolist() == [2, 0, 5]
        and out[2].item() == table.weight[2].item()
    )


def test_static_markers_leave_eager_code_alone_and_the_rest_is_out_of_scope():
    layer = paddle.nn.ReLU()
    with paddle.static.amp.fp16_guard():
        assert paddle.jit.to_static(input_spec=[paddle.static.InputSpec([None])])(layer) is layer
    with pytest.raises(AttributeError, match="out of scope"):
        paddle.enable_static()
    with pytest.raises(AttributeError, match="eager code only"):
        paddle.static.Executor()
