import threading

import numpy as np
import pytest
from support import events, fallbacks, needs

import paddle_ref as paddle
from paddle_ref import plugin
from paddle_ref.dispatch import registry

pytestmark = pytest.mark.filterwarnings("ignore:Real Paddle needs")


@pytest.fixture(params=["mlu", "xpu:2"])
def black_list(request, monkeypatch):
    """Takes kernels away from a card, and gives that card's place."""

    def remove(names):
        variable = "XPU_BLACK_LIST" if "xpu" in request.param else "CUSTOM_DEVICE_BLACK_LIST"
        monkeypatch.setenv(variable, names)
        return paddle.set_device(request.param)

    return remove


def steps(call):
    return [(t.tensor, t.part, getattr(t.target, t.part).name) for t in call.transforms]


def test_place_transform_works_on_a_temporary():
    x, y = paddle.ones([2]), paddle.to_tensor([1.0, 2.0], place="xpu:1")
    (call,) = paddle.explain(paddle.add, x, y)
    assert steps(call) == [("x", "place", "xpu:1")]
    assert call.fallback is None
    assert (x.place.name, (x + y).place.name) == ("cpu", "xpu:1")


def test_dtype_transform_works_on_a_temporary(device):
    x = paddle.to_tensor([1.5], "float16", stop_gradient=False)
    y = paddle.to_tensor([2.0])
    assert steps(paddle.explain(paddle.multiply, x, y)[-1]) == [("x", "dtype", "float32")]
    (x * y).backward()
    assert (x.dtype, x.grad.dtype, x.grad.item()) == (paddle.float16, paddle.float16, 2)


def test_layout_transform_reaches_the_nchw_kernel(device):
    image, weight = paddle.randn([1, 4, 5, 3]), paddle.randn([2, 3, 2, 2])
    conv2d = paddle.nn.functional.conv2d
    call = paddle.explain(conv2d, image, weight, data_format="NHWC")[-1]
    assert steps(call) == [("x", "layout", "NCHW"), ("out", "layout", "NHWC")]
    assert [reason for _, reason in call.rejected] == ["no NHWC kernel"]
    expected = conv2d(image.transpose([0, 3, 1, 2]), weight).transpose([0, 2, 3, 1])
    assert conv2d(image, weight, data_format="NHWC").equal_all(expected)


def test_labels_keep_their_dtype():
    logits, labels = paddle.ones([2, 3]), paddle.to_tensor([[0], [1]])
    calls = paddle.explain(paddle.nn.functional.cross_entropy, logits, labels)
    (call,) = [call for call in calls if call.op == "cross_entropy_with_softmax"]
    assert (call.expected.dtype, call.transforms) == (paddle.float32, ())


def test_no_kernel_anywhere_names_op_dtype_devices_and_what_exists():
    paddle.set_device("xpu")
    with pytest.raises(RuntimeError) as raised:
        paddle.matmul(paddle.ones([1, 1], "bool"), paddle.ones([1, 1], "bool"))
    for word in ("matmul", "bool", "xpu:0 (emulated)", "cpu", "float16, float32", "float64"):
        assert word in str(raised.value)


def test_only_the_black_listed_op_moves(black_list):
    black_list("rnn")
    first, rnn, last = paddle.nn.Linear(2, 3), paddle.nn.LSTM(3, 3), paddle.nn.Linear(3, 1)
    with events() as calls:
        last(rnn(first(paddle.ones([1, 4, 2])))[0])
    assert fallbacks(calls) == ["rnn"]


def test_a_misspelt_black_list_gets_a_suggestion(black_list):
    black_list("rnnn")
    with pytest.warns(UserWarning, match="no op is named 'rnnn'. Did you mean 'rnn'"):
        paddle.ones([1])


@pytest.mark.parametrize("name", ["matmul", "matmul_v2", " relu , matmul "])
def test_black_list_takes_either_name(name, black_list):
    black_list(name)
    with events() as calls:
        paddle.ones([2]) @ paddle.ones([2])
    assert fallbacks(calls) == ["matmul"]


def test_black_list_prints_the_spelling_that_real_paddle_needs(monkeypatch):
    monkeypatch.setenv("CUSTOM_DEVICE_BLACK_LIST", "subtract")
    paddle.set_device("mlu")
    with pytest.warns(UserWarning, match="CUSTOM_DEVICE_BLACK_LIST=elementwise_sub$"):
        paddle.ones([1])


def test_only_a_backward_kernel_is_missing(black_list):
    place = black_list("rnn_grad")
    rnn, x = paddle.nn.LSTM(2, 3), paddle.to_tensor(np.ones((1, 4, 2), "f4"), stop_gradient=False)
    with events() as calls:
        out, states = rnn(x)
        out.sum().backward()
    assert fallbacks(calls) == ["rnn_grad"]
    grads = [weight.grad for weight in rnn.parameters()]
    assert {tensor.place for tensor in (out, *states, x.grad, *grads)} == {place}


def test_views_and_in_place_ops_survive_a_fallback(black_list):
    place = black_list("add")
    x = paddle.to_tensor([[1.0, 2.0], [3.0, 4.0]])
    view = x.reshape([4])
    with events() as calls:
        x.add_(paddle.ones([2, 2]))
    assert fallbacks(calls) == ["add"]
    assert (view.tolist(), view.place) == ([2, 3, 4, 5], place)


def test_an_optimizer_survives_a_fallback(black_list):
    black_list("sgd")
    w = paddle.to_tensor([1.0, 2.0], stop_gradient=False)
    sgd = paddle.optimizer.SGD(0.1, [w])
    for expected in ([0.8, 1.6], [0.64, 1.28]):
        with events() as calls:
            (w * w).sum().backward()
            sgd.step()
            sgd.clear_grad()
        assert fallbacks(calls) == ["sgd"]
        assert w.tolist() == pytest.approx(expected)


def test_views_never_fall_back(device):
    x = paddle.to_tensor(np.ones((2, 3)), stop_gradient=False)  # float64, which cards mostly lack
    with events() as calls:
        y = x.reshape([3, 2]).transpose([1, 0]).flatten().unsqueeze(0).squeeze()[1:]
        y.backward(paddle.to_tensor(np.ones(5)))
    assert not set(fallbacks(calls)) - {"assign"}


@pytest.mark.parametrize("card", ["mlu", "xpu"])
@pytest.mark.parametrize("by_environment", [False, True])
def test_fallback_switched_off_raises(card, by_environment, monkeypatch):
    paddle.set_device(card)
    x = paddle.to_tensor(np.ones((2, 2)))
    assert (x @ x).place.device == card
    if by_environment:
        monkeypatch.setenv("FLAGS_enable_api_kernel_fallback", "0")
        paddle.set_device(card)
    else:
        paddle.set_flags({"FLAGS_enable_api_kernel_fallback": False})
    with pytest.raises(RuntimeError, match=r"matmul.*float64.*FLAGS_enable_api_kernel_fallback"):
        x @ x


def test_backward_follows_its_forwards_hint():
    paddle.set_device("xpu")
    x = paddle.to_tensor([0.5], stop_gradient=False)
    with events() as calls:
        with paddle.kernel_hint(force_cpu=True):
            y = paddle.tanh(x)
        paddle.exp(y).backward()
    places = {call.op: call.key.place.name for call in calls if call.op != "full"}
    assert places == {"tanh": "cpu", "exp": "xpu:0", "exp_grad": "xpu:0", "tanh_grad": "cpu"}
    assert y.place == x.grad.place == x.place


def test_a_hint_is_a_decorator_too_and_stays_on_its_thread():
    paddle.set_device("mlu")
    x, places = paddle.ones([1]), []

    def where():
        places.append(paddle.explain(paddle.tanh, x)[0].chosen.place.name)

    @paddle.kernel_hint(force_cpu=True)
    def hinted():
        where()
        thread = threading.Thread(target=where)
        thread.start()
        thread.join()

    hinted()
    hinted()
    where()
    assert places == ["cpu", "mlu:0", "cpu", "mlu:0", "mlu:0"]


def rnn_library():
    calls = paddle.explain(paddle.nn.LSTM(2, 2), paddle.ones([1, 1, 2]))
    return next((call.chosen.library, call.library_reason) for call in calls if call.op == "rnn")


@needs("mkl")
def test_hint_beats_environment_beats_flag(monkeypatch):
    paddle.set_flags({"FLAGS_use_mkl_packed": True})
    assert rnn_library() == ("mkl", "FLAGS_use_mkl_packed")
    monkeypatch.setenv("PADDLE_REF_LIBRARY", "plain")
    paddle.set_device("cpu")
    assert rnn_library() == ("plain", "PADDLE_REF_LIBRARY")
    with paddle.kernel_hint(library="mkl"):
        assert rnn_library() == ("mkl", "kernel_hint")
        assert paddle.explain(paddle.tanh, paddle.ones([1]))[0].chosen.library == "plain"


def test_without_onemkl_all_runs_and_asking_says_how_to_install(monkeypatch):
    from importlib import metadata

    from paddle_ref.packed import mkl

    monkeypatch.setattr(metadata, "files", lambda name: None)
    monkeypatch.setattr(mkl, "_load", mkl._load.__wrapped__)
    registry.CHOICES.clear()
    assert rnn_library()[0] != "mkl"
    paddle.set_flags({"FLAGS_use_mkl_packed": True})
    with pytest.raises(RuntimeError, match="pip install mkl"):
        rnn_library()


def test_two_cards_in_one_op_raise_naming_both():
    for other in ("xpu:1", "mlu:0"):
        x, y = paddle.to_tensor([1.0], place="xpu:0"), paddle.to_tensor([1.0], place=other)
        with pytest.raises(ValueError, match="different cards") as raised:
            x + y
        assert "xpu:0" in str(raised.value) and other in str(raised.value)


@pytest.mark.parametrize(
    "mistake, message",
    [
        (lambda: paddle.set_device("xpuu"), "Did you mean 'xpu'.*cpu, mlu, xpu"),
        (lambda: paddle.set_device("mlu:-1"), "There is no mlu:-1"),
        (lambda: paddle.set_flags({"FLAGS_use_mkld_packed": 1}), "mean 'FLAGS_use_mkl_packed'"),
        (lambda: paddle.set_flags({"FLAGS_rnn_use_batch": "maybe"}), "true or false"),
        (lambda: paddle.kernel_hint(library="mlk").__enter__(), "Did you mean 'mkl'.*plain"),
        (lambda: plugin.register_kernel("tanhh", np.tanh), "Did you mean 'tanh'"),
    ],
)
def test_unknown_names_get_choices_and_a_suggestion(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()
