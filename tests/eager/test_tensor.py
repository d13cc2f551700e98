import copy
import itertools
import operator
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from support import python

import paddle_ref as paddle

F = paddle.nn.functional


def outcome(function):
    try:
        result = function()
    except TypeError:
        return TypeError
    return result.numpy().dtype, result.tolist()


@pytest.mark.parametrize("op", [operator.add, operator.sub, operator.mul, operator.truediv])
def test_promotion_equals_real_paddle(op, oracle):
    tensors = [
        np.full(s, 4, d) for s in [(2,), ()] for d in ("int32", "int64", "float32", "float64")
    ]
    pairs = [*itertools.product(tensors, [*tensors, 2, 0.5]), *itertools.product([2, 0.5], tensors)]
    for pair in pairs:

        def compute(module, pair=pair):
            return op(*(module.to_tensor(v) if isinstance(v, np.ndarray) else v for v in pair))

        assert outcome(lambda: compute(paddle)) == outcome(lambda: compute(oracle)), pair


@pytest.mark.parametrize(
    "data", [1.0, 3, True, [1, 2.5], [[1], [2]], np.float64(1), np.ones(2), np.ones(2, "u1"), []]
)
def test_to_tensor_equals_real_paddle(data, oracle):
    assert outcome(lambda: paddle.to_tensor(data)) == outcome(lambda: oracle.to_tensor(data))


@pytest.mark.parametrize("data", [1, 0.1, True, [1, 0.1], np.float32(2), np.array(0.1), []])
def test_assign_equals_real_paddle(data, oracle):
    assert outcome(lambda: paddle.assign(data)) == outcome(lambda: oracle.assign(data))


def test_assign_keeps_a_float32_output_that_real_paddle_widens(oracle):
    assert outcome(lambda: paddle.assign(2.5, paddle.zeros([1]))) == (np.float32, [2.5])
    assert outcome(lambda: oracle.assign(2.5, oracle.zeros([1]))) == (np.float64, [2.5])


def test_floor_divide_beside_a_0d_tensor_equals_real_paddle(oracle):
    for a, b in itertools.product(["int32", "int64", "float32", "float64"], repeat=2):
        row, number = np.array([7, 30], a), np.array(4, b)
        for pair in [(row, number), (number * 25, row)]:

            def compute(module, pair=pair):
                return module.to_tensor(pair[0]) // module.to_tensor(pair[1])

            assert outcome(lambda: compute(paddle)) == outcome(lambda: compute(oracle)), pair
    x = paddle.to_tensor([7], "int32")
    assert outcome(lambda: x.floor_divide_(paddle.to_tensor(2))) == (np.int32, [3])


@pytest.mark.parametrize("dtype", ["uint8", "int8"])
def test_a_sum_of_bytes_does_not_wrap_round_as_real_paddles_does(dtype, oracle):
    values = np.full(3, 100, dtype)
    assert outcome(paddle.to_tensor(values).sum) == (np.int64, 300)
    assert outcome(oracle.to_tensor(values).sum) == (dtype, 44)
    assert outcome(lambda: paddle.to_tensor(values).sum(dtype=dtype)) == (dtype, 44)


@pytest.mark.parametrize(
    "convert",
    [
        lambda x: x.to("float32"),
        lambda x: x.to("cpu", "float32"),
        lambda x: x.to(x.dtype),
        lambda x: x.to(x.dtype, copy=True),
        lambda x: x.to("cpu", non_blocking=True),
        lambda x: x.to(x),
        lambda x: x.astype("float32"),
    ],
)
def test_to_shares_memory_where_real_paddle_does(convert, oracle):
    def after_a_write(module):
        x = module.ones([2])
        convert(x).add_(module.ones([2]))
        return x.tolist()

    assert after_a_write(paddle) == after_a_write(oracle)


def test_area_interpolation_heeds_the_data_format_that_real_paddle_ignores(oracle):
    images = np.random.default_rng(0).random((2, 6, 4, 3), np.float32)

    def resized(module, values, data_format):
        x = module.to_tensor(values)
        return module.nn.functional.interpolate(x, [3, 2], mode="area", data_format=data_format)

    expected = resized(oracle, images.transpose(0, 3, 1, 2), "NCHW").transpose([0, 2, 3, 1])
    np.testing.assert_allclose(resized(paddle, images, "NHWC").numpy(), expected.numpy(), 1e-6)
    assert resized(oracle, images, "NHWC").shape == [2, 6, 3, 2]  # it has resized the channels


@pytest.mark.parametrize(
    "data", [1.5, [[1.0, 2.0], [3.0, 4.0]], [1, 2], [True, False], [0.25, -10.75, 3], [5, -20]]
)
def test_repr_equals_real_paddle(data, oracle):
    assert repr(paddle.to_tensor(data)) == repr(oracle.to_tensor(data))


SHAPE = (3, 4, 2)
parts = st.one_of(
    st.integers(-2, 1),
    st.slices(2),
    st.none(),
    st.lists(st.integers(-2, 1), min_size=2, max_size=2),
)
indices = st.one_of(
    hnp.basic_indices(SHAPE, allow_newaxis=True),
    st.lists(parts, min_size=1, max_size=3).map(tuple),
    hnp.arrays(bool, SHAPE[:2]),
    hnp.arrays(bool, SHAPE[1:]).map(lambda mask: (..., mask)),
)


@given(indices)
def test_indexing_equals_numpy_with_the_integers_applied_first(index):
    array = view = np.arange(24.0).reshape(SHAPE)
    tensor, rest = paddle.to_tensor(array), index
    if isinstance(index, tuple) and any(isinstance(part, list) for part in index):
        view = array[
            tuple(p if isinstance(p, int) else slice(None) for p in index if p is not None)
        ]
        rest = tuple(part for part in index if not isinstance(part, int))
    assert tensor[index].shape == view[rest].shape
    assert tensor[index].tolist() == view[rest].tolist()
    tensor[index] = -tensor[index]
    view[rest] = -view[rest]
    assert tensor.tolist() == array.tolist()


def test_views_and_detach_share_memory_but_numpy_and_clone_do_not(device):
    source = np.zeros((2, 2), "f4")
    x = paddle.to_tensor(source)
    shared = [x.reshape([4]), x.T, x[0], x.detach(), x[0, 0]]
    separate = [x.numpy(), x.clone(), copy.deepcopy(x), paddle.to_tensor(x), source]
    x.set_value(np.ones((2, 2), "f4"))
    x[0].scale_(2)
    assert [float(view.max()) for view in shared] == [2] * 5
    assert [float(other.max()) for other in separate] == [0] * 5


def test_a_tensor_survives_pickling(device):
    x = pickle.loads(pickle.dumps(paddle.to_tensor([1.0, 2.0], stop_gradient=False)))
    assert (x.tolist(), x.stop_gradient, x.place.device) == ([1, 2], False, device)


def test_python_protocols():
    x = paddle.to_tensor([[1, 2], [3, 4]])
    assert [row.tolist() for row in x] == [[1, 2], [3, 4]]
    assert (len(x), x.size, x.item(1, 0), f"{x.sum() / 4:.1f}") == (2, 4, 3, "2.5")
    assert "abc"[x[0, 0]] == "b"
    assert operator.eq(x, None) is False
    assert isinstance(np.ones(2, "i8") + x, paddle.Tensor)
    assert (np.float32(2) * x).tolist() == [[2, 4], [6, 8]]
    assert ((x > 1) & ~(x == 3)).tolist() == [[False, True], [False, True]]
    assert paddle.to_tensor([x.sum(), x.max()]).tolist() == [10, 4]


def test_seed_repeats_and_is_the_same_on_every_device(device):
    paddle.seed(5)
    first, second = paddle.randn([3]), paddle.randn([3])
    paddle.set_device("cpu")
    paddle.seed(5)
    assert paddle.randn([3]).tolist() == first.tolist() != second.tolist()


def ones(*shape, dtype="float32"):
    return paddle.ones(shape, dtype)


def ints(*values):
    return paddle.to_tensor(values)


@pytest.mark.parametrize(
    "mistake, kind, message",
    [
        (lambda: ones(2) + ones(3), ValueError, r"add: the shapes \[2\] and \[3\]"),
        (lambda: ones(2) + ints(1, 2), TypeError, "add: cannot mix float32 and int64"),
        (lambda: ones(2) * [1, 2], TypeError, "multiply: cannot combine a Tensor with list"),
        (lambda: paddle.tanh(np.ones(2)), ValueError, "tanh: expected a Tensor, got ndarray"),
        (lambda: paddle.sum(None), ValueError, "sum: expected a Tensor"),
        (lambda: ones(2, 3) @ ones(2, 3), ValueError, "matmul: .* 3 columns, .* 2 rows"),
        (lambda: ones(2, 1, 1) @ ones(3, 1, 1), ValueError, "matmul: .* broadcast"),
        (lambda: ones(1) @ ones(1, dtype="float64"), ValueError, "matmul: .* one dtype"),
        (lambda: ones(6).reshape([4, -1]), ValueError, r"reshape: the 6 elements .* \[4, -1\]"),
        (lambda: ones(6).reshape([-1, -1]), ValueError, "reshape"),
        (lambda: ones(2, 3).transpose([0, 0]), ValueError, "transpose: perm"),
        (lambda: ones(2).sum(1), ValueError, "sum: axis 1 is outside"),
        (lambda: ones(0).max(), ValueError, "max: .* no element"),
        (lambda: paddle.concat([ones(2, 3), ones(2, 4)]), ValueError, "concat: .* outside axis 0"),
        (lambda: paddle.stack([]), ValueError, "stack: .* at least one"),
        (lambda: ones(5).split(2), ValueError, "split: .* cannot be split into 2"),
        (lambda: ones(5).split(0), ValueError, "split"),
        (lambda: ones(2)[2], IndexError, "Index 2 is outside axis 0"),
        (lambda: ones(2)[0, 0], IndexError, "Too many indices"),
        (lambda: ones(2)[ints(0, 2)], IndexError, "index 2 is outside"),
        (lambda: ones(2)[0.5], ValueError, "integers or bools"),
        (lambda: ones(3).__setitem__(slice(2), ones(3)), ValueError, "does not fit"),
        (lambda: ones(1).add_(ones(2)), ValueError, "add_: .* does not fit"),
        (lambda: ones(2).set_value(np.ones(3, "f4")), AssertionError, r"set_value: .* \[3\]"),
        (lambda: bool(ones(2)), ValueError, "not one number"),
        (lambda: ints(1) // 0, ValueError, "division by zero"),
        (lambda: ones(-1), ValueError, "ones: .* negative"),
        (lambda: ones(1, dtype="flaot32"), TypeError, "Did you mean 'float32'"),
        (lambda: paddle.arange(0, 1, 0), ValueError, "arange"),
        (lambda: paddle.to_tensor([[1], [1, 2]]), ValueError, "differ in length"),
        (lambda: paddle.to_tensor("1"), TypeError, "numbers only"),
        (lambda: F.relu(ints(1)), RuntimeError, "relu has no kernel for int64"),
        (lambda: F.linear(ones(2, 3), ones(4, 5)), ValueError, "linear: the last axis"),
        (lambda: F.embedding(ints(3), ones(3, 2)), ValueError, "id 3 is outside"),
        (lambda: F.embedding(ints(-1), ones(3, 2)), ValueError, "id -1 is outside"),
        (lambda: F.cross_entropy(ones(1, 3), ints(3)), IndexError, "label 3 is outside the 3"),
        (lambda: F.cross_entropy(ones(2, 3), ints(0)), ValueError, r"label of shape \[2\]"),
        (lambda: F.conv2d(ones(1, 2, 4, 4), ones(1, 3, 1, 1)), ValueError, "2 channels"),
        (lambda: F.conv2d(ones(1, 1, 2, 2), ones(1, 1, 3, 3)), ValueError, "does not fit"),
        (lambda: paddle.text.viterbi_decode(ones(1, 2, 3), ones(3, 3), ints(5)), ValueError, "5"),
        (lambda: paddle.nn.Fold, AttributeError, "not implement paddle.nn.Fold"),
        (lambda: ones(1).reshap, AttributeError, "Tensor.reshap. Did you mean 'reshape'"),
    ],
)
def test_bad_input_is_reported_in_the_ops_terms(mistake, kind, message, device):
    with pytest.raises(kind, match=message) as raised:
        mistake()
    assert type(raised.value).__module__ == "paddle_ref.core.errors"


def test_importing_loads_numpy_and_little_else():
    heavy = "numba ml_dtypes sphinx paddle typer rich mpi4py matplotlib yaml PIL"
    code = f"import paddle_ref, sys; print([m for m in {heavy.split()} if m in sys.modules])"
    assert python("-c", code).stdout == "[]\n"
