"""How long ``jit.save`` takes, beside real Paddle's.

OMP_NUM_THREADS=1 python tests/benchmarks/export.py
"""

import tempfile
import time

import paddle
from timing import cpu_name

import paddle_ref


def chain(library, length):
    class Chain(library.nn.Layer):
        def forward(self, x):
            for _ in range(length // 2):
                x = x.tanh() + x
            return x

    return Chain()


def seconds_to_save(library, model, shape):
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        library.jit.save(model, f"{folder}/model", [library.static.InputSpec(shape)])
        return time.perf_counter() - start


def beside_paddle(name, make, shape):
    ours, real = (
        min(seconds_to_save(library, make(library), shape) for _ in range(3))
        for library in (paddle_ref, paddle)
    )
    print(f"{name}: {ours:.2f} s, Paddle {real:.2f} s")


def refusing():
    start = time.perf_counter()
    try:
        seconds_to_save(paddle_ref, chain(paddle_ref, 100_002), [None, 4])
    except NotImplementedError:
        print(f"refusing more than 100,000 ops: {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    print(cpu_name())
    beside_paddle("2,000 ops", lambda library: chain(library, 2000), [None, 4])
    beside_paddle("ResNet-50", lambda p: p.vision.models.resnet50(), [None, 3, 224, 224])
    refusing()
