"""A model as NumPy source, as SymPy expressions and as LaTeX."""

import inspect
import re
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

from derivo import SettingError
from derivo_plugins import tables
from derivo_plugins.regression import OPERATIONS, OWN_FUNCTIONS, FormulaNode

if TYPE_CHECKING:
    from derivo_plugins.fit.model import Model

_LATEX_ESCAPES = str.maketrans(
    {special: f"\\{special}" for special in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
)
_MODULES = ("contextlib", "datetime", "unicodedata")  # of `tables.cells`


def definitions(model: "Model") -> list[str]:
    """The source of each protected operator that the model calls."""
    ops = sorted({node.op for formula in model.formulas for node in formula.nodes})
    return [_source(OWN_FUNCTIONS[op]) for op in ops if op in OWN_FUNCTIONS]


@cache
def _source(function: Callable[..., Any]) -> str:
    return inspect.getsource(function).replace(": Any", "").replace(" -> Any", "")


def meanings(model: "Model", names: list[str]) -> list[str]:
    """A line for each input that is not simply the column of its name."""
    columns, needs = model.columns, model.needs
    return [
        f"{names[index]} is {needs[source.column].meaning(source)}"
        for index, source in ((index, columns[index]) for index in model.used)
        if names[index] != source.column or source != tables.Input(source.column)
    ]


def replacements(model: "Model") -> list[str]:
    """A line for each column that has a fill or a rest."""
    return [
        f"In {name!r}, {each.replacement}." for name, each in model.needs.items() if each.replaces
    ]


def _readers(model: "Model") -> tuple[str, list[str], dict[str, str]]:
    """The imports and functions that turn `_table` into inputs, and the code for each input."""
    columns, needs = model.columns, model.needs
    used = (columns[index] for index in model.used)
    code = {str(each): needs[each.column].code(each, f"_table[{each.column!r}]") for each in used}
    sources: list[str] = []
    called = {
        name for text in code.values() for name in re.findall(r"(_\w+)\(", text.split("[")[0])
    }
    for name, function in reversed(vars(tables.cells).items()):  # each calls only earlier ones
        if inspect.isfunction(function) and (name in called or name in "".join(sources)):
            sources.insert(0, _source(function))
    imports = "".join(f"import {each}\n" for each in _MODULES if f"{each}." in "".join(sources))
    return f"{imports}\nimport numpy as np\n".lstrip(), sources, code


def numpy_source(model: "Model") -> str:
    """The user's names enter it only as identifiers and as Python's own literals."""
    own = sorted({name for formula in model.formulas for name in formula.values_of("primitive")})
    passed = "".join(f", {name}" for name in own)
    spellings = model.spellings
    parameters = ", ".join([*(spellings[index] for index in model.used), *own])
    imports, helpers, code = _readers(model)
    readings = "".join(f"        {each},\n" for each in code.values())
    if not model.classes:
        result = "_values"
    elif len(model.classes) == 2:
        result = f"np.array({list(model.classes)!r})[np.where(_values > 0, 1, 0)]"
    else:
        choice = "np.argmax(np.broadcast_arrays(*_values), axis=0)"
        result = f"np.array({list(model.classes)!r})[{choice}]"
    predict = f'''def predict(_table, /{passed}):
    """From a data frame or a dict of columns."""
    _columns = [
{readings}    ]
    _rows = np.shape(_table[[*_table][0]])
    with np.errstate(all="ignore"):
        _values = _formula(*_columns{passed})
    return np.full(_rows, {result})
'''
    formula = f"def _formula({parameters}):\n    return {model.formula}\n"
    return "\n\n".join([imports, *definitions(model), *helpers, formula, predict])


def _sympy() -> Any:
    try:
        import sympy
    except ImportError:
        raise SettingError("This export needs SymPy: pip install 'derivo[sympy]'") from None
    return sympy


def _sympy_operations() -> dict[str, Callable[..., Any]]:
    sp = _sympy()

    def where(test: Any, then: Any, otherwise: Any) -> Any:
        return sp.Piecewise((then, test), (otherwise, True))

    def compared(relation: Any) -> Callable[..., Any]:
        return lambda a, b: where(relation(a, b), 1, 0)

    def logical(connective: Any) -> Callable[..., Any]:
        return lambda *operands: where(connective(*(sp.Ne(each, 0) for each in operands)), 1, 0)

    arithmetic = ("add", "subtract", "multiply", "divide", "negate", "power")
    relations = {"less": sp.Lt, "less_equal": sp.Le, "greater": sp.Gt, "greater_equal": sp.Ge}
    relations |= {"equal": sp.Eq, "unequal": sp.Ne}
    return {
        **{op: OPERATIONS[op] for op in arithmetic},
        **{op: getattr(sp, op) for op in ("sqrt", "sin", "cos", "tan", "tanh", "exp", "log")},
        **{op: getattr(sp, op.title()) for op in ("abs", "min", "max")},
        **{op: compared(relation) for op, relation in relations.items()},
        **{op: logical(getattr(sp, op.title())) for op in ("and", "or", "nand", "nor", "not")},
        "xor": logical(lambda a, b: (a & ~b) | (~a & b)),
        "if": lambda test, then, otherwise: where(sp.Ne(test, 0), then, otherwise),
        "square": lambda a: a**2,
        "modulo": sp.Mod,
        "log2": lambda a: sp.log(a, 2),
        "log10": lambda a: sp.log(a, 10),
        "pdiv": lambda a, b: where(sp.Eq(b, 0), 1, a / b),
        "aq": lambda a, b: a / sp.sqrt(1 + b**2),
        "psqrt": lambda a: sp.sqrt(sp.Abs(a)),
        "plog": lambda a: sp.log(1 + sp.Abs(a)),
        "rlog": lambda a: where(sp.Eq(a, 0), 1, sp.log(sp.Abs(a))),
        "zlog": lambda a: where(a <= 0, 0, sp.log(a)),
        "pinv": lambda a: where(sp.Eq(a, 0), 1, 1 / a),
        "ppow": lambda a, b: sp.Abs(a) ** b,
        "sigmoid": lambda a: 1 / (1 + sp.exp(-a)),
    }


def sympy_expressions(model: "Model") -> list[Any]:
    """Built node by node: SymPy's own parser would run the text as code."""
    sympy, operations, columns = _sympy(), _sympy_operations(), model.columns

    def convert(node: FormulaNode, operands: list[Any]) -> Any:
        if node.op == "input":
            return sympy.Symbol(str(columns[node.value]))
        if node.op == "number":
            whole = node.value.is_integer() and abs(node.value) < 1e6
            return sympy.Integer(int(node.value)) if whole else sympy.Float(repr(node.value))
        operation = sympy.Function(node.value) if node.op == "primitive" else operations[node.op]
        return operation(*operands)

    return [formula.fold(convert) for formula in model.formulas]


def sympy_source(model: "Model") -> str:
    """A module that builds the expressions again, as `expression`. `inputs` gives their symbols."""
    imports, helpers, code = _readers(model)
    symbols = (
        "from sympy import *\nfrom sympy.functions.elementary.piecewise import ExprCondPair\n\n"
        f"expression = {_sympy().srepr(model.to_sympy())}\n"
    )
    entries = "".join(f"        Symbol({name!r}): {each},\n" for name, each in code.items())
    inputs = f'''def inputs(_table):
    """The values of each symbol, from a data frame or a dict of columns."""
    return {{
{entries}    }}
'''
    return "\n\n".join([imports + symbols, *helpers, inputs])


def latex_source(model: "Model") -> str:
    """With comments on how the inputs are read."""
    notes = meanings(model, list(map(str, model.columns))) + replacements(model)
    return "\n".join([latex(model), *(f"% {' '.join(line.split())}" for line in notes)])


def latex(model: "Model") -> str:
    """A line for each formula."""
    sympy = _sympy()
    names = {
        sympy.Symbol(name): rf"\text{{{name.translate(_LATEX_ESCAPES)}}}"
        for name in map(str, model.columns)
        if not (len(name) == 1 and name.isascii() and name.isalpha())
    }
    style = {"symbol_names": names, "mul_symbol": "dot", "ln_notation": True}
    return "\n".join(sympy.latex(each, **style) for each in sympy_expressions(model))
