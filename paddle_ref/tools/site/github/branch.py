"""The branch that GitHub Pages serves. Each change replaces one folder, and keeps all others."""

import os
import random
import shutil
import tempfile
import time
from pathlib import Path

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.tools.site.git import git

BRANCH = "refs/heads/gh-pages"
ATTEMPTS = 8
MOST_FILES, MOST_BYTES = 10_000, 200 * 2**20
_AUTHOR = ("github-actions[bot]", "41898282+github-actions[bot]@users.noreply.github.com")
_ROOT_FILES = {
    ".nojekyll": "",  # or else folders such as `_static` are not served
    "index.html": '<!DOCTYPE html><meta http-equiv="refresh" content="0; url=main/">\n',
}


def publish_folder(repository: Path, name: str, source: Path | None, stamp: str = "") -> None:
    """Make the folder ``name`` a copy of ``source``, or remove it. ``stamp`` goes in as a file."""
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch, "tree")
        tree.mkdir()
        for file_name, text in _ROOT_FILES.items():
            (tree / file_name).write_text(text)
        if source:
            _copy_data(source, tree / name)
            (tree / name / "stamp.txt").write_text(stamp)
        for attempt in range(1, ATTEMPTS + 1):
            try:
                return _push(repository, name, tree, Path(scratch, f"index{attempt}"))
            except InvalidArgument:  # most likely another job pushed first: start from its commit
                if attempt == ATTEMPTS:
                    raise
                time.sleep(random.uniform(0, 0.3 * attempt))
    return None


def published_names(repository: Path) -> list[str]:
    """What is at the top of the branch."""
    tip = _fetch(repository)
    return git(repository, "ls-tree", "--full-tree", "--name-only", tip).splitlines() if tip else []


def _fetch(repository: Path) -> str:
    """The branch's latest commit, or nothing if there is no such branch yet."""
    tip = git(repository, "ls-remote", "origin", BRANCH).partition("\t")[0]
    if tip:
        git(repository, "fetch", "--quiet", "origin", BRANCH)
    return tip


def _push(repository: Path, name: str, tree: Path, index: Path) -> None:
    settings = {"GIT_INDEX_FILE": str(index), "GIT_LITERAL_PATHSPECS": "1"}
    settings |= {"GIT_DIR": git(repository, "rev-parse", "--absolute-git-dir")}
    settings |= {"GIT_WORK_TREE": str(tree)}
    for role in ("AUTHOR", "COMMITTER"):
        settings[f"GIT_{role}_NAME"], settings[f"GIT_{role}_EMAIL"] = _AUTHOR
    if parent := _fetch(repository):
        git(tree, "read-tree", parent, **settings)
        git(tree, "rm", "-rqf", "--cached", "--ignore-unmatch", "--", name, **settings)
    git(tree, "add", "--force", "--ignore-removal", ".", **settings)
    new_tree = git(tree, "write-tree", **settings)
    if parent and new_tree == git(repository, "rev-parse", f"{parent}^{{tree}}"):
        return
    message = f"{'Publish' if (tree / name).exists() else 'Remove'} {name}"
    parents = ["-p", parent] if parent else []
    commit = git(tree, "commit-tree", *parents, "-m", message, new_tree, **settings)
    git(repository, "push", "--quiet", "origin", f"{commit}:{BRANCH}")


def _copy_data(source: Path, target: Path) -> None:
    """Ordinary files only: no links, and no dot-files, which could give orders to git."""
    files, size = 0, 0
    for folder, folders, names in os.walk(source):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for path in (Path(folder, name) for name in folders + names if not name.startswith(".")):
            if path.is_symlink() or not (path.is_file() or path.is_dir()):
                raise InvalidArgument(f"{path.relative_to(source)} is not an ordinary file.")
            if path.is_file():
                files, size = files + 1, size + path.stat().st_size
                if files > MOST_FILES or size > MOST_BYTES:
                    raise InvalidArgument(
                        f"It has over {MOST_FILES} files or {MOST_BYTES >> 20} MiB."
                    )
                copy = target / path.relative_to(source)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, copy)
