"""Sources and indexes on a local S3 server."""

import pytest

from framesift.pipeline import add, build, compact, remove, verify
from framesift.pipeline.query import Index
from framesift.pipeline.stages.listing import list_sources
from framesift.pipeline.store import lease
from framesift.pipeline.store.folder import BusyIndexError, DamagedIndexError
from framesift.pipeline.store.places import folder_at
from framesift.pipeline.store.writer import writing
from framesift.tasks.errors import FramesiftError
from tests.pipeline.archives import S3_SECRET, contents, failures, write_photos
from tests.samples import encode_video, textured


def upload(s3, folder, url):
    for path in folder.iterdir():
        s3.pipe_file(f"{url}/{path.name}", path.read_bytes())


def stored(s3, url):
    s3.invalidate_cache()
    return s3.find(url)


def cached_segments(index):
    return set(folder_at(index)._cache.glob("segments/*"))


def test_an_index_in_a_bucket_lives_as_one_on_disk_does(client, s3, bucket, archive, index, monkeypatch):
    photos = write_photos(archive, range(6))
    (archive / "film.mp4").write_bytes(encode_video([textured(9, 160, 120)] * 12).read())
    (archive / "empty.jpg").touch()
    sources, remote = f"{bucket}/archive [1]", f"{bucket}/my index [2]"
    upload(s3, archive, sources)
    for folder in sources, remote:
        s3.call_s3("put_object", Bucket=bucket[5:], Key=f"{folder.rpartition('/')[2]}/")  # as consoles do
    build(sources, remote, client)
    build(archive, index, client)
    assert contents(remote) == contents(index)
    assert failures(remote) == failures(index) != {}
    assert not [name for name in stored(s3, remote) if "/work/" in name]
    assert not any(S3_SECRET.encode() in s3.cat_file(name) for name in stored(s3, remote))

    (hit,) = Index.open(remote).search(f"{sources}/2.jpg", top=1)
    assert (hit.source, hit.verified) == (f"{sources}/2.jpg", True)
    with monkeypatch.context() as patch:
        patch.setattr(type(s3), "_get_file", None)
        patch.setattr(s3, "get_file", None)  # so only the cache can answer
        assert Index.open(remote).search(photos[2], top=1) == [hit]

    stale, copies = Index.open(remote), cached_segments(remote)
    photos += write_photos(archive, [7])
    upload(s3, archive, sources)
    for place, files in (remote, sources), (index, archive):
        add(place, files, client)
        remove(place, f"{files}/2.jpg", client)
        compact(place, client)
    assert contents(remote) == contents(index)
    assert len({name.split("/")[3] for name in stored(s3, f"{remote}/segments")}) == 1
    assert copies and copies.isdisjoint(cached_segments(remote))
    with pytest.raises(DamagedIndexError, match="open it again"):
        stale.search(photos[2])

    assert verify(remote) == []
    victim = next(name for name in stored(s3, remote) if name.endswith("signatures/c.0.0"))
    s3.pipe_file(victim, s3.cat_file(victim)[::-1])
    assert verify(remote) == [f"s3://{victim} does not match its checksum."]  # though its copy does


def test_a_bucket_is_listed_as_a_disk_is(s3, bucket, tmp_path):
    names = ["a.jpg", "notes.txt", "deep/b.jpg", "deep/er/c d+é.jpg", ".hidden/d.jpg"]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(b"x")
        s3.pipe_file(f"{bucket}/{name}", b"x")
    rows = b"path,year\n./b.jpg,1950\ngone.jpg,1951\n../a.jpg,1952\n"
    (tmp_path / "deep/rows.csv").write_bytes(rows)
    s3.pipe_file(f"{bucket}/deep/rows.csv", rows)

    def listed(root, rest):
        found = list_sources([f"{root}{rest}"]).sources.values()
        return {
            (source.path.removeprefix(str(root)), source.size, source.status, source.columns)
            for source in found
        }

    for rest in "", "/deep", "/*/*.jpg", "/**/c*", "/a.jpg", "/deep/rows.csv":
        assert listed(bucket, rest) == listed(tmp_path, rest) != set()


def test_listing_follows_pages(s3, bucket, monkeypatch):
    for number in range(5):
        s3.pipe_file(f"{bucket}/{number}.jpg", b"x")
    monkeypatch.setenv("MOTO_S3_DEFAULT_MAX_KEYS", "2")
    assert len(list_sources([bucket]).sources) == 5


def test_one_writer_at_a_time_and_a_dead_one_is_replaced(bucket, monkeypatch):
    monkeypatch.setattr(lease, "BEAT", 0.1)
    first, second = folder_at(f"{bucket}/index"), folder_at(f"{bucket}/index")
    with writing(first) as old:
        with pytest.raises(BusyIndexError), writing(second):
            pass
        first.write("segments/0123456789abcdef/file", [b"x"])
        first._lease._ended.set()  # as if it were cut off
        with writing(second) as new:
            new.sweep(keep_work=False)
            assert second.names("segments")  # the old writer might be about to publish it
            second.write("segments/fedcba9876543210/file", [b"x"])
            old.sweep(keep_work=False)
            assert len(second.names("segments")) == 2
            with pytest.raises(FramesiftError, match="took over"):
                first.publish(b"old", [])
            second.publish(b"new", [])
    assert first.read("manifest.json") == b"new"
    with first.locked() as may_delete:
        assert may_delete()


def test_an_index_that_was_copied_from_a_disk_is_not_locked(bucket):
    folder = folder_at(bucket)
    folder.write("writer.lock", [])
    with folder.locked() as may_delete:
        assert may_delete()


def test_a_bucket_that_refuses_us_is_not_said_to_be_missing(s3, bucket, monkeypatch):
    async def refuse(*_, **__):
        raise PermissionError("Access Denied")

    monkeypatch.setattr(type(s3), "_call_s3", refuse)
    with pytest.raises(FramesiftError, match="Access Denied"):
        list_sources([bucket])


def test_a_write_that_comes_between_the_check_and_the_put_wins(bucket, monkeypatch):
    folder, rival = folder_at(bucket), folder_at(bucket)
    for old in None, b"rival":
        peek = folder._peek

        def overtaken(name, peek=peek, old=old):
            monkeypatch.undo()
            found = peek(name)
            rival.write(name, [b"rival" if old is None else b"again"])
            return found

        monkeypatch.setattr(folder, "_peek", overtaken)
        assert not folder._swap("file", old, b"mine")
    assert folder.read("file") == b"again"


def test_a_mistyped_bucket_or_a_prefix_with_other_files_is_refused(client, s3, bucket, archive):
    write_photos(archive, [0])
    with pytest.raises(FramesiftError, match="bucket does not exist"):
        build(archive, f"{bucket}-typo/index", client)
    s3.pipe_file(f"{bucket}/thesis.txt", b"x")
    with pytest.raises(FramesiftError, match="not a framesift index"):
        build(archive, bucket, client)
    assert len(stored(s3, bucket)) == 1


def test_any_file_system_may_hold_an_index_folder(s3_address):
    folder = folder_at("memory://somewhere/index")
    with writing(folder) as writer:
        folder.write("segments/0123456789abcdef/a/file", [b"x", b"y"])
        assert folder.map({"segments/0123456789abcdef/a/file": 2})[0] == b"xy"
        writer.sweep(keep_work=False)
        assert not folder.names("segments")
        folder.publish(b"1", [])
        folder.publish(b"2", [])
    assert folder.read("manifest.json") == b"2"
