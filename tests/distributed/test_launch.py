import json
import os
import signal
import subprocess
import sys

import pytest

from paddle_ref.distributed.launch import plan
from paddle_ref.distributed.launch.cli import main

REPORT = """
    import json
    print(json.dumps({**os.environ, "device": paddle.get_device(), "name": paddle.__name__,
                      "arguments": sys.argv[1:], "card": dist.ParallelEnv().device_id}))
"""
# Rank 1 leaves a child behind, says so, and does `{}` while rank 0 waits for it.
ABANDON = """
    import subprocess
    dist.barrier()
    if rank == 1:
        subprocess.Popen(["sleep", "300"])
        print("last words")
        {}
    dist.all_reduce(paddle.ones([1]))
"""
# It finishes its step after Ctrl-C, as the trainer does. Rank 0 is the last to leave.
GRACEFUL = """
    asked = paddle.zeros([1])
    heard = []
    signal.signal(signal.SIGINT, lambda *_: heard.append(1))
    dist.barrier()
    print("ready")
    while asked.item() < dist.get_world_size():
        asked = paddle.to_tensor([float(len(heard))])
        dist.all_reduce(asked)
    time.sleep(0 if rank else 1)
    Path(f"saved{rank}").write_text(str(len(heard)))
    sys.exit(130)
"""
STUBBORN = """
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    dist.barrier()
    print("ready")
    time.sleep(300)
"""


def test_each_worker_gets_its_card_its_variables_and_its_log(launch, with_mpi):
    launch.write(REPORT)
    arguments = ["-o", "a b", ":", "--mlus", "", '中文"$HOME', "x" * 30000]
    done = launch(
        "--mlus", "7, 5", "job.py", *arguments, MLU_VISIBLE_DEVICES="4,5,6,7", OMP_NUM_THREADS=None
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, launch.log(0), "")
    for rank, card in enumerate([3, 1]):
        expected = {
            "name": "paddle_ref",
            "device": f"mlu:{card}",
            "card": card,
            "arguments": arguments,
            "FLAGS_selected_mlus": str(card),
            "PADDLE_TRAINER_ID": str(rank),
            "PADDLE_TRAINERS_NUM": "2",
            "PADDLE_CURRENT_ENDPOINT": f"127.0.0.1:{6070 + rank}",
            "PADDLE_TRAINER_ENDPOINTS": "127.0.0.1:6070,127.0.0.1:6071",
            "OMP_NUM_THREADS": str(max(len(os.sched_getaffinity(0)) // 2, 1)),
        }
        seen = json.loads(launch.log(rank))
        assert {name: seen[name] for name in expected} == expected


def test_one_card_needs_no_mpi_and_several_say_how_to_get_it(launch):
    launch.write(REPORT)
    (launch.folder / "sitecustomize.py").write_text("import sys; sys.modules['mpi4py'] = None")
    without = {"PYTHONPATH": str(launch.folder), "OMP_NUM_THREADS": "3"}
    seen = json.loads(launch("--xpus=2", "--log_dir", "a/b", "-m", "job", **without).stdout)
    assert (seen["device"], seen["OMP_NUM_THREADS"]) == ("xpu:2", "3")
    assert (launch.folder / "a/b/workerlog.0").exists()
    done = launch("--xpus=0,1", "job.py", **without)
    assert done.returncode == 2
    assert 'pip install "paddle-ref[mpi]"' in done.stderr


def test_run_under_the_launcher(launch, with_mpi):
    launch.write("x = paddle.ones([1]).tanh(); dist.all_reduce(x); print(x.place, f'{x:.2f}')")
    done = launch("--devices=2,3", "-m", "paddle_ref", "run", "--device", "xpu", "job.py")
    assert done.returncode == 0, done
    assert "Place(xpu:3) 1.52" in launch.log(1)
    assert "tanh" in done.stdout


@pytest.mark.parametrize(
    ("environment", "ids", "count", "expected"),
    [
        ({}, None, None, ["cpu"]),
        ({}, "0,1", None, ["cpu", "cpu"]),
        ({"XPU_VISIBLE_DEVICES": "6,4"}, None, None, ["xpu:0", "xpu:1"]),
        ({"MLU_VISIBLE_DEVICES": "6,4", "XPU_VISIBLE_DEVICES": ""}, "4", None, ["mlu:1"]),
        ({"PADDLE_REF_DEVICE": "mlu"}, "2,3", 3, ["mlu:2", "mlu:3", "mlu:2"]),
    ],
)
def test_the_default_kind_of_card(monkeypatch, environment, ids, count, expected):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    workers = plan.workers(["here"], None, ids, count)
    assert [variables["PADDLE_REF_DEVICE"] for variables in workers] == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--mlus=0,4 job.py", "no mlu card 0. The physical ids of the visible ones (MLU_VIS"),
        ("--mlus=4,4 job.py", "must be different ids"),
        ("--mlus=a job.py", "must be different ids"),
        ("--mlus= job.py", "must be different ids"),
        ("--mlus=4 --xpus=0 job.py", "only one of"),
        ("--nproc_per_node=1000 job.py", "64"),
        ("--nnodes=2 job.py", "Use --ips"),
        ("--ips=localhost,-x job.py", "host names"),
        ("--log_dir=job.py job.py", "Cannot write the logs"),
        ("absent.py", "no script absent.py"),
        ("-m absent", "no module absent"),
    ],
)
def test_bad_usage(launch, monkeypatch, capsys, arguments, message):
    launch.write("")
    monkeypatch.chdir(launch.folder)
    monkeypatch.setenv("MLU_VISIBLE_DEVICES", "4,5")
    monkeypatch.setattr(sys, "argv", ["launch", *arguments.split()])
    with pytest.raises(SystemExit, match="2"):
        main()
    assert message in capsys.readouterr().err


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("how", "status", "message"),
    [
        ("sys.exit(3)", 3, "rank 1 exited with status 3"),
        ("os.kill(os.getpid(), signal.SIGKILL)", 137, "rank 1 was killed by signal 9"),
        slow("1 / 0", 1, "ZeroDivisionError"),
        slow("os._exit(0)", 1, "rank 1 left early"),
        slow("import threading; threading.Timer(300, print).start(); sys.exit(4)", 4, "status 4"),
    ],
)
def test_a_failed_worker_stops_the_job(launch, with_mpi, how, status, message):
    launch.write(ABANDON.format(how))
    done = launch("--mlus=0,1", "job.py")
    assert done.returncode == status, done
    assert message in done.stderr
    assert "workerlog.1, ends:\nlast words" in done.stderr


@pytest.mark.slow
def test_shared_memory_cannot_outlive_the_workers(launch, with_mpi):
    launch.write("dist.barrier(); print(Path('/proc/self/maps').read_text())")
    mapped = [line for line in launch("--mlus=0,1", "job.py").stdout.split("\n") if "/shm/" in line]
    assert mapped
    assert all(line.endswith("(deleted)") for line in mapped)


def test_a_worker_that_finishes_too_soon_stops_the_job(launch, with_mpi):
    launch.write("rank or dist.all_reduce(paddle.ones([1]))")
    done = launch("--mlus=0,1", "job.py")
    assert done.returncode == 1
    assert "rank 0 is in all_reduce(float32 [1], SUM); rank 1 has left" in done.stdout + done.stderr


@pytest.mark.slow
def test_a_worker_may_finish_before_one_that_no_longer_needs_it(launch, with_mpi):
    launch.write("""
        import subprocess
        subprocess.Popen(["sleep", "300"])
        time.sleep(0 if rank else 3)
        print("done")
    """)
    done = launch("--mlus=0,1", "job.py")
    assert (done.returncode, done.stdout, done.stderr) == (0, "done\n", "")


@pytest.mark.parametrize(
    ("number", "size"), [(signal.SIGINT, 2), slow(signal.SIGTERM, 4), slow(signal.SIGHUP, 1)]
)
def test_workers_may_save_after_an_interrupt(launch, with_mpi, number, size):
    launch.write(GRACEFUL)
    process = launch.start(f"--nproc_per_node={size}", "job.py", prefix=["env", "--default-signal"])
    assert process.stdout.readline() == "ready\n"
    process.send_signal(number)
    assert launch.finish(process).returncode == 130
    assert [path.read_text() for path in launch.folder.glob("saved*")] == ["1"] * size


@pytest.mark.slow
def test_an_interrupt_ends_a_script_that_does_not_handle_it(launch, with_mpi):
    launch.write("dist.barrier(); print('ready'); time.sleep(300 * rank); dist.barrier()")
    process = launch.start("--mlus=0,1", "job.py")
    assert process.stdout.readline() == "ready\n"
    process.send_signal(signal.SIGINT)
    done = launch.finish(process)
    assert (done.returncode, done.stdout) == (130, "")


@pytest.mark.slow
def test_a_second_interrupt_kills(launch, with_mpi):
    launch.write(STUBBORN)
    process = launch.start("--mlus=0,1", "job.py")
    assert process.stdout.readline() == "ready\n"
    launch.wait_until(lambda: process.send_signal(signal.SIGINT) or process.poll() is not None)
    assert "killing the workers" in launch.finish(process).stderr


@pytest.mark.slow
@pytest.mark.parametrize("cards", ["0", "0,1"])
def test_no_worker_outlives_a_killed_launcher(launch, with_mpi, cards):
    launch.write(STUBBORN)
    process = launch.start("--mlus", cards, "job.py")
    assert process.stdout.readline() == "ready\n"
    assert len(launch.processes()) >= 3
    process.kill()
    launch.wait_until(lambda: not launch.processes())


@pytest.mark.slow
def test_a_killed_keeper_stops_the_job(launch, with_mpi):
    launch.write(ABANDON.format("os.kill(os.getppid(), signal.SIGKILL); time.sleep(300)"))
    done = launch("--mlus=0,1", "job.py")
    assert done.returncode == 1
    assert "stopped from outside" in done.stderr


@pytest.mark.slow
def test_much_output_arrives_whole_although_a_log_is_full(launch, with_mpi):
    launch.write("for i in range(20000): print(i, '飞桨' * 20)")
    (launch.folder / "log").mkdir()
    (launch.folder / "log/workerlog.1").symlink_to("/dev/full")
    done = launch("--mlus=0,1", "job.py")
    assert done.stdout == "".join(f"{i} {'飞桨' * 20}\n" for i in range(20000))
    assert done.returncode == 0
    assert done.stderr.count("workerlog.1 is incomplete") == 1


# Two hosts on a virtual cable, cut off from all else. `ssh` stands for entering the second one.
TWO_HOSTS = """
set -e
unshare --net --uts sleep 300 & second=$!
trap 'kill $second' EXIT
while [ "$(readlink /proc/$second/ns/net)" = "$(readlink /proc/$$/ns/net)" ]; do sleep 0.1; done
enter="nsenter --target $second --net --uts"
ip link add cable type veth peer name cable netns $second
up='hostname 10.0.0.$0; ip link set lo up; ip addr add 10.0.0.$0/24 dev cable; ip link set cable up'
sh -ec "$up" 1
$enter sh -ec "$up" 2
printf '#!/bin/sh\\nshift 2\\nexec %s sh -c "$*"\\n' "$enter" > ssh
chmod +x ssh
HYDRA_LAUNCHER=ssh HYDRA_LAUNCHER_EXEC=$PWD/ssh "$@"
"""


@pytest.mark.slow
@pytest.mark.parametrize(("ending", "status"), [("", 0), ("rank == 3 and sys.exit(3)", 3)])
def test_two_hosts_in_network_namespaces(launch, with_mpi, ending, status):
    isolated = ["unshare", "--map-root-user", "--net", "--uts", "sh", "-c", TWO_HOSTS, "sh"]
    probe = subprocess.run(["env", *isolated, "true"], cwd=launch.folder, capture_output=True)
    if probe.returncode:
        pytest.skip(f"no network namespaces: {probe.stderr.decode()}")
    launch.write(f"""
        import socket
        total, seen = paddle.full([100000], rank), []
        dist.all_reduce(total)
        dist.all_gather_object(seen, f"{{socket.gethostname()}} {{paddle.get_device()}}")
        print(*seen, total.mean().item(), sep=", ")
        dist.barrier()
        {ending}
        dist.barrier()
    """)
    done = launch("--ips=10.0.0.1,10.0.0.2", "--mlus=2,3", "job.py", prefix=isolated)
    assert done.stdout == "10.0.0.1 mlu:2, 10.0.0.1 mlu:3, 10.0.0.2 mlu:2, 10.0.0.2 mlu:3, 6.0\n"
    assert done.returncode == status, done
    wrong_host = launch("--ips=10.0.0.2,10.0.0.1", "job.py", prefix=isolated)
    assert "--ips must start with this host" in wrong_host.stderr


def test_each_rank_may_have_a_loader_with_workers(launch, with_mpi):
    launch.write("""
        data = paddle.io.TensorDataset([paddle.arange(8, dtype="float32")])
        sampler = paddle.io.DistributedBatchSampler(data, batch_size=2)
        sums = []
        for [batch] in paddle.io.DataLoader(data, batch_sampler=sampler, num_workers=2):
            dist.all_reduce(batch)
            sums.append(batch.sum().item())
        print(sums)
    """)
    done = launch("--mlus", "0,1", "job.py")
    assert done.returncode == 0, done.stderr
    assert "[6.0, 22.0]" in launch.log(0) and "[6.0, 22.0]" in launch.log(1)
