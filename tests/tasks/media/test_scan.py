import math
from functools import cache
from itertools import pairwise

import cv2
import numpy as np
import pytest

from framesift.tasks.media.scan import scan_video
from framesift.tasks.media.shots import join_shots
from tests.samples import dissolve, encode_video, fade, grey_of, panning, textured

PIXELS = 1_000_000


def scan(file, start=0.0, stop=math.inf):
    scanning = scan_video(file, PIXELS, start, stop)
    return list(scanning), scanning.part


def seconds(frames):
    return [time for time, *_ in scan(encode_video(frames))[0]]


def test_a_changing_picture_gets_a_keyframe_each_second():
    assert [int(time) for time in seconds(panning(1, 125, 160, 120))] == [0, 1, 2, 3, 4]


def test_the_sharpest_frame_is_chosen():
    frames = [frame if i in (7, 44) else cv2.blur(frame, (5, 1)) for i, frame in enumerate(panning(1, 50))]
    assert seconds(frames) == pytest.approx([7 / 25, 44 / 25])


def test_even_a_brief_shot_gets_a_keyframe():
    frames = [frame for seed in range(6) for frame in panning(seed, 4, 160, 120)]
    assert [round(time * 25) // 4 for time in seconds(frames)] == list(range(6))


def test_a_frame_blended_across_a_cut_is_no_keyframe():
    first, second = panning(1, 26), panning(2, 24)
    blend = cv2.addWeighted(first[-1], 0.7, second[0], 0.3, 0)
    assert 1.0 not in seconds([*first[:-1], blend, *second])


def test_no_keyframe_is_spent_on_black_or_repeated_frames():
    still = textured(1, 160, 120)
    (time,) = seconds([still * 0] * 75 + [still] * 200 + [still * 0] * 75)
    assert 3 <= time < 11


def test_snow_gets_one_keyframe_but_a_new_picture_in_every_frame_is_no_snow():
    snow = np.random.default_rng(0).integers(0, 256, (100, 120, 160, 1), np.uint8).repeat(3, 3)
    assert len(seconds([snow[0] * 0, *snow])) == 1
    assert len(seconds([textured(seed, 160, 120) for seed in range(100)])) >= 4


def test_a_blank_video_has_one_keyframe_as_a_blank_still_does():
    assert len(seconds([np.zeros((48, 64, 3), np.uint8)] * 100)) == 1


@pytest.mark.parametrize(("rows", "columns"), [(40, 0), (0, 48), (16, 32)])
def test_black_bars_are_cropped_and_coordinates_kept(rows, columns):
    boxed = np.pad(textured(1), ((rows, rows), (columns, columns), (0, 0)))
    ((_, picture, _),), _ = scan(encode_video([boxed] * 5))
    assert (picture.height, picture.width) == boxed.shape[:2]
    assert picture.region == (columns, rows, columns + 320, rows + 240)
    assert np.abs(picture.grey.astype(int) - grey_of(textured(1))).mean() < 4


def test_a_title_on_black_is_not_cropped():
    title = cv2.putText(np.zeros((240, 320, 3), np.uint8), "The End", (60, 130), 0, 1.5, (255, 255, 255), 3)
    assert scan(encode_video([title] * 5))[0][0].picture.region == (0, 0, 320, 240)


@cache
def long_film():
    """95 seconds at 10 frames a second, with transitions and a frozen stretch across the ends of blocks."""
    shots = [panning(seed, count, 96, 64) for seed, count in enumerate([130, 176, 200, 100, 262])]
    frozen = [shots[3][-1]] * 94
    return fade(dissolve(shots[0] + shots[1], shots[2], 12), shots[3] + frozen, 6) + shots[4]


@pytest.mark.parametrize(
    "encoding",
    [
        {"format": "mp4"},
        {"format": "mpegts", "options": {"x264-params": "open-gop=1"}},
        {"format": "avi"},
        {"format": "vob", "codec": "mpeg2video", "options": {"bf": "2", "qmax": "4"}},
        {"format": "matroska", "times": [i / 10 + 70 * (i > 200) for i in range(950)]},
    ],
    ids=lambda encoding: encoding["format"],
)
def test_any_split_into_ranges_equals_one_pass(encoding):
    file = encode_video(long_film(), rate=10, **encoding)
    whole, part = scan(file)
    assert len(part.boundaries) == 4
    for splits in [30, 60, 90, 300], sorted(np.random.default_rng(0).uniform(0, 95, 3)):
        ranges = [scan(file, start, stop) for start, stop in pairwise([0, *splits, math.inf])]
        assert join_shots(part for _, part in ranges) == join_shots([part])
        assert not any(part.lost for _, part in ranges)
        joined = [keyframe for keyframes, _ in ranges for keyframe in keyframes]
        assert [(k.time, k.picture.grey.tobytes()) for k in joined] == [
            (k.time, k.picture.grey.tobytes()) for k in whole
        ]
