"""All that is learnt of one category, and where its threshold lies."""

from typing import NamedTuple

import numpy as np

from framesift.tasks.arrays import Doubles
from framesift.tasks.objects.appearance import Basis, context_ratios
from framesift.tasks.objects.constellation import Constellation, best_hypotheses, log_ratios
from framesift.tasks.objects.regions import Regions

_SMOOTHING = 0.06  # of the gap between the classes' mean scores


class Judge(NamedTuple):
    """The two likelihood ratios that a picture is judged by."""

    constellation: Constellation
    context: Doubles  # see appearance.fit_context; all zero to do without

    def log_ratios(self, regions: Regions) -> Doubles:
        parts = log_ratios(self.constellation, best_hypotheses(self.constellation, regions))
        return parts + context_ratios(self.context, regions)


class Category(NamedTuple):
    basis: Basis
    judge: Judge
    threshold: Doubles  # ()

    def scores(self, patches: Regions) -> Doubles:
        """Log likelihood ratios, less the threshold: above zero, a picture shows the category."""
        return self.judge.log_ratios(self.basis.project(patches)) - self.threshold


def choose_threshold(ours: Doubles, theirs: Doubles) -> float:
    """Where the two classes' error rates add up to least, each score being blurred a little."""
    width = _SMOOTHING * abs(ours.mean() - theirs.mean()) + 1e-6
    levels = np.linspace(theirs.mean(), ours.mean(), 201)[:, None]
    errors = sum(np.tanh(gaps / (2 * width)).mean(axis=1) for gaps in (levels - ours, theirs - levels))
    return float(levels[np.argmin(errors), 0])


def equal_error_rate(ours: Doubles, theirs: Doubles) -> float:
    """The error rate where misses and false alarms are equally frequent, interpolated between thresholds."""
    levels = np.append(np.unique(np.concatenate([ours, theirs])), np.inf)
    misses = np.searchsorted(np.sort(ours), levels) / len(ours)
    alarms = 1 - np.searchsorted(np.sort(theirs), levels) / len(theirs)
    return float(np.interp(0, misses - alarms, misses))
