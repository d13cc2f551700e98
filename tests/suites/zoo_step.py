"""``zoo_step.py SUITE FILE [NAME...]``: a forward and a backward pass of each model of a zoo.

Each runs in a fork, so that a crash or a global setting harms no other. ``FILE`` gets a line of
JSON for each, with its result or its error.
"""

import json
import multiprocessing
import random
import sys
import traceback
from pathlib import Path

import numpy as np
import zoo_models
from trial import make_repeatable

PATIENCE = 120  # seconds for one model


def attempt(build, results):
    random.seed(0)
    np.random.seed(0)
    try:
        model, forward = build()
        make_repeatable(model)
        total = zoo_models.summed(forward())
        total.backward()
        grads = [p.grad.numpy().astype(float) for p in model.parameters() if p.grad is not None]
        results.send({"value": total.item(), "gradient": sum(np.sum(g * g) for g in grads) ** 0.5})
    except Exception:
        results.send({"error": traceback.format_exc()[-1500:]})


def main(suite, file, *names):
    forking = multiprocessing.get_context("fork")
    with Path(file).open("w", encoding="utf-8") as lines:
        for name, build in getattr(zoo_models, suite)().items():
            if name in (names or [name]):
                inbox, results = forking.Pipe(duplex=False)
                (child := forking.Process(target=attempt, args=(build, results))).start()
                child.join(PATIENCE)
                child.kill()
                outcome = (
                    inbox.recv() if inbox.poll() else {"error": "It crashed, or took too long."}
                )
                print(json.dumps({"name": name, **outcome}), file=lines, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
