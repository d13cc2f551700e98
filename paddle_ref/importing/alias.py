"""Making ``import paddle`` give ``paddle_ref``."""

import importlib
import importlib.abc
import importlib.util
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from paddle_ref.importing import stand_ins


class Alias(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name.partition(".")[0] != "paddle":
            return None
        if importlib.util.find_spec(_ours(name)) is None:
            raise ModuleNotFoundError(f"paddle_ref does not implement {name}.", name=name)
        return ModuleSpec(name, self)

    def exec_module(self, module: ModuleType) -> None:
        # The very same module, not a second copy with registries of its own.
        sys.modules[module.__name__] = importlib.import_module(_ours(module.__name__))


def install() -> Alias:
    """Python asks no finder for a name inside a plain module, so stand-ins are added at once."""
    sys.meta_path.insert(0, alias := Alias())
    sys.modules.update(stand_ins.modules())
    importlib.import_module("paddle_ref.compatibility").prepare_for_suites()
    return alias


@contextmanager
def as_paddle() -> Iterator[None]:
    real = _take_paddle_modules()
    alias = install()
    try:
        yield
    finally:
        sys.meta_path.remove(alias)
        _take_paddle_modules()
        sys.modules.update(real)


def missing_import(error: BaseException) -> str | None:
    """What a failed import wanted from Paddle, if Python's own message does not say it."""
    if not isinstance(error, ImportError) or "does not implement" in str(error):
        return None
    package, *inner = (error.name or "").split(".")
    if package not in ("paddle", "paddle_ref"):
        return None
    member = re.findall(r"cannot import name '(\w+)'", str(error))
    return f"paddle_ref does not implement {'.'.join(['paddle', *inner, *member])}."


def _ours(name: str) -> str:
    return "paddle_ref" + name.removeprefix("paddle")


def _take_paddle_modules() -> dict[str, ModuleType]:
    names = [name for name in sys.modules if name.partition(".")[0] == "paddle"]
    return {name: sys.modules.pop(name) for name in names}
