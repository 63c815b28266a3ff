"""Tree initialisation. Any representation can encode the derivations that it makes."""

from collections.abc import Sequence
from typing import ClassVar, TypeVar

import attrs
import numpy as np

from derivo import DERIVATION, Context, Derivations, RunContext, SettingError, settings
from derivo.native import MAX_NODES, Rng
from derivo_plugins.standard import binding
from derivo_plugins.standard.binding import FULL, GROW, PI_GROW, PTC2

DEFAULT_HEADROOM = 4
DUPLICATE_HEADROOM = 6  # how far duplicates may raise a height when the run sets no limit
MAX_HEIGHT = 10_000
DEFAULT_EXTRA_NODES = 50
PATIENCE = 8

T = TypeVar("T")


def ramp_for(recipes: list[T], count: int, context: Context) -> list[T]:
    """Of rising recipes, a tiny population gets the last, or it would be mere leaves."""
    return (
        recipes[-max(count, context.setup.population) :]
        if isinstance(context, RunContext)
        else recipes
    )


@attrs.frozen(kw_only=True)
class _Trees:
    genome: ClassVar[str] = DERIVATION

    max_height: int | None = settings.integer(
        None,
        f"Default: {DEFAULT_HEADROOM} above what the grammar needs, or less where trees would "
        "pass the run's limits.",
        low=1,
        high=MAX_HEIGHT,
    )
    unique: bool = settings.flag(True, "Redraw duplicates, until the language runs out.")
    patience: int = settings.integer(
        PATIENCE, "Duplicates in a row after which the height is raised for good.", low=1, high=1000
    )
    raise_height: bool = settings.flag(
        False,
        "Let duplicates raise the height past a max_height that is given (Nohejl 2011).",
        formerly=True,
    )

    def check(self, context: Context) -> None:
        context.grammar.require_height(self.max_height)
        limit = context.limits.height
        if self.max_height is not None and limit is not None and self.max_height > limit:
            raise SettingError(
                f"max_height is {self.max_height}, above the run's max_height of {limit}. "
                "Lower the one or raise the other."
            )

    def _height(self, context: Context) -> int:
        roomy = max(context.grammar.min_heights.values()) + DEFAULT_HEADROOM
        return self.max_height or min(roomy, context.limits.height or roomy)

    def _grow(
        self,
        recipes: list[tuple[int, int]],
        count: int,
        context: Context,
        rng: Rng,
        min_height: int | None = None,
    ) -> Derivations:
        highest = self._height(context)
        if self.max_height is None or self.raise_height:
            highest = context.limits.height or highest + DUPLICATE_HEADROOM
        if min_height is not None:
            highest = min(highest, MAX_HEIGHT)
        heights = range(self.max_height or min_height or context.grammar.min_height, highest + 1)
        patience = self.patience if self.unique else None
        return binding.grow_trees(count, recipes, heights, patience, context, rng, min_height)


@attrs.frozen(kw_only=True)
class Grow(_Trees):
    """Picks by weight among the productions that can finish in the height left (Whigham 1995)."""

    def create(self, count: int, context: Context, rng: Rng) -> Derivations:
        return self._grow([(self._height(context), GROW)], count, context, rng)


@attrs.frozen(kw_only=True)
class Full(_Trees):
    """As grow, but picks a recursive production wherever one fits."""

    def create(self, count: int, context: Context, rng: Rng) -> Derivations:
        return self._grow([(self._height(context), FULL)], count, context, rng)


@attrs.frozen(kw_only=True)
class RampedHalfAndHalf(_Trees):
    """Grow and full in equal parts at each height from the least to the greatest (Koza 1992)."""

    growths: ClassVar[tuple[int, ...]] = (GROW, FULL)

    min_height: int | None = settings.integer(
        None, "No tree is lower. Default: the grammar's lowest.", low=1, high=MAX_HEIGHT
    )

    def check(self, context: Context) -> None:
        super().check(context)
        context.grammar.require_height(self.min_height, "min_height")
        if (self.min_height or 0) > self._height(context):
            raise SettingError(
                f"min_height is {self.min_height}, above its max_height of {self._height(context)}."
            )
        self._ramp(context)

    def _ramp(self, context: Context) -> Sequence[int]:
        highest = self._height(context)
        if self.min_height is None:
            return range(context.grammar.min_height, highest + 1)
        tallest = context.cached(binding.Tallest, highest).within
        if tallest[-1] < self.min_height:
            raise SettingError(
                f"min_height is {self.min_height}, but the tallest tree of "
                f"{context.grammar.source} within {highest} has height {tallest[-1]}."
            )
        return [height for height, reached in enumerate(tallest) if reached >= self.min_height]

    def create(self, count: int, context: Context, rng: Rng) -> Derivations:
        recipes = [(height, growth) for height in self._ramp(context) for growth in self.growths]
        return self._grow(ramp_for(recipes, count, context), count, context, rng, self.min_height)


@attrs.frozen(kw_only=True)
class Sensible(RampedHalfAndHalf):
    """Ramped half-and-half that allows duplicates (O'Neill and Ryan 2003)."""

    unique: bool = settings.flag(False, "Redraw duplicates, until the language runs out.")


@attrs.frozen(kw_only=True)
class PiGrow(RampedHalfAndHalf):
    """Ramped trees, grown in random order with one branch as high as it can be.

    Until the height is reached, the last open nonterminal that can recurse must do so.
    """

    growths: ClassVar[tuple[int, ...]] = (PI_GROW,)


@attrs.frozen(kw_only=True)
class Ptc2:
    """Trees of evenly drawn sizes, grown in random order (Luke 2000).

    Open nonterminals recurse until the smallest completion of the tree has the size, and then take
    their smallest productions. A tree may pass its size by less than one production's worth.
    """

    genome: ClassVar[str] = DERIVATION

    min_nodes: int | None = settings.integer(
        None, "Choice nodes. Default: those of the smallest tree.", low=1, high=MAX_NODES
    )
    max_nodes: int | None = settings.integer(
        None,
        f"Default: {DEFAULT_EXTRA_NODES} above min_nodes, within the run's limit.",
        low=1,
        high=MAX_NODES,
    )
    unique: bool = settings.flag(True, "Redraw duplicates, until the language runs out.")

    def _sizes(self, context: Context) -> range:
        low = max(self.min_nodes or 0, context.grammar.min_choice_nodes)
        return range(
            low, (self.max_nodes or min(low + DEFAULT_EXTRA_NODES, context.limits.nodes)) + 1
        )

    def check(self, context: Context) -> None:
        sizes, limit = self._sizes(context), context.limits.nodes
        if (largest := max(sizes.start, sizes.stop - 1)) > limit:
            raise SettingError(
                f"trees would have {largest:,} choice nodes, above the run's max_nodes of "
                f"{limit:,}. Lower the one or raise the other."
            )
        if not sizes:
            raise SettingError(
                f"max_nodes is {self.max_nodes}, but min_nodes or the grammar needs {sizes.start}."
            )

    def create(self, count: int, context: Context, rng: Rng) -> Derivations:
        sizes = self._sizes(context)
        drawn = rng.permutation(np.arange(sizes.start, sizes.stop))[: max(count, 1)]
        recipes = [(size, PTC2) for size in drawn.tolist()]
        extents = range(context.grammar.min_choice_nodes, sizes.stop)
        patience = PATIENCE if self.unique else None
        return binding.grow_trees(count, recipes, extents, patience, context, rng)
