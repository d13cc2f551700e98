"""int8 arithmetic: the specification, the ``simd`` kernels, and how the tools show it."""

import json

import numpy as np
import pytest
from support import cli, events, needs

import paddle_ref as paddle
from paddle_ref import nn
from paddle_ref.eager.apply import apply
from paddle_ref.kernels.fused import Activation
from paddle_ref.kernels.int8 import quantize
from paddle_ref.packed.simd import team

pytestmark = needs("simd")


def run(call, library, arithmetic="int8"):
    with paddle.no_grad(), paddle.kernel_hint(library=library, arithmetic=arithmetic):
        return call().numpy()


def share_among(threads, monkeypatch):
    monkeypatch.setattr(team, "allowed_threads", lambda: threads)
    for name in ("LEAST_PER_STEP", "LEAST_IN_ALL"):
        monkeypatch.setattr(team, name, 1)


def test_each_row_has_its_own_scale():
    numbers, scales = quantize(np.array([[1, -0.25, 0.002], [0, 0, 0], [500, 254, 0]], "float32"))
    assert numbers.tolist() == [[127, -32, 0], [0, 0, 0], [127, 65, 0]]
    assert scales[[0, 2], 0].tolist() == pytest.approx([1 / 127, 500 / 127])


@pytest.mark.parametrize(
    "shape", [(1, 1, 1), (7, 33, 65), (100, 64, 130), (3, 1000, 16), (0, 4, 4)]
)
@pytest.mark.parametrize("threads", [1, 3])
def test_fc_gives_the_numbers_of_the_specification(shape, threads, monkeypatch):
    share_among(threads, monkeypatch)
    rows, depth, width = shape
    x, weight = (
        paddle.randn([rows, depth]),
        paddle.randn([depth, width]) * paddle.arange(1.0, width + 1),
    )
    bias, options = paddle.randn([width]), {"activation": Activation("relu")}
    fast, plain = (
        run(lambda: apply("fc", x, weight, bias, **options), each) for each in ("simd", "plain")
    )
    np.testing.assert_allclose(fast, plain, rtol=1e-5, atol=1e-5)
    exact = run(lambda: apply("fc", x, weight, bias, **options), "plain", "float32")
    assert np.all(np.abs(plain - exact) <= 0.05 * depth**0.5 * np.arange(1, width + 1))


@pytest.mark.parametrize("library", ["plain", "simd"])
def test_the_largest_numbers_do_not_saturate_and_a_nan_stays_in_its_row(library):
    x = paddle.ones([4, 4096])
    x[1], x[2, 5], x[3] = -1, float("nan"), 0
    out = run(lambda: apply("fc", x, -paddle.ones([4096, 2]), None), library)
    np.testing.assert_allclose(out[:, 0], [-4096, 4096, np.nan, 0], rtol=1e-6)


@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU, nn.SimpleRNN])
@pytest.mark.parametrize("sizes", [(1, 1, 1), (7, 37, 45), (20, 16, 130)])
@pytest.mark.parametrize("threads", [1, 3])
def test_a_recurrent_layer_follows_the_specification(kind, sizes, threads, monkeypatch):
    """A state's last bit can change how it is rounded, so single elements may be a step off."""
    share_among(threads, monkeypatch)
    batch, width, hidden = sizes
    layer, x = kind(width, hidden, 2, "bidirect"), paddle.randn([batch, 9, width])
    lengths = paddle.arange(batch) % 9 + 1

    def call():
        return layer(x, sequence_length=lengths)[0]

    fast, plain, exact = run(call, "simd"), run(call, "plain"), run(call, "plain", "float32")
    error = np.abs(plain - exact)
    assert error.max() < 0.04 * np.abs(exact).max()
    assert np.abs(fast - plain).mean() <= 1e-7 + error.mean() / 10


def test_a_weight_is_quantized_once_and_again_after_a_write():
    layer, x = nn.GRU(4, 4), paddle.randn([2, 3, 4])
    with events(paddle.plugin.PackEvent) as packs:
        before, _ = (run(lambda: layer(x)[0], "simd") for _ in range(2))
        assert len(packs) == 2
        layer.weight_hh_l0.set_value(layer.weight_hh_l0 * 3)
        assert not np.allclose(run(lambda: layer(x)[0], "simd"), before) and len(packs) == 3


def test_it_is_for_inference_on_the_cpu_and_only_on_request():
    def arithmetic(device="cpu"):
        paddle.set_device(device)
        calls = paddle.explain(nn.LSTM(4, 4), paddle.ones([1, 2, 4]))
        return next(call for call in calls if call.op == "rnn")

    with paddle.no_grad():
        assert arithmetic().arithmetic is None
    with paddle.kernel_hint(arithmetic="int8"):
        with pytest.warns(UserWarning, match="needs a gradient, so it does not run in int8"):
            assert arithmetic().arithmetic is None
        with paddle.no_grad():
            assert "in int8 arithmetic" in repr(arithmetic())
            assert arithmetic("mlu").arithmetic is None
    with (
        pytest.raises(ValueError, match="Unknown arithmetic 'int4'"),
        paddle.kernel_hint(arithmetic="int4"),
    ):
        pass


SERVES = """\
import numpy as np, paddle
paddle.seed(0)
class Tagger(paddle.nn.Layer):
    def __init__(self):
        super().__init__()
        self.lstm, self.head = paddle.nn.LSTM(8, 32), paddle.nn.Linear(32, 5)
    def forward(self, x):
        return self.head(self.lstm(x)[0])
x = np.random.default_rng(0).normal(size=(4, 6, 8)).astype("float32")
x[..., 0] *= OUTLIER
with paddle.no_grad():
    paddle.jit.save(Tagger(), "m", [paddle.static.InputSpec([4, 6, 8])])
config = paddle.inference.Config("m.json", "m.pdiparams")
config.enable_mkldnn_int8()
paddle.inference.create_predictor(config).run([paddle.to_tensor(x)])
"""


def test_run_and_diff_show_it_as_arithmetic(tmp_path):
    (tmp_path / "s.py").write_text(SERVES.replace("OUTLIER", "1"))
    cli("run", "--report", "r.json", "s.py", cwd=tmp_path)
    rows = json.loads((tmp_path / "r.json").read_text())["ops"]
    assert {row["op"]: row["rounding"] for row in rows if row["rounding"]} == {
        "rnn": "int8",
        "fc": "int8",
    }
    found = json.loads(cli("diff", "--device", "cpu", "--json", "s.py", cwd=tmp_path).stdout)
    assert found["calls"]["wrong"] == 0
    (tmp_path / "s.py").write_text(SERVES.replace("OUTLIER", "3000"))
    first = json.loads(cli("diff", "--device", "cpu", "--json", "s.py", cwd=tmp_path).stdout)[
        "first"
    ]
    assert (first["op"], first["kind"], first["arithmetic"]) == ("rnn", "precision", "int8")
