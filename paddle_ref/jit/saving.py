"""``jit.save``: write the files of a model, and of its other methods."""

import inspect
import os
import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from paddle_ref.core.errors import InvalidArgument, InvalidType, Unimplemented
from paddle_ref.inference.formats.writer import write_weights
from paddle_ref.jit.exporting import exported
from paddle_ref.jit.specs import SPEC
from paddle_ref.nn.layer import Layer
from paddle_ref.storing.files import replacing

# Paddle's options that change nothing in a traced model.
_IDLE_OPTIONS = ("clip_extra", "combine_params", "skip_prune_program", "with_hook")


def save(layer: Any, path: str | os.PathLike[str], input_spec: Any = None, **configs: Any) -> None:
    """Write ``path.json`` and ``path.pdiparams``: a layer or a function, in eval mode.

    An axis that is None in ``input_spec`` may have any size when the model runs. Each other method
    that has ``to_static`` gets two files of its own, such as ``path.score.json``.
    """
    prefix = _checked_prefix(path)
    if refused := [name for name in configs if configs[name] and name not in _IDLE_OPTIONS]:
        raise Unimplemented(f"jit.save: paddle_ref does not implement the option {refused[0]}.")
    methods = _other_methods(layer) if isinstance(layer, Layer) else {}
    has_main = hasattr(layer, "forward") or not methods
    models = {prefix: exported(layer, input_spec)} if has_main else {}
    models |= {f"{prefix}.{name}": exported(method, None) for name, method in methods.items()}
    with ExitStack() as files:  # old files are replaced only when all new ones are written
        for name, (graph, text) in models.items():
            program = files.enter_context(replacing(Path(f"{name}.json")))
            weights = files.enter_context(replacing(Path(f"{name}.pdiparams"), binary=True))
            program.write(text)
            write_weights(graph, weights)
            program.flush()
            weights.flush()


def _other_methods(layer: Layer) -> dict[str, Any]:
    members = inspect.getmembers_static(layer, inspect.isroutine)
    members += [(name, m) for name, m in vars(layer).items() if not isinstance(m, Layer)]
    marked = [name for name, member in members if SPEC in getattr(member, "__dict__", ())]
    methods = {name: getattr(layer, name) for name in marked if name != "forward"}
    for name in [name for name in methods if getattr(methods[name], SPEC) is None]:
        warnings.warn(
            f"jit.save: the method {name} is not saved, since its to_static has no input_spec.",
            stacklevel=3,
        )
        del methods[name]
    return methods


def _checked_prefix(path: Any) -> str:
    if not isinstance(path, str | os.PathLike):
        raise InvalidType(f"jit.save: path must be a string, not {type(path).__name__}.")
    prefix = os.fspath(path)
    if os.path.basename(prefix) in ("", ".", ".."):  # noqa: PTH119 (a Path drops the last slash)
        example = Path(prefix, "model")
        raise InvalidArgument(f"jit.save: path must end in a name, as in {str(example)!r}.")
    return prefix
