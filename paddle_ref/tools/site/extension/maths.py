"""Formulas as MathML, which needs no script from another host."""

from typing import Any

from docutils import nodes
from latex2mathml.converter import convert
from sphinx.application import Sphinx
from sphinx.util import logging


def _visit(writer: Any, node: nodes.Element) -> None:
    mathml = convert(node.astext(), display="inline" if isinstance(node, nodes.math) else "block")
    if "<mi>&</mi>" in mathml or "<mi>\\" in mathml:  # the converter passes these on in silence
        logging.getLogger(__name__).warning("Cannot render %s", node.astext(), location=node)
    writer.body.append(mathml)
    raise nodes.SkipNode


def setup(app: Sphinx) -> None:
    app.add_html_math_renderer("mathml", (_visit, None), (_visit, None))
