"""Scores given texts through a problem, with no evolution around it."""

import sys

import numpy as np
import psutil
import pytest

from derivo import Grammar, Phenotypes
from derivo.registry.components import resolve

DIGITS = Grammar.from_text("<n> ::= <d><d>\n<d> ::= 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux adopts orphans")


def scored(problem, *texts, seed=0):
    """The scores, with None for the worst, and the details."""
    objective = resolve("problem", problem).prepare(DIGITS, np.random.default_rng(0))
    try:
        scores = (objective.evaluate_cases or objective.evaluate)(Phenotypes(texts), seed)
    finally:
        if objective.close:
            objective.close()
    scores = np.hstack([*scores.values()]) if isinstance(scores, dict) else scores
    rows = np.where(np.isfinite(scores), scores, None).reshape(len(texts), -1).tolist()
    details = objective.details("") if objective.details else {}
    return [row[0] if len(row) == 1 else row for row in rows], details


def failures(details):
    return {kind: count for kind, count in details["failures"].items() if count}


def survivors(file):
    """Those still alive of the processes whose numbers are in the file."""
    pids = [int(word) for word in file.read_text().split()]
    assert pids
    return [pid for pid in pids if psutil.pid_exists(pid)]
