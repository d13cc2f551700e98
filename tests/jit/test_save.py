"""Whole models: real Paddle's predictor runs what we export, at sizes that were never traced."""

import threading

import numpy as np
import pytest
from support import assert_close

import paddle_ref as paddle
import paddle_ref.nn.functional as F
from paddle_ref import nn
from paddle_ref.core.nests import flattened
from paddle_ref.inference.formats import read_program
from paddle_ref.static import InputSpec
from paddle_ref.tools.trainer.models import PADDLECLAS
from paddle_ref.vision import models


def floats(*shape):
    return np.random.default_rng(0).normal(size=shape).astype("float32")


def ids(*shape):
    return np.random.default_rng(0).integers(0, 20, shape)


@pytest.fixture
def check(tmp_path, real):
    def run(model, specs, *batches, onednn=True):
        paddle.jit.save(model, tmp_path / "model", specs)
        if isinstance(model, nn.Layer):
            model.eval()
        for inputs in batches:
            expected = flattened(model(*map(paddle.to_tensor, inputs)))
            predictor = paddle.inference.create_predictor(paddle.inference.Config(tmp_path))
            ours = predictor.run([paddle.to_tensor(array) for array in inputs])
            for results in (ours, real(tmp_path / "model", inputs, onednn)):
                for got, wanted in zip(results, expected, strict=True):
                    assert_close(got, wanted, 2e-4)
        return read_program(tmp_path / "model.json")

    return run


def with_statistics(model):
    """Fresh batch norm changes nothing, and so would hide a mix-up of its four vectors."""
    for name, tensor in model.state_dict().items():
        if tensor.ndim == 1:
            tensor.set_value(paddle.uniform(tensor.shape, min=0.5, max=1.5) - ("mean" in name))
    return model


def test_lenet(check):
    batches = [[floats(size, 1, 28, 28)] for size in (1, 7)]
    graph = check(models.LeNet(), [InputSpec([None, 1, 28, 28])], *batches)
    assert graph.inputs == ("inputs",)
    assert graph.types[graph.outputs["fetch_name_0"]].shape == (-1, 10)


@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda: PADDLECLAS["PPLCNet_x0_25"](10), id="PPLCNet"),
        pytest.param(
            lambda: PADDLECLAS["ResNet18_vd"](10), id="ResNet18_vd", marks=pytest.mark.slow
        ),
        pytest.param(models.mobilenet_v3_small, marks=pytest.mark.slow),
        pytest.param(models.resnet50, marks=pytest.mark.slow),
        pytest.param(lambda: models.vgg16(num_classes=0), id="vgg16", marks=pytest.mark.slow),
    ],
)
def test_classifiers_with_any_batch_and_image_size(make, check):
    check(with_statistics(make()), [InputSpec([None, 3, None, None])], [floats(3, 3, 70, 41)])


class Tagger(nn.Layer):
    def __init__(self, kind, **options):
        super().__init__()
        self.words = nn.Embedding(20, 6, padding_idx=0)
        self.rnn = kind(6, 5, **options)
        self.dropout = nn.Dropout(0.5)

    def forward(self, words, lengths=None):
        out, states = self.rnn(self.dropout(self.words(words)), sequence_length=lengths)
        return out, states


@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU, nn.SimpleRNN])
def test_recurrent_layers(kind, check):
    model = Tagger(kind, num_layers=2, direction="bidirect", dropout=0.5)
    specs = [InputSpec([None, None], "int64"), InputSpec([None], "int64")]
    check(model, specs, [ids(3, 9), np.array([9, 2, 5])], [ids(1, 1), np.array([1])])


def test_first_states_and_time_major(check):
    lstm = nn.LSTM(4, 5, time_major=True)
    specs = [InputSpec([None, None, 4]), InputSpec([1, None, 5]), InputSpec([1, None, 5])]
    inputs = [floats(11, 2, 4), floats(1, 2, 5), floats(1, 2, 5) / 2]
    check(lambda x, h, c: lstm(x, (h, c)), specs, inputs)


def test_cells_are_unrolled_over_a_fixed_length(check):
    check(nn.RNN(nn.GRUCell(4, 5)), [InputSpec([None, 3, 4])], [floats(7, 3, 4)])


class CrossAttention(nn.Layer):
    def __init__(self):
        super().__init__()
        self.positions, self.norm = nn.Embedding(16, 8), nn.LayerNorm(8)

    def forward(self, x, memory, mask):
        (batch, steps, width), known = x.shape, memory.shape[1]
        assert steps <= 16, "too long"
        if width % 2:
            raise ValueError("odd")
        x = self.norm(x + self.positions(paddle.arange(steps)))
        query = x.reshape([batch, steps, 2, width // 2]).transpose([0, 2, 1, 3])
        key = memory.reshape([batch, known, 2, -1]).transpose([0, 2, 3, 1])
        scores = (query @ key) * width**-0.5 + mask[:, None, None]
        return F.softmax(scores).reshape([batch * 2, steps, known]) / known


def test_axes_that_may_differ_are_told_apart(check):
    specs = [InputSpec([None, None, 8]), InputSpec([None, None, 8]), InputSpec([None, None])]
    check(CrossAttention(), specs, [floats(3, 2, 8), floats(3, 40, 8), floats(3, 40)])


def test_a_model_that_takes_only_round_sizes(check):
    def pyramid(x):
        return x + F.interpolate(F.max_pool2d(x, 32), scale_factor=32)

    check(pyramid, [InputSpec([None, 1, None, None])], [floats(2, 1, 32, 416)], onednn=False)


def test_sizes_that_only_differ_for_long_inputs(check):
    def truncating(x):
        return x[:, :2000], paddle.ones_like(x), paddle.zeros([(x.shape[1] + 4095) // 4096])

    check(truncating, [InputSpec([None, None])], [floats(2, 9000)], [floats(1, 5)])


def test_padding_to_a_multiple(check):
    def padded(x):
        odd = x.shape[3] % 2
        return F.pad(x, [0, (61 - x.shape[3] % 61) % 61, odd // 2, odd - odd // 2])

    check(padded, [InputSpec([1, 1, 2, None])], *([floats(1, 1, 2, n)] for n in (122, 5)))


def test_real_paddle_loads_it_as_a_layer(tmp_path, oracle):
    tagger, x = Tagger(nn.LSTM), floats(5, 1, 28, 28)
    cases = [(models.LeNet(), InputSpec([None, 1, 28, 28]), x)]
    cases.append((tagger, InputSpec([None, None], "int64"), ids(2, 6)))
    for model, spec, array in cases:
        paddle.jit.save(model, tmp_path / "model", [spec])
        loaded = oracle.jit.load(str(tmp_path / "model"))
        loaded.eval()
        got = flattened(loaded(oracle.to_tensor(array)))[0]
        wanted = flattened(model.eval()(paddle.to_tensor(array)))[0]
        assert_close(got.numpy(), wanted, 1e-5)


def test_every_device_writes_the_same_files(tmp_path):
    model, saved = nn.Sequential(nn.Conv2D(2, 3, 1), nn.BatchNorm2D(3), nn.Upsample([3, 3])), []
    for device in ("cpu", "mlu", "xpu:1"):
        paddle.jit.save(model.to(device), tmp_path / device, [InputSpec([None, 2, 4, 4])])
        saved.append([(tmp_path / f"{device}.{end}").read_bytes() for end in ("json", "pdiparams")])
    assert saved[0] == saved[1] == saved[2]


def test_the_layer_is_left_as_it_was(tmp_path):
    class Noting(nn.Sequential):
        def forward(self, x):
            self.last, self.calls = x, getattr(self, "calls", 0) + 1
            return super().forward(x)

    model = Noting(nn.BatchNorm1D(2), nn.Dropout(), nn.Dropout().eval())
    with paddle.amp.auto_cast():
        paddle.jit.save(model, tmp_path / "model", [InputSpec([None, 2])])
    assert [layer.training for layer in model.sublayers(True)] == [True, True, True, False]
    assert model[0]._mean.tolist() == [0, 0]
    assert not hasattr(model, "last") and not hasattr(model, "calls")
    assert type(paddle.ones([2]).shape[0]) is int


def test_specs_from_to_static_and_from_examples(tmp_path):
    class Decorated(nn.Layer):
        @paddle.jit.to_static(input_spec=[InputSpec([None, 2], name="image")])
        def forward(self, x):
            return x + 1

    def nested(pair, options, scale):
        return {"b": pair[0] * scale, "a": pair[1] + options["shift"]}

    spec, layer = InputSpec([None, 2]), nn.Linear(2, 2)
    cases = [
        (Decorated(), None, {"image": (-1, 2)}),
        (paddle.jit.to_static(nn.Linear(2, 2), [spec]), None, {"input": (-1, 2)}),
        (paddle.jit.to_static(layer.forward, [spec]), None, {"input": (-1, 2)}),
        (
            lambda *xs: xs[0] @ xs[1],
            [paddle.ones([3, 2]), paddle.ones([2])],
            {"xs_0": (3, 2), "xs_1": (2,)},
        ),
        (
            nested,
            [(spec, spec), {"shift": spec}, 3],
            dict.fromkeys(["pair_0", "pair_1", "options_0"], (-1, 2)),
        ),
    ]
    for model, specs, expected in cases:
        paddle.jit.save(model, tmp_path / "模型 目录/model", specs)
        graph = read_program(tmp_path / "模型 目录/model.json")
        assert {name: graph.types[name].shape for name in graph.inputs} == expected
    x = paddle.ones([1, 2])
    a, b = paddle.jit.load(tmp_path / "模型 目录/model")(x, x, x)
    assert (a.tolist(), b.tolist()) == ([[2, 2]], [[3, 3]])


def test_a_cache_that_the_first_call_fills(check):
    class Lazy(nn.Layer):
        table = None

        def forward(self, x):
            if self.table is None:
                self.__dict__["table"] = paddle.arange(2, dtype="float32")
            return x + self.table

    check(Lazy(), [InputSpec([None, 2])], [floats(7, 2)])


def test_other_threads_are_not_traced(tmp_path):
    def forward(x):
        other = threading.Thread(target=lambda: sizes.append((paddle.rand([3]) + 1).numpy().size))
        other.start()
        other.join()
        return F.relu(x)

    sizes = []
    paddle.jit.save(forward, tmp_path / "model", [InputSpec([None])])
    assert set(sizes) == {3}
    assert [node.op for node in read_program(tmp_path / "model.json").nodes] == ["relu"]


def test_a_loaded_model_checks_its_inputs(tmp_path):
    paddle.jit.save(nn.Linear(2, 3), tmp_path / "model", [InputSpec([None, 2], name="x")])
    loaded = paddle.jit.load(tmp_path / "model").eval()
    with pytest.raises(ValueError, match=r"'x' must be float32 of shape \[-1, 2\], but it is"):
        loaded(paddle.ones([2, 3]))
    with pytest.raises(ValueError, match="takes the inputs x, but got 0"):
        loaded()
    with pytest.raises(NotImplementedError, match="training"):
        loaded.train()


def test_a_loaded_model_can_be_wrapped_and_saved_again(check, tmp_path_factory):
    specs, first = [InputSpec([None, 2, None, None])], tmp_path_factory.mktemp("first") / "model"
    layers = [nn.Conv2D(2, 3, 3, 2, "SAME"), nn.Conv2DTranspose(3, 2, 2, 2), nn.MaxPool2D(2)]
    paddle.jit.save(nn.Sequential(*layers), first, specs)
    check(nn.Sequential(paddle.jit.load(first), nn.Softmax(1)), specs, [floats(3, 2, 7, 10)])


class Scorer(nn.Layer):
    def __init__(self):
        super().__init__()
        self.body, self.head = nn.Linear(2, 3), nn.Linear(3, 1)

    @paddle.jit.to_static(input_spec=[InputSpec([None, 3])])
    def score(self, features):
        return self.head(features)


class Encoder(Scorer):
    @paddle.jit.to_static(input_spec=[InputSpec([None, 2])])
    def forward(self, x):
        return self.body(x)


def test_other_methods_are_saved_and_loaded(tmp_path, oracle):
    model, x, features = Encoder(), floats(5, 2), floats(4, 3)
    paddle.jit.save(model, tmp_path / "model")
    for library in (paddle, oracle):
        loaded = library.jit.load(str(tmp_path / "model"))
        assert_close(loaded(library.to_tensor(x)).numpy(), model(paddle.to_tensor(x)), 1e-6)
        got = loaded.score(library.to_tensor(features)).numpy()
        assert_close(got, model.score(paddle.to_tensor(features)), 1e-6)


def test_a_layer_may_have_only_other_methods(tmp_path):
    paddle.jit.save(Scorer(), tmp_path / "model")
    loaded = paddle.jit.load(tmp_path / "model")
    assert loaded.score(floats(4, 3)).shape == [4, 1]
    with pytest.raises(NotImplementedError, match="no forward"):
        loaded(floats(4, 2))


def test_a_method_without_a_spec_is_named(tmp_path):
    class Lazy(nn.Linear):
        @paddle.jit.to_static
        def score(self, x):
            return x

    with pytest.warns(UserWarning, match="the method score is not saved"):
        paddle.jit.save(Lazy(2, 2), tmp_path / "model", [InputSpec([None, 2])])


def test_a_stranger_beside_the_model_harms_only_its_caller(tmp_path):
    paddle.jit.save(nn.Linear(2, 2), tmp_path / "model", [InputSpec([None, 2])])
    (tmp_path / "model.notes.json").write_text("{}")
    loaded = paddle.jit.load(tmp_path / "model")
    assert loaded(floats(1, 2)).shape == [1, 2]
    with pytest.raises(paddle.core.errors.Error, match=r"model\.notes"):
        loaded.notes()
