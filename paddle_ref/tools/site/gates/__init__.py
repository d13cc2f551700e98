"""``docs check``: the gates that keep the pages true. Each module here is one kind of gate."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from paddle_ref.tools.site import catalogs
from paddle_ref.tools.site.build import Stage, staged
from paddle_ref.tools.site.catalogs import Translation
from paddle_ref.tools.site.document import Document
from paddle_ref.tools.site.execute import DEVICES, Result, execute
from paddle_ref.tools.site.finding import Finding
from paddle_ref.tools.site.gates import (
    blocks,
    links,
    names,
    paths,
    shell,
    terms,
    translation,
    typed,
)
from paddle_ref.tools.site.project import Project


class Verdict(NamedTuple):
    findings: list[Finding]
    results: list[Result]  # of each page and example, on each device


def check(
    project: Project, program: Any, devices: Sequence[str] = DEVICES, slow: bool = False
) -> Verdict:
    """Run every gate, however many fail. ``program`` has the commands that pages may name."""
    documents = project.documents()
    with staged(project) as stage, ThreadPoolExecutor() as pool:
        running = pool.submit(lambda: list(execute(project, documents, devices, slow)))
        pages = catalogs.translations(stage) or []
        findings = [
            *stage.build(plot_gallery=0).findings,
            *proofread(stage, documents, pages, program),
        ]
        results = running.result()
    findings += [finding for result in results for finding in result.findings]
    return Verdict(sorted(set(findings)), results)


def proofread(
    stage: Stage, documents: Sequence[Document], pages: Sequence[Translation], program: Any
) -> Iterator[Finding]:
    """The gates that execute nothing, for a site that has been built."""
    yield from links.check(stage, documents)
    for document in documents:
        yield from [*blocks.check(document), *shell.check(document), *typed.check(document)]
    yield from translation.check(stage.project, pages)
    yield from terms.check(stage.project, documents, pages)
    yield from names.check(stage.project, documents, pages, program)
    yield from paths.check(stage.project, documents)
