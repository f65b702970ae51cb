from fractions import Fraction

import pytest

from tests.samples import panning, write_video

otio = pytest.importorskip("opentimelineio")
from framesift.pipeline.query.timeline import as_edl, as_otio, events  # noqa: E402

FILM, VIDEO = Fraction(24000, 1001), Fraction(30000, 1001)


def source(path, rate, timecode=None):
    def stamp(stream):
        if timecode:
            stream.metadata["timecode"] = timecode

    return str(write_video(path, panning(1, 10, 64, 48), rate=rate, setup=stamp))


def timecodes(edl):
    return [line.split()[4:] for line in edl.splitlines() if line[:3].isdigit()]


@pytest.mark.parametrize(
    ("rate", "timecode", "expected"),
    [
        (25, None, ["02:00:00:00", "02:00:01:00"]),
        (25, "10:00:00:05", ["12:00:00:05", "12:00:01:05"]),
        (5, None, ["01:59:52:19", "01:59:53:19"]),  # as a security camera's; counted at 23.976
        (FILM, "01:00:00:00", ["02:59:52:19", "02:59:53:19"]),  # 172,627 frames in
        (VIDEO, None, ["02:00:00;00", "02:00:01;00"]),  # 215,784 frames in
        (VIDEO, "01:00:00;00", ["03:00:00;00", "03:00:01;00"]),
        (VIDEO, "01:00:00:00", ["02:59:52:24", "02:59:53:24"]),
        (15, None, ["01:59:52:19", "01:59:53:19"]),
    ],
)
def test_an_edl_is_exact_two_hours_into_the_sources_own_timecode(rate, timecode, expected, tmp_path):
    edl = as_edl(events([(source(tmp_path / "a.mov", rate, timecode), 7200, 7201)]))
    assert timecodes(edl)[0][:2] == expected
    assert ("FCM: DROP FRAME" in edl) == (";" in expected[0])


@pytest.mark.parametrize("rate", [FILM, VIDEO])
def test_two_hours_of_shots_read_back_without_drift(rate, tmp_path):
    path = source(tmp_path / "a.mp4", rate)
    ranges = [
        (path, round(float(n * 997 / rate), 6), round(float((n + 1) * 997 / rate), 6)) for n in range(220)
    ]
    for text, options in (
        (as_edl(events(ranges)), {"adapter_name": "cmx_3600", "rate": float(rate)}),
        (as_otio(events(ranges)), {}),
    ):
        timeline = otio.adapters.read_from_string(text, **options)
        clips = timeline.find_clips()
        frames = [(clip.source_range.start_time.value, clip.source_range.duration.value) for clip in clips]
        assert frames == [(n * 997, 997) for n in range(220)]
        assert clips[-1].range_in_parent().start_time.to_seconds() == pytest.approx(ranges[-1][1])


def test_sources_of_other_rates_keep_their_timecode_and_get_reels_of_their_own(tmp_path):
    first = source(tmp_path / "reel one.mov", 25)
    second = source(tmp_path / "reel one\n002  é.mov", VIDEO, "05:00:00;00")
    found = events([(first, 0, 2), (second, 600.5, 602)])
    edl = as_edl(found)
    assert timecodes(edl) == [
        ["00:00:00:00", "00:00:02:00", "00:00:00:00", "00:00:02:00"],
        ["05:10:00:12", "05:10:02:00", "00:00:02:00", "00:00:03:13"],
    ]
    assert [line.split()[1] for line in edl.splitlines() if line[:3].isdigit()] == ["REELO001", "REELO002"]
    clips = otio.adapters.read_from_string(as_otio(found)).find_clips()
    assert [clip.source_range.start_time.rate for clip in clips] == [25, float(VIDEO)]
    assert clips[0].media_reference.target_url == (tmp_path / "reel one.mov").as_uri()
