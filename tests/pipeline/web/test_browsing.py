import os
import shutil

import numpy as np
import pytest

from framesift.pipeline import add, build, compact, embed, remove, topics
from framesift.pipeline.web import state
from tests.pipeline.archives import write_photo
from tests.pipeline.web.served import MARKUP, api, ids
from tests.samples import encode_image


def names(http, **parameters):
    return [source["name"] for source in http.get("/api/sources", params=parameters).json()["sources"]]


def test_sources_are_listed_by_name_a_page_at_a_time(http):
    assert names(http) == [MARKUP, "film.mp4", "other.jpg", "scan.tif", "tape.avi"]
    assert names(http, offset=1, limit=2) == ["film.mp4", "other.jpg"]
    assert http.get("/api/sources", params={"offset": 10**30}).json() == {"total": 5, "sources": []}
    assert http.get("/api/index").json()["columns"] == ["title", "year"]


def test_sources_are_filtered_by_name_kind_and_columns(http):
    assert names(http, name="SCAN.") == ["scan.tif"]
    assert names(http, kind="videos") == ["film.mp4", "tape.avi"]
    assert names(http, kind="stills", where=["year>=1960", "title!=Scan"]) == ["other.jpg"]
    refused = http.get("/api/sources", params={"where": "colour=red"})
    assert (refused.status_code, "no column 'colour'" in refused.json()["error"]) == (400, True)


def test_a_video_has_shots_and_a_scan_has_pages(http):
    film, scan = (http.get(f"/api/files/{ids(http)[name]}/shots").json() for name in ("film.mp4", "scan.tif"))
    assert [shot["start"] for shot in film["shots"]] == pytest.approx([0, 2, 4])
    assert film["shots"][0]["duration"] == pytest.approx(6)
    assert [(page["page"], page["width"]) for page in scan["shots"]] == [(1, 320), (2, 480)]


def test_missing_analyses_name_their_command(http):
    assert "framesift topics" in http.get("/api/topics").json()["error"]
    assert "framesift embed" in http.get("/api/map").json()["error"]


def test_topics_and_the_map_are_shown_once_the_index_has_them(site, index, client, away):
    shutil.copytree(site / "index", index)
    topics(index, client, topics=3, iterations=5)
    embed(index, client, over="topics")
    with api(index) as http:
        summary, listed, cells = (http.get(f"/api/{part}").json() for part in ("index", "topics", "map"))
        assert summary["topics"] and summary["map"]
        assert sum(topic["share"] for topic in listed) == pytest.approx(1)
        assert http.get("/api/topics", params={"topic": listed[1]["topic"]}).json() == listed[1:2]
        assert http.get("/api/topics", params={"topic": 3}).status_code == 404
        assert sum(cell["count"] for cell in cells) == summary["counts"]["keyframes"]
        x, y = (cells[0]["column"] + 0.5) / 16, (cells[0]["row"] + 0.5) / 10
        zoomed = http.get("/api/map", params={"x": x, "y": y, "zoom": 3}).json()
        assert cells[0]["count"] <= sum(cell["count"] for cell in zoomed) < summary["counts"]["keyframes"]

        asked = {"file": ids(http)["other.jpg"], "ranking": "topics", "where": "year<1980"}
        online = http.get("/api/search", params=asked).json()["hits"]
        with away("archive"):
            offline = http.get("/api/search", params=asked).json()["hits"]
        for hits in online, offline:
            scores = {hit["name"]: hit["score"] for hit in hits}
            assert set(scores) == {MARKUP, "other.jpg", "scan.tif"}
            assert scores["other.jpg"] > 0.95
        cornerless = encode_image(np.tile(np.arange(30, 230, 2, dtype=np.uint8), (90, 1)), "PNG").read()
        assert http.post("/api/search?ranking=topics", content=cornerless).json()["hits"]


def test_the_server_follows_the_index_and_ids_last(archive, index, client, monkeypatch):
    monkeypatch.setattr(state, "_PAUSE", 0)
    monkeypatch.setattr(state, "_SLOWNESS", 0)
    first = write_photo(archive / os.fsdecode(b"caf\xe9.jpg"), 1)
    build([archive], index, client)
    with api(index) as http:
        before = ids(http)
        (file,) = before.values()
        assert list(before) == [r"caf\xe9.jpg"]
        assert http.get(f"/api/files/{file}/picture").status_code == 200
        add(index, [write_photo(archive / "a.jpg", 2)], client)
        compact(index, client)
        assert list(ids(http)) == ["a.jpg", *before]
        hit = http.get("/api/search", params={"file": file}).json()["hits"][0]
        assert (hit["file"], hit["verified"]) == (file, True)

        remove(index, [first])
        assert {http.get(f"/api/files/{file}/{part}").status_code for part in ("thumbnail", "picture")} == {
            404
        }
        remove(index, [archive / "a.jpg"])
        assert http.post("/api/search", content=first.read_bytes()).json()["hits"] == []
        shutil.rmtree(index)
        assert ids(http) == {}
