"""An experiment's results in brief, for the terminal and for notebooks."""

import html
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import attrs
import numpy as np

from derivo.experiments.outcomes import Outcome
from derivo.experiments.statistics import LEVEL, MANY_INVALID, Measure, Summary, median

if TYPE_CHECKING:
    from derivo.experiments.results import Results

MAX_PROGRAMS = 20
MAX_POINTS = 10
MAX_PAIRS = 3
"""Of more pairs than this, only those that differ are spelt out."""


class Passage(NamedTuple):
    lead: str
    body: str = ""


Cells: TypeAlias = list[list[str]]
"""A table by columns. Each starts with its heading, and the first names the rows."""


def synopsis(results: "Results") -> Iterator[Cells | Passage]:
    summaries = list(results.summaries.values())
    if results.outcomes:
        yield _cells(list(map(_row, summaries)))
    place = f". Saved in {results.folder}" if results.folder else ""
    yield Passage(f"Seed {results.seed}{place}", "\n".join(_references(results)))
    yield from map(Passage, filter(None, (summary.early_stops for summary in summaries)))
    yield from _metrics(summaries)
    shown = results.comparisons
    if len(shown) > MAX_PAIRS:
        shown = [each for each in shown if min(each.p_mann_whitney, each.p_proportions) < LEVEL]
    for comparison in shown:
        verdicts = "\n".join(f"  {verdict}" for verdict in comparison.verdicts())
        yield Passage(f"{comparison.first} against {comparison.second}:", verdicts)
    if others := len(results.comparisons) - len(shown):
        yield Passage(f"No difference is significant in {others} {'other ' * bool(shown)}pair(s).")
    if results.comparisons:
        yield Passage(
            "Tests of equal proportions and Mann-Whitney, at the 5% level with Holm's correction."
            "\nA is the chance that a run of the better setup beats a run of the other."
        )
    elif any(sum(results.summaries[name].runs > 0 for name in g) > 1 for g in results.groups):
        yield Passage("One run says nothing about which setup is better. Compare with --runs 100.")
    if len(results.groups) > 1 and (ranking := results.ranking).ranks:
        yield Passage(f"Across {ranking.problems} problems:", f"  {ranking.verdict()}")
        ranks = sorted(ranking.ranks.items(), key=lambda each: each[1])
        yield _cells([{"Method": name, "Mean rank": f"{rank:.2f}"} for name, rank in ranks])
    yield from _programs(results)


def _cells(rows: Sequence[dict[str, str]]) -> Cells:
    columns = ([heading, *(row[heading] for row in rows)] for heading in rows[0])
    return [column for column in columns if any(column[1:])]


def _row(summary: Summary) -> dict[str, str]:
    best, rates = summary.best, summary.goal is not None and summary.runs > 1
    success = effort = ""
    if rates:
        low, high = summary.interval()
        success = f"{summary.success:.1%} ({100 * low:.1f}-{100 * high:.1f})"
        effort = f"{summary.effort():,}" if summary.solved else ""
    return {
        "Setup": summary.setup,
        "Runs": f"{summary.runs}",
        "Failed": f"{summary.failed or ''}",
        "Solved": f"{summary.solved}" if summary.goal is not None else "",
        "Success (95% CI)": success,
        "Effort": effort,
        "Best": _figure(best.fitness if best else None),
        "Median best": _figure(summary.median),
        "Median test": _figure(summary.median_test),
        "Hypervolume": _figure(median(summary.hypervolumes)),
        "Invalid": _figure(summary.invalid, ".0%") if summary.invalid >= MANY_INVALID else "",
        "Individuals": _figure(summary.individuals, ",.0f"),
        "Evaluations": _figure(summary.evaluations, ",.0f"),
        "Individuals/s": _figure(summary.speed, ",.0f"),
    }


def _metrics(summaries: list[Summary]) -> Iterator[Cells | Passage]:
    """Those named FAMILY.MEMBER get a table for each family, or it would be too wide."""
    families: dict[str, list[str]] = {}
    for name in dict.fromkeys(name for each in summaries for name in each.metrics):
        families.setdefault(name.rpartition(".")[0], []).append(name)
    for family, names in families.items():
        having = [each for each in summaries if not each.metrics.keys().isdisjoint(names)]
        columns = [["Setup", *(each.setup for each in having)]]
        for name in names:
            medians = (median(each.metrics.get(name, np.empty(0))) for each in having)
            columns.append([name.rpartition(".")[2], *(_figure(each, ".4g") for each in medians)])
        yield Passage(f"Median {family or 'metrics'} in the last generation:")
        yield columns


def _figure(value: float | None, form: str = ".6g") -> str:
    return format(value, form) if value is not None and math.isfinite(value) else ""


def _point(objectives: Iterable[float | None]) -> str:
    return f"({', '.join(map(_figure, objectives))})"


def _references(results: "Results") -> Iterator[str]:
    for place, group in enumerate(results.groups):
        if reference := results.summaries[group[0]].reference:
            whose = f" for {list(results.labels)[place]}" if len(results.groups) > 1 else ""
            yield f"Hypervolume is the median, from the reference point {_point(reference)}{whose}."


def _programs(results: "Results") -> Iterator[Passage]:
    """The runs that Ctrl-C cut short count here: the best so far is what the user waits for."""
    for name, summary in list(results.summaries.items())[:MAX_PROGRAMS]:
        met = [*summary.outcomes, *(each for each in results.unfinished if each.setup == name)]
        if best := attrs.evolve(summary, outcomes=met).best:
            lines = (f"{best.program}", *_details(best), *_failed_programs(met))
            yield Passage(f"Best program of {name}, with {best.scores()}:", "\n".join(lines))
        elif met:
            yield Passage(f"{name} found no valid program.")
        if summary.measure is Measure.HYPERVOLUME and summary.runs:
            yield _front(summary.outcomes[int(summary.hypervolumes.argmax())])
    if (others := len(results.summaries) - MAX_PROGRAMS) > 0:
        yield Passage(
            f"--json and the report have the best programs of the other {others:,} setups."
        )


def _details(best: Outcome) -> Iterator[str]:
    if best.program != best.phenotype:
        yield f"  tuned from the phenotype {best.phenotype}"
    for key, value in (best.details or {}).items():
        if isinstance(value, int | float):
            yield f"  {key}: {value}"


def _front(outcome: Outcome) -> Passage:
    front = outcome.front
    shown = np.linspace(0, len(front) - 1, min(len(front), MAX_POINTS)).round().astype(int)
    count = f"{len(shown)} of its {len(front):,}" if len(shown) < len(front) else f"{len(front)}"
    lines = (f"  {_point(front[at].objectives)}  {_brief(front[at].phenotype)}" for at in shown)
    lead = f"Best front of {outcome.setup}, from run {outcome.run}, with {count} point(s):"
    return Passage(lead, "\n".join(lines))


def _brief(phenotype: str) -> str:
    line = " ".join(phenotype.split())
    return line if len(line) <= 80 else f"{line[:77]}..."


def _failed_programs(outcomes: list[Outcome]) -> Iterator[str]:
    """A problem that runs programs counts their crashes and timeouts in its details."""
    counts: Counter[str] = Counter()
    for outcome in outcomes:
        if isinstance(failures := (outcome.details or {}).get("failures"), dict):
            counts.update({kind: n for kind, n in failures.items() if isinstance(n, int) and n})
    if counts:
        yield "Failed programs: " + ", ".join(f"{n:,} {kind}" for kind, n in counts.most_common())
        kind = counts.most_common(1)[0][0]
        examples = ((each.details or {}).get("failure_examples", {}).get(kind) for each in outcomes)
        if (example := next(filter(None, examples), None)) and all(
            o.fitness is None for o in outcomes
        ):
            yield f"  {_brief(example['phenotype'])}: {example['reason']}"


def as_html(results: "Results") -> str:
    """It takes its colours from the notebook. The classes keep MathJax off the users' $ signs."""
    parts = [f"<h3>{html.escape(results.title or 'Experiment')}</h3>"]
    if results.missing:
        parts.append(f"<p>{results.missing:,} of the runs have not finished.</p>")
    for block in synopsis(results):
        parts.append(_passage_html(block) if isinstance(block, Passage) else _table_html(block))
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _passage_html(passage: Passage) -> str:
    style = "white-space: pre-wrap; overflow-wrap: anywhere; max-height: 16em; overflow: auto"
    lead, body = map(html.escape, passage)
    return f'<p><b>{lead}</b></p><pre style="{style}">{body}</pre>' if body else f"<p>{lead}</p>"


def _table_html(columns: Cells) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        name, *figures = map(html.escape, cells)
        style = "text-align: right; padding-left: 1em"
        rest = "".join(f'<{tag} style="{style}">{each}</{tag}>' for each in figures)
        return f'<tr><th style="text-align: left">{name}</th>{rest}</tr>'

    headings, *rows = zip(*columns, strict=True)
    body = "".join(row(each, "td") for each in rows)
    table = f"<table><thead>{row(headings, 'th')}</thead><tbody>{body}</tbody></table>"
    return f'<div style="overflow-x: auto; white-space: nowrap">{table}</div>'
