"""Compiles phenotypes in C, for any problem. The problem says what its names mean.

vocabulary = Vocabulary({"x": column(0), **REAL_NAMES}, REAL_OPERATORS)
language = Language.for_grammar(grammar, vocabulary)
losses = RealCases([x], y).losses(language.compile(phenotypes))
"""

from derivo_plugins.expressions.cases import BooleanCases, RealCases
from derivo_plugins.expressions.language import Language, Programs, syntax_setting
from derivo_plugins.expressions.lexicon import Lexicon, explain
from derivo_plugins.expressions.names import (
    BOOLEAN_NAMES,
    BOOLEAN_OPERATORS,
    REAL_NAMES,
    REAL_OPERATORS,
)
from derivo_plugins.expressions.primitives import Primitive
from derivo_plugins.expressions.scorer import Scorer, answer, per_sample
from derivo_plugins.expressions.syntaxes import PYTHON
from derivo_plugins.expressions.vocabulary import (
    ARITIES,
    HANDLE,
    OUTPUT,
    Meaning,
    Vocabulary,
    column,
    columns,
    fold,
    operation,
    primitive,
)

__all__ = [
    "ARITIES",
    "BOOLEAN_NAMES",
    "BOOLEAN_OPERATORS",
    "HANDLE",
    "OUTPUT",
    "PYTHON",
    "REAL_NAMES",
    "REAL_OPERATORS",
    "BooleanCases",
    "Language",
    "Lexicon",
    "Meaning",
    "Primitive",
    "Programs",
    "RealCases",
    "Scorer",
    "Vocabulary",
    "answer",
    "column",
    "columns",
    "explain",
    "fold",
    "operation",
    "per_sample",
    "primitive",
    "syntax_setting",
]
