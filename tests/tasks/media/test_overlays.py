import cv2
import numpy as np
import pytest

from framesift.tasks.media.scan import scan_video
from tests.samples import encode_video, grey_of, panning, textured

LOGO = np.s_[10:70, 240:310]
ELSEWHERE = np.s_[90:, :]


def with_logo(frames, opacity=1.0, place=LOGO):
    marked = [frame.copy() for frame in frames]
    for frame in marked:
        frame[place] = cv2.addWeighted(frame[place], 1 - opacity, textured(9)[place], opacity, 0)
    return marked


def survival(frames, part, rate=25, **scanning):
    """For each keyframe, the share of the fine detail of `part` that is left."""
    shares = []
    for time, picture, _ in scan_video(encode_video(frames, rate=rate), 1_000_000, **scanning):
        pair = picture.grey, grey_of(frames[round(time * rate)])
        left, whole = (cv2.Laplacian(grey, cv2.CV_32F)[part].std() for grey in pair)
        shares.append(left / whole)
    return shares


@pytest.mark.parametrize("opacity", [1, 0.75])
def test_a_logo_on_every_shot_is_painted_out_and_nothing_else(opacity):
    frames = with_logo([frame for seed in range(3) for frame in panning(seed, 30)], opacity)
    assert max(survival(frames, LOGO)) < 0.45
    assert min(survival(frames, ELSEWHERE)) > 0.85


def test_a_subject_before_changing_backdrops_is_kept_but_not_a_watermark():
    backdrops = [frame for seed in range(3) for frame in panning(seed, 30)]
    subject, watermark = np.s_[80:170, 110:200], np.s_[105:135, 60:260]
    assert min(survival(with_logo(backdrops, place=subject), subject)) > 0.85
    assert max(survival(with_logo(backdrops, place=watermark), watermark)) < 0.45


def test_a_logo_is_known_in_a_range_in_which_nothing_moves():
    frames = with_logo([textured(1)] * 200 + [textured(2)] * 100)
    assert max(survival(frames, LOGO, rate=2, start=30, stop=60)) < 0.3


def test_a_video_in_which_nothing_moves_keeps_everything():
    assert min(survival(with_logo([textured(1)] * 75), LOGO)) > 0.85


def test_a_page_that_fills_up_keeps_its_heading():
    assert min(survival(with_logo([np.full_like(textured(1), 200)] * 30 + [textured(1)] * 30), LOGO)) > 0.85


def test_a_rock_amid_waves_is_no_logo():
    random = np.random.default_rng(0)
    sea = cv2.blur(textured(1), (41, 41))
    waves = [cv2.resize(random.integers(0, 60, (80, 107, 3), np.uint8), (320, 240)) for _ in range(75)]
    assert min(survival(with_logo([cv2.add(sea, ripple) for ripple in waves]), LOGO)) > 0.85


def test_an_object_in_the_same_place_in_a_few_shots_is_kept():
    shots = [panning(seed, 30) for seed in range(5)]
    frames = [*with_logo(shots[0]), *shots[1], *shots[2], *with_logo(shots[3]), *shots[4]]
    assert min(survival(frames, LOGO)) > 0.85
