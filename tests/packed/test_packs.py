"""A pack is made once, is never stale, and goes with its weight."""

import copy
import gc
import pickle
import weakref

import numpy as np
import pytest
from support import PACKING_LIBRARIES, assert_close, events

import paddle_ref as paddle
from paddle_ref.plugin import PackEvent


@pytest.fixture(params=PACKING_LIBRARIES, autouse=True)
def library(request):
    with paddle.kernel_hint(library=request.param):
        yield


def assert_equals_plain(layer, x):
    with paddle.kernel_hint(library="plain"):
        expected = layer(x)[0].numpy()
    assert_close(layer(x)[0].numpy(), expected, 1e-5)
    return expected


def test_inference_packs_once_for_every_batch():
    layer = paddle.nn.LSTM(5, 20)
    with events(PackEvent) as packs:
        for batch in (1, 3, 64):
            assert_equals_plain(layer, paddle.randn([batch, 4, 5]))
    assert [pack.shape for pack in packs] == [(80, 5), (80, 20)]


@pytest.mark.parametrize("x_wants_grad, per_update", [(False, 3), (True, 4)])
def test_training_packs_once_per_update_and_only_what_gradients_need(x_wants_grad, per_update):
    layer = paddle.nn.GRU(5, 7)
    sgd = paddle.optimizer.SGD(0.1, layer.parameters())
    x = paddle.to_tensor(np.ones((2, 3, 5), "f4"), stop_gradient=not x_wants_grad)
    with events(PackEvent) as packs:
        for _update in range(3):
            for _accumulation in range(2):
                layer(x)[0].sum().backward()
            sgd.step()
            sgd.clear_grad()
    assert len(packs) == 3 * per_update


def step_with(optimizer):
    def write(layer, weight):
        weight.grad = paddle.ones_like(weight)
        optimizer(learning_rate=0.5, parameters=[weight]).step()

    return write


ROADS = {
    "set_value": lambda layer, w: w.set_value(paddle.rand(w.shape)),
    "index assignment": lambda layer, w: w.__setitem__((slice(None), 1), 2.0),
    "mask assignment": lambda layer, w: w.__setitem__(w > 0, -1.0),
    "scale_": lambda layer, w: w.scale_(3),
    "add_": lambda layer, w: w.add_(paddle.ones([1])),
    "clip_": lambda layer, w: w.clip_(0),
    "zero_": lambda layer, w: w.zero_(),
    "copy_": lambda layer, w: w.copy_(paddle.rand(w.shape)),
    "a view": lambda layer, w: w.T[1:].scale_(-2),
    "data": lambda layer, w: setattr(w, "data", paddle.rand(w.shape)),
    "uniform_": lambda layer, w: w.data.uniform_(),
    "detach": lambda layer, w: w.detach().scale_(-2),
    "assign": lambda layer, w: paddle.assign(paddle.rand(w.shape), w),
    "assign from NumPy": lambda layer, w: paddle.assign(np.ones(w.shape, "f4"), w),
    "an initializer": lambda layer, w: paddle.nn.initializer.Constant(0.7)(w),
    "SGD": step_with(paddle.optimizer.SGD),
    "Momentum": step_with(paddle.optimizer.Momentum),
    "set_state_dict": lambda layer, w: layer.set_state_dict(paddle.nn.LSTM(3, 4).state_dict()),
}


@pytest.mark.parametrize("road", ROADS)
@pytest.mark.parametrize("name", ["weight_ih_l0", "weight_hh_l0"])
def test_a_pack_is_never_stale(road, name):
    layer, x = paddle.nn.LSTM(3, 4), paddle.randn([2, 5, 3])
    before = assert_equals_plain(layer, x)
    with paddle.no_grad():
        ROADS[road](layer, getattr(layer, name))
    assert np.abs(assert_equals_plain(layer, x) - before).max() > 1e-3


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_has_packs_of_its_own(duplicate):
    layer, x = paddle.nn.LSTM(3, 4), paddle.randn([2, 5, 3])
    before = assert_equals_plain(layer, x)
    twin = duplicate(layer)
    twin.weight_hh_l0.fill_(1)
    assert np.abs(assert_equals_plain(twin, x) - before).max() > 1e-3
    assert_close(layer(x)[0].numpy(), before, 1e-5)


def test_a_pack_is_freed_with_its_weight():
    layer = paddle.nn.LSTM(3, 4)
    layer(paddle.randn([2, 5, 3]))
    (pack,) = (weakref.ref(pack) for pack, _ in layer.weight_hh_l0._dense.storage.packs.values())
    del layer
    gc.collect()
    assert pack() is None
