import json
import re
import resource
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import assert_same_results, cli, python

import paddle_ref as paddle
from paddle_ref.core.errors import Error, InvalidArgument, OutOfMemory
from paddle_ref.dispatch.devices import BACKENDS
from paddle_ref.dispatch.events import StepEvent, listen
from paddle_ref.distributed.mpi import find_mpiexec
from paddle_ref.tools.trainer import checkpoints, probe, results
from paddle_ref.tools.trainer.config import ArchSection
from paddle_ref.tools.trainer.evaluate import evaluate
from paddle_ref.tools.trainer.infer import infer
from paddle_ref.tools.trainer.losses import CELoss, TopkAcc
from paddle_ref.tools.trainer.models import build_model
from paddle_ref.tools.trainer.train import train

needs_mpi = pytest.mark.skipif(find_mpiexec() is None, reason="MPI is not installed")
LAUNCH = ["-m", "paddle_ref.distributed.launch"]
RESUME = "Global.checkpoints=output/Net/latest"
MIXUP = "DataLoader.Train.dataset.batch_transform_ops=[{MixupOperator: {alpha: 0.2}}]"
AMP = ["Global.device=mlu", "AMP.scale_loss=4194304", "AMP.use_dynamic_loss_scaling=True"]
ADAMW = "Optimizer={name: AdamW, weight_decay: 0.1, lr: {name: Cosine, learning_rate: 0.01}}"


@pytest.fixture
def run(job, monkeypatch):
    """Trains in this process, without the plot, which takes longer than the training."""
    monkeypatch.setattr(results, "plot", lambda *_: "")

    def run(*overrides, synthetic=False, max_steps=None):
        return train(job.config(*overrides), synthetic, max_steps)

    return run


def weights(prefix="output/Net/latest"):
    return paddle.load(f"{prefix}.pdparams", return_numpy=True)


def assert_as_if_left_alone():
    assert_same_results(weights(), weights("alone/Net/latest"), tolerance=0)
    ours, alone = (checkpoints.read_progress(Path(f, "Net/latest")) for f in ("output", "alone"))
    assert ours.history == alone.history


def test_train_then_eval_then_infer(job, capsys):
    done = cli("train", *job.arguments("Global.device=xpu"), XPU_BLACK_LIST="relu")
    assert done.returncode == 0, done.stderr
    prefixes = ["best_model", "epoch_1", "epoch_2", "latest"]
    files = {prefix + suffix for prefix in prefixes for suffix in checkpoints.SUFFIXES}
    assert {p.name for p in Path("output/Net").iterdir()} == files | {"train.log", "curves.png"}
    assert re.search(
        r"Epoch 2/2\]\[Iter: 4/4.* eta: 0:00:00", Path("output/Net/train.log").read_text()
    )
    assert re.search(r"relu +10 .*black-listed", done.stdout)

    trained = "Global.device=xpu", "Global.pretrained_model=output/Net/latest.pdparams"
    evaluate(job.config(*trained, command="eval"), False, None)
    last = re.findall(r"Eval.*Avg\] (.*top1: ([\d.]+).*)", done.stdout)[-1]
    assert last[0] in capsys.readouterr().out

    Path("digits/images/0001.png").write_text("broken")
    assert infer(job.config(*trained, "Infer.infer_imgs=digits/images", command="infer")) == 2
    printed = capsys.readouterr()
    answers = {each["file_name"]: each for each in map(json.loads, printed.out.splitlines())}
    listed = [line.split() for line in Path("digits/val_list.txt").read_text().splitlines()]
    right = [answers[f"digits/{name}"]["class_ids"] == [int(label)] for name, label in listed]
    assert f"{np.mean(right):.5f}" == last[1]
    assert "0001.png is not an image" in printed.err


@pytest.mark.parametrize(
    "overrides", [[MIXUP], [ADAMW], [*AMP, "AMP.level=O1"], [*AMP, "AMP.level=O2"]], ids=str
)
def test_ctrl_c_leaves_a_checkpoint_that_resumes_exactly(run, overrides):
    overrides = [*overrides, "Global.epochs=3"]
    run(*overrides, "Global.output_dir=alone")
    with listen(lambda event: isinstance(event, StepEvent) and signal.raise_signal(signal.SIGINT)):
        statuses = [run(*overrides)]
        while statuses[-1] == 130:
            statuses.append(run(*overrides, RESUME))
    assert statuses[0] == 130
    assert_as_if_left_alone()


def stop_after_a_line(command, text, number):
    with subprocess.Popen([sys.executable, *command], stdout=subprocess.PIPE, text=True) as process:
        next(line for line in process.stdout if text in line)
        process.send_signal(number)
        process.communicate(timeout=120)
    return process.returncode


@pytest.mark.slow
def test_a_killed_run_resumes_exactly(job):
    command = ["-m", "paddle_ref", "train", *job.arguments("Global.epochs=12")]
    assert python(*command, "-o", "Global.output_dir=alone").returncode == 0
    assert stop_after_a_line(command, "[Eval][Epoch 2]", signal.SIGKILL) == -signal.SIGKILL
    assert python(*command, "-o", RESUME).returncode == 0
    assert_as_if_left_alone()


def test_a_kill_between_two_renames_does_not_mix_checkpoints(run, monkeypatch):
    def die_at_the_optimizer(path, target, replace=Path.replace):
        if str(target).endswith("latest.pdopt"):
            raise SystemExit
        return replace(path, target)

    run("Global.output_dir=alone")
    run(max_steps=2)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Path, "replace", die_at_the_optimizer)
        run(RESUME)
    run(RESUME)
    assert_as_if_left_alone()


def test_a_full_disk_leaves_the_last_checkpoint_whole(run):
    run(ADAMW, max_steps=1)
    before = {path: path.read_bytes() for path in Path("output/Net").glob("*latest*")}
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    room_for_weights = len(before[Path("output/Net/latest.pdparams")]) + 1000
    resource.setrlimit(resource.RLIMIT_FSIZE, (room_for_weights, limits[1]))
    try:
        with pytest.raises(InvalidArgument, match="Cannot write the checkpoint output/Net/latest"):
            run(ADAMW, RESUME, max_steps=1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {path: path.read_bytes() for path in Path("output/Net").glob("*latest*")} == before


def test_a_checkpoint_with_paddleclass_own_states_resumes(run, oracle, capsys):
    run(max_steps=4)
    oracle.save({"metric": np.float64(0.5), "epoch": 1}, "output/Net/latest.pdstates")
    run(RESUME)
    assert "Resuming after 1 epoch and 0 steps" in capsys.readouterr().out
    assert oracle.load("output/Net/latest.pdstates")["epoch"] == 2


def test_a_rehearsal_needs_no_data_and_spares_a_real_run(run):
    run()
    before = weights()
    run("DataLoader.Train.dataset.cls_label_path=none.txt", synthetic=True, max_steps=1)
    assert_same_results(weights(), before, tolerance=0)
    assert checkpoints.read_progress(Path("output/Net/rehearsal/latest")).step == 1


def test_synthetic_batches_are_cut_down_with_a_notice(run, capsys):
    run(
        "DataLoader.Train.sampler.batch_size=512",
        "Global.image_shape=[3,224,224]",
        synthetic=True,
        max_steps=1,
    )
    printed = capsys.readouterr().out
    assert "40 random images" in printed
    assert "cuts the batch of 512 to 4" in printed


def test_synthetic_estimates_the_real_batch_as_run_does(run, capsys):
    def rehearse(batch):
        sizes = f"DataLoader.Train.sampler.batch_size={batch}", "Global.image_shape=[3,224,224]"
        run(*sizes, "Global.device=mlu", synthetic=True, max_steps=1)
        return capsys.readouterr().out.replace(",", "")

    printed = rehearse(64)
    images = int(re.search(r"About (\d+) images would fit", printed)[1])
    times = float(re.search(r"would fit about ([\d.]+) times", printed)[1])
    assert images == pytest.approx(4 * times, rel=0.02)
    with pytest.raises(OutOfMemory, match=r"batch_size=(\d+)") as caught:
        rehearse(2 * images)
    assert int(re.search(r"batch_size=(\d+)", str(caught.value))[1]) == pytest.approx(
        images, rel=0.02
    )


def test_fine_tuning_takes_all_but_a_head_for_other_classes(job, run, capsys):
    run()
    tuned = "Arch.class_num=12", "Global.pretrained_model=output/Net/latest"
    run(*tuned, "Global.output_dir=tuned", max_steps=1)  # the warm-up starts at a rate of 0
    assert "5.weight is [256, 10] in the file and [256, 12] in the model" in capsys.readouterr().out
    assert np.array_equal(weights("tuned/Net/latest")["0.weight"], weights()["0.weight"])
    with pytest.raises(InvalidArgument, match="does not fit the model"):
        evaluate(job.config(*tuned), False, None)
    with pytest.raises(InvalidArgument, match="does not fit the model"):
        run(*tuned, "Arch.name=models.py:Plain")


def test_pretrained_takes_local_weights_or_names_the_file(run):
    with pytest.raises(InvalidArgument, match=r"Net_pretrained.pdparams.*-o Arch.pretrained=False"):
        run("Arch.pretrained=True")
    run("Global.output_dir=alone")
    paddle.save(weights("alone/Net/latest"), ".paddleclas/weights/Net_pretrained.pdparams")
    run("Arch.pretrained=True", max_steps=1)
    assert np.array_equal(weights()["0.weight"], weights("alone/Net/latest")["0.weight"])


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["Arch.name=Resnet50_VD"], "Did you mean 'ResNet50_vd'"),
        (["Arch.name=ResNet18", "Arch.stem_act=gelu"], "Arch.stem_act is not a key"),
        (["Arch.name=models.py:net"], "Did you mean 'Net'"),
        (["Arch.name=models.py:Faulty"], r"models.py:18: .*paddle.nn.Conv9D"),
        (["Arch.width=3"], "unexpected keyword argument 'width'"),
        (["Global.device=gcu"], "Unknown device 'gcu'"),
        (["Global.checkpoints=nowhere"], "There is no nowhere.pdparams"),
        (["Global.output_dir=models.py"], "Cannot write into models.py"),
        (["Optimizer.lr.learning_rate=1e38"], "The loss is (nan|inf)"),
    ],
)
def test_what_cannot_train_says_why(run, overrides, message):
    with pytest.raises(Error, match=message):
        run(*overrides)


def test_a_batch_too_large_for_the_card_or_the_host_says_so(run, monkeypatch):
    huge = "DataLoader.Train.sampler.batch_size=10000000"
    capacity = BACKENDS["mlu"].cards()[0].capacity >> 20
    with pytest.raises(OutOfMemory, match="too large for the emulated card MLU370") as caught:
        run(huge, "Global.device=mlu", synthetic=True)
    assert f"there are {capacity // 1000}," in str(caught.value)
    monkeypatch.setattr(probe, "_free_on_host", lambda: 2**30)
    with pytest.raises(OutOfMemory, match=r"too large for the host.*batch_size="):
        run(huge, synthetic=True)


def test_piecewise_takes_a_set_learning_rate_and_says_how_to_get_the_lists(run, capsys):
    schedule = "{name: Piecewise, learning_rate: 0.5, decay_epochs: [1], values: [0.1, 0.01]}"
    run(f"Optimizer.lr={schedule}", max_steps=1)
    advice = re.search(r"add -o (\S+)\.\n.*lr: 0\.500000", capsys.readouterr().out, re.DOTALL)[1]
    run(f"Optimizer.lr={schedule}", advice, max_steps=1)
    printed = capsys.readouterr().out
    assert "lr: 0.100000" in printed and "Piecewise" not in printed


def test_a_run_says_what_it_will_replace_before_it_trains(run, capsys):
    def replaced(*overrides, **options):
        run(*overrides, **options)
        before_training = capsys.readouterr().out.partition("Training")[0]
        return re.findall("will replace an earlier run's (.*) in output/Net", before_training)

    assert replaced(max_steps=1) == replaced() == []  # a rehearsal is no loss
    assert replaced(RESUME, "Global.epochs=3") == replaced("Global.output_dir=other") == []
    assert (
        replaced() == replaced("Global.checkpoints=other/Net/epoch_1") == ["best_model and latest"]
    )
    paddle.save({"epoch": 1, "metric": 0.0}, "output/Net/epoch_1.pdstates")
    assert replaced("Global.checkpoints=output/Net/epoch_1") == ["best_model"]
    for path in Path("output/Net").glob("latest.*"):
        path.unlink()
    assert replaced(max_steps=4) == [] and Path("output/Net/rehearsal").is_dir()
    assert replaced() == ["best_model"]


KILLED_SAVE = """
import os, paddle_ref as paddle
os.fsync = lambda _: os._exit(9)
paddle.save({}, "output/Net/.best_model.pdopt.new")
"""


def test_a_resume_clears_up_after_killed_saves(run):
    run()
    folder = Path("output/Net")
    (folder / "notes.part").touch()
    before = set(folder.iterdir())
    assert python("-c", KILLED_SAVE).returncode == 9 and list(folder.glob(".*.part"))
    paddle.save({}, "output/Net/.best_model.pdparams.new")  # a set of drafts that is not whole
    (folder / "epoch_1.pdstates").rename(folder / ".epoch_1.pdstates.new")  # and one that is
    run(RESUME)
    assert set(folder.iterdir()) == before and weights("output/Net/best_model")


def test_the_log_quotes_a_line_that_was_skipped_as_a_heading(job, run):
    path = Path("digits/val_list.txt")
    path.write_text("# a comment\nimages/0000 seven\n" + path.read_text())
    run(max_steps=1)
    evaluate(job.config("Global.pretrained_model=output/Net/latest"), False, 1)
    for log in ("train", "eval"):
        skipped = re.findall(r"\] (.*) as a heading", Path(f"output/Net/{log}.log").read_text())
        assert skipped == ["digits/val_list.txt:2: skipped 'images/0000 seven'"]


def test_the_zoos_lenet_trains_on_grey_images(run):
    grey = "[{ResizeImage: {size: 28}}, {NormalizeImage: {mean: 0.3, std: 0.3}}]"
    keys = [f"DataLoader.{part}.dataset.transform_ops={grey}" for part in ("Train", "Eval")]
    run("Arch.name=LeNet", "Global.image_shape=[1,28,28]", "Optimizer.lr.learning_rate=0.01", *keys)
    first, second = checkpoints.read_progress(Path("output/LeNet/latest")).history
    assert second["loss"] < first["loss"]


def test_loss_and_metric_by_hand():
    logits, labels = np.log(np.float32([[0.5, 0.3, 0.2], [0.1, 0.3, 0.6]])), np.array([0, 1])
    rows = np.eye(3)[labels] * 0.7 + 0.1
    loss = CELoss(weight=2, epsilon=0.3)(paddle.to_tensor(logits), paddle.to_tensor(labels))
    assert loss.item() == pytest.approx(-(rows * logits).sum())
    assert TopkAcc((1, 2, 5))(logits, labels) == {"top1": 0.5, "top2": 1, "top5": 1}
    assert TopkAcc((1,))(logits * np.nan, labels) == {"top1": 0}


@pytest.mark.parametrize(
    ("name", "trained", "key", "shape"),
    [
        ("ResNet50", 25_557_032, "blocks.3.short.conv.weight", [512, 256, 1, 1]),
        ("ResNet50_vd", 25_576_264, "stem.2.bn._variance", [64]),
        ("PPLCNet_x1_0", 2_952_520, "blocks6.0.se.conv1.weight", [64, 256, 1, 1]),
    ],
)
def test_paddleclass_models_have_its_sizes_and_keys(name, trained, key, shape):
    model = build_model(ArchSection(name)).eval()
    assert sum(p.size for p in model.parameters() if not p.stop_gradient) == trained
    assert model.state_dict()[key].shape == shape
    assert model(paddle.ones([1, 3, 33, 35])).shape == [1, 1000]


@needs_mpi
@pytest.mark.slow
def test_two_workers_match_one_on_the_joined_batch(job, run):
    plain = "Arch.name=models.py:Plain"
    run(plain, "Global.output_dir=alone")
    arguments = job.arguments(plain, "DataLoader.Train.sampler.batch_size=6")
    done = python(*LAUNCH, "--nproc_per_node=2", "-m", "paddle_ref", "train", *arguments)
    assert "(21 images)" in done.stdout, done.stderr
    assert_same_results(weights("output/Plain/latest"), weights("alone/Plain/latest"), 1e-5)


@needs_mpi
@pytest.mark.slow
def test_ctrl_c_stops_all_workers_at_a_checkpoint_that_resumes_exactly(job):
    arguments = job.arguments("Global.device=mlu", "Global.epochs=40")
    command = [*LAUNCH, "--mlus=0,1", "-m", "paddle_ref", "train", *arguments]
    assert python(*command, "-o", "Global.output_dir=alone").returncode == 0
    assert stop_after_a_line(command, "[Train][Epoch 2/40]", signal.SIGINT) == 130
    assert checkpoints.read_progress(Path("output/Net/latest")).epoch < 40
    assert python(*command, "-o", RESUME).returncode == 0
    assert_as_if_left_alone()


@needs_mpi
@pytest.mark.slow
def test_two_steps_of_resnet50_on_four_cards(job):
    arguments = job.arguments(
        "Arch.name=ResNet50", "Global.device=mlu", "DataLoader.Train.sampler.batch_size=4"
    )
    command = ["--mlus=0,1,2,3", "-m", "paddle_ref", "train", *arguments, "--max-steps=2"]
    done = python(*LAUNCH, *command, MLU_VISIBLE_DEVICES="0,1,2,3")
    assert done.returncode == 0, done.stderr
    assert re.search(rf"conv2d_grad +float32 +mlu:0,1,2,3 +\w+ +{53 * 2 * 4} ", done.stdout)
    assert " 0 fallbacks" in done.stdout
    trained = weights("output/ResNet50/latest")
    assert all(np.isfinite(values).all() for values in trained.values())
    assert trained["stem.0.bn.bias"].any()
