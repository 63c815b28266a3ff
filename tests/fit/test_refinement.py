"""The edits that improve tuned formulas."""

import numpy as np
import pytest

from derivo import Phenotypes
from derivo_plugins.expressions import Language
from derivo_plugins.fit import algebra, fit_table
from derivo_plugins.fit.bounds import ColumnBounds
from derivo_plugins.fit.edits import Neighbourhood
from derivo_plugins.fit.grammars import FUNCTIONS, TableGrammars
from derivo_plugins.fit.judging import FormulaJudge
from derivo_plugins.fit.options import FitOptions
from derivo_plugins.fit.spelling import parts, spelt
from derivo_plugins.fit.tasks import FitTask
from derivo_plugins.regression import Formula, penalties


@pytest.fixture
def task(rng):
    columns = rng.uniform(1, 3, (3, 50))
    inputs = dict(zip("abc", columns, strict=True))
    return FitTask(inputs, columns.prod(0), False, ColumnBounds.of(columns), ())


def test_each_part_knows_its_place(task):
    language = Language(FormulaJudge(task, 50, FitOptions()).fitting.vocabulary)
    texts = TableGrammars.of(task, 50, FUNCTIONS).formulas.sample(100, seed=1)
    programs, x = language.compile(Phenotypes(texts)), list(task.inputs.values())
    for index, text in enumerate(texts):
        formula = Formula.of(programs, index)
        with np.errstate(all="ignore"):
            written, expected = (eval(each, {"np": np, "x": x}) for each in (spelt(formula), text))
        assert np.array_equal(written, expected, equal_nan=True)
        assert len(parts(formula)) == sum(node.op != "number" for node in formula.nodes)
        assert {each.before + each.text + each.after for each in parts(formula)} == {spelt(formula)}


def test_a_neighbour_counts_as_the_formula_that_it_stands_for(task, rng):
    judge = FormulaJudge(task.with_blank_inputs(3), 50, FitOptions())
    language = Language(judge.fitting.vocabulary)
    parent = language.compile(Phenotypes(["1 + 2*x0 + 3*x1*x2**1.5 + 4*np.sin(2*x0 + x1)"]))
    near = Neighbourhood(algebra.weighted_sum(Formula.of(parent, 0)), judge, language, 3)
    near.add_simpler()
    near.add_edits(TableGrammars.of(task, 50, FUNCTIONS).edits.sample(300, seed=1), rng)
    texts = list(near.phenotypes)
    for number, term in enumerate(near.terms):
        texts = [text.replace(f"x[{3 + number}]", term) for text in texts]
    short, whole = language.compile(near.phenotypes), language.compile(Phenotypes(texts))
    assert len(texts) > 200
    assert np.array_equal(judge.cases.outputs(short), judge.cases.outputs(whole), equal_nan=True)
    hidden = [
        penalties(whole, judge.prices) - penalties(short, judge.prices),
        whole.sizes - short.sizes,
    ]
    assert np.allclose(near.extras.T, hidden)


def test_many_small_effects_are_all_found(rng):
    inputs = rng.normal(size=(400, 15)) * 10.0 ** rng.integers(-3, 3, 15)
    target = inputs @ (1 / inputs.std(0)) + rng.normal(0, 0.5, 400)
    model = fit_table(np.column_stack((inputs, target)), "x15", generations=20, seed=1).model
    assert len(model.used) == 15
    assert model.size <= 61


def test_edits_keep_to_the_functions_allowed(rng):
    x, z = rng.uniform(1, 5, (2, 100))
    table = {"x": x, "z": z, "y": np.sin(x) / z}
    for each in fit_table(table, "y", functions=[], generations=10, seed=1).front:
        assert not any(sign in each.model.formula for sign in ("np.", "/"))


def test_a_wild_row_gets_no_term_of_its_own(rng):
    x = np.r_[rng.normal(size=80), 6]
    y = x + rng.normal(0, 0.3, 81)
    y[-1] += 3
    model = fit_table({"x": x, "y": y}, "y", test_share=0, generations=20, seed=1).model
    assert abs(model.predict({"x": [9]})[0]) < 25
