"""Job scripts are really run, by stand-ins for the batch systems' commands."""

import os
import signal
import stat
import subprocess
import urllib.error
import urllib.request
from contextlib import suppress
from ipaddress import ip_address

import psutil
import pytest
from distributed import Client

from framesift.pipeline.cluster import launching
from framesift.pipeline.cluster.batch import BatchFleet
from framesift.pipeline.cluster.launching import launch
from framesift.pipeline.cluster.runner import Runner
from framesift.tasks.errors import FramesiftError
from tests.pipeline.archives import start, wait_until, write_photos

SUBMIT = """
cp "$1" "$STATE/script"
[ -e "$STATE/full" ] && { echo "error: Job violates QOS policy" >&2; exit 1; }
log=$(sed -n 's/^#SBATCH -e //p' "$1" | sed s/%J/$$/)
cp "$1" "$STATE/$$.job"
if [ ! -e "$STATE/queued" ]; then setsid bash "$STATE/$$.job" > "$log" 2>&1 < /dev/null & fi
echo $! > "$STATE/$$.pid"
echo "Submitted batch job $$"
"""
CANCEL = 'echo "$1" >> "$STATE/cancelled"; [ -e "$STATE/queued" ] || kill -TERM $(cat "$STATE/$1.pid")'
COMMANDS = {
    "sbatch": SUBMIT,
    "qsub": SUBMIT,
    "scancel": CANCEL,
    "qdel": CANCEL,
    "squeue": 'cat "$STATE/ended"',
}
CLUSTER = {
    "kind": "slurm",
    "jobs": 1,
    "cores": 2,
    "memory": "2GB",
    "scheduler_options": {"host": "127.0.0.1"},
}
ON_LOOPBACK = {**CLUSTER, "worker_extra_args": ["--host=127.0.0.1"]}


@pytest.fixture
def state(tmp_path, monkeypatch):
    """The stand-ins' folder. With a file named `queued` there, jobs never start."""
    for folder in ("bin", "home", "work", "state"):
        (tmp_path / folder).mkdir()
    for name, script in COMMANDS.items():
        (tmp_path / "bin" / name).write_text(f"#!/bin/bash\n{script}")
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    monkeypatch.setenv("STATE", str(tmp_path / "state"))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setattr(launching, "_FIRST_PAUSE", 0.1)
    yield tmp_path / "state"
    assert not keys(tmp_path)
    assert not list((tmp_path / "work").iterdir())
    assert sorted(cancelled(tmp_path / "state")) == submitted(tmp_path / "state")


def keys(folder):
    return list(folder.rglob("tls.key"))


def submitted(state):
    return sorted(job.stem for job in state.glob("*.pid"))


def cancelled(state):
    return (state / "cancelled").read_text().split() if (state / "cancelled").exists() else []


def listening(pid):
    sockets = psutil.Process(pid).net_connections("inet")
    return {socket.laddr for socket in sockets if socket.status == psutil.CONN_LISTEN}


def test_a_cluster_is_private_and_outlives_the_loss_of_its_job(state, tmp_path, monkeypatch):
    seen, tend = set(), BatchFleet.tend
    monkeypatch.setattr(BatchFleet, "tend", lambda *given: (tend(*given), seen.update(given[1])))
    before = listening(os.getpid())
    with launch(ON_LOOPBACK) as client, Runner(client) as runner:
        assert runner.map(abs, [-1, -2]) == [1, 2]
        (key,) = keys(tmp_path)
        assert key.is_relative_to(tmp_path / "home")
        assert [stat.S_IMODE(path.stat().st_mode) for path in (key, key.parent)] == [0o600, 0o700]
        ((address, pid),) = client.run(os.getpid).items()
        assert address.startswith("tls://")
        with pytest.raises(OSError):
            Client(client.scheduler.address.replace("tls", "tcp"), timeout=0.3, set_as_default=False)
        secure = {int(own.rpartition(":")[2]) for own in (address, client.scheduler.address)}
        plain = [own for own in listening(pid) | (listening(os.getpid()) - before) if own.port not in secure]
        assert len(plain) == 2
        for ip, port in plain:
            assert ip_address(ip).is_loopback
            with pytest.raises(urllib.error.HTTPError, match="404"):
                urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                    f"http://{ip}:{port}/health"
                )
        wait_until(lambda: seen)
        os.kill(pid, signal.SIGKILL)
        assert runner.call(abs, -3) == 3
        assert len(submitted(state)) == 2
        assert runner.ledger.lost_workers == 1
        (pid,) = client.run(os.getpid).values()
        (worker := psutil.Process(pid)).suspend()  # as good as hung when its job is cancelled
    with suppress(psutil.NoSuchProcess):
        wait_until(lambda: worker.status() == psutil.STATUS_ZOMBIE)


@pytest.mark.parametrize(
    ("kind", "lines"),
    [
        (
            "slurm",
            ["#SBATCH -p long", "#SBATCH --cpus-per-task=2", "#SBATCH --mem=2G", "#SBATCH -t 02:00:00"],
        ),
        ("pbs", ["#PBS -q long", "#PBS -l walltime=02:00:00"]),
    ],
)
def test_the_job_script_and_that_an_error_cancels_waiting_jobs(state, kind, lines):
    (state / "queued").touch()
    options = {"queue": "long", "walltime": "02:00:00", "job_script_prologue": ["module load python"]}
    with pytest.raises(ZeroDivisionError), launch({**CLUSTER, "kind": kind, "jobs": 3, **options}):
        raise ZeroDivisionError
    script = (state / "script").read_text()
    assert {*lines, "module load python"} <= set(script.splitlines())
    assert "tls://127.0.0.1:" in script and "--nthreads 2" in script and "PRIVATE KEY" not in script
    subprocess.run(["bash", "-n", state / "script"], check=True)
    assert len(submitted(state)) == 3


def test_work_is_planned_for_the_jobs_that_are_still_waiting(state):
    # Only the first job to start gets past this.
    first_only = ['mkdir "$STATE/first" || sleep 600']
    with launch({**ON_LOOPBACK, "jobs": 3, "job_script_prologue": first_only}) as client:
        assert Runner(client).workers == 6
        assert len(client.nthreads()) == 1


def test_jobs_that_die_at_the_start_end_the_wait(state):
    broken = {**CLUSTER, "jobs": 2, "python": "/missing/python"}
    with pytest.raises(FramesiftError, match=r"before its worker joined.*/missing/python: No such file"):  # noqa: SIM117
        with launch(broken) as client, Runner(client) as runner:
            runner.call(abs, -1)
    assert len(submitted(state)) == 2


def test_slurm_tells_of_a_job_whose_script_never_ran(state):
    (state / "queued").touch()
    with pytest.raises(FramesiftError, match="left no log"), launch(CLUSTER) as client:
        (state / "ended").write_text(submitted(state)[0])
        Runner(client).call(abs, -1)


def test_a_refusal_is_passed_on(state):
    (state / "full").touch()
    with (
        pytest.raises(FramesiftError, match="sbatch did not take a job: error: Job violates"),
        launch(CLUSTER),
    ):
        pytest.fail("There is no cluster.")


def test_a_terminated_command_cancels_its_jobs(state, tmp_path, archive, index):
    (state / "queued").touch()
    write_photos(archive, range(2))
    file = tmp_path / "cluster.toml"
    file.write_text('kind = "slurm"\njobs = 2\ncores = 1\nmemory = "1GB"\ninterface = "lo"\n')
    process = start("build", archive, "--out", index, "--cluster", file)
    try:
        assert "waiting for one" in process.stderr.readline()
        process.terminate()
        wait_until(lambda: cancelled(state))
        with suppress(ProcessLookupError):
            process.send_signal(signal.SIGINT)  # an impatient user
        assert "Stopped." in process.communicate(timeout=60)[1]
    finally:
        process.kill()
    assert len(submitted(state)) == 2
