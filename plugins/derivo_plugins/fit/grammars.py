"""The grammars for a table: of formulas, which are sums of products, and of edits to them.

Their numbers start at each column's own scale.
"""

import math
from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING

import attrs
import numpy as np

from derivo import Grammar
from derivo.native import Floats

if TYPE_CHECKING:
    from derivo_plugins.fit.tasks import FitTask

Rules = dict[str, list[str]]

# The empty productions are the places where crossover and mutation add a term or a factor.
_FRAME = {
    "sum": ["<term><terms>"],
    "terms": ['"" <weight=3>', '" + "<term><terms><terms> <weight=2>'],
    "term": ["<factor><factors>"],
    "factors": ['"" <weight=6>', "*<factor><factors> <weight=3>"],
    "factor": ["<column> <weight=8>", "(<inner>) <weight=2>"],
    "inner": [
        "<centred> <weight=3>",
        "<part> <weight=2>",
        "<part> + <number>",
        "<inner> + <part> <weight=2>",
    ],
    "part": ["<unit> <weight=3>", "<unit>*<term>", "<number>*<term>"],
    "divisor": ["(<offset>) <weight=2>"],
    "offset": ["<0.50..5.00> + <part>", "<offset> + <part>"],
    "number": ["<-2.00..2.00>"],
}
_FUNCTIONS = {
    "divide": {"factors": ["/<divisor><factors> <weight=2>"], "divisor": ["<positive> <weight=3>"]},
    "square": {
        "factor": ["np.square(<column>)", "np.square(<inner>)"],
        "offset": ["<0.50..5.00> + np.square(<inner>) <weight=2>", "<offset> + np.square(<inner>)"],
    },
    "sqrt": {
        "factor": ["np.sqrt(<positive>)", "np.sqrt(<offset>)"],
        "divisor": ["np.sqrt(<offset>)"],
    },
    "power": {"factor": ["<positive>**<-2.005..2.005>"]},
    "log": {"factor": ["np.log(<positive>)", "np.log(<offset>)"]},
    "exp": {"factor": ["np.exp(<part>)", "np.exp(-np.square(<inner>))"]},
    "tanh": {"factor": ["np.tanh(<inner>) <weight=2>"]},
    "sin": {"factor": ["np.sin(<inner>) <weight=2>"]},
    "cos": {"factor": ["np.cos(<inner>)"]},
    "abs": {"factor": ["np.abs(<inner>)"]},
}
# An edit replaces a subtree {it}, whose values have a {mean} and a {spread} of 1/{slope}; after a
# plus sign it is a further term instead. One with 0.0 in it changes nothing until it is tuned, so
# it starts from the parent's fit. Those under "" need no function.
_EDITS = {
    "": [
        "+<column> <weight=6>",
        "+<term> <weight=5>",
        "+{it}*<column> <weight=3>",
        "+{it}*<factor> <weight=2>",
        "+{it}",
        "{it} + 0.0*<column> <weight=6>",
        "{it} + 0.0*<factor> <weight=2>",
        "{it} + 0.0*{it}*<column>",
        "{it} + 0.0 <weight=2>",
        "{it}*(1.0 + 0.0*<column>) <weight=3>",
        "{it}*(1.0 + 0.0*<factor>) <weight=2>",
        "{it}*<column> <weight=3>",
        "{it}*<factor> <weight=3>",
        "<column> <weight=3>",
        "<factor> <weight=2>",
        "{mean} + {spread}*<centred>",
        "{mean} <weight=2>",
    ],
    "divide": [
        "{it}/(1.0 + 0.0*<column>) <weight=2>",
        "{it}/(1.0 + 0.0*<term>) <weight=2>",
        "{it}/(1.0 + 0.0*{it})",
        "{it}/<divisor> <weight=3>",
        "{mean}*{mean}/{it}",
    ],
    "square": ["np.square({it})", "np.square({it} - {mean})", "np.square({operand})"],
    "sqrt": [
        "np.sqrt({it})",
        "np.sqrt({operand})",
        "np.sqrt(np.square({it}) + 0.01*np.square(<inner>))",
    ],
    "power": ["{it}**1.01", "{it}*<positive>**0.01 <weight=2>"],
    "log": ["np.log({it})", "np.log({operand})"],
    "exp": ["np.exp(<number>*{slope}*{it})", "{it}*np.exp(0.0*<column>)", "np.exp({operand})"],
    "tanh": [
        "{mean} + {spread}*np.tanh({slope}*({it} - {mean}))",
        "np.tanh({slope}*({it} - {mean}))",
        "np.tanh({operand})",
    ],
    "sin": [
        "np.sin(<number>*{slope}*({it} - {mean}))",
        "+np.sin(<0.5..4.0>*{slope}*{it} + <number>)",
        "np.sin({operand})",
    ],
    "cos": ["np.cos({operand})"],
    "abs": ["np.abs({it} - {mean})"],
}
_WIDE = 50  # columns
FUNCTIONS = tuple(_FUNCTIONS)
DEFAULT_FUNCTIONS = ("divide", "square", "sqrt", "power", "log", "exp", "tanh", "sin")


@attrs.frozen
class TableGrammars:
    """Columns are spelt x[0], x[1], ... Those that do not vary are left out."""

    rules: Rules
    functions: Collection[str]

    @staticmethod
    def of(task: "FitTask", rows: int, functions: Collection[str]) -> "TableGrammars":
        rules = {name: [*each] for name, each in _FRAME.items()} | _column_rules(task, rows)
        for function in functions:
            for name, productions in _FUNCTIONS[function].items():
                rules[name] += productions
        for primitive in task.primitives:
            for argument in ("<inner>", "<column>"):
                arguments = ", ".join([argument] * primitive.arity)
                rules["factor"].append(f"{primitive.name}({arguments}) <weight=2>")
        return TableGrammars(rules, functions)

    @cached_property
    def formulas(self) -> Grammar:
        return _grammar(self.rules)

    @cached_property
    def edits(self) -> Grammar:
        edits = [edit for function in ("", *self.functions) for edit in _EDITS[function]]
        return _grammar({"edit": edits} | self.rules)


def _grammar(rules: Rules) -> Grammar:
    lines = []
    for name, productions in rules.items():
        if usable := [
            each for each in productions if rules["positive"] or "<positive>" not in each
        ]:
            lines.append(f"<{name}> ::= " + "\n    | ".join(usable))
    return Grammar.from_text("\n".join(lines), source="the table's grammar")


def _column_rules(task: "FitTask", rows: int) -> Rules:
    """Only a column that is positive within its bounds may stand in a root or a divisor."""
    rules: Rules = {name: [] for name in ("column", "positive", "unit", "centred")}
    for index, whole in enumerate(task.inputs.values()):
        name, values = f"x[{index}]", whole[:rows]
        if not np.ptp(values):
            continue
        spread = float(np.std(values))
        first, last = np.quantile(values, [0.1, 0.9])
        slope = _numbers(-1.5 / spread, 1.5 / spread, 1 / spread)
        weight = _weight(values / spread, task.target[:rows], len(task.inputs))
        rules["column"].append(name + weight)
        rules["unit"].append(f"{slope}*{name}{weight}")
        rules["centred"].append(f"{slope}*({name} - {_numbers(first, last, spread)}){weight}")
        if task.bounds.lows[index] > 0:
            rules["positive"].append(name + weight)
    return rules


def _weight(values: Floats, target: Floats, columns: int) -> str:
    """In a wide table, chance alone would seldom try the columns that go with the target."""
    if columns <= _WIDE:
        return ""
    return f" <weight={1 + columns * np.corrcoef(values, target)[0, 1] ** 4:.2f}>"


def _numbers(low: float, high: float, scale: float) -> str:
    """A range whose steps are about a hundredth of the scale."""
    exponent = math.floor(math.log10(max(scale, 1e-12 * max(-low, high)))) - 1
    first = math.floor(low / 10.0**exponent)
    last = max(first + 1, math.ceil(high / 10.0**exponent))
    if -6 <= exponent <= 0:
        return f"<{first * 10.0**exponent:.{-exponent}f}..{last * 10.0**exponent:.{-exponent}f}>"
    return f"<{first}..{last}>e{exponent}"
