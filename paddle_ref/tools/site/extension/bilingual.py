"""What every page carries: the language switch, the banner, and a mark on untranslated text."""

import json
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.transforms import SphinxTransform
from sphinx.util.nodes import extract_messages

from paddle_ref.tools.site.prose import needs_translation

_SITE = Path(__file__).resolve().parents[1]


class MarkUntranslated(SphinxTransform):
    default_priority = 21  # right after Sphinx has translated what it can

    def apply(self, **kwargs: Any) -> None:
        if self.config.language == "en":
            return
        for node, message in extract_messages(self.document):
            is_text = isinstance(node, nodes.TextElement) and needs_translation(message)
            if is_text and not node.get("translated"):
                node[:] = [nodes.inline("", "", *node.children, classes=["untranslated"])]


def _add_files(app: Sphinx, config: Config) -> None:
    config.templates_path = [*config.templates_path, str(_SITE / "templates")]
    config.html_static_path = [*config.html_static_path, str(_SITE / "static")]


def _add_banner(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    context["banner"] = json.loads(app.config.site_banner)


def setup(app: Sphinx) -> None:
    app.add_config_value("site_banner", "{}", "html")
    app.add_transform(MarkUntranslated)
    app.add_css_file("site.css")
    app.connect("config-inited", _add_files)
    app.connect("html-page-context", _add_banner)
