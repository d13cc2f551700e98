"""Recurrent layers beside real Paddle, PyTorch, ONNX Runtime and OpenVINO.

    python tests/benchmarks/recurrent.py [--quick] [--save FOLDER]

It needs the `benchmark` extra, and an idle machine.
"""

import argparse
import csv
import functools
import json
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from recurrent_peers import (
    Problem,
    Size,
    with_onnxruntime,
    with_openvino,
    with_paddle_api,
    with_torch,
)
from timing import best_times, cpu_name

import paddle_ref

PEERS = ("paddle", "torch", "onnxruntime", "openvino")
INT8 = ("ours int8", "onnxruntime int8")
TASKS = ("inference", "training")
FIRST_CALL = """
import time, paddle_ref as paddle
lstm, x = paddle.nn.LSTM(128, 128), paddle.randn([4, 10, 128])
start = time.perf_counter()
lstm(x)[0].sum().backward()
print(time.perf_counter() - start)
"""


def sizes(quick):
    """Each batch has the same number of sizes. A batch of one cannot be ragged, so it is long."""
    for cell in ("LSTM", "GRU"):
        for batch in (1, 4, 16, 64):
            steps = {1: 100, 4: 100, 16: 50, 64: 25}[batch]
            yield from (Size(cell, steps, batch, h) for h in ([256] if quick else [128, 200, 512]))
            if not quick:
                yield Size(cell, steps * (2 if batch == 1 else 1), batch, 300, ragged=batch > 1)


def measure(size, task, threads):
    import paddle

    problem, training = Problem(size), task == "training"
    calls = {
        "ours": with_paddle_api(paddle_ref, problem, training),
        "paddle": with_paddle_api(paddle, problem, training),
        "torch": with_torch(problem, training),
    }
    if not training:
        calls["onnxruntime"] = with_onnxruntime(problem, threads)
        calls["openvino"] = with_openvino(problem, threads)
    # Inference gives the output. Training gives a weight, whose change is what has to agree.
    start = problem.weights[1] if training else 0
    results = {name: np.asarray(call()) - start for name, call in calls.items()}
    for name, result in results.items():
        allowed = 1e-4 * np.abs(result).max() + np.spacing(np.abs(start).max(), dtype="f4")
        if not np.abs(result - results["ours"]).max() <= allowed:
            sys.exit(f"{name} disagrees on {size}, {task}.")
    errors = {}
    if not training:
        hint = functools.partial(paddle_ref.kernel_hint, arithmetic="int8")
        calls["ours int8"] = with_paddle_api(paddle_ref, problem, training, hint)
        if size.cell == "LSTM":  # ONNX Runtime has no GRU in int8
            calls["onnxruntime int8"] = with_onnxruntime(problem, threads, in_int8=True)
        for name in calls.keys() & INT8:
            gap = np.abs(np.asarray(calls[name]()) - results["ours"]).max()
            errors[f"error of {name}"] = float(gap / np.abs(results["ours"]).max())
    slow = {"paddle": calls.pop("paddle")}
    # The peers' idle threads spin for a while, and would take a core from whoever comes next.
    pause = 0.05 if threads > 1 else 0
    times = best_times(calls, 0.02, 5, pause) | best_times(slow, 0.02, 1, pause) | errors
    return {"threads": threads, "task": task, **size._asdict(), "flops": problem.flops, **times}


def worker(threads, quick):
    from peak import peak_flops

    for size in sizes(quick):
        for task in TASKS:
            row = measure(size, task, threads)
            if is_large(row) and task == "inference":
                row["peak"] = peak_flops()
            print(json.dumps(row), flush=True)


def in_child(arguments, **environment):
    clean = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")} | environment
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=clean, stdout=subprocess.PIPE, text=True, check=True).stdout


def is_large(row):
    return row["batch"] >= 16 and row["hidden"] == 512


def over_fastest(row):
    return min(row[peer] for peer in PEERS if peer in row) / row["ours"]


def summarize(rows):
    for task in TASKS:
        chosen = [row for row in rows if row["task"] == task]
        worst = min(chosen, key=over_fastest)
        print(f"{task}:")
        print(f"  over the fastest peer  {geometric_mean(map(over_fastest, chosen)):.2f}")
        for cell in ("LSTM", "GRU"):
            ratios = [over_fastest(row) for row in chosen if row["cell"] == cell]
            print(f"    {cell:<21}{geometric_mean(ratios):.2f}")
        where = ", ".join(f"{key} {worst[key]}" for key in ("cell", "batch", "hidden", "threads"))
        print(f"  at the worst size      {over_fastest(worst):.2f} ({where})")
        over_paddle = geometric_mean(row["paddle"] / row["ours"] for row in chosen)
        print(f"  over real Paddle       {over_paddle:.2f}")
        one, two = ([r for r in chosen if is_large(r) and r["threads"] == n] for n in (1, 2))
        if one:
            peak = max(row.get("peak", 0) for row in rows)
            # Backward repeats the forward's two products for the weights, and one for the state.
            work = 2.5 if task == "training" else 1
            share = geometric_mean(work * row["flops"] / row["ours"] / peak for row in one)
            print(f"  large sizes, of peak   {share:.0%} of {peak / 1e9:.0f} GFLOP/s")
            gains = [a["ours"] / b["ours"] for a, b in zip(one, two, strict=True)]
            print(f"  two threads over one   {geometric_mean(gains):.2f}")


def summarize_int8(rows):
    rows = [row for row in rows if "ours int8" in row]
    lstm = [row for row in rows if "onnxruntime int8" in row]
    print("int8:")
    for title, peer, chosen in [
        ("over our float32", "ours", rows),
        ("LSTM over ONNX Runtime's int8", "onnxruntime int8", lstm),
        ("the same, batches up to 4", "onnxruntime int8", [r for r in lstm if r["batch"] <= 4]),
    ]:
        print(f"  {title:<31}{geometric_mean(r[peer] / r['ours int8'] for r in chosen):.2f}")
    for name in INT8:
        print(f"  largest error of {name}: {max(row[f'error of {name}'] for row in lstm):.2%}")


def first_calls():
    with tempfile.TemporaryDirectory() as cache:
        for state in ("cold", "warm"):
            seconds = float(in_child(["-c", FIRST_CALL], NUMBA_CACHE_DIR=cache))
            print(f"first forward and backward, {state} cache: {seconds:.2f} s")


def growth():
    for task in TASKS:
        calls, memory = {}, {}
        for steps in (100, 1000):
            problem = Problem(Size("LSTM", steps, 4, 256))
            calls[steps] = with_paddle_api(paddle_ref, problem, task == "training")
            calls[steps]()
            tracemalloc.start()
            calls[steps]()
            memory[steps] = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        times = best_times(calls, rounds=7)
        print(
            f"ten times the steps, {task}: {times[1000] / times[100]:.1f} times the time, "
            f"{memory[1000] / memory[100]:.1f} times the memory"
        )


def save(rows, folder):
    with (folder / "recurrent.csv").open("w", newline="") as file:
        columns = ["threads", "task", *Size._fields, "ours", *PEERS, *INT8]
        table = csv.DictWriter(file, columns, extrasaction="ignore", lineterminator="\n")
        table.writeheader()
        table.writerows(
            {k: f"{v:.4g}" if type(v) is float else v for k, v in r.items()} for r in rows
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one hidden size only")
    parser.add_argument("--save", type=Path, help="a folder for the times in seconds")
    parser.add_argument("--worker", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.worker:
        worker(options.worker, options.quick)
        return
    print(f"{cpu_name()}, {time.strftime('%Y-%m-%d')}", flush=True)
    rows = []
    for threads in ("1", "2"):  # each in a process of its own, as libraries read this when loaded
        arguments = [__file__, "--worker", threads, *["--quick"] * options.quick]
        output = in_child(arguments, OMP_NUM_THREADS=threads, MKL_NUM_THREADS=threads)
        rows += [json.loads(line) for line in output.splitlines() if line.startswith("{")]
    summarize(rows)
    summarize_int8(rows)
    first_calls()
    growth()
    if options.save:
        options.save.mkdir(parents=True, exist_ok=True)
        save(rows, options.save)


if __name__ == "__main__":
    main()
