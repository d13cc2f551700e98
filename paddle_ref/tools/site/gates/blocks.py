"""All code is run, or says why not; and what is run checks something, on every device."""

import re
from collections.abc import Iterator

from paddle_ref.core.errors import unknown
from paddle_ref.tools.site.document import Document
from paddle_ref.tools.site.execute import DEVICES, NEEDS, kind_of
from paddle_ref.tools.site.finding import Finding

_HOW_TO_EXCUSE = "write it as a {code-block} with `:caption: Not run: <the reason>`"


def check(document: Document) -> Iterator[Finding]:
    for find in (_unrun, _stray_lines, _devices, _example):
        for line, message in find(document):
            yield Finding(document.path, line, "block", message)


def _unrun(document: Document) -> Iterator[tuple[int, str]]:
    for position, block in enumerate(document.blocks):
        if block.excuse:
            continue
        if kind_of(block) is None or (block.language == "pycon" and ">>>" not in block.text):
            advice = (
                f"Make it a `pycon` block with `>>>`, or a `console` block, or {_HOW_TO_EXCUSE}"
            )
            fence = max(block.line - 1, 1)
            yield fence, f"This block is neither run nor marked as not run. {advice}."
        elif block.file_name and not _is_used(block.file_name, document, position):
            yield block.line, f"No later block uses {block.file_name}. Run it, or {_HOW_TO_EXCUSE}."
        for number, text in enumerate(block.text.splitlines(), block.line):
            if re.search(r"doctest:.*\+SKIP", text):
                yield number, f"+SKIP hides this line from the check. Run it, or {_HOW_TO_EXCUSE}."


def _stray_lines(document: Document) -> Iterator[tuple[int, str]]:
    """What would escape the checks by standing outside a block, or in the wrong kind."""
    accounted_for = {
        number
        for block in document.blocks
        if kind_of(block) is None or block.language == "pycon"
        for number in block.lines
    }
    where = "the comment lines right after `# %%`" if document.is_example else "a `pycon` block"
    for number, text in enumerate(document.text.split("\n"), 1):
        if text.startswith("<pre"):
            advice = f"Use a fence, or {_HOW_TO_EXCUSE}"
            yield number, f"This is neither run nor marked as not run. {advice}."
        if text.startswith("orphan:"):
            yield number, "This page is an orphan. Add it to a toctree, and remove this line."
        if re.match(r"[\s#]*>>> ", text) and number not in accounted_for:
            yield number, f"This `>>>` is never run. Move it into {where}."


def _is_used(file_name: str, document: Document, position: int) -> bool:
    later = [block.text for block in document.blocks[position + 1 :] if kind_of(block)]
    return any(file_name.rpartition(".")[0] in text for text in later)


def _devices(document: Document) -> Iterator[tuple[int, str]]:
    for what, choices in (("devices", DEVICES), ("needs", tuple(NEEDS))):
        if declared := document.declared(what):
            for name in set(declared.names or [""]) - set(choices):
                yield declared.line, unknown(f"name under `{what}:`", name, choices)
    declared = document.declared("devices")
    if declared and not declared.reason and set(DEVICES) - set(declared.names):
        wanted = f"devices: {', '.join(declared.names)} (<the reason>)"
        yield declared.line, f"A device is left out without a reason. Write `{wanted}`."
    if document.is_example and not declared:
        for number, text in enumerate(document.text.split("\n"), 1):
            if re.search(r"set_device\(\s*['\"]", text):
                advice = "Remove the call, or declare `# devices: <names> (<the reason>)`"
                yield number, f"Choosing a device here leaves the others out. {advice}."


def _example(document: Document) -> Iterator[tuple[int, str]]:
    if not document.is_example:
        return
    if not re.fullmatch(r"gallery/plot_[^/]+\.py", document.path):
        name = document.path.rpartition("/")[2].removeprefix("plot_")
        yield 1, f"The gallery skips this example. Rename it to gallery/plot_{name}."
    sessions = [block.text for block in document.blocks if kind_of(block) == "pycon"]
    lines = [line.strip() for text in sessions for line in text.splitlines()]
    if not any(line and not line.startswith((">>>", "...")) for line in lines):
        yield 1, "This example checks nothing. Add a `# >>>` line with its expected output."
