import itertools

import numpy as np
import pytest
from support import ALL_LIBRARIES, assert_close, events

import paddle_ref as paddle

KINDS = [("LSTM", {}), ("GRU", {}), ("SimpleRNN", {}), ("SimpleRNN", {"activation": "relu"})]
ROWS = [[[1.0], [2.0], [3.0]], [[1.0], [2.0], [9.0]]]


@pytest.fixture(
    params=itertools.product([p.values[0] for p in ALL_LIBRARIES], [True, False]), ids=str
)
def every_way(request):
    """Each library, with each of the two schedules."""
    library, use_batch = request.param
    if reason := paddle.dispatch.registry.LIBRARIES[library]():
        pytest.skip(reason)
    paddle.set_flags({"FLAGS_rnn_use_batch": use_batch})
    with paddle.kernel_hint(library=library):
        yield


def filled(kind, value=0.5, **options):
    layer = getattr(paddle.nn, kind)(1, 1, **options)
    for weight in layer.parameters():
        weight.fill_(value)
    return layer


def everything(module, layer, x, states, lengths):
    """The outputs, the final states, and every gradient."""
    random = np.random.default_rng(1)
    for weight in layer.parameters():
        weight.set_value(random.uniform(-0.4, 0.4, weight.shape).astype("f4"))
    x, *states = leaves = [module.to_tensor(a, stop_gradient=False) for a in (x, *states)]
    extra = [] if lengths is None else [module.to_tensor(lengths)]
    out, finals = layer(
        x, (states[0] if len(states) == 1 else tuple(states)) if states else None, *extra
    )
    results = [out, *(finals if isinstance(finals, tuple) else [finals])]
    terms = [
        (r * module.to_tensor(random.normal(size=r.shape).astype("f4"))).sum() for r in results
    ]
    sum(terms[1:], terms[0]).backward()
    return [t.numpy() for t in (*results, *(t.grad for t in (*leaves, *layer.parameters())))]


class OneByOne:
    """Runs each sequence of a batch-major batch alone, without its padding."""

    def __init__(self, module, layer):
        self.module, self.layer, self.parameters = module, layer, layer.parameters

    def __call__(self, x, states, lengths):
        concat, is_pair = self.module.concat, isinstance(states, tuple)
        outs, finals = [], []
        for row, length in enumerate(lengths.tolist()):
            own = [state[:, row : row + 1] for state in (states if is_pair else [states])]
            out, final = self.layer(x[row : row + 1, :length], tuple(own) if is_pair else own[0])
            padding = self.module.zeros([1, x.shape[1] - length, out.shape[2]])
            outs.append(concat([out, padding], 1))
            finals.append(final if is_pair else [final])
        return concat(outs), tuple(concat(list(part), 1) for part in zip(*finals, strict=True))


@pytest.mark.parametrize("kind, extra", KINDS)
def test_ragged_both_ways_from_given_states_equals_real_paddle(kind, extra, every_way, oracle):
    """Paddle 3.3.1's gradients for this batch differ from those of its own sequences run alone."""
    random = np.random.default_rng(0)
    x = random.normal(size=(7, 6, 5)).astype("f4")
    states = random.normal(size=(1 + (kind == "LSTM"), 4, 7, 19)).astype("f4")
    lengths = np.array([3, 6, 1, 6, 2, 5, 3])
    ours, real = (getattr(m.nn, kind)(5, 19, 2, "bidirect", **extra) for m in (paddle, oracle))
    actual = everything(paddle, ours, x, states, lengths)
    expected = everything(oracle, OneByOne(oracle, real), x, states, lengths)
    for position, pair in enumerate(zip(actual, expected, strict=True)):
        assert_close(*pair, 1e-4, f"result {position}")


@pytest.mark.parametrize("kind, extra", KINDS)
@pytest.mark.parametrize(
    "layers, direction, time_major, ragged, has_states",
    [
        (1, "forward", False, False, False),
        (2, "forward", True, True, True),
        (2, "bidirect", False, True, False),
        (2, "bidirect", False, False, True),
        (3, "bidirectional", True, False, False),
    ],
)
def test_layer_equals_real_paddle(
    kind, extra, layers, direction, time_major, ragged, has_states, every_way, oracle
):
    random = np.random.default_rng(0)
    x = random.normal(size=(6, 7, 5) if time_major else (7, 6, 5)).astype("f4")
    shape = (layers * (1 if direction == "forward" else 2), 7, 19)
    states = random.normal(size=(has_states * (1 + (kind == "LSTM")), *shape)).astype("f4")
    lengths = np.array([3, 6, 1, 6, 2, 5, 3]) if ragged else None
    ours, real = (
        everything(
            m,
            getattr(m.nn, kind)(5, 19, layers, direction, time_major, **extra),
            x,
            states,
            lengths,
        )
        for m in (paddle, oracle)
    )
    for position, (actual, expected) in enumerate(zip(ours, real, strict=True)):
        assert_close(actual, expected, 1e-4, f"result {position}")


@pytest.mark.parametrize("kind, extra", KINDS)
@pytest.mark.parametrize("wrapper", [None, {}, {"is_reverse": True}])
def test_cell_equals_real_paddle(kind, extra, wrapper, oracle):
    random = np.random.default_rng(0)
    x = random.normal(size=(3, 5) if wrapper is None else (3, 4, 5)).astype("f4")
    states = random.normal(size=(1 + (kind == "LSTM"), 3, 6)).astype("f4")

    def results(module):
        cell = getattr(module.nn, f"{kind}Cell")(5, 6, **extra)
        if wrapper is None:
            return everything(module, cell, x, states, None)
        return everything(module, module.nn.RNN(cell, **wrapper), x, states, np.array([4, 1, 3]))

    for actual, expected in zip(results(paddle), results(oracle), strict=True):
        assert_close(actual, expected, 1e-4)


@pytest.mark.parametrize("direction", ["forward", "bidirect"])
def test_projection_equals_real_paddle(direction, oracle):
    x = np.random.default_rng(0).normal(size=(3, 4, 5)).astype("f4")

    def results(module):
        layer = module.nn.LSTM(5, 6, 2, direction, proj_size=2)
        # With a projection, Paddle's flat names point at the wrong weights; the cells' do not.
        layer.parameters = lambda: [w for key, w in layer.state_dict().items() if "cell" in key]
        return everything(module, layer, x, [], None)

    ours, real = results(paddle), results(oracle)
    for actual, expected in zip(ours, real, strict=True):
        assert_close(actual, expected, 1e-4)


@pytest.mark.parametrize(
    "kind, expected",
    [
        ("LSTM", [(0.514386, 0.783545), (0.828051, 0.608283), (0, 0)]),
        ("GRU", [(0.161855, 0.250718), (0.250994, 0.114383), (0, 0)]),
    ],
)
@pytest.mark.parametrize("padding", [9, np.nan, np.inf])
def test_padding_is_ignored(kind, expected, padding, every_way, device):
    layer, x = filled(kind, direction="bidirect"), paddle.to_tensor(ROWS)
    x[1, 2] = padding
    x.stop_gradient = False
    out, _ = layer(x, sequence_length=paddle.to_tensor([3, 2]))
    np.testing.assert_allclose(out[1].numpy(), expected, atol=1e-6)
    np.testing.assert_allclose(layer(x[1:, :2])[0][0].numpy(), expected[:2], atol=1e-6)
    out.sum().backward()
    assert x.grad[1, 2].item() == 0
    assert all(np.isfinite(weight.grad.numpy()).all() for weight in layer.parameters())


def test_loading_weights_changes_the_result(every_way):
    layer, x = filled("LSTM"), paddle.to_tensor(ROWS[:1])
    assert layer(x)[0].flatten().tolist() == pytest.approx([0.514386, 0.828051, 0.933608], abs=1e-6)
    layer.set_state_dict(filled("LSTM", 0.25).state_dict())
    assert layer(x)[0].flatten().tolist() == pytest.approx([0.276068, 0.536292, 0.713290], abs=1e-6)


@pytest.mark.parametrize("kind", ["LSTM", "GRU", "SimpleRNN"])
@pytest.mark.parametrize("batch, steps, lengths", [(0, 3, None), (2, 0, None), (2, 3, [0, 0])])
def test_with_nothing_to_read_the_states_pass_through(kind, batch, steps, lengths, every_way):
    layer = getattr(paddle.nn, kind)(4, 5, 2, "bidirect")
    x = paddle.to_tensor(np.ones((batch, steps, 4), "f4"), stop_gradient=False)
    h0 = paddle.to_tensor(np.full((4, batch, 5), 0.5, "f4"), stop_gradient=False)
    out, final = layer(x, (h0, h0) if kind == "LSTM" else h0, lengths and paddle.to_tensor(lengths))
    h = final[0] if kind == "LSTM" else final
    (out.sum() + h.sum()).backward()
    assert out.shape == [batch, steps, 10] and not out.any()
    assert h.equal_all(h0) and h0.grad.equal_all(paddle.ones_like(h0))
    assert x.grad.shape == x.shape and not layer.weight_hh_l0.grad.any()


def test_dropout_falls_between_layers_in_training_only(every_way):
    layer = paddle.nn.SimpleRNN(1, 400, 2, dropout=0.25, activation="relu")
    for weight in layer.parameters():
        weight.zero_()
    layer.weight_ih_l0.fill_(1)
    layer.weight_ih_l1.set_value(np.eye(400, dtype="f4"))
    x = paddle.to_tensor(np.full((5, 4, 1), 3, "f4"), stop_gradient=False)
    out, h = layer(x)
    assert set(out.flatten().tolist()) == {0, 4} and (h[0] == 3).all()
    assert (out == 0).astype("float32").mean().item() == pytest.approx(0.25, abs=0.02)
    out.sum().backward()
    assert_close(x.grad.numpy(), out.numpy().sum(-1, keepdims=True) / 3, 1e-5)
    assert not layer(x)[0].equal_all(out)
    assert (layer.eval()(x)[0] == 3).all()


@pytest.mark.parametrize(
    "arguments, message",
    [
        (lambda x: (x, None, paddle.to_tensor([3, 4])), "sequence_length 4 is not between 0 and 3"),
        (lambda x: (x, None, paddle.to_tensor([-1, 2])), "sequence_length -1"),
        (lambda x: (x, None, paddle.to_tensor([3])), r"sequence_length must have the shape \[2\]"),
        (lambda x: (x, None, paddle.to_tensor([3.0, 2.0])), "must hold integers"),
        (lambda x: (x[..., :3],), "input_size is 4"),
        (lambda x: (x[0],), r"\[batch, steps, input_size\]"),
        (lambda x: (x.astype("float64"),), "one dtype"),
        (lambda x: (x, paddle.ones([1, 2, 5])), r"pair of tensors, \(h, c\)"),
        (lambda x: (x, [paddle.ones([1, 2, 5]), paddle.ones([2, 5])]), r"c must .* \[1, 2, 5\]"),
        (lambda x: (x, [paddle.ones([1, 3, 5])] * 2), r"h must .* \[1, 2, 5\]"),
    ],
)
def test_bad_input_raises_before_anything_is_packed(arguments, message, every_way):
    with events(paddle.plugin.PackEvent) as packs, pytest.raises(ValueError, match=message):
        paddle.nn.LSTM(4, 5)(*arguments(paddle.ones([2, 3, 4])))
    assert not packs


def test_a_weight_of_another_shape_is_refused(every_way):
    layer = paddle.nn.GRU(4, 5)
    paddle.assign(paddle.ones([15, 4]), layer.weight_hh_l0)
    with pytest.raises(ValueError, match=r"weight_hh_l0 must have the shape \[15, 5\]"):
        layer(paddle.ones([2, 3, 4]))
