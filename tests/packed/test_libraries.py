"""The packing libraries against the specification."""

import concurrent.futures
import multiprocessing
import os
import tracemalloc

import numpy as np
import pytest
import threadpoolctl
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ALL_LIBRARIES, PACKING_LIBRARIES, ROOT, assert_close, needs, python

import paddle_ref as paddle

KINDS = [("LSTM", {}), ("GRU", {}), ("SimpleRNN", {}), ("SimpleRNN", {"activation": "relu"})]
packing = pytest.mark.parametrize("library", PACKING_LIBRARIES)


def results(library, layer, x, lengths=None):
    layer.clear_gradients(False)
    x = x.detach()
    x.stop_gradient = False
    with paddle.kernel_hint(library=library):
        with paddle.no_grad():
            inferred = layer(x, None, lengths)[0]
        out, states = layer(x, None, lengths)
    (paddle.sin(out).sum() + states[-1].sum()).backward()
    tensors = [inferred, out, states[-1], x.grad, *(weight.grad for weight in layer.parameters())]
    return [tensor.numpy() for tensor in tensors]


def assert_agrees(library, *arguments):
    pairs = zip(results(library, *arguments), results("plain", *arguments), strict=True)
    for position, (actual, expected) in enumerate(pairs):
        assert_close(actual, expected, 1e-4, f"result {position}")


@packing
@settings(max_examples=120)
@given(data=st.data(), kind=st.sampled_from(KINDS), both=st.booleans(), time_major=st.booleans())
def test_random_shapes_agree_with_plain(library, data, kind, both, time_major):
    width, hidden, batch, steps, layers = (
        data.draw(st.integers(1, n)) for n in (70, 140, 20, 12, 2)
    )
    lengths = data.draw(st.none() | st.lists(st.integers(0, steps), min_size=batch, max_size=batch))
    paddle.seed(hidden)
    paddle.set_flags({"FLAGS_rnn_use_batch": data.draw(st.booleans())})
    direction = "bidirect" if both else "forward"
    layer = getattr(paddle.nn, kind[0])(width, hidden, layers, direction, time_major, **kind[1])
    x = paddle.randn([steps, batch, width] if time_major else [batch, steps, width])
    assert_agrees(library, layer, x, lengths and paddle.to_tensor(lengths))


@packing
@pytest.mark.parametrize("kind", ["LSTM", "GRU"])
@pytest.mark.parametrize("batch, steps, hidden", [(1, 300, 260), (150, 5, 390), (13, 40, 512)])
def test_sizes_beyond_every_block_agree_with_plain(library, kind, batch, steps, hidden):
    layer, x = getattr(paddle.nn, kind)(270, hidden), paddle.randn([batch, steps, 270])
    assert_agrees(library, layer, x, paddle.randint(steps // 2, steps + 1, [batch]))


@packing
@pytest.mark.parametrize("kind, extra", KINDS)
@pytest.mark.parametrize("value", [1e4, -1e30, np.inf, -np.inf, np.nan])
def test_extreme_values_agree_with_plain(library, kind, extra, value):
    layer, x = getattr(paddle.nn, kind)(3, 18, **extra), paddle.randn([3, 4, 3])
    x[1, 1, 0] = value
    with paddle.kernel_hint(library="plain"):
        expected = layer(x)[0]
    with paddle.kernel_hint(library=library):
        out = layer(x)[0]
    for row in range(3):
        assert_close(out[row].numpy(), expected[row].numpy(), 1e-4)
    assert np.isfinite(out[::2].numpy()).all()
    if not extra:  # where a relu passes the value on, its sine is noise
        assert_agrees(library, layer, x)


@packing
def test_tiny_values_keep_their_digits(library):
    layer = paddle.nn.SimpleRNN(3, 5)
    layer.bias_ih_l0.zero_(), layer.bias_hh_l0.zero_()
    assert_agrees(library, layer, paddle.randn([2, 4, 3]) * 1e-12)


@packing
def test_strided_input_and_float64(library):
    layer = paddle.nn.GRU(4, 9)
    assert_agrees(library, layer, paddle.randn([8, 10, 6]).transpose([2, 1, 0])[::-1, ::2, ::2])
    x = paddle.randn([2, 3, 4], "float64")
    assert results(library, layer.to(dtype="float64"), x)[0].dtype == np.float64
    assert_agrees(library, layer, x)


@pytest.mark.parametrize("library", ALL_LIBRARIES)
def test_inference_keeps_no_gates(library):
    layer, x = paddle.nn.LSTM(64, 64, time_major=True), paddle.randn([4000, 4, 64])
    with paddle.no_grad(), paddle.kernel_hint(library=library):
        layer(x[:2])
        tracemalloc.start()
        layer(x)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert peak < 3 * x.size * 4  # h and c; the gates alone would take four times the input


@needs("simd")
@pytest.mark.parametrize("flag", [None, False])
def test_the_order_is_fixed_and_explained(flag):
    paddle.set_flags({"FLAGS_use_mkl_packed": flag})
    for batch, hidden in [(1, 1), (64, 300)]:
        layer = paddle.nn.GRU(2, hidden, time_major=True)
        *_, call = paddle.explain(layer, paddle.ones([1, batch, 2]))
        assert call.chosen.library == "simd"
        assert ("default order" if flag is None else "FLAGS_use_mkl_packed") in repr(call)
    *_, call = paddle.explain(layer.to("float64"), paddle.ones([1, 1, 2], "float64"))
    assert call.chosen.library == "plain" and "simd): no float64 kernel" in repr(call)


def infer(library, layer, x):
    with paddle.no_grad(), paddle.kernel_hint(library=library):
        return layer(x)[0].numpy()


@packing
def test_several_python_threads_share_a_layer(library):
    layer, inputs = paddle.nn.LSTM(200, 200), [paddle.randn([b, 30, 200]) for b in range(1, 13)]
    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        outputs = list(pool.map(lambda x: infer(library, layer, x), inputs * 3))
    for x, out in zip(inputs * 3, outputs, strict=True):
        assert_close(out, infer("plain", layer, x), 1e-4)


@packing
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_still_works(library):
    layer, x = paddle.nn.LSTM(256, 256), paddle.randn([8, 30, 256])
    expected = infer(library, layer, x)

    def in_child():
        layer.weight_hh_l0.set_value(layer.weight_hh_l0.numpy())  # so that it packs too
        assert_close(infer(library, layer, x), expected, 1e-5)

    child = multiprocessing.get_context("fork").Process(target=in_child, daemon=True)
    with threadpoolctl.threadpool_limits(2):
        child.start()
    child.join(60)
    assert child.exitcode == 0


@needs("simd")
def test_the_result_does_not_depend_on_the_number_of_threads(monkeypatch):
    from paddle_ref.packed.simd import team

    layer, x = paddle.nn.GRU(100, 400), paddle.randn([9, 40, 100])
    with threadpoolctl.threadpool_limits(1):
        assert team.allowed_threads() == 1
        alone = results("simd", layer, x)
    monkeypatch.setattr(team, "allowed_threads", lambda: 5)  # likely more than there are cores
    for together, expected in zip(results("simd", layer, x), alone, strict=True):
        np.testing.assert_array_equal(together, expected)


@needs("mkl")
@pytest.mark.parametrize("interface", ["ILP64", "GNU,LP64", "GNU,ILP64"])
def test_onemkl_works_with_integers_of_either_width(interface):
    test = f"{__file__}::test_sizes_beyond_every_block_agree_with_plain[13-40-512-GRU-mkl]"
    done = python("-m", "pytest", "-q", test, MKL_INTERFACE_LAYER=interface)
    assert done.returncode == 0 and "1 passed" in done.stdout, done.stdout + done.stderr


COUNT_THREADS = """
import threading, paddle_ref as paddle
paddle.nn.LSTM(256, 256)(paddle.ones([8, 30, 256]))
print(threading.active_count())
"""


@needs("simd")
@pytest.mark.parametrize("threads", [1, 2])
def test_omp_num_threads_is_obeyed(threads):
    done = python("-c", COUNT_THREADS, OMP_NUM_THREADS=str(threads), OPENBLAS_NUM_THREADS="2")
    assert int(done.stdout) == min(threads, len(os.sched_getaffinity(0)))


@needs("simd")
@pytest.mark.slow
@pytest.mark.parametrize("instruction_set", ["avx512", "avx2", "neon"])
def test_every_vector_width_agrees_with_plain(instruction_set):
    folder = ROOT / "tests/packed"
    chosen = "(simd and (random_shapes or beyond or extreme or tiny)) or test_convolution"
    done = python("-m", "pytest", "-q", folder, "-k", chosen, PADDLE_REF_SIMD=instruction_set)
    assert done.returncode == 0, done.stdout[-3000:]


@needs("simd")
@pytest.mark.slow
def test_the_disk_cache_is_used_and_a_bad_one_only_costs_time(tmp_path):
    code = "import paddle_ref as p; p.seed(0); print(p.nn.GRU(1, 2)(p.ones([1, 2, 1]))[1].tolist())"

    def run(folder):
        done = python("-c", code, NUMBA_CACHE_DIR=str(folder), NUMBA_DEBUG_CACHE="1")
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    cold, warm = run(tmp_path), run(tmp_path)
    assert "data saved" in cold and "data loaded" in warm and "data saved" not in warm
    for file in tmp_path.rglob("*.nbc"):
        file.write_bytes(b"damaged")
    (tmp_path / "file").touch()
    outputs = [cold, warm, run(tmp_path), run(tmp_path / "file" / "unwritable")]
    assert len({output.splitlines()[-1] for output in outputs}) == 1
