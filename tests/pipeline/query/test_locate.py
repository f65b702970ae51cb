import csv
import json
from dataclasses import astuple

import cv2
import numpy as np
import pytest

from framesift.pipeline import build
from framesift.pipeline.query import Index
from framesift.pipeline.query.locate import locate
from framesift.tasks.errors import UsageError
from tests.pipeline.archives import needs_editing, run
from tests.samples import encode_image, textured, write_video


def acted(seed, count):
    """A slow pan over a scene in which a card moves, so that no two moments are alike."""
    scene, card = textured(seed, 320 + count // 2, 180), textured(seed + 100, 60, 60)
    frames = [scene[:, i // 2 : i // 2 + 320].copy() for i in range(count)]
    for i, frame in enumerate(frames):
        x, y = 30 + 200 * i // count, round(60 + 40 * np.sin(i / 15))
        frame[y : y + 60, x : x + 60] = card
    return frames


FILMS = {"first.mp4": acted(1, 144) + acted(2, 144), "second.mkv": acted(3, 840)}  # 24 frames a second


def edited(frames):
    """Cropped, mirrored, shrunk, letterboxed and captioned."""
    small = (cv2.resize(frame[20:170, 280:10:-1], (240, 132)) for frame in frames)
    boxed = (np.pad(frame, ((24, 24), (0, 0), (0, 0))) for frame in small)
    return [cv2.putText(frame, "Seen on the news", (40, 145), 0, 0.6, (255, 255, 255), 2) for frame in boxed]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, client):
    folder = tmp_path_factory.mktemp("films")
    films = [write_video(folder / name, frames, rate=24) for name, frames in FILMS.items()]
    build(films, folder / "index", client, settings={"pixels": 100_000})
    return folder


def traced(folder, frames, rate=24):
    clip = write_video(folder / "clip.mp4", frames, rate=rate, options={"crf": "28"})
    pieces = locate(Index.open(folder / "index"), clip)
    return [piece.source.removeprefix(f"{folder}/") for piece in pieces], np.array(
        [astuple(p)[1:] for p in pieces]
    )


def test_an_edited_montage_is_traced_to_the_frame(folder):
    first, second = FILMS.values()
    frames = [*first[108:180], *acted(9, 25), *second[300:350], *second[400:450]]
    sources, times = traced(folder, edited(frames), rate=25)
    assert sources == ["first.mp4", "second.mkv", "second.mkv"]
    expected = np.array([[108, 180, 0, 72], [300, 350, 97, 147], [400, 450, 147, 197]]) / [24, 24, 25, 25]
    assert times == pytest.approx(expected, abs=0.1)


def test_a_long_clip_is_one_range(folder):
    sources, times = traced(folder, FILMS["second.mkv"][48:816])
    assert sources == ["second.mkv"]
    assert times[0] == pytest.approx([2, 34, 0, 32], abs=0.1)


def test_footage_that_is_not_indexed_gives_nothing(folder):
    assert traced(folder, edited(acted(9, 50)) + [np.zeros((180, 240, 3), np.uint8)] * 20)[0] == []


def test_an_offline_source_is_traced_roughly_and_says_so(folder, caplog):
    away = (folder / "first.mp4").rename(folder / "away")
    try:
        sources, times = traced(folder, FILMS["first.mp4"][24:120])
    finally:
        away.rename(folder / "first.mp4")
    assert sources == ["first.mp4"]
    assert times[0] == pytest.approx([1, 5, 0, 4], abs=1)
    assert "first.mp4 cannot be read now" in caplog.text


def test_a_still_is_no_clip(folder):
    (folder / "still.jpg").write_bytes(encode_image(textured(1)).getvalue())
    with pytest.raises(UsageError, match="is no video"):
        locate(Index.open(folder / "index"), folder / "still.jpg")


@needs_editing
def test_the_command_prints_and_exports_ranges(folder):
    clip = write_video(folder / "clip.mp4", FILMS["first.mp4"][24:72], rate=24)
    status, output, _ = run(
        "locate", folder / "index", clip, "--format", "json", "--export", folder / "cuts.csv"
    )
    times = {"source_start": 1, "source_end": 3, "clip_start": 0, "clip_end": 2}
    assert (status, json.loads(output)) == (0, [{"source": str(folder / "first.mp4"), **times}])
    (row,) = csv.DictReader((folder / "cuts.csv").read_text().splitlines())
    assert (row["timecode_in"], row["timecode_out"]) == ("00:00:01:00", "00:00:03:00")
