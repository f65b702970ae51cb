"""The index that most people would write: OpenCV's SIFT, faiss, SciPy and RANSAC."""

from pathlib import Path
from typing import NamedTuple

import cv2
import faiss
import numpy as np
from scipy import sparse

from tests.benchmarks.datasets import Dataset, Query, mean_average_precision, read_grey
from tests.benchmarks.measure import Run, Stopwatch
from tests.benchmarks.peers.opencv import root_sift
from tests.benchmarks.peers.settings import ROUNDS, SAMPLES_PER_WORD, VERIFIED, words_for

HNSW_LINKS = 32
INLIER_PIXELS = 8.0
MAX_PAIRS_PER_WORD = 4  # repeated texture would drown RANSAC in false pairs


class Quantised(NamedTuple):
    xy: np.ndarray
    words: np.ndarray  # sorted


class Baseline:
    def __init__(self, pictures: list[Path], watch: Stopwatch) -> None:
        self.pictures = pictures
        with watch("features"):
            features = [root_sift(read_grey(path)) for path in pictures]
        with watch("vocabulary"):
            self.vocabulary = train(np.concatenate([descriptors for _, descriptors in features]))
        with watch("inversion"):
            self.quantised = [self.quantise(*each) for each in features]
            counts = sparse.vstack([self.count(each.words) for each in self.quantised]).tocsr()
            self.idf = np.log(len(pictures) / np.maximum((counts > 0).sum(axis=0), 1))
            weights = counts * self.idf
            norms = np.sqrt(weights.power(2).sum(axis=1))
            self.inverted = (weights / np.maximum(norms, 1e-9)[:, None]).T.tocsr()

    def quantise(self, xy: np.ndarray, descriptors: np.ndarray) -> Quantised:
        words = self.vocabulary.search(descriptors, 1)[1][:, 0]
        order = np.argsort(words)
        return Quantised(xy[order], words[order])

    def count(self, words: np.ndarray) -> sparse.csr_array:
        return sparse.csr_array(np.bincount(words, minlength=self.vocabulary.ntotal)[None])

    def search(self, query: Query) -> list[Path]:
        asked = self.quantise(*root_sift(read_grey(query.path, query.box)))
        scores = ((self.count(asked.words) * self.idf) @ self.inverted).toarray()[0]
        ranked = np.argsort(-scores)
        inliers = np.zeros(len(ranked))
        inliers[:VERIFIED] = [count_inliers(asked, self.quantised[i]) for i in ranked[:VERIFIED]]
        return [self.pictures[i] for i in ranked[np.argsort(-inliers, kind="stable")]]


def train(descriptors: np.ndarray) -> faiss.Index:
    clustering = faiss.Clustering(128, words_for(len(descriptors)))
    clustering.niter = ROUNDS
    clustering.min_points_per_centroid = 1
    clustering.max_points_per_centroid = SAMPLES_PER_WORD
    centres = faiss.IndexHNSWFlat(128, HNSW_LINKS)
    clustering.train(descriptors, centres)
    return centres


def count_inliers(asked: Quantised, found: Quantised) -> int:
    """Inliers of an affine map between the features that share a word."""
    starts = np.searchsorted(found.words, asked.words)
    counts = np.searchsorted(found.words, asked.words, "right") - starts
    counts[counts * np.bincount(asked.words)[asked.words] > MAX_PAIRS_PER_WORD] = 0
    a = np.repeat(np.arange(len(counts)), counts)
    if len(a) < 4:
        return 0
    b = starts[a] + np.arange(len(a)) - np.searchsorted(a, a)
    _, mask = cv2.estimateAffine2D(asked.xy[a], found.xy[b], ransacReprojThreshold=INLIER_PIXELS)
    return int(mask.sum())


def run(dataset: Dataset) -> Run:
    build, queries = Stopwatch(), Stopwatch()
    index = Baseline(dataset.pictures, build)
    with queries("all"):
        rankings = [index.search(query) for query in dataset.queries]
    return Run(dict(build), queries["all"] / len(rankings), mean_average_precision(rankings, dataset.queries))
