"""Every source file and folder that a page names exists."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from paddle_ref.core.errors import suggestion
from paddle_ref.tools.site.document import Document
from paddle_ref.tools.site.finding import Finding
from paddle_ref.tools.site.gates.vocabulary import FOREIGN, foreign_names
from paddle_ref.tools.site.project import Project

_RELATIVE_PATH = re.compile(r"(?<=`)\.?\w[\w.*-]*(?:/[\w.*-]*)*(?=`)", re.ASCII)
_SOURCES = (".py", ".toml", ".tsv", ".yml")


def check(project: Project, documents: Sequence[Document]) -> Iterator[Finding]:
    """A page may leave out the start of a path, as in ``eager/apply.py``."""
    real, foreign = _paths_in(project), foreign_names(project)
    folders = {path.parent.name for path in real}
    for document in documents:
        own = " ".join(f"{block.caption} {block.text}" for block in document.blocks)
        for line, text in document.prose():
            for name in _RELATIVE_PATH.findall(text):
                is_ours = name.endswith(_SOURCES) or ("/" in name and name.split("/")[0] in folders)
                is_excused = name in foreign or name in re.findall(r"[\w./-]+", own)
                if is_ours and not is_excused and not any(path.match(name) for path in real):
                    tails = {"/".join(path.parts[-name.count("/") - 1 :]) for path in real}
                    advice = suggestion(name, tails) or f" If it is not ours, list it in {FOREIGN}."
                    yield Finding(document.path, line, "path", f"There is no {name}.{advice}")


def _paths_in(project: Project) -> set[PurePosixPath]:
    root, package = project.root, project.package
    inner = [*root.glob("*"), *root.glob("tests/**/*"), *root.glob(".github/**/*")]
    files = [path.relative_to(root).as_posix() for path in inner] + project.files()
    files += [path.relative_to(package.parent).as_posix() for path in package.rglob("*.*")]
    return {each for path in map(PurePosixPath, files) for each in (path, *path.parents)}
