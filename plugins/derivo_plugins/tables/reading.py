"""pandas reads the file. This module tells it the layout."""

import bz2
import csv
import gzip
import io
import lzma
import os
import warnings
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import pandas as pd

from derivo import DataError
from derivo.errors import suggest
from derivo_plugins.tables import layout
from derivo_plugins.tables.bodies import columns_below, named_table

MAX_COLUMNS = 20_000
MAX_LINE = 10_000_000
MAX_UNPACKED_BYTES = 1 << 30
"""Of a workbook or a compressed file."""
_ROWS_INSPECTED = 200
_WORKBOOKS = (".xlsx", ".xlsm")
_OTHER_WORKBOOKS = (".xls", ".xlsb", ".ods", ".numbers")
_UNPACKERS: Mapping[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}

AsText = bool | Collection[str]
"""All columns, none, or those with these names."""


def load_table(
    data: Any, expected: Collection[str] = (), as_text: AsText = False, sheet: str | None = None
) -> pd.DataFrame:
    """A table from its file, a data frame, a dict of columns or a matrix."""
    if isinstance(data, str | os.PathLike):
        return read_table(Path(data), as_text, expected, sheet)
    try:
        frame = pd.DataFrame(data, copy=False)
    except (TypeError, ValueError) as error:
        raise DataError(f"The data is neither a file nor a table: {error}") from None
    unnamed = isinstance(frame.columns, pd.RangeIndex)
    frame.columns = pd.Index([f"x{name}" if unnamed else str(name) for name in frame.columns])
    if frame.empty or frame.columns.has_duplicates:
        raise DataError("The table needs rows, and columns with distinct names.")
    return frame


def read_table(
    path: Path,
    as_text: AsText = False,
    expected: Collection[str] = (),
    sheet: str | None = None,
    *,
    option: str = "sheet",
) -> pd.DataFrame:
    """A text, Excel or Parquet table, indexed by row in the file. Empty rows are dropped.

    With `as_text`, cells stay as they were typed, but for blanks and the form of accents, and
    empty ones are NaN. The header is the row that has the `expected` names, or else the first
    as wide as the table. A hidden sheet is read only if `sheet` names it.
    Where several would do, the user is sent to `option`.
    """
    ending = path.suffix.lower()
    with _explained(path):
        if ending in _OTHER_WORKBOOKS:
            raise DataError("save it as .xlsx, or as CSV in UTF-8.")
        if ending in _WORKBOOKS:
            frame = _read_workbook(path, as_text, expected, sheet, option)
        elif sheet is not None:
            raise DataError(f"it is no workbook, so it has no sheet '{sheet}'.")
        elif ending in (".parquet", ".pq"):
            frame = _read_parquet(path, as_text)
        else:
            with io.TextIOWrapper(_opened(path), encoding="utf-8-sig") as file:
                frame = _read_text(file, as_text, expected)
    frame.attrs["source"] = str(path)
    return frame


def sheet_titles(path: Path) -> list[str]:
    """Those of a workbook's visible sheets. Any other file has none."""
    if path.suffix.lower() not in _WORKBOOKS:
        return []
    with _explained(path), _workbook(path) as file:
        return _sheet_names(file.book.worksheets, None)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise DataError(f"{path} is not UTF-8 text. Save it as CSV in UTF-8.") from None
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror or error}.") from None
    except (
        ValueError,
        csv.Error,
        EOFError,
        zlib.error,
        lzma.LZMAError,
        zipfile.BadZipFile,
    ) as error:
        raise DataError(f"Cannot read {path}: {error}".strip()) from None


def _opened(path: Path) -> IO[bytes]:
    if (ending := path.suffix.lower()) != ".zip" and ending not in _UNPACKERS:
        return path.open("rb")
    unpacked = io.BytesIO()
    with _UNPACKERS.get(ending, _only_member)(path) as file:
        while unpacked.write(file.read(1 << 24)):
            _check_size(unpacked.tell())
    unpacked.seek(0)
    return unpacked


def _only_member(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
        if len(names := [name for name in names if not name.endswith("/")]) != 1:
            raise DataError(f"it holds {len(names)} files. Unpack the table.")
        try:
            return archive.open(names[0])
        except RuntimeError:
            raise DataError("it has a password, or a rare compression. Unpack it.") from None


def _check_size(unpacked: int) -> None:
    if unpacked > MAX_UNPACKED_BYTES:
        raise DataError(f"it unpacks to over {MAX_UNPACKED_BYTES:,} bytes. Save it as plain CSV.")


def _text_places(names: Collection[str], as_text: AsText) -> list[int]:
    if isinstance(as_text, bool):
        return list(range(len(names) * as_text))
    wanted = set(map(layout.key_of, as_text))
    return [place for place, name in enumerate(names) if layout.key_of(name) in wanted]


def _read_text(file: IO[str], as_text: AsText, expected: Collection[str]) -> pd.DataFrame:
    lines = []
    for line in islice(iter(lambda: file.readline(MAX_LINE + 1), ""), _ROWS_INSPECTED):
        if "\0" in line:
            raise UnicodeError
        if len(line) > MAX_LINE:
            raise DataError(f"a line is longer than the limit of {MAX_LINE:,} characters.")
        lines.append(line)
    separator, rows = layout.split(lines)
    header, names = layout.find_header(layout.with_row_names(lines, rows, separator), expected)
    texts = _text_places(names, as_text)
    codes = set(texts) if len(texts) < len(names) else set()  # 1.10 shows no decimal mark
    amounts = [[x for at, x in enumerate(row) if at not in codes] for row in rows[header + 1 :]]
    decimal = layout.decimal_mark(amounts, separator)
    width = max(len(row) for row in chain([names], rows[header + 1 :]))
    if width > MAX_COLUMNS:
        raise DataError(f"it has {width:,} columns, more than the limit of {MAX_COLUMNS:,}.")

    def read(texts: list[int]) -> pd.DataFrame:
        file.seek(0)
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            # Later versions of pandas are exact anyway, and say so.
            warnings.filterwarnings("ignore", ".*float_precision")
            return pd.read_csv(
                file,
                sep=r"\s+" if separator == " " else separator,
                decimal=decimal,
                float_precision="round_trip",
                skiprows=header + 1,
                header=None,
                names=range(width),
                dtype=dict.fromkeys(texts, str),
                keep_default_na=False,
                na_values=[""],
                skip_blank_lines=False,
                skipinitialspace=True,
            )

    frame = read(texts)
    # pandas reads a long file in pieces, and takes 01 for 1 in a piece that has only numbers.
    kinds = [pd.api.types.infer_dtype(cells) for _, cells in frame.items()]
    if mixed := [place for place, kind in enumerate(kinds) if kind.startswith("mixed")]:
        frame = read(texts + mixed)
    body = columns_below(frame, header)
    del frame
    frame = named_table(body, header, names)
    frame.attrs["decimal"] = decimal
    return frame


def _read_parquet(path: Path, as_text: AsText) -> pd.DataFrame:
    try:
        frame = pd.read_parquet(path)
    except ImportError:
        raise DataError("Parquet needs pyarrow: pip install pyarrow") from None
    frame = load_table(frame.reset_index(drop=not any(frame.index.names)))
    frame.index = pd.RangeIndex(1, len(frame) + 1)
    return frame.astype(object).map(str, na_action="ignore") if as_text is True else frame


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(sum(member.file_size for member in archive.infolist()))
        # openpyxl warns of styles and extensions, which hold no values.
        with (
            warnings.catch_warnings(action="ignore", category=UserWarning),
            pd.ExcelFile(path, engine="openpyxl") as file,
        ):
            yield file
    except (zipfile.BadZipFile, KeyError, SyntaxError):
        raise DataError("it is not an Excel workbook, or it is damaged.") from None


def _read_workbook(
    path: Path, as_text: AsText, expected: Collection[str], sheet: str | None, option: str
) -> pd.DataFrame:
    with _workbook(path) as file:
        names = _sheet_names(file.book.worksheets, sheet)
        sheets = pd.read_excel(file, names, header=None, dtype=object, keep_default_na=False)
    tables, failures = {}, []
    for name, cells in sheets.items():
        try:
            tables[name] = _sheet_table(cells, as_text is True, expected)
        except DataError as error:
            failures.append((cells.size, f"on the sheet '{name}', {error}"))
    if not tables or max(failures, default=(0,))[0] > max(sheets[name].size for name in tables):
        raise DataError(max(failures, default=(0, "it has no sheets."))[1])
    wanted = set(map(layout.key_of, expected))
    fitting = [name for name in tables if wanted <= set(map(layout.key_of, tables[name].columns))]
    fitting = [name for name in fitting if tables[name].shape[1] > 1] or fitting or list(tables)
    if len(fitting) > 1:
        cure = f"Name one with --{option.replace('_', '-')} ({option}=)."
        raise DataError(f"the sheets {fitting} each hold a table. {cure}")
    return tables[fitting[0]]


def _sheet_names(sheets: list[Any], wanted: str | None) -> list[str]:
    if wanted is None:
        return [each.title for each in sheets if each.sheet_state == "visible"]
    titles = [each.title for each in sheets]
    if not (alike := [each for each in titles if layout.key_of(each) == layout.key_of(wanted)]):
        raise DataError(f"it has no sheet '{wanted}'. {suggest(wanted, titles)}")
    return [wanted] if wanted in alike else alike


def _sheet_table(sheet: pd.DataFrame, as_text: bool, expected: Collection[str]) -> pd.DataFrame:
    sheet = sheet.fillna("#ERROR")  # only a formula's error comes as NaN
    rows = [[str(cell).strip() for cell in row] for row in sheet[:_ROWS_INSPECTED].to_numpy()]
    header, names = layout.find_header(rows, expected)
    body = sheet[header + 1 :]
    return named_table(columns_below(body.astype(str) if as_text else body, header), header, names)
