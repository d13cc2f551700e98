"""An example's page: what sphinx-gallery writes, then its downloads and each device's result."""

import html
import re
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.util.docutils import SphinxDirective
from sphinx_gallery.directives import imgsgnode

from paddle_ref.core import flags
from paddle_ref.dispatch.devices import BACKENDS, set_current_place
from paddle_ref.tools.site.document import Document
from paddle_ref.tools.site.execute import execute
from paddle_ref.tools.site.extension.labels import label, rendered
from paddle_ref.tools.site.project import GENERATED, Project
from paddle_ref.tools.site.results import record, recorded


def example_of(source: Path, docname: str) -> Document | None:
    """The example from which a page was generated, if it was."""
    path = f"gallery/{docname.removeprefix(f'{GENERATED}/')}.py"
    is_example = docname.startswith(f"{GENERATED}/") and (source / path).is_file()
    return Project(source).read(path) if is_example else None


def reset(gallery_conf: Any, file_name: str) -> None:
    """sphinx-gallery runs all examples in one process. None may inherit another's settings."""
    flags.update(dict.fromkeys(flags.DEFAULTS))
    set_current_place(None)


def _run_on_each_device(app: Sphinx) -> None:
    if not app.config.sphinx_gallery_conf["plot_gallery"]:
        return
    project = Project(Path(app.srcdir))
    results = list(execute(project, [e for e in project.examples() if not recorded(project, e)]))
    record(project, results)
    for path, line, _, message in (finding for result in results for finding in result.findings):
        logging.getLogger(__name__).warning(message, location=f"{project.root / path}:{line}")


def _replace_notes(app: Sphinx, docname: str, source: list[str]) -> None:
    """sphinx-gallery's own notes would have to be translated again for every example."""
    if not (example := example_of(Path(app.srcdir), docname)):
        return
    text = re.sub(r"\.\. only:: html\n\n +\.\. note::\n(?: +.*\n|\n)+", "", source[0], count=1)
    source[0] = text.partition(".. _sphx_glr_download_")[0] + "\n.. example-results::\n"
    if (devices := example.declared("devices")) and devices.reason:
        source[0] += f"\nThe other devices are skipped: {devices.reason}.\n"


class ExampleResults(SphinxDirective):
    def run(self) -> list[nodes.Node]:
        source = Path(self.env.srcdir)
        example = example_of(source, self.env.docname)
        footer = rendered(
            self.config.language,
            "example-results.html",
            name=self.env.docname.rpartition("/")[2],
            results=recorded(Project(source), example) if example else [],
            backends=BACKENDS,
        )
        return [footer]


def _describe_plots(app: Sphinx, tree: nodes.document, docname: str) -> None:
    """sphinx-gallery takes a plot's English title for its alt text."""
    for plot in tree.findall(imgsgnode):
        title = app.env.titles[docname].astext()
        template = label(app.config.language, "Plot: {english}")
        plot["alt"] = html.escape(template.format(english=plot["alt"], title=title))


def setup(app: Sphinx) -> None:
    app.add_directive("example-results", ExampleResults)
    app.connect("builder-inited", _run_on_each_device)
    app.connect("source-read", _replace_notes)
    app.connect("doctree-resolved", _describe_plots)
