"""The rows of history.csv.

A metric names its columns only as it runs. So each run's history travels as a table with a header
of its own, and the file gains a column when the first run that has it is filed.
"""

import csv
import io
import itertools
from collections.abc import Iterable
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from derivo.engine.history import COLUMNS, History

if TYPE_CHECKING:
    import pandas as pd

FIXED = ("setup", "run", *COLUMNS)
HEADER = ",".join(FIXED).encode() + b"\n"

_WHOLE = ("generation", "individuals", "evaluations", "invalid")
_FITNESS = [COLUMNS.index("best_fitness"), COLUMNS.index("mean_fitness")]
# The best fitness is exact. Writing every digit of the averages would slow short runs down.
_FORMATS = dict.fromkeys(COLUMNS, "%.7g") | dict.fromkeys(_WHOLE, "%d") | {"best_fitness": "%r"}
_ROW = "\0" + ",".join(_FORMATS.values())


def key_of(setup: str, run: int) -> bytes:
    """What each of a run's rows starts with."""
    return '"{}",{},'.format(setup.replace('"', '""'), run).encode()


def table_of(setup: str, run: int, history: History) -> bytes:
    """One run's header and rows."""
    table, further = history.table, history.further
    table[:, _FITNESS] *= history.sign
    if further:
        # A generation that was interrupted while it was measured has no values yet.
        columns = (each + [np.nan] * (len(table) - len(each)) for each in further.values())
        table = np.column_stack((table, *columns))
    text = ((_ROW + ",%r" * len(further) + "\n") * len(table)) % tuple(table.ravel().tolist())
    spelt_as_in_r = text.replace("nan", "").replace("inf", "Inf")
    return _header(further) + spelt_as_in_r.encode().replace(b"\0", key_of(setup, run))


def _header(further: Iterable[str]) -> bytes:
    csv.writer(line := io.StringIO(), lineterminator="\n").writerow((*FIXED, *further))
    return line.getvalue().encode()


def _further(header: bytes) -> list[str]:
    return next(csv.reader([header.decode()]))[len(FIXED) :]


def header_for(header: bytes, tables: Iterable[bytes]) -> bytes:
    """The file's header, with the columns that the tables add to it."""
    headers = dict.fromkeys((header, *(table[: table.index(b"\n") + 1] for table in tables)))
    if len(headers) == 1:
        return header
    return _header(dict.fromkeys(name for each in headers for name in _further(each)))


def rows_under(header: bytes, tables: Iterable[bytes]) -> bytes:
    """The tables' rows, in the columns of a header that has them all."""
    return b"".join(_rearranged(header, *table.split(b"\n", 1)) for table in tables)


def _rearranged(header: bytes, own_header: bytes, rows: bytes) -> bytes:
    if header == own_header + b"\n":
        return rows
    wanted, own = _further(header), _further(own_header)
    if wanted[: len(own)] == own:
        return rows.replace(b"\n", b"," * (len(wanted) - len(own)) + b"\n")
    places = [0, *(own.index(name) + 1 if name in own else -1 for name in wanted)]
    split = ([*row.rsplit(b",", len(own)), b""] for row in rows.splitlines())
    return b"".join(b",".join(cells[place] for place in places) + b"\n" for cells in split)


def widened(file: IO[bytes], rows: int, header: bytes) -> bytes:
    """The first rows of the file, under a header with more columns."""
    return header + rows_under(header, [b"".join(itertools.islice(file, 1 + rows))])


def read_frame(file: IO[bytes], rows: int, setups: list[str]) -> "pd.DataFrame":
    """The first rows of the file, ordered by setup, run and generation."""
    import pandas as pd

    further = sorted(_further(file.readline()))  # the file has them in the order of their coming
    file.seek(0)
    exact = ("best_fitness", *further)  # read as text, since pandas before 3.1 would round them
    types: dict[str, Any] = dict.fromkeys(COLUMNS, "float64") | dict.fromkeys(exact, "object")
    types |= dict.fromkeys(("run", *_WHOLE), "int64")
    frame = pd.read_csv(
        file,
        nrows=rows,
        dtype={**types, "setup": pd.CategoricalDtype(setups)},
        keep_default_na=False,  # a setup may be called NA
        na_values=[""],
    ).astype(dict.fromkeys(exact, "float64"))
    return frame[[*FIXED, *further]].sort_values(["setup", "run", "generation"], ignore_index=True)
