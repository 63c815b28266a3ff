"""The problem `quartic`."""

from functools import cache
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from derivo import Grammar, Objective
from derivo.native import Rng
from derivo_plugins.expressions import syntax_setting
from derivo_plugins.regression.drawing import draw_fit
from derivo_plugins.regression.fitting import Fitting

if TYPE_CHECKING:
    from matplotlib.figure import Figure

QUARTIC_GRAMMAR = """# derivo BNF
<expr> ::= (<expr> <op> <expr>) | <var>
<op>   ::= + | - | *
<var>  ::= x | 1.0
"""


@attrs.frozen
class Quartic:
    """x^4 + x^3 + x^2 + x at -1.0, -0.9, ..., 0.9, by the sum of squared errors (Koza 1992)."""

    syntax: str | None = syntax_setting()

    def default_grammar(self) -> Grammar:
        return _quartic()[0]

    def grammar_parameters(self) -> dict[str, Any]:
        return _quartic()[1].grammar_parameters

    def prepare(self, grammar: Grammar, rng: Rng) -> Objective:
        return _quartic()[1].objective(grammar, "sse", self.syntax, goal=1e-5)

    def draw(self, phenotype: str, figure: "Figure") -> None:
        fitting = _quartic()[1]
        draw_fit(fitting, fitting.outputs(phenotype, self.syntax), figure)


@cache
def _quartic() -> tuple[Grammar, Fitting]:
    x = np.arange(-10, 10) / 10
    grammar = Grammar.from_text(QUARTIC_GRAMMAR, source="the quartic's grammar")
    # NumPy's powers of an array round otherwise where there is AVX-512, and runs would differ.
    y = [each**4 + each**3 + each * each + each for each in x.tolist()]
    return grammar, Fitting({"x": x}, np.array(y))
