"""Links that Sphinx does not follow: those in raw HTML and in the README."""

import html
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote, urlsplit

from paddle_ref.core.errors import suggestion
from paddle_ref.tools.site.build import LANGUAGES, Stage
from paddle_ref.tools.site.document import Document
from paddle_ref.tools.site.finding import Finding
from paddle_ref.tools.site.prose import link_targets

_ADDRESS = re.compile(r"""<\w[^<>]* (?:href|src)=["']([^"']*)""")


def check(stage: Stage, documents: Sequence[Document]) -> Iterator[Finding]:
    for document in documents:
        for language in LANGUAGES:
            yield from _in_built_page(document, stage.html / language / f"{document.docname}.html")
        if document.path == "README.md":
            yield from _in_readme(document, stage.project.root)


def _in_built_page(document: Document, page: Path) -> Iterator[Finding]:
    text = page.read_text(encoding="utf-8") if page.exists() else ""
    article = text.partition("<article")[2].rpartition("</article>")[0]
    for link in map(html.unescape, _ADDRESS.findall(article)):
        address = urlsplit(link)
        if address.scheme or address.netloc or link not in document.text:
            continue
        target = page.parent / unquote(address.path) if address.path else page
        if address.path.startswith("/") or not target.exists():
            yield _dead(document, link, "Point it at a page, by a relative path.")
        elif address.fragment and unquote(address.fragment) not in (anchors := _anchors(target)):
            near = suggestion(address.fragment, anchors)
            yield _dead(document, link, f"That page has no such anchor.{near}")


def _in_readme(readme: Document, root: Path) -> Iterator[Finding]:
    for link in link_targets("\n".join(line for _, line in readme.prose())):
        address = urlsplit(link)
        if not address.scheme and not (root / address.path).exists():
            yield _dead(readme, link, "Point it at a file of the repository.")


def _anchors(page: Path) -> list[str]:
    text = page.read_text("utf-8", "replace") if page.is_file() else ""
    return re.findall(r' id="([^"]*)"', text)


def _dead(document: Document, link: str, advice: str) -> Finding:
    line = document.text.count("\n", 0, document.text.index(link)) + 1
    return Finding(document.path, line, "link", f"Dead link: {link}. {advice}")
