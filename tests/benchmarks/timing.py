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
