"""The column to predict: numbers, or classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from derivo_plugins.tables.columns import as_numbers, cell_fault, empty_cells, numbers_in
from derivo_plugins.tables.encodings import CategoryColumn, category_counts, category_places
from derivo_plugins.tables.kinds import holds_numbers


def lacks_target(frame: pd.DataFrame, name: str) -> NDArray[np.bool_]:
    """Where it is empty. Among other codes of two capitals, NA is one too."""
    empty, cells = empty_cells(frame, name), frame[name]
    is_marked = cells.dtype.kind == "O" and empty.any() and not empty.all()
    if is_marked and cells[~empty].astype(str).str.fullmatch("[A-Z]{2}").all():
        return empty & ~cells.isin(["NA"]).to_numpy()
    return empty


def holds_classes(frame: pd.DataFrame, name: str) -> bool:
    cells = frame[name]
    if cells.dtype.kind in "iuf":
        return False
    is_truth = set(map(str.lower, map(str, cells.unique()))) <= {"true", "false"}
    return (
        is_truth or isinstance(cells.dtype, pd.CategoricalDtype) or not holds_numbers(frame, name)
    )


def classes_of(frame: pd.DataFrame, name: str) -> tuple[Any, ...]:
    """In sorted order. They are numbers only if none is spelt specially, as 01 and 1.10 are."""
    texts = pd.DataFrame({name: category_counts(frame[name].to_numpy(object)).index})
    texts.attrs = frame.attrs
    numbers = numbers_in(texts, name).tolist()
    spelt = [repr(each).removesuffix(".0") for each in numbers]
    if np.isfinite(numbers).all() and spelt == [each.replace(",", ".") for each in texts[name]]:
        are_whole = all(each.is_integer() for each in numbers)
        return tuple(sorted(map(int, numbers) if are_whole else numbers))
    order = np.argsort(numbers, kind="stable") if np.isfinite(numbers).all() else None
    return tuple(sorted(texts[name]) if order is None else texts[name][order])


def target_values(frame: pd.DataFrame, name: str, classes: Sequence[Any]) -> NDArray[Any]:
    """Its numbers, or the places of its cells among the classes."""
    if not classes:
        return as_numbers(frame, name)
    if isinstance(classes[0], str):
        places = category_places(name, CategoryColumn(name, rest="").read(frame, name), classes)
    else:
        places = pd.Index(np.array(classes, float)).get_indexer(pd.Index(numbers_in(frame, name)))
    if (places < 0).any():
        raise cell_fault(frame, name, places < 0, "is a class that the training table lacks")
    return places
