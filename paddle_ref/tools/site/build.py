"""Building the site. Sphinx writes into its source folder, so it works on a staged copy."""

import importlib.util
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from paddle_ref.core.errors import InvalidArgument, NotFound
from paddle_ref.storing.files import replacing
from paddle_ref.tools.files import normalized, read_text, replace_folder
from paddle_ref.tools.site import runtime
from paddle_ref.tools.site.document import has_title
from paddle_ref.tools.site.finding import Finding
from paddle_ref.tools.site.project import GENERATED, Project
from paddle_ref.tools.site.sphinx_log import findings_in

LANGUAGES = {"en": "en", "zh": "zh_CN"}  # each folder, and Sphinx's name for its language
TEMPLATES = Path(__file__).with_name("templates")
_FRONT_DOOR = TEMPLATES / "front_door.html"
_NEEDED = (
    "sphinx",
    "myst_parser",
    "sphinx_gallery",
    "pydata_sphinx_theme",
    "matplotlib",
    "latex2mathml",
)


class Built(NamedTuple):
    findings: list[Finding]
    is_complete: bool  # despite any findings, Sphinx wrote every page


def require_sphinx() -> None:
    if missing := [name for name in _NEEDED if not importlib.util.find_spec(name)]:
        raise NotFound(
            f"The site needs {', '.join(missing)}. Install paddle-ref with its `docs` extra: "
            'in a checkout, pip install ".[docs]".'
        )


class Stage:
    """A copy of the pages, with all that Sphinx makes of them. Building again is incremental."""

    def __init__(self, project: Project, folder: Path) -> None:
        self.project, self.folder = project, folder
        self.source, self.html = folder / "source", folder / "html"
        self.has_warned = self.has_runtime = False
        # A preview keeps its stage, so files may be there already.
        self._copied = {
            name: (self.source / name).read_bytes() for name in Project(self.source).files()
        }
        self._left_out: list[str] = []

    def refresh(self) -> None:
        """Copy what has changed, without BOMs and with Unix line endings."""
        # sphinx-gallery would stop the whole build at such an example.
        self._left_out = [e.path for e in self.project.examples() if not has_title(e.text)]
        names = [name for name in self.project.files() if name not in self._left_out]
        for name in self._copied.keys() - names:
            del self._copied[name]
            for stale in (self.source / name, (self.source / name).with_suffix(".mo")):
                stale.unlink(missing_ok=True)
            for language in LANGUAGES:
                (self.html / language / name).with_suffix(".html").unlink(missing_ok=True)
            if name.startswith("gallery/"):
                shutil.rmtree(self.source / GENERATED, ignore_errors=True)
        for name in names:
            content = normalized(self.project.root / name)
            if self._copied.get(name) != content:
                self._copied[name] = content
                (self.source / name).parent.mkdir(parents=True, exist_ok=True)
                (self.source / name).write_bytes(content)

    def sphinx(self, builder: str, out: Path, **settings: object) -> Built:
        command = [sys.executable, "-P", "-m", "sphinx", "-q", "--no-color", "-b", builder]
        command += ["-d", str(self.folder / "doctrees" / out.name)]
        command += [f"-D{name}={value}" for name, value in settings.items()]
        done = subprocess.run(
            [*command, str(self.source), str(out)],
            cwd=self.folder,
            env=self.project.environment() | {"PADDLE_REF_DEVICE": "cpu"},
            capture_output=True,
            encoding="utf-8",
        )
        has_failed = done.returncode != 0
        findings = findings_in(done.stderr, self.source, has_failed)
        self.has_warned |= bool(findings)
        return Built(findings, not has_failed)

    def add_runtime(self) -> None:
        """Call it before ``build``. Without it, the pages get no buttons that run their code."""
        try:
            runtime.write_runtime(self.html / runtime.FOLDER, self.project.package)
        except NotFound as why:
            shutil.rmtree(self.html / runtime.FOLDER, ignore_errors=True)
            print(
                f"The site gets no Run buttons and no playground, because {why}.", file=sys.stderr
            )
        self.has_runtime = (self.html / runtime.FOLDER).exists()

    def build(self, banner: Mapping[str, Any] | None = None, **settings: object) -> Built:
        """Both languages, one after the other, so that each example is executed once."""
        settings["site_banner"] = json.dumps(banner or {})
        settings["site_has_runtime"] = int(self.has_runtime)
        advice = "The gallery skips this example. It must parse, and open with a titled docstring."
        findings = [Finding(name, 1, "block", advice) for name in self._left_out]
        for folder, language in LANGUAGES.items():
            built = self.sphinx("html", self.html / folder, language=language, **settings)
            findings += [finding for finding in built.findings if finding not in findings]
            if not built.is_complete:
                return Built(findings, False)
        shutil.copyfile(_FRONT_DOOR, self.html / "index.html")
        return Built(findings, True)

    def deliver(self, out: Path) -> None:
        """Replace the site in ``out``. Whatever else is there stays."""
        for folder in [*LANGUAGES, *[runtime.FOLDER] * self.has_runtime]:
            replace_folder(out / folder, self.html / folder)
        with replacing(out / "index.html") as file:
            file.write(read_text(_FRONT_DOOR))


@contextmanager
def staged(project: Project) -> Iterator[Stage]:
    require_sphinx()
    with tempfile.TemporaryDirectory(prefix="paddle-ref-site-") as folder:
        stage = Stage(project, Path(folder).resolve())
        stage.refresh()
        yield stage


def _require_replaceable(out: Path) -> None:
    """Refuse to overwrite anything that an earlier build did not write."""
    if out.exists() and not out.is_dir():
        raise InvalidArgument(f"Cannot build into {out}: it is not a folder.")
    for path in [*(out / folder for folder in [*LANGUAGES, runtime.FOLDER]), out / "index.html"]:
        if _is_someone_elses(path):
            raise InvalidArgument(f"{path} is not part of a built site. Choose another --out.")


def _is_someone_elses(path: Path) -> bool:
    if path.is_file():
        return path.name != "index.html" or b"paddle_ref" not in path.read_bytes()
    return any(path.glob("*")) and not any(
        (path / own).exists() for own in ("searchindex.js", "wheels.json")
    )


def build_site(project: Project, out: Path, version: str | None = None) -> list[Finding]:
    """Warnings are errors: if there is any, ``out`` stays as it was."""
    _require_replaceable(out)
    with staged(project) as stage:
        stage.add_runtime()
        findings, _ = stage.build({"version": version} if version else None)
        if not findings:
            stage.deliver(out)
    return findings
