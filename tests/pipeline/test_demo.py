import json
import sys
from pathlib import Path

import pytest
from PIL import Image

from framesift.pipeline.demo import make_demo
from framesift.tasks.errors import FramesiftError
from tests.pipeline.archives import run

APPEARANCES = {("film.mp4", 2), ("film.mp4", 6), ("gravel.jpg", None), ("workshop.jpg", None)}


def run_demo(folder):
    status, output, messages = run("demo", "--workers", 1, "--format", "json", cwd=folder)
    assert status == 0, messages
    return json.loads(output)


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    return folder, run_demo(folder)


def test_it_finds_and_draws_the_portrait_wherever_it_hangs(first_run):
    folder, hits = first_run
    assert {(Path(hit["source"]).name, hit["start"]) for hit in hits if hit["verified"]} == APPEARANCES
    with Image.open(folder / "framesift-demo" / "hits.jpg") as sheet:
        assert sheet.width > 1000


def test_a_second_run_gives_the_same_hits_and_keeps_what_the_user_added(first_run):
    folder, hits = first_run
    (folder / "framesift-demo" / "mine.txt").write_text("mine")
    assert run_demo(folder) == hits
    assert (folder / "framesift-demo" / "mine.txt").read_text() == "mine"


@pytest.mark.parametrize("own", ["framesift-demo", "framesift-demo/hits.jpg"])
def test_a_users_own_file_or_folder_is_left_alone(tmp_path, own):
    (tmp_path / own).parent.mkdir(exist_ok=True)
    (tmp_path / own).write_text("mine")
    with pytest.raises(FramesiftError, match="is not the demo's"):
        make_demo(tmp_path / "framesift-demo")
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]


def test_without_the_extra_it_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "skimage", None)
    with pytest.raises(FramesiftError, match="pip install scikit-image"):
        make_demo(tmp_path / "framesift-demo")
    assert not any(tmp_path.iterdir())
