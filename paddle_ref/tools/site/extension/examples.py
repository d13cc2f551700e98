"""Trims the pages that sphinx-gallery writes, whose own notes would have to be translated."""

import re

from sphinx.application import Sphinx

from paddle_ref.tools.site.project import GENERATED


def _trim(app: Sphinx, docname: str, source: list[str]) -> None:
    if not docname.startswith(f"{GENERATED}/"):
        return
    text = re.sub(r"\.\. only:: html\n\n +\.\. note::\n(?: +.*\n|\n)+", "", source[0], count=1)
    text = text.partition(".. _sphx_glr_download_")[0]
    source[0] = (
        f"{text}\n.. rst-class:: download-example\n\n:download:`{docname.split('/')[-1]}.py`\n"
    )


def setup(app: Sphinx) -> None:
    app.connect("source-read", _trim)
