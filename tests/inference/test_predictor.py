import gc
import shutil
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import threadpoolctl
from support import assert_close, cli, events, fallbacks, needs

import paddle_ref as paddle
from paddle_ref import plugin
from paddle_ref.core.place import CPU, Place
from paddle_ref.dispatch.devices import BACKENDS
from paddle_ref.eager.places import pinned
from paddle_ref.inference import (
    Config,
    DataType,
    PrecisionType,
    PredictorPool,
    XpuConfig,
    create_predictor,
)

X = np.random.default_rng(0).standard_normal((2, 3, 8, 8), "float32")


@pytest.fixture(scope="module")
def programs(oracle, export):
    def network():
        nn = oracle.nn
        head = nn.AdaptiveAvgPool2D(1), nn.Flatten(), nn.Linear(16, 5), nn.LeakyReLU()
        return nn.Sequential(nn.Conv2D(3, 16, 3), nn.BatchNorm2D(16), nn.ReLU(), *head)

    specs = {"x": ([None, 3, None, 8], "float32")}
    return {suffix: export(network, specs, suffix) for suffix in (".json", ".pdmodel")}


@pytest.fixture
def program(programs, tmp_path):
    """A copy that a test may damage, in a folder whose name is not plain."""
    folder = shutil.copytree(programs[".json"].parent, tmp_path / "模型 目录")
    return folder / "model.json"


@pytest.fixture
def config(program):
    return Config(str(program), str(program.with_suffix(".pdiparams")))


@pytest.fixture(scope="module")
def expected(programs, paddle_outputs):
    return next(iter(paddle_outputs(programs[".json"], {"x": X}).values()))


def predict(predictor, x=X):
    predictor.get_input_handle(predictor.get_input_names()[0]).copy_from_cpu(x)
    predictor.run()
    return predictor.get_output_handle(predictor.get_output_names()[0]).copy_to_cpu()


def kernels(config, x=X):
    predictor = create_predictor(config)
    with events() as calls:
        predict(predictor, x)
    return {call.op: call.key.place.name for call in calls}


def on_card(config, device, card=0, lite=False):
    config = Config(config)
    if device == "xpu":
        config.enable_xpu()
        config.set_xpu_device_id(card)
    elif device != "cpu":
        config.enable_custom_device(device, card)
    if lite:
        config.enable_lite_engine()
    return config


@pytest.mark.parametrize("suffix", [".json", ".pdmodel"])
@pytest.mark.parametrize("lite", [False, True])
@pytest.mark.parametrize("name", ["cpu", "mlu", "xpu"])
def test_results_are_paddles(programs, expected, name, lite, suffix):
    predictor = create_predictor(on_card(Config(programs[suffix]), name, lite=lite))
    with events() as calls:
        assert_close(predict(predictor), expected, 2e-4)
    assert {call.key.place for call in calls} == {Place(name)}
    assert not fallbacks(calls)


def test_a_deployment_script_meets_what_it_would_in_paddle(oracle, programs):
    program = programs[".pdmodel"]  # with a .json, Paddle's enable_memory_optim fails

    def script(inference, to_tensor):
        config = inference.Config(str(program), str(program.with_suffix(".pdiparams")))
        seen = [config.prog_file(), config.params_file(), config.model_dir(), config.ir_optim()]
        config.disable_gpu()
        config.enable_mkldnn()
        config.set_mkldnn_cache_capacity(10)
        config.set_cpu_math_library_num_threads(1)
        config.enable_memory_optim()
        config.disable_glog_info()
        config.delete_pass("conv_transpose_eltwiseadd_bn_fuse_pass")
        config.delete_pass("matmul_transpose_reshape_fuse_pass")
        config.switch_use_feed_fetch_ops(False)
        config.switch_ir_optim(True)
        seen += [config.use_gpu(), config.use_xpu(), config.mkldnn_enabled()]
        seen += [config.glog_info_disabled(), config.cpu_math_library_num_threads()]
        predictor = inference.create_predictor(config)
        source = predictor.get_input_handle("x")
        result = predictor.get_output_handle(predictor.get_output_names()[0])
        seen += [predictor.get_input_names(), predictor.get_output_names(), source.shape()]
        source.reshape([2, 3, 8, 8])
        source.copy_from_cpu(X)
        seen += [predictor.run(), source.shape(), result.shape(), result.type().name, result.lod()]
        seen += [predictor.try_shrink_memory(), len(predictor.run([to_tensor(X)]))]
        seen += [{t.name: t.value for t in inference.DataType.__members__.values()}]
        seen += [{t.name: t.value for t in inference.PrecisionType.__members__.values()}]
        xpu = inference.XpuConfig()
        return seen + [(name, getattr(xpu, name)) for name in dir(xpu) if name[0] != "_"]

    assert script(paddle.inference, paddle.to_tensor) == script(oracle.inference, oracle.to_tensor)


@pytest.mark.parametrize("lite", [False, True])
@pytest.mark.parametrize("name", ["mlu", "xpu"])
def test_two_threads_each_keep_to_their_own_card(config, expected, name, lite):
    gc.collect()
    cards = BACKENDS[name].cards()
    for card in cards:
        card.peak = card.allocated
    idle, together, used = [card.allocated for card in cards], threading.Barrier(2), {}

    def serve(card):
        together.wait(60)
        predictor = create_predictor(on_card(config, name, card, lite))
        for _ in range(5):
            together.wait(60)
            assert_close(predict(predictor), expected, 2e-4)
        return predictor, threading.get_ident()

    def note(event):
        if isinstance(event, plugin.KernelEvent) and event.key.place != CPU:
            used.setdefault(threading.get_ident(), set()).add(event.key.place.card)

    paddle.set_device(f"{name}:5")
    with plugin.listen(note), ThreadPoolExecutor(2) as pool:
        served = dict(pool.map(serve, [0, 3]))
    assert [used[thread] for thread in served.values()] == [{0}, {3}]
    peaks = [card.peak - before for card, before in zip(cards, idle, strict=True)]
    assert peaks == [peaks[0], 0, 0, peaks[0], 0, 0, 0, 0]
    assert peaks[0] > cards[3].allocated - idle[3] > 0
    del served, pool
    assert [card.allocated for card in cards] == idle


@needs("simd")
def test_clones_share_weights_and_packs_but_not_handles(config, expected):
    first = create_predictor(config)
    with events(plugin.PackEvent) as packs:
        predict(first)
        count = len(packs)
        with ThreadPoolExecutor(2) as pool:
            rows = list(pool.map(predict, [first.clone(), first.clone()], [X[:1], X[1:]]))
    assert len(packs) == count > 0
    assert_close(np.concatenate(rows), expected, 2e-4)
    assert first.get_input_handle("x").shape() == [2, 3, 8, 8]


def test_a_pool_holds_one_copy_of_the_weights(config):
    card = BACKENDS["mlu"].cards()[6]
    idle, one = card.allocated, create_predictor(on_card(config, "mlu", 6))
    size = card.allocated - idle
    pool = PredictorPool(on_card(config, "mlu", 6), 3)
    assert card.allocated - idle == 2 * size
    assert len({one, *map(pool.retrieve, range(3))}) == 4
    with pytest.raises(ValueError, match="has 3 predictors"):
        pool.retrieve(3)


@pytest.mark.parametrize("lite", [False, True])
def test_weights_are_held_once(oracle, export, lite):
    path = export(lambda: oracle.nn.Linear(1024, 1024), {"x": ([None, 1024], "float32")})
    tracemalloc.start()
    predictor = create_predictor(on_card(Config(path), "mlu", lite=lite))
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert predictor.get_input_names() == ["x"]
    assert 4 * 2**20 < held < 6 * 2**20


def test_handles_copy_in_both_directions(config, expected):
    predictor, x = create_predictor(config), np.asfortranarray(X, ">f4")
    predictor.get_input_handle("x").copy_from_cpu(x)
    x[:] = 0
    predictor.run()
    handle = predictor.get_output_handle(predictor.get_output_names()[0])
    handle.copy_to_cpu()[:] = 0
    assert_close(handle.copy_to_cpu(), expected, 2e-4)
    assert handle.type() is DataType.FLOAT32


def test_the_callers_settings_do_not_reach_a_predictor(config):
    alone = predict(create_predictor(on_card(config, "mlu")))
    paddle.set_device("xpu:1")
    paddle.set_default_dtype("float64")
    with paddle.amp.auto_cast(level="O2"):
        assert set(kernels(config).values()) == {"cpu"}
        x = paddle.to_tensor(X, stop_gradient=False)
        (result,) = create_predictor(on_card(config, "mlu")).run([x])
    assert (result.place, result.stop_gradient) == (Place("mlu"), True)
    assert np.array_equal(result.numpy(), alone)


def test_a_pinned_device_wins_over_the_config(config):
    asked, gpu = [], Config(config)
    with pinned(Place("mlu", 2), asked.append):
        gpu.enable_use_gpu(100, 1)
        for each in config, gpu, on_card(config, "xpu", 3, lite=True), on_card(config, "npu"):
            assert set(kernels(each).values()) == {"mlu:2"}
    assert asked == ["cpu", "gpu:1", "xpu:3", "npu:0"]


def test_any_back_end_can_serve(config, expected, monkeypatch):
    class Toy(plugin.Backend):
        name = "toy"

    monkeypatch.setitem(BACKENDS, "toy", Toy())
    for lite in False, True:
        assert_close(predict(create_predictor(on_card(config, "toy", lite=lite))), expected, 2e-4)


@pytest.mark.slow
def test_a_script_serves_on_real_paddle_under_run(program, expected, tmp_path):
    np.save(tmp_path / "x.npy", X)
    (tmp_path / "serve.py").write_text(
        "import sys, numpy, paddle\n"
        "predictor = paddle.inference.create_predictor(paddle.inference.Config(sys.argv[1]))\n"
        "(y,) = predictor.run([paddle.to_tensor(numpy.load('x.npy'))])\n"
        "numpy.save('y.npy', y.numpy())\n"
        "print(y.place)\n"
    )
    done = cli("run", "--device", "paddle:cpu", "serve.py", program, cwd=tmp_path)
    assert (done.returncode, done.stdout.splitlines()[:1]) == (0, ["Place(paddle:cpu)"]), done
    assert_close(np.load(tmp_path / "y.npy"), expected, 2e-4)


def test_the_thread_limit_holds_during_a_run_only(config):
    def threads():
        blas = threadpoolctl.ThreadpoolController().select(user_api="blas").lib_controllers
        return [each.num_threads for each in blas if "numpy" in each.filepath]

    config.set_cpu_math_library_num_threads(1)
    predictor, during = create_predictor(on_card(config, "mlu")), []
    with threadpoolctl.threadpool_limits(2):
        before = threads()
        with plugin.listen(
            lambda e: isinstance(e, plugin.KernelEvent) and during.append(threads())
        ):
            predict(predictor)
        assert (during[0], threads()) == ([1] * len(before), before)


# Passes and Lite


def test_passes_can_be_deleted_by_any_of_their_names(config):
    assert {"fused_conv2d", "fc"} <= kernels(config).keys()
    config.delete_pass("matmul_add_act_fuse_pass")
    config.delete_pass("conv_activation_mkldnn_fuse_pass")
    assert {"fused_conv2d", "relu", "matmul"} <= kernels(config).keys()
    assert "fc_fuse_pass" not in config.pass_builder().all_passes()
    config.pass_builder().append_pass("fc_fuse_pass")
    assert "fc" in kernels(config)
    config.switch_ir_optim(False)
    assert {"conv2d", "batch_norm", "matmul"} <= kernels(config).keys()


def test_misspelt_names_get_a_suggestion(config):
    with pytest.warns(UserWarning, match="Did you mean 'fc_fuse_pass'") as caught:
        config.delete_pass("fc_fuze_pass")
    assert caught[0].filename == __file__
    with pytest.raises(ValueError, match="Did you mean 'fc_fuse_pass'"):
        config.pass_builder().append_pass("fc_fuze_pass")
    with pytest.warns(UserWarning, match="Did you mean 'pool2d'"):
        config.enable_lite_engine(ops_filter=["pool2"])
    with pytest.raises(AttributeError, match="Did you mean 'enable_xpu'"):
        config.enable_xpuu()


def test_debugging_prints_what_each_pass_did(config, capsys):
    config.switch_ir_debug()
    create_predictor(config)
    assert "fc_fuse_pass\n  matmul + add -> fc\n" in capsys.readouterr().out


def test_a_pattern_outside_the_rule_is_warned_of(oracle, export, recwarn):
    def network():
        layer = oracle.nn.Linear(4, 4)
        layer.bias = layer.create_parameter([4, 1])
        return layer

    config = Config(export(network, {"x": ([4, 4], "float32")}))
    with pytest.warns(
        UserWarning, match=r"fc_fuse_pass left matmul \+ add alone: the bias"
    ) as seen:
        create_predictor(config)
    assert seen[0].filename == __file__
    recwarn.clear()
    config.disable_glog_info()
    create_predictor(config)
    assert not recwarn


def test_lite_replaces_the_passes_and_obeys_its_filters(config):
    config = on_card(config, "xpu", 3)
    config.enable_lite_engine(PrecisionType.Float32, True, [], ["elementwise_add", "relu"])
    assert config.pass_builder().all_passes() == ["lite_subgraph_pass"]
    places = kernels(config)
    assert {op for op, place in places.items() if place == "cpu"} == {"add", "relu"}
    assert places["batch_norm"] == places["matmul"] == "xpu:3"
    config.enable_lite_engine(passes_filter=["lite_subgraph_pass"])
    with pytest.warns(UserWarning, match="nothing runs on xpu:3"):
        assert set(kernels(config).values()) == {"cpu"}


def test_gemm_precision_reaches_the_card_under_lite_only(config, expected):
    def error(precision, lite=True):
        xpu, card = XpuConfig(), on_card(config, "xpu", lite=lite)
        xpu.gemm_compute_precision = precision
        card.set_xpu_config(xpu)
        return np.abs(predict(create_predictor(card)) - expected).max()

    assert error(0) > 20 * error(1) > 200 * error(2)
    with pytest.warns(UserWarning, match="only with enable_lite_engine"):
        assert error(0, lite=False) < error(0) / 20


def test_enable_xpu_takes_the_keywords_of_both_generations(config):
    config.enable_xpu(l3_workspace_size=10, locked=False, precision="int31")
    assert (config.xpu_config().l3_size, config.xpu_config().gemm_compute_precision) == (10, 2)
    config.set_xpu_device_id(2)
    config.enable_xpu(l3_size=20, transformer_encoder_precision="int8")
    assert (config.xpu_config().l3_size, config.xpu_device_id()) == (20, 2)


# Files and other bad input


def test_every_way_to_name_a_model_loads(program, expected):
    weights, folder = program.with_suffix(".pdiparams"), program.parent
    by_parts, in_memory = Config(), Config()
    by_parts.set_prog_file(str(program))
    by_parts.set_params_file(str(weights))
    contents = program.read_bytes(), weights.read_bytes()
    in_memory.set_model_buffer(contents[0], len(contents[0]), contents[1], len(contents[1]))
    ways = [(folder, "model"), (program, weights), (folder,), (folder / "model",), (program,)]
    ways += [(folder, weights), (folder, weights.name)]
    for config in [by_parts, in_memory, *(Config(*map(str, way)) for way in ways)]:
        assert_close(predict(create_predictor(config)), expected, 2e-4)
    in_memory.set_model_buffer(contents[0], len(contents[0]), contents[1], 300)
    with pytest.raises(ValueError, match="given to set_model_buffer is cut short"):
        create_predictor(in_memory)


def test_the_other_format_is_pointed_to(program):
    with pytest.raises(RuntimeError, match=r"model\.pdmodel does not exist.*use .*model\.json"):
        Config(str(program.with_suffix(".pdmodel")), str(program.with_suffix(".pdiparams")))


@pytest.mark.parametrize("suffix", [".json", ".pdiparams", ".pbtxt"])
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (Path.unlink, "does not exist"),
        (lambda path: path.write_bytes(b""), "is empty"),
        (lambda path: path.write_bytes(path.read_bytes()[:-30]), "is cut short"),
    ],
)
def test_every_file_is_checked_at_creation(config, program, suffix, damage, cause):
    collecting = Config(config)
    collecting.collect_shape_range_info(program.with_suffix(".pbtxt"))
    predict(create_predictor(collecting))
    config.enable_tuned_tensorrt_dynamic_shape(program.with_suffix(".pbtxt"))
    damage(program.with_suffix(suffix))
    with pytest.raises(RuntimeError) as caught:
        create_predictor(config)
    assert f"{program.with_suffix(suffix)} {cause}" in str(caught.value)


def test_swapped_and_foreign_files_are_refused(oracle, export, program):
    with pytest.raises(ValueError, match="swapped"):
        create_predictor(Config(program.with_suffix(".pdiparams"), program))
    other = export(lambda: oracle.nn.Linear(2, 2), {"x": ([1, 2], "float32")})
    for model in program, program.parent:
        with pytest.raises(ValueError, match=str(other.with_suffix(".pdiparams"))):
            create_predictor(Config(model, other.with_suffix(".pdiparams")))


def test_all_unsupported_ops_are_listed_at_once(config, program):
    program.write_text(
        program.read_text().replace("1.relu", "1.odd").replace("1.flatten", "1.odder")
    )
    with pytest.raises(NotImplementedError, match=r"(?s)odd \(x1.*odder \(x1"):
        create_predictor(config)


def test_shape_ranges_are_collected_and_then_held_to(config, tmp_path):
    path, collecting = tmp_path / "new" / "ranges.pbtxt", Config(config)
    collecting.collect_shape_range_info(path)
    predictor = create_predictor(collecting)
    for x in X, X[:1, :, :6], X[:1, :, :6]:
        predict(predictor, x)
    assert "opt_shape: 1 opt_shape: 3 opt_shape: 6" in " ".join(path.read_text().split())
    config.enable_tuned_tensorrt_dynamic_shape(path, True)
    assert predict(create_predictor(config), X[:, :, :4]).shape == (2, 5)
    config.enable_tuned_tensorrt_dynamic_shape(path, False)
    with pytest.raises(ValueError, match=r"only \[1, 3, 6, 8\] to \[2, 3, 8, 8\]"):
        predict(create_predictor(config), X[:, :, :4])
    for bad in path / "below_a_file", tmp_path / ("long" * 99):
        collecting.collect_shape_range_info(bad)
        with pytest.raises(ValueError, match=f"{bad.name} cannot be written"):
            create_predictor(collecting)
    path.write_text(path.read_text().replace('"x"', '"image"'))
    with pytest.raises(ValueError, match="no range for the input 'x'"):
        create_predictor(config)


@pytest.mark.parametrize("lite", [False, True])
@pytest.mark.parametrize("card", [2, -1])
def test_a_card_out_of_range_prints_the_visible_ones(config, monkeypatch, card, lite):
    monkeypatch.setenv("XPU_VISIBLE_DEVICES", "4,6")
    with pytest.raises(ValueError, match=f"no xpu:{card}.*xpu:0 is card 4, xpu:1 is card 6"):
        create_predictor(on_card(config, "xpu", card, lite))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda p: p.get_input_handle("image"), RuntimeError, "Choices: x"),
        (lambda p: p.get_output_handle("x"), RuntimeError, "Choices: fetch_name_0"),
        (lambda p: p.run(), ValueError, r"'x' has no data.*float32 of shape \[-1, 3, -1, 8\]"),
        (lambda p: p.get_output_handle("fetch_name_0").copy_to_cpu(), RuntimeError, "no run"),
        (lambda p: predict(p, X[0]), ValueError, r"\[-1, 3, -1, 8\], but .* \[3, 8, 8\]"),
        (lambda p: predict(p, X[:, :2]), ValueError, r"\[-1, 3, -1, 8\], but .* \[2, 2, 8, 8\]"),
        (lambda p: predict(p, X.astype(float)), ValueError, "must be float32.*it is float64"),
        (lambda p: predict(p, X.tolist()), TypeError, "NumPy array of numbers, not list"),
        (lambda p: p.run([X]), TypeError, "Expected a Tensor for 'x'"),
        (lambda p: p.run([]), ValueError, r"0 tensors, but the inputs are \['x'\]"),
    ],
)
def test_a_wrong_input_says_what_was_expected(config, expected, call, error, message):
    predictor = create_predictor(config)
    with pytest.raises(error, match=message):
        call(predictor)
    assert_close(predict(predictor), expected, 2e-4)


def test_a_failed_run_leaves_no_old_result(config):
    predictor = create_predictor(config)
    predict(predictor)
    with pytest.raises(ValueError, match="must be float32"):
        predict(predictor, X[0])
    with pytest.raises(RuntimeError, match="no data"):
        predictor.get_output_handle("fetch_name_0").copy_to_cpu()


def xpu_with(config, **settings):
    config.enable_xpu()
    config.set_xpu_config(XpuConfig(**settings))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda c: c.set_xpu_device_id(1), RuntimeError, "enable_xpu before"),
        (lambda c: c.set_xpu_config(XpuConfig()), RuntimeError, "enable_xpu before"),
        (lambda c: (c.enable_xpu(), c.enable_use_gpu(1)), RuntimeError, "already uses xpu"),
        (lambda c: c.enable_xpu(precision="int4"), ValueError, "Choices: int8, int16, int31"),
        (lambda c: c.enable_xpu(l3size=1), TypeError, "Did you mean 'l3_size'"),
        (lambda c: c.enable_custom_device("mlu", "1"), TypeError, "must be an integer"),
        (lambda c: c.enable_lite_engine(PrecisionType.Int8), NotImplementedError, "not Int8"),
        (lambda c: c.enable_lite_engine(ops_filter="relu"), TypeError, "list of names"),
        (lambda c: xpu_with(c, l3_autotune_size=1), ValueError, "cannot be larger"),
        (lambda c: xpu_with(c, gemm_compute_precision=3), ValueError, r"2 \(int31\)"),
        (lambda c: xpu_with(c, quant_post_dynamic_op_types=["fc"]), NotImplementedError, "quant"),
        (lambda c: c.enable_mkldnn_bfloat16(), AttributeError, "does not implement"),
        (lambda c: create_predictor(on_card(c, "mlv")), ValueError, "Choices: cpu, mlu"),
        (lambda c: create_predictor(Config()), ValueError, "names no model"),
        (lambda c: Config(3), TypeError, "must be a str"),
    ],
)
def test_bad_settings_are_refused(config, call, error, message):
    with pytest.raises(error, match=message):
        call(config)


def test_asking_for_a_gpu_warns_and_runs_on_the_cpu(config):
    with pytest.warns(UserWarning, match="no GPU"):
        config.enable_use_gpu(100, 0)
    assert (config.use_gpu(), set(kernels(config).values())) == (False, {"cpu"})


@pytest.mark.slow
@pytest.mark.parametrize(("name", "size"), [("det", 96), ("cls", 48), ("rec", 48)])
def test_optimised_ocr_models_give_paddles_results(ocr_models, paddle_outputs, name, size):
    x = np.random.default_rng(0).standard_normal((2, 3, size, 160), "float32")
    (wanted,) = paddle_outputs(ocr_models[name], {"x": x}).values()
    for config in Config(ocr_models[name]), on_card(ocr_models[name], "mlu", lite=True):
        assert_close(predict(create_predictor(config), x), wanted, 2e-4)
    assert not {"conv2d", "batch_norm", "hardswish"} & {*kernels(Config(ocr_models[name]), x)}
