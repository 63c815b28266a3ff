"""One method after another."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import attrs

from derivo import Candidates, Derivations, Population, RunContext, SettingError
from derivo.engine import BUDGETS, DEFAULT_GENERATIONS, Part
from derivo.native import Rng
from derivo.registry import Spec
from derivo_plugins.hybrids.parts import best_for, build_parts, parts_setting, settings_of
from derivo_plugins.hybrids.relay import Relay


@attrs.frozen(kw_only=True)
class Stages:
    """Methods in turn, each starting from the trees that the one before has left."""

    stages: tuple[Spec, ...] = parts_setting(
        ["ge", "cfg-gp"],
        "Methods, or tables of a method and its run's settings. Those without generations of "
        "their own share what is left of the budget.",
    )

    def preset(self) -> dict[str, Any]:
        return {"algorithm": self}

    def lengths(self) -> list[int | None]:
        return [settings_of(stage).get("generations") for stage in self.stages]

    def arrange(self, problem: Spec, settings: Mapping[str, Any]) -> dict[str, Any]:
        stages, lengths = list(map(settings_of, self.stages)), self.lengths()
        for number, stage in enumerate(stages, 1):
            length = stage.pop("generations", None)
            if length is not None and (not isinstance(length, Integral) or int(length) < 1):
                raise SettingError(
                    f"In stage {number}: generations is {length!r}, but must be a whole number "
                    "of at least 1."
                )
        parts, limits = build_parts("stage", problem, settings, stages), dict(settings)
        whole: dict[str, Any] = {"parts": parts}
        if not settings.keys() & BUDGETS:
            limits["generations"] = DEFAULT_GENERATIONS
            if all(lengths):
                limits["generations"] = whole["generations"] = sum(filter(None, lengths))
        before_last = [length or 1 for length in lengths[:-1]]
        produced = sum(n * part.population for n, part in zip(before_last, parts, strict=False))
        for spent, unit in ((sum(before_last), "generations"), (produced, "individuals")):
            limit = limits.get(unit) if isinstance(limits.get(unit), Integral) else None
            if limit is not None and spent >= limit:
                raise SettingError(
                    f"The last stage would never start: those before it take {spent:,} {unit}, "
                    f"and the run has {limit:,}. Raise {unit}, or shorten the stages."
                )
        return whole

    def start(self, context: RunContext, rng: Rng) -> "Succession":
        return Succession(self.lengths(), context)


class Succession(Relay):
    """A new stage first scores the trees that it is handed, in no generation of the run."""

    remembers = ("part", "ends_after")

    def __init__(self, lengths: list[int | None], context: RunContext) -> None:
        super().__init__(context)
        self._lengths = lengths
        self.ends_after: int | None = None
        """The generations that this search will have made by then, if the stage has a length."""
        self._is_arriving, self._handed = False, 0

    def ask(self, most: int) -> Candidates:
        context, stage = self._context, self.part
        if stage is None:
            stage, context.initial = self._enter(0, context.initial), None
        elif self.generation_ended and self._has_next(stage) and self._is_over(stage, 0):
            setup, population = context.setup.parts[stage.place + 1], stage.population
            assert population is not None
            trees = best_for(setup, population, setup.population)
            if setup.population - len(trees) <= most:
                stage = self._enter(stage.place + 1, trees)
                self._is_arriving, self._handed = True, len(trees)
        candidates = stage.ask(most + self._handed)
        handed = min(self._handed, len(candidates))
        candidates.known, self._handed = max(candidates.known, handed), self._handed - handed
        return candidates

    def tell(self, scored: Population) -> None:
        context, stage = self._context, self._tell_part(scored)
        if self.generation_ended and self._is_arriving:
            self._is_arriving, self._handed = False, 0
            self.generation_ended = context.budget.left <= 0
        if self.generation_ended and not self._has_next(stage) and self._is_over(stage, 1):
            context.stop(stage.stopped_by or "generations")

    def _has_next(self, stage: Part) -> bool:
        return stage.place + 1 < len(self._lengths)

    def _enter(self, place: int, initial: Derivations | None) -> Part:
        context, budget, lengths = self._context, self._context.budget, self._lengths
        self.part = stage = Part.of(context, place, initial)
        self.ends_after = (
            None if (length := lengths[place]) is None else context.generation + length
        )
        if length is not None:
            stage.context.horizon = min(
                budget.progress + self._share(place, place + 1), context.horizon
            )
        elif self._has_next(stage):
            left = context.horizon - budget.progress - self._share(place + 1, len(lengths))
            stage.context.horizon = budget.progress + left / lengths[place:].count(None) - 1e-9
        return stage

    def _share(self, start: int, stop: int) -> float:
        """Of the budget, that the stages with a length take among these."""
        budget, parts = self._context.budget, self._context.setup.parts
        lengths = [length or 0 for length in self._lengths[start:stop]]
        individuals = sum(
            n * part.population for n, part in zip(lengths, parts[start:], strict=False)
        )
        return max(sum(lengths) / budget.max_generations, individuals / budget.max_individuals)

    def _is_over(self, stage: Part, uncounted: int) -> bool:
        """Whether the stage has had its due, given generations that have yet to be counted."""
        if stage.stopped_by is not None:
            return True
        if self.ends_after is not None:
            return self._context.generation + uncounted >= self.ends_after
        return self._has_next(stage) and self._context.budget.progress >= stage.context.horizon
