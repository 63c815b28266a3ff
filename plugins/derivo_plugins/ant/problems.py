"""The ant's program runs again and again until its steps are spent. Fitness is the food left."""

from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

from derivo import Grammar, Objective, Phenotypes, settings
from derivo.native import Rng
from derivo_plugins.ant import trails
from derivo_plugins.ant.binding import VOCABULARY, Trail
from derivo_plugins.ant.drawing import draw_path
from derivo_plugins.expressions import Language, Scorer, syntax_setting

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_STEPS = 10_000_000

GRAMMAR = """# derivo BNF
<code>   ::= <line> | <line> <code>
<line>   ::= if (food_ahead()) { <code> } else { <code> } | <action>
<action> ::= move(); | left(); | right();
"""


def _steps(default: int) -> Any:
    return settings.integer(default, "Moves and turns. Looking is free.", low=1, high=MAX_STEPS)


@cache
def _grammar() -> Grammar:
    return Grammar.from_text(GRAMMAR, source="the ant's grammar")


@attrs.frozen(kw_only=True)
class _AntProblem:
    steps: int = _steps(600)
    syntax: str | None = syntax_setting()

    def food(self) -> trails.Grid:
        raise NotImplementedError

    @cached_property
    def _trail(self) -> Trail:
        return Trail(self.food(), self.steps)

    def default_grammar(self) -> Grammar:
        return _grammar()

    def prepare(self, grammar: Grammar, rng: Rng) -> Objective:
        language = Language.for_grammar(grammar, VOCABULARY, self.syntax)
        food_left = Scorer(partial(self._trail.food_left, language), language, self._trail.machine)
        return Objective(food_left, goal=0, deterministic=True, threaded=True)

    def draw(self, phenotype: str, figure: "Figure") -> None:
        language = Language.for_texts(Phenotypes([phenotype]), VOCABULARY, self.syntax)
        draw_path(self.food(), self._trail.path(language, phenotype), figure)


@attrs.frozen(kw_only=True)
class SantaFe(_AntProblem):
    """The ant on the Santa Fe trail: 89 pieces of food on 32 by 32 cells."""

    def food(self) -> trails.Grid:
        return trails.santa_fe()


@attrs.frozen(kw_only=True)
class LosAltos(_AntProblem):
    """The ant on the Los Altos trail: 157 pieces of food on 100 by 100 cells."""

    steps: int = _steps(3000)

    def food(self) -> trails.Grid:
        return trails.los_altos()


@attrs.frozen(kw_only=True)
class Ant(_AntProblem):
    """The ant on a trail of your own."""

    trail: Path = settings.path(settings.REQUIRED, "A text grid, with # for food and . for none.")

    def food(self) -> trails.Grid:
        return trails.read_trail(self.trail)
