"""OpenCV's SIFT."""

import cv2
import numpy as np

from tests.benchmarks.peers.settings import FEATURES


def opencv_sift(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Positions and descriptors."""
    points, descriptors = cv2.SIFT_create(FEATURES).detectAndCompute(grey, None)
    if not points:
        return np.empty((0, 2), np.float32), np.empty((0, 128), np.float32)
    return cv2.KeyPoint_convert(points), descriptors


def root_sift(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    xy, descriptors = opencv_sift(grey)
    return xy, np.sqrt(descriptors / np.maximum(descriptors.sum(axis=1, keepdims=True), 1))
