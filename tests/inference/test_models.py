"""Real Paddle's exports give real Paddle's outputs, in both formats and at changing shapes."""

import re
from pathlib import Path

import api_programs
import layer_programs
import numpy as np
import pytest
from exports import our_outputs
from support import assert_close, assert_same_results, events

import paddle_ref as paddle
from paddle_ref.core.errors import Unimplemented
from paddle_ref.core.place import CPU
from paddle_ref.dispatch.hints import hinted
from paddle_ref.dispatch.registry import OPS
from paddle_ref.inference.executor import current_node
from paddle_ref.inference.formats import find_model, host_nodes, load_model, read_program
from paddle_ref.inference.graph import walk
from paddle_ref.inference.support import require_supported
from paddle_ref.kernels.lowering import CALLS

TOLERANCE = 2e-4
PADDLE_2 = Path(__file__).with_name("paddle2")
NAMES = list(api_programs.PROGRAMS)
SHAPES = [(3, 6, 7), (2, 9, 8)]
FORMATS = pytest.mark.parametrize("suffix", [".json", ".pdmodel"])


def image(*shape):
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


@pytest.fixture(scope="module")
def api_model(export, oracle):
    return export(lambda: api_programs.layer_of(oracle, NAMES), api_programs.SPECS)


@pytest.fixture(scope="module")
def sequence_model(export, oracle):
    return export(lambda: layer_programs.sequence_model(oracle), layer_programs.SPECS)


@pytest.fixture(scope="module")
def api_results(api_model, paddle_outputs):
    """For each shape, the results by name: real Paddle's, and ours from either format."""

    def by_name(outputs):
        return dict(zip(NAMES, list(outputs.values())[:-2], strict=True))

    return [
        {
            "real": by_name(paddle_outputs(api_model, inputs)),
            ".json": by_name(our_outputs(api_model, inputs)),
            ".pdmodel": by_name(our_outputs(PADDLE_2 / "api", inputs)),
        }
        for inputs in (api_programs.inputs(*shape) for shape in SHAPES)
    ]


@FORMATS
@pytest.mark.parametrize("name", NAMES)
def test_the_api(name, suffix, api_results):
    for results in api_results:
        ours, real = results[suffix][name], results["real"][name]
        assert ours.dtype == real.dtype
        assert_close(ours, real, 2e-5)


@FORMATS
def test_recurrent_layers_and_attention(suffix, sequence_model, paddle_outputs):
    model = sequence_model if suffix == ".json" else PADDLE_2 / "sequences"
    for inputs in (layer_programs.inputs(3, 6), layer_programs.inputs(1, 9)):
        assert_same_results(our_outputs(model, inputs), paddle_outputs(model, inputs), 2e-5)


LARGE = ["resnet34", "resnet50", "vgg16", "mobilenet_v3_large"]
SMALL = ["LeNet", "mobilenet_v3_small"]


@FORMATS
@pytest.mark.parametrize(
    "name", [*SMALL, *(pytest.param(name, marks=pytest.mark.slow) for name in ["resnet18", *LARGE])]
)
def test_vision_models(name, suffix, oracle, export, paddle_outputs):
    shapes = (
        [(1, 1, 28, 28), (3, 1, 28, 28)] if name == "LeNet" else [(1, 3, 64, 64), (2, 3, 33, 70)]
    )
    spec = [None, 1, 28, 28] if name == "LeNet" else [None, 3, None, None]
    options = {"num_classes": 0} if name == "vgg16" else {}  # its classifier is half a gigabyte
    make = getattr(oracle.vision.models, name)
    model = export(lambda: make(**options), {"x": (spec, "float32")}, suffix)
    for inputs in ({"x": image(*shape)} for shape in shapes):
        assert_same_results(our_outputs(model, inputs), paddle_outputs(model, inputs), TOLERANCE)
    model.with_suffix(".pdiparams").unlink()


@pytest.mark.parametrize(
    "name, shapes",
    [
        ("det", [(1, 3, 64, 96), (2, 3, 32, 64)]),
        ("cls", [(1, 3, 48, 192), (3, 3, 48, 64)]),
        ("rec", [(1, 3, 48, 160), (2, 3, 48, 57)]),
    ],
)
def test_published_ocr_models(name, shapes, ocr_models, paddle_outputs):
    model = ocr_models[name]
    for inputs in ({"x": image(*shape)} for shape in shapes):
        assert_same_results(our_outputs(model, inputs), paddle_outputs(model, inputs), TOLERANCE)


@pytest.fixture(params=["api.json", "api.pdmodel", "sequences.json", "sequences.pdmodel", "rec"])
def model_and_inputs(request):
    name, _, suffix = request.param.partition(".")
    if name == "rec":
        return request.getfixturevalue("ocr_models")["rec"], {"x": image(1, 3, 48, 32)}
    fixture = "api_model" if name == "api" else "sequence_model"
    model = request.getfixturevalue(fixture) if suffix == "json" else PADDLE_2 / name
    return model, api_programs.inputs(3, 6, 7) if name == "api" else layer_programs.inputs(3, 6)


def test_on_a_card_each_op_runs_its_own_kernel_and_shapes_stay_on_the_host(model_and_inputs):
    model, inputs = model_and_inputs
    graph, ran = read_program(find_model(model)[0]), {}

    def note(event):
        if isinstance(event, paddle.plugin.KernelEvent) and (node := current_node.get()):
            ran.setdefault(node.outputs[0], []).append(event)

    with paddle.plugin.listen(note), hinted(in_predictor=True):
        on_card = our_outputs(model, inputs, "mlu:1")
    assert_same_results(on_card, our_outputs(model, inputs), TOLERANCE)
    on_host, on_cpu = host_nodes(graph), set()
    assert any(node.op == "slice" for node in on_host)
    for node in graph.nodes:
        calls = ran.get(node.outputs[0], [])
        computing = [call.op for call in calls if not OPS[call.op].is_view]
        if node.attrs.get("data_format") == "NHWC":  # the layout transform copies
            computing = [op for op in computing if op != "assign"]
        is_free = node.op not in OPS or OPS[node.op].is_view
        kernel = {"arange": "arange_tensor"}.get(node.op, node.op)  # as in Paddle
        assert computing == ([] if is_free else [kernel]), node
        # The result of a fallback stays on the CPU, and so does an op that reads nothing else.
        follows = node.inputs and on_cpu.issuperset(filter(None, node.inputs))
        if node in on_host or follows or any(call.fallback for call in calls):
            on_cpu.update(node.outputs)
        is_on_cpu = node.outputs[0] in on_cpu
        assert all((call.outputs[0].place == CPU) == is_on_cpu for call in calls), node


def test_no_shape_is_read_back_from_the_card(ocr_models):
    with events(paddle.plugin.TransformEvent) as moves:
        outputs = our_outputs(ocr_models["rec"], {"x": image(1, 3, 48, 32)}, "mlu")
    assert len(
        [move for move in moves if move.part == "place" and move.target.place == CPU]
    ) == len(outputs)


@FORMATS
def test_control_flow_is_read_and_all_unsupported_ops_are_listed(
    suffix, export, oracle, monkeypatch
):
    model = PADDLE_2 / "branching.pdmodel"
    if suffix == ".json":
        model = export(lambda: layer_programs.branching_model(oracle), layer_programs.SPECS)
    monkeypatch.delitem(OPS, "atan")  # as if we lacked it
    monkeypatch.delitem(CALLS, "atan")
    graph = load_model(*find_model(model))
    inner = [node for node in walk(graph.nodes) if "inside while" in node.source]
    products = [graph.types[node.outputs[0]] for node in inner if node.op == "matmul"]
    assert products == [("float32", (-1, 9))] * 2
    with pytest.raises(Unimplemented) as error:
        require_supported(graph)
    assert re.findall(r"\n  (\w+) \(x1, first at ", str(error.value)) == ["atan"]


def test_an_op_knows_its_layer(sequence_model):
    sources = [node.source for node in read_program(sequence_model).nodes if node.op == "softmax"]
    # Paddle numbers a layer's name if an earlier test has exported one of its kind.
    assert re.match(r"TransformerEncoderLayer(_\d+)?/MultiHeadAttention(_\d+)?, op ", sources[0])


def test_every_op_has_a_kernel_of_its_name():
    assert set(CALLS) - set(OPS) - {"lite_engine"} == {"arange_v2"}  # its kernel is `arange`
