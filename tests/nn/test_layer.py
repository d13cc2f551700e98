import copy
import re

import numpy as np
import pytest
from support import assert_close

import paddle_ref as paddle
from paddle_ref import nn


def tagger(module):
    class Tagger(module.nn.Layer):
        def __init__(self):
            super().__init__()
            self.scale = self.create_parameter([1])
            self.embed = module.nn.Embedding(7, 4, padding_idx=0)
            self.lstm = module.nn.LSTM(4, 3, direction="bidirect")
            self.heads = module.nn.LayerList([module.nn.Linear(6, 5, bias_attr=False)])
            slow = module.ParamAttr(learning_rate=0.5, regularizer=module.regularizer.L2Decay(0.1))
            self.out = module.nn.Sequential(module.nn.Tanh(), module.nn.Linear(5, 3, slow))
            self.register_buffer("shift", module.ones([3]))

        def forward(self, ids):
            hidden = self.heads[0](self.lstm(self.embed(ids))[0])
            return self.out(hidden) * self.scale + self.shift

    return Tagger()


def test_names_equal_real_paddles(oracle):
    def names(model):
        return (
            [
                (key, re.sub(r"_\d+\.", ".", p.name), list(p.shape))
                for key, p in model.named_parameters()
            ],
            list(model.state_dict()),
            [key for key, _ in model.named_sublayers()],
        )

    assert names(tagger(paddle)) == names(tagger(oracle))


@pytest.mark.parametrize(
    "kind, options",
    [("SGD", {}), ("Momentum", {"weight_decay": 0.01}), ("Momentum", {"use_nesterov": True})],
)
def test_training_follows_real_paddle(kind, options, oracle, device):
    start = {key: value.numpy() for key, value in tagger(paddle).state_dict().items()}
    ids = np.random.default_rng(0).integers(0, 7, (4, 5))

    def train(module):
        model = tagger(module)
        model.set_state_dict(start)
        optimizer = getattr(module.optimizer, kind)(0.3, parameters=model.parameters(), **options)
        for _ in range(5):
            logits = model(module.to_tensor(ids))
            module.nn.CrossEntropyLoss()(logits, module.to_tensor(ids % 3)).backward()
            optimizer.step()
            optimizer.clear_grad()
        return model.state_dict()

    ours, real = train(paddle), train(oracle)
    for key, value in real.items():
        assert_close(ours[key].numpy(), value.numpy(), 1e-4, key)


@pytest.mark.parametrize(
    "make",
    [
        lambda nn: nn.Linear(200, 100).weight,
        lambda nn: nn.Embedding(300, 100).weight,
        lambda nn: nn.Conv2D(32, 64, 3, groups=2).weight,
        lambda nn: nn.LSTM(64, 64).weight_hh_l0,
        lambda nn: nn.Linear(200, 100, nn.initializer.XavierNormal(gain=2.0)).weight,
        lambda nn: nn.Linear(200, 100, nn.initializer.KaimingUniform()).weight,
        lambda nn: nn.Conv2D(32, 64, 3, weight_attr=nn.initializer.KaimingNormal()).weight,
        lambda nn: nn.Linear(200, 100, nn.initializer.Normal(1.0, 2.0)).weight,
    ],
)
def test_initial_values_have_real_paddles_distribution(make, oracle):
    oracle.seed(0)
    ours, real = (np.quantile(make(m.nn).numpy(), [0.05, 0.3, 0.7, 0.95]) for m in (paddle, oracle))
    assert_close(ours, real, 0.04)


def test_rescale_grad_scales_the_step():
    w = paddle.to_tensor([1.0], stop_gradient=False)
    (w * 4).backward()
    paddle.optimizer.Momentum(0.5, parameters=[w], rescale_grad=0.25).step()
    assert w.item() == 0.5


def test_a_shared_parameter_is_listed_once():
    linear = nn.Linear(1, 1)
    model = nn.Sequential(linear, linear)
    assert (len(model.parameters()), len(model.state_dict()), len(model.sublayers())) == (2, 4, 1)


def test_set_state_dict_names_what_it_could_not_load():
    model = nn.Linear(2, 3)
    with pytest.warns(UserWarning) as warned:
        result = model.set_state_dict({"weight": np.ones((3, 2)), "model.bias": np.ones(3)})
    assert result == (["weight", "bias"], ["weight", "model.bias"])
    assert "[3, 2]" in str(warned[0].message) and "bias" in str(warned[1].message)


def test_deepcopy_is_independent_and_keeps_sharing(device):
    model = nn.LSTM(2, 2)
    twin = copy.deepcopy(model)
    twin.weight_ih_l0.zero_()
    assert twin[0].cell.weight_ih is twin.weight_ih_l0
    assert model.weight_ih_l0.abs().sum() > 0 and not twin.weight_ih_l0.stop_gradient


def test_to_moves_parameters_that_an_optimizer_already_holds():
    model = nn.Linear(1, 1, nn.initializer.Constant(1))
    sgd = paddle.optimizer.SGD(0.5, model.parameters())
    model.to("mlu:1", "float16")
    model(paddle.to_tensor([[1.0]], "float16", "mlu:1")).backward()
    sgd.step()
    weight = model.weight
    assert (weight.item(), weight.place.name, weight.dtype) == (0.5, "mlu:1", paddle.float16)


def test_containers_behave_like_lists():
    a, b, c = nn.ReLU(), nn.Tanh(), nn.Sigmoid()
    layers = nn.LayerList([a, c])
    layers.insert(1, b)
    del layers[0]
    assert list(layers) == [b, c] and layers[-1] is layers[1] is c
    named = nn.Sequential(("first", a), ("second", b))
    assert named["second"] is named.second is named[1] is b
    assert not named.eval().first.training
    with pytest.raises(IndexError):
        layers[2]


def test_hooks_change_inputs_and_outputs_until_removed():
    layer = nn.Identity()
    layer.register_forward_pre_hook(lambda _, inputs: inputs[0] + 1)
    hook = layer.register_forward_post_hook(lambda _, inputs, output: output * 10)
    assert layer(1) == 20
    hook.remove()
    assert layer(1) == 2
    layer.register_forward_pre_hook(
        lambda _, args, kwargs: ((), {"input": -args[0]}), with_kwargs=True
    )
    assert layer(1) == -2


def test_common_mistakes_are_named():
    class Forgetful(nn.Layer):
        def __init__(self):
            self.linear = nn.Linear(1, 1)

    with pytest.raises(TypeError, match=r"super\(\).__init__"):
        Forgetful()
    with pytest.raises(TypeError, match="set_value"):
        nn.Linear(1, 1).weight = paddle.ones([1, 1])
    with pytest.raises(ValueError, match=r"model.parameters\(\)"):
        paddle.optimizer.SGD(0.1)
