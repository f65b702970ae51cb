"""Generated videos and built indexes, each made once, and timed commands."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryFile, mkdtemp
from typing import NamedTuple

import psutil


class Usage(NamedTuple):
    """What a command and all of its descendants used."""

    output: bytes
    seconds: float
    cpu_seconds: float
    peak_bytes: int  # resident, summed over the processes
    busy: float  # how many processes had work to do, on average


def run(program: str, *arguments: object) -> Usage:
    """Run a program of this environment. Workers outlive their parents, so each process is sampled."""
    command = [Path(sys.executable).with_name(program), *map(str, arguments)]
    start, cpu, peak, running = time.perf_counter(), {}, 0, []
    with TemporaryFile() as output, TemporaryFile() as messages:
        process = psutil.Popen(command, stdout=output, stderr=messages)
        while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            resident = 0
            running.append(0)
            for each in [process, *process.children(recursive=True)]:
                with suppress(psutil.Error):
                    cpu[each.pid] = sum(each.cpu_times()[:2])
                    resident += each.memory_info().rss
                    running[-1] += each.status() == psutil.STATUS_RUNNING
            peak = max(peak, resident)
            time.sleep(0.1)
        cpu[process.pid] = sum(process.cpu_times()[:2])
        output.seek(0)
        messages.seek(0)
        if process.wait():
            raise RuntimeError(f"{program} failed: {messages.read().decode()}")
        return Usage(output.read(), time.perf_counter() - start, sum(cpu.values()), peak, fmean(running))


class Studio:
    def __init__(self, data: Path, scratch: Path, keep: Path | None, montages: int) -> None:
        self.data, self.scratch, self.montages = data, scratch, montages
        self.films = sorted((data / "video").iterdir())
        self._made = (keep or scratch).resolve()
        self._made.mkdir(exist_ok=True)

    def ffmpeg(self, name: str, *arguments: object) -> Path:
        """The file that FFmpeg makes from `arguments`."""
        path = self._made / name
        if not path.exists():
            draft = path.with_stem("draft")
            command = ["ffmpeg", "-nostdin", "-v", "fatal", "-y", *arguments, "-an", "-threads", 1, draft]
            subprocess.run(list(map(str, command)), check=True)
            with suppress(FileNotFoundError):  # there is no still after the last frame
                draft.rename(path)
        return path

    def master(self, film: Path) -> Path:
        """A copy of a film in which every frame is a keyframe, so that FFmpeg cuts it exactly."""
        options = "-vf", "scale='min(640,iw)':-2,setsar=1", "-g", 1, "-preset", "ultrafast", "-crf", 20
        return self.ffmpeg(f"{film.stem}.mp4", "-i", film, *options)

    def build(self, *arguments: object) -> tuple[Path, dict[str, int], Usage]:
        index = Path(mkdtemp(dir=self.scratch)) / "index"
        usage = run("framesift", "build", *arguments, "--out", index, "--format", "json")
        return index, json.loads(usage.output), usage


def duration(path: Path) -> float:
    command = "ffprobe", "-v", "fatal", "-show_entries", "format=duration", "-of", "csv=p=0", path
    return float(subprocess.check_output(command).replace(b"N/A", b"0"))
