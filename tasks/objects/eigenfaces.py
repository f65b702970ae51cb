"""Eigenfaces (Turk and Pentland 1991): faces as points in the space of their principal components.

Grey levels say whether a picture is a face. Whose it is, the components of its gradients say much better.
"""

from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from framesift.tasks.arrays import Doubles, Floats, Int64s, UInt8s

ROWS, COLUMNS = 30, 24
_SHIFTS = list(product((1, 0, 2), repeat=2))  # into a face with a rim of one pixel; the first is none
_CELL, _DIRECTIONS = 4, 8  # in which gradients are pooled: pixels, and parts of a turn
_FOLDS = 5
_MOST_HELD_OUT = 400  # faces of a fold that are matched
_EVENNESS = 0.3  # of the mean variance within a person, added in every direction
_ALONG = 0.1  # the weight of distance within face space, far along which lie smooth shadings
_FACE_MARGIN = 1.1  # strangers lie a little farther from face space than known people
_NEARER = 0.7  # a known person's face is at most this part of a stranger's usual distance from the gallery,
_MOST_REFUSED = 0.1  # unless that would refuse more than this share of known people's faces


class Match(NamedTuple):
    person: int
    distances: Floats  # to each training face: 1 less the cosine
    strangeness: float  # the distance from face space
    reconstruction: Floats  # (ROWS × COLUMNS,)


class FaceSpace(NamedTuple):
    mean: Floats  # (pixels,)
    eigenfaces: Floats  # (components, pixels), orthonormal, strongest first
    centre: Floats  # (bins,): the mean of the gradients
    metric: Floats  # (bins, components): plays down the ways in which one person's faces differ
    gallery: Floats  # (faces, components): the training faces after `metric`, of length one
    people: Int64s  # (faces,)

    def match(self, face: Floats) -> Match:
        """Try the face a little shifted and mirrored too, as nobody faces the camera twice alike."""
        padded = np.pad(face, 1, "edge")
        poses = _mirrored(np.array([padded[y : y + ROWS, x : x + COLUMNS] for y, x in _SHIFTS]))
        levels = _levels(poses)
        weights = (levels - self.mean) @ self.eigenfaces.T
        reconstructions = self.mean + weights @ self.eigenfaces
        squares = ((levels - reconstructions) ** 2).sum(axis=1) + _ALONG * (weights**2).sum(axis=1)
        # Anything faint would lie near face space, were its distance not scaled up.
        strangeness = np.sqrt(squares / np.clip(levels.std(axis=1) / (self.mean.std() + 1e-6), 1e-3, 1))
        cosines = (_unit((_gradients(poses) - self.centre) @ self.metric) @ self.gallery.T).max(axis=0)
        person = int(self.people[cosines.argmax()])
        return Match(person, np.maximum(1 - cosines, 0), float(strangeness.min()), reconstructions[0])


def small_face(grey: UInt8s) -> Floats:
    """(ROWS, COLUMNS). The root evens out lighting."""
    return np.sqrt(cv2.resize(grey.astype(np.float32), (COLUMNS, ROWS), interpolation=cv2.INTER_AREA))


def fit_face_space(faces: Floats, people: Int64s, components: int) -> FaceSpace:
    both = _mirrored(faces)
    gradients = _gradients(both)
    centre, axes = _principal(gradients, components)
    weights = (gradients - centre) @ axes.T

    _, person, counts = np.unique(np.tile(people, 2), return_inverse=True, return_counts=True)
    means = np.zeros((len(counts), len(axes)))
    np.add.at(means, person, weights / counts[person, None])
    within = weights - means[person]
    variances, turn = np.linalg.eigh(within.T @ within / len(within))
    evening = (turn / np.sqrt(variances + _EVENNESS * variances.mean() + 1e-6)).astype(np.float32)
    gallery = _unit(weights[: len(faces)] @ evening)
    return FaceSpace(*_principal(_levels(both), components), centre, axes.T @ evening, gallery, people)


def fit_limits(faces: Floats, people: Int64s, components: int, rejection: float | None) -> Doubles:
    """The distances beyond which a face is an unknown person's, and a picture is not a face.

    Both come from held-out faces. Of those that are recognised, the share `rejection` lies beyond the first.
    By default, that limit follows how far they lie from other people's faces, as a stranger's would.
    """
    folds = np.argsort(np.argsort(people, kind="stable")) % _FOLDS
    recognised, strangers, strangeness = [], [], []
    for fold in np.unique(folds):
        space = fit_face_space(faces[folds != fold], people[folds != fold], components)
        for held_out in np.random.default_rng(0).permutation(np.flatnonzero(folds == fold))[:_MOST_HELD_OUT]:
            match = space.match(faces[held_out])
            if match.person == people[held_out]:
                recognised.append(match.distances.min())
            strangers.append(match.distances.min(where=space.people != people[held_out], initial=1))
            strangeness.append(match.strangeness)
    if rejection is None:
        unknown = max(_NEARER * float(np.median(strangers)), _beyond(recognised, 1 - _MOST_REFUSED))
    else:
        unknown = _beyond(recognised, 1 - rejection)
    return np.array([unknown, _FACE_MARGIN * _beyond(strangeness, 0.99)])


def _beyond(distances: list[float], share: float) -> float:
    """A quantile, with room to spare where few distances are known."""
    return float(np.quantile(distances, share)) * (1 + 4 / len(distances)) + 1e-4 if distances else np.inf


def _principal(vectors: Floats, count: int) -> tuple[Floats, Floats]:
    """The mean, and the leading axes as rows."""
    mean = vectors.mean(axis=0)
    return mean, np.linalg.svd(vectors - mean, full_matrices=False)[2][: min(count, len(vectors) - 1)]


def _mirrored(faces: Floats) -> Floats:
    """The faces, and then their mirror images."""
    return np.concatenate([faces, faces[:, :, ::-1]])


def _levels(faces: Floats) -> Floats:
    """(faces, pixels), each less its own brightness."""
    vectors = faces.reshape(len(faces), -1)
    return np.asarray(vectors - vectors.mean(axis=1, keepdims=True), np.float32)


def _gradients(faces: Floats) -> Floats:
    """(faces, bins): the root of the gradients' strength in each direction and cell."""
    dy, dx = np.gradient(faces[:, None], axis=(2, 3))
    strength = np.hypot(dx, dy) + 1e-6
    angles = np.linspace(0, 2 * np.pi, _DIRECTIONS, endpoint=False, dtype=np.float32)[:, None, None]
    along = np.maximum(dx * np.cos(angles) + dy * np.sin(angles), 0) / strength
    pooled = _cell_shares(ROWS) @ (np.square(along * along) * strength) @ _cell_shares(COLUMNS).T
    return np.asarray(np.sqrt(pooled).reshape(len(faces), -1), np.float32)


def _cell_shares(pixels: int) -> Floats:
    """(cells, pixels): a pixel is shared between the two cells nearest to it."""
    cells = pixels // _CELL
    centres = (np.arange(cells) + 0.5) * pixels / cells - 0.5
    return np.asarray(np.maximum(1 - np.abs(np.arange(pixels) - centres[:, None]) / _CELL, 0), np.float32)


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9), np.float32)
