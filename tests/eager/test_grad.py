import numpy as np
import pytest
from support import assert_close

import paddle_ref as paddle
from paddle_ref.eager.second_order import RULES

F = paddle.nn.functional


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


def through_every_rule(x):
    parts = [x.sqrt(), x.rsqrt(), x.exp(), x.log(), x.sin(), x.cos(), (x - 1).abs(), x.tanh(), x**3]
    parts += [x.sigmoid(), F.relu(x - 1), F.leaky_relu(x - 1), F.silu(x), F.softmax(x), x / x[0]]
    scale, statistics = x[0].abs(), [paddle.ones([3], "float64") for _ in range(4)]
    parts[-1] += F.log_softmax(x) + F.layer_norm(x, 3, scale, x[1]) + F.layer_norm(x, [2, 3])
    parts[-1] += F.batch_norm(x, *statistics[:2], scale, x[1], training=True, epsilon=0.1)
    parts[-1] += F.batch_norm(x, *statistics[2:], scale, x[1])
    y = paddle.stack(parts) + paddle.concat([x[1:], x[:1]]).square() - x.mean(0)
    y = paddle.bmm(y, y.transpose([0, 2, 1])) @ x[:, 0].expand([2, 2])
    y = F.conv2d(y.unsqueeze(0), paddle.ones([1, 15, 2, 1], "float64")).squeeze().flatten()
    return (y.reshape([2, 1]) * y).sum()


def test_second_derivatives_equal_finite_differences_of_the_first():
    start, direction = np.random.default_rng(0).uniform(0.5, 1.5, (2, 2, 3))

    def slope(values, **options):
        x = paddle.to_tensor(values, stop_gradient=False)
        return x, paddle.grad(through_every_rule(x), x, **options)[0]

    ran = {call.op for call in paddle.explain(slope, start)}
    assert set(RULES) <= ran
    x, first = slope(start, create_graph=True)
    assert_close(first.numpy(), slope(start)[1].numpy(), 1e-12)
    first.backward(paddle.to_tensor(direction))
    after, before = (slope(start + step * direction)[1].numpy() for step in (1e-6, -1e-6))
    assert_close(x.grad.numpy(), (after - before) / 2e-6, 1e-7)


def test_a_second_derivative_that_we_lack_raises():
    x = paddle.ones([2], requires_grad=True)
    with pytest.raises(NotImplementedError, match="cumsum"):
        paddle.grad(x.cumsum(), x, create_graph=True)
