"""Rivals against baselines: other methods against CFG-GP, reduced grammars against originals."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

import attrs
import numpy as np

from derivo.experiments import Results
from derivo.experiments.statistics import (
    LEVEL,
    Summary,
    holm,
    mann_whitney,
    proportions_test,
    t_test,
)
from derivo.native import Floats
from derivo_plugins.studies.catalogue import Study

SUCCESS, COST, FINISH = "success", "mean cost", "better finish"
BEST, HEIGHT, BUSHINESS = "mean best fitness", "mean height", "mean bushiness"
TREE_COLUMNS = {
    HEIGHT: "mean_height",
    "CV of height": "cv_height",
    "variance of choice nodes": "var_choice_nodes",
    BUSHINESS: "mean_bushiness",
    "CV of bushiness": "cv_bushiness",
}
LOGENPRO = "logenpro"
_Test = Callable[[Summary, Summary], tuple[float, float, float]]
"""Gives the figure of each setup, and the p-value of their difference."""


@attrs.frozen
class Contrast:
    """One measure of two setups."""

    study: str
    baseline: str
    rival: str
    measure: str
    of_baseline: float
    of_rival: float
    p: float
    """With Holm's correction over the study's pairs."""

    @property
    def lead(self) -> float:
        """How far the rival is ahead. A cost counts downwards, as a share of the baseline's."""
        if self.measure in (COST, BEST):
            return (self.of_baseline - self.of_rival) / (self.of_baseline or 1)
        return self.of_rival - self.of_baseline

    @property
    def leader(self) -> str | None:
        """The setup that is significantly ahead."""
        if self.p < LEVEL:
            return self.rival if self.lead > 0 else self.baseline
        return None


def contrasts_of(study: Study, results: Results) -> list[Contrast]:
    summaries = study.summaries(results)
    tests: dict[str, _Test] = {COST: _cost} if study.costs else {SUCCESS: _success, FINISH: _finish}
    if study.best_fitness:
        tests[BEST] = lambda first, second: _means(first.costs, second.costs)
    if study.trees:
        last = results.history.drop_duplicates(["setup", "run"], keep="last")
        for measure, column in TREE_COLUMNS.items():
            groups = last.groupby("setup", observed=True)[column]
            tests[measure] = partial(_trees, {str(k): v.to_numpy() for k, v in groups})
    found = []
    for measure, test in tests.items():
        # A logic grammar's trees have other nodes, so their shapes cannot be compared.
        pairs = [
            pair
            for pair in _pairs(study, summaries)
            if not (measure in TREE_COLUMNS and pair[1].startswith(LOGENPRO))
        ]
        made = [test(summaries[baseline], summaries[rival]) for baseline, rival in pairs]
        for pair, (*figures, _), p in zip(pairs, made, holm([p for *_, p in made]), strict=True):
            found.append(Contrast(study.name, *pair, measure, figures[0], figures[1], p))
    return found


def _pairs(study: Study, names: Mapping[str, Summary]) -> Iterator[tuple[str, str]]:
    for name in names:
        for rival in study.rivals:
            if name.startswith(rival):
                yield study.baseline + name.removeprefix(rival), name


def _success(first: Summary, second: Summary) -> tuple[float, float, float]:
    p = proportions_test(first.solved, first.runs, second.solved, second.runs)
    return first.success, second.success, p


def _finish(first: Summary, second: Summary) -> tuple[float, float, float]:
    """The chance that a run beats one of the other setup: solves sooner, or else ends nearer.

    It tells apart setups that nearly always succeed, or nearly never.
    """

    def standing(summary: Summary) -> Floats:
        # Errors are never negative, so every solved run comes before the others.
        pairs = zip(summary.outcomes, summary.costs, strict=True)
        return np.array([c if o.solved_at is None else -1 / (1 + o.solved_at) for o, c in pairs])

    p, chance = mann_whitney(standing(first), standing(second))
    return chance, 1 - chance, p


def _cost(first: Summary, second: Summary) -> tuple[float, float, float]:
    students = (first.outcomes[0].details or {})["students"]
    return _means(first.costs / students, second.costs / students)


def _trees(
    values: Mapping[str, Floats], first: Summary, second: Summary
) -> tuple[float, float, float]:
    return _means(values[first.setup], values[second.setup])


def _means(first: Floats, second: Floats) -> tuple[float, float, float]:
    return float(first.mean()), float(second.mean()), t_test(first, second)
