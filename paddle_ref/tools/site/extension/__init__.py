"""The Sphinx extension that ``conf.py`` loads. Each module of this package sets up one feature."""

import importlib
import pkgutil
from typing import Any

from sphinx.application import Sphinx


def setup(app: Sphinx) -> dict[str, Any]:
    for module in pkgutil.iter_modules(__path__, f"{__name__}."):
        importlib.import_module(module.name).setup(app)
    return {"parallel_read_safe": True}
