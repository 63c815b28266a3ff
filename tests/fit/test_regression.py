"""The problem `regression`."""

import pickle

import numpy as np
import pytest
from matplotlib.figure import Figure

import derivo
from derivo import Grammar, Phenotypes, SettingError
from derivo_plugins.regression import Quartic, Regression, functions, identifiers

NAMES = {"np": np, **vars(functions)}
SMALL = {"population": 60, "generations": 6, "seed": 1}


@pytest.fixture
def table(rng):
    a, b = rng.uniform(1, 3, (2, 700))
    return {"a": a, "b": b, "y": 2.5 * a * b + np.sin(a)}


def objective(problem, text):
    return problem.prepare(Grammar.from_text(f"<e> ::= {text}"), np.random.default_rng(0))


def test_by_default_the_text_is_scored_as_written(table):
    result = derivo.evolve(Regression(data=table), **SMALL)
    errors = eval(result.best.phenotype, NAMES | table) - table["y"]
    assert result.best.fitness == pytest.approx(np.mean(errors**2), rel=1e-12)
    assert result.details == {}


@pytest.mark.parametrize("scaling", ["none", "linear", "terms"])
def test_the_details_give_the_formula_that_was_scored(table, scaling):
    problem = Regression(data=table, scaling=scaling, tune_constants=True)
    result, threaded = (derivo.evolve(problem, threads=count, **SMALL) for count in (1, 3))
    errors = eval(result.details["formula"], NAMES | table) - table["y"]
    assert result.best.fitness == pytest.approx(np.mean(errors**2), rel=1e-6)
    assert result.history == threaded.history


def test_a_formula_takes_the_place_of_a_table():
    problem = Regression(formula="x^2 + x + 1 + cos(x)", range=[-1, 1], points=21)
    x = np.linspace(-1, 1, 21)
    fitness = objective(problem, "X").evaluate(Phenotypes(["X*X + 1.0"]), 0)
    assert fitness == pytest.approx([np.mean((x + np.cos(x)) ** 2)])
    grammar = "<e> ::= <e> + <e> | x | x*x | 1 | cos(x)"
    assert derivo.evolve(pickle.loads(pickle.dumps(problem)), grammar=grammar, seed=1).solved


def test_each_run_draws_its_own_points():
    problem = Regression(formula="u*v", variables=["u", "v"], sampling="random")
    runs = [derivo.evolve(problem, grammar="<e> ::= u", seed=s, generations=1) for s in (1, 1, 2)]
    assert runs[0].best.fitness == runs[1].best.fitness != runs[2].best.fitness


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "either data"),
        ({"formula": "x + y"}, "'y' is not a name"),
        ({"formula": "__import__('os')"}, "cannot be read"),
        ({"formula": "log(x)"}, "no value at x = -1"),
        ({"formula": "x", "range": [1, 1]}, "two rising numbers"),
        ({"formula": "x", "variables": list("abcdefgx")}, "passes the limit"),
        ({"formula": "x", "scaling": "linear", "precision": "float32"}, "float64"),
        ({"formula": "x", "primitives": {"sin": np.sin}}, "cannot be called 'sin'"),
        ({"formula": "x", "primitives": {"f": lambda: 1}}, "1 to 8 required"),
        ({"formula": "x", "primitives": {"f": "no_such_module:f"}}, "no module"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(SettingError, match=message):
        derivo.evolve({"name": "regression", **settings}, **SMALL)


def test_metrics_of_classes(rng):
    a, labels = rng.normal(size=45), rng.choice(["no", "yes"], 45)
    three = rng.integers(3, size=45)
    for metric, y, expected in [
        ("error-rate", labels, (a > 0) != (labels == "yes")),
        ("error-rate", 10 * three, np.round(a) != three),
        ("log-loss", labels, np.log1p(np.exp(np.where(labels == "yes", -a, a)))),
    ]:
        scoring = objective(Regression(data={"a": a, "y": y}, metric=metric), "a")
        good, bad = scoring.evaluate_cases(Phenotypes(["a", "np.log(a)"]), 0)
        assert good == pytest.approx([expected.mean(), *(1.0 * expected)])
        assert np.isnan(bad[0])


@pytest.mark.parametrize("precision", ["float64", "float32"])
def test_a_users_function_runs_among_compiled_operations(table, precision):
    own = {"mix": lambda u, v, w, z: np.where(u > v, w, z), "hypot": np.hypot}
    texts = ["hypot(a, 2)*b", "mix(a, b, hypot(3, 4), a*b*a) + 1", "np.sin(hypot(a, b))"] * 2
    problem = Regression(data=table, primitives=own, precision=precision)
    expected = [np.mean((eval(text, NAMES | own | table) - table["y"]) ** 2) for text in texts]
    assert objective(problem, "a").evaluate(Phenotypes(texts), 0) == pytest.approx(expected, 1e-5)


@pytest.mark.parametrize("tuned", [False, True])
def test_a_users_function_that_fails_stops_the_run(table, tuned):
    for function, error in (lambda u: 1 / 0, ZeroDivisionError), (lambda u: u.sum(), SettingError):
        problem = Regression(data=table, primitives={"f": function}, tune_constants=tuned)
        with pytest.raises(error):
            derivo.evolve(problem, grammar="<e> ::= f(<e>) | 2.0*a", threads=2, **SMALL)


def test_every_column_gets_a_name_of_its_own():
    names = ["a b", "a_b", "mass (kg)", "2nd", "lambda", "sin", "größe", "m²", "%", "np"]
    spelt = ["a_b_", "a_b", "mass_kg", "_2nd", "lambda_", "sin_", "größe", "m2", "column", "np_"]
    assert identifiers(names) == spelt


def test_drawing(table):
    one, several = Figure(), Figure()
    Quartic().draw("x*x", one)
    x, y = one.axes[0].lines[1].get_data()
    assert np.array_equal(y, x * x)
    Regression(data=table, scaling="terms").draw("a*b + np.sin(a)", several)
    assert several.axes[0].lines[1].get_ydata() == pytest.approx(table["y"])


def test_only_a_run_imports_primitives(table, tmp_path, monkeypatch):
    (tmp_path / "alarming.py").write_text("raise RuntimeError('imported')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    problem = Regression(data=table, primitives={"f": "alarming:f"})
    setup = derivo.Setup.of(problem, grammar="<e> ::= f(a)")
    problem.draw("f(a)", Figure())
    with pytest.raises(SettingError, match="imported"):
        derivo.Run(setup)


GRAMMARS = {
    "ponyge2": "Banknote Dow Keijzer6 Vladislavleva4 boolean if_else_classifier "
    "supervised_learning supervised_learning_consts",
    "grape": "Banknote Dow Pagie1 heartDisease parity3 parity4_v2 spambase",
}


@pytest.mark.parametrize(
    ("dialect", "name"), [(tool, name) for tool in GRAMMARS for name in GRAMMARS[tool].split()]
)
def test_other_tools_grammars_run_unchanged(shared, rng, dialect, name):
    """Python, with the tool's layout of x and with its own names, is the oracle."""
    logical = name.startswith(("boolean", "parity"))
    x = rng.random((40, 57)) < 0.5 if logical else rng.integers(3, size=(40, 57)) * 1.0
    y = rng.integers(2, size=40)
    grammar = {"file": shared / "grammars" / dialect / f"{name}.bnf", "dialect": dialect}
    result = derivo.evolve(Regression(data=np.column_stack((x, y))), grammar=grammar, **SMALL)
    names = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "neg": np.negative}
    names |= {"exp": np.exp, "x": x.T if dialect == "grape" else x}
    names |= {f"x{index}": column for index, column in enumerate(x.T)}
    texts = [each.phenotype for each in result.population if np.isfinite(each.fitness)]
    scores = [each.fitness for each in result.population if np.isfinite(each.fitness)]
    if name.endswith("consts"):
        texts, scores = [result.details["formula"]], [result.best.fitness]
    with np.errstate(all="ignore"):
        expected = [np.mean((eval(text, NAMES | names) - y) ** 2) for text in texts]
    assert texts
    # The sine of a huge number turns on its last bit.
    assert np.isclose(scores, expected, 1e-9).mean() > 0.95


def test_the_test_rows_get_the_numbers_that_were_fitted_on_the_training_rows(table):
    other = table | {"y": 7 - table["y"]}
    problem = Regression(data=table, test=other, scaling="linear", tune_constants=True)
    result = derivo.evolve(problem, **SMALL)
    errors = eval(result.details["formula"], NAMES | other) - other["y"]
    assert result.best.test_fitness == pytest.approx(np.mean(errors**2), rel=1e-6)


def test_each_run_holds_back_a_share_of_its_own():
    problem = Regression(data={"a": np.zeros(8), "y": 2.0 ** np.arange(8)}, test=0.25, metric="sae")
    runs = [derivo.evolve(problem, grammar="<e> ::= a", seed=s, generations=1) for s in (1, 1, 2)]
    for best in (each.best for each in runs):
        assert best.fitness + best.test_fitness == 255
        assert int(best.test_fitness).bit_count() == 2
    assert runs[0].best.fitness == runs[1].best.fitness != runs[2].best.fitness


def test_an_empty_cell_is_filled_from_the_rows_that_the_run_trains_on():
    a, y = np.array([np.nan, 1, 2, 4, 8, 16, 32, 64]), 2.0 ** np.arange(8)
    problem = Regression(data={"a": a, "y": y}, test=0.4, metric="sae")
    for seed in range(6):
        run = problem.prepare(Grammar.from_text("<e> ::= a | 0"), np.random.default_rng(seed))
        scores = [score(Phenotypes(["0", "a"]), 0) for score in (run.evaluate, run.test)]
        trained = [int(scores[0][0]) >> row & 1 == 1 for row in range(8)]
        filled = np.nan_to_num(a, nan=np.nanmedian(a[trained]))
        assert scores[0][1] + scores[1][1] == np.abs(filled - y).sum()
        assert f"the median, {filled[0]:g}" in run.details("a")["table"]


@pytest.mark.parametrize("classes", [2, 4])
def test_f1_and_balanced_accuracy_are_those_of_scikit_learn(rng, classes):
    metrics = pytest.importorskip("sklearn.metrics")
    y, chosen = rng.integers(classes, size=(2, 90)) * (rng.random((2, 90)) < 0.7)
    expected = {
        "f1": metrics.f1_score(y, chosen, average="binary" if classes == 2 else "macro"),
        "balanced-accuracy": metrics.balanced_accuracy_score(y, chosen),
    }
    for metric, score in expected.items():
        found = objective(Regression(data={"a": chosen - 0.2, "y": y}, metric=metric), "a")
        assert found.maximise
        scores = found.evaluate(Phenotypes(["a", "a/0"]), 0)
        assert scores == pytest.approx([score, np.nan], nan_ok=True)


@pytest.mark.parametrize(
    "across", [lambda a: np.cumsum(a), lambda a: np.roll(a, 1), lambda a: a / a.max()]
)
def test_a_primitive_that_looks_across_rows_is_refused(table, across):
    with pytest.raises(SettingError, match="'f' gives a row another value"):
        objective(Regression(data=table, primitives={"f": across}), "f(a)")


def test_a_table_is_taken_as_it_comes_and_rows_are_weighted():
    data = {"id": [1, 2, 3, 4, 5], "a": [1, None, 5, 2, 0], "town": list("pqpqp")}
    data |= {"w": [1, 1, 1, 5, 1], "y": [0, 0, 0, 0, None]}
    problem = Regression(data=data, weight="w", metric="mae")
    result = derivo.evolve(problem, grammar="<e> ::= a + 10*town_p", generations=1, seed=1)
    assert result.best.fitness == (11 + 2 + 15 + 5 * 2) / 8
    assert "Left out: 'id'" in result.details["table"]
