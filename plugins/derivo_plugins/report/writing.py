"""Puts the report together."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import jinja2
import matplotlib.style
from matplotlib.figure import Figure

from derivo import DataError, DerivoError
from derivo.experiments import Results
from derivo.experiments.statistics import LEVEL, MANY_INVALID, Summary
from derivo_plugins.report import diagrams, figures, tables
from derivo_plugins.report.crosstable import Crosstable
from derivo_plugins.report.curves import Curves
from derivo_plugins.report.figures import STYLE
from derivo_plugins.report.pictures import picture
from derivo_plugins.report.rendering import embedded, rendered

MAX_PLOTTED_PROBLEMS = 30
MAX_PLOTTED_METRICS = 30
MAX_PLOTTED_RANKS = 50
_GRAMMAR_FILE = re.compile(r"grammars/[0-9a-f]+\.bnf")
Images = list[tuple[str, str]]
"""Each with its title."""


def write_report(
    results: Results,
    out: str | os.PathLike[str] | None = None,
    *,
    figures: Sequence[str] = ("svg",),
    tables: Sequence[str] = ("csv",),
    control: str | None = None,
    opening: Mapping[str, Iterable[Mapping[str, Any]]] | None = None,
) -> Path:
    """Write report.html, figures/ and tables/ to `out`, by default the results' own folder.

    The other methods are marked as better or worse than the `control`.
    `opening` maps headings to the rows of further tables, which the page shows first.
    """
    folder = results.folder if out is None else Path(out)
    if folder is None:
        raise DataError("These results have no folder. Name one for the report with out=.")
    if not results.outcomes:
        raise DataError("No run has finished yet, so there is nothing to report.")
    writer = _Writer(results, folder, figures, Crosstable.of(results.ranking, control))
    try:
        with matplotlib.style.context(["default", STYLE]):
            writer.write_tables(tables)
            return writer.write_page(opening or {})
    except OSError as error:
        raise DataError(
            f"Cannot write the report to {folder}: {error.strerror}. Name another with --out."
        ) from None


@attrs.frozen
class _Writer:
    results: Results
    folder: Path
    figure_forms: Sequence[str]
    across: Crosstable | None

    def write_tables(self, forms: Sequence[str]) -> None:
        results, summaries = self.results, list(self.results.summaries.values())
        contents: dict[str, list[tables.Row]] = {
            "summary": list(map(tables.summary_row, summaries)),
            "comparisons": list(map(tables.comparison_row, results.comparisons)),
            "metrics": list(tables.metric_rows(summaries)),
            "metric-comparisons": list(map(attrs.asdict, results.metric_comparisons)),
            "problems": list(self.across.records()) if self.across else [],
        }
        contents = {name: rows for name, rows in contents.items() if rows}
        for name, rows in contents.items() if "csv" in forms else ():
            self._save(f"tables/{name}.csv", tables.as_csv(rows).encode())
        if set(forms) - {"csv"}:
            shown: dict[str, Any] = {name: tables.rounded(contents[name]) for name in contents}
            shown["summary"], shown["work"] = tables.results_and_work(contents["summary"])
            for name, table in (shown | {"problems": self.across}).items():
                if table:
                    self._save(f"tables/{name}.tex", table.latex().encode())

    def write_page(self, opening: Mapping[str, Iterable[Mapping[str, Any]]]) -> Path:
        results = self.results
        histories = dict(iter(results.history.groupby("setup", observed=True)))
        curves = {str(k): Curves(results.summaries[str(k)], rows) for k, rows in histories.items()}
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("derivo_plugins.report", "."),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        diagram = None
        if 0 < len(results.ranking.ranks) <= MAX_PLOTTED_RANKS:
            diagram = self._shown(diagrams.critical_differences(results.ranking), "ranks")
        page = environment.get_template("page.html").render(
            results=results,
            opening={heading: tables.rounded(rows) for heading, rows in opening.items()},
            across=self.across,
            diagram=diagram,
            groups=[self._group(*each, curves) for each in enumerate(results.labels.values(), 1)],
            grammars=self._grammars(),
            level=LEVEL,
        )
        return self._save("report.html", page.encode(errors="replace"))

    def _group(
        self, number: int, methods: Mapping[str, str], curves: Mapping[str, Curves]
    ) -> dict[str, Any]:
        """The part of the page for the setups of one problem, which come by their methods."""
        results, room = self.results, len(figures.PENS) if number <= MAX_PLOTTED_PROBLEMS else 0
        names = list(methods.values())
        summaries = [results.summaries[name] for name in names]
        plotted = {name: curves[name] for name in [n for n in names if n in curves][:room]}
        prefix = f"problem-{number}-" if len(results.groups) > 1 else ""
        comparisons = [each for each in results.comparisons if each.first in names]
        metric_tests = (each for each in results.metric_comparisons if each.first in names)
        summary, work = tables.results_and_work(list(map(tables.summary_row, summaries)))
        labels = {name: method if prefix else name for method, name in methods.items()}
        labelled = {labels[name]: each for name, each in plotted.items()}
        images = self._plots(labelled, prefix) if plotted else {}
        if any(each.summary.runs > 1 for each in plotted.values()):
            boxes = diagrams.boxes({label: each.summary for label, each in labelled.items()})
            box = f"The runs by {summaries[0].measure}", self._shown(boxes, f"{prefix}boxes")
            images["fronts" if summaries[0].reference else "fitness"].insert(0, box)
        return {
            "title": self._title(names[0]),
            "first": summaries[0],
            "summary": summary,
            "work": work,
            "comparisons": comparisons,
            "tests": tables.rounded(map(tables.comparison_row, comparisons)),
            "metrics": tables.rounded(tables.metric_rows(summaries)),
            "metric_tests": tables.rounded(map(attrs.asdict, metric_tests)),
            "pens": dict(zip(plotted, figures.PENS, strict=False)),
            "unplotted": sum(name in curves for name in names) - len(plotted),
            "images": images,
            "programs": [self._program(each, each.setup in plotted) for each in summaries],
            "settings": list(tables.settings_rows(results, names)),
        }

    def _plots(self, plotted: Mapping[str, Curves], prefix: str) -> dict[str, Images]:
        """By the heading that they stand under."""
        summaries, plotter = [each.summary for each in plotted.values()], figures.Plotter(plotted)
        first, many_invalid = summaries[0], any(s.invalid >= MANY_INVALID for s in summaries)
        measured = dict.fromkeys(n for s in summaries for n in s.metrics if len(s.metrics[n]))
        metrics = enumerate(list(measured)[:MAX_PLOTTED_METRICS], 1)
        panels = {
            "fronts": figures.front_panels(len(first.reference or ())),
            "fitness": (
                *(figures.SUCCESSES if first.goal is not None else []),
                *([figures.TEST] if any(len(each.test_costs) for each in summaries) else []),
                *figures.FITNESS,
            ),
            "metrics": [figures.metric_panel(*each) for each in metrics],
            "trees": (*figures.TREES, *([figures.INVALID] if many_invalid else [])),
        }
        return {
            heading: [(p.title, self._shown(plotter.plot(p), prefix + p.name)) for p in several]
            for heading, several in panels.items()
        }

    def _title(self, setup: str) -> str:
        """The problem, with only the settings that the user gave, and files by their names."""
        entry = self.results.entries[setup]
        problem = entry["given"]["problem"]
        title = tables.spelt(problem | {"folder": None} if isinstance(problem, dict) else problem)
        for file in entry["files"]:
            title = title.replace(file, Path(file).name)
        return title

    def _program(self, summary: Summary, drawn: bool) -> dict[str, Any]:
        best, image, excuse = summary.best, None, None
        if drawn and best and best.phenotype is not None:
            place = list(self.results.entries).index(summary.setup) + 1
            try:
                if figure := picture(self.results, summary.setup, best.phenotype):
                    image = self._shown(figure, f"best-{place}-{figures.file_name(summary.setup)}")
            except Exception as error:  # a picture is not worth the rest of the report
                excuse = str(error) if isinstance(error, DerivoError) else repr(error)
        return {"setup": summary.setup, "best": best, "image": image, "excuse": excuse}

    def _grammars(self) -> list[tuple[list[str], str]]:
        """Each grammar's text, with the setups that use it."""
        users: dict[str, list[str]] = {}
        for name, entry in self.results.entries.items():
            users.setdefault(entry["grammar"], []).append(name)
        return [(names, self._grammar_text(file, names[0])) for file, names in users.items()]

    def _grammar_text(self, file: str, setup: str) -> str:
        if setup in self.results.setups:
            return self.results.setups[setup].grammar.to_text()
        # Someone else's folder must not get this machine's files into a page that is passed on.
        root = (self.results.folder or Path()).resolve()
        path = root / file
        if _GRAMMAR_FILE.fullmatch(file) and path.is_file() and path.resolve() == path:
            return path.read_text(encoding="utf-8", errors="replace")
        return f"{file} is missing."

    def _shown(self, figure: Figure, name: str) -> str:
        """Save it in each form, and give it as an image for the page."""
        svg = rendered(figure, "svg")
        for form in self.figure_forms:
            self._save(f"figures/{name}.{form}", svg if form == "svg" else rendered(figure, form))
        return embedded(svg, figure)

    def _save(self, name: str, content: bytes) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)  # it may be a link to another file
        path.write_bytes(content)
        return path
