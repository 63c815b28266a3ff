"""Cuts a run's winner down while its fitness holds."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from derivo import DERIVATION, Derivations, Grammar, Rows, Run, settings
from derivo.data import NO_LIMITS

SHARE, FEWEST = 0.2, 500
SMALL_SUBTREES = 6
"""Of each nonterminal, which may stand in for any larger one."""
CHUNK = 128


class Cut(NamedTuple):
    """Puts the nodes from `source` to `source_end` in place of those from `start` to `end`."""

    start: int
    end: int
    source: int
    source_end: int

    @property
    def saving(self) -> int:
        return self.end - self.start - (self.source_end - self.source)


@attrs.frozen
class Shrink:
    """When the run stops, replaces parts of the best tree by smaller ones while no objective
    worsens. A noisy fitness is left alone.
    """

    genome: ClassVar[str] = DERIVATION

    evaluations: int | None = settings.integer(
        None,
        f"At most, and within the run's own limit. Default: {SHARE:.0%} of those that the run has "
        f"made, and at least {FEWEST}.",
    )

    def observe(self, run: Run) -> None:
        pass

    def conclude(self, run: Run) -> None:
        if not run.is_noisy and (tree := _best_tree(run)) is not None:
            usual = max(FEWEST, int(SHARE * run.evaluations))
            run.context.cases = None
            _Pruning(run, tree, usual if self.evaluations is None else self.evaluations).finish()


def _best_tree(run: Run) -> NDArray[Any] | None:
    if (best := run.evaluator.best.individual) is None or not np.isfinite(best.fitness):
        return None
    tree = Derivations(best.grammar, Rows.of([best.derivation]))
    return tree.under(run.context.grammar, NO_LIMITS)[0]


class _Pruning:
    def __init__(self, run: Run, tree: NDArray[Any], allowance: int) -> None:
        best = run.evaluator.best.individual
        assert best is not None
        self._context, self._tree = run.context, tree
        self._costs = np.multiply(best.objectives, run.evaluator.signs)
        self._left = min(allowance, run.budget.evaluations_left)

    def finish(self) -> None:
        while self._left > 0 and self._improves():
            pass

    def _improves(self) -> bool:
        """The largest cuts come first. Those that hold alone are then tried together."""
        tree = self._tree
        cuts = sorted(_cuts(tree, self._context.grammar), key=lambda cut: (-cut.saving, cut))
        for first in range(0, len(cuts), CHUNK):
            chunk = cuts[first : first + CHUNK]
            if sound := [chunk[at] for at in self._try(tree, [[cut] for cut in chunk])]:
                apart = list(_disjoint(sound))
                counts = sorted({min(1 << n, len(apart)) for n in range(1, 8)}, reverse=True)
                self._try(tree, [apart[:count] for count in counts if count > 1])
                return True
        return False

    def _try(self, tree: NDArray[Any], plans: Sequence[Sequence[Cut]]) -> list[int]:
        """The plans that worsen nothing. The first of the fittest gives the new best."""
        plans, context = plans[: self._left], self._context
        if not plans:
            return []
        self._left -= len(plans)
        rows = Rows.of(_applied(tree, plan) for plan in plans)
        scored = context.score(Derivations(context.grammar, rows, context.limits))
        sound: list[int] = np.flatnonzero((scored.scores <= self._costs).all(axis=1)).tolist()
        if sound:
            best = min(sound, key=lambda at: scored.costs[at])
            self._tree, self._costs = scored.derivations[best], scored.scores[best]
            context.prefer(scored, best)
        return sound


def _cuts(tree: NDArray[Any], grammar: Grammar) -> set[Cut]:
    """For each node, its nearest descendants of the same rule, theirs, and the smallest of all."""
    tables, numbers = grammar.tables, tree.tolist()
    rules = (np.searchsorted(tables.firsts, tree, "right") - 1).tolist()
    ends, small = [0] * len(numbers), defaultdict[int, dict[tuple[int, ...], int]](dict)
    for node in reversed(range(len(numbers))):
        ends[node] = node + 1
        is_listed = numbers[node] < tables.pointer.listed  # or else it is a number of a range
        for _ in range(tables.pointer.productions[numbers[node]].arity if is_listed else 0):
            ends[node] = ends[ends[node]]
    for node in sorted(range(len(numbers)), key=lambda node: ends[node] - node):
        if len(small[rules[node]]) < SMALL_SUBTREES:
            small[rules[node]].setdefault(tuple(numbers[node : ends[node]]), node)
    pairs = [(node, other) for node, rule in enumerate(rules) for other in small[rule].values()]
    above = defaultdict[int, list[int]](list)
    for node, rule in enumerate(rules):
        while above[rule] and ends[above[rule][-1]] <= node:
            above[rule].pop()
        pairs += ((ancestor, node) for ancestor in above[rule][-2:])
        above[rule].append(node)
    cuts = (Cut(node, ends[node], other, ends[other]) for node, other in pairs)
    return {cut for cut in cuts if cut.saving > 0}


def _disjoint(cuts: Sequence[Cut]) -> Iterator[Cut]:
    taken: list[Cut] = []
    for cut in cuts:
        if all(cut.end <= other.start or other.end <= cut.start for other in taken):
            taken.append(cut)
            yield cut


def _applied(tree: NDArray[Any], cuts: Sequence[Cut]) -> NDArray[Any]:
    parts, done = [], 0
    for cut in sorted(cuts):
        parts += [tree[done : cut.start], tree[cut.source : cut.source_end]]
        done = cut.end
    return np.concatenate([*parts, tree[done:]])
