"""Reading text files and replacing folders, so that nothing is misread or lost."""

import math
import os
import shutil
import tempfile
from pathlib import Path

from charset_normalizer import from_bytes

from paddle_ref.core.errors import InvalidArgument

_ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "utf_32": "UTF-32", "gb18030": "GBK"}
_WITHOUT_BOM = ["utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be"]


def decoded(path: Path) -> tuple[str, str]:
    """A file's text with Unix line endings, and the name of the encoding that it was read in."""
    data = path.read_bytes()
    # A short GBK text would pass for UTF-16, but it has no zero byte.
    candidates = [*_ENCODINGS, *(_WITHOUT_BOM if b"\0" in data else [])]
    # No threshold: to the library, a list that repeats one folder's name looks like noise.
    match = from_bytes(data, cp_isolation=candidates, threshold=math.inf).best()
    if match is None:
        raise InvalidArgument(f"{path} is not UTF-8, UTF-16 or GBK text. Save it as UTF-8.")
    text = str(match).replace("\r\n", "\n").replace("\r", "\n")
    return text, _ENCODINGS.get(match.encoding, match.encoding)


def read_text(path: Path) -> str:
    """Read a text file in any encoding that editors commonly use, including GBK."""
    return decoded(path)[0]


def normalized(path: Path) -> bytes:
    """A file's content. For a text file, without a BOM and with Unix line endings."""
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


def is_script(name: str) -> bool:
    """Whether a command was given a script, and not an exported model."""
    path = Path(name)
    is_bare_file = not path.suffix and os.path.isfile(path)  # noqa: PTH113 (it may be too long)
    return path.suffix == ".py" or (is_bare_file and path.name not in ("__model__", "model"))
