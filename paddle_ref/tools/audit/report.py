"""An audit as JSON, which has the form of ``run``'s report, and as tables."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from paddle_ref.core.errors import printable
from paddle_ref.core.place import CPU
from paddle_ref.dispatch.devices import BACKENDS
from paddle_ref.tools.audit.placing import Audit, Placed
from paddle_ref.tools.run.report import FORMAT
from paddle_ref.tools.tables import counted, table

_BLOCKS = (
    "The model has branches or loops. Each op in them counts once, however often it runs, "
    "and the copies into and out of them are not counted."
)


class Table(NamedTuple):
    header: list[str]
    rows: list[list[Any]]


def as_json(program: Path, audit: Audit) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "model": str(program),
        "device": audit.place.name,
        "card": audit.card,
        "emulated": audit.is_emulated,
        "inputs": audit.inputs,
        "copies": _copies(audit.ops),
        "packs": 0,
        "caveats": caveats([audit]),
        "ops": [_row(group) for group in groups(audit.ops)],
    }


def groups(ops: Iterable[Placed]) -> list[list[Placed]]:
    """The ops of one name and dtype that share one fate."""
    alike = defaultdict(list)
    for op in ops:
        alike[op.node.op, op.dtype, op.place, op.library, op.fallback].append(op)
    return list(alike.values())


def _row(group: Sequence[Placed]) -> dict[str, Any]:
    first, copies = group[0], _copies(group)
    return {
        "op": first.node.op,
        "dtype": first.dtype,
        "place": first.place.name,
        "library": first.library,
        "calls": len(group),
        "fallback": first.fallback,
        "not_known": first.not_known,
        "rounding": first.rounding,
        "source": first.node.source,
        "copies": copies["count"],
        **{key: copies[key] for key in ("bytes_to_host", "bytes_to_card", "unsized")},
    }


def _copies(ops: Iterable[Placed]) -> dict[str, int]:
    """The bytes leave out the ``unsized`` copies, whose size depends on an input's."""
    copies = [copy for op in ops for copy in op.copies]
    to_host, to_card = (sum(c.nbytes or 0 for c in copies if c.to_host == way) for way in (1, 0))
    return {
        "count": len(copies),
        "bytes": to_host + to_card,
        "bytes_to_host": to_host,
        "bytes_to_card": to_card,
        "unsized": sum(copy.nbytes is None for copy in copies),
    }


def title(audit: Audit) -> str:
    details = ["emulated"] * audit.is_emulated + [audit.card] * (audit.card != audit.place.name)
    return audit.label + (f", {' '.join(details)}" if details else "")


def fallback_table(audit: Audit) -> Table:
    header = ["falls back", "dtype", "count", "copies", "bytes", "first at", "why"]
    rows = []
    for row in map(_row, groups(audit.fallbacks())):
        nbytes = "?" if row["unsized"] else row["bytes_to_host"] + row["bytes_to_card"]
        counts = [row["calls"], row["copies"], nbytes]
        rows.append([row["op"], printable(row["dtype"]), *counts, row["source"], row["fallback"]])
    return Table(header, rows)


def not_known_table(audit: Audit) -> Table:
    keys = ("op", "dtype", "calls", "source", "not_known")
    rows = [[row[key] for key in keys] for row in map(_row, groups(audit.not_known()))]
    return Table(["not known", "dtype", "count", "first at", "why"], rows)


def rounding_table(audit: Audit) -> Table:
    rows = map(_row, groups(op for op in audit.ops if op.rounding))
    keys = ("op", "dtype", "calls", "rounding")
    return Table(["is rounded", "dtype", "count", "to"], [[row[k] for k in keys] for row in rows])


def comparison_table(audits: Sequence[Audit]) -> Table:
    """One column for each card, and one row for each op that is not plain sailing on all."""
    fates: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
    notable = set()
    for column, audit in enumerate(audits):
        for first, *others in groups(audit.ops):
            key = first.node.op, printable(first.dtype)
            fate = "on the host" if first.fallback else first.rounding and f"as {first.rounding}"
            fate = "not known" if first.not_known else fate
            if fate:
                notable.add(key)
                fates[key][column] = f"{len(others) + 1} {fate}"
            else:
                fates[key].setdefault(column, "ok")
    columns = range(len(audits))
    rows = [[*key, *(fates[key].get(c, "-") for c in columns)] for key in fates if key in notable]
    return Table(["op", "dtype", *(audit.label for audit in audits)], rows)


def summary(audit: Audit) -> str:
    copies, rounded = _copies(audit.ops), sum(bool(op.rounding) for op in audit.ops)
    text = (
        f"{counted(len(audit.ops), 'op')}, {counted(len(audit.fallbacks()), 'fallback')}, "
        f"{rounded:,} rounded."
    )
    if not_known := len(audit.not_known()):
        text += f" It is not known whether the card has {not_known:,} of them."
    if stranded := sum(op.is_stranded for op in audit.ops):
        text += f" The fallbacks keep {counted(stranded, 'more op')} on the host."
    if not copies["count"]:
        return text
    shapes = [f"{printable(name)} {list(shape or ())}" for name, shape in audit.inputs.items()]
    text += f" Each run makes {copies['count']:,} {'copy' if copies['count'] == 1 else 'copies'}"
    if not copies["unsized"]:
        return f"{text} of {copies['bytes']:,} bytes in all, for {', '.join(shapes) or 'no input'}."
    is_open = any(shape is None or -1 in shape for shape in audit.inputs.values())
    cause = "Give the inputs' shapes with --shape." if is_open else "Only a run can tell."
    return f"{text}, {copies['unsized']:,} of unknown size. {cause}"


def caveats(audits: Sequence[Audit]) -> list[str]:
    """What the audit cannot show."""
    found = [text for audit in audits for text in _caveats_of(audit)]
    if unknown := {op.node.op for audit in audits for op in audit.ops if op.library is None}:
        listed = ", ".join(sorted(unknown))
        found.append(f"Judged by the list alone, since paddle_ref cannot run them: {listed}.")
    return list(dict.fromkeys(found))


def _caveats_of(audit: Audit) -> list[str]:
    found = BACKENDS[audit.place.device].caveats()
    if any(node.blocks for node in audit.graph.nodes):
        found = [*found, _BLOCKS]
    if audit.is_emulated or audit.place == CPU:
        return found
    return [*found, f"{audit.label} may refuse more calls when they come. Only a run can tell."]


def as_text(program: Path, audits: Sequence[Audit]) -> str:
    sections = []
    for audit in audits:
        tables = [fallback_table(audit), not_known_table(audit)]
        tables += [rounding_table(audit)] * (len(audits) == 1)
        sections.append(f"{printable(str(program))} on {title(audit)}:\n{summary(audit)}")
        sections += [table(*each) for each in tables if each.rows]
    if audits[1:] and (comparison := comparison_table(audits)).rows:
        sections.append(table(*comparison))
    return "\n\n".join([*sections, *caveats(audits)])
