import gc
import weakref

import pytest

import paddle_ref as paddle


def leaf(*values):
    return paddle.to_tensor(values, "float32", stop_gradient=False)


def test_gradients_of_several_uses_and_of_several_passes_add_up(device):
    x = leaf(3)
    y = x * x
    (y + y * x).backward()
    assert x.grad.item() == 2 * 3 + 3 * 9
    (x * 2).backward()
    assert x.grad.item() == 35


def test_clearing_zeroes_the_gradient_that_one_holds():
    x = leaf(1)
    (x * 2).backward()
    held = x.grad
    x.clear_grad()
    assert held.item() == 0
    held.add_(paddle.ones([1]))
    (x * 2).backward()
    assert x.grad.item() == 3
    x.clear_gradient(False)
    assert x.grad is None


def test_a_second_pass_needs_retain_graph():
    x = leaf(2)
    y = x * x
    y.backward(retain_graph=True)
    y.backward()
    assert x.grad.item() == 8
    with pytest.raises(RuntimeError, match="retain_graph"):
        y.backward()


def test_stop_gradient_detach_and_no_grad_cut_the_graph():
    x = leaf(2)
    cut = x * 100
    with paddle.no_grad():
        unseen = x * 1000
    cut.stop_gradient = True
    total = x + cut + unseen + (x * 10).detach()
    total.backward()
    assert x.grad.item() == 1
    assert paddle.no_grad()(lambda: x * 2)().stop_gradient

    @paddle.no_grad()
    def doubles():
        yield x * 2

    assert [(y.stop_gradient, paddle.is_grad_enabled()) for y in doubles()] == [(True, True)]


def test_only_leaves_and_those_that_ask_keep_a_gradient():
    x = leaf(1)
    kept, dropped = x.reshape([1, 1]), x * 2
    kept.retain_grads()
    (kept * 3 + dropped).backward()
    assert (x.grad.item(), kept.grad.item(), dropped.grad) == (5, 3, None)


def test_the_seed_stays_the_callers():
    x, seed = leaf(1, 1), paddle.to_tensor([2.0, 3.0])
    x.reshape([2]).backward(seed)
    x.grad.scale_(10)
    assert (seed.tolist(), x.grad.tolist()) == ([2, 3], [20, 30])


def test_in_place_ops_are_differentiated(device):
    x, y = leaf(2), leaf(5)
    z = x * 1
    z.multiply_(y).add_(x).tanh_()
    expected = 1 - paddle.tanh(paddle.to_tensor(12.0)).item() ** 2
    z.backward()
    assert (x.grad.item(), y.grad.item()) == pytest.approx((6 * expected, 2 * expected), abs=1e-7)
    z = x * 1
    x.clear_grad(), y.clear_grad()
    z.multiply_(y).backward()
    assert (x.grad.item(), y.grad.item()) == (5, 2)


def test_overwriting_what_backward_needs_raises(device):
    y = paddle.tanh(leaf(1))
    y.detach().reshape([1, 1]).scale_(2)
    with pytest.raises(RuntimeError, match=r"tanh.*modified in place"):
        y.backward()


def test_a_leaf_is_changed_in_place_only_without_recording():
    x = leaf(1)
    with pytest.raises(ValueError, match="leaf"):
        x.scale_(2)
    with paddle.no_grad():
        x.scale_(2)
    assert (x.item(), x.stop_gradient) == (2, False)


def test_a_gradient_goes_back_to_its_tensors_device():
    x = leaf(3)
    (x.to("xpu:1") * 2).to("mlu").cpu().backward()
    assert (x.grad.item(), x.grad.place.name) == (2, "cpu")


def test_the_graph_keeps_only_what_gradients_name_and_frees_it_without_the_collector():
    gc.disable()
    try:
        before = leaf(1) * 2
        after = paddle.tanh(before)
        loss = after.sum()
        unneeded, needed = weakref.ref(before._dense.data), weakref.ref(after._dense.data)
        del before, after
        assert unneeded() is None and needed() is not None
        loss.backward()
        assert needed() is None
    finally:
        gc.enable()


@pytest.mark.parametrize("goes_backward", [True, False])
def test_a_very_deep_graph_is_walked_and_freed(goes_backward):
    x = y = leaf(1)
    for _ in range(100_000):
        y = y + 1
    assert y.item() == 100_001
    if goes_backward:
        y.backward()
        assert x.grad.item() == 1
    del y
