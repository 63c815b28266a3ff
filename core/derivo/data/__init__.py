"""Whole populations as a few arrays: their genomes, derivations, phenotypes and scores."""

from derivo.data.derivations import MAX_HEIGHT, NO_LIMITS, Derivations, Limits, TreeNode
from derivo.data.phenotypes import Phenotypes, Request
from derivo.data.population import Columns, Individual, Population, taken
from derivo.data.rows import Rows, RowsJoiner, allocate, width_for

__all__ = [
    "MAX_HEIGHT",
    "NO_LIMITS",
    "Columns",
    "Derivations",
    "Individual",
    "Limits",
    "Phenotypes",
    "Population",
    "Request",
    "Rows",
    "RowsJoiner",
    "TreeNode",
    "allocate",
    "taken",
    "width_for",
]
