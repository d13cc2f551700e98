"""The graph that is being written, and the ops that compute its dynamic sizes."""

from typing import Any, NamedTuple, NoReturn

import numpy as np

from paddle_ref.core.dtype import DType, from_numpy, int64
from paddle_ref.core.place import CPU
from paddle_ref.inference.formats.pir_ops import tensor_attrs
from paddle_ref.inference.graph import RANDOM_OPS, Computed, Node, Type
from paddle_ref.jit.formulas import Formulas
from paddle_ref.jit.merging import Varying
from paddle_ref.jit.sizes import Formula
from paddle_ref.jit.stack import Untraceable


class Value(NamedTuple):
    """A tensor of the graph. Each size is an integer, or ``Varying``."""

    dtype: DType
    shape: tuple[Any, ...]
    name: str = ""

    def shaped(self, *shape: Any) -> "Value":
        return Value(self.dtype, shape)


def fits_attribute(number: Any) -> bool:
    """Not an integer of more than 53 bits, and not NaN, which Paddle writes but cannot read."""
    return not isinstance(number, Varying) and float(number) == number


class Builder:
    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.types: dict[str, Type] = {}
        self.weights: dict[str, np.ndarray] = {}
        self.traced: dict[int, Value] = {}  # what each value of the traces has become
        self.formulas = Formulas()
        self.line = self.layer = ""  # of the step that is being translated
        self.doubt: Untraceable | None = None  # why no size can be computed from here on
        self._results: dict[Any, list[Value]] = {}

    def refuse(self, problem: str) -> NoReturn:
        raise Untraceable(self.line, problem)

    def declare(self, like: Value, name: str) -> Value:
        while name in self.types:
            name += "_"
        shape = tuple(-1 if isinstance(size, Varying) else size for size in like.shape)
        self.types[name] = Type(like.dtype.name, shape)
        return like._replace(name=name)

    def weight(self, content: np.ndarray, name: str = "") -> Value:
        like = Value(from_numpy(content.dtype), content.shape)
        value = self.declare(like, name or f"constant_{len(self.weights)}")
        self.weights[value.name] = content
        return value

    def add(self, op: str, like: Any, /, *inputs: Value | None, **attrs: Any) -> Any:
        """Append an op, whose result is ``like`` a value, or like each in a list."""
        attrs = {name: self._attribute(op, name, attr) for name, attr in attrs.items()}
        names = tuple(value and value.name for value in inputs)
        # Paddle would merge two equal ops, and lose one of them if both are outputs.
        call = op, names, repr(attrs)
        if call not in self._results or op in RANDOM_OPS:
            likes = like if isinstance(like, list) else [like]
            self._results[call] = [self.declare(each, f"%{len(self.types)}") for each in likes]
            outputs = tuple(result.name for result in self._results[call])
            self.nodes.append(Node(op, names, outputs, attrs, self.layer))
        return list(self._results[call]) if isinstance(like, list) else self._results[call][0]

    def cast(self, x: Value, dtype: DType) -> Value:
        return x if x.dtype is dtype else self.add("cast", Value(dtype, x.shape), x, dtype=dtype)

    def scalar(self, number: Any, dtype: DType) -> Value:
        if isinstance(number, Varying):
            return self.cast(self._computed(number), dtype)
        if not fits_attribute(number):
            return self.weight(np.array(number, dtype.numpy))
        return self.add("full", Value(dtype, ()), shape=(), value=float(number), dtype=dtype)

    def _attribute(self, op: str, name: str, attr: Any) -> Any:
        if isinstance(attr, Value):
            return Computed(attr.name)
        if isinstance(attr, list | tuple) and not hasattr(attr, "_fields"):
            return [self._attribute(op, name, entry) for entry in attr]
        if isinstance(attr, float) and not fits_attribute(attr):
            self.refuse(f"the {name} of {op} is NaN, which Paddle cannot read from a file.")
        if not isinstance(attr, Varying):
            return attr
        if name not in tensor_attrs(op):
            self.refuse(
                f"the {name} of {op} depends on the size of an input, but Paddle's op takes "
                "a constant only. Give the size in input_spec."
            )
        return Computed(self._computed(attr).name)

    def _computed(self, number: Varying) -> Value:
        if self.doubt:
            raise self.doubt
        formula = self.formulas.explain(number)
        if formula is None:
            self.refuse(
                f"a number here changes from call to call ({', '.join(map(str, number.values))}), "
                "and tracing cannot tell how. Compute it from x.shape with +, -, *, // and %, or "
                "with tensors from paddle.shape(x)."
            )
        return self._evaluated(formula)

    def _evaluated(self, formula: Formula) -> Value:
        number = Value(int64, ())
        match formula:
            case ("shape", value):
                x = self.traced[value]
                return self.add("shape64", number.shaped(len(x.shape)), x)
            case ("size", value, axis):
                return self._element(self._evaluated(("shape", value)), axis)
            case ("element", value, position):
                x = self.traced[value]
                if len(x.shape) > 1:
                    x = self.add("reshape", x.shaped(Varying(())), x, shape=[-1])
                return self._element(x, position) if x.shape else x
            case (op, left, right):
                return self.add(op, number, self._evaluated(left), self._evaluated(right))
        return self.add("full", number, shape=(), value=float(formula), dtype=int64, place=CPU)

    def _element(self, x: Value, position: int) -> Value:
        bounds = {"starts": [position], "ends": [position + 1]}
        attrs = {"axes": [0], "infer_flags": [1], "decrease_axis": [0]}
        return self.add("slice", x.shaped(), x, **bounds, **attrs)
