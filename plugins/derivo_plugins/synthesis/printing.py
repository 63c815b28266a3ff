"""Writes a phenotype as a function that needs nothing of derivo."""

import ast
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from derivo_plugins.synthesis.machine import as_python
from derivo_plugins.synthesis.progsys import HELPERS

_CHANGING = {
    *("append", "extend", "insert", "pop", "remove", "reverse", "sort"),
    *("setListIndexTo", "deleteListItem"),
}


def parsed(phenotype: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):  # of escapes such as \q, which are text
        return ast.parse(as_python(phenotype))


def function_text(phenotype: str, inputs: int, outputs: int, tables: Mapping[str, Any]) -> str:
    """A module that defines `f`. It returns the output, or a tuple of several."""
    module = parsed(phenotype)
    body, words = module.body, set(map(_word, ast.walk(module)))
    if outputs == len(body) == 1 and isinstance(body[0], ast.Expr) and not words & _CHANGING:
        body = [ast.Return(body[0].value)]
    elif not body or not isinstance(body[-1], ast.Return):
        body += ast.parse("return " + ", ".join(f"res{at}" for at in range(outputs))).body
    (function,) = ast.parse(f"def f({', '.join(f'in{at}' for at in range(inputs))}): pass").body
    assert isinstance(function, ast.FunctionDef)
    used = "\n".join(f"{name} = {table!r}" for name, table in tables.items() if name in words)
    function.body = ast.parse(used).body + body
    parts = ["import math"] * ("math" in words) + [HELPERS[n] for n in HELPERS if n in words]
    return "\n\n\n".join([*parts, _written(function)]) + "\n"


def _written(function: ast.FunctionDef) -> str:
    """Without the brackets that `unparse` puts around a lone generator or a tuple."""
    text = ast.unparse(function)
    lines = [bytearray(line.encode()) for line in text.split("\n")]
    spare: list[ast.expr] = []
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Call) and node.args and isinstance(node.args[0], ast.GeneratorExp):
            spare.append(node.args[0])
        elif isinstance(node, ast.Assign | ast.Return) and isinstance(node.value, ast.Tuple):
            spare.append(node.value)
    ends = [(each.lineno, at) for each in spare for at in (each.col_offset, _last_column(each))]
    for line, column in sorted(ends, reverse=True):
        del lines[line - 1][column]
    return b"\n".join(lines).decode()


def _last_column(node: ast.expr) -> int:
    assert node.end_col_offset is not None
    return node.end_col_offset - 1


def _word(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else getattr(node, "attr", "")


def function_of(text: str) -> Callable[..., Any]:
    """Runs the module. The machine must have accepted its phenotype, which rules out harm."""
    names: dict[str, Any] = {}
    with warnings.catch_warnings(action="ignore"):  # of such things as 1[0], which raise when run
        exec(text, names)
    return names["f"]  # type: ignore[no-any-return]
