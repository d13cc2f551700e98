"""Each option of each optimizer, for all parameters, a group or one, beside real Paddle."""

import itertools

import numpy as np
import pytest
from support import assert_close

import paddle_ref as paddle

pytestmark = pytest.mark.filterwarnings("ignore:.*in a group, ParamAttr")

# A tuple stands for an object, which each framework makes from its own class.
DECAY, CLIP = ("L2Decay", 0.3), ("ClipGradByGlobalNorm", 0.5)
SHARED = [{}, {"weight_decay": 0.5}, {"grad_clip": CLIP}]
ADAM = [{"beta1": 0.5}, {"beta2": 0.5}, {"epsilon": 0.1}]
OPTIONS = {
    "SGD": [*SHARED, {"weight_decay": DECAY}],
    "Momentum": [*SHARED, {"weight_decay": DECAY}, {"momentum": 0.5}, {"use_nesterov": True}],
    "Adam": [*SHARED, {"weight_decay": DECAY}, *ADAM],
    "AdamW": [*SHARED, *ADAM],
}
FOR_ALL_ONLY = {
    "Momentum": [{"use_multi_tensor": True, "weight_decay": 0.5}],
    "Adam": [{"amsgrad": True, "beta2": 0.5}, {"use_multi_tensor": True, "weight_decay": 0.5}],
    "AdamW": [
        {"amsgrad": True, "beta2": 0.5},
        {"apply_decay_param_fun": lambda name: False, "weight_decay": 0.5},
    ],
}
ATTRS = [{}, {"learning_rate": 0.25}, {"regularizer": ("L2Decay", 0.7)}, {"need_clip": False}]


def made(module, options):
    classes = {"L2Decay": module.regularizer.L2Decay, CLIP[0]: module.nn.ClipGradByGlobalNorm}
    return {k: classes[v[0]](v[1]) if isinstance(v, tuple) else v for k, v in options.items()}


def trained(module, kind, options, group, attr):
    start = module.nn.initializer.Assign(np.array([1.0, -2.0], "f4"))
    a, b = (
        module.create_parameter([2], "float32", attr=module.ParamAttr(initializer=start, **own))
        for own in ({}, made(module, attr))
    )
    groups = [a, b] if group is None else [{"params": [a]}, {"params": [b], **made(module, group)}]
    optimizer = getattr(module.optimizer, kind)(0.05, parameters=groups, **made(module, options))
    for _ in range(4):
        (a * a * b).sum().backward()
        optimizer.step()
        optimizer.clear_grad()
    return module.concat([a, b]).numpy()


@pytest.mark.parametrize("kind", OPTIONS)
def test_every_mix_of_options_trains_as_in_real_paddle(kind, oracle):
    groups = [None, *OPTIONS[kind], {"learning_rate": 0.5}, {"grad_clip": None}]
    groups += [{"weight_decay": 0.0}] + [{"weight_decay": None}] * (kind != "AdamW")
    mixes = [*itertools.product(OPTIONS[kind], groups, ATTRS)]
    mixes += itertools.product(FOR_ALL_ONLY.get(kind, []), [None], ATTRS)
    for mix in mixes:
        assert_close(trained(paddle, kind, *mix), trained(oracle, kind, *mix), 1e-5, str(mix))


def weight_after_a_step_without_gradient(make, attr=None):
    one = paddle.nn.initializer.Constant(1)
    weight = paddle.create_parameter([1], "float32", attr=attr, default_initializer=one)
    optimizer = make(weight)
    (weight * 0).sum().backward()
    optimizer.step()
    return weight.item()


def test_adamw_applies_a_parameters_regularizer():
    attr = paddle.ParamAttr(regularizer=paddle.regularizer.L2Decay(0.5))
    after = weight_after_a_step_without_gradient(
        lambda w: paddle.optimizer.AdamW(0.1, parameters=[w], weight_decay=0.0), attr
    )
    assert after == pytest.approx(0.9)


def test_a_group_without_decay_takes_the_optimizers():
    after = weight_after_a_step_without_gradient(
        lambda w: paddle.optimizer.SGD(0.1, [{"params": w, "weight_decay": None}], 0.5)
    )
    assert after == pytest.approx(0.95)


@pytest.mark.parametrize(
    ("group", "attr", "message"),
    [
        ({"lr": 0.5}, {}, "a group's 'lr' has no effect. A group can set learning_rate"),
        ({}, {"learning_rate": 0.5}, "ParamAttr's learning_rate has no effect"),
        ({}, {"regularizer": DECAY}, "ParamAttr's regularizer has no effect"),
    ],
)
def test_an_option_that_paddle_drops_gets_a_warning(group, attr, message):
    weight = paddle.create_parameter([1], "float32", attr=paddle.ParamAttr(**made(paddle, attr)))
    with pytest.warns(UserWarning, match=message):
        paddle.optimizer.SGD(0.1, [{"params": [weight], **group}])


def test_a_parameter_cannot_be_in_two_groups():
    weight = paddle.create_parameter([1], "float32")
    with pytest.raises(ValueError, match="more than one group"):
        paddle.optimizer.SGD(0.1, [{"params": [weight]}, {"params": [weight]}])


def test_lr_ratio_scales_the_rate_of_one_parameter(oracle):
    """Real Paddle has this option only on a card, so its ``ParamAttr`` stands in."""
    ratios = itertools.cycle([1, 0.25])
    ours = trained(paddle, "AdamW", {"lr_ratio": lambda _: next(ratios)}, None, {})
    assert_close(ours, trained(oracle, "AdamW", {}, None, {"learning_rate": 0.25}), 1e-5)
