"""How much of the objectives' space a front dominates. Here every objective is a cost."""

from collections.abc import Sequence

import numpy as np

from derivo.native import Floats

MARGIN, FAR = 0.1, 100
EXACT_OBJECTIVES = 5
"""Exact volumes take time exponential in the objectives: 0.3 s for 500 points of six."""


def reference_for(fronts: Sequence[Floats]) -> Floats:
    """A little beyond the worst of each objective, so that the ends of a front count too.

    A point far beyond the ends of most fronts is left out, or it would make all volumes alike.
    """
    points, ends = np.concatenate(fronts), [front.max(axis=0) for front in fronts]
    usual, best = np.quantile(ends, 0.5, axis=0, method="lower"), points.min(axis=0)
    is_far = (usual > best) & (points / FAR - best / FAR > usual - best)
    points = np.where(is_far, best, points)
    worst, span = points.max(axis=0), np.ptp(points * MARGIN, axis=0)
    reference: Floats = worst + np.where(span > 0, span, np.maximum(np.abs(worst) * MARGIN, 1))
    return reference


def hypervolume(front: Floats, reference: Floats) -> float:
    import moocore

    front = front[(front < reference).all(axis=1)]
    if not len(front):
        return 0.0
    if len(reference) <= EXACT_OBJECTIVES:
        return float(moocore.hypervolume(front, ref=reference))
    sides = reference - front.min(axis=0)  # the estimate suits objectives of one scale
    scaled, origin = (front - reference) / sides, np.zeros(len(reference))
    share = moocore.hv_approx(scaled, ref=origin, nsamples=20_000, method="DZ2019-HW")
    return float(share * sides.prod())
