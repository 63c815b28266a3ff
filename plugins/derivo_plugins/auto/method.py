"""Composes other plugins by what a problem offers. It never looks at the problem's name."""

import math
from collections.abc import Mapping
from numbers import Integral
from typing import Any

import attrs

from derivo import RunContext, settings
from derivo.native import Rng
from derivo.protocols import Algorithm, Search
from derivo.registry import Spec, resolve

DEFAULT_INDIVIDUALS = 1_000_000
POPULATIONS = 20, 500
PASS_FAIL_CASES, REAL_CASES = 2048, 100
"""The most that a generation is selected on. Real errors cost far more to compare than bits."""
MAX_UNSAMPLED_CASES = 2000
"""Where a problem must evaluate every case, more than this would take too much memory."""


@attrs.frozen
class Auto:
    """For an answer rather than a study: CFG-GP with the selection that suits the problem, pressure
    towards small trees, restarts on larger populations, and a winner that is shrunk at the end.
    """

    def preset(self) -> dict[str, Any]:
        return {
            "algorithm": self,
            "individuals": DEFAULT_INDIVIDUALS,
            "operators": [
                {"name": "subtree-crossover", "probability": 0.8},
                {"name": "subtree-mutation", "probability": 0.3, "headroom": 2},
            ],
            "selection": "auto",
            "replacement": "auto",
            "observers": ["shrink"],
        }

    def arrange(self, problem: Spec, settings: Mapping[str, Any]) -> Mapping[str, Any]:
        """A small budget, as for a costly fitness, gets a small population."""
        budgets = (settings.get(name) for name in ("individuals", "evaluations"))
        least = min((int(each) for each in budgets if isinstance(each, Integral)), default=10**9)
        size = round(2.5 * math.isqrt(max(least, 0)))
        population = min(max(size, POPULATIONS[0]), POPULATIONS[1], max(least, 1))
        return _restarts().arrange(problem, {"population": population, **settings})

    def start(self, context: RunContext, rng: Rng) -> Search:
        return _restarts().start(context, rng)


def _restarts() -> Algorithm:
    restarts: Algorithm = resolve("algorithm", "restarts")
    return restarts


@attrs.frozen
class AutoSelection:
    """NSGA-II's for several objectives; else lexicase if the problem has cases, on a sample of them
    if they are many; else tournaments. Among equals it prefers the smaller tree.
    """

    def start(self, context: RunContext, rng: Rng) -> Any:
        objective, spec = context.objective, {"name": "tournament", "parsimony": True}
        if _has_several_objectives(context):
            spec = {"name": "nsga2"}
        elif objective.cases > 1 and (objective.samples or objective.cases <= MAX_UNSAMPLED_CASES):
            name, most = (
                ("lexicase", PASS_FAIL_CASES)
                if objective.pass_fail
                else ("epsilon-lexicase", REAL_CASES)
            )
            spec |= {"name": name, "sample": min(1, most / objective.cases)}
            context.needs.append("errors")
        return context.start(resolve("selection", spec))


@attrs.frozen
class AutoReplacement:
    """NSGA-II's for several objectives, and otherwise generational."""

    elite: int | None = settings.integer(None, "As for generational.")

    def start(self, context: RunContext, rng: Rng) -> Any:
        usual = {"name": "generational", "elite": self.elite}
        return context.start(
            resolve("replacement", "nsga2" if _has_several_objectives(context) else usual)
        )


def _has_several_objectives(context: RunContext) -> bool:
    return len(context.evaluator.signs) > 1
