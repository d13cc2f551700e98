import math
from pathlib import Path

import pytest
from support import cli

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.tools.trainer.config import load_config
from paddle_ref.tools.trainer.schema import guessed


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_config_from_windows_means_the_same(job, encoding):
    expected = job.config()
    text = "# 手写数字\n" + job.path.read_text().replace("digits/train", ".\\digits\\train")
    job.path.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert job.config() == expected


def test_an_error_about_a_misread_path_names_the_configs_encoding(job):
    job.path.write_bytes(job.path.read_text().replace("digits/train", "猫/train").encode("gbk"))
    assert f"({job.path} was read as UTF-8.)" in cli("train", *job.arguments()).stderr
    assert "was read as" not in cli("train", *job.arguments("Global.epoch=1")).stderr


@pytest.mark.parametrize(
    ("override", "expected"),
    [
        ("Global.output_dir=runs/lr=0.1 #2", Path("runs/lr=0.1 #2")),
        ("Global.output_dir=007", Path("007")),
        ("Global.output_dir='a b'", Path("a b")),
        ("Global.output_dir=__import__('os').getcwd()", Path("__import__('os').getcwd()")),
        ("Global.eval_during_train=false", False),
        ("Global.checkpoints=None", None),
        ("Global.epochs = 010", 10),
        ("Global.image_shape=(1, 28, 28)", (1, 28, 28)),
        ("Optimizer.lr.learning_rate=1e-4", 1e-4),
        ("Optimizer.lr.learning_rate=1.0 / 8", 0.125),
        ("AMP.level=o2", "O2"),
    ],
)
def test_an_override_is_data_of_its_keys_type(job, override, expected):
    value = job.config(override)
    for part in override.partition("=")[0].strip().split("."):
        value = getattr(value, part)
    assert value == expected


def test_null_takes_out_a_key_or_an_entry(job):
    key = "DataLoader.Eval.dataset.transform_ops"
    config = job.config("EMA.decay=0.9", "EMA=null", f"{key}.1=null")
    left = [type(each).__name__ for each in config.DataLoader.Eval.dataset.transform_ops]
    assert left == ["DecodeImage", "NormalizeImage"]


def test_an_override_leaves_the_other_users_of_an_anchor_alone(job):
    key = "DataLoader.Eval.dataset.transform_ops.1.ResizeImage.size"
    loaders = load_config(job.path, [f"{key}=16"], "train").DataLoader
    assert [d.dataset.transform_ops[1].size for d in (loaders.Train, loaders.Eval)] == [32, 16]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("Global.epoch=1", "Did you mean 'Global.epochs'"),
        ("global.epochs=1", "Did you mean 'Global'"),
        ("Global.epochs", "write KEY=VALUE"),
        ("Global.epochs=0", "Global.epochs must be at least 1"),
        ("Global.epochs=1.5", "must be a whole number"),
        ("Global.epochs.x=1", "is a value, not a section"),
        ("Global.update_freq=4", "Global.update_freq"),
        ("EMA.decay=0.99", "EMA is not a key"),
        ("Infer.infer_img=a.png", "Did you mean 'Infer.infer_imgs'"),
        ("Optimizer.lr.learning_rate=2**-3", "must be a number"),
        ("Optimizer.lr.learning_rate=1/0", "must be a number"),
        ("Optimizer.lr.name=Cyclic", "Unknown name 'Cyclic'"),
        ("Loss.Train.1.CELoss.weight=1", "list position below 1"),
        ("Loss.Train=[{TripletLoss: }]", "Loss.Train.0.TripletLoss is not a key"),
        ("DataLoader.Train.dataset.transform_ops.0={AutoAugment: }", "'AutoAugment'"),
        ("DataLoader.Eval.dataset.transform_ops.1.ResizeImage.size=9000", "at most 8,192"),
    ],
)
def test_a_bad_override_is_refused_by_name(job, override, message):
    with pytest.raises(InvalidArgument, match=message):
        job.config(override)


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(30))
BAD_FILES = {
    "no sections": "",
    r"yaml:2: .*not tabs": "Global:\n\tepochs: 1",
    "single quotes": 'Global:\n  output_dir: "C:\\data"',
    "must be a path": 'Arch: {name: x}\nGlobal:\n  output_dir: "C:\\temp"',
    "yaml:3: epochs is given twice": "Global:\n  epochs: 1\n  epochs: 2",
    "only data": "Global: !!python/object/apply:os.getcwd []",
    "may have 1 MiB": "#" * 2**21,
    "32 levels": "[" * 5000,
    "levels deep": "a: &a [*a]",
    "20,000 values": ALIASES,
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_a_bad_file_is_refused(tmp_path, message):
    (tmp_path / "bad.yaml").write_text(BAD_FILES[message])
    with pytest.raises(InvalidArgument, match=message):
        load_config(tmp_path / "bad.yaml", [], "train")


def test_a_users_keys_get_the_types_that_they_look_like(job):
    others = job.config("Arch.extra=[3, 1e-3, True, null, '007', relu]").Arch.others
    assert repr(guessed(others)) == "{'extra': [3, 0.001, True, None, '007', 'relu']}"


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        ("name: Piecewise, decay_epochs: [1], values: [4, 2]", [4, 4, 2, 2, 2]),
        ("name: Piecewise, learning_rate: 0, decay_epochs: [1], values: [4, 2]", [4, 4, 2, 2, 2]),
        ("name: Piecewise, learning_rate: 9, decay_epochs: [1], values: [4, 2]", [9] * 5),
        ("name: Cosine, learning_rate: 2, warmup_epoch: 1", [0, 1, 2, 1 + math.sqrt(0.5), 1]),
        ("name: Step, learning_rate: 4, step_size: 1, gamma: 0.5", [4, 4, 2, 2, 1]),
        ("name: Constant, learning_rate: 4, warmup_epoch: 0.5", [0, 4, 4, 4, 4]),
    ],
)
def test_schedules_count_in_steps_from_any_position(job, schedule, expected):
    scheduler = job.config(f"Optimizer.lr={{{schedule}}}").Optimizer.lr.scheduler(3, 2)
    for step in (4, 0, 3, 1, 2):
        scheduler.step(step)
        assert scheduler() == pytest.approx(expected[step])


@pytest.mark.parametrize(("by_epoch", "ticks"), [(False, 2), (True, 1)])
@pytest.mark.parametrize("warmup", [0, 5])
def test_piecewise_cuts_a_set_learning_rate_every_30_epochs(job, by_epoch, ticks, warmup):
    lists = "decay_epochs: [10], values: [0.1, 0.01]"
    keys = f"learning_rate: 0.001, {lists}, by_epoch: {by_epoch}, warmup_epoch: {warmup}"
    scheduler = job.config(f"Optimizer.lr={{name: Piecewise, {keys}}}").Optimizer.lr.scheduler(
        100, 2
    )
    for epoch, rate in {0: 1e-3, 29: 1e-3, 30: 1e-4, 59: 1e-4, 60: 1e-5, 94: 1e-6}.items():
        scheduler.step((warmup + epoch) * ticks)
        assert scheduler() == pytest.approx(rate)
