import pytest

from framesift.pipeline import add, build
from framesift.pipeline.cluster import retries
from framesift.tasks.errors import FramesiftError
from tests.pipeline.archives import contents, failures, give_fault, tally, write_photos


@pytest.mark.parametrize(
    ("fault", "reason", "tried_again"),
    [
        ("segfault", "crashed (Segmentation fault", False),
        ("hang", "no progress for 1 s", False),
        ("bad sector", "Input/output error", True),
        ("forbidden", "Permission denied", True),
    ],
)
def test_a_bad_file_costs_only_itself(archive, index, client, fault, reason, tried_again):
    photos = write_photos(archive, range(6))
    give_fault(photos[2], fault)
    assert build(archive, index, client, timeout=1)["images"] == 5
    assert list(failures(index)) == ["2.jpg"]
    assert reason in failures(index)["2.jpg"]
    give_fault(photos[2], "none")
    assert build(archive, index, client)["images"] == 5 + tried_again
    assert add(index, photos[2], client)["images"] == 6


def test_passing_faults_are_not_held_against_a_file(tmp_path, archive, index, client):
    photos = write_photos(archive, range(20))
    build(archive, tmp_path / "calm", client)
    faults = {"kill": 2, "unreachable": 1, "bad sector": 1, "stall": 1}
    for photo, (fault, times) in zip(photos, faults.items(), strict=False):
        give_fault(photo, fault, times)
    build(archive, index, client, timeout=1)
    assert all(tally(photo) > 1 for photo in photos[:4])
    assert failures(index) == {}
    assert contents(index) == contents(tmp_path / "calm")


def test_an_outage_is_waited_out(archive, index, client, monkeypatch, caplog):
    build(write_photos(archive, range(12)), index, client)
    monkeypatch.setattr(retries, "OUTAGE_SECONDS", 600)
    monkeypatch.setattr(retries, "_OUTAGE_PAUSE", 0.01)
    photo, _ = write_photos(archive, [12, 13])
    give_fault(photo, "unreachable", 3 * (1 + len(retries.PAUSES)))
    assert (add(index, archive, client)["images"], failures(index)) == (14, {})
    assert caplog.text.count("Waiting up to 10 minutes") == 1


def test_storage_that_stays_away_stops_the_job_and_spares_the_index(archive, index, client):
    build(write_photos(archive, range(2)), index, client)
    before, (photo, _) = contents(index), write_photos(archive, [2, 3])
    give_fault(photo, "unreachable")
    with pytest.raises(FramesiftError, match=r"Cannot read .*2\.jpg.*again to resume"):
        add(index, archive, client)
    assert (contents(index), failures(index)) == (before, {})
