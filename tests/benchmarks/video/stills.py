"""Search video with stills that FFmpeg takes from it."""

import cv2
import numpy as np

from framesift.pipeline.query import Index
from tests.benchmarks.report import table, verdict
from tests.benchmarks.video.studio import Studio, duration


def formats(studio: Studio) -> None:
    videos = sorted((studio.data / "formats" / "video").iterdir())
    index = Index.open(studio.build(*videos, "--workers", 1)[0])
    rows = []
    for video in videos:
        times = np.array([0.1, 0.3, 0.5, 0.7, 0.85]) * (duration(video) or 4)
        stills = [(time, _still(studio, video, time)) for time in times.round(2)]
        # Two of the videos hold the same footage, so either may come first.
        found = [_finds(index, still, video, time, 2) for time, still in stills if _has_texture(still)]
        rows.append(
            [video.name, len(found), sum(found), verdict(all(found), "all") if found else "no texture"]
        )
    table(["Video", "Stills with texture", "Found the shot", "Target"], rows)


def stability(studio: Studio) -> None:
    """Ask with a quarter of a frame, at half its size and as a coarse JPEG, every two seconds."""
    degrade = "-vf", "crop=iw/2:ih/2,scale=iw/2:-2", "-q:v", 8
    queries = [
        (film, time, _still(studio, studio.master(film), time, *degrade))
        for film in studio.films
        for time in np.arange(0.7, duration(studio.master(film)) - 0.5, 2)
    ]
    queries = [query for query in queries if _has_texture(query[2], 5)]
    rows = []
    for option in "--no-stability", "--stability":
        folder, summary, usage = studio.build(*studio.films, "--workers", 1, option)
        index = Index.open(folder)
        found = sum(_finds(index, still, film, time, 5) for film, time, still in queries)
        size = f"{summary['features']:,}", f"{summary['bytes'] / 1e6:.1f} MB"
        rows.append([f"`{option}`", *size, f"{usage.cpu_seconds:.1f} s", f"{found} of {len(queries)}"])
    table(["Build", "Features", "Index", "CPU time", "Shot found and verified"], rows)


def _still(studio, video, time, *options):
    name = f"{video.stem}-{time:.2f}.{'jpg' if options else 'png'}"
    # Given after the input, -ss is exact even where the format seeks badly.
    seeking = ("-i", video, "-ss", time) if video.suffix == ".ts" else ("-ss", time, "-i", video)
    return studio.ffmpeg(name, *seeking, "-frames:v", 1, *options)


def _has_texture(still, features=30):
    """Whether OpenCV's SIFT finds so many features in it."""
    return (
        still.exists()
        and len(cv2.SIFT.create().detect(cv2.imread(str(still), cv2.IMREAD_GRAYSCALE))) >= features
    )


def _finds(index, still, video, time, top):
    hits = index.search(still, top=top)
    return any(hit.verified and hit.source == str(video) and hit.start <= time < hit.end for hit in hits)
