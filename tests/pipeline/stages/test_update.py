import random
import shutil

import pytest

from framesift.pipeline import add, build, compact, relocate, remove
from framesift.pipeline.stages import merging, publishing
from framesift.pipeline.store.snapshot import Snapshot
from framesift.tasks.errors import FramesiftError
from tests.pipeline.archives import contents, files_in, give_fault, indexed, tally, write_photo, write_photos
from tests.samples import panning, write_video


@pytest.fixture
def photos(archive, index, client):
    """Six indexed photos in two folders, whose decodings are counted from now on."""
    photos = write_photos(archive / "a", range(3)) + write_photos(archive / "b", range(3, 6))
    build(archive, index, client)
    for photo in photos:
        give_fault(photo, "none")
    return photos


@pytest.mark.parametrize("seed", range(3))
def test_any_history_equals_a_fresh_build(tmp_path, archive, index, client, monkeypatch, seed):
    monkeypatch.setattr(merging, "SEGMENT_KEYFRAMES", 6)
    monkeypatch.setattr(publishing, "_FAN_IN", 2)
    chance = random.Random(seed)
    files = [
        *write_photos(archive, range(12)),
        write_video(archive / "film.mp4", panning(20, 20, 160, 120), rate=5),
    ]
    build(files, tmp_path / "lender", client)
    held = set(files[:2])
    build(held, index, client, vocabulary=tmp_path / "lender")
    for step in chance.choices(["add", "add", "remove", "change", "compact"], k=12):
        chosen = set(chance.sample(files, chance.randint(1, 5)))
        if step == "change":
            chosen = {write_photo(path, chance.randrange(99)) for path in sorted(chosen - {files[-1]})} | {
                files[0]
            }
        if step == "compact":
            compact(index, client)
        elif step == "remove":
            remove(index, chosen, client)
            held -= chosen
        else:
            add(index, chosen, client)
            held |= chosen
    add(index, files[0], client)
    build(held | {files[0]}, tmp_path / "fresh", client, vocabulary=tmp_path / "lender")
    assert contents(index) == contents(tmp_path / "fresh")


def test_a_rebuild_reads_only_what_changed_and_drops_what_was_deleted(photos, archive, index, client):
    before = files_in(index / "segments")
    write_photo(photos[0], 50)
    photos[1].unlink()
    (archive / "b").rename(archive / "renamed")
    write_photo(archive / "new.jpg", 51)
    assert build(archive, index, client)["keyframes"] == 6
    assert indexed(index, archive) == [
        "a/0.jpg",
        "a/2.jpg",
        "new.jpg",
        *(f"renamed/{n}.jpg" for n in (3, 4, 5)),
    ]
    assert [path.name for path in archive.rglob("*.tally")] == [".0.jpg.tally"]
    assert before.items() <= files_in(index / "segments").items()


def test_a_rebuild_keeps_what_it_was_not_asked_about(photos, archive, index, client):
    photos[3].unlink()
    assert build(archive / "a", index, client)["images"] == 6
    assert add(index, archive, client)["images"] == 6


@pytest.mark.parametrize("drive", [".", "b"])
@pytest.mark.parametrize("mount_point_stays", [True, False])
def test_an_unmounted_drive_is_never_dropped(
    photos, archive, index, client, caplog, drive, mount_point_stays
):
    before = contents(index)
    (archive / drive).resolve().rename(archive.with_name("unplugged"))
    if mount_point_stays:
        (archive / drive).mkdir()
        (archive / drive / "NOT MOUNTED.txt").touch()
    build(archive, index, client)
    assert "Cannot reach" in caplog.text
    with pytest.raises(FramesiftError, match="offline"):
        build(archive, index, client, settings={"words": 8})
    assert contents(index) == before


def test_the_same_file_by_another_route_is_not_added_again(photos, archive, index, client):
    archive.with_name("alias").symlink_to(archive)
    assert add(index, archive.with_name("alias"), client)["images"] == 6
    assert sum(map(tally, photos)) == 0
    assert remove(index, archive / "a", client)["images"] == 3


def test_changed_settings_redo_everything_and_then_stay(photos, tmp_path, archive, index, client):
    build(archive / "a", index, client, settings={"max_features": 20})
    add(index, write_photo(archive / "new.jpg", 9), client)
    assert build(archive, index, client)["features"] == 7 * 20
    assert [tally(photo) for photo in photos] == [1] * 6


def test_an_outgrown_vocabulary_is_retrained_once_all_sources_are_online(
    photos, tmp_path, archive, index, client, caplog
):
    words = Snapshot.open(index).summary()["words"]
    (archive / "b").rename(tmp_path / "unplugged")
    summary = add(index, write_photos(archive / "c", range(10, 30)), client)
    assert (summary["images"], summary["words"]) == (26, words)
    assert "Retraining waits" in caplog.text
    (tmp_path / "unplugged").rename(archive / "b")
    add(index, archive / "c", client)
    build(archive, tmp_path / "fresh", client)
    assert contents(index) == contents(tmp_path / "fresh")


def test_compaction_erases_what_was_removed(photos, archive, index, client):
    snapshot = Snapshot.open(index)
    (segment,) = snapshot.segments
    (number,) = (n for n in range(6) if snapshot.keyframe(segment, n).source == str(photos[0]))
    signature = segment.postings.signatures[segment.postings.keyframes == number][0].tobytes()

    def traces():
        stored = b"".join(files_in(index).values())
        return [segment.thumbnail(number) in stored, signature in stored]

    assert remove(index, archive / "*/0.jp?", client)["images"] == 5
    assert traces() == [True, True]
    compact(index, client)
    assert traces() == [False, False]
    assert photos[0].exists()


def test_remove_takes_what_is_gone_and_refuses_a_typo(archive, index, client):
    build([*write_photos(archive / "s [12]", [0]), *write_photos(archive / "s 1", [1])], index, client)
    shutil.rmtree(archive)
    with pytest.raises(FramesiftError, match="nothing was removed"):
        remove(index, [archive / "s 1", archive / "s"], client)
    remove(index, archive / "s [12]", client)
    assert indexed(index, archive) == ["s 1/1.jpg"]
    assert remove(index, archive, client)["keyframes"] == 0
    assert add(index, write_photos(archive, [2]), client)["keyframes"] == 1


def test_relocate_reads_nothing_and_frees_the_old_paths(photos, tmp_path, archive, index, client):
    moved = shutil.copytree(archive, tmp_path / "moved")
    with pytest.raises(FramesiftError, match="holds none"):
        relocate(index, archive, tmp_path)
    relocate(index, archive, moved)
    build(moved, index, client)
    assert not list(moved.rglob("*.tally"))
    add(index, photos[0], client)
    remove(index, moved / "a", client)
    assert indexed(index, tmp_path) == ["archive/a/0.jpg", *(f"moved/b/{n}.jpg" for n in (3, 4, 5))]
    assert len(contents(index)[0]) == 4
