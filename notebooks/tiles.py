"""A labelled corpus for the notebooks: the demo's archive is too small to have topics or a map."""

from itertools import product
from pathlib import Path

from PIL import Image

from framesift.pipeline.demo import make_demo

SCENES = ("cameraman", "coins", "galaxies", "gravel", "motorcycle")
ACROSS = 4


def make_tiles() -> Path:
    """Cut five stills into tiles, and deal those like a chessboard into train/SCENE and test/SCENE."""
    archive = make_demo(Path("framesift-demo")).archive
    folder = archive.with_name("tiles")
    for scene in SCENES:
        with Image.open(archive / f"{scene}.jpg") as still:
            width, height = still.width // ACROSS, still.height // ACROSS
            for x, y in product(range(ACROSS), repeat=2):
                path = folder / ("test" if (x + y) % 2 else "train") / scene / f"{x}-{y}.jpg"
                if not path.exists():
                    path.parent.mkdir(parents=True, exist_ok=True)
                    still.crop((x * width, y * height, (x + 1) * width, (y + 1) * height)).save(path)
    return folder
