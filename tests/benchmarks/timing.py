"""What the benchmarks share."""

import json
import os
import platform
import re
import resource
import subprocess
import sys
import time
from pathlib import Path


def best_times(contenders, seconds=0.15, rounds=3, pause=0.0):
    """Each contender's fastest call. They take turns, so a slow moment of the machine hits all."""
    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(rounds):
        for name, call in contenders.items():
            time.sleep(pause)
            until = time.perf_counter() + seconds
            while (start := time.perf_counter()) < until:
                call()
                best[name] = min(best[name], time.perf_counter() - start)
    return best


def measured(script, *arguments, launcher=(), threads=1, **environment):
    """What a script prints last, as JSON. In a process of its own, its peak memory is its own."""
    command = [sys.executable, *launcher, script, *map(str, arguments)]
    libraries = ["OMP", "MKL", "NUMBA", "OPENBLAS"]
    environment |= {f"{library}_NUM_THREADS": str(threads) for library in libraries}
    inherited = {name: text for name, text in os.environ.items() if "OPENBLAS_" not in name}
    done = subprocess.run(command, env=inherited | environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])


def peak_mib():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def resident_mib():
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * resource.getpagesize() / 2**20


def cpu_name():
    info = Path("/proc/cpuinfo")
    fields = (
        re.findall(r"(?:model name|cpu family)\s*: (.*)", info.read_text()) if info.exists() else []
    )
    return f"{fields[1]}, family {fields[0]}" if len(fields) > 1 else platform.machine()


def compiled_by_openvino(model, threads, shape=None):
    """A function from an array to an array, in float32. ``model`` is a path, or ONNX's bytes."""
    sys.modules.setdefault("openvino_telemetry", None)  # so that nothing is sent anywhere
    import openvino

    core = openvino.Core()
    read = core.read_model(model)
    if shape:
        read.reshape(list(shape))
    settings = {"INFERENCE_NUM_THREADS": int(threads), "INFERENCE_PRECISION_HINT": "f32"}
    settings |= {"NUM_STREAMS": 1, "ENABLE_CPU_PINNING": False, "ENABLE_HYPER_THREADING": True}
    request = core.compile_model(read, "CPU", settings).create_infer_request()
    return lambda array: request.infer([array], share_inputs=True)[0]
