"""Cohen's learner as an algorithm: each generation adds a clause to the program."""

from collections.abc import Callable
from typing import Any, ClassVar

import attrs
import numpy as np
from numpy.typing import NDArray

from derivo import (
    Candidates,
    Context,
    Derivations,
    Grammar,
    Population,
    RunContext,
    SettingError,
    settings,
)
from derivo.native import MAX_NODES, Rng
from derivo_plugins.ilp.clause_search import Asking, ClauseSearch, SearchLimits
from derivo_plugins.ilp.forms import Form, Forms, with_gaps
from derivo_plugins.logic import Logenpro, LogicGrammar


@attrs.frozen(kw_only=True)
class Grendel:
    """Covers the positive examples clause by clause, refining each by derivation steps
    (Cohen 1994, as in Nohejl 2011, section 1.3). The beam, the pruning and `noise` are additions.
    """

    needs: ClassVar[tuple[str, ...]] = ("errors",)

    beam: int = settings.integer(4, "Clauses that are refined side by side.", low=1, high=1000)
    max_literals: int = settings.integer(6, "In the body of a clause.", low=1, high=100)
    noise: float = settings.number(0.0, "The share of labels that may be wrong.", low=0, high=0.4)

    def preset(self) -> dict[str, Any]:
        return {
            "algorithm": self,
            "representation": "logic-tree",
            "initialiser": "logic-grow",
            "operators": [],
            "max_nodes": MAX_NODES,
            "cache": False,
        }

    def grammar_for(self, given: Any, load: Callable[[Any], Grammar]) -> LogicGrammar:
        return with_gaps(Logenpro().grammar_for(given, load))

    def check(self, context: Context) -> None:
        if not Forms.suit(context.grammar):
            raise SettingError("the grammar has not been made ready. Give grendel as the method.")

    def start(self, context: RunContext, rng: Rng) -> "Covering":
        return Covering(self, context, rng)


class Covering:
    """Its population is the one program so far, which starts with no clause."""

    remembers = ("clauses", "positive")

    def __init__(self, method: Grendel, context: RunContext, rng: Rng) -> None:
        assert isinstance(context.grammar, LogicGrammar)
        self._context, self._forms, self._rng = context, Forms(context.grammar), rng
        batch = context.setup.population
        self._limits = SearchLimits(method.beam, method.max_literals, method.noise, batch)
        self.population: Population | None = None
        self.clauses: list[Form] = []
        self.positive: NDArray[np.bool_] | None = None
        self.generation_ended = True

    def ask(self, most: int) -> Candidates:
        if self.generation_ended:
            self._asking = self._generation()
            self._asked = next(self._asking)
        context = self._context
        return context.candidates(Derivations(context.grammar, self._asked, context.limits))

    def tell(self, scored: Population) -> None:
        try:
            self._asked, self.generation_ended = self._asking.send(scored), False
        except StopIteration:
            self.generation_ended = True

    def admit(self, migrants: Derivations) -> bool:
        """It builds only on its own clauses."""
        return True

    def _generation(self) -> Asking[None]:
        if self.positive is None:
            self.population = yield self._forms.programs(())
            self.positive = self._wrong()  # no clause, so no example is proved
            return
        wrong, clause = self._wrong(), None
        if (wrong & self.positive).any():
            clause = yield from ClauseSearch(
                self._forms, self._limits, self.clauses, self.positive, wrong, self._rng
            ).best()
        if clause is None:
            self._context.stop("exhausted")
        else:
            self.clauses = [*self.clauses, clause]
        self.population = yield self._forms.programs(self.clauses)

    def _wrong(self) -> NDArray[np.bool_]:
        assert self.population is not None
        return np.asarray(self.population.errors[0] != 0)
