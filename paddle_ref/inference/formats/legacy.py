"""Reading Paddle 2's ``.pdmodel``: blocks of variables, and ops whose arguments are named slots."""

from collections import ChainMap
from collections.abc import Iterator
from typing import Any

from paddle_ref.inference.formats.builder import UNKNOWN, Builder, Damaged, checked_type
from paddle_ref.inference.formats.legacy_ops import Rule, dtype_named, modernised, rule_for
from paddle_ref.inference.formats.messages import new_message
from paddle_ref.inference.graph import Graph, Type

_DENSE_TENSOR = 7  # among the kinds of variable
_WITH_BLOCKS = {"conditional_block": "if", "conditional_block_infer": "if"}
# The field that holds an attribute, in the order of the kinds of attribute.
_FIELDS = """
    int float string ints floats strings bool bools block long blocks longs doubles variable
    variables double scalar scalars
"""
FIELDS = _FIELDS.split()


def read_legacy(content: bytes) -> Graph:
    from google.protobuf.message import DecodeError

    program = new_message("Program")
    try:
        program.ParseFromString(content)
    except DecodeError:
        if content.startswith(b"\n") and b"\x08\x00\x10" in content[:10]:
            raise Damaged("is cut short or damaged: it is not a whole .pdmodel.") from None
        program.Clear()
    if not program.blocks:
        raise Damaged("is neither a .json nor a .pdmodel program.")
    return _Reader(program.blocks).read()


class _Reader:
    def __init__(self, blocks: Any) -> None:
        self.graph, self.blocks = Builder(), blocks
        self.unread = set(range(len(blocks)))
        self.stored: set[str] = set()
        self.arrays = {v.name for block in blocks for v in block.vars if v.type.HasField("array")}

    def read(self) -> Graph:
        main = self.blocks[0]
        types = {variable.name: _type(variable) for variable in main.vars}
        for variable in main.vars:
            if variable.persistable and variable.type.kind == _DENSE_TENSOR:
                self.add_source(self.graph.parameters, variable.name, types)
        for feed in _by_column(main, "feed"):
            self.add_source(self.graph.inputs, feed.outputs[0].variables[0], types)
        self.stored.update(self.graph.parameters)
        self.read_block(0, ChainMap(), "")
        for fetch in _by_column(main, "fetch"):
            name = fetch.inputs[0].variables[0]
            if name not in self.graph.variables:
                raise Damaged(f"is damaged: no op computes the output {name}.")
            self.graph.add_output(name, self.graph.variables[name])
        return self.graph.finish()

    def add_source(self, kind: list[str], name: str, types: dict[str, Type]) -> None:
        self.graph.variables[name] = self.graph.new_source(kind, name, types[name])

    def read_block(self, index: int, outer: ChainMap[str, Type], inside: str) -> None:
        if index not in self.unread:
            raise Damaged(f"is damaged: block {index} is missing or is used twice.")
        self.unread.remove(index)
        block = self.blocks[index]
        types = outer.new_child({variable.name: _type(variable) for variable in block.vars})
        for number, op in enumerate(block.ops):
            if op.type in ("feed", "fetch"):
                continue
            source = f"op {number}{inside}"
            if _blocks_of(op):
                self.read_with_blocks(op, types, source)
            else:
                self.read_op(op, types, source)

    def read_with_blocks(self, op: Any, types: ChainMap[str, Type], source: str) -> None:
        """Read a branch or a loop. In this format, its block has no inputs and no results, but
        overwrites the variables outside it.
        """
        name, (index,) = _WITH_BLOCKS.get(op.type, op.type), _blocks_of(op)
        slots = [slot for slot in op.inputs if slot.name in ("Cond", "Condition")]
        condition = [variable for slot in slots for variable in slot.variables]
        changed = list(dict.fromkeys(self.written_outside(index)))
        for variable in changed:
            self.value_of(variable, types)

        def body() -> list[str]:
            self.read_block(index, types, f" inside {name}")
            return [self.value_of(variable, types) for variable in condition if name == "while"]

        inputs = [self.value_of(variable, types) for variable in condition]
        blocks: list[Any] = [({}, body), ({}, list)] if name == "if" else [({}, body)]
        self.graph.add_with_blocks(name, inputs, [], blocks, changed, source)

    def written_outside(self, index: int) -> Iterator[str]:
        block = self.blocks[index]
        own = {variable.name for variable in block.vars}
        for op in block.ops:
            names = [name for inner in _blocks_of(op) for name in self.written_outside(inner)]
            if not _blocks_of(op):
                names = [name for slot in op.outputs for name in slot.variables]
            yield from (name for name in names if name not in own)

    def value_of(self, name: str, types: ChainMap[str, Type]) -> str:
        """The current value of a variable. Before its first write, an array is empty and a tensor
        has no content.
        """
        if name not in self.graph.variables:
            self.graph.variables[name] = value = self.graph.new_value(
                name, types.get(name, UNKNOWN)
            )
            self.graph.add(
                "create_array" if name in self.arrays else "unwritten", [], [value], {}, name
            )
        return self.graph.variables[name]

    def read_op(self, op: Any, types: ChainMap[str, Type], source: str) -> None:
        slots = {slot.name: list(slot.variables) for slot in op.inputs if slot.variables}
        results = {slot.name: list(slot.variables) for slot in op.outputs if slot.variables}
        rule = rule_for(op.type, list(slots), list(results))
        written = [name for slot in rule.outputs for name in results.get(slot, [])]
        source = f"{written[0]}, {source}" if written else source

        def read(name: str) -> Any:
            if (
                name not in self.graph.variables
                and name not in self.arrays
                and len(self.blocks) == 1
            ):
                raise Damaged(
                    f"is damaged: {op.type} ({source}) reads {name}, which nothing wrote."
                )
            return self.value_of(name, types)

        if op.type == "write_to_array":
            slots["Array"] = written
        elif op.type in ("slice", "assign") and (first := slots[rule.inputs[0]][0]) in self.arrays:
            if op.type == "assign":
                self.graph.variables[written[0]] = read(first)
                return
            rule = rule._replace(op="slice_array" if written[0] in self.arrays else "array_read")

        attrs = {rule.renamed.get(a.name, a.name): self.attribute(a, read) for a in op.attrs}
        attrs.pop("-", None)
        given = {
            slot: list(map(read, names)) for slot, names in slots.items() if slot not in rule.unused
        }
        inputs = self.inputs(rule, given, attrs)
        if not self.stored.isdisjoint(written):
            attrs["overwrites_parameter"] = True  # it would carry over from one run to the next
        outputs = [self.graph.new_value(name, types.get(name, UNKNOWN)) for name in written]
        self.graph.variables.update(zip(written, outputs, strict=True))
        modernised(self.graph, op.type, rule.op, inputs, outputs, attrs, source)

    def inputs(self, rule: Rule, given: dict[str, Any], attrs: dict[str, Any]) -> list[str | None]:
        """Return the inputs in order. An input that overrides an attribute is moved to
        ``attrs``.
        """
        inputs = [value for slot in rule.inputs for value in given.pop(slot, [None])]
        for slot, attribute in rule.tensor_attributes.items():
            if (values := given.pop(slot, None)) and None not in values:
                if attribute.endswith("[each]"):
                    value = self.graph.numbers(values)
                else:
                    is_list = attribute.endswith("[]")
                    value = (self.graph.numbers if is_list else self.graph.number)(values[0])
                attrs[attribute.partition("[")[0]] = value
        attrs |= dict.fromkeys(given, "a tensor")  # so that a slot that we do not know is reported
        return inputs

    def attribute(self, attribute: Any, read: Any) -> Any:
        field = FIELDS[attribute.kind]
        value = getattr(attribute, field)
        match field:
            case "variable":
                is_list = attribute.name in ("axes", "dim", "ksize", "output_size", "paddings")
                return (self.graph.numbers if is_list else self.graph.number)(read(value))
            case "variables":
                return self.graph.numbers(list(map(read, value)))
            case "scalar":
                return _scalar(value)
            case "scalars":
                return list(map(_scalar, value))
        return list(value) if field.endswith("s") else value


def _blocks_of(op: Any) -> list[int]:
    return [attribute.block for attribute in op.attrs if FIELDS[attribute.kind] == "block"]


def _by_column(block: Any, type: str) -> list[Any]:
    ops = [op for op in block.ops if op.type == type]
    return sorted(ops, key=lambda op: [each.int for each in op.attrs if each.name == "col"])


def _scalar(scalar: Any) -> Any:
    return getattr(scalar, {1: "bool", 2: "long"}.get(scalar.kind, "double"))


def _type(variable: Any) -> Type:
    is_dense = variable.type.kind == _DENSE_TENSOR
    if not is_dense and not variable.type.HasField("array"):
        return UNKNOWN
    tensor = (variable.type.dense if is_dense else variable.type.array).tensor
    return checked_type(dtype_named(tensor.dtype), list(tensor.shape) if is_dense else None)
