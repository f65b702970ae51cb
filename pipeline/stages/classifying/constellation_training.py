"""Learn one category by EM. Pictures stay on the workers in blocks; only models and sums travel."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from framesift.pipeline.cluster.resident import Resident
from framesift.pipeline.cluster.runner import Runner
from framesift.tasks.arrays import Bools, Doubles, Int64s
from framesift.tasks.objects.appearance import COMPONENTS, context_moments, fit_basis, fit_context
from framesift.tasks.objects.category import Category, Judge, choose_threshold
from framesift.tasks.objects.constellation import Constellation, Statistics, best_hypotheses, expect, maximise
from framesift.tasks.objects.regions import Regions, join
from framesift.tasks.objects.seeds import seed_constellations, separation

FOLDS = 4
_STARTS = 6
_TRIAL_ROUNDS, _MOST_ROUNDS = 3, 12  # for every start, and then for the best
_FORGETTING_ROUNDS = 2  # without a fold, before that fold is scored
_SETTLED = 0.05  # nats a picture, gained in a round
_BLOCK = 64  # pictures
_NO_FOLD = -1
_NO_CONTEXT = np.zeros((COMPONENTS + 1, COMPONENTS + 1))


class TooPlainError(Exception):
    """No picture of the category has a region for every part."""


class _Block(NamedTuple):
    regions: Regions
    ours: Bools  # of the category, not the background
    folds: Int64s


def train_category(
    runner: Runner, category: Regions, background: Regions, parts: int, context: bool
) -> Category:
    """Both classes need at least FOLDS pictures."""
    basis = fit_basis(category, background)
    category, background = basis.project(category), basis.project(background)
    starts = seed_constellations(category, background, parts)[:_STARTS]
    if not starts:
        raise TooPlainError
    dealt = _deal(category, background)
    ours = np.concatenate([block.ours for block in dealt])
    folds = np.concatenate([block.folds for block in dealt])
    with Resident(runner, _Block._make, dealt) as blocks:
        starts = _iterate(blocks, starts, [_NO_FOLD] * len(starts), _TRIAL_ROUNDS)
        ratios = np.concatenate(list(blocks.map(_score, [Judge(start, _NO_CONTEXT) for start in starts])))
        best = starts[separation(ratios[ours], ratios[~ours]).argmax()]
        (best,) = _iterate(blocks, [best], [_NO_FOLD], _MOST_ROUNDS)

        # A model flatters the pictures that it learnt from, so the threshold comes from held-out folds.
        moments = blocks.reduce(_moments, best) * context
        total = moments.sum(axis=0)
        forgetful = _iterate(blocks, [best] * FOLDS, range(FOLDS), _FORGETTING_ROUNDS)
        judges = [Judge(model, fit_context(*(total - moments[fold]))) for fold, model in enumerate(forgetful)]
        ratios = np.concatenate(list(blocks.map(_score, judges)))[np.arange(len(folds)), folds]
    # A blank picture is never an object, however unlike the background it is.
    threshold = max(choose_threshold(ratios[ours], ratios[~ours]), best.log_absence + 1)
    return Category(basis, Judge(best, fit_context(*total)), np.array(threshold))


def _deal(category: Regions, background: Regions) -> list[_Block]:
    """Blocks that each hold their share of both classes, whatever the number of workers."""
    regions = join([category, background])
    numbers = np.arange(len(regions.counts))
    count = -(-len(numbers) // _BLOCK)
    hands = [numbers[start::count] for start in range(count)]
    return [_Block(regions.take(hand), hand < len(category.counts), hand % FOLDS) for hand in hands]


def _iterate(
    blocks: Resident[_Block], models: list[Constellation], left_out: Sequence[int], rounds: int
) -> list[Constellation]:
    """Run EM for several models at once, each without one fold, until all have settled."""
    before = np.full(len(models), -np.inf)
    for _ in range(rounds):
        sums = blocks.reduce(_expect, list(zip(models, left_out, strict=True)))
        models = list(map(maximise, models, sums))
        now = np.array([each.log_ratio / each.pictures for each in sums])
        if (now - before < _SETTLED).all():
            break
        before = now
    return models


def _expect(block: _Block, trials: list[tuple[Constellation, int]]) -> tuple[Statistics, ...]:
    return tuple(
        expect(model, block.regions.take(block.ours & (block.folds != fold))) for model, fold in trials
    )


def _score(block: _Block, judges: list[Judge]) -> Doubles:
    """(pictures, judges)"""
    return np.column_stack([judge.log_ratios(block.regions) for judge in judges])


def _moments(block: _Block, model: Constellation) -> Doubles:
    """(folds, 2, ...): the context of the category, facing as the model does, and of the background."""
    views, _ = best_hypotheses(model, block.regions).best()
    moments = []
    for fold in range(FOLDS):
        ours, theirs = block.ours & (block.folds == fold), ~block.ours & (block.folds == fold)
        moments.append(
            [
                context_moments(block.regions.take(ours), views[ours]),
                context_moments(block.regions.take(theirs)),
            ]
        )
    return np.array(moments)
