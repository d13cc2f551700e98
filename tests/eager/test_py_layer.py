"""``PyLayer``, and backward from several tensors."""

import pytest
from support import assert_close

import paddle_ref as paddle


def twice_and_product(p):
    class Function(p.autograd.PyLayer):
        @staticmethod
        def forward(context, x, factor, y):
            context.save_for_backward(x, y)
            context.factor = factor
            return x * factor, "text", x * y

        @staticmethod
        def backward(context, scaled_grad, product_grad):
            x, y = context.saved_tensor()
            return scaled_grad * context.factor + product_grad * y + 100, product_grad * x

    return Function


@pytest.mark.parametrize("used", [[0], [2], [0, 2]])
def test_gradients_equal_real_paddles(oracle, used):
    def grads(p):
        x, y = (p.to_tensor(values, stop_gradient=False) for values in ([1.0, 2.0], [3.0, 5.0]))
        results = twice_and_product(p).apply(x.exp(), 2.0, y)
        p.autograd.backward([results[position].square() for position in used])
        return x.grad.numpy(), y.grad.numpy()

    for ours, real in zip(grads(paddle), grads(oracle), strict=True):
        assert_close(ours, real, 1e-6)


class Cube(paddle.autograd.PyLayer):
    @staticmethod
    def forward(context, x):
        context.save_for_backward(x)
        return x**3

    @staticmethod
    def backward(context, grad):
        return grad * 3 * context.saved_tensor()[0] ** 2


def test_it_can_be_differentiated_again(device):
    x = paddle.to_tensor([2.0], stop_gradient=False)
    (slope,) = paddle.grad(Cube.apply(x), x, create_graph=True)
    assert (slope.item(), paddle.grad(slope, x)[0].item()) == (12, 12)


def test_it_is_freed_like_any_op_and_notices_a_change_in_place():
    x = paddle.to_tensor([2.0], stop_gradient=False) * 1
    y = Cube.apply(x)
    y.backward()
    with pytest.raises(RuntimeError, match="already freed what Cube saved"):
        y.backward()
    y = Cube.apply(x := paddle.to_tensor([2.0], stop_gradient=False) * 1)
    x.add_(x)
    with pytest.raises(RuntimeError, match="modified in place"):
        y.backward()


@pytest.mark.parametrize(
    "returned, message",
    [(lambda g: (g, g), "each of the 1 tensors"), (lambda g: g[:1], r"must have the shape \[2\]")],
)
def test_a_wrong_gradient_is_refused(returned, message):
    class Wrong(Cube):
        backward = staticmethod(lambda context, grad: returned(grad))

    with pytest.raises(ValueError, match=message):
        Wrong.apply(paddle.ones([2], requires_grad=True)).backward()


def test_none_ends_the_gradient_and_the_input_stays_a_leaf():
    class Wall(paddle.autograd.PyLayer):
        forward = staticmethod(lambda context, x: x)
        backward = staticmethod(lambda context, grad: None)

    x = paddle.ones([2], requires_grad=True)
    (Wall.apply(x) + x * 3).sum().backward()
    assert x.is_leaf and x.grad.tolist() == [3, 3]


def test_truth_equals_real_paddles(oracle):
    """PP-YOLOE+ asks ``if self.alpha``, so its loss depends on this."""
    values = [-1.0, -2, 0.0, float("nan"), 0.5, [3], True, False]
    assert [bool(paddle.to_tensor(v)) for v in values] == [
        bool(oracle.to_tensor(v)) for v in values
    ]
