"""Choosing the sizes at which a model is traced.

A spec says only that an axis may vary. Which axes must be equal, and which sizes the model takes,
is found by trying. Axes that may differ have to differ, or one could be mistaken for the other.
"""

import itertools
import math
import random
from collections.abc import Iterator
from typing import NamedTuple

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.jit.bounds import bounds_in
from paddle_ref.jit.merging import require_alike
from paddle_ref.jit.running import Runner
from paddle_ref.jit.specs import Axis
from paddle_ref.jit.stack import Untraceable
from paddle_ref.jit.trace import Trace

Groups = list[list[Axis]]  # the axes in one group always have the same size

BATCHES = (2, 3, 5, 6, 4)
# Irregular sizes come first, since they tell the most. Some models take only round ones.
LADDERS = (range(33, 100), range(4, 13), range(32, 193, 32), range(4, 25, 4), range(56, 337, 56))
CHEAP = 300_000  # elements that one run may compute, for much larger sizes to be tried too
MOST_AXES = 24


class Plan(NamedTuple):
    groups: Groups
    ladder: range
    small_batches: bool

    def sizes(self, turn: int) -> dict[Axis, int]:
        """In each of five turns a group has another size."""
        sizes: dict[Axis, int] = {}
        for number, group in enumerate(self.groups):
            is_small = self.small_batches and _is_batch(group)
            ladder = range(2, 9) if is_small else self.ladder
            # Odd and even steps alternate, since strides treat them differently.
            choices = random.Random(number).sample(ladder[(turn + number) % 2 :: 2], 3)
            size = BATCHES[turn] if is_small and not number else choices[turn // 2]
            sizes |= dict.fromkeys(group, size)
        return sizes

    def turns(self) -> range:
        """The last turn is left for the check of the finished file."""
        is_simple = self.small_batches and len(self.groups) == 1 and _is_batch(self.groups[0])
        return range(2 if is_simple else len(BATCHES) - 1)


def probe(runner: Runner) -> tuple[list[Trace], dict[Axis, int]]:
    """Traces at several sizes, and one more size that none of them has."""
    axes = runner.signature.dynamic_axes()
    if not axes:
        return _alike(runner, [runner.trace({}), runner.trace({})], {}), {}
    if len(axes) > MOST_AXES:
        raise InvalidArgument(f"jit.save: at most {MOST_AXES} axes may be dynamic.")
    plan, traces = _untied(runner, *_first_that_works(runner, axes))
    traces = _alike(runner, traces, plan.sizes(0))
    for sizes in _extremes(plan, traces[0]):
        traces += _attempt(runner, [sizes]) or []
    return traces, plan.sizes(len(BATCHES) - 1)


def _alike(runner: Runner, traces: list[Trace], first_sizes: dict[Axis, int]) -> list[Trace]:
    first, second = ((len(trace.steps), len(trace.comparisons)) for trace in traces[:2])
    if first != second:  # the first call may have filled a cache
        traces = [runner.trace(first_sizes), *traces[1:]]
    require_alike(traces)
    return traces


def _first_that_works(runner: Runner, axes: list[Axis]) -> tuple[Plan, list[Trace]]:
    failures, tried = [], []
    for small_batches, ladder, groups in itertools.product([True, False], LADDERS, _guesses(axes)):
        plan = Plan(groups, ladder, small_batches)
        if (sizes := [plan.sizes(turn) for turn in plan.turns()]) in tried:
            continue
        tried.append(sizes)
        try:
            return plan, [runner.trace(each) for each in sizes]
        except Untraceable:
            raise
        except Exception as error:  # a model may refuse a size in any way
            failures.append((error, [list(array.shape) for array in runner.arrays.values()]))
            del failures[1:]
    first, shapes = failures[0]
    raise InvalidArgument(
        "jit.save: the model fails at the sizes that were tried for the axes that are None. If an "
        f"axis has one size only, put it into input_spec. For {', '.join(map(str, shapes))}, "
        f"the error is: {first}"
    ) from first


def _guesses(axes: list[Axis]) -> Iterator[Groups]:
    """All apart; tied by position; the batch and the rest; all tied."""
    for kind_of in (lambda a: a, lambda a: a[1], lambda a: a[1] > 0, lambda a: 0):
        kinds = dict.fromkeys(map(kind_of, axes))
        yield [[axis for axis in axes if kind_of(axis) == kind] for kind in kinds]


def _untied(runner: Runner, plan: Plan, traces: list[Trace]) -> tuple[Plan, list[Trace]]:
    """Split groups for as long as the model still runs."""
    for groups in _splits(plan.groups):
        finer = plan._replace(groups=groups)
        if found := _attempt(runner, [finer.sizes(turn) for turn in finer.turns()]):
            return _untied(runner, finer, found)
    return plan, traces


def _splits(groups: Groups) -> Iterator[Groups]:
    for position, group in enumerate(groups):
        for count in range(1, min(len(group) // 2, 4) + 1):
            for part in itertools.combinations(group, count):
                rest = [axis for axis in group if axis not in part]
                yield [*groups[:position], rest, *groups[position + 1 :], list(part)]


def _extremes(plan: Plan, first: Trace) -> Iterator[dict[Axis, int]]:
    """Sizes at which code tends to behave differently. The model need not take them."""
    batches = {axis for group in plan.groups if _is_batch(group) for axis in group}
    others = [group for group in plan.groups if not _is_batch(group)]
    is_cheap = sum(math.prod(seen.shape) for seen in first.values if seen.is_data) < CHEAP
    usual, bounds = plan.sizes(0), bounds_in(first)

    def beyond(least: int, most: int) -> int:
        return max([least, *(bound for bound in bounds if bound <= most)])

    yield dict.fromkeys(usual, 1)
    if others:  # large enough for the deepest feature map to grow too
        is_sequence = len(others) == 1 and len(dict(others[0])) == len(others[0])
        more = beyond(1024 if is_cheap else 192, 8192) if is_sequence else beyond(192, 1024)
        yield {axis: 1 if axis in batches else size + more for axis, size in usual.items()}
    if batches and is_cheap:
        yield {axis: size + beyond(128, 1024) * (axis in batches) for axis, size in usual.items()}


def _attempt(runner: Runner, sizes: list[dict[Axis, int]]) -> list[Trace] | None:
    try:
        return [runner.trace(each) for each in sizes]
    except Untraceable:
        raise
    except Exception:
        return None


def _is_batch(group: list[Axis]) -> bool:
    return any(axis == 0 for _, axis in group) and len({i for i, _ in group}) == len(group)
