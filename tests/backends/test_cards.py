import gc

import numpy as np
import pytest
from support import events, fallbacks

import paddle_ref as paddle
from paddle_ref.backends.kernel_lists import DATES, kernel_list
from paddle_ref.dispatch.devices import BACKENDS
from paddle_ref.dispatch.hints import inner_steps


@pytest.mark.parametrize("kind", ["xpu", "mlu"])
def test_visible_cards_are_renumbered(kind, monkeypatch):
    monkeypatch.setenv(f"{kind.upper()}_VISIBLE_DEVICES", "5")
    paddle.set_device(f"{kind}:0")
    assert paddle.ones([1])._dense.data.block.card.physical_id == 5
    with pytest.raises(ValueError, match=f"no {kind}:5.*{kind}:0 is card 5"):
        paddle.set_device(f"{kind}:5")


@pytest.mark.parametrize("kind", ["xpu", "mlu"])
def test_selected_cards_choose_the_default(kind, monkeypatch):
    monkeypatch.setenv(f"FLAGS_selected_{kind}s", "2,3")
    assert paddle.set_device(kind).card == 2
    assert paddle.set_device(f"{kind.upper()}:7").card == 7


@pytest.mark.parametrize("value, message", [("", "none"), ("8", "0 to 7"), ("1,1", "different")])
def test_bad_visible_cards(value, message, monkeypatch):
    monkeypatch.setenv("XPU_VISIBLE_DEVICES", value)
    with pytest.raises(ValueError, match=message):
        paddle.set_device("xpu")


def test_default_device_comes_from_the_environment(monkeypatch):
    monkeypatch.setenv("PADDLE_REF_DEVICE", "mlu:3")
    assert paddle.ones([1]).place == paddle.CustomPlace("mlu", 3)


def test_the_host_cannot_read_a_card_without_a_copy():
    with pytest.raises(RuntimeError, match="without a copy"):
        np.asarray(paddle.to_tensor([1.0], place="mlu")._dense.data)


def test_memory_is_counted_per_card_and_given_back():
    gc.collect()
    used, idle = BACKENDS["xpu"].cards()[6:]
    before = used.allocated, idle.allocated
    x = paddle.to_tensor(np.ones(1000, "f4"), place="xpu:6")
    view = x.reshape([10, 100])
    del x
    assert (used.allocated, idle.allocated) == (before[0] + 4000, before[1])
    del view
    assert used.allocated == before[0]


@pytest.mark.parametrize("model, size", [("KUNLUN1", "8,064"), ("KUNLUN2", "16,384")])
def test_a_full_card_says_so(model, size, monkeypatch):
    monkeypatch.setenv("XPUSIM_DEVICE_MODEL", model)
    paddle.set_device("xpu")
    with pytest.raises(MemoryError, match=f"emulated.*of {size} MiB"):
        paddle.ones([2**33])
    assert paddle.ones([2]).sum().item() == 2


@pytest.mark.parametrize(
    "compute",
    [
        lambda column: column + column.T,
        lambda column: column @ column.T,
        lambda column: paddle.where(column > 0, column.T, column),
    ],
)
def test_a_result_too_large_for_the_card_is_refused_before_the_host_computes_it(compute):
    paddle.set_device("mlu")
    with pytest.raises(MemoryError, match="emulated MLU370"):
        compute(paddle.ones([500_000, 1]))


@pytest.mark.parametrize(
    "card, model, variable, expected",
    [
        ("cpu", "", "", 4097),
        ("mlu", "", "", 4097),
        ("xpu", "KUNLUN3", "", 4096),
        ("xpu", "KUNLUN3", "XPU_PADDLE_FC_FLOAT", 4097),
        ("xpu", "KUNLUN2", "XPU_PADDLE_FC_TF32", 4096),
    ],
)
def test_tf32_drops_low_bits(card, model, variable, expected, monkeypatch):
    monkeypatch.setenv("XPUSIM_DEVICE_MODEL", model)
    if variable:
        monkeypatch.setenv(variable, "0")  # set to anything
    paddle.set_device(card)
    assert (paddle.full([4096], 1 + 2**-12) @ paddle.ones([4096])).item() == expected


@pytest.mark.parametrize("model", ["KUNLUN1", "KUNLUN2"])
def test_int16_equals_the_integer_product(model, monkeypatch):
    monkeypatch.setenv("XPUSIM_DEVICE_MODEL", model)
    paddle.set_device("xpu")
    a, b = np.random.default_rng(0).normal(size=(2, 8, 8)).astype("f4")
    a[0, 0] = 3000  # one large value coarsens all the others
    tops = [np.abs(m).max() for m in (a, b)]
    qa, qb = (np.rint(m * (32767 / top)).astype("i8") for m, top in zip((a, b), tops, strict=True))
    out = (paddle.to_tensor(a) @ paddle.to_tensor(b)).numpy()
    np.testing.assert_allclose(out, qa @ qb * np.prod(tops) / 32767**2, rtol=1e-5, atol=1e-5)
    assert np.abs(out - a @ b)[1:].max() > 0.01


@pytest.mark.parametrize(
    "card, model, dtype, falls_back",
    [
        ("mlu", "", "int32", True),
        ("mlu", "", "int64", False),
        ("xpu", "KUNLUN2", "float64", True),
        ("xpu", "KUNLUN3", "float64", False),
    ],
)
def test_add_follows_the_real_kernel_lists(card, model, dtype, falls_back, monkeypatch):
    monkeypatch.setenv("XPUSIM_DEVICE_MODEL", model)
    x = paddle.to_tensor([1], dtype, place=card)
    with events() as calls:
        assert (x + x).dtype.name == dtype
    assert bool(fallbacks(calls)) == falls_back


def test_kl3_runs_the_gradient_of_rnn_but_not_rnn(monkeypatch):
    def gradient():
        paddle.seed(0)
        rnn = paddle.nn.LSTM(2, 3)
        rnn(paddle.randn([2, 4, 2]))[0].sum().backward()
        return rnn.weight_hh_l0.grad.numpy()

    expected = gradient()
    monkeypatch.setenv("XPUSIM_DEVICE_MODEL", "KUNLUN3")
    paddle.set_device("xpu")
    with events() as calls:
        np.testing.assert_allclose(gradient(), expected, atol=1e-6)
    assert fallbacks(calls) == ["rnn"]


def test_a_step_inside_another_kernel_needs_no_place_in_the_list():
    x = paddle.to_tensor([1], "int32", place="mlu")
    with events() as calls, inner_steps():
        assert (x + x).item() == 2
    assert fallbacks(calls) == []


@pytest.mark.parametrize(
    "card, model, quotient, filled",
    [
        ("xpu", "KUNLUN2", "not known", "not known"),
        ("xpu", "KUNLUN3", "not known", "listed"),
        ("mlu", "", "falls back", "falls back"),
    ],
)
def test_a_kernel_that_is_newer_than_the_list_is_not_known(
    card, model, quotient, filled, monkeypatch
):
    def fate(function, *arguments):
        call = paddle.explain(function, *arguments)[-1]
        assert (call.chosen.place == x.place) != bool(call.fallback)
        return "falls back" if call.fallback else "not known" if call.not_known else "listed"

    monkeypatch.setenv("XPUSIM_DEVICE_MODEL", model)
    x = paddle.to_tensor([1.0, 2.0], place=card)
    assert (fate(x.__truediv__, 2.0), fate(x.masked_fill, x > 1, 0.0)) == (quotient, filled)


def test_the_newer_kernels_are_counted_from_the_installed_paddle(oracle):
    registered = oracle.base.core._get_registered_phi_kernels("all")
    assert DATES["mlu370"][1] == oracle.__version__, "run tests/newer_kernels.py again"
    assert kernel_list("xpu-kl3").newer < kernel_list("xpu-kl2").newer < registered.keys()


def test_each_result_of_a_view_shares_the_cards_memory(device):
    x = paddle.zeros([2, 2])
    for value, column in enumerate(x.unbind(1), 1):
        column.add_(paddle.full([2], float(value)))
        assert column._dense.storage is x._dense.storage
    assert x.tolist() == [[1, 2], [1, 2]]
