"""Estimate a Dirichlet distribution."""

import numpy as np
from scipy.special import digamma, gammaln, zeta

from framesift.tasks.arrays import Doubles

_RANGE = 1e-4, 1e4  # a topic that no document uses, or that all use alike, has no finite estimate
_STEPS, _HALVINGS = 50, 20


def log_normaliser(alpha: Doubles) -> float:
    return float(gammaln(alpha.sum()) - gammaln(alpha).sum())


def estimate(alpha: Doubles, log_sums: Doubles, samples: int) -> Doubles:
    """Improve `alpha` for samples whose logarithms add up to `log_sums` (Blei et al., appendix A.4.2)."""
    if not samples or len(alpha) == 1:
        return alpha
    mean_logs = log_sums / samples

    def likelihood(alpha: Doubles) -> float:
        return log_normaliser(alpha) + float(alpha @ mean_logs)

    for _ in range(_STEPS):
        gradient = digamma(alpha.sum()) - digamma(alpha) + mean_logs
        # The Hessian is a diagonal plus a constant, so Newton's step takes linear time.
        diagonal, constant = -zeta(2, alpha), zeta(2, alpha.sum())
        step = (gradient - (gradient / diagonal).sum() / (1 / constant + (1 / diagonal).sum())) / diagonal
        if np.abs(step / alpha).max() < 1e-4:
            break
        trials = (np.clip(alpha - step / 2**halving, *_RANGE) for halving in range(_HALVINGS))
        better = next((trial for trial in trials if likelihood(trial) > likelihood(alpha)), None)
        if better is None:
            break
        alpha = better
    return alpha
