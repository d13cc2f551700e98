"""Parts of a package that are imported when a program first asks for them."""

import importlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from paddle_ref.core.errors import MissingAPI
from paddle_ref.importing.stand_ins import missing_names


def on_first_use(
    namespace: dict[str, Any], modules: Sequence[str], members: Mapping[str, str]
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """A package's ``__getattr__`` and ``__dir__``. ``members`` says where each name is defined."""
    package = namespace["__name__"]

    def names() -> list[str]:
        return sorted({*namespace, *modules, *members})

    def load(name: str) -> Any:
        if name == "enable_static":
            raise MissingAPI(f"paddle_ref does not implement paddle.{name}: it is out of scope.")
        if name not in modules and name not in members:
            return missing_names(dict.fromkeys(names()) | namespace)(name)
        module = importlib.import_module(f"{package}.{members.get(name, name)}")
        namespace[name] = getattr(module, name) if name in members else module
        return namespace[name]

    return load, names
