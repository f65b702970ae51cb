"""Builds on a real SLURM of one node (Debian's slurm-wlm), which runs in a network namespace of its own."""

import json
import os
import socket
import subprocess
from contextlib import ExitStack, contextmanager

import psutil

from framesift.pipeline import build
from framesift.pipeline.store.places import folder_at
from framesift.pipeline.store.reports import read_reports
from tests.benchmarks.cluster.network import namespaces
from tests.benchmarks.report import at_least, say, table, verdict
from tests.pipeline.archives import FRAMESIFT, contents, wait_until
from tests.pipeline.cluster.servers import build_with_outage, daemon

_CONFIGURATION = """
ClusterName=framesift
SlurmctldHost={node}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={scratch}/munge.socket
StateSaveLocation={scratch}/state
SlurmdSpoolDir={scratch}/spool
SlurmctldPidFile={scratch}/slurmctld.pid
SlurmdPidFile={scratch}/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
MailProg=/bin/true
NodeName={node} NodeAddr=127.0.0.1 CPUs=2 RealMemory=4096
PartitionName=main Nodes={node} Default=YES State=UP
"""
_CLUSTER = 'kind = "slurm"\njobs = 2\ncores = 1\nmemory = "2GB"\ninterface = "eth0"\n'


def run(data, scratch, options):
    say("## SLURM")
    version = subprocess.check_output(["slurmctld", "-V"], text=True).strip()
    say(f"{version}, two jobs of one core. One is cancelled from outside during the build, as if pre-empted.")
    photos, index, file, keys = (
        data / "ukbench",
        scratch / "index",
        scratch / "slurm.toml",
        scratch / "shared",
    )
    cluster = f'{_CLUSTER}shared_temp_directory = "{keys}"\n'
    with namespaces(["node"]) as (hosts, _), _slurm(hosts["node"], scratch) as (environment, call):

        def jobs(*states):
            return call("squeue", "--noheader", "--format=%i", *states).stdout.split()

        def preempt():
            wait_until(lambda: len(jobs("--states=running")) == 2)
            call("scancel", jobs()[0])

        file.write_text(cluster)
        arguments = [str(photos), "--out", str(index), "--cluster", str(file)]
        summary, _ = build_with_outage(hosts["node"], arguments, environment, "Indexing", preempt)
        submitted, left = len(jobs("--states=all")), len(jobs("--states=pending,running"))
        file.write_text(cluster + 'python = "/missing/python"\n')
        broken = call(*FRAMESIFT, "build", photos, "--out", scratch / "other", "--cluster", file)
        wait_until(lambda: not jobs())
        strays = _job_processes(environment["SLURM_CONF"])
    build(photos, scratch / "local")
    same, report = contents(index) == contents(scratch / "local"), read_reports(folder_at(index))[-1]
    remains = [path.name for path in keys.rglob("*")]
    named = broken.returncode == 1 and "/missing/python" in broken.stderr
    table(
        ["Figure", "Value", "Target"],
        [
            [
                "Photos indexed",
                summary["images"],
                at_least(summary["images"], len(list(photos.rglob("*.jpg")))),
            ],
            ["Postings and vocabulary equal a local build's", json.dumps(same), verdict(same, "true")],
            ["Workers lost", report["lost_workers"], at_least(report["lost_workers"], 1)],
            ["Jobs submitted", submitted, ""],
            ["Jobs left afterwards", left, verdict(not left, "0")],
            ["Processes of jobs left", strays, verdict(not strays, "0")],
            ["Left of the keys' folder", " ".join(remains) or "nothing", verdict(not remains, "nothing")],
            [
                "Jobs that die at the start end the build with their log",
                json.dumps(named),
                verdict(named, "true"),
            ],
        ],
    )


def _job_processes(configuration):
    environments = (process.info["environ"] or {} for process in psutil.process_iter(["environ"]))
    return sum("SLURM_JOB_ID" in own and own.get("SLURM_CONF") == configuration for own in environments)


@contextmanager
def _slurm(host, scratch):
    """Give the environment that leads to it, and a way to run a command there."""
    scratch.chmod(0o755)  # munged insists
    (scratch / "slurm.conf").write_text(
        _CONFIGURATION.format(node=socket.gethostname().split(".")[0], scratch=scratch)
    )
    (scratch / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")  # which, unlike v2, stays unused
    (scratch / "spool").mkdir()
    (scratch / "munge.key").touch(0o600)
    (scratch / "munge.key").write_bytes(os.urandom(128))
    environment = os.environ | {"SLURM_CONF": str(scratch / "slurm.conf")}

    def call(*command):
        return subprocess.run(
            [*host.enter, *command], env=environment, capture_output=True, text=True, timeout=300
        )

    munge = ["munged", "--foreground", "--force", f"--socket={scratch}/munge.socket"]
    munge += [f"--{kind}-file={scratch}/munge.{kind}" for kind in ("key", "pid", "seed")]
    with ExitStack() as stack:
        for command in (munge, ["slurmctld", "-D"], ["slurmd", "-D"]):
            stack.enter_context(
                daemon([*host.enter, *command], scratch / f"{command[0]}.log", env=environment)
            )
            wait_until((scratch / "munge.socket").exists)
        wait_until(lambda: "idle" in call("sinfo", "--noheader", "--format=%T").stdout.split())
        stack.callback(call, "scancel", "--partition=main")
        yield environment, call
