"""Inputs that hold categories."""

import json

import numpy as np
import pandas as pd
import pytest

from derivo import DataError
from derivo_plugins.fit import Model, fit_table

QUICK = {"generations": 8, "seed": 1}
FLAGS = ("--seed", 1, "--set", "generations=8")


@pytest.fixture
def houses(rng):
    area, town = rng.uniform(1, 5, 90), rng.choice(["Old Town", "port", "l'île"], 90)
    price = 2 * area + 3 * (town == "port") * area - 5 * (town == "l'île")
    return pd.DataFrame({"town": town, "area": area, "price": price})


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_printed_saved_and_exported_forms_agree(cli, houses):
    houses.to_csv("t.csv", index=False)
    arguments = ("fit", "t.csv", "--target=price", "--save=m", *FLAGS)
    text, found = cli(*arguments).stdout, json.loads(cli(*arguments, "--json").stdout)
    assert "town_port is 1 where 'town' is 'port', else 0" in text
    assert "Read as categories: 'town' (3)" in text
    names = {
        spelt: houses[it] if isinstance(it, str) else 1.0 * (houses[it["column"]] == it["category"])
        for spelt, it in found["columns"].items()
    }
    printed = eval(found["formula"], {"np": np} | names).to_numpy()
    assert printed == pytest.approx(houses["price"])
    model, module = Model.load("m"), {}
    exec(model.to_numpy(), module)
    assert np.array_equal(module["predict"](houses), printed)
    assert json.loads(cli("predict", "m", "t.csv", "--json").stdout)["prediction"] == [*printed]
    assert model.predict([["port", 2]]) == pytest.approx([10])


def test_sympy_has_a_symbol_for_each_indicator(houses):
    pytest.importorskip("sympy")
    model = fit_table(houses, "price", **QUICK).model
    point = {"area": 2, "town=port": 1, "town=Old Town": 0, "town=l'île": 0}
    symbols = {each: point[each.name] for each in model.to_sympy().free_symbols}
    assert float(model.to_sympy().subs(symbols)) == pytest.approx(10)
    assert r"\text{town=port}" in model.to_latex()


def test_rare_and_new_categories_fall_to_a_stated_rest(cli, houses):
    model = fit_table(houses, "price", **QUICK).model
    commonest = houses["town"].mode()[0]
    assert model.predict([["moon", 2]]) == model.predict([[commonest, 2]])
    assert model.predict([[" PORT", 2]]) == pytest.approx([10])
    houses.loc[:3, ["town", "price"]] = [[f"hut {n}", 2 * houses["area"][n] + 7] for n in range(4)]
    report, module = fit_table(houses, "price", test_share=0, generations=30, seed=1), {}
    assert "counts as 'other' (4 rows)" in report.notes[0]
    report.model.save("m")
    new = pd.DataFrame({"town": ["port", "moon", "hut 1", None], "area": 2})
    new.to_csv("new.csv", index=False)
    result = cli("predict", "m", "new.csv", "--json")
    assert "counts as 'other': rows 3, 4 and 5." in result.stderr
    exec(report.model.to_numpy(), module)
    assert json.loads(result.stdout)["prediction"] == module["predict"](new).tolist()
    assert module["predict"](new) == pytest.approx([10, 11, 11, 11])


def test_numbers_are_categories_only_on_request(houses):
    coded = houses.assign(town=houses["town"].map({"Old Town": 10, "port": 20, "l'île": 30}))
    assert not fit_table(coded, "price", **QUICK).model.categories
    model, module = fit_table(coded, "price", categories=["Town"], **QUICK).model, {}
    assert model.categories == {"town": ["10", "20", "30"]}
    exec(model.to_numpy(), module)
    for code in (20, 20.0, "20"):
        row = {"town": [code], "area": [2]}
        assert model.predict(row) == module["predict"](row) == pytest.approx([10])


def test_codes_and_classes_keep_their_spelling(cli, tmp_path):
    rows = [("1.1", "01"), ("1.10", "02"), ("01", "1"), ("1", "01")] * 8
    (tmp_path / "t.csv").write_text("code,y\n" + "".join(f"{a},{b}\n" for a, b in rows))
    cli("fit", "t.csv", "--target=y", "--classify", "--category=code", "--save=m", *FLAGS)
    predicted = json.loads(cli("predict", "m", "t.csv", "--json").stdout)["prediction"]
    assert predicted == [label for _, label in rows]
    with pytest.raises(DataError, match="Give the column as text"):
        Model.load("m").predict(pd.read_csv("t.csv"))
