"""The tables: with every digit for CSV, and rounded for the page and for LaTeX."""

import csv
import io
import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import attrs

from derivo.experiments import Results
from derivo.experiments.statistics import MANY_INVALID, Comparison, Summary, median, quantile
from derivo_plugins.report import latex

Row = Mapping[str, Any]
_PERCENTAGES = ("success", "success_low", "success_high")
_WORK = ("individuals", "evaluations", "invalid", "individuals_per_second")
_NAMES = ("setup", "first", "second", "metric", "measure")
_HEADINGS = {
    "success_low": "95% from",
    "success_high": "to",
    "median": "Median best",
    "mean": "Mean best",
    "hypervolume": "Median hypervolume",
    "individuals_per_second": "Individuals/s",
    "p_proportions": "p, proportions",
    "p_t_test": "p, t-test",
    "p_mann_whitney": "p, Mann-Whitney",
    "effect": "A",
}
_FORMATS = {
    **dict.fromkeys(_PERCENTAGES, ".1%"),
    **dict.fromkeys(("runs", "failed", "solved", "effort", *_WORK), ",.0f"),
    **dict.fromkeys(("p_proportions", "p_t_test", "p_mann_whitney"), ".2g"),
    "success_difference": "+.1%",
    "effect": ".2f",
    "invalid": ".0%",
}


def summary_row(summary: Summary) -> Row:
    best, rated = summary.best, summary.goal is not None and summary.runs > 0
    rates = (summary.success, *summary.interval()) if rated else (None, None, None)
    return {
        "setup": summary.setup,
        "runs": summary.runs,
        "failed": summary.failed,
        "solved": summary.solved if rated else None,
        **dict(zip(_PERCENTAGES, rates, strict=True)),
        "effort": summary.effort() if summary.solved else None,
        "best": best.fitness if best else None,
        "median": summary.median,
        "mean": summary.mean,
        "individuals_per_second": summary.speed,
        "median_test": summary.median_test,
        "hypervolume": median(summary.hypervolumes),
        "individuals": summary.individuals,
        "evaluations": summary.evaluations,
        "invalid": summary.invalid,
    }


def results_and_work(rows: Sequence[Row]) -> tuple["Table", "Table"]:
    """The summary's rows in two tables, since one would be wider than a page."""
    work = ["setup", *_WORK]
    if not any(row["invalid"] >= MANY_INVALID for row in rows):
        work.remove("invalid")
    return (
        rounded({key: row[key] for key in row if key not in _WORK} for row in rows),
        rounded({key: row[key] for key in work} for row in rows),
    )


def metric_rows(summaries: Sequence[Summary]) -> Iterator[Row]:
    shares = {"median_value": 0.5, "first_quartile": 0.25, "third_quartile": 0.75}
    for name in dict.fromkeys(name for each in summaries for name in each.metrics):
        for each in summaries:
            if len(values := each.metrics.get(name, ())):
                figures = {key: quantile(each.metrics[name], shares[key]) for key in shares}
                yield {"metric": name, "setup": each.setup, "runs": len(values), **figures}


def comparison_row(comparison: Comparison) -> Row:
    row = attrs.asdict(comparison)
    return row | {"success_difference": None} if math.isnan(comparison.p_proportions) else row


class Table(NamedTuple):
    headings: list[str]
    rows: list[list[str]]
    are_names: list[bool]
    """For each column. Names stand to the left, and may take several lines."""

    def latex(self) -> str:
        alignment = "".join("l" if is_name else "r" for is_name in self.are_names)
        head = list(map(latex.heading, self.headings))
        return latex.tabular(alignment, [head], (list(map(latex.text, row)) for row in self.rows))


def rounded(rows: Iterable[Row]) -> Table:
    """As text under headings for people, without the columns that say nothing."""
    cells = [{key: _cell(key, row[key]) for key in row} for row in rows]
    keys = [
        key
        for key in dict.fromkeys(key for row in cells for key in row)
        if any(row.get(key, "") != ("0" if key == "failed" else "") for row in cells)
    ]
    return Table(
        [_HEADINGS.get(key, key.replace("_", " ").capitalize()) for key in keys],
        [[row.get(key, "") for key in keys] for row in cells],
        [not place or key in _NAMES for place, key in enumerate(keys)],
    )


def _cell(key: str, value: Any) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None or math.isnan(value) else format(value, _FORMATS.get(key, ".5g"))


def as_csv(rows: Sequence[Row]) -> str:
    def cell(value: Any) -> Any:
        if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@")):
            return f"'{value}"  # or a spreadsheet would take it for a formula
        return None if isinstance(value, float) and math.isnan(value) else value

    writer = csv.writer(file := io.StringIO(), lineterminator="\n")
    writer.writerows([list(rows[0]), *(map(cell, row.values()) for row in rows)])
    return file.getvalue()


def settings_rows(results: Results, names: list[str]) -> Iterator[tuple[str, dict[str, list[str]]]]:
    """Each setting, with the setups that have each of its values."""
    resolved = {name: results.entries[name]["resolved"] for name in names}
    for key in dict.fromkeys(key for settings in resolved.values() for key in settings):
        values: dict[str, list[str]] = {}
        for name, settings in resolved.items():
            values.setdefault(spelt(settings.get(key)), []).append(name)
        if set(values) != {""}:
            yield key, values


def spelt(value: Any) -> str:
    """A setting in brief, as in tournament(size=7)."""
    if isinstance(value, list):
        return ", ".join(map(spelt, value))
    if not isinstance(value, dict):
        return "" if value is None else value if isinstance(value, str) else json.dumps(value)
    labels = (value[key] for key in ("name", "$import", "$python", "$number") if key in value)
    parts = {key: spelt(part) for key, part in value.items() if key != "name" and key[:1] != "$"}
    inside = ", ".join(f"{key}={text}" for key, text in parts.items() if text)
    return f"{next(labels, '')}{f'({inside})' if inside else ''}"
