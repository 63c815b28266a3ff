"""The tuning kernel against SciPy's and NumPy's least squares."""

import numpy as np
import pytest
from scipy import optimize, special

import derivo
from derivo import Phenotypes, SettingError
from derivo_plugins.expressions import Language
from derivo_plugins.regression import (
    Fitting,
    Formula,
    Tuner,
    checked_primitives,
    functions,
    optimism,
    penalties,
    spreads,
)

NAMES = {"np": np, **vars(functions), "bend": lambda a, b: np.hypot(a, 2 * b)}


def tuned(text, inputs, target, **settings):
    primitives = checked_primitives({"bend": NAMES["bend"]})
    fitting = Fitting(inputs, target, primitives=primitives)
    tuner = Tuner(cases=fitting.cases, **{"iterations": 100, "tolerance": 1e-12} | settings)
    programs = tuner(fitting.language_of(text, None).compile(Phenotypes([text])))
    formula = Formula.of(programs, 0, primitives)
    return formula.text(list(inputs)), fitting.cases.outputs(programs)[0]


@pytest.fixture
def inputs(rng):
    return {"a": rng.uniform(0.5, 2, 301), "b": rng.uniform(0.5, 2, 301)}


UNARY = "np.abs np.square np.sqrt psqrt np.sin np.cos np.tanh np.exp sigmoid np.log np.log2"
UNARY += " np.log10 plog rlog -"
BINARY = "np.add np.subtract np.multiply np.divide np.minimum np.maximum pdiv aq np.power ppow bend"
SHAPES = [
    *(f"{name}(a + {{}})" for name in UNARY.split()),
    *(f"{name}(-a - {{}})" for name in ("np.abs", "psqrt", "plog", "rlog")),
    *(f"{name}(a + {{}}, b + b)" for name in BINARY.split()),
    *(f"{name}(a + a, b + {{}})" for name in BINARY.split()),
    "np.tan(a*{})",
    "np.mod(a + {}, np.exp(a + b))",
    "np.where(a > b, a*{}, b)",
    "np.where(a > b, a, b*{})",
]


@pytest.mark.parametrize("shape", SHAPES)
def test_each_derivative_leads_to_the_optimum_in_a_few_steps(shape, inputs, rng):
    """With noise in the target, a wrong slope would settle elsewhere or get there slowly."""

    def values(constant):
        return eval(shape.format("k"), NAMES | inputs | {"k": constant})

    target = values(0.4) + rng.normal(0, 0.001, 301)
    best = optimize.least_squares(lambda k: values(k[0]) - target, [0.45], xtol=1e-14, gtol=1e-14)
    _, outputs = tuned(shape.format(0.45), inputs, target, iterations=4)
    assert outputs == pytest.approx(values(best.x[0]), abs=1e-6)


@pytest.mark.parametrize("rows", [2, 7, 256, 257, 1000])
def test_scaling_is_least_squares(rows, rng):
    a, b, y = rng.normal(size=(3, rows))
    for scaling, terms in ("linear", [a - b * a + np.sin(b)]), ("terms", [a, b * a, np.sin(b)]):
        design = np.column_stack([np.ones(rows), *terms])
        _, outputs = tuned("a - b*a + np.sin(b)", {"a": a, "b": b}, y, scaling=scaling, rows=5)
        assert outputs == pytest.approx(design @ np.linalg.lstsq(design, y)[0], abs=1e-9)


def test_a_large_mean_does_not_hide_a_slope(rng):
    seconds = 1.7e9 + rng.uniform(0, 100, 50)
    _, outputs = tuned("t", {"t": seconds}, 2 * seconds - 3.4e9, scaling="linear")
    assert outputs == pytest.approx(2 * seconds - 3.4e9, abs=1e-4)


def test_a_repeated_or_constant_term_gets_no_weight(inputs):
    text, outputs = tuned("a + a + 3 + b", inputs, inputs["a"] - inputs["b"], scaling="terms")
    assert text.count("*") == 2
    assert outputs == pytest.approx(inputs["a"] - inputs["b"])


def test_weights_and_constants_are_found_together(inputs):
    target = 3 + 2 * np.exp(-1.5 * inputs["a"]) - 40 / (0.7 + inputs["b"] ** 2)
    text, outputs = tuned("np.exp(-1.0*a) + 1/(1.5 + b**2)", inputs, target, scaling="terms")
    assert outputs == pytest.approx(target, abs=1e-7)
    assert "b**2)" in text
    assert eval(text, NAMES | inputs) == pytest.approx(outputs, rel=1e-13)


def test_the_log_loss_is_logistic_regression(inputs, rng):
    design = np.column_stack([np.ones(301), *inputs.values()])
    target = 1.0 * (rng.random(301) < special.expit(design @ [1, 2, -3]))
    best = optimize.root(lambda w: design.T @ (special.expit(design @ w) - target), np.zeros(3))
    _, outputs = tuned("a + b", inputs, target, scaling="terms", logistic=True)
    assert outputs == pytest.approx(design @ best.x, abs=1e-4)


def test_resuming_starts_from_the_weights_and_adds_no_nodes(inputs, rng):
    target = 1.0 * (rng.random(301) < special.expit(9 * (inputs["a"] - inputs["b"] ** 2)))
    settings = {"scaling": "terms", "logistic": True}
    text, outputs = tuned("a + np.square(b)", inputs, target, **settings)
    again, resumed = tuned(text, inputs, target, resumes=True, iterations=1, **settings)
    assert resumed == pytest.approx(outputs, abs=1e-4)
    assert again.count("*") == text.count("*")


def test_optimism_is_that_of_leaving_each_row_out(rng):
    a, y = rng.lognormal(size=(2, 300))
    design = np.column_stack([np.ones(300), a, a**2])
    weights = np.linalg.lstsq(design, y)[0]
    others = [np.arange(300) != row for row in range(300)]
    left_out = [y[~k] - design[~k] @ np.linalg.lstsq(design[k], y[k])[0] for k in others]
    leverages = np.diag(design @ np.linalg.pinv(design))
    rise = np.mean(np.square(left_out)) / np.mean((y - design @ weights) ** 2) - 1
    expected = rise + np.mean(leverages**2 / (1 - leverages)) - 2 * 3 / 300
    fitting, text = Fitting({"a": a}, y), "{} + {}*a + {}*a**2".format(*weights)
    programs = Language(fitting.vocabulary).compile(Phenotypes([text, "np.log(-a)"]))
    assert optimism(programs, fitting.cases, False) == pytest.approx([expected, np.inf])


def test_penalties_count_the_parts(inputs):
    prices = {"node": 1, "number": 10, "input": 100, "weighted_input": 0.5}
    texts = ["a*b", "-2*a", "3 + 2*a - -4*b", "np.sin(2*a)", "a**2", "np.square(a)", "a**3"]
    programs = Language(Fitting(inputs, inputs["a"]).vocabulary).compile(Phenotypes(texts))
    assert penalties(programs, prices).tolist() == [203, -0.5, 12, 114, 102, 102, 113]


def test_an_unknown_has_one_value_wherever_it_stands(inputs):
    a, b = inputs.values()
    weight = np.linalg.lstsq((a + b)[:, None], a)[0]
    _, outputs = tuned("c[1]*a + c[1]*b + 0.0", inputs, a, tunes_numbers=False)
    assert outputs == pytest.approx(weight * (a + b))


def test_formulas_without_a_value_or_past_the_size_become_nan(inputs):
    assert tuned("np.log(a - 1.0)", inputs, inputs["b"], scaling="linear")[0] == "nan"
    assert tuned("a*b", inputs, inputs["b"], scaling="linear", max_size=6)[0] == "nan"
    assert tuned("a*b", inputs, inputs["b"], scaling="linear", max_size=7)[0] != "nan"


def test_more_terms_and_constants_than_the_limits(inputs):
    text = " + ".join(f"np.sin({1 + k / 50}*a + {k / 7})" for k in range(100))
    _, outputs = tuned(text, inputs, np.cos(inputs["a"]), scaling="terms", iterations=2)
    assert outputs == pytest.approx(np.cos(inputs["a"]), abs=1e-3)


def test_functions_cannot_be_tuned(inputs):
    with pytest.raises(SettingError, match="define functions"):
        tuned("function f(u) return u*2 end f(a)", inputs, inputs["b"])


RANDOM = derivo.Grammar.from_text("""
<e> ::= (<e> <op> <e>) <weight=3> | <f>(<e>) <weight=2> | (<e>)**<n> | a | b | <-2.00..2.00>
<op> ::= + | - | * | /
<f> ::= np.sin | np.cos | np.exp | np.tanh | np.log | np.sqrt | np.square | np.abs | -
<n> ::= 2 | 3 | 0.5 | -1
""")


def test_a_programs_tuning_does_not_depend_on_its_batch(inputs):
    fitting, texts = Fitting(inputs, np.sin(inputs["a"] * inputs["b"])), RANDOM.sample(200, seed=1)
    language, tuner = Language(fitting.vocabulary), Tuner(cases=fitting.cases, scaling="terms")

    def losses(texts):
        return fitting.cases.losses(tuner(language.compile(Phenotypes(texts))))

    assert np.array_equal(losses(texts), [losses([text])[0] for text in texts], equal_nan=True)


def test_a_spread_covers_every_value_within_the_bounds(rng):
    lows, highs = np.array([-1.0, 0.5]), np.array([2.0, 4.0])
    fitting = Fitting(
        dict(zip("ab", rng.uniform(lows, highs, (500, 2)).T, strict=True)), np.ones(500)
    )
    language = Language(fitting.vocabulary)
    programs = language.compile(Phenotypes(RANDOM.sample(1000, seed=2)))
    widths = spreads(programs, lows, highs)
    bounded = np.isfinite(widths)
    assert 300 < bounded.sum() < 1000
    assert (np.ptp(fitting.cases.outputs(programs)[bounded], 1) <= widths[bounded] * 1.001).all()
    known = language.compile(Phenotypes(["1/a", "1/b", "a**2", "np.sin(b)"]))
    assert spreads(known, lows, highs) == pytest.approx([np.inf, 1.75, 4, 1 - np.sin(4)])
