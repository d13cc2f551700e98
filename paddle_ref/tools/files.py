"""Reading text and replacing folders, so that nothing is misread or lost."""

import shutil
import tempfile
from pathlib import Path

from paddle_ref.core.errors import InvalidArgument


def read_text(path: Path) -> str:
    """UTF-8 as editors really save it: with or without a BOM, and with any line ending."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InvalidArgument(f"{path} is not UTF-8 (byte {error.start}). Save it so.") from None


def normalized(path: Path) -> bytes:
    """A file's content. Text has no BOM, and has Unix line endings."""
    is_text = path.suffix in (".md", ".po", ".py", ".rst", ".svg", ".txt")
    return read_text(path).encode() if is_text else path.read_bytes()


def replace_folder(target: Path, source: Path) -> None:
    """Make ``target`` a copy of ``source``. The old contents stay until the copy is whole."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as beside:
        copy = shutil.copytree(source, Path(beside, "new"))
        if target.exists():
            target.rename(Path(beside, "old"))
        copy.rename(target)
