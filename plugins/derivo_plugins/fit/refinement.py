"""Improves tuned formulas one edit at a time. An edited formula inherits its parent's numbers."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from derivo import Grammar, Phenotypes, RunContext
from derivo.native import Floats, Indices, Rng
from derivo_plugins.expressions import Language, Programs
from derivo_plugins.fit import algebra
from derivo_plugins.fit.archive import ArchivedFormula, SizeArchive
from derivo_plugins.fit.edits import Neighbourhood
from derivo_plugins.fit.judging import FormulaJudge
from derivo_plugins.fit.options import FitOptions
from derivo_plugins.fit.spelling import spelt
from derivo_plugins.fit.tasks import FitTask
from derivo_plugins.regression import Formula

_SMALLEST_TERM = 4  # nodes, in + w*x
_EDITS_PER_PARENT = 100
_EDIT_HEIGHT = 5  # above the lowest tree of the grammar of edits
_LIKELY_COLUMNS = 5
_FINALISTS, _NEWCOMERS = 4, 3
_NEAR_MISS = 0.05  # of cost, which tuning the whole formula may yet make up
_GREED = 0.5  # the chance of taking the cheapest formula as the parent, if it is new


class Refiner:
    """Screens many neighbours of a parent with little tuning, and tunes the best few in full."""

    def __init__(
        self, task: FitTask, options: FitOptions, edits: Grammar, context: RunContext, rng: Rng
    ) -> None:
        self._options, self._rng, self._columns = options, rng, len(task.inputs)
        roomy = task.with_blank_inputs(options.max_size // _SMALLEST_TERM + 1)
        self.judge = judge = FormulaJudge(roomy, options.search_rows, options)
        self._language = Language(judge.fitting.vocabulary)
        common = {"resumes": True, "max_size": options.max_size}
        self._tune_briefly = judge.tuner(
            rows=options.tuning_rows, iterations=options.iterations, tolerance=0.01, **common
        )
        self._tune_fully = judge.tuner(iterations=8, tolerance=1e-3, **common)
        self._context = context
        self._edits = _endless(edits, rng)
        spreads = judge.cases.columns[: self._columns].std(1)
        self._spreads = np.where(spreads > 0, spreads, math.inf)
        self.parents, self.best = SizeArchive(options.max_size), SizeArchive(options.max_size)

    def restart(self) -> None:
        self.parents = SizeArchive(self._options.max_size)

    def adopt(self, entries: Sequence[ArchivedFormula]) -> None:
        """Take in the most promising of formulas that were found elsewhere."""
        costs = np.array([each.cost for each in entries])
        sizes = np.array([each.size for each in entries], np.int64)
        chosen = self._promising(costs, sizes, _NEWCOMERS if self.parents else len(entries))
        self._offer(entries[index].formula for index in chosen)

    def refine(self) -> None:
        """Try one generation's edits."""
        for left in range(self._options.edits, 0, -_EDITS_PER_PARENT):
            if self.parents:
                self._edit(self._next_parent(), min(left, _EDITS_PER_PARENT))

    def _next_parent(self) -> ArchivedFormula:
        """Small formulas are quick to try, and a law is seldom reached by way of a large one."""
        entries = self.parents.cheapest()
        parent = entries[-1]
        if parent.uses or self._rng.random() >= _GREED:
            odds = np.array(
                [(1.0 + each.uses) ** -2 * (10.0 + each.size) ** -2.5 for each in entries]
            )
            parent = entries[self._rng.choice(len(entries), p=odds / odds.sum())]
        parent.uses += 1
        return parent

    def _edit(self, parent: ArchivedFormula, count: int) -> None:
        primitives = self.judge.task.primitives
        terms = algebra.weighted_sum(parent.formula, primitives)
        if (
            not terms.is_finite
            or not 0 < len(terms.terms) <= self.judge.cases.inputs - self._columns
        ):
            return
        near = Neighbourhood(terms, self.judge, self._language, self._columns)
        near.add_simpler()
        near.add_edits(list(islice(self._edits, count)), self._rng)
        for column in self._likely_columns(parent):
            near.add_term(f"x[{column}]")
        phenotypes, largest = near.phenotypes, self._options.max_size
        costs, sizes = (
            self._context.evaluate(phenotypes, self._screened)["fitness"] + near.extras
        ).T
        costs[sizes > largest] = math.inf
        chosen = self._promising(costs, sizes.clip(max=largest).astype(np.int64), _FINALISTS)
        programs = self._briefly_tuned(Phenotypes(phenotypes[index] for index in chosen))
        formulas = (Formula.of(programs, index, primitives) for index in range(len(chosen)))
        self._offer(formulas, near.terms)

    def _likely_columns(self, parent: ArchivedFormula) -> list[int]:
        """Those that go best with its residuals. Among many, chance would seldom try them."""
        cases = self.judge.cases
        text = Phenotypes([spelt(parent.formula)])
        with np.errstate(all="ignore"):
            outputs = cases.outputs(self._language.compile(text))[0]
            if self.judge.task.logistic:
                outputs = 1 / (1 + np.exp(-outputs))
            residuals = cases.target - outputs
            products = np.einsum(
                "ij,j", cases.columns[: self._columns], residuals - residuals.mean()
            )
            order = np.argsort(-np.abs(products / self._spreads), kind="stable")
        return [int(column) for column in order[:_LIKELY_COLUMNS]]

    def _briefly_tuned(self, phenotypes: Phenotypes) -> Programs:
        return self._tune_briefly(self._language.compile(phenotypes))

    def _screened(self, phenotypes: Phenotypes, seed: int) -> dict[str, Floats]:
        return {"fitness": self.judge.measures(self._briefly_tuned(phenotypes))[:, ::2]}

    def _finalists(self, phenotypes: Phenotypes, seed: int) -> dict[str, NDArray[Any]]:
        """Beside the measures, a function for each that gives its tuned formula."""
        programs = self._tune_fully(self._language.compile(phenotypes))
        primitives = self.judge.task.primitives
        tuned = [partial(Formula.of, programs, index, primitives) for index in range(len(programs))]
        return {"fitness": self.judge.measures(programs, True), "tuned": np.array(tuned)}

    def _promising(self, costs: Floats, sizes: Indices, count: int) -> list[int]:
        """Those that do most for the parents: no two of one cost, and no three of one size."""
        shortfalls = self.parents.shortfalls(costs, sizes)
        chosen: list[int] = []
        taken: Counter[int] = Counter()
        for index in np.argsort(shortfalls, kind="stable").tolist():
            if len(chosen) == count or not shortfalls[index] < (_NEAR_MISS if chosen else math.inf):
                break
            if taken[sizes[index]] < 2 and all(abs(costs[index] - costs[i]) > 1e-6 for i in chosen):
                chosen.append(index)
                taken[sizes[index]] += 1
        return chosen

    def _offer(self, formulas: Iterable[Formula], blanks: Sequence[str] = ()) -> None:
        """Tune formulas in full, with the terms that their blank inputs stand for."""

        def whole(term: Formula) -> str:
            root = term.nodes[-1]
            is_blank = root.op == "input" and root.value >= self._columns
            return blanks[root.value - self._columns] if is_blank else spelt(term)

        sums = (algebra.weighted_sum(each, self.judge.task.primitives) for each in formulas)
        phenotypes = Phenotypes(
            repr(each.constant) + "".join(f" + {w!r}*{whole(term)}" for w, term in each.terms)
            for each in sums
            if each.is_finite
        )
        if len(phenotypes):
            found = self._context.evaluate(phenotypes, self._finalists)
            for archive in (self.parents, self.best):
                archive.offer(phenotypes, found["fitness"], lambda index: found["tuned"][index]())


def _endless(grammar: Grammar, rng: Rng) -> Iterator[str]:
    height = grammar.min_height + _EDIT_HEIGHT
    while True:
        yield from grammar.sample(1000, max_height=height, seed=int(rng.integers(2**63)))
