"""Train on this worker's share of each batch, and save the weights. Real Paddle runs it too."""

import contextlib
import sys

import numpy as np
import paddle
import paddle.distributed as dist
from paddle import nn

dist.init_parallel_env()
rank, size = dist.get_rank(), dist.get_world_size()
random = np.random.default_rng(0)
net = nn.Sequential(nn.Conv2D(1, 3, 3), nn.Tanh(), nn.Flatten(), nn.Linear(12, 5))
for parameter in net.parameters():  # only rank 0 starts from the right values
    parameter.set_value(random.normal(rank, 0.3, parameter.shape).astype("float32"))
model = paddle.DataParallel(net)
optimizer = paddle.optimizer.Momentum(0.1, 0.9, parameters=model.parameters())
for step in range(12):
    images = random.normal(size=(8, 1, 4, 4)).astype("float32")[rank::size]
    labels = random.integers(0, 5, 8)[rank::size]
    # Of three batches that add up, the first is sent by itself, and the second with the third.
    with model.no_sync() if step % 3 == 1 else contextlib.nullcontext():
        scores = model(paddle.to_tensor(images))
        nn.functional.cross_entropy(scores, paddle.to_tensor(labels)).backward()
    if step % 3 == 2:
        optimizer.step()
        optimizer.clear_grad()
np.savez(f"{sys.argv[1]}{rank}", **{k: v.numpy() for k, v in model.state_dict().items()})
