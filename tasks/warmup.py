"""Compile a build's kernels before the workers of a machine race to."""

from contextlib import ExitStack, suppress

import numpy as np
from filelock import FileLock

from framesift.tasks.features.settings import FeatureSettings
from framesift.tasks.kernels.compiler import cache_folder
from framesift.tasks.picture import Picture
from framesift.tasks.retrieval.inversion import invert
from framesift.tasks.retrieval.keyframe import describe
from framesift.tasks.vocabulary.training import train


def compile_kernels(settings: FeatureSettings) -> None:
    """Index a tiny picture, which compiles every kernel or loads it from the cache."""
    grey = np.random.default_rng(0).integers(0, 256, (8, 8), np.uint8).repeat(6, axis=0).repeat(6, axis=1)
    with ExitStack() as stack:
        with suppress(OSError):  # a folder that can't hold the lock holds no cache to race for
            stack.enter_context(FileLock(cache_folder() / "lock"))
        described = describe(Picture(grey, (0, 0, 48, 48), 48, 48, np.dstack([grey] * 3)), settings)
        invert([described], train([described.descriptors], words=4))
