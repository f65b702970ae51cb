"""A small corpus in memory."""

from functools import cache

from framesift.tasks.features.settings import FeatureSettings
from framesift.tasks.picture import Picture
from framesift.tasks.retrieval.keyframe import describe
from framesift.tasks.retrieval.query import make_query
from framesift.tasks.vocabulary.quantizer import Quantizer
from framesift.tasks.vocabulary.training import train
from tests.samples import grey_of, textured


@cache
def described(seed):
    picture = Picture(grey_of(textured(seed)), (0, 0, 320, 240), 320, 240, textured(seed))
    return describe(picture, FeatureSettings(pixels=150_000, max_features=400))


@cache
def vocabulary():
    return train([described(seed).descriptors for seed in range(8)], 600)


def query(seed):
    return make_query(described(seed), (0, 0, 1, 0.75), Quantizer(vocabulary()))
