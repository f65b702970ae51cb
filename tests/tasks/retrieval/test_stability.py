import numpy as np

from framesift.tasks.features.settings import FeatureSettings
from framesift.tasks.media.scan import scan_video
from framesift.tasks.retrieval.keyframe import describe
from framesift.tasks.retrieval.stability import stable
from tests.samples import encode_video, panning, textured


def test_regions_that_flicker_are_dropped_and_those_that_move_are_kept():
    frames = [np.pad(frame, ((40, 40), (0, 0), (0, 0))) for frame in panning(1, 50, speed=2)]
    for seed, frame in enumerate(frames, 100):
        frame[40:-40, 200:] = textured(seed, 120, 240)
    *_, (_, picture, neighbours) = scan_video(encode_video(frames), 1_000_000, neighbours=True)
    before = describe(picture, FeatureSettings())
    after = stable(before, picture, neighbours)
    x_before, x_after = before.xy[:, 0] * 320, after.xy[:, 0] * 320
    assert np.sum(x_after < 170) > 0.8 * np.sum(x_before < 170) > 100
    assert np.sum(x_after > 220) < 0.2 * np.sum(x_before > 220)
    assert stable(before, picture, ()) is before
