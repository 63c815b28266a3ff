"""GE's mapping of weighted rules, with weights that may change at no cost."""

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from derivo import Grammar, Limits
from derivo.native import Floats, doubles, uint32s
from derivo_plugins.ge import Mapper
from derivo_plugins.pge._kernels import lib

CODON_BITS = 32


class ProbabilisticMapper(Mapper):
    """A codon stands for the real number codon / 2^32. Ranges of numbers stay even."""

    def __init__(self, grammar: Grammar, limits: Limits, wraps: int, max_length: int) -> None:
        # The kernels read tables of this mapper's own, so other users of the grammar see no change.
        self._tables = tables = (twin := copy.copy(grammar)).tables
        for number in range(len(grammar.rules)):
            tables.pointer.rules[number].weighted = True
        super().__init__(twin, limits, CODON_BITS, wraps, max_length)
        self.grammar = grammar

        self._shares, self._rules = np.array(tables.running_shares), len(grammar.rules)
        tables.pointer.running_shares = doubles(self._shares)
        firsts = tables.firsts[: self._rules]
        self.probabilities = np.diff(self._shares, prepend=0)
        """By production number. At first they are what the grammar's weights give."""
        self.probabilities[firsts] = self._shares[firsts]

    def use(self, probabilities: Floats) -> None:
        """They are positive, and add up to 1 within each rule."""
        if probabilities.shape != self._shares.shape:
            raise ValueError("there must be a probability for each production")
        tables = self._tables.pointer
        lib.dv_accumulate(doubles(self._shares), doubles(probabilities), tables, self._rules)
        self.probabilities = probabilities

    def learnt_from(self, derivation: NDArray[Any], rate: float) -> Floats:
        """The probabilities after one lesson."""
        learnt, choices = np.empty(len(self._shares)), uint32s(derivation.astype(np.uint32))
        old, tables = doubles(self.probabilities), self._tables.pointer
        lib.dv_learn(doubles(learnt), old, tables, self._rules, choices, len(choices), rate)
        return learnt
