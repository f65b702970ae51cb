"""What the index keeps of a picture."""

from typing import NamedTuple

import numpy as np

from framesift.tasks.arrays import Floats, UInt8s
from framesift.tasks.features.settings import FeatureSettings
from framesift.tasks.features.sift import sift
from framesift.tasks.picture import Picture


class Described(NamedTuple):
    """A picture's features, strongest first. Lengths are fractions of the original's longer side."""

    xy: Floats  # (n, 2), from the outer top left corner
    scale: Floats
    angle: Floats
    descriptors: UInt8s


def describe(picture: Picture, settings: FeatureSettings) -> Described:
    features = sift(picture.grey, settings)
    corners = np.reshape(picture.region, (2, 2)) / max(picture.width, picture.height)
    pixel = (corners[1] - corners[0]) / picture.grey.shape[::-1]
    xy = corners[0] + (features.xy + 0.5) * pixel
    scale = features.scale * np.sqrt(pixel.prod())
    return Described(xy.astype(np.float32), scale.astype(np.float32), features.angle, features.descriptors)
