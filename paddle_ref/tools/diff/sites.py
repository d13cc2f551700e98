"""Finds the line and the layer of the user's program that made a kernel call."""

import linecache
import sys
import weakref
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

from paddle_ref.dispatch.events import current_work
from paddle_ref.distributed import DataParallel
from paddle_ref.eager import autograd
from paddle_ref.eager.tensor import Tensor
from paddle_ref.inference.executor import current_node
from paddle_ref.nn.layer import Layer
from paddle_ref.tools.run.source import describe_node, users_name

LONGEST_LINE = 200


class Site(NamedTuple):
    op: str
    phase: str  # forward, backward or optimizer
    source: str
    layer: str | None


class Locator:
    def __init__(self, folder: Path, source: str | None = None) -> None:
        """``source`` is reported in place of a line if there is no script."""
        self.folder, self.source = folder, source
        self.code: dict[str, str] = {}  # the text of each line that ran an op
        # For each outermost layer, the full names of its layers and parameters, by their ids.
        self._names: weakref.WeakKeyDictionary[Layer, dict[int, str]] = weakref.WeakKeyDictionary()

    def locate(self, op: str, frame: FrameType | None = None, work: Any = None) -> Site:
        """The site of the current call, or of the given frame and work.

        A gradient has the line and the layer of its forward op.
        """
        work = (current_work.get() if work is None else work)[::-1]
        if origin := next((each.origin for each in work if type(each) is autograd.Node), None):
            return Site(op, "backward", origin.source, origin.layer)
        layers = [each for each in work if isinstance(each, Layer)]
        parameter = next((each for each in work if isinstance(each, Tensor)), None)
        source, phase = self.source, "forward" if parameter is None else "optimizer"
        frame = frame or sys._getframe()
        while frame:
            if frame.f_code is autograd.propagate.__code__:
                phase = "backward"
            elif not source and (name := users_name(frame.f_code.co_filename, self.folder)):
                source = f"{name}:{frame.f_lineno}"
                if source not in self.code:
                    line = linecache.getline(frame.f_code.co_filename, frame.f_lineno)
                    self.code[source] = line.strip()[:LONGEST_LINE]
            frame = frame.f_back
        return Site(op, phase, source or "unknown", self._owner(layers, parameter))

    def _owner(self, layers: list[Layer], parameter: Any) -> str | None:
        if node := current_node.get():
            return describe_node(node)
        if parameter is not None:
            known = [
                names[id(parameter)] for names in self._names.values() if id(parameter) in names
            ]
            return max(known, key=lambda name: name.count("."), default=parameter.name)
        if not layers:
            return None
        inner, kind = layers[0], type(layers[0]).__name__
        for outer in reversed(layers):  # a layer that is created inside `forward` has no parent
            if name := self._members(outer).get(id(inner)):
                return f"{name} ({kind})"
        return kind

    def _members(self, root: Layer) -> dict[int, str]:
        root = root._layers if isinstance(root, DataParallel) else root
        if root not in self._names:
            members = [*root.named_sublayers(), *root.named_parameters()]
            self._names[root] = {
                id(each): f"{type(root).__name__}.{name}" for name, each in members
            }
        return self._names[root]
