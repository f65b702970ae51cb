"""COLMAP's image retrieval: a vocabulary trained on the corpus, Hamming embedding and vote-and-verify."""

from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pycolmap
from pycolmap import VisualIndex

from tests.benchmarks.datasets import Dataset, mean_average_precision, read_grey
from tests.benchmarks.measure import Run, Stopwatch
from tests.benchmarks.peers.settings import FEATURES, ROUNDS, SAMPLES_PER_WORD, VERIFIED, words_for

Features = tuple[pycolmap.FeatureKeypoints, pycolmap.FeatureDescriptors]


def floats(descriptors: np.ndarray) -> pycolmap.FeatureDescriptorsFloat:
    return pycolmap.FeatureDescriptorsFloat(
        pycolmap.FeatureExtractorType.SIFT, descriptors.astype(np.float32)
    )


def train(features: list[Features]) -> VisualIndex:
    descriptors = np.concatenate([each.data for _, each in features])
    words = words_for(len(descriptors))
    sample = np.random.default_rng(0).permutation(descriptors)[: words * SAMPLES_PER_WORD]
    index = VisualIndex.create(128, 64)
    options = VisualIndex.BuildOptions(
        num_visual_words=words, num_iterations=ROUNDS, num_rounds=1, num_threads=1
    )
    index.build(options, floats(sample))
    return index


def add(index: VisualIndex, features: list[Features], first_id: int) -> None:
    for image_id, (points, descriptors) in enumerate(features, first_id):
        index.add(VisualIndex.IndexOptions(num_threads=1), image_id, points, floats(descriptors.data))


def rank(index: VisualIndex, asked: list[Features], folder: Path, watch: Stopwatch) -> list[list[int]]:
    """Image ids for each query, best first.

    Python can read rankings only through the pair generator, which takes its queries from a
    database and indexes those that are new to the tree. So a placeholder first takes each query's id.
    """
    pictures = index.num_images()
    placeholder = pycolmap.FeatureKeypoints([pycolmap.FeatureKeypoint()]), floats(np.zeros((1, 128)))
    add(index, [placeholder] * len(asked), pictures + 1)
    index.write(folder / "tree.bin")
    with pycolmap.Database.open(folder / "queries.db") as database:
        camera = database.write_camera(pycolmap.Camera.create_from_model_name(1, "SIMPLE_PINHOLE", 1, 1, 1))
        ids = range(pictures + 1, pictures + 1 + len(asked))
        for image_id, (points, descriptors) in zip(ids, asked, strict=True):
            image = pycolmap.Image(name=str(image_id), camera_id=camera, image_id=image_id)
            database.write_image(image, use_image_id=True)
            frames = [(p.x, p.y, p.a11, p.a12, p.a21, p.a22) for p in points]
            database.write_keypoints(image_id, np.reshape(frames, (-1, 6)))
            database.write_descriptors(image_id, descriptors)
        options = pycolmap.VocabTreePairingOptions(
            vocab_tree_path=folder / "tree.bin",
            num_images=VERIFIED,
            num_images_after_verification=VERIFIED,
            num_threads=1,
        )
        generator = pycolmap.VocabTreePairGenerator(options, database, ids)
        with watch("search"):
            pairs = generator.all_pairs()
    found = defaultdict(list)
    for query_id, image_id in pairs:
        if image_id <= pictures:
            found[query_id].append(image_id)
    return [found[query_id] for query_id in ids]


def run(dataset: Dataset) -> Run:
    pycolmap.logging.minloglevel = pycolmap.logging.Level.ERROR.value
    options = pycolmap.FeatureExtractionOptions(num_threads=1, sift={"max_num_features": FEATURES})
    extract = pycolmap.FeatureExtractor.create(options, pycolmap.Device.cpu).extract_from_uint8_array
    pictures, build, queries = dataset.pictures, Stopwatch(), Stopwatch()
    with build("features"):
        features = [extract(read_grey(path)) for path in pictures]
    with build("vocabulary"):
        index = train(features)
    with build("inversion"):
        add(index, features, 1)
        index.prepare()
    with queries("features"):
        asked = [extract(read_grey(query.path, query.box)) for query in dataset.queries]
    with TemporaryDirectory() as folder:
        rankings = [[pictures[i - 1] for i in ids] for ids in rank(index, asked, Path(folder), queries)]
    seconds = sum(queries.values()) / len(asked)
    return Run(dict(build), seconds, mean_average_precision(rankings, dataset.queries))
