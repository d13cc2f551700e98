"""Label lists: one image and its label on each line. Also the list of class names."""

import functools
import os
import re
from array import array
from dataclasses import dataclass, field
from pathlib import Path

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.tools.files import decoded, read_text
from paddle_ref.tools.tables import counted
from paddle_ref.tools.trainer.text import check_file, numbered_lines, spellings

MAX_MIB = 1024
MAX_LINE = 4096
MAX_SHOWN = 100
_SEPARATORS = " \t\u00a0\u3000,，;；|"
_FIELDS = re.compile(f"(.*)[{_SEPARATORS}](.+)")
_INTEGER = re.compile(r"([-+]?\d{1,18})(\.0*)?")
_QUOTES = "\"'“”"


@dataclass
class LabelList:
    path: Path
    root: Path
    names: list[str] = field(default_factory=list)
    labels: array = field(default_factory=lambda: array("q"))
    lines: array = field(default_factory=lambda: array("q"))
    problems: list[str] = field(default_factory=list)
    headings: list[str] = field(default_factory=list)  # a notice for each line skipped as one


def read_label_list(path: Path, root: Path, classes: int, delimiter: str | None) -> LabelList:
    """Return the valid lines, and a description of the problem in each invalid line."""
    found = LabelList(path, root)
    check_file(path, "label list", MAX_MIB)
    text, encoding = decoded(path)
    if not root.is_dir():
        raise InvalidArgument(f"There is no folder {root}, the image_root of {path}.")

    @functools.cache
    def files_in(folder: str) -> set[str]:  # on a cold disk, far quicker than asking for each file
        try:
            with os.scandir(root / folder) as entries:
                return {entry.name for entry in entries if entry.is_file()}
        except (OSError, ValueError):
            return set()

    def existing(name: str) -> str | None:
        folder, slash, base = name.rpartition("/")
        if base in files_in(folder + slash):
            return name
        is_file = os.path.isfile  # unlike pathlib's, it takes any text
        return next((each for each in spellings(name) if is_file(root / each)), None)

    for number, line in numbered_lines(text):
        name, label = _fields(line[:MAX_LINE], delimiter)
        integer = _INTEGER.fullmatch(label)
        is_heading = not (found.names or found.problems or integer or "." in line)
        if len(line) > MAX_LINE:
            problem = f"the line has more than {MAX_LINE:,} characters"
        elif not (name or label) or (line[0] == "#" and not existing(name)):
            continue
        elif is_heading and len(found.headings) < MAX_SHOWN:
            found.headings.append(f"{path}:{number}: skipped {line!r} as a heading.")
            continue
        elif not integer or not name:
            problem = f"expected an image and then its label, a whole number, but found {line!r}"
        elif not 0 <= int(integer[1]) < classes:
            problem = (
                f"the label {label} is not in 0 to {classes - 1} (Arch.class_num is {classes})"
            )
        elif spelling := existing(name):
            found.names.append(spelling)
            found.labels.append(int(integer[1]))
            found.lines.append(number)
            continue
        else:
            problem = f"there is no image {os.path.join(root, name)}"  # noqa: PTH118 (speed)
            if not name.isascii():  # some bytes are valid in both UTF-8 and GBK
                problem += f" (the list was read as {encoding})"
        found.problems.append(f"{path}:{number}: {problem}.")
    if not found.names and not found.problems:
        found.problems.append(f"{path}:1: the list names no image with a label.")
    return found


def _fields(line: str, delimiter: str | None) -> tuple[str, str]:
    """The label is the last field, so that a path may hold any separator."""
    if delimiter and delimiter in line:
        name, _, label = line.rpartition(delimiter)
    elif parts := _FIELDS.fullmatch(line.rstrip(_SEPARATORS)):
        name, label = parts[1].rstrip(_SEPARATORS), parts[2]
    else:
        name, label = line.strip(_SEPARATORS), ""
    return _unquoted(name.strip()), _unquoted(label.strip())


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] in _QUOTES and text[-1] in _QUOTES else text


def refuse_problems(problems: list[str]) -> None:
    if problems:
        hidden = len(problems) - MAX_SHOWN
        lines = [*problems[:MAX_SHOWN], *([f"... and {hidden:,} more."] if hidden > 0 else [])]
        title = f"The data has {counted(len(problems), 'problem')}:"
        raise InvalidArgument("\n  ".join([title, *lines]))


def read_class_names(path: Path) -> dict[int, str]:
    """Read a file in which each line has a class id and then a name."""
    check_file(path, "class name list", MAX_MIB)
    names, problems = {}, []
    for number, line in numbered_lines(read_text(path)):
        if parts := re.fullmatch(rf"(\d{{1,18}})[{_SEPARATORS}:]+(.+)", line):
            names[int(parts[1])] = _unquoted(parts[2])
        elif not line.startswith("#"):
            problems.append(f"{path}:{number}: expected a class's id and then its name.")
    refuse_problems(problems)
    return names
