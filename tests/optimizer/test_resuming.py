"""Saved optimizer state goes back to the parameters that it came from, whatever their names."""

import copy
import itertools
import pickle
from pathlib import Path

import numpy as np
import pytest

import paddle_ref as paddle
from paddle_ref import nn

STORED = Path(__file__).parents[1] / "stored"


def copied(duplicate):
    def build():
        first = nn.Linear(2, 2)
        return nn.LayerList([duplicate(first) for _ in range(3)])

    return build


def unpickled(layer):
    return pickle.loads(pickle.dumps(layer))


MODELS = {
    "plain": lambda: nn.LayerList([nn.Linear(2, 2) for _ in range(3)]),
    "deep copies": copied(copy.deepcopy),
    "copies of copies": lambda: copy.deepcopy(copied(copy.deepcopy)()),
    "unpickled": copied(unpickled),
    "named alike": lambda: nn.LayerList([nn.Linear(2, 2, "w", "b") for _ in range(3)]),
}
USED = [used for count in (1, 2, 3) for used in itertools.combinations(range(3), count)]


def step(model, optimizer, used=(0, 1, 2)):
    x = paddle.to_tensor([[1.0, -2.0]])
    for position in used:
        x = model[position](x).tanh()
    x.square().sum().backward()
    optimizer.step()
    optimizer.clear_grad(set_to_zero=False)


def adam(model):
    return paddle.optimizer.Adam(0.1, parameters=model.parameters())


@pytest.mark.parametrize("duplicate", [copy.deepcopy, copy.copy, unpickled])
def test_each_copy_of_a_parameter_has_a_name_of_its_own(duplicate):
    weight = nn.Linear(2, 2).weight
    twins = [duplicate(weight) for _ in range(3)]
    assert len({p.name for p in [weight, *twins, *map(duplicate, twins)]}) == 7


@pytest.mark.parametrize("kind", MODELS)
def test_no_entry_is_lost(kind):
    optimizer = adam(model := MODELS[kind]())
    step(model, optimizer)
    assert len(optimizer.state_dict()) == 24


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("used", USED, ids=str)
@pytest.mark.parametrize("kind", MODELS)
def test_a_rebuilt_model_goes_on_as_if_never_interrupted(kind, used, tmp_path):
    optimizer = adam(model := MODELS[kind]())
    for _ in range(3):
        step(model, optimizer, used)
    paddle.save(optimizer.state_dict(), tmp_path / "saved.pdopt")
    resumed = adam(rebuilt := MODELS[kind]())
    rebuilt.set_state_dict(model.state_dict())
    resumed.set_state_dict(paddle.load(tmp_path / "saved.pdopt"))
    step(model, optimizer), step(rebuilt, resumed)
    for ours, expected in zip(rebuilt.parameters(), model.parameters(), strict=True):
        np.testing.assert_array_equal(ours.numpy(), expected.numpy())


def test_names_that_fit_several_parameters_are_refused_without_the_order():
    optimizer = adam(model := MODELS["plain"]())
    step(model, optimizer, used=[0, 1])
    state = optimizer.state_dict()
    del state["parameter_names"]
    with pytest.raises(ValueError, match="could belong to several"):
        adam(MODELS["plain"]()).set_state_dict(state)


def test_real_paddle_takes_a_state_that_lists_the_order(oracle, tmp_path):
    optimizer = adam(model := MODELS["plain"]())
    step(model, optimizer, used=[0])
    paddle.save(optimizer.state_dict(), tmp_path / "saved.pdopt")
    layer = oracle.nn.Linear(2, 2)
    layer.weight.name, layer.bias.name = model[0].weight.name, model[0].bias.name
    real = oracle.optimizer.Adam(0.1, parameters=layer.parameters())
    real.set_state_dict(oracle.load(str(tmp_path / "saved.pdopt")))
    layer(oracle.ones([1, 2])).sum().backward()
    real.step()
    assert real.state_dict()[f"{layer.bias.name}_beta1_pow_acc_0"].item() == pytest.approx(0.9**3)


def test_the_first_releases_state_of_copies_opens_with_a_warning():
    optimizer = adam(model := MODELS["deep copies"]())
    with pytest.warns(UserWarning, match="lost the entries of 4 parameters"):
        optimizer.set_state_dict(paddle.load(STORED / "copied_layers.pdopt"))
    kept = {key.partition("_moment1")[0] for key in optimizer.state_dict() if "moment1" in key}
    assert kept == {parameter.name for parameter in model[2].parameters()}
    step(model, optimizer)


def test_a_stored_state_with_the_order_opens():
    optimizer = adam(model := MODELS["plain"]())
    optimizer.set_state_dict(paddle.load(STORED / "unused_layers.pdopt"))
    kept = {key.partition("_moment1")[0] for key in optimizer.state_dict() if "moment1" in key}
    assert kept == {parameter.name for parameter in model[1].parameters()}
