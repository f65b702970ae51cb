import numpy as np
import pytest
from PIL import Image

from framesift.tasks.objects.regions import DIRECTIONS, find_regions
from framesift.tasks.objects.salience import salient_regions
from tests.tasks.objects.drawings import scene


@pytest.mark.parametrize("radius", [8, 14, 24])
def test_a_disc_is_found_at_its_place_and_size(radius):
    y, x = np.mgrid[:200, :300] + 0.5
    grey = np.where(np.hypot(x - 190, y - 80) < radius, 200, 60).astype(np.uint8)
    x, y, sigma = salient_regions(grey)[0] * np.sqrt(grey.size)
    assert (x, y) == pytest.approx((40, -20), abs=1.5)
    assert sigma == pytest.approx(radius / np.sqrt(2), rel=0.1)


@pytest.mark.parametrize(
    ("change", "view"),
    [(Image.Transpose.FLIP_LEFT_RIGHT, 1), (Image.Transpose.ROTATE_90, DIRECTIONS // 2)],
)
def test_a_view_is_what_the_changed_picture_would_give(change, view):
    grey = scene("kite", 0)
    views = find_regions(grey, rotation=True)
    changed = find_regions(np.asarray(Image.fromarray(grey).transpose(change)))
    assert changed.poses[0, 0, :3] == pytest.approx(views.poses[0, view, :3], abs=1e-3)
    assert np.abs(changed.looks[0, 0, :3] - views.looks[0, view, :3]).mean() < 0.5
    assert np.abs(changed.looks[0, 0, :3] - views.looks[0, 0, :3]).mean() > 2


@pytest.mark.parametrize("shape", [(1, 1), (1, 256), (256, 2), (90, 90)])
def test_a_blank_picture_of_any_shape_has_no_regions(shape):
    assert find_regions(np.full(shape, 99, np.uint8)).counts == [0]
