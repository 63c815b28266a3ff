"""What the searches share that run one part at a time."""

from derivo import Derivations, Population, RunContext
from derivo.engine import Part, as_trees


class Relay:
    def __init__(self, context: RunContext) -> None:
        self._context = context
        self.part: Part | None = None
        self.generation_ended = True

    @property
    def population(self) -> Population | None:
        population = None if self.part is None else self.part.population
        return None if population is None else as_trees(population)

    @population.setter
    def population(self, population: Population) -> None:
        """It is a copy of the part's trees, so changing it has no effect."""

    def admit(self, migrants: Derivations) -> bool:
        assert self.part is not None
        self.part.admit(migrants)
        return True

    def _tell_part(self, scored: Population) -> Part:
        part = self.part
        assert part is not None
        part.tell(scored)
        self._context.grammar, self.generation_ended = part.context.grammar, not part.is_under_way
        return part
