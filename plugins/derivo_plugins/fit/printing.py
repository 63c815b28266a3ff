"""What the commands print."""

import json
import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd
from numpy.typing import NDArray

from derivo_plugins import tables
from derivo_plugins.fit import exports
from derivo_plugins.fit.model import Model

if TYPE_CHECKING:
    from derivo_plugins.fit.holdout import FitReport, ScoredModel

_TITLES = {"r2": "R2", "rmse": "RMSE", "mse": "MSE", "mae": "MAE", "f1": "F1"}
_WIDEST = 62  # of a formula in the table of sizes


def finite(value: Any) -> Any:
    """JSON has only null for NaN and infinity."""
    if isinstance(value, dict):
        return {key: finite(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def as_json(report: "FitReport") -> str:
    def scores(each: "FitReport | ScoredModel") -> dict[str, Any]:
        model = each.model
        return {
            "formula": model.formula,
            "size": model.size,
            "train": each.train,
            "test": each.test,
        }

    model = report.model
    spellings, columns = model.spellings, model.columns
    content = scores(report) | {
        "target": model.target,
        "classes": list(model.classes),
        "columns": {spellings[index]: _described(columns[index]) for index in model.used},
        "notes": report.notes,
        "categories": model.categories,
        "definitions": exports.definitions(model),
        "front": list(map(scores, report.front)),
    }
    counts = ("train_rows", "test_rows", "seed", "evaluations")
    return json.dumps(finite(content | {name: getattr(report, name) for name in counts}))


def _described(source: tables.Input) -> str | dict[str, str]:
    if source.category is not None:
        return {"column": source.column, "category": source.category}
    return {"column": source.column, "part": source.part} if source.part else source.column


def as_text(report: "FitReport") -> str:
    main = "accuracy" if report.model.classes else "r2"
    parts = ("train", "test") if report.test else ("train",)
    headings = "".join(f"{f'{part} {_TITLES.get(main, main)}':>16}" for part in parts)
    lines = [f"  size{headings}  formula"]
    for each in report.front:
        mark, text = "*" if each.model == report.model else " ", each.model.formula
        figures = "".join(f"{getattr(each, part)[main]:16.6f}" for part in parts)
        shown = text if len(text) <= _WIDEST else f"{text[: _WIDEST - 4]} ..."
        lines.append(f"{mark}{each.model.size:5}{figures}  {shown}")
    lines += ["", "Recommended (*):", *_equations(report.model), ""]
    lines += report.notes
    for part in parts:
        measures = getattr(report, part).items()
        listed = (
            f"{_TITLES.get(key, key.replace('_', ' '))} {value:.6g}" for key, value in measures
        )
        lines.append(
            f"{part.title()}, {getattr(report, f'{part}_rows'):,} rows: {', '.join(listed)}"
        )
    unseen = "Neither the search nor the choice saw the test rows. " if report.test else ""
    return "\n".join([*lines, f"{unseen}Seed {report.seed}."])


def _equations(model: Model) -> list[str]:
    if not model.classes:
        lines = [f"{model.target} = {model.formula}"]
    elif len(model.classes) == 2:
        lines = [f"log odds = {model.formula}"]
        lines += [
            f"{model.target} is {model.classes[1]!r} if they are above 0, else {model.classes[0]!r}"
        ]
    else:
        pairs = zip(model.classes, model.texts, strict=True)
        lines = [f"log odds of {label!r} = {text}" for label, text in pairs]
        lines += [f"{model.target} is the class with the highest"]
    lines += exports.meanings(model, model.spellings)
    lines += "".join(exports.definitions(model)).splitlines()
    return [f"  {line}" for line in lines]


def remarks(model: Model, frame: pd.DataFrame, cells: tables.Cells) -> Iterator[str]:
    """On the rows of a table whose predictions deserve less trust."""
    for name, each in model.needs.items():
        if (replaced := each.replaced(cells[name])).any():
            yield f"In {name!r}, {each.replacement}: {tables.listed_rows(frame, replaced)}."
        if isinstance(each, tables.NumberColumn) and (outside := each.outside(cells[name])).any():
            span = " to ".join(map(each.shown, each.span or ()))
            rows = tables.listed_rows(frame, outside)
            yield f"{name!r} lies outside the fitted range of {span} in {rows}."


def as_csv(columns: Mapping[str, NDArray[Any]]) -> str:
    """A class that a spreadsheet would run as a formula gets an apostrophe before it."""
    frame = pd.DataFrame(columns)
    if columns["prediction"].dtype.kind == "U":
        frame["prediction"] = frame["prediction"].str.replace(r"^(?=[-+=@\t\r].)", "'", regex=True)
    return frame.to_csv(index=False, na_rep="nan", lineterminator="\n")
