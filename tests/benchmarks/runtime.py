"""The runtime's overheads beside real Paddle's, what packing gains in oneMKL, and memory.

OMP_NUM_THREADS=1 python tests/benchmarks/runtime.py
"""

import ctypes
import gc
import subprocess
import sys
import time
import timeit
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
from timing import best_times, cpu_name

import paddle_ref
from paddle_ref import plugin
from paddle_ref.kernels.rnn import stack, sweep
from paddle_ref.packed import mkl
from paddle_ref.tools.run.report import Recorder


def tiny_add():
    import paddle

    def thousand_adds(module):
        x, y = module.ones([2]), module.ones([2])
        return partial(timeit.Timer(lambda: x + y).timeit, 1000)

    times = best_times(
        {"ours": thousand_adds(paddle_ref), "paddle": thousand_adds(paddle)}, rounds=9
    )
    ours, real = (1000 * seconds for seconds in times.values())
    print(f"adding two tiny tensors: {ours:.1f} µs, Paddle {real:.1f} µs, ratio {ours / real:.2f}")


def importing():
    def seconds(module):
        code = (
            f"import time; t = time.perf_counter(); import {module}; print(time.perf_counter() - t)"
        )
        return float(subprocess.run([sys.executable, "-c", code], capture_output=True).stdout)

    ours, real = np.min([(seconds("paddle_ref"), seconds("paddle")) for _ in range(7)], axis=0)
    print(f"import: {ours:.2f} s, Paddle {real:.2f} s, ratio {ours / real:.2f}")


def unpacked_multiplier(weight, transposed):
    """oneMKL's ordinary product, which packs the weight anew in every call."""

    def multiply(rows):
        out = np.empty((len(rows), len(weight)), np.float32)
        a, b, c = ((ctypes.c_void_p(m.ctypes.data), m.shape[1]) for m in (rows, weight, out))
        mkl.library().cblas_sgemm(
            *(mkl.ROW_MAJOR, mkl.NO_TRANS, mkl.TRANS, *out.shape, weight.shape[1]),
            *(ctypes.c_float(1), *a, *b, ctypes.c_float(0), *c),
        )
        return out

    return multiply


def packing():
    if reason := mkl.why_unavailable():
        print(f"packing: skipped, as {reason}")
        return
    unpacked = partial(stack.forward, partial(sweep.forward, multiplier=unpacked_multiplier))
    plugin.register_kernel("rnn", unpacked, library="unpacked")
    lstm, x = paddle_ref.nn.LSTM(512, 512), paddle_ref.randn([4, 100, 512])

    @paddle_ref.no_grad()
    def run(library):
        with paddle_ref.kernel_hint(library=library):
            return lstm(x)[0]

    assert paddle_ref.allclose(run("mkl"), run("unpacked"), atol=1e-5)
    times = best_times({name: partial(run, name) for name in ("mkl", "unpacked")}, rounds=7)
    print(
        f"LSTM, 100 steps, batch 4, hidden 512: packed {times['mkl'] * 1000:.0f} ms, "
        f"unpacked {times['unpacked'] * 1000:.0f} ms, ratio {times['unpacked'] / times['mkl']:.2f}"
    )


def memory():
    for device in ("cpu", "xpu"):
        recorder = Recorder(paddle_ref.set_device(device), Path.cwd())
        lstm, x = paddle_ref.nn.LSTM(16, 32), paddle_ref.randn([4, 10, 16])
        optimizer = paddle_ref.optimizer.Momentum(parameters=lstm.parameters())
        used = []
        with plugin.listen(recorder):
            for step in range(1100):
                lstm(x)[0].square().mean().backward()
                optimizer.step()
                optimizer.clear_grad()
                if step == 0:
                    tracemalloc.start()
                if step in (99, 1099):
                    gc.collect()
                    used.append(tracemalloc.get_traced_memory()[0])
        tracemalloc.stop()
        print(f"1,000 training steps on {device}, with run's listener: {used[1] - used[0]:+} bytes")


def deep_graph():
    paddle_ref.set_device("cpu")
    x = y = paddle_ref.to_tensor([1.0], stop_gradient=False)
    for _ in range(100_000):
        y = y + 1
    start = time.perf_counter()
    y.backward()
    print(
        f"backward through 100,000 ops: {time.perf_counter() - start:.1f} s, grad {x.grad.item()}"
    )


if __name__ == "__main__":
    print(cpu_name())
    for benchmark in (tiny_add, importing, memory, deep_graph, packing):
        benchmark()
