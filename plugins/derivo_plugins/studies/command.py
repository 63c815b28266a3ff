"""`derivo reproduce`."""

import json
import shlex
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import attrs
import click

from derivo import SettingError
from derivo.cli import INTERRUPTED, execute, execution_options, json_option, leave
from derivo.experiments import Experiment, strict_json
from derivo_plugins.studies import overview
from derivo_plugins.studies.answers import Answer, answers_from
from derivo_plugins.studies.catalogue import Study, copy_studies, find_study, studies
from derivo_plugins.studies.findings import LEGEND, Findings, Table

_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command(epilog=f"The studies: {', '.join(studies())}.")
@click.argument("names", metavar="[STUDY]...", nargs=-1)
@click.option("--runs", type=click.IntRange(1), help="Of each setup. Default: as published.")
@click.option("--seed", type=click.IntRange(0), help="Default: 42.")
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder of the Toronto instances, for timetabling.",
)
@click.option("--out", type=_FOLDER, help="Keep the runs and write reports here. Repeat to resume.")
@click.option("--copy", type=_FOLDER, help="Only copy the experiment files and grammars here.")
@execution_options
@json_option
def reproduce(
    names: tuple[str, ...],
    runs: int | None,
    seed: int | None,
    data: Path | None,
    out: Path | None,
    copy: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Repeat published experiments, and compare the figures.

    They are those of Nohejl (2011) and Nicolau (2004). With no STUDY, all are run.
    """
    chosen = [find_study(name) for name in dict.fromkeys(map(str.lower, names or studies()))]
    if copy is not None:
        if as_json or any(each is not None for each in (runs, seed, data, out)):
            raise SettingError("--copy runs nothing. Give the other options to `derivo run`.")
        _copy(chosen, copy)
        return
    if out is not None:
        overview.require_own_page(out)
    skipped = [study for study in chosen if study.instances and data is None]
    # All are read first, so that a mistake in --data does not show only after the other studies.
    planned = [(each, each.experiment(data, runs, seed)) for each in chosen if each not in skipped]
    for study in skipped:
        click.echo(f"Skipping {study.name}: --data must hold {study.data}.", err=as_json)
    found: list[Findings] = []
    try:
        for study, experiment in planned:
            found.append(_carry_out(study, experiment, out, options))
            if not as_json:
                _show(found[-1])
    except KeyboardInterrupt:
        _conclude(found, skipped, None, as_json)
        cure = "Repeat the command to go on." if out else "With --out it could have been resumed."
        click.echo(f"Interrupted. {cure}", err=True)
        raise SystemExit(INTERRUPTED) from None
    _conclude(found, skipped, out, as_json)


def _copy(chosen: Sequence[Study], folder: Path) -> None:
    for study, file in zip(chosen, copy_studies(chosen, folder), strict=True):
        click.echo(f"derivo run {shlex.quote(str(file))}{' --data DIR' if study.instances else ''}")


def _carry_out(
    study: Study, experiment: Experiment, out: Path | None, options: dict[str, Any]
) -> Findings:
    folder = out and out / study.name
    start = partial(experiment.run, folder, resume=out is not None, history=study.trees)
    results, interrupted = execute(start, label=study.name, **options)
    if interrupted:
        raise KeyboardInterrupt
    leave(results, interrupted)
    findings = Findings.of(study, results)
    if out is not None:
        overview.write_study_report(findings, results)
    return findings


def _conclude(
    found: Sequence[Findings], skipped: Sequence[Study], out: Path | None, as_json: bool
) -> None:
    answers = list(answers_from([each for findings in found for each in findings.contrasts]))
    if as_json:
        click.echo(json.dumps(_document(found, answers, skipped)))
    elif found:
        _paragraph(LEGEND)
        for answer in answers:
            _paragraph(f"{answer.claim}: {answer.verdict}. {answer.evidence}")
    if out is not None and found:
        click.echo(f"\nReport: {overview.write_overview(found, out)}", err=as_json)


def _document(
    found: Sequence[Findings], answers: Sequence[Answer], skipped: Sequence[Study]
) -> Any:
    records = {
        key: [attrs.asdict(each) for findings in found for each in getattr(findings, key)]
        for key in ("rows", "times", "contrasts")
    }
    records["answers"] = list(map(attrs.asdict, answers))
    return strict_json({**records, "skipped": [study.name for study in skipped]})


def _show(findings: Findings) -> None:
    click.secho(f"\n{findings.title}", bold=True)
    for place, (heading, table) in enumerate(findings.tables().items()):
        click.echo(f"\n{heading}")
        _print_table(table)
        for note in findings.notes() if place == 0 else ():
            _paragraph(note)


def _print_table(rows: Table) -> None:
    from rich.console import Console
    from rich.table import Table as Grid

    grid = Grid(box=None, pad_edge=False)
    for heading in rows[0]:
        words = heading in ("Setup", "Pair", "Verdict", "Ahead")
        grid.add_column(heading, justify="left" if words else "right")
    for row in rows:
        grid.add_row(*row.values())
    Console(width=1000).print(grid)  # a narrow terminal must not cut digits off


def _paragraph(text: str) -> None:
    click.echo(f"\n{click.wrap_text(text, 100)}")
