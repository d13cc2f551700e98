"""The model that ``Arch`` names: one of PaddleClas's, one of the zoo's, or the user's own."""

import inspect
import runpy
import sys
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from paddle_ref import Tensor, nn
from paddle_ref.core.errors import Error, InvalidArgument, unknown
from paddle_ref.importing.alias import missing_import
from paddle_ref.tools.trainer import pplcnet, resnet, schema
from paddle_ref.tools.trainer.config import ArchSection
from paddle_ref.tools.trainer.text import as_path
from paddle_ref.vision import models as zoo

PADDLECLAS: dict[str, Callable[..., nn.Layer]] = {
    **{
        f"ResNet{depth}{suffix}": partial(resnet.ResNet, depth, suffix == "_vd")
        for depth in resnet.BLOCKS_PER_STAGE
        for suffix in ("", "_vd")
    },
    **{
        f"PPLCNet_x{scale}".replace(".", "_"): partial(pplcnet.PPLCNet, scale)
        for scale in pplcnet.SCALES
    },
}
ZOO = [
    "LeNet",
    *(name for name in vars(zoo) if name[0] != "_" and inspect.isfunction(vars(zoo)[name])),
]


def build_model(arch: ArchSection) -> nn.Layer:
    if arch.name in PADDLECLAS:
        options = arch.others | {"class_num": str(arch.class_num)}
        return schema.build(PADDLECLAS[arch.name], options, "Arch")
    if arch.name in ZOO:
        schema.refuse_unknown(arch.others, ["name", "class_num", "pretrained"], "Arch")
        return getattr(zoo, arch.name)(num_classes=arch.class_num)
    if path := users_file(arch):
        return _users_model(path, arch)
    raise InvalidArgument(
        f"{unknown('Arch.name', arch.name, [*PADDLECLAS, *ZOO])} Your own is file.py:factory."
    )


def users_file(arch: ArchSection) -> Path | None:
    file = arch.name.rpartition(":")[0]
    return as_path(file) if file.endswith(".py") else None


def short_name(arch: ArchSection) -> str:
    return arch.name.rpartition(":")[2]


def logits_of(output: Any) -> Tensor:
    """As in PaddleClas, a model may wrap them in a list or a dict."""
    if isinstance(output, list | tuple) and output:
        output = output[0]
    if isinstance(output, dict):
        output = output.get("logits", output.get("output"))
    if not isinstance(output, Tensor) or output.ndim != 2:
        raise InvalidArgument("The model must return a tensor of the shape [images, classes].")
    return output


def users_fault(error: Exception, arch: ArchSection) -> InvalidArgument | None:
    """An error that came out of the user's file, with its line there."""
    if (path := users_file(arch)) is None:
        return None
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno))
    lines = [line for file, line in places if file == str(path.absolute())]
    cause = str(error) if isinstance(error, Error) else f"{type(error).__name__}: {error}"
    return (
        InvalidArgument(f"{path}:{lines[-1]}: {missing_import(error) or cause}") if lines else None
    )


def _users_model(path: Path, arch: ArchSection) -> nn.Layer:
    if not path.is_file():
        raise InvalidArgument(f"Arch.name: there is no file {path}.")
    sys.path.insert(0, str(path.absolute().parent))
    members = runpy.run_path(str(path.absolute()), run_name=path.stem)
    factories = [name for name, value in members.items() if callable(value) and name[0] != "_"]
    if short_name(arch) not in factories:
        raise InvalidArgument(f"{path}: {unknown('factory', short_name(arch), factories)}")
    factory, options = members[short_name(arch)], schema.guessed(arch.others)
    signature = inspect.signature(factory.__init__ if inspect.isclass(factory) else factory)
    takes_any = any(each.kind is each.VAR_KEYWORD for each in signature.parameters.values())
    if "num_classes" in signature.parameters:
        options.setdefault("num_classes", arch.class_num)
    elif "class_num" in signature.parameters or takes_any:
        options["class_num"] = arch.class_num
    try:
        instance = [None] if inspect.isclass(factory) else []  # stands for `self`
        signature.bind(*instance, **options)
    except TypeError as error:
        raise InvalidArgument(f"The keys of Arch do not fit {arch.name}: {error}.") from None
    model = factory(**options)
    if not isinstance(model, nn.Layer):
        raise InvalidArgument(f"{arch.name} must return a Layer, not {type(model).__name__}.")
    return model
