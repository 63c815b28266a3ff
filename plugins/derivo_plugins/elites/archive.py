"""An archive that grows: the best individual in each cell of a grid of descriptors."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from derivo import (
    Candidates,
    Derivations,
    FitnessError,
    Population,
    Run,
    RunContext,
    SettingError,
    settings,
)
from derivo.errors import suggest
from derivo.native import Floats, Rng
from derivo.registry import Spec
from derivo_plugins.programs import folder_setting, loaded, sources_of

_OF_TREES: Mapping[str, Callable[[Derivations], Any]] = {
    "size": lambda trees: trees.choice_nodes,
    "height": lambda trees: trees.heights,
    "bushiness": lambda trees: trees.bushiness,
}
_DEFAULT_BINS = 20


def _descriptors(value: Any) -> Any:
    if callable(value) or (isinstance(value, str) and ":" in value):
        return value
    names = [value] if isinstance(value, str) else value
    if not isinstance(names, list | tuple) or not names:
        raise ValueError("a list of names, a function of the phenotype, or module:function.")
    for name in names:
        if name not in (*_OF_TREES, "problem"):
            raise ValueError(f"known names. {suggest(str(name), (*_OF_TREES, 'problem'))}")
    return tuple(names)


def _ranges(value: Any) -> tuple[tuple[float, float], ...]:
    try:
        pairs = tuple((float(low), float(high)) for low, high in value)
    except (TypeError, ValueError):
        pairs = ()
    if not pairs or not all(-np.inf < low < high < np.inf for low, high in pairs):
        raise ValueError("two rising numbers for each descriptor, such as [[0, 1], [0, 50]].")
    return pairs


def _bins(value: Any) -> tuple[int, ...]:
    several = tuple(value) if isinstance(value, list | tuple) else (value,)
    if not several or not all(type(each) is int and each >= 1 for each in several):
        raise ValueError("a whole number of at least 1, or one for each descriptor.")
    return several


@attrs.frozen(kw_only=True)
class MapElites:
    """Keeps the best individual in each cell of a grid, and breeds from them all evenly
    (Mouret and Clune 2015). `population` is the offspring in a generation.
    """

    descriptors: Any = settings.field(
        None,
        "A function from a phenotype to its numbers, or its name as module:function; or any of "
        "size, height, bushiness and problem. Default: the problem's if it has any, or else "
        "size and height.",
        _descriptors,
    )
    ranges: Any = settings.field(
        None,
        "The lowest and highest of each descriptor. Default: the grid has no ends, and a cell for "
        "each whole number.",
        _ranges,
    )
    bins: Any = settings.field(None, f"Cells along each range. Default: {_DEFAULT_BINS}.", _bins)
    worst: float | None = settings.number(
        None,
        "The fitness from which qd_score counts. Default: each elite adds 1 / (1 + cost), or "
        "1 - cost if that is negative.",
    )
    base: Spec = settings.anything(
        "cfg-gp", "As a method, the one that gives genomes and operators."
    )
    folder: Path | None = folder_setting("Where the module of descriptors is looked for first.")

    def files(self) -> list[Path]:
        return sources_of(self.descriptors, self.folder)

    def __attrs_post_init__(self) -> None:
        if self.bins and len(self.bins) not in ((1, len(self.ranges)) if self.ranges else ()):
            raise SettingError("bins needs ranges, and is one number or one for each.", key="bins")

    def preset(self) -> dict[str, Any]:
        return {
            "method": self.base,
            "algorithm": self,
            "metrics": {"map-elites": ArchiveMeasures()},
        }

    def start(self, context: RunContext, rng: Rng) -> "Archive":
        return Archive(self, context, rng)


class Archive:
    """Its population is the elites, in the order of their cells, with the column `cell`."""

    def __init__(self, method: MapElites, context: RunContext, rng: Rng) -> None:
        self._method, self._context, self._rng = method, context, rng
        has_own = "descriptors" in context.objective.columns
        self._descriptors = method.descriptors or (("problem",) if has_own else ("size", "height"))
        if isinstance(self._descriptors, str):
            self._descriptors = loaded(self._descriptors, method.folder)
        if not callable(self._descriptors) and "problem" in self._descriptors:
            context.needs.append("descriptors")
        self._elites: Population | None = None
        self._is_empty = True

    @property
    def population(self) -> Population | None:
        return self._elites

    @population.setter
    def population(self, population: Population | None) -> None:
        self._elites, self._is_empty = None, True
        if population is not None:
            self.tell(population)

    def ask(self, most: int) -> Candidates:
        count = min(self._context.setup.population, most)
        if self._elites is None or self._is_empty:
            return self._context.create(count)
        parents = self._elites.take(self._rng.integers(len(self._elites), size=count))
        return self._context.vary(parents)

    def tell(self, scored: Population) -> None:
        both = self._placed(scored)
        if self._elites is not None and not self._is_empty:
            both = Population.join([self._elites, both])
        cells, costs = both.columns["cell"], both.costs
        usable = np.flatnonzero(np.isfinite(costs) & np.isfinite(cells).all(axis=1))
        # Within a cell the lowest cost comes first, and among equals the newest.
        order = usable[np.lexsort((-usable, costs[usable], *cells[usable].T[::-1]))]
        is_first = np.append(True, (cells[order[1:]] != cells[order[:-1]]).any(axis=1))
        self._is_empty = not len(order)
        self._elites = both if self._is_empty else both.take(order[is_first])

    def admit(self, migrants: Derivations) -> bool:
        self.tell(self._context.score(migrants))
        return True

    def _placed(self, scored: Population) -> Population:
        values, ranges = self._described(scored), self._method.ranges
        if ranges is not None:
            if len(ranges) != values.shape[1]:
                raise SettingError(
                    f"ranges has {len(ranges)}, for {values.shape[1]} descriptor(s)."
                )
            (low, high), bins = np.transpose(ranges), np.array(self._method.bins or _DEFAULT_BINS)
            values = np.clip((values - low) / (high - low) * bins, 0, bins - 1)
        return attrs.evolve(scored, columns={**scored.columns, "cell": np.floor(values)})

    def _described(self, scored: Population) -> Floats:
        trees = scored.derivations
        if not callable(self._descriptors):
            columns = [
                scored.columns["descriptors"] if name == "problem" else _OF_TREES[name](trees)
                for name in self._descriptors
            ]
            return np.column_stack(columns).astype(np.float64)
        finite, rows = np.flatnonzero(np.isfinite(scored.costs)), list[Floats]()
        for text in trees.phenotypes(finite):
            try:
                rows.append(
                    np.array(self._descriptors(text), np.float64).reshape(
                        rows[0].shape if rows else -1
                    )
                )
            except Exception as error:
                raise FitnessError(f"The descriptors cannot be had: {error!r}.", text) from error
        known = 1 if self._elites is None else self._elites.columns["cell"].shape[1]
        values = np.full(
            (len(scored), len(rows[0]) if rows else len(self._method.ranges or range(known))),
            np.nan,
        )
        values[finite] = rows or np.nan
        return values

    def measures(self) -> dict[str, float]:
        costs = np.empty(0) if self._elites is None or self._is_empty else self._elites.costs
        method, ranges = self._method, self._method.ranges
        if method.worst is None:
            qualities = np.where(costs >= 0, 1 / (1 + np.abs(costs)), 1 - costs)
        else:
            qualities = np.maximum(method.worst * self._context.run.history.sign - costs, 0)
        bins = np.broadcast_to(np.array(method.bins or _DEFAULT_BINS, float), len(ranges or ()))
        return {"coverage": len(costs) / bins.prod(), "qd_score": sum(qualities.tolist())}


@attrs.frozen
class ArchiveMeasures:
    """`coverage` is the share of the cells that are filled, or without ranges their number."""

    def measure(self, run: Run) -> dict[str, float]:
        return run.search.measures() if isinstance(run.search, Archive) else {}
