"""The scores that the machine does not give: weighted ones, and those that are no sum."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from derivo.native import Floats

CLASS_SCORES = ("f1", "balanced-accuracy")


def weighted_sums(values: NDArray[Any], weights: Floats) -> Floats:
    """Of each row, added in an order that does not depend on the other rows."""
    return np.asarray((values * weights).sum(axis=1))


def class_scores(
    outputs: NDArray[Any], target: NDArray[Any], weights: Floats | None, metric: str, two: bool
) -> Floats:
    """For each row of outputs; NaN where one has no value.

    F1 is that of the second of two classes, or else the mean over the classes in the target.
    """
    scores, weights = [], np.ones(len(target)) if weights is None else weights
    for label in [1] if two and metric == "f1" else np.unique(target):
        own = weights * (target == label)
        claims = (outputs > 0) == label if two else np.abs(outputs - label) < 0.5
        hits = weighted_sums(claims, own)
        if metric == "f1":
            scores.append(2 * hits / np.maximum(own.sum() + weighted_sums(claims, weights), 1e-300))
        else:
            scores.append(hits / own.sum())
    return np.where(np.isfinite(outputs).all(axis=1), np.mean(scores, axis=0), np.nan)
