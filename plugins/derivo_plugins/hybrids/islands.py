"""Several methods side by side."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import attrs
import numpy as np

from derivo import Candidates, Derivations, Population, RunContext, SettingError, Setup, settings
from derivo.engine import Part, as_trees, preset_of
from derivo.native import Rng
from derivo.protocols import Observer, declared
from derivo.registry import Spec, name_of, resolve
from derivo_plugins.hybrids.parts import best_for, build_parts, parts_setting, settings_of


@attrs.frozen(kw_only=True)
class Islands:
    """Populations that evolve apart, each by its own method, and pass their best round a ring."""

    islands: tuple[Spec, ...] = parts_setting(
        ["cfg-gp", "ge", "dsge"],
        "Methods, or tables of a method and its run's settings. Those without a population of "
        "their own share what is left of the run's.",
    )
    interval: int = settings.integer(10, "Generations between migrations.", low=1)
    migrants: int | None = settings.integer(
        None, "Copies that replace the next island's worst. Default: 2% of it, at least one."
    )

    def preset(self) -> dict[str, Any]:
        return {"algorithm": self}

    def arrange(self, problem: Spec, settings: Mapping[str, Any]) -> dict[str, Any]:
        islands = list(map(_with_own_size, map(settings_of, self.islands)))
        # A first build checks the sizes that were given, and finds each method's default.
        parts = build_parts("island", problem, settings, islands)
        sizes = _sizes(
            parts, ["population" in each for each in islands], settings.get("population")
        )
        for number, (part, size) in enumerate(zip(parts, sizes, strict=True), 1):
            self._check(part, size, number)
        sized = [{**each, "population": size} for each, size in zip(islands, sizes, strict=True)]
        return {"parts": build_parts("island", problem, settings, sized), "population": sum(sizes)}

    def _check(self, part: Setup, size: int, number: int) -> None:
        for inner in part.parts:
            self._check(inner, size, number)
        for observer in part.observers:
            if declared(observer, Observer).changes_grammar:
                raise SettingError(
                    f"On island {number}, '{name_of('observer', observer)}' changes the grammar, "
                    "so its trees could not migrate. Use it in a stage."
                )
        if (self.migrants or 0) > size:
            raise SettingError(
                f"migrants is {self.migrants}, but island {number} has a population of {size}."
            )

    def start(self, context: RunContext, rng: Rng) -> "Archipelago":
        return Archipelago(self, context)


class Archipelago:
    """In each generation the islands take turns to make one of their own."""

    remembers = ("islands",)

    def __init__(self, method: Islands, context: RunContext) -> None:
        self._method, self._context = method, context
        self.islands: list[Part] = []
        self.generation_ended, self._turn = True, 0

    @property
    def population(self) -> Population | None:
        parts = [as_trees(each) for island in self.islands if (each := island.population)]
        return Population.join(parts) if parts else None

    @population.setter
    def population(self, population: Population) -> None:
        """It is a copy of the islands' trees, so changing it has no effect."""

    def ask(self, most: int) -> Candidates:
        if self.generation_ended:
            self.islands = self.islands or self._settle()
            generation, self._turn = self._context.generation, 0
            if generation and generation % self._method.interval == 0 and len(self.islands) > 1:
                self._migrate()
        return self.islands[self._turn].ask(most)

    def tell(self, scored: Population) -> None:
        self.islands[self._turn].tell(scored)
        self.generation_ended = False
        if not self.islands[self._turn].is_under_way:
            self._turn += 1
            self.generation_ended = (
                self._turn == len(self.islands) or self._context.budget.left <= 0
            )
        for island in self.islands if self.generation_ended else ():
            if island.stopped_by is not None:
                self._context.stop(island.stopped_by)

    def admit(self, migrants: Derivations) -> bool:
        self.islands[0].admit(migrants)
        return True

    def _settle(self) -> list[Part]:
        """Any initial trees are dealt out in turn, while the islands have room."""
        context, sizes = self._context, [part.population for part in self._context.setup.parts]
        given, context.initial = context.initial, None
        places = np.concatenate([np.arange(size) for size in sizes])
        owners = np.repeat(np.arange(len(sizes)), sizes)[places.argsort(kind="stable")]
        owners = owners[: len(given or ())]
        return [
            Part.of(context, place, given.take(np.flatnonzero(owners == place)) if given else None)
            for place in range(len(sizes))
        ]

    def _migrate(self) -> None:
        """Migrants travel as trees, so the new island encodes and evaluates them in its own way."""
        senders = [island.population for island in self.islands[-1:] + self.islands[:-1]]
        for sender, island in zip(senders, self.islands, strict=True):
            assert sender is not None
            given = self._method.migrants
            count = max(1, island.setup.population // 50) if given is None else given
            island.admit(best_for(island.setup, sender, count))


def _with_own_size(island: dict[str, Any]) -> dict[str, Any]:
    """An algorithm that comes with a population, as (1+4) does, would be another with a share."""
    with suppress(KeyError, SettingError):  # building the part names the fault and its island
        preset = preset_of(resolve("method", island["method"]))[0]
        if preset["algorithm"] and preset["population"]:
            return {"population": preset["population"], **island}
    return island


def _sizes(parts: list[Setup], fixed: list[bool], total: int | None) -> list[int]:
    """Each island's population. The total's default is that of the first island that shares it."""
    own = [part.population for part, is_fixed in zip(parts, fixed, strict=True) if is_fixed]
    sharing = len(parts) - len(own)
    if total is None:
        total = sum(own) + (parts[fixed.index(False)].population if sharing else 0)
    left = total - sum(own)
    if left < sharing or (left and not sharing):
        raise SettingError(
            f"population is {total}, but it counts all the islands together, and they need "
            f"{'at least ' if sharing else ''}{sum(own) + sharing}."
        )
    shares = (left // sharing + (place < left % sharing) for place in range(sharing))
    return [
        part.population if is_fixed else next(shares)
        for part, is_fixed in zip(parts, fixed, strict=True)
    ]
