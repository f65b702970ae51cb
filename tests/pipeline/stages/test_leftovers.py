import pytest

from framesift.pipeline import add, build, compact, retrain
from framesift.pipeline.stages import leftovers, update
from tests.pipeline.archives import give_fault, indexed, tally, write_photo, write_photos


def stopped(module, step, job, *arguments):
    def stop(*_, **__):
        raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(module, step, stop)
        job(*arguments)


@pytest.fixture
def photos(archive, index, client):
    """Ten indexed photos and one that is not, whose decodings are counted from now on."""
    photos = write_photos(archive / "old", range(10))
    build(archive, index, client)
    photos.append(write_photo(archive / "new" / "10.jpg", 10))
    for photo in photos:
        give_fault(photo, "none")
    return photos


def test_a_stopped_add_outlasts_other_changes(photos, archive, index, client):
    stopped(update, "publish", add, index, archive / "new", client)
    add(index, write_photo(archive / "other.jpg", 11), client)
    build(archive / "old", index, client)
    add(index, archive / "new", client)
    assert (tally(photos[-1]), len(indexed(index, archive))) == (1, 12)
    assert not (index / "work").exists()


def test_a_stopped_retraining_outlasts_an_add(photos, index, client):
    stopped(update, "publish", retrain, index, client)
    add(index, photos[-1], client)
    retrain(index, client)
    assert [tally(photo) for photo in photos[:-1]] == [1] * 10
    assert not (index / "work").exists()


def test_compact_drops_it(photos, index, client):
    stopped(update, "publish", add, index, photos[-1], client)
    compact(index, client)
    assert not (index / "work").exists()


def test_nothing_stays_of_a_job_that_was_stopped_after_it_published(archive, index, client):
    write_photos(archive, range(3))
    stopped(leftovers, "finish", build, archive, index, client)
    assert (index / "work").exists()
    build(archive, index, client)
    assert not (index / "work").exists()
