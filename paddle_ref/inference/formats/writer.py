"""Writing a graph as Paddle 3's ``.json``, and its weights as ``.pdiparams``."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import IO, Any

from paddle_ref.core.dtype import DType, as_dtype, int64
from paddle_ref.core.place import CPU, Place
from paddle_ref.inference.formats import pir_ops as ops
from paddle_ref.inference.graph import Computed, Graph, Node, Type
from paddle_ref.storing import tensor_file

Json = dict[str, Any]
_ABSENT: Json = {"%": 0}
_NOT_FINITE = {"inf": "INF", "-inf": "-INF", "nan": "NaN"}


def write_weights(graph: Graph, file: IO[bytes]) -> None:
    """The file has no names: its tensors stand in the order of their sorted names."""
    for name in sorted(graph.parameters):
        file.write(tensor_file.encode(graph.weights[name]))


def program_text(graph: Graph) -> str:
    program = _Program(graph)
    block = {"#": "block_0", "args": [], "ops": program.parameters + program.ops}
    header = {"magic": "pir", "trainable": True, "version": 4}
    regions = [{"#": "region_0", "blocks": [block]}]
    return json.dumps({"base_code": header, "program": {"regions": regions}}, separators=(",", ":"))


class _Program:
    """The ops of a file. A value is a dict with its number under ``%`` and its type."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.count = graph, 0
        self.parameters: list[Json] = []
        self.ops: list[Json] = []
        self.values = {name: self._parameter(name, graph.types[name]) for name in graph.parameters}
        for name in graph.inputs:
            dtype, shape = kind = graph.types[name]
            attrs = {"name": name, "shape": shape, "dtype": as_dtype(dtype)}
            self.values[name] = self._op("data", [], [_tensor(kind)], attrs)[0]
        for node in graph.nodes:
            self._node(node)
        for column, (name, value) in enumerate(graph.outputs.items()):
            source = self.values[value]
            self._op("fetch", [source], [source["TT"]], {"name": name, "col": column})
            self.ops[-1]["OA"].append(_named("persistable", _attribute([True])))

    def _node(self, node: Node) -> None:
        attrs = dict(node.attrs)
        if node.source:
            attrs["struct_name"] = f"/{node.source}/"
        inputs = self._inputs(node)
        for name, kind in ops.TENSOR_ATTRS.get(node.op, {}).items():
            dtype = self.graph.types[str(node.outputs[0])].dtype if kind == ops.OWN else kind
            inputs.append(self._as_tensor(attrs.pop(name, None), dtype))
        types = [_tensor(self.graph.types[str(name)]) for name in node.outputs]
        if node.op == "rnn":  # its final states are one list
            listed = [*types[:2], {"#": "0.t_vec", "D": types[2:-1]}, types[-1]]
            out, dropout, states, reserve = self._op("rnn", inputs, listed, attrs)
            results = [out, dropout, *self._op("split", [states], types[2:-1], {}), reserve]
        else:
            results = self._op(node.op, inputs, types, attrs)
        self.values.update(zip(map(str, node.outputs), results, strict=True))

    def _inputs(self, node: Node) -> list[Json]:
        """Where an op takes a list of tensors, they are combined into one value."""
        inputs = [_ABSENT if name is None else self.values[name] for name in node.inputs]
        if node.op in ("concat", "stack"):
            return [self._combined(inputs)]
        if node.op == "index_put":
            return [inputs[0], self._combined(inputs[1:-1]), inputs[-1]]
        if node.op == "rnn":
            end = 3 if node.attrs["mode"] == "LSTM" else 2
            states, weights = self._combined(inputs[1:end]), self._combined(inputs[end:-1])
            name = f"dropout_state_{self.count}__non_persistable"  # the dropout's generator
            generator = self._parameter(name, Type("uint8", ()), is_saved=False)
            return [inputs[0], states, weights, inputs[-1], generator]
        return inputs

    def _as_tensor(self, attr: Any, kind: str) -> Json:
        if attr is None:
            return _ABSENT
        if isinstance(attr, Computed):
            return self.values[attr.value]
        if kind not in (ops.INTS, ops.EACH):
            return self._number(attr, as_dtype(kind), (1,))
        result = [_tensor(Type("int64", (len(attr),)))]
        if kind == ops.INTS and not any(isinstance(entry, Computed) for entry in attr):
            attrs = {"value": attr, "dtype": int64, "place": CPU}
            return self._op("full_int_array", [], result, attrs)[0]
        entries = self._combined(
            [self.values[n.value] if isinstance(n, Computed) else self._number(n) for n in attr]
        )
        return entries if kind == ops.EACH else self._op("stack", [entries], result, {"axis": 0})[0]

    def _number(self, number: float, dtype: DType = int64, shape: tuple[int, ...] = ()) -> Json:
        attrs = {"shape": shape, "value": number, "dtype": dtype, "place": CPU}
        return self._op("full", [], [_tensor(Type(dtype.name, shape))], attrs)[0]

    def _combined(self, values: Sequence[Json]) -> Json:
        listed = {"#": "0.t_vec", "D": [value["TT"] for value in values]}
        return self._op("combine", values, [listed], {})[0]

    def _parameter(self, name: str, kind: Type, is_saved: bool = True) -> Json:
        value = self._new_value(_tensor(kind))
        flags = {"A": [0, 1, 1, name], "OA": [int(is_saved), 1, 0], "DA": [], "QA": []}
        self.parameters.append({"#": "p", **flags, "O": value})
        return value

    def _op(
        self, op: str, inputs: Sequence[Json], types: Sequence[Json], attrs: Mapping[str, Any]
    ) -> list[Json]:
        if op in ops.PLACED:
            attrs = {"place": Place("undefined"), **attrs}
        widths, results = ops.ATTR_TYPES.get(op, {}), list(map(self._new_value, types))
        self.ops.append(
            {
                "#": f"{0 if op in ('combine', 'split') else 1}.{ops.FILE_NAMES.get(op, op)}",
                "A": [_named(n, _attribute(attr, widths.get(n))) for n, attr in attrs.items()],
                "I": [{"%": value["%"]} for value in inputs],
                "O": results,
                "OA": [_named("stop_gradient", _attribute([True] * len(results)))],
            }
        )
        return results

    def _new_value(self, kind: Json) -> Json:
        self.count += 1
        return {"%": self.count, "TT": kind}


def _tensor(kind: Type) -> Json:
    element = {"#": f"0.t_{ops.ELEMENTS[kind.dtype]}"}
    return {"#": "0.t_dtensor", "D": [element, kind.shape, "NCHW", [], 0]}


def _named(name: str, attribute: Json) -> Json:
    return {"AT": attribute, "N": name}


def _attribute(attr: Any, width: str | None = None) -> Json:
    if isinstance(attr, Place):
        return {"#": "1.a_place", "D": [int(attr == CPU), 0, ""]}
    if isinstance(attr, DType | None):
        return {"#": "1.a_dtype", "D": attr.name if attr else "Undefined(ALL_DTYPE)"}
    if width == "intarray":
        return {"#": "1.a_intarray", "D": list(attr)}
    if isinstance(attr, list | tuple):
        return {"#": "0.a_array", "D": [_attribute(entry, width) for entry in attr]}
    if isinstance(attr, bool | str) and width is None:
        return {"#": "0.a_bool" if isinstance(attr, bool) else "0.a_str", "D": attr}
    width = width or ("f32" if isinstance(attr, float) else "i32")
    number = float(attr) if width[0] == "f" else int(attr)
    if not math.isfinite(number):  # JSON has no such numbers
        return {"#": f"0.a_{width}", "VD": _NOT_FINITE[repr(number)]}
    return {"#": f"0.a_{width}", "D": number}
