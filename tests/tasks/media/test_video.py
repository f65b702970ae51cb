import re
from fractions import Fraction
from io import BytesIO

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from framesift.tasks.errors import UnreadableSourceError, UsageError
from framesift.tasks.media.probe import probe
from framesift.tasks.media.query import read_query
from framesift.tasks.media.scan import scan_video
from framesift.tasks.media.shots import join_shots
from tests.samples import encode_image, encode_video, grey_of, panning

PIXELS = 1_000_000
FILM = [*panning(1, 50, 160, 120), *panning(2, 50, 160, 120), *panning(3, 50, 160, 120)]
X265 = {"preset": "ultrafast", "x265-params": "log-level=none:pools=none:frame-threads=1:keyint=25:crf=18"}


def scan(file):
    scanning = scan_video(file, PIXELS)
    return list(scanning), scanning.part


def edges(part):
    return [shot.start for shot in join_shots([part])] + [part.end]


def frame_number(picture, frames=FILM):
    """Which of `frames` the picture shows; it must be close to it in tone too."""
    errors = [np.abs(picture.grey.astype(int) - grey_of(frame)).mean() for frame in frames]
    assert min(errors) < 5
    return int(np.argmin(errors))


def full_range(stream):
    stream.codec_context.color_range = 2


@pytest.mark.parametrize(
    "encoding",
    [
        {"format": "mp4"},
        {"format": "mp4", "setup": full_range},
        {"format": "mp4", "container_options": {"movflags": "frag_keyframe+empty_moov+delay_moov"}},
        {"format": "mpegts"},
        {"format": "h264"},
        {"format": "flv"},
        {"format": "avi", "codec": "mjpeg", "pix_fmt": "yuvj422p", "options": {"qmax": "3"}},
        {"format": "vob", "codec": "mpeg2video", "options": {"qmax": "3", "bf": "2"}},
        {"format": "mxf", "codec": "mpeg2video", "pix_fmt": "yuv422p", "options": {"qmax": "3"}},
        {"format": "matroska", "container_options": {"live": "1"}},
        {"format": "matroska", "codec": "ffv1", "pix_fmt": "bgr0"},
        {"format": "matroska", "codec": "ffv1", "pix_fmt": "gray16le"},
        {"format": "matroska", "codec": "libsvtav1", "options": {"preset": "12", "crf": "15"}},
        {"format": "mp4", "codec": "libx265", "pix_fmt": "yuv420p10le", "options": X265},
        {"format": "mov", "codec": "prores", "pix_fmt": "yuv422p10le"},
    ],
    ids=lambda encoding: "-".join(value for value in encoding.values() if isinstance(value, str)),
)
def test_every_encoding_gives_the_same_frames_at_the_same_times(encoding):
    file = encode_video(FILM, **encoding)
    keyframes, part = scan(file)
    assert edges(part) == pytest.approx([0, 2, 4, 6], abs=0.002)
    assert not part.lost
    assert [frame_number(picture) for _, picture, _ in keyframes] == [
        round(time * 25) for time, *_ in keyframes
    ]
    assert [frame_number(read_query(file, PIXELS, at=at)) for at in (0, 1.99, 3.32, 5.99)] == [0, 49, 83, 149]


def test_times_come_from_timestamps():
    times = np.cumsum(np.random.default_rng(0).choice([0.02, 0.04, 0.1], len(FILM))).round(3)
    for format in "mp4", "matroska", "mpegts":
        file = encode_video(FILM, format, times=list(times + 100))
        assert scan(file)[1].boundaries == pytest.approx(times[[50, 100]] - times[0], abs=0.002)
        assert probe(file).duration == pytest.approx(times[-1], abs=0.5)
        assert frame_number(read_query(file, PIXELS, at=times[77] - times[0] + 0.01)) == 77


def test_frames_that_an_edit_list_hides_are_not_played():
    file = encode_video(FILM, times=[i / 25 - 1 for i in range(len(FILM))])
    assert scan(file)[1].boundaries == pytest.approx([1, 3])
    assert frame_number(read_query(file, PIXELS, at=0)) == 25


def test_a_file_with_no_stated_duration_is_measured():
    file = encode_video(FILM, "matroska", container_options={"live": "1"})
    assert probe(file).duration == pytest.approx(6, abs=0.2)


def test_a_recording_that_begins_between_keyframes_is_whole():
    data = encode_video(FILM, "mpegts").getvalue()
    with av.open(BytesIO(data)) as container:
        packets = [(packet.pos, packet.pts / 90_000) for packet in container.demux() if packet.size]
    keyframes, part = scan(BytesIO(data[: packets[0][0]] + data[packets[25][0] :]))
    skipped = packets[25][1] - packets[0][1]
    assert edges(part) == pytest.approx([0, 4 - skipped, 6 - skipped], abs=0.1)
    assert frame_number(keyframes[0].picture) >= 50
    assert not part.lost


def test_appended_recordings_play_on_through_a_new_clock_and_size():
    larger = panning(4, 50, 320, 180)
    file = BytesIO(encode_video(FILM, "mpegts").getvalue() + encode_video(larger, "mpegts").getvalue())
    assert probe(file).duration is None
    keyframes, part = scan(file)
    assert edges(part) == pytest.approx([0, 2, 4, 6, 8])
    assert frame_number(keyframes[-1].picture, larger) == round(keyframes[-1].time * 25) - 150
    assert frame_number(read_query(file, PIXELS, at=7), larger) == 25


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_the_display_matrix_is_applied(turns, mirrored):
    file = encode_video(
        FILM[:2], setup=lambda stream: stream.set_display_rotation(90 * turns, hflip=mirrored)
    )
    shown = np.rot90(FILM[0], turns)[:, :: -1 if mirrored else 1]
    picture = read_query(file, PIXELS)
    assert (picture.height, picture.width) == picture.preview.shape[:2] == shown.shape[:2]
    assert frame_number(picture, [shown]) == 0
    assert frame_number(read_query(file, PIXELS, box=(10, 20, 60, 100)), [shown[20:100, 10:60]]) == 0


def anamorphic(stream):
    stream.codec_context.sample_aspect_ratio = Fraction(2)


def test_pixels_are_made_square():
    picture = read_query(encode_video(FILM[:2], setup=anamorphic), PIXELS)
    assert (picture.width, picture.height, picture.preview.shape) == (320, 120, (96, 256, 3))
    assert frame_number(picture, [cv2.resize(FILM[0], (320, 120))]) == 0


@pytest.mark.parametrize(("codec", "width"), [("libx264", 320), ("mpeg2video", 265)])  # its widest is 2.21:1
def test_a_change_of_pixel_aspect_is_followed(codec, width):
    narrow = encode_video(FILM[:50], "mpegts", codec=codec)
    wide = encode_video(FILM[50:100], "mpegts", codec=codec, setup=anamorphic)
    keyframes, _ = scan(BytesIO(narrow.getvalue() + wide.getvalue()))
    assert {(time > 1.99, picture.width) for time, picture, _ in keyframes} == {(False, 160), (True, width)}


def test_interlaced_frames_show_no_comb():
    combed = FILM[0].copy()
    combed[1::2] = FILM[8][1::2]
    file = encode_video([combed] * 3, options={"flags": "+ildct", "x264-params": "tff=1"})
    grey = read_query(file, PIXELS).grey.astype(int)
    assert np.abs(grey[1:] - grey[:-1]).mean() < np.abs(grey[2:] - grey[:-2]).mean()


@pytest.mark.parametrize("format", ["GIF", "WEBP", "PNG", "AVIF"])
def test_an_animation_is_a_video(format):
    first, *rest = (Image.fromarray(grey_of(frame)) for frame in FILM[40:60])
    file = encode_image(first, format, save_all=True, append_images=rest, duration=[50] * 10 + [100] * 10)
    keyframes, part = scan(file)
    assert edges(part) == pytest.approx([0, 0.5, 1.5])
    assert {frame_number(picture) // 50 for _, picture, _ in keyframes} == {0, 1}
    assert frame_number(read_query(file, PIXELS, at=1.05)) == 55


def position_of(data, time):
    with av.open(BytesIO(data)) as container:
        packets = [packet for packet in container.demux() if packet.size]
    return packets[round(time * 25)].pos


@pytest.mark.parametrize("format", ["mp4", "mpegts", "matroska", "avi"])
def test_damage_costs_only_the_range_that_it_names(format):
    data = bytearray(encode_video(FILM, format, options={"g": "25"}).getvalue())
    start, stop = position_of(data, 2.3) + 9, position_of(data, 3.5)
    data[start:stop] = bytes(stop - start)
    keyframes, part = scan(BytesIO(data))
    ((lost_from, lost_until),) = part.lost
    assert 1.9 < lost_from < 2.5 and 3.3 < lost_until < 4.7
    assert {0, 1, 4, 5} <= {int(time) for time, *_ in keyframes}


@pytest.mark.parametrize(
    "options", [{"format": "matroska"}, {"format": "avi"}, {"format": "mxf", "codec": "mpeg2video"}]
)
def test_a_truncated_video_names_its_lost_end(options):
    data = encode_video(FILM, **options).getvalue()
    keyframes, part = scan(BytesIO(data[: position_of(data, 3) + 20]))
    assert part.lost[-1] == pytest.approx((3, 6), abs=0.25)
    assert len(keyframes) >= 3


@pytest.mark.parametrize("format", ["mpegts", "matroska"])
def test_one_wild_timestamp_shifts_nothing(format):
    file = BytesIO()
    with (
        av.open(encode_video(FILM, format, options={"bf": "0"})) as source,
        av.open(file, "w", format) as output,
    ):
        stream = output.add_stream_from_template(source.streams.video[0])
        for number, packet in enumerate(packet for packet in source.demux() if packet.size):
            packet.dts, packet.pts = packet.pts, packet.pts + (number == 70) * int(20 / packet.time_base)
            packet.stream = stream
            output.mux(packet)
    _, part = scan(file)
    assert part.boundaries == pytest.approx([2, 4])
    assert part.lost[0] == pytest.approx((2.8, 2.85), abs=0.1)


@pytest.mark.parametrize(("cluster", "damage", "lost"), [(0, b"\x01\x82", (0, 2)), (1, b"\x82\xf0", (2, 4))])
def test_a_damaged_matroska_cluster_costs_only_its_own_range(cluster, damage, lost):
    options = {"cluster_time_limit": "1990", "write_crc32": "0"}
    data = bytearray(encode_video(FILM, "matroska", container_options=options).getvalue())
    start = [found.end() for found in re.finditer(b"\x1f\x43\xb6\x75", data)][cluster]
    stamp = data.index(b"\xe7", start + 2) + 1  # the length and the value of the cluster's timestamp
    data[stamp : stamp + 2] = damage
    _, part = scan(BytesIO(data))
    assert part.end == pytest.approx(6)
    assert part.lost == (pytest.approx(lost, abs=0.15),)


def test_a_video_without_its_index_is_unreadable():
    with pytest.raises(UnreadableSourceError, match="header is lost"):
        scan(BytesIO(encode_video(FILM).getvalue()[:-4000]))


@pytest.mark.parametrize("at", [-1, 6.1, 1e12, float("nan")])
def test_a_moment_outside_the_video_is_refused(at):
    with pytest.raises(UsageError, match=r"moment|ends at 6 s"):
        read_query(encode_video(FILM), PIXELS, at=at)
