"""Writing a graph as Paddle 3's ``.json``, and its weights as ``.pdiparams``."""

import functools
import inspect
import itertools
import json
import math
from collections.abc import Mapping, Sequence
from typing import IO, Any

from paddle_ref.core.dtype import as_dtype, int64
from paddle_ref.core.errors import Unimplemented
from paddle_ref.core.phi import Attr, Slot, schema
from paddle_ref.core.place import CPU
from paddle_ref.inference.formats import pir_ops as ops
from paddle_ref.inference.graph import Block, Computed, Graph, Node, Type, walk
from paddle_ref.kernels.lowering import CALLS
from paddle_ref.storing import tensor_file

Json = dict[str, Any]
_ABSENT: Json = {"%": 0}
_FLAG = Type("bool", ())
_NOT_FINITE = {"inf": "INF", "-inf": "-INF", "nan": "NaN"}


def write_weights(graph: Graph, file: IO[bytes]) -> None:
    """Write the tensors, sorted by their names. The names themselves are not stored."""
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
        self.graph, self.count, self.regions = graph, 0, itertools.count(1)
        self.varying = _varying(graph)
        self.parameters: list[Json] = []
        self.ops: list[Json] = []
        self.values = {name: self._parameter(name, graph.types[name]) for name in graph.parameters}
        for name in graph.inputs:
            dtype, shape = kind = graph.types[name]
            attrs = {"name": name, "shape": shape, "dtype": dtype, "place": None}
            self.values[name] = self._op("data", [], [_tensor(kind)], attrs)[0]
        self._nodes(graph.nodes)
        for column, (name, value) in enumerate(graph.outputs.items()):
            source = self.values[value]
            self._op("fetch", [source], [source["TT"]], {"name": name, "col": column})
            self.ops[-1]["OA"].append(_named("persistable", _attribute([True])))

    def _nodes(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            if node.blocks:
                self._branch_or_loop(node)
            elif node.op == "assert":
                inputs = [self.values[str(name)] for name in node.inputs]
                self._assert(inputs, {**node.attrs, **_labels(node)})
            else:
                self._node(node)

    def _branch_or_loop(self, node: Node) -> None:
        first, (condition, *state) = node.blocks[0], (self.values[str(v)] for v in node.inputs)
        if node.op == "if" and self.graph.inputs and node.inputs[0] not in self.varying:
            condition = self._unfoldable(condition)
        kinds = first.inputs if node.op == "while" else first.outputs  # for results without a name
        names = [own or kind for kind, own in itertools.zip_longest(kinds, node.outputs)]
        types = [_tensor(self.graph.types[name]) for name in names]
        # Paddle's predictor drops a block whose results nobody reads, even with an assert in it.
        # So such a block also returns `True`, and an assert after the block reads it.
        flags = [self._number(True, _FLAG)] if node.checks else []
        carried = flags if node.op == "while" else []
        inputs = [condition, *self._copies([*state, *carried])]
        regions = [self._region(block, carried, flags) for block in node.blocks]
        results = self._op(node.op, inputs, types + [f["TT"] for f in flags], _labels(node))
        self.ops[-1]["regions"] = regions
        self.values.update(zip(map(str, node.outputs), results, strict=False))
        if flags:
            self._assert(results[-1:], {})

    def _unfoldable(self, condition: Json) -> Json:
        """Make a constant condition depend on an input, because Paddle's predictor fails on a
        branch whose condition is constant.
        """
        some_input = self.values[self.graph.inputs[0]]
        (count,) = self._op("numel", [some_input], [_tensor(Type("int64", ()))], {})
        (always,) = self._op("equal", [count, count], [_tensor(_FLAG)], {})
        return self._op("logical_and", [condition, always], [condition["TT"]], {})[0]

    def _region(self, block: Block, more_inputs: list[Json], more_outputs: list[Json]) -> Json:
        types = [_tensor(self.graph.types[name]) for name in block.inputs]
        types += [value["TT"] for value in more_inputs]
        args = [{"%": -self._new_value(kind)["%"], "TT": kind} for kind in types]  # all negative
        self.values.update(zip(block.inputs, args, strict=False))
        outer, self.ops, number = self.ops, [], next(self.regions)
        self._nodes(block.nodes)
        outputs = [*(self.values[name] for name in block.outputs), *more_outputs]
        self._op("2.yield", self._copies(outputs), [], {})
        inner, self.ops = self.ops, outer
        written = {"#": f"block_{number}", "args": [{"#": a["%"], "TT": a["TT"]} for a in args]}
        return {"#": f"region_{number}", "blocks": [written | {"ops": inner}]}

    def _copies(self, values: Sequence[Json]) -> list[Json]:
        """Copy the values that enter or leave a block. Paddle may overwrite or free such a value,
        even if it is a weight.
        """
        return [self._op("assign", [value], [value["TT"]], {})[0] for value in values]

    def _assert(self, inputs: Sequence[Json], attrs: Mapping[str, Any]) -> None:
        """Write an assert. Paddle needs a single value as its condition."""
        condition, *shown = inputs
        if _type_of(condition).shape != ():
            whole = {"axis": [], "keepdim": False}
            (condition,) = self._op("all", [condition], [_tensor(_FLAG)], whole)
        (listed,) = self._op("0.combine", shown, [_list_of(shown)], {})
        self._op("assert", [condition, listed], [], attrs)
        self.ops[-1]["A"].append(_named("summarize", _attribute(20, "i64")))

    def _node(self, node: Node) -> None:
        """Write any of phi's ops, with all the attributes and results that a file gives it."""
        op, given = node.op, {**_defaults(node.op), "is_test": True, **node.attrs}
        if op == "full" and node.computed:
            op = "full_with_tensor"
        if op in ("slice", "strided_slice"):  # needed for x[i] when i is computed and is -1
            given["infer_flags"] = [-1 if node.computed else 1] * len(given["axes"])
        facts = schema(op)
        if facts is None:
            raise Unimplemented(f"Paddle's files have no op {op}.")
        attrs = {attr.name: given.get(attr.name, _default(attr)) for attr in facts.attrs}
        attrs |= ops.ONLY_IN_FILES.get(op, {})
        outputs = list(node.outputs)
        if op == "rnn":  # the final states stand between two results for training
            states = [*outputs[1:], None, None][: 1 + (node.inputs[2] is not None)]
            outputs = [outputs[0], None, *states, None]
        kinds = [self.graph.types[name] if name else None for name in outputs]
        own = kinds[0].dtype if kinds and kinds[0] else "float32"
        as_tensors = ops.tensor_attrs(op)
        inputs = self._inputs(node, [slot for slot in facts.inputs if slot.name not in as_tensors])
        for name, kind in as_tensors.items():
            inputs.append(self._as_tensor(attrs.pop(name, given.get(name)), kind, own))
        if Node(op, (), (), attrs).computed:
            names = [name for name in attrs if Node(op, (), (), {name: attrs[name]}).computed]
            raise Unimplemented(f"In Paddle's files, the {names[0]} of {op} must be a constant.")
        attrs |= _labels(node)

        # The node lacks the results that only training reads, but the file must declare them.
        kinds += [None] * (len(facts.results) - len(kinds))
        types = _grouped([_tensor(kind or Type(own, (-1,))) for kind in kinds], facts.results)
        listed = [{"#": "0.t_vec", "D": t} if isinstance(t, list) else t for t in types]
        results = []
        for kind, value in zip(types, self._op(op, inputs, listed, attrs), strict=True):
            results += self._op("0.split", [value], kind, {}) if isinstance(kind, list) else [value]
        self.values.update(zip(map(str, outputs), results, strict=False))

    def _inputs(self, node: Node, slots: Sequence[Slot]) -> list[Json]:
        """Where an op takes a list of tensors, they are combined into one value."""
        inputs = [_ABSENT if name is None else self.values[name] for name in node.inputs]
        if node.op == "rnn":
            x, h, c, lengths, *weights = inputs
            states = self._combined([h] if c is _ABSENT else [h, c])
            name = f"dropout_state_{self.count}__non_persistable"  # the dropout's generator
            generator = self._parameter(name, Type("uint8", ()), is_saved=False)
            return [x, states, self._combined(weights), lengths, generator]
        inputs += [_ABSENT] * (len(slots) - len(inputs))
        return [self._combined(g) if isinstance(g, list) else g for g in _grouped(inputs, slots)]

    def _as_tensor(self, attr: Any, kind: str, own: str) -> Json:
        """Convert an attribute to an input tensor. ``own`` is the dtype of the op's result."""
        if kind in ops.LISTS:
            return _ABSENT if attr is None else self._list(attr, kind)
        if kind == ops.REAL and isinstance(attr, Computed):  # Paddle reads it from any dtype
            return self.values[attr.value]
        real = "float64" if own in ("float64", "int64", "int32") else "float32"
        dtype = {ops.OWN: own, ops.REAL: real}.get(kind, kind)
        return _ABSENT if attr is None else self._number(attr, Type(dtype, (1,)))

    def _list(self, attr: Any, kind: str) -> Json:
        dtype = ops.LISTS[kind]
        if isinstance(attr, Computed):
            value = self._cast(self.values[attr.value], dtype)
            if kind != ops.EACH:
                return value
            (length,) = _type_of(value).shape or (1,)
            entries = [_tensor(Type(dtype, ()))] * length
            return self._op("unbind", [value], [{"#": "0.t_vec", "D": entries}], {"axis": 0})[0]
        result = [_tensor(Type(dtype, (len(attr),)))]
        if kind == ops.INTS and not any(isinstance(entry, Computed) for entry in attr):
            return self._whole_numbers(attr)
        listed = self._combined([self._number(entry, Type(dtype, ())) for entry in attr])
        if kind == ops.EACH or listed is _ABSENT:
            return listed
        return self._op("stack", [listed], result, {"axis": 0})[0]

    def _whole_numbers(self, numbers: Sequence[int]) -> Json:
        attrs = {"value": numbers, "dtype": int64, "place": CPU}
        return self._op("full_int_array", [], [_tensor(Type("int64", (len(numbers),)))], attrs)[0]

    def _number(self, number: Any, kind: Type) -> Json:
        """A constant or a computed number, as a tensor of this type."""
        if not isinstance(number, Computed):
            attrs = {"shape": kind.shape, "value": number, "dtype": kind.dtype, "place": CPU}
            return self._op("full", [], [_tensor(kind)], attrs)[0]
        value = self._cast(self.values[number.value], kind.dtype)
        if kind.shape or _type_of(value).shape == ():  # a scalar is accepted for one element
            return value
        return self._op("reshape", [value, self._whole_numbers([])], [_tensor(kind)], {})[0]

    def _cast(self, value: Json, dtype: str) -> Json:
        if (kind := _type_of(value)).dtype == dtype:
            return value
        return self._op("cast", [value], [_tensor(Type(dtype, kind.shape))], {"dtype": dtype})[0]

    def _combined(self, values: Sequence[Json]) -> Json:
        if all(value is _ABSENT for value in values):
            return _ABSENT
        return self._op("0.combine", values, [_list_of(values)], {})[0]

    def _parameter(self, name: str, kind: Type, is_saved: bool = True) -> Json:
        value = self._new_value(_tensor(kind))
        flags = {"A": [0, 1, 1, name], "OA": [int(is_saved), 1, 0], "DA": [], "QA": []}
        self.parameters.append({"#": "p", **flags, "O": value})
        return value

    def _op(
        self, op: str, inputs: Sequence[Json], types: Sequence[Json], attrs: Mapping[str, Any]
    ) -> list[Json]:
        facts, results = schema(op), list(map(self._new_value, types))
        widths = {attr.name: attr.type.removesuffix("[]") for attr in facts.attrs} if facts else {}
        widths |= {"shape": "intarray"} if op in ("data", "full") else {}
        self.ops.append(
            {
                "#": op if "." in op else f"1.{ops.FILE_NAMES.get(op, op)}",
                "A": [_named(n, _attribute(attr, widths.get(n))) for n, attr in attrs.items()],
                "I": [{"%": value["%"]} for value in inputs],
                "O": results,
                "OA": [_named("stop_gradient", _attribute([True] * len(results)))]
                if results
                else [],
            }
        )
        return results

    def _new_value(self, kind: Json) -> Json:
        self.count += 1
        return {"%": self.count, "TT": kind}


def _varying(graph: Graph) -> set[str | None]:
    """The values that are computed from an input by ops without blocks."""
    values = set[str | None](graph.inputs)
    for node in walk(graph.nodes):
        if not node.blocks and not values.isdisjoint(node.reads()):
            values.update(node.outputs)
    return values


@functools.cache
def _defaults(op: str) -> dict[str, Any]:
    """Our default for each attribute of the op. It is not always the same as phi's default."""
    parameters = inspect.signature(CALLS[op]).parameters.values() if op in CALLS else ()
    named = [p for p in parameters if p.kind is p.KEYWORD_ONLY]
    return {p.name: p.default for p in named if p.default not in (p.empty, None, ())}


def _default(attr: Attr) -> Any:
    """A value for an attribute that the node lacks. It has no effect, so only its type matters."""
    if not attr.is_required:
        return attr.default
    return [] if "[]" in attr.type else {"str": "", "dtype": None, "place": None}.get(attr.type, 0)


def _grouped(flat: Sequence[Json], slots: Sequence[Slot]) -> list[Any]:
    """Split a flat list of values among the slots. A single slot takes one value, and the list
    slots share the rest equally.
    """
    lists = sum(slot.is_list for slot in slots)
    length, rest = (len(flat) - len(slots) + lists) // (lists or 1), iter(flat)
    return [[next(rest) for _ in range(length)] if s.is_list else next(rest) for s in slots]


def _tensor(kind: Type) -> Json:
    element = {"#": f"0.t_{ops.ELEMENTS[kind.dtype]}"}
    return {"#": "0.t_dtensor", "D": [element, kind.shape, "NCHW", [], 0]}


def _type_of(value: Json) -> Type:
    element, shape = value["TT"]["D"][:2]
    return Type(ops.DTYPES[element["#"].removeprefix("0.t_")], shape)


def _list_of(values: Sequence[Json]) -> Json:
    return {"#": "0.t_vec", "D": [value["TT"] for value in values]}


def _labels(node: Node) -> Json:
    """Paddle's assert has no message, but outside of blocks its error shows the call stack."""
    labels: Json = {"struct_name": f"/{node.source}/"} if node.source else {}
    return labels | ({"op_callstack": [node.attrs["message"]]} if "message" in node.attrs else {})


def _named(name: str, attribute: Json) -> Json:
    return {"AT": attribute, "N": name.removesuffix("_")}


def _attribute(attr: Any, width: str | None = None) -> Json:
    if width == "place":
        return {"#": "1.a_place", "D": [int(attr == CPU), 0, ""]}
    if width == "dtype":
        is_given = attr and not str(attr).lower().startswith("undefined")
        return {"#": "1.a_dtype", "D": as_dtype(attr).name if is_given else "Undefined(ALL_DTYPE)"}
    if width == "intarray":
        return {"#": "1.a_intarray", "D": list(attr)}
    if isinstance(attr, list | tuple):
        return {"#": "0.a_array", "D": [_attribute(entry, width) for entry in attr]}
    if width == "bool" or (width is None and isinstance(attr, bool)):
        return {"#": "0.a_bool", "D": bool(attr)}
    if isinstance(attr, str):
        return {"#": "0.a_str", "D": attr}
    width = "f64" if width == "scalar" else width or "i32"
    number = float(attr) if width[0] == "f" else int(attr)
    if not math.isfinite(number):  # JSON has no such numbers
        return {"#": f"0.a_{width}", "VD": _NOT_FINITE[repr(number)]}
    return {"#": f"0.a_{width}", "D": number}
