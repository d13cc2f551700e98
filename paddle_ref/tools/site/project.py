"""Where the pages are: in a checkout, or inside the installed package."""

import os
from dataclasses import dataclass
from pathlib import Path

from paddle_ref.tools.files import read_text
from paddle_ref.tools.site.document import Document, parse

PACKAGE = Path(__file__).resolve().parents[2]
PARTS = ("conf.py", "index.md", "design", "docs", "gallery")
GENERATED = "docs/auto_gallery"


@dataclass(frozen=True)
class Project:
    root: Path

    @staticmethod
    def find() -> "Project":
        """The checkout that we are in, or else the pages that came with the package."""
        for folder in (Path.cwd(), *Path.cwd().parents):
            has_pages = all((folder / part).exists() for part in PARTS)
            if has_pages and "paddle_ref" in (folder / "conf.py").read_text("utf-8", "replace"):
                return Project(folder)
        return Project(PACKAGE / "_pages" if (PACKAGE / "_pages").is_dir() else PACKAGE.parent)

    @property
    def package(self) -> Path:
        """The source that these pages include and execute."""
        own = self.root / "paddle_ref"
        return own.resolve() if (own / "__init__.py").is_file() else PACKAGE

    def environment(self) -> dict[str, str]:
        """For a child process in which ``paddle_ref`` is this project's own."""
        paths = [str(self.package.parent), os.environ.get("PYTHONPATH", "")]
        return {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, paths)), "PYTHONUTF8": "1"}

    def files(self) -> list[str]:
        """All that the site is built from, apart from the package."""
        found = [self.root / part for part in PARTS]
        found += [path for part in PARTS for path in (self.root / part).rglob("*")]
        names = sorted(path.relative_to(self.root).as_posix() for path in found if path.is_file())
        return [
            name
            for name in names
            if not name.startswith(f"{GENERATED}/")
            and not name.endswith((".mo", ".pyc", "~"))
            and "/." not in name
        ]

    def pages(self) -> list[Document]:
        return [self.read(name) for name in self.files() if name.endswith(".md")]

    def examples(self) -> list[Document]:
        names = [name for name in self.files() if name.startswith("gallery/")]
        return [self.read(name) for name in names if name.endswith(".py")]

    def documents(self) -> list[Document]:
        """The pages and the examples, and the README, which is held to the same checks."""
        readme = [self.read("README.md")] if (self.root / "README.md").is_file() else []
        return [*self.pages(), *self.examples(), *readme]

    def read(self, name: str) -> Document:
        return parse(name, read_text(self.root / name))
