"""Cutting a graph into the largest connected groups that can each run as one op.

A group runs from start to end without a pause. So no path may leave a group and come back to it:
that would be a cycle, in which the group waits for an op that waits for the group.
"""

import heapq
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from graphlib import TopologicalSorter

from paddle_ref.inference.graph import Graph, Node

# A search that has followed this many edges gives up, and the two groups stay separate. That is
# always safe, and it keeps the time linear in the size of the graph.
LONGEST_SEARCH = 200


@dataclass(eq=False)
class Group:
    """Some ops, by their positions in the graph. The dicts are sets that keep their order."""

    positions: list[int]
    is_chosen: bool
    before: dict["Group", None] = field(default_factory=dict)
    after: dict["Group", None] = field(default_factory=dict)


def partition(graph: Graph, is_chosen: Callable[[Node], bool]) -> list[Group]:
    """Merge connected chosen ops into groups, and return the groups in a valid execution order.

    An op that is not chosen forms a group of its own.
    """
    group_at: list[Group] = []
    written_at: dict[str, int] = {}
    for position, node in enumerate(graph.nodes):
        group_at.append(Group([position], is_chosen(node)))
        sources = [written_at[value] for value in node.reads() if value in written_at]
        for source in sources:
            _connect(group_at[source], group_at[position])
        for source in sources:
            a, b = group_at[source], group_at[position]
            if a is not b and a.is_chosen and b.is_chosen and not has_detour(a, b):
                _merge(a, b, group_at)
        written_at.update((value, position) for value in node.outputs if value)
    return _in_running_order(list(dict.fromkeys(group_at)))


def has_detour(first: Group, second: Group) -> bool:
    """Whether a path through some third group may lead from ``first`` to ``second``."""
    forwards = _may_reach(first, second, lambda group: group.after)
    return forwards and _may_reach(second, first, lambda group: group.before)


def _may_reach(start: Group, goal: Group, neighbours: Callable[[Group], dict[Group, None]]) -> bool:
    seen, waiting, steps = {start, goal}, deque([start]), 0
    while waiting:
        group = waiting.popleft()
        for other in neighbours(group):
            steps += 1
            if steps > LONGEST_SEARCH or (other is goal and group is not start):
                return True
            if other not in seen:
                seen.add(other)
                waiting.append(other)
    return False


def _connect(first: Group, second: Group) -> None:
    if first is not second:
        first.after[second] = second.before[first] = None


def _merge(a: Group, b: Group, group_at: list[Group]) -> None:
    """The smaller group moves into the larger, so that no op has to move often."""
    small, large = sorted([a, b], key=lambda g: len(g.positions) + len(g.before) + len(g.after))
    for earlier in small.before:
        del earlier.after[small]
        _connect(earlier, large)
    for later in small.after:
        del later.before[small]
        _connect(large, later)
    large.positions += small.positions
    for position in small.positions:
        group_at[position] = large


def _in_running_order(groups: list[Group]) -> list[Group]:
    """Stay as close as possible to the model's own order, which keeps few values alive at once."""
    sorter = TopologicalSorter({group: group.before for group in groups})
    sorter.prepare()
    ready: list[tuple[int, Group]] = []
    ordered = []
    while sorter.is_active():
        for group in sorter.get_ready():
            group.positions.sort()
            heapq.heappush(ready, (group.positions[-1], group))
        ordered.append(heapq.heappop(ready)[1])
        sorter.done(ordered[-1])
    return ordered
