"""Eigenfaces (Turk and Pentland 1991): faces as points in the space of their principal components."""

from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from framesift.tasks.arrays import Doubles, Floats, Int64s, UInt8s

ROWS, COLUMNS = 30, 24
_SHIFTS = list(product((1, 0, 2), repeat=2))  # into a face with a rim of one pixel; the first is none
_FOLDS = 5
_MOST_HELD_OUT = 400  # faces of a fold that are matched
_EVENNESS = 0.3  # of the mean variance within a person, added in every direction
_ALONG = 0.1  # the weight of distance within face space, far along which lie smooth shadings
_FACE_MARGIN = 1.1  # strangers lie a little farther from face space than known people


class Match(NamedTuple):
    person: int
    distance: float  # to that person's nearest training face: 1 less the cosine
    strangeness: float  # the distance from face space
    reconstruction: Floats  # (ROWS × COLUMNS,)


class FaceSpace(NamedTuple):
    mean: Floats  # (pixels,)
    eigenfaces: Floats  # (components, pixels), orthonormal, strongest first
    metric: Floats  # (components, components): plays down the ways in which one person's faces differ
    gallery: Floats  # (faces, components): the training faces after `metric`, of length one
    people: Int64s  # (faces,)

    def match(self, face: Floats) -> Match:
        """Try the face a little shifted and mirrored too, as nobody faces the camera twice alike."""
        padded = np.pad(face, 1, "edge")
        poses = _vectors(np.array([padded[y : y + ROWS, x : x + COLUMNS] for y, x in _SHIFTS]))
        poses = poses.reshape(-1, face.size)
        weights = (poses - self.mean) @ self.eigenfaces.T
        reconstructions = self.mean + weights @ self.eigenfaces
        squares = ((poses - reconstructions) ** 2).sum(axis=1) + _ALONG * (weights**2).sum(axis=1)
        # Anything faint would lie near face space, were its distance not scaled up.
        strangeness = np.sqrt(squares / np.clip(poses.std(axis=1) / (self.mean.std() + 1e-6), 1e-3, 1))
        cosines = (_unit(weights @ self.metric) @ self.gallery.T).max(axis=0)
        nearest = cosines.argmax()
        distance = max(1 - float(cosines[nearest]), 0)
        return Match(int(self.people[nearest]), distance, float(strangeness.min()), reconstructions[0])


def small_face(grey: UInt8s) -> Floats:
    """(ROWS, COLUMNS). The root evens out lighting."""
    return np.sqrt(cv2.resize(grey.astype(np.float32), (COLUMNS, ROWS), interpolation=cv2.INTER_AREA))


def fit_face_space(faces: Floats, people: Int64s, components: int) -> FaceSpace:
    vectors = _vectors(faces)
    mean = vectors.mean(axis=(0, 1))
    centred = (vectors - mean).reshape(-1, len(mean))
    eigenfaces = np.linalg.svd(centred, full_matrices=False)[2][: min(components, len(centred) - 1)]
    weights = (vectors - mean) @ eigenfaces.T

    _, person, counts = np.unique(people, return_inverse=True, return_counts=True)
    centres = np.zeros((len(counts), len(eigenfaces)))
    np.add.at(centres, person, weights.mean(axis=0) / counts[person, None])
    within = (weights - centres[person]).reshape(len(centred), -1)
    variances, axes = np.linalg.eigh(within.T @ within / len(within))
    metric = (axes / np.sqrt(variances + _EVENNESS * variances.mean() + 1e-6)).astype(np.float32)
    return FaceSpace(mean, eigenfaces, metric, _unit(weights[0] @ metric), people)


def fit_limits(faces: Floats, people: Int64s, components: int, rejection: float) -> Doubles:
    """The distances beyond which a face is an unknown person's, and a picture is not a face.

    Both come from held-out faces. Of those that are recognised, the share `rejection` lies beyond the first.
    """
    folds = np.argsort(np.argsort(people, kind="stable")) % _FOLDS
    recognised, strangeness = [], []
    for fold in np.unique(folds):
        space = fit_face_space(faces[folds != fold], people[folds != fold], components)
        for held_out in np.random.default_rng(0).permutation(np.flatnonzero(folds == fold))[:_MOST_HELD_OUT]:
            match = space.match(faces[held_out])
            if match.person == people[held_out]:
                recognised.append(match.distance)
            strangeness.append(match.strangeness)
    return np.array([_beyond(recognised, 1 - rejection), _FACE_MARGIN * _beyond(strangeness, 0.99)])


def _beyond(distances: list[float], share: float) -> float:
    """A quantile, with room to spare where few distances are known."""
    return float(np.quantile(distances, share)) * (1 + 4 / len(distances)) + 1e-4 if distances else np.inf


def _vectors(faces: Floats) -> Floats:
    """(2, faces, pixels): plain and mirrored, each less its own brightness."""
    vectors = np.array([faces, faces[:, :, ::-1]]).reshape(2, len(faces), -1)
    return np.asarray(vectors - vectors.mean(axis=2, keepdims=True), np.float32)


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9), np.float32)
