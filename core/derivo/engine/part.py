"""A search with its context and observers. A run has one, and hybrids hold further ones."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import attrs
import numpy as np

from derivo import native
from derivo.data import Derivations, Individual, Population, Rows
from derivo.engine.budget import Halted
from derivo.engine.context import RunContext
from derivo.engine.setup import Setup
from derivo.errors import PluginError
from derivo.grammar import Grammar
from derivo.native import Rng
from derivo.protocols import Candidates, Observer, Search, declared, defines
from derivo.registry.components import blame

if TYPE_CHECKING:
    from derivo.engine.run import Run


class SavedPart(NamedTuple):
    number: int
    state: dict[str, Any]


def streams(seed: int, number: int) -> list[Rng]:
    """For the problem, so that every method meets the same cases, and for the search."""
    sequences = (np.random.SeedSequence(seed, spawn_key=(number, each)) for each in (0, 1))
    return list(map(np.random.default_rng, sequences))


class Part:
    """Its holder calls `ask` and `tell` as a run does. To its observers it stands for the run."""

    def __init__(
        self, setup: Setup, run: "Run", rng: Rng, outer: RunContext | None = None, **given: Any
    ) -> None:
        """An algorithm calls `Part.of`."""
        self.setup, self.rng, self._is_inner = setup, rng, outer is not None
        self.context = context = RunContext(setup, run, run.evaluator, rng)
        if outer is None:
            context.best = run.evaluator.best
        else:
            context.grammar, context.horizon = outer.grammar, outer.horizon
        vars(context).update(given)
        context.start_components()
        self.observers = list(map(context.start, setup.observers))
        self.metrics = {
            name: context.start(each) for name, each in setup.metrics.items() if outer is None
        }
        watchers = (context.representation, *self.observers)
        self._watchers = [each.observe for each in watchers if defines(each, "observe")]
        self.search: Search = context.start(setup.algorithm)
        if not (defines(self.search, "ask") and defines(self.search, "tell")):
            raise blame(
                "algorithm", setup.algorithm, "start must return an object with ask and tell"
            )
        self.generations, self.place = 0, -1
        self.is_under_way = False
        """A generation has begun, and has not ended."""
        self._brood: list[Population] | None = [] if "offspring" in context.needs else None
        context.open()

    def __del__(self) -> None:
        """The collector of cycles cannot see how much C memory they hold, and would come late."""
        if context := vars(self).get("context"):
            context.started.clear()
            context.scratch.clear()

    @staticmethod
    def of(context: RunContext, place: int, initial: Derivations | None = None) -> "Part":
        """Start one of `context.setup.parts`, on a random stream of its own. Checkpoints save a
        part, or a list of them, in an attribute that the search `remembers`.
        """
        _, rng = streams(native.seed_from(context.rng), 0)
        part = Part(context.setup.parts[place], context.run, rng, context, initial=initial)
        part.place = place
        return part

    @property
    def is_watched(self) -> bool:
        """Whether it has anything to do between two generations."""
        return bool(self._watchers or self.context.sample_size or self.setup.parts)

    def begin_generation(self) -> None:
        context, self.is_under_way = self.context, True
        context.generation = self.generations
        if self._brood:
            self._brood.clear()
        if size := context.sample_size:
            context.cases = np.sort(self.rng.choice(context.objective.cases, size, False))
        if context.cases is not None or context.objective.changes:
            self._score_again()

    def _score_again(self) -> None:
        search, context = declared(self.search, Search), self.context
        needed = self.generations and context.fitness_changed and not self.setup.parts
        if needed and not search.rescores and search.population is not None:
            self.search.population = context.score(search.population)

    def ask(self, most: int) -> Candidates:
        if not self.is_under_way:
            self.begin_generation()
        asked = self.search.ask(most)
        if isinstance(asked, Rows):
            try:
                asked = self.context.candidates(asked)
            except PluginError as error:
                cause, kind = error.__cause__ or error, self.setup.representation.genome
                fault = f"ask returned rows that are no genomes of the kind '{kind}' ({cause})"
                raise blame("algorithm", self.setup.algorithm, fault) from error
        elif not isinstance(asked, Candidates):
            fault = f"ask returned a {type(asked).__name__}, not candidates, genomes or trees"
            raise blame("algorithm", self.setup.algorithm, fault)
        if not asked.genomes.pointer.count:
            raise Halted("exhausted")
        return asked

    def tell(self, scored: Population) -> None:
        self.search.tell(scored)
        if self._brood is not None:
            self._brood.append(scored)
        if getattr(self.search, "generation_ended", Search.generation_ended):
            self.is_under_way = False
            if not self.generations and not isinstance(self.population, Population):
                fault = "a generation ended, but its search has no population"
                raise blame("algorithm", self.setup.algorithm, fault)
            if self._is_inner:
                self.end_generation(self)

    def end_generation(self, run: Any) -> None:
        """Count it, and show `run` to the observers."""
        self.generations += 1
        self.is_under_way = False
        for observe in self._watchers:
            observe(run)

    def conclude(self, run: Any) -> None:
        """Of a hybrid's parts, those that it still holds conclude too."""
        for observer in self.observers:
            declared(observer, Observer).conclude(run)
        for held in remembered(self.search).values() if self.setup.parts else ():
            for part in held if isinstance(held, list) else [held]:
                if isinstance(part, Part):
                    part.conclude(part)

    @property
    def population(self) -> Population | None:
        population = getattr(self.search, "population", Search.population)
        return self.context.aged(population) if isinstance(population, Population) else None

    @population.setter
    def population(self, population: Population) -> None:
        self.search.population = population

    @property
    def offspring(self) -> Population | None:
        """Those of the latest generation, for an observer or metric that `needs` them."""
        parts = self._brood or ()
        if len(parts) < 2:
            return parts[0] if parts else None
        return Population.join(map(as_trees, parts) if self.setup.parts else parts)

    @property
    def best(self) -> Individual | None:
        return self.context.best.individual

    @property
    def stopped_by(self) -> str | None:
        return self.context.stopped_by

    def stop(self, reason: str = "callback") -> None:
        self.context.stop(reason)

    def __getattr__(self, name: str) -> Any:
        """The seed, the history and the counts are the whole run's."""
        return getattr(vars(self)["context"].run, name)

    def admit(self, migrants: Derivations) -> None:
        """Take in trees from elsewhere, best first. Those past its limits are left out."""
        trees = migrants.within(self.context.limits)
        trees, natives = trees.take(np.flatnonzero(trees.valid)), self.population
        if len(trees) and not declared(self.search, Search).admit(trees) and natives is not None:
            scored = self.context.score(trees.part(0, min(len(trees), len(natives))))
            worst = natives.costs.argsort(kind="stable")[-len(scored) :]
            self.population = natives.replace(worst, scored)

    def change_grammar(self, grammar: Grammar) -> None:
        """Go on under new weights, or with productions added after a rule's present ones.

        The individuals keep their trees and their fitness, and are encoded anew. A tree that now
        passes the limit on nodes becomes invalid.
        """
        context, old = self.context, self.population
        assert old is not None
        context.grammar, trees = grammar, old.derivations.under(grammar, context.limits)
        scores = np.where(trees.valid[:, None], old.scores, np.inf)
        self.population = Population(context.encode(trees), trees, scores, old.signs, old.columns)

    def saved(self) -> SavedPart:
        context = self.context
        started = [
            remembered(
                each, ("population",) if each is self.search and not self.setup.parts else ()
            )
            for each in context.started
        ]
        state = {
            "generations": self.generations,
            "rng": self.rng.bit_generator.state,
            "grammar": context.grammar,
            "context.state": {k: v() if callable(v) else v for k, v in context.state.items()},
            "context": remembered(context),
            "caches": context.caches(),
            "best": remembered(context.best),
            "components": started,
        }
        return SavedPart(self.place, state)

    @staticmethod
    def restored(
        setup: Setup, run: "Run", rng: Rng, outer: RunContext | None, saved: SavedPart
    ) -> "Part":
        """Components are started on the saved `context.state`, and then get their attributes."""
        state = saved.state
        part = Part(setup, run, rng, outer, grammar=state["grammar"], state=state["context.state"])
        part.place, part.generations = saved.number, state["generations"]
        vars(part.context).update(state["context"])
        for holder, values in (
            (part.context.best, state["best"]),
            *zip(part.context.started, state["components"], strict=True),
        ):
            for name, value in values.items():
                setattr(holder, name, part._revived(value))
        part.context.restore_caches(state["caches"])
        rng.bit_generator.state = state["rng"]
        return part

    def _revived(self, value: Any) -> Any:
        if isinstance(value, SavedPart):
            setup, rng = self.setup.parts[value.number], np.random.default_rng(0)
            return Part.restored(setup, self.context.run, rng, self.context, value)
        return list(map(self._revived, value)) if type(value) is list else value


def remembered(holder: object, more: Iterable[str] = ()) -> dict[str, Any]:
    """The attributes that it wants saved."""
    names = declared(holder, Search).remembers
    try:
        return {name: getattr(holder, name) for name in (*names, *more)}
    except AttributeError as error:
        raise PluginError(
            f"{type(holder).__name__}.remembers is {names!r}, but must be a tuple of the names of "
            f"its attributes: {error}."
        ) from error


def as_trees(population: Population) -> Population:
    """Without the genomes, so that populations of several representations can be joined."""
    return attrs.evolve(population, genomes=population.derivations)
