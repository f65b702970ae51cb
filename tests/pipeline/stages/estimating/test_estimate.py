import numpy as np
import pytest

from framesift.pipeline import build, plan
from framesift.pipeline.stages.estimating.forecast import draw
from framesift.tasks.errors import FramesiftError
from tests.pipeline.archives import give_fault, tally, write_photos
from tests.samples import panning, write_video


@pytest.mark.parametrize("seed", range(10))
def test_a_draw_stands_for_the_whole_however_uneven_the_sizes(seed):
    random = np.random.default_rng(seed)
    sizes, count = np.sort(random.lognormal(0, 3, random.integers(1, 300))), int(random.integers(2, 40))
    chosen = draw(sizes, count)
    assert len(chosen) == min(count, len(sizes)) and min(chosen.values()) >= 1
    assert sum(sizes[place] * weight for place, weight in chosen.items()) == pytest.approx(sizes.sum())


def test_a_plan_reads_a_sample_and_comes_near_the_build(archive, index, client):
    photos = write_photos(archive, range(60))
    for photo in photos:
        give_fault(photo, "none")
    write_video(archive / "clip.mp4", panning(99, 90, 160, 120), rate=10)
    planned = plan(archive, client)
    assert 6 <= sum(map(bool, map(tally, photos))) <= 24
    assert (planned["images"], planned["videos"], planned["skipped"]) == (60, 1, 60)
    assert planned["video_hours"] == 9 / 3600
    built = build(archive, index, client)
    for name in ("keyframes", "features", "bytes"):
        assert planned[name] == pytest.approx(built[name], rel=0.3)
    assert planned["peak_bytes"] > 2 * planned["bytes"] and planned["cpu_seconds"] > 0


def test_bad_files_do_not_stop_a_plan(archive, client):
    with pytest.raises(FramesiftError):
        plan(archive, client)
    (archive / "empty.mp4").touch()
    give_fault(write_photos(archive, [0])[0], "segfault")
    planned = plan(archive, client)
    assert (planned["images"], planned["videos"], planned["keyframes"]) == (1, 1, 0)
