"""Schedules of learning rates, and RMSProp's saved state, against real Paddle."""

import numpy as np
import pytest

import paddle_ref as paddle

SCHEDULES = [
    ("MultiStepDecay", 0.5, [2, 5], 0.3),
    ("ExponentialDecay", 0.5, 0.9),
    ("PolynomialDecay", 0.5, 7, 0.01, 2.0),
    ("PolynomialDecay", 0.5, 4, 0.01, 0.5, True),
    ("NoamDecay", 16, 4, 2.0),
    ("LambdaDecay", 0.5, lambda step: 1 / (1 + step)),
    ("OneCycleLR", 1.0, 12),
    ("OneCycleLR", 1.0, 12, 10.0, 0.001, 0.25, "linear", True),
    ("ReduceOnPlateau", 1.0, "min", 0.5, 1),
    ("ReduceOnPlateau", 1.0, "max", 0.5, 0, 0.5, "abs", 2, 0.2),
]


@pytest.mark.parametrize("schedule", SCHEDULES, ids=lambda each: each[0])
def test_a_schedule_equals_real_paddles(schedule, oracle):
    name, *arguments = schedule
    ours, real = (getattr(each.optimizer.lr, name)(*arguments) for each in (paddle, oracle))
    for loss in [5.0, 4.0, 4.0, 4.5, 6.0, 3.0, 3.0, 3.0, 3.0, 3.0, 2.0, 2.0]:
        assert ours.state_dict() == pytest.approx(real.state_dict())
        for each in (ours, real):
            each.step(*[loss] * (name == "ReduceOnPlateau"))


def test_rmsprop_resumes_from_real_paddles_state(oracle):
    def made(p):
        weight = p.create_parameter(
            [2], "float32", default_initializer=p.nn.initializer.Constant(1)
        )
        decay = p.regularizer.L1Decay(0.5)
        return weight, p.optimizer.RMSProp(0.1, 0.5, 1e-6, 0.5, True, [weight], decay)

    def step(weight, optimizer):
        weight.square().sum().backward()
        optimizer.step()
        optimizer.clear_grad()

    real, ours = made(oracle), made(paddle)
    step(*real)
    ours[0].set_value(real[0].numpy())
    ours[1].set_state_dict({key: value.numpy() for key, value in real[1].state_dict().items()})
    step(*real), step(*ours)
    np.testing.assert_allclose(ours[0].numpy(), real[0].numpy(), 1e-5)
