"""Reading Paddle 3's ``.json``: ops of its intermediate representation, PIR, with numbered values.

The keys are short. ``#`` names an op or a type, ``%`` numbers a value, ``I`` and ``O`` are inputs
and results, ``A`` is the attributes, ``TT`` a result's type, and ``D`` the data of anything.
"""

import itertools
from typing import Any

from paddle_ref.inference.formats.builder import UNKNOWN, Builder, Damaged, checked_type
from paddle_ref.inference.formats.pir_ops import EACH, ELEMENTS, INTS, tensor_attrs
from paddle_ref.inference.graph import Graph, Type

_DTYPES = {short: name for name, short in ELEMENTS.items()}


def read_pir(document: Any) -> Graph:
    if not isinstance(document, dict) or document.get("base_code", {}).get("magic") != "pir":
        raise Damaged("is JSON, but not a program that Paddle exported.")
    reader = _Reader()
    for block in document["program"]["regions"][0]["blocks"]:
        reader.read_block(block, "")
    return reader.graph.finish()


class _Reader:
    def __init__(self) -> None:
        self.graph = Builder()
        self.values: dict[int, Any] = {0: None}  # a value's name, or a list of names
        self.numbers = itertools.count()

    def read_block(self, block: Any, inside: str) -> None:
        for op in block["ops"]:
            if op["#"] == "p":
                self.read_parameter(op)
            else:
                self.read_op(op, inside)

    def read_parameter(self, op: Any) -> None:
        name, type = op["A"][3], _type(op["O"]["TT"])
        is_stored = not name.endswith("__non_persistable")  # a recurrent layer's dropout state
        value = self.graph.new_source(self.graph.parameters, name, type) if is_stored else None
        self.values[op["O"]["%"]] = value

    def read_op(self, op: Any, inside: str) -> None:
        dialect, _, name = op["#"].partition(".")
        attrs = {entry["N"]: _attribute(entry["AT"]) for entry in op["A"]}
        source = f"op {next(self.numbers)}{inside}"
        source = (
            f"{layer}, {source}" if (layer := attrs.get("struct_name", "").strip("/")) else source
        )
        if undefined := [each["%"] for each in op["I"] if each["%"] not in self.values]:
            raise Damaged(
                f"is damaged: {name} ({source}) reads the undefined value {undefined[0]}."
            )
        inputs = [self.values[each["%"]] for each in op["I"]]
        for block in (block for region in op.get("regions", ()) for block in region["blocks"]):
            # The ops of a branch or a loop are listed before it, for those who only look at them.
            self.values.update(zip((arg["#"] for arg in block["args"]), inputs[1:], strict=False))
            self.read_block(block, f" inside {name}")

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
            case _:
                results = [self.new_value(each["%"], each["TT"]) for each in op["O"]]
                self.add(name, inputs, results, attrs, source)
                if name.endswith("_") and name != "batch_norm_":  # later readers see the change
                    self.values[op["I"][name == "assign_out_"]["%"]] = results[0]
        self.values.update(zip((each["%"] for each in op["O"]), results, strict=False))
        self.values[0] = None

    def new_value(self, number: Any, type: Any) -> Any:
        if type["#"].endswith("t_vec"):
            return [self.new_value(f"{number}.{i}", each) for i, each in enumerate(type["D"])]
        return self.graph.new_value(f"%{number}", _type(type))

    def add(
        self, name: str, inputs: list[Any], results: list[Any], attrs: dict[str, Any], source: str
    ) -> None:
        op = name.removesuffix("_")
        if name != op and op != "batch_norm" and inputs[0] in self.graph.parameters:
            attrs["overwrites_parameter"] = True  # it would carry over from one run to the next
        for attribute, kind in reversed(tensor_attrs(op).items()):
            if (value := inputs.pop()) is not None:
                fold = self.graph.numbers if kind in (INTS, EACH) else self.graph.number
                attrs[attribute] = fold(value)
        if op == "rnn":
            x, states, weights, lengths, _ = inputs
            inputs, results = [x, [*states, None][:2], lengths, weights], results[:3:2]
        elif name == "assign_value_":  # its input is only the memory to fill
            self.graph.drop_if_unread(inputs.pop())
        elif name == "assign_out_":
            op, inputs = "assign", inputs[:1]
        self.graph.add(op, _flat(inputs), _flat(results), attrs, source)


def _flat(values: list[Any]) -> list[str | None]:
    return [v for each in values for v in (_flat(each) if isinstance(each, list) else [each])]


def _type(type: Any) -> Type:
    if not type["#"].endswith(("t_dtensor", "t_dtensor_array", "t_selected_rows")):
        return UNKNOWN
    element, shape = type["D"][:2]
    name = element["#"].partition("t_")[2]
    return checked_type(_DTYPES.get(name, name), shape if type["#"].endswith("dtensor") else None)


def _attribute(attribute: Any) -> Any:
    if "VD" in attribute:  # JSON has no infinity and no NaN
        return float(attribute["VD"])
    kind, data = attribute["#"].partition(".")[2], attribute.get("D")
    if kind == "a_array":
        return [_attribute(each) for each in data]
    return data[1] if kind == "a_scalar" else data
