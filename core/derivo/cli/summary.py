"""What `derivo run` and `derivo resume` print."""

import json
import shlex
import unicodedata
from collections.abc import Callable
from typing import Any

import attrs
import click

from derivo.cli import INTERRUPTED, Mistake
from derivo.experiments import Results
from derivo.experiments.outcomes import strict_json
from derivo.experiments.synopsis import Cells, Passage, synopsis


def conclude(results: Results, interrupted: bool, as_json: bool) -> None:
    """Print the results, and leave with the status that says how the experiment ended."""
    if as_json:
        click.echo(json.dumps(_document(results)))
    elif results.outcomes or results.unfinished:
        _show(results)
    leave(results, interrupted)


def leave(results: Results, interrupted: bool) -> None:
    """Report Ctrl-C or failed runs with their exit status. Returns if there were none."""
    again = f"derivo resume {shlex.quote(str(results.folder))}"
    if interrupted:
        if results.failures:
            click.echo(results.failure_note(), err=True)
        cure = f" To finish: {again}" if results.folder else ""
        click.echo(f"Interrupted: these are the results so far.{cure}", err=True)
        raise SystemExit(INTERRUPTED)
    if results.failures:
        cure = f"\nTo try the failed runs again: {again}" if results.folder else ""
        kind = click.ClickException if results.failures[0].traceback else Mistake
        raise kind(results.failure_note() + cure)


def _document(results: Results) -> dict[str, Any]:
    runs = [outcome.to_json() for outcome in (*results.outcomes, *results.unfinished)]
    document: dict[str, Any] = {"seed": results.seed, "runs": runs}
    if results.failures:
        document["failures"] = [attrs.asdict(failure) for failure in results.failures]
    found = {
        "comparisons": list(map(attrs.asdict, results.comparisons)),
        "metric_comparisons": list(map(attrs.asdict, results.metric_comparisons)),
        "hypervolumes": {
            name: {"reference": each.reference, "runs": each.hypervolumes}
            for name, each in results.summaries.items()
            if each.reference
        },
    }
    if len(results.groups) > 1 and results.ranking.ranks:
        keys = ("ranks", "problems", "p_friedman", "critical_difference")
        found["ranking"] = {key: getattr(results.ranking, key) for key in keys}
    return document | {key: strict_json(value) for key, value in found.items() if value}


def _show(results: Results) -> None:
    for place, block in enumerate(synopsis(results)):
        if isinstance(block, Passage):
            gap = "\n" if place > bool(results.outcomes) else ""
            click.echo(gap + "\n".join(filter(None, block)))
        else:
            _print_table(block)


def _print_table(table: Cells) -> None:
    """Padded by hand: importing rich takes longer than a small run."""
    columns = [_padded(table[0], str.ljust), *(_padded(each, str.rjust) for each in table[1:])]
    header, *lines = ("  ".join(cells).rstrip() for cells in zip(*columns, strict=True))
    click.secho(header, bold=True)
    click.echo("\n".join(lines))


def _padded(cells: list[str], justify: Callable[[str, int], str]) -> list[str]:
    doubles = [sum(unicodedata.east_asian_width(c) in "WF" for c in cell) for cell in cells]
    width = max(len(cell) + extra for cell, extra in zip(cells, doubles, strict=True))
    return [justify(cell, width - extra) for cell, extra in zip(cells, doubles, strict=True)]
