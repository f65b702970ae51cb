"""Branch and bound over the hypotheses of a constellation.

A hypothesis gives each part one region of one view, or none. Parts are placed in order, depth first. The
first that is seen, the landmark, fixes position and scale; each later one is scored by its Gaussian given
those before it. A branch ends once even the best remaining regions, perfectly placed, couldn't save it.
"""

import math
from typing import NamedTuple

import numpy as np

from framesift.tasks.arrays import Doubles, Floats, Int64s
from framesift.tasks.kernels.compiler import kernel, routine

MISSING = -1
MARGIN = 12.0  # nats below the best; such a hypothesis has six millionths of its weight


class Terms(NamedTuple):
    """The logarithms that a hypothesis adds up. A pattern has one bit for each part that is seen."""

    poses: Floats  # (pictures, views, regions, 3): x, y, log scale
    gains: Floats  # (pictures, views, parts, regions): of giving a region to a part, its place aside
    order: Int64s  # sorts `gains` along its last axis, highest first
    misses: Doubles  # (parts,): of giving a part no region
    layout: Doubles  # (parts, 3): mean poses
    whiten: Doubles  # (patterns, 3, 3 parts): offsets to the last seen part's standardised surprise
    peaks: Doubles  # (patterns,): the last seen part's shape term where its surprise is zero
    highest: Doubles  # (parts,): the highest of a part's peaks


class Hypotheses(NamedTuple):
    """The best of each picture, in no order. An unused place scores minus infinity."""

    scores: Doubles  # (pictures, places): log likelihood ratios
    views: Int64s  # (pictures, places)
    regions: Int64s  # (pictures, places, parts), or MISSING
    offsets: Doubles  # (pictures, places, 3 parts): poses in the landmark's frame, less the layout

    def best(self) -> tuple[Int64s, Int64s]:
        """Each picture's best view, and the regions of its parts there."""
        places = np.arange(len(self.scores)), self.scores.argmax(axis=1)
        return self.views[places], self.regions[places]


@kernel
def search(terms: Terms, found: Hypotheses) -> None:
    """Fill `found` with the best hypotheses that see some part and lie within MARGIN of the very best."""
    pictures, views, parts, count = terms.gains.shape
    # The stack, by part. A pattern and a score are those of the parts before.
    chosen, tried, patterns = np.empty(parts, np.int64), np.empty(parts, np.int64), np.empty(parts, np.int64)
    scores, hopes, offsets = np.empty(parts), np.empty(parts), np.empty(3 * parts)
    for picture in range(pictures):
        floor, worst = -math.inf, int(np.int64(0))  # a literal would have _replace compiled twice
        for view in range(views):
            poses, gains = terms.poses[picture, view], terms.gains[picture, view]
            order = terms.order[picture, view]
            part, tried[0], patterns[0], scores[0] = 0, 0, 0, 0.0
            x0 = y0 = zoom = log_unit = 0.0
            while part >= 0:
                rank, pattern, score = tried[part], patterns[part], scores[part]
                if rank > count:  # every region has been tried, and then none
                    part -= 1
                    continue
                region, gain = MISSING, terms.misses[part]
                if pattern:  # take the next region that fits well enough beside the parts so far
                    seen = pattern | 1 << part
                    # Shape is a density in the landmark's units, and the background's in the picture's.
                    peak = terms.peaks[seen] - 2 * log_unit
                    needed = floor - score - hopes[part] - peak
                    a, b, c = _surprise_so_far(terms.whiten[seen], offsets, 3 * part)
                    w = terms.whiten[seen, :, 3 * part :]
                    while rank < count and region == MISSING:
                        candidate = order[part, rank]
                        rank += 1
                        if gains[part, candidate] <= needed:
                            rank = count
                            break
                        x = (poses[candidate, 0] - x0) * zoom - terms.layout[part, 0]
                        y = (poses[candidate, 1] - y0) * zoom - terms.layout[part, 1]
                        s = poses[candidate, 2] - log_unit - terms.layout[part, 2]
                        u, v = a + w[0, 0] * x, b + w[1, 0] * x + w[1, 1] * y
                        t = c + w[2, 0] * x + w[2, 1] * y + w[2, 2] * s
                        fit = gains[part, candidate] - 0.5 * (u * u + v * v + t * t)
                        if fit > needed and not _taken(chosen, part, candidate):
                            region, gain = candidate, fit + peak
                            offsets[3 * part], offsets[3 * part + 1], offsets[3 * part + 2] = x, y, s
                elif rank < count:  # take the next region as the landmark
                    region = order[part, rank]
                    rank += 1
                    gain, log_unit = gains[part, region], poses[region, 2] - terms.layout[part, 2]
                    zoom = math.exp(-log_unit)
                    x0 = poses[region, 0] - terms.layout[part, 0] / zoom
                    y0 = poses[region, 1] - terms.layout[part, 1] / zoom
                    _fill_hopes(terms, gains, order, log_unit, hopes)
                if region == MISSING or not pattern:
                    offsets[3 * part] = offsets[3 * part + 1] = offsets[3 * part + 2] = 0.0
                chosen[part], tried[part] = region, count + 1 if region == MISSING else rank
                pattern |= (region != MISSING) << part
                score += gain
                if pattern and score + hopes[part] <= floor:
                    continue
                if part + 1 < parts:
                    part += 1
                    tried[part], patterns[part], scores[part] = 0, pattern, score
                elif pattern:
                    worst = _replace(found, picture, worst, score, view, chosen, offsets)
                    floor = max(floor, score - MARGIN, found.scores[picture, worst])


@routine
def _surprise_so_far(whiten: Doubles, offsets: Doubles, known: int) -> tuple[float, float, float]:
    a = b = c = 0.0
    for at in range(known):
        a += whiten[0, at] * offsets[at]
        b += whiten[1, at] * offsets[at]
        c += whiten[2, at] * offsets[at]
    return a, b, c


@routine
def _taken(chosen: Int64s, parts: int, region: int) -> bool:
    taken = False
    for part in range(parts):
        taken |= chosen[part] == region
    return taken


@routine
def _fill_hopes(terms: Terms, gains: Floats, order: Int64s, log_unit: float, hopes: Doubles) -> None:
    """For each part, the most that the parts after it can add."""
    hope = 0.0
    for part in range(len(hopes) - 1, -1, -1):
        hopes[part] = hope
        hope += max(terms.misses[part], gains[part, order[part, 0]] + terms.highest[part] - 2 * log_unit)


@routine
def _replace(
    found: Hypotheses, picture: int, place: int, score: float, view: int, regions: Int64s, offsets: Doubles
) -> int:
    """Put a hypothesis in `place`, and return the place of the worst."""
    scores = found.scores[picture]
    scores[place], found.views[picture, place] = score, view
    for part in range(len(regions)):
        found.regions[picture, place, part] = regions[part]
    for at in range(len(offsets)):
        found.offsets[picture, place, at] = offsets[at]
    for other in range(len(scores)):
        if scores[other] < score:
            place, score = other, scores[other]
    return place
