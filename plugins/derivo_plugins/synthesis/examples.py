"""Reads examples, and finds the type of each input and output."""

import json
import math
import os
import reprlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import attrs

from derivo import DataError

MAX_EXAMPLES, MAX_INPUTS, MAX_OUTPUTS = 50_000, 16, 8
MAX_LINE, MAX_FILE = 1_000_000, 100_000_000
"""In characters."""

SCALARS = {bool: "bool", int: "int", float: "float", str: "str"}
_EMPTY = "list"
_FORM = '{"inputs": [...], "outputs": [...]}'


class Example(NamedTuple):
    inputs: tuple[Any, ...]
    outputs: tuple[Any, ...]
    place: str
    """Such as "line 3"."""


@attrs.frozen(eq=False)
class Examples:
    rows: Sequence[Example]
    inputs: tuple[str, ...]
    """The type of each: bool, int, float or str, or with an s a list of those."""
    outputs: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.rows)

    def tolerances(self) -> list[float]:
        """For each output, how far off a float may be: 1e-5, or less if they are all below 1."""
        columns = zip(*(row.outputs for row in self.rows), strict=True)
        return [
            1e-5 * min(1.0, max(map(abs, scalars_in(column)), default=0.0) or 1.0)
            if kind.startswith("float")
            else 0.0
            for kind, column in zip(self.outputs, columns, strict=True)
        ]


def scalars_in(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        yield from value if isinstance(value, list) else [value]


def type_of(value: Any) -> str:
    """Raises ValueError, with the reason, for a value that a program cannot take."""
    if not isinstance(value, list | tuple):
        return _scalar_type(value)
    kinds = set(map(_scalar_type, value))
    if len(kinds) > 1 and kinds != {"int", "float"}:
        raise ValueError(f"the list {reprlib.repr(value)} mixes {' and '.join(sorted(kinds))}")
    return f"{min(kinds)}s" if kinds else _EMPTY


def _scalar_type(value: Any) -> str:
    kind = SCALARS.get(type(value))
    if kind is None:
        raise ValueError(
            f"{reprlib.repr(value)} is not a number, a Boolean, a string or a flat list of those"
        )
    if kind == "int" and not -(2**63) <= value < 2**63:
        raise ValueError("an integer needs more than 64 bits")
    if kind == "float" and not math.isfinite(value):
        raise ValueError(f"{value} is not a finite number")
    return kind


def as_type(value: Any, kind: str) -> Any:
    if kind.endswith("s") or kind == _EMPTY:
        return list(map(float, value) if kind == "floats" else value)
    return float(value) if kind == "float" else value


def read_examples(given: Any, like: Examples | None = None) -> Examples:
    """From a file of JSON Lines, or a list of mappings or of pairs of inputs and outputs.

    Test cases are read `like` the examples, whose types they must have.
    """
    is_file = isinstance(given, str | os.PathLike)
    source = str(given) if is_file else "the test cases" if like else "the examples"
    try:
        rows = _rows(_lines(Path(given)) if is_file else _numbered(given))
        types = _types(rows, like)
        rows = [_converted(row, types) for row in rows]
        _refuse_contradictions(rows)
    except OSError as error:
        raise DataError(f"Cannot read {source}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise DataError(f"{source} is not UTF-8 text. Save it with that encoding.") from None
    except ValueError as error:
        raise DataError(f"In {source}, {error}.") from None
    inputs = len(rows[0].inputs)
    return Examples(rows, tuple(types[:inputs]), tuple(types[inputs:]))


def _numbered(given: Iterable[Any]) -> Iterator[tuple[str, Any]]:
    return ((f"example {number}", each) for number, each in enumerate(given, 1))


def _lines(path: Path) -> Iterator[tuple[str, Any]]:
    size = 0
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), 1):
            if len(line) > MAX_LINE or (size := size + len(line)) > MAX_FILE:
                raise ValueError(
                    f"line {number} passes the limit of {MAX_LINE:,} characters in a line, "
                    f"or {MAX_FILE:,} in all"
                )
            try:
                if line.strip():
                    yield f"line {number}", json.loads(line)
            except (ValueError, RecursionError) as error:
                reason = getattr(error, "msg", "it is too large")
                raise ValueError(
                    f"line {number} is not JSON ({reason}). Write one {_FORM} on each line"
                ) from None


def _rows(records: Iterable[tuple[str, Any]]) -> list[Example]:
    rows: list[Example] = []
    for place, record in records:
        if len(rows) == MAX_EXAMPLES:
            raise ValueError(
                f"there are more than the limit of {MAX_EXAMPLES:,} examples. "
                "A few hundred varied ones are enough"
            )
        if isinstance(record, Mapping):
            fields = {str(key).strip().lower(): value for key, value in record.items()}
            record = fields.get("inputs"), fields.get("outputs")
        elif isinstance(record, Example):
            record = record.inputs, record.outputs
        is_pair = isinstance(record, list | tuple) and len(record) == 2
        if not is_pair or not all(isinstance(side, list | tuple) and side for side in record):
            raise ValueError(f"{place} is not of the form {_FORM}, with a value or more in each")
        rows.append(Example(tuple(record[0]), tuple(record[1]), place))
    if not rows:
        raise ValueError("there is no example")
    return rows


def _types(rows: Sequence[Example], like: Examples | None) -> list[str]:
    model = like or rows[0]
    inputs, outputs = len(model.inputs), len(model.outputs)
    first = "each example" if like else rows[0].place
    if inputs > MAX_INPUTS or outputs > MAX_OUTPUTS:
        raise ValueError(f"{first} passes the limit of {MAX_INPUTS} inputs, {MAX_OUTPUTS} outputs")
    known = (
        {at: (kind, first) for at, kind in enumerate(like.inputs + like.outputs)} if like else {}
    )
    for row in rows:
        if (len(row.inputs), len(row.outputs)) != (inputs, outputs):
            raise ValueError(
                f"{row.place} has {len(row.inputs)} input(s) and {len(row.outputs)} output(s), "
                f"but {first} has {inputs} and {outputs}"
            )
        for at, value in enumerate(row.inputs + row.outputs):
            name = f"input {at + 1}" if at < inputs else f"output {at - inputs + 1}"
            try:
                kind = type_of(value)
            except ValueError as error:
                raise ValueError(f"{row.place}, {name}: {error}") from None
            so_far, where = known.setdefault(at, (kind, row.place))
            if not like and _widens(so_far, kind):
                known[at] = kind, row.place
            elif kind != so_far and not _widens(kind, so_far):
                raise ValueError(
                    f"{name} has mixed types: {_spelt(kind)} in {row.place}, "
                    f"but {_spelt(so_far)} in {where}"
                )
    return ["ints" if kind == _EMPTY else kind for kind, _ in known.values()]


def _widens(narrow: str, wide: str) -> bool:
    is_filled = narrow == _EMPTY and wide.endswith("s")
    return is_filled or (narrow, wide) in (("int", "float"), ("ints", "floats"))


def _spelt(kind: str) -> str:
    return f"list of {kind[:-1]}" if kind.endswith("s") else kind


def _converted(row: Example, types: Sequence[str]) -> Example:
    values = tuple(map(as_type, row.inputs + row.outputs, types))
    return Example(values[: len(row.inputs)], values[len(row.inputs) :], row.place)


def _refuse_contradictions(rows: Sequence[Example]) -> None:
    seen: dict[str, Example] = {}
    for row in rows:
        if (earlier := seen.setdefault(repr(row.inputs), row)).outputs != row.outputs:
            raise ValueError(
                f"{earlier.place} and {row.place} contradict each other: the inputs "
                f"{reprlib.repr(list(row.inputs))} give {reprlib.repr(list(earlier.outputs))} "
                f"and {reprlib.repr(list(row.outputs))}"
            )
