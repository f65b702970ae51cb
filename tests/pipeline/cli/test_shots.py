import json

import numpy as np
import pytest
from PIL import Image

from framesift.pipeline.cli.app import app
from framesift.tasks.errors import UsageError
from tests.pipeline.archives import needs_editing, run
from tests.samples import encode_image, panning, textured, write_video


@needs_editing
def test_shots_are_listed_drawn_and_exported(tmp_path):
    video = write_video(tmp_path / "film.mp4", panning(1, 30) + panning(2, 20))
    extras = "--sheet", tmp_path / "shots.jpg", "--export", tmp_path / "shots.edl"
    status, output, _ = run("shots", video, "--format", "json", *extras)
    shots = [{"start": 0, "end": 1.2, "first_frame": 0}, {"start": 1.2, "end": 2, "first_frame": 30}]
    assert (status, json.loads(output)) == (0, shots)
    assert (
        min(half.std() for half in np.array_split(np.asarray(Image.open(tmp_path / "shots.jpg")), 2, 1)) > 30
    )
    assert "00:00:01:05 00:00:02:00" in (tmp_path / "shots.edl").read_text()


@pytest.mark.parametrize(
    ("arguments", "expected", "cause"),
    [
        (["missing.mp4"], 1, "No such file"),
        (["notes.mp4"], 1, "notes.mp4: not a picture or video"),
        (["still.jpg"], 2, "A still is no video"),
        (["notes.mp4", "--export", "cuts.xml"], 2, ".csv, .otio or .edl"),
    ],
)
def test_a_mistake_gets_one_line(arguments, expected, cause, tmp_path):
    (tmp_path / "notes.mp4").write_text("Some notes.")
    (tmp_path / "still.jpg").write_bytes(encode_image(textured(0, 160, 120)).read())
    status, output, messages = run("shots", *arguments, cwd=tmp_path)
    assert (status, output, len(messages.splitlines())) == (expected, "", 1)
    assert cause in messages


@needs_editing
@pytest.mark.parametrize("name", ["a.csv", "a.edl", "a.otio", "a.jpg", "a.png"])
def test_only_an_earlier_result_is_replaced(name, tmp_path):
    video, target = write_video(tmp_path / "film.mp4", panning(1, 3)), tmp_path / name
    is_sheet = target.suffix in (".jpg", ".png")
    arguments = ["shots", str(video), "--sheet" if is_sheet else "--export", str(target)]
    for _ in range(2):
        app(arguments, standalone_mode=False)
    own = encode_image(textured(0, 160, 120)).read() if is_sheet else b"path,year\nfilm.mp4,1950\n"
    target.write_bytes(own)
    with pytest.raises(UsageError, match="overwrite"):
        app(arguments, standalone_mode=False)
    assert target.read_bytes() == own
