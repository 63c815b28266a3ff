"""Context-free grammars: their rules, their BNF, and the tables that the kernels read."""

from derivo.grammar import analysis
from derivo.grammar.dialects import DIALECTS
from derivo.grammar.grammar import Grammar
from derivo.grammar.loading import read_grammar
from derivo.grammar.parameters import MAX_PRODUCTIONS, filled
from derivo.grammar.reader import MAX_CHARACTERS, Reading, read_file, text_of
from derivo.grammar.rules import (
    MAX_WEIGHT,
    Nonterminal,
    Production,
    Range,
    Rule,
    Symbol,
    joined,
    place,
)
from derivo.grammar.tables import Tables

__all__ = [
    "DIALECTS",
    "MAX_CHARACTERS",
    "MAX_PRODUCTIONS",
    "MAX_WEIGHT",
    "Grammar",
    "Nonterminal",
    "Production",
    "Range",
    "Reading",
    "Rule",
    "Symbol",
    "Tables",
    "analysis",
    "filled",
    "joined",
    "place",
    "read_file",
    "read_grammar",
    "text_of",
]
