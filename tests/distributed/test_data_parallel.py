from pathlib import Path

import numpy as np
import pytest
from support import assert_same_results, python

import paddle_ref as paddle
from paddle_ref.distributed.data_parallel import buckets

SCRIPTS = Path(__file__).parent / "scripts"


def test_four_workers_match_one_on_the_joined_batch(launch, with_mpi):
    for name, cards in [("one", "0"), ("four", "0,1,2,3")]:
        done = launch("--mlus", cards, SCRIPTS / "train.py", name)
        assert done.returncode == 0, done
    four = [dict(np.load(launch.folder / f"four{rank}.npz")) for rank in range(4)]
    assert_same_results(four[0], dict(np.load(launch.folder / "one0.npz")), 1e-5)
    for other in four[1:]:
        assert_same_results(other, four[0], 0)


@pytest.mark.slow
def test_two_workers_match_real_paddle_on_the_joined_batch(launch, with_mpi):
    real = python(SCRIPTS / "train.py", "real", cwd=launch.folder)
    assert real.returncode == 0, real.stderr
    assert launch("--nproc_per_node=2", SCRIPTS / "train.py", "ours").returncode == 0
    ours, theirs = (dict(np.load(launch.folder / f"{name}0.npz")) for name in ("ours", "real"))
    assert_same_results(ours, theirs, 1e-5)


def test_unused_frozen_and_half_precision_parameters(launch, with_mpi):
    done = launch("--mlus=0,1", SCRIPTS / "gradients.py")
    assert (done.returncode, done.stdout, done.stderr) == (0, "checked\n", "")


def test_buckets_keep_to_their_size_and_dtype():
    given = [(4, "float32"), (1, "float64"), (4, "float16"), (1, "float32"), (99, "float32")]
    found = buckets([paddle.ones([size], dtype) for size, dtype in given], 32)
    assert [[tensor.size for tensor in bucket] for bucket in found] == [[4, 4], [1], [99], [1]]


def test_the_wrapper_leaves_no_trace_in_a_checkpoint():
    net, other = paddle.nn.Linear(2, 2), paddle.nn.Linear(2, 2)
    model = paddle.DataParallel(net)
    assert list(model.state_dict()) == ["weight", "bias"]
    assert model.set_state_dict(other.state_dict()) == ([], [])
    assert model(paddle.ones([1, 2])).tolist() == other(paddle.ones([1, 2])).tolist()
    model.eval()
    assert not net.training


def test_sync_batch_norm_equals_one_batch_norm_on_the_joined_batch(launch, with_mpi, oracle):
    """The workers have batches of different sizes."""
    done = launch("--mlus=0,1", SCRIPTS / "synchronized.py")
    assert done.returncode == 0, done
    parts = [dict(np.load(launch.folder / f"part{rank}.npz")) for rank in range(2)]
    x = oracle.to_tensor(np.concatenate([part["x"] for part in parts]), stop_gradient=False)
    layer = oracle.nn.BatchNorm2D(3)
    (out := layer(x)).exp().sum().backward()
    expected = {"out": out, "x_grad": x.grad, "weight": layer.weight.grad, "mean": layer._mean}
    actual = {name: np.concatenate([part[name] for part in parts]) for name in ("out", "x_grad")}
    actual |= {"weight": parts[0]["weight"] + parts[1]["weight"], "mean": parts[1]["mean"]}
    assert_same_results(actual, {name: each.numpy() for name, each in expected.items()}, 1e-5)


def test_a_model_fits_on_two_workers(launch, with_mpi):
    launch.write("""
        data = paddle.io.TensorDataset([paddle.arange(8.0)[:, None], paddle.ones([8, 1])])
        model = paddle.Model(paddle.nn.Linear(1, 1))
        model.prepare(paddle.optimizer.SGD(0.01, model.parameters()), paddle.nn.MSELoss())
        model.fit(data, batch_size=2, log_freq=1)
        Path(f"weight{rank}").write_text(repr(model.network.weight.item()))
    """)
    done = launch("--nproc_per_node=2", "job.py")
    assert "step 2/2" in done.stdout, done
    assert (launch.folder / "weight0").read_text() == (launch.folder / "weight1").read_text()
