"""The words and signs of the subset of Python, for the lexer of the `expressions` library."""

import keyword
import string
from collections.abc import Sequence

import attrs

from derivo_plugins.expressions import PYTHON, Lexicon, Meaning, column
from derivo_plugins.synthesis._kernels import lib

_OPERATORS = {
    **{"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "//": "floor_divide"},
    **{"%": "modulo", "**": "power", "&": "bit_and", "|": "bit_or", "^": "bit_xor"},
    **{"<": "less", "<=": "less_equal", ">": "greater", ">=": "greater_equal", "==": "equal"},
    **{"!=": "unequal", "in": "in", "not": "not_in", "and": "and", "or": "or", "if": "conditional"},
}
_BINDS_LIKE = {"//": "/", "in": "==", "not": "=="}

# By the fewest and the most arguments. A method's object is not counted.
_FUNCTIONS = {
    (1, 1): "len abs sum any all sorted list bool int float str ord chr reversed enumerate",
    (1, 2): "min max round",
    (1, 3): "range",
    (2, 2): "zip",
}
_METHODS = {
    (0, 0): "upper lower swapcase capitalize title isalpha isdigit isalnum isspace isupper "
    "islower reverse sort",
    (0, 1): "split strip lstrip rstrip pop",
    (1, 1): "join count index find rfind startswith endswith append extend remove ceil floor sqrt",
    (2, 2): "replace insert gcd",
}
_HELPERS = {
    "div": ("divide", 2),
    "divInt": ("floor_divide", 2),
    "mod": ("modulo", 2),
    "getIndexBoolList": ("bool_item", 2),
    "getIndexIntList": ("int_item", 2),
    "getIndexFloatList": ("float_item", 2),
    "getIndexStringList": ("str_item", 2),
    "getCharFromString": ("str_item", 2),
    "setListIndexTo": ("store", 3),
    "deleteListItem": ("delete", 2),
    "saveChr": ("chr", 1),
    "saveOrd": ("ord", 1),
    "saveSplit": ("split", 2),
    "saveRange": ("range", 2),
}


def _code(op: str) -> int:
    return int(getattr(lib, f"PY_{op.upper()}"))


def _operator(spelling: str, op: str) -> Meaning:
    """It binds as it does in a formula."""
    like = PYTHON.operators[_BINDS_LIKE.get(spelling, spelling)]
    prefix = PYTHON.operators.get(spelling, like).prefix
    return attrs.evolve(like, index=_code(op), prefix=prefix)


def _callables(kind: str, by_arity: dict[tuple[int, int], str]) -> dict[str, Meaning]:
    return {
        name: Meaning(
            kind,
            arity=most,
            index=_code(name),
            optional=most - fewest,
            folds=name in ("min", "max"),
        )
        for (fewest, most), names in by_arity.items()
        for name in names.split()
    }


WORDS = {
    **{word: Meaning("reserved") for word in keyword.kwlist},
    **PYTHON.marks,
    **{spelling: _operator(spelling, op) for spelling, op in _OPERATORS.items()},
    **{word: Meaning(word) for word in ("while", "for", "del", "return")},
    **{word: Meaning("jump", index=_code(word)) for word in ("break", "continue", "pass")},
    **{"\n": Meaning("new_line"), "#": Meaning("new_line"), ".": Meaning("dot")},
    **{"'": Meaning("quote"), '"': Meaning("quote"), "math": Meaning("module")},
    "True": Meaning(op="number", arity=lib.DV_BOOL, index=1),
    "False": Meaning(op="number", arity=lib.DV_BOOL),
    "None": Meaning(op="number", arity=lib.DV_NONE),
    **_callables("function", _FUNCTIONS),
    **_callables("method", _METHODS),
    **{
        name: Meaning("function", arity=arity, index=_code(f"safe_{op}"))
        for name, (op, arity) in _HELPERS.items()
    },
}


def lexicon(variables: Sequence[str]) -> Lexicon:
    """With those variables numbered in order."""
    names = {name: column(number) for number, name in enumerate(variables)}
    return Lexicon(WORDS | names, attrs.evolve(PYTHON, number_starts=string.digits), " \t")
