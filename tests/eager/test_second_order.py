"""``create_graph`` runs each gradient kernel's own source on tensors."""

import numpy as np
import pytest
from support import assert_close, events

import paddle_ref as paddle
from paddle_ref.tools.conform.case import Floats, weights
from paddle_ref.tools.conform.cases import BEYOND_PADDLE, CASES

F = paddle.nn.functional
DIFFERENTIABLE = [c for c in (*CASES, *BEYOND_PADDLE) if any(type(i) is Floats for i in c.inputs)]


def slopes(case, arrays, **options):
    """The inputs, and the gradients of a loss that is curved, so that `out_grad` varies too."""
    paddle.seed(0)
    tensors, outputs = case.forward(paddle, arrays)
    inputs = [tensor for tensor in tensors if not tensor.stop_gradient]
    outputs = [out for out in outputs if not out.stop_gradient]
    seeds = [(out * paddle.to_tensor(weights(out.shape), out.dtype)).sin() for out in outputs]
    grads = paddle.grad(outputs, inputs, seeds, allow_unused=True, **options) if outputs else []
    return inputs, grads


@pytest.mark.parametrize("case", DIFFERENTIABLE, ids=lambda case: case.name)
def test_second_derivatives_equal_differences_of_the_first(case):
    arrays, random = case.arrays("float64"), np.random.default_rng(3)
    with events() as seen:
        _, plain = slopes(case, arrays)
    if "rnn_grad" in {event.op for event in seen}:
        with pytest.raises(NotImplementedError, match="not implemented for rnn"):
            slopes(case, arrays, create_graph=True)
        return
    inputs, recorded = slopes(case, arrays, create_graph=True)
    assert [grad is None for grad in recorded] == [grad is None for grad in plain]
    reached = [position for position, grad in enumerate(plain) if grad is not None]
    for position in reached:
        assert_close(recorded[position].numpy(), plain[position].numpy(), 1e-12)

    # The Hessian is symmetric, so backward along a direction gives the change along it.
    directions = [random.uniform(-1, 1, x.shape) * (i in reached) for i, x in enumerate(inputs)]
    terms = [(recorded[i] * paddle.to_tensor(np.asarray(directions[i]))).sum() for i in reached]
    if terms:
        sum(terms).backward()

    def moved(step):
        steps = iter(directions)
        pairs = zip(case.inputs, arrays, strict=True)
        return slopes(case, [a + step * next(steps) if type(i) is Floats else a for i, a in pairs])[
            1
        ]

    after, before = moved(1e-6), moved(-1e-6)
    for i in reached:
        second = np.zeros(inputs[i].shape) if inputs[i].grad is None else inputs[i].grad.numpy()
        expected = (after[i].numpy() - before[i].numpy()) / 2e-6
        np.testing.assert_allclose(
            second, expected, 1e-5, 1e-6 * max(abs(expected).max(initial=0), 1)
        )
