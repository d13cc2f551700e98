"""The model that ``Arch`` names: one of PaddleClas's, one of the zoo's, or the user's own."""

import inspect
import runpy
import shlex
import sys
import traceback
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from paddle_ref import Tensor, nn
from paddle_ref.core.errors import Error, InvalidArgument, printable, unknown
from paddle_ref.dispatch.devices import current_place
from paddle_ref.importing.alias import missing_import
from paddle_ref.tools.trainer import config_file, pplcnet, resnet, schema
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
    if (path := users_file(arch)) is None:
        raise InvalidArgument(_not_ours(arch.name))
    return _users_model(path, arch)


def refuse_other_models(path: Path, overrides: Sequence[str], command: str) -> None:
    """Refuse a model that we lack. This is checked first, because its config may also have unknown
    keys, and an error about those would be less helpful.
    """
    tree = config_file.read_tree(path)
    for override in overrides:
        config_file.override(tree, override)
    sections: dict[str, Any] = {key: part for key, part in tree.items() if isinstance(part, dict)}
    arch, settings = (sections.get("Arch", {}), sections.get("Global", {}))
    name, device = arch.get("name"), settings.get("device")
    if not isinstance(name, str) or name in PADDLECLAS or name in ZOO or ".py:" in name:
        return
    device = device if device in ("mlu", "xpu") else current_place().device
    script = f"tools/{'export_model' if command == 'export' else command}.py"
    kept = [each for each in overrides if not each.startswith("Global.device=")]
    options = [word for each in (*kept, f"Global.device={device}") for word in ("-o", each)]
    words = ["paddle-ref", "run", "--device", device, script, "-c", str(path), *options]
    raise InvalidArgument(
        f"{_not_ours(name)}\nFor other models, run the script of PaddleClas in a clone of it:\n"
        f"  {printable(shlex.join(words))}"
    )


def _not_ours(name: str) -> str:
    return f"{unknown('Arch.name', name, [*PADDLECLAS, *ZOO])} Your own is file.py:factory."


def users_file(arch: ArchSection) -> Path | None:
    file = arch.name.rpartition(":")[0]
    return as_path(file) if file.endswith(".py") else None


def short_name(arch: ArchSection) -> str:
    return arch.name.rpartition(":")[2]


def logits_of(output: Any) -> Tensor:
    """Take the logits out of a model's output, which may be a list or a dict as in PaddleClas."""
    if isinstance(output, list | tuple) and output:
        output = output[0]
    if isinstance(output, dict):
        output = output.get("logits", output.get("output"))
    if not isinstance(output, Tensor) or output.ndim != 2:
        raise InvalidArgument("The model must return a tensor of the shape [images, classes].")
    return output


def users_fault(error: Exception, arch: ArchSection) -> InvalidArgument | None:
    """Describe an error that was raised in the user's file, with its line number."""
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
