"""Evolution strategies."""

from typing import Any

import attrs

from derivo import SettingError, settings
from derivo.engine import BUDGETS, preset_of
from derivo.protocols import Operator, declared
from derivo.registry import Spec, amend, resolve

DEFAULT_INDIVIDUALS = 50_000


@attrs.frozen(kw_only=True)
class EvolutionStrategy:
    """(mu + lambda) and (mu, lambda): mutants of parents that are drawn evenly. They win ties."""

    parents: int | None = settings.integer(
        None, "Mu. Default: the run's population if that is given, or else 1.", low=1
    )
    offspring: int = settings.integer(4, "Lambda, in each generation.", low=1, high=10_000_000)
    comma: bool = settings.flag(False, "No parent survives.")
    base: Spec = settings.anything("cfg-gp", "The method that gives the genomes and the mutation.")

    def __attrs_post_init__(self) -> None:
        if self.comma and self.offspring < (self.parents or 1):
            raise SettingError(
                f"offspring is {self.offspring}, too few to replace {self.parents} parents.",
                key="offspring",
            )

    @property
    def fixes(self) -> tuple[str, ...]:
        return ("population",) if self.parents else ()

    def preset(self) -> dict[str, Any]:
        base = preset_of(resolve("method", self.base))[0]
        operators = (resolve("operator", each) for each in base.get("operators", ()))
        mutations = [each for each in operators if not declared(each, Operator).pairs][:1]
        if not mutations:
            raise SettingError("The base of 'es' must be a method with a mutation.", key="base")
        if declared(mutations[0], Operator).probability < 1:
            mutations = [amend("operator", mutations[0], {"probability": 1})]
        plus = {"name": "steady-state", "step": self.offspring}
        comma = {"name": "generational", "elite": 0, "offspring": self.offspring}
        return {
            **dict.fromkeys(("elite", *BUDGETS)),
            "method": self.base,
            "algorithm": {"name": "evolution", "offspring": self.offspring},
            "population": self.parents or 1,
            "individuals": max(DEFAULT_INDIVIDUALS, 100 * max(self.parents or 1, self.offspring)),
            "operators": mutations,
            "selection": {"name": "tournament", "size": 1},
            "replacement": comma if self.comma else plus,
        }
