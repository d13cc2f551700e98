"""Deciding when a predictor makes a plan, uses one, or runs its graph op by op."""

import threading
from collections import OrderedDict
from collections.abc import Mapping
from typing import Any

from paddle_ref.core.place import CPU
from paddle_ref.dispatch.events import LISTENERS
from paddle_ref.dispatch.hints import current_hint
from paddle_ref.dispatch.registry import CHOICES
from paddle_ref.eager.tensor import Tensor
from paddle_ref.inference.control import OWN_CALLS
from paddle_ref.inference.executor import Executor
from paddle_ref.inference.plan import Arena, Plan, ShapeChanged
from paddle_ref.packed.threads import allowed_threads

MOST_SHAPES = 16
_ON_ARRAYS = OWN_CALLS.keys() - {"assert"}  # a tensor array has no fixed place in memory


class Planner:
    """Each predictor has its own, because a plan owns the memory that it works in."""

    def __init__(self, executor: Executor) -> None:
        self.executor, self._lock = executor, threading.Lock()
        is_straight = not any(node.blocks or node.op in _ON_ARRAYS for node in executor.graph.nodes)
        self._can_plan = executor.place == CPU and is_straight
        self._plans: OrderedDict[Any, Plan | None] = OrderedDict()  # None for shapes seen once
        self._arena = Arena()

    def run(self, inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """A listener must get an event for every op, so with one the graph runs op by op."""
        if self._can_plan and not LISTENERS and self._lock.acquire(blocking=False):
            try:
                if plan := self._planned_run(inputs):
                    return plan.outputs()
            except ShapeChanged:
                self._can_plan = False
                self.forget()
            finally:
                self._lock.release()
        return self.executor.run(inputs)

    def forget(self) -> int:
        """Drop all plans, and return the bytes that they held."""
        arena, self._arena, self._plans = self._arena, Arena(), OrderedDict()
        return sum(map(len, arena.blocks))

    def _planned_run(self, inputs: Mapping[str, Tensor]) -> Plan | None:
        """Planning takes time, so it waits until the same shapes come for the second time."""
        # Changing a setting clears CHOICES, which also removes this mark.
        settings = CHOICES.setdefault(("plans",), object()), current_hint.get(), allowed_threads()
        question = settings, *((each._dense.shape, each.dtype) for each in inputs.values())
        is_known = question in self._plans
        if plan := self._plans.pop(question, None):
            self._plans[question] = plan
            plan.run(inputs)
            return plan
        plan = self._new_plan(inputs) if is_known else None
        self._plans[question] = plan
        if len(self._plans) > MOST_SHAPES:
            self._plans.popitem(last=False)
        return plan

    def _new_plan(self, inputs: Mapping[str, Tensor]) -> Plan:
        """All plans share one arena. If it is too small, a new one takes its place."""
        blocks = len(self._arena.blocks)
        plan = Plan(self.executor, inputs, self._arena)
        if not 0 < blocks < len(self._arena.blocks):
            return plan
        del plan
        self._plans, self._arena = OrderedDict.fromkeys(self._plans), Arena()
        return Plan(self.executor, inputs, self._arena)
