"""The Sphinx extension that ``conf.py`` loads."""

from typing import Any

from sphinx.application import Sphinx

from paddle_ref.tools.site.extension import (
    bilingual,
    diagrams,
    examples,
    maths,
    reference,
    search,
    solutions,
    source,
)


def setup(app: Sphinx) -> dict[str, Any]:
    for part in (bilingual, diagrams, examples, maths, reference, search, solutions, source):
        part.setup(app)
    return {"parallel_read_safe": True}
