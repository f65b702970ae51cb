"""A small archive to try framesift on, made from the photos that scikit-image ships.

A portrait turns up in two of its stills and two of its film's shots: smaller, turned and seen from the side.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np
from PIL import Image

from framesift.tasks.arrays import Box, UInt8s
from framesift.tasks.errors import FramesiftError

FILM_SIZE = (640, 360)
FRAME_RATE = 24
SHOT_SECONDS = 2
_NOTE_NAME = "about-this-demo.txt"
_NOTE = "`framesift demo` made this folder from the sample photos of scikit-image. It is safe to delete.\n"

Corners = list[tuple[int, int]]  # clockwise from the top left


class Demo(NamedTuple):
    archive: Path
    query: Path
    box: Box = (70, 20, 350, 420)  # the astronaut's face and badge


def make_demo(folder: Path) -> Demo:
    """Write whatever `folder` lacks of the demo. A folder that holds something else is refused."""
    portrait, stills, scenes = _pictures()
    note = folder / _NOTE_NAME
    if folder.exists() and not note.is_file() and (not folder.is_dir() or any(folder.iterdir())):
        raise FramesiftError(f"{folder} exists and is not the demo's. Run the demo in another folder.")
    demo = Demo(folder / "archive", folder / "query.jpg")
    folder.mkdir(exist_ok=True)
    note.write_text(_NOTE)
    demo.archive.mkdir(exist_ok=True)
    writers: dict[Path, Callable[[Path], None]] = {
        demo.query: partial(_write_still, portrait),
        demo.archive / "film.mp4": partial(_write_film, scenes),
        **{demo.archive / f"{name}.jpg": partial(_write_still, still) for name, still in stills.items()},
    }
    for path, write in writers.items():
        if not path.exists():
            unfinished = folder / f"unfinished{path.suffix}"
            write(unfinished)
            unfinished.replace(path)
    return demo


def _pictures() -> tuple[UInt8s, dict[str, UInt8s], list[UInt8s]]:
    """The portrait, the stills by name, and the scene of each shot."""
    try:
        from skimage import data
    except ImportError as error:
        raise FramesiftError("The demo needs scikit-image's photos: pip install scikit-image") from error
    portrait, (workshop, workshop_aside, _) = data.astronaut(), data.stereo_motorcycle()
    stills = {
        "workshop": _hang(portrait, workshop, [(30, 30), (220, 55), (220, 225), (30, 250)]),
        "gravel": _hang(portrait, data.gravel(), [(330, 70), (450, 290), (220, 420), (105, 190)]),
        "cameraman": data.camera(),
        "coins": data.coins(),
        "galaxies": data.hubble_deep_field(),
        "motorcycle": workshop_aside,
    }
    scenes = [
        data.chelsea(),
        _hang(portrait, data.brick(), [(170, 150), (340, 170), (340, 335), (170, 360)]),
        data.coffee(),
        _hang(portrait, data.rocket(), [(385, 115), (560, 95), (580, 285), (400, 290)]),
        data.grass(),
    ]
    return portrait, stills, scenes


def _hang(poster: UInt8s, scene: UInt8s, corners: Corners) -> UInt8s:
    """The grey or RGB `scene` with the square `poster` drawn between `corners`, in perspective."""
    side = 256  # near its final size, since warping doesn't smooth
    small = cv2.resize(poster, (side, side), interpolation=cv2.INTER_AREA)
    square = np.array([(0, 0), (side, 0), (side, side), (0, side)], np.float32)
    homography = cv2.getPerspectiveTransform(square, np.array(corners, np.float32))
    canvas = np.array(Image.fromarray(scene).convert("RGB"))
    cv2.warpPerspective(small, homography, canvas.shape[1::-1], canvas, borderMode=cv2.BORDER_TRANSPARENT)
    return canvas


def _zoom_in(scene: UInt8s) -> Iterator[Image.Image]:
    """The frames of one shot."""
    picture = Image.fromarray(scene).convert("RGB")
    x, y = picture.width / 2, picture.height / 2
    for reach in np.linspace(x, 0.9 * x, SHOT_SECONDS * FRAME_RATE):
        rise = reach * FILM_SIZE[1] / FILM_SIZE[0]
        yield picture.resize(FILM_SIZE, Image.Resampling.BILINEAR, (x - reach, y - rise, x + reach, y + rise))


def _write_still(picture: UInt8s, path: Path) -> None:
    Image.fromarray(picture).save(path, quality=90)


def _write_film(scenes: list[UInt8s], path: Path) -> None:
    with av.open(path, "w") as film:
        stream = film.add_stream("h264", rate=FRAME_RATE, options={"preset": "veryfast"})
        stream.codec_context.width, stream.codec_context.height = FILM_SIZE
        for scene in scenes:
            for frame in _zoom_in(scene):
                film.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(frame), format="rgb24")))
        film.mux(stream.encode())
