"""The file of a saved model: JSON with each formula as a postfix list, which no parser has to read.

Every release opens every earlier version. Raise the version for any change that an earlier release
would misread, and add a sample of it to the tests.
"""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

from derivo import DataError
from derivo.files import read_text
from derivo_plugins import tables
from derivo_plugins.expressions import ARITIES, Primitive
from derivo_plugins.regression import OPERATIONS, Formula, FormulaNode

if TYPE_CHECKING:
    from derivo_plugins.fit.model import Model

FORMAT, VERSION = "derivo-model", 2
MAX_CHARACTERS = 20_000_000
MAX_NODES = 2000
_OF_NUMBERS = {
    each.kind: each for each in (tables.NumberColumn, tables.DateColumn, tables.TimeColumn)
}


def to_json(model: "Model") -> str:
    def entry(node: FormulaNode) -> Any:
        if node.op == "input":
            return {"column": node.value}
        if node.op == "primitive":
            return {"primitive": node.value, "arity": node.arity}
        return node.value if node.op == "number" else node.op

    content = {
        "format": FORMAT,
        "version": VERSION,
        "target": model.target,
        "columns": [{"kind": each.kind, **attrs.asdict(each)} for each in model.encodings],
        "classes": model.classes,
        "formulas": [list(map(entry, formula.nodes)) for formula in model.formulas],
    }
    fields = (
        f'  "{key}": {json.dumps(value, ensure_ascii=False)}' for key, value in content.items()
    )
    return "{\n" + ",\n".join(fields) + "\n}\n"


def read(path: Path, primitives: Sequence[Primitive]) -> dict[str, Any]:
    """The fields of a `Model`."""
    text = read_text(path, MAX_CHARACTERS)
    try:
        return _fields(json.loads(text), primitives)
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
            "version": 1 | 2 as version,
            "target": str(target),
            "columns": list(columns),
            "classes": list(classes),
            "formulas": list(formulas),
        }:
            encodings = tuple(map(_encoding, _upgraded(columns) if version == 1 else columns))
            inputs = [source for each in encodings for source in each.inputs]
            labelled = all(isinstance(label, str | int | float) for label in classes)
            names = {each.name for each in encodings}
            expected = len(classes) if len(classes) > 2 else 1
            if len({*map(str, inputs)}) < len(inputs) or len(names) < len(encodings):
                raise DataError("its columns are damaged")
            if not labelled or len(classes) == 1 or len(formulas) != expected:
                raise DataError("its classes do not match its formulas")
            loaded = tuple(_formula(each, len(inputs), primitives) for each in formulas)
            fields = {"target": target, "encodings": encodings, "classes": tuple(classes)}
            return fields | {"formulas": loaded, "primitives": tuple(primitives)}
    raise ValueError


def _upgraded(inputs: list[Any]) -> list[Any]:
    """Version 1 lists names and indicators. It has neither a fill nor a rest."""
    columns: list[Any] = []
    for entry in inputs:
        match entry, columns[-1:]:
            case {"column": name, "category": category}, [{"name": last, "known": known}] if (
                name == last
            ):
                known.append(category)
            case {"column": name, "category": category}, _:
                columns.append(
                    {"kind": "categories", "name": name, "known": [category], "rest": None}
                )
            case _:
                plain = {
                    "kind": "numbers",
                    "name": entry,
                    "fill": None,
                    "parts": [""],
                    "span": None,
                }
                columns.append(plain)
    return columns


def _encoding(entry: Any) -> tables.Encoding:
    match entry:
        case {"kind": "categories", "name": str(name), "known": [*known], "rest": rest}:
            if all(isinstance(each, str) for each in known) and rest in (*known, None):
                return tables.CategoryColumn(name, tuple(known), rest)
        case {"kind": "numbers", "name": str(name), "fill": None, "parts": [""], "span": None}:
            return tables.NumberColumn(name)
        case {
            "kind": str(kind),
            "name": str(name),
            "fill": int() | float() as fill,
            "parts": [*parts],
            "span": [int() | float() as low, int() | float() as high],
        } if kind in _OF_NUMBERS and -math.inf < low <= fill <= high < math.inf:
            formats = entry.get("formats", [])
            allowed = ["empty", *([""] if kind == "numbers" else tables.DATE_PARTS)]
            if all(each in allowed for each in parts) and isinstance(formats, list):
                more = {} if kind == "numbers" else {"formats": tuple(map(str, formats))}
                return _OF_NUMBERS[kind](name, fill, tuple(parts), (low, high), **more)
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


def _node(entry: Any, columns: int, primitives: Sequence[Primitive]) -> FormulaNode:
    match entry:
        case int() | float() if math.isfinite(entry):
            return FormulaNode("number", 0, float(entry))
        case str() if entry in OPERATIONS:
            return FormulaNode(entry, ARITIES[entry])
        case {"column": int(index)} if 0 <= index < columns:
            return FormulaNode("input", 0, index)
        case {"primitive": str(name), "arity": int(arity)}:
            if not any((each.name, each.arity) == (name, arity) for each in primitives):
                raise DataError(
                    f"it calls your own function {name!r} of {arity} argument(s). Give it again "
                    "with --primitive NAME=MODULE:FUNCTION, or primitives= in Python"
                )
            return FormulaNode("primitive", arity, name)
    raise DataError(f"a formula holds the unknown node {str(entry)[:40]!r}")
