"""Which operators make children that beat their parents."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import ClassVar

import attrs

from derivo import Run, RunContext, Setup
from derivo.native import Rng
from derivo.registry import name_of


@attrs.frozen
class Improvements:
    """For each operator, its share of the children so far that beat their better parent, in the
    column improvements.OPERATOR. Operators that both changed a child share it equally.
    """

    needs: ClassVar = ("offspring", "operator", "parent_cost")

    def start(self, context: RunContext, rng: Rng) -> "Credits":
        return Credits(dict.fromkeys(_operators(context.setup), 0.0))


def _operators(setup: Setup) -> Iterator[str]:
    yield from (name_of("operator", each) for each in setup.operators)
    for part in setup.parts:
        yield from _operators(part)


@attrs.define
class Credits:
    remembers: ClassVar = ("credits",)

    credits: dict[str, float]

    def measure(self, run: Run) -> dict[str, float]:
        if (children := run.offspring) is not None:
            improved = children.costs < children.columns["parent_cost"]
            for makers, count in Counter(children.columns["operator"][improved].tolist()).items():
                for name in (names := makers.split("+") if makers else ()):
                    self.credits[name] = self.credits.get(name, 0.0) + count / len(names)
        total = sum(self.credits.values()) or math.nan
        return {f"improvements.{name}": credit / total for name, credit in self.credits.items()}
