import math

import attrs
import numpy as np
import pytest

import derivo

WORDS = "<s> ::= a<s> | b<s> | c<s> | a"


def fitness(text):
    return abs(text.count("c") - 4)


def counts(text):
    return text.count("a"), text.count("b")


def run(method, problem=fitness):
    met = []

    def note(run):
        met.extend(run.offspring.derivations.phenotypes())

    settings = {"population": 40, "generations": 15, "columns": "offspring", "callbacks": [note]}
    result = derivo.evolve(
        problem, grammar=WORDS, method={"name": "map-elites", **method}, seed=1, **settings
    )
    return result, met


@attrs.frozen
class Described:
    def prepare(self, grammar, rng):
        def evaluate(texts, seed):
            return {"fitness": list(map(fitness, texts)), "descriptors": list(map(counts, texts))}

        return derivo.Objective(evaluate, columns={"descriptors": 2}, deterministic=True)


@pytest.mark.parametrize(
    ("method", "problem", "cell_of"),
    [
        ({}, fitness, len),
        ({"descriptors": counts}, fitness, counts),
        ({}, Described(), counts),
        (
            {"descriptors": counts, "ranges": [[0, 6], [0, 4]], "bins": [3, 2]},
            fitness,
            lambda text: (min(text.count("a") // 2, 2), min(text.count("b") // 2, 1)),
        ),
    ],
)
def test_the_archive_holds_the_best_ever_met_in_each_cell(method, problem, cell_of):
    result, met = run(method, problem)
    best = {}
    for text in met:
        best[cell_of(text)] = min(best.get(cell_of(text), math.inf), fitness(text))
    elites = list(result.population.derivations.phenotypes())
    assert ({cell_of(text): fitness(text) for text in elites}, len(elites)) == (best, len(best))
    assert result.history["coverage"][-1] == len(best) / (6 if "bins" in method else 1)
    assert result.history["qd_score"][-1] == pytest.approx(sum(1 / (1 + c) for c in best.values()))
    assert (np.diff(result.history["qd_score"]) >= 0).all()


def test_the_score_may_count_from_a_worst_fitness():
    result, _ = run({"worst": 3})
    assert result.history["qd_score"][-1] == np.maximum(3 - result.population.fitness, 0).sum()


def test_a_run_with_no_finite_fitness_has_an_empty_archive():
    result, _ = run({"descriptors": counts}, lambda text: math.nan)
    assert result.history["coverage"] == [0] * 15


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ({"descriptors": "sise"}, "Did you mean 'size'"),
        ({"descriptors": "problem"}, "does not give it"),
        ({"bins": 3}, "needs ranges"),
        ({"ranges": [[0, 1]]}, "for 2 descriptor"),
    ],
)
def test_refusals(method, message):
    with pytest.raises(derivo.SettingError, match=message):
        run(method)


def test_descriptors_may_be_named(tmp_path):
    (tmp_path / "behaviour.py").write_text("def plus(text): return text.count('+')")
    runs = (
        derivo.evolve("quartic", method={"name": "map-elites", **each}, generations=3, seed=1)
        for each in (
            {"descriptors": "behaviour:plus", "folder": tmp_path},
            {"descriptors": lambda text: text.count("+")},
        )
    )
    assert next(runs).history == next(runs).history
