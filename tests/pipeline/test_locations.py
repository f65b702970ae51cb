import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from framesift.pipeline.cluster.retries import StorageError
from framesift.pipeline.locations import absolute, exists, file_system, join, split
from framesift.pipeline.media import open_media
from framesift.pipeline.stages.listing import list_sources
from framesift.pipeline.stages.opening import opened
from framesift.tasks.errors import UsageError


@pytest.fixture
def site(tmp_path):
    """The address of a web server that lists and serves `tmp_path`, but not in ranges."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("location", ["/a/b::c.jpg", "s3://bucket/a.jpg", "zip://a.jpg::/b/c.zip"])
def test_join_undoes_split(location):
    assert split(location)[1].endswith(".jpg")
    assert join(*split(location)) == location


def test_a_missing_back_end_is_named_by_its_extra(monkeypatch):
    monkeypatch.delitem(sys.modules["fsspec.registry"]._registry, "https", raising=False)
    monkeypatch.setitem(sys.modules, "fsspec.implementations.http", None)
    with pytest.raises(UsageError, match=r"extra \[http\]"):
        file_system("https://127.0.0.1/a.jpg")


def test_a_file_url_is_recorded_as_a_path():
    assert absolute("file:///a/b/") == "/a/b"


def test_a_zip_file_is_recorded_by_its_whole_path_and_opened_once_for_each_version(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "a.jpg", "b.jpg":
        with zipfile.ZipFile("c.zip", "a") as archive:
            archive.writestr(name, b"x")
        location = absolute(f"zip://{name}::c.zip")
        assert location == f"zip://{name}::{tmp_path}/c.zip"
        assert exists(location)
        assert file_system(location)[0] is file_system("zip://::c.zip")[0]
    (tmp_path / "c.zip").write_text("Some notes.")
    with pytest.raises(OSError, match="not a zip file"):
        exists(location)


def test_a_zip_file_that_is_gone_can_be_named_and_its_members_are_not_blamed(tmp_path):
    assert absolute(f"zip://a/::{tmp_path}/c.zip") == f"zip://a::{tmp_path}/c.zip"
    member = f"zip://a/b.jpg::{tmp_path}/c.zip"
    assert not exists(member)
    with pytest.raises(StorageError), opened(member, None):
        pass


def test_a_web_folder_is_listed_by_its_index_page(site, tmp_path):
    (tmp_path / "deep/er").mkdir(parents=True)
    for name in "a.jpg", "deep/b c.jpg", "deep/er/d.png":
        (tmp_path / name).write_text(name)
    links = "../", "?C=N;O=D", "#top", "/deep/", "./d.png"
    (tmp_path / "deep/er/index.html").write_text("".join(f'<a href="{link}">' for link in links))

    def listed(rest):
        found = list_sources([absolute(site + rest)]).sources.values()
        return {source.path.removeprefix(site): source.size for source in found}

    assert listed("") == listed("/") == {"/a.jpg": 5, "/deep/b%20c.jpg": 12, "/deep/er/d.png": 13}
    assert listed("/deep/er/") == listed("/**/*.png") == {"/deep/er/d.png": 13}


def test_a_catalogue_on_the_web_or_in_a_zip_file(site, tmp_path):
    (tmp_path / "a.jpg").write_text("x")
    (tmp_path / "list.csv").write_text("path,year\na.jpg,1950\n")
    with zipfile.ZipFile(tmp_path / "c.zip", "w") as archive:
        for name in "a.jpg", "list.csv":
            archive.write(tmp_path / name, name)
    for pattern in f"{site}/%s", f"zip://%s::{tmp_path}/c.zip":
        (source,) = list_sources([pattern % "list.csv"]).sources.values()
        assert (source.path, source.size, source.columns) == (pattern % "a.jpg", 1, (("year", "1950"),))


def test_a_fault_in_the_midst_of_a_url_names_it(site, tmp_path):
    (tmp_path / "a.mp4").write_bytes(bytes(100))
    with pytest.raises(OSError, match=r"range requests.*a\.mp4"), open_media(f"{site}/a.mp4") as file:
        file.seek(50)
        file.read(1)
