"""Finds the separator, the header and the decimal mark in the first rows of a table."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise

from derivo import DataError

Cells = Sequence[str]

_SEPARATORS = ("\t", ";", ",", "|", " ")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


def plain(text: str) -> str:
    """Texts that look alike made equal: single spaces between words, and composed accents."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def key_of(name: str) -> str:
    """What two spellings of a name have in common: all but letter case and blanks."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def split(lines: Sequence[str]) -> tuple[str, list[list[str]]]:
    """The first separator that divides most rows, and the rows."""
    for separator in (*_SEPARATORS, ","):  # a single column has none
        rows = _rows(lines, separator)
        widths = Counter(len(row) for row in reversed(rows) if any(row))
        if widths and widths.most_common(1)[0][0] > 1:
            break
    if separator == ";" and _divides_cells(rows, by_commas := _rows(lines, ",")):
        return ",", by_commas
    return separator, rows


def _rows(lines: Sequence[str], separator: str) -> list[list[str]]:
    trimmed = (line.strip(" \r\n") + "\n" for line in lines)
    reader = csv.reader(trimmed, delimiter=separator, skipinitialspace=True)
    return [[cell.strip() for cell in row] for row in reader]


def _divides_cells(rows: Sequence[Cells], by_commas: Sequence[Cells]) -> bool:
    """Whether commas divide a header without semicolons, and all below it, alike: `1,A;B`."""
    first = next(number for number, row in enumerate(rows) if len(row) > 1)
    if not first or len(rows) != len(by_commas):
        return False
    header, *body = by_commas[first - 1 :]
    return len(header) > 1 and all(len(row) == len(header) for row in body if any(row))


def find_header(rows: Sequence[Cells], expected: Collection[str]) -> tuple[int, list[str]]:
    """The header's row from 0 and its names, of which those over unnamed columns are empty."""
    filled = {number: row for number, row in enumerate(rows) if any(row)}
    if len(filled) < 2:
        raise DataError("it needs a header with the columns' names, and rows below.")
    counts = Counter(sum(map(bool, row)) for row in reversed(filled.values()))
    usual = counts.most_common(1)[0][0]
    span = Counter(map(len, reversed(filled.values()))).most_common(1)[0][0]
    named = {number: _names(row, span) for number, row in list(filled.items())[:-1]}
    wanted = set(map(key_of, expected))
    # A header may lack the name of a first column of row numbers.
    wide = [
        number
        for number, names in named.items()
        if sum(map(bool, names)) >= usual - (len(names) > 1 and not names[0] and all(names[1:]))
    ]
    for number in [*wide, *named] if wanted else ():
        if wanted <= set(map(key_of, named[number])):
            return number, named[number]
    first = wide[0] if wide else max(filled)
    if not wide or _numbers_in(rows[first]) * 2 > usual:
        raise DataError(
            f"row {first + 1} has {usual} values, but no row above it has as many column names. "
            "Give each column a name, and put those that hold the separator in quotes."
        )
    for number, following in pairwise(wide):
        if not _is_title(rows, number, following):
            return number, named[number]
    return wide[-1], named[wide[-1]]


def with_row_names(lines: Sequence[str], rows: list[list[str]], separator: str) -> list[list[str]]:
    """R's `write.table` leaves the column of row names out of the header. This puts it back."""
    filled = [number for number, row in enumerate(rows) if any(row)]
    if len(filled) < 2 or len(lines) != len(rows):
        return rows
    header, *body = filled
    quoted = all(lines[number].startswith('"') for number in filled)
    counted = separator != "," and all(rows[at][0] == str(n) for n, at in enumerate(body, 1))
    if {len(rows[at]) for at in body} == {len(rows[header]) + 1} and (quoted or counted):
        return [*rows[:header], ["", *rows[header]], *rows[header + 1 :]]
    return rows


def _is_title(rows: Sequence[Cells], number: int, following: int) -> bool:
    """Whether a row as wide as the table stands apart, above another that reads as a header."""
    below = [row for row in rows[following + 1 :] if any(row)]
    apart = not any(rows[following - 1]) or rows[number][0].startswith("#")
    if not apart or not below or _numbers_in(rows[following]):
        return False
    digits = [any(map(str.isdigit, "".join(row))) for row in (rows[following], *below)]
    return all(map(_numbers_in, below)) or (not digits[0] and all(digits[1:]))


def _numbers_in(row: Cells) -> int:
    return sum(_NUMBER.fullmatch(cell) is not None for cell in row)


def _names(row: Cells, span: int) -> list[str]:
    """NumPy writes a header as a comment."""
    if row[0] == "#" and len(row) > span:
        row = row[1:]
    names = [row[0].removeprefix("# "), *row[1:]]
    return list(map(plain, names))


def decimal_mark(rows: Sequence[Cells], separator: str) -> str:
    """The mark that the numbers use. In 1,234 or 1.234 it may group thousands instead."""
    numbers = [cell for row in rows for cell in row if _NUMBER.fullmatch(cell)]
    clear = "".join(cell for cell in numbers if not _GROUPED.fullmatch(cell))
    points, commas = clear.count("."), clear.count(",")
    if points or commas:
        return "," if commas > points else "."
    return "," if separator == ";" else "."
