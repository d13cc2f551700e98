"""Reading Paddle 3's ``.json``: ops of its intermediate representation, PIR, with numbered values.

The keys are short. ``#`` names an op or a type, ``%`` numbers a value, ``I`` and ``O`` are inputs
and results, ``A`` is the attributes, ``TT`` a result's type, and ``D`` the data of anything.
"""

import functools
import itertools
from collections.abc import Iterator
from typing import Any

from paddle_ref.core.phi import python_name
from paddle_ref.inference.formats.builder import UNKNOWN, Builder, Damaged, checked_type
from paddle_ref.inference.formats.pir_ops import DTYPES, LISTS, tensor_attrs
from paddle_ref.inference.graph import Graph, Type


def read_pir(document: Any) -> Graph:
    if not isinstance(document, dict) or document.get("base_code", {}).get("magic") != "pir":
        raise Damaged("is JSON, but not a program that Paddle exported.")
    reader = _Reader()
    for block in document["program"]["regions"][0]["blocks"]:
        reader.read_ops(block["ops"], "")
    return reader.graph.finish()


class _Reader:
    def __init__(self) -> None:
        self.graph = Builder()
        self.graph.variables[0] = None  # the number of an absent input
        self.aliases: dict[int, int] = {}  # an in-place op's result is the tensor that it changed
        self.stored: set[int] = set()
        self.numbers = itertools.count()

    def read_ops(self, ops: list[Any], inside: str) -> list[Any]:
        """Add the ops of a block, and return the block's results."""
        for op in ops:
            if op["#"] == "p":
                self.read_parameter(op)
            else:
                self.read_op(op, inside)
        is_yield = ops and ops[-1]["#"].endswith(".yield")
        return (
            [self.graph.variables[self.number(each)] for each in ops[-1]["I"]] if is_yield else []
        )

    def number(self, value: Any) -> int:
        return self.aliases.get(value["%"], value["%"])

    def read_parameter(self, op: Any) -> None:
        name, type = op["A"][3], _type(op["O"]["TT"])
        is_stored = not name.endswith("__non_persistable")  # a recurrent layer's dropout state
        value = self.graph.new_source(self.graph.parameters, name, type) if is_stored else None
        self.graph.variables[op["O"]["%"]] = value
        self.stored.add(op["O"]["%"])

    def read_op(self, op: Any, inside: str) -> None:
        dialect, _, name = op["#"].partition(".")
        attrs = {python_name(entry["N"]): _attribute(entry["AT"]) for entry in op["A"]}
        source = f"op {next(self.numbers)}{inside}"
        source = (
            f"{layer}, {source}" if (layer := attrs.get("struct_name", "").strip("/")) else source
        )
        if undefined := [each["%"] for each in op["I"] if each["%"] not in self.graph.variables]:
            raise Damaged(
                f"is damaged: {name} ({source}) reads the undefined value {undefined[0]}."
            )
        inputs = [self.graph.variables[self.number(each)] for each in op["I"]]

        results: list[Any]
        match dialect, name:
            case _, "data" | "feed":
                type = _type(op["O"][0]["TT"])
                results = [self.graph.new_source(self.graph.inputs, attrs["name"], type)]
            case _, "fetch" | "shadow_output":
                self.graph.add_output(attrs.get("name") or attrs["output_name"], inputs[0])
                results = inputs
            case "0", "combine":
                results = [[None if isinstance(each, list) else each for each in inputs]]
            case "0", "split":
                results = list(inputs[0])
            case "0", "slice":
                results = [inputs[0][attrs["index"]]]
            case _, "yield":
                results = []
            case _ if "regions" in op:
                results = [self.new_value(each["%"], each["TT"]) for each in op["O"]]
                self.add_with_blocks(op, inputs, results, source)
            case _:
                results = [self.new_value(each["%"], each["TT"]) for each in op["O"]]
                if target := _overwritten(op):  # later readers see the change
                    number = self.aliases[op["O"][0]["%"]] = self.number(target)
                    if number in self.stored:
                        attrs["overwrites_parameter"] = True  # it would carry over to the next run
                    self.graph.variables[number] = results[0]
                self.add(name, inputs, results, attrs, source)
        self.graph.variables.update(zip((each["%"] for each in op["O"]), results, strict=False))
        self.graph.variables[0] = None

    def add_with_blocks(self, op: Any, inputs: list[Any], results: list[Any], source: str) -> None:
        name, blocks = op["#"].partition(".")[2], []
        for block in _blocks(op):
            own = {arg["#"]: self.new_value(arg["#"], arg["TT"]) for arg in block["args"]}
            blocks.append((own, functools.partial(self.read_ops, block["ops"], f" inside {name}")))
        targets = dict.fromkeys(map(self.number, _overwritten_inside(op)))
        changed = [number for number in targets if number in self.graph.variables]
        self.graph.add_with_blocks(name, _flat(inputs), _flat(results), blocks, changed, source)

    def new_value(self, number: Any, type: Any) -> Any:
        if type["#"].endswith("t_vec"):
            return [self.new_value(f"{number}.{i}", each) for i, each in enumerate(type["D"])]
        return self.graph.new_value(f"%{number}", _type(type))

    def add(
        self, name: str, inputs: list[Any], results: list[Any], attrs: dict[str, Any], source: str
    ) -> None:
        op = name.removesuffix("_")
        for attribute, kind in reversed(tensor_attrs(op).items()):
            if (value := inputs.pop()) is not None:
                fold = self.graph.numbers if kind in LISTS else self.graph.number
                attrs[attribute] = fold(value)
        if op == "rnn":
            x, states, weights, lengths, _ = inputs
            inputs, results = [x, [*states, None][:2], lengths, weights], results[:3:2]
        elif name == "assign_value_":  # its input is only the memory to fill
            self.graph.drop_if_unread(inputs.pop())
        elif name == "assign_out_":
            op, inputs = "assign", inputs[:1]
        elif op == "slice_array_dense":
            op, attrs = "array_read", {"index": self.graph.number(inputs.pop())}
        elif op == "array_pop":  # the file always declares this result as a scalar
            self.graph.types[results[1]] = self.graph.types[results[0]]
        elif op == "assert":
            inputs, attrs = (
                [inputs[0], inputs[1] or []],
                {k: attrs[k] for k in attrs.keys() & {"message"}},
            )
        self.graph.add(op, _flat(inputs), _flat(results), attrs, source)


def _blocks(op: Any) -> Iterator[Any]:
    return (block for region in op.get("regions", ()) for block in region["blocks"])


def _overwritten(op: Any) -> Any:
    """The input that an op changes in place, if any."""
    name = op["#"].partition(".")[2]
    if name == "array_pop" or (name.endswith("_") and name != "batch_norm_"):
        return op["I"][name == "assign_out_"]
    return None


def _overwritten_inside(op: Any) -> Iterator[Any]:
    for inner in (inner for block in _blocks(op) for inner in block["ops"]):
        yield from filter(None, [_overwritten(inner)])
        yield from _overwritten_inside(inner)


def _flat(values: list[Any]) -> list[str | None]:
    return [v for each in values for v in (_flat(each) if isinstance(each, list) else [each])]


def _type(type: Any) -> Type:
    if not type["#"].endswith(("t_dtensor", "tensor_array", "t_selected_rows")):
        return UNKNOWN
    element, shape = type["D"][:2]
    name = element["#"].partition("t_")[2]
    return checked_type(DTYPES.get(name, name), shape if type["#"].endswith("dtensor") else None)


def _attribute(attribute: Any) -> Any:
    if "VD" in attribute:  # JSON has no infinity and no NaN
        return float(attribute["VD"])
    kind, data = attribute["#"].partition(".")[2], attribute.get("D")
    if kind == "a_array":
        return [_attribute(each) for each in data]
    return data[1] if kind == "a_scalar" else data
