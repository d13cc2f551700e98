"""The wording of the report, which the terminal and the HTML page share."""

from collections import Counter
from typing import Any

from paddle_ref.core.errors import printable
from paddle_ref.tools.run.script import ENDED_AS_PLANNED
from paddle_ref.tools.tables import counted, table

Report = dict[str, Any]
Table = tuple[list[str], list[list[Any]]]
MOST_ROWS = 15  # in the terminal
_KINDS = {
    "wrong": "a wrong kernel",
    "precision": "damaged by {arithmetic} arithmetic",
    "known difference": "a known difference",
}


def title(report: Report) -> str:
    device = report["device"] + " (emulated)" * report["emulated"]
    return f"{device} against {report['against']}{' (emulated)' * report['against_emulated']}"


def totals(report: Report) -> str:
    calls, outcome = report["calls"], report["outcome"]
    checked = sum(calls.values()) - calls["not checked"]
    steps = f", {counted(report['steps'], 'optimizer step')}" if report["steps"] else ""
    ending = "" if outcome == "finished" else f". The run {outcome}"
    return f"{counted(checked, 'call')} checked, {calls['not checked']:,} not{steps}{ending}."


def headline(report: Report) -> str:
    if first := report["first"]:
        return f"First difference: {first['op']}, {_KINDS[first['kind']].format(**first)}."
    outcome = report["outcome"]
    if nan := first_nan(report):
        how = "gets a NaN in its input" if nan["input"] else "makes a NaN"
        return f"{nan['op']} {how}. No device was found at fault, so look at the model and data."
    if outcome not in ENDED_AS_PLANNED:
        return f"The run {outcome}, so the check is incomplete. Up to there, nothing was found."
    if report["calls"]["agrees"]:
        return "No call that was checked differs."
    return "Nothing was checked. Only the ops of this process, on this device, are seen."


def first_nan(report: Report) -> dict[str, Any] | None:
    """The first NaN that GradScaler did not handle. An infinity is often intended, as in a mask."""
    nans = (each for each in report["nonfinite"] if each["value"] == "NaN" and not each["skipped"])
    return next(nans, None)


def in_headline(report: Report) -> dict[str, Any] | None:
    return report["first"] or first_nan(report)


def headline_details(report: Report) -> list[tuple[str, str]]:
    if report["first"]:
        return details(report["first"])
    nan = first_nan(report) or {}
    return [(key, nan[key]) for key in ("source", "code", "layer") if nan.get(key)]


def details(found: dict[str, Any]) -> list[tuple[str, str]]:
    shapes = ", ".join("none" if shape is None else str(shape) for shape in found["shapes"])
    rows = [
        ("source", found["source"]),
        ("code", found.get("code")),
        ("layer", found["layer"]),
        ("step", f"{found['step']}, {found['phase']}"),
        ("inputs", f"{found['dtype']} {shapes}"),
        ("output", found["output"]),
    ]
    if found["index"] is not None:
        values = f"{float(found['got']):.6g} instead of {float(found['expected']):.6g}"
        off = f"{found['elements']:,} of {counted(found['size'], 'element')} off"
        rows.append(("error", f"{float(found['error']):.2g} at {found['index']}: {values}; {off}"))
    rows += [("why", found["reason"]), ("cure", found["cure"])]
    return [(name, text) for name, text in rows if text]


def sightings(report: Report) -> list[str]:
    lines = []
    for each in report["nonfinite"]:
        cause = f"gets it in its input {each['input']}" if each["input"] else "makes it"
        where = ", ".join(filter(None, [each["source"], each["layer"], f"step {each['step']}"]))
        lines.append(
            f"First {each['value']}: {each['op']} {cause}, at {each['output']}{each['index']} "
            f"({where}).{' GradScaler skipped that step.' * each['skipped']}"
        )
    return lines


def ranking(report: Report) -> Table:
    header = ["op", "kind", "error", "calls", "step", "source", "layer", "cure"]
    rows = [
        each
        | {"error": f"{float(each['error']):.2g}", "layer": each["layer"] or ""}
        | {"cure": each["cure"] or ""}
        for each in report["others"]
    ]
    return header, [[row[key] for key in header] for row in rows]


def unchecked(report: Report) -> Table:
    calls: Counter[tuple[str, str]] = Counter()
    sources: dict[tuple[str, str], str] = {}
    for each in report["ops"]:
        if each["not_checked"]:
            key = each["op"], each["why_not_checked"]
            calls[key] += each["not_checked"]
            sources.setdefault(key, each["source"])
    rows = [[op, count, sources[op, why], why] for (op, why), count in calls.items()]
    return ["not checked", "calls", "source", "why"], rows


def scripts(report: Report) -> list[str]:
    return [
        f"The failing {each['op']} call, for real Paddle: {each['script']}"
        if each["script"]
        else f"There is no script for {each['op']}: {each['why_not']}."
        for each in report["reproduce"]
    ]


def as_text(report: Report) -> str:
    first = headline_details(report)
    others = _short(*ranking(report))
    sections = [
        [f"{title(report)}: {totals(report)}"],
        [headline(report), *(f"  {name:<7} {text}" for name, text in first)],
        sightings(report),
        others and ["The rest, the gravest first:", *others],
        _short(*unchecked(report)),
        report["caveats"],
        [*scripts(report), _files(report)],
    ]
    return "\n\n".join("\n".join(map(printable, lines)) for lines in sections if lines)


def _files(report: Report) -> str:
    if files := report["files"]:
        return f"The reports: {files['html']}, {files['json']}"
    return "No file was written. To see the error plotted along the model, give --out DIR."


def _short(header: list[str], rows: list[list[Any]]) -> list[str]:
    shown = [[c if type(c) is int else printable(c) for c in row] for row in rows[:MOST_ROWS]]
    more = [f"and {len(rows) - MOST_ROWS:,} more in the reports"] * (len(rows) > MOST_ROWS)
    return [*table(header, shown).split("\n"), *more] if rows else []
