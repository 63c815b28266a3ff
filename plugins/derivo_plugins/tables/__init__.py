"""Reads the tables that people bring, and prepares them for any problem that learns from one."""

from derivo_plugins.tables import cells
from derivo_plugins.tables.columns import (
    DataFaults,
    as_categories,
    as_numbers,
    find_column,
    listed_rows,
)
from derivo_plugins.tables.dates import as_dates, as_times, holds_dates, holds_times
from derivo_plugins.tables.encodings import (
    DATE_PARTS,
    CategoryColumn,
    DateColumn,
    Encoding,
    Input,
    Inputs,
    NumberColumn,
    TimeColumn,
)
from derivo_plugins.tables.layout import key_of
from derivo_plugins.tables.preparation import (
    Cells,
    ColumnRoles,
    PreparedRows,
    PreparedTable,
    prepare_table,
    read_cells,
    text_columns,
)
from derivo_plugins.tables.reading import load_table, read_table, sheet_titles

__all__ = [
    "DATE_PARTS",
    "CategoryColumn",
    "Cells",
    "ColumnRoles",
    "DataFaults",
    "DateColumn",
    "Encoding",
    "Input",
    "Inputs",
    "NumberColumn",
    "PreparedRows",
    "PreparedTable",
    "TimeColumn",
    "as_categories",
    "as_dates",
    "as_numbers",
    "as_times",
    "cells",
    "find_column",
    "holds_dates",
    "holds_times",
    "key_of",
    "listed_rows",
    "load_table",
    "prepare_table",
    "read_cells",
    "read_table",
    "sheet_titles",
    "text_columns",
]
