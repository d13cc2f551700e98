"""Finds a model's two files, and reports what is wrong with a file."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from paddle_ref.core.errors import InvalidArgument, NotFound, printable, suggestion

AnyPath = str | os.PathLike[str]
PROGRAM_SUFFIXES = (".json", ".pdmodel")  # if both exist, the newer format is taken
WEIGHTS_SUFFIX = ".pdiparams"
OLD_PROGRAMS, OLD_WEIGHTS = ("__model__", "model"), ("__params__", "params")
# Unlike Path's methods, these never raise, not even for a name that is too long.
is_file, is_folder = os.path.isfile, os.path.isdir


class BadFile(InvalidArgument, RuntimeError):
    """A file that exists but cannot be used. Paddle raises ``ValueError`` for some such files and
    ``RuntimeError`` for others, so this error is both.
    """

    def __init__(self, kind: str, path: AnyPath, cause: str) -> None:
        super().__init__(kind, path, cause)

    def __str__(self) -> str:
        kind, path, cause = self.args
        return printable(f"The {kind} {path} {cause}")


def find_model(path: AnyPath) -> tuple[Path, Path]:
    """Find the program and the weights, given one of the files, their prefix or their folder.

    Only the program has to exist. If each weight has its own file, the second path is their folder.
    """
    path = Path(path)
    prefix = path.with_suffix("") if path.suffix == WEIGHTS_SUFFIX else path
    if prefix == path and is_file(path):
        program = path
    elif programs := _programs_of(prefix):
        program = programs[0]
    elif is_folder(path):
        program = _only_program_in(path)
    else:
        raise missing("program file", path if prefix == path else f"{prefix}.json")
    return program, _weights_of(program)


@contextlib.contextmanager
def opened(kind: str, path: Path) -> Iterator[BinaryIO]:
    """Open a regular file that is not empty. A pipe is refused, since reading it could hang."""
    try:
        if not path.exists():
            raise missing(kind, path)
        if not path.is_file():
            raise BadFile(kind, path, "is a folder." if path.is_dir() else "is not a plain file.")
        if not path.stat().st_size:
            raise BadFile(kind, path, "is empty.")
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise BadFile(kind, path, f"cannot be read: {error.strerror}.") from None


def content_of(kind: str, path: Path, most_bytes: int) -> bytes:
    with opened(kind, path) as file:
        if (size := path.stat().st_size) > most_bytes:
            raise BadFile(kind, path, f"has {size} bytes, but at most {most_bytes} are read.")
        return file.read()


def missing(kind: str, path: AnyPath) -> NotFound:
    path = Path(path)
    twins = _programs_of(path.parent / path.stem) if path.suffix in PROGRAM_SUFFIXES else []
    if twins:
        hint = f" The same model is there in Paddle's other format: use {twins[0]}."
    else:
        hint = suggestion(path.name, (each.name for each in _files_in(path.parent)))
    return NotFound(printable(f"The {kind} {path} does not exist.{hint}"))


def _programs_of(prefix: Path) -> list[Path]:
    candidates = [Path(f"{prefix}{suffix}") for suffix in PROGRAM_SUFFIXES]
    return list(filter(is_file, candidates))


def _only_program_in(folder: Path) -> Path:
    files = _files_in(folder)
    programs = [file for file in files if _is_program(file)]
    programs = [each for each in programs if is_file(_weights_of(each))] or programs
    prefixes = {program.stem: None for program in programs}
    if not programs:
        raise NotFound(
            printable(f"The folder {folder} holds no program: a .json, .pdmodel or __model__ file.")
        )
    if len(prefixes) > 1:
        cause = f"holds several models: {', '.join(prefixes)}. Name one of them."
        raise BadFile("folder", folder, cause)
    return programs[0]


def _is_program(file: Path) -> bool:
    """A folder often has other JSON files, such as labels or a configuration."""
    if file.suffix != ".json":
        return file.suffix == ".pdmodel" or file.name in OLD_PROGRAMS
    with contextlib.suppress(OSError), file.open("rb") as content:
        return b'"base_code"' in content.read(200) or is_file(_weights_of(file))
    return False


def _weights_of(program: Path) -> Path:
    if program.name not in OLD_PROGRAMS:
        return program.with_suffix(WEIGHTS_SUFFIX)
    combined = [program.with_name(name) for name in OLD_WEIGHTS]
    return next(filter(is_file, combined), program.parent)


def _files_in(folder: Path) -> list[Path]:
    try:
        return sorted(filter(is_file, folder.iterdir()))
    except (OSError, ValueError):
        return []
