"""An audit as JSON, which has the form of ``run``'s report, and as tables."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from paddle_ref.core.errors import printable
from paddle_ref.core.place import CPU
from paddle_ref.dispatch.devices import BACKENDS
from paddle_ref.tools import answer
from paddle_ref.tools.audit.placing import Audit, Placed
from paddle_ref.tools.run.report import FORMAT
from paddle_ref.tools.tables import Table, as_plain_text, counted

_BLOCKS = (
    "The model has branches or loops. Each op in them counts once, however often it runs, "
    "and the copies into and out of them are not counted."
)


def as_json(audit: Audit) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "model": str(audit.program),
        "device": audit.place.name,
        "card": audit.card,
        "emulated": audit.is_emulated,
        "verdict": verdict(audit),
        "inputs": audit.inputs,
        "copies": _copies(audit.ops),
        "packs": 0,
        "caveats": caveats([audit]),
        "ops": [_row(group) for group in groups(audit.ops)],
    }


def groups(ops: Iterable[Placed]) -> list[list[Placed]]:
    """Group the ops that have the same name, the same dtype and the same outcome."""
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
        "cure": first.cure,
        "not_known": first.not_known,
        "rounding": first.rounding,
        "source": first.node.source,
        "copies": copies["count"],
        **{key: copies[key] for key in ("bytes_to_host", "bytes_to_card", "unsized")},
    }


def _copies(ops: Iterable[Placed]) -> dict[str, int]:
    """Count the copies. The ``unsized`` ones depend on an input's size, and add no bytes."""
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


def verdict(audit: Audit) -> str:
    if audit.place == CPU:
        return "Runs on the CPU."
    return answer.verdict(len(audit.fallbacks()), len(audit.not_known()))


def opening(audits: Sequence[Audit]) -> list[str]:
    """One sentence for each model and card."""
    lines = [f"{printable(str(a.program))} on {title(a)}: {verdict(a)}" for a in audits]
    rounded = ({"rounding": op.rounding} for audit in audits for op in audit.ops)
    return ["\n".join(lines), *answer.what_rounded_means(rounded)]


def by_model(audits: Sequence[Audit]) -> list[list[Audit]]:
    return [list(group) for _, group in itertools.groupby(audits, lambda audit: audit.program)]


def ranked_fallbacks(audit: Audit) -> list[list[Placed]]:
    return sorted(groups(audit.fallbacks()), key=lambda ops: answer.cost(_row(ops)), reverse=True)


def other_tables(audit: Audit, is_alone: bool) -> list[Table]:
    """The tables after the fallbacks. With several cards, rounding is in the comparison table."""
    cures = answer.cure_table(map(_row, groups(audit.fallbacks())))
    return [cures, not_known_table(audit), *[rounding_table(audit)] * is_alone]


def fallback_table(audit: Audit) -> Table:
    header = ["falls back", "dtype", "count", "copies", "bytes", "first at", "why"]
    rows = []
    for row in map(_row, ranked_fallbacks(audit)):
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
    """One column for each card, and one row for each op that needs attention on any of them."""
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


def as_text(audits: Sequence[Audit]) -> str:
    sections: list[str | Table] = [*opening(audits)]
    for group in by_model(audits):
        for audit in group:
            heading = f"{printable(str(audit.program))} on {title(audit)}:\n" * (len(audits) > 1)
            sections += [heading + summary(audit), fallback_table(audit)]
            sections += other_tables(audit, is_alone=len(group) == 1)
        sections += [comparison_table(group)] * (len(group) > 1)
    return as_plain_text([*sections, *caveats(audits)])
