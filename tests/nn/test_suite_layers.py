"""The layers that the model suites use, against real Paddle with the same weights."""

import copy
import math

import numpy as np
import pytest
from support import assert_close

import paddle_ref as paddle
from paddle_ref.core.nests import flattened

RANDOM = np.random.default_rng(0)
WORDS, MEMORY = (RANDOM.normal(size=(2, length, 8)).astype("f4") for length in (3, 5))
IMAGES = RANDOM.normal(size=(2, 4, 5, 6)).astype("f4")
MASK = np.tril(np.ones((3, 3), bool))
CHANCES = RANDOM.uniform(0.1, 0.9, (2, 3, 8)).astype("f4")
CTC = [
    MEMORY.transpose(1, 0, 2),
    np.array([[1, 1], [2, 0]], "i4"),
    np.array([5, 3]),
    np.array([2, 1]),
]


def encoder(nn, **options):
    return nn.TransformerEncoder(nn.TransformerEncoderLayer(8, 2, 6, 0.0, **options), 2)


LAYERS = {
    "attention": (lambda nn: nn.MultiHeadAttention(8, 2, need_weights=True), WORDS, MEMORY, MEMORY),
    "bool mask": (encoder, WORDS, MASK),
    "integer mask": (lambda nn: encoder(nn, activation="gelu"), WORDS, MASK.astype("i8")),
    "norm first": (lambda nn: encoder(nn, normalize_before=True, bias_attr=[False, None]), WORDS),
    "Transformer": (lambda nn: nn.Transformer(8, 4, 1, 2, 6, 0.0), MEMORY, WORDS),
    "some biases": (
        lambda nn: nn.Transformer(8, 2, 1, 1, 6, 0.0, bias_attr=[None, False, None]),
        WORDS,
        WORDS,
    ),
    "Conv1D": (lambda nn: nn.Conv1D(3, 2, 3, 2, 1, padding_mode="reflect"), WORDS),
    "Conv1DTranspose": (lambda nn: nn.Conv1DTranspose(3, 2, 3, 2, 1, 1), WORDS),
    "GroupNorm": (lambda nn: nn.GroupNorm(2, 4), IMAGES),
    "InstanceNorm2D": (lambda nn: nn.InstanceNorm2D(4), IMAGES),
    "PReLU": (lambda nn: nn.PReLU(4), IMAGES),
    "Bilinear": (lambda nn: nn.Bilinear(8, 8, 3), WORDS[0], WORDS[1]),
    "Pad2D": (lambda nn: nn.Pad2D([1, 0, 2, 1], "reflect"), IMAGES),
    "Unfold": (lambda nn: nn.Unfold(2, 2, 1), IMAGES),
    "PixelShuffle": (lambda nn: nn.PixelShuffle(2), IMAGES),
    "AdaptiveMaxPool2D": (lambda nn: nn.AdaptiveMaxPool2D([2, None]), IMAGES),
    "rows": (
        lambda nn: nn.Sequential(
            nn.MaxPool1D(2, 1), nn.AvgPool1D(3, 1, 1), nn.AdaptiveAvgPool1D(2)
        ),
        WORDS,
    ),
    "gates": (lambda nn: nn.Sequential(nn.ELU(0.5), nn.SELU(), nn.Mish(), nn.Softplus(2)), WORDS),
    "bilinear": (lambda nn: nn.UpsamplingBilinear2D([7, 9]), IMAGES),
    "nearest": (lambda nn: nn.UpsamplingNearest2D(scale_factor=2), IMAGES),
    "BCELoss": (lambda nn: nn.BCELoss(reduction="sum"), CHANCES, CHANCES[::-1]),
    "BCEWithLogitsLoss": (lambda nn: nn.BCEWithLogitsLoss(), WORDS, CHANCES),
    "SmoothL1Loss": (lambda nn: nn.SmoothL1Loss("none", 0.5), WORDS, CHANCES),
    "KLDivLoss": (lambda nn: nn.KLDivLoss("batchmean"), WORDS, CHANCES),
    "NLLLoss": (lambda nn: nn.NLLLoss(None, 1), WORDS[0], np.array([7, 1, 0])),
    "CTCLoss": (lambda nn: nn.CTCLoss(0, "none"), *CTC),
    **{
        f"weight_norm {dim}": (
            lambda nn, dim=dim: nn.utils.weight_norm(nn.Conv2D(4, 3, 2), dim=dim),
            IMAGES,
        )
        for dim in (0, 1, 2, None)
    },
}


def filled(layer):
    for position, parameter in enumerate(layer.parameters()):
        values = np.random.default_rng(position).uniform(-0.7, 0.7, parameter.shape)
        parameter.set_value(np.asarray(values, "f4"))
    return layer


def results(paddle, make, *arrays):
    layer, inputs = filled(make(paddle.nn)), [paddle.to_tensor(array.copy()) for array in arrays]
    inputs[0].stop_gradient = False
    outputs = flattened(layer(*inputs))
    outputs[0].sin().sum().backward()
    grads = [inputs[0].grad, *(parameter.grad for parameter in layer.parameters())]
    joined = np.concatenate([grad.numpy().ravel() for grad in grads])
    return list(layer.state_dict()), [*(output.numpy() for output in outputs), joined]


@pytest.mark.parametrize("name", LAYERS)
def test_a_layer_equals_real_paddles(name, oracle):
    (keys, ours), (real_keys, real) = (results(each, *LAYERS[name]) for each in (paddle, oracle))
    assert keys == real_keys
    for actual, expected in zip(ours, real, strict=True):
        assert_close(actual, expected, 2e-5)


@pytest.mark.parametrize(
    ("arguments", "shapes"),
    [
        ((4, 6, 3, 2, 1, 1, 2, 2), [(2, 36, 3, 3), (2, 18, 3, 3)]),
        ((4, 2, [1, 2], 1, 0, 2, 1, 1, None, False), [(2, 4, 5, 4)]),
    ],
)
def test_a_deformable_layer_equals_real_paddles(arguments, shapes, oracle):
    arrays = [IMAGES, *(np.random.default_rng(0).normal(size=s).astype("f4") for s in shapes)]

    def output_and_gradients(paddle):
        layer = filled(paddle.vision.ops.DeformConv2D(*arguments))
        # Real Paddle crashes in backward unless every input needs a gradient.
        inputs = [paddle.to_tensor(array, stop_gradient=False) for array in arrays]
        out = layer(*inputs)
        out.sin().sum().backward()
        return [out.numpy(), *(each.grad.numpy() for each in (*inputs, *layer.parameters()))]

    for ours, real in zip(output_and_gradients(paddle), output_and_gradients(oracle), strict=True):
        assert_close(ours, real, 2e-5)


@pytest.mark.parametrize("layer", [paddle.nn.Conv2D, paddle.vision.ops.DeformConv2D])
@pytest.mark.parametrize(
    ("channels", "groups", "cause"),
    [(3, 0, "groups must be"), (3, 2, "do not make 2 groups"), (0, 1, "number of channels")],
)
def test_a_convolution_refuses_channels_that_make_no_groups(layer, channels, groups, cause):
    with pytest.raises(ValueError, match=f"{layer.__name__}: .*{cause}"):
        layer(channels, 4, 3, groups=groups)


@pytest.mark.parametrize("count", [-1, 2**62])
@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("num_layers", lambda n: paddle.nn.TransformerEncoder(encoder(paddle.nn).layers[0], n)),
        ("repeats", lambda n: paddle.ones([2]).repeat_interleave(n)),
        ("repeats", lambda n: paddle.ones([2]).repeat_interleave([1, n])),
        ("num", lambda n: paddle.linspace(0, 1, n)),
        ("minlength", lambda n: paddle.bincount(paddle.to_tensor([1]), minlength=n)),
        ("padding", lambda n: paddle.vision.transforms.pad(IMAGES[0], n)),
    ],
)
def test_an_impossible_count_is_refused_by_its_name(name, call, count):
    with pytest.raises(ValueError, match=f"{name} must be from 0 to .*, not {count}"):
        call(count)


def test_repeats_are_not_multiplied_as_if_they_were_a_shape():
    assert paddle.ones([100]).repeat_interleave([3] * 100).shape == [300]


@pytest.mark.parametrize("form", [max, list, paddle.to_tensor])
def test_repeats_whose_sum_overflows_are_refused(form):
    with pytest.raises(ValueError, match="the sum of the repeats must be from 0 to"):
        paddle.ones([32]).repeat_interleave(form([2**59] * 32))


def test_decoding_with_a_cache_equals_decoding_all_at_once(device):
    model = filled(paddle.nn.Transformer(8, 2, 1, 2, 6)).eval()
    words, memory = paddle.to_tensor(WORDS), paddle.to_tensor(MEMORY)
    whole = model.decoder(words, memory, model.generate_square_subsequent_mask(3))
    cache = model.decoder.gen_cache(memory)
    for step in range(3):
        out, cache = model.decoder(words[:, step : step + 1], memory, cache=cache)
        assert_close(out[:, 0].numpy(), whole[:, step].numpy(), 1e-3)


def test_a_transformer_is_exported_for_any_length(tmp_path):
    model = filled(paddle.nn.Transformer(8, 2, 1, 1, 6)).eval()
    paddle.jit.save(model, tmp_path / "m", [paddle.static.InputSpec([None, None, 8])] * 2)
    inputs = paddle.to_tensor(MEMORY), paddle.to_tensor(WORDS)
    assert_close(paddle.jit.load(tmp_path / "m")(*inputs).numpy(), model(*inputs).numpy(), 1e-5)


def test_weight_norm_changes_no_result_and_can_be_copied_and_removed():
    layer, x = paddle.nn.Linear(8, 3), paddle.to_tensor(WORDS)
    before = layer(x).numpy()
    twin = copy.deepcopy(paddle.nn.utils.weight_norm(layer))
    twin.weight_g.set_value(twin.weight_g * 2)
    paddle.nn.utils.remove_weight_norm(twin)
    assert sorted(twin.state_dict()) == ["bias", "weight"]
    assert_close(layer(x).numpy(), before, 1e-6)
    assert_close(twin(x).numpy(), before * 2, 1e-6)


def test_containers_register_their_members():
    layers = paddle.nn.LayerDict([("b", paddle.nn.Linear(1, 1)), ("a", paddle.nn.ReLU())])
    layers["c"] = paddle.nn.ParameterList([paddle.create_parameter([2], "float32")])
    assert list(layers.state_dict()) == ["b.weight", "b.bias", "c.0"]
    assert isinstance(layers.pop("a"), paddle.nn.ReLU) and list(layers.keys()) == ["b", "c"]
    assert layers in {layers} and layers["c"][-1].shape == [2]


def test_dropout2d_drops_whole_channels():
    out = paddle.nn.Dropout2D(0.5)(paddle.ones([20, 20, 2, 3])).numpy()
    assert set(out.sum((2, 3)).ravel()) == {0, 12}


def test_converting_to_sync_batch_norm_keeps_the_parameters():
    model = paddle.nn.Sequential(paddle.nn.Conv2D(4, 2, 1), paddle.nn.BatchNorm2D(2, 0.5))
    before, parameters = model(paddle.to_tensor(IMAGES)).numpy(), model.parameters()
    model = paddle.nn.SyncBatchNorm.convert_sync_batchnorm(model)
    assert type(model[1]) is paddle.nn.SyncBatchNorm
    assert all(new is old for new, old in zip(model.parameters(), parameters, strict=True))
    assert_close(model(paddle.to_tensor(IMAGES)).numpy(), before, 1e-6)


def test_flops_are_those_of_paddles_documentation(capsys):
    """With NumPy 2.4, real Paddle's own function fails."""
    model = paddle.vision.models.LeNet()
    assert paddle.flops(model, [1, 1, 28, 28]) == 347560 and model.training
    assert capsys.readouterr().out == "Total Flops: 347560     Total Params: 61610\n"

    def one_for_each_output(layer, inputs, output):
        layer.total_ops += output.size

    assert paddle.flops(model, [1, 1, 28, 28], {paddle.nn.ReLU: one_for_each_output}) == 353864


@pytest.mark.parametrize("dtype, tolerance", [("float32", 3e-7), ("float64", 1e-14)])
def test_the_error_function_equals_pythons(dtype, tolerance):
    values = np.array([*np.linspace(-7, 7, 2001), 1e-20, 30, np.inf, -np.inf, np.nan], dtype)
    expected = [math.erf(value) for value in values]
    np.testing.assert_allclose(paddle.to_tensor(values).erf().numpy(), expected, tolerance)
