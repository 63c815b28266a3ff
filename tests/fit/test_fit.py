"""`fit_table` and the commands."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from derivo import DataError
from derivo_plugins.fit import Model, fit_table

QUICK = {"population": 60, "generations": 8, "seed": 1}
FLAGS = ("--seed", 1, "--set", "population=60", "--set", "generations=8")


@pytest.fixture
def table(rng):
    mass, speed, other = rng.uniform(1, 5, (3, 120))
    columns = {"mass (kg)": mass, "vitesse é": speed, "other": other}
    return pd.DataFrame(columns | {"energy": 0.5 * mass * speed**2})


@pytest.fixture
def noisy(table, rng):
    return table.assign(energy=table["energy"] + rng.normal(0, 1, 120))


def test_a_report_shows_itself_with_the_users_names_as_text(table):
    report = fit_table(table.rename(columns={"energy": "<b>"}), "<b>", **QUICK)
    assert f"<b> = {report.model.formula}" in str(report)
    assert "&lt;b&gt; = " in report._repr_html_()
    assert repr(report.model) == f"<Model of '<b>': {report.model.formula}>"


@pytest.fixture
def flowers(rng):
    kinds = rng.integers(3, size=120)
    a, b = rng.normal(0, 0.2, (2, 120)) + np.array([kinds == 1, kinds == 2])
    return pd.DataFrame({"a": a, "b": b, "kind": np.array(["=iris", "lily", "rose"])[kinds]})


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


def test_a_law_is_found_in_the_columns_own_names(table):
    report = fit_table(table, "energy", seed=1)
    assert report.model.formula == "0.5*mass_kg*vitesse_é**2"
    assert (report.train_rows, report.test_rows) == (90, 30)
    assert report.evaluations < 20_000


@pytest.mark.parametrize(("scale", "offset"), [(1e-20, 0), (1e15, 0), (100, 1.7e9)])
def test_the_units_of_a_column_do_not_matter(rng, scale, offset):
    x = rng.uniform(-1, 1, 100)
    assert (
        fit_table({"x": offset + scale * x, "y": np.tanh(3 * x)}, "y", **QUICK).test["r2"] > 0.999
    )


def test_the_test_rows_have_no_say(noisy):
    first = fit_table(noisy, "energy", **QUICK)
    held = np.random.default_rng(1).permutation(120)[90:]
    errors = first.model.predict(noisy.iloc[held]) - noisy["energy"][held]
    assert first.test["mse"] == pytest.approx(np.mean(errors**2))
    noisy.iloc[held] *= -7
    second = fit_table(noisy, "energy", **QUICK)
    assert (second.model, second.train) == (first.model, first.train)
    assert second.test != first.test


def test_the_front_trades_size_for_error_whatever_the_threads(noisy):
    one, three = (fit_table(noisy, "energy", threads=count, **QUICK) for count in (1, 3))
    assert one == three
    assert (np.diff([each.model.size for each in one.front]) > 0).all()
    assert (np.diff([each.train["mse"] for each in one.front]) < 0).all()
    assert 1 < fit_table(noisy, "energy", size=7, **QUICK).model.size <= 7


def test_the_one_column_that_matters_is_found_among_hundreds(rng):
    table = rng.normal(size=(60, 400))
    table[:, 0] = 3 * table[:, 77]
    assert fit_table(table, "x0", **QUICK).model.formula == "3.0*x77"


def test_noise_is_not_fitted(rng):
    report = fit_table(rng.normal(size=(400, 3)), "x2", **QUICK)
    assert report.model.size == 1


def test_a_handful_of_rows_is_not_interpolated(rng):
    report = fit_table(rng.normal(size=(5, 3)), "x2", test_share=0, generations=20, seed=1)
    assert report.model.size <= 5


def test_a_constant_target_or_column(table):
    report = fit_table(table.assign(energy=0.1), "energy", **QUICK)
    assert (report.model.formula, report.train["r2"], report.test["r2"]) == ("0.1", 1, 1)
    assert "other" not in fit_table(table.assign(other=2), "energy", **QUICK).model.formula


def test_a_column_that_comes_near_zero_is_divided_by_only_on_good_evidence(rng):
    x = rng.uniform(0.01, 4, 100)
    assert fit_table({"x": x, "y": 3 / x}, "y", **QUICK).model.formula == "3.0/x"
    report = fit_table({"x": x, "y": np.sqrt(x) + rng.normal(0, 0.2, 100)}, "y", **QUICK)
    for each in report.front:
        assert np.abs(each.model.predict({"x": [-0.1, 0, 1e-9]})).max() < 1e4


def test_tables_that_leave_nothing_to_find():
    x = np.arange(1.0, 9)
    assert fit_table({"x": 0 * x, "y": x}, "y", test_share=0).model.formula == "4.5"
    with pytest.raises(DataError, match="other units"):
        fit_table({"x": x, "y": 1e200 * x}, "y")
    with pytest.raises(DataError, match="protected operators"):
        fit_table({"x": x, "y": x}, "y", grammar="<e> ::= np.log(-x)")


def test_a_grammar_of_ones_own_keeps_its_shape(table):
    grammar = "<e> ::= aq(<v>, <0.1..1.0>*<v>)\n<v> ::= <each=columns>"
    table["energy"] = 1 + 3 * table["other"] / np.sqrt(1 + 4 * table["mass (kg)"] ** 2)
    report = fit_table(table, "energy", grammar=grammar, search={"method": "ge"}, **QUICK)
    assert report.model.formula == "3.0*aq(other, 2.0*mass_kg) + 1.0"


def test_ctrl_c_keeps_what_was_found(noisy):
    def press(run):
        if run.generations == 3:
            raise KeyboardInterrupt

    report = fit_table(noisy, "energy", callbacks=[press], **QUICK)
    assert report.interrupted
    assert report.test["r2"] > 0.9


def test_an_interrupted_fit_does_not_replace_a_saved_model(cli, noisy, monkeypatch, tmp_path):
    def press(self):
        raise KeyboardInterrupt

    monkeypatch.setattr("derivo_plugins.fit.search.FormulaSearch._stop_or_restart", press)
    noisy.to_csv("t.csv", index=False)
    (tmp_path / "m").write_text("earlier")
    result = cli("fit", "t.csv", "--target=energy", "--save=m", *FLAGS)
    assert (result.exit_code, (tmp_path / "m").read_text()) == (130, "earlier")
    assert "Recommended" in result.stdout
    assert Model.load("m.unfinished").formula in result.stdout


def test_the_scores_of_classes_are_scikit_learns(flowers, rng):
    metrics = pytest.importorskip("sklearn.metrics")
    test = flowers.assign(a=flowers["a"] + rng.normal(0, 0.5, 120))
    report = fit_table(flowers, "kind", test=test, **QUICK)
    model, truth = report.model, test["kind"]
    chances = np.exp(model.log_chances(model.outputs_on(test)))
    assert report.train["accuracy"] > 0.95
    assert report.test == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(truth, model.predict(test)),
            "balanced_accuracy": metrics.balanced_accuracy_score(truth, model.predict(test)),
            "f1": metrics.f1_score(truth, model.predict(test), average="macro"),
            "log_loss": metrics.log_loss(truth, chances),
        }
    )


@pytest.mark.parametrize("kinds", [["lily", "rose"], ["=iris", "lily", "rose"]])
def test_classes_from_the_command_line(cli, flowers, kinds):
    flowers = flowers[flowers["kind"].isin(kinds)]
    flowers.to_csv("flowers.csv", index=False)
    assert "log odds" in cli("fit", "flowers.csv", "--target=kind", "--save=m", *FLAGS).stdout
    output = pd.read_csv(io.StringIO(cli("predict", "m", "flowers.csv", "--probabilities").stdout))
    expected, module = Model.load("m").predict(flowers).tolist(), {}
    assert output["prediction"].tolist() == [kind.replace("=", "'=") for kind in expected]
    assert output.iloc[:, 2:].sum(axis=1).to_numpy() == pytest.approx(1)
    exec(cli("export", "m").stdout, module)
    assert module["predict"](flowers).tolist() == expected


def test_faulty_classes(flowers):
    with pytest.raises(DataError, match="both 'Rose' and 'rose'"):
        fit_table(flowers.replace("lily", "Rose"), "kind")
    with pytest.raises(DataError, match="'tulip', which is a class that"):
        fit_table(flowers, "kind", test=flowers.replace("lily", "tulip"))


def test_fit_then_predict_on_another_spelling(cli, noisy):
    noisy.to_csv("train.csv", index=False)
    new = noisy.iloc[:, 2::-1].rename(columns=str.upper)
    new.to_csv("new.csv", sep=";", decimal=",", index=False)
    arguments = ("train.csv", "--target", "Energy", "--test", "train.csv", "--save", "m.json")
    found = json.loads(cli("fit", *arguments, *FLAGS, "--json").stdout)
    values = eval(found["formula"], {"np": np} | {k: noisy[v] for k, v in found["columns"].items()})
    errors = values - noisy["energy"]
    assert found["test"]["r2"] == pytest.approx(1 - np.mean(errors**2) / np.var(noisy["energy"]))
    assert cli("predict", "m.json", "new.csv", "--out", "out.csv").exit_code == 0
    written = np.genfromtxt("out.csv", delimiter=",", names=True)
    assert written.dtype.names == ("row", "prediction")
    assert written.tolist() == list(enumerate(values, 2))
    text = cli("fit", *arguments, *FLAGS).stdout
    assert f"energy = {found['formula']}\n" in text
    assert "mass_kg is the column 'mass (kg)'" in text


def test_a_primitive_from_the_command_line(cli, table, tmp_path):
    (tmp_path / "my_steps.py").write_text("import numpy\ndef step(a): return numpy.floor(a)")
    table.assign(energy=2 * np.floor(table["other"])).to_csv("t.csv", index=False)
    own = ("--primitive", "my_steps:step")
    assert (
        "= 2.0*step(other)\n"
        in cli("fit", "t.csv", "--target=energy", "--save=m", *own, *FLAGS).stdout
    )
    assert "--primitive" in cli("predict", "m", "t.csv").stderr
    predicted = json.loads(cli("predict", "m", "t.csv", "--json", *own).stdout)["prediction"]
    module = {}
    exec(cli("export", "m", *own).stdout, module)
    assert predicted == module["predict"](table, step=np.floor).tolist()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--target enrgy", "Did you mean 'energy'"),
        ("--target energy", "row 5: the column 'typo' holds '4o'"),
        ("--target typo --ignore name", "row 5: the column 'typo' holds '4o'"),
        ("--target energy --save t.csv", "is an input"),
        ("--target energy --save absent/m", "no folder"),
        ("--target energy --set max_siz=3", "Did you mean 'max_size'"),
        ("--target energy --set functions=sine", "Did you mean 'sin'"),
        ("--target energy --test-share 1", "test_share"),
        ("--target energy --seconds nan", "seconds"),
        ("--target energy --ignore name --ignore typo --classify", "from 2 to 100"),
        ("--target energy --ignore name --ignore typo --set search.methd=ge", "'method'"),
    ],
)
def test_mistakes(cli, table, arguments, message):
    table.assign(name="Ada", typo=[1, 2, 3, "4o"] * 30).to_csv("t.csv", index=False)
    result = cli("fit", "t.csv", *arguments.split())
    assert result.exit_code == 2
    assert message in result.stderr
