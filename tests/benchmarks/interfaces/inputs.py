"""Archives of odd shapes, to which nothing was tuned. Each is made once in a folder, and kept."""

import subprocess
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np


def archive(name: str, data: Path, folder: Path) -> Path:
    made = folder / name
    if not made.exists():
        draft = folder / f"{name}-draft"
        draft.mkdir(parents=True, exist_ok=True)
        _MAKERS[name](data, draft)
        draft.rename(made)
    return made


def _three(data: Path, folder: Path) -> None:
    for number in (1, 2, 3):
        (folder / f"{number}.jpg").write_bytes((data / "affine" / "graf" / f"img{number}.jpg").read_bytes())


def _huge(data: Path, folder: Path) -> None:
    """Forty JPEGs of 6,000 × 4,000: an enlarged photo, with another tiled over it for fine detail."""
    photos = [cv2.imread(str(path)) for path in sorted((data / "oxford" / "images").iterdir())[::6]]
    for number, (scene, detail) in enumerate(zip(photos[::2], photos[1::2], strict=True)):
        grain = np.tile(detail, (4000 // len(detail) + 1, 6000 // detail.shape[1] + 1, 1))[:4000, :6000]
        picture = cv2.addWeighted(cv2.resize(scene, (6000, 4000)), 0.8, grain, 0.2, 0)
        cv2.imwrite(str(folder / f"{number:02}.jpg"), picture, [cv2.IMWRITE_JPEG_QUALITY, 95])


def _tiny(data: Path, folder: Path) -> None:
    """20,000 JPEGs of 64 × 64, in folders of 500."""
    random = np.random.default_rng(0)
    photos = [cv2.imread(str(path)) for name in ("scene15", "caltech") for path in _files(data / name)]
    for number in range(20_000):
        photo = photos[number % len(photos)]
        side = int(min(photo.shape[:2]) * random.uniform(0.3, 0.7))
        top, left = (random.integers(length - side) for length in photo.shape[:2])
        path = folder / f"{number // 500:02}" / f"{number:05}.jpg"
        path.parent.mkdir(exist_ok=True)
        crop = photo[top : top + side, left : left + side]
        cv2.imwrite(str(path), cv2.resize(crop, (64, 64), interpolation=cv2.INTER_AREA))


def _long(data: Path, folder: Path) -> None:
    """An hour of 360p H.264: the films and programmes in a row, again and again."""
    reel = _reel(data, folder, "scale=640:360")
    _ffmpeg("-stream_loop", -1, "-i", reel, "-t", 3600, "-c", "copy", folder / "hour.mp4")
    reel.unlink()


def _clips(data: Path, folder: Path) -> None:
    """2,000 files of two seconds of 180p H.264, cut from the same reel, so that each recurs."""
    reel = _reel(data, folder, "scale=320:180", "-g", 50, "-sc_threshold", 0)
    cutting = "-f", "segment", "-segment_time", 2, "-reset_timestamps", 1, folder / "%04d.mp4"
    _ffmpeg("-stream_loop", -1, "-i", reel, "-frames:v", 2000 * 50, "-c", "copy", *cutting)
    reel.unlink()


def _trailer(data: Path, folder: Path) -> None:
    _ffmpeg(
        "-i", data / "video" / "sintel_trailer.mp4", "-ss", 10, "-t", 20, "-s", "320x180", folder / "1.mp4"
    )


def _reel(data: Path, folder: Path, scale: str, *options: object) -> Path:
    videos = [*_files(data / "video", "*"), *_files(data / "shots", "*.mp4")]
    parts = "".join(f"[{number}:v]{scale},setsar=1,fps=25[{number}p];" for number in range(len(videos)))
    joined = "".join(f"[{number}p]" for number in range(len(videos))) + f"concat=n={len(videos)}"
    inputs = [word for video in videos for word in ("-i", video)]
    encoding = "-t", 400, "-an", "-pix_fmt", "yuv420p", "-preset", "veryfast", *options
    _ffmpeg(*inputs, "-filter_complex", parts + joined, *encoding, folder / "reel.mp4")
    return folder / "reel.mp4"


def _files(folder: Path, pattern: str = "*.jpg") -> list[Path]:
    return sorted(folder.rglob(pattern))


def _ffmpeg(*arguments: object) -> None:
    subprocess.run(["ffmpeg", "-nostdin", "-v", "fatal", "-y", *map(str, arguments)], check=True)


_MAKERS: dict[str, Callable[[Path, Path], None]] = {
    "three": _three,
    "huge": _huge,
    "tiny": _tiny,
    "long": _long,
    "clips": _clips,
    "trailer": _trailer,
}
