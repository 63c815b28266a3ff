"""Scores of classification that are no sum over the rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from derivo.native import Floats

CLASS_SCORES = ("f1", "balanced-accuracy")


def class_scores(outputs: NDArray[Any], target: NDArray[Any], metric: str, two: bool) -> Floats:
    """For each row of outputs; NaN where one has no value.

    F1 is that of the second of two classes, or else the mean over the classes in the target.
    """
    scores = []
    for label in [1] if two and metric == "f1" else np.unique(target):
        members = target == label
        claims = (outputs > 0) == label if two else np.abs(outputs - label) < 0.5
        hits = np.count_nonzero(claims & members, axis=1)
        if metric == "f1":
            scores.append(2 * hits / np.maximum(members.sum() + claims.sum(axis=1), 1))
        else:
            scores.append(hits / members.sum())
    return np.where(np.isfinite(outputs).all(axis=1), np.mean(scores, axis=0), np.nan)
