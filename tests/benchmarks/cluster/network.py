"""A build across network namespaces, with TLS and S3, while one worker's link goes down."""

import os
import pickle
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import fsspec

from framesift.pipeline import build
from framesift.pipeline.store.places import folder_at
from framesift.pipeline.store.reports import read_reports
from tests.benchmarks.datasets import oxford
from tests.benchmarks.report import at_least, say, table, verdict
from tests.pipeline.archives import wait_until
from tests.pipeline.cluster.servers import Host, build_with_outage, daemon, dask_cluster, rankings

ROLES = "storage", "scheduler", "worker0", "worker1", "driver"
PHOTOS, INDEX = "s3://archive/photos", "s3://archive/index"
_CALL = "import pickle, sys; f, a = pickle.load(sys.stdin.buffer); pickle.dump(f(*a), sys.stdout.buffer)"


def run(data, scratch, options):
    say("## A worker is cut off")
    say(f"Namespaces: {', '.join(ROLES)}. Dask's timeouts are its defaults; the S3 server is moto.")
    dataset = oxford(data)
    queries = [(query.path, query.box) for query in dataset.queries]
    with namespaces(ROLES) as (hosts, cut):
        environment = _environment(hosts["storage"], scratch)

        def on_driver(function, *arguments):
            command = [*hosts["driver"].enter, sys.executable, "-c", _CALL]
            job = pickle.dumps((function, arguments))
            return pickle.loads(subprocess.check_output(command, input=job, env=environment))

        moto = [*hosts["storage"].enter, sys.executable, "-m", "moto.server", "-H", hosts["storage"].address]
        workers = [hosts["worker0"], hosts["worker1"]]
        with (
            daemon(moto, scratch / "moto.log", env=environment),
            dask_cluster(scratch, hosts["scheduler"], workers, environment) as (joining, _),
        ):
            wait_until(lambda: "Running on" in (scratch / "moto.log").read_text())
            on_driver(_upload, dataset.pictures)
            arguments, start = [PHOTOS, "--out", INDEX, *joining], time.perf_counter()
            summary, _ = build_with_outage(
                hosts["driver"], arguments, environment, "Indexing", lambda: cut("worker1")
            )
            seconds = time.perf_counter() - start
            remote, report = on_driver(_results, queries)
    build(dataset.pictures, scratch / "local")
    equal = sum(a == b and bool(a) for a, b in zip(remote, rankings(scratch / "local", queries), strict=True))
    table(
        ["Figure", "Value", "Target"],
        [
            ["Photos indexed", summary["images"], verdict(summary["images"] == len(dataset.pictures), "all")],
            ["Workers lost", report["lost_workers"], verdict(report["lost_workers"] == 1, "1")],
            ["Jobs run again", report["retries"], at_least(report["retries"], 1)],
            ["Rankings equal to a local build's, scores included", equal, at_least(equal, len(queries))],
            ["Time of the build, with the outage", f"{seconds:.0f} s", ""],
        ],
    )


@contextmanager
def namespaces(roles):
    """Give a host for each role, on a bridge that joins only them, and a way to cut one's link."""
    prefix, hosts = f"framesift-{os.getpid()}", {}

    def ip(*commands):
        for command in commands:
            subprocess.run(["ip", *command.split()], check=True)

    with ExitStack() as stack:
        for role in ("hub", *roles):
            ip(f"netns add {prefix}-{role}")
            stack.callback(ip, f"netns delete {prefix}-{role}")
        hub = f"-n {prefix}-hub link"
        ip(f"{hub} add name bridge0 type bridge", f"{hub} set dev bridge0 up")
        for number, role in enumerate(roles, 1):
            own = f"{prefix}-{role}"
            hosts[role] = Host(f"10.77.0.{number}", ("ip", "netns", "exec", own))
            ip(
                f"{hub} add name {role} type veth peer name eth0 netns {own}",
                f"{hub} set dev {role} master bridge0 up",
                f"-n {own} address add {hosts[role].address}/24 dev eth0",
                f"-n {own} link set dev eth0 up",
                f"-n {own} link set dev lo up",
            )
        yield hosts, lambda role: ip(f"{hub} set dev {role} nomaster")  # packets vanish, and no end is told


def _environment(storage, scratch):
    from framesift.tasks.kernels.compiler import cache_folder

    kept = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
    return {name: value for name, value in kept.items() if not name.lower().endswith("_proxy")} | {
        "AWS_ENDPOINT_URL": f"http://{storage.address}:5000",
        "AWS_ACCESS_KEY_ID": "benchmark",
        "AWS_SECRET_ACCESS_KEY": "benchmark",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "NUMBA_CACHE_DIR": str(cache_folder().parent),  # which the next line would move
        "XDG_CACHE_HOME": str(scratch / "cache"),
    }


def _upload(files):
    s3 = fsspec.filesystem("s3")
    s3.mkdir("archive")
    s3.pipe({f"{PHOTOS}/{file.name}": file.read_bytes() for file in files}, batch_size=8)


def _results(queries):
    return rankings(INDEX, queries), read_reports(folder_at(INDEX))[-1]
