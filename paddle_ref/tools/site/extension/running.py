"""What a page's scripts need to copy and run its blocks, and the ``playground`` directive.

A block is followed by a ``template``, which holds its code without prompts and without output.
"""

import doctest
import json
import re
from html import escape
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.transforms import SphinxTransform
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util.docutils import SphinxDirective

from paddle_ref.tools.cards import every_card
from paddle_ref.tools.site import runtime
from paddle_ref.tools.site.document import Block, Document
from paddle_ref.tools.site.execute import kind_of
from paddle_ref.tools.site.extension.comments import code_blocks
from paddle_ref.tools.site.extension.examples import example_of
from paddle_ref.tools.site.extension.labels import label, rendered
from paddle_ref.tools.site.project import Project
from paddle_ref.tools.site.worker import commands

RUNNABLE_PAGES = re.compile(r"design/.*|docs/quick_start|docs/auto_gallery/plot_.*")
DEVICES = ("cpu", "mlu", "xpu", "npu")
WORDS = {
    "run": "Run",
    "edit": "Edit",
    "undo": "Undo my edits",
    "stop": "Stop",
    "check": "Check my answer",
    "code": "Code",
    "device": "Device",
    "asWritten": "Device: as in the code",
    "yourAnswer": "Write your answer here, in Python.",
    "loading": "Loading Python…",
    "running": "Running…",
    "ran": "Done.",
    "differs": "Done. The output differs from that on the page.",
    "failed": "It ended with an error.",
    "stopped": "Stopped. The next run starts Python again.",
    "lacks": "This block needs {}, which a browser lacks. The page shows its built output.",
    "right": "That is right.",
    "wrong": "That is not right yet. Below is what the check printed.",
    "cannotLoad": "Python could not run in this browser.",
    "noProgram": "Choose the model's program, and not its weights. It may have at most 64 MiB.",
}


def code_alone(text: str, language: str) -> str | None:
    """What one would type. None if the block has no prompts."""
    if text.startswith(">>> "):
        sources = (each.source for each in doctest.DocTestParser().get_examples(text))
        # An interpreter needs an empty line after a statement that has a body.
        return "".join(source + "\n" * _has_body(source) for source in sources)
    if language in ("console", "shell-session"):
        return "".join(f"{command}\n" for _, command, _ in commands(text))
    return None


def _has_body(source: str) -> bool:
    return bool(re.match(r"@|(?:def|class|for|while|if|with|try|match|async)\b", source))


def _document(source: Path, docname: str) -> Document | None:
    if not RUNNABLE_PAGES.fullmatch(docname):
        return None
    return example_of(source, docname) or Project(source).read(f"{docname}.md")


def _how_to_run(block: Block, document: Document) -> dict[str, str] | None:
    kind = kind_of(block)
    if kind in ("pycon", "cell"):
        return {"kind": kind}
    if not block.file_name:
        return None
    command = re.search(
        rf"paddle-ref run --device (\w+) {re.escape(block.file_name)}$", document.text, re.MULTILINE
    )
    return {"name": block.file_name} | (
        {"kind": "script", "device": command[1]} if command else {"kind": "file"}
    )


class MarkRunnable(SphinxTransform):
    default_priority = 18  # before the comments are translated

    def apply(self, **kwargs: Any) -> None:
        if document := _document(Path(self.env.srcdir), self.env.docname):
            ways = {
                " ".join(block.text.split()): _how_to_run(block, document)
                for block in document.blocks
            }
            for node in code_blocks(self.document):
                node["how_to_run"] = ways.get(" ".join(node.astext().split()))


class AddTemplates(SphinxPostTransform):
    default_priority = 4  # before sphinx-gallery replaces the blocks of an example
    formats = ("html",)

    def run(self, **kwargs: Any) -> None:
        for node in code_blocks(self.document):
            if template := _template(node):
                marker = nodes.raw("", template, format="html")
                node.parent.insert(node.parent.index(node) + 1, marker)


def _template(node: nodes.TextElement) -> str | None:
    text, how = node.astext().strip("\n") + "\n", node.get("how_to_run")
    try:
        typed = code_alone(text, node.get("language", ""))
    except ValueError:  # a malformed block, which running the page reports
        return None
    settings = how | {"source": text} if how else {}
    data = "".join(f' data-{name}="{escape(value)}"' for name, value in settings.items())
    return f"<template{data}>{escape(typed or text)}</template>" if typed or how else None


def _add_scripts(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    body = context.get("body", "")
    script = (
        "playground.js"
        if 'id="playground-form" hidden' in body
        else "<template data-" in body and "run.js"
    )
    if not (script and app.config.site_has_runtime):
        return
    document, language = _document(Path(app.srcdir), page), app.config.language
    devices, needs = (document and document.declared(what) for what in ("devices", "needs"))
    names = {name: label(language, "{} (emulated)").format(name) for name in DEVICES} | {
        "cpu": "cpu"
    }
    settings = {
        "worker": f"{context['content_root']}../{runtime.FOLDER}/worker.js",
        "words": {key: label(language, english) for key, english in WORDS.items()} | names,
        "devices": DEVICES,
        "device": devices.names[0] if devices else "cpu",
        "needs": needs.names if needs else [],
        "isExample": bool(document and document.is_example),
    }
    context["body"] += (
        f'<script id="python-settings" type="application/json">{json.dumps(settings)}</script>'
    )
    app.add_js_file(script, type="module")


class Playground(SphinxDirective):
    def run(self) -> list[nodes.Node]:
        values = {"has_runtime": self.config.site_has_runtime, "cards": every_card()}
        return [rendered(self.config.language, "playground.html", **values)]


def setup(app: Sphinx) -> None:
    app.add_config_value("site_has_runtime", False, "env", bool)
    app.add_directive("playground", Playground)
    app.add_transform(MarkRunnable)
    app.add_js_file("page.js")
    app.add_post_transform(AddTemplates)
    app.connect("html-page-context", _add_scripts)
