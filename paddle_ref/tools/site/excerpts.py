"""Finding source by its import name, without importing it."""

import ast
import textwrap
from pathlib import Path
from typing import NamedTuple

from paddle_ref.core.errors import InvalidArgument, suggestion
from paddle_ref.tools.files import read_text


class Excerpt(NamedTuple):
    file: Path
    text: str
    line: int = 1


def excerpt(package: Path, name: str) -> Excerpt:
    """The module, class, function or method that a name such as ``paddle_ref.a.b.c`` stands for."""
    inner, folder = name.split(".")[1:], package
    while inner and (folder / inner[0]).is_dir():
        folder /= inner.pop(0)
    is_module = bool(inner) and (folder / f"{inner[0]}.py").is_file()
    file = folder / (f"{inner.pop(0)}.py" if is_module else "__init__.py")
    source = read_text(file)
    node: ast.Module | ast.FunctionDef | ast.ClassDef = ast.parse(source)
    for part in inner:
        members = {n.name: n for n in node.body if isinstance(n, ast.FunctionDef | ast.ClassDef)}
        if part not in members:
            nearby = [*members, *(path.stem for path in folder.glob("*.py"))]
            raise InvalidArgument(f"The source has no {name}.{suggestion(part, nearby)}")
        node = members[part]
    if isinstance(node, ast.Module):
        return Excerpt(file, source)
    first = min(each.lineno for each in [node, *node.decorator_list])
    lines = source.split("\n")[first - 1 : node.end_lineno]
    return Excerpt(file, textwrap.dedent("\n".join(lines)), first)
