"""The first population under a logic grammar."""

from typing import ClassVar

import attrs
import numpy as np

from derivo import Context, Derivations, LimitError, SettingError, settings
from derivo.data import MAX_HEIGHT, RowsJoiner
from derivo.native import Rng
from derivo_plugins.logic.binding import LOGIC
from derivo_plugins.logic.grammar import HEADROOM, LogicGrammar, logic_grammar_of
from derivo_plugins.standard import ramp_for

_TREES_PER_CALL = 4096  # Ctrl-C is noticed between calls
_FEWEST_TREES = 128
_FEWEST_LARGE_TREES = 8
_NODES_PER_CALL = 1 << 19
_MAX_POPULATION_BYTES = 1 << 32  # what any rows can hold
_RAISING_YIELD = 1 / 8  # of new trees among those grown
_MOST_RAISES = 6


@attrs.frozen(kw_only=True)
class LogicGrow:
    """Picks among the clauses that unify and can finish in the height left, and backtracks."""

    genome: ClassVar[str] = LOGIC

    max_height: int | None = settings.integer(
        None, f"Default: {HEADROOM} above what the grammar needs.", low=1, high=10_000
    )
    ramped: bool = settings.flag(False, "Grow and full in equal parts, at each height up to it.")
    unique: bool = settings.flag(True, "Redraw duplicates higher, until the language runs out.")
    raise_height: bool = settings.flag(
        False, "Let trees be redrawn past a given max_height.", formerly=True
    )

    def check(self, context: Context) -> None:
        context.grammar.require_height(self.max_height)
        if (self.max_height or 0) > (context.limits.height or MAX_HEIGHT):
            raise SettingError(
                f"max_height is {self.max_height}, above the run's max_height of "
                f"{context.limits.height}. Lower the one or raise the other."
            )

    def create(self, count: int, context: Context, rng: Rng) -> Derivations:
        grammar, limit = logic_grammar_of(context), context.limits.height or MAX_HEIGHT
        within = attrs.evolve(context.limits, height=self.max_height or context.limits.height)
        lowest = grammar.reachable_height(grammar.min_height, within, rng)
        highest = self.max_height or min(max(grammar.roomy_height, lowest + HEADROOM), limit)
        recipes = [(highest, False)]
        if self.ramped:
            recipes = [
                (each, full) for each in range(lowest, highest + 1) for full in (False, True)
            ]
        recipes = ramp_for(recipes, count, context)[:count]
        if count > _TREES_PER_CALL:
            _require_room(count, recipes, context)
        grower = _TreeGrower(grammar, context, rng, self.max_height or lowest, self.unique)
        ceiling = limit if self.raise_height else self.max_height or limit
        for place, (height, full) in enumerate(recipes):
            grower.add(len(range(place, count, len(recipes))), height, ceiling, full)
        return grower.trees.finish()  # type: ignore[no-any-return]


def _require_room(count: int, recipes: list[tuple[int, bool]], context: Context) -> None:
    """Judge by a sample whether the trees can fit, rather than fill the memory to find out."""
    grammar, rng = logic_grammar_of(context), np.random.default_rng(0)
    drawn = (recipes[place] for place in rng.integers(len(recipes), size=_FEWEST_TREES))
    sizes = [
        grammar.kernels.grow(grammar, 1, height, full, context.limits, rng).values.nbytes
        for height, full in drawn
    ]
    if count * np.mean(sizes) > _MAX_POPULATION_BYTES:
        raise LimitError(
            "The population does not fit in memory. Lower population, max_nodes or max_height."
        )


class _TreeGrower:
    """Raises the height where duplicates abound, and lowers it where trees have too many nodes."""

    def __init__(
        self, grammar: LogicGrammar, context: Context, rng: Rng, lowest: int, unique: bool
    ) -> None:
        self.trees = RowsJoiner()
        self._grammar, self._limits, self._rng = grammar, context.limits, rng
        self._lowest, self._seen = lowest, set[bytes]() if unique else None
        self._recent_nodes = _NODES_PER_CALL / (2 * _FEWEST_TREES)

    def add(self, count: int, height: int, ceiling: int, full: bool) -> None:
        highest = min(height + _MOST_RAISES, ceiling)
        unique, failures = self._seen is not None, 0
        while count:
            grammar, trees = self._grammar, self._grow(count, height, full)
            valid = np.flatnonzero(trees.valid)
            kept = self._new(trees, valid.tolist(), count) if unique else valid[:count]
            self.trees.add(trees.take(np.array(kept, np.int64)))
            count, failures = count - len(kept), 0 if len(valid) else failures + 1
            if len(trees) and not len(valid) and height > self._lowest:
                highest = height = height - 1
                failures = 0
            elif failures > _MOST_RAISES:
                raise LimitError(
                    f"No initial tree of {grammar.source} is found within the height of {height} "
                    "and max_nodes. Change the initialiser's max_height, raise max_nodes, or "
                    "check that the grammar's terms can unify."
                )
            elif not len(trees):
                height, full = min(height + 1, highest), False
            elif unique and height < highest:
                height += len(kept) <= _RAISING_YIELD * len(valid)
            elif len(kept) * _FEWEST_TREES < len(valid):
                unique = False  # the language may have no more trees to give

    def _grow(self, count: int, height: int, full: bool) -> Derivations:
        """Some of the `count` trees that are due: enough to judge the yield, and fewer if large."""
        affordable = max(int(_NODES_PER_CALL / self._recent_nodes), _FEWEST_LARGE_TREES)
        wanted = min(max(count, _FEWEST_TREES), _TREES_PER_CALL, affordable)
        grammar, limits = self._grammar, self._limits
        trees = grammar.kernels.grow(grammar, wanted, height, full, limits, self._rng)
        if len(trees):
            nodes = np.where(trees.valid, trees.lengths, limits.nodes)
            self._recent_nodes = max(float(nodes.mean()), 1)
        return trees

    def _new(self, trees: Derivations, valid: list[int], count: int) -> list[int]:
        assert self._seen is not None
        rows, kept = list(trees), list[int]()
        for index in valid:
            if len(kept) < count and (key := rows[index].tobytes()) not in self._seen:
                self._seen.add(key)
                kept.append(index)
        return kept
