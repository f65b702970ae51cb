import struct
import zlib
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from framesift.pipeline import build
from framesift.pipeline.web import uploads
from tests.pipeline.web.served import UPLOAD_LIMIT, api, ids
from tests.samples import encode_image, panning, textured


def pixels(response):
    assert response.headers["content-type"] == "image/jpeg"
    return np.asarray(Image.open(BytesIO(response.content)), float)


def test_formats_that_browsers_lack_open_large(http):
    files = ids(http)
    assert pixels(http.get(f"/api/files/{files['scan.tif']}/picture?page=2")).shape == (640, 480, 3)
    frame = pixels(http.get(f"/api/files/{files['tape.avi']}/picture?at=3"))
    assert np.abs(frame - panning(9, 20)[10]).mean() < 10
    assert http.get(f"/api/files/{files['tape.avi']}/video").status_code == 415


def test_a_moment_has_a_thumbnail_of_its_own_shot(http):
    def at(seconds):
        return http.get(f"/api/files/{ids(http)['film.mp4']}/thumbnail?at={seconds}").content

    assert at(1.99) != at(2) == at(3.99) != at(4)


def test_video_comes_in_ranges(http, site):
    whole, path = (site / "archive" / "film.mp4").read_bytes(), f"/api/files/{ids(http)['film.mp4']}/video"
    assert http.get(path).content == whole
    for wanted, start, stop in (
        ("10-19", 10, 20),
        ("100-", 100, None),
        ("-7", -7, None),
        ("5-99999999", 5, None),
    ):
        part = http.get(path, headers={"Range": f"bytes={wanted}"})
        assert (part.status_code, part.content) == (206, whole[start:stop])
        first, beyond, _ = slice(start, stop).indices(len(whole))
        assert part.headers["content-range"] == f"bytes {first}-{beyond - 1}/{len(whole)}"
    assert http.get(path, headers={"Range": f"bytes={len(whole)}-"}).status_code == 416
    assert http.get(path, headers={"Range": "bytes=0-1,5-6"}).content == whole


def test_the_index_and_its_videos_may_be_in_a_bucket(site, client, s3, bucket):
    film = (site / "archive" / "film.mp4").read_bytes()
    s3.pipe(f"{bucket}/film.mp4", film)
    build([f"{bucket}/film.mp4"], f"{bucket}/index", client)
    with api(f"{bucket}/index") as http:
        file = ids(http)["film.mp4"]
        assert http.get(f"/api/files/{file}/video", headers={"Range": "bytes=100-"}).content == film[100:]
        found = http.get("/api/search", params={"file": file, "at": 3}).json()
        assert (found["stored"], found["hits"][0]["start"]) == (False, pytest.approx(2))
        s3.rm(f"{bucket}/film.mp4")
        assert http.get(f"/api/files/{file}/video").status_code == 409
        assert http.get(f"/api/files/{file}/thumbnail").status_code == 200


@pytest.mark.parametrize("file", ["0", "9" * 19, "9" * 5000, "²", "-1", "..%2Fquery.png", "u..", "film.mp4"])
def test_only_ids_name_files(http, file):
    assert {http.get(f"/api/files/{file}/{part}").status_code for part in ("picture", "video")} == {404}
    assert http.get("/static/..%2Fapp.py").status_code == 404


def test_a_replaced_source_is_not_sent(http, site, away, tmp_path):
    film, original = f"/api/files/{ids(http)['film.mp4']}", (site / "archive" / "film.mp4").read_bytes()
    (tmp_path / "private.mp4").write_bytes(original)
    with away("archive/film.mp4") as path:
        path.symlink_to(tmp_path / "private.mp4")
        assert {http.get(f"{film}/{part}").status_code for part in ("picture", "video")} == {409}
        assert http.get(f"{film}/thumbnail").status_code == 200
    with away("archive/film.mp4") as path:
        path.write_bytes(b"<svg onload=alert(1)>".ljust(len(original)))
        assert [http.get(f"{film}/{part}").status_code for part in ("picture", "video")] == [422, 415]


def test_an_upload_is_named_by_its_content(http, site):
    scan = (site / "archive" / "film.mp4").read_bytes()
    first, again = (http.post("/api/uploads", params={"name": name}, content=scan).json() for name in "ab")
    assert (first["file"], first["video"], first["duration"]) == (again["file"], True, pytest.approx(6))
    assert http.get(f"/api/files/{first['file']}/video").content == scan


def test_old_uploads_make_room(http, monkeypatch):
    monkeypatch.setattr(uploads, "_KEPT_FILES", 2)
    files = [
        http.post("/api/uploads", content=encode_image(textured(n)).read()).json()["file"] for n in (1, 2, 3)
    ]
    assert [http.get(f"/api/files/{file}").status_code for file in files] == [404, 200, 200]


@pytest.mark.parametrize("path", ["/api/uploads", "/api/search"])
def test_bad_uploads_are_refused_with_their_cause(http, path):
    def refusal(**body):
        response = http.post(path, **body)
        return response.status_code, response.json()["error"]

    too_large = 413, "An upload may have at most 1 MB."
    assert refusal(content=bytes(UPLOAD_LIMIT + 1)) == too_large
    assert refusal(content=iter([bytes(UPLOAD_LIMIT), b"x"])) == too_large  # states no length
    assert refusal(content=b"") == (422, "the file is empty")
    assert refusal(content=b"<svg/>")[0] == 422
    assert refusal(files={"file": b"x"})[0] == 415

    bomb = bytearray(encode_image(textured(1), "PNG").read())
    bomb[16:24] = struct.pack(">II", 50_000, 50_000)
    bomb[29:33] = struct.pack(">I", zlib.crc32(bomb[12:29]))
    assert refusal(content=bytes(bomb))[1].startswith("too large: 2,500,000,000 pixels")
