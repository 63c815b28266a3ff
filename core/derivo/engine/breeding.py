"""Starts a setup's components, calls them, and checks what they return before anything reads it."""

import copy
from itertools import accumulate
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from derivo.data import Derivations, Population, Rows, RowsJoiner
from derivo.engine.setup import Setup
from derivo.errors import PluginError
from derivo.native import Indices, Rng
from derivo.protocols import (
    DERIVATION,
    Component,
    Context,
    Initialiser,
    Operator,
    Replacement,
    Selection,
    declared,
)
from derivo.registry.components import blame

_INDEX = np.dtype(np.int64)


class Breeder(Context):
    """The steps that belong to components."""

    def __init__(self, setup: Setup, rng: Rng) -> None:
        super().__init__(setup.grammar, setup.limits, setup.representation)
        self.setup, self.rng = setup, rng
        self.started: list[Any] = []
        """Every component that has been started."""
        self.genome_width = 0
        """The bytes in a value of the genomes that it has made."""

    def start_components(self) -> None:
        setup, own = self.setup, self.setup.representation.genome
        self.representation = self.start(setup.representation)
        if setup.parts:  # which do the breeding
            return
        self.initialiser: Initialiser = self.start(setup.initialiser)
        self.selection: Selection = self.start(setup.selection)
        self.replacement: Replacement = self.start(setup.replacement)
        certain = map(_certain, setup.operators) if setup.exclusive else setup.operators
        self.operators: list[Operator] = list(map(self.start, certain))
        kinds = (declared(each, Operator).genome for each in setup.operators)
        self.on_trees = [kind not in (None, own) for kind in kinds]
        """For each operator, whether genomes must be decoded for it."""
        if setup.exclusive:
            shares = [declared(each, Operator).probability for each in setup.operators]
            self._odds = np.array([*shares, max(0, 1 - sum(shares))]) / max(1, sum(shares))
        self.case_share: float = getattr(
            self.selection, "case_share", declared(setup.selection, Selection).case_share
        )
        self.parents_by = _ranks_by(self.selection, setup.selection)
        self.survivors_by = _ranks_by(self.replacement, setup.replacement)

    def start(self, component: object) -> Any:
        """Start a further component, such as an algorithm's own. Checkpoints will save it."""
        started = declared(component, Component).start(self, self.rng)  # type: ignore[arg-type]
        if started is None:
            name = type(component).__name__
            raise PluginError(f"{name}.start must return the object that the run is to call.")
        self.started.append(started)
        return started

    def initialise(self, count: int) -> Rows:
        """Genomes from the initialiser."""
        given = self.setup.initialiser
        try:
            made = _counted(self.initialiser.create(count, self, self.rng), count)
            if declared(given, Initialiser).genome == DERIVATION or type(made) is Derivations:
                made = self.derivations(made)
        except PluginError as error:
            raise blame("initialiser", given, error) from error
        genomes = self.encode(made) if type(made) is Derivations else made
        self.genome_width = genomes.width
        return genomes

    def encode(self, derivations: Derivations) -> Rows:
        """Genomes for trees."""
        try:
            genomes = self.representation.encode(derivations, self, self.rng)
            self.genome_width = _counted(genomes, len(derivations)).width
            return genomes
        except PluginError as error:
            raise blame("representation", self.setup.representation, error) from error

    def decode(self, genomes: Rows) -> Derivations:
        if self.parents is not None and genomes is self.parents.genomes:
            return self.parents.derivations
        try:
            decoded = self.representation.decode(genomes, self)
            return self.derivations(_counted(decoded, genomes.pointer.count))
        except PluginError as error:
            raise blame("representation", self.setup.representation, error) from error

    def choose(self, population: Population, count: int) -> Indices:
        """The indices that the selection picks."""
        chosen = self.selection.select(_ranking(population, self.parents_by), count, self.rng)
        return _indices(chosen, count, len(population), "selection", self.setup.selection)

    def survivors(self, parents: Population, offspring: Population) -> Indices:
        """The indices that the replacement keeps. Offspring are numbered after the parents."""
        sides = _ranking(parents, self.survivors_by), _ranking(offspring, self.survivors_by)
        kept, both = self.replacement.survivors(*sides, self.rng), len(parents) + len(offspring)
        return _indices(kept, len(parents), both, "replacement", self.setup.replacement)

    def _varied(self, parents: Population, acted: NDArray[np.bool_] | None) -> Rows:
        """`acted`, if given, gets a row for each operator: true where it changed a genome."""
        try:
            if self.setup.exclusive:
                return self._varied_exclusively(parents, acted)
            genomes, self.parents = parents.genomes, parents
            for number in range(len(self.operators)):
                genomes, before = self._apply(number, genomes), genomes
                if acted is not None:
                    acted[number, genomes.differences(before)] = True
            return genomes
        finally:
            self.parents = None

    def deal(self, count: int) -> tuple[Indices, list[int]]:
        """For `exclusive` operators: an order of the parents, in pairs, and where each operator's
        share of it stops. Those left over are copied.
        """
        pairs = np.arange(count - count % 2).reshape(-1, 2)
        order = pairs.take(self.rng.permutation(len(pairs)), 0).ravel()
        shares = self.rng.multinomial(len(pairs), self._odds).tolist()
        return order, [2 * total for total in accumulate(shares[:-1])]

    def _varied_exclusively(self, parents: Population, acted: NDArray[np.bool_] | None) -> Rows:
        order, stops = self.deal(len(parents))
        children, start = RowsJoiner(), 0
        for number, stop in enumerate(stops):
            if stop > start:
                self.parents = own = parents.take(order[start:stop])
                children.add(varied := self._apply(number, own.genomes))
                if acted is not None:
                    acted[number, order[start + varied.differences(own.genomes)]] = True
            start = stop
        return (
            parents.genomes.replace(order[:start], children.finish()) if start else parents.genomes
        )

    def _apply(self, number: int, genomes: Rows) -> Rows:
        """On trees: decode, operate, encode. A genome whose tree stays is left as it was."""
        if not self.on_trees[number]:
            return self._children(number, genomes)
        before = self.decode(genomes)
        after = self.derivations(self._children(number, before))
        changed = before.differences(after)
        encoded = self.encode(after.take(changed))
        if not len(changed):
            return genomes
        if not genomes.is_like(encoded):
            encoded = Rows(encoded.values, encoded.offsets, genomes.width)
        return genomes.replace(changed, encoded)

    def _children(self, number: int, genomes: Rows) -> Rows:
        try:
            children = self.operators[number].apply(genomes, self, self.rng)
            if genomes.is_like(children) and children.pointer.count == genomes.pointer.count:
                return children
            _counted(children, len(genomes))
            if type(genomes) is Derivations:
                return self.derivations(children)
            return Rows(children.values, children.offsets, genomes.width)
        except PluginError as error:
            raise blame("operator", self.setup.operators[number], error) from error


def _ranks_by(started: object, given: object) -> str:
    return getattr(started, "ranks_by", declared(given, Selection).ranks_by)


def _ranking(population: Population, ranks_by: str) -> Any:
    """Arrays are copies, so that writing into one changes no result."""
    if ranks_by == "population":
        return population
    return population.costs.copy() if ranks_by == "costs" else getattr(population, ranks_by)


def _certain(operator: Any) -> Any:
    """The operator as it acts once chosen."""
    if declared(operator, Operator).probability == 1:
        return operator
    if attrs.has(type(operator)) and "probability" in attrs.fields_dict(type(operator)):
        return attrs.evolve(operator, probability=1.0)
    object.__setattr__(twin := copy.copy(operator), "probability", 1.0)
    return twin


def _counted(rows: object, count: int) -> Rows:
    if not isinstance(rows, Rows):
        raise PluginError(f"it returned a {type(rows).__name__}, not derivo.Rows")
    if rows.pointer.count != count:
        raise PluginError(f"it returned {len(rows)} rows, not {count}")
    return rows


def _indices(returned: Any, count: int, among: int, kind: str, component: object) -> Indices:
    indices = np.ascontiguousarray(returned)
    if indices.shape != (count,) or indices.dtype.kind not in "iu":
        raise blame(
            kind,
            component,
            f"it gave an array of {indices.dtype} of shape {indices.shape}, not {count} indices",
        )
    indices = indices.astype(_INDEX, copy=False)
    if count and np.count_nonzero(indices.view(np.uint64) >= among):
        raise blame(kind, component, "an index lies outside the population")
    return indices
