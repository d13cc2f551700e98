"""What the benchmarks share."""

import platform
import re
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


def cpu_name():
    info = Path("/proc/cpuinfo")
    fields = (
        re.findall(r"(?:model name|cpu family)\s*: (.*)", info.read_text()) if info.exists() else []
    )
    return f"{fields[1]}, family {fields[0]}" if len(fields) > 1 else platform.machine()
