import cv2
import numpy as np
import pytest

from framesift.tasks.media.scan import scan_video
from tests.samples import dissolve, encode_video, fade, panning

FIRST, SECOND = panning(1, 90, 192, 108), panning(2, 90, 192, 108)
BLACK = np.zeros_like(FIRST[0])


def boundaries(frames, rate=25):
    scan = scan_video(encode_video(frames, rate=rate), None)
    assert not list(scan)
    assert scan.part.boundaries == pytest.approx([frame / rate for frame in scan.boundary_frames], abs=1e-5)
    return scan.boundary_frames


def with_logo(frames):
    return [cv2.putText(frame.copy(), "TV", (160, 20), 0, 0.6, (255, 255, 255), 2) for frame in frames]


@pytest.mark.parametrize("rate", [1, 25, 60])
def test_cuts_are_frame_exact(rate):
    assert boundaries([*FIRST[:30], *SECOND[:4], *panning(3, 30, 192, 108)], rate) == [30, 34]


def test_a_cut_is_found_amid_fast_motion_and_in_the_dark():
    assert boundaries([*panning(1, 30, 192, 108, speed=12), *panning(2, 30, 192, 108, speed=12)]) == [30]
    assert boundaries([frame // 8 for frame in FIRST + SECOND]) == [90]


def test_motion_with_repeated_frames_is_no_cut():
    assert boundaries([frame for frame in panning(1, 30, 192, 108, speed=14) for _ in range(2)]) == []


@pytest.mark.parametrize(
    "flash", [[1], [1, 1], [0.5, 0.5, 0.5], [1, 0.7, 0.4, 0.2], [0.5, 1, 0.5], [1, 0, 1]]
)
@pytest.mark.parametrize("level", [0, 255])
def test_a_flash_is_no_cut(flash, level):
    lit = [
        cv2.addWeighted(frame, 1 - share, frame, 0, level * share)
        for frame, share in zip(FIRST[40:], flash, strict=False)
    ]
    assert boundaries([*FIRST[:40], *lit, *FIRST[40 + len(lit) :]]) == []


def test_a_light_switched_on_is_no_cut():
    assert boundaries([frame // 2 for frame in FIRST[:40]] + FIRST[40:]) == []


@pytest.mark.parametrize("length", [1, 3, 12, 25, 50])
def test_a_dissolve_is_one_boundary(length):
    (boundary,) = boundaries(dissolve(FIRST, SECOND, length))
    assert 90 - length <= boundary <= 90


@pytest.mark.parametrize("edit", [list, with_logo])
@pytest.mark.parametrize(("length", "hold", "level"), [(4, 0, 0), (12, 0, 255), (25, 0, 0), (12, 25, 0)])
def test_a_fade_is_one_boundary(length, hold, level, edit):
    (boundary,) = boundaries(edit(fade(FIRST, SECOND, length, hold, level)))
    assert 90 - length <= boundary <= 90 + hold + length


def test_a_videos_own_fades_in_and_out_divide_nothing():
    assert boundaries(dissolve(dissolve([BLACK] * 20, FIRST, 15), [BLACK] * 20, 15)) == []


def test_a_long_blank_is_a_shot_wherever_it_lies_and_however_noisy():
    random = np.random.default_rng(0)
    black = [random.normal(16, 5, (108, 192, 1)).clip(0).astype(np.uint8).repeat(3, 2) for _ in range(100)]
    film = [*black[:15], *FIRST, *black, *SECOND[:20], *black[:15]]  # the gap is from 21 s to 41 s
    assert boundaries(film, rate=5) == [15, 105, 205, 225]
