"""Which parameter a saved piece of optimizer state belongs to.

The file names each owner, as in ``linear_3.w_0``. Those numbers count all layers that the process
has made. So a model that is built again has other numbers, but they are in the same order.
"""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from paddle_ref.core.errors import Mismatch
from paddle_ref.eager.tensor import Tensor

Shapes = Mapping[str, Sequence[int]]  # of the owners in a file
Named = dict[str, Tensor]

_NUMBER = re.compile(r"(?<=[_@])\d+")
_COPY = re.compile(r"_deepcopy(_\d+)?|@\d+")


def by_name(parameters: Sequence[Tensor]) -> Named:
    """If a user gave several parameters one name, all but the last get their position added."""
    last = {parameter.name: parameter for parameter in parameters}
    return {
        p.name if last[p.name] is p else f"{p.name}@{position}": p
        for position, p in enumerate(parameters)
    }


def matched(shapes: Shapes, parameters: Sequence[Tensor], order: Sequence[str]) -> Named:
    """The parameter of each owner. ``order`` lists the saved optimizer's parameters, if known."""
    named = by_name(parameters)
    if len(order) == len(named) and set(shapes) <= set(order) != set(named):
        return {name: p for name, p in zip(order, named.values(), strict=True) if name in shapes}
    if order or any(re.search(r"_deepcopy_\d|@\d", owner) for owner in shapes):
        return _by_numbers(shapes, named)
    # The first release did not number copies, so each overwrote the state of the one before.
    old_names = {p: re.sub(r"(?<=_deepcopy)_\d+", "", p.name) for p in parameters}
    survivors = {name: p for p, name in old_names.items()}
    found = _by_numbers(shapes, survivors)
    shared = {old_names[p] for p in found.values()}
    if lost := [p for p, name in old_names.items() if name in shared and survivors[name] is not p]:
        warnings.warn(
            f"This optimizer state has lost the entries of {len(lost)} parameters, such as "
            f"{lost[0].name}: it was saved while copies of a layer shared one name. Their state "
            "starts again from zero.",
            stacklevel=4,
        )
    return found


def is_ambiguous(shapes: Shapes, named: Named) -> bool:
    """Whether these owners could be taken for other parameters, once the numbers have changed."""
    groups = _by_kind(named)
    for kind, owners in _by_kind(shapes).items():
        names = groups[kind]
        if len(owners) < len(names):
            has_copies = any(_COPY.search(name) for name in names)
            if has_copies or len(_shifts(owners, names, shapes, named)) > 1:
                return True
    return False


def _by_numbers(shapes: Shapes, named: Named) -> Named:
    found: Named = {}
    groups = _by_kind(named)
    for kind, owners in _by_kind(shapes).items():
        names = groups[kind]
        trained = [name for name in names if not named[name].stop_gradient]
        if set(owners) <= set(names):
            ways = [owners]
        elif len(owners) == len(names):
            ways = [names]
        else:  # some parameters are frozen, or have never had a gradient
            ways = _shifts(owners, names, shapes, named)
            ways = [trained] if len(ways) != 1 and len(owners) == len(trained) else ways
        if len(ways) != 1:
            problem = "could belong to several" if ways else "does not correspond to any"
            raise Mismatch(
                f"The saved state of {owners[0]} {problem} of this optimizer's {len(named)} "
                "parameters. Build the model as it was built then, first in a new process."
            )
        found |= {owner: named[name] for owner, name in zip(owners, ways[0], strict=True)}
    return found


def _by_kind(names: Iterable[str]) -> defaultdict[str, list[str]]:
    """Names that differ only in numbers, sorted by those. Copies keep the order that they had."""
    groups = defaultdict(list)
    for name in sorted(names, key=lambda name: _numbers(_COPY.sub("", name))):
        groups[_NUMBER.sub("", _COPY.sub("", name))].append(name)
    return groups


def _shifts(owners: list[str], names: list[str], shapes: Shapes, named: Named) -> list[list[str]]:
    """Each way to turn all ``owners`` into ``names`` by adding the same amount to their numbers."""
    by_numbers = {_numbers(name): name for name in names}
    ways = []
    for start in by_numbers:
        shift = [new - old for new, old in zip(start, _numbers(owners[0]), strict=False)]
        moved = [tuple(map(sum, zip(_numbers(owner), shift, strict=False))) for owner in owners]
        way = [by_numbers[numbers] for numbers in moved if numbers in by_numbers]
        if [named[name].shape for name in way] == [shapes[owner] for owner in owners]:
            ways.append(way)
    return ways


def _numbers(name: str) -> tuple[int, ...]:
    return tuple(map(int, _NUMBER.findall(name)))
