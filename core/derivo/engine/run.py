"""The loop. Only a run evaluates, counts, stops and checkpoints; its algorithm does the rest."""

import math
import secrets
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from numbers import Integral
from time import perf_counter
from typing import Any

import attrs

from derivo.data import Derivations, Individual, Population
from derivo.engine.budget import Budget, Halted
from derivo.engine.evaluation import Evaluator
from derivo.engine.history import History
from derivo.engine.noise import Confirmation
from derivo.engine.part import Part, remembered, streams
from derivo.engine.result import Interrupted, Result
from derivo.engine.setup import Setup
from derivo.engine.stretch import Stretch
from derivo.errors import SettingError, within
from derivo.grammar import Grammar
from derivo.native import NULL, Floats, doubles
from derivo.protocols import Caller, Objective, Search, declared
from derivo.registry.components import Spec, blame
from derivo.signals import sigterm_as_interrupt

Callback = Callable[["Run"], object]

OVERTIME = 0.25
"""The share of `seconds` that a run may add to confirm and finish its winner."""


def checked_seed(seed: object) -> int:
    """The seed itself, or a fresh one for None."""
    if seed is None:
        return secrets.randbits(32)
    if not isinstance(seed, (int, Integral)) or int(seed) < 0:
        raise SettingError(
            f"seed is {seed!r}, but must be a whole number of at least 0.", key="seed"
        )
    return int(seed)


class Run:
    """One run of a setup. `step` makes a generation; iterating steps it to its end.

    Runs with one seed and different numbers are independent. `initial` derivations take the first
    places in the first population. With the `checkpoint` of an equal run, it goes on from there.
    It has its `setup`, `seed`, `number`, `objective`, `history`, `context` and `search`.
    """

    remembers = ("solved_at", "_is_concluded")

    def __init__(
        self,
        setup: Setup,
        seed: int | None = None,
        number: int = 0,
        callbacks: Iterable[Callback] = (),
        initial: Derivations | None = None,
        checkpoint: bytes | None = None,
    ) -> None:
        self.setup, self.seed, self.number = setup, checked_seed(seed), number
        self._problem_rng, self.rng = streams(self.seed, number)
        with within("problem"):
            self.objective = setup.problem.prepare(setup.grammar, self._problem_rng)
        if not isinstance(self.objective, Objective):
            raise blame("problem", setup.problem, "prepare must return a derivo.Objective")
        self.budget = Budget(setup)
        self.evaluator = Evaluator(setup, self.objective, self.budget)
        self.goal, self.history = self.evaluator.goal, History(self.evaluator.signs[0])
        self.solved_at: int | None = None
        self._confirmation = Confirmation(setup, self.evaluator, self.seed, number)
        self._callbacks, self._is_concluded, self._is_stepping = list(callbacks), False, False
        self._tested: tuple[str, float] | None = None
        self._stretch: Stretch | None = None
        this = weakref.proxy(self)  # a cycle would keep populations from being freed
        if checkpoint is None:
            self._part = Part(setup, this, self.rng, initial=initial)
        else:
            self._part = self._restored(checkpoint, this)
        self.context, self.search = self._part.context, self._part.search
        self._compiled = declared(object() if self.context.needs else self.search, Search).compiled
        measures = setup.metrics or self.objective.test
        self._is_watched = bool(self._callbacks or measures or self._part.is_watched)

    def step(self, seconds: float = 0.0) -> None:
        """Make one generation, record it, and call the observers and callbacks. A compiled run
        that nothing watches may make more, for about `seconds`.
        """
        if self._is_waiting:
            raise SettingError("The run waits for scores. Call run.tell(), or run.stop().")
        budget, context, started = self.budget, self.context, perf_counter()
        before, self._is_stepping = budget.seconds, True
        self.evaluator.scheduler.deadline = started + budget.max_seconds - before
        try:
            self._make_generation(0.0 if self._is_watched else seconds)
            budget.generations += 1
            budget.seconds = before + perf_counter() - started
            solved = self._is_solved() and self.setup.stop_when_solved
            self._record()
            context.stopped_by = "solved" if solved else budget.spent() or context.stopped_by
            self._part.end_generation(self)
            for callback in self._callbacks:
                callback(self)
        except Halted as halt:
            context.stop(halt.reason)
        except KeyboardInterrupt:
            context.stopped_by = "interrupt"
        except BaseException as error:
            self.close()
            self.evaluator.explain(error)
            raise
        finally:
            budget.seconds, self._is_stepping = before + perf_counter() - started, False
        if context.stopped_by is not None:
            self._conclude()
            if context.stopped_by == "interrupt":
                raise Interrupted(self.result())

    def _make_generation(self, unwatched: float) -> None:
        part, evaluator, budget = self._part, self.evaluator, self.budget
        evaluator.generation = budget.generations
        if self.objective.changes:
            evaluator.best.cost = math.inf  # it was the best under another fitness
        part.begin_generation()
        while True:
            if self._stretch_advances(unwatched):
                part.is_under_way = not self._stretch.search.generation_ended  # type: ignore[union-attr]
            else:
                part.tell(evaluator.score_new(part.ask(budget.left)))
            if not part.is_under_way:
                return
            if perf_counter() >= evaluator.scheduler.deadline:
                raise Halted("seconds")
            unwatched = 0.0

    def _stretch_advances(self, unwatched: float) -> bool:
        if (search := self._compiled()) is None:
            self._stretch = None
            return False
        if self._stretch is None or self._stretch.search is not search:
            self._stretch = Stretch(search, self.context)
        evaluator = self.evaluator
        if unwatched:  # programs grow, and the slice with them
            unwatched = min(unwatched, (evaluator.scheduler.deadline - perf_counter()) / 4)
        goal = evaluator.goal_cost if self.solved_at is None else -math.inf
        return self._stretch.advance(unwatched, goal, self._pass)

    def _pass(self, rows: Floats) -> None:
        """Count and record generations that have ended in C."""
        self.history.extend(rows)
        self._part.generations = self.budget.generations = self.budget.generations + len(rows)
        self.context.generation = self.evaluator.generation = self.budget.generations

    def _record(self) -> None:
        if self._stretch is not None:
            search = self._stretch.search
            members, size = search.population, search.size
            self.history.record(self.budget, members.derivations, search.homes, members.costs, size)
        elif (population := self.search.population) is not None:
            trees, costs = population.derivations.pointer, doubles(population.costs)
            self.history.record(self.budget, trees, NULL, costs, trees.count)
        if self.setup.metrics or self.objective.test:
            self.history.add(self._measures())

    def _measures(self) -> Iterator[tuple[str, float]]:
        if self.objective.test:
            best = self._with_test(self.best)
            yield "test_fitness", math.nan if best is None else best.test_fitness  # type: ignore[misc]
        for name, metric in self._part.metrics.items():
            found = metric.measure(self)
            for column, value in found.items() if isinstance(found, Mapping) else [(name, found)]:
                try:
                    yield column, float(value)
                except (TypeError, ValueError):
                    raise SettingError(
                        f"The metric '{name}' gave {value!r}, not a number."
                    ) from None

    def _with_test(self, best: Individual | None) -> Individual | None:
        if best is None or self.objective.test is None:
            return best
        if self._tested is None or self._tested[0] != best.phenotype:
            self._tested = best.phenotype, self.evaluator.test(best.phenotype)
        return attrs.evolve(best, test_fitness=self._tested[1])

    def _is_solved(self) -> bool:
        """Notes the generation in which the goal is first reached by more than luck."""
        evaluator = self.evaluator
        if self.solved_at is None and evaluator.best.cost <= evaluator.goal_cost:
            if self.context.stopped_by != "interrupt":
                self._confirmation.verify()
            if evaluator.best.cost <= evaluator.goal_cost:
                self.solved_at = evaluator.generation
        elif self.budget.generations == 1 and self.context.stopped_by is None:
            self._confirmation.foresee()
        return self.solved_at is not None

    def _conclude(self) -> None:
        """Once the search has stopped, confirm the winner and let the observers finish."""
        if self._is_concluded:
            return
        budget, context, started = self.budget, self.context, perf_counter()
        self._is_concluded, budget.reserved = True, 0
        self.evaluator.scheduler.deadline = started + OVERTIME * budget.max_seconds
        try:
            with suppress(Halted):
                solved = self._is_solved()  # perhaps in a generation that was cut short
                if context.stopped_by != "interrupt":
                    if self._confirmation.noisy is not False:
                        self._confirmation.conclude(self.population, solved)
                    self._part.conclude(self)
                    self._is_solved()
        except KeyboardInterrupt:
            context.stopped_by = "interrupt"
        finally:
            budget.seconds += perf_counter() - started
            self.close()

    def close(self) -> None:
        """Let the problem end its processes. A run that stops or fails does so by itself."""
        if self.objective.close is not None:
            self.objective.close()

    def stop(self, reason: str = "callback") -> None:
        """End the run after the current generation."""
        self.context.stop(reason)
        if not self._is_stepping or self._is_waiting:
            self.close()

    def change_grammar(self, grammar: Grammar) -> None:
        """As `Part.change_grammar`."""
        self._part.change_grammar(grammar)

    def ask(self) -> list[str]:
        """For the problem `external`: the phenotypes to score next."""
        return self._caller().ask(self)

    def tell(self, scores: Any) -> None:
        """Their scores, in order. The run goes on until it needs more, or stops."""
        self._caller().tell(self, scores)

    def _caller(self) -> Caller:
        if self.objective.caller is None:
            raise SettingError("This problem scores by itself. To ask and tell, use 'external'.")
        return self.objective.caller

    @property
    def _is_waiting(self) -> bool:
        return self.objective.caller is not None and self.objective.caller.waiting

    @property
    def stopped_by(self) -> str | None:
        reason = self.context.stopped_by
        return None if reason is None or self._is_waiting else reason

    @property
    def population(self) -> Population | None:
        return self._part.population

    @population.setter
    def population(self, population: Population) -> None:
        self._part.population = population

    @property
    def offspring(self) -> Population | None:
        """Those of the latest generation, for an observer or metric that `needs` them."""
        return self._part.offspring

    @property
    def best(self) -> Individual | None:
        """The best individual met so far."""
        return self.evaluator.best.individual

    @property
    def is_noisy(self) -> bool:
        """Whether one phenotype has been seen, or is declared, to get different scores."""
        return bool(self._confirmation.noisy) or self.objective.confirm is not None

    def look_for_noise(self) -> bool:
        """As `is_noisy`, but if that is open, the best is first scored again a few times."""
        if self._confirmation.noisy is None:
            self._confirmation.probe()
        return self.is_noisy

    @property
    def generations(self) -> int:
        return self.budget.generations

    @property
    def individuals(self) -> int:
        return self.budget.individuals

    @property
    def evaluations(self) -> int:
        return self.budget.evaluations

    @property
    def seconds(self) -> float:
        return self.budget.seconds

    @property
    def progress(self) -> float:
        """The share of the tightest budget that is spent."""
        return self.budget.progress

    def __iter__(self) -> Iterator[dict[str, float]]:
        """Step to the end, giving each generation's row of the history."""
        while self.context.stopped_by is None:
            before = self.generations
            self.step()
            if self.generations > before:
                yield self.history.latest()

    @sigterm_as_interrupt()
    def finish(self) -> Result:
        """Step to the end."""
        try:
            while self.context.stopped_by is None:
                self.step(math.inf)
        except Interrupted:
            raise
        except KeyboardInterrupt:  # between two steps
            self.context.stopped_by = "interrupt"
            raise Interrupted(self.result()) from None
        return self.result()

    def result(self) -> Result:
        if self.stopped_by is not None and not self._is_stepping:
            self._conclude()
        population, details = self.population, self.objective.details
        best = self._with_test(self._confirmation.winner(population))
        result = Result(
            best=best,
            details=dict(details(best.phenotype)) if best and details else {},
            best_cost=best.fitness * self.evaluator.signs[0] if best else math.inf,
            solved_at=self.solved_at,
            stopped_by=self.stopped_by,
            generations=self.generations,
            individuals=self.individuals,
            evaluations=self.evaluations,
            seconds=self.seconds,
            seed=self.seed,
            history=dict(self.history),
            population=population,
        )
        if self._is_concluded:
            self.close()  # the test may have started the problem's processes again
        return result

    def _holders(self) -> tuple[object, ...]:
        return self, self.budget, self.evaluator, self.history, self._confirmation

    def checkpoint(self) -> bytes:
        """All its state between two generations. Raises TypeError if some cannot be saved."""
        from derivo.engine.checkpoints import pack

        if self._is_stepping and self._part.is_under_way:
            raise SettingError(
                "A generation is under way, as it always is between ask and tell. Take the "
                "checkpoint in one of the run's callbacks."
            )
        state = {
            "run": list(map(remembered, self._holders())),
            "problem_rng": self._problem_rng.bit_generator.state,
            "Objective.state": dict(self.objective.state),
            "part": self._part,
        }
        return pack(state, self.setup.grammar)

    def _restored(self, checkpoint: bytes, this: "Run") -> Part:
        from derivo.engine.checkpoints import unpack

        saved = unpack(checkpoint, self.setup.grammar)
        for holder, values in zip(self._holders(), saved["run"], strict=True):
            for name, value in values.items():
                setattr(holder, name, value)
        self._problem_rng.bit_generator.state = saved["problem_rng"]
        self.objective.state.update(saved["Objective.state"])
        return Part.restored(self.setup, this, self.rng, None, saved["part"])


def evolve(
    problem: Spec, *, seed: int | None = None, callbacks: Iterable[Callback] = (), **settings: Any
) -> Result:
    """Run one evolution. `problem` is a name, a mapping, a problem or a fitness function.

    The settings are the fields of `Setup`. Each callback gets the `Run` after each generation.
    Ctrl-C raises `Interrupted`, which holds the result so far.
    """
    return Run(Setup.of(problem, **settings), seed, callbacks=callbacks).finish()
