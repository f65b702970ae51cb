import csv
import json

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from framesift.pipeline import build
from framesift.pipeline.cli.app import app
from framesift.tasks.errors import UsageError
from tests.pipeline.archives import write_photos


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_an_index_is_mapped_and_clustered(client, archive, index, tmp_path):
    photos = write_photos(archive, range(4))
    build(archive, index, client, settings={"words": 64})
    common = index, "--over", "pixels", "--scheduler", client.scheduler.address
    rows = json.loads(
        command("embed", *common, "--list", "--format", "json", "--sheet", tmp_path / "map.png")
    )
    assert [row["source"] for row in rows] == list(map(str, photos))
    assert len({(row["x1"], row["x2"]) for row in rows}) == 4
    assert Image.open(tmp_path / "map.png").getbbox()

    assert "distortion" in command("cluster", *common, "-k", 2, "--sheets", tmp_path / "sheets")
    assert sorted(path.name for path in (tmp_path / "sheets").iterdir()) == [
        "cluster-000.jpg",
        "cluster-001.jpg",
    ]
    listed = csv.DictReader(command("cluster", *common, "-k", 2, "--list", "--format", "csv").splitlines())
    assert {row["cluster"] for row in listed} == {"0", "1"}

    with pytest.raises(UsageError, match="would overwrite"):
        command("embed", *common, "--sheet", photos[0])


def test_regions_are_listed_drawn_and_saved(tmp_path):
    flag = Image.new("RGB", (1024, 600), "blue")
    flag.paste("red", (640, 0, 1024, 600))
    flag.save(tmp_path / "flag.png")
    extras = "--sheet", tmp_path / "regions.png", "--masks", tmp_path / "masks.npy"
    rows = json.loads(command("regions", tmp_path / "flag.png", "-k", "1, 2", "--format", "json", *extras))
    assert [(row["k"], row["region"]) for row in rows] == [(1, 0), (2, 0), (2, 1)]
    assert rows[2]["box"] == pytest.approx([640, 0, 1024, 600], abs=10)
    assert np.load(tmp_path / "masks.npy").shape == (2, 300, 512)
    assert Image.open(tmp_path / "regions.png").width > 3 * 512
    command("regions", tmp_path / "flag.png", "-k", 1, *extras)  # earlier results are replaced
    np.save(own := tmp_path / "vectors.npy", np.ones((3, 4)))
    for wrong in ("-k", "few"), ("--sheet", tmp_path / "flag.png"), ("--masks", own):
        with pytest.raises(UsageError):
            command("regions", tmp_path / "flag.png", *wrong)
