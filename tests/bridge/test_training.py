import json

import numpy as np
import pytest
from support import assert_close, cli, events, fallbacks

import paddle_ref as paddle
from paddle_ref import inference, nn
from paddle_ref.dispatch.execute import run
from paddle_ref.dispatch.registry import CHOICES, OPS
from paddle_ref.vision.models import resnet50

pytestmark = pytest.mark.xdist_group("bridge")


def gradients(make, device, *arrays):
    """The same weights on every device, which a seed alone would not give."""
    paddle.set_device("cpu")
    paddle.seed(1)
    layer = make().to(device=device)
    paddle.set_device(device)
    x, *rest = map(paddle.to_tensor, arrays)
    x.stop_gradient = False
    out = layer(x, None, *rest)[0] if rest else layer(x)
    (out * out * x.mean()).sum().backward()
    return [t.grad.numpy() for t in (x, *layer.parameters()) if t.grad is not None]


SEQUENCES = np.random.default_rng(0).normal(1, size=(3, 4, 2)).astype("float32"), [2, 4, 0]
IMAGES = (np.random.default_rng(0).normal(1, size=(3, 2, 4, 4)).astype("float32"),)


@pytest.mark.parametrize("half", ["", "_grad"])
@pytest.mark.parametrize(
    ("op", "make", "arrays"),
    [
        ("rnn", lambda: nn.LSTM(2, 3, 2, "bidirect"), SEQUENCES),
        ("rnn", lambda: nn.GRU(2, 3, 2), SEQUENCES),
        ("rnn", lambda: nn.SimpleRNN(2, 3), SEQUENCES),
        ("batch_norm", lambda: nn.Sequential(nn.BatchNorm2D(2), nn.Tanh()), IMAGES),
    ],
)
def test_what_is_saved_serves_the_other_half_elsewhere(bridge, monkeypatch, op, make, arrays, half):
    expected = gradients(make, "cpu", *arrays)
    monkeypatch.setattr(bridge, "refusal", lambda name, _: "moved" if name == op + half else None)
    with events() as seen:
        actual = gradients(make, "paddle:cpu", *arrays)
    CHOICES.clear()
    assert fallbacks(seen) == [op + half]
    for got, wanted in zip(actual, expected, strict=True):
        assert_close(got, wanted, 1e-4)


def test_dropout_shows_the_mask_that_it_used(bridge):
    x = paddle.ones([200, 5])
    x.stop_gradient = False
    with events() as seen:
        out = nn.functional.dropout(x, 0.75)
    mask = seen[0].outputs[1]
    with paddle.kernel_hint(force_cpu=True):
        (on_cpu,) = run("dropout_grad", [mask, x._dense], {"factor": 4.0})
    out.sum().backward()
    assert 0.6 < (out.numpy() == 0).mean() < 0.9
    assert out.tolist() == x.grad.tolist() == bridge.download(on_cpu.data).tolist()


def test_a_seed_repeats_paddles_draws(bridge):
    draws = []
    for seed in (1, 1, 2):
        paddle.seed(seed)
        draws.append([paddle.randn([3]).tolist(), paddle.randperm(20).tolist()])
    assert draws[0] == draws[1] != draws[2]


def test_the_predictor(bridge, tmp_path):
    paddle.set_device("cpu")
    model = nn.Sequential(nn.Conv2D(2, 4, 3), nn.BatchNorm2D(4), nn.ReLU(), nn.Flatten())
    model.append(nn.Linear(16, 3)).eval()
    spec = paddle.static.InputSpec([None, 2, 4, 4], "float32", "x")
    paddle.jit.save(model, str(tmp_path / "model"), input_spec=[spec])
    expected = model(paddle.to_tensor(IMAGES[0])).numpy()
    config = inference.Config(str(tmp_path / "model.json"), str(tmp_path / "model.pdiparams"))
    config.enable_custom_device("paddle:cpu")
    predictor = inference.create_predictor(config)
    with events() as seen:
        (out,) = predictor.run([paddle.to_tensor(IMAGES[0])])
    assert {event.key.place.name for event in seen} == {"paddle:cpu"}
    assert_close(out.numpy(), expected, 1e-5)


def kernels_of_a_step(model, optimizer, x, pick=lambda out: out):
    with events() as seen:
        labels = paddle.to_tensor([0, 1])
        nn.functional.cross_entropy(pick(model(x)), labels).backward()
        optimizer.step()
    return {(event.op, event.key.dtype.name) for event in seen}


@pytest.mark.slow
def test_conform_on_real_paddle():
    done = cli("conform", "--device", "paddle:cpu", "--json")
    report = json.loads(done.stdout)
    assert [k for k in report["kernels"] if k["failures"]] == []
    assert done.returncode == 0
    passed = {(k["op"], k["dtype"]) for k in report["kernels"] if k["status"] == "passed"}
    assert len({op for op, _ in passed} & set(OPS)) >= 0.95 * len(OPS)

    resnet, lstm = resnet50(), nn.LSTM(3, 4, 2)
    momentum = paddle.optimizer.Momentum(parameters=resnet.parameters(), weight_decay=1e-4)
    clip = nn.ClipGradByGlobalNorm(1.0)
    adam = paddle.optimizer.Adam(parameters=lstm.parameters(), grad_clip=clip)
    needed = kernels_of_a_step(resnet, momentum, paddle.randn([2, 3, 32, 32]))
    needed |= kernels_of_a_step(lstm, adam, paddle.randn([2, 5, 3]), lambda out: out[0][:, -1])
    assert {"conv2d_grad", "batch_norm_grad", "momentum", "rnn_grad", "adam"} < dict(needed).keys()
    assert needed <= passed


def test_a_gradient_of_a_gradient(bridge):
    def curvature(device):
        x = paddle.to_tensor(IMAGES[0], place=device, stop_gradient=False)
        y = nn.functional.max_pool2d(nn.functional.conv2d(x, x[:, :, 1:, 1:]).sin(), 2)
        paddle.grad(y[:, [0, 0]].exp(), x, create_graph=True)[0].square().sum().backward()
        return x.grad.numpy()

    with events() as seen:
        actual = curvature("paddle:cpu")
    assert not fallbacks(seen)
    assert_close(actual, curvature("cpu"), 1e-4)
