"""From the traces of a model to one graph of Paddle's ops."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from paddle_ref.core.place import CPU
from paddle_ref.inference.graph import Graph
from paddle_ref.inference.passes.cleaning import dead_code_elimination_pass
from paddle_ref.inference.passes.target import Target
from paddle_ref.jit.bounds import require_divisors_reached, unreached_cut
from paddle_ref.jit.builder import Builder, Value
from paddle_ref.jit.constants import are_equal, from_sizes
from paddle_ref.jit.merging import CONTROL_FLOW, Unlike, Varying, merged
from paddle_ref.jit.rules import RULES
from paddle_ref.jit.stack import Untraceable, users_line
from paddle_ref.jit.trace import Step, Trace

_UNLIKE = {
    "squeeze": "which axes squeeze drops depends on the size of an input. Name those of size 1.",
    "dropout": "dropout is on, even in eval mode. Call it with training=self.training.",
}


def translate(traces: Sequence[Trace], input_names: Sequence[str]) -> Graph:
    require_divisors_reached(traces)
    return _Translation(traces).graph(input_names)


class _Translation:
    def __init__(self, traces: Sequence[Trace]) -> None:
        self.traces, self.builder = traces, Builder()
        self.moving: set[int] = set()  # the values that depend on a size

    def graph(self, input_names: Sequence[str]) -> Graph:
        builder, first = self.builder, self.traces[0]
        for value, name in enumerate(input_names):
            self._define(value, builder.declare(self._like(value), name))
        numbers = self._users_numbers()
        for position, steps in enumerate(zip(*(t.steps for t in self.traces), strict=True)):
            builder.formulas.users.update(numbers[position])
            self._translate(steps)
        builder.formulas.users.update(numbers[len(first.steps)])
        builder.line, builder.layer = users_line(), ""
        outputs = self._outputs(input_names)
        for value, line in first.conditions.items():
            if value in self.moving or self._is_remade(value):
                raise Untraceable(line, CONTROL_FLOW)
        graph = Graph(tuple(input_names), outputs, tuple(builder.nodes), builder.types)
        graph = dead_code_elimination_pass(replace(graph, weights=builder.weights), Target(CPU))
        if graph.weights:
            return graph
        # Paddle's predictor refuses a weights file without a tensor.
        unused = builder.weight(np.zeros(1, np.float32), "unused").name
        return replace(graph, parameters=(unused,), weights={unused: builder.weights[unused]})

    def _outputs(self, input_names: Sequence[str]) -> dict[str, str]:
        """Each needs an op of its own. They get the names that Paddle gives them."""
        names: list[str] = []
        for value in map(self._value, self.traces[0].outputs):
            while value.name in (*input_names, *self.builder.weights, *names):
                value = self.builder.add("assign", value, value)
            names.append(value.name)
        return {f"fetch_name_{position}": name for position, name in enumerate(names)}

    def _users_numbers(self) -> dict[int, dict[Varying, Any]]:
        """What the user's code computed from sizes, by the step before which it did."""
        numbers: dict[int, dict[Varying, Any]] = defaultdict(dict)
        for formula, (_, position) in self.traces[0].numbers.items():
            if all(formula in trace.numbers for trace in self.traces):
                number = merged([trace.numbers[formula].value for trace in self.traces])
                if isinstance(number, Varying) and self._is_made_by_ops(formula):
                    numbers[position][number] = formula
        return numbers

    def _is_made_by_ops(self, formula: Any) -> bool:
        """Numbers that were read back from ``paddle.shape(x)`` are better explained by ``x``."""
        if not isinstance(formula, tuple):
            return True
        if formula[0] in ("size", "element"):
            return not self._is_remade(formula[1])
        return all(map(self._is_made_by_ops, formula[1:]))

    def _translate(self, steps: Sequence[Step]) -> None:
        builder, step = self.builder, steps[0]
        builder.line, builder.layer = step.line, step.layer
        if step.op not in RULES:
            builder.refuse(_UNLIKE.get(step.op, f"the op {step.op} cannot be exported."))
        try:
            attrs = {name: merged([each.attrs[name] for each in steps]) for name in step.attrs}
            likes = [None if value is None else self._like(value) for value in step.outputs]
        except (Unlike, KeyError):
            builder.refuse(_UNLIKE.get(step.op, CONTROL_FLOW))
        inputs = [
            None if value is None or dtype is None else builder.cast(self._value(value), dtype)
            for value, dtype in zip(step.inputs, step.dtypes, strict=True)
        ]
        results = RULES[step.op](builder, likes if likes[1:] else likes[0], *inputs, **attrs)
        builder.doubt = builder.doubt or unreached_cut(self.traces, steps)
        if "Varying" in repr(attrs) or self.moving.intersection(step.inputs):
            self.moving.update(value for value in step.outputs if value is not None)
        results = results if isinstance(results, list) else [results]
        for value, result in zip(step.outputs, results, strict=False):
            if value is not None and result is not None:
                self._define(value, result)

    def _define(self, value: int, result: Value) -> None:
        self.builder.traced[value] = result
        self.builder.formulas.note_shape(value, result.shape)

    def _like(self, value: int) -> Value:
        seen = [trace.values[value] for trace in self.traces]
        return Value(*merged([(each.dtype, each.shape) for each in seen]))

    def _contents(self, value: int) -> list[Any]:
        return [trace.values[value].content for trace in self.traces]

    def _is_remade(self, value: int) -> bool:
        """Whether no op made it, and yet it differs between the traces."""
        contents = self._contents(value)
        return contents[0] is not None and not are_equal(contents)

    def _value(self, value: int) -> Value:
        traced = self.builder.traced
        if value not in traced and self._is_remade(value):
            self.moving.add(value)
            traced[value] = from_sizes(self.builder, self._contents(value))
        elif value not in traced:
            name = self.traces[0].values[value].name
            traced[value] = self.builder.weight(self._contents(value)[0], name)
        return traced[value]
