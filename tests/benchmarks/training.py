"""Training speed and memory, beside PyTorch and real Paddle. Run it with no arguments.

Each measurement has a process of its own, so that its peak memory is its own.
"""

import contextlib
import importlib
import io
import json
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from timing import best_times, cpu_name, measured, peak_mib, resident_mib

BATCH = 4
FOLDERS, IMAGES_PER_FOLDER = 1000, 1300


def resnet_step(framework, device):
    paddle = importlib.import_module(framework)
    paddle.set_device(device)
    model = paddle.vision.models.resnet50()
    if paddle.distributed.get_world_size() > 1:
        paddle.distributed.init_parallel_env()
        model = paddle.DataParallel(model)
    optimizer = paddle.optimizer.Momentum(0.001, parameters=model.parameters(), weight_decay=1e-4)
    images = paddle.to_tensor(np.random.default_rng(0).random((BATCH, 3, 224, 224), np.float32))
    labels = paddle.arange(BATCH)

    def step():
        paddle.nn.functional.cross_entropy(model(images), labels).backward()
        optimizer.step()
        optimizer.clear_grad()

    step()
    # One call a round: workers must all take the same number of steps.
    seconds = best_times({"step": step}, seconds=0.01, rounds=3)["step"]
    return {"seconds": seconds, "mib": peak_mib()}


def beside_torch(name):
    """Both take turns in one process."""
    import training_peers

    steps = {who: build() for who, build in training_peers.STEPS[name].items()}
    for step in steps.values():
        step()
    return best_times(steps, seconds=0.01, rounds=5, pause=0.2)


def long_list(folder):
    """The clock starts before the trainer is imported, and stops after its first step."""
    started, marks = time.perf_counter(), []
    from paddle_ref.dispatch.events import StepEvent, listen
    from paddle_ref.tools.trainer.config import load_config
    from paddle_ref.tools.trainer.train import train

    def mark(event):
        if isinstance(event, StepEvent):
            marks.append((time.perf_counter() - started, resident_mib()))

    os.chdir(folder)
    overrides = ["Arch.name=PPLCNet_x0_25", "DataLoader.Train.sampler.batch_size=2"]
    config = load_config(Path("digits/ResNet50.yaml"), overrides, "train")
    with listen(mark), contextlib.redirect_stdout(io.StringIO()):
        train(config, synthetic=False, max_steps=300)
    return {"seconds": marks[0][0], "mib": [marks[49][1], marks[-1][1]]}


def write_long_list(folder):
    """All folders are links to one, so they are listed from the page cache."""
    from paddle_ref.tools.trainer.sample_data import write_digits

    with contextlib.chdir(folder):
        write_digits()
        with Path("digits/train_list.txt").open("w") as file:
            for i in range(FOLDERS):
                Path(f"digits/n{i:08}").symlink_to("images")
                file.writelines(f"n{i:08}/{j:04}.png {j % 10}\n" for j in range(IMAGES_PER_FOLDER))


def main():
    for name in ("ResNet-50", "Transformer encoder"):
        for threads in (1, 2):
            ours, torch = measured(__file__, "beside_torch", name, threads=threads).values()
            times = f"ours {ours:.2f} s, PyTorch {torch:.2f} s; speed {torch / ours:.2f}"
            print(f"A step of {name}, {threads} threads: {times}", flush=True)
    print(f"{cpu_name()}. A ResNet-50 training step at batch {BATCH}, on one thread:")
    steps = {}
    for title, framework, device, library in [
        ("Paddle", "paddle", "cpu", ""),
        ("cpu", "paddle_ref", "cpu", ""),
        ("cpu, plain", "paddle_ref", "cpu", "plain"),
        ("mlu (emulated)", "paddle_ref", "mlu", ""),
        ("xpu (emulated)", "paddle_ref", "xpu", ""),
    ]:
        steps[title] = step = measured(
            __file__, "resnet_step", framework, device, PADDLE_REF_LIBRARY=library
        )
        print(
            f"  {title:15}{step['seconds']:7.2f} s{step['mib']:7,.0f} MiB at the peak", flush=True
        )
    ours, theirs = steps["cpu"], steps["Paddle"]
    print(f"Speed over Paddle's: {theirs['seconds'] / ours['seconds']:.2f} (target: at least 2)")
    print(f"Memory over Paddle's: {ours['mib'] / theirs['mib']:.2f} (target: at most 1.5)")
    for card in ("mlu (emulated)", "xpu (emulated)"):
        cost = steps[card]["seconds"] / ours["seconds"]
        print(f"Time on {card} over cpu: {cost:.2f} (target: at most 1.5)")

    with tempfile.TemporaryDirectory() as folder:
        launcher = [
            "-m",
            "paddle_ref.distributed.launch",
            "--nproc_per_node=2",
            "--log_dir",
            folder,
        ]
        pair = measured(__file__, "resnet_step", "paddle_ref", "cpu", launcher=launcher)
        gain = 2 * ours["seconds"] / pair["seconds"]
        print(f"Throughput of two workers over one: {gain:.2f} (target: at least 1.6)", flush=True)
        write_long_list(folder)
        run = measured(__file__, "long_list", folder)
    count, (early, late) = FOLDERS * IMAGES_PER_FOLDER, run["mib"]
    print(f"First step with {count:,} images: after {run['seconds']:.1f} s (target: within 30)")
    print(f"Memory after 50 steps: {early:,.0f} MiB, and after 300: {late:,.0f} MiB")


if __name__ == "__main__":
    if sys.argv[1:]:
        measure = {each.__name__: each for each in (resnet_step, beside_torch, long_list)}[
            sys.argv[1]
        ]
        print(json.dumps(measure(*sys.argv[2:])))
    else:
        main()
