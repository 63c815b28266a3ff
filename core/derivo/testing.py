"""Conformance checks, for the tests of a plugin. The bundled components pass the same ones.

Each takes a name, a mapping or an instance, and any settings of `derivo.evolve` that the component
needs, such as its `method` or `problem`. A fault raises `Nonconforming`, or the error that a real
run would have raised.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import attrs
import cloudpickle
import numpy as np

from derivo.data.derivations import Derivations
from derivo.data.phenotypes import Phenotypes
from derivo.data.population import Population
from derivo.data.rows import Rows
from derivo.engine.run import Run
from derivo.engine.setup import Setup
from derivo.entries import registry
from derivo.grammar import Grammar
from derivo.native import Floats, Rng
from derivo.protocols import DERIVATION, Objective, Operator, declared, defines
from derivo.registry.components import Spec, amend, name_of, parameters_of, resolve

POPULATION = 60
GENERATIONS = 12

_GRAMMAR = """
<sum>   ::= <sum><sign><sum> | (<sum>) | <atom> <weight=2>
<sign>  ::= + | - | *
<atom>  ::= x | y | <number>
<number> ::= <0..9>
"""
_WANTED = {"x": 5, "y": 1, "+": 4, "-": 0, "*": 3, "(": 2}


class Nonconforming(AssertionError):
    """A component failed a check."""


@attrs.frozen
class SymbolCounts:
    """The problem on which components are tried: hold each symbol a certain number of times."""

    def default_grammar(self) -> Grammar:
        return Grammar.from_text(_GRAMMAR, source="the grammar of derivo.testing")

    def prepare(self, grammar: Grammar, rng: Rng) -> Objective:
        def score(phenotypes: Phenotypes, seed: int, by_case: bool = False) -> Any:
            counts = np.array([[text.count(symbol) for symbol in _WANTED] for text in phenotypes])
            errors = np.abs(counts - np.array(list(_WANTED.values()), float))
            total = errors.sum(axis=1)
            if set(phenotypes.request.columns) - {"errors"}:
                return {"fitness": total, "errors": errors, "outputs": counts}
            return np.column_stack((total, errors)) if by_case else total

        return Objective(
            score,
            evaluate_cases=partial(score, by_case=True),
            cases=len(_WANTED),
            columns={"outputs": None},
            deterministic=True,
        )


class _Trial:
    """One component in a small setup."""

    def __init__(self, kind: str, spec: Spec, settings: dict[str, Any]) -> None:
        self.kind, self.component = kind, resolve(kind, spec)
        self.seed = (settings := dict(settings)).pop("seed", 1)
        key = kind if kind in attrs.fields_dict(Setup) else f"{kind}s"
        self.settings = {
            "problem": SymbolCounts(),
            "population": POPULATION,
            "generations": GENERATIONS,
            "stop_when_solved": False,
            **settings,
            key: self.component if key == kind else [self.component],
        }
        if "method" not in self.settings:
            is_method = kind == "algorithm" and defines(self.component, "preset")
            self.settings["method"] = (
                self.component if is_method else _method_for(kind, self.component)
            )
        if (
            kind == "algorithm"
            and self.settings["method"]
            and resolve("method", self.settings["method"]) == self.component
        ):
            del self.settings["algorithm"]
        self.setup = Setup.of(**self.settings)

    def require(self, condition: object, fault: str) -> None:
        if not condition:
            name = name_of(self.kind, self.component)
            raise Nonconforming(f"The {self.kind} '{name}' {fault}.")

    def started(self) -> Run:
        run = Run(self.setup, self.seed)
        run.step()
        return run

    def check_runs(self) -> Run:
        """A run repeats, in another process too, and resumes from a checkpoint. Returns one."""
        whole = self.started()
        for _ in range(min(4, (self.setup.generation_limit or 5) - 1)):
            whole.step()
        saved = whole.checkpoint()
        shipped = cloudpickle.dumps(self.setup)
        expected = _outcome(whole)
        self.require(
            _outcome(Run(self.setup, self.seed))
            == _outcome(Run(cloudpickle.loads(shipped), self.seed))
            == expected,
            "gives other results from the same seed. Draw only from the generator or seed that "
            "it is given, and keep nothing in the component itself",
        )
        resumed = Run(self.setup, self.seed, checkpoint=saved)
        self.require(
            _outcome(resumed) == expected,
            "gives other results after a checkpoint. List the attributes that it changes in "
            "`remembers`, or keep them in context.state",
        )
        return whole

    def require_improvement(self) -> None:
        """A search that makes few children in a generation may need some luck, and more of them."""
        longer = Setup.of(**{**self.settings, "generations": 10 * self.settings["generations"]})
        for number in range(5):
            run = Run(longer if number else self.setup, self.seed, number)
            result = run.finish()
            if result.best_cost < run.history["best_fitness"][0] * run.evaluator.signs[0]:
                return
        self.require(False, "never improves on its first population")

    def ranked(self, run: Run, costs: Floats) -> Population:
        """Copies of one tree, which cost as given on every objective and case."""
        population = run.population
        assert population is not None
        one = population.take(np.full(len(costs), population.costs.argmin()))
        scores = np.repeat(costs[:, None], one.scores.shape[1], axis=1)
        columns = {name: one.columns[name] for name in one.columns.keys() - {"failures"}}
        if cases := one.errors.shape[1]:
            columns["errors"] = np.repeat(costs[:, None], cases, axis=1)
        return Population(one.genomes, one.derivations, scores, one.signs, columns)

    def shown(self, ranks_by: str, population: Population) -> Any:
        """What the selection or replacement gets of a population."""
        return population if ranks_by == "population" else getattr(population, ranks_by).copy()

    def require_untouched(
        self, ranks_by: str, call: Callable[..., object], *populations: Population
    ) -> None:
        given = [self.shown(ranks_by, population) for population in populations]
        call(*given)
        for array, population in zip(given, populations, strict=True):
            is_same = array is population or np.array_equal(array, self.shown(ranks_by, population))
            self.require(is_same, "writes into the costs")


def _method_for(kind: str, component: Any) -> str | None:
    """A method with the genomes that the component names. With no name, any integers must do."""
    genome = declared(component, Operator).genome
    if genome == DERIVATION or (genome is None and kind != "operator"):
        return None
    genome = genome or "codons"
    representations = registry().entries("representation")
    for name in registry().entries("method"):
        if (
            name in representations
            and getattr(representations[name][0].load(), "genome", 0) == genome
        ):
            return name
    return None


def _content(rows: Rows) -> tuple[bytes, bytes]:
    return rows.values.tobytes(), rows.offsets.tobytes()


def _outcome(run: Run) -> tuple[Any, ...]:
    run.finish()
    assert run.population is not None
    return _content(run.population.genomes), run.history.table.tobytes()


def check_operator(operator: Spec, **settings: Any) -> None:
    """It gives a child for each parent, spares the parents, varies them, and obeys probability."""
    trial = _Trial("operator", operator, settings)
    run = trial.started()
    population = run.population
    assert population is not None
    everyone = np.arange(len(population))
    changed = valid = False
    for parents in [everyone[:2], everyone[:3], *[everyone] * 30]:
        children = run.context.vary(population.take(parents))
        changed |= _content(children.genomes) != _content(population.genomes.take(parents))
        valid |= bool(children.derivations.valid.any())
    trial.require(changed, "never changes a genome")
    trial.require(valid, "makes only invalid individuals")

    given = population.derivations if run.context.on_trees[0] else population.genomes
    before, run.context.parents = _content(given), population
    for _ in range(30):
        run.context.operators[0].apply(given, run.context, run.rng)
    trial.require(_content(given) == before, "writes into its parents")
    if "probability" in parameters_of(trial.component.__class__):
        idle = run.context.start(amend("operator", trial.component, {"probability": 0}))
        varied = idle.apply(given, run.context, run.rng)
        unchanged = [row.tolist() for row in varied] == [row.tolist() for row in given]
        trial.require(unchanged, "changes genomes although its probability is 0")
    trial.check_runs()


def check_initialiser(initialiser: Spec, **settings: Any) -> None:
    """It makes as many individuals as asked, valid and varied ones among them."""
    trial = _Trial("initialiser", initialiser, settings)
    run = trial.started()
    for count in (1, 7, POPULATION):
        trees = run.context.create(count).derivations
    texts = set(trees.phenotypes(np.flatnonzero(trees.valid)))
    trial.require(texts, "makes only invalid individuals")
    trial.require(len(texts) > 1, "makes only copies of one individual")
    trial.check_runs()


def check_selection(selection: Spec, *, by_cost: bool = True, **settings: Any) -> None:
    """It copes with infinite costs, and leaves the costs as they were. It prefers low ones, unless
    it goes by something else, as novelty search does.
    """
    trial = _Trial("selection", selection, settings)
    trial.check_runs()
    run, size, draws = trial.started(), 100, 10_000

    def selected(costs: Floats) -> Floats:
        population = trial.ranked(run, costs)
        trial.require_untouched(
            run.context.parents_by,
            lambda shown: run.context.selection.select(shown, 2, run.rng),
            population,
        )
        chosen = run.context.choose(population, draws)
        return costs[chosen]

    ranks = run.rng.permutation(size).astype(float)
    luck = 5 * ranks.std() / draws**0.5
    trial.require(
        selected(ranks).mean() < ranks.mean() - luck or not by_cost,
        "has no selection pressure: it picks low costs no more often than chance would. "
        "If that is meant, give by_cost=False",
    )
    invalid = np.isinf(selected(np.where(ranks % 2, np.inf, ranks))).mean()
    trial.require(invalid < 0.47 or not by_cost, "does not shun infinite costs")
    for costs in (np.full(size, np.inf), np.zeros(size), -ranks, np.ones(1)):
        selected(costs)


def check_replacement(replacement: Spec, **settings: Any) -> None:
    """It lets better offspring in, copes with infinite costs, and leaves the costs as they were."""
    trial = _Trial("replacement", replacement, settings)
    run, size = trial.started(), trial.setup.population
    brood = run.context.replacement.brood(size)

    def survivors(*costs: Floats) -> Floats:
        sides = [trial.ranked(run, each.copy()) for each in costs]
        trial.require_untouched(
            run.context.survivors_by,
            lambda *shown: run.context.replacement.survivors(shown[0], shown[1], run.rng),
            *sides,
        )
        kept = sides[0].take(run.context.survivors(*sides), sides[1])
        return kept.costs

    parents = size + run.rng.permutation(size).astype(np.float64)
    for count in (brood, 1):  # a budget may cut the last brood short
        offspring = run.rng.permutation(count).astype(float)
        improved = any(survivors(parents, offspring).mean() < parents.mean() for _ in range(20))
        trial.require(improved, "keeps out offspring that beat every parent")
    survivors(np.full(size, np.inf), np.full(brood, np.inf))
    trial.check_runs()


def check_representation(representation: Spec, **settings: Any) -> None:
    """A tree survives being encoded and decoded, and one genome always gives one tree."""
    trial = _Trial("representation", representation, settings)
    run = trial.started()
    assert run.population is not None
    trees = run.population.derivations
    trees = trees.take(np.flatnonzero(trees.valid))
    trial.require(len(trees), "decodes no genome of the first population")
    before, genomes = _content(trees), run.context.encode(trees)
    encoded = _content(genomes)
    for _ in range(2):
        decoded: Derivations = run.context.decode(genomes)
        trial.require(_content(decoded) == before, "decodes another tree than it encoded")
    trial.require(
        (_content(trees), _content(genomes)) == (before, encoded), "writes into its input"
    )
    trial.check_runs()


def check_problem(problem: Spec, **settings: Any) -> None:
    """Scores do not depend on how a batch is cut, and what its objective declares is true."""
    trial = _Trial("problem", problem, {"generations": 6, **settings})
    run = Run(trial.setup, trial.seed)
    objective, trees = run.objective, run.context.create(POPULATION).derivations
    texts = trees.phenotypes(np.flatnonzero(trees.valid))

    def scores(
        evaluate: Callable[..., Any], batch: Phenotypes, seed: int, by_case: bool = False
    ) -> Floats:
        given = evaluate(batch, seed)
        if isinstance(given, Mapping):
            errors = given.get("errors") if by_case else None
            if by_case and errors is None and "failures" in given:
                errors = np.unpackbits(given["failures"], 1, objective.cases)
            given = np.column_stack([given["fitness"], *(() if errors is None else (errors,))])
        return np.asarray(given, float).reshape(len(batch), -1)

    def same(first: Floats, second: Floats) -> bool:
        return np.array_equal(first, second, equal_nan=True)

    try:
        run.step()  # names a malformed array as any run would
        whole, cut = scores(objective.evaluate, texts, 7), len(texts) // 2
        trial.require(np.isfinite(whole).any(), "gives no phenotype a finite fitness")
        if objective.deterministic:
            again = scores(objective.evaluate, texts, 1000)
            trial.require(same(whole, again), "is not deterministic, although it says so")
        if not objective.whole_batches:
            rest = scores(objective.evaluate, texts.part(cut, len(texts)), 7 + cut)
            trial.require(
                same(whole[cut:], rest),
                "scores a phenotype by its batch. Phenotype i may draw only from the seed + i",
            )
        if objective.evaluate_cases is not None:
            by_case, columns = scores(objective.evaluate_cases, texts, 7, True), whole.shape[1]
            trial.require(
                by_case.shape[1] == columns + objective.cases
                and np.allclose(by_case[:, :columns], whole, equal_nan=True),
                "must give from evaluate_cases its objectives and then one error for each case",
            )
    finally:
        run.close()
    trial.check_runs()


def check_transform(transform: Spec, **settings: Any) -> None:
    """It gives the same grammar each time, and leaves the one that it was given."""
    plain = _Trial("problem", settings.pop("problem", SymbolCounts()), settings)
    grammar, component = plain.setup.grammar, resolve("transform", transform)
    before, results = grammar.to_text(), [component.transform(grammar) for _ in range(2)]
    plain.kind, plain.component = "transform", component
    plain.require(all(isinstance(each, Grammar) for each in results), "must return a Grammar")
    plain.require(grammar.to_text() == before, "changes the grammar that it is given")
    plain.require(results[0].to_text() == results[1].to_text(), "gives another grammar each time")
    _Trial("transform", component, plain.settings).check_runs()


def check_observer(observer: Spec, **settings: Any) -> None:
    """A run that it watches repeats and resumes."""
    _Trial("observer", observer, settings).check_runs()


def check_method(method: Spec, **settings: Any) -> None:
    """Its runs repeat and resume, and its populations improve."""
    trial = _Trial("method", method, settings)
    trial.check_runs()
    trial.require_improvement()


def check_algorithm(algorithm: Spec, **settings: Any) -> None:
    """Its runs repeat, resume and improve, and it meets each kind of budget exactly."""
    trial = _Trial("algorithm", algorithm, settings)
    run = trial.check_runs()
    trial.require_improvement()
    size = run.history["individuals"][0]
    for budget, limit in (("individuals", 3 * size + 1), ("evaluations", run.evaluations // 2 + 1)):
        result = Run(Setup.of(**{**trial.settings, budget: max(limit, POPULATION)}), 1).finish()
        trial.require(
            result.stopped_by != budget or getattr(result, budget) == max(limit, POPULATION),
            f"does not spend a budget of {budget} exactly",
        )


def check_metric(metric: Spec, **settings: Any) -> None:
    """It gives a number in each generation, and measuring changes nothing."""
    trial = _Trial("metric", metric, settings)
    run = trial.check_runs()
    trial.require(run.history.further, "gives no column")
    plain = Run(Setup.of(**{**trial.settings, "metrics": ()}), trial.seed)
    trial.require(_outcome(plain) == _outcome(run), "changes the run that it measures")
