"""Sphinx's warnings as findings, with the paths that the author knows."""

import re
from pathlib import Path

from paddle_ref.tools.site.finding import Finding
from paddle_ref.tools.site.project import GENERATED

# `path:line: WARNING: `, `path: WARNING: ` or `WARNING: `. The text runs until the next of these.
_OPENING = re.compile(
    r"^(?:(?P<path>\S.*?):(?P<line>\d*):(?:<translated>:\d*:)? |(?P<bare_path>\S.*?): )?"
    r"(?:WARNING|ERROR|CRITICAL): ",
    re.MULTILINE,
)


def findings_in(log: str, source: Path, has_failed: bool) -> list[Finding]:
    """``source`` is the staged folder that Sphinx read."""
    log = log.replace(f"{source}/", "")
    log = re.sub(rf"{GENERATED}/([\w/-]+)\.rst", r"gallery/\1.py", log)
    findings = []
    for opening in _OPENING.finditer(log):
        following = _OPENING.search(log, opening.end())
        text = log[opening.end() : following.start() if following else None].strip()
        path = opening["path"] or opening["bare_path"] or "conf.py"
        findings.append(Finding(path, int(opening["line"] or 1), "sphinx", _with_advice(text)))
    if has_failed:
        findings.append(Finding("conf.py", 1, "sphinx", f"Sphinx stopped: {_cause(log)}"))
    return findings


def _cause(log: str) -> str:
    errors = re.findall(r"^\s*([\w.]+(?:Error|Exception)\b.*)$", log, re.MULTILINE)
    return errors[-1] if errors else log.strip()[-1000:]


def _with_advice(warning: str) -> str:
    if "isn't included in any toctree" in warning:
        return "This page is an orphan. Add it to a toctree, such as one in index.md."
    if "xref_missing" in warning or "[ref." in warning:
        return f"Dead link: {warning} Point it at a page or heading that exists."
    return warning
