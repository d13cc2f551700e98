"""Python numbers beside integer tensors, and tensors inside lists: never a silent wrong value."""

import operator
from fractions import Fraction

import numpy as np
import pytest

import paddle_ref as paddle

DTYPES = ["uint8", "int8", "int16", "int32", "int64"]
ARITHMETIC = ["add", "sub", "mul", "floordiv", "mod", "pow"]
COMPARISONS = ["eq", "ne", "lt", "le", "gt", "ge"]
IN_PLACE = {"add": "add_", "sub": "subtract_", "mul": "multiply_", "floordiv": "floor_divide_"}
IN_PLACE |= {"mod": "remainder_", "pow": "pow_"}


def values(dtype):
    limits = np.iinfo(dtype)
    return sorted({limits.min, 1, 2, 5, limits.max // 2 + 1, limits.max} - {0})


def outside(dtype):
    limits = np.iinfo(dtype)
    return [limits.min - 1, limits.min - 44, limits.max + 1, limits.max + 45, 2**40 * 2**40]


def both_sides(function):
    return [function, lambda tensor, number: function(number, tensor)]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", [*ARITHMETIC, "truediv", *COMPARISONS])
def test_a_number_in_range_gives_what_real_paddle_gives(name, dtype, oracle):
    compared = 0
    for function in both_sides(getattr(operator, name)):
        for number in (3, 2.5, np.int64(3), np.float32(2.5)):
            ours = function(paddle.to_tensor([1, 2, 4], dtype), number)
            assert ours.tolist() == pytest.approx(_small(name, function, number, dtype))
            try:
                real = function(oracle.to_tensor([1, 2, 4], dtype), number).numpy()
            except (RuntimeError, TypeError, ValueError):  # it has no kernel for this dtype
                continue
            if isinstance(number, int | float):
                assert ours.numpy().dtype == real.dtype
                assert ours.tolist() == pytest.approx(real.tolist())
                compared += 1
    assert compared


def _small(name, function, number, dtype):
    """Integer results wrap around in the dtype, as they do between two tensors."""
    true = [
        function(value, number.item() if hasattr(number, "item") else number) for value in (1, 2, 4)
    ]
    return np.array(true).astype(dtype).tolist() if type(true[0]) is int else true


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", ARITHMETIC)
def test_a_number_out_of_range_gives_the_true_value_or_raises(name, dtype, device):
    function, limits = getattr(operator, name), np.iinfo(dtype)
    in_place = [
        lambda x, n: getattr(x, IN_PLACE[name])(n) if hasattr(x, "dtype") else function(x, n)
    ]
    for form in [*both_sides(function), *in_place]:
        for number in outside(dtype):
            for value in [1, 2, 5] if name == "pow" else values(dtype):
                is_vast = abs(number) > (2**16 if name == "pow" else 2**63 - 1)
                true = None if is_vast else form(value, number)
                tensor = paddle.to_tensor([value], dtype)
                if type(true) is int and limits.min <= true <= limits.max:
                    result = form(tensor, number)
                    assert (result.tolist(), result.dtype) == ([true], tensor.dtype)
                elif not is_vast or abs(number) > 2**63:
                    with pytest.raises(ValueError, match=r"outside the range|no negative powers"):
                        form(tensor, number)
                    assert tensor.tolist() == [value]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", ["truediv", *COMPARISONS])
def test_dividing_and_comparing_take_any_number(name, dtype, device):
    for form in both_sides(getattr(operator, name)):
        for number in outside(dtype):
            true = [float(form(Fraction(value), number)) for value in values(dtype)]
            givens = [number]
            if abs(number) < 2**63:
                givens += [np.int64(number), paddle.to_tensor(number)]
            for given in givens:
                result = form(paddle.to_tensor(values(dtype), dtype), given)
                assert [float(each) for each in result.tolist()] == pytest.approx(true)


def test_audio_and_pixels_are_scaled_right():
    assert (paddle.to_tensor([16384], "int16") / 32768).tolist() == [0.5]
    assert (paddle.to_tensor([128], "uint8") / 256).tolist() == [0.5]


@pytest.mark.parametrize(
    "store",
    [
        lambda x: x.fill_(256),
        lambda x: x.__setitem__(0, -1),
        lambda x: x.__setitem__([0], 300),
        lambda x: x.masked_fill(x > 0, 256),
        lambda x: paddle.where(x > 0, x, 256),
        lambda x: paddle.full_like(x, 256),
        lambda x: x.maximum(256),
        lambda x: x.clip(min=256),
        lambda x: x.scale(256),
    ],
)
def test_a_number_that_cannot_be_stored_raises(store):
    with pytest.raises(ValueError, match="outside the range of uint8"):
        store(paddle.to_tensor([0, 200], "uint8"))


def test_a_bound_that_never_applies_is_no_fault():
    assert paddle.to_tensor([0, 200], "uint8").clip(-5, 256).tolist() == [0, 200]


def test_unary_plus_keeps_values_and_gradients():
    x = paddle.to_tensor([1.5, -2.0], stop_gradient=False)
    (+x).sum().backward()
    assert ((+x).tolist(), x.grad.tolist()) == ([1.5, -2.0], [1.0, 1.0])


@pytest.mark.parametrize("nest", [list, tuple, lambda members: [list(members), tuple(members)]])
@pytest.mark.parametrize("shape", [[], [1]])
@pytest.mark.parametrize(
    ("dtype", "numbers"),
    [
        ("float64", [16777217, 0.1]),
        ("bfloat16", [3, 0.5]),
        ("float16", [3, 0.5]),
        ("int64", [2**53 + 1, -1]),
        ("uint8", [255, 1]),
        ("bool", [True, False]),
    ],
)
def test_tensors_in_a_list_keep_their_dtype_and_values(dtype, numbers, shape, nest, device):
    members = [paddle.to_tensor(number, dtype).reshape(shape) for number in numbers]
    for make in (paddle.to_tensor, paddle.assign):
        joined = make(nest(members))
        assert joined.dtype is members[0].dtype
        assert joined.flatten().tolist()[:2] == numbers


def test_numbers_among_tensors_are_not_cut_down():
    small = paddle.to_tensor(3, "uint8")
    assert paddle.to_tensor([small, 300]).tolist() == [3, 300]
    assert paddle.to_tensor([small, 0.5]).dtype is paddle.float32
    assert paddle.to_tensor([paddle.to_tensor(0.1, "float64"), 0.1]).tolist() == [0.1, 0.1]
