"""`framesift plan` against the builds that it foresees."""

import json
import os
import resource
import subprocess
import time
from contextlib import suppress

from tests.benchmarks.report import say, table, verdict
from tests.pipeline.archives import FRAMESIFT

SETS = {
    "photos, large": ["oxford/images"],
    "photos, small": ["ukbench"],
    "photos, mixed": ["oxford/images", "ukbench", "covers", "caltech"],
    "video, film": ["video"],
    "video, television": ["shots"],
    "video, both": ["video", "shots"],
}


def run(data, scratch, options):
    say("## Plan against build")
    say("Time is that of the whole command and its sandboxes. The index's folder is measured every 20 ms.")
    sets = {name: folders for name, folders in SETS.items() if options.sets in name}
    rows = (
        row
        for number, (name, folders) in enumerate(sets.items())
        for row in _rows(name, [data / folder for folder in folders], scratch / f"planned-{number}")
    )
    table(["Set", "Figure", "Planned", "Real", "Error", "Target"], rows)


def _rows(name, sources, index):
    planned = _measured(["plan", *sources], index)
    built = _measured(["build", *sources, "--out", index], index)
    for figure, key, real, unit in [
        ("CPU time, s", "cpu_seconds", built["cpu"], 1),
        ("Wall time, s", "wall_seconds", built["wall"], 1),
        ("Index, MB", "bytes", built["bytes"], 1e6),
        ("Peak disk, MB", "peak_bytes", built["peak"], 1e6),
    ]:
        error = planned[key] / real - 1
        target = verdict(abs(error) <= 0.3, "within 30%")
        yield name, figure, f"{planned[key] / unit:.1f}", f"{real / unit:.1f}", f"{error:+.0%}", target
    yield name, "CPU time of `plan` itself, s", "", f"{planned['cpu']:.1f}", "", ""


def _measured(arguments, index):
    cpu, start, peak = _children_cpu(), time.perf_counter(), 0
    command = [*FRAMESIFT, *map(str, arguments), "--format", "json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        while process.poll() is None:
            peak = max(peak, _size(index))
            time.sleep(0.02)
        output, messages = process.communicate()
    assert process.returncode == 0, messages
    return json.loads(output) | {
        "cpu": _children_cpu() - cpu,
        "wall": time.perf_counter() - start,
        "peak": peak,
    }


def _children_cpu():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _size(folder):
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                total += os.path.getsize(f"{parent}/{name}")
    return total
