"""How the frozen index of format 1 was made: `python -m tests.pipeline.store.format1.make`.

It stands for the indexes that users hold. Once a release has written format 1, never make it again: if
test_format.py fails, the code is wrong.
"""

import shutil
from pathlib import Path

from PIL import Image

from framesift import pipeline
from tests.samples import panning, textured, write_video

HERE = Path(__file__).parent
WORKSHOP = Path("/tmp/framesift-format-1")  # the index records this path
SIZE = 200, 150
CROP = 30, 20, 170, 130  # of tower.jpg: the query

CATALOGUE = """path,label,year
tower.jpg,town,1950
bridge.jpg,town,1961
withdrawn.jpg,town,1972
album.tif,country,
film.mp4,country,1983
empty.jpg,,
notes.txt,,
"""


def picture(seed):
    return Image.fromarray(textured(seed, *SIZE))


def write_archive(archive):
    archive.mkdir()
    for seed, name in enumerate(["tower.jpg", "bridge.jpg", "withdrawn.jpg"]):
        picture(seed).save(archive / name)
    picture(3).save(archive / "album.tif", save_all=True, append_images=[picture(4)], compression="jpeg")
    write_video(archive / "film.mp4", panning(5, 15, *SIZE) + panning(6, 15, *SIZE), options={"crf": "28"})
    (archive / "empty.jpg").touch()
    (archive / "notes.txt").write_text("Not a picture.\n")
    (archive / "list.csv").write_text(CATALOGUE, encoding="utf-8")


def main():
    WORKSHOP.mkdir()
    try:
        archive, index = WORKSHOP / "archive", WORKSHOP / "archive.idx"
        write_archive(archive)
        picture(0).crop(CROP).save(WORKSHOP / "query.jpg", quality=90)
        settings = {"max_features": 120, "keep_descriptors": True}
        pipeline.build(archive / "list.csv", index, settings=settings, workers=1)
        pipeline.encode(index, features="index", words=8, workers=1)
        pipeline.topics(index, topics=3, workers=1)
        pipeline.embed(index, workers=1)
        pipeline.cluster_keyframes(index, k=2, workers=1)
        pipeline.classify(index, index, save=WORKSHOP / "model.npz", over="pyramids", words=8, workers=1)
        pipeline.remove(index, archive / "withdrawn.jpg", workers=1)
        shutil.rmtree(index / "reports")
        shutil.rmtree(HERE / "frozen", ignore_errors=True)
        shutil.copytree(WORKSHOP, HERE / "frozen")
    finally:
        shutil.rmtree(WORKSHOP)


if __name__ == "__main__":
    main()
