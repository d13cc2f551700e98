"""Run by three workers. Each checks what it received."""

import numpy as np
import paddle
import paddle.distributed as dist
import pytest

group = dist.init_parallel_env()
rank, place = dist.get_rank(group), paddle.ones([1]).place
assert (group.nranks, group.ranks, dist.get_world_size()) == (3, [0, 1, 2], 3)

REDUCTIONS = {"SUM": np.sum, "MAX": np.max, "MIN": np.min, "PROD": np.prod, "AVG": np.mean}
DTYPES = ["bool", "uint8", "int8", "int16", "int32", "int64"]
DTYPES += ["float16", "bfloat16", "float32", "float64"]

for dtype in DTYPES:
    for shape in [(), (0, 2), (2, 3)]:
        everyones = np.random.default_rng(0).integers(0, 5, (3, *shape))
        everyones = paddle.to_tensor(everyones, dtype).numpy()
        for name, reduce in REDUCTIONS.items():
            tensor = paddle.to_tensor(everyones[rank])
            dist.all_reduce(tensor, getattr(dist.ReduceOp, name), sync_op=False).wait()
            expected = np.asarray(reduce(everyones.astype(float), axis=0)).astype(everyones.dtype)
            np.testing.assert_array_equal(tensor.numpy(), expected, f"{name} {dtype}", strict=True)
        tensor, gathered = paddle.to_tensor(everyones[rank]), []
        dist.all_gather(gathered, tensor)
        dist.broadcast(tensor, src=2, group=group)
        assert [each.tolist() for each in gathered] == everyones.tolist()
        assert tensor.tolist() == everyones[2].tolist()
        assert {each.place for each in [tensor, *gathered]} == {place}

# In half precision, each 1 would be rounded away.
for dtype, large in [("float16", 2048), ("bfloat16", 256)]:
    for holder in range(3):
        tensor = paddle.to_tensor([large if rank == holder else 1], dtype)
        dist.all_reduce(tensor)
        assert tensor.item() == large + 2

matrix = paddle.ones([2, 2])
dist.all_reduce(matrix[:, 0])
assert matrix.tolist() == [[3, 1], [3, 1]]

objects = []
dist.all_gather_object(objects, {"名字": "x" * 5000 * rank})
assert objects == [{"名字": "x" * 5000 * r} for r in range(3)]

with pytest.raises(RuntimeError, match=r"rank 0 is in all_reduce\(float32 \[1\].*rank 2 .*\[2\]"):
    dist.all_reduce(paddle.ones([1 + (rank == 2)]))
with pytest.raises(RuntimeError, match=r"rank 0 is in barrier.*rank 1 is in broadcast"):
    dist.broadcast(matrix, 0) if rank else dist.barrier()
with pytest.raises(RuntimeError, match=r"rank 1 is in DataParallel\(2 tensors of 4 numbers"):
    paddle.DataParallel(paddle.nn.Linear(1, 1 + rank))
dist.barrier()
print("checked")
