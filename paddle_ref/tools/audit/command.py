"""Reading the model, and holding it against each card in turn."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from paddle_ref.backends.xpu import MODELS
from paddle_ref.core.errors import InvalidArgument, unknown
from paddle_ref.core.place import Place
from paddle_ref.dispatch.devices import parse_place
from paddle_ref.dispatch.registry import CHOICES
from paddle_ref.inference.formats import find_model
from paddle_ref.inference.formats.model import read_sound_program
from paddle_ref.inference.graph import Graph
from paddle_ref.storing.files import replacing
from paddle_ref.tools.audit.placing import Audit, audit_on
from paddle_ref.tools.audit.report import as_json, as_text
from paddle_ref.tools.audit.sizes import Shapes
from paddle_ref.tools.shapes import given_shapes

GENERATION = "XPUSIM_DEVICE_MODEL"
EVERY_CARD = ["mlu", *(f"xpu@{name}" for name in MODELS)]


def audit(
    model: Path, devices: Sequence[str], shapes: Sequence[str], wants_json: bool, html: Path | None
) -> int:
    """The exit status is 1 if anything falls back on any of the cards."""
    program, weights = find_model(model)
    if html and html.resolve() in (program.resolve(), weights.resolve()):
        raise InvalidArgument(f"--html would overwrite the model's own file, {html}.")
    graph = read_sound_program(program)
    inputs, audits = input_shapes(graph, shapes), []
    for device in dict.fromkeys(devices or EVERY_CARD):
        with _chosen(device) as (label, place):
            audits.append(audit_on(graph, place, inputs, label))
    if html:
        from paddle_ref.tools.audit.page import as_html

        text = as_html(program, audits)
        with replacing(html) as file:
            file.write(text)
    print(_json(program, audits) if wants_json else as_text(program, audits))
    return int(any(each.fallbacks() for each in audits))


def _json(program: Path, audits: Sequence[Audit]) -> str:
    reports = [as_json(program, each) for each in audits]
    return json.dumps({"format": 1, "audits": reports} if reports[1:] else reports[0], indent=1)


@contextmanager
def _chosen(device: str) -> Iterator[tuple[str, Place]]:
    """``xpu@KUNLUN3`` is ``xpu`` with the variable that chooses the generation set for a while."""
    name, at, generation = device.strip().partition("@")
    generation = generation.upper()
    if at and generation not in MODELS:
        raise InvalidArgument(unknown("XPU generation", generation, MODELS))
    # With fallback switched off the same ops would raise, so they are to be listed all the same.
    settings = {"FLAGS_enable_api_kernel_fallback": "1"} | ({GENERATION: generation} if at else {})
    with _environment(settings):
        place = parse_place(name)
        if at and place.device != "xpu":
            raise InvalidArgument(f"--device {device}: only the emulated xpu has generations.")
        yield name.lower() + at + generation, place


@contextmanager
def _environment(settings: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in settings if name in os.environ}
    os.environ.update(settings)
    CHOICES.clear()
    try:
        yield
    finally:
        for name in settings:
            del os.environ[name]
        os.environ.update(before)
        CHOICES.clear()


def input_shapes(graph: Graph, given: Sequence[str]) -> Shapes:
    """A dynamic first axis is taken for a batch of one. Others stay -1 unless they are given."""
    shapes: Shapes = {}
    for name in graph.inputs:
        shape = graph.types[name].shape
        shapes[name] = shape and (1 if shape[0] == -1 else shape[0], *shape[1:])
    return shapes | given_shapes(given, graph)
