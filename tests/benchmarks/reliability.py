"""Measure what docs/reliability.md promises.

python -m tests.benchmarks.reliability DATA [kills] [histories] [growth] [adding] [faults] [formats]
"""

import argparse
import contextlib
import json
import logging
import os
import random
import resource
import shutil
import signal
import statistics
import struct
import subprocess
import sys
import tempfile
import time
import zlib
from collections import Counter
from pathlib import Path

import psutil
from PIL import Image

from framesift.pipeline import add, build, compact, remove, verify
from framesift.pipeline.query import Index
from framesift.pipeline.store.snapshot import Snapshot
from tests.benchmarks.datasets import covers, mean_average_precision, ukbench
from tests.pipeline.archives import (
    cluster,
    failures,
    finished_sources,
    give_fault,
    run,
    start,
    tally,
    with_faults,
)


def kills(data, scratch, trials=50):
    """SIGKILL a build, add or remove at a random moment, then run it again."""
    archive, pictures = scratch / "archive", ukbench(data).pictures
    for name, chosen in {"few": pictures[:16], "some": pictures[16:48], "more": pictures[48:88]}.items():
        (archive / name).mkdir(parents=True)
        for picture in chosen:
            give_fault(Path(shutil.copy(picture, archive / name)), "none")
    shutil.copy(data / "formats/video/edts.mp4", archive / "more")
    index, queries = scratch / "index", pictures[:88:11]
    operations = {  # what the index holds at first, and the command
        "build": ([], ["build", archive, "--out", index]),
        "add": (["few", "some"], ["add", index, archive / "more"]),
        "add that retrains": (["few"], ["add", index, archive]),
        "remove": (["few", "some"], ["remove", index, archive / "few"]),
    }

    def reset(name):
        shutil.rmtree(index, ignore_errors=True)
        if operations[name][0]:
            shutil.copytree(scratch / name, index)

    chance, results = random.Random(0), Counter()
    with cluster(workers=0) as client, WorkerProcesses(client) as remote:
        places = [["--workers", 2], ["--scheduler", client.scheduler.address]]
        states, seconds = {}, {}
        for name, (held, command) in operations.items():
            if held:
                build([archive / folder for folder in held], scratch / name, client)
            for place in places:
                reset(name)
                seconds[name, place[0]] = timed(*command, *place)[0]
            states[name] = held and rankings(scratch / name, queries), rankings(index, queries)

        while results["trials"] < trials:
            name, place = chance.choice(list(operations)), chance.choice(places)
            victim, command = chance.choice(["driver", "worker", "both"]), [*operations[name][1], *place]
            reset(name)
            process = start(*command)
            time.sleep(chance.uniform(0, seconds[name, place[0]]))
            finished = finished_sources(index)
            decoded = {str(picture): tally(picture) for picture in archive.rglob("*.jpg")}
            local = place[0] == "--workers"
            workers = [child.pid for child in psutil.Process(process.pid).children()]
            workers = sorted(workers) if local else [worker.pid for worker in remote.processes]
            if process.poll() is not None or not (workers or victim == "driver"):
                process.communicate()
                continue
            targets = {"driver": [process.pid], "worker": workers[-1:], "both": [*workers, process.pid]}
            for pid in targets[victim]:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            if not local and victim != "driver":
                remote.replace(targets[victim])
            process.communicate(timeout=300)
            before, after = states[name]
            if (index / "manifest.json").exists() or before:
                results["wrong answers after the kill"] += rankings(index, queries) not in (before, after)
            results["jobs that a worker's death ended"] += victim == "worker" and process.returncode != 0
            results["failed resumes"] += run(*command)[0] != 0
            results["wrong answers after resuming"] += rankings(index, queries) != after
            results["damaged or failed sources"] += len(verify(index)) + len(failures(index))
            for source in Snapshot.open(index).sources():
                if source.id in finished and source.path in decoded:
                    results["pictures in finished shards"] += 1
                    results["of which read again"] += tally(Path(source.path)) != decoded[source.path]
            results.update(["trials", f"{name} trials", f"{victim} killed", f"trials with {place[0]}"])
    return dict(sorted(results.items()))


class WorkerProcesses(contextlib.AbstractContextManager):
    """Two `dask worker` processes without nannies."""

    def __init__(self, client):
        self._client, self.processes = client, []
        self.replace([])

    def replace(self, killed):
        for worker in [worker for worker in self.processes if worker.pid in killed]:
            worker.wait()
            self.processes.remove(worker)
        command = [sys.executable, "-m", "dask", "worker", self._client.scheduler.address, "--no-nanny"]
        command += ["--nthreads=1", "--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        while len(self.processes) < 2:
            self.processes.append(subprocess.Popen(command, env=with_faults(), stderr=subprocess.DEVNULL))
        self._client.wait_for_workers(2, timeout=120)

    def __exit__(self, *_):
        for worker in self.processes:
            worker.kill()
            worker.wait()


def histories(data, scratch, count=20, steps=10):
    """Random adds, removes and compactions, against a fresh build with the same vocabulary."""
    files, differing = [*ukbench(data).pictures[:60], data / "formats/video/edts.mp4"], 0
    with cluster() as client:
        build(files, scratch / "lender", client)
        for seed in range(count):
            chance, index, fresh = random.Random(seed), scratch / f"index{seed}", scratch / f"fresh{seed}"
            held = set(files[:4])
            build(held, index, client, vocabulary=scratch / "lender")
            for step in chance.choices([add, remove, compact], [3, 2, 1], k=steps):
                chosen = set(chance.sample(files[1:], chance.randint(1, 15)))
                step(index, client) if step is compact else step(index, chosen, client)
                held = {add: held | chosen, remove: held - chosen, compact: held}[step]
            build(held, fresh, client, vocabulary=scratch / "lender")
            differing += any(
                rankings(index, files[:60:10], ranking) != rankings(fresh, files[:60:10], ranking)
                for ranking in ("default", "tfidf")
            )
    return {"histories": count, "that rank differently": differing}


def growth(data, scratch):
    """An index begun on 50 covers and grown by ukbench, at once or in ten steps, against a fresh one."""
    first, objects = covers(data).pictures[:50], ukbench(data)
    with cluster() as client:
        build([*first, objects.folder], scratch / "fresh", client)
        for name, steps in {"grown at once": 1, "grown in ten steps": 10}.items():
            build(first, scratch / name, client)
            size = len(objects.pictures) // steps
            for at in range(0, len(objects.pictures), size):
                add(scratch / name, objects.pictures[at : at + size], client)
    scores = {}
    for folder in sorted(scratch.iterdir()):
        index = Index.open(folder)
        ranked = [[hit.source for hit in index.search(query.path, top=100)] for query in objects.queries]
        scores[f"mAP, {folder.name}"] = round(mean_average_precision(ranked, objects.queries), 4)
        scores[f"words, {folder.name}"] = Snapshot.open(folder).summary()["words"]
    return scores


def adding(data, scratch, repeats=5):
    """The median cost of `framesift add` with ten photos, on indexes of 1,000 and 10,000 crops."""
    chance, pictures = random.Random(0), ukbench(data).pictures
    for number in range(10_000):
        path = scratch / "crops" / str(number // 1000) / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        x, y = chance.randrange(160), chance.randrange(120)
        Image.open(chance.choice(pictures)).crop((x, y, x + 160, y + 120)).save(path)
    build(scratch / "crops/0", scratch / "1,000")
    build(scratch / "crops", scratch / "10,000")
    costs = {"1,000": [], "10,000": []}
    for at in range(0, 10 * repeats, 10):
        for size, runs in costs.items():
            runs.append(timed("add", scratch / size, *pictures[at : at + 10]))
    small, large = (
        [statistics.median(column) for column in zip(*runs, strict=True)] for runs in costs.values()
    )
    return {
        f"{kind} seconds on 1,000, on 10,000, and their ratio": [round(n, 2) for n in (few, many, many / few)]
        for kind, few, many in zip(("wall", "CPU"), small, large, strict=True)
    }


def faults(data, scratch):
    """The tests of a full disk, a truncated segment, and decoders that crash or hang."""
    tests = "full_disk or truncated_segment or costs_only_itself"
    pytest = [sys.executable, "-m", "pytest", "-q", Path(__file__).parents[1] / "pipeline", "-k", tests]
    return {"pytest": subprocess.run(pytest, capture_output=True, text=True).stdout.splitlines()[-1]}


def formats(data, scratch):
    """Index every sample format, and a 30,000 × 25,000 scan, with 2 GB of address space for each process."""

    def chunk(kind, content):
        return (
            struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))
        )

    packer = zlib.compressobj(1)
    pixels = b"".join(packer.compress(bytes(1 + 3 * 30_000)) for _ in range(25_000)) + packer.flush()
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 30_000, 25_000, 8, 2, 0, 0, 0))
    (scratch / "scan.png").write_bytes(
        b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")
    )
    status, output, messages = run(
        *("build", data / "formats", scratch / "scan.png", "--out", scratch / "index", "--format", "json"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9,) * 2),
    )
    assert status == 0, messages
    summary = json.loads(output)
    files = sum(path.is_file() for path in (data / "formats").rglob("*"))
    return {"files": files, "indexed": summary["images"] + summary["videos"], **failures(scratch / "index")}


def rankings(index, queries, ranking="default"):
    opened = Index.open(index)
    hits = (hit for query in queries for hit in opened.search(query, top=50, ranking=ranking))
    return [(hit.source, hit.time, round(hit.score, 4), hit.verified) for hit in hits]


def timed(*command):
    """The wall and CPU seconds of a command, with its workers."""
    began, before = time.perf_counter(), sum(os.times()[2:4])
    status, _, messages = run(*command)
    assert status == 0, messages
    return time.perf_counter() - began, sum(os.times()[2:4]) - before


def main():
    items = {item.__name__: item for item in (kills, histories, growth, adding, faults, formats)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the evaluation sets")
    parser.add_argument("items", nargs="*", help=f"some of {', '.join(items)}; all by default")
    arguments = parser.parse_args()
    logging.getLogger("framesift").setLevel(logging.ERROR)
    for name in arguments.items or items:
        print(f"{name}: {items[name].__doc__}", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            for label, value in items[name](arguments.data.absolute(), Path(scratch)).items():
                print(f"  {label}: {value}", flush=True)


if __name__ == "__main__":
    main()
