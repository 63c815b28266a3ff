"""For commands that carry out an experiment: their options, their progress bar and Ctrl-C."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from typing import Any, TypeVar

import click

from derivo.experiments import ExperimentInterrupted, Results, RunsFailed
from derivo.experiments.coordinator import Progress

_Command = TypeVar("_Command", bound=Callable[..., Any])

_OPTIONS = (
    click.option("--jobs", type=click.IntRange(1), help="Processes. Default: the cores available."),
    click.option(
        "--executor",
        metavar="NAME[=ADDRESS]",
        help="Do the runs elsewhere, as in dask=tcp://HOST:8786.",
    ),
    click.option(
        "--spread",
        is_flag=True,
        help="Share out each run's evaluations instead of the runs, for a slow fitness function.",
    ),
    click.option(
        "--checkpoint-seconds",
        type=click.FloatRange(0),
        default=30.0,
        help="Between the checkpoints of a long run in a results folder. Default: 30.",
    ),
)


def execution_options(command: _Command) -> _Command:
    """Adds the options that `execute` takes."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def execute(
    start: Callable[..., Results], executor: str | None = None, label: str = "", **options: Any
) -> tuple[Results, bool]:
    """Call `Experiment.run` or `resume`. Gives the results, and whether Ctrl-C cut them short.

    The caller reports `results.failures`. What a fitness function prints goes to standard error.
    """
    if executor is not None:
        name, _, address = executor.partition("=")
        options["executor"] = {"name": name, "address": address} if address else name
    with (
        _progress_bar(label) as progress,
        redirect_stdout(sys.stderr),
        warnings.catch_warnings(action="ignore", category=RunsFailed),
    ):
        warnings.showwarning = partial(_show_warning, warnings.showwarning)
        try:
            return start(progress=progress, **options), False
        except ExperimentInterrupted as interruption:
            return interruption.results, True


def _show_warning(show: Callable[..., None], warning: Warning | str, *where: Any) -> None:
    if type(warning).__module__.startswith(("derivo.", "derivo_plugins.")):
        click.echo(f"Warning: {warning}", err=True)
    else:
        show(warning, *where)


@contextmanager
def _progress_bar(label: str) -> Iterator[Progress | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label or "Runs", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
