import json
import time
from itertools import groupby

import attrs
import numpy as np
import pytest

import derivo
from derivo import Derivations, Run, Setup
from derivo.testing import SymbolCounts


def stages(*parts):
    return {"name": "stages", "stages": list(parts)}


def islands(*parts, **settings):
    return {"name": "islands", "islands": list(parts), **settings}


@attrs.frozen
class Spy:
    """Notes each generation of the part that it watches."""

    seen: list = attrs.Factory(list)

    def observe(self, run):
        self.seen.append((type(run.setup.representation).__name__, run.population))

    def texts(self, generation):
        return list(self.seen[generation][1].derivations.phenotypes())


def evolve(method, problem=SymbolCounts(), **settings):  # noqa: B008
    return derivo.evolve(problem, method=method, seed=1, **{"population": 30, **settings})


def test_a_stage_starts_from_the_trees_of_the_one_before():
    spy = Spy()
    method = stages({"method": "dsge", "generations": 3}, {"name": "pge", "generations": 2})
    result = evolve(method, observers=[spy])
    assert [name for name, _ in spy.seen] == ["Dsge"] * 3 + ["Pge"] * 3
    assert sorted(spy.texts(3)) == sorted(spy.texts(2))
    assert result.history["individuals"] == [30, 60, 90, 120, 150]


def test_a_smaller_stage_gets_the_best_and_a_larger_one_newcomers():
    spy = Spy()
    sizes = [{"method": "cfg-gp", "generations": 1, "population": n} for n in (30, 10, 25)]
    result = evolve(stages(*sizes), observers=[spy])
    assert spy.seen[1][1].costs.tolist() == sorted(spy.seen[0][1].costs)[:10]
    assert result.history["individuals"] == [30, 40, 40 + 15 + 25]


@pytest.mark.parametrize("budget", [{"generations": 12}, {"individuals": 360}])
def test_stages_without_a_length_share_what_is_left(budget):
    spy = Spy()
    evolve(
        stages("dsge", "cfg-gp", {"method": "pi-ge", "generations": 2}), observers=[spy], **budget
    )
    assert [name for name, _ in spy.seen] == ["Dsge"] * 5 + ["CfgGp"] * 6 + ["PiGe"] * 3


def test_an_observer_can_end_a_stage():
    class Impatient:
        def observe(self, run):
            run.stop()

    spy = Spy()
    evolve(
        stages({"method": "ge", "observers": [Impatient()]}, "dsge"), observers=[spy], generations=9
    )
    assert len(spy.seen) == 9


def test_a_later_stage_inherits_a_learnt_grammar():
    setup = Setup.of(
        SymbolCounts(), method=stages("bias-learning", "ge"), population=30, generations=20
    )
    run = Run(setup, 1)
    run.finish()
    assert run.population.derivations.grammar.to_text() != setup.grammar.to_text()


def test_the_best_migrate_round_the_ring_and_replace_the_worst():
    # Without operators, and with every parent surviving, only migration changes an island.
    class Stay:
        def brood(self, population):
            return population

        def survivors(self, parents, offspring, rng):
            return np.arange(len(parents))

    spy = Spy()
    method = islands("ge", "dsge", "cfg-gp", interval=2, migrants=3)
    evolve(method, population=60, generations=3, operators=[], replacement=Stay(), observers=[spy])
    first, second, third = ([sorted(p.costs) for _, p in spy.seen[n : n + 3]] for n in (0, 3, 6))
    assert first[0] != first[1]
    assert second == first
    assert third == [sorted(first[n][:-3] + first[n - 1][:3]) for n in range(3)]


def test_islands_of_one_method_differ_and_keep_their_own_limits():
    spy = Spy()
    low = {"method": "cfg-gp", "max_height": 4, "population": 7}
    result = evolve(islands("cfg-gp", "cfg-gp", low, interval=1), observers=[spy], generations=15)
    assert [len(population) for _, population in spy.seen[:3]] == [12, 11, 7]
    assert spy.texts(0)[:11] != spy.texts(1)
    assert set(spy.seen[-1][1].derivations.heights.tolist()) <= {2, 3, 4}
    assert len(result.population) == 30


LEARNER = {"method": "ge", "observers": ["learn-bias"]}
HYBRIDS = {
    "stages": stages("pge", {"method": "dsge", "selection": "lexicase"}, "bias-learning", "ge"),
    "islands": islands("pge", {"method": "pi-ge", "selection": "lexicase"}, "nsga2", interval=2),
    "nested": stages(LEARNER, islands("dsge", "pge", interval=2), "cfg-gp"),
    "islands of stages": islands(stages("ge", "dsge"), islands("pge", "es"), interval=2),
    "nsga2 on islands": {"name": "nsga2", "base": islands("ge", "cfg-gp", interval=2)},
    "map-elites": stages("ge", islands("map-elites", "dsge", interval=2)),
    "logic": islands("logenpro", {"method": "logenpro", "selection": "lexicase"}, interval=2),
}
each_hybrid = pytest.mark.parametrize("method", HYBRIDS.values(), ids=HYBRIDS)


@attrs.frozen
class Counted:
    """A noisy problem that notes what it is asked."""

    costs: list = attrs.Factory(list)
    events: list = attrs.Factory(list)

    def default_grammar(self):
        return SymbolCounts().default_grammar()

    def prepare(self, grammar, rng):
        self.events.append("prepare")
        plain = SymbolCounts().prepare(grammar, rng)

        def by_case(texts, seed):
            scores = plain.evaluate_cases(texts, seed)
            scores[:, 0] += [(seed + place) % 97 / 100 for place in range(len(texts))]
            self.events.append("evaluate")
            self.costs.extend(scores[:, 0])
            return scores

        return attrs.evolve(
            plain,
            evaluate=lambda *given: by_case(*given)[:, 0],
            evaluate_cases=by_case,
            deterministic=False,
            noisy=False,
            close=lambda: self.events.append("close"),
        )


@each_hybrid
@pytest.mark.parametrize("individuals", [401, 415])
def test_all_the_work_is_counted_on_one_set_of_cases(method, individuals):
    problem = Counted()
    result = evolve(method, problem, individuals=individuals)
    assert (result.individuals, result.stopped_by) == (individuals, "individuals")
    assert result.evaluations == len(problem.costs) == result.history["evaluations"][-1]
    assert result.best.fitness == min(problem.costs)
    assert [event for event, _ in groupby(problem.events)] == ["prepare", "evaluate", "close"]
    assert problem.events.count("prepare") == 1


@each_hybrid
def test_a_run_resumes_exactly_from_any_generation(method):
    setup, saved = Setup.of(Counted(), method=method, population=24, generations=12), []
    whole = Run(setup, 1, callbacks=[lambda run: saved.append(run.checkpoint())])
    expected = whole.finish()
    for state in saved:
        result = Run(setup, 1, checkpoint=state).finish()
        assert repr(result.history) == repr(expected.history)
        assert result.best.phenotype == expected.best.phenotype


@pytest.mark.parametrize("method", ["stages", "islands"])
class TestEither:
    def test_it_stops_when_solved_and_keeps_the_direction(self, method):
        grammar = "<s> ::= a<s> | b<s> | a"
        settings = {"grammar": grammar, "maximise": True, "goal": 25}
        result = evolve(method, lambda text: text.count("a"), **settings)
        assert result.stopped_by == "solved"
        assert result.history["best_fitness"][-1] == result.best.fitness >= 25

    def test_it_starts_from_given_trees(self, method, rng):
        setup = Setup.of(SymbolCounts(), method=method, population=20, generations=2)
        given = Derivations.random(setup.grammar, 20, derivo.Limits(9, 10_000), rng)
        run = Run(setup, 1, initial=given)
        run.step()
        assert sorted(run.population.derivations.phenotypes()) == sorted(given.phenotypes())

    def test_time_runs_out_within_a_generation(self, method):
        def slow(text):
            time.sleep(0.01)
            return len(text)

        result = evolve(method, slow, grammar="<s> ::= a | <s><s>", population=3000, seconds=0.05)
        assert (result.stopped_by, result.generations) == ("seconds", 0)
        assert result.best.fitness == len(result.best.phenotype)

    def test_an_interrupt_keeps_the_best(self, method):
        seen = []

        def fitness(text):
            if len(seen) == 100:
                raise KeyboardInterrupt
            seen.append(-len(text))
            return seen[-1]

        with pytest.raises(derivo.Interrupted) as caught:
            evolve(method, fitness, grammar="<s> ::= a | <s><s>")
        assert caught.value.result.best.fitness <= min(seen[:60])


@pytest.mark.parametrize(
    ("method", "settings", "message"),
    [
        (stages("ge", "tree-gp"), {}, "stage 2: its method makes another grammar"),
        (islands("ge", "logenpro"), {}, "island 2: its method makes another grammar"),
        (islands("ge", "bias-learning"), {}, "island 2, 'learn-bias' changes the grammar"),
        (islands("ge", stages("ge", "bias-learning")), {}, "island 2, 'learn-bias' changes"),
        (islands("ge", "dsge"), {"operators": ["codon-mutation"]}, "island 2: In the operator"),
        (islands("ge", "gee"), {}, "island 2: There is no method 'gee'. Did you mean 'ge'"),
        (islands({"generations": 5}), {}, "'generations' is the same for all"),
        (islands("ge", "ge", migrants=9), {"population": 16}, "migrants is 9"),
        (islands("ge", "ge", "ge"), {"population": 2}, "need at least 3"),
        (islands({"population": 5}), {"population": 9}, "need 5"),
        (islands("ge"), {"individuals": 9}, "less than one population"),
        (islands(), {}, "a list of 1 to"),
        (stages({"grammar": "<e> ::= x"}), {}, "'grammar' is the same for all"),
        (stages({"generations": "5"}), {}, "stage 1: generations is '5'"),
        (stages({"generations": 100}, "ge"), {}, "last stage would never start"),
        (stages({"generations": 2}, "ge"), {"individuals": 1000}, "take 1,000 individuals"),
        (stages("ge"), {"populaton": 5}, "Did you mean 'population'"),
    ],
)
def test_refusals(method, settings, message):
    with pytest.raises(derivo.SettingError, match=message):
        Setup.of("quartic", method=method, **settings)


def test_a_late_stage_that_needs_cases_is_refused_before_any_evaluation():
    seen = []
    method = stages("ge", islands("ge", {"selection": "lexicase"}))
    with pytest.raises(derivo.SettingError, match="no cases"):
        evolve(method, seen.append, grammar="<s> ::= a | <s><s>")
    assert not seen


def test_an_experiment_file_describes_them(cli, tmp_path):
    (tmp_path / "a.toml").write_text("""
        problem = "santa-fe"
        generations = 6
        population = 40
        [method]
        name = "stages"
        stages = [{method = "pge", generations = 2}, {name = "islands", interval = 2}]
    """)
    result = cli("run", tmp_path / "a.toml", "--seed", 1, "--json", "--out", tmp_path / "out")
    assert result.exit_code == 0, result.output
    again = cli("resume", tmp_path / "out", "--json")
    assert json.loads(again.stdout)["runs"] == json.loads(result.stdout)["runs"]


def test_a_strategy_keeps_its_own_size_on_any_island():
    for names, sizes in ((["es", "ge"], [1, 500]), (["ge", "es"], [500, 1])):
        setup = Setup.of("quartic", method=islands(*names))
        assert [part.population for part in setup.parts] == sizes
