"""The problem `regression`."""

import math
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any, cast

import attrs

from derivo import Grammar, Objective, SettingError, settings
from derivo.native import Rng
from derivo_plugins.expressions import syntax_setting
from derivo_plugins.regression.binding import SCALINGS, Tuner
from derivo_plugins.regression.drawing import draw_fit
from derivo_plugins.regression.fitting import CLASS_METRICS, METRICS, Fitting
from derivo_plugins.regression.naming import checked_primitives
from derivo_plugins.regression.sources import FormulaSource, TableSource

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_POINTS = 10_000_000
FORMULA_GOAL = 1e-10

TABLE_GRAMMAR = """# derivo BNF
<expr>     ::= (<expr> <op> <expr>) <weight=3> | aq(<expr>, <expr>) | <function>(<expr>)
             | <column> <weight=3> | <constant> <weight=2>
<op>       ::= + | - | *
<function> ::= np.sin | np.tanh | psqrt | plog
<constant> ::= <0.01..10.00>
<column>   ::= {columns}
"""


def _interval(value: Any) -> tuple[float, float]:
    try:
        low, high = map(float, value)
    except (TypeError, ValueError):
        low = high = math.nan
    if not -math.inf < low < high < math.inf:
        raise ValueError("two rising numbers, such as [-1, 1].")
    return low, high


@attrs.frozen(kw_only=True, eq=False)
class Regression:
    """Predict one column of a table from the others, or find a formula again from its values."""

    data: Any = settings.anything(
        None, "The table's file; in Python also a data frame or a dict.", path=True
    )
    target: str | None = settings.field(None, "The column to predict. Default: the last.", str)
    sheet: str | None = settings.field(None, "Of a workbook that has several tables.", str)
    ignore: tuple[str, ...] = settings.names((), "Columns that are no inputs.")
    categories: tuple[str, ...] = settings.names((), "Columns whose numbers are categories.")
    keep: tuple[str, ...] = settings.names((), "Inputs that look like names or row numbers.")
    weight: str | None = settings.field(None, "The column of how much each row counts.", str)
    test: Any = settings.anything(
        None, "A table to test on, or the share of the rows that each run holds back.", path=True
    )
    formula: str | None = settings.field(
        None, f"In place of data, such as x^2 + cos(x). The goal is then {FORMULA_GOAL}.", str
    )
    variables: tuple[str, ...] = settings.names(("x",), "Of the formula.")
    range: tuple[float, float] = settings.field((-1, 1), "Of each variable.", _interval)
    points: int = settings.integer(
        20, "Cases of the formula; on a grid, along each variable.", low=2, high=MAX_POINTS
    )
    sampling: str = settings.choice(
        "grid", "Points are evenly spaced, ends included, or drawn in each run.", ("grid", "random")
    )
    metric: str = settings.choice(
        "mse", "An error to minimise, or f1 or balanced-accuracy to maximise.", METRICS
    )
    scaling: str = settings.choice(
        "none", "Fit an intercept, and a weight for the formula or for each of its terms.", SCALINGS
    )
    tune_constants: bool = settings.flag(False, "Fit each formula's numbers by least squares.")
    iterations: int = settings.integer(10, "Steps of each tuning, at most.", low=1, high=1000)
    primitives: Any = settings.anything(
        None, "NumPy functions for the grammar, by name; each may be 'module:function'."
    )
    precision: str = settings.choice(
        "float64", "Of the arithmetic.", ("float64", "float32"), same_fitness=True
    )
    syntax: str | None = syntax_setting()

    def __attrs_post_init__(self) -> None:
        if (self.data is None) == (self.formula is None):
            raise SettingError("regression needs either data, a table's file, or a formula.")
        if self.formula is not None and self.metric in CLASS_METRICS:
            raise SettingError(f"{self.metric} needs a table with classes, not a formula.")
        if self.sampling == "grid" and self.points ** len(self.variables) > MAX_POINTS:
            raise SettingError(f"The grid passes the limit of {MAX_POINTS:,} cases. Lower points.")
        if self.precision != "float64" and (self.tune_constants or self.scaling != "none"):
            raise SettingError("Scaling and tuning need the precision float64.")
        if self._share is not None and not 0 < self._share < 1:
            raise SettingError(f"test is {self.test}, but a share is between 0 and 1.", key="test")
        if self.formula is not None and self.test is not None and self._share is None:
            raise SettingError("With a formula, test must be a share of the points.", key="test")
        if not self.variables or len(set(self.variables)) < len(self.variables):
            raise SettingError("variables must be one or more distinct names.")

    @property
    def _share(self) -> float | None:
        return cast(float, self.test) if isinstance(self.test, Real) else None

    @cached_property
    def _source(self) -> TableSource | FormulaSource:
        if self.formula is not None:
            return FormulaSource(
                formula=self.formula,
                variables=self.variables,
                range=self.range,
                points=self.points,
                is_drawn=self.sampling == "random",
                precision=self.precision,
                share=self._share,
            )
        from derivo_plugins import tables  # pandas takes longer to import than a small run takes

        given = ("target", "ignore", "categories", "keep", "weight")
        roles = tables.ColumnRoles(
            classify=self.metric in CLASS_METRICS, **{key: getattr(self, key) for key in given}
        )
        test = self.test if self._share is None else None
        table = tables.prepare_table(self.data, roles, test, self.sheet)
        return TableSource(table, self.precision, self._share)

    @property
    def _fitting(self) -> Fitting:
        return self._source.whole.training

    def _with_primitives(self, fitting: Fitting) -> Fitting:
        """This may import the user's modules, which only a run may do."""
        if self.primitives is None:
            return fitting
        return fitting.with_rows(slice(None), checked_primitives(self.primitives))

    def _tuner(self, fitting: Fitting) -> Tuner | None:
        if self.precision != "float64":
            return None
        return Tuner(
            cases=fitting.cases,
            scaling=self.scaling,
            logistic=self.metric in CLASS_METRICS and fitting.cases.target.max() <= 1,
            tunes_numbers=self.tune_constants,
            iterations=self.iterations,
            row_weights=fitting.weights,
        )

    def default_grammar(self) -> Grammar:
        text = TABLE_GRAMMAR.format(columns=" | ".join(self._fitting.spellings))
        return Grammar.from_text(text, source="the table's grammar")

    def grammar_parameters(self) -> dict[str, Any]:
        return self._fitting.grammar_parameters

    def prepare(self, grammar: Grammar, rng: Rng) -> Objective:
        goal = None if self.formula is None else FORMULA_GOAL
        training, held, notes = self._source.for_run(rng)
        fitting, test = self._with_primitives(training), held and self._with_primitives(held)
        tuner = self._tuner(fitting)
        objective = fitting.objective(grammar, self.metric, self.syntax, goal, tuner, test)
        if not notes:
            return objective
        own = objective.details or (lambda phenotype: {})
        return attrs.evolve(objective, details=lambda text: {**own(text), "table": " ".join(notes)})

    def draw(self, phenotype: str, figure: "Figure") -> None:
        if not all(map(callable, (self.primitives or {}).values())):
            figure.text(0.5, 0.5, "Not drawn, as that would run your primitives.", ha="center")
            return
        fitting = self._with_primitives(self._fitting)
        draw_fit(fitting, fitting.outputs(phenotype, self.syntax, self._tuner(fitting)), figure)
