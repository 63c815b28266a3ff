"""The rows of history.csv."""

from typing import IO, TYPE_CHECKING, Any

from derivo.engine.history import COLUMNS, History

if TYPE_CHECKING:
    import pandas as pd

HEADER = ",".join(("setup", "run", *COLUMNS)).encode() + b"\n"

_WHOLE = ("generation", "individuals", "evaluations", "invalid")
_FITNESS = [COLUMNS.index("best_fitness"), COLUMNS.index("mean_fitness")]
# The best fitness is exact. Writing every digit of the averages would slow short runs down.
_FORMATS = dict.fromkeys(COLUMNS, "%.7g") | dict.fromkeys(_WHOLE, "%d") | {"best_fitness": "%r"}
_ROW = "\0" + ",".join(_FORMATS.values()) + "\n"


def key_of(setup: str, run: int) -> bytes:
    """What each of a run's rows starts with."""
    return '"{}",{},'.format(setup.replace('"', '""'), run).encode()


def rows_of(setup: str, run: int, history: History) -> bytes:
    table = history.table
    table[:, _FITNESS] *= history.sign
    text = (_ROW * len(table)) % tuple(table.ravel().tolist())
    spelt_as_in_r = text.replace("nan", "").replace("inf", "Inf")
    return spelt_as_in_r.encode().replace(b"\0", key_of(setup, run))


def read_frame(file: IO[bytes], rows: int, setups: list[str]) -> "pd.DataFrame":
    """The first rows of the file, ordered by setup, run and generation."""
    import pandas as pd

    types: dict[str, Any] = dict.fromkeys(COLUMNS, "float64") | dict.fromkeys(
        ("run", *_WHOLE), "int64"
    )
    frame = pd.read_csv(
        file,
        nrows=rows,
        dtype={**types, "setup": pd.CategoricalDtype(setups)},
        keep_default_na=False,  # a setup may be called NA
        na_values=[""],
    )
    return frame.sort_values(["setup", "run", "generation"], ignore_index=True)
