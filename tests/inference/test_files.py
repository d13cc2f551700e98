"""Finding a model's files, and the error for each way in which one can be wrong."""

import json
import os
import shutil
import sys
import tracemalloc
from pathlib import Path

import layer_programs
import numpy as np
import pytest
from support import python

import paddle_ref as paddle
from paddle_ref.core.errors import Error, NotFound
from paddle_ref.inference.formats import find_model, load_model, read_program, read_shape_ranges
from paddle_ref.inference.formats.files import BadFile
from paddle_ref.storing import tensor_file

HERE = Path(__file__).parent


@pytest.fixture(scope="module", params=[".json", ".pdmodel"])
def original(request, export, oracle):
    return export(oracle.vision.models.LeNet, {"x": ([None, 1, 28, 28], "float32")}, request.param)


@pytest.fixture
def files(original, tmp_path):
    folder = Path(shutil.copytree(original.parent, tmp_path / "模型 目录"))
    return folder / original.name, folder / "model.pdiparams"


def refusal(path, program, weights):
    """The message, which has to name the file at fault."""
    with pytest.raises(Error) as error:
        load_model(program, weights)
    assert str(path) in str(error.value)
    return str(error.value)


def test_a_file_a_prefix_or_a_folder_finds_the_model(files):
    program, weights = files
    (program.parent / "labels.json").write_text('{"0": "cat"}')
    for given in (program, weights, program.with_suffix(""), program.parent, str(program.parent)):
        assert find_model(given) == files
    assert len(load_model(*files).weights) == 10


def test_a_prefix_may_have_dots(files):
    moved = tuple(path.rename(path.with_name(f"v1.2{path.suffix}")) for path in files)
    assert find_model(files[0].with_name("v1.2")) == moved


def test_the_program_is_read_without_its_weights(files):
    files[1].unlink()
    graph = read_program(find_model(files[0].parent)[0])
    assert graph.types["x"] == ("float32", (-1, 1, 28, 28)) and not graph.weights


def test_asking_for_the_other_format_points_to_the_file_beside_it(files):
    program, weights = files
    other = program.with_suffix(".pdmodel" if program.suffix == ".json" else ".json")
    assert f"other format: use {program}" in refusal(other, other, weights)
    with pytest.raises(NotFound, match="other format"):
        find_model(other)


def test_a_folder_must_hold_exactly_one_model(files, tmp_path):
    with pytest.raises(NotFound, match="holds no program"):
        find_model(tmp_path)
    for path in files:
        shutil.copy(path, path.with_stem("second"))
    with pytest.raises(BadFile, match="several models: model, second"):
        find_model(files[0].parent)


@pytest.mark.parametrize("which", [0, 1], ids=["program", "weights"])
@pytest.mark.parametrize(
    "damage, cause",
    [
        (lambda path: path.unlink(), "does not exist"),
        (lambda path: path.write_bytes(b""), "is empty"),
        (lambda path: os.truncate(path, path.stat().st_size // 2), "is cut short"),
        (lambda path: os.truncate(path, 19), "is cut short"),
        (lambda path: paddle.save({"a": paddle.ones([2])}, str(path)), "is a pickle"),
        (lambda path: path.write_text("version https://git-lfs"), "Git LFS pointer"),
        (lambda path: (path.unlink(), os.mkfifo(path)), "is not a plain file"),
    ],
)
def test_a_wrong_file_is_named_with_the_cause(files, which, damage, cause):
    damage(files[which])
    assert cause in refusal(files[which], *files)


def test_swapped_files(files):
    program, weights = files
    assert "swapped" in refusal(weights, weights, program)
    assert "swapped" in refusal(program, program, program)


def test_weights_of_another_model(files):
    weights = files[1]
    arrays = [array for _, array in sorted(load_model(*files).weights.items())]

    def message(arrays):
        weights.write_bytes(b"".join(map(tensor_file.encode, arrays)))
        return refusal(weights, *files)

    transposed = message([a.T if a.shape == (84, 10) else a for a in arrays])
    assert "is float32 [10, 84], but the program needs float32 [84, 10]" in transposed
    assert "is float16 [" in message([arrays[0].astype("float16"), *arrays[1:]])
    assert "ends before tensor 10 of 10" in message(arrays[:-1])
    assert "bytes follow the 10 tensors" in message(arrays * 2)


def test_weights_are_held_once_and_only_after_the_whole_file_is_checked(files):
    def peak(load):
        tracemalloc.start()
        load()
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return peak

    read_program(files[0])
    alone, size = peak(lambda: read_program(files[0])), files[1].stat().st_size
    assert peak(lambda: load_model(*files)) < max(alone, size) + size // 3
    os.truncate(files[1], size - 1)
    assert peak(lambda: refusal(files[1], *files)) < alone + size // 4


def op_named(ops, name):
    return next(op for op in ops if op["#"] == name)


def set_shape(result, shape):
    result["TT"]["D"][1] = shape


@pytest.mark.parametrize("original", [".json"], indirect=True)
@pytest.mark.parametrize(
    "damage, cause",
    [
        (lambda ops: ops.remove(op_named(ops, "1.relu")), "reads the undefined value"),
        (lambda ops: op_named(ops, "1.matmul")["I"].pop(), "missing a required argument: 'y'"),
        (lambda ops: op_named(ops, "1.relu")["I"][0].update({"%": 0}), "lacks its input x"),
        (
            lambda ops: op_named(ops, "1.flatten")["A"][0]["AT"].update(D="1"),
            "'1' as its start_axis",
        ),
        (lambda ops: set_shape(ops[0]["O"], [2**40, 2**40]), "impossible shape"),
        (lambda ops: set_shape(op_named(ops, "1.relu")["O"][0], [2**40]), "too large"),
        (lambda ops: ops.pop(), "has no outputs"),
        (lambda ops: ops.append(3), "has the wrong form"),
    ],
)
def test_a_damaged_program(files, damage, cause):
    document = json.loads(files[0].read_text())
    damage(document["program"]["regions"][0]["blocks"][0]["ops"])
    files[0].write_text(json.dumps(document))
    assert cause in refusal(files[0], *files)


@pytest.mark.parametrize(
    "content, cause",
    [
        (b'{"labels": []}', "not a program that Paddle exported"),
        (b'{"a" 1}', "not valid JSON"),
        (b"[" * 10**5, "nested too deeply"),
        (b"Global:\n  epochs: 3\n", "neither a .json nor a .pdmodel"),
    ],
    ids=range(4),
)
def test_another_kind_of_file(content, cause, tmp_path):
    (path := tmp_path / "model.json").write_bytes(content)
    assert cause in refusal(path, path, path)


def test_a_file_past_the_limit_is_not_read(tmp_path):
    (path := tmp_path / "model.json").write_text("{")
    os.truncate(path, 2**32)
    assert "at most 268435456 are read" in refusal(path, path, path)


@pytest.mark.parametrize("original", [".json"], indirect=True)
def test_a_shape_range_file_of_real_paddle(files, oracle, tmp_path):
    path, config = tmp_path / "ranges.pbtxt", oracle.inference.Config(*map(str, files))
    config.disable_glog_info()
    config.collect_shape_range_info(str(path))
    predictor = oracle.inference.create_predictor(config)
    for batch in (1, 3, 3, 5):
        predictor.get_input_handle("x").copy_from_cpu(np.zeros((batch, 1, 28, 28), np.float32))
        predictor.run()
    del predictor  # which writes the file
    assert ((1, 1, 28, 28), (5, 1, 28, 28), (3, 1, 28, 28)) in read_shape_ranges(path).values()


@pytest.mark.parametrize(
    "content, cause",
    [
        (None, "does not exist"),
        (b"", "is empty"),
        (b" \n", "holds no shape range"),
        (b'shape_range_info {\n name: "x"\n min_sh', "is cut short"),
        (b"\x00\xff", "is not text"),
        (b'{"base_code": {}}', "is not a list of shape ranges"),
        (
            b'shape_range_info { name: "x" min_shape: 4 opt_shape: 2 max_shape: 8 }',
            "no valid range",
        ),
    ],
)
def test_a_wrong_shape_range_file(content, cause, tmp_path):
    path = tmp_path / "ranges.pbtxt"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(Error, match=cause) as error:
        read_shape_ranges(path)
    assert str(path) in str(error.value)


def test_reading_a_program_does_not_import_numba(files):
    code = "from paddle_ref.inference.formats import read_program as r; import sys; r(sys.argv[1]);"
    assert python("-c", f"{code} print('numba' in sys.modules)", files[0]).stdout == "False\n"


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_fuzzed_files_are_read_or_refused(export, oracle):
    makers = (layer_programs.sequence_model, layer_programs.branching_model)
    models = [export(lambda make=make: make(oracle), layer_programs.SPECS) for make in makers]
    models += [HERE / "paddle2/sequences", HERE / "paddle2/branching"]
    done = python(HERE / "fuzz_readers.py", 300, *models)
    assert done.returncode == 0, done.stderr
    counts = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(counts) == 5 and all(count["refused"] > 50 for count in counts)
    assert counts[0]["accepted"] and counts[2]["accepted"] and counts[4]["accepted"]
