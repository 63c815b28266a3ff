"""Context-free grammars: their rules, their BNF, and the tables that the kernels read."""

from derivo.grammar import analysis
from derivo.grammar.bnf import Bnf
from derivo.grammar.dialects import PYTHON_ESCAPES, SPACED_NAME, Dialect, Escapes
from derivo.grammar.grammar import Grammar
from derivo.grammar.loading import is_text, read_grammar, warn_of_unreachable
from derivo.grammar.notation import Notation, Source
from derivo.grammar.parameters import MAX_PRODUCTIONS, filled
from derivo.grammar.reader import MAX_CHARACTERS, Reading, as_saved, read_file, text_of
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
from derivo.grammar.scanner import Alternative, Definition, Token
from derivo.grammar.tables import Tables
from derivo.grammar.writer import HEADER, write_rules

__all__ = [
    "HEADER",
    "MAX_CHARACTERS",
    "MAX_PRODUCTIONS",
    "MAX_WEIGHT",
    "PYTHON_ESCAPES",
    "SPACED_NAME",
    "Alternative",
    "Bnf",
    "Definition",
    "Dialect",
    "Escapes",
    "Grammar",
    "Nonterminal",
    "Notation",
    "Production",
    "Range",
    "Reading",
    "Rule",
    "Source",
    "Symbol",
    "Tables",
    "Token",
    "analysis",
    "as_saved",
    "filled",
    "is_text",
    "joined",
    "place",
    "read_file",
    "read_grammar",
    "text_of",
    "warn_of_unreachable",
    "write_rules",
]
