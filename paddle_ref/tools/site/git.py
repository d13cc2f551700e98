"""Calling git. Arguments never pass through a shell."""

import os
import subprocess
from pathlib import Path

from paddle_ref.core.errors import InvalidArgument


def git(repository: Path, *arguments: str, **environment: str) -> str:
    done = subprocess.run(
        ["git", "-C", str(repository), *arguments],
        env={**os.environ, "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", **environment},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        raise InvalidArgument(f"git {arguments[0]} failed: {' '.join(done.stderr.split())}")
    return done.stdout.strip()


def commit_of(repository: Path, ref: str) -> str | None:
    try:
        return git(repository, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    except InvalidArgument:
        return None


def export(repository: Path, commit: str, folder: Path) -> None:
    """Write a commit's files into ``folder``, through an index of their own."""
    index = str(folder.with_name(f"{folder.name}.index"))
    git(repository, "read-tree", commit, GIT_INDEX_FILE=index)
    git(repository, "checkout-index", "--all", f"--prefix={folder}/", GIT_INDEX_FILE=index)
