import csv
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from framesift.pipeline.query import Index
from framesift.pipeline.query.hit import FIELDS
from framesift.pipeline.web import schema, searching
from tests.pipeline.archives import needs_editing
from tests.pipeline.web.served import IN_FILM, IN_QUERY, IN_STILL, MARKUP, corners, ids

BOX = ",".join(map(str, IN_QUERY))


@pytest.fixture
def search(http, site):
    def search(**parameters):
        return http.post(
            "/api/search", params={"box": BOX, **parameters}, content=(site / "query.png").read_bytes()
        )

    return search


def crash(*_):
    os.kill(os.getpid(), signal.SIGUSR1)  # as fatal as a segmentation fault, and it leaves no core


def verified(response):
    return {hit["name"]: hit for hit in response.json()["hits"] if hit["verified"]}


def test_the_api_gives_what_python_gives_to_any_number_of_clients(search, site):
    hits = Index.open(site / "index").search(site / "query.png", box=IN_QUERY, points=5)
    fields = *FIELDS, "points", "columns"
    with ThreadPoolExecutor(4) as clients:
        for response in clients.map(lambda _: search(points=5), range(4)):
            assert set(verified(response)) == {MARKUP, "film.mp4"}
            found = [[hit[name] for name in fields] for hit in response.json()["hits"]]
            assert found == [[getattr(hit, name) for name in fields] for hit in hits]


def test_the_answer_is_as_the_schema_says(search):
    answer = search(points=5).json()
    assert schema.Found.model_validate(answer).model_dump() == answer


def test_a_file_that_crashes_the_decoder_is_refused_and_the_server_goes_on(search, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(searching, "read_query", crash)
        response = search()
    assert response.status_code == 422 and "the decoder crashed" in response.json()["error"]
    assert set(verified(search())) == {MARKUP, "film.mp4"}


def test_hits_are_filtered_by_columns(search):
    assert set(verified(search(where="year>1950"))) == {"film.mp4"}


def test_a_hit_is_the_next_query_even_while_the_archive_is_offline(http, away):
    asked = {"file": ids(http)["film.mp4"], "at": 3, "box": ",".join(map(str, IN_FILM))}
    online = http.get("/api/search", params=asked)
    with away("archive"):
        offline = http.get("/api/search", params=asked)
    assert [response.json()["stored"] for response in (online, offline)] == [False, True]
    for response in online, offline:
        assert np.abs(verified(response)[MARKUP]["outline"] - corners(IN_STILL)).max() < 3


def test_exports_keep_text_as_text(search):
    rows = list(csv.DictReader(search(format="csv").content.decode("utf-8-sig").splitlines()))
    assert {row["title"] for row in rows if row["verified"] == "true"} == {"'=1+1", "Film"}


@needs_editing
def test_a_timeline_holds_the_verified_shots(search, away):
    assert "00:00:02:00 00:00:04:00" in search(format="edl").text
    assert search(format="otio", where="year=1950").status_code == 422
    with away("archive"):
        assert search(format="edl").status_code == 409


@pytest.mark.parametrize(
    ("parameters", "status", "cause"),
    [
        ({"box": "1,2,3"}, 400, "four numbers"),
        ({"box": "900,900,950,950"}, 400, "holds nothing"),
        ({"box": "0,0,2,2"}, 422, "nothing to match"),
        ({"at": "nan"}, 400, "at: "),
        ({"at": 5}, 400, "is a still"),
        ({"top": 10**6}, 400, "top: "),
        ({"wehre": "year=1950"}, 400, "wehre: "),
        ({"ranking": "topics"}, 422, "framesift topics"),
    ],
)
def test_mistakes_name_their_cause(search, parameters, status, cause):
    response = search(**parameters)
    assert response.status_code == status
    assert cause in response.json()["error"]
