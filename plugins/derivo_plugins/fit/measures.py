"""How well a model predicts."""

import numpy as np
from numpy.typing import NDArray

from derivo.native import Floats
from derivo_plugins.fit.judging import moments
from derivo_plugins.fit.model import Model


def of_numbers(
    predicted: Floats, target: Floats, weights: Floats | None, relative: bool
) -> dict[str, float]:
    """R² against a constant target is 1 for a perfect prediction and otherwise 0."""
    with np.errstate(all="ignore"):
        errors = np.abs(predicted - target)
        mse, mae = (float(np.average(each, weights=weights)) for each in (errors**2, errors))
        r2 = 1 - np.divide(mse, moments(target, weights)[1]) if np.ptp(target) else mse == 0
        found = {"r2": float(r2), "rmse": mse**0.5, "mse": mse, "mae": mae}
        if relative:
            shares = np.where(errors == 0, 0, 2 * errors / (np.abs(predicted) + np.abs(target)))
            found["relative_error"] = float(np.average(shares, weights=weights))
    return found


def of_classes(
    model: Model, outputs: Floats, target: NDArray[np.int64], weights: Floats | None
) -> dict[str, float]:
    """The target numbers the classes. A row on which the model has no value counts as wrong."""
    count, chosen = len(model.classes), model.choices(outputs)
    weights = np.ones(len(target)) if weights is None else weights
    right = (chosen == target) & ~np.isnan(outputs).any(1)
    hits = np.bincount(target, weights * right, count)
    members, claims = np.bincount(target, weights, count), np.bincount(chosen, weights, count)
    present, met = members > 0, members + claims > 0
    chances = model.log_chances(outputs)[np.arange(len(target)), target]
    return {
        "accuracy": float(np.average(right, weights=weights)),
        "balanced_accuracy": float(np.mean(hits[present] / members[present])),
        "f1": float(np.mean(2 * hits[met] / (members + claims)[met])),
        "log_loss": -float(np.average(chances, weights=weights)),
    }
