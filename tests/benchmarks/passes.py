"""How the time of the passes, and of Lite's partitioning, grows with the number of ops.

OMP_NUM_THREADS=1 python tests/benchmarks/passes.py
"""

import gc
import sys
import time
from pathlib import Path

from timing import cpu_name

from paddle_ref.core.place import CPU, Place
from paddle_ref.inference.passes import DEFAULT_PASSES, run_passes
from paddle_ref.inference.passes.target import Target

sys.path.append(str(Path(__file__).parents[1]))
from graphs import LONG_KINDS, long_graph

SIZES = (1_000, 3_000, 10_000)
JOBS = {"passes": (CPU, DEFAULT_PASSES), "Lite": (Place("xpu"), ["lite_subgraph_pass"])}


def seconds(graph, place, names):
    gc.collect()
    start = time.process_time()
    run_passes(graph, Target(place, ops_filter=frozenset(["sin"])), names)
    return time.process_time() - start


if __name__ == "__main__":
    print(f"{cpu_name()}. Milliseconds of CPU time for {SIZES} ops; linear growth is 10 times.")
    for kind in LONG_KINDS:
        graphs = [long_graph(kind, size) for size in SIZES]
        for job, arguments in JOBS.items():
            times = [min(seconds(graph, *arguments) for _ in range(3)) for graph in graphs]
            row = "".join(f"{1000 * each:8.0f}" for each in times)
            print(f"{kind:18}{job:8}{row}{times[-1] / times[0]:8.1f} times")
