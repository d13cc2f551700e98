import numpy as np
import pytest
from support import assert_close

import paddle_ref as paddle

SCHEDULES = {
    "piecewise": lambda lr: lr.PiecewiseDecay([2, 5], [0.3, 0.2, 0.1]),
    "step": lambda lr: lr.StepDecay(0.5, 3, 0.4),
    "cosine": lambda lr: lr.CosineAnnealingDecay(0.5, 4, 0.1),
    "late cosine": lambda lr: lr.CosineAnnealingDecay(0.1, 8, last_epoch=3),
    "warmup": lambda lr: lr.LinearWarmup(0.3, 3, 0, 0.5),
    "both": lambda lr: lr.LinearWarmup(lr.CosineAnnealingDecay(0.5, 6), 3, 0.1, 0.5),
}


@pytest.mark.parametrize("name", SCHEDULES)
def test_schedule_equals_real_paddles_and_takes_its_state(name, oracle):
    ours, real = (SCHEDULES[name](module.optimizer.lr) for module in (paddle, oracle))
    for step in range(14):
        assert ours() == pytest.approx(real(), abs=1e-12)
        if step == 4:
            ours = SCHEDULES[name](paddle.optimizer.lr)
            ours.set_state_dict(real.state_dict())
        ours.step(), real.step()
    assert ours.state_dict().keys() == real.state_dict().keys()


OPTIMIZERS = {
    "groups": lambda p, a, b: p.optimizer.Momentum(
        0.1,
        parameters=[{"params": [a]}, {"params": [b], "learning_rate": 0.1, "weight_decay": 0.5}],
    ),
    "adam groups": lambda p, a, b: p.optimizer.Adam(
        0.1, parameters=[{"params": [a], "beta1": 0.5}, {"params": [b], "beta1": 0.9}], epsilon=0.1
    ),
    "selective decay": lambda p, a, b: p.optimizer.AdamW(
        0.1, parameters=[a, b], weight_decay=0.5, apply_decay_param_fun=lambda name: name == a.name
    ),
    "clipped": lambda p, a, b: p.optimizer.Adam(
        0.1, parameters=[a, b], weight_decay=0.3, grad_clip=p.nn.ClipGradByGlobalNorm(0.5)
    ),
}


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_options_equal_real_paddles(name, oracle, device):
    def train(module):
        ones = module.nn.initializer.Assign(np.array([1.0, -2.0], "f4"))
        a, b = (module.create_parameter([2], "float32", default_initializer=ones) for _ in "ab")
        optimizer = OPTIMIZERS[name](module, a, b)
        for _ in range(5):
            (a * a * b).sum().backward()
            optimizer.step()
            optimizer.clear_grad()
        return module.concat([a, b]).numpy()

    assert_close(train(paddle), train(oracle), 1e-5)


def lazily_trained(module, sparse, batches):
    table = module.nn.Embedding(3, 2, sparse=sparse, weight_attr=module.nn.initializer.Constant(1))
    adam = module.optimizer.Adam(0.1, parameters=table.parameters(), lazy_mode=True)
    for ids in batches:
        table(module.to_tensor(ids)).square().sum().backward()
        adam.step(), adam.clear_grad()
    return table.weight.numpy()


def test_lazy_mode_spares_only_the_unused_rows_of_a_sparse_embedding(oracle):
    once, twice = (lazily_trained(oracle, False, b) for b in ([[0, 1]], [[0, 1], [1]]))
    assert_close(lazily_trained(paddle, False, [[0, 1], [1]]), twice, 1e-5)
    assert_close(lazily_trained(paddle, True, [[0, 1], [1]]), [once[0], twice[1], [1, 1]], 1e-5)


@pytest.mark.parametrize("kind", ["Adam", "AdamW"])
def test_betas_in_tensors_step_as_real_paddles_numbers_do(kind, oracle):
    def trained(module, *betas):
        ones = module.nn.initializer.Constant(1)
        weight = module.create_parameter([2], "float32", default_initializer=ones)
        optimizer = getattr(module.optimizer, kind)(0.1, *betas, parameters=[weight])
        for step in range(3):
            (weight * weight * module.to_tensor([1.0, 3.0 + step])).sum().backward()
            optimizer.step(), optimizer.clear_grad()
        return weight.numpy(), optimizer.state_dict()[f"{weight.name}_beta1_pow_acc_0"].item()

    ours, our_power = trained(paddle, paddle.full([1], 0.5), paddle.full([], 0.7))
    assert_close(ours, trained(oracle, 0.5, 0.7)[0], 1e-5)
    # Given a tensor, real Paddle starts the power from the default beta, whatever the tensor holds.
    _, real_power = trained(oracle, oracle.full([1], 0.5), oracle.full([1], 0.7))
    assert (our_power, real_power) == pytest.approx((0.5**4, 0.9 * 0.5**3))
