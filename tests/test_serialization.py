import io
import os
import pickle
import resource

import numpy as np
import pytest
from support import assert_close, python

import paddle_ref as paddle

X = np.random.default_rng(0).normal(size=(4, 2, 3, 3)).astype("f4")


def build(module, kind):
    nn = module.nn
    model = nn.Sequential(
        nn.Conv2D(2, 2, 1), nn.BatchNorm2D(2), nn.Flatten(), nn.Linear(18, 3), nn.Linear(3, 3)
    )
    model[0].bias.stop_gradient = True  # its gradient is rounding noise, which Adam would amplify
    schedule = module.optimizer.lr.StepDecay(0.05, 3, 0.5)
    return model, getattr(module.optimizer, kind)(schedule, parameters=model.parameters())


def train(module, model, optimizer):
    for _ in range(2):
        model(module.to_tensor(X)).square().mean().backward()
        optimizer.step(), optimizer.clear_grad(), optimizer._learning_rate.step()
    return np.concatenate([value.numpy().ravel() for value in model.state_dict().values()])


@pytest.mark.parametrize("kind", ["Momentum", "Adam", "AdamW"])
@pytest.mark.parametrize("way", ["to Paddle", "from Paddle", "here"])
def test_training_resumes_across_frameworks(kind, way, oracle, tmp_path):
    writer, reader = {"to Paddle": (paddle, oracle), "from Paddle": (oracle, paddle)}.get(
        way, [paddle] * 2
    )
    first, first_optimizer = build(writer, kind)
    train(writer, first, first_optimizer)
    weights, state = (
        str(tmp_path / "模型 目录" / f"a.{suffix}") for suffix in ("pdparams", "pdopt")
    )
    writer.save(first.state_dict(), weights)
    writer.save(first_optimizer.state_dict(), state)

    second, second_optimizer = build(reader, kind)
    if reader is oracle:  # it resumes only under the names that a new process would give
        for new, old in zip(second.parameters(), first.parameters(), strict=True):
            new.name = old.name
    assert second.set_state_dict(reader.load(weights)) == ([], [])
    second_optimizer.set_state_dict(reader.load(state))
    resumed, left_alone = (
        train(reader, second, second_optimizer),
        train(writer, first, first_optimizer),
    )
    assert_close(resumed, left_alone, 0 if way == "here" else 1e-5)


@pytest.mark.parametrize("protocol", [2, 4])
def test_nested_objects_go_both_ways(protocol, oracle, tmp_path):
    path = str(tmp_path / "any")
    for writer, reader in [(paddle, oracle), (oracle, paddle)]:
        half = writer.to_tensor([1.5]).astype("bfloat16")
        content = {
            "model": {"w": writer.ones([2], "int64")},
            "list": [half, "é", np.float32(2)],
            "epoch": 3,
        }
        writer.save(content | {"history": np.ones(2)}, path, protocol)
        loaded = reader.load(path)
        assert isinstance(loaded["history"], np.ndarray)
        half, text, number = loaded["list"]
        assert (loaded["model"]["w"].tolist(), loaded["epoch"], text, number) == ([1, 1], 3, "é", 2)
        assert half.dtype == reader.bfloat16 and half.astype("float32").item() == 1.5


@pytest.mark.parametrize("shape, dtype", [((2, 300), "float32"), ((3,), "int64"), ((), "float64")])
def test_the_binary_format_goes_both_ways(shape, dtype, oracle, tmp_path):
    path, values = (
        tmp_path / "tensor",
        np.asarray(np.random.default_rng(0).normal(0, 9, shape), dtype),
    )
    oracle.save(oracle.to_tensor(values), str(path), use_binary_format=True)
    theirs = path.read_bytes()
    np.testing.assert_array_equal(paddle.load(path).numpy(), values, strict=True)
    paddle.save(paddle.to_tensor(values), path, use_binary_format=True)
    assert path.read_bytes() == theirs
    for length in (16, 21, len(theirs) - 1):
        with pytest.raises(ValueError, match="cut short"):
            paddle.load(io.BytesIO(theirs[:length]))


def test_a_buffer_numpy_and_the_current_device(device):
    buffer = io.BytesIO()
    paddle.save(paddle.ones([2, 3]).T, buffer)
    assert paddle.load(io.BytesIO(buffer.getvalue())).place.device == device
    assert paddle.load(io.BytesIO(buffer.getvalue()), return_numpy=True).shape == (3, 2)


def test_loading_runs_no_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    for content in ({"w": Trap()}, {"w": np.array([Trap()], object)}):
        with pytest.raises(ValueError, match=r"runs no code|dtype object"):
            paddle.load(io.BytesIO(pickle.dumps(content)))
    assert not (tmp_path / "ran").exists()
    with pytest.raises(TypeError, match="state_dict"):
        paddle.save(paddle.nn.ReLU(), tmp_path / "layer")


def test_a_file_that_is_cut_short_missing_or_foreign_is_named(tmp_path):
    path = tmp_path / "a.pdparams"
    paddle.save(paddle.nn.Linear(30, 30).state_dict(), path)
    whole = path.read_bytes()
    for length in (0, 1, 20, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match=r"a\.pdparams is cut short"):
            paddle.load(path)
    path.write_text("<html>")
    with pytest.raises(ValueError, match="cannot be loaded"):
        paddle.load(path)
    with pytest.raises(ValueError, match=r"Did you mean a\.pdparams"):
        paddle.load(tmp_path / "a")


def test_a_full_disk_leaves_the_old_file_whole(tmp_path):
    paddle.save({"w": paddle.ones([2])}, tmp_path / "a")
    full = f"resource.setrlimit({resource.RLIMIT_FSIZE}, (999, 999))"
    code = "import paddle_ref as p, resource"
    done = python("-B", "-c", f"{code}; {full}; p.save(p.ones([9999]), 'a')", cwd=tmp_path)
    assert "File too large" in done.stderr and [p.name for p in tmp_path.iterdir()] == ["a"]
    assert paddle.load(tmp_path / "a")["w"].tolist() == [1, 1]


def test_a_transposed_weight_and_a_prefixed_key_get_hints_and_strict_raises():
    layer = paddle.nn.Linear(2, 3)
    wrong = {"weight": np.ones((3, 2)), "model.bias": np.ones(3)}
    with pytest.warns(UserWarning) as warned:
        layer.set_state_dict(wrong)
    assert "transposed" in str(warned[0].message) and "prefix 'model.'" in str(warned[1].message)
    with pytest.raises(ValueError, match=r"(?s)transposed.*extra is not in the layer"):
        layer.set_state_dict(
            {"weight": np.ones((3, 2)), "bias": np.ones(3), "extra": 1}, strict=True
        )
    assert not layer.bias.any()


def test_the_state_of_another_optimizer_or_model_is_refused():
    model, momentum = build(paddle, "Momentum")
    train(paddle, model, momentum)
    with pytest.raises(ValueError, match="has no moment1"):
        build(paddle, "Adam")[1].set_state_dict(momentum.state_dict())
    with pytest.raises(ValueError, match="does not correspond to any"):
        paddle.optimizer.Momentum(parameters=paddle.nn.Linear(1, 1).parameters()).set_state_dict(
            momentum.state_dict()
        )
