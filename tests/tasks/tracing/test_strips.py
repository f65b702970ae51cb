from io import BytesIO

import numpy as np
import pytest

from framesift.tasks.media.playback import open_video
from framesift.tasks.tracing.strips import Reel, Strip
from tests.samples import encode_video, panning


@pytest.mark.parametrize("seekable", [True, False])
def test_a_reel_gives_the_frames_of_one_pass_in_any_order_of_asking(seekable):
    times = [i / 5 + 20 * (i > 150) for i in range(300)]  # one frame stays for 20 s
    data = encode_video(panning(1, 300, 64, 48), "matroska", times=times, options={"g": "10"})
    starts = []

    def play(start):
        starts.append(start)
        with open_video(BytesIO(data.getvalue())) as video:
            yield from video.frames(start)

    whole, reel = Strip.of(play(0.0), 192), Reel(play, seekable)
    for start in np.arange(0, 85, 2.0):
        reel.between(start, start + 2)
    assert starts == [0, 0]  # going forwards needs no seek
    for start in np.random.default_rng(0).uniform(-2, 90, 30):
        strip = reel.between(start, start + 1.3)
        first, last = whole.showing(np.array([start, start + 1.3]))
        assert np.array_equal(strip.times, whole.times[first : last + 1])
        assert np.array_equal(strip.greys, whole.greys[first : last + 1])
