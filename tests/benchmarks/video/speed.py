"""CPU time and memory on long videos, which are one encoded minute repeated."""

from tests.benchmarks.report import at_least, at_most, table, verdict
from tests.benchmarks.video.studio import Studio, run

_BARE_DECODE = """
import av, sys
container = av.open(sys.argv[1])
container.streams.video[0].thread_count = 1
for frame in container.decode(video=0): pass
"""


def ten_minutes(studio: Studio) -> None:
    video = _repeated(studio, 720, 10)
    studio.build(studio.films[1], "--workers", 1)  # so that the kernels are compiled
    detect = "-q", "-i", video, "-o", studio.scratch, "detect-adaptive"
    decode = run("python", "-c", _BARE_DECODE, video).cpu_seconds
    shots = run("framesift", "shots", video).cpu_seconds
    cut = run("scenedetect", *detect, "save-images", "-n", 1).cpu_seconds
    build = studio.build(video, "--workers", 1)[2].cpu_seconds
    rows = [
        ("a bare decode by PyAV", decode, ""),
        ("`framesift shots`", shots, at_most(shots / decode, 1.1, "×")),
        ("`scenedetect detect-adaptive save-images -n 1`", cut, ""),
        ("`framesift build`", build, verdict(build < cut, "less than scenedetect")),
    ]
    table(
        ["Ten minutes of 720p H.264", "CPU time", "Against the decode", "Target"],
        [[name, f"{seconds:.1f} s", f"{seconds / decode:.2f}×", target] for name, seconds, target in rows],
    )


def two_hours(studio: Studio) -> None:
    rows = []
    for minutes in 10, 120:
        _, summary, usage = studio.build(_repeated(studio, 180, minutes), "--workers", 2)
        busy = usage.cpu_seconds / usage.seconds
        cores = f"{busy:.2f}" + (f" ({at_least(busy, 1.7)})" if minutes == 120 else "")
        rows.append(
            [minutes, summary["keyframes"], f"{usage.seconds:.0f} s", cores, f"{usage.peak_bytes >> 20} MiB"]
        )
    table(["Minutes of 180p, on two workers", "Keyframes", "Time", "Cores busy", "Peak memory"], rows)


def _repeated(studio: Studio, height: int, minutes: int):
    film = studio.data / "video" / "bunny_720p.ts"
    minute = studio.ffmpeg(
        f"{height}p.mp4", "-i", film, "-t", 60, "-vf", f"scale=-2:{height}", "-preset", "veryfast"
    )
    return studio.ffmpeg(f"{height}p-{minutes}.mp4", "-stream_loop", minutes - 1, "-i", minute, "-c", "copy")
