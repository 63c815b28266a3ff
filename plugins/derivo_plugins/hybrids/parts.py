"""The settings of a hybrid's parts, and the trees that pass between them."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from derivo import Derivations, Population, SettingError, Setup, settings
from derivo.engine import BUDGETS
from derivo.errors import within
from derivo.registry import Spec

MAX_PARTS = 1000
_OF_THE_WHOLE = (
    "problem",
    "grammar",
    "transforms",
    "goal",
    "maximise",
    "stop_when_solved",
    "metrics",
)


def parts_setting(default: Sequence[str], doc: str) -> Any:
    """A list of methods, or of mappings of a `method` and other settings of a run."""

    def convert(value: Any) -> tuple[Spec, ...]:
        if not isinstance(value, list | tuple) or not 1 <= len(value) <= MAX_PARTS:
            raise ValueError(
                f'a list of 1 to {MAX_PARTS:,} methods, such as ["ge", {{method = "cfg-gp"}}].'
            )
        return tuple(value)

    return settings.field(tuple(default), doc, convert)


def settings_of(spec: Spec) -> dict[str, Any]:
    """A part's settings. Beside a method's `name` may stand its own settings and a run's."""
    if not isinstance(spec, Mapping):
        return {"method": spec}
    if "name" not in spec:
        return dict(spec)
    of_run = {key: spec[key] for key in spec if key in attrs.fields_dict(Setup)}
    return {**of_run, "method": {key: spec[key] for key in spec if key not in of_run}}


def build_parts(
    noun: str, problem: Spec, shared: Mapping[str, Any], parts: Sequence[Mapping[str, Any]]
) -> list[Setup]:
    """Each part's settings laid over the shared ones. The whole keeps the budgets."""
    kept = ("method", "algorithm", "metrics", *BUDGETS)
    inherited, setups = {key: shared[key] for key in shared if key not in kept}, list[Setup]()
    for number, part in enumerate(parts, 1):
        with within("", f"In {noun} {number}: "):
            for key in part.keys() & {*_OF_THE_WHOLE, *BUDGETS}:
                raise SettingError(
                    f"'{key}' is the same for all. Give it beside the method.", key=key
                )
            setups.append(Setup.of(problem, **{**inherited, **part, "generations": sys.maxsize}))
            first, own = setups[0].grammar, setups[-1].grammar
            if type(own) is not type(first) or own.to_text() != first.to_text():
                raise SettingError(
                    f"its method makes another grammar than that of {noun} 1, so trees cannot "
                    "pass between them. Use methods that read the grammar alike."
                )
    return setups


def best_for(receiver: Setup, population: Population, count: int) -> Derivations:
    """The best trees, best first, among those within the receiver's limits."""
    ranked = population.derivations.take(population.costs.argsort(kind="stable"))
    trees = Derivations(ranked.grammar, ranked, receiver.limits)
    return trees.take(np.flatnonzero(trees.valid)[:count])
