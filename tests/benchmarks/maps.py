"""Embeddings, clusters and the classifiers of Vlachos et al.

python -m tests.benchmarks.maps DATA [--only manifolds separated classifiers scenes scale] [--keep FOLDER]
"""

import argparse
import os
import shutil
import tempfile
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np
from scipy.io import loadmat
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import pdist, squareform
from scipy.stats import spearmanr
from sklearn import datasets
from sklearn.decomposition import KernelPCA
from sklearn.manifold import trustworthiness
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler

from framesift.pipeline import build, cluster_keyframes, fit_embedding
from framesift.tasks.maps import vlachos
from framesift.tasks.maps.settings import ClusterMethod, EmbeddingMethod
from tests.benchmarks.datasets import read_grey
from tests.benchmarks.report import at_least, at_most, duration, say, table, verdict
from tests.benchmarks.scale import corpus

OVER = "words", "pyramids", "pixels"
DIMENSIONS = range(2, 11)


def manifolds(data: Path) -> None:
    say("## Manifolds")
    roll, along = datasets.make_swiss_roll(6000, noise=0.05, random_state=0)
    frey = loadmat(data / "faces" / "frey_rawface.mat")["ff"].T

    def row(method: str) -> list[str]:
        flat = fit_embedding(roll, method=method, sample=1500).coordinates
        # A flat map may lie at any angle, so take its best direction for each coordinate of the sheet.
        basis = np.c_[flat, np.ones(len(flat))]
        length, width = (
            spearmanr(basis @ np.linalg.lstsq(basis, truth)[0], truth)[0] for truth in (along, roll[:, 1])
        )
        figures = length, width, trustworthiness(roll[-2000:], flat[-2000:], n_neighbors=12)
        goal = at_least(length, 0.99) if method in ("lle", "isomap") else ""
        faces = fit_embedding(frey, method=method).trustworthiness
        return [method, *(f"{figure:.3f}" for figure in figures), goal, f"{faces:.3f}"]

    say(
        "A Swiss roll of 6,000 points, fitted on 1,500: rank correlation with the place along and across "
        "the roll. Trustworthiness is at 12 neighbours, in 2 dimensions."
    )
    table(
        ["Method", "Along", "Across", "Trustworthiness", "Target, along", "Frey faces: trustworthiness"],
        map(row, get_args(EmbeddingMethod)),
    )


def separated() -> None:
    say("## Well-separated clusters")
    say(
        "Gaussian clusters whose centres lie in a plane: the relative error of the distances between "
        "their means in a map of 2 dimensions, at the map's best scale. The mean of 5 layouts."
    )

    def literal(points: np.ndarray) -> np.ndarray:
        """Six nearest and six farthest, without our direct distances between separate clusters."""
        distances = squareform(pdist(points))
        ranks = distances.argsort().argsort()
        paths = shortest_path(distances * ((ranks <= 6) | (ranks >= len(points) - 6)), directed=False)
        return KernelPCA(2, kernel="precomputed", random_state=0).fit_transform(-0.5 * paths**2)

    def error(method: str, clusters: int, width: int, seed: int) -> float:
        random = np.random.default_rng(seed)
        cells = np.divmod(random.choice(36, clusters, replace=False), 6)
        plane = np.linalg.qr(random.normal(size=(width, 2)))[0]
        centres = 6 * np.sqrt(width) * np.transpose(cells) @ plane.T
        spreads = random.uniform(0.3, 1.2, clusters)
        points, labels = datasets.make_blobs(600, centers=centres, cluster_std=spreads, random_state=seed)
        flat = literal(points) if method == "literal" else fit_embedding(points, method=method).coordinates
        truth, found = (
            pdist([own[labels == n].mean(axis=0) for n in range(clusters)]) for own in (points, flat)
        )
        return np.linalg.norm(found * (found @ truth) / (found @ found) - truth) / np.linalg.norm(truth)

    def row(clusters: int, width: int) -> list[object]:
        plain, bare, far = (
            np.mean([error(method, clusters, width, seed) for seed in range(5)])
            for method in ("isomap", "literal", "far-isomap")
        )
        return [
            clusters,
            width,
            f"{plain:.2%}",
            f"{bare:.2%}",
            f"{far:.2%}",
            verdict(far < plain, "less than Isomap"),
        ]

    cases = (4, 3), (4, 50), (12, 3), (12, 50)
    table(
        ["Clusters", "Dimensions", "Isomap", "Nearest and farthest links alone", "far-isomap", "Target"],
        (row(*case) for case in cases),
    )


def classifiers(data: Path) -> None:
    say("## WeightedIso and Iso+Ada")
    say("Accuracy in percent, with half to train and 5 neighbours, by the dimensions of the embedding.")

    def halves(vectors: np.ndarray, labels: np.ndarray, scale: bool = True) -> list[np.ndarray]:
        train, test, *rest = train_test_split(vectors, labels, test_size=0.5, stratify=labels, random_state=0)
        return [*map(StandardScaler(with_std=scale).fit(train).transform, (train, test)), *rest]

    faces = sorted(
        path for path in (data / "faces" / "orl").rglob("*") if path.is_file() and path.stem.isdecimal()
    )
    pixels, people = (
        np.array([read_grey(path).ravel() for path in faces]),
        np.array([path.parent.name for path in faces]),
    )
    odd = np.array([int(path.stem) % 2 == 1 for path in faces])
    sets = {
        "Iris": halves(*datasets.load_iris(return_X_y=True)),
        "Wine": halves(*datasets.load_wine(return_X_y=True)),
        "Breast cancer": halves(*datasets.load_breast_cancer(return_X_y=True)),
        "Digits": halves(*datasets.load_digits(return_X_y=True), scale=False),
        "ORL pixels": [pixels[odd], pixels[~odd], people[odd], people[~odd]],
    }

    def rows():
        for name, (train, test, known, truth) in sets.items():
            plain = [
                KNeighborsClassifier(k, weights="distance").fit(train, known).score(test, truth)
                for k in (1, 5)
            ]
            for title, method in ("WeightedIso", vlachos.weighted_iso), ("Iso+Ada", vlachos.iso_ada):
                scores = [
                    np.mean(vlachos.predict(method(train, known, d), test)[0] == truth) for d in DIMENSIONS
                ]
                yield [
                    f"{name} ({train.shape[1]:,})",
                    title,
                    *(f"{100 * score:.1f}" for score in scores + plain),
                ]

    table(["Set (dimensions)", "Method", *map(str, DIMENSIONS), "Full, 1-NN", "Full, 5-NN"], rows())


def scenes(data: Path, folder: Path) -> None:
    say("## Clusters of scenes")
    say("The 1,500 training pictures of scene15, with k = 15: purity by class.")
    index = folder / "scenes.idx"
    build(data / "scene15" / "train", index, settings={"preset": "fast"})

    def row(method: str) -> list[str]:
        found = (cluster_keyframes(index, method=method, over=over, k=15) for over in OVER)
        return [method, *(f"{summary['purity']:.3f} ({summary['clusters']} clusters)" for summary in found)]

    table(["Method", *OVER], map(row, get_args(ClusterMethod)))


def scale(data: Path, folder: Path, keyframes: int) -> None:
    say(f"## {keyframes:,} keyframes")
    say("Each command has its defaults and all cores, and draws its pictures. The first also encodes.")
    built = corpus.built(data, folder, keyframes, with_oxford=keyframes >= 10_000)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        copy = shutil.copytree(
            built.index,
            Path(scratch, "copy.idx"),
            copy_function=os.link,
            ignore=shutil.ignore_patterns("writer.lock"),
        )
        runs = {
            "embed, with encoding": corpus.measure("embed", copy, "--sheet", Path(scratch, "map.jpg")),
            "cluster": corpus.measure("cluster", copy, "--sheets", Path(scratch, "clusters")),
        }
    rows = [(name, run.seconds, run.driver_bytes) for name, run in runs.items()]
    rows.append(("both", sum(row[1] for row in rows), max(row[2] for row in rows)))
    goal = f"less than the build's {duration(built.seconds)}"
    table(
        ["Command", "Time", "Target", "Driver's peak", "Target"],
        (
            [
                name,
                duration(seconds),
                verdict(seconds < built.seconds, goal),
                f"{peak / 1e9:.2f} GB",
                at_most(peak / 1e9, 2, " GB"),
            ]
            for name, seconds, peak in rows
        ),
    )


def main() -> None:
    names = "manifolds", "separated", "classifiers", "scenes", "scale"
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--keyframes", type=int, default=100_000, help="for scale, in steps of 500")
    parser.add_argument("--keep", type=Path, help="a folder in which built indexes are found and kept")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        sections = {
            "manifolds": manifolds,
            "separated": lambda _: separated(),
            "classifiers": classifiers,
            "scenes": partial(scenes, folder=Path(scratch)),
            "scale": partial(scale, folder=arguments.keep or Path(scratch), keyframes=arguments.keyframes),
        }
        for name in arguments.only:
            sections[name](arguments.data)


if __name__ == "__main__":
    main()
