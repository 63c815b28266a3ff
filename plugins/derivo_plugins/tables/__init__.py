"""Reads the tables that people bring, for every problem that takes one."""

from derivo_plugins.tables.columns import (
    as_categories,
    as_labels,
    as_numbers,
    find_column,
    holds_numbers,
    holds_words,
)
from derivo_plugins.tables.dates import as_dates, as_times, holds_dates, holds_times
from derivo_plugins.tables.reading import load_table, read_table

__all__ = [
    "as_categories",
    "as_dates",
    "as_labels",
    "as_numbers",
    "as_times",
    "find_column",
    "holds_dates",
    "holds_numbers",
    "holds_times",
    "holds_words",
    "load_table",
    "read_table",
]
