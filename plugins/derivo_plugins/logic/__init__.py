"""Logic grammars, and genetic programming under them (Wong and Leung 1995, 2000).

The method `logenpro` and its parts: `logic-tree`, `logic-grow`, `logic-crossover` and
`logic-mutation`. Other plugins can use `LogicGrammar`, its terms and the reader of Prolog.
"""

from typing import TYPE_CHECKING

from lazy_loader import attach

from derivo import Offers, hookimpl

if TYPE_CHECKING:
    from derivo_plugins.logic.antecedents import (
        ANOTHER_CLAUSE,
        CLAUSE,
        FULL_STOP,
        NO_MORE_CLAUSES,
        NOT,
        PROGRAM,
    )
    from derivo_plugins.logic.clauses import Clause, Item
    from derivo_plugins.logic.grammar import LogicGrammar
    from derivo_plugins.logic.macros import COMPARISONS
    from derivo_plugins.logic.method import Logenpro
    from derivo_plugins.logic.prolog import PrologClause, read_prolog
    from derivo_plugins.logic.terms import Compound, Functor, Term, Variable, arguments_of, to_text
else:
    __getattr__, _, _ = attach(
        __name__,
        submod_attrs={
            "antecedents": (
                "ANOTHER_CLAUSE",
                "CLAUSE",
                "FULL_STOP",
                "NO_MORE_CLAUSES",
                "NOT",
                "PROGRAM",
            ),
            "clauses": ("Clause", "Item"),
            "grammar": ("LogicGrammar",),
            "macros": ("COMPARISONS",),
            "method": ("Logenpro",),
            "prolog": ("PrologClause", "read_prolog"),
            "terms": ("Compound", "Functor", "Term", "Variable", "arguments_of", "to_text"),
        },
    )

__all__ = [
    "ANOTHER_CLAUSE",
    "CLAUSE",
    "COMPARISONS",
    "FULL_STOP",
    "NOT",
    "NO_MORE_CLAUSES",
    "PROGRAM",
    "Clause",
    "Compound",
    "Functor",
    "Item",
    "Logenpro",
    "LogicGrammar",
    "PrologClause",
    "Term",
    "Variable",
    "arguments_of",
    "read_prolog",
    "to_text",
]


@hookimpl
def derivo_methods() -> Offers:
    return {"logenpro": f"{__name__}.method:Logenpro"}


@hookimpl
def derivo_representations() -> Offers:
    return {"logic-tree": f"{__name__}.method:LogicTree"}


@hookimpl
def derivo_initialisers() -> Offers:
    return {"logic-grow": f"{__name__}.initialisation:LogicGrow"}


@hookimpl
def derivo_operators() -> Offers:
    return {
        "logic-crossover": f"{__name__}.operators:LogicCrossover",
        "logic-mutation": f"{__name__}.operators:LogicMutation",
    }
