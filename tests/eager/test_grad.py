import pytest

import paddle_ref as paddle


def test_grad_returns_gradients_and_leaves_the_rest_alone(device):
    x, unused = (paddle.full([2], 3.0, requires_grad=True) for _ in range(2))
    hidden = x * x
    y = hidden * 2
    (slope,) = paddle.grad(y, hidden, paddle.to_tensor([1.0, 10.0]))
    assert (slope.tolist(), x.grad, slope.stop_gradient) == ([2, 20], None, True)
    assert paddle.grad([hidden], [x, unused], allow_unused=True, retain_graph=True)[1] is None
    with pytest.raises(ValueError, match="allow_unused"):
        paddle.grad(x * 1, unused)
    assert paddle.grad(hidden + x, x, no_grad_vars=hidden)[0].tolist() == [1, 1]
    hidden.backward()  # what lay before `hidden` was never freed
    assert x.grad.tolist() == [6, 6]


def test_a_hook_sees_the_whole_gradient_and_may_change_it():
    x = paddle.ones([1], requires_grad=True)
    hidden, seen = x * 1, []
    hidden.register_hook(lambda grad: seen.append(grad.item()))
    hook = hidden.register_hook(lambda grad: grad * 10)
    total = hidden * 2 + hidden * 3
    total.backward(retain_graph=True)
    hook.remove()
    total.backward()
    assert (seen, x.grad.item()) == ([5, 5], 55)
