"""What a training run ends with: its curves, and where each op ran."""

import importlib.util
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from paddle_ref.storing.files import replacing
from paddle_ref.tools.run.report import Row, as_entry, verdict_of
from paddle_ref.tools.run.text import as_text
from paddle_ref.tools.trainer.config import ArchSection
from paddle_ref.tools.trainer.models import short_name, users_file


def plot(history: list[dict[str, float]], path: Path) -> str:
    """Returns the line for the log."""
    if importlib.util.find_spec("matplotlib") is None:
        return "There is no plot, since matplotlib is not installed."
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.5), layout="constrained")
    loss, accuracy = figure.subplots(1, 2)
    loss.set(xlabel="epoch", ylabel="loss")
    accuracy.set(xlabel="epoch", ylabel="accuracy", ylim=(0, 1.02))
    for name in dict.fromkeys(name for entry in history for name in entry if name != "epoch"):
        points = [(entry["epoch"], entry[name]) for entry in history if name in entry]
        axes = loss if name.endswith("loss") else accuracy
        label = name if name.startswith("eval") else f"train {name}"
        axes.plot(*zip(*points, strict=True), marker=".", label=label)
        axes.legend()
    with replacing(path, binary=True) as file:
        figure.savefig(file, format="png")
    return f"Loss and accuracy are plotted in {path}."


def kernel_table(reports: list[dict[str, Any]], arch: ArchSection) -> str:
    """``run``'s table, with the counts of all workers added up."""
    own_places = list(dict.fromkeys(report["device"] for report in reports))
    place = ",".join([own_places[0], *(name.rpartition(":")[2] for name in own_places[1:])])
    file = users_file(arch)
    rows: defaultdict[Row, Counter[str]] = defaultdict(Counter)
    counts = ("calls", "bytes_to_host", "bytes_to_card")
    for op in (op for report in reports for op in report["ops"]):
        row = Row._make(op.get(key) for key in Row._fields)
        if row.place in own_places:
            row = row._replace(place=place)
        if not (file and Path(row.source.rpartition(":")[0]).name == file.name):
            row = row._replace(source=short_name(arch))  # not a line of the command-line parser
        rows[row].update({key: op[key] for key in counts})
    cures = {
        (op["op"], op["dtype"]): op["cure"] for each in reports for op in each["ops"] if op["cure"]
    }
    ops = [as_entry(row) | totals | {"cure": cures.get(row[:2])} for row, totals in rows.items()]
    joined = reports[0] | {
        "device": place,
        "verdict": verdict_of(ops, place, "finished"),
        "ops": ops,
        "packs": sum(report["packs"] for report in reports),
        "memory": [card for report in reports for card in report["memory"]],
    }
    for kind in ("copies", "transfers"):
        joined[kind] = {key: sum(each[kind][key] for each in reports) for key in reports[0][kind]}
    return as_text(joined)
