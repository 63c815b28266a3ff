"""What is printed, exported or saved computes what `predict` computes."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from derivo import DataError, Grammar, Phenotypes
from derivo_plugins.expressions import Language
from derivo_plugins.fit import Model, algebra, exports
from derivo_plugins.regression import Fitting, Formula, functions
from derivo_plugins.regression.formulas import OPERATIONS
from derivo_plugins.tables import NumberColumn

SAMPLE = Path(__file__).parent / "samples" / "version-1.json"
COLUMNS = ("body mass", 'x"); raise SystemExit #\n{0}_$')
EVERYTHING = Grammar.from_text("""
<top> ::= <leaf> | <f>(<top>) | (<top> <op> <any>) <weight=3> | (<any> <op> <top>) <weight=2>
        | <g>(<top>, <any>) <weight=2> | (<top>)**<number> | (<any> if <top> else <any>)
<any> ::= <top> | <number>
<leaf> ::= x0 | x1
<number> ::= <-3.0..3.0> | 2 | 0.5 | -1 | 0
<op> ::= + <weight=4> | - <weight=4> | * <weight=4> | / <weight=4>
       | % | "<" | "<=" | > | >= | == | !=
<f> ::= - | abs | square | sqrt | psqrt | not_ | sin | cos | tan | tanh | exp | sigmoid | log
      | log2 | log10 | plog | rlog | zlog | pinv
<g> ::= min | max | pdiv | aq | ppow | and_ | or_ | xor | nand | nor
""")


@pytest.fixture(scope="module")
def cases():
    """Random formulas of every operation, with the compiled machine's values."""
    columns = np.random.default_rng(1).uniform(-2, 3, (2, 40))
    columns[:, :3] = [[0, 1, 0], [2, 0, 0]]
    table = dict(zip(COLUMNS, columns, strict=True))
    fitting = Fitting(table, columns[0])
    texts = Phenotypes(EVERYTHING.sample(500, max_height=7, seed=1))
    programs = Language(fitting.vocabulary).compile(texts)
    formulas = [Formula.of(programs, index) for index in range(len(texts))]
    assert {node.op for each in formulas for node in each.nodes} >= set(OPERATIONS)
    return table, formulas, fitting.cases.outputs(programs)


def model_of(formula, names=COLUMNS):
    return Model(encodings=tuple(map(NumberColumn, names)), target="y", formulas=(formula,))


def tidy_models(formulas):
    tidy = map(algebra.simplified, formulas)
    return [model_of(each) for each in tidy if np.isfinite(each.values_of("number")).all()]


def mostly_equal(first, second):
    """A last bit may tip a comparison or a remainder."""
    finite = np.isfinite(first)
    return not finite.any() or np.isclose(first, second, 1e-7, 1e-9)[finite].mean() > 0.8


def where_every_part_is_finite(formula, columns):
    def value(node, operands):
        if not operands:
            return Formula((node,))(columns, 40)
        with np.errstate(all="ignore"):
            return OPERATIONS[node.op](*operands) + 0 * sum(operands)

    return formula.fold(value)


def test_numpy_agrees_with_the_compiled_machine(cases):
    table, formulas, outputs = cases
    for formula, expected in zip(formulas, outputs, strict=True):
        assert mostly_equal(expected, formula(dict(enumerate(table.values())), 40)), formula


def test_simplifying_keeps_the_values(cases):
    table, formulas, _ = cases
    columns = dict(enumerate(table.values()))

    for formula in formulas:
        expected = where_every_part_is_finite(formula, columns)
        assert mostly_equal(expected, algebra.simplified(formula)(columns, 40)), formula.text("ab")


@pytest.mark.parametrize(
    ("text", "tidy"),
    [
        ("1 + 2*(a - 3) + a", "3.0*a - 5.0"),
        ("a*b/a*b*1", "b**2"),
        ("2*(4*(a - 1))*b", "8.0*b*(a - 1.0)"),
        ("a*a**0.5 + 0*b", "a**1.5"),
        ("np.sqrt(4*a)/(2*b)", "np.sqrt(a)/b"),
    ],
)
def test_simplifying(text, tidy):
    language = Language(Fitting({"a": [1], "b": [1]}, [1]).vocabulary)
    assert (
        algebra.simplified(Formula.of(language.compile(Phenotypes([text])), 0)).text("ab") == tidy
    )


def test_the_text_the_export_and_the_file_are_exact(cases, tmp_path):
    table, formulas, _ = cases
    for model in tidy_models(formulas[:250]):
        predicted, module = model.predict(table), {}
        exec(model.to_numpy(), module)
        assert np.array_equal(module["predict"](table), predicted, equal_nan=True), model.formula
        names = {"np": np, **vars(functions)} | dict(
            zip(model.spellings, table.values(), strict=True)
        )
        with np.errstate(all="ignore"):
            assert np.array_equal(
                np.full(40, eval(model.formula, names)), predicted, equal_nan=True
            )
        model.save(tmp_path / "model.json")
        assert Model.load(tmp_path / "model.json") == model


def test_sympy_gives_the_same_values(cases):
    sympy = pytest.importorskip("sympy")
    table, formulas, _ = cases
    small = [model for model in tidy_models(formulas) if model.size < 6][:120]
    assert set(exports._sympy_operations()) == set(OPERATIONS)
    for model in small:
        expression, predicted, module = model.to_sympy(), model.predict(table), {}
        exec(exports.sympy_source(model), module)
        # SymPy refuses to compare log(0) or log(-1).
        values = where_every_part_is_finite(model.formulas[0], dict(enumerate(table.values())))
        for row in np.flatnonzero(np.isfinite(values))[2:4]:
            point = {sympy.Symbol(name): table[name][row] for name in COLUMNS}
            for each in (expression, module["expression"]):
                assert complex(each.subs(point)) == pytest.approx(predicted[row]), model.formula


def test_latex_keeps_names_as_text():
    pytest.importorskip("sympy")
    language = Language(Fitting({"a": [1], "b": [1]}, [1]).vocabulary)
    formula = Formula.of(language.compile(Phenotypes(["aq(a, b)"])), 0)
    latex = model_of(formula, (r"\input{50%}", "t")).to_latex()
    assert latex == r"\frac{\text{\textbackslash{}input\{50\%\}}}{\sqrt{t^{2} + 1}}"


def test_a_model_of_version_1_still_opens():
    model = Model.load(SAMPLE, {"twice": lambda a: 2 * a})
    table = model.table({"größe": [0, 4, 2], "Body Mass": [1, 4, 2]})
    assert model.outputs_on(table)[:, 0].tolist() == [3, -5, 1]
    assert model.predict(table).tolist() == ["large", "small", "large"]
    with pytest.raises(DataError, match="your own function 'twice'"):
        Model.load(SAMPLE)


def test_version_1_still_reads_codes_as_numbers_and_has_no_fill_or_rest(tmp_path):
    model, path = Model.load(SAMPLE.with_stem("version-1-categories")), tmp_path / "t.csv"
    model.save(tmp_path / "again")
    assert Model.load(tmp_path / "again") == model
    path.write_text("code,a,town\n01,1,port\n1,1,hill\n3.5,2,hill\n3.50,2,port\n2.0,5,hill\n")
    assert model.predict(path).tolist() == [112, 12, 34, 134, 10]
    with pytest.raises(DataError, match=r"(?s)'a' is empty.*'moon', which is not a known"):
        model.predict({"code": [1], "a": [None], "town": ["moon"]})


def test_a_model_of_version_2_still_opens(tmp_path):
    model, path = Model.load(SAMPLE.with_stem("version-2")), tmp_path / "t.csv"
    path.write_text("sold,area,code,at\n01/02/2021,20,1.10,06:00\n,,1.2,\n21/01/2021,95,1.1,9:00\n")
    expected = [12 + 20 + 1000 + 60_000, 4 + 0.5 + 50 + 100 + 2000 + 120_000, 1 + 95 + 90_000]
    assert model.predict(path) == pytest.approx(expected)
    assert model.outside(path).tolist() == [False, False, True]
    module, frame = {}, pd.read_csv(path, dtype={"code": str})
    exec(model.to_numpy(), module)
    assert np.array_equal(module["predict"](frame), model.predict(path))
    pytest.importorskip("sympy")
    exec(exports.sympy_source(model), module)
    point = {symbol: values[1] for symbol, values in module["inputs"](frame).items()}
    assert float(module["expression"].subs(point)) == pytest.approx(expected[1])
    assert "% In 'area', an empty cell counts as the median, 50." in exports.latex_source(model)


def test_version_1_keeps_its_operations():
    names = "add subtract multiply divide negate power square abs min max sqrt sin cos tan tanh exp"
    names += (
        " log log2 log10 modulo if pdiv aq psqrt plog rlog ppow sigmoid less less_equal greater"
    )
    assert set(OPERATIONS) >= {*names.split(), "greater_equal", "equal", "unequal"}
    assert set(OPERATIONS) >= {"and", "or", "xor", "nand", "nor", "not"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "Upgrade derivo"),
        ({"format": "other"}, "not a model"),
        ({"columns": ["a", 1]}, "damaged"),
        ({"columns": ["a", {"column": "a", "category": "b"}, "c"]}, "damaged"),
        ({"version": 2}, "damaged"),
        ({"classes": [1, 2, 3]}, "do not match"),
        ({"formulas": [["__import__('os')"]]}, "unknown node"),
        ({"formulas": [[{"primitive": "os:system", "arity": 1}]]}, "your own function"),
        ({"formulas": [[{"column": 3}]]}, "unknown node"),
        ({"formulas": [[float("nan")]]}, "unknown node"),
        ({"formulas": [[1, "add", 1]]}, "operands"),
        ({"formulas": [[1, 1]]}, "operands"),
        ({"formulas": [[1] + ["negate"] * 2000]}, "at most"),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, change, message):
    path = tmp_path / "model.json"
    path.write_text(json.dumps(json.loads(SAMPLE.read_bytes()) | change))
    with pytest.raises(DataError, match=message):
        Model.load(path)
