"""What a run leaves behind."""

from typing import Any

import attrs

from derivo.data.population import Individual, Population
from derivo.engine.front import front_of


@attrs.frozen(kw_only=True, eq=False)
class Result:
    best: Individual | None
    """The best individual met in the whole run. None only if every one was invalid."""
    best_cost: float
    """Its fitness such that lower is better; infinite if there is none."""
    solved_at: int | None
    """The generation, from 0, in which the goal was reached."""
    stopped_by: str | None
    """A budget's name, solved, converged, exhausted, interrupt, or what `Run.stop` was given."""
    generations: int
    individuals: int
    """Population members produced."""
    evaluations: int
    """Fitness computations really made."""
    seconds: float
    seed: int
    details: dict[str, Any]
    """What else the problem reports."""
    history: dict[str, list[float]] = attrs.field(repr=False)
    population: Population | None = attrs.field(repr=False)

    @property
    def solved(self) -> bool:
        return self.solved_at is not None

    @property
    def front(self) -> list[Individual]:
        """With several objectives, the individuals of the last population that none dominates."""
        return front_of(self.population, self.best)

    def _repr_html_(self) -> str:
        from derivo.data.display import curve_html, table_html

        facts = {
            "Stopped by": self.stopped_by,
            "Individuals": self.individuals,
            "Evaluations": self.evaluations,
            "Seconds": round(self.seconds, 3),
            "Seed": str(self.seed),
            "On the front": len(self.front) or None,
        }
        best = (
            "<p>No valid program.</p>"
            if self.best is None
            else f"<p><b>Best program</b></p>{self.best._repr_html_()}"
        )
        return table_html(facts) + curve_html("Best fitness", self.history["best_fitness"]) + best


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a run. `result` holds what it had reached."""

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        best = self.result.best
        if best is None:
            return "stopped before any individual was evaluated"
        return f"the best so far has fitness {best.fitness:g}:\n{best.phenotype}"
