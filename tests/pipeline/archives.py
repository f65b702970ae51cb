"""Small generated archives, and ways to look at the indexes made from them."""

import json
import logging
import math
import os
import subprocess
import sys
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from framesift.pipeline.store.snapshot import Snapshot
from tests.samples import encode_image, textured

FAULTS = Path(__file__).parent / "faults"
S3_SECRET = "test/secret+key"
needs_editing = pytest.mark.skipif(not find_spec("opentimelineio"), reason="the extra [editing] is missing")
FRAMESIFT = [sys.executable, "-c", "from framesift.pipeline.cli import main; main()"]


def write_photo(path, seed):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode_image(textured(seed, 160, 120)).read())
    return path


def write_photos(folder, seeds):
    return [write_photo(folder / f"{seed}.jpg", seed) for seed in seeds]


def give_fault(path, fault, times=math.inf):
    """See faults/sitecustomize.py."""
    path.with_name(f".{path.name}.fault").write_text(f"{fault},{times}")


def tally(path):
    """How often a picture with a fault was decoded or opened."""
    record = path.with_name(f".{path.name}.tally")
    return record.stat().st_size if record.exists() else 0


def finished_sources(index):
    """The ids of the sources in the finished shards of an unfinished job."""
    finished = set()
    for receipt in index.glob("work/*.json"):
        with suppress(FileNotFoundError, ValueError):  # it is being written or deleted
            record = json.loads(receipt.read_text())
            if not record["recipe"].startswith("vocabulary"):
                finished |= {outcome[0] for outcome in record["contents"][2]}
    return finished


def indexed(index, root):
    """The paths of the searchable sources, relative to `root`."""
    return sorted(os.path.relpath(s.path, root) for s in Snapshot.open(index).sources() if s.searchable)


def failures(index):
    """The reason for each source that failed wholly or in part, by its name."""
    errors = Snapshot.open(index).errors()
    return {Path(row["source"]).name: row["reason"] for row in errors if row["status"] != "skipped"}


def contents(index):
    """All that decides a ranking, in a form that depends neither on segments nor on folders."""
    snapshot = Snapshot.open(index)
    keyframes = []
    for segment in snapshot.segments:
        postings = segment.postings
        words = np.repeat(postings.words, np.diff(postings.offsets))
        for number in np.flatnonzero(segment.live):
            own, keyframe = postings.keyframes == number, snapshot.keyframe(segment, number)
            place = Path(keyframe.source).name, keyframe.page, keyframe.time, keyframe.start, keyframe.end
            features = (array[own].tobytes() for array in (words, postings.signatures, postings.positions))
            keyframes.append((place, *features, segment.thumbnail(number)))
    vocabulary = [array.tobytes() for array in snapshot.vocabulary]
    return sorted(keyframes), vocabulary, snapshot.document_frequencies.tolist(), snapshot.keyframe_count


def files_in(folder):
    """All files but the reports of runs, which even a failed run adds to."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file() and path.parent.name != "reports")
    return {path: path.read_bytes() for path in paths}


def cluster(workers=2):
    """A user's own cluster with threaded workers, on loopback."""
    from distributed import Client

    return Client(
        n_workers=workers,
        threads_per_worker=1,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        silence_logs=logging.CRITICAL,
        set_as_default=False,
    )


def with_faults():
    """The environment for a process that is to heed `give_fault`."""
    return {**os.environ, "PYTHONPATH": os.pathsep.join([str(FAULTS), *filter(None, sys.path)])}


def start(*arguments, **options):
    """Start the command line in a process group of its own, with faults switched on."""
    return subprocess.Popen(
        [*FRAMESIFT, *map(str, arguments)],
        env=with_faults(),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        **options,
    )


def run(*arguments, **options):
    """Run the command line, and give its exit status, stdout and stderr."""
    process = start(*arguments, **options)
    output, messages = process.communicate(timeout=300)
    return process.returncode, output, messages


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
