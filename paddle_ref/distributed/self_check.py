"""What each worker of ``run_check`` does: fit a linear model, of whose data it sees one row."""

import sys

import numpy as np

from paddle_ref import nn
from paddle_ref.distributed.data_parallel import DataParallel
from paddle_ref.distributed.environment import get_rank, get_world_size
from paddle_ref.eager.ops.creation import to_tensor
from paddle_ref.optimizer import SGD


def main() -> None:
    # Row r determines only weight r. So a worker learns the rest only from the other workers.
    size, rank = get_world_size(), get_rank()
    wanted = np.arange(1, size + 1, dtype=np.float32)[:, None]
    x, y = to_tensor(np.eye(size, dtype=np.float32)[[rank]]), to_tensor(wanted[[rank]])
    linear = nn.Linear(size, 1, bias_attr=False)
    model = DataParallel(linear)
    optimizer = SGD(size / 4, parameters=model.parameters())  # each step halves the error
    for _ in range(16):
        nn.functional.mse_loss(model(x), y).backward()
        optimizer.step()
        optimizer.clear_grad()
    learned = linear.weight.numpy()
    if not np.allclose(learned, wanted, rtol=0.01):
        sys.exit(f"The model learned {learned.ravel()} instead of {wanted.ravel()}.")


if __name__ == "__main__":
    main()
