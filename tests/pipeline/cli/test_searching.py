import csv
import io
import json

import pytest
from PIL import Image
from typer.testing import CliRunner

from framesift.pipeline import build
from framesift.pipeline.cli.app import app
from framesift.tasks.errors import UsageError
from tests.pipeline.archives import needs_editing, write_photos
from tests.samples import panning, write_video


@pytest.fixture(scope="module")
def folder(tmp_path_factory, client):
    folder = tmp_path_factory.mktemp("search")
    write_photos(folder, range(4))
    write_video(folder / "film.mp4", panning(8, 15, 160, 120) + panning(9, 15, 160, 120), rate=5)
    rows = [f"{seed}.jpg,{1948 + seed},=x" for seed in range(4)]
    (folder / "list.csv").write_text("\n".join(["path,year,source", *rows, "film.mp4"]))
    build(folder / "list.csv", folder / "index", client)
    return folder


def search(folder, file, *flags):
    arguments = ["search", folder / "index", folder / file, *flags]
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_json_has_the_documented_fields_and_the_catalogue_row(folder):
    (hit,) = json.loads(search(folder, "1.jpg", "--box", "140,100,20,20", "--top", 1, "--format", "json"))
    corners = [pytest.approx(corner, abs=2) for corner in ([20, 20], [140, 20], [140, 100], [20, 100])]
    assert hit.pop("score") > 0
    assert hit.pop("inliers") > 0
    assert hit == {
        "source": str(folder / "1.jpg"),
        **dict.fromkeys(["page", "time", "start", "end"]),
        "verified": True,
        "mirrored": False,
        "outline": corners,
        "columns": {"year": "1949", "source": "=x"},
    }


def test_where_filters_and_csv_keeps_columns_apart_and_as_text(folder):
    rows = list(
        csv.DictReader(io.StringIO(search(folder, "2.jpg", "--where", "year>=1950", "--format", "csv")))
    )
    assert (rows[0]["source"], rows[0]["columns.source"]) == (str(folder / "2.jpg"), "'=x")
    assert {row["year"] for row in rows} <= {"1950", "1951"}
    assert "1.jpg" not in search(folder, "1.jpg", "--where", "year>=1950")


@needs_editing
def test_a_moment_of_video_gives_a_table_a_sheet_and_an_export(folder, tmp_path):
    files = "--sheet", tmp_path / "hits.jpg", "--export", tmp_path / "hits.csv"
    best = search(folder, "film.mp4", "--at", "0:00:04", *files).splitlines()[1].split()
    assert (best[0], *best[2:4]) == (str(folder / "film.mp4"), "0:00:03.0", "0:00:06.0")
    assert Image.open(tmp_path / "hits.jpg").format == "JPEG"
    assert "film.mp4,3.0,6.0" in (tmp_path / "hits.csv").read_text()


@pytest.mark.parametrize(
    ("flag", "value", "cause"),
    [
        ("--sheet", "x.txt", ".jpeg or .png"),
        ("--box", "1,2,3", "four numbers"),
        ("--box", "1,2,3,nan", "four"),
        ("--at", "1,5", "h:mm:ss"),
    ],
)
def test_wrong_usage(folder, flag, value, cause):
    with pytest.raises(UsageError, match=cause):
        search(folder, "0.jpg", flag, value)


@pytest.mark.parametrize("name", ["0.jpg", "1.jpg"])
def test_a_sheet_never_replaces_the_query_or_a_source(folder, name):
    before = (folder / name).read_bytes()
    with pytest.raises(UsageError, match="overwrite"):
        search(folder, "0.jpg", "--top", 1, "--sheet", folder / name)
    assert (folder / name).read_bytes() == before
