"""Scores that hold on new rows, and formulas that stay sane."""

import json

import numpy as np
import pandas as pd
import pytest

from derivo import Phenotypes, SettingError
from derivo_plugins.expressions import Language
from derivo_plugins.fit import fit_table
from derivo_plugins.fit.splitting import split
from derivo_plugins.regression import Fitting, Tuner, far_spreads, slopes, spreads
from derivo_plugins.tables import ColumnRoles, prepare_table

QUICK = {"generations": 6, "seed": 1, "threads": 1}


@pytest.fixture
def visits(rng):
    subject = np.arange(200) % 20
    height, level = rng.uniform(150, 190, 20), rng.normal(120, 10, 20)
    columns = {"subject": subject, "day": rng.integers(50, size=200), "height": height[subject]}
    return pd.DataFrame(columns | {"y": level[subject] + rng.normal(0, 1, 200)})


def parts(frame, column, rng, **roles):
    roles = ColumnRoles(**roles)
    training, test, _ = split(prepare_table(frame, roles), roles, 0.25, rng)
    assert sorted([*training, *test]) == list(range(len(frame)))
    assert 40 <= len(test) <= 60
    return set(frame[column][training]), set(frame[column][test])


@pytest.mark.parametrize("roles", [{"group": "subject"}, {"ignore": ["subject", "day"]}])
def test_subjects_stay_together(visits, rng, roles):
    assert set.isdisjoint(*parts(visits, "subject", rng, **roles))


def test_the_latest_rows_are_held_back(visits, rng):
    visits["when"] = (pd.Timestamp("2024") + pd.to_timedelta(visits["day"], "D")).dt.strftime(
        "%d/%m/%y"
    )
    training, test = parts(visits, "day", rng, order="when", target="y")
    assert max(training) < min(test)


def test_a_few_categories_are_not_kept_from_the_fit(visits, rng):
    frame = pd.DataFrame({"kind": list("abcdefghij") * 20, "y": visits["y"]})
    assert len(parts(frame, "kind", rng)[0]) == 10


def test_repeated_visits_are_no_evidence_for_further_terms(visits):
    report = fit_table(visits[["height", "y"]], "y", **QUICK)
    assert report.model.size <= 5
    assert report.test["r2"] < 0.3
    assert "same inputs together" in report.notes[0]


def test_weights_give_weighted_least_squares(rng):
    x, y, w = rng.uniform(1, 2, (3, 50)) ** [[1], [1], [6]]
    table = {"x": x, "y": y + 5 * x, "w": np.r_[0, w[1:]]}
    report = fit_table(table, "y", weight="w", grammar="<e> ::= x", test_share=0, **QUICK)
    line, predicted = np.polyfit(x, table["y"], 1, w=table["w"] ** 0.5), report.model.predict(table)
    assert predicted == pytest.approx(np.polyval(line, x), abs=0.01)
    assert report.train_rows == 49
    assert report.train["mae"] == pytest.approx(
        np.average(abs(predicted - table["y"]), weights=table["w"])
    )


@pytest.mark.parametrize("logistic", [False, True])
def test_the_tuner_takes_a_weight_as_repeated_rows(rng, logistic):
    x, counts = rng.uniform(-1, 1, 300), rng.integers(1, 5, 300)
    y, found = 1.0 * (np.exp(x) + rng.normal(size=300) > 1), []
    weighted = Fitting({"x": x}, y, weights=1.0 * counts)
    for each in (weighted, Fitting({"x": x.repeat(counts)}, y.repeat(counts))):
        settings = {
            "scaling": "linear",
            "logistic": logistic,
            "iterations": 200,
            "tolerance": 1e-13,
        }
        tuner = Tuner(cases=each.cases, row_weights=each.weights, **settings)
        found.append(weighted.outputs("np.exp(0.5*x)", None, tuner))
    assert found[0] == pytest.approx(found[1], abs=1e-4)


def test_slopes_and_far_spreads_enclose_the_true_ones(rng):
    texts = ["a*b - b", "a/(b + 3)", "np.sqrt(a)*np.log(a + b**2)", "np.exp(-a)*np.tanh(b*a)"]
    texts += ["np.sin(a)*np.cos(2*a)", "np.abs(a - 1.5) + a**1.5", "2**a", "np.square(b - a)", "b"]
    lows, highs, fars = np.array([1.0, -1]), np.array([2.0, 1]), np.array([9.0, 1])
    a, b = rng.uniform(lows, highs, (500, 2)).T
    programs = Language(Fitting({"a": a, "b": b}, a).vocabulary).compile(Phenotypes(texts))
    widths = far_spreads(programs, lows, highs, lows, fars)[:, 0]
    assert widths[:-1] == pytest.approx(spreads(programs, lows, fars)[:-1])
    for text, (least, greatest) in zip(texts, slopes(programs, lows, highs, 0).T, strict=True):
        after, before = (eval(text, {"np": np, "a": a + step, "b": b}) for step in (1e-6, -1e-6))
        true = (after - before) / 2e-6
        assert least - 1e-6 <= true.min() <= true.max() <= greatest + 1e-6, text
        assert greatest - least <= 10 * np.abs(true).max(), text


@pytest.mark.parametrize(("key", "sign"), [("rises", 1), ("falls", -1)])
def test_a_stated_direction_holds_for_every_formula(rng, key, sign):
    x, z = rng.uniform(0, 6, (2, 100))
    table = {"x": x, "z": z, "y": sign * (x + 2 * np.sin(1.5 * x)) + z}
    report = fit_table(table, "y", **{key: ["X"]}, **QUICK)
    for each in report.front:
        values = each.model.predict({"x": np.linspace(0.1, 5.9, 200), "z": 3})
        assert (sign * np.diff(values) >= -1e-12).all()
    assert report.train["r2"] > 0.6
    with pytest.raises(SettingError, match="'w' is no input"):
        fit_table(table, "y", **{key: "w"})


@pytest.mark.parametrize("law", ["np.exp(n)", "-3.0*n**6.5", "np.exp(0.3*n) - 5.0"])
def test_small_values_count_in_a_target_of_many_magnitudes(law):
    n = np.arange(1.0, 101)
    y = eval(law, {"np": np, "n": n})
    model = fit_table({"n": n, "y": y}, "y", **QUICK | {"generations": 15}).model
    assert model.predict({"n": n}) == pytest.approx(y, rel=1e-4)
    assert model.formula == law


def test_noise_near_zero_is_not_taken_for_many_magnitudes(rng):
    x = rng.uniform(0, 20, 200)
    report = fit_table({"x": x, "y": np.exp(-x) + rng.normal(0, 1e-5, 200)}, "y", **QUICK)
    assert report.train["r2"] > 0.9999
    assert not report.notes


def test_a_date_before_the_first_has_a_value():
    table = {"day": pd.date_range("2024", periods=40, freq="7D"), "y": np.arange(40) ** 0.5}
    for each in fit_table(table, "y", test_share=0, **QUICK).front:
        assert np.isfinite(each.model.predict({"day": ["2023-12-25"]}))


def test_the_budget_of_evaluations_holds_for_the_edits_too(visits):
    report = fit_table(visits, "y", search={"evaluations": 1000}, **QUICK)
    assert 700 < report.evaluations <= 1000


def test_predict_says_which_rows_lie_outside(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fit_table({"x": range(9), "y": range(0, 18, 2)}, "y", test_share=0, **QUICK).model.save("m")
    (tmp_path / "new.csv").write_text("x\n3\n9\n8\n-1\n")
    result = cli("predict", "m", "new.csv", "--json")
    assert json.loads(result.stdout)["outside"] == [False, True, False, True]
    assert "'x' lies outside the fitted range of 0 to 8 in rows 3 and 5." in result.stderr


def test_young_concrete_gives_sane_strengths_for_old(shared):
    table = pd.read_csv(shared / "data" / "tables" / "concrete.csv")
    model = fit_table(table[table["age"] <= 56], "strength", generations=40, seed=3).model
    assert 0 < np.ptp(model.predict(table[table["age"] > 56])) < 150


@pytest.mark.parametrize(
    ("name", "target"),
    [("titanic", "survived"), ("penguins", "body_mass_g"), ("mpg", "mpg"), ("dowjones", "Price")],
)
def test_published_tables_fit_and_their_exports_agree(shared, name, target):
    path = shared / "data" / "tables" / f"{name}.csv"
    report = fit_table(path, target, ignore=["alive"] * (name == "titanic"), **QUICK)
    assert report.test["r2"] > 0.3
    for each in report.front:
        exec(each.model.to_numpy(), module := {})
        assert np.array_equal(module["predict"](pd.read_csv(path)), each.model.predict(path))
