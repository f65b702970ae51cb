"""Describe a sample of the corpus, and choose from it the descriptors that train the vocabulary."""

import logging
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from framesift.pipeline.cluster.runner import Runner
from framesift.pipeline.stages.outcomes import Outcome
from framesift.pipeline.stages.planning import Unit
from framesift.pipeline.stages.shards import Outcomes, Recipe, run_units
from framesift.tasks.vocabulary.size import MIN_WORDS, sample_size, vocabulary_size

LEAST_UNITS = 64  # so that even a small vocabulary sees many different pictures
KEYFRAMES_A_UNIT = 16  # neighbouring keyframes look alike, so a unit counts for no more than these
_ENOUGH = 0.75  # of the descriptors wanted; the rest isn't worth another round of shards
_LEAST_A_WORD = 6  # descriptors
_BLOCK = 1 << 17  # descriptors


class Share(NamedTuple):
    """How many of a unit's descriptors go into training."""

    outcome: Outcome
    descriptors: int


def take_sample(
    runner: Runner, recipe: Recipe, units: Sequence[Unit], described: Outcomes
) -> tuple[list[Outcome], int]:
    """Describe ever more of the first `units`, adding to `described`, until they can train a vocabulary.

    Give those without their copies, and the vocabulary's size. Neither depends on what `described` held.
    """
    settings = recipe.settings
    keyframes = sum(unit.keyframes for unit in units)
    counted = list(accumulate(min(unit.keyframes, KEYFRAMES_A_UNIT) for unit in units))
    density, taken, held = float(settings.features.max_features), 0, 0  # density: features to a keyframe
    while True:
        words = settings.words or vocabulary_size(round(density * keyframes))
        if taken == len(units) or held >= _ENOUGH * sample_size(words):
            return _without_copies([described[unit.key] for unit in units[:taken]], words, settings.words)
        needed = bisect_left(counted, sample_size(words) / max(density, 1)) + 1
        taken = min(len(units), max(needed, LEAST_UNITS, taken + taken // 4))
        missing = [unit for unit in units[:taken] if unit.key not in described]
        described |= run_units(runner, recipe, missing, "Sampling", {})
        features = [described[unit.key].features for unit in units[:taken]]
        density = sum(features) / sum(unit.keyframes for unit in units[:taken])
        held = sum(min(count, KEYFRAMES_A_UNIT * settings.features.max_features) for count in features)


def _without_copies(sample: Sequence[Outcome], words: int, asked: int | None) -> tuple[list[Outcome], int]:
    """A word trained on one descriptor, however often copied, gives signatures that are mere noise."""
    distinct = list({(outcome.look, outcome.features): outcome for outcome in sample}.values())
    most = max(MIN_WORDS, sum(outcome.features for outcome in distinct) // _LEAST_A_WORD)
    if asked and asked > most:
        logging.getLogger("framesift").warning(
            "The corpus can train only about %d words, not %d.", most, asked
        )
    return distinct, min(words, most)


def share_out(sample: Sequence[Outcome], words: int) -> list[list[Share]]:
    """Take an equal number of descriptors from each unit, or all that it has, and cut them into blocks."""
    counts = [outcome.features for outcome in sample]
    quotas = range(max(counts, default=0))
    quota = bisect_left(quotas, sample_size(words), key=lambda quota: sum(min(quota, n) for n in counts))
    blocks: list[list[Share]] = []
    room = 0
    for share in (Share(outcome, min(quota, outcome.features)) for outcome in sample if outcome.features):
        if room <= 0:
            blocks.append([])
            room = _BLOCK
        blocks[-1].append(share)
        room -= share.descriptors
    return blocks
