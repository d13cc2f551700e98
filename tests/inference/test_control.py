"""Models that branch and loop, as real Paddle exported them."""

import json
from pathlib import Path

import control_programs
import exports
import numpy as np
import pytest
from support import assert_close, events, python

import paddle_ref as paddle
from paddle_ref.core.errors import Error, OutOfRange
from paddle_ref.core.place import CPU, Place
from paddle_ref.inference.executor import Executor, current_node
from paddle_ref.inference.formats import find_model, load_model
from paddle_ref.inference.graph import Block, Graph, Node, Type, walk
from paddle_ref.inference.passes import DEFAULT_PASSES, optimize, run_passes
from paddle_ref.inference.passes.target import Target
from paddle_ref.tools.audit.command import audit
from paddle_ref.tools.diff.model import Model
from paddle_ref.tools.diff.watch import Watcher

pytestmark = [
    pytest.mark.xdist_group("control"),
    pytest.mark.filterwarnings("ignore:Real Paddle needs"),
]
INPUTS = [each["x"] for each in control_programs.inputs()]
SETTINGS = {
    "no passes": lambda config: config.switch_ir_optim(False),
    "cpu": lambda config: None,
    "mlu": lambda config: config.enable_custom_device("mlu"),
    "xpu": lambda config: config.enable_xpu(),
    "lite": lambda config: (config.enable_xpu(), config.enable_lite_engine()),
}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """Paddle 3.3.1 crashes or raises at random when it exports these, in about one run of eight.

    So it exports in a process of its own, and a new process goes on where a failed one stopped.
    """
    folder = tmp_path_factory.mktemp("control")
    for _ in range(8):
        if (done := python(control_programs.__file__, folder)).returncode == 0:
            break
    assert done.returncode == 0, done.stderr
    return lambda name: folder / f"{name}.json"


def assert_computes(path, expected, settings=SETTINGS):
    for setting in settings:
        predict = exports.predicting(paddle, path, SETTINGS[setting])
        found = [out for x in INPUTS for out in predict(x)]
        for got, want in zip(found, expected, strict=True):
            assert (got.shape, got.dtype) == (want.shape, want.dtype), setting
            assert_close(got, want, 2e-3 if setting in ("xpu", "lite") else 1e-5, setting)


@pytest.mark.parametrize("name", list(control_programs.PROGRAMS))
def test_a_program_computes_what_paddle_does(name, models, oracle, tmp_path):
    expected = list(np.load(models(name).with_suffix(".npz")).values())
    assert_computes(models(name), expected)
    graph = load_model(*find_model(models(name)))
    if not any(node.op == "create_array" for node in walk(graph.nodes)):  # we write no arrays
        path = exports.written(graph, tmp_path)
        assert_computes(path, expected, ["cpu"])
        predict = exports.predicting(oracle, path, lambda config: config.disable_mkldnn())
        for got, want in zip([out for x in INPUTS for out in predict(x)], expected, strict=True):
            assert_close(got, want, 1e-5)


@pytest.mark.parametrize("name", control_programs.OF_PADDLE_2)
def test_a_program_of_paddle_2_computes_what_it_did_there(name):
    path = Path(__file__).with_name("paddle2") / "control" / f"{name}.pdmodel"
    assert_computes(path, list(np.load(path.with_suffix(".npz")).values()))


def ops_inside(graph):
    return [[n.op for n in block.nodes] for node in graph.nodes for block in node.blocks]


def test_passes_work_inside_blocks(models):
    graph = load_model(*find_model(models("fusions_inside")))
    then, otherwise, body = ops_inside(optimize(graph, CPU))
    assert then[0] == "fused_conv2d" and not {"batch_norm", "relu"} & {*then}
    assert otherwise == ["fc"]
    assert "fc" in body and "transpose" not in body and "transpose" in ops_inside(graph)[2]
    with_lite = run_passes(graph, Target(Place("mlu", 0)), [*DEFAULT_PASSES, "lite_subgraph_pass"])
    assert ops_inside(with_lite)[:2] == [["lite_engine"]] * 2


def test_folding_leaves_an_error_to_the_branch_that_has_it():
    wrong = Block((), (Node("gather", ("w", "beyond"), ("a",), {"axis": 0}),), ("a",))
    branch = Node("if", ("c",), ("y",), blocks=(wrong, Block((), (), ("w",))))
    weights = {"w": np.ones(1, "float32"), "beyond": np.array([5])}
    types = dict.fromkeys("way", Type("float32", (1,))) | {"beyond": Type("int64", (1,))}
    graph = Graph(("c",), {"y": "y"}, (branch,), types, tuple(weights), weights)
    executor = Executor(optimize(graph, CPU), CPU)
    assert executor.run({"c": paddle.to_tensor(False)})["y"].tolist() == [1]
    with pytest.raises(Error, match="gather"):
        executor.run({"c": paddle.to_tensor(True)})


def test_reading_past_the_end_of_an_array(models):
    with pytest.raises(OutOfRange, match="A tensor array of length 0 has nothing at the index -1"):
        exports.predicting(paddle, models("last_row"))(np.zeros((0, 4), "float32"))


@pytest.mark.parametrize("name", ["nested", "greedy_decoding", "cell_over_time"])
def test_audit_names_the_fallbacks_that_a_run_has(name, models, capsys, monkeypatch):
    monkeypatch.setenv("XPU_BLACK_LIST", "matmul,fc")
    assert audit([models(name)], ["xpu"], [], True, None) == 1
    report, ran = json.loads(capsys.readouterr().out), set()

    def note(event):
        if isinstance(event, paddle.plugin.KernelEvent) and event.fallback:
            ran.add(current_node.get().op)

    with paddle.plugin.listen(note):
        list(map(exports.predicting(paddle, models(name), SETTINGS["xpu"]), INPUTS))
    rows = {row["op"]: row for row in report["ops"] if row["fallback"]}
    assert rows.keys() == ran and " inside " in rows["matmul"]["source"]
    assert any("branches or loops" in text for text in report["caveats"])


def test_audit_draws_the_ops_of_blocks(models, tmp_path):
    audit([models("branch")], ["mlu"], [], False, tmp_path / "a.html")
    assert all(f">{op}</text>" in (tmp_path / "a.html").read_text() for op in ("if", "tanh"))


def test_diff_checks_every_turn_of_a_loop(models, tmp_path):
    x = np.ones((4, 4), "float32")
    x[2, 0] = 1e5
    np.save(tmp_path / "x.npy", x)
    model, card = Model(models("append_and_stack"), [], tmp_path / "x.npy", 0), Place("xpu", 0)
    watcher = Watcher(card, CPU, tmp_path, model.name)
    paddle.set_device("xpu")
    with watcher.watching(), events() as calls:
        assert model.run().status == 0
    (row,) = [row for row in watcher.report("finished")["ops"] if row["op"] == "matmul"]
    assert row["calls"] == 4 == sum(call.op == "matmul" for call in calls)
    assert "inside while" in row["layer"] and row["not_checked"] == 0


def test_damage_to_blocks_is_an_error_of_ours(models, tmp_path):
    source = models("branch")
    (tmp_path / "m.pdiparams").write_bytes(source.with_suffix(".pdiparams").read_bytes())

    def last_op(branch):
        return branch["regions"][0]["blocks"][0]["ops"][-1]

    for damage, message in [
        (lambda branch, after: branch["regions"].pop(), "blocks that do not fit"),
        (lambda branch, after: last_op(branch)["I"].clear(), "blocks that do not fit"),
        (lambda branch, after: last_op(branch).update(I=[{"%": 0}]), "is not one value"),
        (lambda branch, after: after.update(I=last_op(branch)["I"]), "reads the undefined value"),
    ]:
        document = json.loads(source.read_text())
        ops = document["program"]["regions"][0]["blocks"][0]["ops"]
        damage(next(op for op in ops if "regions" in op), ops[-1])
        (tmp_path / "m.json").write_text(json.dumps(document))
        with pytest.raises(Error, match=message):
            exports.predicting(paddle, tmp_path / "m.json")
