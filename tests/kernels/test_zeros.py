"""Large zeros come from the system untouched, and must still behave like any other tensor."""

import copy
import multiprocessing
import pickle

import numpy as np
import pytest

import paddle_ref as paddle

SHAPE = [512, 1024]


@pytest.mark.parametrize("dtype", ["bool", "int64", "bfloat16", "float32"])
@pytest.mark.parametrize("device", ["cpu", "xpu"])
def test_they_can_be_written_through_a_view_and_copied(device, dtype):
    paddle.set_device(device)
    x = paddle.zeros(SHAPE, dtype)
    before = copy.deepcopy(x)
    x[3].fill_(1)
    after = pickle.loads(pickle.dumps(x))
    assert [np.count_nonzero(each.numpy()) for each in (before, x, after)] == [0, 1024, 1024]


def test_a_forked_child_writes_to_its_own():
    x = paddle.zeros(SHAPE)
    child = multiprocessing.get_context("fork").Process(target=x.fill_, args=[1], daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0
    assert not x.numpy().any()
