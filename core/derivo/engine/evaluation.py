"""From candidates to costs, evaluating as few phenotypes as possible. Nothing else evaluates."""

import math
import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from derivo import native
from derivo.data import Columns, Derivations, Phenotypes, Population, Request
from derivo.engine.best import BestSoFar
from derivo.engine.budget import Budget, Halted
from derivo.engine.cache import Cache
from derivo.engine.scheduler import Scheduler, Unfinished, Work, available_cores
from derivo.engine.setup import Setup
from derivo.engine.stretch import Scoring
from derivo.errors import FitnessError, LimitError, SettingError, suggest
from derivo.native import Floats, Indices, Rng
from derivo.protocols import Candidates, Evaluate, Objective
from derivo.registry.components import blame

if TYPE_CHECKING:
    from derivo.engine.context import RunContext

LINEAGE = ("id", "parents", "parent_cost", "operator", "age")
MAX_NUMBERS = 100_000_000
"""In the problem's columns of one population."""
MOST_REMEMBERED = 500_000
"""Evaluations that the caches of a run's parts make room for together."""
FEW = 20
"""Fewer individuals may be in the same order by their fitness and their cases by chance."""


class Evaluator:
    """Scores for a run and all its parts, counts the work, and keeps the best."""

    remembers = ("generation", "next_id", "_cases_are_scores")

    def __init__(self, setup: Setup, objective: Objective, budget: Budget) -> None:
        self.objective, self.budget, self._problem = objective, budget, setup.problem
        self.signs = _signs(setup.maximise, objective, setup.goal)
        self.columns = ("errors", "offspring", *LINEAGE, *objective.columns)
        self.goal = objective.goal if setup.goal is None else setup.goal
        self.goal_cost = -math.inf if self.goal is None else self.goal * self.signs[0]
        self._budget_each = min(setup.evaluations or 0, MOST_REMEMBERED) / setup.population
        self.best, self.generation, self.next_id = BestSoFar(), 0, 0
        threads = (setup.threads or available_cores()) if objective.threaded else 1
        self.scheduler = Scheduler(threads, not objective.whole_batches, objective.seconds)
        is_flipped = self.signs[0] != _signs(None, objective, None)[0]
        self._in_bits = objective.pass_fail and not is_flipped
        self._cases_are_scores = None if self.signs[0] < 0 and not self._in_bits else False

    def columns_for(self, setup: Setup, needs: Sequence[str], share: float) -> tuple[str, ...]:
        """Those of the needs that are the problem's to give, on that share of its cases."""
        for name in set(needs).difference(self.columns):
            usual = name in ("outputs", "descriptors")
            cure = f"A function gives it if you set problem.{name}." * usual
            raise SettingError(
                f"A component needs the column '{name}', but the problem does not give it. "
                + (cure or suggest(name, self.columns)),
                key="problem",
            )
        wanted = tuple(n for n in dict.fromkeys(needs) if n in ("errors", *self.objective.columns))
        if "errors" in wanted and self.objective.evaluate_cases is None:
            raise SettingError(
                "A component ranks by the error on each case, but the problem has no cases.",
                key="selection",
            )
        if setup.population * (width := self._width(wanted, share)) > MAX_NUMBERS:
            raise LimitError(
                f"The run needs the {' and '.join(wanted)} of {setup.population:,} individuals on "
                f"{width:,} cases, but the limit is {MAX_NUMBERS:,} numbers. "
                "Lower population, use fewer cases, or select by tournament."
            )
        return wanted

    def sample_size(self, share: float) -> int:
        """The cases in a sample, or 0 if all are evaluated."""
        is_sampled = self.objective.samples and share < 1
        return max(1, round(share * self.objective.cases)) if is_sampled else 0

    def _width(self, columns: tuple[str, ...], share: float) -> int:
        cases = self.sample_size(share) or self.objective.cases
        return sum(self.objective.columns.get(name) or cases for name in columns)

    def cache_for(self, setup: Setup, columns: tuple[str, ...], share: float = 1) -> Cache:
        keeps = self.objective.deterministic and setup.cache
        is_lasting = not (self.objective.changes or self.sample_size(share))
        budget = self._budget_each * setup.population if is_lasting else 0
        return Cache(setup.population, self.signs, self._width(columns, share), keeps, int(budget))

    def explain(self, error: BaseException) -> None:
        """Add the cure to the error of a component that looked for a column in vain."""
        if isinstance(error, KeyError) and (key := str(error).strip("'")) in self.columns:
            error.add_note(f"A component that reads the column '{key}' must list it in `needs`.")

    def score_new(self, candidates: Candidates) -> Population:
        """Count them as individuals. If they are too many, the run ends with those that fit."""
        if len(candidates) > (room := candidates.known + self.budget.left):
            self.score(candidates.part(0, room), counted=True)
            raise Halted("individuals")
        return self.score(candidates, counted=True)

    def score(self, candidates: Candidates, counted: bool = False) -> Population:
        """If `counted`, they are new individuals. Raises `Halted` where a budget ends."""
        count, size = candidates.genomes.pointer.count, candidates.context.cache.batch
        if count <= size:
            return self._score_batch(candidates, counted)
        spans = ((start, min(start + size, count)) for start in range(0, count, size))
        return Population.join(self._score_batch(candidates.part(*s), counted) for s in spans)

    def _score_batch(self, batch: Candidates, counted: bool) -> Population:
        context, count = batch.context, batch.genomes.pointer.count
        scoring = context.cached(Scoring.of)
        if scoring and (scores := scoring.scores(batch.derivations)) is not None:
            scored = Population(batch.genomes, batch.derivations, scores, self.signs, batch.columns)
            self.budget.individuals += count - batch.known if counted else 0
            self._offer(scored, context)
            return scored
        request = context.request()
        scored = self._through(context.cache, batch, request, counted)
        if request.cases is not None and count:
            self._confirm_on_all_cases(scored, context)
        return scored

    def _offer(self, scored: Population, context: "RunContext") -> None:
        if len(scored.costs):
            self.best.offer(scored)
            if context.best is not self.best:
                context.best.offer(scored)

    def _confirm_on_all_cases(self, scored: Population, context: "RunContext") -> None:
        """A score on a sample is no fitness, but it tells which are worth a whole evaluation."""
        promising, leader = scored.costs <= self.goal_cost, int(scored.costs.argmin())
        if scored.costs[leader] < context.lowest_on_sample:
            promising[leader], context.lowest_on_sample = True, scored.costs[leader]
        if promising.any():
            few = scored.take(np.flatnonzero(promising))
            batch = Candidates(few.genomes, few.derivations, {}, context)
            self._through(context.whole_cache, batch, Request(self.generation), False)

    def _through(
        self, cache: Cache, batch: Candidates, request: Request, counted: bool
    ) -> Population:
        budget, count = self.budget, batch.genomes.pointer.count
        try:
            unseen = cache.look_up(batch.derivations)
            allowed = unseen[: max(budget.evaluations_left, 0)]
            fresh, halt = self.evaluate_unseen(
                batch.derivations, allowed, request, batch.context.rng
            )
            if len(allowed) < len(unseen):
                fresh = self._padded(fresh, len(unseen), request)
            scores, columns = cache.redeem(self._as_costs(fresh), count)
        except BaseException:
            cache.forget()  # it has issued tickets that have no true score
            raise
        if "failures" in columns:
            columns["cases"] = np.full(count, self._cases(request))
        scored = Population(
            batch.genomes, batch.derivations, scores, self.signs, {**batch.columns, **columns}
        )
        if len(allowed) < len(unseen) and not halt:
            halt, count = "evaluations", int(unseen[len(allowed)])
        if counted and halt in (None, "evaluations"):
            budget.individuals += max(count - batch.known, 0)
        if request.cases is None and (not halt or scored.costs.min() < math.inf):
            self._offer(scored, batch.context)
        if halt:
            cache.forget()
            raise Halted(halt)
        return scored

    def evaluate_unseen(
        self, trees: Derivations, unseen: Indices, request: Request, rng: Rng
    ) -> tuple[Columns, str | None]:
        """As `_evaluate`, with NaN for the fitness of any that it did not reach."""
        seed = 0 if self.objective.deterministic else native.seed_from(rng) >> 1
        found, halt = self._evaluate(Phenotypes.of(trees, unseen, None, request), seed)
        return self._padded(found, len(unseen), request) if halt else found, halt

    def _evaluate(
        self, phenotypes: Phenotypes, seed: int, work: Work | None = None
    ) -> tuple[Columns, str | None]:
        """What the problem gives, and why that is not all, if it is not."""
        if not phenotypes.count:
            return self._padded({}, 0, phenotypes.request), None
        try:
            found = self.scheduler(work or self._checked, phenotypes, seed)
        except Unfinished as halt:
            self.budget.evaluations += halt.evaluated
            return halt.found, halt.reason
        self.budget.evaluations += phenotypes.count
        return found, None

    def apply(self, phenotypes: Phenotypes, seed: int, work: Work | None = None) -> Columns:
        """Evaluate texts past the cache and the best, by the problem or by other work."""
        if phenotypes.count > self.budget.evaluations_left:
            raise Halted("evaluations")
        found, halt = self._evaluate(phenotypes, seed, work)
        if halt:
            raise Halted(halt)
        return found

    def afresh(self, text: str, times: int, seed: int) -> Floats:
        """The costs of one phenotype on so many seeds in a row."""
        found = self.apply(Phenotypes([text] * times, Request(self.generation)), seed)
        return np.where(np.isfinite(found["fitness"]), found["fitness"] * self.signs, np.inf)

    def test(self, text: str) -> float:
        """A phenotype's test fitness. It is not counted."""
        try:
            batch = Phenotypes([text], Request(self.generation))
            found = self._checked(batch, 0, self.objective.test)
        except FitnessError as error:
            error.reason = f"The problem's test, which gives only fitness, failed. {error.reason}"
            raise
        return float(found["fitness"][0, 0])

    def _layout(self, request: Request) -> dict[str, tuple[int, type]]:
        """The numbers in a row of each array that is asked for, and their type."""
        objective = self.objective
        layout: dict[str, tuple[int, type]] = {"fitness": (len(self.signs), np.float64)}
        for name in request.columns:
            if name == "errors" and self._in_bits:
                layout["failures"] = 8 * -(-self._cases(request) // 64), np.uint8
            else:
                layout[name] = objective.columns.get(name) or self._cases(request), np.float64
        return layout

    def _cases(self, request: Request) -> int:
        return self.objective.cases if request.cases is None else len(request.cases)

    def _padded(self, found: Columns, count: int, request: Request) -> Columns:
        padded: dict[str, NDArray[Any]] = {}
        for name, (width, kind) in self._layout(request).items():
            padded[name] = np.full((count, width), np.nan if name == "fitness" else 0, kind)
            if name in found:
                padded[name][: len(found[name])] = found[name]
        return padded

    def _checked(
        self, phenotypes: Phenotypes, seed: int, evaluate: Evaluate | None = None
    ) -> Columns:
        request, count, objective = phenotypes.request, phenotypes.count, self.objective
        by_case = "errors" in request.columns
        evaluate = objective.evaluate_cases if by_case else evaluate
        given: Any = (evaluate or objective.evaluate)(phenotypes, seed)
        if type(given) is np.ndarray and not request.columns:
            return {"fitness": self._shaped(given, count, len(self.signs), np.float64)}
        layout = self._layout(request)
        if not isinstance(given, Mapping):
            given, first = {"fitness": given}, len(self.signs)
            if by_case:
                both = self._shaped(
                    given["fitness"], count, first + self._cases(request), np.float64
                )
                given = {"fitness": both[:, :first], "errors": both[:, first:]}
        if "failures" in layout and "failures" not in given and "errors" in given:
            bits = np.packbits(
                self._shaped(given["errors"], count, self._cases(request), np.bool_), 1
            )
            given = {**given, "failures": np.pad(bits, ((0, 0), (0, -bits.shape[1] % 8)))}
        elif "errors" in layout and "errors" not in given and "failures" in given:
            given = {**given, "errors": np.unpackbits(given["failures"], 1, self._cases(request))}
        for name in layout.keys() - given.keys():
            raise blame("problem", self._problem, f"it gave no '{name}'")
        return {name: self._shaped(given[name], count, *layout[name]) for name in layout}

    def _shaped(self, given: Any, count: int, width: int, kind: type) -> NDArray[Any]:
        array = np.asarray(given)
        fits = array.shape == (count, width) or (width == 1 and array.shape == (count,))
        if not fits or array.dtype.kind not in "fiub":
            raise blame(
                "problem",
                self._problem,
                f"it gave an array of {array.dtype} of shape {array.shape}, "
                f"not {width} number(s) for each of {count} phenotypes",
            )
        return np.ascontiguousarray(array, kind).reshape(count, width)

    def _as_costs(self, fresh: Columns) -> Columns:
        errors = fresh.get("errors")
        if errors is None:
            return fresh
        if self._cases_are_scores is None:
            self._cases_are_scores = _are_scores(fresh["fitness"][:, 0], errors)
        costs = -errors if self._cases_are_scores else errors
        if np.count_nonzero(finite := np.isfinite(costs)) < costs.size:
            costs = np.where(finite, costs, np.inf)
        return {**fresh, "errors": costs}


def _are_scores(fitness: Floats, cases: Floats) -> bool | None:
    """Cases are errors, unless a maximised fitness plainly counts them. None: too early to say."""
    with np.errstate(all="ignore"):
        totals = cases.sum(axis=1)
    known = np.isfinite(fitness) & np.isfinite(totals)
    order = np.lexsort((fitness[known], totals[known]))
    fitness, totals = fitness[known][order], totals[known][order]
    steps = ~np.isclose(totals[1:], totals[:-1], atol=0)
    if not steps.any():
        return None
    if any(np.allclose(fitness * count, totals, atol=0) for count in (1, cases.shape[1])):
        return True
    if len(totals) < FEW:
        return None
    if (fitness[1:] > fitness[:-1])[steps].all():
        return True
    with np.errstate(all="ignore"):
        if np.corrcoef(fitness, totals)[0, 1] > 0.5:
            warnings.warn(
                "Fitness is maximised, and tends to rise with the errors on the cases. Lower "
                "errors are better all the same. If they are scores, negate them.",
                stacklevel=1,
            )
    return False


def _signs(maximise: bool | None, objective: Objective, goal: float | None) -> tuple[float, ...]:
    directions = objective.maximise
    directions = directions if isinstance(directions, tuple) else (directions,)
    if maximise not in (None, directions[0]):
        if objective.goal is not None and goal is None:
            raise SettingError(
                f"The problem is {'maximised' if directions[0] else 'minimised'}, and solved "
                f"at {objective.goal:g}. Leave maximise out, or give a goal of your own too.",
                key="maximise",
            )
        directions = (not directions[0], *directions[1:])
    return tuple(-1.0 if is_maximised else 1.0 for is_maximised in directions)
