"""``paddle.Model`` and its callbacks, against real Paddle."""

import numpy as np
import pytest
from support import assert_close

import paddle_ref as paddle

POINTS = np.random.default_rng(0).normal(size=(22, 4)).astype("f4")


def points(p):
    class Points(p.io.Dataset):
        def __len__(self):
            return len(POINTS)

        def __getitem__(self, index):
            return POINTS[index], np.array([POINTS[index, :3].argmax()])

    return Points()


def prepared(p, rate=0.5, **options):
    network = p.nn.Linear(4, 3, p.nn.initializer.Assign(np.cos(np.arange(12)).reshape(4, 3)))
    model, schedule = p.Model(network), p.optimizer.lr.StepDecay(rate, 2, 0.5)
    optimizer = p.optimizer.Momentum(schedule, parameters=model.parameters())
    model.prepare(optimizer, p.nn.CrossEntropyLoss(), p.metric.Accuracy((1, 2)), **options)
    return model


def diary(p):
    class Diary(p.callbacks.Callback):
        entries = None

    def note(event):
        return lambda self, *given: self.entries.append((event, *given[:-1]))

    for event in (name for name in vars(paddle.callbacks.Callback) if name.startswith("on_")):
        setattr(Diary, event, note(event))
    Diary.entries = []
    return Diary()


@pytest.mark.parametrize(
    "options",
    [{}, {"accumulate_grad_batches": 2}, {"num_iters": 4}, {"drop_last": True, "eval_freq": 2}],
)
def test_the_loops_equal_real_paddles(oracle, options):
    def results(p):
        model, data, events = prepared(p), points(p), diary(p)
        tests = None if "num_iters" in options else data  # Paddle cuts these short as well
        model.fit(data, tests, 8, 2, shuffle=False, verbose=0, callbacks=[events], **options)
        scores = model.evaluate(data, 5, verbose=0)
        (outputs,) = model.predict(data, 5, stack_outputs=True, verbose=0)
        return events.entries, scores, outputs

    (events, scores, outputs), real = results(paddle), results(oracle)
    assert events == real[0] and scores.keys() == real[1].keys()
    for name, value in scores.items():
        assert_close(value, real[1][name], 1e-5)
    assert_close(outputs, real[2], 1e-5)


def test_one_batch_gives_what_real_paddle_gives(oracle):
    batch = [POINTS], [np.zeros((22, 1), "i8")]
    for method in ("train_batch", "eval_batch"):
        ours, real = (getattr(prepared(p), method)(*batch) for p in (paddle, oracle))
        assert_close(np.ravel(ours[0]), np.ravel(real[0]), 1e-6)
        assert ours[1] == real[1]


def test_it_saves_resumes_and_exports(tmp_path, device):
    first, second, data = prepared(paddle), prepared(paddle), points(paddle)
    first.fit(data, batch_size=8, epochs=2, save_dir=tmp_path, verbose=0)
    assert {path.stem for path in tmp_path.iterdir()} == {"0", "1", "final"}
    second.load(tmp_path / "final")
    for model in (first, second):
        model.fit(data, batch_size=8, shuffle=False, verbose=0)
    assert first.network.weight.equal_all(second.network.weight)
    first.save(tmp_path / "served", training=False)
    served = paddle.jit.load(tmp_path / "served")(paddle.to_tensor(POINTS))
    assert_close(served.numpy(), first.predict_batch([POINTS])[0], 1e-5)


def test_early_stopping_keeps_the_best_model(tmp_path, capsys):
    model, data, events = prepared(paddle, 0.0), points(paddle), diary(paddle)
    stop = paddle.callbacks.EarlyStopping("acc_top1", patience=2)
    model.fit(data, data, 8, 9, save_dir=tmp_path, verbose=0, callbacks=[stop, events])
    assert ("on_epoch_end", 2) in events.entries and ("on_epoch_begin", 3) not in events.entries
    assert (tmp_path / "best_model.pdparams").exists()
    assert capsys.readouterr().out == "Epoch 3: Early stopping.\n"


@pytest.mark.parametrize(
    "verbose, shown", [(1, f"\rstep 3/3 [{'=' * 30}] - loss: "), (2, "\nstep 2/3 - loss: ")]
)
def test_it_shows_its_progress(capsys, verbose, shown):
    prepared(paddle).fit(points(paddle), batch_size=8, log_freq=2, verbose=verbose)
    printed = capsys.readouterr().out
    assert printed.startswith("Epoch 1/1\n") and shown in printed and "acc_top2: " in printed


@pytest.mark.parametrize("level", ["O1", {"level": "O2", "init_loss_scaling": 8.0}])
def test_it_trains_in_mixed_precision(level):
    paddle.set_device("mlu")
    model = prepared(paddle, amp_configs=level)
    before = model.evaluate(points(paddle), 22, verbose=0)["loss"]
    model.fit(points(paddle), batch_size=4, epochs=2, verbose=0)
    assert model.evaluate(points(paddle), 22, verbose=0)["loss"] < before


def test_training_without_prepare_names_the_cause():
    with pytest.raises(AssertionError, match="first call prepare"):
        paddle.Model(paddle.nn.Linear(4, 3)).fit(points(paddle), verbose=0)


@pytest.mark.parametrize("name", ["Precision", "Recall"])
def test_a_metric_equals_real_paddles(name, oracle):
    chances, labels = np.array([0.1, 0.5, 0.6, 0.9, 0.4, 0.7]), np.array([1, 1, 0, 1, 1, 1])
    ours, real = (getattr(p.metric, name)() for p in (paddle, oracle))
    ours.update(chances, labels), real.update(chances, labels)
    assert (ours.accumulate(), ours.name()) == (real.accumulate(), real.name())
