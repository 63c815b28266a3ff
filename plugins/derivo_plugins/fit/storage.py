"""The file of a saved model: JSON with each formula as a postfix list, which no parser has to read.

Every release opens every earlier version. Raise the version for any change that an earlier release
would misread, and add a sample of it to the tests.
"""

import json
import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

from derivo import DataError
from derivo_plugins.expressions import ARITIES, Primitive
from derivo_plugins.fit.inputs import Indicator, Input, categories_of
from derivo_plugins.regression import OPERATIONS, Formula, Node

if TYPE_CHECKING:
    from derivo_plugins.fit.model import Model

FORMAT, VERSION = "derivo-model", 1
MAX_BYTES = 20_000_000
MAX_NODES = 2000


def to_json(model: "Model") -> str:
    def entry(node: Node) -> Any:
        if node.op == "input":
            return {"column": node.value}
        if node.op == "primitive":
            return {"primitive": node.value, "arity": node.arity}
        return node.value if node.op == "number" else node.op

    content = {
        "format": FORMAT,
        "version": VERSION,
        "target": model.target,
        "columns": [
            each if isinstance(each, str) else attrs.asdict(each) for each in model.columns
        ],
        "classes": model.classes,
        "formulas": [list(map(entry, formula.nodes)) for formula in model.formulas],
    }
    fields = (
        f'  "{key}": {json.dumps(value, ensure_ascii=False)}' for key, value in content.items()
    )
    return "{\n" + ",\n".join(fields) + "\n}\n"


def write(path: Path, text: str) -> None:
    """Replace a file only once its successor is whole."""
    real = path.resolve()
    partial = real.with_name(f".{real.name}.{os.getpid()}.partial")
    try:
        if path.exists() and not path.is_file():  # a pipe or a device
            path.write_text(text, encoding="utf-8")
        else:
            partial.write_text(text, encoding="utf-8")
            partial.replace(real)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise DataError(f"Cannot write {path}: {error.strerror}.") from None


def read(path: Path, primitives: Sequence[Primitive]) -> dict[str, Any]:
    """The fields of a `Model`."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise DataError(f"it is larger than the limit of {MAX_BYTES:,} bytes")
        return _fields(json.loads(path.read_text(encoding="utf-8-sig")), primitives)
    except OSError as error:
        raise DataError(f"Cannot read the model {path}: {error.strerror}.") from None
    except DataError as error:
        raise DataError(f"Cannot load the model {path}: {error}.") from None
    except (ValueError, RecursionError, OverflowError):
        raise DataError(f"{path} is not a model that `derivo fit --save` wrote.") from None


def _fields(content: Any, primitives: Sequence[Primitive]) -> dict[str, Any]:
    match content:
        case {"format": "derivo-model", "version": int(version)} if version > VERSION:
            raise DataError(f"its format is version {version}. Upgrade derivo to open it")
        case {
            "format": "derivo-model",
            "version": 1,
            "target": str(target),
            "columns": list(columns),
            "classes": list(classes),
            "formulas": list(formulas),
        }:
            columns = list(map(_input, columns))
            labelled = all(isinstance(label, str | int | float) for label in classes)
            expected = len(classes) if len(classes) > 2 else 1
            if len({*map(str, columns)}) < len(columns) or categories_of(columns).keys() & columns:
                raise DataError("its columns are damaged")
            if not labelled or len(classes) == 1 or len(formulas) != expected:
                raise DataError("its classes do not match its formulas")
            loaded = tuple(_formula(each, len(columns), primitives) for each in formulas)
            fields = {"target": target, "columns": tuple(columns), "classes": tuple(classes)}
            return fields | {"formulas": loaded, "primitives": tuple(primitives)}
    raise ValueError


def _input(entry: Any) -> Input:
    match entry:
        case str():
            return entry
        case {"column": str(column), "category": str(category)}:
            return Indicator(column, category)
    raise DataError("its columns are damaged")


def _formula(entries: Any, columns: int, primitives: Sequence[Primitive]) -> Formula:
    if not isinstance(entries, list) or len(entries) > MAX_NODES:
        raise DataError(f"a formula must be a list of at most {MAX_NODES:,} nodes")
    nodes, depth = tuple(_node(entry, columns, primitives) for entry in entries), 0
    for node in nodes:
        if (depth := depth + 1 - node.arity) < 1:
            break
    if depth != 1:
        raise DataError("a formula has too few or too many operands")
    return Formula(nodes)


def _node(entry: Any, columns: int, primitives: Sequence[Primitive]) -> Node:
    match entry:
        case int() | float() if math.isfinite(entry):
            return Node("number", 0, float(entry))
        case str() if entry in OPERATIONS:
            return Node(entry, ARITIES[entry])
        case {"column": int(index)} if 0 <= index < columns:
            return Node("input", 0, index)
        case {"primitive": str(name), "arity": int(arity)}:
            if not any((each.name, each.arity) == (name, arity) for each in primitives):
                raise DataError(
                    f"it calls your own function {name!r} of {arity} argument(s). Give it again "
                    "with --primitive NAME=MODULE:FUNCTION, or primitives= in Python"
                )
            return Node("primitive", arity, name)
    raise DataError(f"a formula holds the unknown node {str(entry)[:40]!r}")
