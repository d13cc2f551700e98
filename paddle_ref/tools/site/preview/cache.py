"""What one preview keeps for the next, so that only what a change can affect is done again."""

import hashlib
import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from paddle_ref.tools.files import normalized
from paddle_ref.tools.site.build import Stage, require_sphinx
from paddle_ref.tools.site.document import Document
from paddle_ref.tools.site.execute import Result, execute
from paddle_ref.tools.site.git import export
from paddle_ref.tools.site.project import Project


def digest_of_code(project: Project) -> str:
    files = sorted(
        p for p in project.package.rglob("*") if p.is_file() and "__pycache__" not in p.parts
    )
    digest = hashlib.sha256()
    for path in files:
        digest.update(
            path.relative_to(project.package).as_posix().encode() + b"\0" + normalized(path)
        )
    return digest.hexdigest()[:20]


class Cache:
    """Nothing in it outlives the code of the package that it was made with."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()

    def _kept(self, what: str, version: str) -> Path:
        """The folder for this version. Those for other versions are removed."""
        for other in self.folder.glob(f"{what}/*"):
            if other.name != version:
                shutil.rmtree(other)
        (folder := self.folder / what / version).mkdir(parents=True, exist_ok=True)
        return folder

    def base(self, root: Path, commit: str) -> Project:
        folder = self._kept("base", commit)
        if not (folder / "is whole").exists():
            shutil.rmtree(folder / "project", ignore_errors=True)
            export(root, commit, folder / "project")
            (folder / "is whole").touch()
        return Project(folder / "project")

    @contextmanager
    def staged(self, what: str, project: Project) -> Iterator[Stage]:
        """Sphinx warns only of the pages that it reads. So a stage that has warned, or that was
        interrupted, reads every page again the next time."""
        require_sphinx()
        place = hashlib.sha256(bytes(project.root)).hexdigest()[:8]
        stage = Stage(project, self._kept(f"{what}-stage", f"{digest_of_code(project)}-{place}"))
        if not (is_clean := stage.folder / "is clean").exists():
            for made in ("doctrees", "html", "gettext"):
                shutil.rmtree(stage.folder / made, ignore_errors=True)
        is_clean.unlink(missing_ok=True)
        stage.refresh()
        yield stage
        if not stage.has_warned:
            is_clean.touch()

    def results(
        self, what: str, project: Project, documents: Sequence[Document]
    ) -> Iterator[Result]:
        """Run the documents whose code has changed, or that failed, since the last time."""
        folder = self._kept(f"{what}-results", digest_of_code(project))
        files = {each.path: folder / f"{_digest_of_blocks(each)}.json" for each in documents}
        for file in filter(Path.exists, files.values()):
            yield from (Result(**each) for each in json.loads(file.read_bytes()))
        fresh: dict[str, list[Result]] = {}
        for result in execute(
            project, [each for each in documents if not files[each.path].exists()]
        ):
            fresh.setdefault(result.path, []).append(result)
            yield result
        for path, results in fresh.items():
            if all(each.state != "failed" for each in results):
                files[path].write_text(json.dumps(list(map(asdict, results))), encoding="utf-8")


def _digest_of_blocks(document: Document) -> str:
    declared = [found and found[1:] for found in map(document.declared, ("devices", "needs"))]
    blocks = [block[1:] for block in document.blocks]  # without their lines, which prose moves
    return hashlib.sha256(repr((document.path, declared, blocks)).encode()).hexdigest()[:20]
