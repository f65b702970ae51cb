"""CPU time and memory on long videos, which are one encoded minute repeated."""

from tests.benchmarks.report import at_least, at_most, table, verdict
from tests.benchmarks.video.studio import Studio, run

_BARE_DECODE = """
import av, sys
container = av.open(sys.argv[1])
container.streams.video[0].codec_context.thread_count = 1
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
    short, long = (studio.build(_repeated(studio, 180, minutes), "--workers", 2)[2] for minutes in (10, 120))
    growth = at_most(long.peak_bytes / short.peak_bytes, 1, "×")
    rows = [
        ["Time", *(f"{each.seconds:.0f} s" for each in (short, long)), ""],
        ["Processes busy", f"{short.busy:.2f}", f"{long.busy:.2f}", at_least(long.busy, 1.8)],
        ["Peak memory", *(f"{each.peak_bytes >> 20} MiB" for each in (short, long)), growth],
    ]
    table(["A build of 180p on two workers", "Ten minutes", "Two hours", "Target"], rows)


def _repeated(studio: Studio, height: int, minutes: int):
    film = studio.data / "video" / "bunny_720p.ts"
    minute = studio.ffmpeg(
        f"{height}p.mp4", "-i", film, "-t", 60, "-vf", f"scale=-2:{height}", "-preset", "veryfast"
    )
    return studio.ffmpeg(f"{height}p-{minutes}.mp4", "-stream_loop", minutes - 1, "-i", minute, "-c", "copy")
