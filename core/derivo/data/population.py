"""A population, as a few arrays."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from derivo.data.derivations import Derivations
from derivo.data.rows import Rows, RowsJoiner, replacing
from derivo.native import Floats, Indices

if TYPE_CHECKING:
    from derivo.grammar import Grammar

Columns: TypeAlias = Mapping[str, NDArray[Any]]
"""Arrays by name, with a row for each individual."""


@attrs.frozen(eq=False)
class Individual:
    phenotype: str
    fitness: float
    objectives: tuple[float, ...]
    genome: NDArray[Any] = attrs.field(repr=False)
    derivation: NDArray[Any] = attrs.field(repr=False)
    height: int
    grammar: "Grammar" = attrs.field(repr=False)
    """That of its derivation."""
    test_fitness: float | None = None
    """Of a run's best, if the problem has a test."""
    columns: Mapping[str, Any] = attrs.field(factory=dict, repr=False)
    """Its row of each of the population's columns."""

    def _repr_html_(self) -> str:
        from derivo.data.display import individual_html

        return individual_html(self)


@attrs.define(eq=False, repr=False)
class Population:
    """Scored individuals. Its arrays are read-only.

    Scores are costs: what is maximised is negated, and whatever is not finite is infinite.
    """

    genomes: Rows
    derivations: Derivations
    scores: Floats
    """A row for each individual, with a cost for each objective."""
    signs: tuple[float, ...]
    """For each objective, what turns its cost back into a fitness."""
    columns: Columns = attrs.Factory(dict)
    """Whatever else a component `needs` to know of each individual."""
    costs: Floats = attrs.field(init=False)
    """The first objective, by which individuals rank unless a component asks for more."""

    def __attrs_post_init__(self) -> None:
        scores = self.scores
        self.costs = scores.ravel() if scores.shape[1] == 1 else scores[:, 0].copy()
        for array in (scores, self.costs, *self.columns.values()):
            array.setflags(False)  # type: ignore[call-arg]  # a keyword takes twice as long

    def __len__(self) -> int:
        return len(self.scores)

    def __repr__(self) -> str:
        return f"<Population of {len(self):,}>"

    @property
    def fitness(self) -> Floats:
        """The first objective as the problem gave it."""
        return self.costs * self.signs[0]

    @property
    def objectives(self) -> Floats:
        """A copy of the scores."""
        return self.scores.copy()

    @property
    def errors(self) -> Floats:
        """The cost on each fitness case, if a component needs that. It is a copy.

        Errors that are only 0 or 1 are kept as bits, in the columns `failures` and `cases`.
        """
        if "failures" not in self.columns or not len(self):
            return self.columns.get("errors", np.empty((len(self), 0))).copy()
        bits = np.unpackbits(self.columns["failures"], axis=1, count=int(self.columns["cases"][0]))
        return np.where(self.derivations.valid[:, None], bits, np.inf)

    def __getitem__(self, index: int) -> Individual:
        index = range(len(self))[index]
        objectives = tuple((self.scores[index] * self.signs).tolist())
        return Individual(
            phenotype=self.derivations.phenotypes(np.array([index]))[0],
            fitness=objectives[0],
            objectives=objectives,
            genome=self.genomes[index].copy(),
            derivation=self.derivations[index].copy(),
            height=self.derivations.pointer.shapes[index].height,
            grammar=self.derivations.grammar,
            columns={name: column[index].copy() for name, column in self.columns.items()},
        )

    def take(self, indices: Any, more: "Population | None" = None) -> "Population":
        """The individuals that the indices name. Those of `more` are numbered on from these."""
        if (indices := np.ascontiguousarray(indices)).dtype != np.int64:
            if indices.size and indices.dtype.kind not in "iu":
                raise TypeError(f"indices must be whole numbers, not {indices.dtype}")
            indices = indices.astype(np.int64)
        derivations = self.derivations.take(indices, None if more is None else more.derivations)
        genomes: Rows = derivations
        if self.genomes is not self.derivations:
            genomes = self.genomes.take(indices, None if more is None else more.genomes)
        if more is None and not self.columns:
            return Population(genomes, derivations, self.scores.take(indices, 0), self.signs)
        columns = taken(indices, self._arrays, None if more is None else more._arrays)
        return Population(genomes, derivations, columns.pop(""), self.signs, columns)

    @property
    def _arrays(self) -> Columns:
        return {"": self.scores, **self.columns}

    def replace(self, indices: Indices, others: "Population") -> "Population":
        """A copy with the others at the indices."""
        return self.take(replacing(len(self), indices, len(others)), others)

    @staticmethod
    def join(parts: Iterable["Population"]) -> "Population":
        """One after another, with the columns that they all have."""
        genomes, derivations, arrays = RowsJoiner(), RowsJoiner(), []
        for part in parts:
            derivations.add(part.derivations)
            if part.genomes is not part.derivations:
                genomes.add(part.genomes)
            arrays.append(part._arrays)
        columns = {
            name: np.concatenate([each[name] for each in arrays]) for name in _shared(arrays)
        }
        trees = derivations.finish()
        return Population(genomes.finish() or trees, trees, columns.pop(""), part.signs, columns)


def _shared(several: list[Columns]) -> list[str]:
    names = list(several[0])
    for each in several[1:]:
        names = [n for n in names if n in each and each[n].shape[1:] == several[0][n].shape[1:]]
    return names


def taken(indices: Indices, first: Columns, second: Columns | None) -> dict[str, NDArray[Any]]:
    """Rows of the columns that both have. Those of the second are numbered on from the first."""
    if second is None:
        return {name: column.take(indices, 0) for name, column in first.items()}
    found = {}
    for name in _shared([first, second]):
        one, other = first[name], second[name]
        if one.ndim > 1 and one.size > 10_000 and one.dtype == other.dtype and len(other):
            # Joining the two first would copy a wide column twice.
            found[name] = other.take(indices - len(one), 0, mode="clip")
            early = (indices < len(one)).nonzero()[0]
            found[name][early] = one.take(indices.take(early), 0)
        else:
            found[name] = np.concatenate((one, other)).take(indices, 0)
    return found
