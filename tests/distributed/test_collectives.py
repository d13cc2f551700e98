from pathlib import Path

import pytest
from support import python

import paddle_ref as paddle
from paddle_ref import distributed as dist


def test_three_workers_exchange_every_dtype(launch, with_mpi):
    done = launch("--xpus=0,1,2", Path(__file__).parent / "scripts/collectives.py")
    assert (done.returncode, done.stdout, done.stderr) == (0, "checked\n", "")


def test_a_lone_process_is_a_world_of_one(device):
    tensor, tensors, objects = paddle.to_tensor([1.0, 2.0]), [], []
    dist.all_reduce(tensor, group=dist.init_parallel_env())
    dist.broadcast(tensor, 0)
    dist.barrier()
    dist.all_gather(tensors, tensor)
    dist.all_gather_object(objects, "text")
    assert ([t.tolist() for t in tensors], objects) == ([[1, 2]], ["text"])
    environment = dist.ParallelEnv()
    assert (environment.rank, environment.nranks, environment.dev_id) == (0, 1, 0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: dist.all_reduce(x, "sum"), "must be a ReduceOp"),
        (lambda x: dist.all_reduce(x.numpy()), "expected a Tensor"),
        (lambda x: dist.broadcast(x, 1), "rank from 0 to 0"),
        (lambda x: dist.all_gather(x, x), "into a list"),
        (lambda x: dist.barrier([0]), "group must be None"),
        (lambda x: dist.new_group, "does not implement paddle.distributed.new_group"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(Exception, match=message):
        call(paddle.ones([2]))


def test_worker_variables_without_the_launcher(with_mpi):
    done = python("-c", "import paddle_ref as p; p.distributed.barrier()", PADDLE_TRAINERS_NUM="2")
    assert "PADDLE_TRAINERS_NUM is 2, but MPI counts 1" in done.stderr
